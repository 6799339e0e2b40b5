//! The truth of a formula on one run, straight from the definitions.

use super::step_order::View;
use crate::{AtomKinds, Formula};

/// A run that repeats from some point on.
#[derive(Clone, Debug)]
pub struct Lasso {
    /// The atoms that are true in each state, a bit for each. There is at least one state.
    pub letters: Vec<u64>,
    /// The position of the state that follows the last one.
    pub loop_start: usize,
    /// Which atoms are inputs, and which are outputs.
    pub kinds: AtomKinds,
}

impl Lasso {
    /// Whether `formula` is true of the run.
    pub fn satisfies(&self, formula: &Formula) -> bool {
        self.holds(formula, 0, View::Whole)
    }

    /// The position after `at`.
    pub fn next(&self, at: usize) -> usize {
        if at + 1 < self.letters.len() { at + 1 } else { self.loop_start }
    }

    pub(super) fn holds(&self, formula: &Formula, at: usize, view: View) -> bool {
        // If an output gives the other operand the truth `open`, this one is read from after the input of that step.
        let beside = |operand, other: &Formula, open| {
            let is_later =
                view == View::Whole && self.letters[at] & other.witnesses(open) & self.kinds.outputs != 0;
            self.holds(operand, at, if is_later { View::AfterInput } else { view })
        };
        let until = |a, b, truth| self.until(a, b, truth, at, view);
        if let Some((a, b)) = formula.weak_until() {
            return until(a, b, true) != Some(false);
        }
        match formula {
            Formula::Constant(truth) => *truth,
            Formula::Atom(atom) => {
                let past = if view == View::WithoutInput { self.kinds.inputs } else { 0 };
                (self.letters[at] & !past) >> atom.0 & 1 == 1
            }
            Formula::Not(a) => !self.holds(a, at, view),
            Formula::And(a, b) => beside(a, b, true) && beside(b, a, true),
            Formula::Or(a, b) => beside(a, b, false) || beside(b, a, false),
            Formula::Implies(a, b) => !beside(a, b, false) || beside(b, a, true),
            Formula::Next(a) => self.holds(a, self.next(at), View::Whole),
            Formula::Always(a) => until(&Formula::Constant(false), a, false) != Some(true),
            Formula::Eventually(a) => until(&Formula::Constant(true), a, true) == Some(true),
            Formula::Until(a, b) => until(a, b, true) == Some(true),
            Formula::Release(a, b) => until(a, b, false) != Some(true),
        }
    }

    /// Whether `b` comes to have `truth` before `a` ceases to. `None` if neither happens.
    fn until(&self, a: &Formula, b: &Formula, truth: bool, from: usize, view: View) -> Option<bool> {
        let future =
            std::iter::successors(Some(from), |at| Some(self.next(*at))).take(self.letters.len() + 1);
        future.enumerate().find_map(|(distance, at)| {
            let is_past = distance == 0 && view != View::Whole;
            let views = if is_past { &[View::AfterInput, View::WithoutInput][..] } else { &[View::Whole] };
            let witnesses = self.letters[at] & b.witnesses(truth);
            let is_output = witnesses & self.kinds.outputs != 0 && witnesses & self.kinds.inputs == 0;
            if !is_past && is_output && self.by_input(a, at) == Some(!truth) {
                return Some(false);
            }
            if views.iter().all(|view| self.holds(b, at, *view) == truth) {
                return Some(true);
            }
            views.iter().all(|view| self.holds(a, at, *view) != truth).then_some(false)
        })
    }

    /// The truth of `formula`, if the input of the step alone decides it.
    fn by_input(&self, formula: &Formula, at: usize) -> Option<bool> {
        let of = |operand| self.by_input(operand, at);
        let (a, b, decisive) = match formula {
            Formula::Atom(atom) => {
                return ((self.letters[at] & self.kinds.inputs) >> atom.0 & 1 == 1).then_some(true);
            }
            Formula::Not(a) => return of(a).map(|a| !a),
            Formula::And(a, b) => (of(a), of(b), false),
            Formula::Or(a, b) => (of(a), of(b), true),
            Formula::Implies(a, b) => (of(a).map(|a| !a), of(b), true),
            _ => return None,
        };
        if [a, b].contains(&Some(decisive)) { Some(decisive) } else { a.and(b) }
    }
}
