//! A graph whose edges are computed whenever they are needed, and shortest walks in it.

use std::collections::VecDeque;

use common::Stop;

use super::marks::Marks;

/// Nodes are numbered as they are found.
pub(super) type Node = u32;

/// The node that is found first.
pub(super) const START: Node = 0;

/// An edge of a [`Graph`].
#[derive(Clone, Debug)]
pub(super) struct Link {
    pub target: Node,
    /// Which successor of the system's state it leads to, or [`Self::STAY`].
    pub position: u32,
    pub marks: Marks,
}

impl Link {
    /// The system takes no step.
    pub const STAY: u32 = u32::MAX;
}

pub(super) trait Graph {
    /// Replaces the contents of `out` with the edges of `node`, which are the same each time.
    fn links(&mut self, node: Node, out: &mut Vec<Link>) -> Result<(), Stop>;

    /// How many nodes have been found.
    fn size(&self) -> usize;

    /// A shortest walk from `from` that ends with an edge that `is_goal`, and passes only nodes `within`.
    fn walk(
        &mut self,
        from: Node,
        within: impl Fn(Node) -> bool,
        is_goal: impl Fn(&Link) -> bool,
    ) -> Result<Option<Vec<Link>>, Stop> {
        // One more than the parent, or 0 for a node not yet reached.
        let mut parents = vec![0; self.size()];
        parents[from as usize] = from + 1;
        let (mut queue, mut links) = (VecDeque::from([from]), Vec::new());
        while let Some(mut node) = queue.pop_front() {
            self.links(node, &mut links)?;
            parents.resize(self.size(), 0);
            links.retain(|link| within(link.target));
            if let Some(last) = links.iter().find(|link| is_goal(link)) {
                let mut walk = vec![last.clone()];
                while node != from {
                    let parent = parents[node as usize] - 1;
                    self.links(parent, &mut links)?;
                    walk.extend(links.iter().find(|link| link.target == node).cloned());
                    node = parent;
                }
                walk.reverse();
                return Ok(Some(walk));
            }
            for link in &links {
                if parents[link.target as usize] == 0 {
                    parents[link.target as usize] = node + 1;
                    queue.push_back(link.target);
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
    ) -> Result<Option<Vec<Link>>, Stop> {
        if is_goal(START) { Ok(Some(Vec::new())) } else { self.walk(START, within, |it| is_goal(it.target)) }
    }
}

/// The positions of the system's steps along a walk.
pub(super) fn positions(walk: &[Link]) -> Vec<u32> {
    walk.iter().map(|link| link.position).filter(|it| *it != Link::STAY).collect()
}
