//! Expressions. Without the feature `Faults` none raises an error, and what is stored stays small.

use super::data::Sort;
use super::plan::Feature;
use super::scope::{Scope, listed};
use crate::sketch::reducible;

const COMPARISONS: &[&str] = &["=", "/=", "<", "<=", ">", ">="];

impl Scope<'_> {
    /// An expression of `sort` that takes only a few values, so that it can be stored.
    pub fn value(&self, sort: Sort, depth: usize) -> String {
        let dice = &self.plan.dice;
        let Some(depth) = depth.checked_sub(1).filter(|_| dice.percent(70)) else { return self.leaf(sort) };
        if dice.percent(8) {
            let (yes, no) = (self.value(sort, depth), self.value(sort, depth));
            return reducible(format!("IF {} THEN {yes} ELSE {no} FI", self.condition(depth)), &[&yes, &no]);
        }
        match self.computed(sort, depth) {
            Some(computed) => reducible(computed, &[&sort.literal(self.plan), &self.leaf(sort)]),
            None => self.leaf(sort),
        }
    }

    /// A Boolean expression that is seldom constant.
    pub fn condition(&self, depth: usize) -> String {
        let test = self.plan.dice.until(16, |face| self.test(face, depth));
        reducible(test, &["True", "False"])
    }

    /// A variable of `sort`, or a part of one.
    pub fn place(&self, sort: Sort) -> Option<String> {
        let dice = &self.plan.dice;
        let field = |name| Some(format!("{}!{name}", self.place(Sort::Pair)?));
        let element = |array, index| Some(format!("{}({})", self.variable(array)?, self.index(index)));
        let part = match (sort, dice.below(8)) {
            (Sort::Small, 0 | 1) => field("tag"),
            (Sort::Small, 2 | 3) => element(Sort::Row, Sort::Small),
            (Sort::Small, 4) => element(Sort::Sparse, Sort::Integer),
            (Sort::Small, 5) => self.variable(Sort::Packet).map(|packet| format!("{packet}!load")),
            (Sort::Boolean, 0..3) => field("flag"),
            (Sort::Pair, 0..4) => element(Sort::Table, Sort::Boolean),
            (Sort::Time, 0) => self.variable(Sort::Packet).map(|packet| format!("{packet}!born")),
            _ => None,
        };
        part.or_else(|| self.variable(sort))
    }

    /// The arguments of a signal, a timer or CREATE, of which some may be left out.
    pub fn arguments(&self, sorts: &[Sort], may_omit: bool) -> String {
        let is_omitted = || may_omit && self.plan.uses(Feature::Undefined, 10);
        listed(sorts.iter().map(|sort| if is_omitted() { String::new() } else { self.value(*sort, 1) }))
    }

    fn index(&self, sort: Sort) -> String {
        let wider =
            if sort == Sort::Small && self.plan.uses(Feature::Faults, 25) { Sort::Integer } else { sort };
        self.variable(wider).filter(|_| self.plan.dice.percent(60)).unwrap_or_else(|| sort.literal(self.plan))
    }

    fn leaf(&self, sort: Sort) -> String {
        let dice = &self.plan.dice;
        match sort {
            Sort::PId if dice.percent(70) => {
                dice.pick(&["SELF", "SENDER", "SENDER", "PARENT", "OFFSPRING"]).into()
            }
            _ => self.place(sort).filter(|_| dice.percent(65)).unwrap_or_else(|| sort.literal(self.plan)),
        }
    }

    fn computed(&self, sort: Sort, depth: usize) -> Option<String> {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let value = |sort| self.value(sort, depth);
        if sort.is_countable() && plan.uses(Feature::Any, 15) {
            return Some(format!("ANY({sort:?})"));
        }
        Some(match sort {
            Sort::Integer => format!("({} {} 3)", self.number(depth), dice.pick(&["MOD", "REM"])),
            Sort::Small if plan.uses(Feature::Faults, 25) => format!("({} + 1)", self.place(sort)?),
            Sort::Small => format!("({} MOD {})", self.number(depth), dice.pick(&["3", "3", "2", "(-3)"])),
            Sort::Boolean => self.condition(depth),
            Sort::Colour if plan.has(Feature::Operators) => format!("succ({})", value(sort)),
            Sort::Pair => format!("(. {}, {} .)", value(Sort::Small), value(Sort::Boolean)),
            Sort::Packet => format!("(. NOW, count, {} .)", value(Sort::Small)),
            Sort::Row | Sort::Sparse => format!("(. {} .)", value(Sort::Small)),
            Sort::Table => format!("(. {} .)", value(Sort::Pair)),
            Sort::List => self.string(sort, &format!("MkString({})", value(Sort::Small)))?,
            Sort::Charstring => self.string(sort, dice.pick(&["'z'", "'ab'", "MkString('c')"]))?,
            Sort::Members => match (dice.below(6), self.variable(sort)?) {
                (0..3, set) => format!("Incl({}, {set})", value(Sort::Small)),
                (3 | 4, set) => format!("Del({}, {set})", value(Sort::Small)),
                (_, set) => format!("({set} {} {})", dice.pick(&["AND", "OR"]), value(sort)),
            },
            Sort::Character => format!("Chr(97 + {})", value(Sort::Small)),
            Sort::Time => format!("(NOW {} {})", dice.pick(&["+", "+", "-"]), value(Sort::Duration)),
            Sort::Duration if plan.has(Feature::Durations) => match dice.below(6) {
                0 => format!("({} / 2.0)", sort.literal(plan)),
                1 => format!("({} * Float({}))", sort.literal(plan), self.place(Sort::Small)?),
                2 => {
                    let age = format!("NOW - {}", self.place(Sort::Time)?);
                    format!("IF {age} < 2 THEN {age} ELSE 2 FI")
                }
                _ => return None,
            },
            Sort::Real => format!("(Float({}) / 2.0)", self.place(Sort::Small)?),
            _ => return None,
        })
    }

    /// A string that grows while it is short, or loses an item.
    fn string(&self, sort: Sort, more: &str) -> Option<String> {
        let string = self.variable(sort)?;
        let rest = format!("Substring({string}, {}, Length({string}) - 1)", self.plan.dice.between(1, 2));
        Some(match self.plan.dice.below(3) {
            0 if self.plan.has(Feature::Faults) => rest,
            0 => format!("IF Length({string}) < 2 THEN {more} // {string} ELSE {rest} FI"),
            _ => format!("IF Length({string}) < 2 THEN {string} // {more} ELSE {rest} FI"),
        })
    }

    /// An Integer expression of any size.
    pub fn number(&self, depth: usize) -> String {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let operand = || depth.checked_sub(1).map_or_else(|| self.leaf(Sort::Integer), |it| self.number(it));
        let text = dice.until(18, |face| match face {
            0..3 => Some(format!("({} + 1)", self.place(dice.pick(&[Sort::Small, Sort::Integer]))?)),
            3 | 4 => self.place(dice.pick(&[Sort::Small, Sort::Integer])),
            5 | 6 => Some(format!("({} {} {})", self.place(Sort::Small)?, dice.pick(&["+", "-"]), operand())),
            7..10 if plan.has(Feature::Arithmetic) => {
                let risky = self.place(Sort::Integer).filter(|_| plan.uses(Feature::Faults, 30));
                let divisor = risky.unwrap_or_else(|| dice.pick(&["2", "3", "(-2)", "(-3)"]).to_owned());
                Some(format!("(({} - 3) {} {divisor})", operand(), dice.pick(&["/", "MOD", "REM", "*"])))
            }
            10 if plan.has(Feature::Arithmetic) => Some(format!("(-{})", self.place(Sort::Integer)?)),
            11 => Some(format!("Length({})", self.variable(dice.pick(&[Sort::List, Sort::Charstring]))?)),
            12 => self.item(Sort::List, "0"),
            13 => Some(format!(
                "Num({})",
                self.item(Sort::Charstring, "'a'").or(self.variable(Sort::Character))?
            )),
            14 if plan.has(Feature::Operators) => {
                Some(format!("weigh({}, {})", self.leaf(Sort::Colour), self.leaf(Sort::Small)))
            }
            15 | 16 if self.is_client(Feature::View) => Some(
                if plan.uses(Feature::To, 20) { "VIEW(shown, SENDER)" } else { "VIEW(shown)" }.to_owned(),
            ),
            17 => Some(format!("Fix({} * 3.0)", self.variable(Sort::Real)?)),
            _ => None,
        });
        reducible(text, &["1"])
    }

    fn item(&self, sort: Sort, otherwise: &str) -> Option<String> {
        let string = self.variable(sort)?;
        let item =
            self.plan.dice.pick(&["First($)", "Last($)", "$(1)", "$(Length($))"]).replace('$', &string);
        let guarded = format!("IF Length({string}) > 0 THEN {item} ELSE {otherwise} FI");
        Some(if self.plan.uses(Feature::Faults, 40) { item } else { guarded })
    }

    fn test(&self, face: usize, depth: usize) -> Option<String> {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let (relation, equality) = (dice.pick(COMPARISONS), dice.pick(&COMPARISONS[..2]));
        let compare =
            |sort, relation| Some(format!("({} {relation} {})", self.place(sort)?, self.leaf(sort)));
        match face {
            0 => self.place(Sort::Boolean),
            1 => Some(format!("(NOT {})", self.place(Sort::Boolean)?)),
            2 | 3 => Some(format!("({} {relation} {})", self.number(depth), self.leaf(Sort::Small))),
            4 | 5 => {
                let depth = depth.checked_sub(1)?;
                let (left, right) = (self.condition(depth), self.condition(depth));
                let connective = dice.pick(&["AND", "OR", "XOR", "=>"]);
                Some(reducible(format!("({left} {connective} {right})"), &[&left, &right]))
            }
            6 | 7 => compare(dice.any(plan.sorts.iter().copied().filter(|it| it.has_constants()))?, equality),
            8 | 9 => {
                use Sort::*;
                compare(dice.pick(&[Colour, Members, Character, Duration, Real, Time]), relation)
            }
            10 => Some(format!("({} IN {})", self.leaf(Sort::Small), self.variable(Sort::Members)?)),
            11 => {
                let timer = dice.any(&self.timers)?;
                Some(format!("ACTIVE({}{})", timer.name, self.arguments(&timer.parameters, false)))
            }
            12 => {
                Some(format!("(NOW - {} {relation} {})", self.place(Sort::Time)?, self.leaf(Sort::Duration)))
            }
            13 => {
                Some(format!("(NOW {relation} {} + {})", self.place(Sort::Time)?, self.leaf(Sort::Duration)))
            }
            14 if plan.has(Feature::To) => Some(format!("(SENDER {equality} {})", self.leaf(Sort::PId))),
            15 if plan.has(Feature::Operators) => Some(format!("warm({})", self.place(Sort::Colour)?)),
            _ => None,
        }
    }
}
