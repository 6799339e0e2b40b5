//! How much of a value matters.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{BodyId, Value, VarId};

/// The part of a value that can still influence anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    /// None of it.
    #[default]
    Nothing,
    /// Only whether a scalar, string or powerset was assigned.
    Defined,
    /// So much of each field of a struct. Fields past the end of the list do not matter.
    Fields(Arc<[Keep]>),
    /// So much of each item of an array.
    Items(Arc<Keep>),
    /// The length of a string, and so much of each item.
    Elements(Arc<Keep>),
    /// All of it.
    All,
}

/// One step from a value to its parts, without saying which item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Field(u32),
    Item,
    Element,
}

impl Keep {
    /// What matters of a struct's field.
    pub fn field(&self, at: u32) -> &Self {
        match self {
            Self::Fields(fields) => fields.get(at as usize).unwrap_or(&Self::Nothing),
            Self::All => self,
            _ => &Self::Nothing,
        }
    }

    /// What matters of the items of an array or string.
    pub fn item(&self) -> &Self {
        match self {
            Self::Items(item) | Self::Elements(item) => item,
            Self::All => self,
            _ => &Self::Nothing,
        }
    }

    /// What matters in either.
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Nothing, wider) | (wider, Self::Nothing) => wider.clone(),
            (Self::Defined, wider) | (wider, Self::Defined) => wider.clone(),
            (Self::Fields(a), Self::Fields(b)) => Self::Fields(
                (0..a.len().max(b.len()) as u32).map(|at| self.field(at).join(other.field(at))).collect(),
            ),
            (Self::Items(a), Self::Items(b)) => Self::Items(a.join(b).into()),
            (Self::Elements(a), Self::Elements(b)) => Self::Elements(a.join(b).into()),
            _ => Self::All,
        }
    }

    /// `value` without what does not matter. Values that agree in what matters give equal results.
    pub fn apply(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::Nothing, _) | (_, Value::Undefined) => Value::Undefined,
            (Self::Defined, _) => Value::Forgotten,
            (Self::Fields(_), Value::List(parts)) => {
                Value::record((0..).zip(parts.iter()).map(|(at, part)| self.field(at).apply(part)))
            }
            (Self::Items(item), Value::List(items)) => Value::record(items.iter().map(|it| item.apply(it))),
            (Self::Items(item) | Self::Elements(item), _) => value.map_items(|it| item.apply(it)),
            (Self::All | Self::Fields(_), _) => value.clone(),
        }
    }

    pub(super) fn is_nothing(&self) -> bool {
        *self == Self::Nothing
    }

    /// Whether the value itself matters, and not only that it is defined.
    pub(super) fn needs_value(&self) -> bool {
        !matches!(self, Self::Nothing | Self::Defined)
    }

    /// What matters of the part at `path`.
    pub(super) fn at(&self, path: &[Step]) -> &Self {
        path.iter()
            .fold(self, |keep, step| if let Step::Field(at) = step { keep.field(*at) } else { keep.item() })
    }

    /// What matters of a whole, if this matters of its part at `path`.
    /// A string's length always does, because it decides whether the index is an error.
    pub(super) fn within(self, path: &[Step]) -> Self {
        path.iter().rev().fold(self, |part, step| match step {
            Step::Element => Self::Elements(part.into()),
            _ if part.is_nothing() => part,
            Step::Field(at) => {
                Self::Fields(std::iter::repeat_n(Self::Nothing, *at as usize).chain([part]).collect())
            }
            Step::Item => Self::Items(part.into()),
        })
    }

    /// What matters of the old value when the part at `path` is overwritten.
    /// `widths` has the number of fields at each step.
    pub(super) fn without(&self, path: &[Step], widths: &[u32]) -> Self {
        match (path, widths) {
            ([], _) => Self::Nothing,
            ([Step::Field(gone), path @ ..], [width, widths @ ..]) if !self.is_nothing() => {
                let field = |at| {
                    if at == *gone { self.field(at).without(path, widths) } else { self.field(at).clone() }
                };
                let fields: Arc<[Self]> = (0..*width).map(field).collect();
                if fields.iter().all(Self::is_nothing) { Self::Nothing } else { Self::Fields(fields) }
            }
            _ => self.clone(),
        }
    }
}

/// What matters of the variables of an instance at one point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Live(BTreeMap<(BodyId, VarId), Keep>);

impl Live {
    /// What matters of a variable, in every activation of its body.
    pub fn get(&self, body: BodyId, var: VarId) -> &Keep {
        self.0.get(&(body, var)).unwrap_or(&Keep::Nothing)
    }

    /// The variables that matter.
    pub fn iter(&self) -> impl Iterator<Item = (BodyId, VarId, &Keep)> {
        self.0.iter().map(|(&(body, var), keep)| (body, var, keep))
    }

    /// Lets `keep` of a variable matter too. Returns whether that adds anything.
    pub(super) fn add(&mut self, body: BodyId, var: VarId, keep: &Keep) -> bool {
        let joined = self.get(body, var).join(keep);
        let grows = joined != *self.get(body, var);
        if grows {
            self.0.insert((body, var), joined);
        }
        grows
    }

    /// Lets all of `other` matter too. Returns whether that adds anything.
    pub(super) fn add_all(&mut self, other: &Self) -> bool {
        if self.0.is_empty() {
            self.0.clone_from(&other.0);
            return !self.0.is_empty();
        }
        other.iter().fold(false, |grew, (body, var, keep)| self.add(body, var, keep) | grew)
    }

    pub(super) fn set(&mut self, body: BodyId, var: VarId, keep: Keep) {
        if keep.is_nothing() {
            self.0.remove(&(body, var));
        } else {
            self.0.insert((body, var), keep);
        }
    }

    pub(super) fn remove_body(&mut self, body: BodyId) {
        self.0.retain(|(owner, _), _| *owner != body);
    }
}
