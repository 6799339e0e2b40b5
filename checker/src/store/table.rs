//! The set of visited states: words in one open-addressed table that all threads share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::pages::{HUGE_PAGE, LINE, Pages};
use crate::pool::Pool;

/// Set in every cell that holds a word.
const TAKEN: u64 = 1 << 63;

/// How many cells are moved to a new table together, so that they wait for memory only once.
const DRAIN_BATCH: usize = 512;

pub(crate) struct Table(Pages);

impl Table {
    /// An empty table, unless the system refuses the memory.
    pub fn new(capacity: usize) -> Option<Self> {
        Pages::new(capacity.checked_next_multiple_of(LINE)?).map(Self)
    }

    #[inline]
    pub fn capacity(&self) -> usize {
        self.cells().len()
    }

    /// How many words it may hold before probing gets slow. The caller keeps to this.
    pub fn room(&self) -> usize {
        self.capacity() / 5 * 4
    }

    /// The least capacity with room for so many words.
    pub fn capacity_for(words: usize) -> usize {
        words.div_ceil(4) * 5
    }

    pub fn bytes(capacity: usize) -> u64 {
        (capacity * size_of::<u64>()) as u64
    }

    #[inline]
    fn cells(&self) -> &[AtomicU64] {
        self.0.cells()
    }

    /// Where the search for `word` begins, at the start of a cache line. Homes keep their order when the table grows.
    #[inline]
    pub fn home(&self, word: u64) -> usize {
        ((u128::from(super::hash(word)) * self.capacity() as u128) >> 64) as usize & !(LINE - 1)
    }

    /// Starts to load a cell.
    #[inline]
    pub fn prefetch(&self, home: usize) {
        self.0.prefetch(home);
    }

    /// Whether `word` is in the cache line of the cell `at`, and else the cell at which the search goes on.
    #[inline]
    pub fn probe(&self, word: u64, at: usize) -> (bool, usize) {
        let (is_found, taken) = self.0.scan(at / LINE, word | TAKEN);
        let next = at / LINE * LINE + taken;
        (is_found, if next == self.capacity() { 0 } else { next })
    }

    /// Adds a word of 63 bits, and returns whether it is new. Without `is_shared`, no other thread may be adding.
    #[inline]
    pub fn insert(&self, word: u64, home: usize, is_shared: bool) -> bool {
        let (cells, wanted, mut at) = (self.cells(), word | TAKEN, home);
        loop {
            let mut found = cells[at].load(Relaxed);
            if found == 0 && !is_shared {
                cells[at].store(wanted, Relaxed);
                return true;
            }
            if found == 0 {
                let Err(other) = cells[at].compare_exchange(0, wanted, Relaxed, Relaxed) else { return true };
                found = other;
            }
            if found == wanted {
                return false;
            }
            at = if at + 1 == cells.len() { 0 } else { at + 1 };
        }
    }

    pub fn words(&self) -> impl Iterator<Item = u64> + Clone {
        self.cells().iter().map(|cell| cell.load(Relaxed)).filter(|cell| *cell != 0).map(|cell| cell ^ TAKEN)
    }

    /// Moves every word to `new`, through `convert`, a `stripe` of cells at a time. Memory is given back on the way,
    /// so that plain growth, which fills the new table in order, never needs both tables whole.
    pub fn drain_into(self, new: &Self, pool: &Pool, stripe: usize, convert: impl Fn(u64) -> u64 + Sync) {
        let threads = (self.capacity() / stripe).clamp(1, pool.threads());
        let next = AtomicUsize::new(0);
        pool.for_each(0..threads, |_| {
            let mut batch = [(0, 0); DRAIN_BATCH];
            let starts = std::iter::repeat_with(|| next.fetch_add(stripe, Relaxed));
            for start in starts.take_while(|start| *start < self.capacity()) {
                let range = start..self.capacity().min(start + stripe);
                for cells in self.cells()[range.clone()].chunks(batch.len()) {
                    let mut count = 0;
                    for cell in cells.iter().map(|cell| cell.load(Relaxed)) {
                        batch[count].0 = cell ^ TAKEN;
                        count += usize::from(cell != 0);
                    }
                    for (word, home) in &mut batch[..count] {
                        *word = convert(*word);
                        *home = new.home(*word);
                        new.prefetch(*home);
                    }
                    // Neighbours share a cache line, which is slow to scan just after a store to it.
                    for first in 0..LINE.min(count) {
                        for &(word, home) in batch[first..count].iter().step_by(LINE) {
                            new.insert(word, new.probe(word, home).1, threads > 1);
                        }
                    }
                }
                // Part of a page cannot be given back without the cells of other stripes.
                if stripe.is_multiple_of(HUGE_PAGE) {
                    self.0.release(range);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_word_is_new_to_exactly_one_thread_and_survives_growth() {
        let table = Table::new(400_000).unwrap();
        let words = || (0..300_000_u64).map(|n| (n * n) % 1_000_003);
        let add = || words().filter(|&word| table.insert(word, table.home(word), true)).count();
        let added =
            std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(add)).map(|it| it.join().unwrap()));
        let expected: BTreeSet<u64> = words().collect();
        assert_eq!(added.iter().sum::<usize>(), expected.len());
        let larger = Table::new(900_000).unwrap();
        table.drain_into(&larger, &Pool::new(1), HUGE_PAGE, |word| word);
        assert_eq!(larger.words().count(), expected.len());
        assert_eq!(larger.words().collect::<BTreeSet<_>>(), expected);
    }
}
