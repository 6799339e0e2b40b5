//! The block of one function: its process, and what TASTE declares around that.

use common::{Diagnostic, FileId, Sources, Span};
use if_ir::Notation;

use super::view::{Function, Interface, View};
use crate::asn1::Packages;
use crate::ast::{
    self, ActionKind, Assignment, Definition, DefinitionKind, Expr, ExprKind, Mode, Name, Transition, Unit,
    UnitKind,
};
use crate::attachments::Plan;
use crate::diagnostic::taste;
use crate::opengeode::{self, define, pid, signal_of};
use crate::xml::Text;

/// The types of context parameters that are no data.
const DIRECTIVES: [&str; 3] = ["timer", "taste_directive", "simulink_tunable_parameter"];

pub(super) fn block(
    sources: &Sources,
    (view, at): (&View, usize),
    file: FileId,
    (packages, plan): (&Packages, &Plan),
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Unit> {
    let function = &view.functions[at];
    let Some((mut process, mut around)) = opengeode::read(sources, &[file], diagnostics)?.into_process()
    else {
        let message = format!("`{}` does not hold exactly one process", sources.file(file).name());
        diagnostics.push(Diagnostic::new(taste::BAD_FUNCTION, function.name.span, message));
        return None;
    };
    process.name.name = Name::new(function.name.text(), process.name.name.span);
    let mut declared = interfaces(view, at, plan, &mut process);
    declared.extend(services(function.name.span.after()));
    declared.extend(context(function, &mut process, diagnostics));
    // The view has the last word on what it declares.
    let names: Vec<_> = declared.iter().filter_map(name_of).collect();
    around.retain(|it| name_of(it).is_none_or(|name| !names.contains(&name)));
    process
        .scope
        .definitions
        .retain(|it| !is_open(it) || name_of(it).is_none_or(|name| !names.contains(&name)));
    pid::declare_names(&mut process, packages);
    // These see the process's own `sender`.
    let (inner, outer): (Vec<_>, Vec<_>) =
        declared.into_iter().partition(|it| name_of(it).is_some_and(|it| it.key() == GET_SENDER));
    if process.scope.definitions.iter().filter_map(name_of).all(|it| it.key() != GET_SENDER) {
        process.scope.definitions.extend(inner);
    }
    let mut block = Unit::new(UnitKind::Block, function.name.clone().into(), function.name.span);
    block.scope.definitions = [outer, around, vec![super::definition(process)]].concat();
    Some(block)
}

const GET_SENDER: &str = "get_sender";

fn name_of(definition: &Definition) -> Option<&Name> {
    match &definition.kind {
        DefinitionKind::Signal(it) => Some(&it.name),
        DefinitionKind::Synonym(it) => Some(&it.name),
        DefinitionKind::Unit(it) => Some(&it.name.name),
        _ => None,
    }
}

/// Whether a definition leaves its meaning to the outside.
fn is_open(definition: &Definition) -> bool {
    match &definition.kind {
        DefinitionKind::Synonym(it) => it.value.is_none(),
        DefinitionKind::Unit(it) => it.body.is_none(),
        _ => false,
    }
}

/// The signal by which the environment calls a synchronous interface. No text can spell it.
pub(crate) fn call_signal(interface: &Name) -> Name {
    Name::new(&format!("{interface} "), interface.span)
}

fn interfaces(view: &View, at: usize, plan: &Plan, process: &mut Unit) -> Vec<Definition> {
    let (function, mut all, mut taken) = (&view.functions[at], Vec::new(), Vec::new());
    let inputs = |it: &Interface| {
        it.parameters.iter().filter(|it| !it.is_output).map(|it| it.sort.clone().into()).collect()
    };
    for interface in &function.provided {
        let name = &interface.name;
        if interface.is_synchronous() {
            // A state may have an input for what follows the call.
            all.extend([
                signal_of(name.clone(), Vec::new()),
                signal_of(call_signal(name), inputs(interface)),
            ]);
        } else {
            all.push(signal_of(name.clone(), inputs(interface)));
            taken.push(ast::SignalItem { name: name.clone().into(), kind: ast::SignalItemKind::Plain });
        }
    }
    for (position, interface) in function.required.iter().enumerate() {
        let name = &interface.name;
        if interface.is_call() {
            let has_values = |it| plan.subtype(&View::subtype_name(&function.name, name, it)).is_some();
            let is_inner = view.targets((at, position)).any(|it| view.functions[it.0].is_sdl())
                || interface.parameters.iter().any(|it| it.is_output && has_values(&it.name));
            let parameters = interface.parameters.iter().map(|it| {
                let mode = if it.is_output { Mode::InOut } else { Mode::In };
                ast::Parameter { mode, name: it.name.clone(), sort: it.sort.clone().into() }
            });
            // Lowering writes the body of one that leads to another function in SDL.
            all.push(procedure(name.clone(), parameters.collect(), is_inner.then(Vec::new)));
        } else if function.provided.iter().all(|it| it.name != *name) {
            all.push(signal_of(name.clone(), inputs(interface)));
        }
    }
    process.scope.definitions.push(define(function.name.span, DefinitionKind::SignalSet(taken)));
    all
}

fn procedure(name: Name, parameters: Vec<ast::Parameter>, actions: Option<Vec<ActionKind>>) -> Definition {
    let span = name.span.after();
    let body = actions.map(|actions| {
        let transition = Transition::of(span, actions.into_iter().chain([ActionKind::Return(None)]));
        ast::Body {
            start: Some(ast::Start { virtuality: None, transition, span }),
            span,
            ..ast::Body::default()
        }
    });
    super::definition(Unit { parameters, body, ..Unit::new(UnitKind::Procedure, name.into(), span) })
}

/// The procedures that TASTE's run-time offers to every function. Nothing is encoded here, so that never fails.
fn services(span: Span) -> [Definition; 2] {
    let name = |text| Name::new(text, span);
    let no_error = Expr { kind: ExprKind::Choice(name("noerror"), Box::new(Expr::integer(0, span))), span };
    [(GET_SENDER, "PID", Expr::name(name("sender"))), ("get_last_error", "T_Runtime_Error", no_error)].map(
        |(own, sort, value)| {
            let answer =
                ast::Parameter { mode: Mode::Out, name: name("the answer"), sort: name(sort).into() };
            let assignment = Assignment { target: Expr::name(answer.name.clone()), value };
            procedure(name(own), vec![answer], Some(vec![ActionKind::Assign(assignment)]))
        },
    )
}

/// Each context parameter by its own name, and all as the fields of `function_ctxt`.
fn context(function: &Function, process: &mut Unit, diagnostics: &mut Vec<Diagnostic>) -> Vec<Definition> {
    let synonym = |name: Name, sort: Name, value| {
        let synonym = ast::Synonym { name, sort: Some(sort.into()), value: Some(value) };
        define(synonym.name.span, DefinitionKind::Synonym(Box::new(synonym)))
    };
    let (mut all, mut fields, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (name, sort, value) in &function.context {
        let is_declared = |it: &Definition| matches!(&it.kind, DefinitionKind::Timer(it) if it.name == *name);
        if sort.key() == "timer" && !process.scope.definitions.iter().any(is_declared) {
            let timer = ast::Timer { name: name.clone(), sorts: Vec::new(), duration: None };
            process.scope.definitions.push(define(name.span, DefinitionKind::Timer(timer)));
        }
        if DIRECTIVES.contains(&sort.key()) {
            continue;
        }
        match opengeode::parse_expression(&in_sdl(value), value.span) {
            Ok(value) => {
                all.push(synonym(name.clone(), sort.clone(), value));
                fields.push(ast::Field { name: name.clone(), sort: sort.clone().into() });
                values.push((Some(name.clone()), Expr::name(name.clone())));
            }
            Err(faults) => {
                diagnostics.extend(faults.into_iter().map(|it| Diagnostic { span: value.span, ..it }))
            }
        }
    }
    if fields.is_empty() {
        return all;
    }
    let span = function.name.span.after();
    let sort = Name::new(&format!("Context_{}", function.text_name()), span);
    let asn1 =
        ast::Asn1Sort { notation: Some(Notation::Sequence), numbers: Vec::new(), defaults: Vec::new() };
    let extension = Some(ast::Extension::Struct(fields));
    let properties = ast::Properties { extension, asn1: Some(Box::new(asn1)), ..ast::Properties::default() };
    let newtype = ast::Newtype { name: sort.clone(), context: Vec::new(), properties, constants: None };
    all.push(define(span, DefinitionKind::Newtype(Box::new(newtype))));
    let value = Expr { kind: ExprKind::Braces(values), span };
    for owner in [&function.name].into_iter().chain(&function.instance_of) {
        all.push(synonym(Name::new(&format!("{owner}_ctxt"), span), sort.clone(), value.clone()));
    }
    all
}

/// A value in ASN.1's notation, with the hyphens in its names as SDL spells them.
fn in_sdl(value: &Text) -> String {
    let (mut is_quoted, mut in_name) = (false, false);
    let mut previous = ' ';
    let spelt = value.value.chars().map(|it| {
        is_quoted ^= it == '"';
        let begins = it.is_ascii_alphabetic() && !previous.is_ascii_alphanumeric();
        in_name = !is_quoted && (begins || in_name && (it.is_ascii_alphanumeric() || it == '-'));
        previous = it;
        if in_name && it == '-' { '_' } else { it }
    });
    spelt.collect()
}
