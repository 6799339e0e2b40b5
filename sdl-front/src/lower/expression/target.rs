//! Variables and their parts, where they are assigned.

use common::Diagnostic;
use if_ir::{Selector, Target};

use crate::ast::{self, ExprKind, Identifier, Name};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;
use crate::lower::data::{Shape, TypeId};
use crate::lower::names::{Entity, Space};

impl<'a> Lowerer<'a> {
    /// What `expr` assigns, and its sort. Its indices are kept from the effects of later calls.
    pub(in crate::lower) fn target(
        &mut self,
        expr: &ast::Expr,
        call_follows: bool,
    ) -> Option<(Target, TypeId)> {
        match &expr.kind {
            ExprKind::Name(id) => self.whole_variable(id),
            ExprKind::Field(whole, field) => {
                let whole = self.target(whole, call_follows)?;
                self.field_target(whole, field)
            }
            ExprKind::Apply(whole, selectors) => {
                let calls = call_follows || selectors.iter().any(|it| self.calls(it));
                let target = self.target(whole, calls)?;
                selectors.iter().try_fold(target, |target, it| self.element_target(target, it, whole, calls))
            }
            ExprKind::Error => None,
            _ => self.fail(semantics::SORT_MISMATCH, expr.span, "a variable is needed here"),
        }
    }

    fn whole_variable(&mut self, id: &Identifier) -> Option<(Target, TypeId)> {
        let scope = self.frame.scope;
        let what = match self.find(scope, Space::Value, id) {
            Some(Entity::Variable(variable)) => {
                return self.variable(variable, id.span()).map(|(var, sort)| (Target::whole(var), sort));
            }
            Some(Entity::Synonym(_)) => "a synonym",
            Some(_) => return None,
            None if id.name.numeral().is_some() => "a number",
            None => {
                let Some((whole, field)) = self.dotted(id) else {
                    return self.unknown(scope, &[Space::Value], "variable", id);
                };
                let whole = self.whole_variable(&whole)?;
                return self.field_target(whole, &field);
            }
        };
        self.fail(
            semantics::SORT_MISMATCH,
            id.span(),
            format!("a variable is needed here, but `{id}` is {what}"),
        )
    }

    fn field_target(
        &mut self,
        (mut target, sort): (Target, TypeId),
        field: &Name,
    ) -> Option<(Target, TypeId)> {
        let root = self.form(sort)?;
        let Some((at, part)) = self.field_of(root, field) else { return self.no_field(Some(root), field) };
        if self.variant_field(root, field).is_some() {
            return self.refuse(
                field.span,
                "assigning an alternative or an OPTIONAL field other than by `:=` or an input, with `!`,",
            );
        }
        target.path.push(Selector::Field(at));
        Some((target, part))
    }

    fn element_target(
        &mut self,
        (mut target, sort): (Target, TypeId),
        selector: &ast::Expr,
        whole: &ast::Expr,
        call_follows: bool,
    ) -> Option<(Target, TypeId)> {
        let root = self.form(sort)?;
        if let (Shape::Struct(_), ExprKind::Name(field)) = (&self.data.types[root].shape, &selector.kind) {
            return self.field_target((target, sort), &field.name);
        }
        let Some((index, item)) = self.element_of(root) else {
            return self.no_elements(Some(root), whole.span);
        };
        let index = self.unchecked_value(selector, index)?;
        target.path.push(Selector::Index(if call_follows { self.keep(index, selector.span) } else { index }));
        Some((target, item))
    }

    /// The argument for an IN/OUT parameter of this sort.
    pub(in crate::lower) fn reference(
        &mut self,
        expr: &ast::Expr,
        sort: TypeId,
        call_follows: bool,
    ) -> Option<Target> {
        let (target, actual) = self.target(expr, call_follows)?;
        let (from, to) = (self.sort(actual)?, self.sort(sort)?);
        let is_same = self.form(actual) == self.form(sort);
        let sorts = &self.model.sorts;
        if !is_same || !super::fits(sorts, from, to) || !super::fits(sorts, to, from) {
            let message =
                format!("expected a variable of `{}`, found one of `{}`", sorts[to].name, sorts[from].name);
            let diagnostic = Diagnostic::new(semantics::SORT_MISMATCH, expr.span, message);
            return self.fail_with(diagnostic.with_help("an IN/OUT parameter needs the same sort and range"));
        }
        if self.reaches_into_string(expr) {
            return self.refuse(expr.span, "an item of a string as an IN/OUT argument");
        }
        Some(target)
    }

    fn reaches_into_string(&mut self, expr: &ast::Expr) -> bool {
        match &expr.kind {
            ExprKind::Field(whole, _) => self.reaches_into_string(whole),
            ExprKind::Apply(whole, selectors) => {
                let mut sort = self.term(whole).sorts().first().copied();
                let mut in_string = self.reaches_into_string(whole);
                for _ in selectors {
                    in_string |= sort.is_some_and(|it| matches!(self.data.types[it].shape, Shape::String(_)));
                    sort = sort.and_then(|it| self.element_of(it)).and_then(|(_, item)| self.form(item));
                }
                in_string
            }
            _ => false,
        }
    }
}
