//! One process or block as a system of its own, and what a test of it can cover.

use if_ir::{Action, ExprKind, Model, Part, Place, Process, ProcessId, Receiver, Route, RouteId};

/// Every transition and branch, with its process. The others have no instance, since they are outside the unit.
pub fn goals(model: &Model) -> Vec<Option<(&Process, &Part)>> {
    let is_outside = |process: &Process| process.maximum == Some(0);
    model
        .processes
        .iter()
        .flat_map(|it| it.parts.iter().map(move |part| (!is_outside(it)).then_some((it, part))))
        .collect()
}

/// Turns all but the processes of `unit` into its environment. It fails where more than signals cross the border.
pub fn isolate(model: &mut Model, unit: &[ProcessId]) -> Result<(), (Place, String)> {
    check_border(model, unit)?;
    let is_inside = |receiver: &Receiver| matches!(receiver, Receiver::Process(id) if unit.contains(id));
    let (mut incoming, mut created) = (Vec::new(), Vec::new());
    for (_, process) in ProcessId::each(&model.processes).filter(|it| !unit.contains(&it.0)) {
        for node in process.bodies.iter().flat_map(|body| &body.nodes) {
            match &node.action {
                Action::Output { signal, routes, .. } => {
                    incoming.extend(
                        routes.iter().flat_map(|it| &model.routes[*it].receivers).map(|it| (*it, *signal)),
                    );
                }
                Action::Create { process, .. } => created.push(*process),
                _ => {}
            }
        }
    }
    let (exit, mut leaves) = (RouteId::new(model.routes.len()), Vec::new());
    for route in &mut model.routes {
        leaves.push(!route.receivers.iter().all(is_inside));
        route.receivers.retain(is_inside);
    }
    model.routes.push(Route { channels: Vec::new(), receivers: vec![Receiver::Environment] });
    for (at, process) in model.processes.iter_mut().enumerate() {
        let id = ProcessId::new(at);
        for node in process.bodies.iter_mut().flat_map(|body| &mut body.nodes) {
            if let Action::Output { routes, .. } = &mut node.action {
                let is_leaving = unit.contains(&id) && routes.iter().any(|it| leaves[it.index()]);
                routes.retain(|it| !model.routes[*it].receivers.is_empty());
                routes.extend(is_leaving.then_some(exit));
            }
        }
        if !unit.contains(&id) {
            (process.initial, process.maximum, process.from_environment) = (0, Some(0), Vec::new());
            continue;
        }
        process
            .from_environment
            .extend(incoming.iter().filter(|it| it.0 == Receiver::Process(id)).map(|it| it.1));
        process.from_environment.sort_unstable();
        process.from_environment.dedup();
        if process.initial == 0 && created.contains(&id) {
            if !process.main().parameters.is_empty() {
                return Err((
                    process.place,
                    format!("{} gets its parameters from outside the unit", process.name),
                ));
            }
            process.initial = 1;
            process.bodies[if_ir::BodyId::MAIN].variables[if_ir::VarId::PARENT].initial =
                if_ir::Value::Pid(if_ir::Pid::Environment);
        }
    }
    model.runtime.start_order.retain(|id| unit.contains(id));
    Ok(())
}

fn check_border(model: &Model, unit: &[ProcessId]) -> Result<(), (Place, String)> {
    for (id, process) in ProcessId::each(&model.processes) {
        for body in &process.bodies {
            let acts = body.nodes.iter().filter_map(|node| match node.action {
                Action::Create { process, .. } if unit.contains(&id) => {
                    Some((node.place, "creates", process))
                }
                Action::Invoke { process, .. } => Some((node.place, "calls", process)),
                _ => None,
            });
            let reads = body.expressions().filter(|_| unit.contains(&id)).flat_map(|(place, expr)| {
                expr.walk().filter_map(move |it| {
                    if let ExprKind::View(other, _) = it.kind { Some((place, "views", other)) } else { None }
                })
            });
            if let Some((place, verb, other)) =
                acts.chain(reads).find(|it| unit.contains(&it.2) != unit.contains(&id))
            {
                let (own, other) = (&process.name, &model.processes[other].name);
                return Err((
                    place,
                    format!(
                        "{own} {verb} {other} across the border of the unit, which no signal can stand for"
                    ),
                ));
            }
        }
    }
    Ok(())
}
