//! Procedure calls, as actions and within expressions.

use std::sync::Arc;

use common::Span;
use if_ir::{Action, Argument, BodyId, Expr, ExprKind, ExternalId, Op, Selector, Target, Var};

use super::procedure::{Callee, Code, Signature};
use crate::ast::{self, Call, Identifier};
use crate::diagnostic::semantics;
use crate::lower::data::TypeId;
use crate::lower::names::{Entity, Space};
use crate::lower::{Lowerer, all};

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn is_procedure(&mut self, id: &Identifier) -> bool {
        [Space::Procedure, Space::RemoteProcedure]
            .into_iter()
            .any(|space| self.find(self.frame.scope, space, id).is_some())
    }

    pub(in crate::lower) fn callee(&mut self, call: &Call) -> Option<Arc<Callee>> {
        let (scope, id) = (self.frame.scope, &call.procedure);
        if let Some(unit) = self.frame.unit.filter(|_| call.this) {
            return self.procedure(unit);
        }
        if call.to.is_none() && self.find(scope, Space::Procedure, id).is_some() {
            let unit = self.unit_named(scope, Space::Procedure, id)?;
            return self.procedure(unit);
        }
        match self.find(scope, Space::RemoteProcedure, id) {
            Some(Entity::Remote(remote)) => Some(Arc::new(Callee {
                signature: self.remote_signature(remote)?,
                code: Code::Remote(remote),
            })),
            Some(_) => None,
            None if call.to.is_some() => {
                self.unknown(scope, &[Space::RemoteProcedure], "remote procedure", id)
            }
            None => self.unknown(scope, &[Space::Procedure, Space::RemoteProcedure], "procedure", id),
        }
    }

    pub(super) fn call_action(&mut self, call: &Call, span: Span) -> Option<()> {
        self.needs_process(span, "a procedure call")?;
        if call.procedure.name.key() == "assert" && !self.is_procedure(&call.procedure) {
            return self.assertion(call, span);
        }
        if self.rules.predefined_procedures
            && let Some(lowered) = self.predefined_call(call, span)
        {
            return lowered;
        }
        self.call(call, span, false).map(drop)
    }

    fn assertion(&mut self, call: &Call, span: Span) -> Option<()> {
        let (condition, message) = match &call.arguments[..] {
            [Some(condition)] => (condition, format!("the assertion `{}` fails", self.quote(condition.span))),
            [Some(condition), Some(ast::Expr { kind: ast::ExprKind::String(_, text), .. })] => {
                (condition, text.value.to_string())
            }
            _ => {
                return self.fail(
                    semantics::ARGUMENT_COUNT,
                    span,
                    "`assert` takes a condition, and perhaps a string",
                );
            }
        };
        let condition = self.value(condition, TypeId::BOOLEAN)?;
        self.emit(span, |next| Action::Assert { condition, message, next });
        Some(())
    }

    /// Appends a call. Gives its result if there is one and it is `wanted`.
    pub(in crate::lower) fn call(&mut self, call: &Call, span: Span, wanted: bool) -> Option<Option<Expr>> {
        if self.rules.asn1_expressions {
            return self.asn1_call(call, span, wanted);
        }
        let Some(callee) = self.callee(call) else {
            self.check_anyway(call.arguments.iter().flatten());
            return None;
        };
        let call_follows = matches!(&call.to, Some(ast::Destination::Expr(to)) if self.calls(to));
        let is_external = matches!(callee.code, Code::External(_));
        let arguments = self.call_arguments(call, &callee.signature, call_follows || is_external)?;
        let result = callee.signature.result.filter(|_| wanted);
        match callee.code {
            Code::Body(..) => self.call_body(&callee, arguments, result, span),
            Code::External(external) => self.call_external(external, arguments, wanted, span),
            Code::Remote(remote) => self.call_remote(remote, arguments, call.to.as_ref(), span),
        }
    }

    fn call_arguments(
        &mut self,
        call: &Call,
        signature: &Signature,
        call_follows: bool,
    ) -> Option<Vec<Argument>> {
        let sorts: Vec<_> = signature.parameters.iter().map(|it| it.0).collect();
        let arguments = self.match_arguments(&call.procedure, &call.arguments, &sorts)?;
        let last_call = arguments.iter().rposition(|it| it.0.is_some_and(|expr| self.calls(expr)));
        all(arguments.into_iter().zip(&signature.parameters).enumerate().map(
            |(at, (argument, parameter))| {
                let call_follows = call_follows || Some(at) < last_call;
                match (argument, parameter.1) {
                    (_, false) => self.values(&[argument], call_follows)?.pop().map(Argument::Value),
                    ((Some(variable), sort), true) => {
                        self.reference(variable, sort, call_follows).map(Argument::Reference)
                    }
                    ((None, _), true) => {
                        let message = format!(
                            "parameter {} of `{}` is IN/OUT, so it needs a variable",
                            at + 1,
                            call.procedure
                        );
                        self.fail(semantics::ARGUMENT_COUNT, call.procedure.span(), message)
                    }
                }
            },
        ))
    }

    pub(super) fn call_body(
        &mut self,
        callee: &Callee,
        mut arguments: Vec<Argument>,
        result: Option<TypeId>,
        span: Span,
    ) -> Option<Option<Expr>> {
        let Code::Body(procedure, around) = &callee.code else { return None };
        for &id in around {
            arguments.push(Argument::Reference(Target::whole(self.variable(id, span)?.0)));
        }
        Some(self.emit_call(*procedure, arguments, result, span))
    }

    pub(super) fn emit_call(
        &mut self,
        procedure: BodyId,
        arguments: Vec<Argument>,
        result: Option<TypeId>,
        span: Span,
    ) -> Option<Expr> {
        let result = result.and_then(|sort| self.sort(sort)).map(|sort| (sort, self.temporary(sort, span)));
        self.emit(span, |next| Action::Call { procedure, arguments, result: result.map(|it| it.1), next });
        result.map(|(sort, var)| Expr::variable(sort, var))
    }

    /// Each result of external code is a function of the arguments as they were before the call.
    pub(super) fn call_external(
        &mut self,
        id: ExternalId,
        arguments: Vec<Argument>,
        wanted: bool,
        span: Span,
    ) -> Option<Option<Expr>> {
        let operands = all(arguments.iter().map(|argument| match argument {
            Argument::Value(value) => Some(value.clone()),
            Argument::Reference(target) => {
                let kept = self.read(target).map(|value| self.keep(value, span))?;
                if let ExprKind::Variable(var) = kept.kind {
                    self.note_stand_in(var);
                }
                Some(kept)
            }
        }))?;
        let external = self.model.externals[id].clone();
        let output = |sort, at| Expr { sort, kind: ExprKind::External(id, at), operands: operands.clone() };
        let result = external.result.filter(|_| wanted).map(|sort| self.keep(output(sort, None), span));
        for ((at, argument), (sort, _)) in (0..).zip(arguments).zip(external.parameters) {
            if let Argument::Reference(target) = argument {
                self.assign(span, target, output(sort, Some(at)));
            }
        }
        Some(result)
    }

    /// The present value of a target.
    pub(super) fn read(&self, target: &Target) -> Option<Expr> {
        let (body, id) = match target.var {
            Var::Process(id) if self.frame.body_id != BodyId::MAIN => {
                (self.model.processes[self.process_id()].main(), id)
            }
            Var::Process(id) | Var::Local(id) => (&self.frame.body, id),
        };
        let whole = Expr::variable(body.variables.get(id.index())?.sort, target.var);
        target.path.iter().try_fold(whole, |whole, selector| {
            let (field, op, index) = match selector {
                Selector::Field(at) => (Some(*at), Op::Field(*at), None),
                Selector::Index(index) => (None, Op::Index, Some(index.clone())),
            };
            let sort = self.model.sorts.part_sort(whole.sort, field)?;
            Some(Expr::apply(sort, op, [whole].into_iter().chain(index).collect()))
        })
    }
}
