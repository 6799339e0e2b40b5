//! Questions about control flow.

use std::collections::BTreeSet;

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, NodeTrait};
use rustc_hash::FxHashSet;

use crate::{Action, Body, BodyId, NodeId, Process};

/// The nodes that a transition may pass from `entry` on, without entering procedures or leaving a state.
pub fn reachable(body: &Body, entry: NodeId) -> Vec<NodeId> {
    let mut seen = FxHashSet::default();
    let (mut found, mut todo) = (Vec::new(), vec![entry]);
    while let Some(id) = todo.pop() {
        if seen.insert(id) {
            found.push(id);
            todo.extend(body.nodes[id].action.successors().into_iter().rev());
        }
    }
    found
}

/// For each node, those that it may come right after.
pub fn predecessors(body: &Body) -> Vec<Vec<NodeId>> {
    let mut before = vec![Vec::new(); body.nodes.len()];
    for (id, node) in NodeId::each(&body.nodes) {
        for next in node.action.successors() {
            before[next.index()].push(id);
        }
    }
    before
}

/// For each body of `process`, whether it may call itself, directly or through others.
pub fn recursive(process: &Process) -> Vec<bool> {
    let mut calls = DiGraphMap::<BodyId, ()>::new();
    for (caller, body) in BodyId::each(&process.bodies) {
        for node in &body.nodes {
            if let Action::Call { procedure, .. } = node.action {
                calls.add_edge(caller, procedure, ());
            }
        }
    }
    let recursive = on_cycles(&calls);
    BodyId::each(&process.bodies).map(|(id, _)| recursive.contains(&id)).collect()
}

/// The nodes of `graph` that lie on a cycle.
pub(crate) fn on_cycles<N: NodeTrait>(graph: &DiGraphMap<N, ()>) -> BTreeSet<N> {
    let is_cycle = |nodes: &Vec<N>| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
    kosaraju_scc(graph).into_iter().filter(is_cycle).flatten().collect()
}

/// For each node of each body, whether no path from it leads to a state, a STOP or the body's RETURN.
pub fn endless(bodies: &[Body]) -> Vec<Vec<bool>> {
    const ENDS_STEP: u8 = 1;
    const RETURNS: u8 = 2;
    let mut exits: Vec<Vec<u8>> = bodies.iter().map(|body| vec![0; body.nodes.len()]).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, body) in bodies.iter().enumerate().rev() {
            for (id, node) in NodeId::each(&body.nodes).rev() {
                let onward =
                    node.action.successors().iter().fold(0, |all, next| all | exits[at][next.index()]);
                let now = match node.action {
                    Action::NextState(_) | Action::SameState | Action::Stop => ENDS_STEP,
                    Action::Return(_) => RETURNS,
                    Action::Call { procedure, .. } => {
                        let callee = exits[procedure.index()][bodies[procedure.index()].start.entry.index()];
                        callee & ENDS_STEP | if callee & RETURNS == 0 { 0 } else { onward }
                    }
                    _ => onward,
                };
                changed |= std::mem::replace(&mut exits[at][id.index()], now) != now;
            }
        }
    }
    exits.into_iter().map(|body| body.into_iter().map(|exits| exits == 0).collect()).collect()
}
