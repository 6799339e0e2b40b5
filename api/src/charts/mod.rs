//! Z.120 charts: their files, the report on them, and runs as charts.

pub mod files;
pub mod report;
pub mod requirement;

use std::path::{Path, PathBuf};

use ::report::Diagnostics;
use ::report::catalogue::charts as codes;
use ::report::characters::explained;
use common::{Code, Diagnostic, FileId, Sources, Span};
use msc::{Chart, Document, ErrorKind};

use crate::Host;
use crate::load::files::read_all;

/// What a chart can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    /// A drawing for a terminal.
    Text,
    /// A picture.
    Svg,
    /// The graphs of high-level charts, for Graphviz.
    Dot,
    /// Z.120 text.
    Msc,
}

impl Medium {
    /// The one that the ending of a file names.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "txt" | "text" => Some(Self::Text),
            "svg" => Some(Self::Svg),
            "dot" | "gv" => Some(Self::Dot),
            "msc" | "mpr" | "z120" => Some(Self::Msc),
            _ => None,
        }
    }
}

/// Charts that were read without error.
pub struct Charts {
    /// The charts of all files.
    pub document: Document,
    /// Their text and warnings.
    pub reading: Diagnostics,
    /// The files, each with the offset at which it starts in their joint text.
    starts: Vec<(FileId, usize)>,
}

impl Charts {
    /// Reads these files as one document.
    pub fn read(host: &dyn Host, paths: &[PathBuf]) -> Result<Self, Diagnostics> {
        Self::after(Diagnostics::default(), &read_all(host, paths)?)
    }

    /// Reads `sources` as one document, and adds them to what has been read already.
    pub fn after(mut reading: Diagnostics, sources: &Sources) -> Result<Self, Diagnostics> {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for (_, file) in sources.files() {
            starts.push((reading.sources.add(file.name(), file.text()), text.len()));
            text += &format!("{}\n", file.text());
        }
        let (document, errors) = msc::read(&text);
        let mut charts = Self { document, reading, starts };
        let diagnostics: Vec<_> = errors.iter().map(|it| charts.diagnostic(it)).collect();
        charts.reading.diagnostics.extend(diagnostics);
        if charts.reading.is_refused() { Err(charts.reading) } else { Ok(charts) }
    }

    /// Where a part of a chart is among the sources.
    pub fn span(&self, span: msc::Span) -> Span {
        let (file, start) = self.starts.iter().copied().rfind(|it| it.1 <= span.start).unwrap_or_default();
        let length = self.reading.sources.file(file).text().len();
        let within = |offset: usize| (offset - start).min(length) as u32;
        Span { file, start: within(span.start), end: within(span.end) }
    }

    fn diagnostic(&self, error: &msc::Error) -> Diagnostic {
        let code = match error.kind {
            ErrorKind::Syntax => codes::SYNTAX,
            ErrorKind::Name => codes::NAME,
            ErrorKind::Structure => codes::STRUCTURE,
            ErrorKind::Unmatched => codes::UNMATCHED,
            ErrorKind::Outside => codes::OUTSIDE,
        };
        let fault = Diagnostic::new(code, self.span(error.span), &error.message);
        if code == codes::SYNTAX { explained(fault, &self.reading.sources) } else { fault }
    }

    /// The refusal of the charts for an error that was found after reading.
    pub fn refuse(&self, error: &msc::Error) -> Diagnostics {
        let mut reading = self.reading.clone();
        reading.diagnostics.push(self.diagnostic(error));
        reading
    }

    /// The refusal of an option that does not fit the charts.
    pub fn misuse(&self, message: impl Into<String>) -> Diagnostics {
        self.refusal(::report::codes::USAGE, message)
    }

    fn refusal(&self, code: &'static Code, message: impl Into<String>) -> Diagnostics {
        let file = self.starts.first().map(|it| self.reading.sources.file(it.0).name());
        Diagnostics::refusal(code, file.unwrap_or_default(), message)
    }

    /// The chart of this name, or else the only one that no other refers to.
    pub fn main(&self, name: Option<&str>) -> Result<&Chart, Diagnostics> {
        let names = |all: Vec<&Chart>| Vec::from_iter(all.iter().map(|it| it.name.as_str())).join(", ");
        match (name, &self.document.roots()[..]) {
            (Some(name), _) => self.document.chart(name).ok_or_else(|| {
                self.misuse(format!(
                    "there is no chart `{name}`; the charts are {}",
                    names(self.document.charts.iter().collect())
                ))
            }),
            (None, [only]) => Ok(only),
            (None, roots) => {
                Err(self
                    .misuse(format!("say with `--chart` which chart is meant: {}", names(roots.to_vec()))))
            }
        }
    }
}
