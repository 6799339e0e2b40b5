//! The truth of a formula on one run, straight from the definitions.

use crate::Formula;

/// A run that repeats from some point on.
#[derive(Clone, Debug)]
pub struct Lasso {
    /// The atoms that are true in each state, a bit for each. There is at least one state.
    pub letters: Vec<u64>,
    /// The position of the state that follows the last one.
    pub loop_start: usize,
}

impl Lasso {
    /// Whether `formula` is true of the run.
    pub fn satisfies(&self, formula: &Formula) -> bool {
        self.holds(formula, 0)
    }

    /// The position after `at`.
    pub fn next(&self, at: usize) -> usize {
        if at + 1 < self.letters.len() { at + 1 } else { self.loop_start }
    }

    pub(super) fn holds(&self, formula: &Formula, at: usize) -> bool {
        let mut future = std::iter::successors(Some(at), |at| Some(self.next(*at))).take(self.letters.len());
        match formula {
            Formula::Constant(truth) => *truth,
            Formula::Atom(atom) => self.letters[at] >> atom.0 & 1 == 1,
            Formula::Not(a) => !self.holds(a, at),
            Formula::And(a, b) => self.holds(a, at) && self.holds(b, at),
            Formula::Or(a, b) => self.holds(a, at) || self.holds(b, at),
            Formula::Implies(a, b) => !self.holds(a, at) || self.holds(b, at),
            Formula::Next(a) => self.holds(a, self.next(at)),
            Formula::Always(a) => future.all(|at| self.holds(a, at)),
            Formula::Eventually(a) => future.any(|at| self.holds(a, at)),
            Formula::Until(a, b) => {
                future.find(|&at| self.holds(b, at) || !self.holds(a, at)).is_some_and(|at| self.holds(b, at))
            }
            Formula::Release(a, b) => {
                future.find(|&at| !self.holds(b, at) || self.holds(a, at)).is_none_or(|at| self.holds(b, at))
            }
        }
    }
}
