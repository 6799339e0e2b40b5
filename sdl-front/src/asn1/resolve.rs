//! What a name means in a module, or in an instance of a parameterised type.

use std::rc::Rc;

use common::Diagnostic;
use rustc_hash::FxHashMap;

use super::Result;
use super::tree::{Actual, Assignment, Import, Module, Type, TypeKind};
use crate::ast::{Expr, ExprKind, Name, UnaryOp};
use crate::diagnostic::semantics;

/// The longest chain of references and imports. A longer one is taken for a cycle.
pub(super) const MAX_REFERENCES: usize = 200;

/// Where a type or value is written: its module, and what the parameters around it stand for.
#[derive(Clone)]
pub(super) struct Context<'a> {
    pub(super) module: usize,
    bindings: Rc<[Binding<'a>]>,
}

/// What a formal parameter stands for, and where that is written.
struct Binding<'a> {
    formal: &'a Name,
    actual: &'a Actual,
    context: Context<'a>,
}

impl<'a> Context<'a> {
    pub(super) fn of(module: usize) -> Self {
        Context { module, bindings: Rc::new([]) }
    }

    fn binding(&self, name: &Name) -> Option<&Binding<'a>> {
        self.bindings.iter().find(|it| it.formal.text() == name.text())
    }

    /// The actual value for a parameter, and where that is written.
    pub(super) fn actual_value(&self, name: &Name) -> Option<(&'a Expr, Context<'a>)> {
        let Binding { actual: Actual::Value(value), context, .. } = self.binding(name)? else { return None };
        Some((value, context.clone()))
    }
}

/// An assignment, and the module that has it.
#[derive(Clone, Copy)]
pub(super) struct Defined<'a> {
    pub(super) module: usize,
    pub(super) assignment: &'a Assignment,
}

/// What a reference to a type leads to.
pub(super) enum Referent<'a> {
    /// A type that a module defines under this name.
    Named(Defined<'a>),
    /// An actual parameter, or the body of a parameterised type.
    Inline(&'a Type, Context<'a>),
}

/// A number as it is written, of any size.
pub(super) struct Number<'a> {
    pub(super) is_negative: bool,
    numeral: &'a str,
}

impl Number<'_> {
    pub(super) fn to_integer(&self) -> Option<i64> {
        let magnitude: i128 = self.numeral.parse().ok()?;
        (if self.is_negative { -magnitude } else { magnitude }).try_into().ok()
    }

    /// No value gets to such an end of a range: the search reports `value-bound` before.
    pub(super) fn is_beyond_64_bits(&self) -> bool {
        self.numeral.split('.').next().is_some_and(|whole| whole.parse::<i64>().is_err())
    }
}

/// How many types and values of a module have one name to SDL, which ignores letter case.
#[derive(Default)]
struct Homonyms {
    types: usize,
    values: usize,
}

/// The tables have a module's position and a name as their key.
#[derive(Default)]
pub(super) struct Resolver<'a> {
    pub(super) modules: &'a [Module],
    assignments: FxHashMap<(usize, &'a str), &'a Assignment>,
    imports: FxHashMap<(usize, &'a str), &'a Name>,
    /// By the name in lower case.
    homonyms: FxHashMap<(usize, &'a str), Homonyms>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(modules: &'a [Module], diagnostics: &mut Vec<Diagnostic>) -> Self {
        let mut resolver = Resolver { modules, ..Resolver::default() };
        for (at, module) in modules.iter().enumerate() {
            resolver.imports.extend(module.imports.iter().map(|it| ((at, it.name.text()), &it.from)));
            for assignment @ Assignment { name, parameters, value, .. } in &module.assignments {
                let homonyms = resolver.homonyms.entry((at, name.key())).or_default();
                if let Some(first) = resolver.assignments.insert((at, name.text()), assignment) {
                    let message = format!("`{name}` is defined twice");
                    let twice = Diagnostic::new(semantics::DUPLICATE_DEFINITION, name.span, message);
                    diagnostics.push(twice.with_label(first.name.span, "the other definition"));
                } else if value.is_some() {
                    homonyms.values += 1;
                } else if parameters.is_empty() {
                    homonyms.types += 1;
                }
            }
        }
        for (at, module) in modules.iter().enumerate() {
            for Import { name, from } in &module.imports {
                diagnostics.extend(resolver.imported(at, from, name).err());
            }
        }
        resolver
    }

    /// Whether a module assigns something to this name, in any letter case.
    pub(super) fn assigns(&self, module: usize, name: &Name) -> bool {
        self.homonyms.contains_key(&(module, name.key()))
    }

    /// The name under which SDL knows an assignment. Names that differ only in case get their offset.
    pub(super) fn name_in_sdl(&self, defined: Defined) -> Name {
        let Assignment { name, value, .. } = defined.assignment;
        let homonyms = &self.homonyms[&(defined.module, name.key())];
        let count = if value.is_some() { homonyms.values } else { homonyms.types };
        if count > 1 { Name::new(&format!("{name}@{}", name.span.start), name.span) } else { name.clone() }
    }

    /// A module of the same file comes first.
    fn module_named(&self, from: usize, name: &Name) -> Option<usize> {
        let named = (0..self.modules.len()).filter(|&at| self.modules[at].name.text() == name.text());
        named.min_by_key(|&at| self.modules[at].span.file != self.modules[from].span.file)
    }

    fn find(&self, mut module: usize, name: &Name) -> Option<Defined<'a>> {
        for _ in 0..MAX_REFERENCES {
            if let Some(assignment) = self.assignments.get(&(module, name.text())) {
                return Some(Defined { module, assignment });
            }
            module = self.module_named(module, self.imports.get(&(module, name.text()))?)?;
        }
        None
    }

    fn imported(&self, into: usize, module: &Name, name: &Name) -> Result<Defined<'a>> {
        let from = self.module_named(into, module).ok_or_else(|| {
            let message = format!("no file defines the module `{module}`");
            Diagnostic::new(semantics::UNKNOWN_NAME, module.span, message)
                .with_help("name its file as well")
                .with_suggestion(module.text(), self.modules.iter().map(|it| it.name.text()))
        })?;
        self.defined(from, name)
    }

    fn defined(&self, module: usize, name: &Name) -> Result<Defined<'a>> {
        self.find(module, name).ok_or_else(|| {
            let Module { name: module, imports, assignments, .. } = &self.modules[module];
            let message = format!("the module `{module}` neither defines nor imports `{name}`");
            let known = assignments.iter().map(|it| &it.name).chain(imports.iter().map(|it| &it.name));
            Diagnostic::new(semantics::UNKNOWN_NAME, name.span, message)
                .with_suggestion(name.text(), known.map(Name::text))
        })
    }

    /// What `ty` refers to, if it is a reference.
    pub(super) fn referent(&self, ty: &'a Type, context: &Context<'a>) -> Result<Option<Referent<'a>>> {
        let TypeKind::Reference { module, name, actuals } = &ty.kind else { return Ok(None) };
        let error = |code, what: &str| Err(Diagnostic::new(code, name.span, format!("`{name}` {what}")));
        let defined = match (module, context.binding(name)) {
            (None, Some(Binding { actual: Actual::Type(actual), context, .. })) => {
                return Ok(Some(Referent::Inline(actual, context.clone())));
            }
            (None, Some(_)) => return error(semantics::SORT_MISMATCH, "is given a value, not a type"),
            (None, None) => self.defined(context.module, name)?,
            (Some(module), _) => self.imported(context.module, module, name)?,
        };
        let Assignment { parameters, of, value, .. } = defined.assignment;
        if value.is_some() {
            return error(semantics::SORT_MISMATCH, "is a value, not a type");
        }
        if parameters.len() != actuals.len() {
            let counts = format!("has {} parameters, not {}", parameters.len(), actuals.len());
            return error(semantics::ARGUMENT_COUNT, &counts);
        }
        if parameters.is_empty() {
            return Ok(Some(Referent::Named(defined)));
        }
        let bind = |(formal, actual)| Binding { formal, actual, context: context.clone() };
        let bindings = parameters.iter().zip(actuals).map(bind).collect();
        Ok(Some(Referent::Inline(of, Context { module: defined.module, bindings })))
    }

    /// The type behind all references. There is none past an error.
    pub(super) fn underlying(&self, mut ty: &'a Type, context: &Context<'a>) -> Option<&'a TypeKind> {
        let mut context = context.clone();
        for _ in 0..MAX_REFERENCES {
            (ty, context) = match self.referent(ty, &context).ok()? {
                None => return Some(&ty.kind),
                Some(Referent::Named(named)) => (&named.assignment.of, Context::of(named.module)),
                Some(Referent::Inline(ty, context)) => (ty, context),
            };
        }
        None
    }

    pub(super) fn value_named(&self, name: &Name, context: &Context) -> Option<Defined<'a>> {
        self.find(context.module, name).filter(|it| it.assignment.value.is_some())
    }

    /// The number that `value` is or names.
    pub(super) fn number(&self, mut value: &'a Expr, context: &Context<'a>) -> Option<Number<'a>> {
        let (mut context, mut is_negative) = (context.clone(), false);
        for _ in 0..MAX_REFERENCES {
            match &value.kind {
                ExprKind::Unary(UnaryOp::Negate, operand) => (value, is_negative) = (operand, !is_negative),
                ExprKind::Name(id) if id.name.numeral().is_some() => {
                    return Some(Number { is_negative, numeral: id.name.text() });
                }
                ExprKind::Name(id) => {
                    (value, context) = context.actual_value(&id.name).or_else(|| {
                        let Defined { module, assignment } = self.value_named(&id.name, &context)?;
                        Some((assignment.value.as_ref()?, Context::of(module)))
                    })?;
                }
                _ => return None,
            }
        }
        None
    }
}
