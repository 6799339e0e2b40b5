//! Values of one sort as values of another that has the same structure.

use common::Span;
use if_ir::{Expr, Field, FindingKind, Op, Range, SortId, SortKind, Value};

use super::names::position;
use crate::ir::{error, ordinal};
use crate::lower::{Lowerer, optional};

/// The most items of an array that is used as a list.
const MAX_LISTED: usize = if_ir::MAX_STRING_LENGTH;

impl Lowerer<'_> {
    /// Whether values of `from` can be converted to `to`, if they lie in its ranges.
    pub(in crate::lower) fn is_convertible(&self, from: SortId, to: SortId) -> bool {
        let sorts = &self.model.sorts;
        match (self.kind(from), self.kind(to)) {
            (a, b) if a == b => sorts.variants(from).is_some() == sorts.variants(to).is_some(),
            (SortKind::Character, SortKind::Integer) | (SortKind::Integer, SortKind::Character) => true,
            (SortKind::Literals(a), SortKind::Literals(b)) => {
                a.len() == b.len() && a.iter().all(|it| position(b, it).is_some())
            }
            (SortKind::String(a), SortKind::String(b)) => self.is_convertible(*a, *b),
            (SortKind::Struct(a), SortKind::Struct(b)) => {
                let same = |(a, b): (&Field, &Field)| {
                    a.name.eq_ignore_ascii_case(&b.name) && self.is_convertible(a.sort, b.sort)
                };
                sorts.notation(from) == sorts.notation(to) && a.len() == b.len() && a.iter().zip(b).all(same)
            }
            _ => false,
        }
    }

    /// `value` as one of `sort`, with every check that takes.
    pub(in crate::lower) fn convert(&mut self, value: Expr, sort: SortId, span: Span) -> Option<Expr> {
        if !self.is_convertible(value.sort, sort) {
            return self.wrong_kind(&format!("`{}`", self.model.sorts[sort].name), value.sort, span);
        }
        let plain = self.plain(sort);
        let value = match (self.kind(value.sort).clone(), self.kind(sort).clone()) {
            (from, to) if from == to => value,
            (SortKind::Character, _) => self.fold(plain, Op::Num, vec![value], span)?,
            (SortKind::Integer, _) => {
                let code =
                    self.within(value, "the characters of IA5", Range::Ordinals(vec![(0, 127)]), span)?;
                self.fold(plain, Op::Chr, vec![code], span)?
            }
            (SortKind::Literals(from), SortKind::Literals(to)) => {
                let case = |(at, name): (i64, &String)| Some((at, ordinal(plain, position(&to, name)?)));
                self.select_case(&value, (0..).zip(&from).map(case).collect::<Option<_>>()?, plain, span)?
            }
            (_, SortKind::String(item)) => {
                self.map_items(vec![value], plain, span, |this, mut it| this.convert(it.pop()?, item, span))?
            }
            (_, SortKind::Struct(_)) if self.model.sorts.variants(sort).is_some() => {
                self.convert_variant(value, sort, span)?
            }
            (_, SortKind::Struct(fields)) => {
                let part = |(at, field): (u32, &Field)| {
                    self.field_at(value.clone(), at, span).and_then(|it| self.convert(it, field.sort, span))
                };
                let parts = (0..).zip(&fields).map(part).collect::<Option<_>>()?;
                self.fold(plain, Op::MakeStruct, parts, span)?
            }
            _ => return None,
        };
        let value = self.check_range(value, sort, span)?;
        self.bounded(value, span)
    }

    fn convert_variant(&mut self, value: Expr, sort: SortId, span: Span) -> Option<Expr> {
        let selector = self.field_at(value.clone(), 0, span)?;
        let mut cases = Vec::new();
        for (key, field) in self.model.sorts.variants(value.sort)? {
            match selector.as_constant() {
                Some(known) if *known != Value::Int(key) => continue,
                None if !self.model.sorts.variants(sort)?.contains(&(key, field)) => {
                    let message =
                        format!("WITH COMPONENTS of {} rules this value out", self.model.sorts[sort].name);
                    cases.push((key, error(sort, FindingKind::Range, message)));
                    continue;
                }
                _ => {}
            }
            let content = optional(field, |at| self.field_at(value.clone(), at, span))?;
            cases.push((key, self.variant(sort, key, content, span)?));
        }
        self.select_case(&selector, cases, sort, span)
    }

    /// The canonical value of a CHOICE or OPTIONAL with this selector, and this content if that picks a field.
    pub(in crate::lower) fn variant(
        &mut self,
        sort: SortId,
        selector: i64,
        content: Option<Expr>,
        span: Span,
    ) -> Option<Expr> {
        let SortKind::Struct(fields) = self.kind(sort).clone() else { return None };
        let mut parts: Vec<_> =
            fields.iter().map(|it| Expr::constant(it.sort, self.model.sorts.zero(it.sort))).collect();
        let chosen = ordinal(self.plain(fields[0].sort), selector);
        parts[0] = self.convert(chosen, fields[0].sort, span)?;
        if let Some(content) = content {
            let at = if self.is_choice(sort) { selector as usize + 1 } else { 1 };
            parts[at] = self.convert(content, fields[at].sort, span)?;
        }
        self.fold(sort, Op::MakeStruct, parts, span)
    }

    /// The sort of the same structure without any range, to which no conversion fails.
    fn widest(&mut self, sort: SortId) -> SortId {
        let kind = match self.kind(sort).clone() {
            SortKind::String(item) => SortKind::String(self.widest(item)),
            SortKind::Struct(fields) => SortKind::Struct(
                fields.into_iter().map(|it| Field { sort: self.widest(it.sort), ..it }).collect(),
            ),
            SortKind::Character => return SortId::INTEGER,
            _ => return self.plain(sort),
        };
        self.intern(&self.model.sorts[sort].name.clone(), kind, Range::All, self.model.sorts.notation(sort))
    }

    /// A sort that holds the values of both.
    pub(in crate::lower) fn common(&mut self, a: SortId, b: SortId) -> SortId {
        if a == b {
            return a;
        }
        if self.kind(a) == self.kind(b) || !self.is_convertible(b, a) {
            self.plain(a)
        } else {
            self.widest(a)
        }
    }

    /// A string as it is, or the items of an array in the order of their indices.
    pub(in crate::lower) fn as_list(&mut self, value: Expr, span: Span) -> Option<Expr> {
        let (index, item) = match *self.kind(value.sort) {
            SortKind::String(_) => return Some(value),
            SortKind::Array(index, item) => (index, item),
            _ => return self.wrong_kind("a list", value.sort, span),
        };
        if self.model.sorts[index].dense_length().is_none_or(|it| it > MAX_LISTED) {
            return self.refuse(span, format!("an array of more than {MAX_LISTED} items as a list"));
        }
        let indices = self.model.sorts[index].ordinals()?.into_iter().flat_map(|(low, high)| low..=high);
        let items = indices.map(|at| self.item_at(value.clone(), ordinal(index, at), span));
        let items = items.collect::<Option<_>>()?;
        let sort = self.list_of(item);
        self.list(sort, items, span)
    }
}
