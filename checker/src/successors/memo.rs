//! What the interpreter said about each instance, in a form that is quick to apply.

use std::ops::Range;

use if_ir::{ChannelId, Place, Rational, SignalId, SignalKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Selection;
use super::atoms::OwnAtoms;
use super::environment::Input;
use super::logs::{LogId, Logs};
use super::queues::{Discipline, Disciplines};
use crate::interpreter::effect::Effect;
use crate::interpreter::select::{LiveInstance, Trigger};
use crate::interpreter::steps::due_timers;
use crate::interpreter::tape::{Branch, Halt, Tape, every_branch};
use crate::interpreter::time::TimeSummary;
use crate::interpreter::transition::{End, Reaction};
use crate::step::Destination;
use crate::store::{Components, EMPTY, MessageId};
use crate::{Actor, Interpreter, Log, Slot, State};

/// A reaction with more effects than this is left to the interpreter, so that loops of outputs do not fill the memo.
const MAX_EFFECTS: usize = 64;

/// Consecutive entries of one of the memo's lists.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Slice {
    start: u32,
    end: u32,
}

impl Slice {
    /// Stands for moves that only the interpreter can make, each time anew.
    pub const INTERPRETED: Self = Self { start: u32::MAX, end: 0 };

    fn since<T>(start: usize, list: &[T]) -> Self {
        Self { start: start as u32, end: list.len() as u32 }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What an instance can do between steps.
#[derive(Clone, Copy)]
pub(super) struct Local {
    /// How it treats its port; `None` if it does not look there, or only the interpreter can tell.
    pub discipline: Option<u32>,
    /// Its moves when it takes no signal.
    pub unprompted: Slice,
    pub spontaneous: Slice,
    /// The moves of its due timers.
    pub timers: Slice,
    /// The signals that the environment may send it, in [`Memo::inputs`].
    pub inputs: Slice,
}

/// What is seldom needed of a [`Local`].
#[derive(Clone, Copy)]
pub(super) struct Details {
    pub timing: TimeSummary,
    pub is_unstarted: bool,
    pub atoms: OwnAtoms,
}

/// One branch of a step, up to where its signals arrive.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub actor: Actor,
    /// The id of the actor's instance afterwards.
    pub instance: u32,
    pub effects: Slice,
    pub log: LogId,
    pub events: u64,
    pub end: Finish,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Finish {
    Rests,
    Stops,
    /// It stops, and every PId of it, wherever it is kept, becomes a stale one.
    Retires,
    Cut(LogId),
}

/// An [`Effect`] in terms of ids.
#[derive(Clone, Copy)]
pub(super) enum Op {
    /// To any live one of some [`Memo::addresses`]. The log is for when there is none.
    Send(Slice, LogId),
    Withdraw(Slot, MessageId),
    /// Another slot gets the instance with this id. Only [`Memo::in_world`] has these.
    Put(Slot, u32),
}

/// Which of an instance's moves are meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stimulus {
    Signal(MessageId),
    Unprompted,
    Spontaneous,
}

/// All that decides the moves of an instance that reads others.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct View {
    pub stimulus: Stimulus,
    /// The id of the instance, and then what it may read of others.
    pub ids: SmallVec<[u32; 4]>,
}

/// A [`Destination`], with the signal as it would wait there.
#[derive(Clone, Copy)]
pub(super) struct Address {
    /// `None` for the environment.
    pub queue: Option<u32>,
    pub message: MessageId,
    /// For when the queue is full.
    pub overflow: LogId,
}

#[derive(Default)]
struct SlotMemo {
    /// By instance id: one more than the position in [`Memo::locals`], or 0.
    locals: Vec<u32>,
    /// By instance id and signal.
    reactions: FxHashMap<[u32; 2], Slice>,
    in_world: FxHashMap<View, Slice>,
    /// By signal, and whether it is marked as unexpected.
    inputs: FxHashMap<(SignalId, bool), Slice>,
    aged: FxHashMap<(u32, Rational), u32>,
}

pub(super) struct Memo<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
    slots: Vec<SlotMemo>,
    onward: FxHashMap<(ChannelId, MessageId), Slice>,
    known_ops: FxHashMap<Effect, Op>,
    pub disciplines: Disciplines,
    locals: Vec<Local>,
    details: Vec<Details>,
    pub moves: Vec<Move>,
    pub ops: Vec<Op>,
    pub addresses: Vec<Address>,
    pub inputs: Vec<Input>,
    pub logs: Logs,
    /// The number of entries in all [`SlotMemo::in_world`].
    worlds: usize,
    pub has_interpreted: bool,
}

impl<'a> Memo<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, components: &'a Components) -> Self {
        Self {
            interpreter,
            components,
            slots: std::iter::repeat_with(SlotMemo::default).take(interpreter.slot_count()).collect(),
            onward: FxHashMap::default(),
            known_ops: FxHashMap::default(),
            disciplines: [Discipline::default()].into_iter().collect(),
            locals: Vec::new(),
            details: Vec::new(),
            moves: Vec::new(),
            ops: Vec::new(),
            addresses: Vec::new(),
            inputs: Vec::new(),
            logs: Logs::new(),
            worlds: 0,
            has_interpreted: false,
        }
    }

    /// Starts afresh if the memo is too large. That voids every slice. The numbers of disciplines and logs stay.
    #[inline]
    pub fn trim(&mut self) {
        // Its entries are larger than those of other memos.
        if self.locals.len() + self.moves.len() + self.worlds > self.components.tuning.memo_entries / 2 {
            let old = std::mem::replace(self, Self::new(self.interpreter, self.components));
            (self.logs, self.disciplines) = (old.logs, old.disciplines);
        }
    }

    /// The position of a live instance in [`Self::locals`] and [`Self::details`].
    #[inline]
    fn position(&mut self, slot: Slot, id: u32) -> usize {
        match self.slots[slot].locals.get(id as usize) {
            Some(&known) if known != 0 => known as usize - 1,
            _ => self.learn(slot, id),
        }
    }

    #[inline]
    pub fn local(&mut self, slot: Slot, id: u32) -> Local {
        let position = self.position(slot, id);
        self.locals[position]
    }

    #[inline]
    pub fn details(&mut self, slot: Slot, id: u32) -> &Details {
        let position = self.position(slot, id);
        &self.details[position]
    }

    /// The moves of an instance that takes `message` from its port.
    #[inline]
    pub fn reaction(&mut self, slot: Slot, id: u32, message: MessageId) -> Slice {
        let known = self.slots[slot].reactions.get(&[id, message]).copied();
        known.unwrap_or_else(|| self.learn_reaction(slot, id, message))
    }

    /// The moves of a unit that has selected `message`, in the order of its edges. The first slice holds those that
    /// take the signal, if there is one.
    pub fn moves_of(&mut self, Selection { unit, id, message }: Selection) -> [Slice; 3] {
        let none = Slice::default();
        if let Some(channel) = unit.checked_sub(self.interpreter.slot_count()) {
            return [message.map_or(none, |it| self.onward(ChannelId::new(channel), it)), none, none];
        } else if id == EMPTY {
            return [none; 3];
        }
        let local = self.local(unit, id);
        [message.map_or(local.unprompted, |it| self.reaction(unit, id, it)), local.spontaneous, local.timers]
    }

    /// The moves of the instance in `slot`, in every `world` of which it has the same `view`.
    pub fn in_world<'w>(&mut self, slot: Slot, view: View, world: impl FnOnce() -> &'w State) -> Slice {
        if let Some(known) = self.slots[slot].in_world.get(&view) {
            return *known;
        }
        let (discipline, actor) = (self.local(slot, view.ids[0]).discipline, Actor::Instance(slot));
        let live = &self.interpreter.live_instance(world(), slot).expect("only live instances move");
        let moves = match view.stimulus {
            Stimulus::Spontaneous => {
                self.triggered(live, Actor::Spontaneous(slot), |it| live.spontaneous(it))
            }
            Stimulus::Signal(message) => self.on_signal(live, message),
            Stimulus::Unprompted if live.table().is_none() => self.triggered(live, actor, |_| live.proceed()),
            Stimulus::Unprompted if discipline.is_none() => Slice::INTERPRETED,
            Stimulus::Unprompted => self.triggered(live, actor, |tape| live.continuous(tape)),
        };
        (self.has_interpreted, self.worlds) = (true, self.worlds + 1);
        *self.slots[slot].in_world.entry(view).or_insert(moves)
    }

    /// The moves of the environment that send `signal` to `slot`.
    pub fn input(&mut self, slot: Slot, signal: SignalId, is_unexpected: bool) -> Slice {
        self.slots[slot].inputs.get(&(signal, is_unexpected)).copied().unwrap_or_else(|| {
            let branches = every_branch(Place::default(), |tape| {
                Ok((EMPTY, self.interpreter.input(slot, signal, is_unexpected, tape)?))
            });
            let moves = self.transports(Actor::Environment(slot, signal), slot, branches);
            *self.slots[slot].inputs.entry((signal, is_unexpected)).or_insert(moves)
        })
    }

    /// The move of a channel whose oldest signal is `message`.
    pub fn onward(&mut self, channel: ChannelId, message: MessageId) -> Slice {
        self.onward.get(&(channel, message)).copied().unwrap_or_else(|| {
            let effect = self.interpreter.onward(channel, self.components.message(message));
            let only = Branch::take(&mut Tape::new(), Ok((EMPTY, effect)));
            let moves = self.transports(Actor::Channel(channel), 0, vec![only]);
            *self.onward.entry((channel, message)).or_insert(moves)
        })
    }

    /// An instance after time has passed.
    pub fn aged(&mut self, slot: Slot, id: u32, passed: Rational) -> u32 {
        *self.slots[slot].aged.entry((id, passed)).or_insert_with(|| {
            let mut instance = self.components.instance(slot, id);
            instance.iter_mut().for_each(|instance| self.interpreter.age_instance(instance, passed));
            self.components.instance_id(slot, instance.as_ref())
        })
    }

    /// Runs `work` on an instance that sees no others.
    fn alone<T>(&mut self, slot: Slot, id: u32, work: impl FnOnce(&mut Self, &LiveInstance) -> T) -> T {
        self.has_interpreted = true;
        let instance = self.components.instance(slot, id).expect("only live instances move");
        work(self, &LiveInstance { interpreter: self.interpreter, slot, instance: &instance, world: None })
    }

    #[cold]
    fn learn(&mut self, slot: Slot, id: u32) -> usize {
        let actor = Actor::Instance(slot);
        self.alone(slot, id, |memo, live| {
            let (discipline, unprompted) = match memo.discipline(live) {
                _ if live.table().is_none() => (None, memo.triggered(live, actor, |_| live.proceed())),
                _ if live.is_locked() => (None, Slice::default()),
                None => (None, Slice::INTERPRETED),
                known => (known, memo.triggered(live, actor, |tape| live.continuous(tape))),
            };
            let spontaneous = memo.triggered(live, Actor::Spontaneous(slot), |tape| live.spontaneous(tape));
            let (timers, inputs) = (memo.timers(live), memo.inputs_of(live));
            memo.locals.push(Local { discipline, unprompted, spontaneous, timers, inputs });
            let is_unstarted = live.instance.position == crate::Position::Start;
            let timing = memo.interpreter.instance_timing(live);
            memo.details.push(Details { timing, is_unstarted, atoms: OwnAtoms::of(live) });
        });
        let known = &mut self.slots[slot].locals;
        known.resize(known.len().max(id as usize + 1), 0);
        known[id as usize] = self.locals.len() as u32;
        self.locals.len() - 1
    }

    fn inputs_of(&mut self, live: &LiveInstance) -> Slice {
        let (interpreter, first) = (self.interpreter, self.inputs.len());
        let offered: Vec<SignalId> = interpreter.offered(live).collect();
        for signal in interpreter.inputs(live.slot) {
            let is_offered = offered.contains(&signal);
            let is_unexpected = interpreter.is_unexpected(live, signal);
            if is_offered || interpreter.system.options.impolite > 0 {
                self.inputs.push(Input { signal, is_offered, is_unexpected });
            }
        }
        Slice::since(first, &self.inputs)
    }

    #[cold]
    fn learn_reaction(&mut self, slot: Slot, id: u32, message: MessageId) -> Slice {
        let moves = self.alone(slot, id, |memo, live| memo.on_signal(live, message));
        *self.slots[slot].reactions.entry([id, message]).or_insert(moves)
    }

    fn on_signal(&mut self, live: &LiveInstance, message: MessageId) -> Slice {
        let message = self.components.message(message);
        self.triggered(live, Actor::Instance(live.slot), |_| Ok(Trigger::Signal(message.clone())))
    }

    /// `None` if an enabling condition does anything but give its one value. Whether that matters depends on the port.
    fn discipline(&mut self, live: &LiveInstance) -> Option<u32> {
        let table = live.table()?;
        let mut saved = table.saves.clone();
        for input in &table.inputs {
            let mut tape = Tape::new();
            if live.saves(input.signal, &mut tape).ok()? {
                saved.push(input.signal);
            }
            if tape.position() > 0 || !tape.log.notes.is_empty() {
                return None;
            }
        }
        let priority = table.inputs.iter().filter(|it| it.priority).map(|it| it.signal).collect();
        let (number, _) = self.disciplines.insert_full(Discipline { saved, priority });
        Some(number as u32)
    }

    /// The moves that follow each trigger that `select` may give.
    fn triggered(
        &mut self,
        live: &LiveInstance,
        actor: Actor,
        select: impl FnMut(&mut Tape) -> Result<Trigger, Halt>,
    ) -> Slice {
        let selections = every_branch(Place::default(), select);
        // Only the interpreter makes the steps optional where a condition with ANY may keep the instance waiting.
        let may_idle = selections.len() > 1 && actor == Actor::Instance(live.slot);
        let first = self.moves.len();
        let mut add = |reaction| self.add_reaction(live.slot, actor, reaction);
        let added = selections.into_iter().try_for_each(|branch| match branch.result {
            _ if !branch.log.notes.is_empty() => None,
            Ok(trigger) => live.reactions(&trigger).into_iter().try_for_each(&mut add),
            Err(Halt::Blocked) if !may_idle => Some(()),
            Err(_) => None,
        });
        added.map_or(Slice::INTERPRETED, |()| Slice::since(first, &self.moves))
    }

    fn add_reaction(&mut self, slot: Slot, actor: Actor, branch: Branch<Reaction>) -> Option<()> {
        let (instance, effects, end) = match branch.result {
            Ok(reaction) => (Some(reaction.instance), reaction.effects, reaction.end),
            Err(Halt::Cut(note)) => (None, Vec::new(), End::Cut(note)),
            Err(_) => return None,
        };
        let (instance, end) = match end {
            End::Rests => (self.components.instance_id(slot, instance.as_ref()), Finish::Rests),
            End::Stops if self.set_of(slot).created => (EMPTY, Finish::Retires),
            End::Stops => (EMPTY, Finish::Stops),
            End::Cut(note) => (EMPTY, Finish::Cut(self.logs.id_of_note(*note))),
        };
        let effects = self.add_ops(slot, &effects)?;
        self.add_move(actor, instance, effects, &branch.log, end);
        Some(())
    }

    fn set_of(&self, slot: Slot) -> &if_ir::InstanceSet {
        &self.interpreter.system.sets[self.interpreter.owner(slot).index()]
    }

    fn timers(&mut self, live: &LiveInstance) -> Slice {
        let (first, slot) = (self.moves.len(), live.slot);
        for signal in due_timers(live.instance) {
            let branches = every_branch(Place::default(), |tape| {
                let mut instance = live.instance.clone();
                let effect = self.interpreter.expire(slot, &mut instance, signal, tape)?;
                Ok((self.components.instance_id(slot, Some(&instance)), effect))
            });
            if self.transports(Actor::Timer(slot, signal), slot, branches) == Slice::INTERPRETED {
                return Slice::INTERPRETED;
            }
        }
        Slice::since(first, &self.moves)
    }

    /// The moves that only carry a signal, each with the id of the instance afterwards.
    fn transports(&mut self, actor: Actor, slot: Slot, branches: Vec<Branch<(u32, Effect)>>) -> Slice {
        let first = self.moves.len();
        for branch in branches.into_iter().filter(|it| !matches!(it.result, Err(Halt::Blocked))) {
            let Ok((instance, effect)) = branch.result else { return Slice::INTERPRETED };
            let Some(effects) = self.add_ops(slot, &[effect]) else { return Slice::INTERPRETED };
            self.add_move(actor, instance, effects, &branch.log, Finish::Rests);
        }
        Slice::since(first, &self.moves)
    }

    fn add_move(&mut self, actor: Actor, instance: u32, effects: Slice, log: &Log, end: Finish) {
        self.moves.push(Move { actor, instance, effects, log: self.logs.id(log), events: log.events, end });
    }

    /// `None` if only the interpreter can carry out these effects.
    fn add_ops(&mut self, slot: Slot, effects: &[Effect]) -> Option<Slice> {
        let first = self.ops.len();
        if effects.len() > MAX_EFFECTS {
            return None;
        }
        for effect in effects {
            let op = self.op(slot, effect)?;
            self.ops.push(op);
        }
        Some(Slice::since(first, &self.ops))
    }

    fn op(&mut self, slot: Slot, effect: &Effect) -> Option<Op> {
        let Self { interpreter, components, .. } = *self;
        let (place, sent, to, destinations) = match effect {
            Effect::Send { place, message, to, destinations } => (*place, message, *to, destinations),
            Effect::Withdraw(timer) => return Some(Op::Withdraw(slot, components.message_id(timer))),
            // Its number depends on the globals.
            Effect::Create(slot, _) if self.set_of(*slot).numbered > 0 => return None,
            Effect::Create(slot, instance) | Effect::Update(slot, instance) => {
                return Some(Op::Put(*slot, components.instance_id(*slot, Some(instance))));
            }
        };
        if let Some(known) = self.known_ops.get(effect) {
            return Some(*known);
        }
        let first = self.addresses.len();
        for &destination in destinations {
            let queue = interpreter.queue(destination).map(|queue| queue as u32);
            let mut address = Address { queue, message: 0, overflow: 0 };
            if destination != Destination::Environment {
                address.message = components.message_id(&interpreter.as_queued(sent, to, destination));
                address.overflow = self.logs.id_of_note(interpreter.overflow(place, sent, destination));
            }
            self.addresses.push(address);
        }
        let nobody = self.logs.id_of_note(interpreter.no_receiver(place, sent, to));
        let send = Op::Send(Slice::since(first, &self.addresses), nobody);
        Some(*self.known_ops.entry(effect.clone()).or_insert(send))
    }

    /// Whether `message` is the signal of a timer that stays active while it waits.
    pub fn is_timer(&self, message: MessageId) -> bool {
        let signal = &self.interpreter.model.signals[self.components.message(message).signal];
        !self.interpreter.has_interfaces() && signal.kind == SignalKind::Timer
    }
}
