//! The one place where the evidence of an engine becomes verdicts.

mod evidence;
#[cfg(test)]
mod tests;

use common::{Severity, Verdict};
pub use evidence::{Answer, Evidence};
use if_ir::{FindingKind, Property, PropertyKind, System};

use crate::{Finding, PropertyResult, Report, Trace};

/// What a property asks of the runs of a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// That all satisfy it, so an engine looks for a counterexample.
    AllRuns,
    /// That one does, so an engine looks for a witness.
    SomeRun,
}

/// The verdict on a property, given whether there is a run that decides it.
pub fn property_verdict(quantifier: Quantifier, answer: Answer) -> Verdict {
    match (quantifier, answer) {
        (Quantifier::AllRuns, Answer::Absent) | (Quantifier::SomeRun, Answer::Found) => Verdict::Pass,
        (Quantifier::AllRuns, Answer::Found) | (Quantifier::SomeRun, Answer::Absent) => Verdict::Fail,
        (_, Answer::Unknown) => Verdict::Inconclusive,
    }
}

/// The verdict on a system. A property that fails counts through its finding, which the user may have allowed.
fn system_verdict<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    is_complete: bool,
    mut properties: impl Iterator<Item = Verdict>,
) -> Verdict {
    match findings.map(|finding| finding.severity).min() {
        Some(Severity::Error) => Verdict::Fail,
        Some(Severity::Bound) => Verdict::Inconclusive,
        _ if is_complete && properties.all(|it| it != Verdict::Inconclusive) => Verdict::Pass,
        _ => Verdict::Inconclusive,
    }
}

/// A property as messages name it.
pub(crate) fn title(property: &Property) -> String {
    format!("`{}`", property.name.as_ref().unwrap_or(&property.text))
}

impl Evidence {
    /// Whether the absence of something in the searched runs proves anything. It does not if the model leaves
    /// behaviour out, or if time can stand still, since what waits for time may then never have been reached.
    fn proves_absence(&self, system: &System) -> bool {
        let is_frozen = self.may_freeze || self.findings.iter().any(|it| it.kind == FindingKind::FrozenTime);
        !is_frozen && system.gaps.is_empty()
    }

    /// Whether it speaks of every behaviour of `system`.
    pub(crate) fn covers(&self, system: &System) -> bool {
        self.is_complete && self.proves_absence(system)
    }

    /// The answer for the property at this position, as far as it can be relied on.
    pub(crate) fn answer(&self, system: &System, at: usize) -> Answer {
        match self.answers.get(&at) {
            Some(Answer::Absent) if !self.proves_absence(system) => Answer::Unknown,
            answer => answer.copied().unwrap_or(Answer::Unknown),
        }
    }

    /// The verdict that [`conclude`] would give the property at this position.
    pub(crate) fn property_verdict(&self, system: &System, at: usize) -> Verdict {
        let quantifier = match system.properties.list[at].kind {
            PropertyKind::Reachable => Quantifier::SomeRun,
            PropertyKind::Invariant | PropertyKind::Ltl | PropertyKind::Progress => Quantifier::AllRuns,
        };
        property_verdict(quantifier, self.answer(system, at))
    }

    /// The verdict that [`conclude`] would give the system.
    pub(crate) fn verdict(&self, system: &System) -> Verdict {
        let (unreachable, proves_absence) = (self.unreachable(system), self.proves_absence(system));
        let findings = self.findings.iter().filter(|it| proves_absence || it.kind != FindingKind::DeadCode);
        let properties = (0..system.properties.list.len()).map(|at| self.property_verdict(system, at));
        system_verdict(findings.chain(&unreachable), self.covers(system), properties)
    }

    /// A finding for each property that must be reachable, and is not.
    fn unreachable(&self, system: &System) -> Vec<Finding> {
        let (kind, mut findings) = (FindingKind::Unreachable, Vec::new());
        for (at, property) in system.properties.list.iter().enumerate() {
            if property.kind == PropertyKind::Reachable && self.answer(system, at) == Answer::Absent {
                let message = format!("no run reaches {}", title(property));
                let severity = system.options.severity(kind);
                findings.push(Finding::new(kind, severity, message, Some(property.place), Trace::default()));
            }
        }
        findings
    }
}

/// The report on `system`, with a verdict for each of its properties.
pub(crate) fn conclude(system: &System, mut evidence: Evidence) -> Report {
    if !evidence.proves_absence(system) {
        evidence.findings.retain(|it| it.kind != FindingKind::DeadCode);
    }
    evidence.findings.extend(evidence.unreachable(system));
    let result = |at| PropertyResult {
        verdict: evidence.property_verdict(system, at),
        witness: evidence.witnesses.remove(&at),
    };
    let mut report = Report {
        properties: (0..system.properties.list.len()).map(result).collect(),
        is_complete: evidence.covers(system),
        states: evidence.states,
        transitions: evidence.transitions,
        depth: evidence.depth,
        is_exhausted: evidence.is_exhausted,
        left_out_stuck: evidence.left_out_stuck,
        findings: evidence.findings,
        unlisted: evidence.unlisted,
        premises: evidence.premises,
        reached: evidence.reached,
        stop: evidence.stop,
        growth: evidence.growth,
        reductions: evidence.reductions,
        coverage: evidence.coverage,
        nodes: evidence.nodes,
        challenges: evidence.challenges,
        ..Report::default()
    };
    report.sort();
    report
}

impl Report {
    /// The verdict on the whole system.
    pub fn verdict(&self) -> Verdict {
        let others = self.scenarios.iter().chain(&self.formulas).map(|(_, result)| result);
        let verdicts = self.properties.iter().chain(others).map(|result| result.verdict);
        system_verdict(self.findings.iter(), self.is_complete, verdicts)
    }

    /// Adds the results of scenarios. The answers of `evidence` are by the position of their `titles`.
    pub fn add_scenarios(&mut self, titles: impl Iterator<Item = String>, mut evidence: Evidence) {
        for (at, title) in titles.enumerate() {
            let answer = evidence.answers.get(&at).copied().unwrap_or(Answer::Unknown);
            let verdict = property_verdict(Quantifier::SomeRun, answer);
            self.scenarios.push((title, PropertyResult { verdict, witness: evidence.witnesses.remove(&at) }));
        }
        self.findings.append(&mut evidence.findings);
        self.stop = self.stop.or(evidence.stop);
        self.sort();
    }
}
