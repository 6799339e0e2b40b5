//! Successors that are looked up together, so that they wait for memory only once.

use std::hash::BuildHasher;

use rustc_hash::FxSeededState;

use crate::store::{GOLDEN, Link, Table};

/// The size of [`Batch::recent`], in bits. It fits the second-level cache.
const RECENT_BITS: u32 = 15;

/// How many cache lines are scanned for each word. The few whose lines were all full are left to the insertion.
const ROUNDS: usize = 2;

/// A successor, and the edge that leads to it.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub word: u64,
    pub link: Link,
    /// The cell of the table at which its search goes on.
    pub home: usize,
}

#[derive(Default)]
pub(super) struct Batch {
    pub candidates: Vec<Candidate>,
    /// Some words that have been looked up. Independent steps lead to the same state in either order, and mostly
    /// soon after each other.
    recent: Vec<u64>,
}

impl Batch {
    #[inline]
    pub fn add(&mut self, word: u64, link: Link) {
        self.candidates.push(Candidate { word, link, home: 0 });
    }

    /// Must be called when words have changed their meaning.
    pub fn forget(&mut self) {
        self.recent.clear();
    }

    /// Half of all seeds prefer the same units and choices in every state, which drives a counter to its end.
    /// The others choose anew each time.
    pub fn shuffle(&mut self, seed: u64) {
        let hasher = FxSeededState::with_seed(seed.wrapping_mul(GOLDEN) as usize);
        let mixed = |it: u64| hasher.hash_one(hasher.hash_one(it));
        let key = |Link { parent, code }| (parent, mixed(mixed(code) ^ (seed % 2 * parent)));
        self.candidates.sort_unstable_by_key(|it| key(it.link));
    }

    /// Drops those that this thread has lately looked up. The caller must look up the others.
    #[inline(never)]
    pub fn drop_recent(&mut self) {
        if self.recent.is_empty() {
            // No word has all bits set.
            self.recent.resize(1 << RECENT_BITS, u64::MAX);
        }
        let recent = &mut self.recent[..1 << RECENT_BITS];
        keep(&mut self.candidates, |it| {
            let at = it.word.wrapping_mul(GOLDEN) >> (u64::BITS - RECENT_BITS);
            std::mem::replace(&mut recent[at as usize], it.word) != it.word
        });
    }

    /// Adds them to `table`, and keeps those that were new. Nothing else is written meanwhile, since each
    /// compare-and-swap waits for all earlier writes.
    #[inline]
    pub fn insert(&mut self, table: &Table, is_shared: bool) {
        self.drop_known(table);
        keep(&mut self.candidates, |it| table.insert(it.word, it.home, is_shared));
    }

    /// Drops most of those that are in `table`, and brings the others to their first free cell or near it.
    #[inline(never)]
    fn drop_known(&mut self, table: &Table) {
        for candidate in &mut self.candidates {
            candidate.home = table.home(candidate.word);
            table.prefetch(candidate.home);
        }
        for _ in 0..ROUNDS {
            keep(&mut self.candidates, |it| {
                let (is_known, next) = table.probe(it.word, it.home);
                table.prefetch(if is_known { it.home } else { next });
                it.home = next;
                !is_known
            });
        }
    }
}

/// `Vec::retain_mut` without its branch, which could not be predicted here.
#[inline(always)]
fn keep(candidates: &mut Vec<Candidate>, mut is_kept: impl FnMut(&mut Candidate) -> bool) {
    let (all, mut kept) = (&mut candidates[..], 0);
    for at in 0..all.len() {
        let mut candidate = all[at];
        let is_kept = is_kept(&mut candidate);
        all[kept] = candidate;
        kept += usize::from(is_kept);
    }
    candidates.truncate(kept);
}
