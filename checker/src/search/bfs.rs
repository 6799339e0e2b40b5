//! The fast search. Breadth-first it goes level by level, so that traces are shortest and results do not depend
//! on the threads or nodes. Depth-first it takes only the newest few states in each round.

use std::sync::atomic::Ordering::Relaxed;

use common::{Progress, Stop};
use serde::{Deserialize, Serialize};

use super::cluster::Exchange;
use super::expansion::Tally;
use super::frontier::{Block, Frontier};
use super::observations::Explored;
use super::visited::Visited;
use super::worker::{Counters, Worker};
use super::{Checkpoints, Order, Peers, Search};
use crate::pool::Pool;
use crate::reduction::{PartialOrder, Symmetry};
use crate::store::{Ancestry, Components, Layout, Tree};
use crate::{Evidence, Interpreter};

/// What a reduction must save for each step that is taken, to be kept.
struct BreakEven {
    /// The steps that were possible, for the partial-order reduction.
    possible: f64,
    /// The other states that a target stands for, for symmetry.
    symmetric: f64,
}

/// A reduced state takes longer than a plain one, and by far where that would take the shortcuts. The states of a closed
/// system mostly do, and those of an open one often cannot.
const CLOSED: BreakEven = BreakEven { possible: 1.25, symmetric: 3.0 };
const OPEN: BreakEven = BreakEven { possible: 1.1, symmetric: 0.5 };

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

pub(super) fn run(interpreter: &Interpreter, search: &Search, options: Options) -> Evidence {
    let components = &Components::new(interpreter, search.tuning);
    let (tree, pool) = (Tree::new(interpreter, components, 0), Pool::new(search.threads.get() - 1));
    let partial_order = if search.reduce { PartialOrder::new(interpreter, &search.tuning) } else { None };
    let symmetry = if search.reduce { Symmetry::new(interpreter) } else { None };
    let mode = Mode { prunes: partial_order.is_some(), sorts: symmetry.is_some(), seed: options.seed };
    let store =
        Store { layout: Layout::new(&tree), visited: Visited::Nothing, ancestry: Ancestry::default() };
    let shared = &Shared { interpreter, search, options, components, tree, partial_order, symmetry, pool };
    let stage = Stage { mode, next_review: search.tuning.first_review_states, ..Stage::default() };
    let (workers, (frontier, counters, explored)) = (vec![Worker::new(shared)], Default::default());
    let mut bfs = Bfs { shared, stage, workers, store, frontier, counters, explored, exchange: None };
    bfs.explored.stop = bfs.run().err();
    bfs.evidence()
}

/// What all threads read, and what stays the same throughout a search.
pub(super) struct Shared<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub search: &'a Search<'a>,
    pub options: Options<'a>,
    pub components: &'a Components,
    pub tree: Tree,
    pub partial_order: Option<PartialOrder<'a>>,
    pub symmetry: Option<Symmetry<'a>>,
    pub pool: Pool,
}

/// The states that this node has found, and how each was reached.
pub(super) struct Store {
    pub layout: Layout,
    pub visited: Visited,
    pub ancestry: Ancestry,
}

pub(super) struct Bfs<'a> {
    pub shared: &'a Shared<'a>,
    pub stage: Stage,
    pub workers: Vec<Worker<'a>>,
    pub store: Store,
    pub frontier: Frontier,
    pub counters: Counters,
    pub explored: Explored,
    /// `None` outside a cluster.
    pub exchange: Option<Exchange>,
}

/// How states are expanded at present.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Mode {
    /// Whether the partial-order reduction is in use, and whether symmetry is.
    pub prunes: bool,
    pub sorts: bool,
    pub seed: Option<u64>,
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
    has_frontier: bool,
    /// Whether an error, or the need to refine, ends the search.
    is_enough: bool,
    is_checkpoint_due: bool,
    stop: Option<Stop>,
}

impl Status {
    fn plus(self, other: Self) -> Self {
        Self {
            states: self.states + other.states,
            tally: self.tally.plus(other.tally),
            has_frontier: self.has_frontier || other.has_frontier,
            is_enough: self.is_enough || other.is_enough,
            is_checkpoint_due: self.is_checkpoint_due || other.is_checkpoint_due,
            stop: self.stop.or(other.stop),
        }
    }
}

impl Bfs<'_> {
    fn run(&mut self) -> Result<(), Stop> {
        let Shared { interpreter, search, .. } = self.shared;
        let begun = self.restore().transpose().unwrap_or_else(|| self.insert_initial());
        let begun = begun.map(|states| self.begin_with(states));
        self.counters.record_stop(begun);
        self.explored.is_exhausted = !self.all_reduce()?.has_frontier;
        let result = self.take_rounds();
        // Other long searches may follow, and be cut short.
        let others_follow = search.find_stuck || interpreter.system().automata.iter().any(Option::is_some);
        if result.is_err_and(|stop| stop != Stop::Node) || self.explored.is_exhausted && others_follow {
            self.save();
        }
        result
    }

    fn take_rounds(&mut self) -> Result<(), Stop> {
        let Shared { search, options, .. } = self.shared;
        while !self.explored.is_exhausted {
            let newest = self.frontier.blocks.last().filter(|_| search.order != Order::BreadthFirst);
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
            if search.max_states.is_some_and(|most| status.states > most) {
                return Err(Stop::States);
            }
            self.explored.is_exhausted = !status.has_frontier;
            if options.max_depth == Some(depth) || status.is_enough || !status.has_frontier {
                break;
            }
            if status.states >= search.tuning.folding_states && !self.stage.has_folded {
                self.stage.has_folded = true;
                // The shortcuts take a unit faster in one field. The others would have to take it apart again.
                if !self.stage.mode.prunes && self.exchange.is_none() && !self.is_open() {
                    let result = self.fold();
                    self.counters.record_stop(result);
                }
            }
            if status.is_checkpoint_due {
                self.save();
            }
        }
        Ok(())
    }

    /// The status of all nodes together, unless one of them must stop.
    fn all_reduce(&self) -> Result<Status, Stop> {
        let Shared { interpreter, search, options, .. } = self.shared;
        let is_in_transit = self.exchange.as_ref().is_some_and(|it| !it.is_idle());
        let own = Status {
            states: self.counters.states.load(Relaxed),
            tally: self.tally(),
            has_frontier: !self.frontier.blocks.is_empty() || is_in_transit,
            is_enough: self.explored.observations.is_enough(interpreter.system(), search),
            is_checkpoint_due: options.checkpoints.is_some_and(Checkpoints::is_due),
            stop: self.counters.stop.get().copied(),
        };
        let all = match options.peers {
            Some(peers) => peers.share(&own)?.into_iter().fold(Status::default(), Status::plus),
            None => own,
        };
        all.stop.map_or(Ok(all), Err)
    }

    /// Stores the first state, which in a cluster belongs to node 0. Returns how many states this node has then.
    fn insert_initial(&mut self) -> Result<u64, Stop> {
        let Shared { interpreter, search, options, components, tree, .. } = self.shared;
        let initial = components.ids(&interpreter.initial());
        let (layout, word) = Layout::for_initial(tree, &components.counts(), &initial);
        let words = if options.peers.is_none_or(|it| it.node() == 0) { vec![word] } else { Vec::new() };
        (self.store.layout, self.exchange) = (layout, options.peers.map(|_| Exchange::new(&initial)));
        self.store.visited = Visited::of(search, &words)?;
        if !words.is_empty() {
            self.frontier.blocks.push(Block { first: 0, depth: 0, words });
        }
        Ok(self.frontier.blocks.len() as u64)
    }

    /// Gets ready for the first round, once so many `states` are stored.
    fn begin_with(&mut self, states: u64) {
        self.workers[0].expansion.set_layout(&self.store.layout);
        self.counters.states.store(states, Relaxed);
        self.counters.transitions.store(self.tally().taken, Relaxed);
        self.counters.room.store(self.store.visited.room().saturating_sub(states as usize), Relaxed);
    }

    /// Whether the environment sends, which many states then have no shortcut for.
    fn is_open(&self) -> bool {
        self.shared.interpreter.system().offers.iter().any(Option::is_some)
    }

    pub(super) fn tally(&self) -> Tally {
        self.workers.iter().fold(Tally::default(), |all, worker| all.plus(worker.tally))
    }

    /// The counts of the other nodes, at the last exchange.
    pub(super) fn remote(&self) -> Progress {
        self.exchange.as_ref().map(|it| it.remote).unwrap_or_default()
    }

    /// Gives up a reduction that has saved less than it cost since the last review.
    fn review(&mut self, Status { states, tally: now, .. }: Status) {
        self.stage.next_review = 2 * states;
        let before = std::mem::replace(&mut self.stage.reviewed, now);
        let since = |count: fn(Tally) -> u64| (count(now) - count(before)) as f64;
        let (taken, least) = (since(|it| it.taken), if self.is_open() { OPEN } else { CLOSED });
        self.stage.mode.prunes &= since(|it| it.possible) >= taken * least.possible;
        // A path tells by its depth alone which of its states were sorted, so a depth-first search must go on sorting.
        if self.shared.search.order == Order::BreadthFirst {
            self.stage.mode.sorts &= since(|it| it.symmetric) >= taken * least.symmetric;
        }
    }
}
