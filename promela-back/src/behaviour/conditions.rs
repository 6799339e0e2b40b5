//! Enabling conditions and continuous signals as guards, which must be single expressions without errors.

use if_ir::{Expr, Transition};

use crate::passes::Storing;
use crate::syntax::{Stmt, TRUE, Term, catch_failures, has_choice};
use crate::writer::Writer;

/// A condition as a guard sees it. One that would raise an error counts as true, and its step raises the error.
#[derive(Clone)]
pub struct Guard {
    /// Whether the condition may be true.
    pub may: Term,
    /// Whether it cannot be false. That differs from `may` only if it makes a choice.
    pub must: Term,
    /// Whether the step need not evaluate it again.
    pub is_plain: bool,
}

impl Guard {
    pub fn always() -> Self {
        Self { may: TRUE, must: TRUE, is_plain: true }
    }

    /// Whether the condition makes a choice.
    pub fn is_open(&self) -> bool {
        self.may != self.must
    }
}

impl Writer<'_> {
    /// The truth of the condition of `transition`, if it has one.
    pub fn condition(&mut self, condition: Option<&Expr>, transition: &Transition) -> Term {
        let Some(condition) = condition else { return TRUE };
        self.at.place = transition.place;
        self.number(condition).term
    }

    /// The guard for a condition of the location at hand. `flags` counts those that needed a variable.
    pub fn guard(&mut self, condition: Option<&Expr>, transition: &Transition, flags: &mut u32) -> Guard {
        let process = self.own();
        let (mut before, holds) = self.capture(|w| w.condition(condition, transition));
        let failure =
            |stmt: &Stmt| if let Stmt::Check { holds, .. } = stmt { Some(holds.not()) } else { None };
        if let Some(failures) = before.iter().map(failure).collect::<Option<Vec<_>>>() {
            let may = Term::any(failures).or(holds);
            return Guard { must: may.clone(), may, is_plain: before.is_empty() };
        }
        *flags += 1;
        let (me, is_open, next) = (self.me(), has_choice(&before), self.label("told"));
        let may = self.member(process, &format!("open__{flags}"), 1, &me);
        let may_not = is_open.then(|| self.member(process, &format!("open__{flags}__not"), 1, &me));
        let raise = |flag: &Term| Stmt::set(flag, true);
        self.guard_loops(&mut before, Storing::Never);
        catch_failures(&mut before, |_| vec![raise(&may), Stmt::Goto(next.clone())]);
        before.push(Stmt::If(vec![(holds, vec![raise(&may)])], may_not.iter().map(raise).collect()));
        let evaluation = self.for_all_choices(before, next);
        let is_here = self.is_at_source();
        let conditions = &mut self.sets[process.index()].conditions;
        for reset in [&may].into_iter().chain(&may_not).map(|flag| Stmt::set(flag, false)) {
            if !conditions.contains(&reset) {
                conditions.insert(0, reset);
            }
        }
        conditions.push(Stmt::when(is_here, evaluation));
        Guard { must: may_not.map_or(may.clone(), |it| it.not()), may, is_plain: false }
    }
}
