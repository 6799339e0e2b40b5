//! The budget of time and memory that every long computation keeps to.

use serde::{Deserialize, Serialize};

/// Limits time and memory, and passes on the user's wish to stop.
pub trait Budget: Sync {
    /// Why the work must end, if it must. Called many thousand times a second from any thread, so it must be cheap.
    fn poll(&self, progress: &Progress) -> Option<Stop>;

    /// Whether the work may take this many more bytes at once.
    fn admits(&self, bytes: u64) -> bool;
}

/// The budget that never ends anything.
pub struct Unlimited;

impl Budget for Unlimited {
    fn poll(&self, _: &Progress) -> Option<Stop> {
        None
    }

    fn admits(&self, _: u64) -> bool {
        true
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    /// The states found.
    pub states: u64,
    /// The steps taken.
    pub transitions: u64,
    /// The distance from the first state.
    pub depth: u64,
}

/// Why a search ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// It found more states than it may.
    States,
    /// Its time is up.
    Time,
    /// It needs more memory than it may have.
    Memory,
    /// The user asked.
    Interrupted,
    /// A node of the cluster has failed, or never came.
    Node,
    /// The checkpoint to resume from makes no sense.
    Checkpoint,
}

impl Stop {
    /// The message of a `limit` finding. `when` says how far the search had come.
    pub fn message(self, when: &str) -> String {
        let why = match self {
            Self::States => "reached its limit of states",
            Self::Time => "ran out of time",
            Self::Memory => "ran out of memory",
            Self::Interrupted => "was interrupted",
            Self::Node => "lost a node",
            Self::Checkpoint => "could not read its checkpoint",
        };
        format!("the search {why} {when}")
    }
}
