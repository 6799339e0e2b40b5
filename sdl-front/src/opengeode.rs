//! OpenGEODE's dialect. It has a grammar of its own, and rewrites that leave the common tree.
//!
//! [`read`] gives one model, with its composite states flattened and its process in its place. A model is then
//! either closed by [`Model::stand_alone`], or made part of a larger system.

pub(crate) mod composite;
mod exported;
mod link;
pub mod observer;
mod parser;
pub(crate) mod pid;
mod rename;
pub(crate) mod stop_conditions;
mod tree;

use common::{Diagnostic, FileId, Sources, Span};
use observer::Observer;

use crate::asn1::Packages;
use crate::ast::{
    self, ActionKind, Definition, DefinitionKind, Expr, Identifier, Name, Scope, Unit, UnitKind,
};
use crate::scan::{Cursor, Language};

/// What the files of one model say. The sorts that it names are those of all modules in its ASN.1 files.
#[derive(Clone)]
pub struct Model {
    /// The system with its process defined in place, and whatever else stands outermost.
    pub outermost: Scope,
    /// The headings of the exported procedures. Their bodies are plain procedures of the process,
    /// and an `INPUT` that names one is still as it was written.
    pub exported: Vec<Unit>,
    /// What makes it an observer, if anything does.
    pub observer: Observer,
}

/// Reads the PR files of one model. There is none after an error.
pub fn read(sources: &Sources, files: &[FileId], diagnostics: &mut Vec<Diagnostic>) -> Option<Model> {
    let (mut reader, mut definitions, first) = (parser::Reader::default(), Vec::new(), diagnostics.len());
    for &file in files {
        let mut input = Cursor::new(sources, file, Language::OpenGeode);
        definitions.extend(reader.file(&mut input));
        diagnostics.append(&mut input.diagnostics);
    }
    let mut outermost = Scope { definitions, incomplete: false };
    link::place_processes(&mut outermost, diagnostics);
    let exported = exported::take_headings(&mut outermost);
    let is_sound = !diagnostics[first..].iter().any(Diagnostic::is_error);
    is_sound.then_some(Model { outermost, exported, observer: reader.observer })
}

/// Reads `text`, which begins at `start`, as one expression of this dialect.
pub fn parse_expression(text: &str, start: Span) -> Result<Expr, Vec<Diagnostic>> {
    let mut input = Cursor::over(text, start.file, start.start, Language::OpenGeode);
    let expr = parser::expression(&mut input)
        .and_then(|it| if input.is_at_end() { Ok(it) } else { input.expected("an operator") });
    expr.ok().filter(|_| input.diagnostics.is_empty()).ok_or(input.diagnostics)
}

/// Whether the files follow the grammar, and have one process.
pub(crate) fn is_one_process(sources: &Sources, files: &[FileId]) -> bool {
    let (mut reader, mut outermost) = (parser::Reader::default(), Scope::default());
    for &file in files {
        let mut input = Cursor::new(sources, file, Language::OpenGeode);
        outermost.definitions.extend(reader.file(&mut input));
        if input.diagnostics.iter().any(|it| crate::diagnostic::syntax::CODES.contains(&it.code)) {
            return false;
        }
    }
    processes(&mut outermost).iter().filter(|it| it.body.is_some()).count() == 1
}

impl Model {
    /// The system, unless the files have none.
    pub fn system_mut(&mut self) -> Option<&mut Unit> {
        units(&mut self.outermost).find(|unit| unit.kind == UnitKind::System)
    }

    /// Whether a route leads from its process to the environment.
    pub(crate) fn has_outputs(&mut self) -> bool {
        fn leads_out(scope: &mut Scope) -> bool {
            let is_outward = |it: &ast::Flow| it.to.agent.is_none() && !it.signals.is_empty();
            scope
                .definitions
                .iter()
                .any(|it| matches!(&it.kind, DefinitionKind::Channel(it) if it.flows.iter().any(is_outward)))
                || units(scope).any(|it| leads_out(&mut it.scope))
        }
        leads_out(&mut self.outermost)
    }

    /// Its one process, and what is defined around that apart from the paths.
    pub(crate) fn into_process(mut self) -> Option<(Unit, Vec<Definition>)> {
        let (mut processes, mut around) = (Vec::new(), Vec::new());
        let mut todo = std::mem::take(&mut self.outermost.definitions);
        while let Some(definition) = todo.pop() {
            match definition.kind {
                DefinitionKind::Unit(unit) if unit.kind == UnitKind::Process => {
                    processes.extend(unit.body.is_some().then_some(*unit))
                }
                DefinitionKind::Unit(unit) if unit.kind != UnitKind::Procedure => {
                    todo.extend(unit.scope.definitions)
                }
                DefinitionKind::Channel(_) | DefinitionKind::Connect(_) => {}
                _ => around.push(definition),
            }
        }
        around.reverse();
        let [mut process] = <[Unit; 1]>::try_from(processes).ok()?;
        process.counts = None;
        process.scope.definitions.retain(|it| !matches!(it.kind, DefinitionKind::SignalSet(_)));
        link::settle(&mut process);
        Some((process, around))
    }

    /// The model as a system whose environment plays all other functions.
    pub fn stand_alone(mut self, packages: &Packages, diagnostics: &mut Vec<Diagnostic>) -> Scope {
        let (exported, observer) = (std::mem::take(&mut self.exported), std::mem::take(&mut self.observer));
        if let Some(system) = self.system_mut() {
            let span = system.name.span();
            let mut names: Vec<_> = packages.modules.iter().map(|it| it.1.text()).collect();
            names.sort_unstable();
            names.dedup();
            system.uses = names
                .into_iter()
                .map(|it| ast::Use { package: Name::new(it, span), selection: None, span })
                .collect();
            link::follow_routes(system);
            exported::let_environment_call(system, &exported);
            pid::declare(system, packages);
            observer.stand_alone(system, diagnostics);
        }
        self.outermost
    }
}

fn units(scope: &mut Scope) -> impl Iterator<Item = &mut Unit> {
    scope
        .definitions
        .iter_mut()
        .filter_map(|it| if let DefinitionKind::Unit(unit) = &mut it.kind { Some(&mut **unit) } else { None })
}

/// The processes and process types in a scope and in its systems and blocks.
pub fn processes(scope: &mut Scope) -> Vec<&mut Unit> {
    units(scope)
        .flat_map(|unit| if unit.kind == UnitKind::Process { vec![unit] } else { processes(&mut unit.scope) })
        .collect()
}

pub(crate) fn define(span: Span, kind: DefinitionKind) -> Definition {
    Definition { kind, span }
}

fn variable_of(name: Name, sort: Identifier, initial: Option<Expr>) -> Definition {
    let variable = ast::Variable { name, sort, initial, revealed: false, exported: None };
    define(variable.name.span, DefinitionKind::Variable(Box::new(variable)))
}

pub(crate) fn signal_of(name: Name, sorts: Vec<Identifier>) -> Definition {
    let signal = ast::Signal {
        name,
        context: Vec::new(),
        inherits: None,
        sorts,
        refinement: Vec::new(),
        reverse: false,
    };
    define(signal.name.span, DefinitionKind::Signal(Box::new(signal)))
}

/// A sort that ASN.1 cannot hide.
fn predefined(sort: &str, span: Span) -> Identifier {
    crate::asn1::in_package("Predefined", Name::new(sort, span))
}

fn call_of(procedure: Name, arguments: Vec<Expr>) -> ActionKind {
    let arguments = arguments.into_iter().map(Some).collect();
    ActionKind::Call(Box::new(ast::Call { procedure: procedure.into(), this: false, arguments, to: None }))
}

/// A decision that no text has. Its branches have empty spans, so they are no dead code.
fn decision_of(
    question: Expr,
    answers: Vec<(Expr, Vec<ActionKind>)>,
    otherwise: Option<Vec<ActionKind>>,
) -> ActionKind {
    let span = Span { end: question.span.start, ..question.span };
    let answer = |value: Option<Expr>, actions| ast::Answer {
        condition: value
            .map(|it| ast::RangeCondition { ranges: vec![ast::Range::Open(ast::BinaryOp::Equal, it)], span }),
        transition: ast::Transition::of(span, actions),
        span,
    };
    let answers = answers.into_iter().map(|(value, actions)| answer(Some(value), actions)).collect();
    let otherwise = otherwise.map(|actions| answer(None, actions));
    ActionKind::Decision(Box::new(ast::Decision {
        question: Some(question),
        answers,
        otherwise,
        incomplete: false,
    }))
}
