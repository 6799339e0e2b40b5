//! What an engine has established about a system. It names no verdict.

use std::collections::{BTreeMap, BTreeSet};

use common::{Severity, Stop};
use if_ir::{FindingKind, PartId, Place, ProcessId, PropertyKind, Refinement, System};
use serde::{Deserialize, Serialize};

use super::title;
use crate::{ChallengeResult, Coverage, Finding, Growth, NodeShare, Note, Reductions, Trace};

/// Whether there is a run that decides a property: a counterexample, or a witness of what must be reachable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// The engine has such a run.
    Found,
    /// It has covered every run, and none is one.
    Absent,
    /// It cannot tell.
    Unknown,
}

/// What an engine has covered, what it has found, and what it needs refined. The default claims nothing.
///
/// Fields without a comment go into the [`Report`](crate::Report), which explains them. What holds a trace is
/// not serialised.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the report explains them")]
pub struct Evidence {
    /// What the system is too coarse for. If any of it can be refined, the rest is dropped and the search repeated.
    pub refinements: Vec<Refinement>,
    /// Whether every reachable state was covered: no path was cut, no value left out, and no state lost.
    pub is_complete: bool,
    /// Whether the search for `frozen-time` has left it possible that time stands still.
    pub may_freeze: bool,
    /// By the position of a property. One without an entry is [`Answer::Unknown`].
    pub answers: BTreeMap<usize, Answer>,
    /// By the position of a property that must be reachable. A counterexample is among the findings.
    #[serde(skip)]
    pub witnesses: BTreeMap<usize, Trace>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub challenges: Vec<ChallengeResult>,
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    pub is_exhausted: bool,
    pub left_out_stuck: bool,
    pub unlisted: usize,
    pub premises: BTreeMap<Place, String>,
    pub reached: Option<BTreeSet<(ProcessId, PartId)>>,
    pub stop: Option<Stop>,
    pub growth: Vec<Growth>,
    pub reductions: Reductions,
    pub coverage: Option<Coverage>,
    pub nodes: Vec<NodeShare>,
}

impl Evidence {
    /// Whether a finding is an error.
    pub fn has_error(&self) -> bool {
        self.findings.iter().any(|it| it.severity == Severity::Error)
    }

    /// Adds a finding, with the severity that the options of `system` give it.
    pub fn add(&mut self, system: &System, kind: FindingKind, text: String, at: Option<Place>, trace: Trace) {
        self.findings.push(Finding::new(kind, system.options.severity(kind), text, at, trace));
    }

    /// Adds what the interpreter has noticed at the end of `trace`.
    pub fn add_note(&mut self, system: &System, note: Note, trace: Trace) {
        self.add(system, note.kind, note.message, Some(note.place), trace);
    }

    /// Records that `trace` reaches what the property at this position asks for.
    pub fn add_witness(&mut self, at: usize, trace: Trace) {
        self.answers.insert(at, Answer::Found);
        self.witnesses.insert(at, trace);
    }

    /// Records a limit that has ended a search, unless an earlier one is known. `when` ends its message.
    pub fn add_stop(&mut self, system: &System, stop: Stop, when: &str) {
        if self.stop.is_none() {
            self.stop = Some(stop);
            self.add(system, FindingKind::Limit, stop.message(when), None, Trace::default());
        }
    }

    /// The same for the search of the property at this position.
    pub fn add_stop_of_property(&mut self, system: &System, stop: Stop, at: usize) {
        self.add_stop(system, stop, &format!("before {} was decided", title(&system.properties.list[at])));
    }

    /// Ends a search that has evaluated the invariants, and what must be reachable, in each state. If it is
    /// complete, what it has not found is absent, except for the properties that were `unevaluable` in some state.
    pub fn answer_state_properties(&mut self, system: &System, unevaluable: &BTreeSet<usize>) {
        for (at, property) in system.properties.list.iter().enumerate() {
            let is_of_states = matches!(property.kind, PropertyKind::Invariant | PropertyKind::Reachable);
            if self.is_complete && is_of_states && !unevaluable.contains(&at) {
                self.answers.entry(at).or_insert(Answer::Absent);
            }
        }
    }

    /// Takes back the claim that no run decides the property at this position.
    pub(crate) fn reopen(&mut self, at: usize) {
        if self.answers.get(&at) == Some(&Answer::Absent) {
            self.answers.remove(&at);
        }
    }
}
