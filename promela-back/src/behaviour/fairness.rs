//! What the never claim needs to know of a run: whether it is fair, and whether it has ended.
//!
//! Weak fairness is Choueka's flag construction. A turn goes round all who have a duty to move, and waits at each
//! until that has moved or cannot move. A run is fair if the turn comes round again and again.

use std::collections::BTreeSet;

use if_ir::{FindingKind, ProcessId, Timers};

use super::Step;
use crate::syntax::{Block, Ex, FALSE, Stmt};
use crate::writer::Writer;

/// The variables that tell the never claim about fairness.
#[derive(Default)]
pub struct Fairness {
    /// True in the state in which the turn has come round.
    pub round: Option<Ex>,
    /// Whether the last step was that of time, and whether time can pass now.
    pub time: Option<(Ex, Ex)>,
}

/// A place at which the turn stops: while the expression is true, or to run the statements.
type Station = (Ex, Block);

impl Writer<'_> {
    fn is_fair(&self) -> bool {
        self.system.options.fair && self.has_claim()
    }

    /// Whether due timers are marked. Where time is counted, a timer that ends is not due in the next state.
    pub fn awaits_timers(&self) -> bool {
        self.is_fair() && self.system.options.timers == Timers::Any
    }

    /// Emits what moves the turn on after a step, and makes the steps tell who has moved.
    pub fn watch_fairness(
        &mut self,
        own: &mut [Vec<Vec<Step>>],
        channels: &mut [Step],
        tick: Option<&mut Step>,
    ) -> Fairness {
        if !self.is_fair() {
            return Fairness::default();
        }
        let (turn, mut stations) = (self.global("turn", 1), Vec::<Station>::new());
        let onward = Stmt::Assign(turn.clone(), turn.plus(1));
        let served = |number: Ex| Stmt::when(turn.is(number), vec![onward.clone()]);
        for (process, steps) in own.iter_mut().enumerate().map(|(at, steps)| (ProcessId::new(at), steps)) {
            let (first, can_move) = (
                Ex::Int(stations.len() as i64 + 1),
                self.instance_where(process, steps, |it| it.urgent.clone()),
            );
            let slots = i64::from(self.sets[process.index()].slots);
            stations.extend((0..slots).map(|at| (can_move.of_instance(&at.into()), Vec::new())));
            let own = if slots > 1 { first.plus(Ex::Me) } else { first };
            steps.iter_mut().flatten().for_each(|step| step.body.push(served(own.clone())));
            for signal in steps.iter().flatten().filter_map(|step| step.queue).collect::<BTreeSet<_>>() {
                let first = Ex::Int(stations.len() as i64 + 1);
                // A late signal keeps nobody busy, but it is still owed.
                let may_be_late = self.system.options.late > 0;
                let waits = self.instance_where(process, steps, |it| {
                    (if may_be_late { &it.guard } else { &it.urgent }).and(it.queue == Some(signal))
                });
                stations.extend((0..slots).map(|at| (waits.of_instance(&at.into()), Vec::new())));
                let own = if slots > 1 { first.plus(Ex::Me) } else { first };
                let takers = steps.iter_mut().flatten().filter(|step| step.queue == Some(signal));
                takers.for_each(|step| step.body.push(served(own.clone())));
            }
        }
        for step in channels {
            stations.push((step.guard.clone(), Vec::new()));
            step.body.push(served(Ex::Int(stations.len() as i64)));
        }
        stations.extend(self.timer_stations());
        let count = stations.len() as i64;
        self.global("turn", count + 1);
        self.emit(Stmt::Comment(
            "Fairness: the turn passes all who cannot move, and is 0 after a whole round.".to_owned(),
        ));
        self.when(&turn.is(0), |w| w.set(&turn, 1));
        for (number, (waits, work)) in (1_i64..).zip(stations) {
            self.cases(
                vec![(turn.is(number).and(waits.not()), [work, vec![onward.clone()]].concat())],
                Vec::new(),
            );
        }
        self.when(&turn.above(count), |w| w.set(&turn, 0));
        Fairness { round: Some(turn.is(0)), time: tick.map(|tick| self.watch_time(tick)) }
    }

    fn timer_stations(&mut self) -> Vec<Station> {
        let mut stations = Vec::new();
        for (process, position) in self.positions() {
            for signal in self.sets[process.index()].timers.clone() {
                let timers = self.each_timer(process, signal, &position);
                let is_owed = if self.awaits_timers() {
                    stations.push((FALSE, self.block(|w| timers.iter().for_each(|it| w.await_timer(it)))));
                    Self::is_awaited
                } else {
                    Self::is_due
                };
                let waits = Ex::any(timers.iter().map(|it| is_owed(self, it)));
                stations.push((waits.and(self.may_enter(process, signal, &position)), Vec::new()));
            }
        }
        stations
    }

    fn watch_time(&mut self, tick: &mut Step) -> (Ex, Ex) {
        let [is_ticking, has_ticked, may_tick] =
            ["ticking", "ticked", "may_tick"].map(|it| self.global(it, 1));
        tick.body.push(Stmt::Assign(is_ticking.clone(), true.into()));
        self.set(&has_ticked, &is_ticking);
        self.set(&is_ticking, false);
        // No signal has to be late.
        let is_quiet = if self.system.options.late > 0 { self.global("quiet", 1) } else { true.into() };
        self.set(&may_tick, is_quiet.and(&tick.guard));
        (has_ticked, may_tick)
    }

    /// Whether a step is owed although the system is quiet: one of `others`, or one that takes a late signal.
    pub fn owed_steps<'s>(&mut self, own: &[Vec<Vec<Step>>], others: impl Iterator<Item = &'s Step>) -> Ex {
        let may_be_late = self.system.options.late > 0;
        let mut owed = self.movers_where(own, &[], |it| it.guard.and(may_be_late && it.queue.is_some()));
        owed.extend(others.filter(|it| it.guard != it.urgent).map(|it| it.guard.clone()));
        Ex::any(owed)
    }

    /// The step after a run's last, into the state that Spin then repeats for ever. With a claim, Spin does not look
    /// for invalid end states, so this does. A run `may_stay` although those who owe nothing `may_move`.
    pub fn ending(&mut self, may_stay: &Ex, may_move: &Ex, inputs: &[Step]) -> Step {
        let has_ended = self.global("ended", 1);
        let comment = "the run has ended, and stays where it is".to_owned();
        self.step(String::new(), comment, (may_stay.and(has_ended.not()), FALSE), |w| {
            w.set(&has_ended, true);
            if w.wanted_properties().any(|(_, it)| it.expects_inputs) {
                let is_silent = w.global("silent", 1);
                inputs.iter().for_each(|it| w.when(&it.guard, |w| w.set(&is_silent, true)));
            }
            let mut may_end = Ex::Bool(true);
            for (process, position) in w.positions() {
                let system = w.system;
                let rests = w.rests_in(process, &position, |state| system.is_end_state(process, state));
                may_end = may_end.and(w.is_alive(process, &position).not().or(rests));
                w.place = system.model.processes[ProcessId::new(0)].place;
            }
            w.when(&may_end.or(may_move).not(), |w| w.report(FindingKind::Deadlock, "no step is possible"));
        })
    }

    /// Keeps those of `steps` that nobody owes from following [`Self::ending`]. No others are possible there.
    pub fn forbid_after_end<'s>(&mut self, steps: impl Iterator<Item = &'s mut Step>) {
        if self.has_claim() {
            let goes_on = self.global("ended", 1).not();
            steps.filter(|it| it.guard != it.urgent).for_each(|it| it.guard = goes_on.and(&it.guard));
        }
    }
}
