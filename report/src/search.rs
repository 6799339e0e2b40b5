//! The report of one search of an SDL system.

use std::collections::BTreeSet;
use std::time::Duration;

use checker::{Growth, PropertyResult, Report, TraceStep};
use common::{Severity, Verdict};
use if_ir::{FindingKind, System};

use crate::chart::TraceChart;
use crate::details::Details;
use crate::document::{Document, Event, Finding, Location, Note, Property, SdlStep, Step, Trace};
use crate::{Diagnostics, advice, assumptions, challenges, listed, seconds, trace};

/// A finished search, with all that its report needs.
pub struct Searched {
    /// The property of the project that it was for, unless it is the system's own.
    pub property: Option<String>,
    /// The texts and their warnings.
    pub diagnostics: Diagnostics,
    /// What was searched.
    pub system: System,
    /// The finer form of that system on which scenarios were run.
    pub scenario_system: Option<System>,
    /// What was found.
    pub report: Report,
    /// How long it took, with loading.
    pub time: Duration,
}

/// How much of its traces a report has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traces {
    /// Each of them in full.
    All,
    /// None for warnings. Text shows only those that decide the verdict, and shortens long ones.
    Decisive,
}

impl Finding {
    /// A finding of the checker, with its advice but without its trace.
    pub fn of_check(found: &checker::Finding, texts: &Diagnostics, system: &System, report: &Report) -> Self {
        let mut finding = Self::new(found.kind.name(), found.severity, found.message.clone())
            .at(texts, found.place.unwrap_or_default())
            .with_help(advice::for_finding(found, system, report));
        finding.assumes = advice::guesses(found, texts);
        finding.challenge = found.challenged.as_ref().map(|it| it.challenge);
        finding
    }
}

impl Searched {
    /// Its own verdict.
    pub fn verdict(&self) -> Verdict {
        self.report.verdict()
    }

    /// The report as data.
    pub fn document(&self, traces: Traces) -> Document {
        let Self { diagnostics, system, report, time, .. } = self;
        let witness = |result: &PropertyResult| {
            result.witness.as_ref().map(|trace| self.trace(TraceChart { system, trace, outcome: None }))
        };
        let properties = report.listed(system).map(|it| Property {
            name: it.name.map(str::to_owned),
            kind: it.kind.name().to_owned(),
            formula: it.text.to_owned(),
            verdict: it.result.verdict,
            witness: witness(it.result),
        });
        let formulas = report.formulas.iter().map(|(file, it)| Property::mcl(file, it.verdict, witness(it)));
        let has_undecided = report.listed(system).any(|it| it.result.verdict == Verdict::Inconclusive);
        Document {
            verdict: report.verdict(),
            system: Some(system.model.name.clone()),
            states: report.states,
            transitions: report.transitions,
            depth: report.depth,
            complete: report.is_complete,
            stuck_left_out: report.left_out_stuck,
            reductions: report.reductions,
            coverage: report.coverage,
            nodes: report.nodes.clone(),
            seconds: seconds(*time),
            stopped: report.stop,
            findings: report.findings.iter().map(|it| self.finding(it, traces)).collect(),
            unlisted_deadlocks: report.unlisted,
            properties: properties.chain(formulas).collect(),
            growth: self.growth().collect(),
            challenges: report.challenges.clone(),
            assumptions: assumptions::of_search(self),
            summary: summary(&system.model.name, report.verdict(), &report.findings),
            details: Details::Search {
                challenges: challenges::topics(system, report),
                stopped_at_error: has_undecided && !report.is_exhausted && report.stop.is_none(),
            },
            ..Document::of_diagnostics(diagnostics, &system.model.approximations)
        }
    }

    fn finding(&self, found: &checker::Finding, traces: Traces) -> Finding {
        let mut finding = Finding::of_check(found, &self.diagnostics, &self.system, &self.report);
        if found.kind == FindingKind::Limit {
            finding.notes.extend(self.growth().map(|Note { message, at }| match at.long() {
                Some(place) => format!("{message} ({place})"),
                None => message,
            }));
        }
        if found.severity == Severity::Warning && traces == Traces::Decisive {
            return finding;
        }
        finding.with_trace(self.trace(TraceChart::of_finding(&self.system, found)))
    }

    fn growth(&self) -> impl Iterator<Item = Note> {
        let note = move |it: &Growth| Note::new(advice::growth(it), self.diagnostics.locate(Some(it.place)));
        self.report.growth.iter().map(note)
    }

    fn trace(&self, chart: TraceChart) -> Trace {
        let steps = chart.trace.steps.iter().map(|it| self.step(it)).collect();
        Trace { steps, loop_start: chart.trace.loop_start, chart: None, drawing: chart.short_text() }
    }

    fn step(&self, step: &TraceStep) -> Step {
        let event = |event: &checker::Event| {
            let Location { file, line, .. } = self.diagnostics.locate(event.place);
            Event { kind: event.kind.clone(), file, line }
        };
        let description = trace::describe(&self.system.model, step);
        let text = description.line();
        let details = description.details.into_iter();
        let sdl = SdlStep {
            at: self.diagnostics.locate(step.place),
            actor: step.actor.clone(),
            changes: step.changes.clone(),
            events: step.events.iter().map(event).collect(),
            from: step.from.clone(),
            is_cut: step.is_cut,
            time: step.time.clone(),
            to: step.to.clone(),
            heading: description.heading,
            details: details.map(|(place, text)| Note::new(text, self.diagnostics.locate(place))).collect(),
        };
        Step { text, sdl: Some(sdl) }
    }
}

/// The sentence after the verdict on a system.
pub(crate) fn summary<'a>(
    system: &str,
    verdict: Verdict,
    findings: impl IntoIterator<Item = &'a checker::Finding>,
) -> String {
    let severity = if verdict == Verdict::Inconclusive { Severity::Bound } else { Severity::Error };
    let kinds = findings.into_iter().filter(|it| it.severity == severity).map(|it| it.kind);
    let kinds = listed(BTreeSet::from_iter(kinds));
    match verdict {
        Verdict::Pass => format!("no error in any reachable state of {system}"),
        Verdict::Inconclusive => format!("no error found in {system}, but not all was covered ({kinds})"),
        Verdict::Fail | Verdict::Invalid => format!("{kinds} in {system}"),
    }
}
