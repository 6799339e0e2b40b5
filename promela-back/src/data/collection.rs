//! The parts of structs, arrays, strings and powersets.

use if_ir::{FindingKind, Op, SortId, SortKind};

use super::{Form, Num, Store, Val};
use crate::syntax::{Ex, Stmt, ZERO};
use crate::writer::Writer;

/// One step into a composite value.
#[derive(Clone, Debug)]
pub enum Key {
    Field(u32),
    /// An index, which is defined.
    Index(Val),
}

const NO_ITEM: &str = "a string has no item at this index";

impl Writer<'_> {
    /// The part of `val` at `key`, and its sort.
    pub fn part(&mut self, sort: SortId, val: &Val, key: &Key) -> (SortId, Val) {
        let form = self.whole(sort);
        match (&self.sorts[sort].kind, key) {
            (SortKind::Struct(fields), Key::Field(at)) => {
                (fields[*at as usize].sort, Self::field(val, *at as usize))
            }
            (SortKind::Array(by, item), Key::Index(index)) => match self.array_offset(*by, index) {
                Some(offset) => (*item, self.item(val, &form, &offset)),
                None => (*item, self.look_up(val, &form, index)),
            },
            (SortKind::String(item), Key::Index(index)) => {
                let offset = self.string_offset(val, index);
                (*item, self.item(val, &form, &offset))
            }
            _ => (sort, Val::Faint),
        }
    }

    /// Stores `val` in the part of `store` that `path` leads to.
    pub fn assign(&mut self, sort: SortId, store: &Store, path: &[Key], val: &Val) {
        let Some((key, rest)) = path.split_first() else { return self.store(store, val) };
        let (sort, part) = match (&self.sorts[sort].kind, key) {
            (SortKind::Struct(fields), Key::Field(at)) => {
                (fields[*at as usize].sort, store.field(*at as usize))
            }
            (SortKind::Array(by, item), Key::Index(index)) => match self.array_offset(*by, index) {
                Some(offset) => (*item, self.item_store(store, &offset)),
                None => return self.assign_entry(store, index, |w, entry| w.assign(*item, entry, rest, val)),
            },
            (SortKind::String(item), Key::Index(index)) => {
                let offset = self.string_offset(&Val::Stored(store.clone()), index);
                (*item, self.item_store(store, &offset))
            }
            _ => return,
        };
        self.assign(sort, &part, rest, val);
    }

    /// Checks an index. Where the array is held element by element, gives the element's offset.
    pub fn array_offset(&mut self, by: SortId, index: &Val) -> Option<Ex> {
        if !self.sorts[by].is_scalar() {
            self.exact(index, by);
            return None;
        }
        let index = self.scalar(index);
        let index = self.repeatable(Num { undefined: crate::syntax::FALSE, ..index });
        self.bound(index.side.is(0), super::number::TOO_OLD);
        let is_inside = self.lies_in(&index, by);
        self.check(
            is_inside.clone(),
            FindingKind::Index,
            &format!("an index is outside {}", self.sorts[by].name),
        );
        self.sorts[by].dense_length()?;
        let (mut before, mut offsets) = (0, Vec::new());
        for (low, high) in self.sorts[by].ordinals()? {
            if !index.within(low, high).is_false() {
                offsets.push((index.within(i64::MIN, high), index.ex.minus(low - before)));
            }
            before += high - low + 1;
        }
        let last = offsets.pop().map_or(ZERO, |it| it.1);
        Some(offsets.into_iter().rev().fold(last, |later, (is_here, offset)| is_here.select(offset, later)))
    }

    fn string_offset(&mut self, string: &Val, index: &Val) -> Ex {
        let (length, index) = (self.defined_length(string), self.scalar(index));
        let index = self.repeatable(index);
        let is_inside = index.within(1, length.high).and(index.ex.at_most(&length.ex));
        self.check(is_inside.clone(), FindingKind::Index, NO_ITEM);
        if is_inside.is_false() { ZERO } else { index.ex.minus(1) }
    }

    /// The offset of the item of a powerset, or of the entry with this key; -1 if there is none.
    pub fn find(&mut self, list: &Val, form: &Form, key: &Val) -> Ex {
        let (found, count) = (self.temporary(-1), self.count(list));
        self.repeat(&count.ex, |w, at| {
            let (other, form) = w.key_at(list, form, at);
            let is_same = w.same(&other, key, &form);
            w.when(&is_same, |w| w.set(&found, at));
        });
        found
    }

    fn key_at(&mut self, list: &Val, form: &Form, at: &Ex) -> (Val, std::rc::Rc<Form>) {
        let item = self.item(list, form, at);
        match form {
            Form::List(super::ListKind::Entries, _, entry) => (Self::field(&item, 0), entry.field(0)),
            _ => (item, form.item()),
        }
    }

    /// Adds `item`, whose key is new, in its order. Sets `at` to its offset.
    pub fn insert(&mut self, list: &Store, key: &Val, item: &Val, at: &Ex) {
        let val = Val::Stored(list.clone());
        let count = self.count(&val);
        self.set(at, &count.ex);
        self.resize(list, Num::new(count.ex.plus(1), 1, count.high + 1));
        let is_placed = self.temporary(0);
        let shift = self.block(|w| {
            let (other, form) = w.key_at(&val, &list.form, &at.minus(1));
            let is_later = w.precedes(key, &other, &form);
            let step_back = |w: &mut Self| {
                w.move_item(list, &at.minus(1), at);
                w.set(at, at.minus(1));
            };
            w.either(&is_later, step_back, |w| w.set(&is_placed, 1));
        });
        self.emit(Stmt::While(at.above(0).and(is_placed.not()), shift));
        let target = self.item_store(list, at);
        self.store(&target, item);
    }

    fn move_item(&mut self, list: &Store, from: &Ex, to: &Ex) {
        let (source, target) = (self.item_store(list, from), self.item_store(list, to));
        self.store(&target, &Val::Stored(source));
    }

    pub fn remove(&mut self, list: &Store, at: &Ex) {
        let count = self.count(&Val::Stored(list.clone()));
        if count.high == 0 {
            return;
        }
        let last = count.ex.minus(1);
        self.repeat(&last.minus(at), |w, step| w.move_item(list, &at.plus(step).plus(1), &at.plus(step)));
        let item = self.item_store(list, &last);
        self.clear(&item);
        self.resize(list, Num::new(last, 0, count.high - 1));
    }

    fn look_up(&mut self, map: &Val, form: &Form, key: &Val) -> Val {
        let (entries, result) = (Self::field(map, 1), self.scratch(&form.field(0)));
        let at = self.find(&entries, &form.field(1), key);
        let listed = |w: &mut Self| {
            let entry = w.item(&entries, &form.field(1), &at);
            w.store(&result, &Self::field(&entry, 1));
        };
        self.either(&at.at_least(0), listed, |w| w.store(&result, &Self::field(map, 0)));
        Val::Stored(result)
    }

    fn assign_entry(&mut self, map: &Store, key: &Val, change: impl FnOnce(&mut Self, &Store)) {
        if *map.form == Form::Void {
            return change(self, map);
        }
        let (default, entries) = (Val::Stored(map.field(0)), map.field(1));
        let at = self.find(&Val::Stored(entries.clone()), &entries.form, key);
        self.when(&at.below(0), |w| {
            w.insert(&entries, key, &Val::Struct([key.clone(), default.clone()].into()), &at)
        });
        let item = self.item_store(&entries, &at).field(1);
        change(self, &item);
        let is_needless = self.same(&Val::Stored(item.clone()), &default, &item.form);
        self.when(&is_needless, |w| w.remove(&entries, &at));
    }

    /// An operator whose first operand is a string of `sort`.
    pub fn string_operator(&mut self, op: Op, sort: SortId, operands: &[Val]) -> Val {
        let (form, string) = (self.whole(sort), &operands[0]);
        let length = self.defined_length(string);
        let pieces = match op {
            Op::Length => return length.into(),
            Op::First | Op::Last => {
                self.check(length.within(1, i64::MAX), FindingKind::Index, NO_ITEM);
                let offset = if op == Op::First || length.high == 0 { ZERO } else { length.ex.minus(1) };
                return self.item(string, &form, &offset);
            }
            Op::Concat => {
                vec![(string, ZERO, length), (&operands[1], ZERO, self.defined_length(&operands[1]))]
            }
            _ => {
                let [start, taken] = [1, 2].map(|at| {
                    let num = self.defined(&operands[at], SortId::INTEGER);
                    self.repeatable(num)
                });
                let is_inside = start.within(1, length.high + 1).and(taken.within(0, length.high));
                let (offset, taken) =
                    (start.known_within(1, length.high + 1).ex.minus(1), taken.known_within(0, length.high));
                self.check(
                    is_inside.and(offset.plus(&taken.ex).at_most(&length.ex)),
                    FindingKind::Index,
                    NO_ITEM,
                );
                vec![(string, offset, taken)]
            }
        };
        // A result that is longer than its SIZE is an error where it is narrowed, and no bound here.
        let room = |val: &Val| match val {
            Val::Stored(store) if let Form::List(_, most, _) = *store.form => most,
            Val::Items(items) => items.len() as u32,
            _ => 0,
        };
        let roomy = match &*form {
            Form::List(kind, most, item) if self.sorts[sort].lengths().is_some() => Form::List(
                *kind,
                pieces.iter().map(|it| room(it.0)).fold(0, u32::saturating_add).max(*most),
                item.clone(),
            )
            .into(),
            _ => form.clone(),
        };
        let (result, mut filled) = (self.scratch(&roomy), ZERO);
        let total = pieces.iter().fold(Num::constant(0), |total, piece| self.sum(total, piece.2.clone()));
        self.resize(&result, total);
        for (string, offset, count) in pieces {
            self.repeat(&count.ex, |w, at| {
                let (target, item) =
                    (w.item_store(&result, &filled.plus(at)), w.item(string, &form, &offset.plus(at)));
                w.store(&target, &item);
            });
            filled = filled.plus(count.ex);
        }
        Val::Stored(result)
    }

    /// IN, Incl, Del, AND or OR, whose second operand is a powerset of `sort`. Both operands are exact.
    pub fn set_operator(&mut self, op: Op, sort: SortId, first: &Val, set: &Val) -> Val {
        let form = self.whole(sort);
        if op == Op::In {
            return Num::truth(self.contains(set, &form, first)).into();
        }
        let result = self.scratch(&form);
        self.copy(&result, &if op == Op::And { Val::Items([].into()) } else { set.clone() }, true);
        let change = |w: &mut Self, item: &Val| {
            let at = w.find(&Val::Stored(result.clone()), &form, item);
            match op {
                Op::Del => w.when(&at.at_least(0), |w| w.remove(&result, &at)),
                _ => w.when(&at.below(0), |w| w.insert(&result, item, item, &at)),
            }
        };
        if matches!(op, Op::Incl | Op::Del) {
            change(self, first);
        } else {
            let count = self.count(first);
            self.count_to(&count.ex, |w, at| {
                let item = w.item(first, &form, at);
                let is_taken =
                    if op == Op::And { w.contains(set, &form, &item) } else { crate::syntax::TRUE };
                w.when(&is_taken, |w| change(w, &item));
            });
        }
        Val::Stored(result)
    }
}
