//! A report as one HTML page that needs no other file. Only stepping through a trace needs its script.

mod html;
pub mod index;
mod source;
mod viewer;

use common::{Severity, Verdict};
use if_ir::Model;
use maud::{Markup, PreEscaped, html};
use msc::draw::{self, Graph};

use self::html::{Entry, code_tag, page, section, sentence, verdict_tag};
use self::source::Listing;
use self::viewer::Viewers;
use crate::details::Details;
use crate::document::{Diagnostic, Document, Finding, Headline, Property};
use crate::searches::CheckReport;
use crate::{Diagnostics, Traces, counted, diagram, json, text};

/// A graph with more arcs than this is left to Graphviz.
const MAX_ARCS: usize = 400;

/// The page of a specification that was refused, or was not searched.
pub fn of_diagnostics(diagnostics: &Diagnostics) -> String {
    let document = Document::of_diagnostics(diagnostics, &[]);
    let name = document.sources.files().next().map_or("", |(_, file)| file.name());
    let defines = document.defines.between(", with ", "").unwrap_or_default();
    let summary = counted(document.errors().count(), "error") + &defines;
    let body = diagnostics_and_source(&document, &Listing::new(&document, None));
    page(document.verdict, name, &summary, "nothing was searched", body)
}

/// The page of the gravest search, with the results of all others.
pub fn of_searches(searches: &CheckReport) -> String {
    let search = searches.gravest();
    let (model, report) = (&search.system.model, &search.report);
    let document = search.document(Traces::Decisive);
    let listing =
        Listing::new(&document, report.reached.as_ref().and_then(|it| checker::Reached::of(model, it)));
    let mut viewers = Viewers::new(search);
    let findings = html! {
        @for (at, (entry, found)) in document.findings.iter().zip(&report.findings).enumerate() {
            @let is_open = at == 0 && entry.severity != Severity::Warning;
            (Entry { is_open, ..finding(entry, viewers.add(&found.trace, Some(found)), &listing) })
        }
        @for growth in &document.growth { p.note { (sentence(&growth.message)) " " (listing.link(&growth.at)) } }
        @if let Some(unlisted) = text::unlisted(&document) { p.note { (unlisted) } }
    };
    let properties = html! {
        @for (entry, listed) in document.properties.iter().zip(report.listed(&search.system)) {
            (property(entry, listed.result.witness.as_ref().map(|it| viewers.add(it, None)).unwrap_or_default()))
        }
    };
    let body = html! {
        @if !searches.others.is_empty() { (section("Searches", overview(searches))) }
        (section("Findings", findings))
        (section("Properties", properties))
        (section("Assumptions", assumptions(&document, &listing)))
        @if let Details::Search { challenges, .. } = &document.details {
            @let rows = html! { table { @for it in challenges { tr { th { (it.name) } td { (it.text) } } } } };
            @if !challenges.is_empty() { (section("Challenges", rows)) }
        }
        (section("Architecture", architecture(model)))
        (diagnostics_and_source(&document, &listing))
        script { (PreEscaped(include_str!("script.js"))) }
    };
    page(document.verdict, &model.name, &document.summary, &text::figures(&document), body)
}

/// A line for each search, which unfolds to what it has found.
fn overview(searches: &CheckReport) -> Markup {
    let row = |severity, Headline { code, message, at }| {
        html! { p.note { (code_tag(severity, code)) " " (sentence(message)) " " span.faint { (at.long().unwrap_or_default()) } } }
    };
    let document = searches.document_with(Traces::Decisive);
    let entries = searches.all().zip(&document.searches).map(|(search, document)| Entry {
        heading: html! {
            (verdict_tag(document.verdict)) " " (document.purpose())
            @if std::ptr::eq(search, searches.gravest()) { ", which this page shows" }
        },
        content: html! {
            @for error in document.errors() { (row(error.severity, error.headline())) }
            @for finding in &document.findings { (row(finding.severity, finding.headline())) }
        },
        is_open: document.verdict != Verdict::Pass,
    });
    html! { @for entry in entries { (entry) } }
}

fn heading(severity: Severity, headline: Headline, listing: &Listing) -> Markup {
    html! { (code_tag(severity, headline.code)) " " (sentence(headline.message)) " " (listing.link(headline.at)) }
}

fn finding(finding: &Finding, viewer: Markup, listing: &Listing) -> Entry {
    let content = html! {
        @for guess in &finding.assumes { p.note { "This run assumes that " (sentence(guess)) "." } }
        @if !finding.help.is_empty() { p.note { "Help: " (sentence(&finding.help.join("; "))) "." } }
        (viewer)
    };
    Entry { heading: heading(finding.severity, finding.headline(), listing), content, is_open: false }
}

fn property(property: &Property, viewer: Markup) -> Entry {
    let heading = html! {
        (verdict_tag(property.verdict)) " "
        @if let Some(name) = &property.name { b { (name) } ": " }
        (property.kind) " " code { (property.formula) }
    };
    Entry { heading, content: viewer, is_open: false }
}

fn assumptions(document: &Document, listing: &Listing) -> Markup {
    html! {
        table {
            @for (topic, text) in json::by_topic(&document.assumptions) {
                tr { th { (topic.replace('_', " ")) } td { (sentence(&text)) } }
            }
            @for note in &document.approximations {
                tr { th { "approximation" } td { (sentence(&note.message)) " " (listing.link(&note.at)) } }
            }
        }
    }
}

fn diagnostics_and_source(document: &Document, listing: &Listing) -> Markup {
    let entry = |diagnostic: &Diagnostic| Entry {
        heading: heading(diagnostic.severity, diagnostic.headline(), listing),
        content: html! {
            @for note in &diagnostic.related { p.note { (sentence(&note.message)) " " (listing.link(&note.at)) } }
            @if let Some(help) = &diagnostic.help { p.note { "Help: " (sentence(help)) } }
        },
        is_open: diagnostic.severity == Severity::Error,
    };
    let entries = html! { @for diagnostic in &document.diagnostics { (entry(diagnostic)) } };
    html! { (section("Diagnostics", entries)) (listing.section()) }
}

fn architecture(model: &Model) -> Markup {
    let picture = |graph: &Graph| match graph.arcs.len() {
        ..=MAX_ARCS => html! { div.graph { (PreEscaped(draw::svg([graph.picture()]))) } },
        count => {
            html! { p.note { "It has " (count) " arcs; " code { "sdlv translate --to dot" } " draws it." } }
        }
    };
    html! {
        (picture(&diagram::architecture(model)))
        @for machine in diagram::machines(model) {
            (Entry { heading: html! { (machine.name) }, content: picture(&machine), is_open: false })
        }
    }
}
