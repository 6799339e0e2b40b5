//! The projects of PragmaDev Studio and RTDS: a tree of diagrams, whose symbols hold SDL/PR.
//!
//! Each diagram is first [`Shown`] as text that has its symbols' words on the lines where the XML has them. All
//! spans point there. The symbols are then written out as the tokens of PR, which the standard parser reads.

mod behaviour;
mod diagram;
mod habits;
mod project;
mod rivals;
mod structure;
mod writer;

use std::collections::BTreeMap;

use common::{Diagnostic, FileId, Sources, Span};
use diagram::Diagram;
use project::Project;

use crate::asn1::{self, Packages};
use crate::ast::Scope;
use crate::diagnostic::{dialects, semantics, syntax};
use crate::xml;

/// The ending of a project's file, in any letter case.
pub const PROJECT: &str = "rdp";
/// That of a diagram's.
pub const DIAGRAM: &str = "rdd";

fn has_ending(name: &str, ending: &str) -> bool {
    name.rsplit_once('.').is_some_and(|it| it.1.eq_ignore_ascii_case(ending))
}

/// The files with this ending, or with this declaration of their type.
fn files_of<'s>(sources: &'s Sources, ending: &'s str, doctype: &'s str) -> impl Iterator<Item = FileId> {
    let declares =
        move |text: &str| text.starts_with("<?xml") && text.lines().take(5).any(|it| it.contains(doctype));
    sources.files().filter(move |(_, it)| has_ending(it.name(), ending) || declares(it.text())).map(|it| it.0)
}

fn projects(sources: &Sources) -> impl Iterator<Item = FileId> {
    files_of(sources, PROJECT, "rtdsProject.dtd")
}

fn diagrams(sources: &Sources) -> impl Iterator<Item = FileId> {
    files_of(sources, DIAGRAM, "rtdsDiagram.dtd")
}

fn first_project(sources: &Sources) -> Option<Project> {
    Project::read(sources, projects(sources).next()?).ok()
}

/// Whether a project or a diagram is among the files.
pub fn is_recognised(sources: &Sources) -> bool {
    projects(sources).chain(diagrams(sources)).next().is_some()
}

/// Whether there is a diagram, and no project to say where it belongs.
pub fn lacks_project(sources: &Sources) -> bool {
    is_recognised(sources) && projects(sources).next().is_none()
}

/// Where the project's SDL and ASN.1 may be, relative to its own file. It also lists files that are long gone.
pub fn listed_files(sources: &Sources) -> Vec<(String, Span)> {
    first_project(sources).map(|it| it.listed_files()).unwrap_or_default()
}

/// The diagrams of the project's systems, in the same way.
pub fn system_files(sources: &Sources) -> Vec<String> {
    let project = first_project(sources);
    project.iter().flat_map(Project::systems).filter_map(|it| it.places().pop()).collect()
}

/// Whether the project asks for a value in every variable from the start.
pub(crate) fn forces_default_values(sources: &Sources) -> bool {
    first_project(sources).is_some_and(|it| it.forces_default_values)
}

/// The files as messages show them: a diagram has the text of its symbols in place of its XML, line for line.
pub(crate) struct Shown {
    pub(crate) sources: Sources,
    diagrams: BTreeMap<FileId, Result<Diagram, Diagnostic>>,
}

impl Shown {
    /// Files that are no diagrams.
    pub(crate) fn plain(sources: &Sources) -> Self {
        Shown { sources: sources.clone(), diagrams: BTreeMap::new() }
    }

    pub(crate) fn of(sources: &Sources) -> Self {
        let read = |file| xml::parse(sources, file).and_then(|root| Diagram::read(&root, sources));
        let diagrams: BTreeMap<_, _> = diagrams(sources).map(|file| (file, read(file))).collect();
        let texts = sources.files().map(|(id, file)| match diagrams.get(&id) {
            Some(Ok(diagram)) => (file.name(), diagram.view.as_str()),
            _ => (file.name(), file.text()),
        });
        Shown { sources: texts.collect(), diagrams }
    }

    /// Names the diagram and the symbol of each diagnostic. A text of several lines is quoted whole.
    pub(crate) fn name_symbols(&self, diagnostics: &mut [Diagnostic]) {
        const LONGEST: usize = 400;
        for diagnostic in diagnostics {
            let Some(Ok(diagram)) = self.diagrams.get(&diagnostic.span.file) else { continue };
            let Some(caption) = diagram.caption_at(diagnostic.span) else { continue };
            diagnostic.message += &format!(" ({}, {})", diagram.title, self.sources.text(caption.span));
            let text = self.sources.text(caption.text);
            if text.lines().nth(1).is_some() {
                let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
                let (shown, rest) = words.split_at(words.floor_char_boundary(LONGEST));
                let quote = format!("the symbol reads: {shown}{}", if rest.is_empty() { "" } else { "..." });
                *diagnostic = diagnostic.clone().with_label(caption.span, quote);
            }
        }
    }
}

/// Reads the project among `sources`, with the `packages` of its ASN.1. There is nothing past a faulty diagram.
pub(crate) fn read(
    sources: &Sources,
    packages: &Packages,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Scope> {
    let project = only_project(sources).map_err(|fault| diagnostics.push(fault)).ok()?;
    let system = project.system().map_err(|fault| diagnostics.push(fault)).ok()?;
    let shown = Shown::of(sources);
    let is_pr = |file: &FileId| {
        let is_listed =
            project.lists(*file) || shown.diagrams.contains_key(file) || *file == project.span.file;
        !is_listed && !asn1::is_asn1(sources, *file)
    };
    let further: Vec<_> = sources.files().map(|it| it.0).filter(is_pr).collect();
    let mut writer = writer::Writer::new(&shown, &project);
    writer.project(system);
    let (mut scope, faults) = writer.parse(&further);
    diagnostics.extend(faults);
    scope.iter_mut().for_each(|scope| habits::apply(scope, &project, packages, diagnostics));
    scope
}

fn only_project(sources: &Sources) -> Result<Project, Diagnostic> {
    let start = |file| Span { file, ..Span::default() };
    match projects(sources).collect::<Vec<_>>()[..] {
        [only] => Project::read(sources, only),
        [] => Err(Diagnostic::new(
            dialects::MISSING_FILE,
            Span::default(),
            "there is no .rdp project for these files",
        )
        .with_help("name the project, which says where each diagram belongs")),
        [_, second, ..] => {
            Err(Diagnostic::new(semantics::NO_SYSTEM, start(second), "this is a second project")
                .with_help("name one of them"))
        }
    }
}

fn refusal(span: Span, construct: &str) -> Diagnostic {
    Diagnostic::new(syntax::UNSUPPORTED, span, format!("{construct} is not supported"))
}
