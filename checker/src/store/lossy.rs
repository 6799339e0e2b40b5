//! Sets of visited states that keep only a little of each state's hash, and so may take a new state for a known one.

use std::sync::atomic::Ordering::Relaxed;

use super::pages::Pages;
use super::{GOLDEN, Reader, Writer};
use crate::{Coverage, Storage};

/// How many bits a state sets in a bitstate table. They lie in one cell, so that one load finds them all.
const BITS: u32 = 3;

/// How full a table of fingerprints may get before probing gets slow. A cell holds two.
const MAX_LOAD: f64 = 0.9;

pub(crate) struct Lossy {
    pages: Pages,
    is_bitstate: bool,
}

/// A state's first cell, and the bits of its digest that did not choose the cell.
pub(crate) struct Location {
    home: usize,
    rest: u64,
}

/// A hash of a vector of ids, which unlike its word stays the same when the layout changes.
#[inline]
pub(crate) fn digest(vector: &[u32]) -> u128 {
    let fold = |a: u64, b: u64| {
        let product = u128::from(a) * u128::from(b);
        product as u64 ^ (product >> 64) as u64
    };
    let (mut high, mut low) = (0x243f_6a88_85a3_08d3, 0x1319_8a2e_0370_7344);
    for id in vector {
        high = fold(high ^ u64::from(*id), GOLDEN);
        low = fold(low ^ u64::from(*id), 0xd6e8_feb8_6659_fd93);
    }
    u128::from(fold(high, 0xa409_3822_299f_31d1)) << 64 | u128::from(fold(low, 0xbe54_66cf_34e9_0c6d))
}

impl Lossy {
    /// An empty set in so many bytes, unless the system refuses them.
    pub fn new(storage: Storage, bytes: usize) -> Option<Self> {
        Some(Self { pages: Pages::new((bytes / 8).max(1))?, is_bitstate: storage == Storage::Bitstate })
    }

    /// The bytes that it takes.
    pub fn bytes(&self) -> usize {
        size_of_val(self.pages.cells())
    }

    pub fn save(&self, writer: &mut Writer) {
        let cells = self.pages.cells();
        writer.put_all(cells.len(), cells.iter().map(|cell| cell.load(Relaxed)));
    }

    /// Fills a set of the same size as the one that was saved.
    pub fn restore(&self, reader: &mut Reader) -> Option<()> {
        reader.each(|at, bits| self.pages.cells().get(at).map(|cell| cell.store(bits, Relaxed)).is_some())
    }

    /// How many states may be added in all. The caller keeps to this.
    pub fn room(&self) -> usize {
        let fingerprints = 2 * self.pages.cells().len();
        if self.is_bitstate { usize::MAX } else { (MAX_LOAD * fingerprints as f64) as usize }
    }

    /// Where a state with this digest belongs. Its cell is prefetched.
    #[inline]
    pub fn locate(&self, digest: u128) -> Location {
        let home = (((digest >> 64) * self.pages.cells().len() as u128) >> 64) as usize;
        self.pages.prefetch(home);
        Location { home, rest: digest as u64 }
    }

    /// Adds a state, and returns whether it is surely new.
    #[inline]
    pub fn insert(&self, Location { home, rest }: Location) -> bool {
        let (cells, mut at) = (self.pages.cells(), home);
        if self.is_bitstate {
            let bits = (0..BITS).fold(0, |bits, nth| bits | 1 << (rest >> (6 * nth) & 63));
            return cells[at].load(Relaxed) & bits != bits
                && cells[at].fetch_or(bits, Relaxed) & bits != bits;
        }
        let fingerprint = (rest >> 32).max(1);
        loop {
            let cell = cells[at].load(Relaxed);
            if cell >> 32 == fingerprint || cell & 0xffff_ffff == fingerprint {
                return false;
            } else if cell >> 32 != 0 {
                at = if at + 1 == cells.len() { 0 } else { at + 1 };
            } else if cells[at].compare_exchange(cell, cell << 32 | fingerprint, Relaxed, Relaxed).is_ok() {
                return true;
            }
        }
    }

    /// What is likely to have been missed while the states from `first` to `states` were added.
    pub fn coverage(&self, first: u64, states: u64) -> Coverage {
        // The chance of a mistake rises as the set fills, so it is integrated in parts.
        const PARTS: u32 = 64;
        let (cells, share) = (self.pages.cells().len() as f64, (states - first) as f64 / f64::from(PARTS));
        let part = |nth: u32| {
            let chance =
                self.chance_of_mistake((first as f64 + share * (f64::from(nth) + 0.5)) / cells).min(0.999);
            share * chance / (1.0 - chance)
        };
        Coverage { hash_factor: 64.0 * cells / states as f64, missed: (0..PARTS).map(part).sum() }
    }

    /// The chance that a new state is taken for a known one, with so many states in each cell.
    fn chance_of_mistake(&self, density: f64) -> f64 {
        if !self.is_bitstate {
            // Knuth's count of the entries that a search in vain passes, under linear probing.
            let passed = (1.0 + (1.0 - density / 2.0).powi(-2)) / 2.0;
            return passed / f64::from(u32::MAX);
        }
        // The sum, over the number of states in a cell, of the chance that all bits of the new one are set.
        let mut poisson = (-density).exp();
        let term = |count: i32| {
            let ones = 1.0 - (63.0_f64 / 64.0).powi(BITS as i32 * count);
            let next = poisson * density / f64::from(count + 1);
            std::mem::replace(&mut poisson, next) * ones.powi(BITS as i32)
        };
        (0..256).map(term).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Four threads add the same 200,000 vectors. Returns how many were new to one of them.
    fn fill(set: &Lossy) -> u64 {
        let vectors = || (0..200_000).map(|n| [n % 7, n / 7 % 100, n / 700]);
        let add = || vectors().filter(|it| set.insert(set.locate(digest(it)))).count() as u64;
        let added =
            std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(add)).map(|it| it.join().unwrap()));
        added.iter().sum()
    }

    #[test]
    fn each_fingerprint_is_new_to_exactly_one_thread() {
        let set = Lossy::new(Storage::Compact, 1_000_000).unwrap();
        assert!(set.room() >= 200_000);
        assert_eq!(fill(&set), 200_000);
        assert!(set.coverage(0, 200_000).missed < 0.01);
    }

    #[test]
    fn bitstate_misses_about_as_much_as_it_estimates() {
        let set = Lossy::new(Storage::Bitstate, 200_000).unwrap();
        let found = fill(&set);
        let (missed, coverage) = ((200_000 - found) as f64, set.coverage(0, found));
        assert!((0.8..1.25).contains(&(coverage.missed / missed)), "{missed} against {coverage:?}");
        assert!((8.0..8.3).contains(&coverage.hash_factor));
    }
}
