//! Services, which become one state machine whose states are the reachable combinations of theirs.

use std::collections::BTreeMap;

use common::Diagnostic;
use if_ir::{
    Action, Body, Continuous, Expr, ExprKind, Input, Node, NodeId, Place, SignalId, SignalKind, SortId,
    State, StateId, Transition,
};
use rustc_hash::FxHashMap;

use super::inline::{Depths, Obstacle, inline_waiting_procedures};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;
use crate::lower::routing::AgentId;

/// The most combinations of states in one process.
const MAX_STATES: usize = 20_000;
/// The most actions that they may take together.
const MAX_NODES: usize = 2_000_000;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Phase {
    Unstarted,
    /// The state that it waits in comes last. Before it stand those that the calls around it began in.
    In(Vec<Option<StateId>>),
    Stopped,
}

/// The phase of each service.
type Combination = Vec<Phase>;

struct Product<'b> {
    separate: &'b Body,
    depths: Depths,
    /// The name and the start transition of each service.
    services: Vec<(&'b str, Transition)>,
    /// The signals that PRIORITY OUTPUT sends, with the number of their values.
    urgent: Vec<(SignalId, usize)>,
    is_implicit: &'b dyn Fn(SignalId) -> bool,
    is_reply: &'b dyn Fn(SignalId) -> bool,
    combinations: Vec<Combination>,
    numbers: FxHashMap<Combination, usize>,
    /// The node that goes on after a transition has led to each combination.
    arrivals: FxHashMap<usize, NodeId>,
    /// The copy of a node for the transitions that begin in a combination.
    copies: FxHashMap<(usize, NodeId), NodeId>,
    /// The copies whose successors are still the original ones, with their combination, service and depth.
    open_nodes: Vec<(NodeId, usize, usize, usize)>,
    open_arrivals: Vec<(NodeId, usize)>,
    nodes: Vec<Node>,
    states: Vec<State>,
}

impl Product<'_> {
    fn number(&mut self, combination: Combination) -> usize {
        *self.numbers.entry(combination).or_insert_with_key(|combination| {
            self.combinations.push(combination.clone());
            self.combinations.len() - 1
        })
    }

    fn copy(&mut self, from: usize, service: usize, node: NodeId) -> NodeId {
        *self.copies.entry((from, node)).or_insert_with(|| {
            let copy = NodeId::push(&mut self.nodes, self.separate.nodes[node].clone());
            self.open_nodes.push((copy, from, service, self.depths.nodes[node.index()]));
            copy
        })
    }

    fn copy_transition(&mut self, from: usize, service: usize, transition: Transition) -> Transition {
        Transition { entry: self.copy(from, service, transition.entry), ..transition }
    }

    fn arrival(&mut self, combination: usize, place: Place) -> NodeId {
        *self.arrivals.entry(combination).or_insert_with(|| {
            let node = NodeId::push(&mut self.nodes, Node { place, action: Action::Stop });
            self.open_arrivals.push((node, combination));
            node
        })
    }

    /// Follows all transitions, or gives up past the limits.
    fn explore(&mut self) -> Option<()> {
        // Each service has an action in a combination that is found, though it is copied only later.
        let size = |it: &Self| it.nodes.len().max(it.combinations.len() * it.services.len());
        while self.states.len() <= MAX_STATES && size(self) <= MAX_NODES {
            if let Some((node, from, service, depth)) = self.open_nodes.pop() {
                self.nodes[node].action = self.redirect(self.nodes[node].clone(), from, service, depth);
            } else if let Some((node, combination)) = self.open_arrivals.pop() {
                self.nodes[node].action = self.go_on(combination);
            } else {
                return Some(());
            }
        }
        None
    }

    fn redirect(
        &mut self,
        Node { place, mut action }: Node,
        from: usize,
        service: usize,
        depth: usize,
    ) -> Action {
        if !matches!(action, Action::NextState(_) | Action::SameState | Action::Stop) {
            for next in action.successors_mut() {
                *next = self.copy(from, service, *next);
            }
            return action;
        }
        let mut combination = self.combinations[from].clone();
        let mut states =
            if let Phase::In(states) = &combination[service] { states.clone() } else { Vec::new() };
        combination[service] = match action {
            Action::NextState(state) => {
                states.resize(self.depths.states[state.index()], None);
                states.push(Some(state));
                Phase::In(states)
            }
            Action::SameState if states.is_empty() => Phase::Unstarted,
            Action::SameState => Phase::In(states.into_iter().take(depth + 1).collect()),
            _ => Phase::Stopped,
        };
        let to = self.number(combination);
        Action::Join(self.arrival(to, place))
    }

    /// What the process does on reaching a combination: start another service, wait, or stop.
    fn go_on(&mut self, number: usize) -> Action {
        let combination = self.combinations[number].clone();
        let mut unstarted: Vec<_> =
            (0..combination.len()).filter(|&it| combination[it] == Phase::Unstarted).collect();
        // A start that does nothing needs no more than one place in the order.
        let is_idle = |&it: &usize| {
            matches!(self.separate.nodes[self.services[it].1.entry].action, Action::NextState(_))
        };
        if let Some(idle) = unstarted.iter().copied().find(is_idle) {
            unstarted = vec![idle];
        }
        if !unstarted.is_empty() {
            let branches =
                unstarted.into_iter().map(|it| self.copy_transition(number, it, self.services[it].1));
            return Action::Choose { branches: branches.collect(), informal: false };
        }
        if combination.iter().all(|it| *it == Phase::Stopped) {
            return Action::Stop;
        }
        let state = self.combined_state(number, &combination);
        Action::NextState(StateId::push(&mut self.states, state))
    }

    /// Adds a bare state for each of a service's that no combination has, since a property may name it.
    fn keep_names(&mut self, service: &str, states: &[State]) {
        for state in states {
            let name = format!("{service}.{}", state.name);
            if !self.states.iter().any(|it| it.aliases.contains(&name)) {
                let aliases = vec![state.name.clone()];
                self.states.push(State { name, aliases, place: state.place, ..State::default() });
            }
        }
    }

    fn combined_state(&mut self, number: usize, combination: &[Phase]) -> State {
        let mut combined = State::default();
        let (mut names, mut held) = (Vec::new(), Vec::new());
        let mut handled: BTreeMap<SignalId, Option<Input>> = BTreeMap::new();
        for (service, phase) in combination.iter().enumerate() {
            let Phase::In(states) = phase else { continue };
            let Some(&Some(state)) = states.last() else { continue };
            let state = &self.separate.states[state];
            let full_name = format!("{}.{}", self.services[service].0, state.name);
            combined.aliases.extend([state.name.clone(), full_name.clone()]);
            names.push(full_name);
            combined.place = state.place;
            // A service that waits for a reply leaves the process's remote calls to the others.
            let awaits_reply = state.inputs.iter().any(|it| (self.is_reply)(it.signal));
            if awaits_reply {
                held.extend(&state.saves);
            } else {
                handled.extend(state.saves.iter().map(|&signal| (signal, None)));
            }
            for input in &state.inputs {
                // Each service answers the process's remote calls unless another says what to do.
                let is_default = (self.is_implicit)(input.signal) && input.transition.part.is_none();
                if !is_default || !handled.contains_key(&input.signal) {
                    let transition = self.copy_transition(number, service, input.transition);
                    handled.insert(input.signal, Some(Input { transition, ..input.clone() }));
                }
            }
            for it in &state.spontaneous {
                let transition = self.copy_transition(number, service, it.transition);
                combined.spontaneous.push(if_ir::Spontaneous { transition, ..it.clone() });
            }
            for it in &state.continuous {
                let (condition, transition) =
                    (outranking(state, it), self.copy_transition(number, service, it.transition));
                combined.continuous.push(Continuous { condition, priority: None, transition });
            }
        }
        for signal in held {
            handled.entry(signal).or_insert(None);
        }
        for (signal, values) in self.urgent.clone() {
            let transition =
                Transition { place: combined.place, entry: self.arrival(number, combined.place), part: None };
            let discard = Input::plain(signal, vec![None; values], transition);
            handled.entry(signal).or_insert(Some(discard)).iter_mut().for_each(|input| input.priority = true);
        }
        combined.name = names.join("+");
        combined.saves = handled.iter().filter(|it| it.1.is_none()).map(|it| *it.0).collect();
        combined.inputs = handled.into_values().flatten().collect();
        combined
    }
}

/// Whether the actions before the services start can end in any other way than by starting them.
fn initialiser_waits(main: &Body) -> bool {
    let mut before = if_ir::flow::reachable(main, main.start.entry).into_iter();
    before.any(|id| matches!(main.nodes[id].action, Action::NextState(_) | Action::Stop))
}

/// The condition of a continuous signal with its priority worked in, which counts only within its service.
fn outranking(state: &State, signal: &Continuous) -> Expr {
    let rank = |it: &Continuous| (it.priority.is_none(), it.priority);
    let mut rivals: Vec<_> = state.continuous.iter().filter(|it| rank(it) < rank(signal)).collect();
    rivals.sort_by_key(|it| rank(it));
    rivals.into_iter().rev().fold(signal.condition.clone(), |rest, rival| {
        let operands = vec![rival.condition.clone(), Expr::constant(SortId::BOOLEAN, false.into()), rest];
        Expr { sort: SortId::BOOLEAN, kind: ExprKind::If, operands }
    })
}

impl<'a> Lowerer<'a> {
    /// Lowers each service on its own, all into the body at hand.
    pub(super) fn lower_services(&mut self, process: AgentId, services: &[AgentId]) {
        let layers = &self.network.agents[process].layers;
        if let Some(body) = layers.iter().find_map(|it| it.text.body.as_ref()) {
            self.error(semantics::MISPLACED, body.span, "a process that has services cannot have a body too");
        }
        for &service in services {
            self.frame.agent = service;
            let (agent, first) = (&self.network.agents[service], self.frame.body.states.len());
            self.network.agents[service].start = self.lower_graph(&agent.layers.clone(), agent.span);
            self.network.agents[service].states = first..self.frame.body.states.len();
        }
    }

    fn check_disjoint(&mut self, services: &[AgentId]) {
        let mut owners = FxHashMap::default();
        for &service in services {
            for signal in self.network.arriving(service) {
                let Some(other) = owners.insert(signal, service) else { continue };
                if self.model.signals[signal].kind != SignalKind::Implicit
                    || self.network.callers.contains_key(&signal)
                {
                    let (this, other) = (&self.network.agents[service], &self.network.agents[other]);
                    let message = format!(
                        "the services `{}` and `{}` both take `{}`",
                        other.name, this.name, self.model.signals[signal].name
                    );
                    let diagnostic = Diagnostic::new(semantics::DUPLICATE_TRIGGER, this.span, message);
                    self.report(diagnostic.with_label(other.span, "the other service"));
                }
            }
        }
    }

    fn flatten_calls(&mut self, agent: AgentId) -> Option<Depths> {
        let agent = &self.network.agents[agent];
        let (process, span) = (&mut self.model.processes[agent.process], agent.span);
        if agent.children.len() == 1 {
            return Some(Depths::of(process.main()));
        }
        let context = "in which one of several services waits or stops";
        match inline_waiting_procedures(process) {
            Ok(_) if initialiser_waits(process.main()) => {
                self.refuse(span, "an initial value that waits or stops in a process with several services")
            }
            Ok(depths) => Some(depths),
            Err(Obstacle::Recursive(name)) => {
                self.refuse(span, format!("recursion through `{name}`, {context},"))
            }
            Err(Obstacle::Part(name)) => {
                self.refuse(span, format!("a field or element as an IN/OUT argument of `{name}`, {context},"))
            }
            Err(Obstacle::TooLarge(name)) => self.fail(
                semantics::TOO_LARGE,
                span,
                format!("there are too many calls of `{name}`, {context}"),
            ),
        }
    }

    pub(super) fn combine_services(&mut self, agent: AgentId) -> Option<()> {
        let services = self.network.agents[agent].children.clone();
        services.first()?;
        self.check_disjoint(&services);
        self.first_omission.is_none().then_some(())?;
        let depths = self.flatten_calls(agent)?;
        let (agent, signals) = (&self.network.agents[agent], &self.model.signals);
        let separate = self.model.processes[agent.process].main();
        let services =
            services.iter().map(|&it| &self.network.agents[it]).map(|it| Some((&it.name[..], it.start?)));
        let mut product = Product {
            separate,
            depths,
            services: services.collect::<Option<_>>()?,
            urgent: agent.urgent.iter().map(|&it| (it, signals[it].parameters.len())).collect(),
            is_implicit: &|signal| signals[signal].kind == SignalKind::Implicit,
            is_reply: &|signal| self.network.callers.contains_key(&signal),
            combinations: Vec::new(),
            numbers: FxHashMap::default(),
            arrivals: FxHashMap::default(),
            copies: FxHashMap::default(),
            open_nodes: Vec::new(),
            open_arrivals: Vec::new(),
            nodes: Vec::new(),
            states: Vec::new(),
        };
        let first = product.number(vec![Phase::Unstarted; product.services.len()]);
        let start = product.copy_transition(first, 0, separate.start);
        if product.explore().is_none() {
            let message = format!(
                "the services of `{}` have more than {MAX_STATES} combinations of states, or {MAX_NODES} actions in them",
                agent.name
            );
            return self.fail(semantics::TOO_LARGE, agent.span, message);
        }
        for service in agent.children.iter().map(|&it| &self.network.agents[it]) {
            product.keep_names(&service.name, &separate.states[service.states.clone()]);
        }
        let Product { nodes, states, .. } = product;
        let main = &mut self.model.processes[agent.process].bodies[0];
        (main.start, main.nodes, main.states) = (start, nodes, states);
        Some(())
    }
}
