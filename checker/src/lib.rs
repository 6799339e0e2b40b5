//! The explicit-state model checker of sdlv.
//!
//! The [`Interpreter`] defines a step. [`check`] searches a closed system and gives a [`Report`];
//! [`verify`] also challenges the assumptions that the user did not make;
//! [`with_labels`] gives its labelled transition system; a [`Tracer`] tells a run in SDL's terms.

mod challenge;
mod interpreter;
mod labelled;
mod liveness;
mod pool;
mod reached;
mod reduction;
mod report;
mod search;
mod simulation;
mod state;
mod step;
mod store;
mod successors;
mod trace;
mod traffic;
mod tuning;

pub use challenge::{
    Assumption, CHALLENGE_STATES, Challenge, ChallengeResult, Challenged, Challenges, Engine, EngineError,
    Explicit, Outcome, Stated, verify,
};
pub use interpreter::steps::Moves;
pub use interpreter::{ExternalCode, Interpreter, MAX_CALL_DEPTH, evaluate};
pub use labelled::{Exploration, Labelled, Timing, goals, isolate, read_arguments, shapes, with_labels};
pub use liveness::{Sequel, examine_graph};
pub use reached::Reached;
pub use report::{Coverage, Finding, Growth, Listed, NodeShare, PropertyResult, Reductions, Report};
pub use search::{
    CHECKPOINT_VERSION, Checkpoints, Order, Peers, Search, Storage, calibrate, check, dismiss, follow,
};
pub use simulation::{Dice, Lack, Mover, Run};
pub use state::{
    Activation, Burst, Frame, Globals, Instance, Message, Position, Reference, Slot, Split, State, Timer,
};
pub use step::{Actor, Label, Log, Note, Step, StepId, TimerChange};
pub use trace::{Change, Event, EventKind, Late, Signal, Trace, TraceStep, Tracer, trace_of};
pub use tuning::Tuning;

/// A configuration for property tests that gives the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
