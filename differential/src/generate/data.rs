//! The sorts that generated systems draw on.

use super::plan::{Feature, Plan};
use crate::sketch::optional;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Integer,
    Small,
    Boolean,
    Colour,
    Pair,
    /// A struct with a time stamp and a serial number, which are mostly not read.
    Packet,
    Row,
    Table,
    Sparse,
    List,
    Members,
    Charstring,
    Character,
    PId,
    Time,
    Duration,
    Real,
}

impl Sort {
    pub fn available(plan: &Plan) -> Vec<Self> {
        use Feature::*;
        let extra = [
            (Self::Colour, plan.has(Literals) || plan.has(Operators)),
            (Self::Pair, plan.has(Structs)),
            (Self::Packet, plan.has(Counters)),
            (Self::Row, plan.has(Arrays)),
            (Self::Table, plan.has(Structs) && plan.uses(Arrays, 70)),
            (Self::Sparse, plan.uses(Arrays, 25)),
            (Self::List, plan.has(Strings)),
            (Self::Members, plan.has(Powersets)),
            (Self::Charstring, plan.has(Text)),
            (Self::Character, plan.uses(Text, 50)),
            (Self::PId, plan.has(To)),
            (Self::Time, plan.has(Stamps)),
            (Self::Duration, plan.has(Durations)),
            (Self::Real, plan.has(Reals)),
        ];
        let extra = extra.into_iter().filter(|it| it.1).map(|it| it.0);
        [Self::Integer, Self::Small, Self::Boolean].into_iter().chain(extra).collect()
    }

    /// Whether it has a handful of values.
    pub fn is_countable(self) -> bool {
        matches!(self, Self::Small | Self::Boolean | Self::Colour)
    }

    /// Whether a label with such a value is the same at any time and in any slot.
    pub fn is_printable(self) -> bool {
        !matches!(self, Self::PId | Self::Time | Self::Packet)
    }

    /// What its variables are called.
    pub fn stem(self) -> &'static str {
        match self {
            Self::Integer => "n",
            Self::Small => "k",
            Self::Boolean => "b",
            Self::Colour => "hue",
            Self::Pair => "duo",
            Self::Packet => "pack",
            Self::Row => "cells",
            Self::Table => "tab",
            Self::Sparse => "far",
            Self::List => "q",
            Self::Members => "club",
            Self::Charstring => "word",
            Self::Character => "ch",
            Self::PId => "who",
            Self::Time => "stamp",
            Self::Duration => "d",
            Self::Real => "x",
        }
    }

    /// Whether its literals are constants, which those with NOW in them are not.
    pub fn has_constants(self) -> bool {
        !matches!(self, Self::Time | Self::Packet)
    }

    /// A value that reads no variable.
    pub fn literal(self, plan: &Plan) -> String {
        let (pick, other) = (|all: &[&str]| plan.dice.pick(all).to_owned(), |sort: Self| sort.literal(plan));
        match self {
            Self::Integer => pick(&["0", "1", "2", "(-1)", "(-2)"]),
            Self::Small => pick(&["0", "1", "2"]),
            Self::Boolean => pick(&["True", "False"]),
            Self::Colour => pick(&["red", "green", "blue"]),
            Self::Pair => format!("(. {}, {} .)", other(Self::Small), other(Self::Boolean)),
            Self::Packet => format!("(. NOW, 0, {} .)", other(Self::Small)),
            Self::Row | Self::Sparse => format!("(. {} .)", other(Self::Small)),
            Self::Table => format!("(. {} .)", other(Self::Pair)),
            Self::List => pick(&["Nothing", "MkString(1)", "(MkString(2) // MkString(0))"]),
            Self::Members => pick(&["Empty", "Incl(1, Empty)"]),
            Self::Charstring => pick(&["''", "'ab'", "'a''\"'", "'%\\n'"]),
            Self::Character => pick(&["'a'", "'b'", "'%'"]),
            Self::PId => "Null".to_owned(),
            Self::Time => "NOW".to_owned(),
            Self::Duration => pick(&["1", "1", "2", "2", "3", "1.5"]),
            Self::Real => pick(&["0.5", "1.0", "2.0"]),
        }
    }
}

const COLOUR_OPERATORS: &str = "
    succ: Colour -> Colour;
    weigh: Colour, Small -> Integer;
    warm: Colour -> Boolean;
  OPERATOR succ; FPAR c Colour; RETURNS Colour;
    START; DECISION c; (red): RETURN green; (green): RETURN blue; ELSE: RETURN red; ENDDECISION;
  ENDOPERATOR succ;
  OPERATOR weigh; FPAR c Colour, times Small; RETURNS Integer; DCL sum Integer := -1;
    START; again: DECISION times;
      (0): RETURN sum;
      ELSE: TASK times := times - 1, c := succ(c), sum := sum + IF warm(c) THEN 2 ELSE 1 FI; JOIN again;
    ENDDECISION;
  ENDOPERATOR weigh;
  AXIOMS warm(red) == True; warm(green) == False; warm(blue) == False;";

/// The definitions of all sorts in use.
pub(super) fn definitions(plan: &Plan) -> String {
    let operators = if plan.has(Feature::Operators) { optional(COLOUR_OPERATORS) } else { String::new() };
    let has = |sort| plan.sorts.contains(&sort);
    let newtypes = [
        ("Colour", has(Sort::Colour), format!("LITERALS red, green, blue; OPERATORS ORDERING;{operators}")),
        ("Pair", has(Sort::Pair), "STRUCT tag Small; flag Boolean;".to_owned()),
        ("Row", has(Sort::Row), "Array(Small, Small)".to_owned()),
        ("Table", has(Sort::Table), "Array(Boolean, Pair)".to_owned()),
        ("Sparse", has(Sort::Sparse), "Array(Integer, Small)".to_owned()),
        ("List", has(Sort::List), "String(Small, Nothing)".to_owned()),
        ("Members", has(Sort::Members), "Powerset(Small)".to_owned()),
        ("Packet", has(Sort::Packet), "STRUCT born Time; serial Integer; load Small;".to_owned()),
    ];
    let newtypes = newtypes.iter().filter(|it| it.1);
    let newtypes =
        newtypes.map(|(name, _, body)| optional(format!("\nNEWTYPE {name} {body} ENDNEWTYPE {name};")));
    optional("\nSYNTYPE Small = Integer CONSTANTS 0:2 ENDSYNTYPE Small;") + &newtypes.collect::<String>()
}
