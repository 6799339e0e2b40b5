//! SELECT, which keeps or drops definitions.

use if_ir::Value;

use super::declare::defined_names;
use super::{Entity, ScopeId};
use crate::ast::{self, DefinitionKind, Expr, ExprKind, UnitKind};
use crate::lower::Lowerer;
use crate::lower::data::TypeId;

struct Select<'a> {
    condition: &'a Expr,
    text: &'a ast::Scope,
}

fn selects<'a>(definitions: impl IntoIterator<Item = &'a ast::Definition>) -> Vec<Select<'a>> {
    let select = |definition: &'a ast::Definition| match &definition.kind {
        DefinitionKind::Select(condition, text) => Some(Select { condition, text }),
        _ => None,
    };
    definitions.into_iter().filter_map(select).collect()
}

fn mentions(expr: &Expr, name: &ast::Name) -> bool {
    match &expr.kind {
        ExprKind::Name(id) => id.name == *name,
        ExprKind::Unary(_, a) => mentions(a, name),
        ExprKind::Binary(_, a, b) => mentions(a, name) || mentions(b, name),
        ExprKind::If(a, b, c) => [a, b, c].into_iter().any(|it| mentions(it, name)),
        _ => false,
    }
}

impl<'a> Lowerer<'a> {
    /// Declares the definitions that the SELECTs of `scope` keep.
    pub(super) fn select(&mut self, scope: ScopeId, kind: UnitKind) {
        let mut waiting = selects(self.names.scopes[scope].definitions.iter().copied());
        waiting.reverse();
        let mut formed = 0;
        while let Some(mut next) = waiting.pop() {
            // A condition may use a synonym that a later SELECT defines.
            if !self.can_be_decided(scope, next.condition)
                && let Some(at) =
                    waiting.iter().rposition(|other| defines_part_of(other.text, next.condition))
                && !defines_part_of(next.text, waiting[at].condition)
            {
                next = std::mem::replace(&mut waiting[at], next);
            }
            let Select { condition, text } = next;
            formed = self.resolve_enumerations(scope, formed);
            match self.in_scope(scope, |this| this.constant(condition, TypeId::BOOLEAN)) {
                Some(Value::Int(0)) => {
                    self.names.library.has_dropped_text = true;
                    self.lints.dropped.extend(text.definitions.iter().map(|it| it.span));
                }
                Some(_) => {
                    self.declare_all(scope, kind, text);
                    waiting.extend(selects(&text.definitions).into_iter().rev());
                }
                None => {
                    self.omit(condition.span);
                    self.names.scopes[scope].incomplete = true;
                    self.network.faulty = true;
                }
            }
        }
    }

    fn can_be_decided(&mut self, scope: ScopeId, condition: &Expr) -> bool {
        match &condition.kind {
            ExprKind::Name(id) => {
                id.name.numeral().is_some()
                    || self.find(scope, super::Space::Value, id).is_some()
                    || !self.names.operators(scope, &[], id.name.key()).is_empty()
            }
            ExprKind::Unary(_, a) => self.can_be_decided(scope, a),
            ExprKind::Binary(_, a, b) => self.can_be_decided(scope, a) && self.can_be_decided(scope, b),
            _ => true,
        }
    }

    /// Makes the literals of plain enumerations visible, from this member of `scope` on.
    fn resolve_enumerations(&mut self, scope: ScopeId, first: usize) -> usize {
        for at in first..self.names.scopes[scope].members.len() {
            let member = self.names.scopes[scope].members[at];
            if let Entity::Sort(sort) = self.names.declarations[member].entity
                && self.data.is_plain_enumeration(sort)
            {
                self.root(sort);
            }
        }
        self.names.scopes[scope].members.len()
    }
}

fn defines_part_of(text: &ast::Scope, condition: &Expr) -> bool {
    let mut found = false;
    for definition in &text.definitions {
        defined_names(definition, &mut |name| found |= mentions(condition, name));
    }
    found
}
