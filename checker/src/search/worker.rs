//! One thread's share of a level of the breadth-first search.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use if_ir::Property;

use super::harvest::{Harvest, Origin, Spot, state_properties};
use super::{Progress, Search};
use crate::engine::{Engine, Shortcuts, Successors};
use crate::store::{Components, Layout, Links, Packer, Table, Tree};
use crate::{Interpreter, Stop};

/// How many successors are prefetched before the first is looked up.
const BATCH: usize = 96;

/// How much of the table's room a thread claims at a time.
pub(super) const CLAIM: usize = 1024;

/// The most states in a block. Finding a state's parent reads the links of its block.
const BLOCK: usize = 1 << 13;

/// States of one level with consecutive numbers.
pub(super) struct Block {
    pub first: u64,
    pub words: Vec<u64>,
}

/// The part of a block that a thread takes at a time.
#[derive(Clone, Default)]
pub(super) struct Chunk {
    pub block: usize,
    pub range: Range<usize>,
}

/// Why the threads must stop for a moment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pause {
    /// The table lacks room for this many words.
    Grow(usize),
    /// An id does not fit the layout.
    Widen,
}

/// What the threads share while they work through a level.
pub(super) struct Level<'a> {
    pub search: &'a Search<'a>,
    pub table: &'a Table,
    pub layout: &'a Layout,
    pub blocks: &'a [Block],
    pub chunks: &'a [Chunk],
    pub depth: u64,
    pub is_shared: bool,
    pub counters: &'a Counters,
}

#[derive(Default)]
pub(super) struct Counters {
    pub next_chunk: AtomicUsize,
    /// The room in the table that no thread has claimed.
    pub room: AtomicUsize,
    pub states: AtomicU64,
    pub transitions: AtomicU64,
    pub is_pausing: AtomicBool,
    pub stop: OnceLock<Stop>,
}

/// A successor that waits to be looked up.
#[derive(Clone, Copy)]
struct Candidate {
    word: u64,
    home: usize,
    parent: u64,
    position: u32,
}

impl Candidate {
    /// Adds a successor of `parent`, whose first one is at `first` in the batch.
    #[inline]
    fn add(batch: &mut Vec<Self>, table: &Table, word: u64, parent: u64, first: usize) {
        let home = table.home(word);
        table.prefetch(home);
        batch.push(Self { word, home, parent, position: (batch.len() - first) as u32 });
    }
}

pub(super) struct Worker<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
    pub engine: Engine<'a>,
    shortcuts: Option<Shortcuts>,
    packer: Packer<'a>,
    successors: Successors,
    properties: Vec<(usize, &'a Property, bool)>,
    target: Vec<u32>,
    batch: Vec<Candidate>,
    /// What is left of its chunk.
    chunk: Chunk,
    /// The room that it has claimed.
    pub room: usize,
    /// What it has found but not yet added to the counters.
    states: u64,
    transitions: u64,
    /// The states of the next level that it was the first to find.
    pub found: Vec<(Vec<u64>, Links)>,
    pub harvest: Harvest,
}

impl<'a> Worker<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, components: &'a Components, tree: &'a Tree) -> Self {
        Self {
            interpreter,
            components,
            engine: Engine::new(interpreter, components),
            shortcuts: None,
            packer: Packer::new(tree),
            successors: Successors::default(),
            properties: state_properties(interpreter.system()),
            target: Vec::new(),
            batch: Vec::new(),
            chunk: Chunk::default(),
            room: 0,
            states: 0,
            transitions: 0,
            found: Vec::new(),
            harvest: Harvest::default(),
        }
    }

    /// Works until the level is done or must pause. After a pause, it goes on where it was.
    pub fn run(&mut self, level: &Level) -> Option<Pause> {
        let counters = level.counters;
        while !counters.is_pausing.load(Relaxed) {
            if self.chunk.range.is_empty() {
                self.chunk = level.chunks.get(counters.next_chunk.fetch_add(1, Relaxed))?.clone();
            }
            let pause = self.run_batches(level).err();
            self.publish(level);
            if pause.is_some() {
                counters.is_pausing.store(true, Relaxed);
                return pause;
            }
        }
        None
    }

    /// Works through the chunk, but returns early where a batch may have taken long.
    fn run_batches(&mut self, level: &Level) -> Result<(), Pause> {
        let block = &level.blocks[self.chunk.block];
        // Past the limit of states the level is still searched for errors, so that no race decides the verdict.
        let is_storing =
            level.search.max_states.is_none_or(|most| level.counters.states.load(Relaxed) <= most);
        let mut is_slow = false;
        while !self.chunk.range.is_empty() && !is_slow {
            let mut rest = self.chunk.range.clone();
            self.batch.clear();
            for at in rest.by_ref() {
                self.expand(
                    level,
                    block.words[at],
                    Origin { state: block.first + at as u64, depth: level.depth },
                )?;
                is_slow = self.engine.has_interpreted();
                if is_slow || self.batch.len() >= BATCH {
                    break;
                }
            }
            if is_storing {
                self.store(level)?;
            }
            self.transitions += self.batch.len() as u64;
            self.chunk.range = rest;
        }
        Ok(())
    }

    #[inline]
    fn expand(&mut self, level: &Level, word: u64, origin: Origin) -> Result<(), Pause> {
        let (first, batch) = (self.batch.len(), &mut self.batch);
        let add = |word| Candidate::add(batch, level.table, word, origin.state, first);
        if self.shortcuts.as_mut().and_then(|it| it.expand(&mut self.engine, word, add)).is_none() {
            self.batch.truncate(first);
            return self.expand_in_general(level, word, origin);
        }
        if !self.properties.is_empty() {
            self.packer.unpack(level.layout, word);
            self.judge(origin);
        }
        Ok(())
    }

    #[inline(never)]
    fn expand_in_general(&mut self, level: &Level, word: u64, origin: Origin) -> Result<(), Pause> {
        self.engine.expand(self.packer.unpack(level.layout, word), &mut self.successors);
        self.inspect(origin);
        self.judge(origin);
        let first = self.batch.len();
        for edge in &self.successors.edges {
            let word =
                self.packer.pack(level.layout, word, self.successors.changes(edge)).ok_or(Pause::Widen)?;
            Candidate::add(&mut self.batch, level.table, word, origin.state, first);
        }
        Ok(())
    }

    /// Must be called before the first level, and whenever the layout has changed.
    pub fn adopt(&mut self, layout: &Layout) {
        // A shortcut does not tell what a step sent or received.
        let has_events = self.properties.iter().any(|it| it.2);
        self.shortcuts = Shortcuts::new(&self.engine, layout).filter(|_| !has_events);
    }

    /// Harvests the findings of the state that was last expanded.
    fn inspect(&mut self, origin: Origin) {
        let Self { successors, harvest, .. } = self;
        let source = self.packer.vector();
        harvest.has_cut |= successors.has_cut;
        successors.news.iter().for_each(|log| harvest.log(log, origin));
        let deadlock = successors
            .is_dead_end()
            .then(|| self.interpreter.deadlock(&self.components.state(source)))
            .flatten();
        successors.notes.iter().chain(&deadlock).for_each(|note| harvest.sight(note, origin, Spot::State));
    }

    /// Evaluates the properties in the state that was last unpacked, and after each of its steps.
    fn judge(&mut self, origin: Origin) {
        let Self { successors, harvest, engine, target, .. } = self;
        let source = self.packer.vector();
        for &(at, property, has_events) in &self.properties {
            if !has_events || origin.state == 0 {
                harvest.judge((at, property), (origin, Spot::State), |atom| {
                    engine.atom(atom, source, 0, property.place)
                });
            }
            for (position, edge) in (0..).zip(&successors.edges).filter(|_| has_events) {
                source.clone_into(target);
                successors.apply(edge, target);
                let atom = |atom| engine.atom(atom, target, edge.events, property.place);
                harvest.judge((at, property), (origin, Spot::Successor(position)), atom);
            }
        }
    }

    #[inline]
    fn store(&mut self, level: &Level) -> Result<(), Pause> {
        if self.room < self.batch.len() {
            let claim = self.batch.len().max(CLAIM);
            level
                .counters
                .room
                .try_update(Relaxed, Relaxed, |room| room.checked_sub(claim))
                .or(Err(Pause::Grow(claim)))?;
            self.room += claim;
        }
        if self.found.last().is_none_or(|(words, _)| words.len() >= BLOCK - BATCH) {
            self.found.push(Default::default());
        }
        let Some((words, links)) = self.found.last_mut() else { return Ok(()) };
        let before = words.len();
        let mut open = 0;
        for at in 0..self.batch.len() {
            let candidate = self.batch[at];
            let (is_known, home) = level.table.probe(candidate.word, candidate.home);
            level.table.prefetch(home);
            self.batch[open] = Candidate { home, ..candidate };
            open += usize::from(!is_known);
        }
        for candidate in &self.batch[..open] {
            if level.table.insert(candidate.word, candidate.home, level.is_shared) {
                words.push(candidate.word);
                links.push(candidate.parent, candidate.position);
            }
        }
        self.room -= words.len() - before;
        self.states += (words.len() - before) as u64;
        Ok(())
    }

    fn publish(&mut self, level: &Level) {
        let add = |counter: &AtomicU64, own: u64| counter.fetch_add(own, Relaxed) + own;
        let states = add(&level.counters.states, std::mem::take(&mut self.states));
        let transitions = add(&level.counters.transitions, std::mem::take(&mut self.transitions));
        if let Some(stop) = level.search.monitor.poll(&Progress { states, transitions, depth: level.depth }) {
            level.counters.stop.get_or_init(|| stop);
            level.counters.is_pausing.store(true, Relaxed);
        }
    }
}
