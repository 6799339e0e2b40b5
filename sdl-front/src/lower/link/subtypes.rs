//! The values that the subtypes file lets the environment of a TASTE project pass.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use common::Diagnostic;
use if_ir::{Field, Range, SignalId, SortId, SortKind, Sorts, Value};

use super::wires::Project;
use crate::diagnostic::taste;
use crate::lower::{Lowerer, all};
use crate::taste::call_signal;
use crate::taste::view::View;

/// The most values of a subtype, and the most combinations for one interface.
const MAX_VALUES: usize = 1 << 16;

type Listed<T = Vec<Value>> = Result<T, String>;

impl Lowerer<'_> {
    pub(super) fn apply_subtypes(&mut self, project: &Project) -> Option<()> {
        let (view, Some(first)) = (project.view, self.links.plan.subtypes.first().cloned()) else {
            return Some(());
        };
        let mut offers = BTreeMap::<SignalId, Option<BTreeSet<Vec<Value>>>>::new();
        for connection in view.connections.iter().filter(|it| project.processes[it.from.0].is_none()) {
            let Some(process) = project.processes[connection.to.0] else { continue };
            let (sender, provided) = (
                &view.functions[connection.from.0],
                &view.functions[connection.to.0].provided[connection.to.1],
            );
            let required = &sender.required[connection.from.1];
            let name =
                if provided.is_synchronous() { call_signal(&provided.name) } else { provided.name.clone() };
            let signal = self.signal_in(process, &name)?;
            let inputs = required.parameters.iter().filter(|it| !it.is_output);
            let names: Vec<_> =
                inputs.map(|it| View::subtype_name(&sender.name, &required.name, &it.name)).collect();
            let tries = self.tries(&names, signal)?;
            // What one sender may send in full, all may.
            let known = offers.entry(signal).or_insert(Some(BTreeSet::new()));
            *known = known.take().zip(tries).map(|(known, tries)| known.into_iter().chain(tries).collect());
        }
        self.links.offered =
            offers.into_iter().filter_map(|(signal, it)| Some((signal, it?.into_iter().collect()))).collect();
        let mut names = Vec::new();
        for function in &view.functions {
            for interface in &function.required {
                let open = interface.parameters.iter().filter(|it| it.is_output == function.is_sdl());
                names.extend(open.map(|it| View::subtype_name(&function.name, &interface.name, &it.name)));
            }
        }
        if names.iter().any(|it| self.links.plan.subtype(it).is_some()) {
            return Some(());
        }
        let fault = Diagnostic::new(
            taste::BAD_SUBTYPE,
            first.name.span,
            "no type in this file is named after a parameter",
        );
        let spelt = |it: &String| format!("`{}{}`", it[..1].to_uppercase(), it[1..].replace('_', "-"));
        self.fail_with(match names.first() {
            Some(name) => fault.with_help(format!(
                "name one after its function, interface and parameter, such as {}",
                spelt(name)
            )),
            None => fault.with_help("the environment passes no values in this project"),
        })
    }

    /// The arguments that a signal is tried with, unless none of its parameters has a subtype.
    fn tries(&mut self, names: &[String], signal: SignalId) -> Option<Option<Vec<Vec<Value>>>> {
        let Some(span) = names.iter().find_map(|it| self.links.plan.subtype(it)).map(|it| it.name.span)
        else {
            return Some(None);
        };
        let sorts = self.model_signal_sorts(signal);
        let listed = all(names.iter().zip(&sorts).map(|(name, sort)| self.subtype_values(name, *sort)))?;
        if listed.iter().all(Option::is_none) {
            return Some(None);
        }
        let columns = (listed.into_iter().zip(sorts))
            .map(|(listed, sort)| listed.map_or_else(|| values(&self.model.sorts, sort, sort), Ok));
        match columns.collect::<Listed<Vec<_>>>().and_then(|it| product(&it)) {
            Ok(tries) => Some(Some(tries)),
            Err(why) => self.fail(
                taste::BAD_SUBTYPE,
                span,
                format!("with the other parameters of its interface, this {why}"),
            ),
        }
    }

    /// The values of the subtype with this name as those of `sort`, if there is one.
    pub(super) fn subtype_values(&mut self, key: &str, sort: SortId) -> Option<Option<Vec<Value>>> {
        let Some(name) = self.links.plan.subtype(key).cloned() else { return Some(None) };
        let scope = self.system_scope()?;
        let subtype = self.sort_named(scope, &name).and_then(|it| self.sort(it))?;
        let [own, target] = [subtype, sort].map(|it| &self.model.sorts[it]);
        match values(&self.model.sorts, subtype, sort) {
            Ok(values) => Some(Some(values)),
            // The file that TASTE generates begins with each parameter's own type.
            Err(_) if own.kind == target.kind && own.range == target.range => Some(None),
            Err(why) => self.fail(taste::BAD_SUBTYPE, name.name.span, format!("`{}` {why}", name.name)),
        }
    }
}

fn too_many<T>() -> Listed<T> {
    Err(format!("has more than {MAX_VALUES} values"))
}

fn product(columns: &[Vec<Value>]) -> Listed<Vec<Vec<Value>>> {
    columns.iter().try_fold(vec![Vec::new()], |rows: Vec<Vec<Value>>, column| {
        if rows.len() * column.len() > MAX_VALUES {
            return too_many();
        }
        Ok(rows
            .iter()
            .flat_map(|row| column.iter().map(|it| row.iter().chain([it]).cloned().collect()))
            .collect())
    })
}

/// Every value of `subtype`, as one of `sort`. Enumerants, fields and alternatives are matched by name.
fn values(sorts: &Sorts, subtype: SortId, sort: SortId) -> Listed {
    let (own, target) = (&sorts[subtype], &sorts[sort]);
    let unlike = || format!("does not have the structure of `{}`", target.name);
    let ordinals = || match own.count() {
        Some(count) if count <= MAX_VALUES as u64 => {
            Ok(own.ordinals().into_iter().flatten().flat_map(|(low, high)| low..=high))
        }
        _ => too_many(),
    };
    let all = match (&own.kind, &target.kind) {
        // An OPTIONAL field may be narrowed to one that is always there.
        (_, SortKind::Struct(fields)) if is_optional(sorts, sort) && !is_optional(sorts, subtype) => {
            let present = values(sorts, subtype, fields[1].sort)?.into_iter();
            present.map(|it| sorts.variant(sort, 1, Some((1, it)))).collect()
        }
        (SortKind::Literals(own), SortKind::Literals(all)) => {
            let position = |at: i64| {
                all.iter().position(|it| it.eq_ignore_ascii_case(&own[at as usize])).ok_or_else(unlike)
            };
            ordinals()?.map(|at| Ok(Value::Int(position(at)? as i64))).collect::<Listed>()?
        }
        (SortKind::Struct(own), SortKind::Struct(all)) if sorts.notation(subtype) == sorts.notation(sort) => {
            let same = |fields: &[Field], name: &str| {
                fields.iter().position(|it| it.name.eq_ignore_ascii_case(name))
            };
            match sorts.variants(subtype) {
                Some(variants) => {
                    let mut listed = Vec::new();
                    for (selector, field) in variants {
                        let Some(field) = field.map(|at| &own[at as usize]) else {
                            listed.push(sorts.variant(sort, selector, None));
                            continue;
                        };
                        let at = same(all, &field.name).ok_or_else(unlike)?;
                        let selector = if is_optional(sorts, sort) { selector } else { at as i64 - 1 };
                        let contents = values(sorts, field.sort, all[at].sort)?.into_iter();
                        listed
                            .extend(contents.map(|it| sorts.variant(sort, selector, Some((at as u32, it)))));
                    }
                    listed
                }
                None if own.iter().any(|it| same(all, &it.name).is_none()) => return Err(unlike()),
                None => {
                    let column = |field: &Field| match same(own, &field.name) {
                        Some(at) => values(sorts, own[at].sort, field.sort),
                        None if is_optional(sorts, field.sort) => {
                            Ok(vec![sorts.variant(field.sort, 0, None)])
                        }
                        None => Err(unlike()),
                    };
                    product(&all.iter().map(column).collect::<Listed<Vec<_>>>()?)?
                        .into_iter()
                        .map(Value::record)
                        .collect()
                }
            }
        }
        (SortKind::String(own_item), SortKind::String(item)) => {
            let Range::Lengths(lengths) = &own.range else { return too_many() };
            let (items, mut listed) = (values(sorts, *own_item, *item)?, Vec::new());
            for length in lengths.iter().flat_map(|&(low, high)| low..=high) {
                if listed.len() > MAX_VALUES || length as usize > if_ir::MAX_STRING_LENGTH {
                    return too_many();
                }
                let mut columns = vec![items.clone(); length as usize];
                // Users narrow a long list of fixed size by giving only its first items.
                if let Range::Lengths(sizes) = &target.range
                    && let [(least, most)] = sizes[..]
                    && least == most
                    && length < least
                {
                    columns.resize(least as usize, vec![sorts.zero(*item)]);
                }
                listed.extend(product(&columns)?.into_iter().map(|it| Value::List(it.into())));
            }
            listed
        }
        (SortKind::Real, SortKind::Real) => {
            points(&own.range).ok_or("is a range of reals; list single ones, as in `(1.5 | 2.0)`")?
        }
        (a, b) if a == b && own.ordinals().is_some() => ordinals()?.map(Value::Int).collect(),
        _ => return Err(unlike()),
    };
    match all.iter().find(|it| !target.range.contains(it)) {
        _ if all.len() > MAX_VALUES => too_many(),
        Some(value) => {
            Err(format!("has the value {}, which `{}` has not", sorts.show(sort, value), target.name))
        }
        None => Ok(all),
    }
}

fn is_optional(sorts: &Sorts, sort: SortId) -> bool {
    sorts.notation(sort) == Some(if_ir::Notation::Optional)
}

/// The reals in a range, if it has only single ones.
fn points(range: &Range) -> Option<Vec<Value>> {
    let Range::Rationals(intervals) = range else { return None };
    let point = |it: &(Bound<_>, Bound<_>)| match it {
        (Bound::Included(low), Bound::Included(high)) if low == high => Some(Value::Real(*low)),
        _ => None,
    };
    intervals.iter().map(point).collect()
}
