//! The steps of a state: the definition that every faster search is held against.

use if_ir::{ChannelId, Place, Rational, SignalId};

use super::Interpreter;
use super::effect::Effect;
use super::select::{LiveInstance, Trigger};
use super::tape::{Branch, Halt, Tape, every_branch};
use super::transition::{End, Reaction};
use crate::step::{Destination, Happening};
use crate::{Actor, Burst, Instance, Label, Log, Message, Note, Slot, State, Step, StepId};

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
        if self.may_send(burst) {
            self.senders(state, true).into_iter().for_each(|actor| add(actor, &mut moves));
        }
        moves.steps.extend(self.step_of_time(state, &moves, is_quiet));
        // An impolite signal sets nothing going, so it must not hide a deadlock.
        if self.may_be_impolite(burst) && !moves.steps.is_empty() {
            self.senders(state, false).into_iter().for_each(|actor| add(actor, &mut moves));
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
    pub(crate) fn add_steps(&self, state: &State, actor: Actor, moves: &mut Moves) {
        let (Actor::Instance(slot) | Actor::Spontaneous(slot)) = actor else {
            let optional = match actor {
                Actor::Timer(..) => !self.counts_time(),
                Actor::Channel(channel) => self.has_late_head(state, channel),
                _ => matches!(actor, Actor::Environment(..)),
            };
            let branches = every_branch(Place::default(), |tape| self.transport(state, actor, tape));
            branches
                .into_iter()
                .for_each(|branch| moves.add(actor, optional, (&[], &Log::default()), branch));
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
                    moves.add(
                        actor,
                        optional,
                        (&[], &Log::default()),
                        Branch { choices, log, result: Err(halt) },
                    );
                    continue;
                }
            };
            let optional = optional || matches!(&trigger, Trigger::Signal(message) if message.is_late);
            for reaction in live.reactions(&trigger) {
                let (choices, mut log) = ([&choices[..], &reaction.choices].concat(), log.clone());
                log.append(&reaction.log);
                let commit = |tape: &mut Tape| {
                    self.commit(state, slot, taken, reaction.result.as_ref().map_err(Halt::clone)?, tape)
                };
                for branch in every_branch(place, commit) {
                    let mut log = std::borrow::Cow::Borrowed(&log);
                    if let Err(Halt::Cut(note)) = &branch.result {
                        self.stretches.take_back(log.to_mut(), note);
                    }
                    moves.add(actor, optional, (&choices, &log), branch);
                }
            }
        }
    }

    pub(crate) fn has_late_head(&self, state: &State, channel: ChannelId) -> bool {
        state.queues[self.slot_count() + channel.index()].first().is_some_and(|oldest| oldest.is_late)
    }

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
        let (Actor::Instance(slot) | Actor::Spontaneous(slot)) = actor else { return Err(Halt::Blocked) };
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
        taken.into_iter().for_each(|at| _ = next.queues[slot].remove(at));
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
        let channel = |id: ChannelId| self.slot_count() + id.index();
        if matches!(actor, Actor::Channel(id) if state.queues[channel(id)].is_empty()) {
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
                let oldest = next.queues[channel(id)].remove(0);
                tape.record(self.model.channels[id].place, || Happening::Send(oldest.clone()));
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
        let due = instance
            .timers
            .iter_mut()
            .filter(|timer| timer.signal == signal && timer.remaining == Some(0.into()));
        let timer = tape.pick_from(due.collect()).ok_or(Halt::Blocked)?;
        timer.remaining = None;
        tape.log.timer(slot, timer, false);
        let message = Message::new(signal, timer.arguments.clone(), self.pid(slot));
        if self.has_interfaces() {
            instance.timers.retain(|timer| timer.remaining.is_some());
        }
        let place = self.model.signals[signal].place;
        tape.record(place, || Happening::Expire(message.clone()));
        Ok(Effect::Send { place, message, to: None, destinations: vec![Destination::Port(slot)] })
    }

    fn tick(&self, state: &State, passed: Rational, tape: &mut Tape) -> State {
        let mut next = state.clone();
        self.age(&mut next, passed);
        tape.log.labels.push(Label::Tick(passed));
        tape.record(Place::default(), || Happening::Tick(passed));
        next
    }
}

/// The names of the timers that may enter the port now.
pub(crate) fn due_timers(instance: &Instance) -> Vec<SignalId> {
    let mut due: Vec<_> =
        instance.timers.iter().filter(|it| it.remaining == Some(0.into())).map(|it| it.signal).collect();
    due.dedup();
    due
}

impl Moves {
    /// Adds the last phase of a step, after the choices and the log of the earlier ones.
    fn add(&mut self, actor: Actor, optional: bool, (choices, log): (&[u32], &Log), branch: Branch<State>) {
        let mut log = log.clone();
        log.append(&branch.log);
        let target = match branch.result {
            Ok(target) => Some(target),
            Err(Halt::Cut(note)) => {
                log.notes.push(*note);
                None
            }
            Err(Halt::Blocked | Halt::NeedsWorld) => {
                self.is_held_back |= matches!(actor, Actor::Instance(_) | Actor::Spontaneous(_));
                return;
            }
        };
        self.steps.push(Step {
            id: StepId { actor, choices: [choices, &branch.choices].concat() },
            optional,
            target,
            log,
        });
    }
}
