//! Searches for safety: every reachable state is visited once.

mod batch;
mod bfs;
pub(crate) mod checkpoint;
mod cluster;
mod conclusion;
mod ending;
mod growth;
mod invariants;
mod observations;
mod plain;
mod replay;
mod round;
mod shorten;
mod swarm;
mod visited;
mod worker;

use std::num::NonZero;

use common::{Budget, STACK_SIZE, Severity, Unlimited, on_deep_stack};
use if_ir::{Refinement, System};

use crate::{ExternalCode, Interpreter, Report, liveness};

pub use checkpoint::{CHECKPOINT_VERSION, Checkpoints};
pub use cluster::{Peers, dismiss, follow};
pub(crate) use observations::title;

/// How many states [`calibrate`] looks at.
const CALIBRATION_STATES: u64 = 200_000;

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
    pub tuning: crate::Tuning,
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
            tuning: crate::Tuning::DEFAULT,
            plain: false,
            budget: &Unlimited,
            external: None,
            peers: None,
            checkpoints: None,
        }
    }
}

/// Searches `system` for every kind of finding. Its clock and slots are refined as far as the search needs.
pub fn check(system: &mut System, search: &Search) -> Report {
    check_by(system, search, safety)
}

/// The same with another search for `safety`.
pub(crate) fn check_by(
    system: &mut System,
    search: &Search,
    safety: impl Fn(&Interpreter, &Search) -> (Report, Vec<Refinement>) + Sync,
) -> Report {
    search.checkpoints.into_iter().for_each(|it| checkpoint::refine(system, it));
    let attempt = |interpreter: &Interpreter| {
        liveness::complete(interpreter, search, |search| safety(interpreter, search))
    };
    on_deep_stack(|| refining(system, search, attempt))
}

/// Searches `system` only for what a single state or step can tell. The traces of warnings are not shortened.
pub(crate) fn check_safety(system: &mut System, search: &Search) -> Report {
    let attempt = |interpreter: &Interpreter| {
        let (mut report, refinements) = explore(interpreter, search);
        if report.findings.iter().any(|it| it.severity != Severity::Warning) {
            shorten_if_needed(interpreter, search, &mut report);
        }
        (report, refinements)
    };
    on_deep_stack(|| refining(system, search, attempt))
}

/// Refines the clock and slots of `system` by a short search, for a back end that cannot do so as it goes.
pub fn calibrate(system: &mut System, search: &Search) {
    if system.may_need_refinement() {
        let search =
            Search { all: true, max_states: Some(CALIBRATION_STATES), order: Order::BreadthFirst, ..*search };
        on_deep_stack(|| refining(system, &search, |it| bfs::search(it, &search, bfs::Options::default())));
    }
}

/// The search for safety, or else what must be refined before it is repeated.
pub(crate) fn safety(interpreter: &Interpreter, search: &Search) -> (Report, Vec<Refinement>) {
    let (mut report, refinements) = explore(interpreter, search);
    shorten_if_needed(interpreter, search, &mut report);
    (report, refinements)
}

fn explore(interpreter: &Interpreter, search: &Search) -> (Report, Vec<Refinement>) {
    if search.plain {
        return plain::search(&interpreter.plain(), search);
    }
    search.peers.into_iter().for_each(|peers| cluster::announce_search(peers, interpreter.system(), search));
    bfs_or_swarm(interpreter, search)
}

fn shorten_if_needed(interpreter: &Interpreter, search: &Search, report: &mut Report) {
    if !search.plain && (report.reductions.any() || search.order != Order::BreadthFirst) {
        shorten::shorten(interpreter, search, report);
    }
}

/// The part of a check that the nodes of a cluster share.
fn bfs_or_swarm(interpreter: &Interpreter, search: &Search) -> (Report, Vec<Refinement>) {
    let options = bfs::Options { peers: search.peers, checkpoints: search.checkpoints, ..Default::default() };
    match search.order {
        Order::Swarm => swarm::search(interpreter, search),
        Order::BreadthFirst | Order::DepthFirst => bfs::search(interpreter, search, options),
    }
}

/// Repeats `attempt` until nothing that it lacked can be refined.
pub(crate) fn refining<T>(
    system: &mut System,
    search: &Search,
    attempt: impl Fn(&Interpreter) -> (T, Vec<Refinement>),
) -> T {
    loop {
        let (result, mut refinements) = attempt(&Interpreter::new(system, search.external));
        // Of several horizons that fall short, the farthest serves all.
        refinements.sort_unstable_by(|a, b| b.cmp(a));
        refinements.retain(|refinement| system.can_refine(*refinement));
        refinements
            .dedup_by(|a, b| a == b || matches!((a, b), (Refinement::Horizon(_), Refinement::Horizon(_))));
        if refinements.is_empty() {
            return result;
        }
        refinements.into_iter().for_each(|refinement| _ = system.refine(refinement));
    }
}

pub(crate) fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> std::thread::ScopedJoinHandle<'scope, T> {
    std::thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn_scoped(scope, work)
        .expect("the system refused a thread")
}

pub(crate) fn join<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
