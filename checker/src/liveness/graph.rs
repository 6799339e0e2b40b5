//! A graph whose edges are computed whenever they are needed, and shortest walks in it.

use std::collections::VecDeque;

use common::Stop;

use super::marks::Marks;
use crate::Search;

/// Nodes are numbered as they are found.
pub(super) type Node = u32;

/// The node that is found first.
pub(super) const START: Node = 0;

/// How many nodes a graph may have under the limit of states.
pub(super) fn most_nodes(search: &Search) -> usize {
    search.max_states.and_then(|most| most.try_into().ok()).unwrap_or(usize::MAX)
}

/// An edge of a [`Graph`].
#[derive(Clone, Debug)]
pub(super) struct Edge {
    pub target: Node,
    /// Which successor of the system's state it leads to, or [`Self::STAY`].
    pub position: u32,
    pub marks: Marks,
}

impl Edge {
    /// The system takes no step.
    pub const STAY: u32 = u32::MAX;
}

/// The edges of a walk; `None` if there is none.
type Walk = Result<Option<Vec<Edge>>, Stop>;

pub(super) trait Graph {
    /// Replaces the contents of `out` with the edges of `node`, which are the same each time.
    fn edges(&mut self, node: Node, out: &mut Vec<Edge>) -> Result<(), Stop>;

    /// How many nodes have been found.
    fn size(&self) -> usize;

    /// A shortest walk from `from` that ends with an edge that `is_goal`, and passes only nodes `within`.
    fn walk(&mut self, from: Node, within: impl Fn(Node) -> bool, is_goal: impl Fn(&Edge) -> bool) -> Walk {
        // One more than the parent, or 0 for a node not yet reached.
        let mut parents = vec![0; self.size()];
        parents[from as usize] = from + 1;
        let (mut queue, mut edges) = (VecDeque::from([from]), Vec::new());
        while let Some(mut node) = queue.pop_front() {
            self.edges(node, &mut edges)?;
            parents.resize(self.size(), 0);
            edges.retain(|edge| within(edge.target));
            if let Some(last) = edges.iter().find(|edge| is_goal(edge)) {
                let mut walk = vec![last.clone()];
                while node != from {
                    let parent = parents[node as usize] - 1;
                    self.edges(parent, &mut edges)?;
                    walk.extend(edges.iter().find(|edge| edge.target == node).cloned());
                    node = parent;
                }
                walk.reverse();
                return Ok(Some(walk));
            }
            for edge in &edges {
                if parents[edge.target as usize] == 0 {
                    parents[edge.target as usize] = node + 1;
                    queue.push_back(edge.target);
                }
            }
        }
        Ok(None)
    }

    /// A shortest walk from [`START`] to a node that `is_goal`, which may be empty.
    fn reach(&mut self, within: impl Fn(Node) -> bool, is_goal: impl Fn(Node) -> bool) -> Walk {
        if is_goal(START) { Ok(Some(Vec::new())) } else { self.walk(START, within, |it| is_goal(it.target)) }
    }
}
