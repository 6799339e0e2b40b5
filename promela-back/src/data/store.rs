//! Reading, writing and clearing cells.
//!
//! A Time is held as its distance from the horizon, beside a cell that is 1 while it is exact. So a
//! Time that is 0 in both no longer ages, just like a dead one.

use std::rc::Rc;

use if_ir::{FindingKind, Rational, SortId, SortKind, gcd};
use num_traits::CheckedDiv;

use super::number::PLAIN_SIDE;
use super::{Form, ListKind, Num, Store, Val};
use crate::cells::{MAX_INT, Region, Role};
use crate::syntax::{CellId, FALSE, TRUE, Term, ZERO};
use crate::writer::Writer;

/// Stored Reals are counted in a unit no finer than this part of one.
const FINEST_REAL: i64 = 100_000;

/// The most values of one cell. A state vector of that size is of no use anyway.
pub const MAX_CELL_SIZE: u32 = 1 << 20;

const UNBOUNDED: (i64, i64) = (-MAX_INT, MAX_INT);

/// What a copy makes of the undefined parts of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Undefined {
    Kept,
    AsZero,
}

impl Writer<'_> {
    pub fn cell(&mut self, store: &Store) -> CellId {
        if store.count > MAX_CELL_SIZE {
            let name = &store.name;
            self.refuse(format!(
                "`{name}` has more than {MAX_CELL_SIZE} parts, and does not fit into Spin's state vector"
            ));
        }
        let id = self.facts.cells.get(&store.name, &store.region, store.count.max(1));
        if !self.is_simulation() {
            self.facts.cells.learn(id, |cell| &mut cell.is_verified, true);
        }
        id
    }

    /// One value of a cell as it is held.
    pub fn raw(&mut self, id: CellId, index: &Term) -> Term {
        match self.facts.cells[id].region {
            _ if self.facts.cells[id].is_constant() => ZERO,
            Region::Message(_) => self.buffered(id, index),
            _ => id.at(index),
        }
    }

    /// The number in a cell, whose live values lie within `limits`.
    pub fn read(&mut self, store: &Store, limits: (i64, i64)) -> Num {
        let id = self.cell(store);
        let term = self.raw(id, &store.index);
        let cell = &self.facts.cells[id];
        let undefined = if cell.may_be_undefined { term.is(cell.undefined()) } else { FALSE };
        let (low, high) = limits;
        Num { undefined, ..Num::new(term, cell.low, cell.high).known_within(low, high) }
    }

    pub fn write(&mut self, store: &Store, num: &Num, limits: (i64, i64)) -> CellId {
        let id = self.cell(store);
        if !num.undefined.is_true() {
            // What lies outside the limits is dead, and a dead value may be 0.
            self.facts.cells.widen(id, (num.low, num.high), limits);
        }
        if !num.undefined.is_false() {
            self.facts.cells.learn(id, |cell| &mut cell.may_be_undefined, true);
        }
        let mark = self.facts.cells[id].undefined();
        let is_marked = num.undefined == num.term.is(&mark);
        let value = if is_marked { num.term.clone() } else { num.undefined.select(mark, &num.term) };
        let target = self.raw(id, &store.index);
        self.set(&target, value);
        id
    }

    /// The bounds of the numbers that stand for the values of a sort.
    pub fn limits_of(&self, sort: SortId) -> (i64, i64) {
        // A literal may hold any character, though the sort counts only those of IA5.
        if self.sorts[sort].kind == SortKind::Character && self.sorts[sort].range == if_ir::Range::All {
            return (0, char::MAX as i64);
        }
        match self.sorts[sort].bounds() {
            Some((low, high)) => (low.clamp(-MAX_INT, MAX_INT), high.clamp(-MAX_INT, MAX_INT)),
            None if self.sorts[sort].kind == SortKind::Pid => (0, self.last_pid()),
            None => UNBOUNDED,
        }
    }

    fn horizon(&self) -> Num {
        let clock = self.system.clock;
        let units = clock.horizon.checked_div(&clock.unit).map_or(MAX_INT, |it| it.to_integer());
        Num { unit: clock.unit, ..Num::constant(units.min(MAX_INT / 2)) }
    }

    /// A scalar, which may be undefined.
    pub fn scalar(&mut self, val: &Val) -> Num {
        match val {
            Val::Num(num) => num.clone(),
            Val::Undefined => Num { undefined: TRUE, ..Num::constant(0) },
            Val::Stored(store) => match *store.form {
                Form::Scalar(sort) => self.load(store, sort),
                Form::Timer => self.read(store, UNBOUNDED),
                Form::Flag(_) => Num { undefined: self.read(store, UNBOUNDED).undefined, ..Num::constant(0) },
                _ => Num::constant(0),
            },
            _ => Num::constant(0),
        }
    }

    fn load(&mut self, store: &Store, sort: SortId) -> Num {
        let num = self.read(store, self.limits_of(sort));
        let (unit, beside) = (self.system.clock.unit, store.part("side", store.form.clone()));
        match self.sorts[sort].kind {
            SortKind::Real => Num { unit: self.facts.real_unit, ..num },
            SortKind::Duration => Num { unit, side: self.read(&beside, (-1, 1)).term, ..num },
            SortKind::Time => {
                let (horizon, side) = (self.horizon().low, self.read(&beside, (0, 1)).term.minus(1));
                let (term, low, high) = (num.term.minus(horizon), num.low - horizon, num.high - horizon);
                Num { term, low, high, unit, side, ..num }
            }
            _ => num,
        }
    }

    fn store_scalar(&mut self, store: &Store, sort: SortId, num: Num) {
        let (kind, undefined) = (&self.sorts[sort].kind, num.undefined.clone());
        let unit = match kind {
            SortKind::Real => self.real_unit_for(&num),
            SortKind::Duration | SortKind::Time => self.system.clock.unit,
            _ => num.unit,
        };
        let side = undefined.select(-i64::from(*kind == SortKind::Time), &num.side);
        let (checks, counted) = self.capture(|w| {
            let counted = w.counted_in(num, unit);
            let (counted, horizon) = (w.fitting(counted), w.horizon());
            if *kind == SortKind::Time { w.sum(Num { side: ZERO, ..counted }, horizon) } else { counted }
        });
        self.emit_if(undefined.not(), checks);
        let (beside, counted) = (store.part("side", store.form.clone()), Num { undefined, ..counted });
        // The side may depend on the number that is about to be overwritten.
        let side = if side.size() > PLAIN_SIDE { self.fixed(&side) } else { side };
        let id = self.write(store, &counted, self.limits_of(sort));
        let role = match kind {
            SortKind::Pid => Role::Pid,
            SortKind::Time => Role::Time(self.write(&beside, &Num::truth(side.plus(1)), (0, 1))),
            SortKind::Duration => {
                self.write(&beside, &Num::new(side, -1, 1), (-1, 1));
                Role::Plain
            }
            _ => Role::Plain,
        };
        self.facts.cells.learn(id, |cell| &mut cell.role, role);
    }

    fn real_unit_for(&mut self, num: &Num) -> Rational {
        let known = self.facts.real_unit;
        let finer = gcd(known, num.unit).filter(|it| *it != known && *it.denom() <= FINEST_REAL);
        self.facts.cells.has_grown |= finer.is_some();
        self.facts.real_unit = finer.unwrap_or(known);
        self.facts.real_unit
    }

    /// How many items the cells of an array or list have room for.
    pub fn room(&mut self, store: &Store) -> u32 {
        match *store.form {
            Form::Array(length, _) => length,
            Form::List(..) => {
                let id = self.cell(&store.length());
                self.facts.cells[id].high as u32
            }
            _ => 0,
        }
    }

    pub fn item_store(&mut self, store: &Store, offset: &Term) -> Store {
        let room = self.room(store);
        store.item(room, offset)
    }

    /// The item at `offset` from 0 of an array or list, which has `form`.
    pub fn item(&mut self, val: &Val, form: &Form, offset: &Term) -> Val {
        match (val, offset.constant()) {
            (Val::Stored(store), _) => Val::Stored(self.item_store(store, offset)),
            (Val::Fill(item), _) => (**item).clone(),
            (Val::Items(items), Some(at)) => items.get(at as usize).cloned().unwrap_or(Val::Forgotten),
            (Val::Items(items), None) if items.len() <= 1 => items.first().cloned().unwrap_or(Val::Forgotten),
            (Val::Items(items), None) => {
                let table = (form.item(), items.clone());
                let at = self.facts.tables.iter().position(|it| *it == table).unwrap_or_else(|| {
                    self.facts.tables.push(table);
                    self.facts.cells.has_grown = true;
                    self.facts.tables.len() - 1
                });
                Val::Stored(Store { index: offset.clone(), ..self.table(at) })
            }
            (Val::Undefined, _) => Val::Undefined,
            _ => Val::Forgotten,
        }
    }

    fn table(&self, at: usize) -> Store {
        let (form, items) = &self.facts.tables[at];
        let first = Store::single(format!("sdl__table{}", at + 1), Region::Table, form.clone());
        Store { count: items.len() as u32, ..first }
    }

    pub fn fill_tables(&mut self) {
        for at in 0..self.facts.tables.len() {
            let (_, items) = self.facts.tables[at].clone();
            for (index, item) in (0..).zip(items.iter()) {
                self.store(&Store { index: Term::Int(index), ..self.table(at) }, item);
            }
        }
    }

    /// The length of a list, which may be undefined.
    pub fn length(&mut self, val: &Val) -> Num {
        match val {
            Val::Items(items) => Num::constant(items.len() as i64),
            Val::Stored(store) if let Form::List(_, most, _) = *store.form => {
                let length = self.read(&store.length(), (0, MAX_INT));
                if most == 0 { Num { undefined: length.undefined, ..Num::constant(0) } } else { length }
            }
            Val::Undefined => self.scalar(val),
            _ => Num::constant(0),
        }
    }

    /// How many items an array or list of this form has.
    pub fn item_count(&mut self, val: &Val, form: &Form) -> Num {
        if let Form::Array(length, _) = form { Num::constant(i64::from(*length)) } else { self.count(val) }
    }

    /// How many items a list has, which is none if it is undefined.
    pub fn count(&mut self, val: &Val) -> Num {
        let length = self.length(val);
        Num::new(length.undefined.select(0, &length.term), 0, length.high)
    }

    /// Sets the length of a list, which is a bound if it has no room for that.
    pub fn resize(&mut self, store: &Store, length: Num) {
        let Form::List(kind, most, _) = *store.form else { return };
        let most = i64::from(most);
        let length = if most == 0 { Num { undefined: length.undefined, ..Num::constant(0) } } else { length };
        let what = match kind {
            ListKind::String => "items in a string",
            ListKind::Set => "items in a powerset",
            ListKind::Entries => "entries in a sparse array, or timers of one name",
        };
        let message = format!("the Promela model holds at most {most} {what}");
        self.bound(length.undefined.or(length.within(0, most)), &message);
        let length = Num { undefined: length.undefined.clone(), ..length.known_within(0, most) };
        self.write(&store.length(), &length, (0, most));
    }

    /// Copies `val`, which must not depend on the cells of `store` unless it is a scalar.
    pub fn store(&mut self, store: &Store, val: &Val) {
        self.copy(store, val, Undefined::Kept);
    }

    /// Like [`Self::store`], with a choice of what becomes of undefined parts.
    pub fn copy(&mut self, store: &Store, val: &Val, undefined: Undefined) {
        match &*store.form {
            Form::Void => {}
            Form::Flag(_) => {
                let undefined = self.scalar(val).undefined;
                self.write(store, &Num { undefined, ..Num::constant(0) }, (0, 0));
            }
            Form::Timer => {
                let status = self.scalar(val);
                let id = self.write(store, &status, (0, MAX_INT));
                self.facts.cells.learn(id, |cell| &mut cell.role, Role::Timer);
            }
            Form::Scalar(sort) => {
                let num = self.scalar(val);
                let num = if undefined == Undefined::AsZero { self.or_zero(num, *sort) } else { num };
                self.store_scalar(store, *sort, num);
            }
            Form::Struct(_) | Form::Map(..) => {
                for at in 0..store.form.fields().len() {
                    self.copy(&store.field(at), &val.field(at), undefined);
                }
            }
            Form::Array(length, _) => self.copy_items(store, val, &i64::from(*length).into(), undefined),
            Form::List(kind, ..) => {
                let count = self.count(val);
                let is_defined = undefined == Undefined::AsZero || *kind == ListKind::Entries;
                let length = if is_defined { count.clone() } else { self.length(val) };
                self.resize(store, length);
                let room = i64::from(self.room(store));
                let count = count.term.constant().map_or(count.term, |count| count.min(room).into());
                self.copy_items(store, val, &count, undefined);
                self.clear_tail(store, &count);
            }
        }
    }

    fn copy_items(&mut self, store: &Store, val: &Val, count: &Term, undefined: Undefined) {
        self.repeat(count, |w, at| {
            let (target, item) = (w.item_store(store, at), w.item(val, &store.form, at));
            w.copy(&target, &item, undefined);
        });
    }

    /// Clears the items of a list from `offset` on.
    pub fn clear_tail(&mut self, store: &Store, offset: &Term) {
        let room = Term::Int(self.room(store).into());
        self.repeat(&room.minus(offset), |w, at| {
            let item = w.item_store(store, &offset.plus(at));
            w.clear(&item);
        });
    }

    /// A copy of `val` in scratch.
    pub fn copied(&mut self, val: &Val, form: &Rc<Form>) -> Store {
        let copy = self.scratch(form);
        self.store(&copy, val);
        copy
    }

    pub fn clear(&mut self, store: &Store) {
        self.trim(store, &Form::Void, 1);
    }

    /// Clears what `kept` lacks, in `run` values from `store` on.
    pub fn trim(&mut self, store: &Store, kept: &Form, run: u32) {
        if *store.form == *kept {
            return;
        }
        let beside = store.part("side", store.form.clone());
        match &*store.form {
            Form::Void => {}
            Form::Flag(_) | Form::Timer => self.clear_cell(store, run, kept),
            Form::Scalar(sort) => {
                self.clear_cell(store, run, kept);
                if matches!(self.sorts[*sort].kind, SortKind::Duration | SortKind::Time) {
                    self.clear_cell(&beside, run, &Form::Void);
                }
            }
            Form::Struct(_) | Form::Map(..) => {
                for at in 0..store.form.fields().len() {
                    self.trim(&store.field(at), &kept.field(at), run);
                }
            }
            Form::Array(..) | Form::List(..) => {
                let room = self.room(store);
                self.trim(&store.item(room, &ZERO), &kept.item(), run.saturating_mul(room));
                if matches!(*store.form, Form::List(..)) && matches!(kept, Form::Void | Form::List(_, 0, _)) {
                    self.clear_cell(&store.length(), run, kept);
                }
            }
        }
    }

    /// Clears `run` values of a cell. Unless nothing is `kept`, an undefined one stays so.
    fn clear_cell(&mut self, store: &Store, run: u32, kept: &Form) {
        let id = self.cell(store);
        self.repeat(&i64::from(run).into(), |w, at| {
            let (target, cell) = (w.raw(id, &store.index.plus(at)), &w.facts.cells[id]);
            let is_undefined =
                Term::Bool(*kept != Form::Void && cell.may_be_undefined).and(target.is(cell.undefined()));
            w.set(&target, is_undefined.select(cell.undefined(), 0));
        });
    }

    fn or_zero(&mut self, num: Num, sort: SortId) -> Num {
        if num.undefined.is_false() {
            return num;
        }
        let zero = self.zero(sort);
        let zero = self.scalar(&zero);
        self.select(&num.undefined.clone(), zero, num.known_defined())
    }

    /// Raises `undefined-value` when `undefined` holds. Returns whether zeros stand in instead.
    pub fn check_defined(&mut self, undefined: &Term) -> bool {
        let is_tolerated = self.options.tolerates_undefined();
        if !is_tolerated {
            let message = "a value is used before it has been assigned";
            self.check(undefined.not(), FindingKind::UndefinedValue, message);
        }
        is_tolerated && !undefined.is_false()
    }

    /// A scalar that decides something.
    pub fn defined(&mut self, val: &Val, sort: SortId) -> Num {
        let num = self.scalar(val);
        if self.check_defined(&num.undefined) { self.or_zero(num, sort) } else { num.known_defined() }
    }

    /// The length of a string or powerset that must have been assigned.
    pub fn defined_length(&mut self, val: &Val) -> Num {
        let length = self.length(val);
        if self.check_defined(&length.undefined) { self.count(val) } else { length.known_defined() }
    }

    /// A value that decides something, so that all its parts must be defined.
    pub fn wholly_defined(&mut self, val: &Val, sort: SortId) -> Val {
        if self.sorts[sort].is_scalar() {
            return self.defined(val, sort).into();
        }
        let form = self.whole(sort);
        let undefined = self.anywhere(val, &form, &|num| num.undefined.clone());
        if !self.check_defined(&undefined) {
            return val.clone();
        }
        let copy = self.scratch(&form);
        self.copy(&copy, val, Undefined::AsZero);
        Val::Stored(copy)
    }
}
