//! Reductions: they leave out states, and keep every finding.

mod bounds;
mod pruner;
mod replay;
mod stubborn;
mod symmetry;
mod visibility;

pub(crate) use pruner::Pruner;
pub(crate) use replay::Replay;
pub(crate) use stubborn::PartialOrder;
pub(crate) use symmetry::{Sorter, Symmetry};
pub(crate) use visibility::without_events;

use crate::{Interpreter, Slot};

/// Whether ports, starts and atoms are those of plain SDL, for which the reductions are made.
fn is_plain(interpreter: &Interpreter) -> bool {
    interpreter.has_plain_steps() && !interpreter.properties_read_ports()
}

/// Whether CREATE may fill this slot.
fn is_created(interpreter: &Interpreter, slot: Slot) -> bool {
    interpreter.system.sets[interpreter.owner(slot).index()].created
}
