//! How a value is laid out in cells.

use std::rc::Rc;

use if_ir::{Keep, MAX_STRING_LENGTH, SortId, SortKind};

use super::Val;
use crate::cells::Region;
use crate::names::Scope;
use crate::syntax::{Term, ZERO};
use crate::writer::Writer;

/// A powerset or sparse array over a sort with at most so many values has room for them all.
const FEW_KEYS: u64 = 256;

/// The part of a sort's values that is kept.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Void,
    /// Only whether a scalar was assigned.
    Flag(SortId),
    Scalar(SortId),
    /// Whether a timer runs, and for how long.
    Timer,
    Struct(Vec<(Rc<str>, Rc<Form>)>),
    Array(u32, Rc<Form>),
    /// A length of at most this, and so many items. The cells of further items hold 0.
    List(ListKind, u32, Rc<Form>),
    /// A sparse array: a default, and a list of the indices whose item differs.
    Map(Rc<Form>, Rc<Form>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListKind {
    String,
    Set,
    /// Pairs of a key and an item. Such a list is never undefined.
    Entries,
}

/// Cells that hold one value.
#[derive(Clone, Debug, PartialEq)]
pub struct Store {
    /// What the names of the cells begin with.
    pub name: String,
    pub region: Region,
    pub form: Rc<Form>,
    /// Which of the `count` values in those cells this is.
    pub index: Term,
    pub count: u32,
}

impl Form {
    /// The fields of a struct; the default and the entries of a sparse array.
    pub fn fields(&self) -> Vec<(Rc<str>, Rc<Form>)> {
        match self {
            Self::Struct(fields) => fields.clone(),
            Self::Map(default, entries) => {
                vec![("else".into(), default.clone()), ("entries".into(), entries.clone())]
            }
            _ => Vec::new(),
        }
    }

    pub fn field(&self, at: usize) -> Rc<Self> {
        self.fields().get(at).map_or_else(|| Self::Void.into(), |(_, form)| form.clone())
    }

    pub fn item(&self) -> Rc<Self> {
        match self {
            Self::Array(_, item) | Self::List(_, _, item) => item.clone(),
            _ => Self::Void.into(),
        }
    }

    pub fn entries(most: u32, key: Rc<Self>, item: Rc<Self>) -> Rc<Self> {
        let entry = Self::Struct(vec![("key".into(), key), ("item".into(), item)]);
        Self::List(ListKind::Entries, most, entry.into()).into()
    }
}

impl Store {
    pub fn single(name: String, region: Region, form: Rc<Form>) -> Self {
        Self { name, region, form, index: ZERO, count: 1 }
    }

    pub fn part(&self, name: &str, form: Rc<Form>) -> Self {
        Self { name: format!("{}__{name}", self.name), form, ..self.clone() }
    }

    pub fn val(&self) -> Val {
        Val::Stored(self.clone())
    }

    /// The cells of the length of a list.
    pub fn length(&self) -> Self {
        self.part("length", Form::Void.into())
    }

    pub fn field(&self, at: usize) -> Self {
        match self.form.fields().into_iter().nth(at) {
            Some((name, form)) => self.part(&name, form),
            None => self.part("void", Form::Void.into()),
        }
    }

    /// The item at `offset`, where each value has room for `room`.
    pub fn item(&self, room: u32, offset: &Term) -> Self {
        let index = self.index.times(i64::from(room)).plus(offset);
        let item =
            Self { form: self.form.item(), index, count: self.count.saturating_mul(room), ..self.clone() };
        if matches!(*self.form, Form::List(..)) { item.part("at", item.form.clone()) } else { item }
    }
}

impl Writer<'_> {
    /// The form that keeps all of a sort's values.
    pub fn whole(&mut self, sort: SortId) -> Rc<Form> {
        self.form(sort, &Keep::All)
    }

    pub fn form(&mut self, sort: SortId, keep: &Keep) -> Rc<Form> {
        let form = match (&self.sorts[sort].kind, keep) {
            (_, Keep::Nothing) => Form::Void,
            (SortKind::String(_), Keep::Defined) => Form::List(ListKind::String, 0, Form::Void.into()),
            (SortKind::Powerset(_), Keep::Defined) => Form::List(ListKind::Set, 0, Form::Void.into()),
            (SortKind::Struct(fields), _) => {
                let each = (0..).zip(fields).map(|(at, field)| {
                    let name = self.facts.names.get(Scope::Sort(sort.0), at, &field.name);
                    (name, self.form(field.sort, keep.field(at)))
                });
                Form::Struct(each.collect())
            }
            (SortKind::Array(index, item), _) => {
                let item = self.form(*item, keep.item());
                if let Some(length) = self.sorts[*index].dense_length() {
                    return Form::Array(length as u32, item).into();
                }
                Form::Map(item.clone(), Form::entries(self.most_keys(&[*index]), self.whole(*index), item))
            }
            (SortKind::String(item), _) => {
                let size = self.sorts[sort].lengths().filter(|(_, most)| *most <= MAX_STRING_LENGTH);
                let most = size.map_or(self.request.limits.items, |(_, most)| most.max(1) as u32);
                Form::List(ListKind::String, most, self.form(*item, keep.item()))
            }
            (SortKind::Powerset(item), _) => {
                Form::List(ListKind::Set, self.most_keys(&[*item]), self.whole(*item))
            }
            (_, Keep::Defined) => Form::Flag(sort),
            _ => Form::Scalar(sort),
        };
        form.into()
    }

    /// How many different tuples of these sorts a list has room for.
    pub fn most_keys(&self, sorts: &[SortId]) -> u32 {
        let counts = sorts.iter().map(|sort| self.sorts[*sort].count().unwrap_or(u64::MAX));
        match counts.fold(1, u64::saturating_mul) {
            count @ ..=FEW_KEYS => count as u32,
            _ => self.request.limits.items,
        }
    }
}
