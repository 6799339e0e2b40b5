//! Procedure calls, as actions and within expressions.

use std::sync::Arc;

use common::Span;
use if_ir::{Action, Argument, BodyId, Expr, ExprKind, ExternalId, Op, Selector, Target, Var};

use super::communication::destination;
use super::procedure::{Callee, Code, Signature};
use crate::ast::{self, Call, Identifier};
use crate::diagnostic::semantics;
use crate::lower::data::TypeId;
use crate::lower::expression::Use;
use crate::lower::names::{Entity, Space};
use crate::lower::{Lowerer, all};

/// Where a call stands, and so whether its result is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lower) enum CallAs {
    Action,
    Expression,
}

/// The call that `procedure(operands)` in an expression stands for.
pub(in crate::lower) fn plain_call(procedure: &Identifier, operands: &[ast::Expr]) -> Call {
    let arguments = operands.iter().cloned().map(Some).collect();
    Call { procedure: procedure.clone(), this: false, arguments, to: None }
}

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn is_procedure(&mut self, id: &Identifier) -> bool {
        let scope = self.frame.scope;
        self.find(scope, Space::Procedure, id)
            .or_else(|| self.find(scope, Space::RemoteProcedure, id))
            .is_some()
    }

    pub(in crate::lower) fn no_result<T>(&mut self, call: &Call, span: Span) -> Option<T> {
        self.fail(semantics::SORT_MISMATCH, span, format!("`{}` returns no value", call.procedure))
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
            Some(Entity::Remote(id)) => {
                Some(Arc::new(Callee { signature: self.remote_signature(id)?, code: Code::Remote(id) }))
            }
            Some(_) => None,
            None if call.to.is_some() => self.unknown(&[Space::RemoteProcedure], "remote procedure", id),
            None => self.unknown(&[Space::Procedure, Space::RemoteProcedure], "procedure", id),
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
        self.call(call, span, CallAs::Action).map(drop)
    }

    fn assertion(&mut self, call: &Call, span: Span) -> Option<()> {
        let (condition, message) = match &call.arguments[..] {
            [Some(condition)] => (condition, format!("the assertion `{}` fails", self.quote(condition.span))),
            [Some(condition), Some(ast::Expr { kind: ast::ExprKind::String(_, text), .. })] => {
                (condition, text.value.to_string())
            }
            _ => {
                let message = "`assert` takes a condition, and perhaps a string";
                return self.fail(semantics::ARGUMENT_COUNT, span, message);
            }
        };
        let condition = self.value(condition, TypeId::BOOLEAN)?;
        self.emit(span, |next| Action::Assert { condition, message, next });
        Some(())
    }

    /// Appends a call. The inner `None` says that it has no result, or that this is not used.
    pub(in crate::lower) fn call(&mut self, call: &Call, span: Span, role: CallAs) -> Option<Option<Expr>> {
        if self.rules.asn1_expressions {
            return self.asn1_call(call, span, role);
        }
        let Some(callee) = self.callee(call) else {
            self.check_anyway(call.arguments.iter().flatten());
            return None;
        };
        let mut usage = self.use_before(destination(call.to.as_ref()), Use::AtOnce);
        if matches!(callee.code, Code::External(_)) {
            usage = Use::Later;
        }
        let arguments = self.call_arguments(call, &callee.signature, usage)?;
        match callee.code {
            Code::Remote(remote) => self.call_remote(remote, arguments, call.to.as_ref(), span),
            _ => self.call_local(&callee, arguments, role, span),
        }
    }

    fn call_arguments(&mut self, call: &Call, signature: &Signature, usage: Use) -> Option<Vec<Argument>> {
        let (name, parameters) = (&call.procedure, &signature.parameters);
        let sorts: Vec<_> = parameters.iter().map(|it| it.sort).collect();
        let arguments = self.match_arguments(name, &call.arguments, &sorts)?;
        let uses = self.uses(arguments.iter().map(|(expr, _)| *expr), usage);
        all(arguments.into_iter().enumerate().map(|(at, (expr, sort))| match expr {
            _ if !parameters[at].is_in_out => self.argument(expr, sort, uses[at]).map(Argument::Value),
            Some(variable) => self.reference(variable, sort, uses[at]).map(Argument::Reference),
            None => {
                let message = format!("parameter {} of `{name}` is IN/OUT, so it needs a variable", at + 1);
                self.fail(semantics::ARGUMENT_COUNT, name.span(), message)
            }
        }))
    }

    /// Calls a procedure that is not remote.
    pub(super) fn call_local(
        &mut self,
        callee: &Callee,
        mut arguments: Vec<Argument>,
        role: CallAs,
        span: Span,
    ) -> Option<Option<Expr>> {
        let (procedure, around) = match &callee.code {
            Code::Body(procedure, around) => (*procedure, around),
            Code::External(external) => return self.call_external(*external, arguments, role, span),
            Code::Remote(_) => return None,
        };
        for &id in around {
            let (var, _) = self.variable(id, span)?;
            arguments.push(Argument::Reference(Target::whole(var)));
        }
        let result = callee.signature.result.filter(|_| role == CallAs::Expression);
        Some(self.emit_call(procedure, arguments, result, span))
    }

    pub(super) fn emit_call(
        &mut self,
        procedure: BodyId,
        arguments: Vec<Argument>,
        result: Option<TypeId>,
        span: Span,
    ) -> Option<Expr> {
        let result = result.and_then(|sort| self.sort(sort)).map(|sort| (sort, self.temporary(sort, span)));
        let variable = result.map(|(_, var)| var);
        self.emit(span, |next| Action::Call { procedure, arguments, result: variable, next });
        result.map(|(sort, var)| Expr::variable(sort, var))
    }

    /// Each result of external code is a function of the arguments as they were before the call.
    fn call_external(
        &mut self,
        id: ExternalId,
        arguments: Vec<Argument>,
        role: CallAs,
        span: Span,
    ) -> Option<Option<Expr>> {
        let operands = all(arguments.iter().map(|argument| match argument {
            Argument::Value(value) => Some(value.clone()),
            Argument::Reference(target) => {
                let kept = self.read(target).map(|value| self.keep(value, span))?;
                if let ExprKind::Variable(var) = kept.kind {
                    self.note_argument_copy(var);
                }
                Some(kept)
            }
        }))?;
        let external = self.model.externals[id].clone();
        let output = |sort, at| Expr { sort, kind: ExprKind::External(id, at), operands: operands.clone() };
        let sort = external.result.filter(|_| role == CallAs::Expression);
        let result = sort.map(|sort| self.keep(output(sort, None), span));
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
