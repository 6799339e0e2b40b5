//! What follows every step: the variables that guards read are brought up to date.
//!
//! Those variables are functions of the rest of the state, so they add no states.

use if_ir::{OnFull, ProcessId, State};

use super::Step;
use crate::cells::{Home, Role};
use crate::syntax::{Block, Ex, FALSE, Stmt, TRUE, ZERO, rewrite};
use crate::writer::Writer;

impl Writer<'_> {
    /// One term for each instance that may have a step for which `test` holds, and for each such step of `others`.
    pub fn movers_where(
        &mut self,
        own: &[Vec<Vec<Step>>],
        others: &[&Step],
        test: impl Fn(&Step) -> Ex,
    ) -> Vec<Ex> {
        let mut terms = Vec::new();
        for (process, steps) in own.iter().enumerate().map(|(at, steps)| (ProcessId::new(at), steps)) {
            let (term, slots) =
                (self.instance_where(process, steps, &test), self.sets[process.index()].slots);
            terms.extend((0..slots.into()).map(|at| term.of_instance(&Ex::Int(at))));
        }
        terms.extend(others.iter().map(|step| test(step)));
        terms.retain(|term| !term.is_false());
        terms
    }

    /// Whether `test` holds for one of the `steps` from where the running instance of a set rests.
    pub fn instance_where(
        &mut self,
        process: ProcessId,
        steps: &[Vec<Step>],
        test: impl Fn(&Step) -> Ex,
    ) -> Ex {
        let (state, locations) = (self.state_of(process, &Ex::Me), &self.sets[process.index()].locations);
        Ex::any(
            locations
                .iter()
                .zip(steps)
                .map(|(at, steps)| state.is(&at.number).and(Ex::any(steps.iter().map(&test)))),
        )
    }

    /// `urgent` has what keeps the system from being quiet, unless Spin's `timeout` tells that.
    pub fn settle(&mut self, urgent: Option<&[Ex]>, may_move: &Ex) -> Block {
        self.block(|w| {
            (0..w.sets.len()).for_each(|process| w.update_conditions(ProcessId::new(process)));
            let trials = std::mem::take(&mut w.draft.trials);
            w.extend(trials);
            if let Some(urgent) = urgent {
                let is_quiet = w.global("quiet", 1);
                w.set(&is_quiet, true);
                urgent.iter().for_each(|term| w.set(&is_quiet, is_quiet.and(term.not())));
                w.when(&is_quiet, Self::end_burst);
            }
            if w.holds_times() {
                w.update_watched(may_move);
            }
        })
    }

    fn update_conditions(&mut self, process: ProcessId) {
        let set = &mut self.sets[process.index()];
        let (mut conditions, slots) = (std::mem::take(&mut set.conditions), i64::from(set.slots));
        if slots <= 1 || conditions.is_empty() {
            return self.extend(conditions);
        }
        let me = self.register("instance");
        rewrite(&mut conditions, &mut |mut stmt| {
            stmt.expressions_mut().into_iter().for_each(|ex| *ex = ex.of_instance(&me));
            vec![stmt]
        });
        conditions.push(Stmt::Assign(me.clone(), me.plus(1)));
        self.set(&me, ZERO);
        self.emit(Stmt::While(me.below(slots), conditions));
    }

    /// Time passes without a timer while a Time is ageing, and something might notice.
    fn update_watched(&mut self, may_move: &Ex) {
        let reads_now = |state: &State| state.triggers().any(|it| it.0.is_some_and(if_ir::Expr::reads_now));
        let is_always = self.system.properties_read_now()
            || self.system.options.on_full == OnFull::Block && !self.counts_steps();
        let mut may_notice = if is_always { TRUE } else { may_move.clone() };
        for process in (0..self.sets.len()).map(ProcessId::new) {
            for at in 0..self.sets[process.index()].slots.into() {
                may_notice = may_notice.or(self.rests_in(process, &Ex::Int(at), reads_now));
            }
        }
        let held = self.facts.cells.get("sdl__held", &Home::State, 0);
        may_notice =
            may_notice.or(Ex::any((0..self.draft.held_by_instances).map(|at| held.at(i64::from(at)))));
        let is_watched = self.global("watched", 1);
        self.set(&is_watched, FALSE);
        self.when(&may_notice, |w| {
            w.for_both(|w| {
                w.sweep(|role| matches!(role, Role::Time(_)), &|w, id, time| {
                    w.set(&is_watched, is_watched.or(w.is_ageing(id, &time)));
                });
            });
        });
    }
}
