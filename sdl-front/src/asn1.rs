//! ASN.1 (X.680), which becomes SDL's packages, sorts and synonyms as in Z.105.

mod parser;
mod resolve;
mod sorts;
mod translate;
mod tree;

use common::{Diagnostic, FileId, Sources};
pub(crate) use parser::literal;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::{Name, Unit};
use crate::scan::{Cursor, Language};
pub(crate) use translate::in_package;

/// The endings of ASN.1 files, in any letter case.
pub const EXTENSIONS: [&str; 2] = ["asn", "asn1"];

/// The modules of some files, as packages.
#[derive(Default)]
pub struct Packages {
    /// The packages, and one more that they all use. None if a file has an error.
    pub units: Vec<Unit>,
    /// Each module's file and package. Modules with the same text share a package. One whose name is
    /// taken by another gets a name that SDL cannot spell.
    pub modules: Vec<(FileId, Name)>,
}

/// Whether a name is that of an ASN.1 file.
pub fn has_extension(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, ending)| EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(ending)))
}

/// Whether a file holds ASN.1, by its name or by its first words.
pub fn is_asn1(sources: &Sources, file: FileId) -> bool {
    let source = sources.file(file);
    has_extension(source.name())
        || source.text().contains("DEFINITIONS")
            && parser::is_module(&Cursor::new(sources, file, Language::Asn1Scc))
}

/// The names of the modules in a file, in lower case and with `_` for `-`.
pub fn module_names(sources: &Sources, file: FileId) -> Vec<String> {
    let read = |language| parser::modules(&mut Cursor::new(sources, file, language));
    [Language::Asn1Scc, Language::Asn1]
        .map(read)
        .iter()
        .flatten()
        .map(|it| it.name.key().to_owned())
        .collect()
}

/// Reads files whose modules may import from one another. All ASN.1 of a specification must be read in one call.
/// As in TASTE's compiler, a comment runs to the end of its line.
pub fn read(sources: &Sources, files: &[FileId], diagnostics: &mut Vec<Diagnostic>) -> Packages {
    read_some(sources, files, |_, _| true, diagnostics)
}

/// Like [`read`], but only the modules that are wanted. Each is asked about in turn, with the names that it defines.
pub(crate) fn read_some(
    sources: &Sources,
    files: &[FileId],
    is_wanted: impl FnMut(&Name, &[&Name]) -> bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Packages {
    read_in(Language::Asn1Scc, sources, files, is_wanted, diagnostics)
}

/// Like [`read`], but as in X.680 a second `--` ends a comment too.
pub fn read_standard(sources: &Sources, files: &[FileId], diagnostics: &mut Vec<Diagnostic>) -> Packages {
    read_in(Language::Asn1, sources, files, |_, _| true, diagnostics)
}

fn read_in(
    language: Language,
    sources: &Sources,
    files: &[FileId],
    mut is_wanted: impl FnMut(&Name, &[&Name]) -> bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Packages {
    let (mut modules, mut faults) = (Vec::new(), Vec::new());
    for &file in files {
        let mut input = Cursor::new(sources, file, language);
        modules.extend(parser::modules(&mut input));
        faults.append(&mut input.diagnostics);
    }
    modules.retain(|it| is_wanted(&it.name, &it.assignments.iter().map(|it| &it.name).collect::<Vec<_>>()));
    let mut packages = Packages::default();
    if let Some(first) = modules.first().filter(|_| faults.is_empty()) {
        let names = package_names(sources, &modules);
        let (resolver, mut done) = (resolve::Resolver::new(&modules, &mut faults), FxHashSet::default());
        let distinct = (0..modules.len()).filter(|&at| done.insert(&names[at]));
        packages.units = distinct.map(|at| translate::package(&resolver, &names, at, &mut faults)).collect();
        packages.units.push(sorts::base_package(first.span.after()));
        packages.modules = modules.iter().map(|it| it.span.file).zip(names).collect();
    }
    if !faults.is_empty() {
        packages = Packages::default();
    }
    diagnostics.append(&mut faults);
    packages
}

/// Two modules are the same if their text is, and that of the modules that they may import from.
fn package_names(sources: &Sources, modules: &[tree::Module]) -> Vec<Name> {
    let (mut by_text, mut taken) = (FxHashMap::default(), FxHashSet::default());
    let name = |(at, module): (usize, &tree::Module)| {
        let whole_file = sources.file(module.span.file).text();
        let text = (sources.text(module.span), if module.imports.is_empty() { "" } else { whole_file });
        let fresh = || match taken.insert(module.name.clone()) {
            true => module.name.clone(),
            false => Name::new(&format!("{} ({at})", module.name), module.name.span),
        };
        by_text.entry(text).or_insert_with(fresh).clone()
    };
    modules.iter().enumerate().map(name).collect()
}
