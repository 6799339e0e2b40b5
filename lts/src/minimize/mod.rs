//! The smallest system that is equivalent to a given one.

mod refine;
#[cfg(test)]
pub(crate) mod tests;

use common::Stop;

use crate::components::components;
use crate::stored::{Stored, targets};
use crate::subsets::{Set, Subsets};
use crate::{Edge, Label, Limits, Lts, State, Successors};

/// When two states count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equivalence {
    /// Each matches every step of the other, hidden ones too.
    Strong,
    /// Likewise, but hidden steps that lose no possibility do not count. Nor does a cycle of them.
    Branching,
    /// They have the same sequences of visible labels.
    Trace,
}

impl Equivalence {
    /// Whether it abstracts from hidden steps.
    pub(crate) fn is_weak(self) -> bool {
        self != Self::Strong
    }
}

/// The quotient of the reachable part of `lts`. For traces it is deterministic, and has no hidden step.
pub fn minimize(lts: &Lts, equivalence: Equivalence, limits: Limits) -> Result<Lts, Stop> {
    let (mut smaller, _) = quotient(lts, equivalence, limits)?;
    if equivalence == Equivalence::Trace {
        (smaller, _) = quotient(&determinize(smaller, limits)?, Equivalence::Strong, limits)?;
    }
    Ok(Lts::explore(&mut smaller, Limits::NONE).0)
}

/// One state for each class of bisimilar states, and the class of each state. Unless the equivalence is strong,
/// the bisimulation is branching.
pub(crate) fn quotient(lts: &Lts, kind: Equivalence, limits: Limits) -> Result<(Lts, Vec<State>), Stop> {
    let merged = |lts: &Lts, classes: &[State], count: usize| {
        let class = |state: State| classes[state as usize];
        let image =
            |(source, edge): (State, Edge)| (class(source), Edge::new(edge.label, class(edge.target)));
        let is_inert = |class, edge| kind.is_weak() && edge == Edge::new(Label::HIDDEN, class);
        let kept: Vec<_> =
            lts.transitions().map(image).filter(|&(class, edge)| !is_inert(class, edge)).collect();
        Lts::new(lts.labels(), class(lts.initial()), count, &kept)
    };
    if !kind.is_weak() {
        let (classes, count) = refine::classes(lts, kind, limits)?;
        return Ok((merged(lts, &classes, count), classes));
    }
    let (mut cycles, count) = components(lts.states(), |state| targets(lts.edges(state), Label::HIDDEN));
    let acyclic = merged(lts, &cycles, count);
    let (classes, count) = refine::classes(&acyclic, kind, limits)?;
    cycles.iter_mut().for_each(|it| *it = classes[*it as usize]);
    Ok((merged(&acyclic, &classes, count), cycles))
}

fn determinize(lts: Lts, limits: Limits) -> Result<Lts, Stop> {
    let (initial, mut graph, mut subsets) = (lts.initial(), Stored::new(lts), Subsets::new(limits));
    let (mut set, mut transitions): (Set, _) = (subsets.close(&mut graph, vec![initial])?, Vec::new());
    while (set as usize) < subsets.len() {
        for &label in subsets.menu(set).iter() {
            transitions.push((set, Edge::new(label, subsets.after(&mut graph, set, label)?)));
        }
        set += 1;
    }
    Ok(Lts::new(graph.labels(), 0, subsets.len(), &transitions))
}
