//! Strongly connected components on the fly, with what their cycles owe (Couvreur 1999).

use std::ops::ControlFlow;

use common::Stop;

use super::graph::{Graph, Link, Node};
use super::marks::Marks;
use crate::Tuning;

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Strongly connected nodes with at least one edge among them.
pub(super) struct Component<'a> {
    pub members: &'a [Node],
    /// What all the edges among them that were followed so far owe.
    pub marks: &'a Marks,
    /// Whether no node or edge will be added.
    pub is_whole: bool,
    /// Whether one of those edges leaves it.
    pub has_exit: bool,
}

/// The first node of a component that is not yet whole.
struct Root {
    rank: u32,
    has_exit: bool,
    /// The debt of the edge that led to it.
    entry: Marks,
    marks: Option<Marks>,
}

/// A depth-first search. Nothing is kept of an edge once it has been followed.
#[derive(Default)]
pub(super) struct Sccs {
    /// By node: its position in `open` from 1, or [`UNSEEN`] or [`DONE`].
    ranks: Vec<u32>,
    /// The members of the components that are not yet whole.
    open: Vec<Node>,
    roots: Vec<Root>,
    path: Vec<Node>,
    pending: Vec<Link>,
    /// Where the pending edges of the last nodes of `path` begin.
    starts: Vec<usize>,
    links: Vec<Link>,
    most_pending: usize,
}

impl Sccs {
    pub fn new(tuning: &Tuning) -> Self {
        Self { most_pending: tuning.pending_edges, ..Self::default() }
    }

    pub fn has_seen(&self, node: Node) -> bool {
        self.ranks.get(node as usize).is_some_and(|rank| *rank != UNSEEN)
    }

    /// Follows the edges that it `admits` from `start`, while the graph has at `most` so many nodes.
    /// `visit` sees a component each time that it grows, and when it is whole; it may end the search for good.
    pub fn run<G: Graph, B>(
        &mut self,
        graph: &mut G,
        (start, most): (Node, usize),
        admits: impl Fn(&Link) -> bool,
        mut visit: impl FnMut(&mut G, Component) -> ControlFlow<B>,
    ) -> Result<Option<B>, Stop> {
        self.ranks.resize(graph.size(), UNSEEN);
        let mut needs_edges = !self.has_seen(start);
        if needs_edges {
            self.enter(start, Marks::default());
        }
        while let Some(&node) = self.path.last() {
            let mut has_grown = false;
            if std::mem::take(&mut needs_edges) || self.starts.is_empty() {
                graph.links(node, &mut self.links)?;
                if graph.size() > most {
                    return Err(Stop::States);
                }
                self.ranks.resize(graph.size(), UNSEEN);
                has_grown = self.sort_edges(&admits);
            } else if let Some(link) = self.next_pending() {
                needs_edges = self.ranks[link.target as usize] == UNSEEN;
                if needs_edges {
                    self.enter(link.target, link.marks);
                } else {
                    has_grown = self.merge(link);
                }
            } else if self.is_root(node) {
                if let Some(ControlFlow::Break(result)) = self.top(true).map(|it| visit(graph, it)) {
                    return Ok(Some(result));
                }
                self.close();
            } else {
                self.leave();
            }
            if has_grown && let Some(ControlFlow::Break(result)) = self.top(false).map(|it| visit(graph, it))
            {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    fn enter(&mut self, node: Node, entry: Marks) {
        self.open.push(node);
        self.path.push(node);
        let rank = self.open.len() as u32;
        self.ranks[node as usize] = rank;
        self.roots.push(Root { rank, has_exit: false, entry, marks: None });
    }

    /// Follows the edges to known nodes at once, and keeps the others. Returns whether one closed a cycle.
    fn sort_edges(&mut self, admits: impl Fn(&Link) -> bool) -> bool {
        if self.pending.len() > self.most_pending {
            self.pending.clear();
            self.starts.clear();
        }
        self.starts.push(self.pending.len());
        let mut has_grown = false;
        while let Some(link) = self.links.pop() {
            match self.ranks[link.target as usize] {
                _ if !admits(&link) => {}
                UNSEEN => self.pending.push(link),
                _ => has_grown |= self.merge(link),
            }
        }
        has_grown
    }

    fn next_pending(&mut self) -> Option<Link> {
        if self.pending.len() > *self.starts.last()? { self.pending.pop() } else { None }
    }

    /// Follows an edge to a known node. Returns whether it closes a cycle.
    #[inline]
    fn merge(&mut self, Link { target, mut marks, .. }: Link) -> bool {
        let rank = self.ranks[target as usize];
        let mut has_exit = rank == DONE;
        while let Some(root) = self.roots.pop_if(|root| root.rank > rank) {
            marks.intersect(&root.entry);
            root.marks.iter().for_each(|own| marks.intersect(own));
            has_exit |= root.has_exit;
        }
        let Some(root) = self.roots.last_mut() else { return false };
        root.has_exit |= has_exit;
        match &mut root.marks {
            _ if rank == DONE => return false,
            Some(own) => own.intersect(&marks),
            none => *none = Some(marks),
        }
        true
    }

    fn is_root(&self, node: Node) -> bool {
        self.roots.last().is_some_and(|root| root.rank == self.ranks[node as usize])
    }

    #[inline]
    fn top(&self, is_whole: bool) -> Option<Component<'_>> {
        let root = self.roots.last()?;
        let members = &self.open[root.rank as usize - 1..];
        Some(Component { members, marks: root.marks.as_ref()?, is_whole, has_exit: root.has_exit })
    }

    fn leave(&mut self) {
        self.starts.pop();
        self.path.pop();
    }

    fn close(&mut self) {
        self.leave();
        let Some(root) = self.roots.pop() else { return };
        self.open.drain(root.rank as usize - 1..).for_each(|node| self.ranks[node as usize] = DONE);
        self.roots.last_mut().into_iter().for_each(|parent| parent.has_exit = true);
    }
}
