//! Ways to visit fewer states, and still meet every finding.

mod ample;
mod forecast;
mod orbit;
mod symmetry;
mod visibility;

pub(crate) use ample::{PartialOrder, Pruner};
pub(crate) use orbit::Follower;
pub(crate) use symmetry::{Sorter, Symmetry};
pub(crate) use visibility::without_events;
