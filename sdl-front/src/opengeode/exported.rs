//! Exported procedures, which other functions call between two transitions of the process.

use super::{call_of, define, processes, signal_of, units, variable_of};
use crate::ast::{
    self, ActionKind, Body, DefinitionKind, Expr, Mode, Name, Scope, SignalItem, SignalItemKind, State,
    Stimulus, Transition, Trigger, TriggerKind, Unit, UnitForm, UnitKind,
};

/// Takes out the references to exported procedures, and leaves their bodies as plain procedures.
pub(super) fn take_headings(scope: &mut Scope) -> Vec<Unit> {
    let mut headings: Vec<Unit> = Vec::new();
    for unit in units(scope) {
        let is_exported = unit.exported.take().is_some();
        if unit.kind == UnitKind::Procedure && (is_exported || matches!(unit.form, UnitForm::Referenced)) {
            headings.push(Unit { body: None, scope: Scope::default(), ..unit.clone() });
        }
        for inner in take_headings(&mut unit.scope) {
            if headings.iter().all(|known| known.name.name != inner.name.name) {
                headings.push(inner);
            }
        }
    }
    scope.definitions.retain(|it| {
        !matches!(&it.kind, DefinitionKind::Unit(unit) if unit.kind == UnitKind::Procedure && matches!(unit.form, UnitForm::Referenced))
    });
    let mut seen = rustc_hash::FxHashSet::default();
    headings.retain(|heading| seen.insert(heading.name.name.clone()));
    headings
}

/// Makes each call a signal from the environment, which every state takes.
pub(super) fn let_environment_call(system: &mut Unit, headings: &[Unit]) {
    for heading in headings {
        let name = &heading.name.name;
        let mut parameters = heading.parameters.clone();
        for process in processes(&mut system.scope) {
            // TASTE's heading has IN/OUT where the body has OUT.
            let own = units(&mut process.scope).find(|it| it.name.name == *name);
            parameters = own.map_or(parameters, |it| it.parameters.clone());
            serve(process, name, &parameters);
        }
        let sorts = parameters.into_iter().filter(|it| it.mode != Mode::Out).map(|it| it.sort).collect();
        system.scope.definitions.push(signal_of(name.clone(), sorts));
        lead_inward(system, name);
    }
}

fn item(name: &Name) -> SignalItem {
    SignalItem { name: name.clone().into(), kind: SignalItemKind::Plain }
}

fn serve(process: &mut Unit, name: &Name, parameters: &[ast::Parameter]) {
    let Some(body) = &mut process.body else { return };
    let span = name.span.after();
    let holder = |parameter: &ast::Parameter| Name::new(&format!("{name}.{}", parameter.name), span);
    process
        .scope
        .definitions
        .extend(parameters.iter().map(|it| variable_of(holder(it), it.sort.clone(), None)));
    let call = call_of(name.clone(), parameters.iter().map(|it| Expr::name(holder(it))).collect());
    let variables =
        parameters.iter().filter(|it| it.mode != Mode::Out).map(|it| Some(Expr::name(holder(it)))).collect();
    let stimulus = Stimulus { signal: item(name), variables, span };
    let input = |then| Trigger {
        kind: TriggerKind::Input(vec![stimulus.clone()]),
        virtuality: None,
        provided: None,
        transition: Transition::of(name.span, [call.clone(), then]),
        span,
    };
    let mut others = state_names(body);
    for (part, state) in body.states.iter_mut().enumerate() {
        let Some(written) = state.triggers.iter_mut().find(|it| names(it, name)) else { continue };
        others.retain(|it| state.names.contains(it) == state.asterisk);
        let TriggerKind::Input(list) = &mut written.kind else { continue };
        if list.len() == 1 {
            list[0] = stimulus.clone();
            written.transition.prepend(name.span, [call.clone()]);
        } else {
            let label = Name::new(&format!("after {name} {part}"), span);
            list.retain(|it| it.signal.name.name != *name);
            written.transition.prepend(span, [ActionKind::Label(label.clone())]);
            let provided = written.provided.clone();
            state.triggers.push(Trigger { provided, ..input(ActionKind::Join(label)) });
        }
    }
    if !others.is_empty() {
        body.states.push(State {
            names: others,
            asterisk: false,
            triggers: vec![input(ActionKind::NextState(None))],
            span,
        });
    }
}

fn names(trigger: &Trigger, name: &Name) -> bool {
    matches!(&trigger.kind, TriggerKind::Input(list) if list.iter().any(|it| it.signal.name.name == *name))
}

fn state_names(body: &Body) -> Vec<Name> {
    let mut seen = rustc_hash::FxHashSet::default();
    body.states
        .iter()
        .filter(|it| !it.asterisk)
        .flat_map(|it| &it.names)
        .filter(|it| seen.insert(*it))
        .cloned()
        .collect()
}

/// Adds a path for `signal` from the environment of `unit` to each process in it.
fn lead_inward(unit: &mut Unit, signal: &Name) {
    let span = signal.span;
    let path_to = |agent: &Unit| Name::new(&format!("{signal} to {:?} {}", agent.kind, agent.name), span);
    let (outer, mut added) = (path_to(unit), Vec::new());
    for inner in units(&mut unit.scope).filter(|it| it.kind != UnitKind::Procedure) {
        let (name, end) = (path_to(inner), |agent| ast::Endpoint { agent, gate: None, span });
        let flows = vec![ast::Flow {
            from: end(None),
            to: end(Some(inner.name.clone())),
            signals: vec![item(signal)],
            span,
        }];
        if unit.kind == UnitKind::Block {
            added.push(DefinitionKind::Connect(ast::Connect {
                outer: vec![outer.clone().into()],
                inner: vec![name.clone().into()],
            }));
        }
        let is_route = inner.kind == UnitKind::Process;
        added.push(DefinitionKind::Channel(Box::new(ast::Channel {
            name,
            is_route,
            no_delay: false,
            flows,
            substructure: None,
            incomplete: false,
        })));
        if !is_route {
            lead_inward(inner, signal);
        }
    }
    unit.scope.definitions.extend(added.into_iter().map(|kind| define(span, kind)));
}
