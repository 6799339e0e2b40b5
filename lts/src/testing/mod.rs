//! Tests: their generation from a specification, and their execution against a system.
//!
//! Verdicts come from the set of all states in which the specification may be, so no run that it allows
//! fails. The tester's inputs arrive in any state, as they do at a real port.

mod cover;
mod purpose;
mod run;
mod suite;
#[cfg(test)]
mod tests;
mod tree;
pub mod ttcn;

pub use cover::{Coverage, cover};
pub use purpose::{Event, for_purpose};
pub use run::{Execution, Runner};
pub use suite::{Action, Next, Step, Suite, Test, VERSION, Verdict};
