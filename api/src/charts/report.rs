//! The report of `sdlv msc check`.

use common::diagnostic::Label;
use common::{Severity, Span, Verdict};
use msc::{Analysis, Architecture, Finding, FindingKind};
use report::document::{Document, Location};
use report::style::{FAINT, HELP, paint, printable};
use report::{counted, text};
use serde_json::{Value, json};

use super::Charts;

/// An analysis of charts.
pub struct Report<'a> {
    /// The charts.
    pub charts: &'a Charts,
    /// What was found.
    pub analysis: &'a Analysis,
    /// What was assumed of queues.
    pub architecture: Architecture,
    /// The kinds of edges that were left out.
    pub hidden: &'a [String],
}

fn help(finding: &Finding) -> Option<&'static str> {
    Some(match finding.kind {
        FindingKind::Race => {
            "if either order will do, put both events in a coregion; else make the sender wait"
        }
        FindingKind::Overtaking => "if messages may pass each other, use `--architecture none`",
        FindingKind::NonLocalChoice if finding.severity == Severity::Error => {
            "let one instance begin every branch; `--hide KIND` leaves out branches such as error handling"
        }
        _ => return None,
    })
}

impl Report<'_> {
    /// The conclusion.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.analysis.findings.iter().map(|it| it.severity))
    }

    fn assumptions(&self) -> Vec<(&'static str, String)> {
        let queues = match self.architecture {
            Architecture::Process => "one FIFO for each instance, which a message enters as it is sent",
            Architecture::Pair => "one FIFO for each sender and receiver, each with a delay of its own",
            Architecture::Unordered => "any message may overtake any other",
        };
        let mut all = vec![
            ("queues", queues.to_owned()),
            ("environment", "it sends only after the outputs to it that are drawn earlier".to_owned()),
        ];
        all.extend((!self.hidden.is_empty()).then(|| ("hidden", self.hidden.join(", "))));
        all
    }

    fn location(&self, span: Span) -> Location {
        Location::of_span(&self.charts.reading, span, true)
    }

    /// `object`, with the fields of a place.
    fn placed(&self, mut object: Value, span: Span) -> Value {
        let Location { file, line, column } = self.location(span);
        (object["file"], object["line"], object["column"]) = (json!(file), json!(line), json!(column));
        object
    }

    /// The object of `--format json`.
    pub fn json(&self) -> Value {
        let finding = |it: &Finding| {
            let related: Vec<_> = it
                .related
                .iter()
                .map(|Label { span, text }| self.placed(json!({ "message": text }), *span))
                .collect();
            let object = json!({
                "kind": it.kind.name(), "severity": it.severity, "message": it.message,
                "help": help(it), "chart": it.chart, "way": it.way, "related": related, "trace": [],
            });
            self.placed(object, it.span)
        };
        let implied = |it: &msc::Implied| {
            self.placed(
                json!({ "chart": it.chart, "event": it.event, "interval": it.interval.to_string() }),
                it.span,
            )
        };
        let mut document = json!(Document {
            verdict: self.verdict(),
            complete: self.analysis.findings.iter().all(|it| it.kind != FindingKind::Limit),
            assumptions: self
                .assumptions()
                .into_iter()
                .map(|(topic, text)| (topic.to_owned(), text))
                .collect(),
            ..Document::of_reading(&self.charts.reading, &[])
        });
        document["findings"] = self.analysis.findings.iter().map(finding).collect();
        document["bounds"] = self.analysis.implied.iter().map(implied).collect();
        document
    }

    /// The report for people.
    pub fn text(&self) -> String {
        let assumed = self
            .assumptions()
            .into_iter()
            .map(|(topic, text)| format!("  {topic:12}  {}\n", printable(text)));
        let mut parts = vec![
            text::section("Assumptions", assumed.collect()),
            text::diagnostics(&self.charts.reading, false),
        ];
        parts.extend(self.analysis.implied.chunk_by(|a, b| a.chart == b.chart).map(|all| {
            let width = all.iter().map(|it| it.interval.to_string().len()).max().unwrap_or_default();
            let rows = all
                .iter()
                .map(|it| format!("  {:width$}  {}\n", it.interval.to_string(), printable(&it.event)));
            text::section(&format!("Implied bounds in {}", all[0].chart), rows.collect())
        }));
        let with = |severity| self.analysis.findings.iter().filter(move |it| it.severity == severity);
        let severities = [Severity::Warning, Severity::Bound, Severity::Error];
        parts.extend(severities.into_iter().flat_map(with).map(|it| self.finding(it)));
        let charts = counted(self.charts.document.charts.len(), "chart");
        let kinds = FindingKind::ALL.iter().filter(|kind| with(Severity::Error).any(|it| it.kind == kind.1));
        let summary = match self.verdict() {
            Verdict::Pass => format!("no fault in {charts}"),
            Verdict::Inconclusive => format!("no fault found in {charts}, but not all was covered"),
            _ => format!("{} in {charts}", Vec::from_iter(kinds.map(|it| it.0)).join(", ")),
        };
        parts.push(text::verdict_line(self.verdict(), &summary));
        text::paragraphs(parts)
    }

    fn finding(&self, finding: &Finding) -> String {
        let excerpt = |span: Span| {
            let Location { file, line, .. } = self.location(span);
            let file_of = self.charts.reading.sources.file(span.file);
            let source = line.and_then(|it| file_of.line(it)).unwrap_or_default();
            let source: String =
                Vec::from_iter(source.split_whitespace()).join(" ").chars().take(100).collect();
            format!(
                "  {} | {}",
                paint(FAINT, format!("{}:{}", file.unwrap_or_default(), line.unwrap_or_default())),
                printable(source)
            )
        };
        let mut text = text::headline(finding.severity, finding.kind.name(), &finding.message, None);
        text += &format!("{}\n", excerpt(finding.span));
        text.extend(finding.related.iter().map(|Label { span, text: what }| {
            format!("{}  {}\n", excerpt(*span), paint(HELP, format!("({what})")))
        }));
        if !finding.way.is_empty() {
            text += &text::note(&format!(
                "in `{}`, on the way through {}",
                finding.chart,
                finding.way.join(", ")
            ));
        }
        text + &text::help(help(finding).map(str::to_owned))
    }
}
