//! The binary tree along which the ids of a state are interned in pairs.

use std::collections::{BTreeMap, BTreeSet};

use if_ir::ProcessId;

use super::interner::Interner;
use super::{Components, Reader, Writer};
use crate::traffic::{self, Connections, Endpoint};
use crate::{Interpreter, Tuning};

/// Leaves are the positions of the vector. Every node comes after its children.
pub(crate) struct Tree {
    pub(super) leaves: usize,
    pub(super) children: Vec<[usize; 2]>,
    pub(super) parents: Vec<usize>,
    pub(super) pairs: Vec<Interner<[u32; 2]>>,
    pub(super) tuning: Tuning,
}

impl Tree {
    /// A tree over the vectors of `components`, with `extra` more positions at their end.
    ///
    /// Units that exchange signals become siblings: their states are correlated, so there are few pairs of them.
    pub fn new(interpreter: &Interpreter, components: &Components, extra: usize) -> Self {
        let mut tree = Self::of_leaves(components.width() + extra, components.tuning);
        let (model, mut endpoints) = (interpreter.model, BTreeMap::new());
        for (id, _) in ProcessId::each(&model.processes) {
            let unit = |slot| tree.join([Components::of_instance(slot), components.of_queue(slot)]);
            let units = interpreter.slots(id).map(unit).collect();
            endpoints.extend(tree.balanced(units).map(|node| (id.index(), node)));
        }
        for channel in 0..model.channels.len() {
            let leaf = components.of_queue(interpreter.slot_count() + channel);
            endpoints.insert(model.processes.len() + channel, leaf);
        }
        let system = tree.cluster(endpoints, traffic::connections(model));
        let rest = tree.balanced((components.of_globals()..tree.leaves).collect());
        tree.balanced(system.into_iter().chain(rest).collect());
        tree
    }

    pub(super) fn of_leaves(leaves: usize, tuning: Tuning) -> Self {
        Self { leaves, children: Vec::new(), parents: vec![usize::MAX; leaves], pairs: Vec::new(), tuning }
    }

    fn join(&mut self, children: [usize; 2]) -> usize {
        let node = self.parents.len();
        children.iter().for_each(|child| self.parents[*child] = node);
        self.parents.push(usize::MAX);
        self.children.push(children);
        self.pairs.push(Interner::default());
        node
    }

    /// Pairs neighbours until one node is left.
    pub(super) fn balanced(&mut self, mut level: Vec<usize>) -> Option<usize> {
        while level.len() > 1 {
            let join = |pair: &[usize]| <[usize; 2]>::try_from(pair).map_or(pair[0], |it| self.join(it));
            level = level.chunks(2).map(join).collect();
        }
        level.pop()
    }

    /// Halves the number of groups in each round. Linked groups with few other links are paired first.
    fn cluster(&mut self, mut groups: BTreeMap<Endpoint, usize>, mut links: Connections) -> Option<usize> {
        while groups.len() > 1 {
            links.retain(|[a, b]| a != b && groups.contains_key(a) && groups.contains_key(b));
            let mut degrees = BTreeMap::<Endpoint, usize>::new();
            links.iter().flatten().for_each(|end| *degrees.entry(*end).or_default() += 1);
            let mut order: Vec<_> = links.iter().copied().collect();
            order.sort_by_key(|[a, b]| degrees[a] + degrees[b]);
            let mut single: BTreeSet<Endpoint> = groups.keys().copied().collect();
            order.retain(|[a, b]| single.contains(b) && single.remove(a) && single.remove(b));
            order.extend(Vec::from_iter(single).as_chunks().0);
            for [kept, merged] in &order {
                let joined = self.join([groups[kept], groups.remove(merged)?]);
                groups.insert(*kept, joined);
            }
            let merged: BTreeMap<_, _> = order.into_iter().map(|[kept, merged]| (merged, kept)).collect();
            let renamed = links.iter().map(|link| link.map(|end| *merged.get(&end).unwrap_or(&end)));
            links = renamed.map(|[a, b]| [a.min(b), a.max(b)]).collect();
        }
        groups.into_values().next()
    }

    /// The leaves below `node`, so that siblings are neighbours.
    pub(super) fn below(&self, node: usize) -> Vec<usize> {
        let (mut leaves, mut todo) = (Vec::new(), vec![node]);
        while let Some(node) = todo.pop() {
            match node.checked_sub(self.leaves) {
                Some(inner) => todo.extend(self.children[inner].iter().rev()),
                None => leaves.push(node),
            }
        }
        leaves
    }

    pub fn save(&self, writer: &mut Writer) {
        writer.put(&self.children);
        self.pairs.iter().for_each(|it| it.save(writer));
    }

    /// Gives each pair the id that it had, in a tree of the same shape.
    pub fn restore(&self, reader: &mut Reader) -> Option<()> {
        reader.get::<Vec<[usize; 2]>>().filter(|it| *it == self.children)?;
        self.pairs.iter().try_for_each(|it| it.restore(reader))
    }

    pub(super) fn pair(&self, node: usize, pair: [u32; 2]) -> u32 {
        self.pairs[node - self.leaves].intern(&pair, || pair)
    }
}
