//! Fields of structs, and elements of arrays and strings.

use super::term::{Form, How, Reading, Term};
use crate::ast::{self, ExprKind, Name};
use crate::diagnostic::{Diagnostic, semantics};
use crate::lower::Lowerer;
use crate::lower::data::{Shape, TypeId};
use crate::source::Span;
use if_ir::Op;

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

    pub(super) fn no_elements<T>(&mut self, root: Option<TypeId>, span: Span) -> Option<T> {
        let Some(root) = root else { return self.open_sort(span) };
        let message = format!("a value of `{}` cannot be indexed", self.data.types[root].name);
        self.fail(semantics::SORT_MISMATCH, span, message)
    }
}
