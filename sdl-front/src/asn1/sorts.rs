//! The sorts that stand for ASN.1's types.

use common::{Diagnostic, Span};
use if_ir::Notation;

use super::Result;
use super::resolve::{Context, Number};
use super::translate::{Restriction, Translator, in_package};
use super::tree::{Component, ConstraintKind, Interval, NamedNumber, TypeKind};
use crate::ast::*;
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
        Definition::newtype(sort.identifier(span).name, properties, None)
    };
    let ranges = vec![Range::Closed(Expr::integer(0, span), Expr::integer(255, span))];
    let (octet, integer) = (Base::Octet.identifier(span).name, Base::Integer.identifier(span));
    let octet = Definition::syntype(octet, integer, Some(RangeCondition { ranges, span }));
    let mut unit = Unit::new(UnitKind::Package, Name::new(BASE_PACKAGE, span).into(), span);
    unit.scope.definitions = vec![octet, one_value(Base::Null, "NULL"), one_value(Base::Empty, "{}")];
    unit
}

/// The enumeration of a CHOICE's alternatives.
pub(super) fn selection_of(choice: &Name) -> Name {
    Name::new(&format!("{choice}_selection"), choice.span)
}

pub(super) fn enumerated(numbers: Vec<(Name, i64)>) -> Properties {
    let literals = numbers.iter().map(|(name, _)| name.clone()).collect();
    let asn1 = Some(Box::new(Asn1Sort { numbers, ..Asn1Sort::default() }));
    Properties { literals, ordering: true, asn1, ..Properties::default() }
}

pub(super) fn string(item: Identifier, notation: Notation, numbers: Vec<(Name, i64)>) -> Properties {
    let span = item.span();
    let generator = in_package("Predefined", Name::new("String", span));
    let instance = GeneratorInstance { generator, actuals: vec![Expr::name(item)], span };
    let asn1 = Some(Box::new(Asn1Sort { notation: Some(notation), numbers, defaults: Vec::new() }));
    Properties { extension: Some(Extension::Generators(vec![instance])), asn1, ..Properties::default() }
}

fn structure(name: Name, fields: Vec<Field>, notation: Notation, defaults: Vec<(Name, Expr)>) -> Definition {
    let asn1 = Some(Box::new(Asn1Sort { notation: Some(notation), numbers: Vec::new(), defaults }));
    let properties = Properties { extension: Some(Extension::Struct(fields)), asn1, ..Properties::default() };
    Definition::newtype(name, properties, None)
}

/// A SEQUENCE with these fields.
pub(crate) fn sequence_sort(name: Name, fields: Vec<Field>) -> Definition {
    structure(name, fields, Notation::Sequence, Vec::new())
}

/// The first field of a CHOICE or an OPTIONAL, which tells what is present.
fn selector(sort: Identifier) -> Field {
    Field { name: Name::new("present?", sort.name.span), sort }
}

fn misfit(span: Span) -> Diagnostic {
    Diagnostic::new(semantics::MISPLACED, span, "this constraint does not fit its type")
}

fn lists_structured_values(span: Span) -> Diagnostic {
    syntax::unsupported(span, "a constraint that lists structured values")
}

/// What WITH COMPONENTS says of one component.
#[derive(Clone, Default)]
struct ComponentRules<'a> {
    restrictions: Vec<Restriction<'a>>,
    is_present: Option<bool>,
}

fn component_rules<'a>(components: &[Component], all: &[Restriction<'a>]) -> Result<Vec<ComponentRules<'a>>> {
    let mut rules = vec![ComponentRules::default(); components.len()];
    for Restriction { constraint, context } in all {
        let (named, is_partial) = match &constraint.kind {
            ConstraintKind::Components { named, is_partial } => (named, *is_partial),
            ConstraintKind::Values(_) => return Err(lists_structured_values(constraint.span)),
            _ => return Err(misfit(constraint.span)),
        };
        if let Some(unknown) = named.iter().find(|it| components.iter().all(|known| known.name != it.name)) {
            let message = format!("the type has no component `{}`", unknown.name);
            return Err(Diagnostic::new(semantics::UNKNOWN_NAME, unknown.name.span, message));
        }
        for (component, rules) in components.iter().zip(&mut rules) {
            if let Some(found) = named.iter().find(|it| it.name == component.name) {
                rules.is_present = found.is_present.or(rules.is_present);
                if let Some(constraint) = &found.constraint {
                    rules.restrictions.push(Restriction { constraint, context: context.clone() });
                }
            } else if !is_partial {
                rules.is_present = Some(false);
            }
        }
    }
    Ok(rules)
}

impl<'a> Translator<'a, '_> {
    /// Each name with its number. One without gets the lowest that is free.
    pub(super) fn numbers(
        &self,
        named: &'a [NamedNumber],
        context: &Context<'a>,
    ) -> Result<Vec<(Name, i64)>> {
        let integer = |value: &'a Expr| {
            let message = "a whole number of at most 64 bits is needed here";
            let number = self.resolver.number(value, context).and_then(|it| it.to_integer());
            number.ok_or_else(|| Diagnostic::new(semantics::BAD_CONSTANT, value.span, message))
        };
        let written = named.iter().map(|it| it.number.as_ref().map(integer).transpose());
        let written = written.collect::<Result<Vec<_>>>()?;
        let taken: std::collections::BTreeSet<_> = written.iter().flatten().copied().collect();
        let mut free = (0..).filter(|it| !taken.contains(it));
        let numbers = written.into_iter().filter_map(|number| number.or_else(|| free.next()));
        Ok(named.iter().map(|it| it.name.clone()).zip(numbers).collect())
    }

    /// The CONSTANTS for a constraint, which on a string are its lengths. There are none if it admits all.
    pub(super) fn constants(
        &mut self,
        kind: &TypeKind,
        by: &Restriction<'a>,
    ) -> Result<Option<RangeCondition>> {
        use TypeKind::*;
        let span = by.constraint.span;
        let intervals = match (&by.constraint.kind, kind) {
            (ConstraintKind::Size(sizes), BitString(_) | OctetString | Ia5String | SequenceOf(_)) => sizes,
            (ConstraintKind::Values(values), Boolean | Real | Integer(_) | Enumerated(_)) => values,
            (ConstraintKind::Values(_), _) => return Err(lists_structured_values(span)),
            _ => return Err(misfit(span)),
        };
        let ranges: Option<_> = intervals.iter().map(|it| self.range(it, &by.context)).collect();
        Ok(ranges.map(|ranges| RangeCondition { ranges, span }))
    }

    /// There is no range for an interval without any end that a value can reach.
    fn range(&mut self, interval: &'a Interval, context: &Context<'a>) -> Option<Range> {
        let mut end = |end: &'a Option<Expr>, is_outward: fn(&Number) -> bool| {
            let number = self.resolver.number(end.as_ref()?, context);
            let is_out_of_reach = number.is_some_and(|it| it.is_beyond_64_bits() && is_outward(&it));
            if is_out_of_reach { None } else { Some(self.value(end.as_ref()?, context)) }
        };
        match (end(&interval.low, |it| it.is_negative), end(&interval.high, |it| !it.is_negative)) {
            (Some(low), Some(high)) => Some(Range::Closed(low, high)),
            (Some(low), None) => Some(Range::Open(BinaryOp::GreaterEqual, low)),
            (None, high) => Some(Range::Open(BinaryOp::LessEqual, high?)),
        }
    }

    /// The sort of the characters that all these alphabets have.
    pub(super) fn characters(&mut self, name: &Name, alphabets: &[Restriction<'a>]) -> Result<Identifier> {
        let mut sort = Base::Character.identifier(name.span);
        for (number, Restriction { constraint, context }) in (1..).zip(alphabets) {
            let ConstraintKind::Alphabet(intervals) = &constraint.kind else { continue };
            let mut constants = RangeCondition { ranges: Vec::new(), span: constraint.span };
            for interval in intervals {
                match self.range(interval, context) {
                    // One string in place of two ends stands for each of its characters.
                    Some(Range::Closed(Expr { kind: ExprKind::String(_, all), span }, high))
                        if span == high.span && all.value.len() > 1 =>
                    {
                        let each = all.value.chars().map(|it| Expr::string(&it.to_string(), span));
                        constants.ranges.extend(RangeCondition::one_of(each, span).ranges);
                    }
                    Some(range) => constants.ranges.push(range),
                    None => return Err(syntax::unsupported(constraint.span, "an alphabet without any end")),
                }
            }
            let name = Name::new(&format!("{name}!character{number}"), name.span);
            sort = self.define(&name, |name| Definition::syntype(name, sort, Some(constants)));
        }
        Ok(sort)
    }

    pub(super) fn sequence(
        &mut self,
        whole: &Name,
        components: &'a [Component],
        context: &Context<'a>,
        restrictions: &[Restriction<'a>],
    ) -> Result<Identifier> {
        let (mut fields, mut defaults) = (Vec::new(), Vec::new());
        for (component, rules) in components.iter().zip(component_rules(components, restrictions)?) {
            let Component { name, of, is_optional, default } = component;
            let mut sort = self.inner_sort(whole, name.text(), of, context, rules.restrictions)?;
            if *is_optional {
                sort =
                    self.optional(&Name::new(&format!("{whole}!{name}?"), name.span), sort, rules.is_present);
            }
            if let Some(default) = default {
                defaults.push((name.clone(), self.value(default, context)));
            }
            fields.push(Field { name: name.clone(), sort });
        }
        Ok(self.define(whole, |name| structure(name, fields, Notation::Sequence, defaults)))
    }

    fn optional(&mut self, name: &Name, sort: Identifier, is_present: Option<bool>) -> Identifier {
        let (span, mut flag) = (name.span, Base::Boolean.identifier(name.span));
        if let Some(is_present) = is_present {
            let only = RangeCondition::one_of([Expr::name(Name::new(&is_present.to_string(), span))], span);
            let presence = Name::new(&format!("the presence of {name}"), span);
            flag = self.define(&presence, |name| Definition::syntype(name, flag, Some(only)));
        }
        let fields = vec![selector(flag), Field { name: Name::new("value", span), sort }];
        self.define(name, |name| structure(name, fields, Notation::Optional, Vec::new()))
    }

    pub(super) fn choice(
        &mut self,
        whole: &Name,
        alternatives: &'a [Component],
        context: &Context<'a>,
        restrictions: &[Restriction<'a>],
    ) -> Result<Identifier> {
        let rules = component_rules(alternatives, restrictions)?;
        let has_required = rules.iter().any(|it| it.is_present == Some(true));
        let admitted =
            alternatives.iter().zip(&rules).filter(|(_, it)| it.is_present.unwrap_or(!has_required));
        let admitted = admitted.map(|(alternative, _)| Expr::name(alternative.name.clone()));
        let admitted = (!restrictions.is_empty()).then(|| RangeCondition::one_of(admitted, whole.span));
        let literals = enumerated(alternatives.iter().map(|it| it.name.clone()).zip(1..).collect());
        let mut selection = selection_of(whole);
        // TASTE's generated modules define this name themselves, for the choices of other modules.
        if self.resolver.assigns(context.module, &selection) {
            selection = Name::new(&format!("{whole}!selection"), whole.span);
        }
        let selection = self.define(&selection, |name| Definition::newtype(name, literals, admitted));
        let mut fields = vec![selector(selection)];
        for (Component { name, of, is_optional, default }, rules) in alternatives.iter().zip(rules) {
            if *is_optional || default.is_some() {
                let message = "an alternative is never OPTIONAL, and has no DEFAULT";
                return Err(Diagnostic::new(semantics::MISPLACED, name.span, message));
            }
            let sort = self.inner_sort(whole, name.text(), of, context, rules.restrictions)?;
            fields.push(Field { name: name.clone(), sort });
        }
        Ok(self.define(whole, |name| structure(name, fields, Notation::Choice, Vec::new())))
    }
}
