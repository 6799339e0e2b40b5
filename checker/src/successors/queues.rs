//! Memoised operations on ports and channels.

use std::convert::Infallible;
use std::hash::Hash;

use if_ir::{Pid, Rational, SignalId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::interpreter::effect::is_same_timer;
use crate::interpreter::late::Head;
use crate::interpreter::select::{first_to_take, heads};
use crate::store::{Components, EMPTY, MessageId, Numbered};
use crate::{Interpreter, Message};

/// How an instance treats the signals in its port: all but these are taken in order of arrival.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Discipline {
    pub saved: Vec<SignalId>,
    pub priority: Vec<SignalId>,
}

pub(super) type Disciplines = Numbered<Discipline>;

/// The number of the [`Discipline`] that takes the oldest signal, as a channel does.
pub(super) const FIFO: u32 = 0;

/// Stands for no queue: the old one was full, or held nothing to take. An `Option` would widen the tables.
const NONE: u32 = u32::MAX;

/// A signal that is taken from a queue, and the id of what is left.
#[derive(Clone, Copy)]
pub(crate) struct Taken {
    pub message: MessageId,
    pub rest: u32,
}

/// The results for one port or channel. Each key begins with the id of its contents.
#[derive(Default)]
struct Tables {
    /// By signal.
    appended: FxHashMap<[u32; 2], u32>,
    withdrawn: FxHashMap<[u32; 2], u32>,
    /// By discipline.
    taken: FxHashMap<[u32; 2], Taken>,
    heads: FxHashMap<[u32; 2], Heads>,
    aged: FxHashMap<(u32, Rational), u32>,
    is_ageing: FxHashMap<u32, bool>,
    delayed: FxHashMap<(u32, Option<SignalId>), u32>,
}

type Heads = SmallVec<[Taken; 4]>;

type Contents = SmallVec<[MessageId; 16]>;

pub(super) struct Queues<'a> {
    pub plain: Plain<'a>,
    tables: Vec<Tables>,
}

/// The operations of [`Queues`] without the memo.
pub(super) struct Plain<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
}

impl Plain<'_> {
    fn signals(&self, queue: usize, id: u32) -> impl Iterator<Item = SignalId> + Clone {
        self.components.queue(queue, id).iter().map(|it| self.components.message(*it).signal)
    }

    pub fn append(&self, queue: usize, id: u32, message: MessageId) -> Option<u32> {
        let at = self.interpreter.room(self.signals(queue, id), self.components.message(message).signal)?;
        let mut contents = Contents::from_slice(self.components.queue(queue, id));
        contents.insert(at, message);
        Some(self.components.queue_id(queue, &contents))
    }

    fn remove(&self, queue: usize, id: u32, at: usize) -> Taken {
        let mut contents = Contents::from_slice(self.components.queue(queue, id));
        Taken { message: contents.remove(at), rest: self.components.queue_id(queue, &contents) }
    }

    fn heads(&self, queue: usize, id: u32, Discipline { saved, .. }: &Discipline) -> Heads {
        let Ok(heads) = heads(self.signals(queue, id), |it| Ok::<_, Infallible>(saved.contains(&it)));
        heads.into_iter().map(|at| self.remove(queue, id, at)).collect()
    }

    pub fn take(&self, queue: usize, id: u32, Discipline { saved, priority }: &Discipline) -> Option<Taken> {
        let is_saved = |signal| Ok::<_, Infallible>(saved.contains(&signal));
        let Ok(at) = first_to_take(self.signals(queue, id), |signal| priority.contains(&signal), is_saved);
        at.map(|at| self.remove(queue, id, at))
    }

    pub fn withdraw(&self, queue: usize, id: u32, timer: MessageId) -> u32 {
        let mut contents = Contents::from_slice(self.components.queue(queue, id));
        contents.retain(|it| !is_same_timer(self.components.message(*it), self.components.message(timer)));
        self.components.queue_id(queue, &contents)
    }

    fn edit(&self, queue: usize, id: u32, edit: impl FnOnce(&mut Vec<Message>)) -> u32 {
        let mut messages = self.components.messages(queue, id);
        edit(&mut messages);
        self.components.messages_id(queue, &messages)
    }

    /// The entry of `key` in `table`, which is `new` if there is none.
    #[inline]
    fn memo<K: Eq + Hash, V: Clone>(&self, table: &mut FxHashMap<K, V>, key: K, new: impl Fn() -> V) -> V {
        table.get(&key).cloned().unwrap_or_else(|| self.add(table, key, new))
    }

    #[cold]
    fn add<K: Eq + Hash, V: Clone>(&self, table: &mut FxHashMap<K, V>, key: K, new: impl Fn() -> V) -> V {
        // Its entries are smaller than those of other memos.
        if table.len() >= 4 * self.components.tuning.memo_entries {
            table.clear();
        }
        table.entry(key).or_insert_with(new).clone()
    }
}

impl<'a> Queues<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, components: &'a Components) -> Self {
        let tables = (0..interpreter.unit_count()).map(|_| Tables::default()).collect();
        Self { plain: Plain { interpreter, components }, tables }
    }

    /// The queue with `message` at its end, unless it is full.
    #[inline]
    pub fn append(&mut self, queue: usize, id: u32, message: MessageId) -> Option<u32> {
        let new = || self.plain.append(queue, id, message).unwrap_or(NONE);
        Some(self.plain.memo(&mut self.tables[queue].appended, [id, message], new)).filter(|it| *it != NONE)
    }

    /// The signal that is taken next.
    #[inline]
    pub fn take(&mut self, queue: usize, id: u32, discipline: u32, all: &Disciplines) -> Option<Taken> {
        if id == EMPTY {
            return None;
        }
        let nothing = Taken { message: 0, rest: NONE };
        let new = || self.plain.take(queue, id, &all[discipline as usize]).unwrap_or(nothing);
        let taken = self.plain.memo(&mut self.tables[queue].taken, [id, discipline], new);
        (taken.rest != NONE).then_some(taken)
    }

    /// Each signal that can be taken next, where each name of a signal has a queue of its own.
    #[inline]
    pub fn heads(&mut self, queue: usize, id: u32, discipline: u32, all: &Disciplines) -> Heads {
        let (table, key) = (&mut self.tables[queue].heads, [id, discipline]);
        // This copies faster than `clone`.
        let known = table.get(&key).map(|heads| Heads::from_slice(heads));
        let new = || self.plain.heads(queue, id, &all[discipline as usize]);
        known.unwrap_or_else(|| self.plain.add(table, key, new))
    }

    /// The port without the signal of a timer.
    pub fn withdraw(&mut self, queue: usize, id: u32, timer: MessageId) -> u32 {
        let new = || self.plain.withdraw(queue, id, timer);
        self.plain.memo(&mut self.tables[queue].withdrawn, [id, timer], new)
    }

    /// Whether a `signal` from the environment waits in the port.
    pub fn holds_input(&self, queue: usize, id: u32, signal: SignalId) -> bool {
        let components = self.plain.components;
        let mut messages = components.queue(queue, id).iter().map(|it| components.message(*it));
        messages.any(|message| message.signal == signal && message.sender == Pid::Environment)
    }

    /// Whether the passing of time changes the queue.
    #[inline]
    pub fn is_ageing(&mut self, queue: usize, id: u32) -> bool {
        let new = || self.plain.interpreter.queue_timing(&self.plain.components.messages(queue, id)).ageing;
        id != EMPTY && self.plain.memo(&mut self.tables[queue].is_ageing, id, new)
    }

    /// The queue in which `head` is late.
    pub fn delayed(&mut self, head: Head, id: u32) -> u32 {
        let new = || self.plain.edit(head.queue, id, |it| head.delay(it));
        self.plain.memo(&mut self.tables[head.queue].delayed, (id, head.signal), new)
    }

    /// The queue after time has passed.
    pub fn aged(&mut self, queue: usize, id: u32, passed: Rational) -> u32 {
        let new = || self.plain.edit(queue, id, |it| self.plain.interpreter.age_queue(it, passed));
        self.plain.memo(&mut self.tables[queue].aged, (id, passed), new)
    }
}
