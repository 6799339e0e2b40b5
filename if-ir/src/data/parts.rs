//! Reading and assigning the parts of structs, arrays and strings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Fault, SortId, SortKind, Sorts, Value};

/// An evaluated [`Selector`](crate::Selector).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Key {
    /// The field at this position.
    Field(u32),
    /// The element at this index, which is defined.
    Index(Value),
}

/// Where a part is held.
enum Position<'a> {
    /// At this offset of a list of this length.
    List(usize, usize),
    Map(&'a Value),
}

impl Sorts {
    /// The sort of a field, or with `None` of an element.
    pub fn part_sort(&self, sort: SortId, field: Option<u32>) -> Option<SortId> {
        match (&self[sort].kind, field) {
            (SortKind::Struct(fields), Some(field)) => fields.get(field as usize).map(|field| field.sort),
            (SortKind::Array(_, item) | SortKind::String(item), None) => Some(*item),
            _ => None,
        }
    }

    /// A part of `whole`, and its sort.
    pub fn part(&self, sort: SortId, whole: &Value, key: &Key) -> Result<(SortId, Value), Fault> {
        let (part_sort, position) = self.locate(sort, whole, key)?;
        let part = match (whole, position) {
            (Value::List(parts), Position::List(at, _)) => parts.get(at).ok_or(Fault::IllTyped)?,
            (Value::Map(map), Position::Map(index)) => {
                let found = map.entries.binary_search_by(|(other, _)| other.cmp(index));
                found.map(|at| &map.entries[at]).map_or(&map.default, |(_, item)| item)
            }
            (Value::Undefined | Value::Forgotten, _) => whole,
            _ => return Err(Fault::IllTyped),
        };
        Ok((part_sort, part.clone()))
    }

    /// The fields or items of `whole`, each with its sort.
    pub fn parts<'v>(&self, sort: SortId, whole: &'v Value) -> Vec<(SortId, &'v Value)> {
        use SortKind::{Array, Powerset, String, Struct};
        match (&self[sort].kind, whole) {
            (Struct(fields), Value::List(parts)) => {
                fields.iter().map(|it| it.sort).zip(parts.iter()).collect()
            }
            (Array(_, item) | String(item) | Powerset(item), Value::List(items) | Value::Set(items)) => {
                items.iter().map(|it| (*item, it)).collect()
            }
            (Array(_, item), Value::Map(map)) => {
                map.entries.iter().map(|(_, it)| it).chain([&map.default]).map(|it| (*item, it)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Stores `value` in the part of `whole` that `path` leads to.
    pub fn assign(&self, sort: SortId, whole: &mut Value, path: &[Key], value: Value) -> Result<(), Fault> {
        let Some((key, rest)) = path.split_first() else {
            *whole = value;
            return Ok(());
        };
        let (part_sort, position) = self.locate(sort, whole, key)?;
        match position {
            Position::List(at, length) => {
                if !matches!(whole, Value::List(_)) {
                    *whole = Value::List(std::iter::repeat_n(whole.clone(), length).collect());
                }
                let Value::List(parts) = whole else { return Err(Fault::IllTyped) };
                let part = Arc::make_mut(parts).get_mut(at).ok_or(Fault::IllTyped)?;
                self.assign(part_sort, part, rest, value)?;
                if *part == Value::Undefined && !matches!(self[sort].kind, SortKind::String(_)) {
                    *whole = Value::record(parts.iter().cloned());
                }
            }
            Position::Map(index) => {
                let (_, mut part) = self.part(sort, whole, key)?;
                self.assign(part_sort, &mut part, rest, value)?;
                let (default, mut entries) = match &*whole {
                    Value::Map(map) => (map.default.clone(), map.entries.clone()),
                    other => (other.clone(), Vec::new()),
                };
                entries.retain(|(other, _)| other != index);
                entries.push((index.clone(), part));
                *whole = Value::map(default, entries);
            }
        }
        Ok(())
    }

    fn locate<'a>(&self, sort: SortId, whole: &Value, key: &'a Key) -> Result<(SortId, Position<'a>), Fault> {
        match (&self[sort].kind, key) {
            (SortKind::Struct(fields), Key::Field(at)) => {
                let field = fields.get(*at as usize).ok_or(Fault::IllTyped)?;
                Ok((field.sort, Position::List(*at as usize, fields.len())))
            }
            (SortKind::Array(index_sort, item), Key::Index(index)) => {
                Ok((*item, self.locate_in_array(*index_sort, index)?))
            }
            (SortKind::String(item), Key::Index(index)) => match (whole, index) {
                (Value::List(items), &Value::Int(index)) => match usize::try_from(index) {
                    Ok(at @ 1..) if at <= items.len() => Ok((*item, Position::List(at - 1, items.len()))),
                    _ => Err(Fault::StringIndex { index, length: items.len() }.counted_in(self, sort)),
                },
                (Value::Undefined, _) => Err(Fault::Undefined(0)),
                _ => Err(Fault::Forgotten),
            },
            _ => Err(Fault::IllTyped),
        }
    }

    fn locate_in_array<'a>(&self, id: SortId, index: &'a Value) -> Result<Position<'a>, Fault> {
        super::ops::exact(index, 1)?;
        let sort = &self[id];
        let outside = || Fault::ArrayIndex { sort: id, index: index.clone() };
        match (sort.dense_length(), index) {
            (Some(length), &Value::Int(n)) => {
                let mut before = 0;
                for (low, high) in sort.ordinals().into_iter().flatten() {
                    if (low..=high).contains(&n) {
                        return Ok(Position::List(before + n.abs_diff(low) as usize, length));
                    }
                    before += high.abs_diff(low) as usize + 1;
                }
                Err(outside())
            }
            _ if sort.range.contains(index) => Ok(Position::Map(index)),
            _ => Err(outside()),
        }
    }
}
