//! The explicit-state model checker of sdlv.
//!
//! The [`Interpreter`] defines a step.

mod interpreter;
mod state;
mod step;

pub use interpreter::steps::Moves;
pub use interpreter::{ExternalCode, Interpreter, MAX_CALL_DEPTH, evaluate};
pub use state::{Frame, Globals, Instance, Message, Position, Reference, Slot, State, Timer};
pub use step::{Actor, Label, Log, Note, Step, StepId};
