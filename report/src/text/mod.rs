//! Reports for people. The verdict comes last, where a terminal leaves it in view, and what matters most is nearest to it.

mod details;
mod trace;

use std::collections::BTreeSet;

use common::{Severity, Verdict};

use crate::assumptions::{DEFINED, Topic};
use crate::details::Details;
use crate::document::{Diagnostic, Document, Finding, Location, Property};
use crate::searches::without_repeats;
use crate::style::{self, FAINT, HELP, STRONG, paint, printable};
use crate::{Traces, counted, listed};

/// The whole report.
pub fn render(document: &Document, traces: Traces) -> String {
    let Document { verdict, summary, details, .. } = document;
    let verdict = if summary.is_empty() { String::new() } else { verdict_line(*verdict, summary) };
    let results = || results(document, traces);
    match details {
        Details::Diagnostics if document.errors().next().is_some() => {
            paragraphs([diagnostics(document), approximations(document), verdict])
        }
        Details::Diagnostics => {
            let warnings = document.diagnostics.iter().map(|it| diagnostic(document, it));
            paragraphs(warnings.chain([approximations(document), verdict]))
        }
        Details::Search { .. } if !document.searches.is_empty() => {
            paragraphs([searches(&document.searches, traces), verdict])
        }
        Details::Charts { .. } => paragraphs([results(), verdict]),
        Details::Graph { .. } | Details::StaticConformance => {
            paragraphs([results(), details::render(document) + &verdict])
        }
        _ => paragraphs([results(), details::render(document), figures(document) + "\n" + &verdict]),
    }
}

/// The assumptions, diagnostics, findings and properties.
fn results(document: &Document, traces: Traces) -> String {
    let is_graph = matches!(document.details, Details::Graph { .. });
    let assumptions = document.assumptions.iter().filter(|it| !is_graph || it.name == DEFINED);
    let mut parts = vec![topics("Assumptions", assumptions)];
    // Two systems may share their files.
    for part in document.systems.iter().flat_map(|it| [approximations(it), diagnostics(it)]) {
        if !parts.contains(&part) {
            parts.push(part);
        }
    }
    let with = |severity| document.findings.iter().filter(move |it| it.severity == severity);
    let with_trace = |it: &Finding| finding(it, &trace::render(&it.trace, Some(it), traces));
    let brief_warnings = || String::from_iter(with(Severity::Warning).map(brief));
    let full_warnings = || paragraphs(with(Severity::Warning).map(with_trace));
    if let Details::Search { challenges, .. } = &document.details {
        parts.extend([approximations(document), topics("Challenges", challenges)]);
    }
    parts.push(match (&document.details, traces) {
        (Details::Search { .. }, Traces::All) => paragraphs([diagnostics(document), full_warnings()]),
        (Details::Search { .. }, Traces::Decisive) => diagnostics(document) + &brief_warnings(),
        (Details::Charts { .. }, _) => paragraphs([details::render(document), full_warnings()]),
        _ => brief_warnings(),
    });
    // The first trace to a bound explains the verdict, unless there is an error.
    let mut is_explained = with(Severity::Error).next().is_some();
    for bound in with(Severity::Bound) {
        let is_traced = !is_explained || traces == Traces::All;
        parts.push(if is_traced { with_trace(bound) } else { finding(bound, "") });
        is_explained |= !bound.trace.is_empty();
    }
    parts.extend(with(Severity::Error).map(with_trace).chain(unlisted(document)));
    parts.push(properties(document, traces));
    paragraphs(parts)
}

/// Each search with what the earlier ones have not reported, and then a line for each.
fn searches(all: &[Document], traces: Traces) -> String {
    let (mut parts, mut rows) = (Vec::new(), String::new());
    for (at, (search, mut part)) in all.iter().zip(without_repeats(all)).enumerate() {
        let is_refused = search.errors().next().is_some();
        if at > 0 {
            part.assumptions.retain(|it| !is_refused && !all[0].assumptions.contains(it));
            part.approximations.retain(|it| !all[0].approximations.contains(it));
        }
        parts.push(paint(STRONG, format!("Search {} of {}: {}", at + 1, all.len(), search.purpose())));
        parts.push(results(&part, traces));
        if !is_refused {
            parts.push(figures(search));
        }
        let gravest = if search.verdict == Verdict::Fail { Severity::Error } else { Severity::Bound };
        let causes = search.findings.iter().filter(|it| it.severity == gravest).map(|it| it.kind);
        let causes = listed(BTreeSet::from_iter(causes));
        let causes = if causes.is_empty() { causes } else { format!(" ({causes})") };
        rows += &verdict_row(search.verdict, &format!("{}{causes}", search.purpose()));
    }
    parts.push(section("Searches", rows));
    paragraphs(parts)
}

/// Warnings on one line each, then errors with their source lines.
pub fn diagnostics(document: &Document) -> String {
    let warnings = document.diagnostics.iter().filter(|it| it.severity != Severity::Error);
    let warnings = warnings.map(|it| headline(it.severity, &it.code, &it.message, it.at.long())).collect();
    paragraphs([warnings].into_iter().chain(document.errors().map(|it| diagnostic(document, it))))
}

fn diagnostic(document: &Document, diagnostic: &Diagnostic) -> String {
    let Diagnostic { severity, code, message, help, spanned, .. } = diagnostic;
    let help = String::from_iter(help.iter().map(|it| aside("help:", it)));
    match spanned {
        Some(spanned) => spanned.render(&document.sources, true),
        None => headline(*severity, code, message, None) + &help,
    }
}

/// A finding on one line.
pub fn brief(finding: &Finding) -> String {
    let Finding { severity, kind, message, at, assumes, .. } = finding;
    let assuming = if assumes.is_empty() { "" } else { " (assuming an informal or external outcome)" };
    headline(*severity, kind.0, &format!("{message}{assuming}"), at.long())
}

/// A finding with its source line, the text of its `trace`, and advice.
pub fn finding(finding: &Finding, trace: &str) -> String {
    let mut text = headline(finding.severity, finding.kind.0, &finding.message, None);
    text.extend(excerpt(&finding.at).map(|line| line + "\n"));
    for related in finding.in_chart.iter().flat_map(|it| &it.related) {
        let role = paint(HELP, format!("({})", related.message));
        text.extend(excerpt(&related.at).map(|line| format!("{line}  {role}\n")));
    }
    text += trace;
    text.extend(finding.assumes.iter().map(|it| aside("note:", &format!("this run assumes that {it}"))));
    text.extend(finding.notes.iter().map(|it| aside("note:", it)));
    text.extend(finding.help.iter().map(|it| aside("help:", it)));
    text
}

fn properties(document: &Document, traces: Traces) -> String {
    let mut rows = String::new();
    for Property { name, kind, formula, verdict, witness } in &document.properties {
        let mut title = name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        title += &format!("{kind} {formula}");
        if let Some(witness) = witness.as_ref().filter(|_| kind != Property::MCL) {
            title += &format!(" (in {})", counted(witness.len(), "step"));
        }
        rows += &verdict_row(*verdict, &title);
        // A property without a name is from the command line, and whoever asks for a state there wants to see the way.
        if traces == Traces::All || name.is_none() {
            rows.extend(witness.as_ref().map(|it| trace::render(it, None, traces)));
        }
    }
    if let Details::Search { stopped_at_error: true, .. } = document.details {
        rows += &aside("help:", "the search ended at the first error; `--all` goes on");
    }
    if let Details::Formulas = document.details {
        format!("Properties\n{rows}")
    } else {
        section("Properties", rows)
    }
}

/// The sentence on deadlocks that are only counted.
pub(crate) fn unlisted(document: &Document) -> Option<String> {
    let count = document.unlisted_deadlocks;
    (count > 0).then(|| format!("Not listed: {} in other states.", counted(count, "more deadlock")))
}

/// The size and the time of a search.
pub(crate) fn figures(document: &Document) -> String {
    let Document { reductions, nodes, depth, seconds, .. } = document;
    let mut text = size(document);
    text += match (reductions.partial_order, reductions.symmetry) {
        (false, false) => "",
        (true, false) => " (reduced by partial order)",
        (false, true) => " (reduced by symmetry)",
        (true, true) => " (reduced by partial order and symmetry)",
    };
    if let Details::Search { .. } = document.details {
        text += &format!(", depth {depth}");
    }
    text += &format!(", {seconds:.2} s");
    if !nodes.is_empty() {
        let megabytes = nodes.iter().map(|it| it.bytes_sent).sum::<u64>() as f64 / 1e6;
        text += &format!(", on {}, which sent {megabytes:.1} MB", counted(nodes.len(), "node"));
    }
    text
}

fn size(document: &Document) -> String {
    format!("{}, {}", counted(document.states, "state"), counted(document.transitions, "transition"))
}

fn topics<'a>(title: &str, topics: impl IntoIterator<Item = &'a Topic>) -> String {
    let mut rows = String::new();
    for Topic { name, text } in topics {
        for (at, line) in text.lines().enumerate() {
            rows += &format!("  {:12}  {}\n", if at == 0 { name } else { "" }, printable(line));
        }
    }
    section(title, rows)
}

fn approximations(document: &Document) -> String {
    let rows = document.approximations.iter().map(|it| {
        format!("  {}: {}\n", paint(FAINT, it.at.long().unwrap_or_default()), printable(&it.message))
    });
    section("Approximations", rows.collect())
}

/// Rows under a title, or nothing.
fn section(title: &str, rows: String) -> String {
    if rows.is_empty() { rows } else { format!("{}\n{rows}", paint(STRONG, title)) }
}

/// The parts that are not empty, with blank lines between them.
fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().filter(|part| !part.is_empty());
    Vec::from_iter(parts.map(|part| format!("{}\n", part.trim_end()))).join("\n")
}

/// The last line of a report.
pub fn verdict_line(verdict: Verdict, summary: &str) -> String {
    let word = paint(style::of_verdict(verdict), verdict.to_string().to_uppercase());
    format!("{word}: {}\n", printable(summary))
}

fn verdict_row(verdict: Verdict, subject: &str) -> String {
    format!("  {}  {}\n", paint(style::of_verdict(verdict), format!("{verdict:12}")), printable(subject))
}

/// The first line of a finding or diagnostic.
fn headline(severity: Severity, code: &str, message: &str, place: Option<String>) -> String {
    let label = paint(style::of_severity(severity), format!("{severity}[{code}]"));
    match place {
        Some(place) => format!("{}: {label}: {}\n", paint(FAINT, place), printable(message)),
        None => format!("{label}: {}\n", paint(STRONG, message)),
    }
}

fn excerpt(at: &Location) -> Option<String> {
    Some(format!("  {} | {}", paint(FAINT, at.long()?), printable(at.excerpt.as_ref()?)))
}

/// A note or help below a finding.
fn aside(label: &str, text: &str) -> String {
    format!("  {} {}\n", paint(HELP, label), printable(text))
}
