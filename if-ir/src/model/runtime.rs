//! Where a system is run otherwise than Z.100 says: by TASTE's run-time, or under observers.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Action, Body, BodyId, ExprKind, Model, ProcessId, SignalId};

/// How instances queue, start and wait. The default is Z.100.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runtime {
    /// If there is this table, each signal has a queue of its own, of this size or else of one. An instance takes
    /// the oldest signal of any queue. A timer ends when it expires, so RESET does not take its signal back.
    pub interfaces: Option<BTreeMap<SignalId, u32>>,
    /// Processes whose start transitions come first, in this order, before any other step.
    pub start_order: Vec<ProcessId>,
    /// The processes that only watch. What one sends bears the PId of the instance that invoked it.
    pub observers: Vec<ProcessId>,
    /// The states, by name, in which a process only waits to be invoked. It may do so for ever.
    pub end_states: Vec<(ProcessId, String)>,
}

impl Runtime {
    /// Whether all is as Z.100 has it. No process is invoked then.
    pub fn is_standard(&self) -> bool {
        *self == Self::default()
    }

    /// The size of the queue that `signal` has to itself, if it has one.
    pub fn queue_size(&self, signal: SignalId) -> Option<u32> {
        Some(self.interfaces.as_ref()?.get(&signal).copied().unwrap_or(1))
    }
}

impl Model {
    /// The procedures that some [`Action::Invoke`] names.
    pub fn invoked(&self) -> BTreeSet<(ProcessId, BodyId)> {
        let callees = self.actions().filter_map(|action| match *action {
            Action::Invoke { process, procedure, .. } => Some((process, procedure)),
            _ => None,
        });
        callees.collect()
    }

    /// The sets whose variables `process` views.
    pub fn viewed_by(&self, process: ProcessId) -> BTreeSet<ProcessId> {
        let parts = self.processes[process].bodies.iter().flat_map(Body::subexpressions);
        let owners = parts.filter_map(|part| match part.kind {
            ExprKind::View(owner, _) => Some(owner),
            _ => None,
        });
        owners.collect()
    }

    /// The message for a protected call of `procedure` that can never get the lock of `callee`.
    /// `is_own` tells whether the lock was taken on the way to this very call.
    pub fn lock_cycle(
        &self,
        caller: ProcessId,
        callee: ProcessId,
        procedure: BodyId,
        is_own: bool,
    ) -> String {
        let (caller, callee) = (&self.processes[caller].name, &self.processes[callee]);
        let why = if is_own {
            "which holds its lock until that call ends"
        } else {
            "whose lock is held by one who waits for a lock that this call holds"
        };
        format!("{caller} calls the protected {} of {}, {why}", callee.bodies[procedure].name, callee.name)
    }

    /// For each body of each process: whether it may run within an [`Action::Invoke`] of that process.
    pub fn serving(&self) -> Vec<Vec<bool>> {
        let mut serving: Vec<_> = self.processes.iter().map(|it| vec![false; it.bodies.len()]).collect();
        let mut todo: Vec<_> = self.invoked().into_iter().collect();
        while let Some((process, body)) = todo.pop() {
            if !std::mem::replace(&mut serving[process.index()][body.index()], true) {
                for node in &self.processes[process].bodies[body].nodes {
                    if let Action::Call { procedure, .. } = node.action {
                        todo.push((process, procedure));
                    }
                }
            }
        }
        serving
    }
}
