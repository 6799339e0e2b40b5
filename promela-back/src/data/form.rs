//! How a value is laid out in cells.

use std::rc::Rc;

use if_ir::{Keep, MAX_STRING_LENGTH, SortId, SortKind};

use crate::cells::Home;
use crate::names::Scope;
use crate::syntax::{Ex, ZERO};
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
    pub home: Home,
    pub form: Rc<Form>,
    /// Which of the `count` values in those cells this is.
    pub index: Ex,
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
        self.fields().get(at).map_or_else(|| Self::Void.into(), |field| field.1.clone())
    }

    pub fn item(&self) -> Rc<Self> {
        match self {
            Self::Array(_, item) | Self::List(_, _, item) => item.clone(),
            _ => Self::Void.into(),
        }
    }

    pub fn entries(most: u32, key: Rc<Self>, item: Rc<Self>) -> Rc<Self> {
        Self::List(
            ListKind::Entries,
            most,
            Self::Struct(vec![("key".into(), key), ("item".into(), item)]).into(),
        )
        .into()
    }
}

impl Store {
    pub fn single(name: String, home: Home, form: Rc<Form>) -> Self {
        Self { name, home, form, index: ZERO, count: 1 }
    }

    pub fn part(&self, name: &str, form: Rc<Form>) -> Self {
        Self { name: format!("{}__{name}", self.name), form, ..self.clone() }
    }

    pub fn field(&self, at: usize) -> Self {
        match self.form.fields().into_iter().nth(at) {
            Some((name, form)) => self.part(&name, form),
            None => self.part("void", Form::Void.into()),
        }
    }

    /// The item at `offset`, where each value has room for `room`.
    pub fn item(&self, room: u32, offset: &Ex) -> Self {
        let index = self.index.times(i64::from(room)).plus(offset);
        let item =
            Self { form: self.form.item(), index, count: self.count.saturating_mul(room), ..self.clone() };
        if matches!(*self.form, Form::List(..)) { item.part("at", item.form.clone()) } else { item }
    }
}

impl Writer<'_> {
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
                    let name = self.facts.names.get(Scope::Sort(sort.0), at.to_string(), &field.name);
                    (name, self.form(field.sort, keep.field(at)))
                });
                Form::Struct(each.collect())
            }
            (SortKind::Array(index, item), _) => {
                let item = self.form(*item, keep.item());
                match self.sorts[*index].dense_length() {
                    Some(length) => Form::Array(length as u32, item),
                    None => Form::Map(
                        item.clone(),
                        Form::entries(self.most_keys(&[*index]), self.whole(*index), item),
                    ),
                }
            }
            (SortKind::String(item), _) => {
                let size = self.sorts[sort].lengths().map(|it| it.1).filter(|it| *it <= MAX_STRING_LENGTH);
                let most = size.map_or(self.limits.items, |size| size.max(1) as u32);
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
            _ => self.limits.items,
        }
    }
}
