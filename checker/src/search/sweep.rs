//! The fast search. Breadth-first it goes level by level, so that traces are shortest and results do not depend
//! on the threads. Depth-first it takes only the newest few states in each round.

use std::sync::atomic::Ordering::Relaxed;

use if_ir::Shortfall;

use super::conclusion::conclude;
use super::harvest::Explored;
use super::route::route;
use super::visited::Visited;
use super::worker::{Block, CLAIM, Chunk, Counters, Level, Mode, Pause, Shared, Tally, Worker};
use super::{Order, Search, growth, join, spawn};
use crate::reduction::{PartialOrder, Symmetry};
use crate::store::{Ancestry, Components, Layout, Packer, Tree};
use crate::{Interpreter, Reductions, Report, Stop};

/// How many states a thread takes at a time.
const CHUNK: usize = 256;

/// A level gets one thread for every so many states, since starting one costs as much as expanding those.
const STATES_PER_THREAD: usize = 1024;

/// How many states a depth-first search expands side by side.
const BEAM: usize = 4;

/// With this many states, and each time that they have doubled, a reduction must show that it pays.
const FIRST_REVIEW: u64 = if cfg!(test) { 1 << 8 } else { 1 << 14 };

/// With this many states it is plain which units stay small. The shortcuts take those faster in one field.
const FOLDING: u64 = if cfg!(test) { 1 << 9 } else { 1 << 16 };

/// What only the callers in this module choose.
#[derive(Clone, Copy, Default)]
pub(super) struct Course {
    /// Shuffles the order in which a depth-first search tries the steps.
    pub seed: Option<u64>,
    /// The search ends after this level.
    pub max_depth: Option<u64>,
}

pub(super) fn search(interpreter: &Interpreter, search: &Search, course: Course) -> (Report, Vec<Shortfall>) {
    let components = Components::new(interpreter);
    let shared = Shared {
        interpreter,
        components: &components,
        tree: Tree::new(interpreter, &components, 0),
        partial_order: search.reduce.then(|| PartialOrder::new(interpreter)).flatten(),
        symmetry: search.reduce.then(|| Symmetry::new(interpreter)).flatten(),
    };
    let mut sweep = Sweep {
        search,
        shared: &shared,
        mode: Mode {
            prunes: shared.partial_order.is_some(),
            sorts: shared.symmetry.is_some(),
            seed: course.seed,
        },
        workers: vec![Worker::new(&shared)],
        layout: Layout::new(&shared.tree),
        visited: Visited::default(),
        frontier: Vec::new(),
        chunks: Vec::new(),
        ancestry: Ancestry::default(),
        counters: Counters::default(),
        explored: Explored::default(),
        reviewed: Tally::default(),
        sorted_depth: 0,
    };
    sweep.explored.stop = sweep.run(course.max_depth).err();
    let (total, states) = (sweep.tally(), sweep.counters.states.load(Relaxed));
    sweep.explored.coverage = sweep.visited.coverage(search.storage, states);
    let Sweep { mut workers, mut explored, ancestry, sorted_depth, .. } =
        Sweep { visited: Visited::default(), frontier: Vec::new(), ..sweep };
    explored.states = states.min(search.max_states.unwrap_or(u64::MAX));
    explored.transitions = total.taken;
    explored.reductions =
        Reductions { partial_order: total.taken < total.possible, symmetry: total.twins > 0 };
    workers.iter_mut().for_each(|worker| explored.harvest.merge(std::mem::take(&mut worker.harvest)));
    shared.symmetry.iter().for_each(|symmetry| explored.harvest.identify(|slot| symmetry.leader(slot)));
    workers.truncate(1);
    let path = |state, then: Option<u64>| {
        route(&shared, &mut workers[0].engine, ancestry.path(state).into_iter().chain(then), sorted_depth)
    };
    let (mut report, shortfalls) = conclude(interpreter, search, explored, path);
    if report.stop.is_some() {
        report.growth = growth::suspects(interpreter, &components);
    }
    (report, shortfalls)
}

struct Sweep<'a> {
    search: &'a Search<'a>,
    shared: &'a Shared<'a>,
    mode: Mode,
    workers: Vec<Worker<'a>>,
    layout: Layout,
    visited: Visited,
    /// The states that wait to be expanded, and those among them that this round takes.
    frontier: Vec<Block>,
    chunks: Vec<Chunk>,
    ancestry: Ancestry,
    counters: Counters,
    explored: Explored,
    /// The tally at the last review.
    reviewed: Tally,
    /// The states up to this depth have been sorted by symmetry.
    sorted_depth: u64,
}

impl Sweep<'_> {
    fn run(&mut self, max_depth: Option<u64>) -> Result<(), Stop> {
        self.plant()?;
        let (mut next_review, mut has_folded) = (FIRST_REVIEW, false);
        while let Some(depth) = self.frontier.last().map(|block| block.depth) {
            self.explored.depth = self.explored.depth.max(depth);
            if self.mode.sorts {
                self.sorted_depth = self.sorted_depth.max(depth + 1);
            }
            self.expand_round(depth)?;
            self.gather(depth + 1);
            let states = self.counters.states.load(Relaxed);
            if self.search.max_states.is_some_and(|most| states > most) {
                return Err(Stop::States);
            }
            self.explored.is_exhausted = self.frontier.is_empty();
            if max_depth == Some(depth)
                || self.explored.harvest.is_enough(self.shared.interpreter.system(), self.search.all)
            {
                break;
            }
            if states >= FOLDING
                && !std::mem::replace(&mut has_folded, true)
                && !self.mode.prunes
                && !self.is_open()
            {
                self.relay(true)?;
            }
            if states >= next_review {
                next_review = 2 * states;
                self.review();
            }
        }
        Ok(())
    }

    /// Makes the first state the only one.
    fn plant(&mut self) -> Result<(), Stop> {
        let (initial, tree) =
            ((0..).zip(self.workers[0].engine.initial()).collect::<Vec<_>>(), &self.shared.tree);
        let (mut packer, mut zeros) = (Packer::new(tree), 0);
        let word = loop {
            packer.unpack(&self.layout, zeros);
            if let Some(word) = packer.pack(&self.layout, zeros, &initial) {
                break word;
            }
            let wider = self.layout.widened(tree, &self.shared.components.counts(), || [zeros].into_iter());
            zeros = wider.convert(tree, &self.layout, zeros);
            self.layout = wider;
        };
        self.visited = Visited::of(word)?;
        self.workers[0].adopt(&self.layout);
        self.frontier.push(Block { first: 0, depth: 0, words: vec![word] });
        self.counters.states.store(1, Relaxed);
        self.counters.room.store(self.visited.room() - 1, Relaxed);
        Ok(())
    }

    /// Picks the chunks of the next round, and returns how many states they have.
    fn choose_chunks(&mut self) -> usize {
        self.chunks.clear();
        for (block, Block { words, .. }) in self.frontier.iter().enumerate().rev() {
            if self.search.order != Order::BreadthFirst {
                self.chunks.push(Chunk { block, range: words.len().saturating_sub(BEAM)..words.len() });
                return BEAM;
            }
            let starts = (0..words.len()).step_by(CHUNK).rev();
            self.chunks
                .extend(starts.map(|start| Chunk { block, range: start..words.len().min(start + CHUNK) }));
        }
        self.chunks.reverse();
        self.frontier.iter().map(|block| block.words.len()).sum()
    }

    fn expand_round(&mut self, depth: u64) -> Result<(), Stop> {
        let threads = (self.choose_chunks() / STATES_PER_THREAD).clamp(1, self.search.threads.get());
        while self.workers.len() < threads {
            self.workers.push_mut(Worker::new(self.shared)).adopt(&self.layout);
        }
        self.counters.next_chunk.store(0, Relaxed);
        loop {
            let level = Level {
                search: self.search,
                mode: self.mode,
                visited: &self.visited,
                layout: &self.layout,
                blocks: &self.frontier,
                chunks: &self.chunks,
                depth,
                is_shared: threads > 1,
                counters: &self.counters,
            };
            let pause = match &mut self.workers[..threads] {
                [] => None,
                [alone] => alone.run(&level),
                [first, others @ ..] => std::thread::scope(|scope| {
                    let others: Vec<_> =
                        others.iter_mut().map(|worker| spawn(scope, || worker.run(&level))).collect();
                    let own = first.run(&level);
                    others.into_iter().map(join).fold(own, Option::max)
                }),
            };
            self.counters.is_pausing.store(false, Relaxed);
            match (self.counters.stop.get(), pause) {
                (Some(stop), _) => return Err(*stop),
                (None, Some(Pause::Grow(wanted))) => self.grow(wanted)?,
                (None, Some(Pause::Widen)) => self.relay(false)?,
                (None, None) => return Ok(()),
            }
        }
    }

    /// Replaces the states that were expanded with those that were found.
    fn gather(&mut self, depth: u64) {
        if let Some(first) = self.chunks.first() {
            self.frontier.truncate(first.block + 1);
            self.frontier[first.block].words.truncate(first.range.start);
            self.frontier.pop_if(|block| block.words.is_empty());
        }
        for worker in &mut self.workers {
            self.explored.harvest.merge(std::mem::take(&mut worker.harvest));
            for (words, links) in worker.found.drain(..).filter(|(words, _)| !words.is_empty()) {
                self.frontier.push(Block { first: self.ancestry.append(&links), depth, words });
            }
        }
    }

    /// Whether the environment sends, which many states then have no shortcut for.
    fn is_open(&self) -> bool {
        self.shared.interpreter.system().offers.iter().any(Option::is_some)
    }

    fn tally(&self) -> Tally {
        self.workers.iter().fold(Tally::default(), |all, worker| all.plus(worker.tally))
    }

    /// Gives up a reduction that saves less than it costs. A reduced state takes longer than a plain one,
    /// by far where the plain one would take the shortcuts.
    fn review(&mut self) {
        let now = self.tally();
        let before = std::mem::replace(&mut self.reviewed, now);
        let since = |count: fn(Tally) -> u64| (count(now) - count(before)) as f64;
        let (taken, is_open) = (since(|it| it.taken), self.is_open());
        self.mode.prunes &= since(|it| it.possible) >= taken * if is_open { 1.1 } else { 1.25 };
        // A path tells by its depth alone which of its states were sorted.
        self.mode.sorts &= since(|it| it.twins) >= taken * if is_open { 0.5 } else { 3.0 }
            || self.search.order != Order::BreadthFirst;
    }

    fn grow(&mut self, wanted: usize) -> Result<(), Stop> {
        let states = self.counters.states.load(Relaxed) as usize;
        let least = states + wanted + CLAIM * self.workers.len();
        self.visited.grow(self.search, (&self.shared.tree, &self.layout), (states, least))?;
        self.counters.room.store(self.visited.room() - states, Relaxed);
        self.workers.iter_mut().for_each(|worker| worker.room = 0);
        Ok(())
    }

    /// Gives every state a new word: with room for more ids, or else with small pairs of them folded.
    fn relay(&mut self, folds: bool) -> Result<(), Stop> {
        let tree = &self.shared.tree;
        let found = || self.workers.iter().flat_map(|worker| &worker.found).map(|(words, _)| words);
        let waiting = || self.frontier.iter().map(|block| &block.words).chain(found()).flatten().copied();
        let words = || self.visited.words().chain(waiting());
        let counts = self.shared.components.counts();
        let wider = if folds {
            self.layout.with_small_pairs(tree, &counts, words)
        } else {
            Some(self.layout.widened(tree, &counts, words))
        };
        let Some(wider) = wider else { return Ok(()) };
        let convert = |word| wider.convert(tree, &self.layout, word);
        self.visited.convert(self.search, convert)?;
        let found = self.workers.iter_mut().flat_map(|worker| &mut worker.found).map(|(words, _)| words);
        let lists = self.frontier.iter_mut().map(|block| &mut block.words).chain(found);
        lists.flatten().for_each(|word| *word = convert(*word));
        self.workers.iter_mut().for_each(|worker| worker.adopt(&wider));
        self.layout = wider;
        Ok(())
    }
}
