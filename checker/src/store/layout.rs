//! A vector of ids in one word.
//!
//! Each id gets as many bits as it needs. Where they do not all fit, neighbours are interned in pairs, along a
//! fixed binary [`Tree`], and the word holds the ids of a cut through that tree.

use super::{GOLDEN, Reader, Tree, Update, Writer};

/// The top bit stays free, so that the table can tell every word from an empty cell.
const WORD_BITS: u32 = 63;

/// Two ids with no more bits than this together have few pairs.
const CHEAP_PAIR_BITS: u32 = 20;

/// Folding leaves this many bits spare, or the next new id would start it again: many while folding is cheap.
const CHEAP_SLACK_BITS: u32 = 12;
const SLACK_BITS: u32 = 3;

/// One round of folding takes one pair for this many fields, since each round reads all words.
const FIELDS_PER_FOLD: usize = 8;

/// How many pairs each thread remembers without taking a lock.
const CACHED_PAIRS: usize = 1 << 16;

/// Some bits of the word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Field {
    shift: u32,
    /// The greatest id that fits.
    mask: u32,
}

impl Field {
    /// No bits, which hold the id 0.
    pub const EMPTY: Self = Self { shift: 0, mask: 0 };

    #[inline]
    pub fn get(self, word: u64) -> u32 {
        (word >> self.shift) as u32 & self.mask
    }

    #[inline]
    pub fn holds(self, id: u32) -> bool {
        id <= self.mask
    }

    /// `id` in this field, and zeros elsewhere.
    #[inline]
    pub fn place(self, id: u32) -> u64 {
        u64::from(id) << self.shift
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.place(self.mask)
    }

    #[inline]
    fn set(self, word: u64, id: u32) -> Option<u64> {
        self.holds(id).then_some(word & !self.bits() | self.place(id))
    }
}

/// Which nodes of the tree the word holds, and where.
#[derive(Clone)]
pub(crate) struct Layout {
    cut: Vec<(usize, Field)>,
    /// By node; `None` off the cut.
    fields: Vec<Option<Field>>,
    /// The inner nodes on and below the cut, parents first.
    folded: Vec<usize>,
}

/// The words that are stored, which may have to be read several times.
pub(crate) trait Words: Iterator<Item = u64> + Clone {}

impl<I: Iterator<Item = u64> + Clone> Words for I {}

fn bits(count: usize) -> u32 {
    count.next_power_of_two().trailing_zeros()
}

impl Layout {
    /// A layout for the one word 0, which stands for the vector of zeros.
    pub fn new(tree: &Tree) -> Self {
        Self::with_widths(tree, tree.below(tree.parents.len() - 1).into_iter().map(|leaf| (leaf, 0)))
    }

    /// The first layout of a search, with the word of its first `vector`.
    pub fn for_initial(tree: &Tree, counts: &[usize], vector: &[u32]) -> (Self, u64) {
        let (mut layout, mut packer, mut zeros) = (Self::new(tree), Packer::new(tree), 0);
        loop {
            if let Some(word) = packer.pack_whole(&layout, vector) {
                return (layout, word);
            }
            let wider = layout.widened(tree, counts, [zeros].into_iter());
            zeros = wider.convert(tree, &layout, zeros);
            layout = wider;
        }
    }

    fn with_widths(tree: &Tree, widths: impl Iterator<Item = (usize, u32)>) -> Self {
        let (mut cut, mut fields, mut shift) = (Vec::new(), vec![None; tree.parents.len()], 0);
        for (node, width) in widths {
            let field = Field { shift, mask: ((1_u64 << width) - 1) as u32 };
            cut.push((node, field));
            fields[node] = Some(field);
            shift += width;
        }
        let mut folded: Vec<usize> = Vec::new();
        let mut todo: Vec<usize> = cut.iter().map(|(node, _)| *node).collect();
        while let Some(node) = todo.pop() {
            if let Some(inner) = node.checked_sub(tree.leaves) {
                folded.push(node);
                todo.extend(tree.children[inner]);
            }
        }
        Self { cut, fields, folded }
    }

    pub fn save(&self, writer: &mut Writer) {
        writer.put_all(self.cut.len(), self.cut.iter().map(|(node, field)| (node, field.mask.count_ones())));
    }

    pub fn restore(tree: &Tree, reader: &mut Reader) -> Option<Self> {
        let widths: Vec<(usize, u32)> = reader.get_all()?;
        let fits = widths.iter().all(|&(node, width)| node < tree.parents.len() && width <= u32::BITS)
            && widths.iter().map(|(_, width)| width).sum::<u32>() <= WORD_BITS;
        fits.then(|| Self::with_widths(tree, widths.into_iter()))
    }

    /// A layout with room for `counts` ids at the leaves, for the pairs so far, and for the `words` of this one.
    pub fn widened(&self, tree: &Tree, counts: &[usize], words: impl Words) -> Self {
        self.fitted(tree, self.cut.iter().map(|(node, _)| *node).collect(), counts, words)
    }

    /// The same from a `cut` that lies on or above this one, and whose pairs are interned.
    fn fitted(&self, tree: &Tree, mut cut: Vec<usize>, counts: &[usize], words: impl Words) -> Self {
        let needs = |node: usize| {
            bits(counts.get(node).copied().unwrap_or_else(|| tree.pairs[node - tree.leaves].len()))
        };
        let mut has_folded = false;
        loop {
            let spare = tree.tuning.word_bits.checked_sub(cut.iter().map(|node| needs(*node)).sum());
            let siblings = (1..cut.len()).filter(|&at| tree.parents[cut[at - 1]] == tree.parents[cut[at]]);
            let mut siblings: Vec<usize> = siblings.collect();
            let size = |at: &usize| needs(cut[at - 1]) + needs(cut[*at]);
            siblings.sort_by_key(size);
            let is_cheap = siblings.first().is_some_and(|at| size(at) <= CHEAP_PAIR_BITS);
            let slack = if is_cheap { CHEAP_SLACK_BITS } else { SLACK_BITS };
            if siblings.is_empty() || spare.is_some_and(|spare| !has_folded || spare >= slack) {
                break;
            }
            has_folded = true;
            siblings.truncate(cut.len().div_ceil(FIELDS_PER_FOLD));
            siblings.sort_unstable();
            let mut fresh = Vec::new();
            for at in siblings.into_iter().rev() {
                cut[at - 1] = tree.parents[cut.remove(at)];
                fresh.push(cut[at - 1]);
            }
            words.clone().for_each(|word| fresh.iter().for_each(|node| _ = self.id(tree, word, *node)));
        }
        let needed: Vec<u32> = cut.iter().map(|node| needs(*node)).collect();
        Self::with_widths(tree, cut.into_iter().zip(share_spare_bits(&needed, tree.tuning.word_bits)))
    }

    /// The same with each pair of ids in one field, where both are at leaves and few. `None` if there is no such pair.
    pub fn with_small_pairs(&self, tree: &Tree, counts: &[usize], words: impl Words) -> Option<Self> {
        let size = |leaf: &usize| counts.get(*leaf).filter(|_| self.is_unfolded(*leaf)).map(|it| bits(*it));
        let folded = |node: usize| {
            let parent = tree.parents[node];
            let children = tree.children.get(parent.wrapping_sub(tree.leaves));
            let size = children.and_then(|it| it.iter().map(size).sum::<Option<u32>>());
            if size.is_some_and(|it| it <= tree.tuning.small_pair_bits) { parent } else { node }
        };
        let mut cut: Vec<_> = self.cut.iter().map(|(node, _)| folded(*node)).collect();
        cut.dedup();
        (cut.len() < self.cut.len()).then(|| {
            words.clone().for_each(|word| cut.iter().for_each(|node| _ = self.id(tree, word, *node)));
            self.fitted(tree, cut, counts, words)
        })
    }

    /// The field that tells the id at this position of the vector.
    pub fn field(&self, tree: &Tree, at: usize) -> Field {
        let mut above = std::iter::successors(Some(at), |node| Some(tree.parents[*node]));
        above.find_map(|node| self.fields[node]).unwrap_or(Field::EMPTY)
    }

    /// Whether that field holds this id alone.
    pub fn is_unfolded(&self, at: usize) -> bool {
        self.fields[at].is_some()
    }

    /// The id in `word` of a node on or above the cut.
    fn id(&self, tree: &Tree, word: u64, node: usize) -> u32 {
        let children = || tree.children[node - tree.leaves].map(|child| self.id(tree, word, child));
        self.fields[node].map_or_else(|| tree.pair(node, children()), |field| field.get(word))
    }

    /// A word of `old` in this layout, which was widened from it with that word.
    pub fn convert(&self, tree: &Tree, old: &Self, word: u64) -> u64 {
        self.cut.iter().fold(0, |new, (node, field)| new | field.place(old.id(tree, word, *node)))
    }
}

/// The ids that are already many are the likeliest to become more, so they get most of the spare bits.
fn share_spare_bits(needed: &[u32], word_bits: u32) -> Vec<u32> {
    let mut widths = needed.to_vec();
    for _ in needed.iter().sum()..word_bits {
        // Highest averages, as for seats in a parliament. The factor keeps the quotients apart.
        let claim = |at: &usize| 64 * (2 * needed[*at] + 1) / (1 + widths[*at] - needed[*at]);
        if let Some(at) = (0..widths.len()).filter(|&at| widths[at] < u32::BITS).max_by_key(claim) {
            widths[at] += 1;
        }
    }
    widths
}

/// One thread's means to unpack a word, and to pack the vectors that differ a little from it.
pub(crate) struct Packer<'a> {
    tree: &'a Tree,
    /// The id of every node on and below the cut.
    ids: Vec<u32>,
    /// A node and the ids of its children, with the id of that pair.
    cache: Vec<([u32; 3], u32)>,
    /// While packing: the nodes whose ids were changed, each with the old one, and those that need a new one.
    undo: Vec<(usize, u32)>,
    dirty: Vec<usize>,
}

impl<'a> Packer<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let ids = vec![0; tree.parents.len()];
        Self { tree, ids, cache: Vec::new(), undo: Vec::new(), dirty: Vec::new() }
    }

    /// The vector that `word` stands for.
    #[inline]
    pub fn unpack(&mut self, layout: &Layout, word: u64) -> &[u32] {
        for &(node, field) in &layout.cut {
            self.ids[node] = field.get(word);
        }
        for &node in &layout.folded {
            let inner = node - self.tree.leaves;
            let [left, right] = self.tree.children[inner];
            [self.ids[left], self.ids[right]] = *self.tree.pairs[inner].get(self.ids[node]);
        }
        self.vector()
    }

    /// The vector that was last unpacked.
    #[inline]
    pub fn vector(&self) -> &[u32] {
        &self.ids[..self.tree.leaves]
    }

    /// `word`, which was last unpacked, with new ids at some positions; `None` if one does not fit the layout.
    #[inline]
    pub fn pack(&mut self, layout: &Layout, word: u64, changes: &[Update]) -> Option<u64> {
        let mut new = word;
        for &Update { at, id } in changes {
            let Some(field) = layout.fields[at as usize] else {
                return self.pack_folded(layout, word, changes);
            };
            new = field.set(new, id)?;
        }
        Some(new)
    }

    /// The word of any vector; `None` if an id does not fit the layout.
    #[inline]
    pub fn pack_whole(&mut self, layout: &Layout, vector: &[u32]) -> Option<u64> {
        self.ids[..vector.len()].copy_from_slice(vector);
        for &node in layout.folded.iter().rev() {
            self.ids[node] = self.pair(node);
        }
        layout.cut.iter().try_fold(0, |word, &(node, field)| field.set(word, self.ids[node]))
    }

    fn pack_folded(&mut self, layout: &Layout, word: u64, changes: &[Update]) -> Option<u64> {
        let mut new = Some(word);
        for &Update { at, id } in changes {
            self.change(layout, at as usize, id, &mut new);
        }
        // Children before parents, so that no half-changed pair is interned.
        while let Some(at) = (0..self.dirty.len()).min_by_key(|&at| self.dirty[at]) {
            let node = self.dirty.swap_remove(at);
            let id = self.pair(node);
            self.change(layout, node, id, &mut new);
        }
        while let Some((node, id)) = self.undo.pop() {
            self.ids[node] = id;
        }
        new
    }

    fn change(&mut self, layout: &Layout, node: usize, id: u32, word: &mut Option<u64>) {
        if let Some(field) = layout.fields[node] {
            *word = word.and_then(|word| field.set(word, id));
        } else if self.ids[node] != id {
            self.undo.push((node, std::mem::replace(&mut self.ids[node], id)));
            if !self.dirty.contains(&self.tree.parents[node]) {
                self.dirty.push(self.tree.parents[node]);
            }
        }
    }

    fn pair(&mut self, node: usize) -> u32 {
        let [left, right] = self.tree.children[node - self.tree.leaves].map(|child| self.ids[child]);
        if self.cache.is_empty() {
            // No inner node has the number 0, so these entries match nothing.
            self.cache = vec![([0; 3], 0); CACHED_PAIRS];
        }
        let key = [node as u32, left, right];
        let hash = key.iter().fold(0_u64, |hash, part| (hash ^ u64::from(*part)).wrapping_mul(GOLDEN));
        let (cached, id) = &mut self.cache[(hash >> 40) as usize % CACHED_PAIRS];
        if *cached != key {
            (*cached, *id) = (key, self.tree.pair(node, [left, right]));
        }
        *id
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(60))]

        /// The reference is a plain list of vectors.
        #[test]
        fn words_stand_for_their_vectors_through_every_widening(
            leaves in 1..40_usize,
            steps in prop::collection::vec((any::<usize>(), prop::collection::vec((any::<u32>(), 0..3000_u32), 1..4)), 1..200),
        ) {
            let mut tree = Tree::of_leaves(leaves, crate::Tuning::DEFAULT);
            tree.balanced((0..leaves).collect());
            let (mut layout, mut packer) = (Layout::new(&tree), Packer::new(&tree));
            let (mut words, mut vectors, mut counts) = (vec![0], vec![vec![0; leaves]], vec![1; leaves]);
            for (from, mut changes) in steps {
                let from = from % words.len();
                let mut vector = vectors[from].clone();
                for (at, id) in &mut changes {
                    *at %= leaves as u32;
                    vector[*at as usize] = *id;
                    counts[*at as usize] = counts[*at as usize].max(*id as usize + 1);
                }
                let changes: Vec<_> = changes.into_iter().map(|(at, id)| Update { at, id }).collect();
                let word = loop {
                    packer.unpack(&layout, words[from]);
                    if let Some(word) = packer.pack(&layout, words[from], &changes) {
                        break word;
                    }
                    let wider = layout.widened(&tree, &counts, words.iter().copied());
                    words.iter_mut().for_each(|word| *word = wider.convert(&tree, &layout, *word));
                    layout = wider;
                };
                prop_assert!(word >> WORD_BITS == 0);
                prop_assert_eq!(words.iter().position(|it| *it == word), vectors.iter().position(|it| *it == vector));
                words.push(word);
                vectors.push(vector);
            }
            for (word, vector) in words.into_iter().zip(vectors) {
                prop_assert_eq!(packer.pack_whole(&layout, &vector), Some(word));
                prop_assert_eq!(packer.unpack(&layout, word), vector);
            }
        }
    }
}
