//! Differential testing: random SDL systems, on which sdlv's searches and Spin must agree.
//!
//! [`generate`] makes the system of a seed, [`Trial::run`] compares the engines on it, and
//! [`Trial::shrink`] makes a small case of a disagreement.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests may do I/O")]

mod case;
mod generate;
mod oracle;
mod sketch;

pub use generate::{CONSTRUCTS, LARGE_EVERY, SIZES, draft, generate};
pub use oracle::{Agreement, Coverage, Disagreement, Oracle, Spin, Trial};
pub use sketch::Sketch;
