//! The options of a search.

use std::num::NonZero;

use common::{Budget, Unlimited};

use crate::{Checkpoints, ExternalCode, Peers, Tuning};

/// How to search. None of it changes what a system means.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// How many threads to use at most.
    pub threads: NonZero<usize>,
    /// Whether to go on after the first error.
    pub all: bool,
    /// The search ends once it has found more states than this.
    pub max_states: Option<u64>,
    /// Whether to decide `stuck` and `frozen-time`, which takes a second search.
    pub find_stuck: bool,
    /// Whether to use the partial-order and symmetry reductions, which keep every finding.
    pub reduce: bool,
    /// Which states are expanded first.
    pub order: Order,
    /// How the visited states are kept.
    pub storage: Storage,
    /// The sizes at which it changes its methods.
    pub tuning: Tuning,
    /// Whether to use the slow, obvious search that the fast one is tested against.
    pub plain: bool,
    /// Told of progress, and asked whether to go on.
    pub budget: &'a dyn Budget,
    /// The user's implementation of linked external code.
    pub external: Option<&'a dyn ExternalCode>,
    /// The cluster that shares the search for safety, which must not be depth-first.
    pub peers: Option<&'a dyn Peers>,
    /// Where that search is kept, unless it is a swarm.
    pub checkpoints: Option<&'a dyn Checkpoints>,
}

/// Which states are expanded first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The nearest.
    #[default]
    BreadthFirst,
    /// The newest, on one thread.
    DepthFirst,
    /// The newest, in ever larger searches that each try the steps in another order.
    Swarm,
}

/// How the visited states are kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// Whole.
    #[default]
    Exact,
    /// As 32 bits of a hash, besides those that its place in the table tells (Wolper and Leroy 1993).
    Compact,
    /// As three bits in a table of bits (Holzmann 1988).
    Bitstate,
}

impl Default for Search<'_> {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Self {
            threads,
            all: false,
            max_states: None,
            find_stuck: true,
            reduce: true,
            order: Order::default(),
            storage: Storage::default(),
            tuning: Tuning::DEFAULT,
            plain: false,
            budget: &Unlimited,
            external: None,
            peers: None,
            checkpoints: None,
        }
    }
}
