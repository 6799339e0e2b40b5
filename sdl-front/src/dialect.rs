//! The dialects of SDL/PR: how each is recognised and read, and the rules in which its meaning differs.

use std::fmt;

use crate::ast::{Definition, DefinitionKind, Scope, Specification};
use crate::diagnostic::Diagnostic;
use crate::scan::{Cursor, Kind, Language, Token};
use crate::source::{FileId, Sources, Span};
use crate::{asn1, opengeode, parser};

/// A family of tools that read SDL alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// The standard, and the tools that keep to it.
    #[default]
    Z100,
    /// OpenGEODE, the SDL editor of TASTE.
    OpenGeode,
}

/// What lowering does differently for a dialect. All else has been rewritten by then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rules {
    /// Expressions are ASN.1's: sorts of one structure go together, literals take their sort from
    /// their context, and the operators are OpenGEODE's.
    pub(crate) asn1_expressions: bool,
    /// In such expressions, the first item of a list has the index 0.
    pub(crate) lists_count_from_zero: bool,
    /// A variable starts at its sort's zero, and is never undefined.
    pub(crate) variables_start_at_zero: bool,
    /// `INPUT *` stands for signals only.
    pub(crate) asterisk_leaves_out_timers: bool,
    /// `write` and `writeln` need no definition.
    pub(crate) predefined_procedures: bool,
}

/// The files that a specification needs besides its SDL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// ASN.1 files as the text names them, relative to the file that does, and where it does.
    pub files: Vec<(String, Span)>,
    /// A USE names neither a file nor a package, so it may mean a module in any ASN.1 file nearby.
    pub any_modules: bool,
}

impl Dialect {
    /// All of them.
    pub const ALL: [Dialect; 2] = [Dialect::Z100, Dialect::OpenGeode];

    /// Its name in options and settings.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Z100 => "z100",
            Dialect::OpenGeode => "opengeode",
        }
    }

    pub(crate) fn rules(self) -> Rules {
        match self {
            Dialect::Z100 => Rules::default(),
            Dialect::OpenGeode => Rules {
                asn1_expressions: true,
                lists_count_from_zero: true,
                variables_start_at_zero: true,
                asterisk_leaves_out_timers: true,
                predefined_procedures: true,
            },
        }
    }

    /// Reads all files, of SDL and of ASN.1, into one tree.
    pub fn parse(self, sources: &Sources) -> (Specification, Vec<Diagnostic>) {
        let (data, text) = split(sources);
        let mut diagnostics = Vec::new();
        let packages = asn1::read(sources, &data, &mut diagnostics);
        let is_data_sound = diagnostics.is_empty();
        let mut scope = match self {
            Dialect::Z100 => {
                let (specification, faults) = parser::parse_files(sources, &text);
                diagnostics.extend(faults);
                specification.scope
            }
            Dialect::OpenGeode => {
                match opengeode::read(sources, &text, &mut diagnostics).filter(|_| is_data_sound) {
                    Some(model) => model.stand_alone(&packages, &mut diagnostics),
                    None => Scope { definitions: Vec::new(), incomplete: true },
                }
            }
        };
        scope.incomplete |= !is_data_sound;
        let packages = packages.units.into_iter();
        scope.definitions.extend(
            packages.map(|it| Definition { span: it.span, kind: DefinitionKind::Unit(Box::new(it)) }),
        );
        (Specification { scope }, diagnostics)
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The files of ASN.1, and the others.
fn split(sources: &Sources) -> (Vec<FileId>, Vec<FileId>) {
    sources.files().map(|(file, _)| file).partition(|&file| asn1::is_asn1(sources, file))
}

fn cursors<'a>(sources: &'a Sources, files: &[FileId]) -> Vec<Cursor<'a>> {
    files.iter().map(|&file| Cursor::new(sources, file, Language::OpenGeode)).collect()
}

/// The words that follow `keyword` in all files.
fn behind<'c, 'a>(cursors: &'c [Cursor<'a>], keyword: &'c str) -> impl Iterator<Item = &'c [Token<'a>]> {
    cursors.iter().map(Cursor::tokens).flat_map(move |tokens| {
        (0..tokens.len())
            .filter(move |&at| tokens[at].text.eq_ignore_ascii_case(keyword))
            .map(move |at| &tokens[at + 1..])
    })
}

/// The further files that the text asks for. The caller adds them to `sources` before it analyses those.
pub fn needs(sources: &Sources) -> Needs {
    let cursors = cursors(sources, &split(sources).1);
    let mut needs = Needs::default();
    for token in cursors.iter().flat_map(Cursor::tokens) {
        if let Kind::FileName(name) = &token.kind {
            needs.files.push((name.clone(), token.span));
        }
    }
    let packages: Vec<_> = behind(&cursors, "package").map(|it| it[0].text).collect();
    for clause in behind(&cursors, "use") {
        match clause {
            [_, comment, name @ Token { kind: Kind::Text(_), text, .. }, ..]
                if comment.text.eq_ignore_ascii_case("comment")
                    && asn1::has_extension(text[1..text.len() - 1].trim()) =>
            {
                needs.files.push((text[1..text.len() - 1].trim().to_owned(), name.span));
            }
            _ => {
                needs.any_modules |=
                    !packages.iter().chain(&["predefined"]).any(|it| it.eq_ignore_ascii_case(clause[0].text))
            }
        }
    }
    needs.any_modules &= needs.files.is_empty();
    needs
}

/// The dialect that the files are written in.
///
/// Only OpenGEODE names ASN.1 files without drawing CIF diagrams. A model of its that has no data must
/// show some other habit of that tool, follow its grammar, and have one process.
pub fn recognise(sources: &Sources) -> Dialect {
    let files = split(sources).1;
    let notes = files.iter().flat_map(|&file| sources.file(file).text().split("/* CIF ").skip(1));
    let symbols: Vec<_> = notes.filter_map(|note| note.split_whitespace().next()).collect();
    if symbols.iter().any(|symbol| symbol.to_lowercase().ends_with("diagram")) {
        return Dialect::Z100;
    }
    if !needs(sources).files.is_empty() {
        return Dialect::OpenGeode;
    }
    let cursors = cursors(sources, &files);
    let names =
        |keyword, name: &str| behind(&cursors, keyword).any(|it| it[0].text.eq_ignore_ascii_case(name));
    let is_predefined = |name: &&str| names("call", name) && !names("procedure", name);
    let has_habit = !symbols.is_empty() || ["writeln", "set_timer"].iter().any(is_predefined);
    let is_standard = || !parser::parse_files(sources, &files).1.iter().any(Diagnostic::is_error);
    if opengeode::is_one_process(sources, &files) && (has_habit || !is_standard()) {
        Dialect::OpenGeode
    } else {
        Dialect::Z100
    }
}
