//! One report of several searches: that of a system, and one for each property of its project.

use std::collections::BTreeSet;
use std::time::Duration;

use checker::Report;
use common::{Severity, Verdict};
use if_ir::System;

use crate::document::Document;
use crate::style::{STRONG, paint, printable};
use crate::{Checked, Diagnostics, assumptions, outcome, text};

/// A finished search, with all that its report needs.
pub struct Searched {
    /// The property of the project that it was for, unless it is the system's own.
    pub property: Option<String>,
    /// The texts and their warnings.
    pub reading: Diagnostics,
    /// What was searched.
    pub system: System,
    /// The finer form of that system on which scenarios were run.
    pub scenario_system: Option<System>,
    /// What was found.
    pub report: Report,
    /// How long it took, with reading.
    pub time: Duration,
}

impl Searched {
    /// The search as a report of its own.
    pub fn checked(&self) -> Checked<'_> {
        Checked { reading: &self.reading, system: &self.system, report: &self.report, time: self.time }
    }

    /// What it was for.
    pub fn title(&self) -> &str {
        self.property.as_deref().unwrap_or("the system itself")
    }

    /// Its own verdict.
    pub fn verdict(&self) -> Verdict {
        self.report.verdict()
    }

    /// The kinds of the findings that decide its verdict.
    fn causes(&self) -> BTreeSet<&'static str> {
        let gravest = if self.verdict() == Verdict::Fail { Severity::Error } else { Severity::Bound };
        self.report.findings.iter().filter(|it| it.severity == gravest).map(|it| it.kind.name()).collect()
    }

    /// Its texts and findings without what has been `told` of an earlier search.
    fn news(&self, told: &mut BTreeSet<String>) -> (Diagnostics, Report) {
        let (mut reading, mut report) = (self.reading.clone(), self.report.clone());
        let document = Document::of_search(self.checked());
        let findings = document.findings.iter().map(|it| format!("{:?}", (it.kind, &it.message, &it.at)));
        let diagnostics =
            document.diagnostics.iter().map(|it| format!("{:?}", (&it.code, &it.message, &it.at)));
        let keys = Vec::from_iter(findings.chain(diagnostics));
        let mut is_new = keys.iter().map(|it| !told.contains(it));
        report.findings.retain(|_| is_new.next() == Some(true));
        reading.diagnostics.retain(|_| is_new.next() == Some(true));
        told.extend(keys);
        (reading, report)
    }
}

/// The searches of one `check`.
pub struct CheckReport {
    /// That of the system, with the properties that the user has named.
    pub own: Searched,
    /// Those for the properties of its project.
    pub others: Vec<Searched>,
    /// How long all took.
    pub time: Duration,
}

impl CheckReport {
    /// Each of them, the system's own first.
    pub fn all(&self) -> impl Iterator<Item = &Searched> {
        [&self.own].into_iter().chain(&self.others)
    }

    /// The first search with the worst verdict, and among those one whose finding has a trace.
    pub fn gravest(&self) -> &Searched {
        let rank = |it: &&Searched| {
            let mut findings = it.report.findings.iter().filter(|it| it.severity != Severity::Warning);
            let has_trace = findings.any(|it| !it.trace.steps.is_empty());
            (it.verdict() != Verdict::Fail, it.verdict() == Verdict::Pass, !has_trace)
        };
        self.all().min_by_key(rank).unwrap_or(&self.own)
    }

    /// The verdict of all.
    pub fn verdict(&self) -> Verdict {
        self.gravest().verdict()
    }

    /// The report as data. The figures are those of the system's own search, and each finding is listed once.
    pub fn document(&self) -> Document {
        let mut whole = Document::of_search(self.own.checked());
        if self.others.is_empty() {
            return whole;
        }
        let mut told = BTreeSet::new();
        self.own.news(&mut told);
        for search in &self.others {
            let (reading, report) = search.news(&mut told);
            let mut news =
                Document::of_search(Checked { reading: &reading, report: &report, ..search.checked() });
            news.findings.iter_mut().for_each(|it| it.property.clone_from(&search.property));
            whole.findings.append(&mut news.findings);
            whole.properties.append(&mut news.properties);
            whole.diagnostics.append(&mut news.diagnostics);
            news.approximations.retain(|it| !whole.approximations.contains(it));
            whole.approximations.append(&mut news.approximations);
            whole.complete &= news.complete;
            whole.stopped = whole.stopped.or(news.stopped);
        }
        whole.findings.sort_by_key(|it| it.severity);
        let each =
            |it: &Searched| Document { property: it.property.clone(), ..Document::of_search(it.checked()) };
        let (searches, seconds) = (self.all().map(each).collect(), self.time.as_millis() as f64 / 1000.0);
        Document { verdict: self.verdict(), seconds, searches, ..whole }
    }

    /// The report for people, with `all_traces` in full, or only those that decide a verdict. Each search tells only
    /// what the earlier ones have not.
    pub fn text(&self, all_traces: bool) -> String {
        if self.others.is_empty() {
            return text::checked(self.own.checked(), all_traces);
        }
        let (mut told, mut assumed, mut inexact, mut parts) =
            (BTreeSet::new(), Vec::new(), Vec::new(), Vec::new());
        for (number, search) in (1..).zip(self.all()) {
            let (reading, report) = search.news(&mut told);
            let news = Checked { reading: &reading, report: &report, ..search.checked() };
            let mut assumptions = assumptions::of_search(news);
            let mut approximations = search.system.model.approximations.clone();
            assumptions.retain(|it| !assumed.contains(it) && !search.reading.is_refused());
            approximations.retain(|it| !inexact.contains(it));
            let heading =
                format!("Search {number} of {}: {}", 1 + self.others.len(), printable(search.title()));
            parts.extend([
                paint(STRONG, heading),
                text::topics(&assumptions),
                text::inexact(&reading, &approximations),
                text::results(news, all_traces),
            ]);
            parts.extend((!search.reading.is_refused()).then(|| text::outcome(news).1));
            if search.property.is_none() {
                (assumed, inexact) = (assumptions, approximations);
            }
        }
        let rows = self.all().map(|it| {
            let causes = Vec::from_iter(it.causes()).join(", ");
            let causes = if causes.is_empty() { causes } else { format!(" ({causes})") };
            outcome::row(it.verdict(), &format!("{}{causes}", it.title()))
        });
        parts.push(text::section("Searches", rows.collect()));
        parts.push(text::verdict_line(self.verdict(), &self.summary()));
        text::paragraphs(parts)
    }

    /// What all amount to.
    fn summary(&self) -> String {
        let findings = self.all().flat_map(|it| it.report.findings.clone()).collect();
        let report = Report { findings, ..self.gravest().report.clone() };
        text::outcome(Checked { report: &report, ..self.own.checked() }).0
    }
}
