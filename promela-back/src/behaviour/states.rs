//! The steps of an instance, from each place where it waits.

use if_ir::{
    BodyId, Continuous, FindingKind, Input, Keep, Live, OnFull, ProcessId, SignalId, State, Transition, VarId,
};

use super::conditions::Guard;
use super::properties::Event;
use super::{Location, Point, SetSteps, Step};
use crate::Mover;
use crate::data::{Num, Val};
use crate::syntax::{Access, FALSE, Stmt, TRUE, Term};
use crate::writer::{Site, Writer};

/// What a state does with the signals that can reach it.
struct Table<'a> {
    state: &'a State,
    port: Term,
    inputs: Vec<(&'a Input, Guard)>,
    /// The signals that it discards: timers, and others.
    timers: Vec<SignalId>,
    others: Vec<SignalId>,
    /// Where in the port it looks for the next signal.
    access: Access,
    /// How many of its conditions have needed a variable.
    flags: u32,
    steps: Vec<Step>,
}

impl Table<'_> {
    /// The signals that need a branch of their own.
    fn named_signals(&self) -> Vec<SignalId> {
        self.inputs.iter().map(|(input, _)| input.signal).chain(self.timers.iter().copied()).collect()
    }

    /// Every signal that it does not save, with the condition for taking it.
    fn unsaved(&self) -> Vec<(SignalId, Guard)> {
        let dropped = self.timers.iter().chain(&self.others).map(|signal| (*signal, Guard::always()));
        self.inputs.iter().map(|(input, guard)| (input.signal, guard.clone())).chain(dropped).collect()
    }
}

impl<'a> Writer<'a> {
    /// The steps from each location of a set. Writing them finds the further locations.
    pub fn steps_of(&mut self, process: ProcessId) -> SetSteps {
        let mut all = Vec::new();
        while self.slots(process) > 0
            && let Some(location) = self.sets[process.index()].locations.get(all.len()).cloned()
        {
            (self.step.source, self.at.frame) = (Some((process, all.len())), Some(location.frame.clone()));
            self.at.site = Site { process: Some(process), ..Site::default() };
            let is_skipped = all.len() < self.sets[process.index()].first || self.draft.refusal.is_some();
            all.push(if is_skipped { Vec::new() } else { self.steps_from(&location) });
        }
        (self.step.source, self.at.frame, self.at.site) = Default::default();
        all
    }

    fn steps_from(&mut self, location: &Location<'a>) -> Vec<Step> {
        let body = location.frame.body;
        let (place, entry, what) = match location.point {
            Point::Start => (body.start.place, body.start.entry, "START"),
            Point::Paused(node) => (body.nodes[node].place, node, "after a pause"),
            Point::Waiting(state) => return self.steps_of_state(&body.states[state]),
        };
        vec![self.own_step(0, Step::new(self.title(place, what), TRUE, TRUE), |w| {
            w.announce(Mover::Instance(w.own()), &w.me());
            if location.point == Point::Start { _ = w.run(entry) } else { w.resume(location, entry) }
        })]
    }

    /// Writes the step with this `number` among those from the present location.
    fn own_step(&mut self, number: usize, mut step: Step, write: impl FnOnce(&mut Self)) -> Step {
        let (set, (_, at)) = (&self.sets[self.own().index()], self.step.source.unwrap_or_default());
        let location = set.locations[at].clone();
        step.key = format!("{} {} {number}", set.name, location.label);
        // TASTE's functions all start before anything else happens.
        let starts_first =
            location.point == Point::Start && self.model.runtime.start_order.contains(&self.own());
        step.require(&self.may_leave(&location));
        self.step(step, |w| {
            w.step.may_pause = w.options.interleave && !starts_first;
            w.step.is_resumed = matches!(location.point, Point::Paused(_));
            if w.step.may_pause {
                let has_interacted = w.register("has_interacted");
                w.set(&has_interacted, false);
            }
            write(w);
        })
    }

    fn add_step(&mut self, table: &mut Table, step: Step, write: impl FnOnce(&mut Self, &Table)) {
        let step = self.own_step(table.steps.len(), step, |w| write(w, table));
        table.steps.push(step);
    }

    fn steps_of_state(&mut self, state: &'a State) -> Vec<Step> {
        let (set, mut flags) = (&self.sets[self.own().index()], 0);
        let arriving = set.arriving.clone();
        let dropped = arriving.iter().filter(|it| state.input(**it).is_none() && !state.saves.contains(it));
        let (timers, others): (Vec<_>, Vec<_>) = dropped.partition(|it| set.timers.contains(it));
        let inputs = state.inputs.iter().filter(|input| arriving.contains(&input.signal));
        let inputs: Vec<_> =
            inputs.map(|it| (it, self.guard(it.condition.as_ref(), &it.transition, &mut flags))).collect();
        let is_fifo = inputs.len() + timers.len() + others.len() == arriving.len()
            && inputs.iter().all(|(input, _)| input.condition.is_none() && !input.priority);
        let port = self.port(self.own(), &self.me());
        let access = if is_fifo || !self.has_ports() { Access::Fifo } else { Access::Random };
        let mut table = Table { state, port, inputs, timers, others, access, flags, steps: Vec::new() };
        let is_busy = if !self.has_ports() {
            self.oldest_of_each(&mut table)
        } else if is_fifo {
            self.oldest_signal(&mut table)
        } else {
            self.first_unsaved(&mut table)
        };
        self.continuous_signals(&mut table, &is_busy);
        self.spontaneous_transitions(&mut table);
        table.steps
    }

    /// The comment of the step in which `state` takes `signal`.
    fn input_title(&self, state: &State, signal: SignalId) -> String {
        let name = &self.model.signals[signal].name;
        match state.input(signal) {
            Some(input) => self.title(input.transition.place, &format!("INPUT {name}")),
            None => format!("discard {name}"),
        }
    }

    /// The steps of a state that saves nothing. Returns whether one of them is possible.
    fn oldest_signal(&mut self, table: &mut Table<'a>) -> Term {
        let mut is_known = FALSE;
        for signal in table.named_signals() {
            let is_oldest = self.poll(&table.port, signal, Access::Fifo);
            let step = Step::new(self.input_title(table.state, signal), is_oldest.clone(), is_oldest.clone());
            self.add_step(table, step, |w, table| w.take(table, signal));
            is_known = is_known.or(is_oldest);
        }
        if table.others.is_empty() {
            return if is_known.is_false() { FALSE } else { table.port.length().above(0) };
        }
        let is_other = table.port.length().above(0).and(is_known.not());
        let step = Step::new("discard any other signal".to_owned(), is_other.clone(), is_other);
        self.add_step(table, step, |w, table| w.discard(table, Term::word("_"), None));
        table.port.length().above(0)
    }

    /// A step for each signal, where each has its own queue. Returns whether one of them is sure to be possible.
    fn oldest_of_each(&mut self, table: &mut Table<'a>) -> Term {
        let mut is_busy = FALSE;
        for (signal, guard) in table.unsaved() {
            table.port = self.port_for(self.own(), signal, &self.me());
            let (waits, late) = (table.port.length().above(0), self.late_in_queue(signal));
            let is_urgent = waits.and(&guard.must).and(late.not());
            let step = Step::new(self.input_title(table.state, signal), waits.and(&guard.may), is_urgent);
            self.add_step(table, Step { queue: Some(signal), late: late.clone(), ..step }, |w, table| {
                let input = table.state.input(signal).filter(|_| !guard.is_plain);
                let holds = input.map_or(TRUE, |it| w.condition(it.condition.as_ref(), &it.transition));
                let take = |w: &mut Self| {
                    w.set(&late, false);
                    w.take(table, signal);
                };
                w.either(if guard.is_open() { &holds } else { &TRUE }, take, Self::stay);
            });
            is_busy = is_busy.or(waits.and(&guard.must));
        }
        is_busy
    }

    /// The one step that takes a signal in any other state. Returns whether it is sure to take one.
    fn first_unsaved(&mut self, table: &mut Table<'a>) -> Term {
        let (all, mut may, mut must) = (table.unsaved(), FALSE, FALSE);
        for (signal, guard) in &all {
            let waits = self.poll(&table.port, *signal, Access::Random);
            (may, must) = (may.or(waits.and(&guard.may)), must.or(waits.and(&guard.must)));
        }
        match &all[..] {
            [] => {}
            [(signal, guard)] if guard.is_plain && !table.inputs.is_empty() => {
                let step = Step::new(self.input_title(table.state, *signal), may, must.clone());
                self.add_step(table, step, |w, table| w.take(table, *signal));
            }
            _ => {
                let title = self.title(table.state.place, "the oldest signal that is not saved");
                self.add_step(table, Step::new(title, may, must.clone()), Self::select_and_take);
            }
        }
        must
    }

    fn select_and_take(&mut self, table: &Table) {
        let chosen = self.temporary(0);
        // A condition that makes a choice is evaluated once, however many signals of its name wait.
        let flag = |(_, guard): &(_, Guard)| if guard.is_open() { self.temporary(false) } else { FALSE };
        let asked: Vec<_> = table.inputs.iter().map(flag).collect();
        for priority in [true, false] {
            let (signal, mut arms) = (self.register("signal"), Vec::new());
            let choose = Stmt::set(&chosen, signal.clone());
            let mut unconditional: Vec<_> =
                table.timers.iter().chain(&table.others).filter(|_| !priority).collect();
            let inputs = table.inputs.iter().map(|(input, _)| input).zip(&asked);
            for (input, asked) in inputs.filter(|(input, _)| input.priority == priority) {
                let Some(condition) = &input.condition else {
                    unconditional.push(&input.signal);
                    continue;
                };
                // The variables of the search must differ from those of the conditions within it.
                self.at.loops += 1;
                let ask = self.block(|w| {
                    w.set(asked, true);
                    let holds = w.condition(Some(condition), &input.transition);
                    w.when(&holds, |w| w.emit(choose.clone()));
                });
                self.at.loops -= 1;
                arms.push((signal.is(self.signal(input.signal)).and(asked.not()), ask));
            }
            let is_taken = Term::any(unconditional.into_iter().map(|it| signal.is(self.signal(*it))));
            arms.push((is_taken, vec![choose]));
            let look = self.block(|w| w.cases(arms, Vec::new()));
            if !look.is_empty() {
                let look = Stmt::when(chosen.is(0), look);
                self.rotate(&table.port, |w, put_back| w.extend(vec![put_back, look]));
            }
        }
        let mut arms = Vec::new();
        for signal in table.named_signals() {
            self.step.has_interacted = Some(false);
            let title =
                table.state.input(signal).map(|_| Stmt::Comment(self.input_title(table.state, signal)));
            let take = self.block(|w| w.take(table, signal));
            arms.push((chosen.is(self.signal(signal)), title.into_iter().chain(take).collect()));
        }
        if table.inputs.iter().any(|(_, guard)| guard.is_open()) {
            arms.push((chosen.is(0), self.block(Self::stay)));
        }
        if table.others.is_empty() {
            return self.all_cases(arms);
        }
        let otherwise = self.block(|w| w.discard(table, Term::Eval(chosen.into()), None));
        self.cases(arms, otherwise);
    }

    /// Ends a step whose conditions have chosen to be false.
    fn stay(&mut self) {
        if self.options.on_full == OnFull::Block {
            self.emit(Stmt::Blocked);
        } else if self.counts_steps() {
            // This is no step, so no property may see it. The state has not changed, so nothing is lost.
            let halted = self.global("halted", 1);
            self.when(&Term::Verifying, |w| w.set(&halted, true));
        }
        self.end_step(self.step.source.map(|(_, at)| at));
    }

    fn take(&mut self, table: &Table, signal: SignalId) {
        let name = self.signal(signal);
        let Some(input) = table.state.input(signal) else { return self.discard(table, name, Some(signal)) };
        self.at.place = input.transition.place;
        self.announce(Mover::Instance(self.own()), &self.me());
        self.for_both(|w| {
            w.receive(&table.port, name.clone(), table.access, |w| {
                let values: Vec<_> = w.parameters(signal).into_iter().map(Val::Stored).collect();
                let sender = w.sender(&table.port);
                w.set_sender(w.live_before(&input.transition), &sender);
                if w.sets[w.own().index()].timers.contains(&signal) {
                    w.consume_timer(signal);
                }
                if input.discard {
                    w.report_discard(table, &sender)
                } else {
                    w.probe(Event::Received, signal, &values)
                }
                let targets = input.variables.iter().zip(&values).filter_map(|(var, it)| var.zip(Some(it)));
                targets.for_each(|(var, val)| w.assign_to(var, &[], val));
            });
        });
        self.run(input.transition.entry);
    }

    fn live_before(&self, transition: &Transition) -> &'a Live {
        let body = self.at.frame.as_ref().map(|frame| frame.id).unwrap_or_default();
        self.observed().relevance.before(self.own(), body, transition.entry)
    }

    fn set_sender(&mut self, live: &Live, sender: &Num) {
        if *live.get(BodyId::MAIN, VarId::SENDER) != Keep::Nothing {
            self.set_pid(VarId::SENDER, sender.clone());
        }
    }

    fn discard(&mut self, table: &Table, pattern: Term, timer: Option<SignalId>) {
        let Some((process, at)) = self.step.source else { return };
        let location = self.sets[process.index()].locations[at].clone();
        self.at.place = table.state.place;
        self.announce(Mover::Instance(process), &self.me());
        self.for_both(|w| {
            w.receive(&table.port, pattern.clone(), table.access, |w| {
                let sender = w.sender(&table.port);
                w.set_sender(w.live(process, &location), &sender);
                if let Some(timer) = timer {
                    w.consume_timer(timer);
                }
                w.report_discard(table, &sender);
            });
        });
        self.end_in(location.point);
    }

    fn report_discard(&mut self, table: &Table, sender: &Num) {
        let name = &self.model.processes[self.own()].name;
        let message = format!("{name} discards a signal in state {}", table.state.name);
        // A signal from the environment is missed only if it was expected when it was sent.
        let was_expected = match self.unexpected_field() {
            Some(field) if self.buffer(&table.port).contains(&field) => field.is(0),
            _ => self.options.sends_only_expected().into(),
        };
        let is_missed = sender.term.is_not(Self::environment_pid()).or(was_expected);
        self.when(&is_missed, |w| w.report(FindingKind::Discard, &message));
    }

    /// A transition without a signal.
    fn fire(&mut self, mover: Mover, choice: Option<i64>, transition: &Transition) {
        self.step.has_interacted = Some(false);
        self.announce(mover, &self.me());
        if let Some(choice) = choice {
            self.announce_choice(choice.into());
        }
        self.for_both(|w| w.set_sender(w.live_before(transition), &w.own_pid()));
        if let Mover::Spontaneous(process) = mover {
            self.probe_spontaneous(process);
        }
        self.run(transition.entry);
    }

    fn continuous_signals(&mut self, table: &mut Table<'a>, is_busy: &Term) {
        let each =
            |it: &'a Continuous| (it, self.guard(Some(&it.condition), &it.transition, &mut table.flags));
        let mut ranked: Vec<_> = table.state.continuous.iter().map(each).collect();
        ranked.sort_by_key(|(it, _)| (it.priority.is_none(), it.priority));
        let ranks: Vec<_> = ranked.chunk_by(|(a, _), (b, _)| a.priority == b.priority).collect();
        let mut is_free = is_busy.not();
        if ranked.iter().any(|(_, guard)| !guard.is_plain) {
            let may = is_free.and(Term::any(ranked.iter().map(|(_, guard)| guard.may.clone())));
            let must = is_free.and(Term::any(ranked.iter().map(|(_, guard)| guard.must.clone())));
            let step = Step::new(self.title(table.state.place, "the continuous signals"), may, must);
            return self.add_step(table, step, |w, _| w.best_continuous(&ranks));
        }
        for rank in ranks {
            for (it, guard) in rank {
                let guard = is_free.and(&guard.may);
                let step = Step::new(self.title(it.transition.place, "PROVIDED"), guard.clone(), guard);
                self.add_step(table, step, |w, _| w.fire(Mover::Instance(w.own()), None, &it.transition));
            }
            is_free = is_free.and(Term::any(rank.iter().map(|(_, guard)| guard.may.clone())).not());
        }
    }

    fn best_continuous(&mut self, ranks: &[&[(&Continuous, Guard)]]) {
        let Some((best, rest)) = ranks.split_first() else { return self.stay() };
        let holds: Vec<Term> =
            best.iter().map(|(it, _)| self.condition(Some(&it.condition), &it.transition)).collect();
        let (site, mut arms) = (self.at.site, Vec::new());
        for (holds, (it, _)) in holds.into_iter().zip(*best) {
            let title = Stmt::Comment(self.title(it.transition.place, "PROVIDED"));
            let fire = self.block(|w| w.fire(Mover::Instance(w.own()), None, &it.transition));
            arms.push((holds, [vec![title], fire].concat()));
        }
        self.at.site = site;
        let otherwise = self.block(|w| w.best_continuous(rest));
        self.any_case(arms, otherwise);
    }

    fn spontaneous_transitions(&mut self, table: &mut Table<'a>) {
        for (at, it) in (0..).zip(&table.state.spontaneous) {
            let guard = self.guard(it.condition.as_ref(), &it.transition, &mut table.flags);
            let step = Step::new(self.title(it.transition.place, "INPUT NONE"), guard.may.clone(), FALSE);
            self.add_step(table, step, |w, table| {
                let holds = w.condition(it.condition.as_ref(), &it.transition);
                let choice = (table.state.spontaneous.len() > 1).then_some(at);
                let fire = |w: &mut Self| w.fire(Mover::Spontaneous(w.own()), choice, &it.transition);
                w.either(if guard.is_open() { &holds } else { &TRUE }, fire, Self::stay);
            });
        }
    }
}
