//! Strongly connected components on the fly, with the marks of their cycles (Couvreur 1999).

use std::ops::ControlFlow;

use common::Stop;

use super::graph::{Edge, Graph, Node};
use super::marks::Marks;
use crate::Tuning;

const UNSEEN: u32 = 0;
const DONE: u32 = u32::MAX;

/// Strongly connected nodes with at least one edge among them.
pub(super) struct Component<'a> {
    pub members: &'a [Node],
    /// The marks that are on all the edges among them that were followed so far.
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
    /// The marks of the edge that led to it.
    entry: Marks,
    /// Those of the component, once it has an edge.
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
    /// Edges that are yet to be followed. If they get too many, they are computed again on the way back.
    pending: Vec<Edge>,
    /// Where the pending edges of the last nodes of `path` begin.
    starts: Vec<usize>,
    edges: Vec<Edge>,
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
        start: Node,
        most: usize,
        admits: impl Fn(&Edge) -> bool,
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
                graph.edges(node, &mut self.edges)?;
                if graph.size() > most {
                    return Err(Stop::States);
                }
                self.ranks.resize(graph.size(), UNSEEN);
                has_grown = self.follow_known(&admits);
            } else if let Some(edge) = self.next_pending() {
                needs_edges = self.ranks[edge.target as usize] == UNSEEN;
                if needs_edges {
                    self.enter(edge.target, edge.marks);
                } else {
                    has_grown = self.merge(edge);
                }
            } else if self.is_root(node) {
                let whole = self.top().map(|it| Component { is_whole: true, ..it });
                if let Some(ControlFlow::Break(result)) = whole.map(|it| visit(graph, it)) {
                    return Ok(Some(result));
                }
                self.close();
            } else {
                self.leave();
            }
            if has_grown && let Some(ControlFlow::Break(result)) = self.top().map(|it| visit(graph, it)) {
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
    fn follow_known(&mut self, admits: impl Fn(&Edge) -> bool) -> bool {
        if self.pending.len() > self.most_pending {
            self.pending.clear();
            self.starts.clear();
        }
        self.starts.push(self.pending.len());
        let mut has_grown = false;
        while let Some(edge) = self.edges.pop() {
            match self.ranks[edge.target as usize] {
                _ if !admits(&edge) => {}
                UNSEEN => self.pending.push(edge),
                _ => has_grown |= self.merge(edge),
            }
        }
        has_grown
    }

    fn next_pending(&mut self) -> Option<Edge> {
        if self.pending.len() > *self.starts.last()? { self.pending.pop() } else { None }
    }

    /// Follows an edge to a known node. Returns whether it closes a cycle.
    #[inline]
    fn merge(&mut self, Edge { target, mut marks, .. }: Edge) -> bool {
        let rank = self.ranks[target as usize];
        let mut has_exit = rank == DONE;
        while let Some(root) = self.roots.pop_if(|root| root.rank > rank) {
            marks.intersect(&root.entry);
            if let Some(own) = &root.marks {
                marks.intersect(own);
            }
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

    /// The newest component, unless it has no edge.
    #[inline]
    fn top(&self) -> Option<Component<'_>> {
        let root = self.roots.last()?;
        let members = &self.open[root.rank as usize - 1..];
        Some(Component { members, marks: root.marks.as_ref()?, is_whole: false, has_exit: root.has_exit })
    }

    fn leave(&mut self) {
        self.starts.pop();
        self.path.pop();
    }

    fn close(&mut self) {
        self.leave();
        let Some(root) = self.roots.pop() else { return };
        self.open.drain(root.rank as usize - 1..).for_each(|node| self.ranks[node as usize] = DONE);
        if let Some(parent) = self.roots.last_mut() {
            parent.has_exit = true;
        }
    }
}
