//! Sets that number their keys from 0, in the order of insertion.

use common::{Budget, Stop};
use memmap2::MmapMut;

use super::{hash, pages};

/// For keys of any type.
pub(crate) type Numbered<K> = indexmap::IndexSet<K, rustc_hash::FxBuildHasher>;

/// The first table fills a page.
const FIRST_BITS: u32 = 10;

/// What a cell of the table costs in all, with its share of the words and of a search's stacks.
const BYTES_PER_CELL: u64 = 24;

/// For packed states, in half the room of a [`Numbered`]: a list of the words, and an open-addressed table of
/// positions in it.
pub(crate) struct NumberedWords {
    /// Eight bytes for each word.
    words: MmapMut,
    /// Four bytes each: 0, or one more than a number in the low `bits`, and part of the word's hash above.
    cells: MmapMut,
    bits: u32,
    count: usize,
}

fn zeros(bytes: usize) -> Result<MmapMut, Stop> {
    pages::map(bytes).ok_or(Stop::Memory)
}

impl NumberedWords {
    pub fn new() -> Result<Self, Stop> {
        let (words, cells) = (zeros(8 << FIRST_BITS)?, zeros(4 << FIRST_BITS)?);
        Ok(Self { words, cells, bits: FIRST_BITS, count: 0 })
    }

    pub fn len(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn word(&self, number: u32) -> u64 {
        u64::from_ne_bytes(self.words.as_chunks().0[number as usize])
    }

    pub fn words(&self) -> impl Iterator<Item = u64> + Clone {
        (0..self.count as u32).map(|number| self.word(number))
    }

    #[inline]
    fn cell(&self, at: usize) -> u32 {
        u32::from_ne_bytes(self.cells.as_chunks().0[at])
    }

    #[inline]
    fn mask(&self) -> u32 {
        u32::MAX >> (u32::BITS - self.bits)
    }

    /// Where the search for `word` begins, and the bits that its cell has above the number.
    #[inline]
    fn home(&self, word: u64) -> (usize, u32) {
        let hash = hash(word);
        ((hash >> (u64::BITS - self.bits)) as usize, hash as u32 & !self.mask())
    }

    /// Loads what the look-ups of `words` need without a branch in between, so that they wait for memory together.
    #[inline]
    pub fn prefetch(&self, words: &[u64]) {
        let number = |word: &u64| (self.cell(self.home(*word).0) & self.mask()).saturating_sub(1);
        std::hint::black_box(words.iter().fold(0, |all, word| all ^ self.word(number(word))));
    }

    /// Makes room for `more` words. The table doubles when it is three quarters full.
    #[inline]
    pub fn reserve(&mut self, more: usize, budget: &dyn Budget) -> Result<(), Stop> {
        while self.count + more > (3 << self.bits) / 4 {
            if self.bits == u32::BITS || !budget.admits(BYTES_PER_CELL << self.bits) {
                return Err(Stop::Memory);
            }
            let mut words = zeros(16 << self.bits)?;
            words[..8 * self.count].copy_from_slice(&self.words[..8 * self.count]);
            self.words = words;
            self.rehash(self.bits + 1)?;
        }
        Ok(())
    }

    /// The number of `word`, which is the next one if the word is new. There must be room.
    #[inline]
    pub fn insert(&mut self, word: u64) -> u32 {
        let ((mut at, tag), mask) = (self.home(word), self.mask());
        while let cell @ 1.. = self.cell(at) {
            if cell & !mask == tag && self.word((cell & mask) - 1) == word {
                return (cell & mask) - 1;
            }
            at = (at + 1) & mask as usize;
        }
        self.words.as_chunks_mut().0[self.count] = word.to_ne_bytes();
        self.count += 1;
        self.cells.as_chunks_mut().0[at] = (tag | self.count as u32).to_ne_bytes();
        self.count as u32 - 1
    }

    /// Gives every number another word.
    pub fn convert(&mut self, convert: impl Fn(u64) -> u64) -> Result<(), Stop> {
        for word in &mut self.words.as_chunks_mut().0[..self.count] {
            *word = convert(u64::from_ne_bytes(*word)).to_ne_bytes();
        }
        self.rehash(self.bits)
    }

    /// Inserts the words into an empty table, where each gets its number again.
    fn rehash(&mut self, bits: u32) -> Result<(), Stop> {
        (self.cells, self.bits) = (zeros(4 << bits)?, bits);
        for number in 0..std::mem::take(&mut self.count) as u32 {
            self.insert(self.word(number));
        }
        Ok(())
    }
}
