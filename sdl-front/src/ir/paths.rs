//! Who may send which signal to whom. Observers and stop conditions name events by these paths.

use std::collections::BTreeSet;

use if_ir::{ProcessId, RouteId, SignalId};

/// A sender or receiver.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Endpoint {
    Process(ProcessId),
    /// The environment, or one of the functions that stand for it, by its name in lower case.
    Environment(String),
    /// TASTE's name for the sender of timer signals.
    TimerManager,
}

/// One signal from one sender.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct SignalPath {
    pub(crate) from: Endpoint,
    /// One of them gets it.
    pub(crate) to: Vec<Endpoint>,
    /// What its sender calls it, in lower case.
    pub(crate) sent_as: String,
    /// What its receiver calls it, in lower case.
    pub(crate) received_as: String,
    pub(crate) signal: SignalId,
    pub(crate) routes: Vec<RouteId>,
    /// Whether its output has TO.
    pub(crate) is_addressed: bool,
}

impl SignalPath {
    /// A path without routes, whose ends both call the signal `name`.
    pub(crate) fn new(from: Endpoint, to: Vec<Endpoint>, signal: SignalId, name: &str) -> Self {
        let (sent_as, received_as) = (name.to_lowercase(), name.to_lowercase());
        SignalPath { from, to, sent_as, received_as, signal, routes: Vec::new(), is_addressed: false }
    }

    pub(crate) fn is_from_process(&self) -> bool {
        matches!(self.from, Endpoint::Process(_))
    }

    pub(crate) fn leads_to(&self, process: ProcessId) -> bool {
        self.to.contains(&Endpoint::Process(process))
    }
}

/// The signals that may reach `process`.
pub(crate) fn signals_into(paths: &[SignalPath], process: ProcessId) -> BTreeSet<SignalId> {
    paths.iter().filter(|it| it.leads_to(process)).map(|it| it.signal).collect()
}
