//! A report as one HTML page that needs nothing else. Only stepping through a trace needs its script.

mod coverage;
pub mod index;
mod source;
mod steps;

use checker::Trace;
use common::{Severity, Verdict};
use if_ir::{Model, Place, System};
use msc::draw::{self, Graph, escape};
use serde_json::json;

use self::source::Listing;
use crate::chart::TraceChart;
use crate::document::{Document, Location};
use crate::searches::{CheckReport, Searched};
use crate::{Checked, Diagnostics, challenges, counted, diagram, text};

/// The most steps that the traces of one page have together.
const MAX_STEPS: usize = 20_000;

/// A graph with more arcs than this is left to Graphviz.
const MAX_ARCS: usize = 400;

/// The page of a specification that was refused, or was not searched.
pub fn of_reading(reading: &Diagnostics) -> String {
    let (document, listing) = (Document::of_reading(reading, &[]), Listing::new(reading, None));
    let name = reading.sources.files().next().map_or("", |it| it.1.name());
    let errors = document.diagnostics.iter().filter(|it| it.severity == Severity::Error).count();
    let summary = counted(errors, "error") + &reading.defines.between(", with ", "").unwrap_or_default();
    let body = banner(document.verdict, name, &summary, "nothing was searched")
        + &diagnostics(&document, &listing)
        + &listing.section(&document);
    frame(&format!("{}: {name}", document.verdict), &body)
}

/// The page of the gravest search, with the results of all others.
pub fn of_searches(searches: &CheckReport) -> String {
    let gravest = searches.gravest();
    let (checked, other) = (gravest.checked(), gravest.scenario_system.as_ref());
    let Checked { reading, system, report, .. } = checked;
    let document = Document::of_search(checked);
    let reached = report.reached.as_ref().and_then(|noted| checker::Reached::of(&system.model, noted));
    let coverage = reached.as_ref().map(coverage::of);
    let listing = Listing::new(reading, coverage);
    let mut systems: Vec<&System> = [system].into_iter().chain(other).collect();
    for wider in report.findings.iter().map(|it| it.system(system)) {
        if !systems.iter().any(|known| std::ptr::eq(*known, wider)) {
            systems.push(wider);
        }
    }
    let mut viewers = Viewers { systems, count: 0, steps: 0 };
    let findings = document.findings.iter().zip(&report.findings).enumerate().map(|(at, (told, finding))| {
        let notes = told
            .assumes
            .iter()
            .map(|it| format!("This run assumes that {it}."))
            .chain(told.help.iter().map(|it| format!("Help: {it}.")));
        let notes: String = notes.map(|it| format!("<p class=\"note\">{}</p>", sentence(&it))).collect();
        let viewer =
            viewers.add(&finding.trace, Some((finding.kind.name(), &finding.message)), finding.place);
        let label = tag(&told.severity.to_string(), finding.kind.name());
        entry(
            &format!("{label} {} {}", sentence(&told.message), listing.link(&told.at)),
            &(notes + &viewer),
            at == 0 && told.severity != Severity::Warning,
        )
    });
    let mut findings: String = findings.collect();
    let remarks =
        document.growth.iter().map(|it| format!("{} {}", sentence(&it.message), listing.link(&it.at)));
    let unlisted = (document.unlisted_deadlocks > 0).then(|| {
        format!("Not listed: {} in other states.", counted(document.unlisted_deadlocks, "more deadlock"))
    });
    findings.extend(remarks.chain(unlisted).map(|it| format!("<p class=\"note\">{it}</p>")));
    let properties = document.properties.iter().zip(report.listed(system)).map(|(told, listed)| {
        let name = told.name.as_ref().map(|it| format!("<b>{}</b>: ", escape(it))).unwrap_or_default();
        let heading = format!(
            "{} {name}{} <code>{}</code>",
            verdict_tag(told.verdict),
            escape(&told.kind),
            escape(&told.formula)
        );
        entry(
            &heading,
            &listed.result.witness.as_ref().map(|it| viewers.add(it, None, None)).unwrap_or_default(),
            false,
        )
    });
    let properties: String = properties.collect();
    let assumptions = document.assumptions.iter().map(|(topic, text)| {
        format!("<tr><th>{}</th><td>{}</td></tr>", escape(&topic.replace('_', " ")), sentence(text))
    });
    let approximations = document.approximations.iter().map(|it| {
        format!("<tr><th>approximation</th><td>{} {}</td></tr>", sentence(&it.message), listing.link(&it.at))
    });
    let (summary, figures) = text::outcome(checked);
    let sections = [
        ("Searches", overview(searches)),
        ("Findings", findings),
        ("Properties", properties),
        ("Assumptions", format!("<table>{}</table>", assumptions.chain(approximations).collect::<String>())),
        ("Challenges", tried(&challenges::lines(system, report))),
        ("Architecture", architecture(&system.model)),
    ];
    let body = banner(document.verdict, &system.model.name, &summary, &figures)
        + &sections.iter().map(|(title, content)| section(title, content)).collect::<String>()
        + &diagnostics(&document, &listing)
        + &listing.section(&document)
        + &format!("<script>\n{}</script>\n", include_str!("script.js"));
    frame(&format!("{}: {}", document.verdict, system.model.name), &body)
}

/// What the challenges have tried, if any were due.
fn tried(lines: &[(&str, String)]) -> String {
    let row = |(name, text): &(&str, String)| format!("<tr><th>{name}</th><td>{}</td></tr>", escape(text));
    if lines.is_empty() {
        String::new()
    } else {
        format!("<table>{}</table>", lines.iter().map(row).collect::<String>())
    }
}

/// A line for each search, if there are several, which opens to what it has found.
fn overview(searches: &CheckReport) -> String {
    let line = |search: &Searched| {
        let document = Document::of_search(search.checked());
        let faults = document.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        let faults = faults.map(|it| (it.severity, it.code.as_str(), &it.message, &it.at));
        let findings = document.findings.iter().map(|it| (it.severity, it.kind.name(), &it.message, &it.at));
        let notes = faults.chain(findings).map(|(severity, code, message, at)| {
            let place = at.file.as_ref().zip(at.line).map(|(file, line)| format!("{file}:{line}"));
            let (label, place) = (tag(&severity.to_string(), code), escape(&place.unwrap_or_default()));
            format!(
                "<p class=\"note\">{label} {} <span class=\"faint\">{place}</span></p>",
                sentence(message)
            )
        });
        let shown = if std::ptr::eq(search, searches.gravest()) { ", which this page shows" } else { "" };
        let heading = format!("{} {}{shown}", verdict_tag(search.verdict()), escape(search.title()));
        entry(&heading, &notes.collect::<String>(), search.verdict() != Verdict::Pass)
    };
    searches.all().filter(|_| !searches.others.is_empty()).map(line).collect()
}

/// The policy lets the page load nothing, whatever is in it.
fn frame(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n{body}<footer>sdlv {}</footer>\n</body>\n</html>\n",
        escape(title),
        include_str!("style.css"),
        env!("CARGO_PKG_VERSION"),
    )
}

fn banner(verdict: Verdict, name: &str, summary: &str, figures: &str) -> String {
    format!(
        "<header><h1>{} {}</h1><p>{} <span class=\"faint\">({})</span></p></header>\n",
        verdict_tag(verdict),
        escape(name),
        escape(summary),
        escape(figures)
    )
}

fn tag(class: &str, text: &str) -> String {
    format!("<span class=\"tag {class}\">{}</span>", escape(text))
}

fn verdict_tag(verdict: Verdict) -> String {
    tag(&verdict.to_string(), &verdict.to_string())
}

/// A message, with what it has between backticks as code.
fn sentence(text: &str) -> String {
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 { format!("<code>{}</code>", escape(part)) } else { escape(part) }
    };
    if text.matches('`').count() % 2 == 1 {
        escape(text)
    } else {
        text.split('`').enumerate().map(part).collect()
    }
}

fn section(title: &str, content: &str) -> String {
    if content.is_empty() {
        String::new()
    } else {
        format!("<section id=\"{}\"><h2>{title}</h2>\n{content}</section>\n", title.to_lowercase())
    }
}

/// A line that opens, if there is more to it.
fn entry(heading: &str, content: &str, is_open: bool) -> String {
    if content.is_empty() {
        return format!("<div class=\"entry\">{heading}</div>\n");
    }
    format!(
        "<details{}><summary>{heading}</summary>\n{content}</details>\n",
        if is_open { " open" } else { "" }
    )
}

fn diagnostics(document: &Document, listing: &Listing) -> String {
    let entries = document.diagnostics.iter().map(|it| {
        let placed = |message: &str, at: &Location| format!("{} {}", sentence(message), listing.link(at));
        let notes = it
            .related
            .iter()
            .map(|it| placed(&it.message, &it.at))
            .chain(it.help.iter().map(|it| sentence(&format!("Help: {it}"))));
        let heading = format!("{} {}", tag(&it.severity.to_string(), &it.code), placed(&it.message, &it.at));
        entry(
            &heading,
            &notes.map(|it| format!("<p class=\"note\">{it}</p>")).collect::<String>(),
            it.severity == Severity::Error,
        )
    });
    section("Diagnostics", &entries.collect::<String>())
}

fn architecture(model: &Model) -> String {
    let picture = |graph: &Graph| match graph.arcs.len() {
        ..=MAX_ARCS => format!("<div class=\"graph\">{}</div>", draw::svg([graph.picture()])),
        count => format!(
            "<p class=\"note\">It has {count} arcs; <code>sdlv translate --to dot</code> draws it.</p>"
        ),
    };
    let machines =
        diagram::machines(model).into_iter().map(|it| entry(&escape(&it.name), &picture(&it), false));
    picture(&diagram::architecture(model)) + &machines.collect::<String>()
}

/// The traces of a page so far.
struct Viewers<'a> {
    systems: Vec<&'a System>,
    count: usize,
    steps: usize,
}

impl Viewers<'_> {
    /// A chart, with what the script needs to step through it.
    fn add(&mut self, trace: &Trace, outcome: Option<(&str, &str)>, place: Option<Place>) -> String {
        let length = trace.steps.len();
        if length == 0 {
            return String::new();
        }
        if self.steps + length > MAX_STEPS {
            return format!(
                "<p class=\"note\">This page has no room for its trace of {length} steps; <code>--charts FOLDER</code> writes it.</p>"
            );
        }
        (self.count, self.steps) = (self.count + 1, self.steps + length);
        let course = TraceChart { system: self.systems[0], trace, outcome };
        let data = json!({ "steps": steps::of(&self.systems, trace, place), "loop": trace.loop_start, "z120": course.z120() });
        format!(
            "<div class=\"viewer\" id=\"trace{}\" tabindex=\"0\"><div class=\"chart\">{}</div>\n<script type=\"application/json\">{}</script></div>\n",
            self.count,
            course.svg(),
            data.to_string().replace('<', "\\u003c"),
        )
    }
}
