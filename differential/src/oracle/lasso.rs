//! The truth of a temporal formula on one run, straight from the definition.

use if_ir::{AtomId, Formula};

/// A run as positions `0..length`, of which the last is followed by `back`.
pub(super) struct Lasso<F> {
    pub length: usize,
    pub back: usize,
    /// The truth of an atom at a position, unless it raises an error there.
    pub atom: F,
}

impl<F: Fn(AtomId, usize) -> Option<bool>> Lasso<F> {
    /// The truth at each position.
    pub fn truth(&self, formula: &Formula) -> Option<Vec<bool>> {
        let operands: Vec<_> =
            formula.operands().into_iter().map(|it| self.truth(it)).collect::<Option<_>>()?;
        let (a, b) = (|at: usize| operands[0][at], |at: usize| operands[1][at]);
        let next = |at: usize| if at + 1 < self.length { at + 1 } else { self.back };
        let from = |at| std::iter::successors(Some(at), |at| Some(next(*at))).take(self.length);
        let at = |at| {
            Some(match formula {
                Formula::Constant(truth) => *truth,
                Formula::Atom(atom) => (self.atom)(*atom, at)?,
                Formula::Not(_) => !a(at),
                Formula::And(..) => a(at) && b(at),
                Formula::Or(..) => a(at) || b(at),
                Formula::Implies(..) => !a(at) || b(at),
                Formula::Next(_) => a(next(at)),
                Formula::Always(_) => from(at).all(a),
                Formula::Eventually(_) => from(at).any(a),
                Formula::Until(..) => from(at).find(|at| b(*at) || !a(*at)).is_some_and(b),
                Formula::Release(..) => from(at).find(|at| !b(*at) || a(*at)).is_none_or(b),
            })
        };
        (0..self.length).map(at).collect()
    }
}
