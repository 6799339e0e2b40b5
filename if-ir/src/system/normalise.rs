//! Rewrites that keep a model's meaning, and leave fewer cases to analyses and back ends.

use rustc_hash::FxHashMap;

use crate::{
    Action, Body, BodyId, Continuous, Expr, ExprKind, FindingKind, Model, Node, NodeId, Options, Process,
    ProcessId, SortId, StateId, Timers, Transition, Value, Var, VarId, Variable, flow,
};

/// Procedures are copied for each call until a process has grown by this many nodes; later calls share a copy.
const MAX_COPIED_NODES: usize = 20_000;

pub(super) fn normalise(model: &mut Model, options: &Options) {
    if options.nodelay {
        model.channels.clear();
        model.routes.iter_mut().for_each(|route| route.channels.clear());
    }
    let invoked = model.invoked();
    let entries = |id| invoked.iter().filter(move |(owner, _)| *owner == id).map(|&(_, body)| body);
    for (id, process) in model.processes.iter_mut().enumerate() {
        if options.timers == Timers::Any {
            process.bodies.iter_mut().for_each(cut_waits_for_time);
        }
        process.bodies.iter_mut().for_each(resolve_dashes);
        copy_procedures(process, entries(ProcessId::new(id)));
        for node in process.bodies.iter_mut().flat_map(|body| &mut body.nodes) {
            if let Action::Invoke { process, procedure, .. } = &mut node.action {
                *procedure = BodyId::new(1 + entries(*process).take_while(|it| it != procedure).count());
            }
        }
    }
    if model.bodies().flat_map(Body::subexpressions).any(|expr| expr.kind == ExprKind::Epoch) {
        model.processes.iter_mut().for_each(store_epoch);
    }
}

/// Where no time is counted, a condition on NOW never changes. So that waiting for one is neither a deadlock nor
/// a fair run, the state gets a last continuous signal that cuts the path.
fn cut_waits_for_time(body: &mut Body) {
    for state in &mut body.states {
        let timed = state.triggers().find(|(condition, _)| condition.is_some_and(Expr::reads_now));
        let Some((_, &Transition { place, .. })) = timed else { continue };
        let message = "this waits for time to pass, and `--timers any` counts none".to_owned();
        let checks = vec![Expr::leaf(SortId::BOOLEAN, ExprKind::Error(FindingKind::Approximate, message))];
        let next = NodeId::push(&mut body.nodes, Node { place, action: Action::SameState });
        let entry = NodeId::push(&mut body.nodes, Node { place, action: Action::Evaluate { checks, next } });
        state.continuous.push(Continuous {
            condition: Expr::constant(SortId::BOOLEAN, true.into()),
            priority: None,
            transition: Transition { place, entry, part: None },
        });
    }
}

/// Gives each state its own copy of what leads to `NEXTSTATE -`, and drops unreachable nodes.
/// A transition shared by many states would otherwise keep the variables of each alive in all.
fn resolve_dashes(body: &mut Body) {
    let before = flow::predecessors(body);
    let old = std::mem::take(&mut body.nodes);
    let mut leads_to_dash = vec![false; old.len()];
    let dashes = NodeId::each(&old).filter(|(_, node)| matches!(node.action, Action::SameState));
    let mut todo: Vec<NodeId> = dashes.map(|(id, _)| id).collect();
    while let Some(id) = todo.pop() {
        if !std::mem::replace(&mut leads_to_dash[id.index()], true) {
            todo.extend(&before[id.index()]);
        }
    }
    let mut copier = Copier { old: &old, leads_to_dash, copies: FxHashMap::default(), nodes: Vec::new() };
    body.start.entry = copier.copy(body.start.entry, StateId::default());
    for (id, state) in body.states.iter_mut().enumerate() {
        for (_, transition) in state.triggers_mut() {
            transition.entry = copier.copy(transition.entry, StateId::new(id));
        }
    }
    body.nodes = copier.nodes;
}

struct Copier<'a> {
    old: &'a Vec<Node>,
    leads_to_dash: Vec<bool>,
    copies: FxHashMap<(NodeId, Option<StateId>), NodeId>,
    nodes: Vec<Node>,
}

impl Copier<'_> {
    fn key(&self, id: NodeId, origin: StateId) -> (NodeId, Option<StateId>) {
        (id, self.leads_to_dash[id.index()].then_some(origin))
    }

    /// Copies depth first, so that a transition's nodes stand together and in their written order.
    fn copy(&mut self, entry: NodeId, origin: StateId) -> NodeId {
        let (first, mut todo) = (self.nodes.len(), vec![entry]);
        while let Some(id) = todo.pop() {
            let key = self.key(id, origin);
            if !self.copies.contains_key(&key) {
                self.copies.insert(key, NodeId::push(&mut self.nodes, self.old[id].clone()));
                todo.extend(self.old[id].action.successors().into_iter().rev());
            }
        }
        for at in first..self.nodes.len() {
            let mut action = std::mem::replace(&mut self.nodes[at].action, Action::NextState(origin));
            if !matches!(action, Action::SameState) {
                for next in action.successors_mut() {
                    *next = self.copies[&self.key(*next, origin)];
                }
                self.nodes[at].action = action;
            }
        }
        self.copies[&self.key(entry, origin)]
    }
}

/// Gives each call its own copy of the procedure, so that what matters at one call need not matter at another.
/// Those that are `invoked` come first.
fn copy_procedures(process: &mut Process, invoked: impl Iterator<Item = BodyId>) {
    let recursive = flow::recursive(process);
    let old = std::mem::take(&mut process.bodies);
    let mut bodies: Vec<_> = [BodyId::MAIN].into_iter().chain(invoked).map(|id| old[id].clone()).collect();
    let mut latest: Vec<Option<BodyId>> = vec![None; old.len()];
    let (mut copied, mut caller) = (0, 0);
    while caller < bodies.len() {
        let mut nodes = std::mem::take(&mut bodies[caller].nodes);
        for node in &mut nodes {
            let Action::Call { procedure, .. } = &mut node.action else { continue };
            let shared = latest[procedure.index()]
                .filter(|_| recursive[procedure.index()] || copied > MAX_COPIED_NODES);
            let copy = shared.unwrap_or_else(|| {
                copied += old[*procedure].nodes.len();
                BodyId::push(&mut bodies, old[*procedure].clone())
            });
            latest[procedure.index()] = Some(copy);
            *procedure = copy;
        }
        bodies[caller].nodes = nodes;
        caller += 1;
    }
    process.bodies = bodies;
}

/// Absolute time is no part of a state, so the start of time becomes a Time variable that CREATE hands on.
fn store_epoch(process: &mut Process) {
    let epoch = Variable::hidden("epoch", process.place, SortId::TIME, Value::Time(0.into()));
    let main = &mut process.bodies[BodyId::MAIN];
    let id = VarId::push(&mut main.variables, epoch);
    main.parameters.push(id);
    let read = Expr::variable(SortId::TIME, Var::Process(id));
    for body in &mut process.bodies {
        for expr in body.expressions_mut() {
            expr.rewrite(&mut |part| {
                if part.kind == ExprKind::Epoch {
                    *part = read.clone();
                }
            });
        }
        for node in &mut body.nodes {
            if let Action::Create { arguments, .. } = &mut node.action {
                arguments.push(read.clone());
            }
        }
    }
}
