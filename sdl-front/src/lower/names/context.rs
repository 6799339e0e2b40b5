//! Context parameters, which become other names for the actual ones.

use super::{Entity, ScopeId, Space};
use crate::ast::{ContextKind, ContextParameter, Identifier, Name, TypeExpr};
use crate::diagnostic::semantics;
use crate::lower::{Lowerer, counted};
use crate::source::Span;

/// The actual context parameters of an instance.
#[derive(Clone, Copy)]
pub(super) struct Actuals<'a> {
    /// Where they are written.
    scope: ScopeId,
    /// None for a type that is only checked.
    list: Option<&'a [Option<Identifier>]>,
    span: Span,
}

impl<'a> Actuals<'a> {
    pub(super) fn of(scope: ScopeId, text: &'a TypeExpr) -> Self {
        Actuals { scope, list: Some(&text.actuals), span: text.span }
    }

    pub(super) fn none(span: Span) -> Self {
        Actuals { scope: ScopeId::PREDEFINED, list: Some(&[]), span }
    }

    pub(super) fn unknown() -> Self {
        Actuals { list: None, ..Self::none(Span::default()) }
    }
}

fn space(kind: &ContextKind) -> Space {
    match kind {
        ContextKind::Signal(_) | ContextKind::Timer(_) => Space::Signal,
        ContextKind::Variable(_) | ContextKind::Synonym(_) => Space::Value,
        ContextKind::RemoteVariable(_) => Space::RemoteVariable,
        ContextKind::Sort(_) => Space::Sort,
        ContextKind::Process(_) => Space::Agent,
        ContextKind::Procedure(_) => Space::Procedure,
        ContextKind::RemoteProcedure(_) => Space::RemoteProcedure,
    }
}

impl<'a> Lowerer<'a> {
    /// A scope within `home`, in which `formals` stand for the actuals that `text` gives in `scope`.
    pub(in crate::lower) fn context_scope(
        &mut self,
        home: ScopeId,
        formals: &'a [ContextParameter],
        scope: ScopeId,
        text: &'a TypeExpr,
    ) -> ScopeId {
        let inner = self.names.add_scope(Some(home), None);
        self.bind_context(inner, &text.base.name, formals, Actuals::of(scope, text));
        inner
    }

    pub(super) fn bind_context(
        &mut self,
        scope: ScopeId,
        owner: &Name,
        formals: &'a [ContextParameter],
        actuals: Actuals<'a>,
    ) {
        let given = actuals.list.map(|list| list.iter().flatten().count());
        if let Some(given) = given.filter(|&given| given != formals.len()) {
            let message =
                format!("`{owner}` takes {}, not {given}", counted(formals.len(), "context parameter"));
            self.error(semantics::ARGUMENT_COUNT, actuals.span, message);
        }
        for (at, formal) in formals.iter().enumerate() {
            let actual = actuals.list.and_then(|list| list.get(at)?.as_ref());
            let entity = actual.and_then(|actual| self.actual(scope, formal, actuals.scope, actual));
            self.bind(scope, space(&formal.kind), &formal.name, entity.unwrap_or(Entity::Unknown));
            match entity {
                Some(Entity::Sort(sort)) => self.show_operators(scope, sort),
                // An unknown sort may have any literals and operators.
                None if matches!(formal.kind, ContextKind::Sort(_)) => {
                    self.names.scopes[scope].incomplete = true
                }
                _ => {}
            }
        }
    }

    fn actual(
        &mut self,
        inner: ScopeId,
        formal: &'a ContextParameter,
        scope: ScopeId,
        actual: &'a Identifier,
    ) -> Option<Entity<'a>> {
        match &formal.kind {
            ContextKind::Synonym(sort) => {
                Some(self.context_synonym(&formal.name, (inner, sort), (scope, actual)))
            }
            ContextKind::Procedure(_) => self.unit_named(scope, Space::Procedure, actual).map(Entity::Unit),
            kind => self.lookup(scope, space(kind), actual),
        }
    }
}
