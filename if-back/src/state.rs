//! SDL's states. An IF state has a fixed save set, so one is written for each truth of the enabling
//! conditions. They are evaluated on entry, since nothing that they read changes while the instance waits.

use super::automaton::{Label, all, any, not, provided};
use super::declarations::Leg;
use super::output::kind;
use super::process::{Job, Reminder, Writer};
use if_ir::{Expr, ExprKind, Input, Receiver, SortId, State, StateId, Timers, Transition, Var, VarId};

/// The most enabling conditions of one state.
const MAX_CONDITIONS: usize = 8;

/// The guards of a state's continuous signals and spontaneous transitions.
struct Guards {
    continuous: Vec<String>,
    spontaneous: Vec<String>,
}

impl Writer<'_, '_> {
    /// Ends the transition at the cursor in a state of the present frame.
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
    pub fn wait(&mut self, entry: Label, id: StateId) {
        let state = &self.frames[self.frame].body.states[id];
        if !is_plain(state) {
            self.cursor = self.transition(entry, Vec::new());
        }
        let conditional: Vec<_> = state.inputs.iter().filter(|it| it.condition.is_some()).collect();
        let enabled: Vec<_> =
            conditional.iter().map(|it| self.guard(it.condition.as_ref(), &it.transition)).collect();
        let guards = Guards {
            continuous: state
                .continuous
                .iter()
                .map(|it| self.guard(Some(&it.condition), &it.transition))
                .collect(),
            spontaneous: state
                .spontaneous
                .iter()
                .map(|it| self.guard(it.condition.as_ref(), &it.transition))
                .collect(),
        };
        if is_plain(state) {
            return self.table(entry, state, &[], &guards);
        }
        self.system.place = state.place;
        if conditional.len() > MAX_CONDITIONS {
            self.system.refuse(format!("a state with more than {MAX_CONDITIONS} enabling conditions"));
            return;
        }
        let is_off = |case: usize, at: usize| case >> at & 1 == 1;
        let cases = (0..1 << enabled.len()).map(|case| {
            all(enabled
                .iter()
                .enumerate()
                .map(|(at, it)| if is_off(case, at) { not(it) } else { it.clone() }))
        });
        for (case, cursor) in self.branch(&cases.collect::<Vec<_>>()).into_iter().enumerate() {
            let off: Vec<_> =
                (0..enabled.len()).filter(|at| is_off(case, *at)).map(|at| conditional[at]).collect();
            let stable = self.stable(state, &off);
            self.cursor = cursor;
            self.go_to(stable);
            self.table(stable, state, &off, &guards);
        }
    }

    fn guard(&mut self, condition: Option<&Expr>, transition: &Transition) -> String {
        self.system.place = transition.place;
        match condition {
            Some(it) if it.walk().any(|it| matches!(it.kind, ExprKind::OneOf(_))) => {
                self.system.refuse("ANY or external code in the condition of a trigger")
            }
            Some(condition) => self.expression(condition),
            None => "true".to_owned(),
        }
    }

    /// A state in which the inputs that are `off` are saved.
    fn stable(&mut self, state: &State, off: &[&Input]) -> Label {
        let saved = self.arrivals.clone().into_iter().filter(|(signal, _)| is_saved(state, off, *signal));
        let saves = saved.map(|(signal, leg)| self.arrival(signal, leg)).collect();
        self.state(&state.name, "", saves)
    }

    fn table(&mut self, stable: Label, state: &State, off: &[&Input], guards: &Guards) {
        for (signal, leg) in self.arrivals.clone() {
            if !is_saved(state, off, signal) {
                self.input(stable, signal, leg, state.input(signal));
            }
        }
        for (spontaneous, guard) in state.spontaneous.iter().zip(&guards.spontaneous) {
            self.cursor =
                self.transition(stable, [vec!["deadline lazy;".to_owned()], provided(guard)].concat());
            self.fire(&self.me.clone(), &spontaneous.transition);
        }
        if let Some(probe) = self.probe.clone() {
            self.continuous(stable, state, &guards.continuous, &probe);
        }
        for timer in self.timers.clone().into_values() {
            let running = format!("provided {};", timer.running);
            let trigger = match self.system.closed.options.timers {
                Timers::Discrete => vec![running, format!("when {} >= {};", timer.clock, timer.length)],
                Timers::Any => vec!["deadline lazy;".to_owned(), running],
            };
            self.cursor = self.transition(stable, trigger);
            self.halt(&timer);
            self.remind(&timer.reminder);
            self.go_to(stable);
        }
    }

    /// The consumption of a signal, or its discard, which is written out too.
    fn input(&mut self, stable: Label, signal: if_ir::SignalId, leg: Leg, input: Option<&Input>) {
        let name = self.arrival(signal, leg);
        if let Some(input) = input.filter(|it| it.priority) {
            self.system.place = input.transition.place;
            self.system.refuse("a priority input");
        }
        let from = self.spare("origin", SortId::PID);
        let mut targets: Vec<_> = (leg == Leg::Inside).then(|| from.clone()).into_iter().collect();
        for (at, sort) in self.system.model.signals[signal].parameters.iter().enumerate() {
            let variable = input.and_then(|it| it.variables[at]).map(|it| self.name_of(it));
            targets.push(variable.unwrap_or_else(|| self.spare("unread", *sort)));
        }
        let reception = format!("input {name}({});", targets.join(", "));
        match self.timers.get(&signal).cloned() {
            Some(timer) => self.receive(stable, &timer.reminder, reception),
            None => self.cursor = self.transition(stable, vec![reception]),
        }
        let Some(input) = input else { return self.go_to(stable) };
        if leg == Leg::Outside {
            self.task(&format!("{from}.kind"), &kind(Receiver::Environment));
            self.task(&format!("{from}.instance"), "nil");
        }
        self.fire(&from, &input.transition);
    }

    /// Drops reminders that were taken back, and leaves the cursor where one counts.
    fn receive(&mut self, stable: Label, Reminder { queued, stale, .. }: &Reminder, reception: String) {
        self.cursor = self.transition(stable, vec![format!("provided {stale} > 0;"), reception.clone()]);
        self.task(stale, &format!("{stale} - 1"));
        self.go_to(stable);
        self.cursor = self.transition(stable, vec![format!("provided {stale} = 0;"), reception]);
        self.task(queued, "false");
    }

    /// The instance sends itself a probe. If that comes first, no signal was there to be taken.
    fn continuous(&mut self, stable: Label, state: &State, guards: &[String], probe: &Reminder) {
        let reception = format!("input {}({});", probe.signal, self.spare("origin", SortId::PID));
        self.receive(stable, probe, reception);
        if guards.is_empty() {
            return self.go_to(stable);
        }
        let ranked = || state.continuous.iter().map(|it| it.priority.map_or(u64::MAX, u64::from)).zip(guards);
        let winners = ranked().map(|(rank, guard)| {
            all(ranked().filter(|other| other.0 < rank).map(|other| not(other.1)).chain([guard.clone()]))
        });
        for (cursor, continuous) in
            self.branch(&winners.collect::<Vec<_>>()).into_iter().zip(&state.continuous)
        {
            self.cursor = cursor;
            self.fire(&self.me.clone(), &continuous.transition);
        }
        self.cursor = self.transition(stable, provided(&all([not(&probe.queued), any(guards.to_vec())])));
        self.remind(probe);
        self.go_to(stable);
    }

    fn fire(&mut self, sender: &str, transition: &Transition) {
        let variable = self.name_of(Var::Process(VarId::SENDER));
        self.task(&variable, sender);
        self.probe.clone().iter().for_each(|probe| self.take_back(probe));
        self.todo.push((self.frame, Job::Node(self.cursor, transition.entry)));
    }
}

fn is_plain(state: &State) -> bool {
    state.triggers().all(|(condition, _)| condition.is_none())
}

fn is_saved(state: &State, off: &[&Input], signal: if_ir::SignalId) -> bool {
    state.saves.contains(&signal) || off.iter().any(|input| input.signal == signal)
}
