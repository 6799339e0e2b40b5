//! Formulas in negation normal form, simplified, with equal parts shared.

use rustc_hash::FxHashMap;

use super::{Limited, MAX_TEMPORAL_OPERATORS, TooComplex};
use crate::Formula;

/// A position in [`Terms::list`]. Operands come before the terms that use them.
pub(super) type TermId = usize;

pub(super) const FALSE: TermId = 0;
pub(super) const TRUE: TermId = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Constant(bool),
    /// A condition by position, and the truth that it must have.
    Literal(usize, bool),
    /// A condition by position, which must raise an error.
    Error(usize),
    And(TermId, TermId),
    Or(TermId, TermId),
    Next(TermId),
    Until(TermId, TermId),
    Release(TermId, TermId),
}

pub(super) struct Terms {
    pub list: Vec<Term>,
    /// Each is kept whole, so that its connectives still guard the atoms to their right.
    pub conditions: Vec<Formula>,
    ids: FxHashMap<Term, TermId>,
    /// How many of the terms are temporal operators.
    temporal: usize,
}

impl Default for Terms {
    fn default() -> Self {
        let list = vec![Term::Constant(false), Term::Constant(true)];
        Self { list, conditions: Vec::new(), ids: FxHashMap::default(), temporal: 0 }
    }
}

impl Terms {
    /// The term that says that `formula` has this `truth`.
    pub fn of(&mut self, formula: &Formula, truth: bool) -> Limited<TermId> {
        use Formula::*;
        let (left, right) = match formula {
            Constant(value) => return Ok(if *value == truth { TRUE } else { FALSE }),
            Not(a) => return self.of(a, !truth),
            _ if !formula.is_temporal() => return self.literal(formula, truth),
            Atom(_) => return self.literal(formula, truth),
            Next(a) => {
                let a = self.of(a, truth)?;
                return self.add(Term::Next(a));
            }
            Always(a) => (if truth { FALSE } else { TRUE }, self.of(a, truth)?),
            Eventually(a) => (if truth { TRUE } else { FALSE }, self.of(a, truth)?),
            Implies(a, b) => (self.of(a, !truth)?, self.of(b, truth)?),
            And(a, b) | Or(a, b) | Until(a, b) | Release(a, b) => (self.of(a, truth)?, self.of(b, truth)?),
        };
        self.add(match (formula, truth) {
            (And(..), true) | (Or(..) | Implies(..), false) => Term::And(left, right),
            (And(..) | Or(..) | Implies(..), _) => Term::Or(left, right),
            (Eventually(_) | Until(..), true) | (Always(_) | Release(..), false) => Term::Until(left, right),
            _ => Term::Release(left, right),
        })
    }

    fn literal(&mut self, condition: &Formula, truth: bool) -> Limited<TermId> {
        let at = self.condition(condition);
        self.add(Term::Literal(at, truth))
    }

    /// The position of `condition` among the conditions.
    pub fn condition(&mut self, condition: &Formula) -> usize {
        self.conditions.iter().position(|it| it == condition).unwrap_or_else(|| {
            self.conditions.push(condition.clone());
            self.conditions.len() - 1
        })
    }

    /// The id of `term`, or of a simpler one that means the same.
    pub fn add(&mut self, term: Term) -> Limited<TermId> {
        if let Some(known) = self.simpler(term).or_else(|| self.ids.get(&term).copied()) {
            return Ok(known);
        }
        if let Some((meanwhile, goal, assumption)) = self.postponable(term) {
            let goal = self.add(Term::And(assumption, goal))?;
            return self.add(Term::Until(meanwhile, goal));
        }
        self.temporal += usize::from(matches!(term, Term::Next(_) | Term::Until(..) | Term::Release(..)));
        if self.temporal.max(self.conditions.len()) > MAX_TEMPORAL_OPERATORS {
            return Err(TooComplex::Formula);
        }
        self.ids.insert(term, self.list.len());
        self.list.push(term);
        Ok(self.list.len() - 1)
    }

    /// An operand or constant that means the same as `term`.
    fn simpler(&self, term: Term) -> Option<TermId> {
        use Term::*;
        match term {
            And(FALSE, _) | And(_, FALSE) => Some(FALSE),
            Or(TRUE, _) | Or(_, TRUE) => Some(TRUE),
            And(TRUE, a) | And(a, TRUE) | Or(FALSE, a) | Or(a, FALSE) => Some(a),
            Until(FALSE, a) | Release(TRUE, a) => Some(a),
            And(a, b) | Or(a, b) | Until(a, b) | Release(a, b) if a == b => Some(a),
            Next(a) | Until(_, a) | Release(_, a) if self.ignores_prefixes(a) => Some(a),
            Until(a, b) if matches!(self.list[b], Until(c, _) if c == a || c == TRUE) => Some(b),
            Release(a, b) if matches!(self.list[b], Release(c, _) if c == a || c == FALSE) => Some(b),
            _ => None,
        }
    }

    /// The operands of `(a U b) && c`, if `c` can wait until `b` holds. An assumption such as `<>[]c` then no
    /// longer doubles the part of the product in which nothing has gone wrong yet.
    fn postponable(&self, term: Term) -> Option<(TermId, TermId, TermId)> {
        let Term::And(left, right) = term else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(until, c)| match self.list[until] {
            Term::Until(a, b) if self.ignores_prefixes(c) && !self.ignores_prefixes(until) => Some((a, b, c)),
            _ => None,
        })
    }

    /// Whether a term is made of constants, `[]<>a` and `<>[]a`, and so equally true at every point of a run.
    pub fn ignores_prefixes(&self, id: TermId) -> bool {
        match self.list[id] {
            Term::Constant(_) => true,
            Term::And(a, b) | Term::Or(a, b) => self.ignores_prefixes(a) && self.ignores_prefixes(b),
            Term::Release(FALSE, a) => matches!(self.list[a], Term::Until(TRUE, _)),
            Term::Until(TRUE, a) => matches!(self.list[a], Term::Release(FALSE, _)),
            _ => false,
        }
    }
}
