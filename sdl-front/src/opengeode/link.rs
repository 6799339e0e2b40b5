//! Puts each process where its block names it. A process type has no gates, and sees what its instance sees.

use common::Diagnostic;

use super::{define, processes, units};
use crate::ast::{self, DefinitionKind, Expr, Name, Scope, Unit, UnitForm, UnitKind};
use crate::diagnostic::semantics;

pub(super) fn place_processes(outermost: &mut Scope, diagnostics: &mut Vec<Diagnostic>) {
    if !units(outermost).any(|unit| unit.kind == UnitKind::System) {
        return;
    }
    let mut texts = Vec::new();
    take_texts(outermost, true, &mut texts);
    let mut unplaced: Vec<_> = texts.iter().collect();
    for process in processes(outermost) {
        let wanted = match &process.form {
            UnitForm::Instance(of) => Some(&of.base.name),
            UnitForm::Referenced => Some(&process.name.name),
            _ => None,
        };
        if let Some(at) = texts.iter().position(|text| Some(&text.name.name) == wanted) {
            unplaced.retain(|text| !std::ptr::eq(*text, &texts[at]));
            fill(process, texts[at].clone());
        }
        settle(process);
    }
    for text in unplaced {
        let message = format!("no block of the system has the process `{}`", text.name);
        let diagnostic = Diagnostic::new(semantics::UNMATCHED_REFERENCE, text.name.span(), message);
        diagnostics.push(diagnostic.with_help("name only the files of one model"));
    }
}

/// Only the routes say what the process takes and sends, and their ends are told apart only by ENV. So the
/// channels of a system with one process are drawn anew.
pub(super) fn follow_routes(system: &mut Unit) {
    let blocks: Vec<_> = units(&mut system.scope).filter(|it| it.kind == UnitKind::Block).collect();
    let Ok([block]) = <[_; 1]>::try_from(blocks) else { return };
    let agents: Vec<_> = units(&mut block.scope)
        .filter(|it| it.kind != UnitKind::Procedure)
        .map(|it| it.name.name.clone())
        .collect();
    let [process] = &agents[..] else { return };
    let mut channels = Vec::new();
    for definition in &mut block.scope.definitions {
        let DefinitionKind::Channel(route) = &mut definition.kind else { continue };
        let mut outer = route.clone();
        (outer.name, outer.is_route) =
            (Name::new(&format!("outside {}", route.name), route.name.span.after()), false);
        outer.flows.retain(|it| it.from.agent.is_none() || it.to.agent.is_none());
        for (path, agent) in [(route, process), (&mut outer, &block.name.name)] {
            for end in path.flows.iter_mut().flat_map(|it| [&mut it.from, &mut it.to]) {
                end.agent = end.agent.as_ref().map(|it| Name::new(agent.text(), it.name.span).into());
            }
        }
        channels.push(define(definition.span, DefinitionKind::Channel(outer)));
    }
    if !channels.is_empty() {
        block.scope.definitions.retain(|it| !matches!(it.kind, DefinitionKind::Connect(_)));
        system.scope.definitions.retain(|it| !matches!(it.kind, DefinitionKind::Channel(_)));
        system.scope.definitions.append(&mut channels);
    }
}

/// Takes out the processes that stand outermost, and the types that have instances.
fn take_texts(scope: &mut Scope, is_outermost: bool, texts: &mut Vec<Unit>) {
    let has_instance = processes(scope).iter().any(|it| matches!(it.form, UnitForm::Instance(_)));
    for mut definition in std::mem::take(&mut scope.definitions) {
        match definition.kind {
            DefinitionKind::Unit(unit)
                if unit.kind == UnitKind::Process && (is_outermost || unit.is_type && has_instance) =>
            {
                texts.extend(unit.body.is_some().then_some(*unit));
                continue;
            }
            DefinitionKind::Unit(ref mut unit) => take_texts(&mut unit.scope, false, texts),
            _ => {}
        }
        scope.definitions.push(definition);
    }
}

fn fill(process: &mut Unit, text: Unit) {
    let is_instance = matches!(process.form, UnitForm::Instance(_));
    let mut parameters = std::mem::take(&mut process.parameters);
    parameters.retain(|it| text.parameters.iter().all(|own| own.name != it.name));
    let name = if is_instance { process.name.clone() } else { text.name.clone() };
    *process = Unit { name, counts: process.counts.take().or(text.counts.clone()), ..text };
    process.parameters.extend(parameters);
}

/// There is one instance unless the text says otherwise, and TASTE's context parameters are constants from outside.
pub(super) fn settle(process: &mut Unit) {
    let span = process.name.span();
    let one = || Some(Expr::integer(1, span));
    process.is_type = false;
    process.counts.get_or_insert(ast::Counts { initial: one(), maximum: one(), span });
    for ast::Parameter { name, sort, .. } in std::mem::take(&mut process.parameters) {
        let synonym = ast::Synonym { name, sort: Some(sort), value: None };
        process.scope.definitions.push(define(synonym.name.span, DefinitionKind::Synonym(Box::new(synonym))));
    }
}
