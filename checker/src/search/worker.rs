//! One thread's share of a round of the search.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use common::{Budget, Progress, Stop};
use serde::{Deserialize, Serialize};

use super::batch::{Batch, Candidate};
use super::cluster::{Outbox, Router};
use super::invariants::StateChecker;
use super::observations::{Observations, Origin, WitnessEnd};
use super::visited::Visited;
use crate::reduction::{PartialOrder, Pruner, Sorter, Symmetry};
use crate::store::{Components, Layout, Links, Packer, Tree, digest};
use crate::successors::{Expander, Shortcuts, Successors, Units};
use crate::{Interpreter, Tuning};

/// How much of the table's room a thread claims at a time: enough for a batch, which may run over.
pub(super) fn claim(tuning: &Tuning) -> usize {
    2 * tuning.batch_states
}

/// What stays the same throughout a search.
pub(super) struct Shared<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub components: &'a Components,
    pub tree: Tree,
    pub partial_order: Option<PartialOrder<'a>>,
    pub symmetry: Option<Symmetry<'a>>,
}

/// How states are expanded at present.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Mode {
    pub prunes: bool,
    pub sorts: bool,
    pub seed: Option<u64>,
}

/// The steps so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub possible: u64,
    pub taken: u64,
    /// How many other states the targets of those taken stand for.
    pub symmetric: u64,
}

impl Tally {
    pub fn plus(self, other: Self) -> Self {
        Self {
            possible: self.possible + other.possible,
            taken: self.taken + other.taken,
            symmetric: self.symmetric + other.symmetric,
        }
    }
}

/// The most twins that count for one state, so that their sum cannot overflow.
const MAX_SYMMETRIC: u64 = 1 << 10;

/// States of one depth with consecutive numbers.
#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    pub first: u64,
    pub depth: u64,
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
    pub tuning: &'a Tuning,
    pub budget: &'a dyn Budget,
    /// No successor is kept once all nodes together have more states than this.
    pub max_states: Option<u64>,
    pub mode: Mode,
    pub visited: &'a Visited,
    pub layout: &'a Layout,
    pub blocks: &'a [Block],
    pub chunks: &'a [Chunk],
    pub depth: u64,
    pub is_shared: bool,
    pub counters: &'a Counters,
    /// In a cluster: where successors go, and the counts of the other nodes.
    pub router: Option<Router<'a>>,
    pub remote: Progress,
}

#[derive(Default)]
pub(super) struct Counters {
    pub next_chunk: AtomicUsize,
    pub next_packet: AtomicUsize,
    /// The room in the table that no thread has claimed.
    pub room: AtomicUsize,
    pub states: AtomicU64,
    pub transitions: AtomicU64,
    pub is_pausing: AtomicBool,
    pub stop: OnceLock<Stop>,
}

impl Counters {
    /// Lets a failure end the search.
    pub fn record_stop(&self, result: Result<(), Stop>) {
        if let Err(stop) = result {
            self.stop.get_or_init(|| stop);
        }
    }
}

pub(super) struct Worker<'a> {
    shared: &'a Shared<'a>,
    pub expander: Expander<'a>,
    shortcuts: Option<Shortcuts<'a>>,
    pruner: Option<Pruner<'a>>,
    sorter: Option<Sorter<'a>>,
    checker: StateChecker<'a>,
    packer: Packer<'a>,
    successors: Successors,
    target: Vec<u32>,
    changes: Vec<(u32, u32)>,
    batch: Batch,
    /// What the reductions did to the batch: `possible` counts only the steps left out.
    saved: Tally,
    /// What is left of its chunk.
    pub chunk: Chunk,
    /// The parcel that it has begun to store.
    packet: Option<usize>,
    pub outbox: Outbox,
    pub pause: Option<Pause>,
    /// The room that it has claimed.
    pub room: usize,
    /// What it has found but not yet added to the counters.
    states: u64,
    transitions: u64,
    pub tally: Tally,
    /// The states of the next level that it was the first to find.
    pub found: Vec<(Vec<u64>, Links)>,
    pub observations: Observations,
}

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            shared,
            expander: Expander::new(shared.interpreter, shared.components),
            shortcuts: None,
            pruner: shared.partial_order.as_ref().map(|it| Pruner::new(it, shared.components)),
            sorter: shared.symmetry.as_ref().map(|it| Sorter::new(it, shared.components)),
            checker: StateChecker::new(shared),
            packer: Packer::new(&shared.tree),
            successors: Successors::default(),
            target: Vec::new(),
            changes: Vec::new(),
            batch: Batch::default(),
            saved: Tally::default(),
            chunk: Chunk::default(),
            packet: None,
            outbox: Outbox::default(),
            pause: None,
            room: 0,
            states: 0,
            transitions: 0,
            tally: Tally::default(),
            found: Vec::new(),
            observations: Observations::default(),
        }
    }

    /// Must be called before the first level, and whenever the layout has changed.
    pub fn adopt(&mut self, layout: &Layout) {
        self.batch.forget();
        let events = self.checker.adopt(layout);
        self.shortcuts =
            events.and_then(|events| Shortcuts::new(&self.expander, &self.shared.tree, layout, events));
    }

    /// Works until the level is done, its outbox is full, or it must pause. It then goes on where it was.
    pub fn run(&mut self, level: &Level) {
        while !level.counters.is_pausing.load(Relaxed) && !self.outbox.is_full(level.tuning) {
            if self.chunk.range.is_empty() {
                let Some(chunk) = level.chunks.get(level.counters.next_chunk.fetch_add(1, Relaxed)) else {
                    return;
                };
                self.chunk = chunk.clone();
            }
            let pause = self.run_batches(level).err();
            self.publish(level, pause);
            if pause.is_some() {
                return;
            }
        }
    }

    /// Stores the states that other nodes have sent. After a pause it begins its parcel again, which does no harm.
    pub fn receive(&mut self, level: &Level) {
        let (Some(router), counters) = (level.router, level.counters) else { return };
        while !counters.is_pausing.load(Relaxed) {
            let packet = self.packet.take().unwrap_or_else(|| counters.next_packet.fetch_add(1, Relaxed));
            if packet >= router.packets() {
                break;
            }
            self.batch.candidates.clear();
            let opened = router.open(packet, |vector, (parent, code)| {
                if self.batch.candidates.len() >= level.tuning.batch_states {
                    self.store(level)?;
                    self.batch.candidates.clear();
                }
                self.batch.add(
                    self.packer.pack_whole(level.layout, vector).ok_or(Pause::Widen)?,
                    parent,
                    code,
                );
                Ok(())
            });
            counters.record_stop(opened.map(drop));
            let pause = opened.ok().and_then(|it| it.and_then(|()| self.store(level)).err());
            self.publish(level, pause);
            if pause.is_some() {
                self.packet = Some(packet);
                return;
            }
        }
    }

    /// Works through the chunk, but returns early where a batch may have taken long.
    fn run_batches(&mut self, level: &Level) -> Result<(), Pause> {
        let block = &level.blocks[self.chunk.block];
        // Past the limit of states the level is still searched for errors, so that no race decides the verdict.
        let states = level.counters.states.load(Relaxed) + level.remote.states;
        let is_storing = level.max_states.is_none_or(|most| states <= most);
        self.shortcuts.take_if(|it| it.is_overgrown(level.tuning.shortcut_steps));
        let mut is_slow = false;
        while !self.chunk.range.is_empty() && !is_slow && !self.outbox.is_full(level.tuning) {
            let mut rest = self.chunk.range.clone();
            self.batch.candidates.clear();
            self.saved = Tally::default();
            for at in rest.by_ref() {
                self.expand(
                    level,
                    block.words[at],
                    Origin { state: block.first + at as u64, depth: level.depth },
                )?;
                is_slow = self.expander.has_interpreted();
                if is_slow || self.batch.candidates.len() >= level.tuning.batch_states {
                    break;
                }
            }
            if let Some(seed) = level.mode.seed {
                self.batch.shuffle(seed);
            }
            let taken = self.batch.candidates.len() as u64;
            match level.router {
                _ if !is_storing => {}
                Some(router) => self.post(level, router),
                None => self.store(level)?,
            }
            self.tally = self.tally.plus(self.saved).plus(Tally { possible: taken, taken, symmetric: 0 });
            self.transitions += taken;
            self.chunk.range = rest;
        }
        Ok(())
    }

    #[inline]
    fn expand(&mut self, level: &Level, word: u64, origin: Origin) -> Result<(), Pause> {
        let pruner = self.pruner.as_mut().filter(|_| level.mode.prunes);
        let choice =
            pruner.and_then(|it| it.choose(&mut self.expander, self.packer.unpack(level.layout, word)));
        self.saved.possible += choice.map_or(0, |it| u64::from(it.left_out));
        let only = choice.map(|it| it.units);
        let (first, batch) = (self.batch.candidates.len(), &mut self.batch);
        let add = |word, code: u32| batch.add(word, origin.state, code.into());
        let shortcuts = self.shortcuts.as_mut().filter(|_| !level.mode.sorts);
        // Two calls, so that the one without a choice is compiled without its tests.
        let expand = |it: &mut Shortcuts| match only {
            None => it.expand(&mut self.expander, (word, None), add),
            Some(_) => it.expand(&mut self.expander, (word, only), add),
        };
        if shortcuts.and_then(expand).is_none() {
            self.batch.candidates.truncate(first);
            self.expand_in_general(level, (word, only), origin)?;
        }
        if self.checker.is_news(word) || origin.state == 0 {
            self.checker.state(
                &mut self.expander,
                self.packer.unpack(level.layout, word),
                origin,
                &mut self.observations,
            );
        }
        Ok(())
    }

    #[inline(never)]
    fn expand_in_general(
        &mut self,
        level: &Level,
        (word, only): (u64, Option<Units>),
        origin: Origin,
    ) -> Result<(), Pause> {
        self.expander.expand_only(self.packer.unpack(level.layout, word), only, &mut self.successors);
        self.inspect(origin);
        let Self { shared, expander, packer, successors, target, changes, saved, .. } = self;
        self.checker.steps(expander, (packer.vector(), successors), origin, &mut self.observations);
        for (code, edge) in successors.codes(shared.interpreter) {
            let mut changed = successors.changes(edge);
            if let Some(sorter) = self.sorter.as_mut().filter(|_| level.mode.sorts) {
                packer.vector().clone_into(target);
                successors.apply(edge, target);
                saved.symmetric += sorter.sort(target).saturating_sub(1).min(MAX_SYMMETRIC);
                changes.clear();
                changes.extend(
                    (0..).zip(target.iter().copied()).filter(|&(at, id)| packer.vector()[at as usize] != id),
                );
                changed = changes;
            }
            let word = packer.pack(level.layout, word, changed).ok_or(Pause::Widen)?;
            self.batch.add(word, origin.state, code);
        }
        Ok(())
    }

    /// Harvests the findings of the state that was last expanded.
    fn inspect(&mut self, origin: Origin) {
        let Self { shared, successors, observations, .. } = self;
        observations.has_cut |= successors.has_cut;
        successors.news.iter().for_each(|log| observations.log(log, origin));
        let state = successors.is_dead_end().then(|| shared.components.state(self.packer.vector()));
        let deadlock = state.and_then(|state| shared.interpreter.deadlock(&state));
        successors
            .notes
            .iter()
            .chain(&deadlock)
            .for_each(|note| observations.observe(note, origin, WitnessEnd::State));
    }

    #[inline(never)]
    fn post(&mut self, level: &Level, router: Router) {
        self.batch.drop_recent();
        for it in &self.batch.candidates {
            router.post(&mut self.outbox, self.packer.unpack(level.layout, it.word), (it.parent, it.code));
        }
    }

    #[inline(never)]
    fn store(&mut self, level: &Level) -> Result<(), Pause> {
        if self.room < self.batch.candidates.len() {
            let wanted = self.batch.candidates.len().max(claim(level.tuning));
            let left = level.counters.room.try_update(Relaxed, Relaxed, |room| room.checked_sub(wanted));
            left.or(Err(Pause::Grow(wanted)))?;
            self.room += wanted;
        }
        if self.found.last().is_none_or(|(words, _)| words.len() >= level.tuning.block_states) {
            self.found.push(Default::default());
        }
        // In a cluster, the recent words are those that were posted, and perhaps to this node.
        if level.router.is_none() {
            self.batch.drop_recent();
        }
        match level.visited {
            Visited::Exact(table) => self.batch.insert(table, level.is_shared),
            Visited::Lossy(lossy, _) => {
                let locate = |it: &Candidate| lossy.locate(digest(self.packer.unpack(level.layout, it.word)));
                let mut spots = self.batch.candidates.iter().map(locate).collect::<Vec<_>>().into_iter();
                self.batch.candidates.retain(|_| spots.next().is_some_and(|end| lossy.insert(end)));
            }
            Visited::Nothing => return Err(Pause::Grow(claim(level.tuning))),
        }
        let (Some((words, links)), new) = (self.found.last_mut(), &self.batch.candidates) else {
            return Ok(());
        };
        words.extend(new.iter().map(|it| it.word));
        new.iter().for_each(|it| links.push(it.parent, it.code));
        self.room -= new.len();
        self.states += new.len() as u64;
        Ok(())
    }

    fn publish(&mut self, level: &Level, pause: Option<Pause>) {
        let add = |counter: &AtomicU64, own: u64| counter.fetch_add(own, Relaxed) + own;
        let states = add(&level.counters.states, std::mem::take(&mut self.states)) + level.remote.states;
        let transitions = add(&level.counters.transitions, std::mem::take(&mut self.transitions))
            + level.remote.transitions;
        let stop = level.budget.poll(&Progress { states, transitions, depth: level.depth });
        level.counters.record_stop(stop.map_or(Ok(()), Err));
        self.pause = pause;
        if stop.is_some() || pause.is_some() {
            level.counters.is_pausing.store(true, Relaxed);
        }
    }
}
