//! The operands on the left side of an axiom, which test a value and name its parts.

use std::ops::Bound::{Excluded, Included, Unbounded};

use common::Span;
use if_ir::{Action, Answer, Comparison, Condition, Expr, NodeId, Op, Range, SortId, Value};

use super::axioms::{Rule, application};
use super::{Meaning, Shape, TypeId};
use crate::ast;
use crate::ir::{branch, compare, int, ordinal};
use crate::lower::behaviour::Binding;
use crate::lower::expression::fits;
use crate::lower::{Lowerer, all};

/// A pattern, and the value that it must fit.
pub(super) struct Part<'e> {
    pub(super) pattern: &'e ast::Expr,
    pub(super) value: Expr,
    pub(super) sort: TypeId,
}

/// The `x` of `MkString(x)`.
fn only_item(pattern: &ast::Expr) -> Option<&ast::Expr> {
    let (key, operands) = application(pattern)?;
    (key == "mkstring" && operands.len() == 1).then(|| operands[0])
}

impl<'a> Lowerer<'a> {
    /// Binds the variables of `pattern` to parts of `value`, or leaves for `otherwise`.
    pub(super) fn match_pattern(&mut self, rule: &Rule<'a>, part: Part, otherwise: NodeId) -> Option<()> {
        let Part { pattern, value, sort } = part;
        if let ast::ExprKind::Name(id) = &pattern.kind
            && self.is_variable(rule, id)
            && self.frame.binding(&id.name).is_none()
        {
            let declared = rule.sort_of(&id.name).unwrap_or(sort);
            self.match_range(&value, sort, declared, otherwise, pattern.span)?;
            self.frame.bindings.push(Binding { name: id.name.clone(), value, sort });
            return Some(());
        }
        if let Some(parts) = self.parts(rule, Part { pattern, value: value.clone(), sort }, otherwise) {
            return parts.into_iter().try_for_each(|part| self.match_pattern(rule, part, otherwise));
        }
        let before = self.diagnostics.len();
        let is_name = matches!(pattern.kind, ast::ExprKind::Name(_));
        match self.unchecked_value(pattern, sort) {
            Some(expected) if is_name || expected.as_constant().is_some() => {
                self.go_on_if(pattern.span, compare(Comparison::Equal, value, expected), otherwise);
                Some(())
            }
            None if is_name => None,
            _ => {
                self.diagnostics.truncate(before);
                self.refuse_axiom(pattern.span, "this operator within the left side of an axiom")
            }
        }
    }

    /// A variable of `FOR ALL n IN Natural` stands for no negative number.
    fn match_range(
        &mut self,
        value: &Expr,
        sort: TypeId,
        declared: TypeId,
        otherwise: NodeId,
        span: Span,
    ) -> Option<()> {
        if self.root(declared)? != self.root(sort)? {
            let (expected, found) = (self.data.types[sort].name, self.data.types[declared].name);
            let message = format!("expected `{expected}`, found `{found}`");
            return self.fail(crate::diagnostic::semantics::SORT_MISMATCH, span, message);
        }
        let declared = self.sort(declared)?;
        if fits(&self.model.sorts, value.sort, declared) {
            return Some(());
        }
        let plain = self.plain_sort(sort)?;
        let (whole, real) = (|it| ordinal(plain, it), |it| Expr::constant(plain, Value::Real(it)));
        let conditions = match &self.model.sorts[declared].range {
            Range::Rationals(intervals) => all(intervals.iter().map(|interval| {
                Some(match *interval {
                    (Included(low), Included(high)) => Condition::Between(real(low), real(high)),
                    (Included(low), Unbounded) => Condition::Is(Comparison::GreaterOrEqual, real(low)),
                    (Excluded(low), Unbounded) => Condition::Is(Comparison::Greater, real(low)),
                    (Unbounded, Included(high)) => Condition::Is(Comparison::LessOrEqual, real(high)),
                    (Unbounded, Excluded(high)) => Condition::Is(Comparison::Less, real(high)),
                    _ => return None,
                })
            })),
            _ => self.model.sorts[declared].ordinals().map(|intervals| {
                let condition = |interval| match interval {
                    (low, i64::MAX) => Condition::Is(Comparison::GreaterOrEqual, whole(low)),
                    (i64::MIN, high) => Condition::Is(Comparison::LessOrEqual, whole(high)),
                    (low, high) => Condition::Between(whole(low), whole(high)),
                };
                intervals.into_iter().map(condition).collect()
            }),
        };
        let conditions =
            conditions.or_else(|| self.refuse_axiom(span, "a variable with such a range in an axiom"))?;
        let (next, place) = (self.new_node(), self.place(span));
        let [transition, otherwise] = [next, otherwise].map(|entry| branch(place, entry));
        let answers = vec![Answer { conditions, transition }];
        self.end(span, Action::Decide { question: value.clone(), answers, otherwise: Some(otherwise) });
        self.resume_at(next);
        Some(())
    }

    /// What is left to match of a pattern that takes its value apart, after the tests of its outermost operator.
    fn parts<'e>(&mut self, rule: &Rule<'a>, part: Part<'e>, otherwise: NodeId) -> Option<Vec<Part<'e>>> {
        let Part { pattern, value, sort } = part;
        let (key, operands) = match &pattern.kind {
            ast::ExprKind::Struct(_, parts) => ("make!", parts.iter().collect()),
            _ => application(pattern)?,
        };
        let (root, plain) = (self.root(sort)?, self.plain_sort(sort)?);
        let is_predefined = !self.data.declares(root, key);
        match (self.data.types[root].shape.clone(), key, &operands[..]) {
            (Shape::Struct(fields), "make!", _) if fields.len() == operands.len() => {
                all((0..).zip(operands).zip(fields.iter()).map(|((at, pattern), &(_, sort))| {
                    let value = Expr::apply(self.sort(sort)?, Op::Field(at), vec![value.clone()]);
                    Some(Part { pattern, value, sort })
                }))
            }
            (Shape::Integer, "+", &[rest, step] | &[step, rest])
                if is_predefined
                    && matches!(&step.kind, ast::ExprKind::Name(id) if !self.is_variable(rule, id))
                    && matches!(&rest.kind, ast::ExprKind::Name(id) if self.is_variable(rule, id)) =>
            {
                let step = self.unchecked_value(step, sort)?;
                let value = Expr::apply(plain, Op::Subtract, vec![value, step]);
                Some(vec![Part { pattern: rest, value, sort }])
            }
            (Shape::String(item), "mkstring" | "//", _) if is_predefined => {
                let (end, single, rest) = match operands[..] {
                    [_] => (Op::First, only_item(pattern)?, None),
                    [first, rest] if only_item(first).is_some() => {
                        (Op::First, only_item(first)?, Some((rest, 2)))
                    }
                    [rest, last] => (Op::Last, only_item(last)?, Some((rest, 1))),
                    _ => return None,
                };
                let length = Expr::apply(SortId::INTEGER, Op::Length, vec![value.clone()]);
                let relation = if rest.is_some() { Comparison::GreaterOrEqual } else { Comparison::Equal };
                self.go_on_if(pattern.span, compare(relation, length.clone(), int(1)), otherwise);
                let first = Expr::apply(self.sort(item)?, end, vec![value.clone()]);
                let mut parts = vec![Part { pattern: single, value: first, sort: item }];
                if let Some((pattern, start)) = rest {
                    let size = Expr::apply(SortId::INTEGER, Op::Subtract, vec![length, int(1)]);
                    let value = Expr::apply(plain, Op::Substring, vec![value, int(start), size]);
                    parts.push(Part { pattern, value, sort });
                }
                Some(parts)
            }
            (Shape::Terms(_), _, [_, ..]) => {
                let tag = self.names.operators(rule.scope, &[], key).into_iter().find_map(|(id, _)| {
                    let operator = &self.data.operators[id];
                    let Meaning::Constructor(tag) = operator.meaning else { return None };
                    (operator.owner == root && operator.parameters.len() == operands.len()).then_some(tag)
                })?;
                let parts =
                    operands.into_iter().zip(self.take_apart(root, tag, &value, otherwise, pattern.span)?);
                Some(parts.map(|(pattern, (value, sort))| Part { pattern, value, sort }).collect())
            }
            _ => None,
        }
    }
}
