//! Reports for people. The verdict comes last, where a terminal leaves it in view.

use checker::{Finding, Trace};
use common::{Diagnostic, Severity, Verdict};
use if_ir::{Approximation, FindingKind, Place};

use crate::chart::TraceChart;
use crate::style::{self, FAINT, HELP, STRONG, paint, printable};
use crate::{Checked, Diagnostics, advice, assumptions, challenges, codes, counted, trace};

/// Of a longer source line, only this many characters are shown.
const MAX_LINE: usize = 160;

/// The report of a specification that is not searched.
pub fn reading(reading: &Diagnostics, approximations: &[Approximation]) -> String {
    let errors = reading.diagnostics.iter().filter(|it| it.is_error()).count();
    let warnings = reading.diagnostics.len() - errors;
    let dialect = reading.vendor_dialect().map(|it| format!(", in the dialect {it}")).unwrap_or_default();
    let defined = reading.defines.between(", with ", "").unwrap_or_default();
    let summary = format!("{}, {}{dialect}{defined}", counted(errors, "error"), counted(warnings, "warning"));
    paragraphs([
        diagnostics(reading, !reading.is_refused()),
        inexact(reading, approximations),
        verdict_line(reading.verdict(), &summary),
    ])
}

/// Warnings on one line each unless they are wanted `in_full`, then errors with their source lines.
pub fn diagnostics(reading: &Diagnostics, in_full: bool) -> String {
    let (full, brief): (Vec<_>, Vec<_>) = reading.diagnostics.iter().partition(|it| in_full || it.is_error());
    let brief = brief.into_iter().map(|it| {
        let (file, at) = (reading.sources.file(it.span.file).name(), reading.sources.position(it.span));
        let place = codes::has_line(it.code).then(|| format!("{file}:{}", at.line));
        headline(Severity::Warning, it.code.name, &it.message, place)
    });
    paragraphs([brief.collect()].into_iter().chain(full.into_iter().map(|it| diagnostic(reading, it))))
}

fn diagnostic(reading: &Diagnostics, diagnostic: &Diagnostic) -> String {
    if codes::has_line(diagnostic.code) {
        return diagnostic.render(&reading.sources, true);
    }
    headline(Severity::Error, diagnostic.code.name, &diagnostic.message, None)
        + &help(diagnostic.help.clone())
}

/// The report of a search. What matters most is nearest to the verdict.
pub fn checked(checked: Checked, all_traces: bool) -> String {
    paragraphs([
        topics(&assumptions::of_search(checked)),
        inexact(checked.reading, &checked.system.model.approximations),
        results(checked, all_traces),
        conclusion(checked),
    ])
}

/// What a search has found, between its assumptions and its verdict.
pub(super) fn results(checked: Checked, all_traces: bool) -> String {
    let Checked { reading, report, .. } = checked;
    let with = |severity| report.findings.iter().filter(move |it| it.severity == severity);
    let has_error = with(Severity::Error).next().is_some();
    let first_bound = with(Severity::Bound).position(|it| !has_error && !it.trace.steps.is_empty());
    let in_full = |it, is_traced: bool| finding(checked, it, is_traced || all_traces, all_traces);
    let challenged = challenges::lines(checked.system, report)
        .into_iter()
        .map(|(name, text)| format!("  {name:12}  {text}\n"));
    let mut parts = vec![section("Challenges", challenged.collect())];
    if all_traces {
        parts.push(diagnostics(reading, false));
        parts.extend(with(Severity::Warning).map(|it| in_full(it, true)));
    } else {
        parts.push(
            diagnostics(reading, false)
                + &with(Severity::Warning).map(|it| brief(reading, it)).collect::<String>(),
        );
    }
    parts.extend(with(Severity::Bound).enumerate().map(|(at, it)| in_full(it, Some(at) == first_bound)));
    parts.extend(with(Severity::Error).map(|it| in_full(it, true)));
    if report.unlisted > 0 {
        parts.push(format!("Not listed: {} in other states.\n", counted(report.unlisted, "more deadlock")));
    }
    parts.push(properties(checked, all_traces));
    paragraphs(parts)
}

/// A finding on one line.
pub fn brief(reading: &Diagnostics, finding: &Finding) -> String {
    let guessed = if finding.trace.guesses().next().is_some() {
        " (assuming an informal or external outcome)"
    } else {
        ""
    };
    let message = format!("{}{guessed}", finding.message);
    headline(finding.severity, finding.kind.name(), &message, finding.place.and_then(|it| place(reading, it)))
}

/// A finding with its source line and advice, and with its trace if it `is_traced`.
pub fn finding(checked: Checked, finding: &Finding, is_traced: bool, in_full: bool) -> String {
    let Checked { reading, system, report, .. } = checked;
    let mut text = headline(finding.severity, finding.kind.name(), &finding.message, None);
    text.extend(finding.place.and_then(|it| excerpt(reading, it)));
    if is_traced {
        text += &steps(checked, &finding.trace, Some(finding), in_full);
    }
    for guess in advice::guesses(finding, reading) {
        text += &note(&format!("this run assumes that {guess}"));
    }
    for growth in report.growth.iter().filter(|_| finding.kind == FindingKind::Limit) {
        let at = place(reading, growth.place).map(|at| format!(" ({at})")).unwrap_or_default();
        text += &note(&format!("{}{at}", advice::growth(growth)));
    }
    text.extend(advice::for_finding(finding, system, report).map(|advice| help(Some(advice))));
    text
}

fn steps(checked: Checked, trace: &Trace, cause: Option<&Finding>, in_full: bool) -> String {
    if trace.steps.is_empty() {
        return String::new();
    }
    let course = TraceChart {
        system: checked.system,
        trace,
        outcome: cause.map(|it| (it.kind.name(), it.message.as_str())),
    };
    format!(
        "\n  Trace of {}:\n{}\n{}",
        counted(trace.steps.len(), "step"),
        trace::render(checked, trace, cause, in_full),
        course.short_text().map(|it| it + "\n").unwrap_or_default()
    )
}

fn properties(checked: Checked, all_traces: bool) -> String {
    let rows = checked.report.listed(checked.system).map(|property| {
        let (result, verdict) = (property.result, property.result.verdict);
        let name = property.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let reached = result.witness.as_ref().map(|it| format!(" (in {})", counted(it.steps.len(), "step")));
        let what = format!("{name}{} {}{}", property.kind.name(), property.text, reached.unwrap_or_default());
        // Who asks for a state on the command line wants to see the way there.
        let witness = result.witness.as_ref().filter(|_| all_traces || property.name.is_none());
        format!("  {}  {}\n", paint(style::of_verdict(verdict), format!("{verdict:12}")), printable(what))
            + &witness.map(|it| steps(checked, it, None, all_traces)).unwrap_or_default()
    });
    let formulas = checked.report.formulas.iter().map(|(name, result)| {
        super::outcome::row(result.verdict, &format!("mcl {name}"))
            + &result.witness.as_ref().map(|it| steps(checked, it, None, all_traces)).unwrap_or_default()
    });
    let report = checked.report;
    let is_cut_short = !report.is_exhausted && report.stop.is_none();
    let is_open = report.listed(checked.system).any(|it| it.result.verdict == Verdict::Inconclusive);
    let advice =
        (is_cut_short && is_open).then(|| "the search ended at the first error; `--all` goes on".to_owned());
    section("Properties", rows.chain(formulas).collect::<String>() + &help(advice))
}

fn conclusion(checked: Checked) -> String {
    let (summary, figures) = outcome(checked);
    format!("{figures}\n{}", verdict_line(checked.report.verdict(), &summary))
}

/// What a search amounts to, and its figures.
pub fn outcome(Checked { system, report, time, .. }: Checked) -> (String, String) {
    let kinds = |severity| {
        let mut kinds: Vec<_> =
            report.findings.iter().filter(|it| it.severity == severity).map(|it| it.kind).collect();
        kinds.sort();
        kinds.dedup();
        kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
    };
    let (name, verdict) = (&system.model.name, report.verdict());
    let summary = match verdict {
        Verdict::Pass => format!("no error in any reachable state of {name}"),
        Verdict::Inconclusive => {
            format!("no error found in {name}, but not all was covered ({})", kinds(Severity::Bound))
        }
        _ => format!("{} in {name}", kinds(Severity::Error)),
    };
    let (states, transitions) = (counted(report.states, "state"), counted(report.transitions, "transition"));
    let reduced = match (report.reductions.partial_order, report.reductions.symmetry) {
        (false, false) => "",
        (true, false) => " (reduced by partial order)",
        (false, true) => " (reduced by symmetry)",
        (true, true) => " (reduced by partial order and symmetry)",
    };
    let bytes = report.nodes.iter().map(|it| it.bytes_sent).sum::<u64>() as f64;
    let shared = match report.nodes.len() {
        0 => String::new(),
        nodes => format!(", on {}, which sent {:.1} MB", counted(nodes, "node"), bytes / 1e6),
    };
    let (depth, seconds) = (report.depth, time.as_secs_f64());
    (summary, format!("{states}, {transitions}{reduced}, depth {depth}, {seconds:.2} s{shared}"))
}

pub(super) fn topics(assumed: &[(&str, String)]) -> String {
    let rows = assumed.iter().flat_map(|(topic, text)| {
        let topics = [*topic].into_iter().chain(std::iter::repeat(""));
        topics
            .zip(text.lines())
            .map(|(topic, line)| format!("  {topic:12}  {}\n", printable(line)))
            .collect::<Vec<_>>()
    });
    section("Assumptions", rows.collect())
}

pub(super) fn inexact(reading: &Diagnostics, approximations: &[Approximation]) -> String {
    let rows = approximations.iter().map(|it| {
        format!(
            "  {}: {}\n",
            paint(FAINT, place(reading, it.place).unwrap_or_default()),
            printable(&it.description)
        )
    });
    section("Approximations", rows.collect())
}

/// Rows under a title, or nothing.
pub fn section(title: &str, rows: String) -> String {
    if rows.is_empty() { rows } else { format!("{}\n{rows}", paint(STRONG, title)) }
}

/// The parts that are not empty, with blank lines between them.
pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts =
        parts.into_iter().filter(|part| !part.is_empty()).map(|part| format!("{}\n", part.trim_end()));
    parts.collect::<Vec<_>>().join("\n")
}

/// The last line of a report.
pub fn verdict_line(verdict: Verdict, summary: &str) -> String {
    format!(
        "{}: {}\n",
        paint(style::of_verdict(verdict), verdict.to_string().to_uppercase()),
        printable(summary)
    )
}

/// The first line of a finding or diagnostic.
pub fn headline(severity: Severity, code: &str, message: &str, place: Option<String>) -> String {
    let label = paint(style::of_severity(severity), format!("{}[{code}]", severity));
    match place {
        Some(place) => format!("{}: {label}: {}\n", paint(FAINT, place), printable(message)),
        None => format!("{label}: {}\n", paint(STRONG, message)),
    }
}

fn place(reading: &Diagnostics, place: Place) -> Option<String> {
    Some(format!("{}:{}", reading.file(place)?.name(), place.line))
}

pub(super) fn excerpt(reading: &Diagnostics, at: Place) -> Option<String> {
    let line = reading.file(at)?.line(at.line)?;
    let skipped = (at.column as usize).saturating_sub(MAX_LINE / 2);
    let shown: String = line.chars().skip(skipped).take(MAX_LINE).collect();
    Some(format!("  {} | {}\n", paint(FAINT, place(reading, at)?), printable(shown.trim())))
}

/// A remark on the finding above.
pub fn note(text: &str) -> String {
    format!("  {} {}\n", paint(HELP, "note:"), printable(text))
}

/// Advice on the finding above.
pub fn help(text: Option<String>) -> String {
    text.map(|text| format!("  {} {}\n", paint(HELP, "help:"), printable(text))).unwrap_or_default()
}
