//! A module as a package of sorts and synonyms. Each type within another becomes a sort of its own,
//! under a name that SDL cannot spell.

use std::collections::BTreeSet;

use common::{Diagnostic, Span};
use if_ir::Notation;

use super::Result;
use super::resolve::{Context, Defined, MAX_REFERENCES, Referent, Resolver};
use super::sorts::{self, Base};
use super::tree::{Assignment, Constraint, ConstraintKind, Type, TypeKind};
use crate::ast::{self, Definition, EntityKind, Expr, ExprKind, Identifier, Name, PathItem, Unit, UnitKind};
use crate::diagnostic::{semantics, syntax};

/// The most types in one module. Instances of parameterised types can be exponentially many.
const MAX_TYPES: usize = 100_000;

/// A constraint, and where it is written.
#[derive(Clone)]
pub(super) struct Restriction<'a> {
    pub(super) constraint: &'a Constraint,
    pub(super) context: Context<'a>,
}

impl Restriction<'_> {
    /// The constraints of an intersection, one by one.
    fn conjuncts(self) -> Vec<Self> {
        let ConstraintKind::Intersection(all) = &self.constraint.kind else { return vec![self] };
        all.iter().flat_map(|constraint| Restriction { constraint, ..self.clone() }.conjuncts()).collect()
    }

    /// Whether it is on the fields, items or characters of a type.
    fn is_on_parts(&self) -> bool {
        use ConstraintKind::{Alphabet, Components, Item};
        matches!(self.constraint.kind, Alphabet(_) | Item(_) | Components { .. })
    }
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
    named_numbers: Vec<(Name, i64)>,
    depth: usize,
    /// Counts towards [`MAX_TYPES`].
    types: usize,
}

/// `<<PACKAGE package>> name`.
pub(crate) fn in_package(package: &str, name: Name) -> Identifier {
    let item = PathItem { kind: EntityKind::Package, name: Name::new(package, name.span), span: name.span };
    Identifier { qualifier: [item].into(), name }
}

pub(super) fn package(
    resolver: &Resolver,
    packages: &[Name],
    module: usize,
    errors: &mut Vec<Diagnostic>,
) -> Unit {
    let (definitions, used, named_numbers, depth, types) = Default::default();
    let mut this = Translator { resolver, packages, module, definitions, used, named_numbers, depth, types };
    let source = &resolver.modules[module];
    for assignment in source.assignments.iter().filter(|it| it.parameters.is_empty()) {
        // Once a module is too large, each further type of it is too.
        let was_too_large = this.types > MAX_TYPES;
        let error = this.assignment(assignment).err();
        errors.extend(error.filter(|it| !(was_too_large && it.code == syntax::TOO_LARGE)));
    }
    this.define_named_numbers();
    let mut unit = Unit::new(UnitKind::Package, packages[module].clone().into(), source.span);
    let others = this.used.iter().filter(|&&other| other != module).map(|&other| packages[other].text());
    let span = source.name.span;
    let hidden = |package| ast::Use { package: Name::new(package, span), selection: Some(Vec::new()), span };
    unit.uses = others.chain([sorts::BASE_PACKAGE]).map(hidden).collect();
    unit.scope.definitions = this.definitions;
    unit
}

impl<'a> Translator<'a, '_> {
    /// Adds the sort that `definition` makes under `name`.
    pub(super) fn define(&mut self, name: &Name, definition: impl FnOnce(Name) -> Definition) -> Identifier {
        self.definitions.push(definition(name.clone()));
        in_package(self.packages[self.module].text(), name.clone())
    }

    /// A use of an assignment at `span`.
    fn reference(&mut self, defined: Defined, span: Span) -> Identifier {
        self.used.insert(defined.module);
        let name = Name { span, ..self.resolver.name_in_sdl(defined) };
        in_package(self.packages[defined.module].text(), name)
    }

    fn assignment(&mut self, assignment: &'a Assignment) -> Result<()> {
        let name = self.resolver.name_in_sdl(Defined { module: self.module, assignment });
        let context = Context::of(self.module);
        let Some(value) = &assignment.value else {
            return self.named_sort(&name, &assignment.of, &context, Vec::new()).map(drop);
        };
        // A larger constant gets no synonym, but can still be the end of a range.
        if !self.resolver.number(value, &context).is_some_and(|it| it.is_beyond_64_bits()) {
            let sort = self.inner_sort(&name, "type", &assignment.of, &context, Vec::new())?;
            let value = self.value(value, &context);
            self.definitions.push(Definition::synonym(name, Some(sort), Some(value)));
        }
        Ok(())
    }

    /// A name that two types give to different numbers, or that a value has, is left out.
    fn define_named_numbers(&mut self) {
        let mut named = std::mem::take(&mut self.named_numbers);
        named.sort_by(|(a, m), (b, n)| (a.key(), m).cmp(&(b.key(), n)));
        named.dedup();
        let values = self.resolver.modules[self.module].assignments.iter().filter(|it| it.value.is_some());
        let taken: BTreeSet<_> = values.map(|it| it.name.key()).collect();
        for alike in named.chunk_by(|(a, _), (b, _)| a == b) {
            let [(name, number)] = alike else { continue };
            if !taken.contains(name.key()) {
                let (sort, value) = (Base::Integer.identifier(name.span), Expr::integer(*number, name.span));
                self.definitions.push(Definition::synonym(name.clone(), Some(sort), Some(value)));
            }
        }
    }

    /// The value with its references resolved. Any other name in it is an enumerant.
    pub(super) fn value(&mut self, written: &Expr, context: &Context<'a>) -> Expr {
        let mut value = written.clone();
        self.resolve_names(&mut value, context);
        value
    }

    fn resolve_names(&mut self, value: &mut Expr, context: &Context<'a>) {
        let ExprKind::Name(id) = &mut value.kind else {
            return value.operands_mut().into_iter().for_each(|it| self.resolve_names(it, context));
        };
        if let Some((actual, outer)) = context.actual_value(&id.name) {
            *value = self.value(actual, &outer);
        } else if let Some(defined) = self.resolver.value_named(&id.name, context) {
            *id = self.reference(defined, value.span);
        }
    }

    /// The sort of a `part` of `whole`, which needs a definition unless it is a plain reference.
    pub(super) fn inner_sort(
        &mut self,
        whole: &Name,
        part: &str,
        ty: &'a Type,
        context: &Context<'a>,
        restrictions: Vec<Restriction<'a>>,
    ) -> Result<Identifier> {
        let is_plain = ty.constraints.is_empty() && restrictions.is_empty();
        match if is_plain { self.resolver.referent(ty, context)? } else { None } {
            Some(Referent::Named(named)) => Ok(self.reference(named, ty.span)),
            Some(Referent::Inline(actual, outer)) => {
                self.nested(ty.span, |this| this.inner_sort(whole, part, actual, &outer, restrictions))
            }
            None => {
                self.named_sort(&Name::new(&format!("{whole}!{part}"), ty.span), ty, context, restrictions)
            }
        }
    }

    /// Translates a type within another, unless there are too many.
    fn nested<T>(&mut self, span: Span, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.types += 1;
        if self.depth > ast::MAX_NESTING || self.types > MAX_TYPES {
            self.types = MAX_TYPES + 1;
            let message = "this type contains itself, or too many others";
            return Err(Diagnostic::new(syntax::TOO_LARGE, span, message));
        }
        self.depth += 1;
        let sort = translate(self);
        self.depth -= 1;
        sort
    }

    /// Defines `name` as the type `ty`, with further restrictions from outside.
    fn named_sort(
        &mut self,
        name: &Name,
        ty: &'a Type,
        context: &Context<'a>,
        outer: Vec<Restriction<'a>>,
    ) -> Result<Identifier> {
        let own =
            ty.constraints.iter().map(|constraint| Restriction { constraint, context: context.clone() });
        let restrictions: Vec<_> = own.chain(outer).flat_map(Restriction::conjuncts).collect();
        self.nested(ty.span, |this| match this.resolver.referent(ty, context)? {
            Some(Referent::Inline(ty, inner)) => this.named_sort(name, ty, &inner, restrictions),
            // Such a constraint changes the fields or items, so the type is built anew.
            Some(Referent::Named(named)) if restrictions.iter().any(Restriction::is_on_parts) => {
                this.named_sort(name, &named.assignment.of, &Context::of(named.module), restrictions)
            }
            Some(Referent::Named(named)) => {
                let parent = this.reference(named, ty.span);
                let Some(kind) = this.resolver.underlying(ty, context) else {
                    let message =
                        format!("`{name}` does not lead to a type within {MAX_REFERENCES} references");
                    return Err(Diagnostic::new(semantics::CIRCULAR_DEFINITION, ty.span, message));
                };
                if matches!(kind, TypeKind::Choice(_)) {
                    let selection = Identifier { name: sorts::selection_of(&parent.name), ..parent.clone() };
                    this.definitions.push(Definition::syntype(sorts::selection_of(name), selection, None));
                }
                this.restricted(name, parent, kind, &restrictions)
            }
            None => this.built_in(name, &ty.kind, context, restrictions),
        })
    }

    /// Defines `name` as a type that is no reference.
    fn built_in(
        &mut self,
        name: &Name,
        kind: &'a TypeKind,
        context: &Context<'a>,
        mut restrictions: Vec<Restriction<'a>>,
    ) -> Result<Identifier> {
        let base = |base: Base| base.identifier(name.span);
        let mut of_items = Vec::new();
        restrictions.retain(|it| {
            let constraint = match (&it.constraint.kind, kind) {
                (ConstraintKind::Alphabet(_), TypeKind::Ia5String) => it.constraint,
                (ConstraintKind::Item(constraint), TypeKind::SequenceOf(_)) => constraint,
                _ => return true,
            };
            of_items.push(Restriction { constraint, ..it.clone() });
            false
        });
        let restrictions = &restrictions[..];
        let properties = match kind {
            TypeKind::Reference { .. } => unreachable!("a reference has a referent"),
            TypeKind::Boolean => return self.restricted(name, base(Base::Boolean), kind, restrictions),
            TypeKind::Null => return self.restricted(name, base(Base::Null), kind, restrictions),
            TypeKind::Real => return self.restricted(name, base(Base::Real), kind, restrictions),
            TypeKind::Integer(named) => {
                self.named_numbers.extend(self.numbers(named, context)?);
                return self.restricted(name, base(Base::Integer), kind, restrictions);
            }
            TypeKind::Sequence(fields) if fields.is_empty() => {
                return self.restricted(name, base(Base::Empty), kind, restrictions);
            }
            TypeKind::Sequence(fields) => return self.sequence(name, fields, context, restrictions),
            TypeKind::Choice(alternatives) => return self.choice(name, alternatives, context, restrictions),
            TypeKind::Enumerated(named) => sorts::enumerated(self.numbers(named, context)?),
            TypeKind::BitString(named) => {
                sorts::string(base(Base::Boolean), Notation::Bits, self.numbers(named, context)?)
            }
            TypeKind::OctetString => sorts::string(base(Base::Octet), Notation::Octets, Vec::new()),
            TypeKind::Ia5String => {
                sorts::string(self.characters(name, &of_items)?, Notation::Text, Vec::new())
            }
            TypeKind::SequenceOf(item) => {
                let item = self.inner_sort(name, "item", item, context, of_items)?;
                sorts::string(item, Notation::List, Vec::new())
            }
        };
        let constants = match restrictions.first() {
            Some(first) => self.constants(kind, first)?,
            None => None,
        };
        let newtype = |name| Definition::newtype(name, properties, constants);
        if restrictions.len() <= 1 {
            return Ok(self.define(name, newtype));
        }
        let wider = self.define(&Name::new(&format!("{name}!0"), name.span), newtype);
        self.restricted(name, wider, kind, &restrictions[1..])
    }

    /// A chain of syntypes, one for each restriction, of which the last is `name`.
    fn restricted(
        &mut self,
        name: &Name,
        mut parent: Identifier,
        kind: &TypeKind,
        restrictions: &[Restriction<'a>],
    ) -> Result<Identifier> {
        let mut constants = None;
        for (number, restriction) in restrictions.iter().enumerate() {
            if number > 0 {
                let link = Name::new(&format!("{name}!{number}"), name.span);
                parent = self.define(&link, |link| Definition::syntype(link, parent, constants));
            }
            constants = self.constants(kind, restriction)?;
        }
        Ok(self.define(name, |name| Definition::syntype(name, parent, constants)))
    }
}
