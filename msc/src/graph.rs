//! Searches in graphs whose nodes are numbered from 0.

use std::collections::BTreeSet;

use crate::Node;

/// Which of `count` nodes can be reached from `starts`, these included.
pub fn reachable<'g, I: IntoIterator<Item = &'g usize>>(
    count: usize,
    starts: impl IntoIterator<Item = usize>,
    mut next: impl FnMut(usize) -> I,
) -> Vec<bool> {
    let (mut seen, mut open) = (vec![false; count], Vec::from_iter(starts));
    while let Some(at) = open.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            open.extend(next(at));
        }
    }
    seen
}

/// Which nodes of a high-level chart can be reached from its start.
pub fn live(nodes: &[Node]) -> Vec<bool> {
    reachable(nodes.len(), (!nodes.is_empty()).then_some(0), |at| &nodes[at].next)
}

/// The predecessors of each node, given its successors.
pub fn reversed<'g>(successors: impl ExactSizeIterator<Item = &'g Vec<usize>>) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, next) in successors.enumerate() {
        next.iter().for_each(|&to| predecessors[to].push(from));
    }
    predecessors
}

/// The nodes in an order that respects the edges, with the lowest first where there is a choice. Those on or
/// behind a cycle are missing.
pub fn topological_order(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut in_degrees) = (Vec::new(), vec![0_usize; successors.len()]);
    successors.iter().flatten().for_each(|&to| in_degrees[to] += 1);
    let mut ready: BTreeSet<_> = (0..successors.len()).filter(|&at| in_degrees[at] == 0).collect();
    while let Some(from) = ready.pop_first() {
        order.push(from);
        for &to in &successors[from] {
            in_degrees[to] -= 1;
            if in_degrees[to] == 0 {
                ready.insert(to);
            }
        }
    }
    order
}
