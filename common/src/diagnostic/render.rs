//! Diagnostics as miette draws them.

use std::fmt::{self, Display};

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode,
    SourceSpan, SpanContents,
};

use super::Label;
use crate::{Diagnostic, Severity, Sources, Span};

/// Of a longer line, only this many bytes on either side of the place are shown.
const MARGIN: usize = 160;

impl Diagnostic {
    /// This diagnostic with its source lines, for any of miette's handlers.
    fn report(&self, sources: &Sources) -> Report {
        let related = |label: &Label| Report::at(sources, label.span, &label.text, miette::Severity::Advice);
        Report {
            code: Some(self.code.name),
            help: self.help.clone(),
            related: self.labels.iter().map(related).collect(),
            ..Report::at(sources, self.span, &self.message, self.severity.into())
        }
    }

    /// This diagnostic as text with its source lines.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme)
            .with_links(false)
            .with_wrap_lines(false)
            .with_show_related_as_nested(true);
        let mut text = String::new();
        match handler.render_report(&mut text, &self.report(sources)) {
            Ok(()) => text,
            Err(fmt::Error) => self.one_line(sources) + "\n",
        }
    }

    /// This diagnostic as `file:line:column: severity[code]: message`.
    pub fn one_line(&self, sources: &Sources) -> String {
        let (file, at) = (sources.file(self.span.file).name(), sources.position(self.span));
        format!("{file}:{}:{}: {}[{}]: {}", at.line, at.column, self.severity, self.code, self.message)
    }
}

impl From<Severity> for miette::Severity {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Warning | Severity::Bound => miette::Severity::Warning,
            Severity::Error => miette::Severity::Error,
        }
    }
}

/// A [`Diagnostic`] together with the lines that it points at.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Report {
    message: String,
    severity: miette::Severity,
    code: Option<&'static str>,
    help: Option<String>,
    excerpt: Excerpt,
    related: Vec<Report>,
}

impl Report {
    fn at(sources: &Sources, span: Span, message: &str, severity: miette::Severity) -> Self {
        let excerpt = Excerpt::new(sources, span);
        Report { message: message.to_owned(), severity, code: None, help: None, excerpt, related: Vec::new() }
    }
}

impl miette::Diagnostic for Report {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        self.code.map(|code| Box::new(code) as _)
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        self.help.as_ref().map(|help| Box::new(help) as _)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new([LabeledSpan::new_primary_with_span(None, self.excerpt.marked)].into_iter()))
    }

    fn related(&self) -> Option<Box<dyn Iterator<Item = &dyn miette::Diagnostic> + '_>> {
        Some(Box::new(self.related.iter().map(|report| report as _)))
    }
}

/// The line on which a span starts. Given the whole file, miette would scan it for each diagnostic.
#[derive(Debug)]
struct Excerpt {
    file: String,
    line: usize,
    column: usize,
    text: String,
    marked: SourceSpan,
}

impl Excerpt {
    fn new(sources: &Sources, span: Span) -> Self {
        let (file, at) = (sources.file(span.file), sources.position(span));
        let (all, line) = (file.text(), file.line_range(at.line).unwrap_or_default());
        let within = |offset: usize| all.floor_char_boundary(offset.clamp(line.start, line.end));
        let start = within(span.start as usize);
        let end = within((span.end as usize).clamp(start, start + MARGIN));
        let mut text = printable(&all[within(start.saturating_sub(MARGIN))..start]);
        let marked = printable(&all[start..end]);
        let offset = text.len();
        text += &marked;
        text += &printable(&all[end..within(end + MARGIN)]);
        // An empty span marks the next character, and at the end of a line there is none.
        if text.len() == offset {
            text.push(' ');
        }
        let length = text.ceil_char_boundary(offset + marked.len().max(1)) - offset;
        let (line, column) = (at.line as usize - 1, at.column as usize - 1);
        Excerpt { file: file.name().to_owned(), line, column, text, marked: (offset, length).into() }
    }
}

/// Control characters would reach the terminal as commands.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\t' { ' ' } else { c }).collect()
}

impl SourceCode for Excerpt {
    fn read_span(
        &self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let (name, whole) = (self.file.clone(), (0, self.text.len()).into());
        let text = self.text.as_bytes();
        Ok(Box::new(MietteSpanContents::new_named(name, text, whole, self.line, self.column, 1)))
    }
}
