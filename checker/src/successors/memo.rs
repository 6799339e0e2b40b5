//! What the interpreter said about each instance, in a form that is quick to apply.

use std::ops::Range;

use if_ir::{ChannelId, Place, Rational, SignalId, SignalKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::environment::Input;
use super::queues::{Discipline, FIFO};
use crate::interpreter::effect::Effect;
use crate::interpreter::select::{LiveInstance, Trigger};
use crate::interpreter::steps::due_timers;
use crate::interpreter::tape::{Branch, Halt, Tape, every_branch};
use crate::interpreter::time::TimeSummary;
use crate::interpreter::transition::{End, Reaction};
use crate::step::Destination;
use crate::store::{Components, EMPTY, MessageId};
use crate::{Actor, Interpreter, Log, Note, Slot, State};

/// A reaction with more effects than this is left to the interpreter.
const MAX_EFFECTS: usize = 64;

/// Consecutive entries of one of the memo's lists.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Span(u32, u32);

impl Span {
    /// Stands for moves that only the interpreter can make, each time anew.
    pub const INTERPRETED: Self = Self(u32::MAX, 0);

    fn since<T>(start: usize, list: &[T]) -> Self {
        Self(start as u32, list.len() as u32)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == self.1
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// A [`Log`] without its events and labels.
pub(super) type Mark = u32;

/// The mark of the empty log.
pub(super) const UNREMARKABLE: Mark = 0;

/// An instance at rest.
#[derive(Clone, Copy)]
pub(super) struct Local {
    /// How it treats its port; `None` if it does not look there, or only the interpreter can tell.
    pub discipline: Option<u32>,
    /// Its moves when it takes no signal.
    pub unprompted: Span,
    pub spontaneous: Span,
    /// The moves of its due timers.
    pub timers: Span,
    /// The signals that the environment may send it, in [`Memo::inputs`].
    pub inputs: Span,
}

/// What is seldom needed of a [`Local`].
#[derive(Clone, Copy)]
pub(super) struct Traits {
    pub timing: TimeSummary,
    pub is_unstarted: bool,
    /// The atoms about single instances that it makes true, and those that raise an error on it.
    pub true_atoms: u64,
    pub error_atoms: u64,
}

/// One way in which an actor can move, up to where its signals arrive.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub actor: Actor,
    /// The id of the actor's instance afterwards.
    pub instance: u32,
    pub effects: Span,
    pub mark: Mark,
    pub events: u64,
    pub end: Finish,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Finish {
    Rests,
    Stops,
    /// It stops, and every PId of it, wherever it is kept, becomes a stale one.
    Retires,
    Cut(Mark),
}

/// An [`Effect`].
#[derive(Clone, Copy)]
pub(super) enum Op {
    /// To any live one of some [`Memo::addresses`]. The mark is for when there is none.
    Send(Span, Mark),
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

/// The id of an instance, and then what it may read of others.
type Seen = SmallVec<[u32; 4]>;

/// A [`Destination`], with the signal as it would wait there.
#[derive(Clone, Copy)]
pub(super) struct Address {
    /// `None` for the environment.
    pub queue: Option<u32>,
    pub letter: MessageId,
    /// For when the queue is full.
    pub overflow: Mark,
}

#[derive(Default)]
struct SlotMemo {
    /// By instance id: one more than the position in [`Memo::locals`], or 0.
    locals: Vec<u32>,
    /// By instance id and letter.
    reactions: FxHashMap<[u32; 2], Span>,
    in_world: FxHashMap<(Stimulus, Seen), Span>,
    /// By signal, and whether it is marked as unexpected.
    inputs: FxHashMap<(SignalId, bool), Span>,
    aged: FxHashMap<(u32, Rational), u32>,
}

/// Marks outlive the rest of the memo, so that no log is news twice.
pub(super) struct Marks {
    ids: FxHashMap<Log, Mark>,
    pub logs: Vec<Log>,
    /// By mark: whether it has yet to be given out.
    pub unreported: Vec<bool>,
    /// The answers of [`Self::before_cut`].
    shortened: FxHashMap<(Mark, Mark), Mark>,
}

impl Default for Marks {
    fn default() -> Self {
        let ids = [(Log::default(), UNREMARKABLE)].into_iter().collect();
        Self { ids, logs: vec![Log::default()], unreported: vec![false], shortened: FxHashMap::default() }
    }
}

impl Marks {
    pub fn of(&mut self, log: &Log) -> Mark {
        let log = Log { events: 0, labels: Vec::new(), ..log.clone() };
        *self.ids.entry(log).or_insert_with_key(|log| {
            self.logs.push(log.clone());
            self.unreported.push(true);
            self.unreported.len() as Mark - 1
        })
    }

    /// What is left of a move's log where the note of `cut` ends its step.
    #[cold]
    pub fn before_cut(&mut self, whole: Mark, cut: Mark, interpreter: &Interpreter) -> Mark {
        if let Some(known) = self.shortened.get(&(whole, cut)) {
            return *known;
        }
        let mut log = self.logs[whole as usize].clone();
        self.logs[cut as usize].notes.iter().for_each(|note| interpreter.stretches.take_back(&mut log, note));
        let mark = self.of(&log);
        self.shortened.insert((whole, cut), mark);
        mark
    }

    fn of_note(&mut self, note: Note) -> Mark {
        self.of(&Log { notes: vec![note], ..Log::default() })
    }
}

pub(super) struct Memo<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
    slots: Vec<SlotMemo>,
    onward: FxHashMap<(ChannelId, MessageId), Span>,
    known_ops: FxHashMap<Effect, Op>,
    discipline_ids: FxHashMap<Discipline, u32>,
    pub disciplines: Vec<Discipline>,
    pub locals: Vec<Local>,
    pub traits: Vec<Traits>,
    pub moves: Vec<Move>,
    pub ops: Vec<Op>,
    pub addresses: Vec<Address>,
    pub inputs: Vec<Input>,
    pub marks: Marks,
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
            discipline_ids: [(Discipline::default(), FIFO)].into_iter().collect(),
            disciplines: vec![Discipline::default()],
            locals: Vec::new(),
            traits: Vec::new(),
            moves: Vec::new(),
            ops: Vec::new(),
            addresses: Vec::new(),
            inputs: Vec::new(),
            marks: Marks::default(),
            worlds: 0,
            has_interpreted: false,
        }
    }

    /// Starts afresh if the memo is too large. That voids every span and position but the disciplines' and marks'.
    #[inline]
    pub fn trim(&mut self) {
        // Its entries are larger than those of other memos.
        if self.locals.len() + self.moves.len() + self.worlds > self.components.tuning.memo_entries / 2 {
            let old = std::mem::replace(self, Self::new(self.interpreter, self.components));
            (self.marks, self.disciplines, self.discipline_ids) =
                (old.marks, old.disciplines, old.discipline_ids);
        }
    }

    /// The position of a live instance in [`Self::locals`] and [`Self::traits`].
    #[inline]
    pub fn local(&mut self, slot: Slot, id: u32) -> usize {
        match self.slots[slot].locals.get(id as usize) {
            Some(&known) if known != 0 => known as usize - 1,
            _ => self.learn(slot, id),
        }
    }

    /// The moves of an instance that takes `letter` from its port.
    #[inline]
    pub fn reaction(&mut self, slot: Slot, id: u32, letter: MessageId) -> Span {
        let known = self.slots[slot].reactions.get(&[id, letter]).copied();
        known.unwrap_or_else(|| self.learn_reaction(slot, id, letter))
    }

    /// The moves of a unit that has selected `letter`, in the order of its edges. The first span holds those that
    /// take the signal, if there is one.
    pub fn moves_of(&mut self, unit: usize, id: u32, letter: Option<MessageId>) -> [Span; 3] {
        let none = Span::default();
        match unit.checked_sub(self.interpreter.slot_count()) {
            Some(channel) => {
                [letter.map_or(none, |letter| self.onward(ChannelId::new(channel), letter)), none, none]
            }
            None if id == EMPTY => [none; 3],
            None => {
                let known = self.local(unit, id);
                let local = self.locals[known];
                [
                    letter.map_or(local.unprompted, |letter| self.reaction(unit, id, letter)),
                    local.spontaneous,
                    local.timers,
                ]
            }
        }
    }

    /// The moves that follow a cue in every `world` of which the same is seen.
    pub fn in_world<'w>(
        &mut self,
        slot: Slot,
        key: (Stimulus, Seen),
        world: impl FnOnce() -> &'w State,
    ) -> Span {
        if let Some(known) = self.slots[slot].in_world.get(&key) {
            return *known;
        }
        let (interpreter, components, known) =
            (self.interpreter, self.components, self.local(slot, key.1[0]));
        let live = interpreter.live_instance(world(), slot).expect("only live instances move");
        let moves = match (key.0, live.table(), self.locals[known].discipline) {
            (Stimulus::Spontaneous, ..) => {
                self.triggered(&live, Actor::Spontaneous(slot), |tape| live.spontaneous(tape))
            }
            (Stimulus::Signal(letter), ..) => self.triggered(&live, Actor::Instance(slot), |_| {
                Ok(Trigger::Signal(components.message(letter).clone()))
            }),
            (Stimulus::Unprompted, None, _) => {
                self.triggered(&live, Actor::Instance(slot), |_| live.proceed())
            }
            (Stimulus::Unprompted, _, None) => Span::INTERPRETED,
            (Stimulus::Unprompted, ..) => {
                self.triggered(&live, Actor::Instance(slot), |tape| live.continuous(tape))
            }
        };
        (self.has_interpreted, self.worlds) = (true, self.worlds + 1);
        *self.slots[slot].in_world.entry(key).or_insert(moves)
    }

    /// The moves of the environment that send `signal` to `slot`.
    pub fn input(&mut self, slot: Slot, signal: SignalId, is_unexpected: bool) -> Span {
        self.slots[slot].inputs.get(&(signal, is_unexpected)).copied().unwrap_or_else(|| {
            let branches = every_branch(Place::default(), |tape| {
                Ok((EMPTY, self.interpreter.input(slot, signal, is_unexpected, tape)?))
            });
            let moves = self.transports(Actor::Environment(slot, signal), slot, branches);
            *self.slots[slot].inputs.entry((signal, is_unexpected)).or_insert(moves)
        })
    }

    /// The move of a channel whose oldest signal is `letter`.
    pub fn onward(&mut self, channel: ChannelId, letter: MessageId) -> Span {
        self.onward.get(&(channel, letter)).copied().unwrap_or_else(|| {
            let effect = self.interpreter.onward(channel, self.components.message(letter));
            let moves = self.transports(
                Actor::Channel(channel),
                0,
                vec![Branch::take(&mut Tape::new(), Ok((EMPTY, effect)))],
            );
            *self.onward.entry((channel, letter)).or_insert(moves)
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

    fn with_instance<T>(
        &mut self,
        slot: Slot,
        id: u32,
        work: impl FnOnce(&mut Self, &LiveInstance) -> T,
    ) -> T {
        self.has_interpreted = true;
        let instance = self.components.instance(slot, id).expect("only live instances move");
        work(self, &LiveInstance { interpreter: self.interpreter, slot, instance: &instance, world: None })
    }

    #[cold]
    fn learn(&mut self, slot: Slot, id: u32) -> usize {
        self.with_instance(slot, id, |memo, live| {
            let (discipline, unprompted) = match live.table().map(|_| memo.discipline(live)) {
                None => (None, memo.triggered(live, Actor::Instance(slot), |_| live.proceed())),
                Some(_) if live.is_locked() => (None, Span::default()),
                Some(None) => (None, Span::INTERPRETED),
                Some(known) => {
                    (known, memo.triggered(live, Actor::Instance(slot), |tape| live.continuous(tape)))
                }
            };
            let spontaneous = memo.triggered(live, Actor::Spontaneous(slot), |tape| live.spontaneous(tape));
            let (timers, inputs) = (memo.timers(live), memo.inputs_of(live));
            memo.locals.push(Local { discipline, unprompted, spontaneous, timers, inputs });
            let (true_atoms, error_atoms) = super::atoms::own_atoms(live);
            memo.traits.push(Traits {
                timing: memo.interpreter.instance_timing(live),
                is_unstarted: live.instance.position == crate::Position::Start,
                true_atoms,
                error_atoms,
            });
        });
        let known = &mut self.slots[slot].locals;
        known.resize(known.len().max(id as usize + 1), 0);
        known[id as usize] = self.locals.len() as u32;
        self.locals.len() - 1
    }

    fn inputs_of(&mut self, live: &LiveInstance) -> Span {
        let (interpreter, first) = (self.interpreter, self.inputs.len());
        let offered: Vec<SignalId> = interpreter.offered(live).collect();
        for signal in interpreter.inputs(live.slot) {
            let (is_offered, is_unexpected) =
                (offered.contains(&signal), interpreter.is_unexpected(live, signal));
            if is_offered || interpreter.system.options.impolite > 0 {
                self.inputs.push(Input { signal, is_offered, is_unexpected });
            }
        }
        Span::since(first, &self.inputs)
    }

    #[cold]
    fn learn_reaction(&mut self, slot: Slot, id: u32, letter: MessageId) -> Span {
        let trigger = Trigger::Signal(self.components.message(letter).clone());
        let moves = self.with_instance(slot, id, |memo, it| {
            memo.triggered(it, Actor::Instance(slot), |_| Ok(trigger.clone()))
        });
        self.slots[slot].reactions.insert([id, letter], moves);
        moves
    }

    /// `None` if an enabling condition does anything but give its one value. Whether that matters depends on the port.
    fn discipline(&mut self, live: &LiveInstance) -> Option<u32> {
        let table = live.table()?;
        let mut discipline = Discipline { saved: table.saves.clone(), priority: Vec::new() };
        for input in &table.inputs {
            discipline.priority.extend(input.priority.then_some(input.signal));
            let mut tape = Tape::new();
            let is_saved = live.saves(input.signal, &mut tape).ok()?;
            if tape.position() > 0 || !tape.log.notes.is_empty() {
                return None;
            }
            discipline.saved.extend(is_saved.then_some(input.signal));
        }
        Some(*self.discipline_ids.entry(discipline).or_insert_with_key(|discipline| {
            self.disciplines.push(discipline.clone());
            self.disciplines.len() as u32 - 1
        }))
    }

    /// The moves that follow each trigger that `select` may give.
    fn triggered(
        &mut self,
        live: &LiveInstance,
        actor: Actor,
        select: impl FnMut(&mut Tape) -> Result<Trigger, Halt>,
    ) -> Span {
        let selections = every_branch(Place::default(), select);
        // Only the interpreter makes the steps optional where a condition with ANY may keep the instance waiting.
        let may_idle = selections.len() > 1 && actor == Actor::Instance(live.slot);
        let first = self.moves.len();
        let added = selections.into_iter().try_for_each(|branch| match branch.result {
            _ if !branch.log.notes.is_empty() => None,
            Ok(trigger) => live
                .reactions(&trigger)
                .into_iter()
                .try_for_each(|it| self.add_reaction(live.slot, actor, it)),
            Err(Halt::Blocked) if !may_idle => Some(()),
            Err(_) => None,
        });
        added.map_or(Span::INTERPRETED, |()| Span::since(first, &self.moves))
    }

    fn add_reaction(&mut self, slot: Slot, actor: Actor, branch: Branch<Reaction>) -> Option<()> {
        let (instance, effects, end) = match branch.result {
            Ok(reaction) => (Some(reaction.instance), reaction.effects, reaction.end),
            Err(Halt::Cut(note)) => (None, Vec::new(), End::Cut(note)),
            Err(_) => return None,
        };
        let (instance, end) = match end {
            End::Rests => (self.components.instance_id(slot, instance.as_ref()), Finish::Rests),
            End::Stops if self.interpreter.system.sets[self.interpreter.owner(slot).index()].created => {
                (EMPTY, Finish::Retires)
            }
            End::Stops => (EMPTY, Finish::Stops),
            End::Cut(note) => (EMPTY, Finish::Cut(self.marks.of_note(*note))),
        };
        self.add_move(actor, slot, (instance, end), &effects, &branch.log)
    }

    fn timers(&mut self, live: &LiveInstance) -> Span {
        let (first, slot) = (self.moves.len(), live.slot);
        for signal in due_timers(live.instance) {
            let branches = every_branch(Place::default(), |tape| {
                let mut instance = live.instance.clone();
                let effect = self.interpreter.expire(slot, &mut instance, signal, tape)?;
                Ok((self.components.instance_id(slot, Some(&instance)), effect))
            });
            if self.transports(Actor::Timer(slot, signal), slot, branches) == Span::INTERPRETED {
                return Span::INTERPRETED;
            }
        }
        Span::since(first, &self.moves)
    }

    fn transports(&mut self, actor: Actor, slot: Slot, branches: Vec<Branch<(u32, Effect)>>) -> Span {
        let first = self.moves.len();
        let added = branches.into_iter().try_for_each(|branch| match branch.result {
            Ok((instance, effect)) => {
                self.add_move(actor, slot, (instance, Finish::Rests), &[effect], &branch.log)
            }
            Err(Halt::Blocked) => Some(()),
            Err(_) => None,
        });
        added.map_or(Span::INTERPRETED, |()| Span::since(first, &self.moves))
    }

    fn add_move(
        &mut self,
        actor: Actor,
        slot: Slot,
        (instance, end): (u32, Finish),
        effects: &[Effect],
        log: &Log,
    ) -> Option<()> {
        let first = self.ops.len();
        if effects.len() > MAX_EFFECTS {
            return None;
        }
        for effect in effects {
            let post = self.post(slot, effect)?;
            self.ops.push(post);
        }
        let (effects, mark) = (Span::since(first, &self.ops), self.marks.of(log));
        self.moves.push(Move { actor, instance, effects, mark, events: log.events, end });
        Some(())
    }

    fn post(&mut self, slot: Slot, effect: &Effect) -> Option<Op> {
        let (place, message, to, destinations) = match effect {
            Effect::Send { place, message, to, destinations } => (*place, message, *to, destinations),
            Effect::Withdraw(timer) => return Some(Op::Withdraw(slot, self.components.letter(timer))),
            // Its number depends on the globals.
            Effect::Create(slot, _)
                if self.interpreter.system.sets[self.interpreter.owner(*slot).index()].numbered > 0 =>
            {
                return None;
            }
            Effect::Create(slot, instance) | Effect::Update(slot, instance) => {
                return Some(Op::Put(*slot, self.components.instance_id(*slot, Some(instance))));
            }
        };
        if let Some(known) = self.known_ops.get(effect) {
            return Some(*known);
        }
        let first = self.addresses.len();
        for &destination in destinations {
            let queue = self.interpreter.queue(destination).map(|queue| queue as u32);
            let (letter, overflow) = match destination {
                Destination::Environment => (0, 0),
                _ => (
                    self.components.letter(&self.interpreter.as_queued(message, to, destination)),
                    self.marks.of_note(self.interpreter.overflow(place, message, destination)),
                ),
            };
            self.addresses.push(Address { queue, letter, overflow });
        }
        let nobody = self.marks.of_note(self.interpreter.no_receiver(place, message, to));
        Some(
            *self
                .known_ops
                .entry(effect.clone())
                .or_insert(Op::Send(Span::since(first, &self.addresses), nobody)),
        )
    }

    /// Whether `letter` is the signal of a timer that stays active while it waits.
    pub fn is_timer(&self, letter: MessageId) -> bool {
        !self.interpreter.has_interfaces()
            && self.interpreter.model.signals[self.components.message(letter).signal].kind
                == SignalKind::Timer
    }
}
