//! The flat states, and their names.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::transitions::RETURNED;
use super::{Flattener, Kind, MAX_STATES, Node, ROOT, Result, too_many};
use crate::ast::Name;

/// One way in which a state can be active: a choice of an inner state in each active region.
#[derive(Clone)]
pub(super) struct FlatState {
    /// `outer.inner`, or `aggregation(left.a,right.b)`.
    pub(super) name: Name,
    /// The states that are active, ascending.
    active: Vec<usize>,
    pub(super) choices: Vec<Choice>,
}

/// What the hidden variable of a composite state holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Choice {
    pub(super) state: usize,
    pub(super) inner: i64,
}

impl FlatState {
    pub(super) fn has(&self, state: usize) -> bool {
        self.active.binary_search(&state).is_ok()
    }
}

impl Flattener<'_> {
    /// Every way in which `id` can be active.
    pub(super) fn flat_states(&self, id: usize) -> Result<Vec<FlatState>> {
        let Node { name, children, kind, returns, .. } = &self.nodes[id];
        let alone = FlatState { name: name.clone(), active: vec![id], choices: Vec::new() };
        let choosing = |inner| FlatState { choices: vec![Choice { state: id, inner }], ..alone.clone() };
        let mut all = Vec::new();
        match kind {
            Kind::Simple => all.push(alone.clone()),
            Kind::Composite => {
                let prefix = if id == ROOT { String::new() } else { format!("{name}.") };
                for &child in children {
                    let outer = choosing(child as i64);
                    all.extend(
                        self.flat_states(child)?.iter().map(|inner| joined(&outer, &prefix, inner, "")),
                    );
                    if all.len() > MAX_STATES {
                        return Err(too_many(name));
                    }
                }
            }
            Kind::Aggregation => {
                all.push(if self.is_region(id) { choosing(0) } else { alone.clone() });
                for (at, &region) in children.iter().enumerate() {
                    let inner = self.flat_states(region)?;
                    if all.len() * inner.len() > MAX_STATES {
                        return Err(too_many(name));
                    }
                    let before = if at == 0 { "(" } else { "," };
                    let after = if at + 1 == children.len() { ")" } else { "" };
                    for outer in std::mem::take(&mut all) {
                        let prefix = format!("{}{before}", outer.name);
                        all.extend(inner.iter().map(|inner| joined(&outer, &prefix, inner, after)));
                    }
                }
            }
        }
        if self.is_region(id) && returns.is_some() {
            all.push(FlatState { active: Vec::new(), ..choosing(RETURNED) });
        }
        Ok(all)
    }

    /// The other names of each flat state: the path of each active state, and each suffix that is no state's path.
    pub(super) fn aliases(&self, states: &[FlatState]) -> Vec<(Name, Vec<String>)> {
        let paths: FxHashSet<_> = self.nodes.iter().map(|it| it.path.to_lowercase()).collect();
        let names = |id: &usize| {
            let path = &self.nodes[*id].path[..];
            let ends = path.match_indices('.').map(|(at, _)| &path[at + 1..]);
            std::iter::once(path).chain(ends.filter(|it| !paths.contains(&it.to_lowercase())))
        };
        let aliases = |flat: &FlatState| {
            let mut all: BTreeSet<_> = flat.active.iter().filter(|&&it| it != ROOT).flat_map(names).collect();
            all.remove(flat.name.text());
            all.into_iter().map(str::to_owned).collect()
        };
        states.iter().map(|flat| (flat.name.clone(), aliases(flat))).collect()
    }
}

fn joined(outer: &FlatState, before: &str, inner: &FlatState, after: &str) -> FlatState {
    FlatState {
        name: Name::new(&format!("{before}{}{after}", inner.name), inner.name.span),
        active: [&outer.active[..], &inner.active].concat(),
        choices: [&outer.choices[..], &inner.choices].concat(),
    }
}
