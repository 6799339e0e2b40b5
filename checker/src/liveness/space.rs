//! The states of the engine as numbered nodes. Each carries a tag, which is the state of an automaton.

use common::{Budget, Progress, Stop};

use super::graph::{Link, Node};
use super::nodes::Nodes;
use crate::reduction::Sorter;
use crate::store::{Components, Layout, Packer, Tree};
use crate::successors::{Expander, Successors, Units};
use crate::{Interpreter, Search, Slot};

/// How many states are expanded from one question to the budget to the next, unless they are slow.
const POLL_PERIOD: u32 = 256;

pub(super) struct Space<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub components: &'a Components,
    pub expander: Expander<'a>,
    /// The state that was last expanded, and its steps.
    pub source: Vec<u32>,
    pub successors: Successors,
    /// With one, each successor is the representative of its orbit.
    pub sorter: Option<Sorter<'a>>,
    tree: &'a Tree,
    packer: Packer<'a>,
    layout: Layout,
    nodes: Nodes,
    budget: &'a dyn Budget,
    transitions: u64,
    until_poll: u32,
    target: Vec<u32>,
    changes: Vec<(u32, u32)>,
    words: Vec<u64>,
}

/// Lends `work` a space whose only node is the first state, with the tag 0.
pub(super) fn with_space<T>(
    interpreter: &Interpreter,
    search: &Search,
    work: impl FnOnce(Space) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let components = Components::new(interpreter, search.tuning);
    let tree = Tree::new(interpreter, &components, 1);
    let mut space = Space {
        interpreter,
        components: &components,
        expander: Expander::new(interpreter, &components),
        source: Vec::new(),
        successors: Successors::default(),
        sorter: None,
        tree: &tree,
        packer: Packer::new(&tree),
        layout: Layout::new(&tree),
        nodes: Nodes::new()?,
        budget: search.budget,
        transitions: 0,
        until_poll: 0,
        target: Vec::new(),
        changes: Vec::new(),
        words: Vec::new(),
    };
    space.insert_initial()?;
    work(space)
}

impl Space<'_> {
    /// Turns the word of zeros into that of the first state.
    fn insert_initial(&mut self) -> Result<(), Stop> {
        let initial = [self.expander.initial(), vec![0]].concat();
        self.nodes.intern(0);
        loop {
            match self.packer.pack_whole(&self.layout, &initial) {
                Some(word) => return self.nodes.convert(|_| word),
                None => self.widen(1)?,
            }
        }
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Makes the state of `node` the [`Self::source`], and returns its tag.
    #[inline]
    pub fn load(&mut self, node: Node) -> u32 {
        let (vector, tag) =
            self.packer.unpack(&self.layout, self.nodes.word(node)).split_at(self.components.width());
        vector.clone_into(&mut self.source);
        tag[0]
    }

    /// Computes the steps of [`Self::source`].
    #[inline]
    pub fn expand(&mut self) -> Result<(), Stop> {
        self.expand_only(None)
    }

    /// The same for `only` some units.
    #[inline]
    pub fn expand_only(&mut self, only: Option<Units>) -> Result<(), Stop> {
        self.expander.expand_only(&self.source, only, &mut self.successors);
        self.transitions += self.successors.edges.len() as u64;
        if self.until_poll > 0 && !self.expander.has_interpreted() {
            self.until_poll -= 1;
            return Ok(());
        }
        self.until_poll = POLL_PERIOD;
        let progress = Progress { states: self.size() as u64, transitions: self.transitions, depth: 0 };
        self.budget.poll(&progress).map_or(Ok(()), Err)
    }

    /// Takes edges of `node`, which was last loaded, whose targets are tags below `tags`. Puts the nodes there.
    #[inline]
    pub fn resolve(&mut self, node: Node, links: &mut [Link], tags: usize) -> Result<(), Stop> {
        while self.pack(node, links).is_none() {
            self.widen(tags)?;
            self.load(node);
        }
        self.nodes.reserve(links.len(), self.budget)?;
        self.nodes.warm(&self.words);
        for (link, word) in links.iter_mut().zip(&self.words) {
            link.target = self.nodes.intern(*word);
        }
        Ok(())
    }

    /// Where the instance in `slot` is after the step of [`Self::source`] at `position`.
    pub fn image(&mut self, position: u32, slot: Slot) -> Slot {
        let Some(sorter) = &mut self.sorter else { return slot };
        self.source.clone_into(&mut self.target);
        self.successors.apply(&self.successors.edges[position as usize], &mut self.target);
        sorter.sort(&mut self.target);
        sorter.image(slot)
    }

    #[inline]
    fn pack(&mut self, node: Node, links: &[Link]) -> Option<()> {
        let (word, width) = (self.nodes.word(node), self.source.len());
        let tag = self.packer.vector()[width];
        self.words.clear();
        for link in links {
            let edge = self.successors.edges.get(link.position as usize);
            let mut changes = edge.map_or(&[][..], |edge| self.successors.changes(edge));
            if let Some((sorter, edge)) = self.sorter.as_mut().zip(edge) {
                self.source.clone_into(&mut self.target);
                self.successors.apply(edge, &mut self.target);
                sorter.sort(&mut self.target);
                let ids = (0..).zip(self.target.iter().copied());
                self.changes.clear();
                self.changes.extend(ids.filter(|&(at, id)| self.source[at as usize] != id));
                self.changes.extend((link.target != tag).then_some((width as u32, link.target)));
                changes = &self.changes;
            } else if link.target != tag {
                changes.clone_into(&mut self.changes);
                self.changes.push((width as u32, link.target));
                changes = &self.changes;
            }
            self.words.push(self.packer.pack(&self.layout, word, changes)?);
        }
        Some(())
    }

    #[cold]
    fn widen(&mut self, tags: usize) -> Result<(), Stop> {
        let counts = [self.components.counts(), vec![tags]].concat();
        let wider = self.layout.widened(self.tree, &counts, || self.nodes.words());
        self.nodes.convert(|word| wider.convert(self.tree, &self.layout, word))?;
        self.layout = wider;
        Ok(())
    }
}
