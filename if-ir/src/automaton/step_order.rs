//! Rewrites a formula so that the input of a step comes before its outputs, although both belong to one letter.
//!
//! [`super::Lasso`] has the rule as a definition, and docs/properties.md in words.

use super::{Limited, TooComplex, ones};
use crate::{AtomId, AtomKinds, Formula};

/// The most connectives and atoms that are written, since a temporal operator may need its operand three times.
const MAX_SIZE: usize = 200_000;

/// How a formula sees the first step that it speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    /// As any other.
    Whole,
    /// Its conditions see the input, and its temporal operators begin after that.
    AfterInput,
    /// The same, but its conditions see no input.
    WithoutInput,
}

/// The formula of plain LTL that says the same. `a W b` becomes `b V (b || a)`, where `b` guards `a`.
pub(super) fn rewrite(formula: &Formula, kinds: AtomKinds) -> Limited<Formula> {
    Rewriter { kinds, size_left: MAX_SIZE }.formula(formula, View::Whole)
}

struct Rewriter {
    kinds: AtomKinds,
    size_left: usize,
}

/// A formula, or its negation.
#[derive(Clone, Copy)]
struct Signed<'a> {
    formula: &'a Formula,
    truth: bool,
}

/// The outermost operator of a [`Signed`], once its negations are pushed inwards.
enum Shape<'a> {
    TrueAtom(AtomId),
    Both(Signed<'a>, Signed<'a>),
    Either(Signed<'a>, Signed<'a>),
    Other,
}

impl<'a> Signed<'a> {
    fn shape(self) -> Shape<'a> {
        let truth = self.truth;
        let (conjunction, disjunction): (fn(_, _) -> _, fn(_, _) -> _) =
            if truth { (Shape::Both, Shape::Either) } else { (Shape::Either, Shape::Both) };
        match self.formula {
            Formula::Atom(atom) if truth => Shape::TrueAtom(*atom),
            Formula::Not(a) => a.being(!truth).shape(),
            Formula::And(a, b) => conjunction(a.being(truth), b.being(truth)),
            Formula::Or(a, b) => disjunction(a.being(truth), b.being(truth)),
            Formula::Implies(a, b) => disjunction(a.being(!truth), b.being(truth)),
            _ => Shape::Other,
        }
    }
}

impl Formula {
    fn being(&self, truth: bool) -> Signed<'_> {
        Signed { formula: self, truth }
    }
}

impl Rewriter {
    fn formula(&mut self, formula: &Formula, view: View) -> Limited<Formula> {
        self.size_left = self.size_left.checked_sub(1).ok_or(TooComplex::Formula)?;
        if let Some((a, b)) = formula.weak_until() {
            let (meanwhile, goal) = (a.being(true), b.being(true));
            let either = or(self.goal(meanwhile, goal)?, self.formula(a, View::Whole)?);
            let whole = Formula::Release(self.goal(meanwhile, goal)?.into(), either.into());
            return self.begin(meanwhile, goal, whole, view);
        }
        let unseen = if view == View::WithoutInput { self.kinds.inputs } else { 0 };
        let mut beside = |operand, other| self.beside(operand, other, view);
        Ok(match formula {
            Formula::Atom(atom) if unseen >> atom.0 & 1 == 1 => FALSE,
            Formula::Constant(_) | Formula::Atom(_) => formula.clone(),
            Formula::Not(a) => not(self.formula(a, view)?),
            Formula::And(a, b) => and(beside(a, b.being(true))?, beside(b, a.being(true))?),
            Formula::Or(a, b) => or(beside(a, b.being(false))?, beside(b, a.being(false))?),
            Formula::Implies(a, b) => or(not(beside(a, b.being(false))?), beside(b, a.being(true))?),
            Formula::Next(a) => Formula::Next(self.formula(a, View::Whole)?.into()),
            Formula::Eventually(a) => {
                let whole = Formula::Eventually(self.formula(a, View::Whole)?.into());
                self.begin(TRUE.being(true), a.being(true), whole, view)?
            }
            Formula::Always(a) => {
                let whole = Formula::Always(self.formula(a, View::Whole)?.into());
                not(self.begin(TRUE.being(true), a.being(false), not(whole), view)?)
            }
            Formula::Until(a, b) => self.until(a.being(true), b.being(true), view)?,
            Formula::Release(a, b) => not(self.until(a.being(false), b.being(false), view)?),
        })
    }

    fn signed(&mut self, claim: Signed, view: View) -> Limited<Formula> {
        self.formula(claim.formula, view).map(|it| if claim.truth { it } else { not(it) })
    }

    /// The `operand` of a connective, which matters where the `other` one holds.
    fn beside(&mut self, operand: &Formula, other: Signed, view: View) -> Limited<Formula> {
        let outputs = other.formula.witnesses(other.truth) & self.kinds.outputs;
        if view != View::Whole || outputs == 0 || !operand.is_temporal() || !self.has_input(operand) {
            return self.formula(operand, view);
        }
        let after = self.formula(operand, View::AfterInput)?;
        if needs_one_of(other, outputs) {
            return Ok(after);
        }
        Ok(or(and(any(outputs), after), and(not(any(outputs)), self.formula(operand, View::Whole)?)))
    }

    fn has_input(&self, formula: &Formula) -> bool {
        formula.atoms() & self.kinds.inputs != 0
    }

    fn until(&mut self, meanwhile: Signed, goal: Signed, view: View) -> Limited<Formula> {
        let whole =
            Formula::Until(self.signed(meanwhile, View::Whole)?.into(), self.goal(meanwhile, goal)?.into());
        self.begin(meanwhile, goal, whole, view)
    }

    /// `goal`, unless it is met by an output of a step whose input has broken what must hold `meanwhile`.
    fn goal(&mut self, meanwhile: Signed, goal: Signed) -> Limited<Formula> {
        let witnesses = goal.formula.witnesses(goal.truth);
        let is_output = and(any(witnesses & self.kinds.outputs), not(any(witnesses & self.kinds.inputs)));
        let is_broken = self.by_input(meanwhile.formula.being(!meanwhile.truth));
        Ok(and(not(and(is_output, is_broken)), self.signed(goal, View::Whole)?))
    }

    /// The condition that the input of a step makes `claim` hold, whatever else is true.
    fn by_input(&self, claim: Signed) -> Formula {
        match claim.shape() {
            Shape::TrueAtom(atom) if self.kinds.inputs >> atom.0 & 1 == 1 => Formula::Atom(atom),
            Shape::Both(a, b) => and(self.by_input(a), self.by_input(b)),
            Shape::Either(a, b) => or(self.by_input(a), self.by_input(b)),
            _ => FALSE,
        }
    }

    /// Lets `whole`, which waits for `goal`, begin as `view` says. An input that is past neither meets the goal, nor
    /// breaks what must hold `meanwhile`.
    fn begin(&mut self, meanwhile: Signed, goal: Signed, whole: Formula, view: View) -> Limited<Formula> {
        if view == View::Whole || !self.has_input(meanwhile.formula) && !self.has_input(goal.formula) {
            return Ok(whole);
        }
        let is_met = and(self.signed(goal, View::AfterInput)?, self.signed(goal, View::WithoutInput)?);
        let is_kept =
            or(self.signed(meanwhile, View::AfterInput)?, self.signed(meanwhile, View::WithoutInput)?);
        Ok(or(is_met, and(is_kept, Formula::Next(whole.into()))))
    }
}

/// Whether `claim` can hold only where one of `atoms` is true.
fn needs_one_of(claim: Signed, atoms: u64) -> bool {
    match claim.shape() {
        Shape::TrueAtom(atom) => atoms >> atom.0 & 1 == 1,
        Shape::Both(a, b) => needs_one_of(a, atoms) || needs_one_of(b, atoms),
        Shape::Either(a, b) => needs_one_of(a, atoms) && needs_one_of(b, atoms),
        Shape::Other => false,
    }
}

static TRUE: Formula = Formula::Constant(true);
const FALSE: Formula = Formula::Constant(false);

fn any(atoms: u64) -> Formula {
    ones(atoms.into()).map(|at| Formula::Atom(AtomId::new(at))).fold(FALSE, or)
}

fn not(a: Formula) -> Formula {
    match a {
        Formula::Constant(truth) => Formula::Constant(!truth),
        Formula::Not(a) => *a,
        _ => Formula::Not(a.into()),
    }
}

fn and(a: Formula, b: Formula) -> Formula {
    match (a, b) {
        (FALSE, _) | (_, FALSE) => FALSE,
        (Formula::Constant(true), other) | (other, Formula::Constant(true)) => other,
        (a, b) if a == b => a,
        (a, b) => Formula::And(a.into(), b.into()),
    }
}

fn or(a: Formula, b: Formula) -> Formula {
    match (a, b) {
        (Formula::Constant(true), _) | (_, Formula::Constant(true)) => TRUE.clone(),
        (FALSE, other) | (other, FALSE) => other,
        (a, b) if a == b => a,
        (a, b) => Formula::Or(a.into(), b.into()),
    }
}
