//! The steps of an instance, from each place where it rests.

use if_ir::{Continuous, FindingKind, Input, NodeId, OnFull, ProcessId, SignalId, State, Transition, VarId};

use super::conditions::Guard;
use super::{Location, Position, Step};
use crate::Mover;
use crate::data::Val;
use crate::syntax::{Ex, FALSE, Stmt, TRUE};
use crate::writer::{Site, Writer};

/// What a state does with the signals that can reach it.
struct Table<'a> {
    state: &'a State,
    port: Ex,
    inputs: Vec<(&'a Input, Guard)>,
    /// The signals that it discards: timers, and others.
    timers: Vec<SignalId>,
    others: Vec<SignalId>,
    /// Whether it always takes the oldest signal.
    is_fifo: bool,
    flags: u32,
    steps: Vec<Step>,
}

impl<'a> Writer<'a> {
    /// The steps from each location of a set. Writing them finds the further locations.
    pub fn steps_of(&mut self, process: ProcessId) -> Vec<Vec<Step>> {
        let mut all = Vec::new();
        while let Some(location) = self.sets[process.index()].locations.get(all.len()).cloned() {
            (self.step.source, self.frame) = (Some((process, all.len())), Some(location.frame.clone()));
            self.site = (Site { process: Some(process), ..Site::default() }, 0);
            let is_skipped = all.len() < self.sets[process.index()].first || self.refusal.is_some();
            all.push(if is_skipped { Vec::new() } else { self.steps_from(&location) });
        }
        (self.step.source, self.frame, self.site) = Default::default();
        all
    }

    fn steps_from(&mut self, location: &Location<'a>) -> Vec<Step> {
        let body = location.frame.body;
        let (place, entry, what) = match location.position {
            Position::Start => (body.start.place, body.start.entry, "START"),
            Position::Paused(node) => (body.nodes[node].place, node, "after a pause"),
            Position::Waiting(state) => return self.steps_of_state(&body.states[state]),
        };
        vec![self.own_step(0, format!("{}: {what}", self.source(place)), (TRUE, TRUE), |w| {
            w.announce(Mover::Instance(w.own()), &w.me());
            if location.position == Position::Start { _ = w.run(entry) } else { w.resume(location, entry) }
        })]
    }

    fn own_step(
        &mut self,
        number: usize,
        comment: String,
        guards: (Ex, Ex),
        write: impl FnOnce(&mut Self),
    ) -> Step {
        let set = &self.sets[self.own().index()];
        let location = set.locations[self.step.source.map_or(0, |it| it.1)].clone();
        let key = format!("{} {} {number}", set.name, location.label);
        // TASTE's functions all start before anything else happens.
        let starts_first = location.position == Position::Start
            && self.system.model.runtime.start_order.contains(&self.own());
        let may_leave = self.may_leave(&location);
        self.step(key, comment, (may_leave.and(guards.0), may_leave.and(guards.1)), |w| {
            w.step.is_atomic = !w.system.options.interleave || starts_first;
            w.step.is_resumed = matches!(location.position, Position::Paused(_));
            if !w.step.is_atomic {
                let has_interacted = w.register("has_interacted");
                w.set(&has_interacted, false);
            }
            write(w);
        })
    }

    fn add_step(
        &mut self,
        table: &mut Table,
        comment: String,
        guards: (Ex, Ex),
        write: impl FnOnce(&mut Self, &Table),
    ) {
        let step = self.own_step(table.steps.len(), comment, guards, |w| write(w, table));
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
        let mut table = Table { state, port, inputs, timers, others, is_fifo, flags, steps: Vec::new() };
        let is_busy = if self.system.model.runtime.interfaces.is_some() {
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

    fn title(&mut self, input: &Input) -> String {
        format!(
            "{}: INPUT {}",
            self.source(input.transition.place),
            self.system.model.signals[input.signal].name
        )
    }

    /// The steps of a state that saves nothing. Returns whether one of them is possible.
    fn oldest_signal(&mut self, table: &mut Table<'a>) -> Ex {
        let mut is_known = FALSE;
        let inputs: Vec<_> = table.inputs.iter().map(|it| (it.0.signal, Some(it.0))).collect();
        for (signal, input) in inputs.into_iter().chain(table.timers.clone().into_iter().map(|it| (it, None)))
        {
            let is_oldest = self.poll(&table.port, signal, false);
            let discard = format!("discard {}", self.system.model.signals[signal].name);
            let title = input.map_or(discard, |input| self.title(input));
            self.add_step(table, title, (is_oldest.clone(), is_oldest.clone()), |w, table| {
                w.take(table, signal)
            });
            is_known = is_known.or(is_oldest);
        }
        if table.others.is_empty() {
            return if is_known.is_false() { FALSE } else { table.port.length().above(0) };
        }
        let is_other = table.port.length().above(0).and(is_known.not());
        let title = "discard any other signal".to_owned();
        self.add_step(table, title, (is_other.clone(), is_other), |w, table| {
            w.discard(table, Ex::word("_"), None)
        });
        table.port.length().above(0)
    }

    /// A step for each signal, where each has its own queue. Returns whether one of them is sure to be possible.
    fn oldest_of_each(&mut self, table: &mut Table<'a>) -> Ex {
        let dropped = table.timers.iter().chain(&table.others).map(|signal| (*signal, None, Guard::always()));
        let inputs = table.inputs.iter().map(|(input, guard)| (input.signal, Some(*input), guard.clone()));
        let mut is_busy = FALSE;
        table.is_fifo = true;
        for (signal, input, guard) in inputs.chain(dropped).collect::<Vec<_>>() {
            table.port = self.port_for(self.own(), signal, &self.me());
            let (waits, discard) =
                (table.port.length().above(0), format!("discard {}", self.system.model.signals[signal].name));
            let title = input.map_or(discard, |input| self.title(input));
            let late = self.late_in_queue(signal);
            let is_urgent = waits.and(&guard.must).and(Ex::all(late.iter().map(Ex::not)));
            self.add_step(table, title, (waits.and(&guard.may), is_urgent), |w, table| {
                let condition = input
                    .filter(|_| !guard.is_plain)
                    .and_then(|it| Some((it.condition.as_ref()?, &it.transition)));
                let holds =
                    condition.map_or(TRUE, |(condition, transition)| w.condition(condition, transition));
                let take = |w: &mut Self| {
                    late.iter().for_each(|is_late| w.set(is_late, false));
                    w.take(table, signal);
                };
                w.either(if guard.is_open() { &holds } else { &TRUE }, take, Self::stay);
            });
            if let Some(step) = table.steps.last_mut() {
                (step.queue, step.late) = (Some(signal), late);
            }
            is_busy = is_busy.or(waits.and(&guard.must));
        }
        is_busy
    }

    /// The one step that takes a signal in any other state. Returns whether it is sure to take one.
    fn first_unsaved(&mut self, table: &mut Table<'a>) -> Ex {
        let dropped = table.timers.iter().chain(&table.others).map(|signal| (*signal, Guard::always()));
        let all: Vec<_> =
            table.inputs.iter().map(|(input, guard)| (input.signal, guard.clone())).chain(dropped).collect();
        let (mut may, mut must) = (FALSE, FALSE);
        for (signal, guard) in &all {
            let waits = self.poll(&table.port, *signal, true);
            (may, must) = (may.or(waits.and(&guard.may)), must.or(waits.and(&guard.must)));
        }
        match (&all[..], table.inputs.first()) {
            ([], _) => {}
            ([(signal, guard)], Some((input, _))) if guard.is_plain => {
                let title = self.title(input);
                self.add_step(table, title, (may, must.clone()), |w, table| w.take(table, *signal));
            }
            _ => {
                let title =
                    format!("{}: the oldest signal that is not saved", self.source(table.state.place));
                self.add_step(table, title, (may, must.clone()), Self::select_and_take);
            }
        }
        must
    }

    fn select_and_take(&mut self, table: &Table) {
        let chosen = self.temporary(0);
        // A condition that makes a choice is evaluated once, however many signals of its name wait.
        let asked: Vec<_> =
            table.inputs.iter().map(|it| it.1.is_open().then(|| self.temporary(false))).collect();
        for priority in [true, false] {
            let (signal, mut arms) = (self.register("signal"), Vec::new());
            let choose = Stmt::Assign(chosen.clone(), signal.clone());
            let mut unconditional: Vec<_> =
                table.timers.iter().chain(&table.others).filter(|_| !priority).collect();
            for ((input, _), asked) in
                table.inputs.iter().zip(&asked).filter(|it| it.0.0.priority == priority)
            {
                let Some(condition) = &input.condition else {
                    unconditional.push(&input.signal);
                    continue;
                };
                // The variables of the search must differ from those of the conditions within it.
                self.draft.loops += 1;
                let ask = self.block(|w| {
                    asked.iter().for_each(|asked| w.set(asked, true));
                    let holds = w.condition(condition, &input.transition);
                    w.when(&holds, |w| w.emit(choose.clone()));
                });
                self.draft.loops -= 1;
                arms.push((
                    signal.is(self.signal(input.signal)).and(Ex::all(asked.iter().map(Ex::not))),
                    ask,
                ));
            }
            arms.push((
                Ex::any(unconditional.into_iter().map(|it| signal.is(self.signal(*it)))),
                vec![choose],
            ));
            let look = self.block(|w| w.cases(arms, Vec::new()));
            if !look.is_empty() {
                self.rotate(&table.port, |w, put_back| {
                    w.extend(vec![put_back, Stmt::when(chosen.is(0), look)])
                });
            }
        }
        let mut arms = Vec::new();
        for signal in table.inputs.iter().map(|it| it.0.signal).chain(table.timers.iter().copied()) {
            self.step.has_interacted = Some(false);
            let title = table.state.input(signal).map(|input| Stmt::Comment(self.title(input)));
            let take = self.block(|w| w.take(table, signal));
            arms.push((chosen.is(self.signal(signal)), title.into_iter().chain(take).collect()));
        }
        if table.inputs.iter().any(|it| it.1.is_open()) {
            arms.push((chosen.is(0), self.block(Self::stay)));
        }
        let otherwise = match table.others.is_empty() {
            true => arms.pop().map(|arm| arm.1).unwrap_or_default(),
            false => self.block(|w| w.discard(table, Ex::Eval(chosen.into()), None)),
        };
        self.cases(arms, otherwise);
    }

    /// Ends a step whose conditions have chosen to be false.
    fn stay(&mut self) {
        if self.system.options.on_full == OnFull::Block {
            self.emit(Stmt::Blocked);
        } else if self.counts_steps() {
            // This is no step, so no property may see it. The state has not changed, so nothing is lost.
            let halted = self.global("halted", 1);
            self.when(&Ex::Verifying, |w| w.set(&halted, true));
        }
        self.end_step(self.step.source.map(|it| it.1));
    }

    fn take(&mut self, table: &Table, signal: SignalId) {
        let name = self.signal(signal);
        let Some(input) = table.state.input(signal) else { return self.discard(table, name, Some(signal)) };
        self.place = input.transition.place;
        self.announce(Mover::Instance(self.own()), &self.me());
        self.for_both(|w| {
            w.receive(&table.port, (name.clone(), !table.is_fifo), |w| {
                let values: Vec<_> = w.parameters(signal).into_iter().map(Val::Stored).collect();
                let sender = w.sender(&table.port);
                w.set_sender(input.transition.entry, sender.clone());
                if w.sets[w.own().index()].timers.contains(&signal) {
                    w.consume_timer(signal);
                }
                if input.discard {
                    w.report_discard(table, &sender)
                } else {
                    w.probe(signal, &values, true)
                }
                let assigned =
                    input.variables.iter().zip(&values).filter_map(|(var, val)| Some(((*var)?, val)));
                assigned.for_each(|(var, val)| w.assign_to(var, &[], val));
            });
        });
        self.run(input.transition.entry);
    }

    fn set_sender(&mut self, entry: NodeId, sender: crate::data::Num) {
        let body = self.frame.as_ref().map(|frame| frame.id).unwrap_or_default();
        if *self.observed().relevance.before(self.own(), body, entry).get(if_ir::BodyId::MAIN, VarId::SENDER)
            != if_ir::Keep::Nothing
        {
            self.set_pid(VarId::SENDER, sender);
        }
    }

    fn discard(&mut self, table: &Table, pattern: Ex, timer: Option<SignalId>) {
        let Some((process, at)) = self.step.source else { return };
        let location = self.sets[process.index()].locations[at].clone();
        self.place = table.state.place;
        self.announce(Mover::Instance(process), &self.me());
        self.for_both(|w| {
            w.receive(&table.port, (pattern.clone(), !table.is_fifo), |w| {
                let sender = w.sender(&table.port);
                if *w.live(process, &location).get(if_ir::BodyId::MAIN, VarId::SENDER) != if_ir::Keep::Nothing
                {
                    w.set_pid(VarId::SENDER, sender.clone());
                }
                timer.into_iter().for_each(|timer| w.consume_timer(timer));
                w.report_discard(table, &sender);
            });
        });
        self.rest(location.position);
    }

    fn report_discard(&mut self, table: &Table, sender: &crate::data::Num) {
        let name = &self.sets[self.own().index()].process.name;
        let message = format!("{name} discards a signal in state {}", table.state.name);
        // A signal from the environment is missed only if it was expected when it was sent.
        let was_expected = match self.unexpected_field() {
            Some(field) if self.buffer(&table.port).contains(&field) => field.is(0),
            _ => self.system.options.sends_only_expected().into(),
        };
        let is_missed = sender.ex.is_not(Self::environment_pid()).or(was_expected);
        self.when(&is_missed, |w| w.report(FindingKind::Discard, &message));
    }

    /// A transition without a signal.
    fn fire(&mut self, mover: Mover, choice: Option<i64>, transition: &Transition) {
        self.step.has_interacted = Some(false);
        self.announce(mover, &self.me());
        choice.into_iter().for_each(|choice| self.announce_choice(choice.into()));
        self.for_both(|w| w.set_sender(transition.entry, w.own_pid()));
        if let Mover::Spontaneous(process) = mover {
            self.probe_spontaneous(process);
        }
        self.run(transition.entry);
    }

    fn continuous_signals(&mut self, table: &mut Table<'a>, is_busy: &Ex) {
        let each =
            |it: &'a Continuous| (it, self.guard(Some(&it.condition), &it.transition, &mut table.flags));
        let mut ranked: Vec<_> = table.state.continuous.iter().map(each).collect();
        ranked.sort_by_key(|(it, _)| (it.priority.is_none(), it.priority));
        let ranks: Vec<_> = ranked.chunk_by(|a, b| a.0.priority == b.0.priority).collect();
        let mut is_free = is_busy.not();
        if ranked.iter().any(|it| !it.1.is_plain) {
            let [may, must] = [|it: &Guard| it.may.clone(), |it: &Guard| it.must.clone()]
                .map(|part| is_free.and(Ex::any(ranked.iter().map(|it| part(&it.1)))));
            let title = format!("{}: the continuous signals", self.source(table.state.place));
            return self.add_step(table, title, (may, must), |w, _| w.best_continuous(&ranks));
        }
        for rank in ranks {
            for (it, guard) in rank {
                let (title, guard) =
                    (format!("{}: PROVIDED", self.source(it.transition.place)), is_free.and(&guard.may));
                self.add_step(table, title, (guard.clone(), guard), |w, _| {
                    w.fire(Mover::Instance(w.own()), None, &it.transition)
                });
            }
            is_free = is_free.and(Ex::any(rank.iter().map(|it| it.1.may.clone())).not());
        }
    }

    fn best_continuous(&mut self, ranks: &[&[(&Continuous, Guard)]]) {
        let Some((best, rest)) = ranks.split_first() else { return self.stay() };
        let holds: Vec<Ex> =
            best.iter().map(|(it, _)| self.condition(&it.condition, &it.transition)).collect();
        let site = self.site;
        let arm = |(holds, (it, _)): (Ex, &(&Continuous, Guard))| {
            let title = Stmt::Comment(format!("{}: PROVIDED", self.source(it.transition.place)));
            (
                holds,
                [vec![title], self.block(|w| w.fire(Mover::Instance(w.own()), None, &it.transition))]
                    .concat(),
            )
        };
        let arms = holds.into_iter().zip(*best).map(arm).collect();
        self.site = site;
        let otherwise = self.block(|w| w.best_continuous(rest));
        self.any_case(arms, otherwise);
    }

    fn spontaneous_transitions(&mut self, table: &mut Table<'a>) {
        for (at, it) in (0..).zip(&table.state.spontaneous) {
            let guard = self.guard(it.condition.as_ref(), &it.transition, &mut table.flags);
            let title = format!("{}: INPUT NONE", self.source(it.transition.place));
            self.add_step(table, title, (guard.may.clone(), FALSE), |w, table| {
                let holds =
                    it.condition.as_ref().map_or(TRUE, |condition| w.condition(condition, &it.transition));
                let choice = (table.state.spontaneous.len() > 1).then_some(at);
                let fire = |w: &mut Self| w.fire(Mover::Spontaneous(w.own()), choice, &it.transition);
                w.either(if guard.is_open() { &holds } else { &TRUE }, fire, Self::stay);
            });
        }
    }
}
