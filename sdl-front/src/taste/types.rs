//! The ASN.1 of a project: the user's files, what TASTE adds to them, and its copy of both.

use common::{Diagnostic, FileId, Sources};
use rustc_hash::FxHashSet;

use super::view::View;
use super::{DATA_VIEW, is_named};
use crate::asn1::{self, Packages, in_package};
use crate::ast::{DefinitionKind, Identifier, Name};
use crate::scan::Language;

const BASIC_TYPES: &str = "\
TASTE-BasicTypes DEFINITIONS ::= BEGIN
T-Boolean ::= BOOLEAN
T-Int8 ::= INTEGER (-128..127)
T-UInt8 ::= INTEGER (0..255)
T-Int32 ::= INTEGER (-2147483648..2147483647)
T-UInt32 ::= INTEGER (0..4294967295)
T-Null-Record ::= SEQUENCE {}
T-Runtime-Error ::= CHOICE { noerror T-UInt32, encodeerror T-Int32, decodeerror T-Int32 }
END
";

/// The module that lists the functions.
fn identities(view: &View) -> String {
    let mut names: Vec<_> = view.functions.iter().map(|it| it.name.key().replace('_', "-")).collect();
    names.sort();
    let (count, names) = (names.len(), names.join(", "));
    format!(
        "System-Dataview DEFINITIONS ::= BEGIN\nPID-Range ::= INTEGER (0..{count})\n\
         PID ::= ENUMERATED {{ {names}, env }}\nEND\n"
    )
}

/// The user's files come first. TASTE's copy may be older, so it adds only the modules that define nothing of theirs.
pub(super) fn read(
    sources: &mut Sources,
    view: &View,
    subtypes: Option<FileId>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Packages> {
    let data =
        sources.files().map(|(id, _)| id).filter(|&id| Some(id) != subtypes && asn1::is_asn1(sources, id));
    let (copies, own): (Vec<_>, Vec<_>) =
        data.partition(|&file| is_named(sources.file(file).name(), DATA_VIEW));
    let identities = sources.add("(TASTE's list of functions)", identities(view));
    let basic = sources.add("(TASTE's basic types)", BASIC_TYPES);
    let files: Vec<_> =
        subtypes.into_iter().chain([identities]).chain(own).chain(copies.clone()).chain([basic]).collect();
    let (mut modules, mut defined) = (FxHashSet::default(), FxHashSet::default());
    let is_wanted = |module: &Name, names: &[&Name]| {
        // The view has the values of context parameters.
        let is_context =
            module.key().starts_with("context_") && names.iter().any(|it| it.key().ends_with("_ctxt"));
        let is_stale = copies.contains(&module.span.file) && names.iter().any(|it| defined.contains(*it));
        let is_new = !is_context && !is_stale && modules.insert(module.clone());
        if is_new && Some(module.span.file) != subtypes {
            defined.extend(names.iter().map(|it| (*it).clone()));
        }
        is_new
    };
    let before = diagnostics.len();
    let packages = asn1::read_wanted(Language::Asn1Scc, sources, &files, is_wanted, diagnostics);
    (diagnostics.len() == before).then_some(packages)
}

/// The types that a file defines.
pub(super) fn defined_in(packages: &Packages, file: FileId) -> Vec<Identifier> {
    let mut types = Vec::new();
    for package in packages.units.iter().filter(|it| packages.modules.contains(&(file, it.name.name.clone())))
    {
        let names = package.scope.definitions.iter().filter_map(|it| match &it.kind {
            DefinitionKind::Newtype(it) => Some(&it.name),
            DefinitionKind::Syntype(it) => Some(&it.name),
            _ => None,
        });
        types.extend(names.map(|name| in_package(package.name.name.text(), name.clone())));
    }
    types
}
