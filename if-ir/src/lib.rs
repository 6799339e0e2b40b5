//! The flat model of an SDL system that sdlv's back ends share.
//!
//! A front end builds a [`Model`], and [`validate`] confirms that it is well formed.

mod data;
mod finding;
pub mod flow;
mod ids;
mod model;
mod property;
mod validate;

pub use data::*;
pub use finding::{FindingKind, Severity};
pub use ids::*;
pub use model::*;
pub use property::*;
pub use validate::{Malformed, validate};
