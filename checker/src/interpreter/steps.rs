//! The steps of a state: the definition that every faster search is held against.

use if_ir::{ChannelId, Environment, FindingKind, Observe, Pid, Place, Rational, SignalId};

use super::Interpreter;
use super::effect::Effect;
use super::select::{Resting, Trigger, waiting_inputs};
use super::tape::{Halt, Tape, Way, every_way};
use super::transition::{End, Reaction};
use crate::step::{Destination, Happening};
use crate::{Actor, Instance, Label, Log, Message, Note, Slot, State, Step, StepId};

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
        let burst = if is_quiet { 0 } else { state.globals.burst };
        for slot in (0..self.slot_count()).filter(|_| self.may_send(burst)) {
            let Some(resting) = self.resting(state, slot) else { continue };
            let is_held = |signal: &SignalId| {
                self.holds_back() && waiting_inputs(&state.queues[slot]).any(|it| it == *signal)
            };
            for signal in self.offered(&resting).filter(|signal| !is_held(signal)) {
                add(Actor::Environment(slot, signal), &mut moves);
            }
        }
        let outlook = super::time::Outlook { watching: moves.is_held_back, ..Default::default() };
        let steps = &mut moves.steps;
        if is_quiet && let Some(passed) = self.delay(self.outlook(state).and(outlook), !steps.is_empty()) {
            let mut tape = Tape::new();
            let target = Some(self.tick(state, passed, &mut tape));
            let id = StepId { actor: Actor::Time, choices: Vec::new() };
            steps.push(Step { id, optional: true, target, log: tape.log });
        }
        for step in steps {
            if let Some(target) = &mut step.target {
                target.globals.burst = self.burst_after(burst, step.id.actor);
            }
        }
        moves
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

    pub(crate) fn holds_back(&self) -> bool {
        self.system.options.environment == Environment::Bursts
    }

    pub(crate) fn may_send(&self, burst: u32) -> bool {
        !self.holds_back() || burst < self.system.options.burst
    }

    pub(crate) fn burst_after(&self, burst: u32, actor: Actor) -> u32 {
        burst + u32::from(self.holds_back() && matches!(actor, Actor::Environment(..)))
    }

    /// The signals that the environment may send to an instance, whatever waits in its port.
    pub(crate) fn offered(&self, resting: &Resting) -> impl Iterator<Item = SignalId> {
        let signals = self.process(resting.slot).from_environment.iter().copied();
        signals.filter(|id| {
            self.system.offers[id.index()].is_some() && (!self.holds_back() || resting.expects(*id))
        })
    }

    /// Adds the steps of any actor but time. Their targets still have the burst of `state`.
    pub(crate) fn add_steps(&self, state: &State, actor: Actor, moves: &mut Moves) {
        let (Actor::Instance(slot) | Actor::Spontaneous(slot)) = actor else {
            let optional = match actor {
                Actor::Timer(..) => !self.counts_time(),
                _ => matches!(actor, Actor::Environment(..)),
            };
            let ways = every_way(Place::default(), |tape| self.transport(state, actor, tape));
            ways.into_iter().for_each(|way| moves.add(actor, optional, (&[], &Log::default()), way));
            return;
        };
        let Some(resting) = self.resting(state, slot) else { return };
        let place = self.process(slot).place;
        let selections =
            every_way(place, |tape| Self::choose_trigger(&resting, actor, &state.queues[slot], tape));
        // A condition with ANY in it may keep the instance waiting, or not.
        let optional = actor != Actor::Instance(slot)
            || selections.iter().any(|it| matches!(it.result, Err(Halt::Blocked)));
        for Way { choices, log, result } in selections {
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
                        Way { choices, log, result: Err(halt) },
                    );
                    continue;
                }
            };
            for reaction in resting.reactions(&trigger) {
                let (choices, mut log) = ([&choices[..], &reaction.choices].concat(), log.clone());
                log.append(&reaction.log);
                let commit = |tape: &mut Tape| {
                    self.commit(state, slot, taken, reaction.result.as_ref().map_err(Halt::clone)?, tape)
                };
                every_way(place, commit)
                    .into_iter()
                    .for_each(|way| moves.add(actor, optional, (&choices, &log), way));
            }
        }
    }

    pub(crate) fn choose_trigger(
        resting: &Resting,
        actor: Actor,
        port: &[Message],
        tape: &mut Tape,
    ) -> Result<(Trigger, Option<usize>), Halt> {
        match actor {
            Actor::Spontaneous(_) => Ok((resting.spontaneous(tape)?, None)),
            _ => resting.select(port, tape),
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
        let resting = self.resting(state, slot).ok_or(Halt::Blocked)?;
        let (trigger, taken) = Self::choose_trigger(&resting, actor, &state.queues[slot], tape)?;
        Ok((taken, resting.reaction(&trigger, tape)?))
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
            Actor::Environment(slot, signal) => self.input(slot, signal, tape)?,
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
        let message =
            Message { signal, arguments: timer.arguments.clone(), sender: self.pid(slot), transit: None };
        if self.has_interfaces() {
            instance.timers.retain(|timer| timer.remaining.is_some());
        }
        let place = self.model.signals[signal].place;
        tape.record(place, || Happening::Expire(message.clone()));
        Ok(Effect::Send { place, message, to: None, destinations: vec![Destination::Port(slot)] })
    }

    /// Lets the environment send `signal` with one of its offers.
    pub(crate) fn input(&self, slot: Slot, signal: SignalId, tape: &mut Tape) -> Result<Effect, Halt> {
        let offer = self.system.offers[signal.index()].as_ref().ok_or(Halt::Blocked)?;
        let arguments = offer.arguments.get(tape.pick(offer.arguments.len())).ok_or(Halt::Blocked)?.clone();
        let (name, place) = (&self.model.signals[signal].name, self.model.signals[signal].place);
        if offer.sampled {
            let text = format!(
                "the environment sent {name} with only {} of its possible values",
                offer.arguments.len()
            );
            tape.log.note(Note::new(FindingKind::SampledInput, place, text));
        }
        if self.system.options.observe != Observe::Findings {
            tape.log.labels.push(Label::Input(signal, arguments.clone()));
        }
        let message = Message { signal, arguments, sender: Pid::Environment, transit: None };
        tape.log.events |= self.events(&message, false, place)?;
        tape.record(place, || Happening::Send(message.clone()));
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
    fn add(&mut self, actor: Actor, optional: bool, (choices, log): (&[u32], &Log), way: Way<State>) {
        let mut log = log.clone();
        log.append(&way.log);
        let target = match way.result {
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
            id: StepId { actor, choices: [choices, &way.choices].concat() },
            optional,
            target,
            log,
        });
    }
}
