//! A best-first search on the plain interpreter, for a run that fits something given: a chart, a trail of Spin, or a
//! saved trace. A [`Guide`] knows which steps fit.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::ControlFlow;
use std::rc::Rc;

use rustc_hash::FxHashSet;

/// Steers a [`search`].
pub trait Guide: Sized {
    /// A state of the system, with the run to it and how far that fits.
    type Node;
    /// All of a node that its future depends on.
    type Key: Eq + Hash;
    /// Nodes of a lower rank are expanded first, and those of one rank in the order in which they were added.
    type Rank: Ord;
    /// Why the search ends while nodes are left.
    type End;

    /// Adds the successors of `node` that fit, or ends the search.
    fn expand(&mut self, node: Self::Node, frontier: &mut Frontier<Self>) -> ControlFlow<Self::End>;
}

/// Expands `first`, and then always the best node. `None` if none is left before the guide has ended the search.
pub fn search<G: Guide>(guide: &mut G, first: G::Node) -> Option<G::End> {
    let (mut frontier, mut node) = (Frontier { open: BTreeMap::new(), seen: FxHashSet::default() }, first);
    loop {
        if let ControlFlow::Break(end) = guide.expand(node, &mut frontier) {
            return Some(end);
        }
        (_, node) = frontier.open.pop_first()?;
    }
}

/// The nodes that wait to be expanded.
pub struct Frontier<G: Guide> {
    open: BTreeMap<(G::Rank, usize), G::Node>,
    seen: FxHashSet<G::Key>,
}

impl<G: Guide> Frontier<G> {
    /// Adds `node` unless an earlier one had the same key, and tells whether it did.
    pub fn add(&mut self, rank: G::Rank, key: G::Key, node: G::Node) -> bool {
        let is_new = self.seen.insert(key);
        if is_new {
            self.open.insert((rank, self.seen.len()), node);
        }
        is_new
    }

    /// How many nodes have been added so far.
    pub fn added(&self) -> usize {
        self.seen.len()
    }
}

/// A sequence that shares its beginning with those that it was made from, so that each node can have its own.
#[derive(Clone)]
pub struct Path<T>(Option<Rc<(Self, T)>>);

impl<T: Clone> Path<T> {
    /// The path without items.
    pub const EMPTY: Self = Self(None);

    /// This path with one more item.
    pub fn then(&self, item: T) -> Self {
        Self(Some(Rc::new((self.clone(), item))))
    }

    /// Its items, from the first.
    pub fn items(&self) -> Vec<&T> {
        let links = std::iter::successors(self.0.as_deref(), |(before, _)| before.0.as_deref());
        let mut items = Vec::from_iter(links.map(|(_, item)| item));
        items.reverse();
        items
    }
}

/// Without recursion, since a path can be longer than the stack is deep.
impl<T> Drop for Path<T> {
    fn drop(&mut self) {
        while let Some((mut before, _)) = self.0.take().and_then(Rc::into_inner) {
            self.0 = before.0.take();
        }
    }
}
