//! Fields of structs, and elements of arrays and strings.

use common::{Diagnostic, Span};
use if_ir::{Action, Expr, ExprKind as Kind, Op, Selector, Target};

use super::term::{Form, How, Reading, Term};
use crate::ast::{self, ExprKind, Identifier, Name};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;
use crate::lower::data::{Shape, TypeId};

impl<'a> Lowerer<'a> {
    pub(super) fn field_term<'e>(&mut self, whole: Term<'e>, field: &Name, span: Span) -> Option<Term<'e>> {
        (!whole.is_faulty()).then_some(())?;
        let sorts = whole.sorts();
        let mut readings = Vec::new();
        for &sort in &sorts {
            if let (Some((part, how)), Some(cost)) =
                (self.variant_field(sort, field), self.cost(&whole, sort))
            {
                readings.push(Reading { sort: self.form(part)?, cost, how });
            } else if let (Some((at, part)), Some(cost)) =
                (self.field_of(sort, field), self.cost(&whole, sort))
            {
                let how = How::Part { op: Op::Field(at), whole: sort, part };
                readings.push(Reading { sort: self.form(part)?, cost, how });
            }
        }
        if readings.is_empty() {
            return self.no_field(sorts.first().copied(), field);
        }
        Some(Term::new(span, Form::Plain, vec![whole], readings))
    }

    /// The position and the sort of a field.
    pub(in crate::lower) fn field_of(&self, root: TypeId, field: &Name) -> Option<(u32, TypeId)> {
        let Shape::Struct(fields) = &self.data.types[root].shape else { return None };
        (0..).zip(fields.iter()).find(|(_, it)| it.0 == field).map(|(at, it)| (at, it.1))
    }

    pub(in crate::lower) fn no_field<T>(&mut self, root: Option<TypeId>, field: &Name) -> Option<T> {
        let Some(sort) = root.map(|root| &self.data.types[root]) else { return self.open_sort(field.span) };
        let message = format!("`{}` has no field `{field}`", sort.name);
        let fields = if let Shape::Struct(fields) = &sort.shape { &fields[..] } else { &[] };
        let diagnostic = Diagnostic::new(semantics::UNKNOWN_NAME, field.span, message);
        self.fail_with(diagnostic.with_suggestion(field.text(), fields.iter().map(|it| it.0.text())))
    }

    /// The sorts of the index and of the items, if values of `root` can be indexed.
    pub(super) fn element_of(&self, root: TypeId) -> Option<(TypeId, TypeId)> {
        match self.data.types[root].shape {
            Shape::Array(index, item) => Some((index, item)),
            Shape::String(item) => Some((TypeId::INTEGER, item)),
            _ => None,
        }
    }

    /// `whole(selector)`: an element, or a field.
    pub(super) fn element_term<'e>(
        &mut self,
        whole: Term<'e>,
        selector: &'e ast::Expr,
        span: Span,
    ) -> Option<Term<'e>>
    where
        'a: 'e,
    {
        let sorts = whole.sorts();
        let is_struct = |&sort: &TypeId| matches!(self.data.types[sort].shape, Shape::Struct(_));
        if let ExprKind::Name(field) = &selector.kind
            && (whole.is_faulty() || sorts.iter().any(is_struct))
        {
            return self.field_term(whole, &field.name, span);
        }
        let index = self.term(selector);
        (!whole.is_faulty()).then_some(())?;
        let mut readings = Vec::new();
        for &sort in &sorts {
            if let (Some((_, part)), Some(cost)) = (self.element_of(sort), self.cost(&whole, sort)) {
                let how = How::Part { op: Op::Index, whole: sort, part };
                readings.push(Reading { sort: self.form(part)?, cost, how });
            }
        }
        if readings.is_empty() {
            return self.no_elements(sorts.first().copied(), whole.span);
        }
        Some(Term::new(span, Form::Plain, vec![whole, index], readings))
    }

    /// `Extract!(a, i)`, `Modify!(a, i, x)`, `fExtract!(s)` and `fModify!(s, x)`, which axioms are written with.
    pub(super) fn part_operator<'e>(
        &mut self,
        id: &Identifier,
        operands: &'e [ast::Expr],
        span: Span,
    ) -> Option<Term<'e>>
    where
        'a: 'e,
    {
        let key = id.name.key();
        let (field, modifies) = match (key.strip_suffix("extract!"), key.strip_suffix("modify!")) {
            (Some(field), _) => (field, false),
            (_, Some(field)) => (field, true),
            _ => return self.unknown(self.frame.scope, &[], "operator", id),
        };
        let expected = 1 + usize::from(field.is_empty()) + usize::from(modifies);
        if operands.len() != expected {
            return self.wrong_count(id, expected, operands.len());
        }
        let whole = self.term(&operands[0]);
        let mut term = match field {
            "" => self.element_term(whole, &operands[1], span),
            _ => self.field_term(whole, &Name::new(field, id.name.span), span),
        }?;
        if !modifies {
            return Some(term);
        }
        let modified = |reading: &Reading| {
            let How::Part { op, whole, part } = reading.how else { return None };
            let field = if let Op::Field(at) = op { Some(at) } else { None };
            Some(Reading { sort: whole, cost: reading.cost, how: How::Modified { field, whole, part } })
        };
        let readings = term.readings.iter().filter_map(modified).collect();
        term.operands.push(self.term(&operands[expected - 1]));
        Some(Term::new(span, Form::Plain, term.operands, readings))
    }

    /// The first operand with the last one in `field`, or else at the index between them.
    pub(super) fn modified(&mut self, field: Option<u32>, operands: Vec<Expr>, span: Span) -> Option<Expr> {
        let sort = operands.first()?.sort;
        self.through_operator("modify", operands, sort, span, |this, mut operands| {
            let value = operands.pop()?;
            let selector = field.map(Selector::Field).or_else(|| operands.pop().map(Selector::Index))?;
            let Kind::Variable(var) = operands.first()?.kind else { return None };
            let next = this.new_node();
            this.end(span, Action::Assign { target: Target { var, path: vec![selector] }, value, next });
            this.resume_at(next);
            operands.pop()
        })
    }

    pub(super) fn no_elements<T>(&mut self, root: Option<TypeId>, span: Span) -> Option<T> {
        let Some(root) = root else { return self.open_sort(span) };
        let message = format!("a value of `{}` cannot be indexed", self.data.types[root].name);
        self.fail(semantics::SORT_MISMATCH, span, message)
    }
}
