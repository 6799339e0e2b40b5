//! The ways that a signal can take from a sender, over links, connections and implicit routes.

use if_ir::SignalId;
use rustc_hash::FxHashMap;

use super::{AgentId, LinkId, Network, PathId, Side};
use crate::ast::UnitKind;

/// The most links that are followed for one signal from one sender.
const MAX_STEPS: usize = 1_000_000;

/// One way from a sender to a receiver.
#[derive(Clone, Default)]
pub(super) struct Way {
    pub(super) links: Vec<LinkId>,
    /// The paths and gates that VIA could name, each with its link unless that is implicit.
    pub(super) marks: Vec<(PathId, Option<LinkId>)>,
    /// A process, a service of the sender's own instance, or with `None` the environment.
    pub(super) receiver: Option<AgentId>,
}

/// For each agent without paths, the processes or services within that take each signal.
pub(super) type Takers = FxHashMap<(AgentId, SignalId), Vec<AgentId>>;

pub(super) struct Search<'n, 'a> {
    network: &'n Network<'a>,
    takers: &'n Takers,
    signal: SignalId,
    way: Way,
    found: Vec<Way>,
    steps: usize,
}

impl Network<'_> {
    pub(super) fn takers(&self) -> Takers {
        let mut takers = Takers::default();
        for id in self
            .agents
            .ids()
            .filter(|&it| matches!(self.agents[it].kind, UnitKind::Process | UnitKind::Service))
        {
            let Some(container) = self.agents[id].parent.filter(|&it| !self.agents[it].has_paths) else {
                continue;
            };
            for member in self.with_services(id) {
                for &signal in self.agents[member].inputs().flatten() {
                    let known = takers.entry((container, signal)).or_default();
                    if known.last() != Some(&id) {
                        known.push(id);
                    }
                }
            }
        }
        takers
    }

    /// Whether two links meet at the border of `agent`. Those that no CONNECT or gate ties meet each other.
    fn are_joined(
        &self,
        agent: AgentId,
        outer: (PathId, Option<PathId>),
        inner: (PathId, Option<PathId>),
    ) -> bool {
        let agent = &self.agents[agent];
        let outer_names = || [outer.0].into_iter().chain(outer.1);
        outer_names().any(|it| agent.connections.contains(&(it, inner.0)))
            || match (outer.1, inner.1) {
                (Some(outer), Some(inner)) => outer == inner,
                _ => !outer_names().chain([inner.0]).any(|it| agent.connected.contains(&it)),
            }
    }
}

impl<'n, 'a> Search<'n, 'a> {
    pub(super) fn new(network: &'n Network<'a>, takers: &'n Takers, signal: SignalId) -> Self {
        Search { network, takers, signal, way: Way::default(), found: Vec::new(), steps: 0 }
    }

    /// The ways from a process or service, unless they are too many.
    pub(super) fn ways_from(mut self, sender: AgentId) -> Option<Vec<Way>> {
        self.leave(sender, None);
        (self.steps <= MAX_STEPS).then_some(self.found)
    }

    /// The ways from the environment, unless they are too many.
    pub(super) fn ways_into(mut self, system: AgentId) -> Option<Vec<Way>> {
        self.departures(system, Side::Inside).for_each(|link| self.follow(link));
        (self.steps <= MAX_STEPS).then_some(self.found)
    }

    fn departures(&self, agent: AgentId, side: Side) -> impl Iterator<Item = LinkId> + use<'n, 'a> {
        let departures = &self.network.departures;
        [Some(self.signal), None]
            .into_iter()
            .filter_map(move |it| departures.get(&(agent, side, it)))
            .flatten()
            .copied()
    }

    fn arrive(&mut self, receiver: Option<AgentId>) {
        self.steps += 1;
        self.found.push(Way { receiver, ..self.way.clone() });
    }

    /// Goes out of `agent`, whose border the signal has reached over `inner` or over no link.
    fn leave(&mut self, agent: AgentId, inner: Option<LinkId>) {
        let network = self.network;
        let Some(container) = network.agents[agent].parent else {
            return inner.into_iter().for_each(|_| self.arrive(None));
        };
        let inner = inner.map(|it| &network.links[it]).map(|it| (it.path, it.to.gate));
        let marks = self.way.marks.len();
        for id in self.departures(agent, Side::Outside) {
            let link = &network.links[id];
            if inner.is_none_or(|inner| network.are_joined(agent, (link.path, link.from.gate), inner)) {
                if link.from.gate.is_none() {
                    self.pass_any_gate(agent, Some(id));
                }
                self.follow(id);
                self.way.marks.truncate(marks);
            }
        }
        if !network.agents[container].has_paths {
            self.pass_any_gate(agent, None);
            let is_service = network.agents[agent].kind == UnitKind::Service;
            let takers = self.takers.get(&(container, self.signal)).into_iter().flatten();
            takers
                .filter(|&&it| it != agent || is_service && network.agents[it].signal_set.is_some())
                .for_each(|&it| self.arrive(Some(it)));
            self.leave(container, None);
            self.way.marks.truncate(marks);
        }
    }

    /// Where no link names a gate, the signal goes out through each that lets it.
    fn pass_any_gate(&mut self, agent: AgentId, link: Option<LinkId>) {
        let lets_out = |&&gate: &&PathId| {
            self.network.paths[gate].carries[0].as_ref().is_none_or(|it| it.contains(&self.signal))
        };
        let gates: Vec<_> =
            self.network.agents[agent].gates.iter().filter(lets_out).map(|&gate| (gate, link)).collect();
        self.way.marks.extend(gates);
    }

    fn follow(&mut self, id: LinkId) {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.way.links.contains(&id) {
            return;
        }
        let (link, marks) = (&self.network.links[id], self.way.marks.len());
        self.way.links.push(id);
        self.way.marks.extend(
            link.from.gate.into_iter().chain([link.path]).chain(link.to.gate).map(|it| (it, Some(id))),
        );
        match link.to.agent {
            None => self.leave(link.container, Some(id)),
            Some(agent)
                if !matches!(self.network.agents[agent].kind, UnitKind::Process | UnitKind::Service) =>
            {
                self.enter(agent, Some(id));
            }
            Some(agent) if link.signals.is_some() || self.network.takes(agent, self.signal) => {
                self.arrive(Some(agent))
            }
            Some(_) => {}
        }
        self.way.links.pop();
        self.way.marks.truncate(marks);
    }

    /// Goes into `block`, whose border the signal has reached over `outer` or over no link.
    fn enter(&mut self, block: AgentId, outer: Option<LinkId>) {
        let network = self.network;
        let outer = outer.map(|it| &network.links[it]);
        for id in self.departures(block, Side::Inside) {
            let link = &network.links[id];
            if outer.is_none_or(|outer| {
                network.are_joined(block, (outer.path, outer.to.gate), (link.path, link.from.gate))
            }) {
                self.follow(id);
            }
        }
        if network.agents[block].has_paths {
            return;
        }
        let takers = self.takers.get(&(block, self.signal));
        takers.into_iter().flatten().for_each(|&it| self.arrive(Some(it)));
        // What a channel brings and no process names goes to those that have not said what they take.
        let is_unclaimed = takers.is_none() && outer.is_some_and(|it| it.signals.is_some());
        for &child in &network.agents[block].children {
            match network.agents[child].kind {
                UnitKind::Process if is_unclaimed && network.agents[child].signal_set.is_none() => {
                    self.arrive(Some(child))
                }
                UnitKind::Process => {}
                _ => self.enter(child, None),
            }
        }
    }
}
