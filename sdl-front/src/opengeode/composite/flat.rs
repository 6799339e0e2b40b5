//! The flat states, and their names.

use rustc_hash::FxHashSet;

use super::moves::RETURNED;
use super::{Flattener, Kind, MAX_STATES, ROOT};
use crate::ast::Name;

/// One way in which a state can be active.
#[derive(Clone)]
pub(super) struct Flat {
    /// `outer.inner`, or `aggregation(left.a,right.b)`.
    pub(super) name: Name,
    /// The states that are active, ascending.
    active: Vec<usize>,
    /// What the hidden variables of those states hold.
    pub(super) choices: Vec<(usize, i64)>,
}

impl Flat {
    pub(super) fn has(&self, state: usize) -> bool {
        self.active.binary_search(&state).is_ok()
    }
}

impl Flattener<'_> {
    /// Every way in which `id` can be active.
    pub(super) fn flats(&mut self, id: usize) -> Option<Vec<Flat>> {
        let (own, children) = (self.nodes[id].name.clone(), self.nodes[id].children.clone());
        let alone = Flat { name: own.clone(), active: vec![id], choices: Vec::new() };
        let mut flats = Vec::new();
        match self.nodes[id].kind {
            Kind::Simple => flats.push(alone.clone()),
            Kind::Composite => {
                for child in children {
                    let prefix = if id == ROOT { String::new() } else { format!("{own}.") };
                    let chosen = Flat { choices: vec![(id, child as i64)], ..alone.clone() };
                    flats.extend(self.flats(child)?.iter().map(|inner| joined(&chosen, &prefix, inner, "")));
                    if flats.len() > MAX_STATES {
                        return self.too_many(&own);
                    }
                }
            }
            Kind::Aggregation => {
                let running = self.is_region(id).then_some((id, 0));
                flats.push(Flat { choices: running.into_iter().collect(), ..alone.clone() });
                for (at, &region) in children.iter().enumerate() {
                    let inner = self.flats(region)?;
                    if flats.len() * inner.len() > MAX_STATES {
                        return self.too_many(&own);
                    }
                    let (opener, closer) =
                        (if at == 0 { "(" } else { "," }, if at + 1 == children.len() { ")" } else { "" });
                    let pairs = flats.iter().flat_map(|flat| inner.iter().map(move |inner| (flat, inner)));
                    flats = pairs
                        .map(|(flat, inner)| joined(flat, &format!("{}{opener}", flat.name), inner, closer))
                        .collect();
                }
            }
        }
        if self.is_region(id) && self.nodes[id].returns.is_some() {
            flats.push(Flat { active: Vec::new(), choices: vec![(id, RETURNED)], ..alone });
        }
        Some(flats)
    }

    /// Each active state by its path, and by each end of that which is no other state's whole path.
    pub(super) fn aliases(&self, flats: &[Flat]) -> Vec<(Name, Vec<String>)> {
        let paths: FxHashSet<_> = self.nodes.iter().map(|it| it.path.to_lowercase()).collect();
        let names = |id: &usize| {
            let path = &self.nodes[*id].path[..];
            let ends = path.match_indices('.').map(|(at, _)| &path[at + 1..]);
            std::iter::once(path).chain(ends.filter(|it| !paths.contains(&it.to_lowercase())))
        };
        let aliases = |flat: &Flat| {
            let mut all: Vec<_> = flat
                .active
                .iter()
                .filter(|&&it| it != ROOT)
                .flat_map(names)
                .filter(|it| *it != flat.name.text())
                .collect();
            all.sort_unstable();
            all.dedup();
            all.into_iter().map(str::to_owned).collect()
        };
        flats.iter().map(|flat| (flat.name.clone(), aliases(flat))).collect()
    }
}

fn joined(outer: &Flat, before: &str, inner: &Flat, after: &str) -> Flat {
    Flat {
        name: Name::new(&format!("{before}{}{after}", inner.name), inner.name.span),
        active: [&outer.active[..], &inner.active].concat(),
        choices: [&outer.choices[..], &inner.choices].concat(),
    }
}
