//! One report of several searches: that of a system, and one for each property of its project.

use std::collections::BTreeSet;
use std::time::Duration;

use common::{Severity, Verdict};

use crate::document::{Diagnostic, Document, Finding};
use crate::{Searched, Traces, search, seconds, text};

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
        self.document_with(Traces::All)
    }

    /// The report for people, with `all_traces` in full, or only those that decide a verdict.
    pub fn text(&self, all_traces: bool) -> String {
        let traces = if all_traces { Traces::All } else { Traces::Decisive };
        text::render(&self.document_with(traces), traces)
    }

    pub(crate) fn document_with(&self, traces: Traces) -> Document {
        let document = |it: &Searched| Document { property: it.property.clone(), ..it.document(traces) };
        if self.others.is_empty() {
            return document(&self.own);
        }
        let searches = Vec::from_iter(self.all().map(document));
        let mut parts = without_repeats(&searches);
        let mut whole = parts.remove(0);
        for mut part in parts {
            for finding in part.findings {
                whole.findings.push(Finding { property: part.property.clone(), ..finding });
            }
            whole.properties.append(&mut part.properties);
            whole.diagnostics.append(&mut part.diagnostics);
            part.approximations.retain(|it| !whole.approximations.contains(it));
            whole.approximations.append(&mut part.approximations);
            whole.complete &= part.complete;
            whole.stopped = whole.stopped.or(part.stopped);
        }
        whole.findings.sort_by_key(|it| it.severity);
        let (verdict, findings) = (self.verdict(), self.all().flat_map(|it| &it.report.findings));
        let summary = search::summary(&self.own.system.model.name, verdict, findings);
        Document { verdict, summary, seconds: seconds(self.time), searches, ..whole }
    }
}

/// Each search without the findings and diagnostics of earlier ones.
pub(crate) fn without_repeats(searches: &[Document]) -> Vec<Document> {
    let (mut seen, mut parts) = (BTreeSet::new(), Vec::new());
    for search in searches {
        let mut part = search.clone();
        part.findings.retain(|it| !seen.contains(&it.headline()));
        part.diagnostics.retain(|it| !seen.contains(&it.headline()));
        seen.extend(search.findings.iter().map(Finding::headline));
        seen.extend(search.diagnostics.iter().map(Diagnostic::headline));
        parts.push(part);
    }
    parts
}
