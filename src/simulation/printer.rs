//! One run as text, printed while it goes on.

use api::charts::files::ChartFiles;
use checker::{EventKind, Finding, Note, Report, Trace, TraceStep};
use common::{Severity, Verdict};
use if_ir::{Model, System};
use report::chart::TraceChart;
use report::document::{self, Document};
use report::style::{FAINT, STRONG, paint, printable};
use report::trace::describe;
use report::{Diagnostics, text};

use crate::{HOST, output};

/// Prints the steps and findings of a run.
pub struct Printer<'a> {
    diagnostics: &'a Diagnostics,
    /// Whether standard output is only for what the model writes.
    is_quiet: bool,
    /// The width of the source places in the margin.
    margin: usize,
    /// Where the run goes as a chart.
    charts: ChartFiles,
}

impl<'a> Printer<'a> {
    /// A printer for runs of this system.
    pub fn new(diagnostics: &'a Diagnostics, system: &System, is_quiet: bool, charts: ChartFiles) -> Self {
        let places = system.model.bodies().flat_map(|body| &body.nodes).map(|node| node.place);
        let widths =
            places.filter_map(|it| diagnostics.locate(Some(it)).short()).map(|it| it.chars().count());
        Self { diagnostics, is_quiet, margin: widths.max().unwrap_or_default(), charts }
    }

    /// Prints the warnings about the specification, and a first line.
    pub fn begin(&self, title: &str) -> anyhow::Result<()> {
        let warnings = text::diagnostics(&Document::of_diagnostics(self.diagnostics, &[]));
        self.say(&format!("{warnings}{}\n", paint(STRONG, title)))?;
        let Some(defined) = self.diagnostics.defines.between("Defined: ", "").map(printable) else {
            return Ok(());
        };
        self.mention(&defined);
        self.say(&format!("{defined}\n"))
    }

    /// Prints text, unless the run is quiet.
    pub fn say(&self, text: &str) -> anyhow::Result<()> {
        if self.is_quiet { Ok(()) } else { output::show(text) }
    }

    /// Prints a step with its number.
    pub fn step(&self, model: &Model, number: usize, step: &TraceStep) -> anyhow::Result<()> {
        if self.is_quiet {
            let written = step.events.iter().filter_map(|event| match &event.kind {
                EventKind::Write { text } => Some(text.as_str()),
                _ => None,
            });
            return output::print(&written.collect::<String>());
        }
        let row = |place, number: &str, text: &str| {
            let place = self.diagnostics.locate(place).short().unwrap_or_default();
            format!("  {} {number:>4}  {text}\n", paint(FAINT, format!("{place:0$}", self.margin)))
        };
        let description = describe(model, step);
        let mut text = row(None, &number.to_string(), &paint(STRONG, &description.heading));
        for (place, detail) in description.details {
            text += &row(place, "", &format!("    {}", printable(detail)));
        }
        output::show(&text)
    }

    /// Prints a finding. In a quiet run, errors and bounds go to standard error.
    pub fn note(&self, system: &System, note: &Note) -> anyhow::Result<()> {
        let (severity, message) = (system.options.severity(note.kind), note.message.clone());
        let finding = Finding::new(note.kind, severity, message, Some(note.place), Trace::default());
        let finding = document::Finding::of_check(&finding, self.diagnostics, system, &Report::default());
        match severity {
            Severity::Warning => self.say(&text::brief(&finding)),
            _ => self.alert(&text::finding(&finding, "")),
        }
    }

    /// Prints text, to standard error if the run is quiet.
    pub fn alert(&self, text: &str) -> anyhow::Result<()> {
        if self.is_quiet {
            output::complain(text);
        }
        self.say(text)
    }

    /// In a quiet run, notes on standard error what the first or last line would have said.
    pub fn mention(&self, text: &str) {
        if self.is_quiet {
            output::complain(&format!("note: {text}\n"));
        }
    }

    /// Whether [`Self::chart`] has a use for a run of this many steps.
    pub fn charts(&self, steps: usize) -> bool {
        !self.charts.is_empty() || !self.is_quiet && steps <= TraceChart::SHORT_STEPS
    }

    /// Draws a run if it is short, and writes it into the files for charts. It fails if one cannot be written.
    pub fn chart(&self, system: &System, trace: &Trace, note: Option<&Note>) -> anyhow::Result<()> {
        let chart =
            TraceChart { system, trace, outcome: note.map(|it| (it.kind.name(), it.message.as_str())) };
        self.say(&chart.short_text().map(|it| format!("\n{it}")).unwrap_or_default())?;
        Ok(self.charts.write(HOST, chart)?)
    }

    /// Prints the last line. A run without a finding is no proof, so it is not called a pass.
    pub fn end(&self, verdict: Verdict, summary: &str) -> anyhow::Result<Verdict> {
        match verdict {
            Verdict::Pass => self.say(&format!("\n{}: {}\n", paint(STRONG, "DONE"), printable(summary)))?,
            _ => self.alert(&format!("\n{}", text::verdict_line(verdict, summary)))?,
        }
        Ok(verdict)
    }
}
