//! A graph whose edges are computed whenever they are needed, and shortest walks in it.

use std::collections::VecDeque;

use common::Stop;

use super::debt::Debt;

/// Nodes are numbered as they are found.
pub(super) type Node = u32;

/// The node that is found first.
pub(super) const START: Node = 0;

/// An edge of a [`Graph`].
#[derive(Clone, Debug)]
pub(super) struct Arrow {
    pub target: Node,
    /// Which successor of the system's state it leads to, or [`Self::STAY`].
    pub position: u32,
    pub debt: Debt,
}

impl Arrow {
    /// The system takes no step.
    pub const STAY: u32 = u32::MAX;
}

pub(super) trait Graph {
    /// Replaces the contents of `out` with the edges of `node`, which are the same each time.
    fn arrows(&mut self, node: Node, out: &mut Vec<Arrow>) -> Result<(), Stop>;

    /// How many nodes have been found.
    fn size(&self) -> usize;

    /// A shortest walk from `from` that ends with an edge that `is_goal`, and passes only nodes `within`.
    fn walk(
        &mut self,
        from: Node,
        within: impl Fn(Node) -> bool,
        is_goal: impl Fn(&Arrow) -> bool,
    ) -> Result<Option<Vec<Arrow>>, Stop> {
        // One more than the parent, or 0 for a node not yet reached.
        let mut parents = vec![0; self.size()];
        parents[from as usize] = from + 1;
        let (mut queue, mut arrows) = (VecDeque::from([from]), Vec::new());
        while let Some(mut node) = queue.pop_front() {
            self.arrows(node, &mut arrows)?;
            parents.resize(self.size(), 0);
            arrows.retain(|arrow| within(arrow.target));
            if let Some(last) = arrows.iter().find(|arrow| is_goal(arrow)) {
                let mut walk = vec![last.clone()];
                while node != from {
                    let parent = parents[node as usize] - 1;
                    self.arrows(parent, &mut arrows)?;
                    walk.extend(arrows.iter().find(|arrow| arrow.target == node).cloned());
                    node = parent;
                }
                walk.reverse();
                return Ok(Some(walk));
            }
            for arrow in &arrows {
                if parents[arrow.target as usize] == 0 {
                    parents[arrow.target as usize] = node + 1;
                    queue.push_back(arrow.target);
                }
            }
        }
        Ok(None)
    }

    /// A shortest walk from [`START`] to a node that `is_goal`, which may be empty.
    fn reach(
        &mut self,
        within: impl Fn(Node) -> bool,
        is_goal: impl Fn(Node) -> bool,
    ) -> Result<Option<Vec<Arrow>>, Stop> {
        if is_goal(START) { Ok(Some(Vec::new())) } else { self.walk(START, within, |it| is_goal(it.target)) }
    }
}

/// The positions of the system's steps along a walk.
pub(super) fn positions(walk: &[Arrow]) -> Vec<u32> {
    walk.iter().map(|arrow| arrow.position).filter(|it| *it != Arrow::STAY).collect()
}
