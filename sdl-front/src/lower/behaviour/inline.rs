//! While one service waits in a procedure, the others go on. So in a process with several, the
//! procedures that can wait or stop are copied into the main body at each call.

use if_ir::{
    Action, Argument, Body, BodyId, Expr, ExprKind, Node, NodeId, Process, StateId, Target, Var, VarId,
    Variable,
};

/// The most actions after all copies.
const MAX_NODES: usize = 1_000_000;

/// How many calls lie around each node and state of the main body.
pub(super) struct Depths {
    pub(super) nodes: Vec<usize>,
    pub(super) states: Vec<usize>,
}

/// Why a procedure, which each variant names, cannot be copied.
pub(super) enum Obstacle {
    Recursive(String),
    /// An IN/OUT argument is a field or an element.
    Part(String),
    TooLarge(String),
}

impl Depths {
    /// Those of a body as it is written.
    pub(super) fn of(body: &Body) -> Self {
        Depths { nodes: vec![0; body.nodes.len()], states: vec![0; body.states.len()] }
    }
}

fn callees(body: &Body) -> impl Iterator<Item = BodyId> {
    let callee =
        |it: &Node| if let Action::Call { procedure, .. } = it.action { Some(procedure) } else { None };
    body.nodes.iter().filter_map(callee)
}

/// Whether each procedure can wait or stop, by itself or in one that it calls.
fn can_wait(bodies: &[Body]) -> Vec<bool> {
    let mut callers = vec![Vec::new(); bodies.len()];
    for (id, body) in BodyId::each(bodies) {
        callees(body).for_each(|callee| callers[callee.index()].push(id));
    }
    let does = |body: &Body| {
        !body.states.is_empty() || body.nodes.iter().any(|it| matches!(it.action, Action::Stop))
    };
    let mut todo: Vec<_> = BodyId::each(bodies).filter(|(_, it)| does(it)).map(|(id, _)| id).collect();
    let mut waits = vec![false; bodies.len()];
    while let Some(id) = todo.pop() {
        if !std::mem::replace(&mut waits[id.index()], true) {
            todo.extend(&callers[id.index()]);
        }
    }
    waits[BodyId::MAIN.index()] = false;
    waits
}

/// Replaces each call of a procedure that can wait or stop by a copy of it, and drops those procedures.
pub(super) fn inline_waiting_procedures(process: &mut Process) -> Result<Depths, Obstacle> {
    let waits = can_wait(&process.bodies);
    let mut main = std::mem::take(&mut process.bodies[BodyId::MAIN]);
    let mut depths = Depths::of(&main);
    let mut at = 0;
    while at < main.nodes.len() {
        if let Action::Call { procedure, .. } = main.nodes[at].action
            && waits[procedure.index()]
        {
            let (callee, depth) = (&process.bodies[procedure], depths.nodes[at] + 1);
            if depth >= process.bodies.len() {
                return Err(Obstacle::Recursive(callee.name.clone()));
            }
            if main.nodes.len() > MAX_NODES {
                return Err(Obstacle::TooLarge(callee.name.clone()));
            }
            inline(&mut main, NodeId::new(at), callee).ok_or_else(|| Obstacle::Part(callee.name.clone()))?;
            depths.nodes.resize(main.nodes.len(), depth);
            depths.states.resize(main.states.len(), depth);
        }
        at += 1;
    }
    process.bodies[BodyId::MAIN] = main;
    drop_bodies(process, &waits);
    Ok(depths)
}

fn drop_bodies(process: &mut Process, dropped: &[bool]) {
    let (mut renumbered, mut kept) = (Vec::new(), 0);
    for is_dropped in dropped {
        renumbered.push(BodyId::new(kept));
        kept += usize::from(!is_dropped);
    }
    let mut dropped = dropped.iter();
    process.bodies.retain(|_| dropped.next() == Some(&false));
    for node in process.bodies.iter_mut().flat_map(|body| &mut body.nodes) {
        if let Action::Call { procedure, .. } = &mut node.action {
            *procedure = renumbered[procedure.index()];
        }
    }
}

/// Replaces `call` by a copy of `callee`. Gives `None` if an IN/OUT argument is only a part of a variable.
fn inline(main: &mut Body, call: NodeId, callee: &Body) -> Option<()> {
    let Node { place, action } = main.nodes[call].clone();
    let Action::Call { arguments, result, next, .. } = action else { return None };
    let initial = |it: &Variable| Argument::Value(Expr::constant(it.sort, it.initial.clone()));
    let mut given: Vec<_> = callee.variables.iter().map(initial).collect();
    for (parameter, argument) in callee.parameters.iter().zip(arguments) {
        given[parameter.index()] = argument;
    }
    let mut entry = NodeId::new(main.nodes.len() + callee.start.entry.index());
    let (mut variables, mut assignments) = (Vec::new(), Vec::new());
    for (variable, argument) in callee.variables.iter().zip(given) {
        variables.push(match argument {
            Argument::Reference(target) => target.path.is_empty().then_some(target.var)?,
            Argument::Value(value) => {
                let name = format!("{}.{}", callee.name, variable.name);
                let var =
                    Var::Process(VarId::push(&mut main.variables, Variable { name, ..variable.clone() }));
                assignments.push((Target::whole(var), value));
                var
            }
        });
    }
    let mut copy = callee.clone();
    rename(&mut copy, &variables);
    append(main, copy, result, next);
    // Taking the start transition as a branch keeps it from counting as dead code.
    let start = if_ir::Transition { entry, ..callee.start };
    let mut add = |action| NodeId::push(&mut main.nodes, Node { place, action });
    entry = add(Action::Choose { branches: vec![start], informal: false });
    for (target, value) in assignments.into_iter().rev() {
        entry = add(Action::Assign { target, value, next: entry });
    }
    main.nodes[call].action = Action::Join(entry);
    Some(())
}

/// Replaces each local variable by the one at its position.
fn rename(body: &mut Body, variables: &[Var]) {
    let replace = |var: &mut Var| {
        if let Var::Local(id) = *var {
            *var = variables[id.index()];
        }
    };
    for expr in body.expressions_mut() {
        expr.rewrite(&mut |part| {
            if let ExprKind::Variable(var) = &mut part.kind {
                replace(var);
            }
        });
    }
    let inputs = body.states.iter_mut().flat_map(|it| &mut it.inputs);
    inputs.flat_map(|it| it.variables.iter_mut().flatten()).for_each(replace);
    for node in &mut body.nodes {
        match &mut node.action {
            Action::Assign { target, .. } => replace(&mut target.var),
            Action::Call { arguments, result, .. } => {
                let targets = arguments.iter_mut().filter_map(|it| {
                    if let Argument::Reference(target) = it { Some(&mut target.var) } else { None }
                });
                targets.chain(result).for_each(replace);
            }
            _ => {}
        }
    }
}

/// Adds the nodes and states of `copy` to `main`. Each RETURN stores in `result`, and goes on at `next`.
fn append(main: &mut Body, mut copy: Body, result: Option<Var>, next: NodeId) {
    let (first_node, first_state) = (main.nodes.len(), main.states.len());
    let successors = copy.nodes.iter_mut().flat_map(|node| node.action.successors_mut());
    let entries = copy.states.iter_mut().flat_map(|state| state.triggers_mut().map(|(_, it)| &mut it.entry));
    successors.chain(entries).for_each(|id| *id = NodeId::new(first_node + id.index()));
    for mut node in copy.nodes {
        node.action = match (node.action, result) {
            (Action::NextState(state), _) => Action::NextState(StateId::new(first_state + state.index())),
            (Action::Return(Some(value)), Some(var)) => {
                Action::Assign { target: Target::whole(var), value, next }
            }
            (Action::Return(value), _) => Action::Evaluate { checks: value.into_iter().collect(), next },
            (other, _) => other,
        };
        main.nodes.push(node);
    }
    main.states.append(&mut copy.states);
}
