//! The fast search: level by level, so that traces are shortest and results do not depend on the threads.

use std::sync::atomic::Ordering::Relaxed;

use if_ir::Shortfall;

use super::conclusion::conclude;
use super::harvest::Explored;
use super::worker::{Block, CLAIM, Chunk, Counters, Level, Pause, Worker};
use super::{Search, growth, join, spawn};
use crate::store::{Ancestry, Components, Layout, Packer, Table, Tree};
use crate::{Interpreter, Report, Stop};

/// How many states a thread takes at a time.
const CHUNK: usize = 256;

/// A level gets one thread for every so many states, since starting one costs as much as expanding those.
const STATES_PER_THREAD: usize = 1024;

const FIRST_CAPACITY: usize = 1 << 13;

pub(super) fn search(interpreter: &Interpreter, search: &Search) -> (Report, Vec<Shortfall>) {
    let components = Components::new(interpreter);
    let tree = Tree::new(components.width());
    let mut sweep = Sweep {
        search,
        interpreter,
        components: &components,
        tree: &tree,
        workers: vec![Worker::new(interpreter, &components, &tree)],
        layout: Layout::new(&tree),
        table: None,
        frontier: Vec::new(),
        ancestry: Ancestry::default(),
        counters: Counters::default(),
        explored: Explored::default(),
    };
    sweep.explored.stop = sweep.run().err();
    let Sweep { mut workers, mut explored, ancestry, counters, .. } =
        Sweep { table: None, frontier: Vec::new(), ..sweep };
    explored.states = counters.states.into_inner().min(search.max_states.unwrap_or(u64::MAX));
    explored.transitions = counters.transitions.into_inner();
    workers.iter_mut().for_each(|worker| explored.harvest.merge(std::mem::take(&mut worker.harvest)));
    workers.truncate(1);
    let path =
        |state, then: Option<u32>| workers[0].engine.route(ancestry.path(state).into_iter().chain(then));
    let (mut report, shortfalls) = conclude(interpreter, search, explored, path);
    if report.stop.is_some() {
        report.growth = growth::suspects(interpreter, &components);
    }
    (report, shortfalls)
}

struct Sweep<'a> {
    search: &'a Search<'a>,
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
    tree: &'a Tree,
    workers: Vec<Worker<'a>>,
    layout: Layout,
    table: Option<Table>,
    /// The level that is being expanded.
    frontier: Vec<Block>,
    ancestry: Ancestry,
    counters: Counters,
    explored: Explored,
}

impl Sweep<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        self.plant()?;
        loop {
            self.expand_level()?;
            self.frontier.clear();
            for worker in &mut self.workers {
                self.explored.harvest.merge(std::mem::take(&mut worker.harvest));
                let found = worker.found.drain(..).filter(|(words, _)| !words.is_empty());
                self.frontier
                    .extend(found.map(|(words, links)| Block { first: self.ancestry.append(links), words }));
            }
            if self.search.max_states.is_some_and(|most| self.counters.states.load(Relaxed) > most) {
                return Err(Stop::States);
            }
            self.explored.is_exhausted = self.frontier.is_empty();
            if self.explored.is_exhausted
                || self.explored.harvest.is_enough(self.interpreter.system(), self.search.all)
            {
                return Ok(());
            }
            self.explored.depth += 1;
        }
    }

    /// Makes the first state the only one.
    fn plant(&mut self) -> Result<(), Stop> {
        let initial: Vec<(u32, u32)> = (0..).zip(self.workers[0].engine.initial()).collect();
        let (mut packer, mut zeros) = (Packer::new(self.tree), 0);
        let word = loop {
            packer.unpack(&self.layout, zeros);
            if let Some(word) = packer.pack(&self.layout, zeros, &initial) {
                break word;
            }
            let wider = self.layout.widened(self.tree, &self.components.counts(), || [zeros].into_iter());
            zeros = wider.convert(self.tree, &self.layout, zeros);
            self.layout = wider;
        };
        let table = self.table.insert(Table::new(FIRST_CAPACITY).ok_or(Stop::Memory)?);
        table.insert(word, table.home(word), false);
        self.workers[0].adopt(&self.layout);
        self.frontier.push(Block { first: 0, words: vec![word] });
        self.counters.states.store(1, Relaxed);
        self.counters.room.store(Table::room(FIRST_CAPACITY) - 1, Relaxed);
        Ok(())
    }

    fn expand_level(&mut self) -> Result<(), Stop> {
        let mut chunks = Vec::new();
        for (block, Block { words, .. }) in self.frontier.iter().enumerate() {
            let starts = (0..words.len()).step_by(CHUNK);
            chunks.extend(starts.map(|start| Chunk { block, range: start..words.len().min(start + CHUNK) }));
        }
        let size: usize = self.frontier.iter().map(|block| block.words.len()).sum();
        let threads = (size / STATES_PER_THREAD).clamp(1, self.search.threads.get());
        while self.workers.len() < threads {
            self.workers
                .push_mut(Worker::new(self.interpreter, self.components, self.tree))
                .adopt(&self.layout);
        }
        self.counters.next_chunk.store(0, Relaxed);
        loop {
            let level = Level {
                search: self.search,
                table: self.table.as_ref().ok_or(Stop::Memory)?,
                layout: &self.layout,
                blocks: &self.frontier,
                chunks: &chunks,
                depth: self.explored.depth,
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
                (None, Some(Pause::Widen)) => self.widen()?,
                (None, None) => return Ok(()),
            }
        }
    }

    /// Doubles the table, or grows it by less where memory is short.
    fn grow(&mut self, wanted: usize) -> Result<(), Stop> {
        let old = self.table.take().ok_or(Stop::Memory)?;
        let states = self.counters.states.load(Relaxed) as usize;
        let least = (states + wanted + CLAIM * self.workers.len()).div_ceil(3) * 4 + 4;
        let capacities =
            [2 * old.capacity(), old.capacity() / 2 * 3, old.capacity() / 8 * 9].map(|it| it.max(least));
        let admitted =
            capacities.into_iter().filter(|it| self.search.monitor.admits(Table::bytes(it - old.capacity())));
        let new = admitted.into_iter().find_map(Table::new).ok_or(Stop::Memory)?;
        old.drain_into(&new, |word| word);
        self.counters.room.store(Table::room(new.capacity()) - states, Relaxed);
        self.workers.iter_mut().for_each(|worker| worker.room = 0);
        self.table = Some(new);
        Ok(())
    }

    /// Gives every state a new word.
    fn widen(&mut self) -> Result<(), Stop> {
        let old = self.table.take().filter(|old| self.search.monitor.admits(Table::bytes(old.capacity())));
        let old = old.ok_or(Stop::Memory)?;
        let new = Table::new(old.capacity()).ok_or(Stop::Memory)?;
        let wider = self.layout.widened(self.tree, &self.components.counts(), || old.words());
        let convert = |word| wider.convert(self.tree, &self.layout, word);
        old.drain_into(&new, convert);
        let found = self.workers.iter_mut().flat_map(|worker| &mut worker.found).map(|(words, _)| words);
        let lists = self.frontier.iter_mut().map(|block| &mut block.words).chain(found);
        lists.flatten().for_each(|word| *word = convert(*word));
        self.workers.iter_mut().for_each(|worker| worker.adopt(&wider));
        (self.layout, self.table) = (wider, Some(new));
        Ok(())
    }
}
