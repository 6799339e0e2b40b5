//! The definitions of bisimilarity and of traces, as references for the minimisation.

use std::collections::BTreeSet;

use super::*;
use crate::Labels;
use crate::query::Paths;
use crate::random::{Random, sketch};

/// The states that hidden steps lead to from `state`, and itself.
pub fn closure(lts: &Lts, state: State) -> Vec<State> {
    Paths::from(lts, state, |edge| edge.label == Label::HIDDEN).states
}

/// Where a visible label leads from some states, with the hidden steps after it.
pub fn after(lts: &Lts, states: &BTreeSet<State>, label: Label) -> BTreeSet<State> {
    states.iter().flat_map(|it| targets(lts.edges(*it), label)).flat_map(|it| closure(lts, it)).collect()
}

/// The largest bisimulation: starts with all pairs, and drops those that break the definition.
pub fn bisimilar(lts: &Lts, equivalence: Equivalence) -> BTreeSet<(State, State)> {
    let is_branching = equivalence.is_weak();
    let states = 0..lts.states() as State;
    let mut pairs: BTreeSet<_> = states.clone().flat_map(|p| states.clone().map(move |q| (p, q))).collect();
    let near: Vec<_> = states.map(|q| if is_branching { closure(lts, q) } else { vec![q] }).collect();
    loop {
        let matches = |p: State, q: State| {
            lts.edges(p).iter().all(|edge| {
                let answers = |q1: &State| {
                    pairs.contains(&(p, *q1))
                        && targets(lts.edges(*q1), edge.label).any(|q2| pairs.contains(&(edge.target, q2)))
                };
                is_branching && edge.label == Label::HIDDEN && pairs.contains(&(edge.target, q))
                    || near[q as usize].iter().any(answers)
            })
        };
        let kept: BTreeSet<_> =
            pairs.iter().copied().filter(|&(p, q)| matches(p, q) && matches(q, p)).collect();
        if kept.len() == pairs.len() {
            return pairs;
        }
        pairs = kept;
    }
}

fn traces(lts: &Lts, states: &BTreeSet<State>, length: usize) -> BTreeSet<Vec<Label>> {
    let mut all = BTreeSet::from([Vec::new()]);
    for label in lts.alphabet().into_iter().filter(|it| length > 0 && *it != Label::HIDDEN) {
        let next = after(lts, states, label);
        if !next.is_empty() {
            all.extend(traces(lts, &next, length - 1).into_iter().map(|rest| [vec![label], rest].concat()));
        }
    }
    all
}

#[test]
fn the_classes_are_those_of_the_definition() {
    for seed in 0..1500 {
        let alphabets: [&[&str]; 3] = [&["a", "i"], &["a", "b", "i", "i"], &["a", "i", "i", "i"]];
        let mut random = Random::new(seed);
        let lts =
            random.lts(if seed % 10 == 0 { 24 } else { 9 }, alphabets[seed as usize % 3], &Labels::exact());
        let (lts, _) = lts.union(&random.mutant(&lts));
        for equivalence in [Equivalence::Strong, Equivalence::Branching] {
            let (_, class) = quotient(&lts, equivalence, Limits::NONE).unwrap();
            let states = 0..lts.states() as State;
            let mut alike: BTreeSet<_> =
                states.clone().flat_map(|p| states.clone().map(move |q| (p, q))).collect();
            alike.retain(|&(p, q)| class[p as usize] == class[q as usize]);
            assert_eq!(alike, bisimilar(&lts, equivalence), "{equivalence:?}\n{lts}");
        }
    }
}

#[test]
fn every_quotient_keeps_the_traces() {
    for seed in 0..300 {
        let lts = Random::new(seed).lts(9, &["a", "b", "i"], &Labels::exact());
        let of = |lts: &Lts| traces(lts, &closure(lts, lts.initial()).into_iter().collect(), 5);
        for equivalence in [Equivalence::Strong, Equivalence::Branching, Equivalence::Trace] {
            assert_eq!(of(&minimize(&lts, equivalence, Limits::NONE).unwrap()), of(&lts), "{lts}");
        }
    }
}

#[test]
fn each_equivalence_is_coarser_than_the_one_before() {
    let lts = sketch("0 a 1, 0 a 2, 1 i 3, 3 b 4, 2 c 5, 6 d 6", &Labels::exact());
    let size = |equivalence| minimize(&lts, equivalence, Limits::NONE).map(|it| (it.states(), it.size()));
    let sizes = [Equivalence::Strong, Equivalence::Branching, Equivalence::Trace].map(size);
    assert_eq!(sizes, [Ok((5, 5)), Ok((4, 4)), Ok((3, 3))]);
}

#[test]
fn a_long_chain_is_told_apart_state_by_state() {
    let labels = Labels::exact();
    let label = |state| if state % 2 == 0 { labels.intern("a") } else { Label::HIDDEN };
    let chain: Vec<_> = (0..100_000).map(|state| (state, Edge::new(label(state), state + 1))).collect();
    let lts = Lts::new(&labels, 0, 100_001, &chain);
    assert_eq!(minimize(&lts, Equivalence::Strong, Limits::NONE).unwrap().states(), 100_001);
    assert_eq!(minimize(&lts, Equivalence::Branching, Limits::NONE).unwrap().states(), 50_001);
}
