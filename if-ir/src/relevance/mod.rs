//! Finds what can still influence control, an address, an error, a label or a property, so that the rest
//! can be forgotten.
//!
//! This is strong liveness, or faint-variable, analysis: a backward data flow in which a use counts only if its result matters.
//! It runs through calls, signal parameters, CREATE and VIEW, and tells fields apart.

mod aliases;
mod demand;
mod interval;
mod keep;
mod liveness;
mod slice;

pub use keep::{Keep, Live};
pub(crate) use liveness::analyse;
pub(crate) use slice::Slicing;

use crate::{BodyId, NodeId, ProcessId, StateId};

/// What a state holds of variables and signals.
#[derive(Clone, Debug)]
pub struct Relevance {
    /// What matters of a signal that waits in a port or channel, by [`SignalId`](crate::SignalId).
    pub signals: Vec<SignalKeep>,
    /// By process, body and state.
    states: Vec<Vec<Vec<Live>>>,
    /// By process.
    starts: Vec<Live>,
    /// By process, body and node.
    nodes: Vec<Vec<Vec<Live>>>,
}

/// What matters of a signal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignalKeep {
    /// Whether its sender does.
    pub sender: bool,
    /// What does of each value.
    pub parameters: Vec<Keep>,
}

impl Relevance {
    /// What matters while an instance waits in a state.
    pub fn in_state(&self, process: ProcessId, body: BodyId, state: StateId) -> &Live {
        &self.states[process.index()][body.index()][state.index()]
    }

    /// What matters before an instance's start transition.
    pub fn at_start(&self, process: ProcessId) -> &Live {
        &self.starts[process.index()]
    }

    /// What matters before a node, such as an output at which an instance pauses under `--interleave`.
    pub fn before(&self, process: ProcessId, body: BodyId, node: NodeId) -> &Live {
        &self.nodes[process.index()][body.index()][node.index()]
    }
}
