//! ASN.1 as it is written. Its names have `_` for `-`, and are compared by their spelling.

use common::Span;

use crate::ast::{Expr, Name};

pub(super) struct Module {
    pub(super) name: Name,
    pub(super) imports: Vec<Import>,
    pub(super) assignments: Vec<Assignment>,
    pub(super) span: Span,
}

pub(super) struct Import {
    pub(super) name: Name,
    pub(super) from: Name,
}

pub(super) struct Assignment {
    pub(super) name: Name,
    /// The formal parameters of a type.
    pub(super) parameters: Vec<Name>,
    pub(super) of: Type,
    /// The value, unless a type is defined.
    pub(super) value: Option<Expr>,
}

pub(super) struct Type {
    pub(super) kind: TypeKind,
    /// All of them hold.
    pub(super) constraints: Vec<Constraint>,
    pub(super) span: Span,
}

pub(super) enum TypeKind {
    Boolean,
    Null,
    Real,
    Integer(Vec<NamedNumber>),
    Enumerated(Vec<NamedNumber>),
    BitString(Vec<NamedNumber>),
    OctetString,
    Ia5String,
    Sequence(Vec<Component>),
    Choice(Vec<Component>),
    SequenceOf(Box<Type>),
    Reference { module: Option<Name>, name: Name, actuals: Vec<Actual> },
}

/// `name [(number)]`.
pub(super) struct NamedNumber {
    pub(super) name: Name,
    pub(super) number: Option<Expr>,
}

pub(super) enum Actual {
    Type(Type),
    Value(Expr),
}

pub(super) struct Component {
    pub(super) name: Name,
    pub(super) of: Type,
    pub(super) is_optional: bool,
    pub(super) default: Option<Expr>,
}

pub(super) struct Constraint {
    pub(super) kind: ConstraintKind,
    pub(super) span: Span,
}

/// An end is none for MIN and MAX.
pub(super) struct Interval {
    pub(super) low: Option<Expr>,
    pub(super) high: Option<Expr>,
}

pub(super) enum ConstraintKind {
    Values(Vec<Interval>),
    Size(Vec<Interval>),
    /// FROM: the characters of a string. An interval with one string stands for each character of that.
    Alphabet(Vec<Interval>),
    /// WITH COMPONENT: what holds for each item.
    Item(Box<Constraint>),
    Intersection(Vec<Constraint>),
    /// WITH COMPONENTS. Unless it `is_partial`, what it leaves out is absent.
    Components {
        named: Vec<ComponentConstraint>,
        is_partial: bool,
    },
}

pub(super) struct ComponentConstraint {
    pub(super) name: Name,
    pub(super) constraint: Option<Constraint>,
    /// PRESENT or ABSENT.
    pub(super) is_present: Option<bool>,
}
