//! What the user gets to see, as text or as data.

mod advice;
mod assumptions;
mod challenges;
pub mod diagram;
pub mod document;
pub mod outcome;
pub mod outputs;
pub mod page;
pub mod run;
pub mod sarif;
pub mod searches;
pub mod style;
pub mod text;
pub mod trace;

use std::fmt;
use std::time::Duration;

use if_ir::{Approximation, Defines, Place, System};
use sdl_front::diagnostic::Code;
use sdl_front::source::{FileId, SourceFile};
use sdl_front::{Diagnostic, Dialect, Sources, Span};
use serde::{Deserialize, Serialize};

use self::document::Document;
use crate::load::text::explained;
use crate::options::one_of;
use crate::output;

/// The form of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people.
    #[default]
    Text,
    /// One JSON object.
    Json,
    /// SARIF 2.1, for code scanning tools and editors.
    Sarif,
}

/// The conclusion of a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// No error and no bound, and everything was covered.
    Pass,
    /// An error was found.
    Fail,
    /// The input was refused.
    #[default]
    Invalid,
    /// No error was found, but not everything was covered.
    Inconclusive,
}

impl Verdict {
    /// Every verdict with its name, in the order of their exit statuses.
    pub const ALL: [(&str, Self); 4] = [
        ("pass", Self::Pass),
        ("fail", Self::Fail),
        ("invalid", Self::Invalid),
        ("inconclusive", Self::Inconclusive),
    ];

    /// The verdict of this name.
    pub fn named(name: &str) -> Result<Self, String> {
        one_of(name, &Self::ALL)
    }

    /// The exit status that stands for it.
    pub fn exit_status(self) -> u8 {
        self as u8
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].0)
    }
}

impl From<checker::Verdict> for Verdict {
    fn from(verdict: checker::Verdict) -> Self {
        match verdict {
            checker::Verdict::Pass => Self::Pass,
            checker::Verdict::Fail => Self::Fail,
            checker::Verdict::Inconclusive => Self::Inconclusive,
        }
    }
}

/// The texts that were read, and what there is to say about them.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The files of the specification, then its settings and the texts of options.
    pub sources: Sources,
    /// Errors and warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// The dialect in which the specification was read, if it got that far.
    pub dialect: Option<Dialect>,
    /// The values of the EXTERNAL synonyms with which it was read.
    pub defines: Defines,
}

impl Reading {
    /// What there is to say about texts that are not read as SDL.
    pub fn new(sources: Sources, diagnostics: Vec<Diagnostic>) -> Self {
        Self { sources, diagnostics, ..Self::default() }
    }

    /// The dialect, unless it is the standard's.
    pub fn vendor_dialect(&self) -> Option<Dialect> {
        self.dialect.filter(|it| *it != Dialect::Z100)
    }

    /// One error that has no line. `file` is empty where it has no file either.
    pub fn refusal(code: &'static Code, file: impl Into<String>, message: impl Into<String>) -> Self {
        let diagnostics = vec![Diagnostic::new(code, Span::default(), message)];
        Self::new(Sources::single(file, ""), diagnostics)
    }

    /// The refusal of the one file of `sources` for a fault in this line, counted from 1.
    pub fn malformed(sources: &Sources, line: usize, code: &'static Code, message: String) -> Self {
        let line = sources.file(FileId(0)).line_range(line as u32).unwrap_or_default();
        let span = Span { file: FileId(0), start: line.start as u32, end: line.end as u32 };
        Self::new(sources.clone(), vec![explained(Diagnostic::new(code, span, message), sources)])
    }

    /// Adds an error at a place in the model.
    pub fn with_error(mut self, code: &'static Code, place: Place, message: String) -> Self {
        self.diagnostics.push(Diagnostic::new(code, self.span(place), message));
        self
    }

    /// Sets the help of the last diagnostic.
    pub fn with_help(mut self, help: &str) -> Self {
        self.diagnostics.last_mut().into_iter().for_each(|it| it.help = Some(help.to_owned()));
        self
    }

    /// Whether there is an error.
    pub fn is_refused(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// `invalid` or `pass`.
    pub fn verdict(&self) -> Verdict {
        if self.is_refused() { Verdict::Invalid } else { Verdict::Pass }
    }

    /// The file of a place in the model, unless the place is unknown.
    pub fn file(&self, place: Place) -> Option<&SourceFile> {
        let is_known = place.line > 0 && (place.file as usize) < self.sources.files().len();
        is_known.then(|| self.sources.file(FileId(place.file)))
    }

    /// The word at a place in the model, for a diagnostic about it.
    fn span(&self, place: Place) -> Span {
        let Some((file, line)) = self.file(place).and_then(|it| Some((it, it.line_range(place.line)?)))
        else {
            return Span::default();
        };
        let mut rest = file.text()[line.clone()].char_indices().skip(place.column.saturating_sub(1) as usize);
        let start = rest.next().map_or(line.len(), |(at, _)| at);
        let end = rest.find(|(_, c)| !c.is_alphanumeric() && *c != '_').map_or(line.len(), |(at, _)| at);
        Span { file: FileId(place.file), start: (line.start + start) as u32, end: (line.start + end) as u32 }
    }

    /// Prints the diagnostics as the result of a command.
    pub fn print(&self, format: Format) -> anyhow::Result<Verdict> {
        self.print_with(&[], format)
    }

    /// Prints the diagnostics, and where the model is not exact, as the result of a command.
    pub fn print_with(&self, approximations: &[Approximation], format: Format) -> anyhow::Result<Verdict> {
        match format {
            Format::Text => output::show(&text::reading(self, approximations))?,
            _ => Document::of_reading(self, approximations).print(format)?,
        }
        Ok(self.verdict())
    }

    /// Prints the diagnostics to standard error, for a command whose result is something else.
    pub fn complain(&self) -> Verdict {
        output::complain(&text::diagnostics(self, false));
        self.verdict()
    }
}

/// A finished search.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    /// The specification's text and warnings.
    pub reading: &'a Reading,
    /// What was searched.
    pub system: &'a System,
    /// What was found.
    pub report: &'a checker::Report,
    /// How long it took, with reading.
    pub time: Duration,
}

impl Checked<'_> {
    /// Prints the report. Text has `all_traces` in full, or only those that decide the verdict.
    pub fn print(self, format: Format, all_traces: bool) -> anyhow::Result<Verdict> {
        match format {
            Format::Text => output::show(&text::checked(self, all_traces))?,
            _ => Document::of_search(self).print(format)?,
        }
        Ok(self.report.verdict().into())
    }
}
