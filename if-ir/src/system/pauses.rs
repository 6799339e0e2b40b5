//! Where an instance may pause within a transition, under `--interleave`.
//!
//! An *interaction* is an action whose order others can tell: an output, a CREATE, a VIEW, a use of a shared
//! variable, a call of another TASTE function, or a choice that a signal could have prevented.
//! An instance pauses before each one after the first of its step.

use std::collections::BTreeSet;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use super::separate;
use super::shared::Shared;
use crate::{
    Action, Body, BodyId, Expr, Invocation, Model, Node, NodeId, Options, ProcessId, Receiver, Transition,
    flow,
};

/// The interactions of a closed model. There are none unless transitions are interleaved.
#[derive(Clone, Debug, Default)]
pub struct Pauses {
    interactions: BTreeSet<(ProcessId, BodyId, NodeId)>,
    /// The functions that calls can lead back to, whose locks may therefore be taken in opposite orders.
    on_call_cycle: BTreeSet<ProcessId>,
}

impl Pauses {
    /// Finds the interactions, after giving each a node of its own.
    pub(super) fn place(model: &mut Model, options: &Options) -> Self {
        let mut pauses = Self::default();
        if !options.interleave {
            return pauses;
        }
        let (shared, sending) = (Shared::of_each(model), sending_observers(model));
        let has_ports = model.runtime.interfaces.is_none();
        let observers = model.runtime.observers.clone();
        for (id, process) in model.processes.iter_mut().enumerate() {
            let (shared, id) = (&shared[id], ProcessId::new(id));
            let is_interaction =
                |body: &Body, action: &Action| is_interaction(body, action, shared, has_ports);
            for (at, body) in process.bodies.iter_mut().enumerate() {
                let at = BodyId::new(at);
                // A procedure without a name runs on behalf of an observer, and observers never pause.
                if observers.contains(&id) || body.name.is_empty() && at != BodyId::MAIN {
                    continue;
                }
                let mut nodes = Vec::new();
                if !options.pauses_only_at_outputs {
                    separate::results(body, at, shared);
                    separate::views(body, at, is_interaction);
                    separate::reads(body, at, shared, is_interaction);
                    nodes = mark_triggers(body, shared);
                }
                let before = flow::predecessors(body);
                for (node, Node { action, .. }) in NodeId::each(&body.nodes) {
                    let is_output = match action {
                        Action::Invoke { process, kind: Invocation::Hidden, .. } => sending.contains(process),
                        _ => matches!(action, Action::Output { .. }),
                    };
                    if options.pauses_only_at_outputs {
                        if is_output {
                            nodes.push(node);
                        }
                    } else if is_output {
                        nodes.push(first_observation(body, &before, node));
                    } else if is_interaction(body, action)
                        || action.expressions().into_iter().any(|expr| reads_shared(body, expr, shared))
                    {
                        nodes.push(node);
                    }
                }
                pauses.interactions.extend(nodes.into_iter().map(|node| (id, at, node)));
            }
        }
        pauses.on_call_cycle = on_call_cycle(model);
        pauses
    }

    /// Whether an instance pauses before this node if its step has had an interaction already.
    pub fn is_interaction(&self, process: ProcessId, body: BodyId, node: NodeId) -> bool {
        self.interactions.contains(&(process, body, node))
    }

    /// The interactions of one process.
    pub fn of(&self, process: ProcessId) -> impl Iterator<Item = (BodyId, NodeId)> {
        let onward = self.interactions.range((process, BodyId(0), NodeId(0))..);
        onward.map_while(move |&(owner, body, node)| (owner == process).then_some((body, node)))
    }

    /// Whether a function pauses even before its first protected call, so that it holds its lock while others move.
    pub fn is_on_call_cycle(&self, process: ProcessId) -> bool {
        self.on_call_cycle.contains(&process)
    }

    /// Whether a pause can let something happen that an atomic transition rules out. One between two outputs to the
    /// environment cannot, unless a call or an observer can look into the instance meanwhile.
    pub fn can_add_runs(&self, model: &Model) -> bool {
        let has_invocations = !model.invoked().is_empty();
        let stays_inside = |&(process, body, node): &Point| {
            let action = &model.processes[process].bodies[body].nodes[node].action;
            let Action::Output { routes, .. } = action else { return true };
            let mut receivers = routes.iter().flat_map(|route| &model.routes[*route].receivers);
            has_invocations || receivers.any(|receiver| *receiver != Receiver::Environment)
        };
        let inner: BTreeSet<Point> = self.interactions.iter().copied().filter(stays_inside).collect();
        let graph = control_flow(model);
        !self.on_call_cycle.is_empty()
            || may_follow(&graph, &inner, &self.interactions)
            || may_follow(&graph, &self.interactions, &inner)
    }

    /// Whether a loop within a transition may pause. If it never ends, only the atomic transition shows that.
    pub fn may_split_loop(&self, model: &Model) -> bool {
        !flow::on_cycles(&control_flow(model)).is_disjoint(&self.interactions)
    }
}

/// A node of some body of some process.
type Point = (ProcessId, BodyId, NodeId);

/// Whether one of the `later` points may come after one of the `earlier` ones.
fn may_follow(graph: &DiGraphMap<Point, ()>, earlier: &BTreeSet<Point>, later: &BTreeSet<Point>) -> bool {
    let mut search = Dfs::empty(graph);
    search.stack.extend(earlier.iter().flat_map(|point| graph.neighbors(*point)));
    search.iter(graph).any(|point| later.contains(&point))
}

/// What may follow each node within one transition, through calls and their returns.
fn control_flow(model: &Model) -> DiGraphMap<Point, ()> {
    let mut graph = DiGraphMap::new();
    for (process, definition) in ProcessId::each(&model.processes) {
        for (body, Body { nodes, .. }) in BodyId::each(&definition.bodies) {
            for (node, Node { action, .. }) in NodeId::each(nodes) {
                let here = graph.add_node((process, body, node));
                let (owner, procedure, next) = match *action {
                    Action::Call { procedure, next, .. } => (process, procedure, next),
                    Action::Invoke { process, procedure, kind, next, .. } if kind.is_call() => {
                        (process, procedure, next)
                    }
                    _ => {
                        for next in action.successors() {
                            graph.add_edge(here, (process, body, *next), ());
                        }
                        continue;
                    }
                };
                let callee = &model.processes[owner].bodies[procedure];
                graph.add_edge(here, (owner, procedure, callee.start.entry), ());
                for exit in callee.returns() {
                    graph.add_edge((owner, procedure, exit), (process, body, next), ());
                }
            }
        }
    }
    graph
}

/// Whether `action` is an interaction, apart from what it reads. A timer shares its queue only if instances have ports.
fn is_interaction(body: &Body, action: &Action, shared: &Shared, has_ports: bool) -> bool {
    match action {
        Action::Output { .. } | Action::Create { .. } => true,
        Action::Invoke { kind, .. } => kind.is_call(),
        Action::Assign { target, .. } => shared.is_visible(body, target.var),
        // A timer that is due at once is an output to SELF.
        Action::Set { time, .. } => has_ports && !time.is_later_than_now(),
        _ => false,
    }
}

/// Whether `expr` reads a variable that another instance may write.
fn reads_shared(body: &Body, expr: &Expr, shared: &Shared) -> bool {
    separate::count_views(expr) > 0 || shared.is_read_by(body, expr)
}

/// The observers, if one of them may send. An output that it intercepts is then left to it.
fn sending_observers(model: &Model) -> Vec<ProcessId> {
    let observers = &model.runtime.observers;
    let mut actions = observers.iter().flat_map(|it| model.processes[*it].actions());
    if actions.any(|it| matches!(it, Action::Output { .. })) { observers.clone() } else { Vec::new() }
}

/// The first of the nodes that show the output at `node` to observers. They and the output are one interaction.
fn first_observation(body: &Body, before: &[Vec<NodeId>], mut node: NodeId) -> NodeId {
    while let [previous] = before[node.index()][..]
        && matches!(body.nodes[previous].action, Action::Invoke { kind: Invocation::Hidden, .. })
    {
        node = previous;
    }
    node
}

/// Begins each transition whose trigger is an interaction with a node that stands for that. Returns those nodes.
fn mark_triggers(body: &mut Body, shared: &Shared) -> Vec<NodeId> {
    let (mut states, mut marks) = (std::mem::take(&mut body.states), Vec::new());
    let mut marked: Vec<&mut Transition> = Vec::new();
    let reads = |condition: Option<&Expr>| condition.is_some_and(|it| reads_shared(body, it, shared));
    for state in &mut states {
        // Such a trigger is chosen because some signal has not come yet.
        let has_input = state.inputs.iter().any(|it| !it.discard);
        let has_priority = state.inputs.iter().any(|it| it.priority);
        for input in &mut state.inputs {
            let writes = input.variables.iter().flatten().any(|var| shared.is_visible(body, *var));
            if writes || reads(input.condition.as_ref()) || has_priority && !input.priority {
                marked.push(&mut input.transition);
            }
        }
        let continuous = state.continuous.iter_mut().filter(|it| has_input || reads(Some(&it.condition)));
        marked.extend(continuous.map(|it| &mut it.transition));
        let spontaneous = state.spontaneous.iter_mut().filter(|it| reads(it.condition.as_ref()));
        marked.extend(spontaneous.map(|it| &mut it.transition));
    }
    for transition in marked {
        let mark = Node { place: transition.place, action: Action::Join(transition.entry) };
        transition.entry = NodeId::push(&mut body.nodes, mark);
        marks.push(transition.entry);
    }
    body.states = states;
    marks
}

fn on_call_cycle(model: &Model) -> BTreeSet<ProcessId> {
    let mut calls = DiGraphMap::<ProcessId, ()>::new();
    for (caller, process) in ProcessId::each(&model.processes) {
        for action in process.actions() {
            if let Action::Invoke { process, kind, .. } = *action
                && kind.is_call()
            {
                calls.add_edge(caller, process, ());
            }
        }
    }
    flow::on_cycles(&calls)
}
