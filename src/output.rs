//! Standard output and standard error.

use std::borrow::Borrow;
use std::fmt::Display;
use std::io;

use common::Verdict;
use report::document::Document;
use report::{Diagnostics, Traces, sarif, text};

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

/// The form of a report that has no SARIF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// For people.
    #[default]
    Text,
    /// One JSON object.
    Json,
}

/// Prints text with colours, which are dropped where they are not wanted.
pub fn show(text: &str) -> anyhow::Result<()> {
    Ok(native::print(anstream::stdout().lock(), &text)?)
}

/// Prints data exactly as it is.
pub fn print(data: &dyn Display) -> anyhow::Result<()> {
    Ok(native::print(io::stdout().lock(), data)?)
}

/// Prints text with colours to standard error.
pub fn complain(text: &str) {
    _ = native::print(anstream::stderr().lock(), &text);
}

impl Format {
    /// Prints a report, of which only the form that is asked for is made.
    pub fn print<D: Borrow<Document>>(
        self,
        text: impl FnOnce() -> String,
        document: impl FnOnce() -> D,
    ) -> anyhow::Result<()> {
        match self {
            Self::Text => show(&text()),
            Self::Json => print(&document().borrow().json()),
            Self::Sarif => print(&report::json(&sarif::log([document().borrow()]))),
        }
    }

    /// Prints a report that is made already, and gives its verdict.
    pub fn print_document(self, document: Document) -> anyhow::Result<Verdict> {
        let verdict = document.verdict;
        self.print(|| text::render(&document, Traces::Decisive), || &document).map(|()| verdict)
    }

    /// Prints diagnostics as the result of a command, and gives their verdict.
    pub fn print_diagnostics(self, diagnostics: &Diagnostics) -> anyhow::Result<Verdict> {
        self.print_document(Document::of_diagnostics(diagnostics, &[]))
    }
}

impl Form {
    /// Prints the report or the refusal of a command.
    pub fn print(self, result: Result<Document, Diagnostics>) -> anyhow::Result<Verdict> {
        let format = if self == Self::Json { Format::Json } else { Format::Text };
        result.map_or_else(|refusal| format.print_diagnostics(&refusal), |it| format.print_document(it))
    }
}

/// Prints a report to standard error, for a command whose product takes standard output.
pub fn print_aside(document: &Document) -> Verdict {
    complain(&text::render(document, Traces::Decisive));
    document.verdict
}

/// Prints diagnostics to standard error, and gives their verdict.
pub fn complain_of(diagnostics: &Diagnostics) -> Verdict {
    complain(&text::diagnostics(&Document::of_diagnostics(diagnostics, &[])));
    diagnostics.verdict()
}
