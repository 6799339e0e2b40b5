//! Timers, and the passing of time.
//!
//! A timer is a number that the clock counts down. Those with parameters are entries of a list.

use if_ir::{Comparison, Expr, ProcessId, SignalId, Timers};

use super::Step;
use super::late::Head;
use super::traversal::Visited;
use crate::cells::{MAX_INT, Region, Role};
use crate::data::{Form, Num, Store, Val};
use crate::names::Scope;
use crate::pan::{TIMER_ENDS, TIMER_IS_SET};
use crate::syntax::{Access, CellId, FALSE, Operator, Stmt, TRUE, Term, ZERO};
use crate::writer::Writer;
use crate::{Goal, Mover};

/// The timer's signal is in the port. A timer that is not set holds 0.
fn queued() -> Term {
    Term::Named("TIMER__QUEUED".into(), 1)
}

/// The timer may expire. One that holds `n` more does so after `n` units.
fn due() -> Term {
    Term::Named("TIMER__DUE".into(), 2)
}

/// Under `--timers any`, where no time is counted: the timer is due, and fairness waits for its end.
fn awaited() -> Term {
    Term::Named("TIMER__AWAITED".into(), 3)
}

/// One timer of an instance.
#[derive(Clone)]
pub struct Timer {
    process: ProcessId,
    position: Term,
    signal: SignalId,
    arguments: Vec<Val>,
    /// The number of a timer without parameters, or the list of all of that name.
    store: Store,
    /// Where in that list it is; -1 while it is not.
    entry: Option<Term>,
}

impl Timer {
    fn has_number(&self) -> Term {
        self.entry.as_ref().map_or(TRUE, |at| at.at_least(0))
    }
}

impl Writer<'_> {
    pub fn timer(&mut self, process: ProcessId, timer: SignalId, position: &Term) -> Store {
        let signal = &self.model.signals[timer];
        let name = self.facts.names.get(Scope::Process(process.0), timer, &signal.name);
        let mut form = Form::Timer.into();
        if !signal.parameters.is_empty() {
            let key = (1..).zip(&signal.parameters).map(|(at, it)| (at.to_string().into(), self.whole(*it)));
            let key = Form::Struct(key.collect()).into();
            form = Form::entries(self.most_keys(&signal.parameters), key, form);
        }
        let set = &self.sets[process.index()];
        let name = format!("{}__{name}", set.name);
        Store { name, region: Region::State, form, index: position.clone(), count: set.slots }
    }

    fn own_timer(&mut self, signal: SignalId, arguments: Vec<Val>) -> Timer {
        let (process, position) = (self.own(), self.me());
        let store = self.timer(process, signal, &position);
        let key = (!arguments.is_empty()).then(|| Val::Struct(arguments.clone().into()));
        let entry = key.map(|key| self.find(&store.val(), &store.form, &key));
        Timer { process, position, signal, arguments, store, entry }
    }

    fn named_timer(&mut self, signal: SignalId, arguments: &[Expr]) -> Timer {
        let exact = |expr: &Expr| {
            let val = self.value(expr);
            self.exact(&val, expr.sort)
        };
        let arguments = arguments.iter().map(exact).collect();
        self.own_timer(signal, arguments)
    }

    /// Each timer of a name that an instance may have.
    pub fn each_timer(&mut self, process: ProcessId, signal: SignalId, position: &Term) -> Vec<Timer> {
        let store = self.timer(process, signal, position);
        let (position, count) = (position.clone(), self.model.signals[signal].parameters.len());
        let plain = Timer { process, position, signal, arguments: Vec::new(), store, entry: None };
        if count == 0 {
            return vec![plain];
        }
        let entries = (0..self.room(&plain.store).into()).map(|at| {
            let key = Val::Stored(self.item_store(&plain.store, &Term::Int(at)).field(0));
            let arguments = (0..count).map(|it| key.field(it)).collect();
            Timer { arguments, entry: Some(Term::Int(at)), ..plain.clone() }
        });
        entries.collect()
    }

    fn number_of(&mut self, timer: &Timer) -> Store {
        let Some(at) = &timer.entry else { return timer.store.clone() };
        self.item_store(&timer.store, at).field(1)
    }

    /// Whether the number of a timer is `value`.
    fn timer_is(&mut self, timer: &Timer, value: Term) -> Term {
        let number = Val::Stored(self.number_of(timer));
        timer.has_number().and(self.scalar(&number).term.is(value))
    }

    pub fn is_due(&mut self, timer: &Timer) -> Term {
        let is_awaited = if self.awaits_timers() { self.is_awaited(timer) } else { FALSE };
        self.timer_is(timer, due()).or(is_awaited)
    }

    pub fn is_awaited(&mut self, timer: &Timer) -> Term {
        self.timer_is(timer, awaited())
    }

    /// Marks a timer if it is due. The mark goes when the timer ends, also by being set anew.
    pub fn await_timer(&mut self, timer: &Timer) {
        let (is_due, store) = (self.timer_is(timer, due()), self.number_of(timer));
        self.when(&is_due, |w| w.store(&store, &Num::constant(awaited()).into()));
    }

    pub fn is_active(&mut self, signal: SignalId, arguments: &[Expr]) -> Term {
        let timer = self.named_timer(signal, arguments);
        timer.entry.as_ref().map_or_else(|| self.timer_is(&timer, 0.into()).not(), |at| at.at_least(0))
    }

    fn switch_off(&mut self, timer: &Timer) {
        match &timer.entry {
            Some(at) => self.when(&at.at_least(0), |w| w.remove(&timer.store, at)),
            None => self.clear(&timer.store),
        }
    }

    /// Ends the timer whose signal is in the buffer.
    pub fn consume_timer(&mut self, signal: SignalId) {
        if !self.has_ports() {
            return;
        }
        let arguments = self.parameters(signal).into_iter().map(Val::Stored).collect();
        let timer = self.own_timer(signal, arguments);
        self.switch_off(&timer);
    }

    /// Takes the signal of a timer out of the port, if it is there.
    fn remove_timer_signal(&mut self, timer: &Timer) {
        self.log_end_if_running(timer);
        let is_set = self.sets[timer.process.index()].timers.contains(&timer.signal);
        let is_queued = if is_set && self.has_ports() { self.timer_is(timer, queued()) } else { FALSE };
        self.when(&is_queued, |w| {
            let (port, signal) = (w.port(timer.process, &timer.position), w.signal(timer.signal));
            if timer.entry.is_none() {
                return w.receive(&port, signal, Access::Random, |_| {});
            }
            w.rotate(&port, |w, put_back| {
                let (is_named, stores) = (w.register("signal").is(signal), w.parameters(timer.signal));
                let compare = |w: &mut Self| {
                    let same = |(store, val): (&Store, _)| w.same(&store.val(), val, &store.form);
                    let is_same = Term::all(stores.iter().zip(&timer.arguments).map(same));
                    w.when(&is_same.not(), |w| w.emit(put_back.clone()));
                };
                w.either(&is_named, compare, |w| w.emit(put_back.clone()));
            });
        });
    }

    /// Makes pan print, once in its whole search, that a timer of this name is set or ends somewhere.
    fn log_timer(&mut self, what: &str, signal: SignalId) {
        if self.logs_timers() {
            let code = format!("static char told; if (!told) told = 1, puts(\"{what}{}\");", signal.0);
            self.emit(Stmt::Code(code));
        }
    }

    fn logs_timers(&self) -> bool {
        self.request.goal == Goal::States && self.options.timers == Timers::Discrete
    }

    /// Tells of the end of a timer that is about to be reset, or to lose its owner.
    pub fn log_end_if_running(&mut self, timer: &Timer) {
        if self.logs_timers() {
            let is_running = timer.has_number().and(self.timer_is(timer, 0.into()).not());
            self.when(&is_running, |w| w.log_timer(TIMER_ENDS, timer.signal));
        }
    }

    pub fn reset_timer(&mut self, signal: SignalId, arguments: &[Expr]) {
        let timer = self.named_timer(signal, arguments);
        self.remove_timer_signal(&timer);
        self.switch_off(&timer);
    }

    pub fn set_timer(&mut self, time: &Expr, signal: SignalId, arguments: &[Expr]) {
        let time = self.number(time);
        let (time, timer) = (self.repeatable(time), self.named_timer(signal, arguments));
        let is_future = if time.side.is_false() {
            time.within(1, i64::MAX)
        } else {
            self.compare_numbers(Comparison::Greater, time.clone(), Num::constant(0))
        };
        self.remove_timer_signal(&timer);
        if let Some(at) = &timer.entry {
            let key = Val::Struct(timer.arguments.clone().into());
            let entry = Val::Struct([key.clone(), Val::Forgotten].into());
            self.when(&at.below(0), |w| w.insert(&timer.store, &key, &entry, at));
        }
        let start = |w: &mut Self| {
            let mut number = Num::constant(due());
            if w.options.timers == Timers::Discrete {
                let wait = w.counted_in(time.known_within(1, i64::MAX), w.system.clock.unit);
                let (term, wait) = (due().plus(&wait.term), Num { unit: 1.into(), side: 0.into(), ..wait });
                number = w.sum(number, wait);
                // This keeps the length of the wait readable.
                if let Some(wait) = term.constant().filter(|it| *it == number.low).map(|it| it - 2) {
                    number.term = Term::Binary(Operator::Plus, Box::new([due(), wait.into()]));
                }
            }
            w.log_timer(TIMER_IS_SET, signal);
            let store = w.number_of(&timer);
            w.store(&store, &number.into());
        };
        self.either(&is_future, start, |w| w.expire(&timer));
    }

    /// Puts the signal of a timer into its port.
    pub fn expire(&mut self, timer: &Timer) {
        self.log_end_if_running(timer);
        let store = self.number_of(timer);
        self.store(&store, &Num::constant(queued()).into());
        let message =
            self.compose(timer.signal, &timer.arguments, self.pid(timer.process, &timer.position).term);
        let lost: Vec<Stmt> = self.block(|w| w.switch_off(timer));
        if self.has_ports() {
            return self.deliver_to_port(timer.process, &timer.position, &message, lost);
        }
        self.deliver_to_port(timer.process, &timer.position, &message, Vec::new());
        self.extend(lost);
    }

    /// For each timer, the step in which it expires.
    pub fn timer_steps(&mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (process, position) in self.positions() {
            for signal in self.sets[process.index()].timers.clone() {
                let declared = &self.model.signals[signal];
                self.at.place = declared.place;
                for timer in self.each_timer(process, signal, &position) {
                    let guard = self.is_due(&timer).and(self.may_enter(process, signal, &position));
                    let urgent = guard.and(self.options.timers == Timers::Discrete);
                    let comment = self.title(declared.place, &format!("{} expires", declared.name));
                    steps.push(self.nonblocking_step(Step::new(comment, guard, urgent), |w| {
                        w.announce(Mover::Timer(process, signal), &position);
                        w.expire(&timer);
                    }));
                }
            }
        }
        steps
    }

    fn timer_numbers(&self) -> Vec<Term> {
        let numbers = |id: CellId| (0..i64::from(self.facts.cells[id].size)).map(move |at| id.at(at));
        self.cells_with(|role| role == Role::Timer).into_iter().flat_map(numbers).collect()
    }

    /// The passing of time, unless none ever does. `may_move` tells whether an optional step is possible.
    pub fn tick(&mut self, is_quiet: &Term, may_move: &Term, heads: &[Head]) -> Option<Step> {
        let timers = if self.options.timers == Timers::Discrete { self.timer_numbers() } else { Vec::new() };
        let is_watched = if self.holds_times() { self.global("watched", 1) } else { FALSE };
        let is_wanted = Term::any(timers.iter().map(|it| it.above(due()))).or(&is_watched);
        if is_wanted.is_false() {
            return None;
        }
        let guard = is_quiet.or(self.may_be_late(heads)).and(is_wanted);
        Some(self.step(Step::new("time passes".to_owned(), guard, FALSE), |w| {
            let passed = w.register("passed");
            let until_expiry = |w: &mut Self| {
                w.set(&passed, MAX_INT);
                for timer in &timers {
                    let left = timer.minus(due());
                    w.when(&timer.above(due()).and(left.below(&passed)), |w| w.set(&passed, &left));
                }
            };
            w.either(&is_watched.or(may_move), |w| w.set(&passed, 1), until_expiry);
            w.delay_signals(heads);
            w.announce(Mover::Time, &ZERO);
            w.print("MSC: tick(");
            w.show_decimal(&Num { unit: w.system.clock.unit, ..Num::new(passed.clone(), 1, MAX_INT) });
            w.print(")\n");
            for timer in &timers {
                w.when(&timer.above(due()), |w| w.set(timer, timer.minus(&passed)));
            }
            w.visit_times(&|w, time| w.age(&time, &passed));
        }))
    }

    fn age(&mut self, time: &Visited, passed: &Term) {
        let Visited { value, is_exact, .. } = time;
        let pass_horizon = |w: &mut Self| [value, is_exact].into_iter().for_each(|it| w.set(it, 0));
        let go_on = |w: &mut Self| w.set(value, value.minus(passed));
        self.when(&self.is_ageing(time), |w| w.either(&value.below(passed), pass_horizon, go_on));
    }
}
