//! The acceptance and fairness marks of an edge.

use fixedbitset::FixedBitSet;

/// A set of marks by number. An edge has the mark of each condition that it does *not* satisfy, so the marks of a cycle
/// are the intersection of those of its edges, and a fair accepting cycle has none.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    low: u64,
    /// The marks from 64 on, which few systems have.
    high: Option<Box<FixedBitSet>>,
}

const LOW: usize = u64::BITS as usize;

impl Marks {
    #[inline]
    pub fn has(&self, mark: usize) -> bool {
        match mark.checked_sub(LOW) {
            None => self.low >> mark & 1 == 1,
            Some(at) => self.high.as_ref().is_some_and(|high| high.contains(at)),
        }
    }

    #[inline]
    pub fn add(&mut self, mark: usize) {
        match mark.checked_sub(LOW) {
            None => self.low |= 1 << mark,
            Some(at) => self.high.get_or_insert_default().grow_and_insert(at),
        }
    }

    #[inline]
    pub fn remove(&mut self, mark: usize) {
        match (mark.checked_sub(LOW), &mut self.high) {
            (None, _) => self.low &= !(1 << mark),
            (Some(at), Some(high)) if at < high.len() => high.remove(at),
            _ => {}
        }
    }

    /// Keeps the marks that `other` has as well.
    #[inline]
    pub fn intersect(&mut self, other: &Self) {
        self.low &= other.low;
        match (&mut self.high, &other.high) {
            (None, _) => {}
            (Some(own), Some(others)) if !own.is_disjoint(others) => own.intersect_with(others),
            (own, _) => *own = None,
        }
    }

    /// The lowest mark from `first` on, which must be below 64.
    #[inline]
    pub fn first_from(&self, first: usize) -> Option<usize> {
        match self.low >> first {
            0 => Some(LOW + self.high.as_ref()?.minimum()?),
            rest => Some(first + rest.trailing_zeros() as usize),
        }
    }
}

impl FromIterator<usize> for Marks {
    fn from_iter<I: IntoIterator<Item = usize>>(all: I) -> Self {
        let mut marks = Self::default();
        all.into_iter().for_each(|mark| marks.add(mark));
        marks
    }
}
