//! Services, which become one state machine whose states are the reachable combinations of theirs.

use std::collections::{BTreeMap, BTreeSet};

use common::Diagnostic;
use if_ir::{
    Action, Body, Continuous, Expr, Input, Node, NodeId, Place, Signal, SignalId, SignalKind, SortId, State,
    StateId, Transition,
};
use rustc_hash::FxHashMap;

use super::inline::{Depths, Obstacle, inline_waiting_procedures};
use crate::diagnostic::semantics;
use crate::ir::{branch, conditional, truth};
use crate::lower::Lowerer;
use crate::lower::routing::AgentId;

/// The most combinations of states in one process. Their number is the product of the services' states.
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

/// A copy of a node whose successors are still the original ones.
struct OpenNode {
    node: NodeId,
    /// The combination in which its transition begins.
    from: usize,
    service: usize,
    /// How many inlined calls lie around it.
    depth: usize,
}

/// The product of the services' state machines, as far as it has been explored.
struct Product<'b> {
    /// The body in which each service has its own states.
    separate: &'b Body,
    depths: Depths,
    /// The name of each service.
    names: Vec<&'b str>,
    /// The start transition of each.
    starts: Vec<Transition>,
    /// The signals that PRIORITY OUTPUT sends.
    priority_signals: &'b BTreeSet<SignalId>,
    signals: &'b [Signal],
    is_reply: &'b dyn Fn(SignalId) -> bool,
    combinations: Vec<Combination>,
    numbers: FxHashMap<Combination, usize>,
    /// The node that goes on after a transition has led to each combination.
    arrivals: FxHashMap<usize, NodeId>,
    /// The copy of a node for the transitions that begin in a combination.
    copies: FxHashMap<(usize, NodeId), NodeId>,
    open_nodes: Vec<OpenNode>,
    /// The arrivals that have no action yet, with their combinations.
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
            let depth = self.depths.nodes[node.index()];
            self.open_nodes.push(OpenNode { node: copy, from, service, depth });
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
        let size = |it: &Self| it.nodes.len().max(it.combinations.len() * it.names.len());
        while self.states.len() <= MAX_STATES && size(self) <= MAX_NODES {
            if let Some(open) = self.open_nodes.pop() {
                self.nodes[open.node].action = self.redirect(&open);
            } else if let Some((node, combination)) = self.open_arrivals.pop() {
                self.nodes[node].action = self.go_on(combination);
            } else {
                return Some(());
            }
        }
        None
    }

    /// The action of a copy, which leads to further copies, or to the combination in which its transition ends.
    fn redirect(&mut self, open: &OpenNode) -> Action {
        let &OpenNode { node, from, service, depth } = open;
        let Node { place, mut action } = self.nodes[node].clone();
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
        let is_idle =
            |&it: &usize| matches!(self.separate.nodes[self.starts[it].entry].action, Action::NextState(_));
        if let Some(idle) = unstarted.iter().copied().find(is_idle) {
            unstarted = vec![idle];
        }
        if !unstarted.is_empty() {
            let branches = unstarted.into_iter().map(|it| self.copy_transition(number, it, self.starts[it]));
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
        // The input of each signal, or none if it is saved.
        let mut handled: BTreeMap<SignalId, Option<Input>> = BTreeMap::new();
        for (service, phase) in combination.iter().enumerate() {
            let Phase::In(states) = phase else { continue };
            let Some(&Some(state)) = states.last() else { continue };
            let state = &self.separate.states[state];
            let full_name = format!("{}.{}", self.names[service], state.name);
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
                let is_implicit = self.signals[input.signal.index()].kind == SignalKind::Implicit;
                let is_default = is_implicit && input.transition.part.is_none();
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
                    (with_priority(state, it), self.copy_transition(number, service, it.transition));
                combined.continuous.push(Continuous { condition, priority: None, transition });
            }
        }
        for signal in held {
            handled.entry(signal).or_insert(None);
        }
        for &signal in self.priority_signals {
            let values = self.signals[signal.index()].parameters.len();
            let transition = branch(combined.place, self.arrival(number, combined.place));
            let discard = Input::plain(signal, vec![None; values], transition);
            if let Some(input) = handled.entry(signal).or_insert(Some(discard)) {
                input.priority = true;
            }
        }
        combined.name = names.join("+");
        combined.saves =
            handled.iter().filter(|(_, input)| input.is_none()).map(|(signal, _)| *signal).collect();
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
fn with_priority(state: &State, signal: &Continuous) -> Expr {
    let rank = |it: &Continuous| (it.priority.is_none(), it.priority);
    let mut higher: Vec<_> = state.continuous.iter().filter(|it| rank(it) < rank(signal)).collect();
    higher.sort_by_key(|it| rank(it));
    let unless =
        |rest, it: &Continuous| conditional(SortId::BOOLEAN, it.condition.clone(), truth(false), rest);
    higher.into_iter().rev().fold(signal.condition.clone(), unless)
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
            for signal in self.network.receivable(service) {
                let Some(other) = owners.insert(signal, service) else { continue };
                let Signal { name, kind, .. } = &self.model.signals[signal];
                if *kind != SignalKind::Implicit || self.network.callers.contains_key(&signal) {
                    let (this, other) = (&self.network.agents[service], &self.network.agents[other]);
                    let message =
                        format!("the services `{}` and `{}` both take `{name}`", other.name, this.name);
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
            Err(Obstacle::TooLarge(name)) => {
                let message = format!("there are too many calls of `{name}`, {context}");
                self.fail(semantics::TOO_LARGE, span, message)
            }
        }
    }

    pub(super) fn combine_services(&mut self, agent: AgentId) -> Option<()> {
        let services = self.network.agents[agent].children.clone();
        self.check_disjoint(&services);
        if services.is_empty() || self.first_omission.is_some() {
            return None;
        }
        let depths = self.flatten_calls(agent)?;
        let agent = &self.network.agents[agent];
        let separate = self.model.processes[agent.process].main();
        let services = services.iter().map(|&it| &self.network.agents[it]);
        let mut product = Product {
            separate,
            depths,
            names: services.clone().map(|it| &it.name[..]).collect(),
            starts: services.clone().map(|it| it.start).collect::<Option<_>>()?,
            priority_signals: &agent.priority_signals,
            signals: &self.model.signals,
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
        let first = product.number(vec![Phase::Unstarted; product.names.len()]);
        let start = product.copy_transition(first, 0, separate.start);
        if product.explore().is_none() {
            let message = format!(
                "the services of `{}` have more than {MAX_STATES} combinations of states, or {MAX_NODES} actions in them",
                agent.name
            );
            return self.fail(semantics::TOO_LARGE, agent.span, message);
        }
        for service in services {
            product.keep_names(&service.name, &separate.states[service.states.clone()]);
        }
        let Product { nodes, states, .. } = product;
        let main = &mut self.model.processes[agent.process].bodies[0];
        (main.start, main.nodes, main.states) = (start, nodes, states);
        Some(())
    }
}
