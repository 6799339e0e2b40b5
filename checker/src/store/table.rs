//! The set of visited states: words in one open-addressed table that all threads share.

#![expect(unsafe_code, reason = "the table lives in mapped pages, and is prefetched")]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::MmapMut;

const CELL: usize = size_of::<u64>();

/// The size of a huge page, and how much of an old table is given back at a time.
const STRIDE: usize = 2 << 20;

/// The cells of one cache line. A word's search begins at the first of them.
const BUCKET: usize = 8;

/// Set in every cell that holds a word.
const TAKEN: u64 = 1 << 63;

pub(crate) struct Table {
    map: MmapMut,
    /// The start of `map`, taken while it was borrowed mutably.
    cells: std::ptr::NonNull<AtomicU64>,
    capacity: usize,
}

// SAFETY: `cells` points into `map`, which the table owns, and the cells are only accessed atomically.
unsafe impl Send for Table {}
// SAFETY: as above.
unsafe impl Sync for Table {}

impl Table {
    /// An empty table, unless the system refuses the memory. Pages are taken only as they are touched.
    pub fn new(capacity: usize) -> Option<Self> {
        let bytes = capacity.checked_next_multiple_of(BUCKET)?.checked_mul(CELL)?;
        let bytes = if bytes < STRIDE { bytes } else { bytes.next_multiple_of(STRIDE) };
        let mut map = MmapMut::map_anon(bytes).ok()?;
        // Nearly every probe would otherwise miss the TLB as well as the cache.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Self { cells: std::ptr::NonNull::new(map.as_mut_ptr().cast())?, map, capacity: bytes / CELL })
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// How many words a table may hold before probing gets slow. The caller keeps to this.
    pub fn room(capacity: usize) -> usize {
        capacity / 4 * 3
    }

    pub fn bytes(capacity: usize) -> u64 {
        (capacity * CELL) as u64
    }

    #[inline]
    fn cells(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned, zeroed, this long, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.cells.as_ptr(), self.capacity) }
    }

    /// Where the search for `word` begins. Homes keep their order when the table grows.
    #[inline]
    pub fn home(&self, word: u64) -> usize {
        let mixed = word.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
        ((u128::from(hash) * self.capacity as u128) >> 64) as usize & !(BUCKET - 1)
    }

    /// Starts to load a cell, so that a batch of probes waits for memory only once.
    #[inline]
    pub fn prefetch(&self, home: usize) {
        let address = self.cells.as_ptr().wrapping_add(home);
        // SAFETY: a prefetch has no effect but on the cache, whatever the address.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
        }
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        let _ = address;
    }

    /// Whether `word` is in its home bucket, and else the cell at which [`Self::insert`] may go on.
    /// This has no branch that depends on the cells, so a batch of probes does not stall on wrong guesses.
    #[inline]
    pub fn probe(&self, word: u64, home: usize) -> (bool, usize) {
        let (mut is_found, mut free) = (false, 1_u32 << BUCKET);
        for (at, cell) in self.cells()[home..home + BUCKET].iter().enumerate() {
            let found = cell.load(Relaxed);
            is_found |= found == word | TAKEN;
            free |= u32::from(found == 0) << at;
        }
        let next = home + free.trailing_zeros() as usize;
        (is_found, if next == self.capacity { 0 } else { next })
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

    pub fn words(&self) -> impl Iterator<Item = u64> {
        taken(self.cells())
    }

    /// Moves every word to `new`, through `convert`. Memory is given back on the way, so that plain growth,
    /// which fills the new table in order, never needs both tables whole.
    pub fn drain_into(self, new: &Self, mut convert: impl FnMut(u64) -> u64) {
        let mut batch = Vec::new();
        for (stride, cells) in self.cells().chunks(STRIDE / CELL).enumerate() {
            for cells in cells.chunks(64) {
                batch.extend(taken(cells).map(&mut convert).map(|word| (word, new.home(word))));
                batch.iter().for_each(|&(_, home)| new.prefetch(home));
                batch.drain(..).for_each(|(word, home)| _ = new.insert(word, new.probe(word, home).1, false));
            }
            // SAFETY: these cells read as zero afterwards, and nothing reads them again: `self` is owned here.
            #[cfg(unix)]
            let _ = unsafe {
                self.map.unchecked_advise_range(
                    memmap2::UncheckedAdvice::DontNeed,
                    stride * STRIDE,
                    size_of_val(cells),
                )
            };
        }
    }
}

fn taken(cells: &[AtomicU64]) -> impl Iterator<Item = u64> {
    cells.iter().map(|cell| cell.load(Relaxed)).filter(|cell| *cell != 0).map(|cell| cell ^ TAKEN)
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
        let added: usize =
            std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(add)).map(|it| it.join().unwrap()))
                .iter()
                .sum();
        let expected: BTreeSet<u64> = words().collect();
        assert_eq!(added, expected.len());
        let larger = Table::new(900_000).unwrap();
        table.drain_into(&larger, |word| word);
        assert_eq!(larger.words().count(), expected.len());
        assert_eq!(larger.words().collect::<BTreeSet<_>>(), expected);
    }
}
