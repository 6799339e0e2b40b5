//! All chance in a generated system.

use std::cell::Cell;

/// SplitMix64, written out so that no upgrade of a library changes what a seed means.
pub(super) struct Random(Cell<u64>);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Cell::new(seed))
    }

    pub fn below(&self, count: usize) -> usize {
        self.0.set(self.0.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
        let mix = |word: u64, shift: u32, factor: u64| (word ^ word >> shift).wrapping_mul(factor);
        let word = mix(mix(self.0.get(), 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb);
        ((word ^ word >> 31) % count as u64) as usize
    }

    pub fn between(&self, least: usize, most: usize) -> usize {
        least + self.below(most - least + 1)
    }

    pub fn percent(&self, chance: usize) -> bool {
        self.below(100) < chance
    }

    /// Keeps each item by its own chance in a hundred.
    pub fn each_by_chance<T>(&self, items: impl IntoIterator<Item = (usize, T)>) -> Vec<T> {
        items.into_iter().filter(|(chance, _)| self.percent(*chance)).map(|(_, item)| item).collect()
    }

    pub fn pick<T: Copy>(&self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    pub fn any<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    /// Between `least` and `most` things.
    pub fn several<T>(&self, least: usize, most: usize, make: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.between(least, most)).map(make).collect()
    }

    /// Draws numbers below `choices` until `attempt` makes something of one.
    pub fn until<T>(&self, choices: usize, attempt: impl Fn(usize) -> Option<T>) -> T {
        loop {
            if let Some(made) = attempt(self.below(choices)) {
                return made;
            }
        }
    }
}
