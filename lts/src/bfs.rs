//! The queue of a breadth-first search, which remembers how each node was found.

use std::hash::Hash;

use crate::{Label, Numbered};

pub(crate) struct Bfs<N> {
    pub nodes: Numbered<N>,
    /// For each node but the root: the position of its parent, and the label between.
    links: Vec<(usize, Label)>,
    /// How many nodes have been taken. The last of them is the current one.
    pub taken: usize,
}

impl<N: Clone + Eq + Hash> Bfs<N> {
    pub fn new(root: N) -> Self {
        Self { nodes: Numbered::from_iter([root]), links: Vec::new(), taken: 0 }
    }

    /// Takes the next node, which becomes the current one.
    pub fn pop(&mut self) -> Option<N> {
        self.nodes.get_index(self.taken).cloned().inspect(|_| self.taken += 1)
    }

    /// Adds a successor of the current node, unless it has been found before.
    pub fn push(&mut self, label: Label, node: N) {
        if self.nodes.insert(node) {
            self.links.push((self.taken - 1, label));
        }
    }

    /// The steps from the root to the current node, each with the node that it leads to.
    pub fn path(&self) -> Vec<(Label, &N)> {
        let (mut path, mut at) = (Vec::new(), self.taken - 1);
        while at > 0 {
            let (parent, label) = self.links[at - 1];
            path.push((label, &self.nodes[at]));
            at = parent;
        }
        path.reverse();
        path
    }
}
