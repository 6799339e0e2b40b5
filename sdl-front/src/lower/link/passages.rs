//! Who may send which signal to whom.

use if_ir::{Action, Expr, ExprKind, NodeId, ProcessId, Receiver, RouteId, SignalId, SortId, Var, VarId};

use super::graft::At;
use crate::lower::Lowerer;

/// A sender or receiver.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Party {
    Process(ProcessId),
    /// The environment, or one of the functions that stand for it, by its name in lower case.
    Outside(String),
    /// What TASTE calls the timer manager.
    Timers,
}

/// One way of one signal.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Passage {
    pub(super) from: Party,
    /// One of them gets it.
    pub(super) to: Vec<Party>,
    /// What its sender and its receiver call it, in lower case.
    pub(super) sent_as: String,
    pub(super) received_as: String,
    pub(super) signal: SignalId,
    pub(super) routes: Vec<RouteId>,
    /// Whether its output has TO.
    pub(super) is_addressed: bool,
}

impl Passage {
    /// Whether it is the way of this action of `process`.
    pub(super) fn carries(&self, process: ProcessId, action: &Action) -> bool {
        matches!(action, Action::Output { signal, to, routes, .. }
            if (*signal, to.is_some(), routes) == (self.signal, self.is_addressed, &self.routes))
            && self.from == Party::Process(process)
    }
}

impl Lowerer<'_> {
    /// The passages of a system with channels.
    pub(super) fn find_passages(&mut self) {
        let (model, mut all) = (&self.model, Vec::new());
        let environment = || Party::Outside("env".to_owned());
        for (id, process) in ProcessId::each(&model.processes) {
            if self.is_linked(self.span_at(process.place)) {
                continue;
            }
            let passage = |from, to, signal: SignalId| {
                let name = model.signals[signal].name.to_lowercase();
                Passage {
                    from,
                    to,
                    sent_as: name.clone(),
                    received_as: name,
                    signal,
                    routes: Vec::new(),
                    is_addressed: false,
                }
            };
            all.extend(
                process
                    .from_environment
                    .iter()
                    .map(|it| passage(environment(), vec![Party::Process(id)], *it)),
            );
            for node in process.bodies.iter().flat_map(|it| &it.nodes) {
                let Action::Output { signal, to, routes, .. } = &node.action else { continue };
                let receivers =
                    routes.iter().flat_map(|it| &model.routes[*it].receivers).map(|it| match it {
                        Receiver::Process(id) => Party::Process(*id),
                        Receiver::Environment => environment(),
                    });
                let receivers = receivers.collect::<std::collections::BTreeSet<_>>().into_iter().collect();
                let plain = passage(Party::Process(id), receivers, *signal);
                let new = Passage { routes: routes.clone(), is_addressed: to.is_some(), ..plain };
                if !all.contains(&new) {
                    all.push(new);
                }
            }
        }
        self.links.passages = all;
        self.find_expiries();
    }

    /// Adds a passage for each timer that is set.
    pub(super) fn find_expiries(&mut self) {
        for (id, process) in ProcessId::each(&self.model.processes) {
            for node in process.bodies.iter().flat_map(|it| &it.nodes) {
                let Action::Set { timer, .. } = node.action else { continue };
                let name = self.model.signals[timer].name.to_lowercase();
                let passage = Passage {
                    from: Party::Timers,
                    to: vec![Party::Process(id)],
                    sent_as: format!("{}_{name}", process.name.to_lowercase()),
                    received_as: name,
                    signal: timer,
                    routes: Vec::new(),
                    is_addressed: false,
                };
                if !self.links.passages.contains(&passage) {
                    self.links.passages.push(passage);
                }
            }
        }
    }

    /// The positions of the passages on which `signal` reaches `process`.
    pub(super) fn passages_into(&self, process: ProcessId, signal: SignalId) -> Vec<usize> {
        let leads_there = |it: &Passage| it.signal == signal && it.to.contains(&Party::Process(process));
        (0..self.links.passages.len()).filter(|&at| leads_there(&self.links.passages[at])).collect()
    }

    /// The signals that may reach `process`.
    pub(super) fn signals_into(&self, process: ProcessId) -> std::collections::BTreeSet<SignalId> {
        self.links
            .passages
            .iter()
            .filter(|it| it.to.contains(&Party::Process(process)))
            .map(|it| it.signal)
            .collect()
    }

    /// Goes on at the case of whoever has sent the signal just taken. The environment may be any party outside.
    pub(super) fn by_sender(&mut self, at: At, mut cases: Vec<(Party, NodeId)>, next: NodeId) -> NodeId {
        cases.sort();
        cases.dedup();
        if cases.iter().all(|it| it.1 == cases[0].1) {
            return cases.first().map_or(next, |it| it.1);
        }
        let (mut inside, outside): (Vec<_>, Vec<_>) =
            cases.into_iter().partition(|it| matches!(it.0, Party::Process(_)));
        let mut entry = match outside.is_empty() {
            true => inside.pop().map_or(next, |it| it.1),
            false => at.any_of(&mut self.model, outside.into_iter().map(|it| it.1).collect(), next),
        };
        for (party, then) in inside {
            let Party::Process(process) = party else { continue };
            let sender = Expr::variable(SortId::PID, Var::Process(VarId::SENDER));
            let is_it = Expr { sort: SortId::BOOLEAN, kind: ExprKind::IsOf(process), operands: vec![sender] };
            entry = at.when(&mut self.model, is_it, then, entry);
        }
        entry
    }
}
