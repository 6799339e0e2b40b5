//! The flat model of an SDL system that sdlv's back ends share.
//!
//! A front end builds a [`Model`], and [`validate`] confirms that it is well formed. [`System::close`] adds
//! the environment, the bounds and the clock, and drops what cannot matter; back ends read the result.

mod automaton;
mod data;
mod finding;
pub mod flow;
mod ids;
pub mod json;
mod model;
mod property;
mod relevance;
mod system;
mod validate;

pub use automaton::*;
pub use data::*;
pub use finding::FindingKind;
pub use ids::*;
pub use model::*;
pub use property::*;
pub use relevance::{Keep, Live, Relevance, SignalKeep};
pub use system::*;
pub use validate::{Malformed, validate};
