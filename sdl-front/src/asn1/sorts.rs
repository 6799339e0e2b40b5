//! The sorts that stand for ASN.1's types.

use common::Span;
use if_ir::Notation;

use super::resolve::Context;
use super::translate::{Limit, Translator, in_package};
use super::tree::{Component, Constraint, ConstraintKind, Interval, Named, TypeKind};
use crate::ast::{
    self, Asn1Sort, BinaryOp, Definition, DefinitionKind, Expr, ExprKind, Extension, Identifier, Name,
    Properties, Range, RangeCondition, Unit, UnitKind,
};
use crate::diagnostic::{semantics, syntax};

/// The package of the sorts that all modules share.
pub(super) const BASE_PACKAGE: &str = "ASN.1";

/// A sort that no module defines.
#[derive(Clone, Copy)]
pub(super) enum Base {
    Boolean,
    Integer,
    Real,
    Character,
    Octet,
    Null,
    Empty,
}

impl Base {
    pub(super) fn identifier(self, span: Span) -> Identifier {
        let (package, name) = match self {
            Base::Boolean => ("Predefined", "Boolean"),
            Base::Integer => ("Predefined", "Integer"),
            Base::Real => ("Predefined", "Real"),
            Base::Character => ("Predefined", "Character"),
            Base::Octet => (BASE_PACKAGE, "OCTET"),
            Base::Null => (BASE_PACKAGE, "NULL"),
            Base::Empty => (BASE_PACKAGE, "SEQUENCE {}"),
        };
        in_package(package, Name::new(name, span))
    }
}

pub(super) fn base_package(span: Span) -> Unit {
    let one_value = |sort: Base, literal| {
        let properties = Properties { literals: vec![Name::new(literal, span)], ..Properties::default() };
        newtype(&sort.identifier(span).name, properties, None)
    };
    let octets = RangeCondition {
        ranges: vec![Range::Closed(Expr::integer(0, span), Expr::integer(255, span))],
        span,
    };
    let octet = syntype(&Base::Octet.identifier(span).name, Base::Integer.identifier(span), Some(octets));
    let mut unit = Unit::new(UnitKind::Package, Name::new(BASE_PACKAGE, span).into(), span);
    let definitions = [octet, one_value(Base::Null, "NULL"), one_value(Base::Empty, "{}")];
    unit.scope.definitions = definitions.map(|kind| Definition { kind, span }).into();
    unit
}

fn newtype(name: &Name, properties: Properties, constants: Option<RangeCondition>) -> DefinitionKind {
    DefinitionKind::Newtype(Box::new(ast::Newtype {
        name: name.clone(),
        context: Vec::new(),
        properties,
        constants,
    }))
}

fn syntype(name: &Name, parent: Identifier, constants: Option<RangeCondition>) -> DefinitionKind {
    DefinitionKind::Syntype(Box::new(ast::Syntype { name: name.clone(), parent, default: None, constants }))
}

/// The enumeration of a CHOICE's alternatives.
pub(super) fn selection_of(choice: &Name) -> Name {
    Name::new(&format!("{choice}_selection"), choice.span)
}

/// No value gets to such an end of a range: the search reports `value-bound` before.
pub(super) fn is_beyond_64_bits(number: &str) -> bool {
    number.split('.').next().is_some_and(|whole| !whole.parse::<i64>().is_ok_and(|it| it != i64::MIN))
}

pub(super) fn enumerated(numbers: Vec<(Name, i64)>) -> Properties {
    let literals = numbers.iter().map(|it| it.0.clone()).collect();
    let asn1 = Some(Box::new(Asn1Sort { numbers, ..Asn1Sort::default() }));
    Properties { literals, ordering: true, asn1, ..Properties::default() }
}

pub(super) fn string(item: Identifier, notation: Notation, numbers: Vec<(Name, i64)>) -> Properties {
    let span = item.span();
    let generator = in_package("Predefined", Name::new("String", span));
    let instance = ast::GeneratorInstance { generator, actuals: vec![Expr::name(item)], span };
    let asn1 = Some(Box::new(Asn1Sort { notation: Some(notation), numbers, defaults: Vec::new() }));
    Properties { extension: Some(Extension::Generators(vec![instance])), asn1, ..Properties::default() }
}

fn structure(fields: Vec<ast::Field>, notation: Notation, defaults: Vec<(Name, Expr)>) -> Properties {
    let asn1 = Some(Box::new(Asn1Sort { notation: Some(notation), numbers: Vec::new(), defaults }));
    Properties { extension: Some(Extension::Struct(fields)), asn1, ..Properties::default() }
}

fn selector(sort: Identifier) -> ast::Field {
    ast::Field { name: Name::new("present?", sort.name.span), sort }
}

fn one_of(values: impl IntoIterator<Item = Name>, span: Span) -> RangeCondition {
    RangeCondition {
        ranges: values.into_iter().map(|it| Range::Open(BinaryOp::Equal, Expr::name(it))).collect(),
        span,
    }
}

/// What WITH COMPONENTS says of one component.
#[derive(Default)]
struct Demands<'a> {
    limits: Vec<Limit<'a>>,
    is_present: Option<bool>,
}

impl<'a> Translator<'a, '_> {
    pub(super) fn newtype(
        &mut self,
        name: &Name,
        properties: Properties,
        constants: Option<RangeCondition>,
    ) -> Identifier {
        self.define(name, newtype(name, properties, constants))
    }

    pub(super) fn syntype(
        &mut self,
        name: &Name,
        parent: Identifier,
        constants: Option<RangeCondition>,
    ) -> Identifier {
        self.define(name, syntype(name, parent, constants))
    }

    /// Each name with its number. One without gets the lowest that is free.
    pub(super) fn numbers(&mut self, named: &'a [Named], context: &Context<'a>) -> Option<Vec<(Name, i64)>> {
        let mut written = Vec::new();
        for (_, value) in named {
            let number = value.as_ref().and_then(|it| self.resolver.number(it, context)?.parse::<i64>().ok());
            if let (Some(value), None) = (value, number) {
                return self.fail(
                    semantics::BAD_CONSTANT,
                    value.span,
                    "a whole number of at most 64 bits is needed here",
                );
            }
            written.push(number);
        }
        let taken: std::collections::BTreeSet<_> = written.iter().flatten().copied().collect();
        let mut free = (0..).filter(|it| !taken.contains(it));
        named
            .iter()
            .zip(written)
            .map(|(it, number)| Some((it.0.clone(), number.or_else(|| free.next())?)))
            .collect()
    }

    /// The CONSTANTS for a constraint, which on a string are its lengths. The inner `None` admits all.
    pub(super) fn range(
        &mut self,
        kind: &TypeKind,
        (constraint, context): &Limit<'a>,
    ) -> Option<Option<RangeCondition>> {
        use TypeKind::*;
        let span = constraint.span;
        let intervals = match (&constraint.kind, kind) {
            (ConstraintKind::Size(sizes), BitString(_) | OctetString | Ia5String | SequenceOf(_)) => sizes,
            (ConstraintKind::Values(values), Boolean | Real | Integer(_) | Enumerated(_)) => values,
            (ConstraintKind::Values(_), _) => {
                return self.fail(
                    syntax::UNSUPPORTED,
                    span,
                    "a constraint that lists structured values is not supported",
                );
            }
            _ => return self.fail(semantics::MISPLACED, span, "this constraint does not fit its type"),
        };
        let ranges: Option<_> = intervals.iter().map(|it| self.interval(it, context)).collect();
        Some(ranges.map(|ranges| RangeCondition { ranges, span }))
    }

    fn interval(&mut self, (low, high): &'a Interval, context: &Context<'a>) -> Option<Range> {
        let mut end = |end: &'a Option<Expr>, is_lower: bool| {
            let is_open = |number: String| is_beyond_64_bits(&number) && number.starts_with('-') == is_lower;
            let end = end.as_ref().filter(|it| !self.resolver.number(it, context).is_some_and(is_open))?;
            Some(self.value(end, context))
        };
        match (end(low, true), end(high, false)) {
            (Some(low), Some(high)) => Some(Range::Closed(low, high)),
            (Some(low), None) => Some(Range::Open(BinaryOp::GreaterEqual, low)),
            (None, high) => Some(Range::Open(BinaryOp::LessEqual, high?)),
        }
    }

    /// The sort of the characters that all these alphabets have.
    pub(super) fn characters(&mut self, name: &Name, alphabets: &[Limit<'a>]) -> Option<Identifier> {
        let mut sort = Base::Character.identifier(name.span);
        for (number, (Constraint { kind, span }, context)) in (1..).zip(alphabets) {
            let ConstraintKind::Alphabet(intervals) = kind else { continue };
            let mut ranges = Vec::new();
            for interval in intervals {
                let Some(range) = self.interval(interval, context) else {
                    return self.fail(
                        syntax::UNSUPPORTED,
                        *span,
                        "an alphabet without any end is not supported",
                    );
                };
                match range {
                    Range::Closed(Expr { kind: ExprKind::String(_, all), span }, same)
                        if span == same.span && all.value.len() > 1 =>
                    {
                        let one = |it: char| {
                            ExprKind::String(
                                Box::default(),
                                ast::Text { value: it.to_string().into(), span: same.span },
                            )
                        };
                        ranges.extend(
                            all.value.chars().map(|it| {
                                Range::Open(BinaryOp::Equal, Expr { kind: one(it), span: same.span })
                            }),
                        );
                    }
                    range => ranges.push(range),
                }
            }
            sort = self.syntype(
                &Name::new(&format!("{name}!character{number}"), name.span),
                sort,
                Some(RangeCondition { ranges, span: *span }),
            );
        }
        Some(sort)
    }

    fn demands(&mut self, components: &[Component], limits: &[Limit<'a>]) -> Option<Vec<Demands<'a>>> {
        let mut all: Vec<Demands> = components.iter().map(|_| Demands::default()).collect();
        for limit @ (constraint, context) in limits {
            let ConstraintKind::Components { named, is_partial } = &constraint.kind else {
                return self.range(&TypeKind::Null, limit).and(None);
            };
            if let Some(stray) = named.iter().find(|it| components.iter().all(|known| known.name != it.name))
            {
                return self.fail(
                    semantics::UNKNOWN_NAME,
                    stray.name.span,
                    format!("the type has no component `{}`", stray.name),
                );
            }
            for (component, demands) in components.iter().zip(&mut all) {
                let found = named.iter().find(|it| it.name == component.name);
                demands.limits.extend(found.and_then(|it| Some((it.constraint.as_ref()?, context.clone()))));
                demands.is_present =
                    found.map_or((!is_partial).then_some(false), |it| it.is_present).or(demands.is_present);
            }
        }
        Some(all)
    }

    pub(super) fn sequence(
        &mut self,
        name: &Name,
        components: &'a [Component],
        context: &Context<'a>,
        limits: &[Limit<'a>],
    ) -> Option<Identifier> {
        let (mut fields, mut defaults) = (Vec::new(), Vec::new());
        for (component, demands) in components.iter().zip(self.demands(components, limits)?) {
            let mut sort =
                self.inner_sort(name, component.name.text(), &component.of, context, demands.limits)?;
            if component.is_optional {
                sort = self.optional(
                    &Name::new(&format!("{name}!{}?", component.name), component.name.span),
                    sort,
                    demands.is_present,
                );
            }
            defaults.extend(
                component.default.as_ref().map(|it| (component.name.clone(), self.value(it, context))),
            );
            fields.push(ast::Field { name: component.name.clone(), sort });
        }
        Some(self.newtype(name, structure(fields, Notation::Sequence, defaults), None))
    }

    fn optional(&mut self, name: &Name, sort: Identifier, is_present: Option<bool>) -> Identifier {
        let (span, mut flag) = (name.span, Base::Boolean.identifier(name.span));
        if let Some(is_present) = is_present {
            let only = one_of([Name::new(&is_present.to_string(), span)], span);
            flag = self.syntype(&Name::new(&format!("the presence of {name}"), span), flag, Some(only));
        }
        let fields = vec![selector(flag), ast::Field { name: Name::new("value", span), sort }];
        self.newtype(name, structure(fields, Notation::Optional, Vec::new()), None)
    }

    pub(super) fn choice(
        &mut self,
        name: &Name,
        alternatives: &'a [Component],
        context: &Context<'a>,
        limits: &[Limit<'a>],
    ) -> Option<Identifier> {
        let demands = self.demands(alternatives, limits)?;
        let has_required = demands.iter().any(|it| it.is_present == Some(true));
        let admitted =
            alternatives.iter().zip(&demands).filter(|it| it.1.is_present.unwrap_or(!has_required));
        let admitted = (!limits.is_empty()).then(|| one_of(admitted.map(|it| it.0.name.clone()), name.span));
        let selection = enumerated(alternatives.iter().map(|it| it.name.clone()).zip(1..).collect());
        // TASTE's generated modules define this name themselves, for the choices of other modules.
        let is_taken = self.resolver.assigns(context.module, &selection_of(name));
        let selection_name =
            if is_taken { Name::new(&format!("{name}!selection"), name.span) } else { selection_of(name) };
        let mut fields = vec![selector(self.newtype(&selection_name, selection, admitted))];
        for (alternative, demands) in alternatives.iter().zip(demands) {
            if alternative.is_optional || alternative.default.is_some() {
                return self.fail(
                    semantics::MISPLACED,
                    alternative.name.span,
                    "an alternative is never OPTIONAL, and has no DEFAULT",
                );
            }
            let sort =
                self.inner_sort(name, alternative.name.text(), &alternative.of, context, demands.limits)?;
            fields.push(ast::Field { name: alternative.name.clone(), sort });
        }
        Some(self.newtype(name, structure(fields, Notation::Choice, Vec::new()), None))
    }
}
