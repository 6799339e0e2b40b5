//! SDL's values in Promela's numbers.

mod collection;
mod compare;
mod expr;
mod external;
mod form;
mod number;
mod show;
mod store;

use std::rc::Rc;

pub use collection::Key;
pub use expr::CHOICE;
pub use form::{Form, ListKind, Store};
use if_ir::{Pid, ProcessId, Rational, SortId, SortKind, Value};
use num_traits::CheckedDiv;

use crate::names::Scope;
use crate::syntax::{Ex, FALSE, ZERO};
use crate::writer::Writer;

/// What an expression gives. It names the cells that hold the value, and so is valid until they change.
#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    Undefined,
    /// Assigned, but nothing can depend on what.
    Faint,
    Num(Num),
    Struct(Rc<[Val]>),
    /// An array with one value everywhere.
    Fill(Rc<Val>),
    /// The items of an array, string or powerset. If there are several, they are constants.
    Items(Rc<[Val]>),
    Stored(Store),
}

/// A scalar.
#[derive(Clone, Debug, PartialEq)]
pub struct Num {
    pub ex: Ex,
    /// The bounds of `ex` while it is defined.
    pub low: i64,
    pub high: i64,
    /// When it is undefined.
    pub undefined: Ex,
    /// What a Real, Duration or Time is counted in.
    pub unit: Rational,
    /// 0 if it is exact; -1 or 1 if it stems from an age that is not kept, and lies on that side of `ex`.
    pub side: Ex,
}

impl Num {
    pub fn new(ex: Ex, low: i64, high: i64) -> Self {
        let (low, high) = ex.constant().map_or((low, high), |it| (it, it));
        Self { ex, low, high, undefined: FALSE, unit: 1.into(), side: ZERO }
    }

    pub fn constant(ex: impl Into<Ex>) -> Self {
        Self::new(ex.into(), 0, 0)
    }

    pub fn truth(ex: Ex) -> Self {
        Self::new(ex, 0, 1)
    }

    /// Whether it lies in `low..=high`, without the comparisons that its bounds decide.
    pub fn within(&self, low: i64, high: i64) -> Ex {
        if self.high < low || high < self.low || high < low {
            return FALSE;
        }
        let ends = [
            (self.low < low).then(|| self.ex.at_least(low)),
            (self.high > high).then(|| self.ex.at_most(high)),
        ];
        if low == high && self.low < self.high {
            self.ex.is(low)
        } else {
            Ex::all(ends.into_iter().flatten())
        }
    }

    /// The same, once a check has shown that it lies in `low..=high`. If it never does, any stand-in serves.
    pub fn known_within(self, low: i64, high: i64) -> Self {
        if self.within(low, high).is_false() {
            return Self { unit: self.unit, ..Self::constant(0.clamp(low.min(high), high.max(low))) };
        }
        Self { low: self.low.max(low), high: self.high.min(high), ..self }
    }
}

impl From<Num> for Val {
    fn from(num: Num) -> Self {
        Self::Num(num)
    }
}

pub const ENVIRONMENT: i64 = 1;

impl Writer<'_> {
    /// The PId of the first slot of a set. Null is 0, and stale PIds follow those of the last set.
    pub fn first_pid(&self, process: ProcessId) -> i64 {
        self.sets.get(process.index()).map_or_else(|| self.first_stale(), |set| set.first_pid)
    }

    pub fn first_stale(&self) -> i64 {
        self.sets.last().map_or(ENVIRONMENT + 1, |set| set.first_pid + i64::from(set.slots))
    }

    pub fn last_pid(&self) -> i64 {
        let first = self.first_stale();
        match self.sets.iter().any(|set| set.leaves_stale_pids()) {
            true if first < 190 => 254,
            true => first + 1000,
            false => first - 1,
        }
    }

    pub fn pid(&self, process: ProcessId, position: &Ex) -> Num {
        let (first, set) = (self.first_pid(process), &self.sets[process.index()]);
        let named = Ex::Named(format!("PID__{}", set.name).into(), first);
        let ex = if position.is_false() { named } else { named.plus(position) };
        Num::new(ex, first, first + i64::from(set.slots.max(1)) - 1)
    }

    pub fn environment_pid() -> Ex {
        Ex::Named("ENV__PID".into(), ENVIRONMENT)
    }

    /// A number in the clock's unit if that measures it, else in a unit of its own.
    pub fn rational(&self, kind: &SortKind, number: Rational) -> Num {
        let unit = self.system.clock.unit;
        match number.checked_div(&unit).filter(|it| it.is_integer() && *kind != SortKind::Real) {
            Some(units) => Num { unit, ..Num::constant(*units.numer()) },
            None => Num { unit: Rational::new(1, *number.denom()), ..Num::constant(*number.numer()) },
        }
    }

    pub fn constant(&mut self, sort: SortId, value: &Value) -> Val {
        let kind = &self.sorts[sort].kind;
        match (kind, value) {
            (_, Value::Undefined) => Val::Undefined,
            (SortKind::Boolean, Value::Int(n)) => Num::constant(Ex::Bool(*n != 0)).into(),
            (SortKind::Literals(_), Value::Int(n)) => Num::constant(self.literal(sort, *n)).into(),
            (_, Value::Int(n)) => Num::constant(*n).into(),
            (_, Value::Real(number) | Value::Time(number)) => self.rational(kind, *number).into(),
            (_, Value::Pid(Pid::Environment)) => Num::constant(Self::environment_pid()).into(),
            (_, Value::Pid(_)) => Num::constant(Ex::Named("NULL__PID".into(), 0)).into(),
            (SortKind::Struct(fields), Value::List(parts)) => Val::Struct(
                fields.iter().zip(parts.iter()).map(|(field, it)| self.constant(field.sort, it)).collect(),
            ),
            (SortKind::Array(_, item), Value::List(items))
                if items.len() > 1 && items.iter().all(|it| *it == items[0]) =>
            {
                Val::Fill(self.constant(*item, &items[0]).into())
            }
            (
                SortKind::Array(_, item) | SortKind::String(item) | SortKind::Powerset(item),
                Value::List(items) | Value::Set(items),
            ) => Val::Items(items.iter().map(|it| self.constant(*item, it)).collect()),
            (SortKind::Array(index, item), Value::Map(map)) => {
                let mut entry = |(key, it): &_| {
                    Val::Struct([self.constant(*index, key), self.constant(*item, it)].into())
                };
                let entries = Val::Items(map.entries.iter().map(&mut entry).collect());
                Val::Struct([self.constant(*item, &map.default), entries].into())
            }
            _ => Val::Faint,
        }
    }

    fn literal(&mut self, sort: SortId, position: i64) -> Ex {
        let kind = &self.sorts[sort].kind;
        let SortKind::Literals(literals) = kind else { return position.into() };
        let Some(literal) = literals.get(position as usize) else { return position.into() };
        // A syntype repeats the literals of its parent.
        let (id, parent) =
            SortId::each(self.sorts.all()).find(|it| it.1.kind == *kind).unwrap_or((sort, &self.sorts[sort]));
        let parent = self.facts.names.get(Scope::File, format!("{id:?}"), &parent.name);
        let literal = self.facts.names.get(Scope::Sort(id.0), position.to_string(), literal);
        Ex::Named(format!("{parent}__{literal}").into(), position)
    }

    pub fn zero(&mut self, sort: SortId) -> Val {
        self.constant(sort, &self.sorts.zero(sort))
    }
}
