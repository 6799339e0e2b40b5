//! Finding the paths of signals, and telling them apart at the receiver.

use std::collections::BTreeSet;

use if_ir::{Action, Expr, NodeId, ProcessId, Receiver, Route, RouteId, SignalId, SortId, Var, VarId};

use super::{Linker, PathId};
use crate::ir::edit::Site;
use crate::ir::is_instance_of;
use crate::ir::paths::{Endpoint, SignalPath};

impl Linker<'_, '_> {
    /// The paths of a system with channels.
    pub(super) fn find_channel_paths(&mut self) {
        let model = &*self.model;
        let endpoint = |receiver: &Receiver| match receiver {
            Receiver::Process(id) => Endpoint::Process(*id),
            Receiver::Environment => Endpoint::Environment("env".to_owned()),
        };
        let path =
            |from, to, signal: SignalId| SignalPath::new(from, to, signal, &model.signals[signal].name);
        for (id, process) in ProcessId::each(&model.processes) {
            if self.plan.is_linked(self.lowering.span_at(process.place)) {
                continue;
            }
            for &signal in &process.from_environment {
                self.paths.push(path(endpoint(&Receiver::Environment), vec![Endpoint::Process(id)], signal));
            }
            for node in process.bodies.iter().flat_map(|it| &it.nodes) {
                let Action::Output { signal, to, routes, .. } = &node.action else { continue };
                let receivers = routes.iter().flat_map(|it| &model.routes[*it].receivers).map(endpoint);
                let plain =
                    path(Endpoint::Process(id), Vec::from_iter(BTreeSet::from_iter(receivers)), *signal);
                let new = SignalPath { routes: routes.clone(), is_addressed: to.is_some(), ..plain };
                if !self.paths.contains(&new) {
                    self.paths.push(new);
                }
            }
        }
        self.find_timer_paths();
    }

    /// Adds a path for each timer that is set.
    pub(super) fn find_timer_paths(&mut self) {
        for (id, process) in ProcessId::each(&self.model.processes) {
            for node in process.bodies.iter().flat_map(|it| &it.nodes) {
                let Action::Set { timer, .. } = node.action else { continue };
                let name = &self.model.signals[timer].name;
                let mut path =
                    SignalPath::new(Endpoint::TimerManager, vec![Endpoint::Process(id)], timer, name);
                path.sent_as = format!("{}_{}", process.name.to_lowercase(), path.received_as);
                if !self.paths.contains(&path) {
                    self.paths.push(path);
                }
            }
        }
    }

    /// A new route without channels. Each path has one of its own, which tells its outputs from others.
    pub(super) fn direct_route(&mut self, receiver: Receiver) -> RouteId {
        RouteId::push(&mut self.model.routes, Route { channels: Vec::new(), receivers: vec![receiver] })
    }

    pub(super) fn paths_where(&self, test: impl Fn(&SignalPath) -> bool) -> Vec<PathId> {
        (0..self.paths.len()).filter(|&id| test(&self.paths[id])).collect()
    }

    pub(super) fn paths_into(&self, process: ProcessId, signal: SignalId) -> Vec<PathId> {
        self.paths_where(|it| it.signal == signal && it.leads_to(process))
    }

    /// Goes on at the case of whoever has sent the signal just taken, or at `next` if there are no cases.
    /// SENDER does not tell the endpoints outside the system apart, so any of theirs may be taken.
    pub(super) fn by_sender(
        &mut self,
        site: Site,
        mut arms: Vec<(Endpoint, NodeId)>,
        next: NodeId,
    ) -> NodeId {
        arms.sort();
        arms.dedup();
        let Some(&(_, first)) = arms.first() else { return next };
        if arms.iter().all(|(_, entry)| *entry == first) {
            return first;
        }
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for (sender, entry) in arms {
            match sender {
                Endpoint::Process(process) => inside.push((process, entry)),
                _ => outside.push(entry),
            }
        }
        if outside.is_empty() {
            outside.extend(inside.pop().map(|(_, entry)| entry));
        }
        let otherwise = site.any_of(self.model, outside, next);
        inside.into_iter().fold(otherwise, |otherwise, (process, then)| {
            let sender = Expr::variable(SortId::PID, Var::Process(VarId::SENDER));
            site.when(self.model, is_instance_of(process, sender), then, otherwise)
        })
    }
}
