//! What the fuzz targets do with an input.
//!
//! An input is one text. Where it stands for several files, each begins with a line `==> name <==`, as `tail` writes them.

pub mod mutation;

use common::{Diagnostic, FileId, Sources};
use if_ir::{Options, PropertyKind, System};
use lts::{Equivalence, Labels, Limits};
use lts::mcl::{Context, Formula};
use msc::draw::{self, Notes};
use sdl_front::{Dialect, Settings, dialect, pragmadev, taste};
use sdl_front::diagnostic::semantics;

/// That of the program's thread.
const STACK_SIZE: usize = 64 << 20;

/// Makes a target of a function of a text.
#[macro_export]
macro_rules! target {
    ($read:expr) => {
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $crate::run(bytes, $read));
        libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutation::mutate(bytes, size, most, seed)
        });
    };
}

/// Calls `read` on as much stack as the program has.
pub fn run(bytes: &[u8], read: impl FnOnce(&str) + Send) {
    let text = String::from_utf8_lossy(bytes);
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, || read(&text)).unwrap();
    });
}

/// The name and the text of each file in an input.
fn files(input: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = input.strip_prefix("==> ").unwrap_or(input).split("\n==> ");
    parts.map(|it| it.split_once(" <==\n").unwrap_or(("input.pr", it)))
}

/// Reads, lowers and closes a specification. The ending of a file's name tells what it is for.
pub fn specification(input: &str, dialect: Option<Dialect>) {
    let (mut sources, mut formulas) = (Sources::new(), Vec::new());
    let mut settings = Settings { dialect, lints: true, ..Settings::default() };
    for (name, text) in files(input) {
        let file = (name.to_owned(), text.to_owned());
        match name.rsplit_once('.').unwrap_or_default() {
            (_, "invariant") => formulas.push((PropertyKind::Invariant, text)),
            (_, "reachable") => formulas.push((PropertyKind::Reachable, text)),
            (_, "ltl") => formulas.push((PropertyKind::Ltl, text)),
            (_, "progress") => formulas.push((PropertyKind::Progress, text)),
            (synonym, "define") => settings.defines.push((synonym.to_owned(), file.1)),
            (_, "observer") => settings.attachments.observers.push(vec![file]),
            (_, "scl") => settings.attachments.stop_conditions.push(file),
            (_, "subtypes") => settings.attachments.subtypes = Some(file),
            _ => _ = sources.add(name, text),
        }
    }
    if sources.files().len() == 0 {
        return;
    }
    // The program asks these which further files to read.
    match dialect {
        Some(Dialect::PragmaDev) => {
            _ = (pragmadev::listed_files(&sources), pragmadev::system_files(&sources))
        }
        Some(Dialect::Taste) => _ = taste::process_files(&sources),
        _ => _ = dialect::needs(&sources),
    }

    let mut analysis = sdl_front::analyse(&sources, &settings);
    let (mut sources, mut properties) = (analysis.sources.clone(), analysis.properties.clone());
    show(&analysis.diagnostics, &sources);
    let is_refused = analysis.diagnostics.iter().any(Diagnostic::is_error);
    assert_eq!(analysis.model.is_none(), is_refused, "there is a model or an error, and never both");
    let Some(mut model) = analysis.model.take() else { return };
    for (kind, text) in formulas {
        let file = sources.add("formula", text);
        if let Err(faults) = analysis.add_property(&sources, file, kind, None, &mut properties) {
            show(&faults, &sources);
        }
    }
    model.files = sources.files().map(|(_, file)| file.name().to_owned()).collect();
    _ = System::close(model, Options { offered: analysis.offered.clone(), ..Options::default() }, properties);
}

/// Every place lies in its file, and no error is sdlv's own.
fn show(diagnostics: &[Diagnostic], sources: &Sources) {
    for diagnostic in diagnostics {
        let line = diagnostic.one_line(sources);
        assert!(diagnostic.code != semantics::INTERNAL, "{line}");
    }
    diagnostics.first().map(|it| it.render(sources, false));
}

/// Reads, writes, analyses and draws charts, and derives SDL from them.
pub fn charts(text: &str) {
    let (document, errors) = msc::read(text);
    if errors.iter().any(Diagnostic::is_error) {
        return;
    }
    msc::read(&document.to_string());
    let analysis = msc::analyse(&document, msc::Architecture::Pair);
    for chart in document.roots() {
        let notes = Notes::of(&analysis, chart);
        draw::text(chart, &notes);
        draw::svg([draw::picture(chart, &notes)]);
        _ = msc::synthesize(&document, chart, &sdl_front::is_keyword);
    }
}

/// Reads and minimises the first file as `.aut`, and checks the second on it as MCL. Further files are its libraries.
pub fn graph(input: &str) {
    const LIMITS: Limits = Limits { max_states: 2000, ..Limits::NONE };
    let mut texts = files(input).map(|it| it.1);
    let graph = lts::aut::read(texts.next().unwrap_or_default(), &Labels::exact());
    let mut library = |name: &str| {
        files(input)
            .find(|it| it.0 == name)
            .map(|it| (FileId(1), it.1.to_owned()))
            .ok_or_else(|| "no such file".to_owned())
    };
    let context = Context { library: &mut library, is_literal: &|name| name == "red" };
    let formula = Formula::parse(FileId(0), texts.next().unwrap_or_default(), context);
    let Ok(mut graph) = graph else { return };
    _ = lts::minimize(&graph, Equivalence::Branching, LIMITS);
    _ = formula.map(|it| it.check(&mut graph, true, LIMITS));
}
