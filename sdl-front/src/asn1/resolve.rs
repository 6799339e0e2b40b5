//! What a name means in a module, or in an instance of a parameterised type.

use std::rc::Rc;

use common::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::{Actual, Assignment, Module, Type, TypeKind};
use crate::ast::{Expr, ExprKind, Name, UnaryOp};
use crate::diagnostic::semantics;

/// The longest chain of references and imports.
pub(super) const MAX_REFERENCES: usize = 200;

/// Where a piece of text stands: its module, and what the parameters around it stand for.
#[derive(Clone)]
pub(super) struct Context<'a> {
    pub(super) module: usize,
    actuals: Rc<[(&'a Name, &'a Actual, Context<'a>)]>,
}

impl Context<'_> {
    pub(super) fn of(module: usize) -> Self {
        Context { module, actuals: Rc::new([]) }
    }
}

/// What a reference to a type leads to.
pub(super) enum Referent<'a> {
    /// A type that a module defines under this name.
    Named(usize, &'a Assignment),
    /// An actual parameter, or the body of a parameterised type.
    Text(&'a Type, Context<'a>),
}

pub(super) struct Resolver<'a> {
    pub(super) modules: &'a [Module],
    assignments: FxHashMap<(usize, &'a str), &'a Assignment>,
    imports: FxHashMap<(usize, &'a str), &'a Name>,
    /// The names of each module's assignments, as SDL compares them.
    keys: FxHashSet<(usize, &'a str)>,
    /// The types and values whose names differ only in case from another's, so that SDL cannot tell them apart.
    clashing: FxHashSet<(usize, &'a str, bool)>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(modules: &'a [Module], diagnostics: &mut Vec<Diagnostic>) -> Self {
        let (assignments, imports, keys, clashing) = Default::default();
        let (mut resolver, mut keys) =
            (Resolver { modules, assignments, imports, keys, clashing }, FxHashSet::default());
        for (at, module) in modules.iter().enumerate() {
            resolver.imports.extend(module.imports.iter().map(|(name, from)| ((at, name.text()), from)));
            for assignment @ Assignment { name, .. } in &module.assignments {
                let key = (at, name.key(), assignment.value.is_some());
                resolver.keys.insert((at, name.key()));
                if let Some(first) = resolver.assignments.insert((at, name.text()), assignment) {
                    let twice = Diagnostic::new(
                        semantics::DUPLICATE_DEFINITION,
                        name.span,
                        format!("`{name}` is defined twice"),
                    );
                    diagnostics.push(twice.with_label(first.name.span, "the other definition"));
                } else if assignment.parameters.is_empty() && !keys.insert(key) {
                    resolver.clashing.insert(key);
                }
            }
        }
        for (at, module) in modules.iter().enumerate() {
            diagnostics.extend(
                module.imports.iter().filter_map(|(name, from)| resolver.imported(at, from, name).err()),
            );
        }
        resolver
    }

    /// Whether a module assigns something to this name, in any letter case.
    pub(super) fn assigns(&self, module: usize, name: &Name) -> bool {
        self.keys.contains(&(module, name.key()))
    }

    /// The name under which SDL knows an assignment.
    pub(super) fn name_in_sdl(&self, module: usize, assignment: &Assignment) -> Name {
        let name = &assignment.name;
        if !self.clashing.contains(&(module, name.key(), assignment.value.is_some())) {
            return name.clone();
        }
        Name::new(&format!("{name}@{}", name.span.start), name.span)
    }

    /// A module of the same file comes first.
    fn module_named(&self, from: usize, name: &Name) -> Option<usize> {
        let named = (0..self.modules.len()).filter(|&at| self.modules[at].name.text() == name.text());
        named.min_by_key(|&at| self.modules[at].span.file != self.modules[from].span.file)
    }

    fn find(&self, mut module: usize, name: &Name) -> Option<(usize, &'a Assignment)> {
        for _ in 0..MAX_REFERENCES {
            if let Some(assignment) = self.assignments.get(&(module, name.text())) {
                return Some((module, assignment));
            }
            module = self.module_named(module, self.imports.get(&(module, name.text()))?)?;
        }
        None
    }

    fn imported(
        &self,
        into: usize,
        module: &Name,
        name: &Name,
    ) -> Result<(usize, &'a Assignment), Diagnostic> {
        let from = self.module_named(into, module).ok_or_else(|| {
            Diagnostic::new(
                semantics::UNKNOWN_NAME,
                module.span,
                format!("no file defines the module `{module}`"),
            )
            .with_help("name its file as well")
            .with_suggestion(module.text(), self.modules.iter().map(|it| it.name.text()))
        })?;
        self.defined(from, name)
    }

    fn defined(&self, module: usize, name: &Name) -> Result<(usize, &'a Assignment), Diagnostic> {
        self.find(module, name).ok_or_else(|| {
            let module = &self.modules[module];
            let message = format!("the module `{}` neither defines nor imports `{name}`", module.name);
            let known =
                module.assignments.iter().map(|it| &it.name).chain(module.imports.iter().map(|it| &it.0));
            Diagnostic::new(semantics::UNKNOWN_NAME, name.span, message)
                .with_suggestion(name.text(), known.map(Name::text))
        })
    }

    /// What `text` refers to, if it is a reference.
    pub(super) fn referent(
        &self,
        text: &'a Type,
        context: &Context<'a>,
    ) -> Result<Option<Referent<'a>>, Diagnostic> {
        let TypeKind::Reference { module, name, actuals } = &text.kind else { return Ok(None) };
        let fault = |code, message: String| Err(Diagnostic::new(code, name.span, message));
        let (home, assignment) = match (module, context.actuals.iter().find(|it| it.0.text() == name.text()))
        {
            (None, Some((_, Actual::Type(actual), outer))) => {
                return Ok(Some(Referent::Text(actual, outer.clone())));
            }
            (None, Some(_)) => {
                return fault(semantics::SORT_MISMATCH, format!("`{name}` is given a value, not a type"));
            }
            (None, None) => self.defined(context.module, name)?,
            (Some(module), _) => self.imported(context.module, module, name)?,
        };
        let formals = &assignment.parameters;
        if assignment.value.is_some() {
            return fault(semantics::SORT_MISMATCH, format!("`{name}` is a value, not a type"));
        }
        if formals.len() != actuals.len() {
            return fault(
                semantics::ARGUMENT_COUNT,
                format!("`{name}` has {} parameters, not {}", formals.len(), actuals.len()),
            );
        }
        if formals.is_empty() {
            return Ok(Some(Referent::Named(home, assignment)));
        }
        let actuals =
            formals.iter().zip(actuals).map(|(formal, actual)| (formal, actual, context.clone())).collect();
        Ok(Some(Referent::Text(&assignment.of, Context { module: home, actuals })))
    }

    /// The type behind all references. There is none past a mistake.
    pub(super) fn underlying(&self, mut text: &'a Type, context: &Context<'a>) -> Option<&'a TypeKind> {
        let mut context = context.clone();
        for _ in 0..MAX_REFERENCES {
            (text, context) = match self.referent(text, &context).ok()? {
                None => return Some(&text.kind),
                Some(Referent::Named(module, assignment)) => (&assignment.of, Context::of(module)),
                Some(Referent::Text(text, context)) => (text, context),
            };
        }
        None
    }

    /// The actual value for a parameter, and where that is written.
    pub(super) fn actual_value(&self, name: &Name, context: &Context<'a>) -> Option<(&'a Expr, Context<'a>)> {
        match context.actuals.iter().find(|it| it.0.text() == name.text())? {
            (_, Actual::Value(value), outer) => Some((value, outer.clone())),
            _ => None,
        }
    }

    pub(super) fn value_named(&self, name: &Name, context: &Context) -> Option<(usize, &'a Assignment)> {
        self.find(context.module, name).filter(|it| it.1.value.is_some())
    }

    /// The number that `value` is or names, as text with its sign.
    pub(super) fn number(&self, mut value: &'a Expr, context: &Context<'a>) -> Option<String> {
        let (mut context, mut is_negative) = (context.clone(), false);
        for _ in 0..MAX_REFERENCES {
            match &value.kind {
                ExprKind::Unary(UnaryOp::Negate, operand) => (value, is_negative) = (operand, !is_negative),
                ExprKind::Name(id) if id.name.numeral().is_some() => {
                    return Some(format!("{}{id}", if is_negative { "-" } else { "" }));
                }
                ExprKind::Name(id) => {
                    (value, context) = self.actual_value(&id.name, &context).or_else(|| {
                        let (module, assignment) = self.value_named(&id.name, &context)?;
                        Some((assignment.value.as_ref()?, Context::of(module)))
                    })?;
                }
                _ => return None,
            }
        }
        None
    }
}
