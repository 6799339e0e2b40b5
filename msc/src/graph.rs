//! Searches in graphs whose nodes are numbered from 0.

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
pub fn predecessors<'g>(successors: impl ExactSizeIterator<Item = &'g Vec<usize>>) -> Vec<Vec<usize>> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, next) in successors.enumerate() {
        next.iter().for_each(|&to| predecessors[to].push(from));
    }
    predecessors
}
