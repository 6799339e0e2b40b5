//! The subset construction, as far as it is asked for.

use std::rc::Rc;

use common::Stop;
use rustc_hash::FxHashMap;

use crate::stored::{Stored, targets};
use crate::system::entry;
use crate::{Label, Limits, State, Successors};

/// A set of states, by its number.
pub(crate) type Set = u32;

/// A set's states and their labels, both sorted.
type Members = (Rc<[State]>, Rc<[Label]>);

/// The sets of states in which a system may be after a trace.
pub(crate) struct Subsets<'a> {
    sets: Vec<Members>,
    ids: FxHashMap<Rc<[State]>, Set>,
    after: FxHashMap<(Set, Label), Set>,
    /// Whether a set holds all that its hidden steps lead to.
    is_weak: bool,
    limits: Limits<'a>,
    /// For each state, the last closure that met it.
    met: Vec<u32>,
    closures: u32,
    /// How many states have been looked at.
    pub work: usize,
}

impl<'a> Subsets<'a> {
    pub fn new(is_weak: bool, limits: Limits<'a>) -> Self {
        let (ids, after) = Default::default();
        Self { sets: Vec::new(), ids, after, is_weak, limits, met: Vec::new(), closures: 0, work: 0 }
    }

    pub fn len(&self) -> usize {
        self.sets.len()
    }

    pub fn states(&self, set: Set) -> Rc<[State]> {
        self.sets[set as usize].0.clone()
    }

    /// The labels that some state of the set has.
    pub fn menu(&self, set: Set) -> Rc<[Label]> {
        self.sets[set as usize].1.clone()
    }

    /// The set of `seeds` and of what their hidden steps lead to.
    pub fn close<S: Successors>(
        &mut self,
        graph: &mut Stored<S>,
        mut seeds: Vec<State>,
    ) -> Result<Set, Stop> {
        self.closures += 1;
        let mut states = Vec::new();
        while let Some(state) = seeds.pop() {
            if std::mem::replace(entry(&mut self.met, state), self.closures) != self.closures {
                states.push(state);
                if self.is_weak {
                    seeds.extend(targets(&graph.edges(state)?, Label::HIDDEN));
                }
            }
        }
        self.work += states.len();
        states.sort_unstable();
        if let Some(set) = self.ids.get(&states[..]) {
            return Ok(*set);
        }
        self.limits.admit(self.sets.len() + 1)?;
        let mut menu = Vec::new();
        for &state in &states {
            menu.extend(graph.edges(state)?.iter().map(|edge| edge.label));
        }
        menu.retain(|label| !self.is_weak || *label != Label::HIDDEN);
        menu.sort_unstable();
        menu.dedup();
        let (states, set): (Rc<[State]>, _) = (states.into(), self.sets.len() as Set);
        self.ids.insert(states.clone(), set);
        self.sets.push((states, menu.into()));
        Ok(set)
    }

    /// Where `label` leads from `set`.
    pub fn after<S: Successors>(
        &mut self,
        graph: &mut Stored<S>,
        set: Set,
        label: Label,
    ) -> Result<Set, Stop> {
        if let Some(next) = self.after.get(&(set, label)) {
            return Ok(*next);
        }
        let mut seeds = Vec::new();
        for &state in self.states(set).iter() {
            seeds.extend(targets(&graph.edges(state)?, label));
            self.work += 1;
        }
        let next = self.close(graph, seeds)?;
        self.after.insert((set, label), next);
        Ok(next)
    }
}
