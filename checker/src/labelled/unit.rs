//! One process or block as a system of its own, and what a test of it can cover.

use if_ir::{
    Action, BodyId, ExprKind, Model, Part, Pid, Place, Process, ProcessId, Receiver, Route, RouteId, Value,
    VarId,
};

/// Every transition and branch, with its process; `None` for those of a process outside the unit.
pub fn goals(model: &Model) -> Vec<Option<(&Process, &Part)>> {
    let parts = model.processes.iter().flat_map(|process| process.parts.iter().map(move |it| (process, it)));
    parts.map(|(process, part)| (process.maximum != Some(0)).then_some((process, part))).collect()
}

/// Turns all but the processes of `unit` into its environment. It fails where more than signals cross the border.
pub fn isolate(model: &mut Model, unit: &[ProcessId]) -> Result<(), (Place, String)> {
    check_border(model, unit)?;
    let is_inside = |receiver: &Receiver| matches!(receiver, Receiver::Process(id) if unit.contains(id));
    let (mut incoming, mut created) = (Vec::new(), Vec::new());
    for (_, process) in ProcessId::each(&model.processes).filter(|(id, _)| !unit.contains(id)) {
        for node in process.bodies.iter().flat_map(|body| &body.nodes) {
            match &node.action {
                Action::Output { signal, routes, .. } => {
                    let receivers = routes.iter().flat_map(|it| &model.routes[*it].receivers);
                    incoming.extend(receivers.map(|receiver| (*receiver, *signal)));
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
                if is_leaving {
                    routes.push(exit);
                }
            }
        }
        if !unit.contains(&id) {
            (process.initial, process.maximum, process.from_environment) = (0, Some(0), Vec::new());
            continue;
        }
        let own = incoming.iter().filter(|(receiver, _)| *receiver == Receiver::Process(id));
        process.from_environment.extend(own.map(|(_, signal)| signal));
        process.from_environment.sort_unstable();
        process.from_environment.dedup();
        if process.initial == 0 && created.contains(&id) {
            if !process.main().parameters.is_empty() {
                let message = format!("{} gets its parameters from outside the unit", process.name);
                return Err((process.place, message));
            }
            process.initial = 1;
            process.bodies[BodyId::MAIN].variables[VarId::PARENT].initial = Value::Pid(Pid::Environment);
        }
    }
    model.runtime.start_order.retain(|id| unit.contains(id));
    Ok(())
}

fn check_border(model: &Model, unit: &[ProcessId]) -> Result<(), (Place, String)> {
    for (id, process) in ProcessId::each(&model.processes) {
        let is_inside = unit.contains(&id);
        let check = |place: Place, verb: &str, other: ProcessId| {
            if unit.contains(&other) == is_inside {
                return Ok(());
            }
            let what = format!("{} {verb} {}", process.name, model.processes[other].name);
            Err((place, format!("{what} across the border of the unit, which no signal can stand for")))
        };
        for body in &process.bodies {
            for node in &body.nodes {
                match node.action {
                    Action::Create { process, .. } if is_inside => check(node.place, "creates", process)?,
                    Action::Invoke { process, .. } => check(node.place, "calls", process)?,
                    _ => {}
                }
            }
            for (place, expr) in body.expressions().filter(|_| is_inside) {
                for part in expr.walk() {
                    if let ExprKind::View(other, _) = part.kind {
                        check(place, "views", other)?;
                    }
                }
            }
        }
    }
    Ok(())
}
