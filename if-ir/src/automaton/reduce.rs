//! Makes an automaton smaller without changing the runs that it accepts.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

use super::{AutomatonEdge, ones};

type States = Vec<Vec<AutomatonEdge>>;

/// The reduced states, and the number of promises that are left.
pub(super) fn reduce(mut states: States) -> (States, u32) {
    loop {
        let size = states.len();
        prune(&mut states);
        states = reachable(&merge(&states));
        if states.len() == size {
            let promises = renumber_promises(&mut states);
            return (states, promises);
        }
    }
}

/// Drops the transitions after which nothing is accepted. Those on no accepting cycle leave every acceptance set,
/// which makes more states bisimilar.
fn prune(states: &mut States) {
    let everything = states.iter().flatten().fold(0, |all, it| all | it.postponed);
    let mut graph = DiGraph::<(), ()>::new();
    for _ in 0..states.len() {
        graph.add_node(());
    }
    for (source, transitions) in (0..).zip(&*states) {
        graph.extend_with_edges(transitions.iter().map(|it| (source, it.target)));
    }
    let (mut is_useful, mut components) = (vec![false; states.len()], vec![usize::MAX; states.len()]);
    // Each component comes after those that it leads to.
    for (number, component) in kosaraju_scc(&graph).into_iter().enumerate() {
        let members = || component.iter().copied().map(NodeIndex::index);
        members().for_each(|state| components[state] = number);
        let is_inner = |it: &AutomatonEdge| components[it.target as usize] == number;
        let transitions = || members().flat_map(|state| &states[state]);
        let accepts =
            transitions().filter(|it| is_inner(it)).map(|it| it.postponed).reduce(|a, b| a & b) == Some(0);
        let leads_on = accepts || transitions().any(|it| is_useful[it.target as usize]);
        members().for_each(|state| is_useful[state] = leads_on);
        for state in members() {
            states[state].retain(|it| is_useful[it.target as usize]);
            if !accepts {
                states[state].iter_mut().for_each(|it| it.postponed = everything);
            }
        }
    }
}

/// The quotient by bisimulation. State 0 stays the first.
fn merge(states: &States) -> States {
    let (mut classes, mut count) = (vec![0; states.len()], 1);
    loop {
        let (mut numbers, mut merged) = (FxHashMap::default(), Vec::new());
        let class = |(state, transitions): (usize, &Vec<AutomatonEdge>)| {
            let renamed =
                transitions.iter().map(|it| AutomatonEdge { target: classes[it.target as usize], ..*it });
            let mut signature: Vec<AutomatonEdge> = renamed.collect();
            signature.sort_unstable();
            signature.dedup();
            *numbers.entry((classes[state], signature)).or_insert_with_key(|(_, signature)| {
                merged.push(signature.clone());
                merged.len() as u32 - 1
            })
        };
        classes = states.iter().enumerate().map(class).collect();
        if std::mem::replace(&mut count, merged.len()) == merged.len() {
            return merged.iter().map(|transitions| weakest(transitions)).collect();
        }
    }
}

/// Drops each transition that another one to the same target subsumes.
fn weakest(transitions: &[AutomatonEdge]) -> Vec<AutomatonEdge> {
    let covers = |a: &AutomatonEdge, b: &AutomatonEdge| {
        a != b
            && a.failing == b.failing
            && a.required & !b.required | a.forbidden & !b.forbidden | a.postponed & !b.postponed == 0
    };
    let alike = transitions.chunk_by(|a, b| a.target == b.target);
    alike.flat_map(|all| all.iter().filter(|b| !all.iter().any(|a| covers(a, b)))).copied().collect()
}

/// The states that state 0 leads to, nearest first.
fn reachable(states: &States) -> States {
    let (mut order, mut numbers, mut kept) = (vec![0], vec![None; states.len()], Vec::new());
    numbers[0] = Some(0);
    while let Some(&state) = order.get(kept.len()) {
        let renamed = |it: &AutomatonEdge| {
            let target = *numbers[it.target as usize].get_or_insert_with(|| {
                order.push(it.target as usize);
                order.len() as u32 - 1
            });
            AutomatonEdge { target, ..*it }
        };
        kept.push(states[state].iter().map(renamed).collect());
    }
    kept
}

/// Drops each acceptance set that includes another one, and numbers the rest from 0.
fn renumber_promises(states: &mut States) -> u32 {
    let mut kept = states.iter().flatten().fold(0, |all, it| all | it.postponed);
    for promise in ones(kept.into()) {
        let owing = states.iter().flatten().filter(|it| it.postponed >> promise & 1 == 1);
        if owing.fold(kept, |companions, it| companions & it.postponed) != 1 << promise {
            kept &= !(1 << promise);
        }
    }
    for transition in states.iter_mut().flatten() {
        let postponed = transition.postponed;
        transition.postponed =
            ones(kept.into()).enumerate().fold(0, |all, (new, old)| all | (postponed >> old & 1) << new);
    }
    kept.count_ones()
}
