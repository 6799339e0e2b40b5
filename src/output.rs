//! Standard output and standard error.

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
    pub fn print(
        self,
        text: impl FnOnce() -> String,
        document: impl FnOnce() -> Document,
    ) -> anyhow::Result<()> {
        match self {
            Self::Text => show(&text()),
            Self::Json => print(&document().json()),
            Self::Sarif => print(&report::json(&sarif::log([&document()]))),
        }
    }

    /// Prints a report that is made already, and gives its verdict.
    pub fn print_document(self, document: Document) -> anyhow::Result<Verdict> {
        let verdict = document.verdict;
        self.print(|| text::render(&document, Traces::Decisive), || document.clone()).map(|()| verdict)
    }
}

/// The ways to print diagnostics. Each gives their verdict.
pub trait Print {
    /// Prints them as the result of a command.
    fn print(&self, format: Format) -> anyhow::Result<Verdict>;

    /// Prints them to standard error, for a command whose result is something else.
    fn complain(&self) -> Verdict;
}

impl Print for Diagnostics {
    fn print(&self, format: Format) -> anyhow::Result<Verdict> {
        format.print_document(Document::of_diagnostics(self, &[]))
    }

    fn complain(&self) -> Verdict {
        complain(&text::diagnostics(&Document::of_diagnostics(self, &[])));
        self.verdict()
    }
}

/// Prints the report or the refusal of a command. Text goes to standard error if the command's product `takes_stdout`.
pub fn print_report(
    result: Result<Document, Diagnostics>,
    form: Form,
    takes_stdout: bool,
) -> anyhow::Result<Verdict> {
    let document = match result {
        Ok(document) => document,
        Err(refusal) if takes_stdout && form == Form::Text => return Ok(refusal.complain()),
        Err(refusal) => Document::of_diagnostics(&refusal, &[]),
    };
    match form {
        Form::Json => print(&document.json())?,
        Form::Text if takes_stdout => complain(&text::render(&document, Traces::Decisive)),
        Form::Text => show(&text::render(&document, Traces::Decisive))?,
    }
    Ok(document.verdict)
}
