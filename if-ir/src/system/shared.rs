//! The variables of a process that others can read or write while it is within a transition.

use std::collections::BTreeSet;

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use crate::{
    Action, Argument, Body, BodyId, Expr, ExprKind, Invocation, Model, NodeId, ProcessId, SortId, Var, VarId,
    VariableKind, flow,
};

/// The shared variables of one process.
#[derive(Clone, Default)]
pub(super) struct Shared {
    /// Others read these by VIEW.
    viewed: BTreeSet<VarId>,
    /// An unprotected call uses these, and they change after the start.
    unlocked: BTreeSet<VarId>,
    /// Those of either kind that an IN/OUT parameter may stand for.
    passed: BTreeSet<VarId>,
    /// The sort of every variable of the process.
    sorts: Vec<SortId>,
}

impl Shared {
    /// The shared variables of each process.
    pub(super) fn of_each(model: &Model) -> Vec<Self> {
        let mut all = vec![Self::default(); model.processes.len()];
        let processes =
            || ProcessId::each(&model.processes).filter(|(id, _)| !model.runtime.observers.contains(id));
        for part in processes().flat_map(|(_, it)| &it.bodies).flat_map(Body::subexpressions) {
            if let ExprKind::View(owner, var) = part.kind {
                all[owner.index()].viewed.insert(var);
            }
        }
        let calls = Calls::of(model);
        for (id, process) in processes() {
            let own = &mut all[id.index()];
            own.sorts = process.main().variables.iter().map(|it| it.sort).collect();
            own.unlocked = calls.unlocked(id);
            own.passed = process.actions().flat_map(passed).collect();
            own.passed.retain(|var| own.viewed.contains(var) || own.unlocked.contains(var));
        }
        all
    }

    pub(super) fn sort_of(&self, var: VarId) -> SortId {
        self.sorts[var.index()]
    }

    /// Whether others can tell when `var` of `body` is written.
    pub(super) fn is_visible(&self, body: &Body, var: Var) -> bool {
        match var {
            Var::Process(var) => self.viewed.contains(&var) || self.unlocked.contains(&var),
            Var::Local(var) => body.variables[var].kind == VariableKind::Reference && !self.passed.is_empty(),
        }
    }

    /// Whether `expr` of `body` reads a variable of the process that others may write meanwhile.
    pub(super) fn is_read_by(&self, body: &Body, expr: &Expr) -> bool {
        expr.walk().any(|part| match part.kind {
            ExprKind::Variable(Var::Process(var)) => self.unlocked.contains(&var),
            ExprKind::Variable(Var::Local(var)) => {
                body.variables[var].kind == VariableKind::Reference
                    && !self.passed.is_disjoint(&self.unlocked)
            }
            _ => false,
        })
    }
}

/// Which body calls which, within a process and between TASTE's functions.
struct Calls<'a> {
    model: &'a Model,
    graph: DiGraphMap<(ProcessId, BodyId), ()>,
    /// The procedures of unprotected interfaces.
    unprotected: BTreeSet<(ProcessId, BodyId)>,
}

impl<'a> Calls<'a> {
    fn of(model: &'a Model) -> Self {
        let (mut graph, mut unprotected) = (DiGraphMap::new(), BTreeSet::new());
        for (id, process) in ProcessId::each(&model.processes) {
            for (at, body) in BodyId::each(&process.bodies) {
                let caller = graph.add_node((id, at));
                for node in &body.nodes {
                    let callee = match node.action {
                        Action::Call { procedure, .. } => (id, procedure),
                        Action::Invoke { process, procedure, kind, .. } if kind.is_call() => {
                            if kind == Invocation::Unprotected {
                                unprotected.insert((process, procedure));
                            }
                            (process, procedure)
                        }
                        _ => continue,
                    };
                    graph.add_edge(caller, callee, ());
                }
            }
        }
        Self { model, graph, unprotected }
    }

    /// The bodies of `process` that may run within `from`.
    fn bodies_within(&self, from: (ProcessId, BodyId), process: ProcessId) -> impl Iterator<Item = BodyId> {
        let reached = Dfs::new(&self.graph, from).iter(&self.graph);
        reached.filter(move |(owner, _)| *owner == process).map(|(_, body)| body)
    }

    /// The variables of `process` on which two transitions can race.
    fn unlocked(&self, process: ProcessId) -> BTreeSet<VarId> {
        let entries = self.unprotected.iter().filter(|(owner, _)| *owner == process);
        let bodies: BTreeSet<BodyId> = entries.flat_map(|it| self.bodies_within(*it, process)).collect();
        let has_transitions = |id: &ProcessId| {
            self.model.processes[*id].states().any(|state| state.triggers().next().is_some())
        };
        let runs_in_it = |id: &ProcessId| self.bodies_within((*id, BodyId::MAIN), process).next().is_some();
        let all = ProcessId::each(&self.model.processes).map(|(id, _)| id);
        if bodies.is_empty() || all.filter(has_transitions).filter(runs_in_it).count() < 2 {
            return BTreeSet::new();
        }
        let definition = &self.model.processes[process];
        let mut used = BTreeSet::new();
        for body in bodies.into_iter().map(|it| &definition.bodies[it]) {
            used.extend(body.nodes.iter().flat_map(|node| written(&node.action)));
            used.extend(body.subexpressions().filter_map(|part| match part.kind {
                ExprKind::Variable(var) => of_process(var),
                _ => None,
            }));
        }
        let each = BodyId::each(&definition.bodies);
        let changing: BTreeSet<VarId> = each.flat_map(|(id, body)| written_after_start(id, body)).collect();
        let is_declared = |var: &VarId| definition.main().variables[*var].kind == VariableKind::Declared;
        used.intersection(&changing).copied().filter(is_declared).collect()
    }
}

fn of_process(var: Var) -> Option<VarId> {
    if let Var::Process(var) = var { Some(var) } else { None }
}

/// The variables of the process that `action` passes as IN/OUT parameters.
fn passed(action: &Action) -> Vec<VarId> {
    let Action::Call { arguments, .. } = action else { return Vec::new() };
    let targets = arguments.iter().filter_map(|argument| match argument {
        Argument::Reference(target) => of_process(target.var),
        Argument::Value(_) => None,
    });
    targets.collect()
}

/// The variables of the process that `action` may write.
fn written(action: &Action) -> Vec<VarId> {
    let targets = match action {
        Action::Assign { target, .. } => vec![Some(target.var)],
        Action::Call { result, .. } => vec![*result],
        Action::Invoke { results, .. } => results.clone(),
        _ => Vec::new(),
    };
    targets.into_iter().flatten().filter_map(of_process).chain(passed(action)).collect()
}

/// What a body may write, apart from the start transition of its process, which nobody interrupts.
fn written_after_start(id: BodyId, body: &Body) -> Vec<VarId> {
    let start = (id != BodyId::MAIN).then_some(&body.start);
    let entries = body.transitions().chain(start).map(|it| it.entry);
    let nodes: BTreeSet<NodeId> = entries.flat_map(|entry| flow::reachable(body, entry)).collect();
    let inputs = body.states.iter().flat_map(|state| &state.inputs);
    let received = inputs.flat_map(|input| input.variables.iter().flatten().copied()).filter_map(of_process);
    nodes.into_iter().flat_map(|node| written(&body.nodes[node].action)).chain(received).collect()
}
