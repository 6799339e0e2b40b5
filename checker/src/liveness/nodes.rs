//! Numbers for words: a list of the words, and an open-addressed table of positions in it.

use common::{Budget, Stop};
use memmap2::MmapMut;

use super::graph::Node;

const FIRST_BITS: u32 = 10;

/// What a cell of the table costs in all, with its share of the words and of a search's stacks.
const BYTES_PER_CELL: u64 = 24;

pub(super) struct Nodes {
    /// Eight bytes for each node.
    words: MmapMut,
    /// Four bytes each: 0, or one more than a node in the low `bits`, and part of its hash above.
    cells: MmapMut,
    bits: u32,
    count: usize,
}

fn pages(bytes: usize) -> Result<MmapMut, Stop> {
    let map = MmapMut::map_anon(bytes).or(Err(Stop::Memory))?;
    // Nearly every probe would otherwise miss the TLB as well as the cache.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

#[inline]
fn hash(word: u64) -> u64 {
    let mixed = word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl Nodes {
    pub fn new() -> Result<Self, Stop> {
        Ok(Self {
            words: pages(8 << FIRST_BITS)?,
            cells: pages(4 << FIRST_BITS)?,
            bits: FIRST_BITS,
            count: 0,
        })
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn word(&self, node: Node) -> u64 {
        u64::from_ne_bytes(self.words.as_chunks().0[node as usize])
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        (0..self.count as Node).map(|node| self.word(node))
    }

    #[inline]
    fn cell(&self, at: usize) -> u32 {
        u32::from_ne_bytes(self.cells.as_chunks().0[at])
    }

    #[inline]
    fn mask(&self) -> u32 {
        u32::MAX >> (u32::BITS - self.bits)
    }

    /// Where the search for `word` begins, and the bits that its cell has above the node.
    #[inline]
    fn home(&self, word: u64) -> (usize, u32) {
        let hash = hash(word);
        ((hash >> (u64::BITS - self.bits)) as usize, hash as u32 & !self.mask())
    }

    /// Loads the cells of `words` and their nodes without a branch in between, so that they wait for memory together.
    #[inline]
    pub fn warm(&self, words: &[u64]) {
        let node = |word: &u64| (self.cell(self.home(*word).0) & self.mask()).saturating_sub(1);
        std::hint::black_box(words.iter().fold(0, |all, word| all ^ self.word(node(word))));
    }

    /// Makes room for `more` words.
    #[inline]
    pub fn reserve(&mut self, more: usize, budget: &dyn Budget) -> Result<(), Stop> {
        while self.count + more > (3 << self.bits) / 4 {
            if self.bits == u32::BITS || !budget.admits(BYTES_PER_CELL << self.bits) {
                return Err(Stop::Memory);
            }
            let mut words = pages(16 << self.bits)?;
            words[..8 * self.count].copy_from_slice(&self.words[..8 * self.count]);
            self.words = words;
            self.index(self.bits + 1)?;
        }
        Ok(())
    }

    /// The node of `word`, which is the next number if the word is new. There must be room.
    #[inline]
    pub fn intern(&mut self, word: u64) -> Node {
        let ((mut at, tag), mask) = (self.home(word), self.mask());
        loop {
            match self.cell(at) {
                0 => break,
                cell if cell & !mask == tag && self.word((cell & mask) - 1) == word => {
                    return (cell & mask) - 1;
                }
                _ => at = (at + 1) & mask as usize,
            }
        }
        self.words.as_chunks_mut().0[self.count] = word.to_ne_bytes();
        self.count += 1;
        self.cells.as_chunks_mut().0[at] = (tag | self.count as u32).to_ne_bytes();
        self.count as Node - 1
    }

    /// Gives every node another word.
    pub fn convert(&mut self, convert: impl Fn(u64) -> u64) -> Result<(), Stop> {
        for word in &mut self.words.as_chunks_mut().0[..self.count] {
            *word = convert(u64::from_ne_bytes(*word)).to_ne_bytes();
        }
        self.index(self.bits)
    }

    fn index(&mut self, bits: u32) -> Result<(), Stop> {
        (self.cells, self.bits) = (pages(4 << bits)?, bits);
        for node in 0..self.count as Node {
            let (mut at, tag) = self.home(self.word(node));
            while self.cell(at) != 0 {
                at = (at + 1) & self.mask() as usize;
            }
            self.cells.as_chunks_mut().0[at] = (tag | (node + 1)).to_ne_bytes();
        }
        Ok(())
    }
}
