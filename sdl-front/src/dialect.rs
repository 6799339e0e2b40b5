//! The dialects of SDL/PR: how each is recognised and read, and the rules in which its meaning differs.

mod signs;

use std::fmt;

use common::{Diagnostic, FileId, Sources};

use crate::ast::{Definition, DefinitionKind, Scope, Specification};
use crate::{asn1, opengeode, parser, pragmadev};

pub use signs::{Needs, needs, recognise};

/// A family of tools that read SDL alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// The standard, and the tools that keep to it.
    #[default]
    Z100,
    /// OpenGEODE, the SDL editor of TASTE.
    OpenGeode,
    /// PragmaDev Studio, and RTDS before it.
    PragmaDev,
    /// A project of TASTE, whose functions are in OpenGEODE's dialect.
    Taste,
}

/// What lowering does differently for a dialect. All else has been rewritten by then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rules {
    /// Some sort may be a CHOICE, or have an OPTIONAL field.
    pub(crate) asn1_data: bool,
    /// Expressions are ASN.1's: sorts of one structure go together, literals take their sort from
    /// their context, and the operators are OpenGEODE's.
    pub(crate) asn1_expressions: bool,
    /// In such expressions, the first item of a list has the index 0.
    pub(crate) lists_count_from_zero: bool,
    /// A variable starts at its sort's zero.
    pub(crate) variables_start_at_zero: bool,
    /// That zero is cleared memory. Where a sort does not admit it, reading the variable is an error.
    pub(crate) zero_is_memory: bool,
    /// An Integer may be added to a Time, or taken from it.
    pub(crate) integers_are_durations: bool,
    /// `INPUT *` stands for signals only.
    pub(crate) asterisk_leaves_out_timers: bool,
    /// `write` and `writeln` need no definition.
    pub(crate) predefined_procedures: bool,
    /// A subtype may define a name again that it inherits.
    pub(crate) subtypes_hide_names: bool,
}

impl Dialect {
    /// All of them.
    pub const ALL: [Dialect; 4] = [Dialect::Z100, Dialect::OpenGeode, Dialect::PragmaDev, Dialect::Taste];

    /// Its name in options and settings.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Z100 => "z100",
            Dialect::OpenGeode => "opengeode",
            Dialect::PragmaDev => "pragmadev",
            Dialect::Taste => "taste",
        }
    }

    /// Where its meaning differs from the standard's, for a report.
    pub fn differences(self) -> &'static str {
        match self {
            Dialect::Z100 => "as the standard says",
            Dialect::Taste => {
                "OpenGEODE's rules; the functions start first, each interface has its own queue,\n\
                 and a timer that has expired cannot be taken back"
            }
            Dialect::PragmaDev => {
                "SET declares a timer; variables start at zero if the project forces default values"
            }
            Dialect::OpenGeode => {
                "lists count from 0, `input *` leaves out timers, variables start at zero if their sort has it"
            }
        }
    }

    pub(crate) fn rules(self, sources: &Sources) -> Rules {
        let standard = Rules { asn1_data: !split(sources).0.is_empty(), ..Rules::default() };
        match self {
            Dialect::Z100 => standard,
            Dialect::PragmaDev => Rules {
                variables_start_at_zero: pragmadev::forces_default_values(sources),
                predefined_procedures: true,
                subtypes_hide_names: true,
                integers_are_durations: true,
                ..standard
            },
            Dialect::OpenGeode | Dialect::Taste => Rules {
                asn1_expressions: true,
                lists_count_from_zero: true,
                variables_start_at_zero: true,
                zero_is_memory: true,
                asterisk_leaves_out_timers: true,
                predefined_procedures: true,
                subtypes_hide_names: true,
                ..standard
            },
        }
    }

    /// Reads all files, of SDL and of ASN.1, into one tree.
    pub fn parse(self, sources: &Sources) -> (Specification, Vec<Diagnostic>) {
        if self == Dialect::Taste {
            return crate::taste::read(&mut sources.clone(), None, &mut Default::default());
        }
        let (data, text) = split(sources);
        let mut diagnostics = Vec::new();
        let read_data =
            if matches!(self, Dialect::Z100 | Dialect::PragmaDev) { asn1::read_standard } else { asn1::read };
        let packages = read_data(sources, &data, &mut diagnostics);
        let is_data_sound = diagnostics.is_empty();
        let mut scope = match self {
            Dialect::Z100 => {
                let (specification, faults) = parser::parse_files(sources, &text);
                diagnostics.extend(faults);
                specification.scope
            }
            Dialect::PragmaDev => pragmadev::read(sources, &packages, &mut diagnostics)
                .unwrap_or(Scope { definitions: Vec::new(), incomplete: true }),
            Dialect::OpenGeode | Dialect::Taste => {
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
