//! The runs on which a formula needs a condition that raises an error.
//!
//! A formula is evaluated from left to right and forwards in time, and no further than its truth is open.

use super::Limited;
use super::normal_form::{FALSE, TRUE, Term, TermId, Terms};
use crate::Formula;

impl Terms {
    /// The term that says that `formula` is false, or needs one of the `fallible` atoms where that raises an error.
    pub fn false_or_error(&mut self, formula: &Formula, fallible: u64) -> Limited<TermId> {
        let violation = self.of(formula, false)?;
        let error = Errors { terms: self, fallible }.of(formula, true)?;
        self.either(violation, error)
    }

    /// `a || b`, with what they have in common factored out, so that a search need not follow two paths.
    fn either(&mut self, a: TermId, b: TermId) -> Limited<TermId> {
        let term = match (self.list[a], self.list[b]) {
            (Term::And(x, a), Term::And(y, b)) if x == y => Term::And(x, self.either(a, b)?),
            (Term::Until(x, a), Term::Until(y, b)) if x == y => Term::Until(x, self.either(a, b)?),
            (Term::Next(a), Term::Next(b)) => Term::Next(self.either(a, b)?),
            (Term::Release(FALSE, x), Term::Until(y, b)) if x == y => {
                Term::Release(b, self.add(Term::Or(x, b))?)
            }
            _ => Term::Or(a, b),
        };
        self.add(term)
    }
}

struct Errors<'a> {
    terms: &'a mut Terms,
    fallible: u64,
}

impl Errors<'_> {
    /// The term that says that `formula` raises an error. It `is_required` if the whole property is false without it.
    /// Such a run is reported anyway, so what is evaluated after the formula needs no guard.
    fn of(&mut self, formula: &Formula, is_required: bool) -> Limited<TermId> {
        let term = match formula {
            _ if formula.atoms() & self.fallible == 0 => return Ok(FALSE),
            Formula::Not(a) => return self.of(a, false),
            Formula::And(a, b) if formula.is_temporal() => return self.connective(a, b, true, is_required),
            Formula::Or(a, b) if formula.is_temporal() => return self.connective(a, b, false, is_required),
            Formula::Implies(a, b) if formula.is_temporal() => {
                return self.connective(&Formula::Not(a.clone()), b, false, is_required);
            }
            Formula::Next(a) => Term::Next(self.of(a, is_required)?),
            Formula::Always(a) if is_required => Term::Until(TRUE, self.of(a, true)?),
            Formula::Always(a) => Term::Until(self.guard(a, true)?, self.of(a, false)?),
            Formula::Eventually(a) => Term::Until(self.guard(a, false)?, self.of(a, false)?),
            Formula::Until(a, b) => return self.until(a, b, false),
            Formula::Release(a, b) => return self.until(a, b, true),
            _ => Term::Error(self.terms.condition(formula)),
        };
        self.terms.add(term)
    }

    /// The errors of `a && b` or `a || b`. `open` is the truth of one operand that leaves the result to the other.
    fn connective(&mut self, a: &Formula, b: &Formula, open: bool, is_required: bool) -> Limited<TermId> {
        let (mut first, second) = (self.of(a, is_required && open)?, self.of(b, is_required)?);
        // A condition guards a temporal formula from either side.
        if first != FALSE && !b.is_temporal() {
            let is_open = self.guard(b, open)?;
            let is_undecided = self.terms.add(Term::Or(is_open, second))?;
            first = self.terms.add(Term::And(is_undecided, first))?;
        }
        let needs_guard = second != FALSE && !(is_required && open && a.is_temporal());
        let guard = if needs_guard { self.guard(a, open)? } else { TRUE };
        let second = self.terms.add(Term::And(guard, second))?;
        self.terms.add(Term::Or(first, second))
    }

    /// The errors of `a U b` or `a V b`, which goes on while `b` is `open` and `a` is not. In each state `b` comes first.
    fn until(&mut self, a: &Formula, b: &Formula, open: bool) -> Limited<TermId> {
        let (is_open, in_a, in_b) = (self.guard(b, open)?, self.of(a, false)?, self.of(b, false)?);
        let stays_open = self.guard(a, !open)?;
        let goes_on = self.terms.add(Term::And(is_open, stays_open))?;
        let in_a = self.terms.add(Term::And(is_open, in_a))?;
        let now = self.terms.add(Term::Or(in_b, in_a))?;
        self.terms.add(Term::Until(goes_on, now))
    }

    /// The term that says that `formula` has this `truth`. An error is reported when it occurs, so a guard that no
    /// finite prefix can refute is left out.
    fn guard(&mut self, formula: &Formula, truth: bool) -> Limited<TermId> {
        let term = self.terms.of(formula, truth)?;
        let is_never_refuted = term != FALSE && self.terms.ignores_prefixes(term)
            || matches!(self.terms.list[term], Term::Until(TRUE, _));
        Ok(if is_never_refuted { TRUE } else { term })
    }
}
