//! Puts each process where its block names it. A process type has no gates, and sees what its instance sees.

use super::{define, processes, units};
use crate::ast::{self, DefinitionKind, Expr, Scope, Unit, UnitForm, UnitKind};
use crate::diagnostic::{Diagnostic, semantics};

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
fn settle(process: &mut Unit) {
    let span = process.name.span();
    let one = || Some(Expr::integer(1, span));
    process.is_type = false;
    process.counts.get_or_insert(ast::Counts { initial: one(), maximum: one(), span });
    for ast::Parameter { name, sort, .. } in std::mem::take(&mut process.parameters) {
        let synonym = ast::Synonym { name, sort: Some(sort), value: None };
        process.scope.definitions.push(define(synonym.name.span, DefinitionKind::Synonym(Box::new(synonym))));
    }
}
