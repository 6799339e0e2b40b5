//! Who can send what to whom, and in answer to what: the model without its data, as a net of tokens.

use std::collections::BTreeSet;

use if_ir::{
    Action, Body, BodyId, ChannelId, Model, NodeId, ProcessId, Receiver, RouteId, SignalId, StateId, System,
    Timers,
};
use smallvec::{SmallVec, smallvec};

use crate::store::Numbered;

/// An instance set by its position, or a channel by its position after those.
pub(crate) type Endpoint = usize;

/// The pairs of endpoints of which one passes signals straight to the other, the lower one first.
pub(crate) type Connections = BTreeSet<[Endpoint; 2]>;

/// Something that may lead to further steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Token {
    /// An instance is about to carry out this node.
    Running(ProcessId, BodyId, NodeId),
    /// An instance waits in this state.
    Waiting(ProcessId, BodyId, StateId),
    /// A signal is in the port of an instance.
    InPort(ProcessId, SignalId),
    /// A signal is in a channel, on this route.
    InChannel(ChannelId, RouteId, SignalId),
    /// A timer of an instance is due.
    Due(ProcessId, SignalId),
    /// The environment may send one more signal to an instance.
    Input(ProcessId),
}

/// A token by its position in [`Traffic::tokens`].
pub(crate) type TokenId = u32;

/// One token turns into others, while no time passes.
pub(crate) struct Rule {
    pub from: TokenId,
    /// The state in which a signal is consumed, which is used up as well.
    pub state: Option<TokenId>,
    pub to: SmallVec<[TokenId; 2]>,
}

/// Every step but that of time is a sequence of these rules.
#[derive(Default)]
pub(crate) struct Traffic {
    pub tokens: Numbered<Token>,
    pub rules: Vec<Rule>,
}

impl Token {
    /// Whose queue it is in, if it is a signal.
    pub fn queue(self, model: &Model) -> Option<Endpoint> {
        match self {
            Self::InPort(process, _) => Some(process.index()),
            Self::InChannel(channel, ..) => Some(model.processes.len() + channel.index()),
            _ => None,
        }
    }

    /// An instance that has yet to start.
    pub fn start(model: &Model, process: ProcessId) -> Self {
        Self::Running(process, BodyId::MAIN, model.processes[process].main().start.entry)
    }
}

/// Where a signal on `route` can be after it has passed so many of its channels.
fn hop(model: &Model, route: RouteId, passed: usize, signal: SignalId) -> Vec<Token> {
    let port = |receiver: &Receiver| match receiver {
        Receiver::Process(process) => Some(Token::InPort(*process, signal)),
        Receiver::Environment => None,
    };
    match model.routes[route].channels.get(passed) {
        Some(channel) => vec![Token::InChannel(*channel, route, signal)],
        None => model.routes[route].receivers.iter().filter_map(port).collect(),
    }
}

pub(crate) fn connections(model: &Model) -> Connections {
    let mut links = BTreeSet::new();
    for (id, process) in ProcessId::each(&model.processes) {
        for node in process.bodies.iter().flat_map(|body| &body.nodes) {
            let Action::Output { signal, routes, .. } = &node.action else { continue };
            for &route in routes {
                let mut from = id.index();
                for passed in 0..=model.routes[route].channels.len() {
                    let next: Vec<_> =
                        hop(model, route, passed, *signal).iter().filter_map(|it| it.queue(model)).collect();
                    links.extend(next.iter().map(|&to| [from.min(to), from.max(to)]));
                    from = next.first().copied().unwrap_or(from);
                }
            }
        }
    }
    links
}

impl Traffic {
    pub fn new(system: &System) -> Self {
        let mut traffic = Self::default();
        for (id, process) in ProcessId::each(&system.model.processes) {
            let mut returns = vec![Vec::new(); process.bodies.len()];
            for (body, Body { nodes, .. }) in BodyId::each(&process.bodies) {
                for node in nodes {
                    if let Action::Call { procedure, next, .. } = node.action {
                        returns[procedure.index()].push(Token::Running(id, body, next));
                    }
                }
            }
            for (body, returns) in returns.iter().enumerate() {
                traffic.add_states(&system.model, id, BodyId::new(body));
                traffic.add_nodes(system, id, BodyId::new(body), returns);
            }
            for signal in process.from_environment.iter().filter(|it| system.offers[it.index()].is_some()) {
                traffic.add(Token::Input(id), None, &[Token::InPort(id, *signal)]);
            }
        }
        traffic
    }

    /// `None` for a token that no rule knows.
    pub fn id(&self, token: Token) -> Option<TokenId> {
        self.tokens.get_index_of(&token).map(|at| at as TokenId)
    }

    fn add(&mut self, from: Token, state: Option<Token>, to: &[Token]) {
        let mut id = |token| self.tokens.insert_full(token).0 as TokenId;
        let (from, state, to) = (id(from), state.map(&mut id), to.iter().copied().map(id).collect());
        self.rules.push(Rule { from, state, to });
    }

    fn add_states(&mut self, model: &Model, process: ProcessId, body: BodyId) {
        for (id, state) in StateId::each(&model.processes[process].bodies[body].states) {
            let waiting = Token::Waiting(process, body, id);
            let running = |it: &if_ir::Transition| [Token::Running(process, body, it.entry)];
            for input in &state.inputs {
                self.add(Token::InPort(process, input.signal), Some(waiting), &running(&input.transition));
            }
            let continuous = state.continuous.iter().map(|it| &it.transition);
            for transition in continuous.chain(state.spontaneous.iter().map(|it| &it.transition)) {
                self.add(waiting, None, &running(transition));
            }
        }
    }

    fn add_nodes(&mut self, system: &System, process: ProcessId, body: BodyId, returns: &[Token]) {
        let (model, running) = (&system.model, |node: &NodeId| Token::Running(process, body, *node));
        let bodies = &model.processes[process].bodies;
        for (id, node) in NodeId::each(&bodies[body].nodes) {
            let mut next: SmallVec<[Token; 2]> = node.action.successors().into_iter().map(running).collect();
            let mut made = Vec::new();
            // Listed in full, so that a new kind of action cannot slip past the reductions.
            match &node.action {
                Action::Output { signal, routes, .. } => {
                    routes.iter().for_each(|route| made.extend(self.add_route(model, *route, *signal)));
                }
                Action::Set { time, timer, .. } => {
                    let signal = Token::InPort(process, *timer);
                    self.add(Token::Due(process, *timer), None, &[signal]);
                    if system.options.timers == Timers::Any || !time.is_later_than_now() {
                        made.push(signal);
                    }
                }
                Action::Create { process, .. } => made.push(Token::start(model, *process)),
                Action::Call { procedure, .. } => {
                    next = smallvec![Token::Running(process, *procedure, bodies[*procedure].start.entry)];
                }
                Action::Return(_) => next = returns.into(),
                Action::NextState(state) => next.push(Token::Waiting(process, body, *state)),
                // No partial-order reduction is made for a model that has these.
                Action::Invoke { .. } | Action::Enter { .. } => {}
                Action::Join(_)
                | Action::Assign { .. }
                | Action::Evaluate { .. }
                | Action::Write { .. }
                | Action::Announce { .. }
                | Action::Assert { .. }
                | Action::Reset { .. }
                | Action::Decide { .. }
                | Action::Choose { .. }
                | Action::SameState
                | Action::Stop => {}
            }
            for next in next {
                self.add(running(&id), None, &[next]);
                made.iter().for_each(|made| self.add(running(&id), None, &[next, *made]));
            }
        }
    }

    /// Returns where the signal can be at first.
    fn add_route(&mut self, model: &Model, route: RouteId, signal: SignalId) -> Vec<Token> {
        let first = hop(model, route, 0, signal);
        if first.iter().any(|token| self.id(*token).is_none()) {
            for (passed, channel) in (1..).zip(&model.routes[route].channels) {
                for next in hop(model, route, passed, signal) {
                    self.add(Token::InChannel(*channel, route, signal), None, &[next]);
                }
            }
        }
        first
    }
}
