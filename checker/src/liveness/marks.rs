//! What a step leaves undone.

use fixedbitset::FixedBitSet;

/// A set of duties by number. A cycle neglects those that all its steps leave undone, so it owes their intersection.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    low: u64,
    /// The duties from 64 on, which few systems have.
    high: Option<Box<FixedBitSet>>,
}

const LOW: usize = u64::BITS as usize;

impl Marks {
    #[inline]
    pub fn has(&self, duty: usize) -> bool {
        match duty.checked_sub(LOW) {
            None => self.low >> duty & 1 == 1,
            Some(at) => self.high.as_ref().is_some_and(|high| high.contains(at)),
        }
    }

    #[inline]
    pub fn add(&mut self, duty: usize) {
        match duty.checked_sub(LOW) {
            None => self.low |= 1 << duty,
            Some(at) => self.high.get_or_insert_default().grow_and_insert(at),
        }
    }

    #[inline]
    pub fn remove(&mut self, duty: usize) {
        match (duty.checked_sub(LOW), &mut self.high) {
            (None, _) => self.low &= !(1 << duty),
            (Some(at), Some(high)) if at < high.len() => high.remove(at),
            _ => {}
        }
    }

    /// Keeps what `other` owes as well.
    #[inline]
    pub fn intersect(&mut self, other: &Self) {
        self.low &= other.low;
        match (&mut self.high, &other.high) {
            (None, _) => {}
            (Some(own), Some(others)) if !own.is_disjoint(others) => own.intersect_with(others),
            (own, _) => *own = None,
        }
    }

    /// The lowest duty from `first` on, which must be below 64.
    #[inline]
    pub fn first_from(&self, first: usize) -> Option<usize> {
        match self.low >> first {
            0 => Some(LOW + self.high.as_ref()?.minimum()?),
            rest => Some(first + rest.trailing_zeros() as usize),
        }
    }
}

impl FromIterator<usize> for Marks {
    fn from_iter<I: IntoIterator<Item = usize>>(duties: I) -> Self {
        let mut marks = Self::default();
        duties.into_iter().for_each(|duty| marks.add(duty));
        marks
    }
}
