//! Replacing names, as far as no inner scope hides them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::Contents;
use crate::ast::{
    ActionKind, Definition, DefinitionKind, Expr, ExprKind, Name, Transition, TriggerKind, Unit,
};

/// What stands for each name.
#[derive(Clone, Default)]
struct Renaming {
    values: FxHashMap<Name, Expr>,
    procedures: FxHashMap<Name, Name>,
    /// The names within the replacements, which no inner scope may capture.
    free: FxHashSet<Name>,
}

/// Gives the variable `old` another name within a transition.
pub(super) fn within_transition(transition: &mut Transition, old: Name, new: Name) {
    Renaming { values: [(old, Expr::name(new))].into_iter().collect(), ..Renaming::default() }
        .transition(transition);
}

/// Writes the part of a variable in place of each alias for it.
pub(super) fn expand_aliases(contents: &mut Contents) {
    let mut renaming = Renaming::default();
    for (alias, mut part) in std::mem::take(&mut contents.aliases) {
        renaming.expression(&mut part);
        let mut todo = vec![&mut part];
        while let Some(expr) = todo.pop() {
            renaming.free.extend(expr.as_name().cloned());
            todo.extend(expr.operands_mut());
        }
        renaming.values.insert(alias, part);
    }
    if !renaming.values.is_empty() {
        renaming.within(contents);
    }
}

/// Puts `path.` before the names of a composite state's variables, synonyms and procedures.
pub(super) fn qualify(contents: &mut Contents, path: &str) {
    let mut renaming = Renaming::default();
    for definition in &mut contents.definitions {
        let is_procedure = matches!(definition.kind, DefinitionKind::Unit(_));
        let Some(name) = name_of(definition) else { continue };
        let old = std::mem::replace(name, Name::new(&format!("{path}.{name}"), name.span));
        match is_procedure {
            true => drop(renaming.procedures.insert(old, name.clone())),
            false => drop(renaming.values.insert(old, Expr::name(name.clone()))),
        }
    }
    renaming.within(contents);
}

fn name_of(definition: &mut Definition) -> Option<&mut Name> {
    match &mut definition.kind {
        DefinitionKind::Variable(it) => Some(&mut it.name),
        DefinitionKind::Synonym(it) => Some(&mut it.name),
        DefinitionKind::Unit(it) => Some(&mut it.name.name),
        _ => None,
    }
}

/// Messages should point at the use, not at the declaration.
fn moved(mut expr: Expr, span: common::Span) -> Expr {
    expr.span = span;
    if let ExprKind::Name(id) = &mut expr.kind {
        id.name.span = span;
    }
    expr
}

impl Renaming {
    /// The renaming within a scope that has these definitions and further variables.
    fn behind<'n>(
        &self,
        definitions: &mut [Definition],
        variables: impl IntoIterator<Item = &'n mut Name>,
    ) -> Self {
        let mut inner = self.clone();
        for definition in definitions {
            let is_procedure = matches!(definition.kind, DefinitionKind::Unit(_));
            match name_of(definition) {
                Some(name) if is_procedure => drop(inner.procedures.remove(name)),
                Some(name) => inner.hide(name),
                None => {}
            }
        }
        variables.into_iter().for_each(|name| inner.hide(name));
        inner
    }

    fn hide(&mut self, name: &mut Name) {
        self.values.remove(name);
        if self.free.contains(name) {
            let old = std::mem::replace(name, Name::new(&format!("{name}'"), name.span));
            self.values.insert(old, Expr::name(name.clone()));
        }
    }

    fn within(&self, contents: &mut Contents) {
        contents.definitions.iter_mut().for_each(|it| self.definition(it));
        contents.aliases.iter_mut().for_each(|it| self.expression(&mut it.1));
        contents.transitions_mut().for_each(|it| self.transition(it));
        for trigger in contents.states.iter_mut().flat_map(|it| &mut it.triggers) {
            trigger.provided.iter_mut().for_each(|it| self.expression(it));
            match &mut trigger.kind {
                TriggerKind::Continuous { condition, priority } => {
                    priority.iter_mut().chain([condition]).for_each(|it| self.expression(it))
                }
                TriggerKind::Input(list) | TriggerKind::PriorityInput(list) => {
                    list.iter_mut()
                        .flat_map(|it| &mut it.variables)
                        .flatten()
                        .for_each(|it| self.expression(it));
                }
                _ => {}
            }
        }
        for inner in contents.composites.iter_mut().map(|it| &mut it.contents) {
            self.behind(&mut inner.definitions, inner.aliases.iter_mut().map(|it| &mut it.0)).within(inner);
        }
    }

    fn definition(&self, definition: &mut Definition) {
        match &mut definition.kind {
            DefinitionKind::Variable(it) => it.initial.iter_mut().for_each(|it| self.expression(it)),
            DefinitionKind::Synonym(it) => it.value.iter_mut().for_each(|it| self.expression(it)),
            DefinitionKind::Syntype(it) => {
                let ranges = it.constants.iter_mut().flat_map(|it| &mut it.ranges);
                ranges.flat_map(|it| it.ends_mut()).for_each(|it| self.expression(it));
            }
            DefinitionKind::Unit(unit) => self.procedure(unit),
            _ => {}
        }
    }

    fn procedure(&self, unit: &mut Unit) {
        let parameters = unit
            .parameters
            .iter_mut()
            .map(|it| &mut it.name)
            .chain(unit.result.iter_mut().flat_map(|it| &mut it.name));
        let inner = self.behind(&mut unit.scope.definitions, parameters);
        unit.scope.definitions.iter_mut().for_each(|it| inner.definition(it));
        unit.body.iter_mut().flat_map(|it| it.transitions_mut()).for_each(|it| inner.transition(it));
    }

    fn transition(&self, transition: &mut Transition) {
        for action in transition.actions.iter_mut().map(|it| &mut it.kind) {
            action.expressions_mut().into_iter().for_each(|it| self.expression(it));
            match action {
                ActionKind::Call(call) => self.callee(&mut call.procedure.name),
                ActionKind::For(it) => self.behind(&mut [], [&mut it.variable]).transition(&mut it.body),
                _ => action.transitions_mut().into_iter().for_each(|it| self.transition(it)),
            }
        }
    }

    fn callee(&self, name: &mut Name) {
        if let Some(new) = self.procedures.get(name) {
            *name = Name::new(new.text(), name.span);
        }
    }

    fn expression(&self, expr: &mut Expr) {
        expr.operands_mut().into_iter().for_each(|it| self.expression(it));
        match &mut expr.kind {
            ExprKind::Name(id) => {
                if let Some(new) = self.values.get(&id.name) {
                    *expr = moved(new.clone(), expr.span);
                }
            }
            ExprKind::Call(call) => self.callee(&mut call.procedure.name),
            ExprKind::Apply(callee, _) => {
                if let ExprKind::Name(id) = &mut callee.kind {
                    self.callee(&mut id.name);
                }
            }
            _ => {}
        }
    }
}
