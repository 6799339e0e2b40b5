//! What follows every step: the variables that guards read are brought up to date.
//!
//! Those variables are functions of the rest of the state, so they add no states.

use if_ir::{OnFull, ProcessId, State};

use super::{SetSteps, Step};
use crate::cells::Region;
use crate::syntax::{Block, FALSE, TRUE, Term, rewrite};
use crate::writer::Writer;

/// A condition on a step, such as its guard.
type StepTest<'t> = &'t dyn Fn(&Step) -> Term;

impl Writer<'_> {
    /// One term for each instance that may have a step for which `test` holds, and for each such step of `others`.
    pub fn movers_where(&mut self, own: &[SetSteps], others: &[&Step], test: StepTest) -> Vec<Term> {
        let mut terms = Vec::new();
        for (process, steps) in own.iter().enumerate().map(|(at, steps)| (ProcessId::new(at), steps)) {
            let term = self.instance_where(process, steps, test);
            terms.extend((0..self.slots(process)).map(|at| term.of_instance(&Term::Int(at))));
        }
        terms.extend(others.iter().map(|step| test(step)));
        terms.retain(|term| !term.is_false());
        terms
    }

    /// Whether `test` holds for one of the `steps` from where the running instance of a set waits.
    pub fn instance_where(&mut self, process: ProcessId, steps: &SetSteps, test: StepTest) -> Term {
        let (state, locations) = (self.state_of(process, &Term::Me), &self.sets[process.index()].locations);
        let each = locations.iter().zip(steps);
        Term::any(each.map(|(at, steps)| state.is(&at.number).and(Term::any(steps.iter().map(test)))))
    }

    /// What follows every step. `urgent` has what keeps the system from being quiet, unless `timeout` tells that.
    pub fn after_step(&mut self, urgent: Option<&[Term]>, may_move: &Term) -> Block {
        self.block(|w| {
            (0..w.sets.len()).for_each(|process| w.update_conditions(ProcessId::new(process)));
            let dry_runs = std::mem::take(&mut w.queues.dry_runs);
            w.extend(dry_runs);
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
            stmt.expressions_mut().into_iter().for_each(|term| *term = term.of_instance(&me));
            vec![stmt]
        });
        self.count_with(&me, slots, conditions);
    }

    /// Time passes without a timer while a Time is ageing, and something might notice.
    fn update_watched(&mut self, may_move: &Term) {
        let reads_now = |state: &State| state.conditions().any(if_ir::Expr::reads_now);
        let is_always = self.system.properties_read_now()
            || self.options.on_full == OnFull::Block && !self.counts_steps();
        let mut may_notice = if is_always { TRUE } else { may_move.clone() };
        for (process, position) in self.positions() {
            may_notice = may_notice.or(self.waits_in(process, &position, reads_now));
        }
        let blocked = self.facts.cells.get("sdl__held", &Region::State, 0);
        may_notice =
            may_notice.or(Term::any((0..self.queues.instance_flags).map(|at| blocked.at(i64::from(at)))));
        let is_watched = self.global("watched", 1);
        self.set(&is_watched, FALSE);
        let visit = |w: &mut Self, time| w.set(&is_watched, is_watched.or(w.is_ageing(&time)));
        self.when(&may_notice, |w| w.visit_times(&visit));
    }
}
