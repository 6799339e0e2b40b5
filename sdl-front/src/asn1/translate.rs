//! A module as a package of sorts and synonyms. Each type within another becomes a sort of its own,
//! under a name that SDL cannot spell.

use std::collections::BTreeSet;

use common::{Code, Diagnostic, Span};
use if_ir::Notation;

use super::resolve::{Context, MAX_REFERENCES, Referent, Resolver};
use super::sorts::{self, Base};
use super::tree::{Assignment, Constraint, ConstraintKind, Type, TypeKind};
use crate::ast::{
    self, Definition, DefinitionKind, EntityKind, Expr, ExprKind, Identifier, Name, PathItem, Unit, UnitKind,
};
use crate::diagnostic::{semantics, syntax};

/// The most types in one module, with every instance of a parameterised one.
const MAX_TYPES: usize = 100_000;

/// A constraint, and where it is written.
pub(super) type Limit<'a> = (&'a Constraint, Context<'a>);

/// The constraints of an intersection, one by one.
fn conjuncts((constraint, context): Limit<'_>) -> Vec<Limit<'_>> {
    match &constraint.kind {
        ConstraintKind::Intersection(all) => {
            all.iter().flat_map(|it| conjuncts((it, context.clone()))).collect()
        }
        _ => vec![(constraint, context)],
    }
}

fn is_of_items(limit: &Limit) -> bool {
    matches!(limit.0.kind, ConstraintKind::Alphabet(_) | ConstraintKind::Item(_))
}

pub(super) struct Translator<'a, 'r> {
    pub(super) resolver: &'r Resolver<'a>,
    /// The name of each module's package.
    packages: &'r [Name],
    module: usize,
    definitions: Vec<Definition>,
    /// The other modules that the definitions refer to.
    used: BTreeSet<usize>,
    /// The named numbers of INTEGER types, which SDL knows as synonyms.
    pub(super) named_numbers: Vec<(Name, i64)>,
    depth: usize,
    types: usize,
    diagnostics: &'r mut Vec<Diagnostic>,
}

/// `<<PACKAGE package>> name`.
pub(crate) fn in_package(package: &str, name: Name) -> Identifier {
    let item = PathItem { kind: EntityKind::Package, name: Name::new(package, name.span), span: name.span };
    Identifier { qualifier: [item].into(), name }
}

pub(super) fn package<'a>(
    resolver: &Resolver<'a>,
    packages: &[Name],
    module: usize,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let (definitions, used, named_numbers) = Default::default();
    let mut this = Translator {
        resolver,
        packages,
        module,
        definitions,
        used,
        named_numbers,
        depth: 0,
        types: 0,
        diagnostics,
    };
    let text = &resolver.modules[module];
    for assignment in text.assignments.iter().filter(|it| it.parameters.is_empty()) {
        this.assignment(assignment);
    }
    this.define_named_numbers();
    let mut unit = Unit::new(UnitKind::Package, packages[module].clone().into(), text.span);
    let others = this.used.iter().filter(|&&other| other != module).map(|&other| packages[other].text());
    let span = text.name.span;
    let hidden = |package| ast::Use { package: Name::new(package, span), selection: Some(Vec::new()), span };
    unit.uses = others.chain([sorts::BASE_PACKAGE]).map(hidden).collect();
    unit.scope.definitions = this.definitions;
    unit
}

impl<'a> Translator<'a, '_> {
    pub(super) fn fail<T>(
        &mut self,
        code: &'static Code,
        span: Span,
        message: impl Into<String>,
    ) -> Option<T> {
        self.diagnostics.push(Diagnostic::new(code, span, message));
        None
    }

    pub(super) fn define(&mut self, name: &Name, kind: DefinitionKind) -> Identifier {
        self.definitions.push(Definition { kind, span: name.span });
        self.reference(self.module, name.clone())
    }

    fn reference(&mut self, module: usize, name: Name) -> Identifier {
        self.used.insert(module);
        in_package(self.packages[module].text(), name)
    }

    fn assignment(&mut self, text: &'a Assignment) -> Option<Identifier> {
        let (name, context) = (self.resolver.name_in_sdl(self.module, text), Context::of(self.module));
        let Some(value) = &text.value else { return self.named_sort(&name, &text.of, &context, Vec::new()) };
        // Such a constant can still be the end of a range.
        if self.resolver.number(value, &context).is_some_and(|it| sorts::is_beyond_64_bits(&it)) {
            return None;
        }
        let sort = Some(self.inner_sort(&name, "type", &text.of, &context, Vec::new())?);
        let synonym = ast::Synonym { name: name.clone(), sort, value: Some(self.value(value, &context)) };
        Some(self.define(&name, DefinitionKind::Synonym(Box::new(synonym))))
    }

    /// A name that two types give to different numbers, or that a value has, is left out.
    fn define_named_numbers(&mut self) {
        let mut named = std::mem::take(&mut self.named_numbers);
        named.sort_by(|a, b| (a.0.key(), a.1).cmp(&(b.0.key(), b.1)));
        named.dedup();
        let values = || self.resolver.modules[self.module].assignments.iter().filter(|it| it.value.is_some());
        let taken: BTreeSet<_> = values().map(|it| it.name.key()).collect();
        for alike in named.chunk_by(|a, b| a.0 == b.0) {
            let [(name, number)] = alike else { continue };
            if !taken.contains(name.key()) {
                let (sort, value) = (Base::Integer.identifier(name.span), Expr::integer(*number, name.span));
                let synonym = ast::Synonym { name: name.clone(), sort: Some(sort), value: Some(value) };
                self.define(name, DefinitionKind::Synonym(Box::new(synonym)));
            }
        }
    }

    /// The value with its references resolved. Any other name in it is an enumerant.
    pub(super) fn value(&mut self, text: &Expr, context: &Context<'a>) -> Expr {
        let mut value = text.clone();
        self.resolve_names(&mut value, context);
        value
    }

    fn resolve_names(&mut self, value: &mut Expr, context: &Context<'a>) {
        let ExprKind::Name(id) = &mut value.kind else {
            return value.operands_mut().into_iter().for_each(|it| self.resolve_names(it, context));
        };
        if let Some((actual, outer)) = self.resolver.actual_value(&id.name, context) {
            *value = self.value(actual, &outer);
        } else if let Some((module, assignment)) = self.resolver.value_named(&id.name, context) {
            *id = self.reference(
                module,
                Name::new(self.resolver.name_in_sdl(module, assignment).text(), value.span),
            );
        }
    }

    /// The sort of a `part` of `whole`, which needs a definition unless it is a plain reference.
    pub(super) fn inner_sort(
        &mut self,
        whole: &Name,
        part: &str,
        text: &'a Type,
        context: &Context<'a>,
        limits: Vec<Limit<'a>>,
    ) -> Option<Identifier> {
        if text.constraints.is_empty() && limits.is_empty() {
            match self.referent(text, context)? {
                Some(Referent::Named(module, named)) => return Some(self.sort_of(module, named, text.span)),
                Some(Referent::Text(actual, outer)) => {
                    return self
                        .deeper(text.span, |this| this.inner_sort(whole, part, actual, &outer, limits));
                }
                None => {}
            }
        }
        self.named_sort(&Name::new(&format!("{whole}!{part}"), text.span), text, context, limits)
    }

    fn sort_of(&mut self, module: usize, named: &Assignment, span: Span) -> Identifier {
        self.reference(module, Name::new(self.resolver.name_in_sdl(module, named).text(), span))
    }

    fn referent(&mut self, text: &'a Type, context: &Context<'a>) -> Option<Option<Referent<'a>>> {
        self.resolver.referent(text, context).map_err(|fault| self.diagnostics.push(fault)).ok()
    }

    fn deeper(
        &mut self,
        span: Span,
        translate: impl FnOnce(&mut Self) -> Option<Identifier>,
    ) -> Option<Identifier> {
        if self.types > MAX_TYPES {
            return None;
        }
        self.types += 1;
        if self.depth > ast::MAX_NESTING || self.types > MAX_TYPES {
            self.types = usize::MAX;
            return self.fail(syntax::TOO_LARGE, span, "this type contains itself, or too many others");
        }
        self.depth += 1;
        let sort = translate(self);
        self.depth -= 1;
        sort
    }

    /// Defines `name` as the type `text`, with further constraints from outside.
    fn named_sort(
        &mut self,
        name: &Name,
        text: &'a Type,
        context: &Context<'a>,
        mut limits: Vec<Limit<'a>>,
    ) -> Option<Identifier> {
        limits.splice(..0, text.constraints.iter().map(|it| (it, context.clone())));
        let limits: Vec<_> = limits.into_iter().flat_map(conjuncts).collect();
        let has_components =
            limits.iter().any(|it| is_of_items(it) || matches!(it.0.kind, ConstraintKind::Components { .. }));
        self.deeper(text.span, |this| match this.referent(text, context)? {
            Some(Referent::Text(text, inner)) => this.named_sort(name, text, &inner, limits),
            // Such a constraint changes the fields or items, so the type is built anew.
            Some(Referent::Named(module, named)) if has_components => {
                this.named_sort(name, &named.of, &Context::of(module), limits)
            }
            Some(Referent::Named(module, named)) => {
                let parent = this.sort_of(module, named, text.span);
                let Some(kind) = this.resolver.underlying(text, context) else {
                    return this.fail(
                        semantics::CIRCULAR_DEFINITION,
                        text.span,
                        format!("`{name}` does not lead to a type within {MAX_REFERENCES} references"),
                    );
                };
                if matches!(kind, TypeKind::Choice(_)) {
                    let selection = Identifier { name: sorts::selection_of(&parent.name), ..parent.clone() };
                    this.syntype(&sorts::selection_of(name), selection, None);
                }
                this.restricted(name, parent, kind, &limits)
            }
            None => this.built_in(name, &text.kind, context, &limits),
        })
    }

    fn built_in(
        &mut self,
        name: &Name,
        kind: &'a TypeKind,
        context: &Context<'a>,
        limits: &[Limit<'a>],
    ) -> Option<Identifier> {
        let base = |base: Base| base.identifier(name.span);
        let (of_items, limits): (Vec<_>, Vec<_>) = limits.iter().cloned().partition(|it| {
            matches!(
                (&it.0.kind, kind),
                (ConstraintKind::Alphabet(_), TypeKind::Ia5String)
                    | (ConstraintKind::Item(_), TypeKind::SequenceOf(_))
            )
        });
        let limits = &limits[..];
        let properties = match kind {
            TypeKind::Reference { .. } => return None,
            TypeKind::Boolean => return self.restricted(name, base(Base::Boolean), kind, limits),
            TypeKind::Null => return self.restricted(name, base(Base::Null), kind, limits),
            TypeKind::Real => return self.restricted(name, base(Base::Real), kind, limits),
            TypeKind::Integer(named) => {
                let numbers = self.numbers(named, context)?;
                self.named_numbers.extend(numbers);
                return self.restricted(name, base(Base::Integer), kind, limits);
            }
            TypeKind::Sequence(fields) if fields.is_empty() => {
                return self.restricted(name, base(Base::Empty), kind, limits);
            }
            TypeKind::Sequence(fields) => return self.sequence(name, fields, context, limits),
            TypeKind::Choice(alternatives) => return self.choice(name, alternatives, context, limits),
            TypeKind::Enumerated(named) => sorts::enumerated(self.numbers(named, context)?),
            TypeKind::BitString(named) => {
                sorts::string(base(Base::Boolean), Notation::Bits, self.numbers(named, context)?)
            }
            TypeKind::OctetString => sorts::string(base(Base::Octet), Notation::Octets, Vec::new()),
            TypeKind::Ia5String => {
                sorts::string(self.characters(name, &of_items)?, Notation::Text, Vec::new())
            }
            TypeKind::SequenceOf(item) => {
                let inner = |(it, context): Limit<'a>| {
                    if let ConstraintKind::Item(it) = &it.kind { Some((&**it, context)) } else { None }
                };
                let item = self.inner_sort(
                    name,
                    "item",
                    item,
                    context,
                    of_items.into_iter().filter_map(inner).collect(),
                )?;
                sorts::string(item, Notation::List, Vec::new())
            }
        };
        let (first, further) = limits.split_at(limits.len().min(1));
        let constants = match first {
            [limit] => self.range(kind, limit)?,
            _ => None,
        };
        if further.is_empty() {
            return Some(self.newtype(name, properties, constants));
        }
        let wider = self.newtype(&Name::new(&format!("{name}!0"), name.span), properties, constants);
        self.restricted(name, wider, kind, further)
    }

    /// One syntype for each constraint.
    fn restricted(
        &mut self,
        name: &Name,
        mut parent: Identifier,
        kind: &TypeKind,
        limits: &[Limit<'a>],
    ) -> Option<Identifier> {
        let Some((last, others)) = limits.split_last() else { return Some(self.syntype(name, parent, None)) };
        for (number, limit) in (1..).zip(others) {
            let constants = self.range(kind, limit)?;
            parent = self.syntype(&Name::new(&format!("{name}!{number}"), name.span), parent, constants);
        }
        let constants = self.range(kind, last)?;
        Some(self.syntype(name, parent, constants))
    }
}
