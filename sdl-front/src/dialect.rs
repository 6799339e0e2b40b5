//! The dialects of SDL/PR: how each is recognised and read, and the rules in which its meaning differs.

mod signs;

use std::fmt;

pub use signs::{Needs, needs, recognise};

use crate::ast::{Definition, DefinitionKind, Scope, Specification};
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources};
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

    /// Where its meaning differs from the standard's, for a report.
    pub fn differences(self) -> &'static str {
        match self {
            Dialect::Z100 => "as the standard says",
            Dialect::OpenGeode => "lists count from 0, `input *` leaves out timers, variables start at zero",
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
