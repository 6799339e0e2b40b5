//! SDL's states. An IF state has a fixed save set, so one is written for each truth of the enabling
//! conditions. They are evaluated on entry, since nothing that they read changes while the instance waits.

use crate::automaton::{StateRef, all, any, not, provided};
use crate::declarations::Variant;
use crate::output::kind;
use crate::process::{Job, SelfSignal, Writer};
use if_ir::{
    Expr, ExprKind, Input, Receiver, SignalId, SortId, State, StateId, Timers, Transition, Var, VarId,
};

/// The most enabling conditions of one state, each of which doubles its copies.
const MAX_CONDITIONS: usize = 8;

impl Writer<'_, '_> {
    /// Ends the current transition in a state of the present frame.
    pub fn next_state(&mut self, id: StateId) {
        let entry = self.frames[self.frame].states.get(&id).copied().unwrap_or_else(|| {
            let (frame, state) = (self.frame, &self.frames[self.frame].body.states[id]);
            let entry = if is_plain(state) {
                self.stable(state, &[])
            } else {
                self.state(&format!("enter_{}", state.name), " #unstable", Vec::new())
            };
            self.frames[frame].states.insert(id, entry);
            self.todo.push((frame, Job::State(entry, id)));
            entry
        });
        self.go_to(entry);
    }

    /// Writes the transitions of a state.
    pub fn wait(&mut self, entry: StateRef, id: StateId) {
        let state = &self.frames[self.frame].body.states[id];
        if !is_plain(state) {
            self.begin(entry, Vec::new());
        }
        let guards = state.triggers().map(|(condition, transition)| self.guard(condition, transition));
        let mut of_inputs: Vec<_> = guards.collect();
        let guards = of_inputs.split_off(state.inputs.len());
        let inputs = state.inputs.iter().zip(of_inputs);
        let (conditional, enabled): (Vec<_>, Vec<_>) =
            inputs.filter(|(it, _)| it.condition.is_some()).unzip();
        if is_plain(state) {
            return self.table(entry, state, &[], &guards);
        }
        self.system.place = state.place;
        if conditional.len() > MAX_CONDITIONS {
            self.refuse(format!("a state with more than {MAX_CONDITIONS} enabling conditions"));
            return;
        }
        let is_off = |case: usize, at: usize| case >> at & 1 == 1;
        let literal = |case, at| if is_off(case, at) { not(&enabled[at]) } else { enabled[at].clone() };
        let cases = (0..1 << enabled.len()).map(|case| all((0..enabled.len()).map(|at| literal(case, at))));
        for (case, current) in self.branch(&cases.collect::<Vec<_>>()).into_iter().enumerate() {
            let off: Vec<_> =
                (0..enabled.len()).filter(|at| is_off(case, *at)).map(|at| conditional[at]).collect();
            let stable = self.stable(state, &off);
            self.current = current;
            self.go_to(stable);
            self.table(stable, state, &off, &guards);
        }
    }

    fn guard(&mut self, condition: Option<&Expr>, transition: &Transition) -> String {
        let Some(condition) = condition else { return "true".to_owned() };
        self.system.place = transition.place;
        if condition.walk().any(|it| matches!(it.kind, ExprKind::OneOf(_))) {
            return self.refuse("ANY or external code in the condition of a trigger");
        }
        self.expression(condition)
    }

    /// A state in which the inputs that are `off` are saved.
    fn stable(&mut self, state: &State, off: &[&Input]) -> StateRef {
        let saves = self.saves(|signal| is_saved(state, off, signal));
        self.state(&state.name, "", saves)
    }

    /// Writes the transitions of `stable`. `guards` has those of the continuous signals, then of INPUT NONE.
    fn table(&mut self, stable: StateRef, state: &State, off: &[&Input], guards: &[String]) {
        let (continuous, spontaneous) = guards.split_at(state.continuous.len());
        for (signal, variant) in self.arrivals.clone() {
            if !is_saved(state, off, signal) {
                self.input(stable, signal, variant, state.input(signal));
            }
        }
        for (spontaneous, guard) in state.spontaneous.iter().zip(spontaneous) {
            self.begin(stable, [vec!["deadline lazy;".to_owned()], provided(guard)].concat());
            self.fire(&self.me.clone(), &spontaneous.transition);
        }
        if let Some(probe) = self.probe.clone() {
            self.continuous(stable, state, continuous, &probe);
        }
        for timer in self.timers.clone().into_values() {
            let running = format!("provided {};", timer.running);
            let trigger = match self.system.closed.options.timers {
                Timers::Discrete => vec![running, format!("when {} >= {};", timer.clock, timer.length)],
                Timers::Any => vec!["deadline lazy;".to_owned(), running],
            };
            self.begin(stable, trigger);
            self.stop_clock(&timer);
            timer.self_signal.send(&mut self.out, &self.me);
            self.go_to(stable);
        }
    }

    /// The consumption of a signal, or its discard, which is written out too.
    fn input(&mut self, stable: StateRef, signal: SignalId, variant: Variant, input: Option<&Input>) {
        let name = self.arrival(signal, variant);
        if let Some(input) = input.filter(|it| it.priority) {
            self.system.place = input.transition.place;
            self.refuse("a priority input");
        }
        let from = self.scratch("origin", SortId::PID);
        let mut targets = if variant == Variant::Internal { vec![from.clone()] } else { Vec::new() };
        for (at, sort) in self.model.signals[signal].parameters.iter().enumerate() {
            let variable = input.and_then(|it| it.variables[at]).map(|it| self.name_of(it));
            targets.push(variable.unwrap_or_else(|| self.scratch("unread", *sort)));
        }
        let reception = format!("input {name}({});", targets.join(", "));
        match self.timers.get(&signal).cloned() {
            Some(timer) => self.receive(stable, &timer.self_signal, reception),
            None => self.begin(stable, vec![reception]),
        }
        let Some(input) = input else { return self.go_to(stable) };
        if variant == Variant::External {
            self.task(&format!("{from}.kind"), &kind(Receiver::Environment));
            self.task(&format!("{from}.instance"), "nil");
        }
        self.fire(&from, &input.transition);
    }

    /// Drops the copies of `self_signal` that were cancelled, and goes on in the transition that takes a valid one.
    fn receive(&mut self, stable: StateRef, self_signal: &SelfSignal, reception: String) {
        let SelfSignal { queued, stale, .. } = self_signal;
        self.begin(stable, vec![format!("provided {stale} > 0;"), reception.clone()]);
        self.task(stale, &format!("{stale} - 1"));
        self.go_to(stable);
        self.begin(stable, vec![format!("provided {stale} = 0;"), reception]);
        self.task(queued, "false");
    }

    /// The instance sends itself a probe. If that comes first, no signal was there to be taken.
    fn continuous(&mut self, stable: StateRef, state: &State, guards: &[String], probe: &SelfSignal) {
        let reception = format!("input {}({});", probe.signal, self.scratch("origin", SortId::PID));
        self.receive(stable, probe, reception);
        if guards.is_empty() {
            return self.go_to(stable);
        }
        let ranked = || state.continuous.iter().map(|it| it.priority.map_or(u64::MAX, u64::from)).zip(guards);
        let winners = ranked().map(|(rank, guard)| {
            all(ranked().filter(|(other, _)| *other < rank).map(|(_, it)| not(it)).chain([guard.clone()]))
        });
        let winners: Vec<_> = winners.collect();
        for (current, continuous) in self.branch(&winners).into_iter().zip(&state.continuous) {
            self.current = current;
            self.fire(&self.me.clone(), &continuous.transition);
        }
        self.begin(stable, provided(&all([not(&probe.queued), any(guards.to_vec())])));
        probe.send(&mut self.out, &self.me);
        self.go_to(stable);
    }

    fn fire(&mut self, sender: &str, transition: &Transition) {
        let variable = self.name_of(Var::Process(VarId::SENDER));
        self.task(&variable, sender);
        if let Some(probe) = self.probe.clone() {
            self.cancel(&probe);
        }
        self.todo.push((self.frame, Job::Node(self.current, transition.entry)));
    }
}

fn is_plain(state: &State) -> bool {
    state.conditions().next().is_none()
}

fn is_saved(state: &State, off: &[&Input], signal: SignalId) -> bool {
    state.saves.contains(&signal) || off.iter().any(|input| input.signal == signal)
}
