//! The subset construction, as far as it is asked for.

use std::rc::Rc;

use common::Stop;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::stored::{Stored, targets};
use crate::system::entry;
use crate::{Label, Limits, State, Successors};

/// A set of states, by its number.
pub(crate) type Set = u32;

/// The sets of states in which a system may be after a trace.
pub(crate) struct Subsets<'a> {
    /// The states of each set, and the labels that they enable. Both are sorted.
    sets: IndexMap<Rc<[State]>, Rc<[Label]>, FxBuildHasher>,
    after: FxHashMap<(Set, Label), Set>,
    /// Whether a set holds all that its hidden steps lead to.
    pub is_weak: bool,
    limits: Limits<'a>,
    /// For each state, the last closure that met it.
    met: Vec<u32>,
    closures: u32,
    /// How many states have been looked at.
    pub work: usize,
}

impl<'a> Subsets<'a> {
    pub fn new(limits: Limits<'a>) -> Self {
        let (sets, after) = Default::default();
        Self { sets, after, is_weak: true, limits, met: Vec::new(), closures: 0, work: 0 }
    }

    pub fn len(&self) -> usize {
        self.sets.len()
    }

    pub fn states(&self, set: Set) -> Rc<[State]> {
        self.sets.keys()[set as usize].clone()
    }

    /// The labels that some state of the set has.
    pub fn menu(&self, set: Set) -> Rc<[Label]> {
        self.sets[set as usize].clone()
    }

    /// The set of the states in `todo`, closed under hidden steps.
    pub fn close(&mut self, graph: &mut Stored<impl Successors>, mut todo: Vec<State>) -> Result<Set, Stop> {
        self.closures += 1;
        let mut states = Vec::new();
        while let Some(state) = todo.pop() {
            if std::mem::replace(entry(&mut self.met, state), self.closures) != self.closures {
                states.push(state);
                if self.is_weak {
                    todo.extend(targets(&graph.edges(state)?, Label::HIDDEN));
                }
            }
        }
        self.work += states.len();
        states.sort_unstable();
        if let Some(set) = self.sets.get_index_of(&states[..]) {
            return Ok(set as Set);
        }
        self.limits.admit(self.sets.len() + 1)?;
        let mut menu = Vec::new();
        for &state in &states {
            menu.extend(graph.edges(state)?.iter().map(|edge| edge.label));
        }
        menu.retain(|label| !self.is_weak || *label != Label::HIDDEN);
        menu.sort_unstable();
        menu.dedup();
        self.sets.insert(states.into(), menu.into());
        Ok(self.sets.len() as Set - 1)
    }

    /// Where `label` leads from `set`.
    pub fn after(
        &mut self,
        graph: &mut Stored<impl Successors>,
        set: Set,
        label: Label,
    ) -> Result<Set, Stop> {
        if let Some(next) = self.after.get(&(set, label)) {
            return Ok(*next);
        }
        let mut todo = Vec::new();
        for &state in self.states(set).iter() {
            todo.extend(targets(&graph.edges(state)?, label));
            self.work += 1;
        }
        let next = self.close(graph, todo)?;
        self.after.insert((set, label), next);
        Ok(next)
    }
}
