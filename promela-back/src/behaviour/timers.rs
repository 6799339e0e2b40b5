//! Timers. Each is a number that the clock counts down. Those with parameters are entries of a list.

use if_ir::{Comparison, Expr, ProcessId, SignalId, Timers};

use crate::Goal;
use crate::cells::Home;
use crate::data::{Form, Num, Store, Val};
use crate::names::Scope;
use crate::pan::{TIMER_ENDS, TIMER_IS_SET};
use crate::syntax::{Ex, FALSE, Stmt};
use crate::writer::Writer;

/// The timer's signal is in the port. A timer that is not set holds 0.
fn queued() -> Ex {
    Ex::Named("TIMER__QUEUED".into(), 1)
}

/// The timer may expire. One that holds `n` more does so after `n` units.
pub fn due() -> Ex {
    Ex::Named("TIMER__DUE".into(), 2)
}

/// Under `--timers any`, where no time is counted: the timer is due, and fairness waits for its end.
fn awaited() -> Ex {
    Ex::Named("TIMER__AWAITED".into(), 3)
}

/// One timer of an instance.
pub struct Timer {
    process: ProcessId,
    position: Ex,
    signal: SignalId,
    arguments: Vec<Val>,
    /// The number of a timer without parameters, or the list of all of that name.
    store: Store,
    /// Where in that list it is; -1 while it is not.
    entry: Option<Ex>,
}

impl Writer<'_> {
    pub fn timer(&mut self, process: ProcessId, timer: SignalId, position: &Ex) -> Store {
        let signal = &self.system.model.signals[timer];
        let name = self.facts.names.get(Scope::Process(process.0), format!("{timer:?}"), &signal.name);
        let mut form = Form::Timer.into();
        if !signal.parameters.is_empty() {
            let key = (1..)
                .zip(&signal.parameters)
                .map(|(at, sort)| (at.to_string().into(), self.whole(*sort)))
                .collect();
            form = Form::entries(self.most_keys(&signal.parameters), Form::Struct(key).into(), form);
        }
        let set = &self.sets[process.index()];
        Store {
            name: format!("{}__{name}", set.name),
            home: Home::State,
            form,
            index: position.clone(),
            count: set.slots,
        }
    }

    fn own_timer(&mut self, signal: SignalId, arguments: Vec<Val>) -> Timer {
        let (process, position) = (self.own(), self.me());
        let store = self.timer(process, signal, &position);
        let key = (!arguments.is_empty()).then(|| Val::Struct(arguments.clone().into()));
        let entry = key.map(|key| self.find(&Val::Stored(store.clone()), &store.form, &key));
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
    pub fn each_timer(&mut self, process: ProcessId, signal: SignalId, position: &Ex) -> Vec<Timer> {
        let (store, parameters) =
            (self.timer(process, signal, position), self.system.model.signals[signal].parameters.len());
        let entries: Vec<_> = if parameters == 0 {
            vec![None]
        } else {
            (0..self.room(&store).into()).map(|at| Some(Ex::Int(at))).collect()
        };
        let timer = |entry: Option<Ex>| {
            let key = entry.as_ref().map(|at| self.item_store(&store, at).field(0));
            let arguments =
                key.iter().flat_map(|key| (0..parameters).map(|at| Val::Stored(key.field(at)))).collect();
            Timer { process, position: position.clone(), signal, arguments, store: store.clone(), entry }
        };
        entries.into_iter().map(timer).collect()
    }

    fn number_of(&mut self, timer: &Timer) -> Store {
        timer
            .entry
            .as_ref()
            .map_or_else(|| timer.store.clone(), |at| self.item_store(&timer.store, at).field(1))
    }

    /// Whether the number of a timer is `value`.
    fn timer_is(&mut self, timer: &Timer, value: Ex) -> Ex {
        let number = Val::Stored(self.number_of(timer));
        Ex::all(timer.entry.iter().map(|at| at.at_least(0))).and(self.scalar(&number).ex.is(value))
    }

    pub fn is_due(&mut self, timer: &Timer) -> Ex {
        let is_awaited = if self.awaits_timers() { self.is_awaited(timer) } else { FALSE };
        self.timer_is(timer, due()).or(is_awaited)
    }

    pub fn is_awaited(&mut self, timer: &Timer) -> Ex {
        self.timer_is(timer, awaited())
    }

    /// Marks a timer if it is due. The mark goes when the timer ends, also by being set anew.
    pub fn await_timer(&mut self, timer: &Timer) {
        let (is_due, store) = (self.timer_is(timer, due()), self.number_of(timer));
        self.when(&is_due, |w| w.store(&store, &Num::constant(awaited()).into()));
    }

    pub fn is_active(&mut self, signal: SignalId, arguments: &[Expr]) -> Ex {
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
        if self.system.model.runtime.interfaces.is_some() {
            return;
        }
        let arguments = self.parameters(signal).into_iter().map(Val::Stored).collect();
        let timer = self.own_timer(signal, arguments);
        self.switch_off(&timer);
    }

    /// Takes the signal of a timer out of the port, if it is there.
    fn withdraw(&mut self, timer: &Timer) {
        self.tell_if_running(timer);
        let is_set = self.sets[timer.process.index()].timers.contains(&timer.signal);
        let is_queued = if is_set && self.system.model.runtime.interfaces.is_none() {
            self.timer_is(timer, queued())
        } else {
            FALSE
        };
        self.when(&is_queued, |w| {
            let (port, signal) = (w.port(timer.process, &timer.position), w.signal(timer.signal));
            if timer.entry.is_none() {
                return w.receive(&port, (signal, true), |_| {});
            }
            w.rotate(&port, |w, put_back| {
                let (is_named, stores) = (w.register("signal").is(signal), w.parameters(timer.signal));
                let compare = |w: &mut Self| {
                    let pairs = stores.iter().zip(&timer.arguments);
                    let is_same = Ex::all(
                        pairs.map(|(store, val)| w.same(&Val::Stored(store.clone()), val, &store.form)),
                    );
                    w.when(&is_same.not(), |w| w.emit(put_back.clone()));
                };
                w.either(&is_named, compare, |w| w.emit(put_back.clone()));
            });
        });
    }

    /// Makes pan print, once in its whole search, that a timer of this name is set or ends somewhere.
    fn tell(&mut self, what: &str, signal: SignalId) {
        if self.tells_of_timers() {
            self.emit(Stmt::Code(format!(
                "static char told; if (!told) told = 1, puts(\"{what}{}\");",
                signal.0
            )));
        }
    }

    fn tells_of_timers(&self) -> bool {
        self.goal == Goal::States && self.system.options.timers == Timers::Discrete
    }

    /// Tells of the end of a timer that is about to be reset, or to lose its owner.
    pub fn tell_if_running(&mut self, timer: &Timer) {
        if self.tells_of_timers() {
            let is_running = Ex::all(timer.entry.iter().map(|at| at.at_least(0)))
                .and(self.timer_is(timer, 0.into()).not());
            self.when(&is_running, |w| w.tell(TIMER_ENDS, timer.signal));
        }
    }

    pub fn reset_timer(&mut self, signal: SignalId, arguments: &[Expr]) {
        let timer = self.named_timer(signal, arguments);
        self.withdraw(&timer);
        self.switch_off(&timer);
    }

    pub fn set_timer(&mut self, time: &Expr, signal: SignalId, arguments: &[Expr]) {
        let time = self.number(time);
        let (time, timer) = (self.repeatable(time), self.named_timer(signal, arguments));
        let is_future = match time.side.is_false() {
            true => time.within(1, i64::MAX),
            false => self.compare_numbers(Comparison::Greater, time.clone(), Num::constant(0)),
        };
        self.withdraw(&timer);
        if let Some(at) = &timer.entry {
            let key = Val::Struct(timer.arguments.clone().into());
            self.when(&at.below(0), |w| {
                w.insert(&timer.store, &key, &Val::Struct([key.clone(), Val::Faint].into()), at)
            });
        }
        let start = |w: &mut Self| {
            let mut number = Num::constant(due());
            if w.system.options.timers == Timers::Discrete {
                let wait = w.counted_in(time.known_within(1, i64::MAX), w.system.clock.unit);
                let (ex, wait) = (due().plus(&wait.ex), Num { unit: 1.into(), side: 0.into(), ..wait });
                number = w.sum(number, wait);
                // This keeps the length of the wait readable.
                if let Some(wait) = ex.constant().filter(|it| *it == number.low).map(|it| it - 2) {
                    number.ex = Ex::Binary(crate::syntax::Operator::Plus, Box::new([due(), wait.into()]));
                }
            }
            w.tell(TIMER_IS_SET, signal);
            let store = w.number_of(&timer);
            w.store(&store, &number.into());
        };
        self.either(&is_future, start, |w| w.expire(&timer));
    }

    /// Puts the signal of a timer into its port.
    pub fn expire(&mut self, timer: &Timer) {
        self.tell_if_running(timer);
        let store = self.number_of(timer);
        self.store(&store, &Num::constant(queued()).into());
        let message =
            self.compose(timer.signal, &timer.arguments, self.pid(timer.process, &timer.position).ex);
        let lost: Vec<Stmt> = self.block(|w| w.switch_off(timer));
        if self.system.model.runtime.interfaces.is_none() {
            return self.deliver_to_port(timer.process, &timer.position, &message, lost);
        }
        self.deliver_to_port(timer.process, &timer.position, &message, Vec::new());
        self.extend(lost);
    }
}
