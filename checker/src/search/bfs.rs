//! The fast search. Breadth-first it goes level by level, so that traces are shortest and results do not depend
//! on the threads or nodes. Depth-first it takes only the newest few states in each round.

use std::sync::atomic::Ordering::Relaxed;

use common::Stop;
use if_ir::Refinement;
use serde::{Deserialize, Serialize};

use super::cluster::Exchange;
use super::observations::Explored;
use super::visited::Visited;
use super::worker::{Block, Chunk, Counters, Mode, Shared, Tally, Worker};
use super::{Checkpoints, Order, Peers, Search};
use crate::pool::Pool;
use crate::reduction::{PartialOrder, Symmetry};
use crate::store::{Ancestry, Components, Layout, Packer, Tree};
use crate::{Interpreter, Report};

/// What only the callers in this module choose.
#[derive(Clone, Copy, Default)]
pub(super) struct Options<'a> {
    /// Shuffles the order in which a depth-first search tries the steps.
    pub seed: Option<u64>,
    /// The search ends after this level.
    pub max_depth: Option<u64>,
    /// Those of [`Search`], which serve only the main search.
    pub peers: Option<&'a dyn Peers>,
    pub checkpoints: Option<&'a dyn Checkpoints>,
}

pub(super) fn search(
    interpreter: &Interpreter,
    search: &Search,
    options: Options,
) -> (Report, Vec<Refinement>) {
    let components = Components::new(interpreter, search.tuning);
    let shared = Shared {
        interpreter,
        components: &components,
        tree: Tree::new(interpreter, &components, 0),
        partial_order: search.reduce.then(|| PartialOrder::new(interpreter, &search.tuning)).flatten(),
        symmetry: search.reduce.then(|| Symmetry::new(interpreter)).flatten(),
    };
    let mode =
        Mode { prunes: shared.partial_order.is_some(), sorts: shared.symmetry.is_some(), seed: options.seed };
    let mut bfs = Bfs {
        search,
        options,
        shared: &shared,
        stage: Stage { mode, next_review: search.tuning.first_review_states, ..Stage::default() },
        pool: Pool::new(search.threads.get() - 1),
        workers: vec![Worker::new(&shared)],
        layout: Layout::new(&shared.tree),
        visited: Visited::default(),
        frontier: Vec::new(),
        chunks: Vec::new(),
        ancestry: Ancestry::default(),
        counters: Counters::default(),
        explored: Explored::default(),
        exchange: None,
    };
    bfs.explored.stop = bfs.run().err();
    bfs.conclude()
}

pub(super) struct Bfs<'a> {
    pub search: &'a Search<'a>,
    pub options: Options<'a>,
    pub shared: &'a Shared<'a>,
    pub stage: Stage,
    pub pool: Pool,
    pub workers: Vec<Worker<'a>>,
    pub layout: Layout,
    pub visited: Visited,
    /// The states that wait to be expanded, and those among them that this round takes.
    pub frontier: Vec<Block>,
    pub chunks: Vec<Chunk>,
    pub ancestry: Ancestry,
    /// These count only this node's states.
    pub counters: Counters,
    pub explored: Explored,
    pub exchange: Option<Exchange>,
}

/// How far the search has come, and what it has decided on the way.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Stage {
    pub mode: Mode,
    /// The level that a breadth-first search has yet to finish.
    level: u64,
    /// The greatest depth at which a state was expanded.
    pub depth: u64,
    /// The states up to this depth have been sorted by symmetry.
    pub sorted_depth: u64,
    /// The tally at the last review, and the number of states that calls for the next.
    reviewed: Tally,
    next_review: u64,
    has_folded: bool,
}

/// What decides how the search goes on after a round. All nodes go by the sum of theirs.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Status {
    states: u64,
    tally: Tally,
    is_waiting: bool,
    is_enough: bool,
    is_checkpoint_due: bool,
    stop: Option<Stop>,
}

impl Status {
    fn plus(self, other: Self) -> Self {
        Self {
            states: self.states + other.states,
            tally: self.tally.plus(other.tally),
            is_waiting: self.is_waiting || other.is_waiting,
            is_enough: self.is_enough || other.is_enough,
            is_checkpoint_due: self.is_checkpoint_due || other.is_checkpoint_due,
            stop: self.stop.or(other.stop),
        }
    }
}

impl Bfs<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        let begun =
            self.restore().and_then(|is_restored| if is_restored { Ok(()) } else { self.insert_initial() });
        self.counters.record_stop(begun);
        self.explored.is_exhausted = !self.all_reduce()?.is_waiting;
        let result = self.take_rounds();
        // Other long searches may follow, and be cut short.
        let has_sequel =
            self.search.find_stuck || self.shared.interpreter.system().automata.iter().any(Option::is_some);
        if result.is_err_and(|stop| stop != Stop::Node) || self.explored.is_exhausted && has_sequel {
            self.save();
        }
        result
    }

    fn take_rounds(&mut self) -> Result<(), Stop> {
        while !self.explored.is_exhausted {
            let newest = self.frontier.last().filter(|_| self.search.order != Order::BreadthFirst);
            let depth = newest.map_or(self.stage.level, |block| block.depth);
            self.stage.depth = self.stage.depth.max(depth);
            if self.stage.mode.sorts {
                self.stage.sorted_depth = self.stage.sorted_depth.max(depth + 1);
            }
            self.take_round(depth)?;
            let status = self.all_reduce()?;
            self.stage.level += 1;
            if status.states >= self.stage.next_review {
                self.review(status);
            }
            if self.search.max_states.is_some_and(|most| status.states > most) {
                return Err(Stop::States);
            }
            self.explored.is_exhausted = !status.is_waiting;
            if self.options.max_depth == Some(depth) || status.is_enough || !status.is_waiting {
                break;
            }
            if status.states >= self.search.tuning.folding_states
                && !std::mem::replace(&mut self.stage.has_folded, true)
                && !self.stage.mode.prunes
                && self.exchange.is_none()
                && !self.is_open()
            {
                let folded = self.repack(true);
                self.counters.record_stop(folded);
            }
            if status.is_checkpoint_due {
                self.save();
            }
        }
        Ok(())
    }

    /// The standing of all nodes together, unless one of them must stop.
    fn all_reduce(&self) -> Result<Status, Stop> {
        let own = Status {
            states: self.counters.states.load(Relaxed),
            tally: self.tally(),
            is_waiting: !self.frontier.is_empty() || self.exchange.as_ref().is_some_and(|it| !it.is_idle()),
            is_enough: self
                .explored
                .observations
                .is_enough(self.shared.interpreter.system(), self.search.all),
            is_checkpoint_due: self.options.checkpoints.is_some_and(Checkpoints::is_due),
            stop: self.counters.stop.get().copied(),
        };
        let all = match self.options.peers {
            Some(peers) => peers.share(&own)?.into_iter().fold(Status::default(), Status::plus),
            None => own,
        };
        all.stop.map_or(Ok(all), Err)
    }

    /// Makes the first state the only one. In a cluster it belongs to node 0.
    fn insert_initial(&mut self) -> Result<(), Stop> {
        let (initial, tree) = (self.workers[0].expander.initial(), &self.shared.tree);
        let (mut packer, mut zeros) = (Packer::new(tree), 0);
        let word = loop {
            if let Some(word) = packer.pack_whole(&self.layout, &initial) {
                break word;
            }
            let wider = self.layout.widened(tree, &self.shared.components.counts(), || [zeros].into_iter());
            zeros = wider.convert(tree, &self.layout, zeros);
            self.layout = wider;
        };
        let words = Vec::from_iter(self.options.peers.is_none_or(|it| it.node() == 0).then_some(word));
        self.exchange = self.options.peers.map(|_| Exchange::new(&initial));
        self.visited = Visited::of(self.search, &words)?;
        self.begin_with(words.len() as u64);
        self.frontier.extend((!words.is_empty()).then_some(Block { first: 0, depth: 0, words }));
        Ok(())
    }

    /// Gets ready for the first round, once so many `states` are stored.
    pub(super) fn begin_with(&mut self, states: u64) {
        self.workers[0].adopt(&self.layout);
        self.counters.states.store(states, Relaxed);
        self.counters.transitions.store(self.tally().taken, Relaxed);
        self.counters.room.store(self.visited.room().saturating_sub(states as usize), Relaxed);
    }

    /// Whether the environment sends, which many states then have no shortcut for.
    fn is_open(&self) -> bool {
        self.shared.interpreter.system().offers.iter().any(Option::is_some)
    }

    pub(super) fn tally(&self) -> Tally {
        self.workers.iter().fold(Tally::default(), |all, worker| all.plus(worker.tally))
    }

    /// Gives up a reduction that saves less than it costs. A reduced state takes longer than a plain one,
    /// by far where the plain one would take the shortcuts.
    fn review(&mut self, Status { states, tally: now, .. }: Status) {
        self.stage.next_review = 2 * states;
        let before = std::mem::replace(&mut self.stage.reviewed, now);
        let since = |count: fn(Tally) -> u64| (count(now) - count(before)) as f64;
        let (taken, is_open) = (since(|it| it.taken), self.is_open());
        self.stage.mode.prunes &= since(|it| it.possible) >= taken * if is_open { 1.1 } else { 1.25 };
        // A path tells by its depth alone which of its states were sorted.
        self.stage.mode.sorts &= since(|it| it.symmetric) >= taken * if is_open { 0.5 } else { 3.0 }
            || self.search.order != Order::BreadthFirst;
    }
}
