//! Ways to visit fewer states, and still meet every finding.

mod forecast;
mod orbit;
mod pruner;
mod stubborn;
mod symmetry;
mod visibility;

pub(crate) use orbit::Follower;
pub(crate) use pruner::Pruner;
pub(crate) use stubborn::PartialOrder;
pub(crate) use symmetry::{Sorter, Symmetry};
pub(crate) use visibility::without_events;

use crate::Interpreter;

/// Whether ports, starts and atoms are those of plain SDL, for which the reductions are made.
fn is_plain(interpreter: &Interpreter) -> bool {
    interpreter.has_plain_steps() && !interpreter.properties_read_ports()
}
