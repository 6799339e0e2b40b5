//! The logs of steps, numbered, so that a search hears of each only once.

use rustc_hash::FxHashMap;

use crate::store::Numbered;
use crate::{Interpreter, Log, Note};

/// The number of a [`Log`] without its events and labels.
pub(super) type LogId = u32;

/// The number of the empty log.
pub(super) const EMPTY_LOG: LogId = 0;

pub(super) struct Logs {
    all: Numbered<Log>,
    /// By number: whether the search has yet to hear of it.
    pub unreported: Vec<bool>,
    /// The answers of [`Self::before_cut`].
    shortened: FxHashMap<(LogId, LogId), LogId>,
}

impl Logs {
    pub fn new() -> Self {
        let all = [Log::default()].into_iter().collect();
        Self { all, unreported: vec![false], shortened: FxHashMap::default() }
    }

    #[inline]
    pub fn get(&self, id: LogId) -> &Log {
        &self.all[id as usize]
    }

    pub fn id(&mut self, log: &Log) -> LogId {
        let (id, _) = self.all.insert_full(Log { events: 0, labels: Vec::new(), ..log.clone() });
        self.unreported.resize(self.all.len(), true);
        id as LogId
    }

    pub fn id_of_note(&mut self, note: Note) -> LogId {
        self.id(&Log { notes: vec![note], ..Log::default() })
    }

    /// Adds a log to `new_logs`, unless that was done before.
    #[inline]
    pub fn report(&mut self, id: LogId, new_logs: &mut Vec<Log>) {
        if self.unreported[id as usize] {
            self.unreported[id as usize] = false;
            new_logs.push(self.get(id).clone());
        }
    }

    /// What is left of the `whole` log of a move where the note of `cut` ends its step.
    #[cold]
    pub fn before_cut(&mut self, whole: LogId, cut: LogId, interpreter: &Interpreter) -> LogId {
        if let Some(known) = self.shortened.get(&(whole, cut)) {
            return *known;
        }
        let mut log = self.get(whole).clone();
        self.get(cut).notes.iter().for_each(|note| interpreter.stretches.take_back(&mut log, note));
        let id = self.id(&log);
        *self.shortened.entry((whole, cut)).or_insert(id)
    }
}
