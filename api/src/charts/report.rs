//! The report of `sdlv msc check`.

use common::{Severity, Sources, Span, Verdict};
use msc::{Analysis, Architecture, FindingKind};
use report::assumptions::Topic;
use report::details::{ChartContext, Details, ImpliedBound};
use report::document::{Document, Finding, Location, Note};
use report::{counted, listed};

use super::Charts;

/// Of a longer source line, an excerpt has only this many characters.
const MAX_EXCERPT: usize = 100;

/// The report on an analysis of `charts` without the `hidden` kinds of edges.
pub fn document(
    charts: &Charts,
    analysis: &Analysis,
    architecture: Architecture,
    hidden: &[String],
) -> Document {
    let sources = &charts.diagnostics.sources;
    let bounds = analysis.implied.iter().map(|it| ImpliedBound {
        chart: it.chart.clone(),
        event: it.event.clone(),
        interval: it.interval.to_string(),
        at: Location::of_span(sources, it.span),
    });
    let mut document = Document::new(Details::Charts { bounds: bounds.collect() });
    let queues = match architecture {
        Architecture::Process => "one FIFO for each instance, which a message enters as it is sent",
        Architecture::Pair => "one FIFO for each sender and receiver, each with a delay of its own",
        Architecture::Unordered => "any message may overtake any other",
    };
    document.assumptions = Topic::all([
        ("queues", queues.to_owned()),
        ("environment", "it sends only after the outputs to it that are drawn earlier".to_owned()),
        ("hidden", hidden.join(", ")),
    ]);
    document.add_system(&charts.diagnostics, &[]);
    document.add_findings(analysis.findings.iter().map(|it| finding(sources, it)));
    document.complete = analysis.findings.iter().all(|it| it.kind != FindingKind::Limit);
    let is_error =
        |kind| analysis.findings.iter().any(|it| it.kind == kind && it.severity == Severity::Error);
    let errors = FindingKind::ALL.into_iter().filter(|(_, kind)| is_error(*kind)).map(|(name, _)| name);
    let charts = counted(charts.document.charts.len(), "chart");
    document.summary = match document.verdict {
        Verdict::Pass => format!("no fault in {charts}"),
        Verdict::Inconclusive => format!("no fault found in {charts}, but not all was covered"),
        _ => format!("{} in {charts}", listed(errors)),
    };
    document
}

fn finding(sources: &Sources, found: &msc::Finding) -> Finding {
    let msc::Finding { chart, way, .. } = found;
    let mut finding =
        Finding::new(found.kind.name(), found.severity, found.message.clone()).with_help(help(found));
    let related = found.related.iter().map(|it| Note::new(&it.text, quoted(sources, it.span))).collect();
    finding.at = quoted(sources, found.span);
    finding.in_chart = Some(ChartContext { chart: chart.clone(), way: way.clone(), related });
    if !way.is_empty() {
        finding.notes.push(format!("in `{chart}`, on the way through {}", way.join(", ")));
    }
    finding
}

/// A place with an excerpt of its line.
fn quoted(sources: &Sources, span: Span) -> Location {
    let line = sources.file(span.file).line(sources.position(span).line).unwrap_or_default();
    let excerpt = Vec::from_iter(line.split_whitespace()).join(" ").chars().take(MAX_EXCERPT).collect();
    Location { excerpt: Some(excerpt), ..Location::of_span(sources, span) }
}

fn help(finding: &msc::Finding) -> Option<&'static str> {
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
