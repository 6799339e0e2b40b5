//! What the fuzz targets do with an input.
//!
//! An input is one text. Where it stands for several files, each begins with a line `==> name <==`, as `tail` writes them.

pub mod mutation;

use api::{Config, Diagnostics, MemoryHost, Project};
use common::{Diagnostic, FileId};
use lts::mcl::{Context, Formula};
use lts::{Equivalence, Labels, Limits};
use msc::draw::{self, Notes};
use sdl_front::Dialect;
use sdl_front::diagnostic::semantics;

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
pub fn run(bytes: &[u8], read: impl FnOnce(&str)) {
    common::on_deep_stack(|| read(&String::from_utf8_lossy(bytes)));
}

/// The name and the text of each file in an input.
fn files(input: &str) -> impl Iterator<Item = (&str, &str)> {
    let parts = input.strip_prefix("==> ").unwrap_or(input).split("\n==> ");
    parts.map(|it| it.split_once(" <==\n").unwrap_or(("input.pr", it)))
}

/// Lints and loads a project through the library. The ending of a file's name tells what it is for.
pub fn specification(input: &str, dialect: Option<Dialect>) {
    let (host, mut config) = (MemoryHost::from_iter(files(input)), Config::default());
    config.model.dialect = dialect;
    for (name, text) in files(input) {
        // A value that is refused leaves its option out.
        _ = match name.rsplit_once('.').unwrap_or_default() {
            (_, kind @ ("invariant" | "reachable" | "ltl" | "progress")) => config.set(kind, text),
            (synonym, "define") => config.set("define", &format!("{synonym}={text}")),
            (_, option @ ("observer" | "subtypes" | "msc")) => config.set(option, name),
            (_, "scl") => config.set("stop-conditions", name),
            // The library finds the settings by itself.
            (_, "toml") => continue,
            _ => {
                config.spec.paths.push(name.into());
                continue;
            }
        };
    }
    match api::lint(&host, &config) {
        Ok((warnings, _)) => {
            assert!(!warnings.is_refused(), "there is a model or an error, and never both");
            show(&warnings);
            _ = Project::load(&host, &config).inspect_err(show);
        }
        Err(refusal) => {
            assert!(refusal.is_refused(), "a refusal names its error");
            show(&refusal);
        }
    }
}

/// Every place lies in its file, and no error is sdlv's own.
fn show(all: &Diagnostics) {
    for diagnostic in &all.list {
        let line = diagnostic.one_line(&all.sources);
        assert!(diagnostic.code != semantics::INTERNAL, "{line}");
    }
    if let Some(first) = all.list.first() {
        first.render(&all.sources, false);
    }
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
