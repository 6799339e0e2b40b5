//! The states of a system as numbered nodes. Each carries a tag, which is the state of an automaton.

use common::{Budget, Progress, Stop};

use super::graph::{Edge, Node};
use crate::reduction::{PartialOrder, Pruner, Replay, Sorter, Symmetry};
use crate::store::{Components, Layout, NumberedWords, Packer, Tree, Update};
use crate::successors::{Expander, Successors};
use crate::{Interpreter, Search, Slot, Step};

/// The budget is asked once for this many states, unless the interpreter has made one of them slow.
const POLL_PERIOD: u32 = 256;

/// The reductions of one search.
#[derive(Clone, Copy, Default)]
pub(super) struct Reduced<'a> {
    pub order: Option<&'a PartialOrder<'a>>,
    pub symmetry: Option<&'a Symmetry<'a>>,
}

pub(super) struct Space<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub components: &'a Components,
    pub expander: Expander<'a>,
    /// The state that was last loaded, and the steps of the one that was last expanded.
    pub source: Vec<u32>,
    pub successors: Successors,
    pub symmetry: Option<&'a Symmetry<'a>>,
    sorter: Option<Sorter<'a>>,
    pruner: Option<Pruner<'a>>,
    tree: &'a Tree,
    packer: Packer<'a>,
    layout: Layout,
    nodes: NumberedWords,
    budget: &'a dyn Budget,
    transitions: u64,
    until_poll: u32,
    changes: Vec<Update>,
    words: Vec<u64>,
}

/// Lends `work` a space whose only node is the first state, with the tag 0.
pub(super) fn with_space<T>(
    interpreter: &Interpreter,
    search: &Search,
    Reduced { order, symmetry }: Reduced,
    work: impl FnOnce(Space) -> Result<T, Stop>,
) -> Result<T, Stop> {
    let components = &Components::new(interpreter, search.tuning);
    let tree = &Tree::new(interpreter, components, 1);
    let initial = [components.ids(&interpreter.initial()), vec![0]].concat();
    let (layout, word) = Layout::for_initial(tree, &[components.counts(), vec![1]].concat(), &initial);
    let mut nodes = NumberedWords::new()?;
    nodes.insert(word);
    work(Space {
        interpreter,
        components,
        expander: Expander::new(interpreter, components),
        source: Vec::new(),
        successors: Successors::default(),
        symmetry,
        sorter: symmetry.map(|it| Sorter::new(it, components)),
        pruner: order.map(Pruner::new),
        tree,
        packer: Packer::new(tree),
        layout,
        nodes,
        budget: search.budget,
        transitions: 0,
        until_poll: 0,
        changes: Vec::new(),
        words: Vec::new(),
    })
}

impl Space<'_> {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// Makes the state of `node` the [`Self::source`], and returns its tag.
    #[inline]
    pub fn load(&mut self, node: Node) -> u32 {
        let ids = self.packer.unpack(&self.layout, self.nodes.word(node));
        let (vector, tag) = ids.split_at(self.components.width());
        vector.clone_into(&mut self.source);
        tag[0]
    }

    /// Computes the steps of [`Self::source`], unless the budget is spent.
    #[inline]
    pub fn expand(&mut self) -> Result<(), Stop> {
        self.find_successors();
        self.transitions += self.successors.edges.len() as u64;
        if self.until_poll > 0 && !self.expander.has_interpreted() {
            self.until_poll -= 1;
            return Ok(());
        }
        self.until_poll = POLL_PERIOD;
        let progress = Progress { states: self.size() as u64, transitions: self.transitions, depth: 0 };
        self.budget.poll(&progress).map_or(Ok(()), Err)
    }

    #[inline]
    fn find_successors(&mut self) {
        let choice = self.pruner.as_mut().and_then(|it| it.choose(&mut self.expander, &self.source));
        self.expander.expand(&self.source, choice.map(|it| it.units), &mut self.successors);
    }

    /// The interpreter's steps from the first state, along the successors at these `positions`.
    pub fn replay(&mut self, positions: impl Iterator<Item = u32>) -> Vec<Step> {
        let mut replay = Replay::new(&self.expander, self.symmetry);
        let step = |position: u32| {
            self.source.clone_from(&replay.vector);
            self.find_successors();
            let step = replay.take(&self.successors, self.successors.edges.get(position as usize)?);
            replay.sort();
            step
        };
        positions.filter(|it| *it != Edge::STAY).map_while(step).collect()
    }

    /// Takes edges of `node`, which was last loaded, whose targets are tags below `tags`. Puts the nodes there.
    #[inline]
    pub fn resolve(&mut self, node: Node, edges: &mut [Edge], tags: usize) -> Result<(), Stop> {
        while self.pack(node, edges).is_none() {
            self.widen(tags)?;
            self.load(node);
        }
        self.nodes.reserve(edges.len(), self.budget)?;
        self.nodes.prefetch(&self.words);
        for (edge, word) in edges.iter_mut().zip(&self.words) {
            edge.target = self.nodes.insert(*word);
        }
        Ok(())
    }

    /// Where the instance in `slot` is after the step of [`Self::source`] at `position`.
    pub fn image(&mut self, position: u32, slot: Slot) -> Slot {
        let Some(sorter) = &mut self.sorter else { return slot };
        sorter.sort_changed(&self.source, self.successors.changes(&self.successors.edges[position as usize]));
        sorter.image(slot)
    }

    /// Fills [`Self::words`] with the targets of `edges`. `None` if one does not fit the layout.
    #[inline]
    fn pack(&mut self, node: Node, edges: &[Edge]) -> Option<()> {
        let (word, width) = (self.nodes.word(node), self.source.len());
        let tag = self.packer.vector()[width];
        self.words.clear();
        for edge in edges {
            let step = self.successors.edges.get(edge.position as usize);
            let mut changes = step.map_or(&[][..], |step| self.successors.changes(step));
            if let Some(sorter) = self.sorter.as_mut().filter(|_| step.is_some()) {
                (changes, _) = sorter.sort_changed(&self.source, changes);
            }
            if edge.target != tag {
                changes.clone_into(&mut self.changes);
                self.changes.push(Update::new(width, edge.target));
                changes = &self.changes;
            }
            self.words.push(self.packer.pack(&self.layout, word, changes)?);
        }
        Some(())
    }

    #[cold]
    fn widen(&mut self, tags: usize) -> Result<(), Stop> {
        let counts = [self.components.counts(), vec![tags]].concat();
        let wider = self.layout.widened(self.tree, &counts, self.nodes.words());
        self.nodes.convert(|word| wider.convert(self.tree, &self.layout, word))?;
        self.layout = wider;
        Ok(())
    }
}
