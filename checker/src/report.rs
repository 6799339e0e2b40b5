//! The report of a check.

use std::collections::{BTreeMap, BTreeSet};

use common::{Severity, Stop, Verdict};
use if_ir::{FindingKind, PartId, Place, ProcessId, PropertyKind, System};
use serde::{Deserialize, Serialize};

use crate::{ChallengeResult, Challenged, Trace};

/// The result of a check.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// How many states were found.
    pub states: u64,
    /// How many steps between them were taken.
    pub transitions: u64,
    /// How many steps the farthest state is from the first.
    pub depth: u64,
    /// Whether every reachable state was covered, and no path was cut.
    pub is_complete: bool,
    /// Whether every state that was found was also expanded.
    pub is_exhausted: bool,
    /// Whether the user has left out the search for `stuck` and `frozen-time`.
    pub left_out_stuck: bool,
    /// Errors first, then bounds, then warnings; within each, shorter traces first.
    pub findings: Vec<Finding>,
    /// How many more deadlocks, in other SDL states, were found than are listed.
    pub unlisted: usize,
    /// The result for each property, in the order of [`if_ir::Properties::list`].
    pub properties: Vec<PropertyResult>,
    /// By the place of a property: the premise that excludes its counterexample, if that stays where it could move.
    pub premises: BTreeMap<Place, String>,
    /// What the search ran, for [`Reached`](crate::Reached), unless its engine does not tell.
    pub reached: Option<BTreeSet<(ProcessId, PartId)>>,
    /// The result for each scenario of a chart, with its title.
    pub scenarios: Vec<(String, PropertyResult)>,
    /// The result for each MCL formula, with the name of its file. No search of this crate gives any.
    pub formulas: Vec<(String, PropertyResult)>,
    /// Why the search ended early, if it did.
    pub stop: Option<Stop>,
    /// After an early end: what has the most values, the likeliest cause first.
    pub growth: Vec<Growth>,
    /// The reductions that left something out of the counts.
    pub reductions: Reductions,
    /// What may have been missed, unless the storage was exact.
    pub coverage: Option<Coverage>,
    /// The share of each node, if a cluster saw the search to its end.
    pub nodes: Vec<NodeShare>,
    /// How each challenge went. There are none unless something was about to pass.
    pub challenges: Vec<ChallengeResult>,
}

/// What one node of a cluster has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeShare {
    /// How many states it has stored.
    pub states: u64,
    /// How many bytes it has sent to the others.
    pub bytes_sent: u64,
    /// The limit that it has met.
    pub stopped: Option<Stop>,
}

/// Which reductions took effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reductions {
    /// Some orders of independent steps were left out.
    pub partial_order: bool,
    /// States that differ only by a permutation of instances were counted as one.
    pub symmetry: bool,
}

impl Reductions {
    /// Whether either did.
    pub fn any(self) -> bool {
        self.partial_order || self.symmetry
    }
}

/// How well a lossy storage has covered the states.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// The bits in the table for each state that was found.
    pub hash_factor: f64,
    /// How many new states are expected to have been taken for known ones. What only they lead to is missed too.
    pub missed: f64,
}

/// Something that the user should know.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// Its severity under the options.
    pub severity: Severity,
    /// A sentence for the user.
    pub message: String,
    /// Where in the source.
    pub place: Option<Place>,
    /// A shortest way to it.
    pub trace: Trace,
    /// The challenge that has found it, unless the main search has.
    pub challenged: Option<Challenged>,
}

impl Finding {
    /// A finding of the main search.
    pub fn new(
        kind: FindingKind,
        severity: Severity,
        message: String,
        place: Option<Place>,
        trace: Trace,
    ) -> Self {
        Self { kind, severity, message, place, trace, challenged: None }
    }

    /// Its position in [`Report::findings`].
    pub(crate) fn order(&self) -> impl Ord + use<> {
        (self.severity, self.trace.steps.len(), self.kind, self.place)
    }

    /// The system that its trace is a run of, where `main` is the one that was checked.
    pub fn system<'a>(&'a self, main: &'a System) -> &'a System {
        self.challenged.as_ref().map_or(main, |it| &it.system)
    }
}

/// The conclusion about one property.
#[derive(Clone, Debug)]
pub struct PropertyResult {
    /// Its own verdict.
    pub verdict: Verdict,
    /// For a state that must be reachable, a shortest way there.
    pub witness: Option<Trace>,
}

/// A variable, timer, port or channel that contributes many states.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Growth {
    /// What it is, such as ``the variable `count` of sender``.
    pub what: String,
    /// Its declaration.
    pub place: Place,
    /// It has had at least this many different values.
    pub values: u64,
    /// Whether new values still appeared when the search ended.
    pub is_growing: bool,
}

/// A property or a scenario, as a report lists it.
pub struct Listed<'a> {
    /// The name that the user has given it.
    pub name: Option<&'a str>,
    /// Its kind. A scenario must be reachable.
    pub kind: PropertyKind,
    /// Its formula, or the title of the scenario.
    pub text: &'a str,
    /// The conclusion about it.
    pub result: &'a PropertyResult,
}

impl Report {
    /// The properties of `system`, which was checked, and then the scenarios.
    pub fn listed<'a>(&'a self, system: &'a System) -> impl Iterator<Item = Listed<'a>> {
        let properties = system.properties.list.iter().zip(&self.properties).map(|(it, result)| Listed {
            name: it.name.as_deref(),
            kind: it.kind,
            text: &it.text,
            result,
        });
        let (name, kind) = (None, PropertyKind::Reachable);
        properties.chain(self.scenarios.iter().map(move |(text, result)| Listed { name, kind, text, result }))
    }

    /// Restores the order of [`Self::findings`].
    pub fn sort(&mut self) {
        self.findings.sort_by_key(Finding::order);
    }
}
