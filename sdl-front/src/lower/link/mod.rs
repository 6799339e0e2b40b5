//! Joins what no channel does: the functions of a TASTE project, and observers and stop conditions to any system.
//!
//! Their processes are lowered like all others, but their outputs get no routes. This pass then rewrites the model.

mod call_events;
mod calls;
mod event_values;
mod events;
mod graft;
mod monitors;
mod observers;
mod operands;
mod passages;
mod reactions;
mod states;
mod stop_conditions;
mod subtypes;
mod wires;

use std::collections::{BTreeMap, BTreeSet};

use common::Span;
use if_ir::{ProcessId, Properties, SignalId, Value, VarId};

use super::Lowerer;
use super::names::ScopeId;
use super::routing::AgentId;
use crate::ast::Name;
use crate::attachments::Plan;
use crate::dialect::Dialect;

/// What is known of the parts to be joined.
#[derive(Default)]
pub(crate) struct Links {
    pub(crate) plan: Plan,
    /// What the observers and stop conditions require.
    pub(crate) properties: Properties,
    /// What the subtypes let the environment send.
    pub(crate) offered: BTreeMap<SignalId, Vec<Vec<Value>>>,
    passages: Vec<passages::Passage>,
    /// The hidden variable that tells the state of a process, where something reads that.
    state_variables: BTreeMap<ProcessId, VarId>,
    /// The processes whose state others change.
    moved: BTreeSet<ProcessId>,
    /// The period of each cyclic interface, in milliseconds.
    periods: BTreeMap<SignalId, i64>,
    calls: call_events::CallSignals,
    monitors: monitors::Monitors,
    stop: stop_conditions::Draft,
    observers: Vec<observers::Watcher>,
    reactions: reactions::Known,
}

impl Links {
    /// Whether an output of this name is delivered as `signal`, which the receiver calls otherwise.
    pub(super) fn is_sent_as(&self, key: &str, signal: SignalId) -> bool {
        self.passages.iter().any(|it| it.signal == signal && it.sent_as == key)
    }
}

impl Lowerer<'_> {
    /// Whether the outputs in the text at `span` are left to this pass.
    pub(super) fn is_linked(&self, span: Span) -> bool {
        self.links.plan.view.is_some() || self.links.plan.observer_at(span).is_some()
    }

    /// Runs `lower` by the rules of the dialect that the text at `span` is in.
    pub(super) fn as_written<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (plan, outer) = (&self.links.plan, self.rules);
        if plan.observer_at(span).is_some() || plan.is_stop_condition(span) {
            self.rules = Dialect::OpenGeode.rules(&self.sources);
        }
        let result = lower(self);
        self.rules = outer;
        result
    }

    /// Rewrites the lowered system.
    pub(super) fn link(&mut self) {
        let Plan { view, observers, stop_conditions, .. } = &self.links.plan;
        if self.has_errors() || view.is_none() && observers.is_empty() && stop_conditions.is_empty() {
            return;
        }
        let linked = self.try_link();
        self.require(self.names.library.system, linked);
        self.lower_operators();
    }

    fn try_link(&mut self) -> Option<()> {
        match self.links.plan.view.clone() {
            Some(view) => self.join_functions(&view)?,
            None => self.find_passages(),
        }
        self.find_observers()?;
        self.lower_stop_conditions()?;
        self.track_states();
        self.attach_observers()
    }

    /// The process that was made from a function or an observer.
    fn agent_of(&self, name: &Name) -> Option<AgentId> {
        self.network.processes_called(name.key()).pop()
    }

    fn system_scope(&self) -> Option<ScopeId> {
        Some(self.network.agents[self.network.agents.ids().next()?].layers.last()?.scope)
    }

    fn scope_of_process(&self, process: ProcessId) -> Option<ScopeId> {
        Some(self.network.agents[self.network.processes[process.index()]].layers.last()?.scope)
    }

    /// The signal that a process calls `name`.
    fn signal_in(&mut self, process: ProcessId, name: &Name) -> Option<SignalId> {
        self.signal_named(self.scope_of_process(process)?, &name.clone().into())
    }

    /// Whether a set always has its one instance, unless that stops.
    fn is_single(&self, process: ProcessId) -> bool {
        let agent = &self.network.agents[self.network.processes[process.index()]];
        self.model.processes[process].initial == 1 && !agent.is_created
    }
}
