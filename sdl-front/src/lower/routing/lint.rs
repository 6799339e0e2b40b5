//! Signals that are never sent or never received, and connections whose sides differ.

use common::{Diagnostic, Span};
use if_ir::{Action, ExprKind, Model, ProcessId, Receiver, SignalId, SignalKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{AgentId, PathId, Side, Signals};
use crate::diagnostic::lints;
use crate::lower::Lowerer;

/// How many signals a message lists.
const MAX_NAMES: usize = 4;

/// A CONNECT at the border of an agent.
pub(super) struct Connection {
    pub(super) agent: AgentId,
    pub(super) span: Span,
    pub(super) outer: Vec<PathId>,
    pub(super) inner: Vec<PathId>,
}

/// What becomes of one signal in the whole model.
#[derive(Clone, Default)]
struct Traffic {
    is_sent: bool,
    /// A set that it can reach.
    receiver: Option<ProcessId>,
    is_received: bool,
}

/// The traffic of each signal, and the sets that each can reach.
fn traffic(model: &Model) -> (Vec<Traffic>, FxHashSet<(ProcessId, SignalId)>) {
    let mut traffic = vec![Traffic::default(); model.signals.len()];
    let (mut arrivals, mut followed) = (FxHashSet::default(), FxHashSet::default());
    for (id, process) in ProcessId::each(&model.processes) {
        arrivals.extend(process.from_environment.iter().map(|&signal| (id, signal)));
        for node in process.bodies.iter().flat_map(|body| &body.nodes) {
            match node.action {
                Action::Set { timer, .. } => _ = arrivals.insert((id, timer)),
                Action::Output { signal, ref routes, .. } => {
                    traffic[signal.index()].is_sent = true;
                    let fresh = routes.iter().filter(|&&route| followed.insert((route, signal)));
                    for receiver in fresh.flat_map(|&route| &model.routes[route].receivers) {
                        match *receiver {
                            Receiver::Process(process) => _ = arrivals.insert((process, signal)),
                            Receiver::Environment => traffic[signal.index()].is_received = true,
                        }
                    }
                }
                _ => {}
            }
        }
    }
    for &(process, signal) in &arrivals {
        let traffic = &mut traffic[signal.index()];
        traffic.is_sent = true;
        traffic.receiver = Some(traffic.receiver.map_or(process, |other| other.min(process)));
    }
    for (id, process) in ProcessId::each(&model.processes) {
        for input in process.states().flat_map(|state| &state.inputs) {
            traffic[input.signal.index()].is_received |= arrivals.contains(&(id, input.signal));
        }
        for expr in process.bodies.iter().flat_map(|body| body.expressions()).flat_map(|it| it.1.walk()) {
            if let ExprKind::Active(timer) = expr.kind {
                traffic[timer.index()].is_received = true;
            }
        }
    }
    (traffic, arrivals)
}

impl Lowerer<'_> {
    pub(in crate::lower) fn lint_signals(&mut self, model: &Model) {
        let (traffic, arrivals) = traffic(model);
        let mut expected = vec![false; model.signals.len()];
        for signal in self.network.departures.keys().filter_map(|it| it.2) {
            expected.get_mut(signal.index()).into_iter().for_each(|it| *it = true);
        }
        for (id, process) in ProcessId::each(&model.processes) {
            let inputs = process.states().flat_map(|state| &state.inputs);
            for input in inputs.filter(|it| !it.asterisk && it.transition.part.is_some()) {
                expected[input.signal.index()] = true;
                let signal = &model.signals[input.signal];
                if signal.kind == SignalKind::Declared && traffic[input.signal.index()].is_sent {
                    let fault = (!arrivals.contains(&(id, input.signal)))
                        .then(|| format!("`{}` is sent, but never to `{}`", signal.name, process.name));
                    self.suspect(
                        lints::NEVER_SENT,
                        self.span_at(input.transition.place),
                        &signal.name,
                        fault,
                    );
                }
            }
        }
        for ((signal, traffic), is_expected) in model.signals.iter().zip(traffic).zip(expected) {
            let (name, span) = (&signal.name, self.span_at(signal.place));
            let (noun, verb) = match signal.kind {
                SignalKind::Declared => ("signal", "sent"),
                SignalKind::Timer => ("timer", "set"),
                SignalKind::Implicit => continue,
            };
            let is_missed = !traffic.is_sent && (is_expected || signal.kind == SignalKind::Timer);
            let fault = is_missed.then(|| format!("the {noun} `{name}` is never {verb}"));
            self.suspect(lints::NEVER_SENT, span, name, fault);
            let fault = traffic.receiver.filter(|_| !traffic.is_received).map(|it| {
                format!(
                    "the {noun} `{name}` reaches `{}`, which has no input for it",
                    model.processes[it].name
                )
            });
            self.suspect(lints::NEVER_RECEIVED, span, name, fault);
        }
    }

    /// What each path carries out of and into each agent, at either side of its border. `None` is any signal.
    fn crossings(&self) -> FxHashMap<(AgentId, Side, PathId), [Option<Signals>; 2]> {
        let network = &self.network;
        let bordered: FxHashSet<_> = network.connections.iter().map(|it| it.agent).collect();
        let mut crossings = FxHashMap::default();
        for link in network.links.ids().map(|it| &network.links[it]) {
            for (end, is_target) in [(link.from, false), (link.to, true)] {
                let (agent, side) =
                    end.agent.map_or((link.container, Side::Inside), |it| (it, Side::Outside));
                let inward = is_target == end.agent.is_some();
                for path in [link.path].into_iter().chain(end.gate).filter(|_| bordered.contains(&agent)) {
                    let both =
                        crossings.entry((agent, side, path)).or_insert([const { Some(Signals::new()) }; 2]);
                    match (&mut both[usize::from(inward)], &link.signals) {
                        (Some(known), Some(signals)) => known.extend(signals.iter()),
                        (open, _) => *open = None,
                    }
                }
            }
        }
        for agent in bordered {
            for &gate in &network.agents[agent].gates {
                crossings.insert((agent, Side::Outside, gate), network.paths[gate].carries.clone());
            }
        }
        crossings
    }

    pub(super) fn compare_connected_sides(&mut self) {
        let crossings = self.crossings();
        let connections = std::mem::take(&mut self.network.connections);
        // A path may be named by several connections, which then count together.
        let mut partners = FxHashMap::<_, Vec<PathId>>::default();
        for Connection { agent, outer, inner, .. } in &connections {
            outer
                .iter()
                .for_each(|&it| partners.entry((*agent, Side::Outside, it)).or_default().extend(inner));
            inner
                .iter()
                .for_each(|&it| partners.entry((*agent, Side::Inside, it)).or_default().extend(outer));
        }
        for Connection { agent, span, outer, inner } in connections {
            let sides = [(Side::Outside, outer, Side::Inside), (Side::Inside, inner, Side::Outside)];
            for ((side, paths, other), way) in sides.iter().flat_map(|it| [(it, 0), (it, 1)]) {
                let carried = |side, path| crossings.get(&(agent, side, path)).map(|it| it[way].as_ref());
                let mut alone = Signals::new();
                for &path in paths {
                    let beyond: Vec<_> = partners[&(agent, *side, path)]
                        .iter()
                        .filter_map(|&it| carried(*other, it))
                        .collect();
                    let passes = |signal| beyond.iter().any(|it| it.is_none_or(|it| it.contains(signal)));
                    alone.extend(
                        carried(*side, path).flatten().into_iter().flatten().filter(|it| !passes(it)),
                    );
                }
                if !alone.is_empty() {
                    self.report_mismatch(span, &alone, *side, way == 1);
                }
            }
        }
    }

    fn report_mismatch(&mut self, span: Span, signals: &Signals, side: Side, inward: bool) {
        let mut names: Vec<_> =
            signals.iter().take(MAX_NAMES).map(|&it| format!("`{}`", self.model.signals[it].name)).collect();
        names.extend((signals.len() > MAX_NAMES).then(|| format!("and {} more", signals.len() - MAX_NAMES)));
        let message = format!(
            "only the {} side of this CONNECT carries {} {}",
            if side == Side::Outside { "outer" } else { "inner" },
            names.join(", "),
            if inward { "inward" } else { "outward" },
        );
        self.report(Diagnostic::new(lints::CONNECT_MISMATCH, span, message));
    }
}
