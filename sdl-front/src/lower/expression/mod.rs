//! Expressions.
//!
//! Literals and operators are overloaded, so an expression is read in two passes. The first goes up
//! and finds each way to read a [`Term`], with its sort. The second comes down with the sort that
//! the context needs, takes the cheapest reading, and builds the model's expression.

mod build;
mod fold;
mod operator;
mod parts;
mod target;
mod term;
mod variants;

use common::Span;
use if_ir::{Expr, Value};

use super::data::TypeId;
use super::{Lowerer, all, counted};
use crate::ast::{self, ExprKind};
use crate::diagnostic::semantics;
pub(super) use fold::fits;
pub(super) use term::{Reading, Term};

/// An argument that may be left out, and the sort that it must have.
pub(super) type Argument<'e> = (Option<&'e ast::Expr>, TypeId);

impl<'a> Lowerer<'a> {
    /// An expression of this sort, with the check of its range.
    pub(super) fn value(&mut self, expr: &ast::Expr, sort: TypeId) -> Option<Expr> {
        let value = self.unchecked_value(expr, sort)?;
        self.narrow(value, sort, expr.span)
    }

    /// An expression of this sort, whatever its range.
    pub(super) fn unchecked_value(&mut self, expr: &ast::Expr, sort: TypeId) -> Option<Expr> {
        if self.is_asn1(expr) {
            return self.asn1_value(expr, sort);
        }
        let term = self.term(expr);
        self.build(&term, sort)
    }

    /// An expression of the given sort, or else of the one that it has by itself.
    pub(super) fn value_of_any_sort(
        &mut self,
        expr: &ast::Expr,
        sort: Option<TypeId>,
    ) -> Option<(Expr, TypeId)> {
        if let Some(sort) = sort {
            return Some((self.value(expr, sort)?, sort));
        }
        if self.is_asn1(expr) {
            return self.asn1_value_of_any_sort(expr);
        }
        let term = self.term(expr);
        let sort = self.natural_sort(&term, &[])?;
        Some((self.build(&term, sort)?, sort))
    }

    /// The value of an expression that must be known beforehand.
    pub(super) fn constant(&mut self, expr: &ast::Expr, sort: TypeId) -> Option<Value> {
        let value = self.value(expr, sort)?;
        self.evaluated(value, expr.span)
    }

    pub(super) fn evaluated(&mut self, value: Expr, span: Span) -> Option<Value> {
        match value.kind {
            if_ir::ExprKind::Constant(value) => Some(value),
            _ => {
                self.fail(semantics::NOT_CONSTANT, span, "this value must be known before the system starts")
            }
        }
    }

    /// Whether the expression can be read as one of this sort.
    pub(super) fn can_be(&mut self, expr: &ast::Expr, sort: TypeId) -> bool {
        let term = self.term(expr);
        self.form(sort).is_none_or(|root| self.cost(&term, root).is_some())
    }

    /// Reports what is wrong within expressions whose context is faulty.
    pub(super) fn check_anyway<'e>(&mut self, exprs: impl IntoIterator<Item = &'e ast::Expr>) {
        for expr in exprs {
            if !self.is_asn1(expr) {
                self.term(expr);
            }
        }
    }

    /// The value of an argument that is left out.
    pub(super) fn undefined(&mut self, sort: TypeId) -> Option<Expr> {
        Some(Expr::constant(self.sort(sort)?, Value::Undefined))
    }

    /// Pairs arguments with the sorts of the parameters. Those at the end may be left out.
    pub(super) fn match_arguments<'e>(
        &mut self,
        name: &ast::Identifier,
        arguments: &'e [Option<ast::Expr>],
        sorts: &[TypeId],
    ) -> Option<Vec<Argument<'e>>> {
        if arguments.iter().skip(sorts.len()).any(Option::is_some) {
            self.check_anyway(arguments.iter().flatten());
            return self.wrong_count(name, sorts.len(), arguments.len());
        }
        Some(
            sorts
                .iter()
                .enumerate()
                .map(|(at, &sort)| (arguments.get(at).and_then(Option::as_ref), sort))
                .collect(),
        )
    }

    pub(super) fn wrong_count<T>(
        &mut self,
        name: &ast::Identifier,
        expected: usize,
        given: usize,
    ) -> Option<T> {
        let message = format!("`{name}` takes {}, not {given}", counted(expected, "value"));
        self.fail(semantics::ARGUMENT_COUNT, name.span(), message)
    }

    /// Evaluates arguments from left to right. Those before a procedure call are kept from its effects.
    pub(super) fn values(&mut self, arguments: &[Argument], call_follows: bool) -> Option<Vec<Expr>> {
        let last_call = arguments.iter().rposition(|it| it.0.is_some_and(|expr| self.calls(expr)));
        all(arguments.iter().enumerate().map(|(at, &(expr, sort))| {
            let Some(expr) = expr else { return self.undefined(sort) };
            let value = self.value(expr, sort)?;
            Some(if call_follows || Some(at) < last_call { self.keep(value, expr.span) } else { value })
        }))
    }

    /// Whether evaluating the expression calls a procedure or imports a value.
    pub(super) fn calls(&mut self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ExprKind::Call(_) | ExprKind::Import(..) => true,
            ExprKind::Apply(callee, operands) => {
                matches!(&callee.kind, ExprKind::Name(id) if self.is_procedure(id))
                    || self.calls(callee)
                    || operands.iter().any(|it| self.calls(it))
            }
            ExprKind::Struct(_, operands) => operands.iter().any(|it| self.calls(it)),
            ExprKind::Braces(items) => items.iter().any(|it| self.calls(&it.1)),
            ExprKind::Choice(_, content) => self.calls(content),
            ExprKind::Active(timer) => timer.arguments.iter().any(|it| self.calls(it)),
            ExprKind::Field(a, _) | ExprKind::Unary(_, a) | ExprKind::View(_, Some(a)) => self.calls(a),
            ExprKind::Binary(_, a, b) => self.calls(a) || self.calls(b),
            ExprKind::If(a, b, c) => self.calls(a) || self.calls(b) || self.calls(c),
            _ => false,
        }
    }
}
