//! Questions about the reachable part of a stored system.

use std::collections::BTreeMap;

use crate::components::components;
use crate::{Edge, Label, Lts, State, Successors};

/// A shortest path from some state to each that it reaches.
pub struct Paths {
    /// The states that are reached, nearest first.
    pub states: Vec<State>,
    /// For each state, the one before it and the label between.
    parents: Vec<Option<(State, Label)>>,
}

impl Paths {
    /// The paths from `start` along the edges that are `usable`.
    pub fn from(lts: &Lts, start: State, usable: impl Fn(&Edge) -> bool) -> Self {
        let (mut paths, mut next) = (Self { states: vec![start], parents: vec![None; lts.states()] }, 0);
        while let Some(&state) = paths.states.get(next) {
            for edge in lts.edges(state).iter().filter(|edge| edge.target != start && usable(edge)) {
                paths.parents[edge.target as usize].get_or_insert_with(|| {
                    paths.states.push(edge.target);
                    (state, edge.label)
                });
            }
            next += 1;
        }
        paths
    }

    /// The labels on the path to `state`.
    pub fn to(&self, state: State) -> Vec<Label> {
        let parent = |state: State| self.parents[state as usize];
        let links = std::iter::successors(parent(state), |&(before, _)| parent(before));
        let mut labels: Vec<_> = links.map(|(_, label)| label).collect();
        labels.reverse();
        labels
    }
}

/// The states of some kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// How many there are.
    pub count: usize,
    /// The nearest, if there is one.
    pub nearest: Option<Example>,
}

/// One state of some kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    /// The state.
    pub state: State,
    /// A shortest path there.
    pub path: Vec<Label>,
    /// A shortest cycle through it, or the label that it has twice.
    pub evidence: Vec<Label>,
}

/// The answers to the usual questions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// How many states can be reached.
    pub states: usize,
    /// How many transitions they have.
    pub transitions: usize,
    /// How many steps the farthest state is from the first.
    pub radius: usize,
    /// The states without a step. One whose steps are not all known is none.
    pub deadlocks: Found,
    /// The states that lie on a cycle.
    pub cycles: Found,
    /// The states that lie on a cycle of hidden steps.
    pub livelocks: Found,
    /// The states that have one label to two targets.
    pub nondeterminism: Found,
    /// How many transitions each label has.
    pub labels: BTreeMap<Label, usize>,
}

/// Answers them all, in linear time.
pub fn summary(lts: &Lts) -> Summary {
    let paths = Paths::from(lts, lts.initial(), |_| true);
    let mut labels = BTreeMap::new();
    for edge in paths.states.iter().flat_map(|state| lts.edges(*state)).filter(|edge| !edge.label.is_gap()) {
        *labels.entry(edge.label).or_default() += 1;
    }
    let repeated =
        |state| lts.edges(state).windows(2).find(|it| it[0].label == it[1].label).map(|it| it[0].label);
    Summary {
        states: paths.states.len(),
        transitions: labels.values().sum(),
        radius: paths.states.last().map_or(0, |farthest| paths.to(*farthest).len()),
        deadlocks: find(&paths, |state| lts.edges(state).is_empty(), |_| Vec::new()),
        cycles: cycles(lts, &paths, |edge| !edge.label.is_gap()),
        livelocks: cycles(lts, &paths, |edge| edge.label == Label::HIDDEN),
        nondeterminism: find(&paths, |it| repeated(it).is_some(), |it| repeated(it).into_iter().collect()),
        labels,
    }
}

fn find(paths: &Paths, is_one: impl Fn(State) -> bool, evidence: impl Fn(State) -> Vec<Label>) -> Found {
    let all = || paths.states.iter().copied().filter(|state| is_one(*state));
    let nearest =
        all().next().map(|state| Example { state, path: paths.to(state), evidence: evidence(state) });
    Found { count: all().count(), nearest }
}

fn cycles(lts: &Lts, paths: &Paths, usable: fn(&Edge) -> bool) -> Found {
    let edges = |state| lts.edges(state).iter().filter(move |edge| usable(edge));
    let (component, _) = components(lts.states(), |state| edges(state).map(|edge| edge.target));
    let is_on_cycle =
        |state: State| edges(state).any(|it| component[it.target as usize] == component[state as usize]);
    find(paths, is_on_cycle, |start| {
        let round = Paths::from(lts, start, usable);
        let closing = |last: &State| Some((*last, edges(*last).find(|edge| edge.target == start)?.label));
        let cycle = round.states.iter().find_map(closing);
        cycle.map(|(last, label)| [round.to(last), vec![label]].concat()).unwrap_or_default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Labels;
    use crate::random::{Random, sketch};

    #[test]
    fn the_answers_speak_of_reachable_states() {
        let labels = Labels::exact();
        let lts = sketch("0 a 1, 0 a 2, 1 b 3, 3 i 4, 4 i 3, 3 c 1, 2 d 5, 6 e 7, 6 e 6", &labels);
        let it = summary(&lts);
        assert_eq!((it.states, it.transitions, it.radius, it.labels[&labels.intern("a")]), (6, 7, 3, 2));
        let shown = |found: Found| {
            let words = |all: Vec<Label>| all.iter().map(|it| labels.text(*it)).collect::<Vec<_>>().concat();
            found.nearest.map(|it| format!("{} {} {}", found.count, words(it.path), words(it.evidence)))
        };
        let all = [it.deadlocks, it.cycles, it.livelocks, it.nondeterminism].map(|it| shown(it).unwrap());
        assert_eq!(all, ["1 ad ", "3 a bc", "2 ab ii", "1  a"]);
    }

    #[test]
    fn a_state_lies_on_a_cycle_if_a_successor_reaches_it() {
        for seed in 0..300 {
            let lts = Random::new(seed).lts(9, &["a", "i"], &Labels::exact());
            let reached = |state| Paths::from(&lts, state, |_| true).states;
            let returns =
                |state: &State| lts.edges(*state).iter().any(|it| reached(it.target).contains(state));
            assert_eq!(summary(&lts).cycles.count, reached(0).into_iter().filter(returns).count(), "{lts}");
        }
    }
}
