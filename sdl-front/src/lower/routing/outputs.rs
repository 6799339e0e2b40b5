//! The routes of each output, and what the environment can send.

use std::collections::{BTreeMap, BTreeSet};

use common::{Diagnostic, Span};
use if_ir::{
    Action, BodyId, Channel, ChannelId, Expr, ExprKind, Node, NodeId, Receiver, Route, RouteId, SignalId,
    SignalKind, SortId, Transition,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ways::{Search, Takers, Way};
use super::{AgentId, LinkId, PathId, Side};
use crate::ast::UnitKind;
use crate::diagnostic::semantics;
use crate::lower::Lowerer;

/// Whom an output is for.
#[derive(Clone, Default)]
pub(in crate::lower) enum Address {
    #[default]
    Anyone,
    /// TO an expression.
    Pid,
    /// TO SELF.
    Own,
    /// TO the name of a process, or THIS.
    Sets(Vec<AgentId>),
    /// PRIORITY OUTPUT, to a service of the same instance.
    Priority,
    /// The request of a remote call.
    Exporters(Vec<AgentId>),
    /// Its reply.
    Callers,
}

/// An output whose routes are still open.
#[derive(Default)]
pub(in crate::lower) struct Sending {
    pub(in crate::lower) sender: AgentId,
    pub(in crate::lower) body: BodyId,
    pub(in crate::lower) node: NodeId,
    pub(in crate::lower) span: Span,
    pub(in crate::lower) address: Address,
    pub(in crate::lower) via: Vec<PathId>,
    pub(in crate::lower) via_all: bool,
    /// A subtype has replaced its transition.
    pub(in crate::lower) is_replaced: bool,
}

#[derive(Default)]
struct Router {
    takers: Takers,
    ways: FxHashMap<(AgentId, SignalId), Vec<Way>>,
    routes: FxHashMap<Route, RouteId>,
    fifo_names: FxHashSet<String>,
}

fn direct(receiver: AgentId) -> Way {
    Way { receiver: Some(receiver), ..Way::default() }
}

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn route_outputs(&mut self) {
        let network = &mut self.network;
        let has_implicit_routes =
            |id: AgentId| network.around(id).skip(1).take(2).any(|it| !network.agents[it].has_paths);
        network.faulty |=
            network.agents.ids().any(|it| network.agents[it].may_take_anything && has_implicit_routes(it));
        if !self.network.faulty {
            let before = self.diagnostics.len();
            self.check_connections();
            self.network.faulty |= self.diagnostics.len() > before;
            self.compare_connected_sides();
        }
        let mut router = Router { takers: self.network.takers(), ..Router::default() };
        self.route_environment(&router);
        for sending in std::mem::take(&mut self.network.sendings) {
            let routed = self.route(&mut router, &sending);
            self.require(sending.span, routed);
        }
    }

    fn route_environment(&mut self, router: &Router) {
        let Some(system) = self.network.agents.ids().next() else { return };
        let declared = SignalId::each(&self.model.signals).filter(|it| it.1.kind == SignalKind::Declared);
        for signal in declared.map(|it| it.0).collect::<Vec<_>>() {
            // A channel without WITH brings only what is defined outside all blocks.
            let is_listed = self.network.departures.contains_key(&(system, Side::Inside, Some(signal)));
            if !is_listed && signal.index() >= self.network.outermost_signals {
                continue;
            }
            let ways = Search::new(&self.network, &router.takers, signal).ways_into(system);
            let ways = ways.or_else(|| self.too_many_ways(self.names.library.system, signal));
            for receiver in ways.into_iter().flatten().filter_map(|way| way.receiver) {
                let agent = &mut self.network.agents[receiver];
                if agent.routed.insert(signal) {
                    self.model.processes[agent.process].from_environment.push(signal);
                    let if_ir::Signal { place, parameters, .. } = self.model.signals[signal].clone();
                    for sort in parameters {
                        self.needs_no_terms(sort, self.span_at(place), "the environment");
                    }
                }
            }
        }
    }

    fn too_many_ways<T>(&mut self, span: Span, signal: SignalId) -> Option<T> {
        let message = format!("`{}` can take too many paths to follow", self.model.signals[signal].name);
        self.fail(semantics::TOO_LARGE, span, message)
    }

    fn nodes_of(&mut self, sending: &Sending) -> &mut Vec<Node> {
        &mut self.model.processes[self.network.agents[sending.sender].process].bodies[sending.body].nodes
    }

    fn route(&mut self, router: &mut Router, sending: &Sending) -> Option<()> {
        let node = self.nodes_of(sending).get(sending.node.index())?.clone();
        let Action::Output { signal, next, .. } = node.action else { return None };
        let ways = self.ways(router, sending, signal)?;
        let is_taken = |path: &PathId| ways.iter().any(|way| way.marks.iter().any(|mark| mark.0 == *path));
        let lacks_copy = sending.via_all && !sending.via.iter().all(is_taken);
        if (ways.is_empty() || lacks_copy)
            && !sending.is_replaced
            && !matches!(sending.address, Address::Callers)
        {
            return self.no_path(router, sending, signal);
        }
        let mut groups = self.copies(sending, ways).into_iter().peekable();
        let mut at = sending.node;
        while let Some(ways) = groups.next() {
            let after = if groups.peek().is_some() {
                NodeId::push(self.nodes_of(sending), node.clone())
            } else {
                next
            };
            self.nodes_of(sending)[at].action = self.output_over(router, sending, (&node, after), ways)?;
            at = after;
        }
        Some(())
    }

    /// The ways that TO and VIA leave to a signal.
    fn ways(&mut self, router: &mut Router, sending: &Sending, signal: SignalId) -> Option<Vec<Way>> {
        let sender = sending.sender;
        let own = self.network.processes[self.network.agents[sender].process.index()];
        let takes = self.network.takes(own, signal) || self.network.agents[sender].may_take_anything;
        let to_itself = || takes.then(|| direct(own)).into_iter().collect();
        match &sending.address {
            Address::Exporters(exporters) => return Some(exporters.iter().copied().map(direct).collect()),
            Address::Callers => {
                return Some(
                    self.network.callers.get(&signal).into_iter().flatten().copied().map(direct).collect(),
                );
            }
            Address::Own if sending.via.is_empty() && takes => return Some(to_itself()),
            Address::Priority if sender == own => {
                return self.fail(semantics::MISPLACED, sending.span, "only a service has PRIORITY OUTPUT");
            }
            Address::Priority => {
                self.network.agents[own].urgent.insert(signal);
                return Some(takes.then(|| direct(sender)).into_iter().collect());
            }
            _ => {}
        }
        if !router.ways.contains_key(&(sender, signal)) {
            let found = Search::new(&self.network, &router.takers, signal).ways_from(sender);
            router.ways.insert((sender, signal), found.or_else(|| self.too_many_ways(sending.span, signal))?);
        }
        let is_meant = |way: &&Way| {
            let passes = sending.via.is_empty() || way.marks.iter().any(|mark| sending.via.contains(&mark.0));
            let mut around = way.receiver.into_iter().flat_map(|it| self.network.around(it));
            passes
                && match &sending.address {
                    Address::Sets(sets) => around.any(|it| sets.contains(&it)),
                    Address::Own => around.any(|it| it == own),
                    _ => true,
                }
        };
        let mut ways: Vec<_> = router.ways[&(sender, signal)].iter().filter(is_meant).cloned().collect();
        let needs_no_path = match &sending.address {
            Address::Pid => true,
            Address::Sets(sets) => sets.contains(&own),
            Address::Anyone => self.is_own_candidate(sender, own, signal, ways.is_empty()),
            _ => false,
        };
        if needs_no_path && sending.via.is_empty() {
            ways.extend(to_itself() as Vec<_>);
        }
        Some(ways)
    }

    /// An output without TO may go to the sender's own set if SIGNALSET says so, or if implicit routes know no other.
    fn is_own_candidate(
        &self,
        sender: AgentId,
        own: AgentId,
        signal: SignalId,
        is_last_resort: bool,
    ) -> bool {
        let agents = &self.network.agents;
        agents[own].signal_set.as_ref().is_some_and(|it| it.contains(&signal))
            || is_last_resort && agents[sender].parent.is_some_and(|it| !agents[it].has_paths)
    }

    fn no_path(&mut self, router: &Router, sending: &Sending, signal: SignalId) -> Option<()> {
        (!self.network.faulty).then_some(())?;
        let (name, sender) = (&self.model.signals[signal].name, &self.network.agents[sending.sender].name);
        let has_other_ways = router.ways.get(&(sending.sender, signal)).is_some_and(|it| !it.is_empty());
        let (message, help) = match &sending.address {
            Address::Own | Address::Priority => (
                format!("`{sender}` sends `{name}` to itself, but never takes it"),
                "add an input for it, or list it in the SIGNALSET",
            ),
            _ if has_other_ways && sending.via_all && sending.via.len() > 1 => (
                format!("not every path after VIA ALL carries `{name}` from `{sender}` to a receiver"),
                "list it after WITH in each of them",
            ),
            _ if has_other_ways && !sending.via.is_empty() => (
                format!("no path carries `{name}` from `{sender}` the way that VIA says"),
                "another path carries it",
            ),
            _ if has_other_ways => (
                format!("no path carries `{name}` from `{sender}` to that process"),
                "paths carry it only to others",
            ),
            _ => (
                format!("no path carries `{name}` from `{sender}` to any receiver"),
                "list it after WITH in each signal route and channel on its way, and CONNECT those",
            ),
        };
        self.fail_with(Diagnostic::new(semantics::NO_PATH, sending.span, message).with_help(help))
    }

    /// The ways of each copy of the signal. VIA ALL sends one over each path, and to each block of a set.
    fn copies(&self, sending: &Sending, ways: Vec<Way>) -> Vec<Vec<Way>> {
        if !sending.via_all {
            return vec![ways];
        }
        let mut copies = BTreeMap::<_, Vec<Way>>::new();
        for way in ways {
            let mark = way.marks.iter().rfind(|mark| sending.via.contains(&mark.0));
            let position = mark.and_then(|mark| sending.via.iter().position(|it| *it == mark.0));
            let ends = way.links.iter().filter_map(|&link| self.network.links[link].to.agent);
            let blocks: Vec<_> = ends.filter(|&it| self.network.agents[it].is_in_block_set).collect();
            copies.entry((position, mark.and_then(|it| it.1), blocks)).or_default().push(way);
        }
        copies.into_values().collect()
    }

    /// The output of one copy. A way to a service stays within the sending instance.
    fn output_over(
        &mut self,
        router: &mut Router,
        sending: &Sending,
        (node, next): (&Node, NodeId),
        ways: Vec<Way>,
    ) -> Option<Action> {
        let Action::Output { signal, arguments, to, .. } = &node.action else { return None };
        let is_service =
            |way: &Way| way.receiver.is_some_and(|it| self.network.agents[it].kind == UnitKind::Service);
        let (inner, outer): (Vec<_>, Vec<_>) =
            ways.into_iter().partition(|way| to.is_none() && is_service(way));
        let mut output = |this: &mut Self, ways: &[Way], to: Option<Expr>| Action::Output {
            signal: *signal,
            arguments: arguments.clone(),
            to,
            routes: this.routes(router, *signal, ways),
            next,
        };
        if inner.is_empty() {
            return Some(output(self, &outer, to.clone()));
        }
        let within = output(self, &inner, Some(Expr::leaf(SortId::PID, ExprKind::SelfPid)));
        if outer.is_empty() {
            return Some(within);
        }
        let (place, outward) = (node.place, output(self, &outer, None));
        let branch = |action| Transition {
            place,
            entry: NodeId::push(self.nodes_of(sending), Node { place, action }),
            part: None,
        };
        Some(Action::Choose { branches: [within, outward].map(branch).into(), informal: false })
    }

    /// Receivers behind the same FIFOs share a route.
    fn routes(&mut self, router: &mut Router, signal: SignalId, ways: &[Way]) -> Vec<RouteId> {
        let mut receivers = BTreeMap::<Vec<ChannelId>, BTreeSet<Receiver>>::new();
        for way in ways {
            let Some(agent) = way.receiver else {
                receivers.entry(Vec::new()).or_default().insert(Receiver::Environment);
                continue;
            };
            let process = self.network.agents[agent].process;
            self.network.agents[self.network.processes[process.index()]].routed.insert(signal);
            let channels = way.links.iter().filter_map(|&link| self.fifo(router, link)).collect();
            receivers.entry(channels).or_default().insert(Receiver::Process(process));
        }
        let routes = receivers
            .into_iter()
            .map(|(channels, receivers)| Route { channels, receivers: receivers.into_iter().collect() });
        routes
            .map(|route| {
                *router
                    .routes
                    .entry(route)
                    .or_insert_with_key(|it| RouteId::push(&mut self.model.routes, it.clone()))
            })
            .collect()
    }

    fn fifo(&mut self, router: &mut Router, id: LinkId) -> Option<ChannelId> {
        let link = &self.network.links[id];
        if !link.delays || link.fifo.is_some() {
            return link.fifo;
        }
        let end = |agent: Option<AgentId>| agent.map_or("ENV", |it| &self.network.agents[it].name);
        let mut name = self
            .network
            .path_of(link.container)
            .into_iter()
            .chain([link.name.to_string()])
            .collect::<Vec<_>>()
            .join(".");
        if link.has_siblings {
            name += &format!(" from {} to {}", end(link.from.agent), end(link.to.agent));
        }
        while !router.fifo_names.insert(name.clone()) {
            name += "'";
        }
        let place = self.place(link.name.span);
        self.network.links[id].fifo =
            Some(ChannelId::push(&mut self.model.channels, Channel { name, place }));
        self.network.links[id].fifo
    }
}
