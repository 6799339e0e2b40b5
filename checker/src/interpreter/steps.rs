//! The steps of a state: the definition that every faster search is held against.

use if_ir::{ChannelId, Place, Rational, SignalId};

use super::Interpreter;
use super::effect::Effect;
use super::select::{LiveInstance, Trigger};
use super::tape::{Branch, Halt, Tape, every_branch};
use super::transition::{End, Reaction};
use crate::step::Recorded;
use crate::{Actor, Burst, Instance, Label, Message, Note, Slot, State, Step, StepId, TimerChange};

/// The steps of a state.
#[derive(Default)]
pub struct Moves {
    /// The steps, in a fixed order.
    pub steps: Vec<Step>,
    /// What was noticed in conditions that turned out false.
    pub notes: Vec<Note>,
    /// Whether a full port holds back a step, which might go another way at another time.
    pub(crate) is_held_back: bool,
    /// Whether a filter leaves the state without steps. No run ends there.
    pub is_filtered: bool,
}

impl Interpreter<'_> {
    /// Every step that is possible in `state`.
    pub fn moves(&self, state: &State) -> Moves {
        self.moves_by(state, |actor, moves| self.add_steps(state, actor, moves))
    }

    /// The step of `state` with this id, if it has one.
    pub fn step(&self, state: &State, id: &StepId) -> Option<Step> {
        self.moves(state).steps.into_iter().find(|step| step.id == *id)
    }

    /// The findings in `state` itself, which has these `moves`: those of its conditions, and a deadlock.
    pub fn state_notes(&self, state: &State, moves: &Moves) -> Vec<Note> {
        let deadlock = if moves.steps.is_empty() { self.deadlock(state) } else { None };
        moves.notes.iter().cloned().chain(deadlock).collect()
    }

    /// Asks `add` for the steps of each actor that may move, and adds that of time.
    pub(crate) fn moves_by(&self, state: &State, mut add: impl FnMut(Actor, &mut Moves)) -> Moves {
        let mut moves = Moves::default();
        moves.is_filtered =
            self.is_filtered(&mut moves.notes, |atom, place| self.atom(atom, state, 0, place));
        if moves.is_filtered {
            return moves;
        }
        if let Some(slot) = self.starter(state) {
            add(Actor::Instance(slot), &mut moves);
            return moves;
        }
        for actor in self.inner_actors(state) {
            add(actor, &mut moves);
        }
        let is_quiet = moves.steps.iter().all(|step| step.optional);
        let burst = if is_quiet { Burst::default() } else { state.globals.burst };
        let is_polite = |&(slot, signal): &(Slot, SignalId)| self.is_polite(state, slot, signal);
        if self.may_send(burst) {
            for (slot, signal) in self.all_inputs(state).filter(is_polite) {
                add(Actor::Environment(slot, signal), &mut moves);
            }
        }
        moves.steps.extend(self.step_of_time(state, &moves, is_quiet));
        // An impolite signal sets nothing going, so it must not hide a deadlock.
        if self.may_be_impolite(burst) && !moves.steps.is_empty() {
            for (slot, signal) in self.all_inputs(state).filter(|input| !is_polite(input)) {
                add(Actor::Environment(slot, signal), &mut moves);
            }
        }
        for step in &mut moves.steps {
            if let Some(target) = &mut step.target {
                target.globals.burst = self.burst_after(state, burst, step.id.actor);
            }
        }
        moves
    }

    /// The passing of time, if that can be beside the other `moves`.
    fn step_of_time(&self, state: &State, moves: &Moves, is_quiet: bool) -> Option<Step> {
        let delayed = if is_quiet { None } else { Some(self.with_late_signals(state, &moves.steps)?) };
        let timing = super::time::TimeSummary { watching: moves.is_held_back, ..Default::default() };
        let passed = self.delay(self.timing(state).and(timing), !moves.steps.is_empty())?;
        let mut tape = Tape::new();
        let target = Some(self.tick(delayed.as_ref().unwrap_or(state), passed, &mut tape));
        let id = StepId { actor: Actor::Time, choices: Vec::new() };
        Some(Step { id, optional: true, target, log: tape.log })
    }

    /// Those who may have a step, apart from the environment and time.
    fn inner_actors(&self, state: &State) -> Vec<Actor> {
        let mut actors = Vec::new();
        for (slot, instance) in state.instances.iter().enumerate() {
            let Some(instance) = instance else { continue };
            actors.extend([Actor::Instance(slot), Actor::Spontaneous(slot)]);
            actors.extend(due_timers(instance).into_iter().map(|signal| Actor::Timer(slot, signal)));
        }
        actors.extend(ChannelId::each(&self.model.channels).map(|(id, _)| Actor::Channel(id)));
        actors
    }

    /// Adds the steps of any actor but time. Their targets still have the burst of `state`.
    ///
    /// A step of an instance has three phases, each with its choices: its trigger, its reaction, and its effects.
    pub(crate) fn add_steps(&self, state: &State, actor: Actor, moves: &mut Moves) {
        let Some(slot) = actor.instance() else {
            let optional = match actor {
                Actor::Timer(..) => !self.counts_time(),
                Actor::Channel(channel) => self.has_late_head(state, channel),
                _ => matches!(actor, Actor::Environment(..)),
            };
            for branch in every_branch(Place::default(), |tape| self.transport(state, actor, tape)) {
                moves.add(actor, optional, branch);
            }
            return;
        };
        let Some(live) = self.live_instance(state, slot) else { return };
        let place = self.process(slot).place;
        let selections =
            every_branch(place, |tape| Self::choose_trigger(&live, actor, &state.queues[slot], tape));
        // A condition with ANY in it may keep the instance waiting, or not.
        let optional = actor != Actor::Instance(slot)
            || selections.iter().any(|it| matches!(it.result, Err(Halt::Blocked)));
        for Branch { choices, log, result } in selections {
            let (trigger, taken) = match result {
                Ok(selected) => selected,
                Err(Halt::Blocked) => {
                    moves.notes.extend(log.notes);
                    continue;
                }
                Err(halt) => {
                    moves.add(actor, optional, Branch { choices, log, result: Err(halt) });
                    continue;
                }
            };
            let optional = optional || matches!(&trigger, Trigger::Signal(message) if message.is_late);
            for reaction in live.reactions(&trigger) {
                let commit = |tape: &mut Tape| {
                    self.commit(state, slot, taken, reaction.result.as_ref().map_err(Halt::clone)?, tape)
                };
                for branch in every_branch(place, commit) {
                    let choices = [&choices[..], &reaction.choices, &branch.choices].concat();
                    let mut log = log.clone();
                    log.append(&reaction.log);
                    if let Err(Halt::Cut(note)) = &branch.result {
                        self.stretches.take_back(&mut log, note);
                    }
                    log.append(&branch.log);
                    moves.add(actor, optional, Branch { choices, log, result: branch.result });
                }
            }
        }
    }

    /// Whether the oldest signal of `channel` is late.
    pub(crate) fn has_late_head(&self, state: &State, channel: ChannelId) -> bool {
        state.queues[self.queue_of(channel)].first().is_some_and(|oldest| oldest.is_late)
    }

    /// The trigger of a step of `actor`, and the position in `port` of the signal that it takes.
    pub(crate) fn choose_trigger(
        live: &LiveInstance,
        actor: Actor,
        port: &[Message],
        tape: &mut Tape,
    ) -> Result<(Trigger, Option<usize>), Halt> {
        match actor {
            Actor::Spontaneous(_) => Ok((live.spontaneous(tape)?, None)),
            _ => live.select(port, tape),
        }
    }

    /// Takes the one step of `actor` that the choices on `tape` tell. `passed` is for [`Actor::Time`].
    pub(crate) fn follow(
        &self,
        state: &State,
        actor: Actor,
        passed: Rational,
        tape: &mut Tape,
    ) -> Result<State, Halt> {
        match actor {
            Actor::Instance(slot) | Actor::Spontaneous(slot) => {
                let (taken, reaction) = self.react_as(state, actor, tape)?;
                self.commit(state, slot, taken, &reaction, tape)
            }
            Actor::Time => Ok(self.tick(state, passed, tape)),
            _ => self.transport(state, actor, tape),
        }
    }

    /// The reaction of an instance that the choices on `tape` tell, and the position of the signal that it takes.
    pub(crate) fn react_as(
        &self,
        state: &State,
        actor: Actor,
        tape: &mut Tape,
    ) -> Result<(Option<usize>, Reaction), Halt> {
        let slot = actor.instance().ok_or(Halt::Blocked)?;
        let live = self.live_instance(state, slot).ok_or(Halt::Blocked)?;
        let (trigger, taken) = Self::choose_trigger(&live, actor, &state.queues[slot], tape)?;
        Ok((taken, live.reaction(&trigger, tape)?))
    }

    /// The state after a reaction of the instance in `slot`, which took this signal from its port.
    fn commit(
        &self,
        state: &State,
        slot: Slot,
        taken: Option<usize>,
        reaction: &Reaction,
        tape: &mut Tape,
    ) -> Result<State, Halt> {
        let mut next = state.clone();
        if let Some(at) = taken {
            next.queues[slot].remove(at);
        }
        next.instances[slot] = Some(reaction.instance.clone());
        for effect in &reaction.effects {
            self.carry_out(&mut next, Some(slot), effect, tape)?;
        }
        match &reaction.end {
            End::Rests => {}
            End::Stops => self.retire(&mut next, slot, tape),
            End::Cut(note) => return Err(Halt::Cut(note.clone())),
        }
        Ok(next)
    }

    /// A step that only moves a signal: of a timer, a channel or the environment.
    fn transport(&self, state: &State, actor: Actor, tape: &mut Tape) -> Result<State, Halt> {
        if matches!(actor, Actor::Channel(id) if state.queues[self.queue_of(id)].is_empty()) {
            return Err(Halt::Blocked);
        }
        let mut next = state.clone();
        let effect = match actor {
            Actor::Timer(slot, signal) => {
                self.expire(slot, next.instances[slot].as_mut().ok_or(Halt::Blocked)?, signal, tape)?
            }
            Actor::Environment(slot, signal) => {
                let is_unexpected =
                    self.live_instance(state, slot).is_some_and(|it| self.is_unexpected(&it, signal));
                self.input(slot, signal, is_unexpected, tape)?
            }
            Actor::Channel(id) => {
                let oldest = next.queues[self.queue_of(id)].remove(0);
                tape.record(self.model.channels[id].place, || Recorded::Send(oldest.clone()));
                self.onward(id, &oldest)
            }
            _ => return Err(Halt::Blocked),
        };
        self.carry_out(&mut next, None, &effect, tape).map(|()| next)
    }

    /// Lets one of the due timers of this name expire.
    pub(crate) fn expire(
        &self,
        slot: Slot,
        instance: &mut Instance,
        signal: SignalId,
        tape: &mut Tape,
    ) -> Result<Effect, Halt> {
        let due = instance.timers.iter_mut().filter(|timer| timer.signal == signal && timer.is_due());
        let timer = tape.pick_from(due.collect()).ok_or(Halt::Blocked)?;
        timer.remaining = None;
        tape.log.timer(TimerChange::end(slot, timer));
        let message = Message::new(signal, timer.arguments.clone(), self.pid(slot));
        if self.has_interfaces() {
            instance.timers.retain(|timer| timer.remaining.is_some());
        }
        let place = self.model.signals[signal].place;
        tape.record(place, || Recorded::Expire(message.clone()));
        Ok(Effect::to_port(place, message, slot))
    }

    fn tick(&self, state: &State, passed: Rational, tape: &mut Tape) -> State {
        let mut next = state.clone();
        self.age(&mut next, passed);
        tape.log.labels.push(Label::Tick(passed));
        tape.record(Place::default(), || Recorded::Tick(passed));
        next
    }
}

/// The names of the timers that may enter the port now.
pub(crate) fn due_timers(instance: &Instance) -> Vec<SignalId> {
    let mut due: Vec<_> = instance.timers.iter().filter(|it| it.is_due()).map(|it| it.signal).collect();
    due.dedup();
    due
}

impl Moves {
    /// Adds the step that `branch` is, unless that is blocked.
    fn add(&mut self, actor: Actor, optional: bool, branch: Branch<State>) {
        let Branch { choices, mut log, result } = branch;
        let target = match result {
            Ok(target) => Some(target),
            Err(Halt::Cut(note)) => {
                log.notes.push(*note);
                None
            }
            Err(Halt::Blocked | Halt::NeedsWorld) => {
                self.is_held_back |= actor.instance().is_some();
                return;
            }
        };
        self.steps.push(Step { id: StepId { actor, choices }, optional, target, log });
    }
}
