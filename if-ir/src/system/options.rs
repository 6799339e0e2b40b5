//! The assumptions under which a model is run.

use std::collections::{BTreeMap, BTreeSet};

use common::Severity;
use num_traits::Zero;
use serde::{Deserialize, Serialize};

use crate::{FindingKind, Model, ProcessId, SignalId, SortId, Value};

/// The model options, which mean the same to every back end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// How many signals a port or channel holds.
    pub queue: u32,
    /// How many instances a set without a maximum may have.
    pub instances: u32,
    /// What a full port or channel does.
    pub on_full: OnFull,
    /// Whether every channel is NODELAY.
    pub nodelay: bool,
    /// Whether others may move within a transition, at its [`Pauses`](crate::Pauses).
    pub interleave: bool,
    /// Whether they may do so only between outputs, as in the traces and checkpoints of version 1.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pauses_only_at_outputs: bool,
    /// How many signals of a run may stay on a delaying channel, or in the queue of an interface, while time passes.
    #[serde(default, skip_serializing_if = "Zero::is_zero")]
    pub late: u32,
    /// When timers expire.
    pub timers: Timers,
    /// When the environment sends.
    pub environment: Environment,
    /// How many signals [`Environment::Bursts`] sends from one quiet state to the next.
    pub burst: u32,
    /// How many of those may be ones that the receiver's state does not take, or of which an earlier one still waits.
    #[serde(default, skip_serializing_if = "Zero::is_zero")]
    pub impolite: u32,
    /// The arguments that the environment sends a signal with, where the user lists them.
    pub offered: BTreeMap<SignalId, Vec<Vec<Value>>>,
    /// The states, by name, in which an instance may wait for ever.
    pub end_states: Vec<(ProcessId, String)>,
    /// The kinds of error that are no error.
    pub allow: BTreeSet<FindingKind>,
    /// The kinds of warning or bound that are errors.
    pub deny: BTreeSet<FindingKind>,
    /// Whether liveness assumes weak fairness.
    pub fair: bool,
    /// What is looked at, and so must be kept.
    pub observe: Observe,
}

/// What happens to a signal that finds a port or channel full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnFull {
    /// The path is cut, with `queue-bound`.
    #[default]
    Cut,
    /// The signal is lost, with `overflow`.
    Lose,
    /// The whole step waits.
    Block,
}

/// When timers expire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timers {
    /// When their time has come, which passes only while the system is quiet.
    #[default]
    Discrete,
    /// At any moment. No time is counted.
    Any,
}

/// When the environment sends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Environment {
    /// At any moment, but a limited number of signals between quiet states, only what the receiver's
    /// state inputs or saves, and no signal while an earlier one of that name from it waits.
    #[default]
    Bursts,
    /// Any signal at any moment.
    Eager,
    /// Never.
    None,
}

/// What is looked at, besides findings and properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Observe {
    /// Nothing else.
    #[default]
    Findings,
    /// The values in inputs from and outputs to the environment.
    Labels,
    /// Every value. Nothing is forgotten, which tests compare the relevance analysis with.
    Everything,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            queue: 8,
            instances: 4,
            on_full: OnFull::default(),
            nodelay: false,
            interleave: false,
            pauses_only_at_outputs: false,
            late: 0,
            timers: Timers::default(),
            environment: Environment::default(),
            burst: 2,
            impolite: 0,
            offered: BTreeMap::new(),
            end_states: Vec::new(),
            allow: BTreeSet::new(),
            deny: BTreeSet::new(),
            fair: true,
            observe: Observe::default(),
        }
    }
}

impl Options {
    /// The severity of a finding. An allowed error that cuts its path leaves the search incomplete, so it is a bound.
    pub fn severity(&self, kind: FindingKind) -> Severity {
        use FindingKind::*;
        let allowed = self.allow.contains(&kind) || kind == Stuck && self.allow.contains(&Deadlock);
        match kind {
            _ if self.deny.contains(&kind) => Severity::Error,
            Range | Index | DivisionByZero | NoAnswer | EndlessTransition if allowed => Severity::Bound,
            _ if allowed && kind.default_severity() == Severity::Error => Severity::Warning,
            _ => kind.default_severity(),
        }
    }

    /// Every value in [`Self::offered`], with its sort.
    pub fn offered_values<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (SortId, &'a Value)> {
        self.offered.iter().flat_map(|(signal, tries)| {
            tries.iter().flat_map(|values| model.signals[*signal].parameters.iter().copied().zip(values))
        })
    }

    /// Whether the environment sends only what the receiver's state inputs or saves.
    pub fn sends_only_expected(&self) -> bool {
        self.environment != Environment::Eager && self.impolite == 0
    }

    /// Whether a signal from the environment notes that its receiver did not expect it. Discarding such a signal is
    /// no finding. Where `discard` is allowed, that is not worth the states.
    pub fn marks_unexpected(&self) -> bool {
        !self.sends_only_expected() && !self.allow.contains(&FindingKind::Discard)
    }

    /// Whether the zero of its sort stands in for an undefined value.
    pub fn tolerates_undefined(&self) -> bool {
        self.severity(FindingKind::UndefinedValue) != Severity::Error
    }
}
