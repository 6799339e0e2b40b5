//! What a search has noticed so far.

use std::collections::{BTreeMap, BTreeSet};

use common::{Severity, Stop};
use if_ir::{
    AtomId, FindingKind, PartId, Place, ProcessId, Property, PropertyKind, Refinement, SignalId, System,
};
use serde::{Deserialize, Serialize};

use crate::verdict::title;
use crate::{Coverage, Log, Note, Reductions, Search, Slot, evaluate};

/// A state by its number in the search, and its distance from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Origin {
    pub state: u64,
    pub depth: u64,
}

/// Where, seen from a state, something was noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum WitnessEnd {
    /// In the state itself.
    State,
    /// In whichever of its steps has the note.
    Step,
    /// After the edge with this code.
    Successor(u64),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Witness {
    pub note: Note,
    pub origin: Origin,
    pub end: WitnessEnd,
}

impl Witness {
    /// The length of its trace.
    pub fn length(&self) -> u64 {
        self.origin.depth + u64::from(self.end != WitnessEnd::State)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Observations {
    /// The nearest witness of each finding.
    pub witnesses: BTreeMap<(FindingKind, Place, String), Witness>,
    /// For each property by position: the nearest state that violates an invariant, or that was to be reached.
    pub decided: BTreeMap<usize, Witness>,
    /// The properties that could not be evaluated in some state.
    pub unevaluable: BTreeSet<usize>,
    pub parts: BTreeSet<(ProcessId, PartId)>,
    pub refinements: BTreeSet<Refinement>,
    pub has_cut: bool,
    /// The nearest state with a step that sets each timer, and the timers that end somewhere.
    pub set_timers: BTreeMap<(Slot, SignalId), Origin>,
    pub ended_timers: BTreeSet<(Slot, SignalId)>,
}

/// Ties are broken by the notes, so that the result does not depend on which thread came first.
fn keep_nearest<K: Ord>(map: &mut BTreeMap<K, Witness>, key: K, witness: Witness) {
    if map.get(&key).is_none_or(|known| (witness.length(), &witness.note) < (known.length(), &known.note)) {
        map.insert(key, witness);
    }
}

impl Observations {
    pub fn observe(&mut self, note: &Note, origin: Origin, end: WitnessEnd) {
        self.refinements.extend(note.refinement);
        let key = (note.kind, note.place, note.subject.clone());
        keep_nearest(&mut self.witnesses, key, Witness { note: note.clone(), origin, end });
    }

    pub fn log(&mut self, log: &Log, origin: Origin) {
        log.notes.iter().for_each(|note| self.observe(note, origin, WitnessEnd::Step));
        self.parts.extend(&log.parts);
        for timer in &log.timers {
            if timer.is_set {
                self.set_timer((timer.slot, timer.signal), origin);
            } else {
                self.ended_timers.insert((timer.slot, timer.signal));
            }
        }
    }

    fn set_timer(&mut self, timer: (Slot, SignalId), origin: Origin) {
        let known = self.set_timers.entry(timer).or_insert(origin);
        *known = std::cmp::min_by_key(*known, origin, |it| it.depth);
    }

    /// Evaluates a property about single states.
    pub fn check(
        &mut self,
        checked: &StateProperty,
        origin: Origin,
        end: WitnessEnd,
        mut atom: impl FnMut(AtomId) -> Result<bool, Note>,
    ) {
        let StateProperty { at, property, .. } = *checked;
        match evaluate(&property.formula, &mut atom) {
            Ok(truth) if truth == (property.kind == PropertyKind::Invariant) => {}
            Ok(_) => {
                let length = origin.depth + u64::from(end != WitnessEnd::State);
                if self.decided.get(&at).is_none_or(|known| length < known.length()) {
                    self.decided.insert(at, Witness { note: Note::violation(property), origin, end });
                }
            }
            Err(note) => {
                self.unevaluable.insert(at);
                self.observe(&note, origin, end);
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.witnesses.into_iter().for_each(|(key, it)| keep_nearest(&mut self.witnesses, key, it));
        other.decided.into_iter().for_each(|(at, it)| keep_nearest(&mut self.decided, at, it));
        self.unevaluable.extend(other.unevaluable);
        self.parts.extend(other.parts);
        self.refinements.extend(other.refinements);
        self.has_cut |= other.has_cut;
        other.set_timers.into_iter().for_each(|(timer, origin)| self.set_timer(timer, origin));
        self.ended_timers.extend(other.ended_timers);
    }

    /// Counts the timers of slots with the same `leader` as one, since any of those stands for all.
    pub fn merge_symmetric(&mut self, leader: impl Fn(Slot) -> Slot) {
        for ((slot, signal), origin) in std::mem::take(&mut self.set_timers) {
            self.set_timer((leader(slot), signal), origin);
        }
        self.ended_timers = self.ended_timers.iter().map(|&(slot, signal)| (leader(slot), signal)).collect();
    }

    /// The witnesses that are findings: all but those of states that were to be reached.
    pub fn findings<'a>(&'a self, system: &'a System) -> impl Iterator<Item = &'a Witness> {
        let is_invariant = |at: usize| system.properties.list[at].kind == PropertyKind::Invariant;
        let violated = self.decided.iter().filter(move |(at, _)| is_invariant(**at));
        self.witnesses.values().chain(violated.map(|(_, witness)| witness))
    }

    /// Whether an error ends the search. A bound that a finer system may not meet is not yet one.
    pub fn has_error(&self, system: &System) -> bool {
        self.findings(system).any(|it| {
            system.options.severity(it.note.kind) == Severity::Error
                && !it.note.refinement.is_some_and(|refinement| system.can_refine(refinement))
        })
    }

    /// Whether the search should not go on to the next level.
    pub fn is_enough(&self, system: &System, search: &Search) -> bool {
        !search.all && self.has_error(system)
            || self.refinements.iter().any(|refinement| system.can_refine(*refinement))
    }
}

impl Note {
    /// The finding for a state in which `invariant` is false.
    pub(crate) fn violation(invariant: &Property) -> Self {
        let message = format!("the invariant {} is violated", title(invariant));
        Self::distinct(FindingKind::Invariant, invariant.place, message)
    }
}

/// An invariant, or a state that is to be reached.
#[derive(Clone, Copy)]
pub(super) struct StateProperty<'a> {
    /// Its position among all properties.
    pub at: usize,
    pub property: &'a Property,
    /// Whether it speaks of the step that led to the state.
    pub has_events: bool,
}

impl<'a> StateProperty<'a> {
    pub fn all(system: &'a System) -> Vec<Self> {
        let (events, all) = (system.properties.events(), system.properties.list.iter().enumerate());
        all.filter(|(_, it)| matches!(it.kind, PropertyKind::Invariant | PropertyKind::Reachable))
            .map(|(at, property)| Self { at, property, has_events: property.formula.atoms() & events != 0 })
            .collect()
    }
}

/// How a search has ended.
#[derive(Default)]
pub(super) struct Explored {
    pub observations: Observations,
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    /// Whether every state that was found was also expanded.
    pub is_exhausted: bool,
    pub stop: Option<Stop>,
    pub reductions: Reductions,
    pub coverage: Option<Coverage>,
}
