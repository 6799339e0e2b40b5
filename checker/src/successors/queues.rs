//! Memoised operations on ports and channels.

use std::convert::Infallible;
use std::hash::Hash;

use if_ir::{Pid, Rational, SignalId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Interpreter;
use crate::interpreter::effect::is_same_timer;
use crate::interpreter::late::Head;
use crate::interpreter::select::{first_to_take, heads};
use crate::store::{Components, EMPTY, MessageId};

/// How an instance treats the signals in its port: all but these are taken in order of arrival.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Discipline {
    pub saved: Vec<SignalId>,
    pub priority: Vec<SignalId>,
}

/// The id of the [`Discipline`] that takes the oldest signal, as a channel does.
pub(super) const FIFO: u32 = 0;

/// Stands for no queue: the old one was full, or held nothing to take.
const NONE: u32 = u32::MAX;

#[derive(Default)]
struct Tables {
    /// By queue and letter.
    appended: FxHashMap<[u32; 2], u32>,
    withdrawn: FxHashMap<[u32; 2], u32>,
    /// By queue and discipline: the letter, and what is left.
    taken: FxHashMap<[u32; 2], (MessageId, u32)>,
    heads: FxHashMap<[u32; 2], Heads>,
    aged: FxHashMap<(u32, Rational), u32>,
    is_ageing: FxHashMap<u32, bool>,
    delayed: FxHashMap<(u32, Option<SignalId>), u32>,
}

pub(super) struct Queues<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
    pub plain: Plain<'a>,
    tables: Vec<Tables>,
}

/// Each signal that can be taken, with what is left.
type Heads = SmallVec<[(MessageId, u32); 4]>;

type MessageIds = SmallVec<[MessageId; 16]>;

/// The operations of [`Queues`] without the memo.
pub(super) struct Plain<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
}

impl Plain<'_> {
    pub fn append(&self, queue: usize, id: u32, letter: MessageId) -> Option<u32> {
        let mut letters = MessageIds::from_slice(self.components.letters(queue, id));
        let signal = |letter: &MessageId| self.components.message(*letter).signal;
        letters.insert(self.interpreter.room(letters.iter().map(signal), signal(&letter))?, letter);
        Some(self.components.queue_id(queue, &letters))
    }

    fn heads(&self, queue: usize, id: u32, discipline: &Discipline) -> Heads {
        let letters = self.components.letters(queue, id);
        let signals = letters.iter().map(|letter| self.components.message(*letter).signal);
        let Ok(heads) = heads(signals, |signal| Ok::<_, Infallible>(discipline.saved.contains(&signal)));
        let take = |at| {
            let mut rest = MessageIds::from_slice(letters);
            (rest.remove(at), self.components.queue_id(queue, &rest))
        };
        heads.into_iter().map(take).collect()
    }

    pub fn take(&self, queue: usize, id: u32, discipline: &Discipline) -> Option<(MessageId, u32)> {
        let mut letters = MessageIds::from_slice(self.components.letters(queue, id));
        let signals = letters.iter().map(|letter| self.components.message(*letter).signal);
        let is_saved = |signal| Ok::<_, Infallible>(discipline.saved.contains(&signal));
        let Ok(at) = first_to_take(signals, |signal| discipline.priority.contains(&signal), is_saved);
        at.map(|at| (letters.remove(at), self.components.queue_id(queue, &letters)))
    }

    pub fn withdraw(&self, queue: usize, id: u32, timer: MessageId) -> u32 {
        let components = self.components;
        let mut letters = MessageIds::from_slice(components.letters(queue, id));
        letters.retain(|letter| !is_same_timer(components.message(*letter), components.message(timer)));
        components.queue_id(queue, &letters)
    }
}

impl Plain<'_> {
    #[inline]
    fn memoised<K: Eq + Hash, V: Copy>(
        &self,
        table: &mut FxHashMap<K, V>,
        key: K,
        compute: impl FnOnce() -> V,
    ) -> V {
        table.get(&key).copied().unwrap_or_else(|| *self.remember(table, key, compute))
    }

    #[cold]
    fn remember<'t, K: Eq + Hash, V>(
        &self,
        table: &'t mut FxHashMap<K, V>,
        key: K,
        compute: impl FnOnce() -> V,
    ) -> &'t V {
        // Its entries are smaller than those of other memos.
        if table.len() >= 4 * self.components.tuning.memo_entries {
            table.clear();
        }
        table.entry(key).or_insert_with(compute)
    }
}

impl<'a> Queues<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, components: &'a Components) -> Self {
        let count = interpreter.unit_count();
        Self {
            interpreter,
            components,
            plain: Plain { interpreter, components },
            tables: std::iter::repeat_with(Tables::default).take(count).collect(),
        }
    }

    /// The queue with `letter` at its end, unless it is full.
    #[inline]
    pub fn append(&mut self, queue: usize, id: u32, letter: MessageId) -> Option<u32> {
        let compute = || self.plain.append(queue, id, letter).unwrap_or(NONE);
        Some(self.plain.memoised(&mut self.tables[queue].appended, [id, letter], compute))
            .filter(|id| *id != NONE)
    }

    /// The signal that is taken next, and the queue without it.
    #[inline]
    pub fn take(
        &mut self,
        queue: usize,
        id: u32,
        discipline: u32,
        all: &[Discipline],
    ) -> Option<(MessageId, u32)> {
        if id == EMPTY {
            return None;
        }
        let compute = || self.plain.take(queue, id, &all[discipline as usize]).unwrap_or((0, NONE));
        Some(self.plain.memoised(&mut self.tables[queue].taken, [id, discipline], compute))
            .filter(|it| it.1 != NONE)
    }

    /// Like [`Self::take`], where each signal has a queue of its own.
    #[inline]
    pub fn heads(&mut self, queue: usize, id: u32, discipline: u32, all: &[Discipline]) -> Heads {
        let table = &mut self.tables[queue].heads;
        let compute = || self.plain.heads(queue, id, &all[discipline as usize]);
        match table.get(&[id, discipline]) {
            Some(heads) => Heads::from_slice(heads),
            None => self.plain.remember(table, [id, discipline], compute).clone(),
        }
    }

    /// The port without the signal of a timer.
    pub fn withdraw(&mut self, queue: usize, id: u32, timer: MessageId) -> u32 {
        self.plain.memoised(&mut self.tables[queue].withdrawn, [id, timer], || {
            self.plain.withdraw(queue, id, timer)
        })
    }

    /// Whether a `signal` from the environment waits in the port.
    pub fn holds_input(&self, queue: usize, id: u32, signal: SignalId) -> bool {
        let mut messages =
            self.components.letters(queue, id).iter().map(|letter| self.components.message(*letter));
        messages.any(|message| message.signal == signal && message.sender == Pid::Environment)
    }

    /// Whether the passing of time changes the queue.
    #[inline]
    pub fn is_ageing(&mut self, queue: usize, id: u32) -> bool {
        let compute = || self.interpreter.queue_timing(&self.components.messages(queue, id)).ageing;
        id != EMPTY && self.plain.memoised(&mut self.tables[queue].is_ageing, id, compute)
    }

    /// The queue in which `head` is late.
    pub fn delayed(&mut self, head: Head, id: u32) -> u32 {
        self.plain.memoised(&mut self.tables[head.queue].delayed, (id, head.signal), || {
            let mut messages = self.components.messages(head.queue, id);
            head.delay(&mut messages);
            self.components.messages_id(head.queue, &messages)
        })
    }

    pub fn aged(&mut self, queue: usize, id: u32, passed: Rational) -> u32 {
        self.plain.memoised(&mut self.tables[queue].aged, (id, passed), || {
            let mut messages = self.components.messages(queue, id);
            self.interpreter.age_queue(&mut messages, passed);
            self.components.messages_id(queue, &messages)
        })
    }
}
