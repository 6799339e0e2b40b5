//! What the never claim needs to know of a run: whether it is fair, and whether it has ended.
//!
//! Weak fairness is Choueka's flag construction. A turn goes round the instances, queues and timers, and waits at each
//! until that has moved or cannot move. A run is fair if the turn comes round infinitely often.

use std::collections::BTreeSet;

use if_ir::{FindingKind, ProcessId, Timers};

use super::{SetSteps, Step};
use crate::syntax::{Block, FALSE, Stmt, Term};
use crate::writer::Writer;

/// The variables that tell the never claim about fairness.
pub struct Fairness {
    /// True in the state in which the turn has come round.
    pub round: Option<Term>,
    pub time: Option<TimeFairness>,
}

/// What tells whether time passes if it can.
pub struct TimeFairness {
    /// Whether the last step was that of time.
    pub has_ticked: Term,
    pub may_tick: Term,
}

/// One value of the turn.
enum Turn {
    /// The turn stays here while this is true.
    WaitWhile(Term),
    /// The turn runs these statements, and goes on.
    Run(Block),
}

impl Writer<'_> {
    fn is_fair(&self) -> bool {
        self.options.fair && self.has_claim()
    }

    /// Whether due timers are marked. Where time is counted, a timer that ends is not due in the next state.
    pub fn awaits_timers(&self) -> bool {
        self.is_fair() && self.options.timers == Timers::Any
    }

    /// Emits what moves the turn on after a step, and makes each step pass it on. Returns [`Fairness::round`].
    pub fn watch_fairness(&mut self, own: &mut [SetSteps], channels: &mut [Step]) -> Option<Term> {
        if !self.is_fair() {
            return None;
        }
        let (turn, mut turns) = (self.global("turn", 1), Vec::new());
        let onward = Stmt::set(&turn, turn.plus(1));
        let served = |number: Term| Stmt::when(turn.is(number), vec![onward.clone()]);
        for (process, steps) in own.iter_mut().enumerate().map(|(at, steps)| (ProcessId::new(at), steps)) {
            let queues: BTreeSet<_> = steps.iter().flatten().filter_map(|step| step.queue).collect();
            // An instance has a turn for all its steps, and one for each queue of an interface.
            for queue in [None].into_iter().chain(queues.into_iter().map(Some)) {
                let counts = |step: &Step| queue.is_none() || step.queue == queue;
                // A late signal keeps nobody busy, but fairness still waits for it.
                let may_be_late = queue.is_some() && self.options.late > 0;
                let is_enabled =
                    |it: &Step| (if may_be_late { &it.guard } else { &it.urgent }).and(counts(it));
                let can_move = self.instance_where(process, steps, &is_enabled);
                let serve = served(Term::Int(turns.len() as i64 + 1).plus(self.me_in(process)));
                let slots = 0..self.slots(process);
                turns.extend(slots.map(|at| Turn::WaitWhile(can_move.of_instance(&at.into()))));
                steps.iter_mut().flatten().filter(|it| counts(it)).for_each(|it| it.body.push(serve.clone()));
            }
        }
        for step in channels {
            turns.push(Turn::WaitWhile(step.guard.clone()));
            step.body.push(served(Term::Int(turns.len() as i64)));
        }
        turns.extend(self.timer_turns());
        let count = turns.len() as i64;
        self.global("turn", count + 1);
        let why = "Fairness: the turn passes all who cannot move, and is 0 after a whole round.";
        self.emit(Stmt::Comment(why.to_owned()));
        self.when(&turn.is(0), |w| w.set(&turn, 1));
        for (number, it) in (1_i64..).zip(turns) {
            let (is_here, onward) = (turn.is(number), vec![onward.clone()]);
            match it {
                Turn::WaitWhile(waits) => self.emit_if(is_here.and(waits.not()), onward),
                Turn::Run(work) => self.emit_if(is_here, [work, onward].concat()),
            }
        }
        self.when(&turn.above(count), |w| w.set(&turn, 0));
        Some(turn.is(0))
    }

    fn timer_turns(&mut self) -> Vec<Turn> {
        let mut turns = Vec::new();
        for (process, position) in self.positions() {
            for signal in self.sets[process.index()].timers.clone() {
                let timers = self.each_timer(process, signal, &position);
                let is_pending = if self.awaits_timers() {
                    turns.push(Turn::Run(self.block(|w| timers.iter().for_each(|it| w.await_timer(it)))));
                    Self::is_awaited
                } else {
                    Self::is_due
                };
                let waits = Term::any(timers.iter().map(|it| is_pending(self, it)));
                turns.push(Turn::WaitWhile(waits.and(self.may_enter(process, signal, &position))));
            }
        }
        turns
    }

    pub fn watch_time(&mut self, tick: &mut Step) -> TimeFairness {
        let [is_ticking, has_ticked, may_tick] =
            ["ticking", "ticked", "may_tick"].map(|it| self.global(it, 1));
        tick.body.push(Stmt::set(&is_ticking, true));
        self.set(&has_ticked, &is_ticking);
        self.set(&is_ticking, false);
        // No signal has to be late.
        let is_quiet = if self.options.late > 0 { self.global("quiet", 1) } else { true.into() };
        self.set(&may_tick, is_quiet.and(&tick.guard));
        TimeFairness { has_ticked, may_tick }
    }

    /// Whether fairness demands a step although the system is quiet: one of `others`, or one that takes a late signal.
    pub fn fair_steps<'s>(&mut self, own: &[SetSteps], others: impl Iterator<Item = &'s Step>) -> Term {
        let may_be_late = self.options.late > 0;
        let mut demanded = self.movers_where(own, &[], &|it| it.guard.and(may_be_late && it.queue.is_some()));
        demanded.extend(others.filter(|it| it.guard != it.urgent).map(|it| it.guard.clone()));
        Term::any(demanded)
    }

    /// The step after a run's last, into the state that Spin then repeats for ever. With a claim, Spin does not look
    /// for invalid end states, so this does. A run `may_stay` although steps that fairness does not demand `may_move`.
    pub fn ending(&mut self, may_stay: &Term, may_move: &Term, inputs: &[Step]) -> Step {
        let has_ended = self.global("ended", 1);
        let comment = "the run has ended, and stays where it is".to_owned();
        self.step(Step::new(comment, may_stay.and(has_ended.not()), FALSE), |w| {
            w.set(&has_ended, true);
            if w.wanted_properties().any(|(_, it)| it.expects_inputs) {
                let is_silent = w.global("silent", 1);
                inputs.iter().for_each(|it| w.when(&it.guard, |w| w.set(&is_silent, true)));
            }
            let mut may_end = Term::Bool(true);
            for (process, position) in w.positions() {
                let system = w.system;
                let is_at_end = w.waits_in(process, &position, |state| system.is_end_state(process, state));
                may_end = may_end.and(w.is_alive(process, &position).not().or(is_at_end));
                w.at.place = system.model.processes[ProcessId::new(0)].place;
            }
            w.when(&may_end.or(may_move).not(), |w| w.report(FindingKind::Deadlock, "no step is possible"));
        })
    }

    /// Keeps those of `steps` that fairness does not demand from following [`Self::ending`]. No others are possible there.
    pub fn forbid_after_end<'s>(&mut self, steps: impl Iterator<Item = &'s mut Step>) {
        if self.has_claim() {
            let goes_on = self.global("ended", 1).not();
            steps.filter(|it| it.guard != it.urgent).for_each(|it| it.guard = goes_on.and(&it.guard));
        }
    }
}
