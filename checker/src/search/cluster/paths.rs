//! The paths to some states, put together from what each node knows of its own.

use std::collections::{BTreeMap, BTreeSet};

use common::Stop;

use super::Peers;
use crate::store::{Ancestry, Link};

/// A state's number has its node above this many bits.
const NODE_SHIFT: u32 = 44;

/// What `node` adds to the numbers of its own ancestry.
pub(crate) fn first_number(node: usize) -> u64 {
    (node as u64) << NODE_SHIFT
}

/// The link of each of the `wanted` states, and of their ancestors. All nodes must want the same.
pub(crate) fn trace_back(
    peers: &dyn Peers,
    ancestry: &Ancestry,
    mut wanted: BTreeSet<u64>,
) -> Result<BTreeMap<u64, Link>, Stop> {
    let (mut links, owner) = (BTreeMap::new(), |state: u64| (state >> NODE_SHIFT) as usize);
    wanted.remove(&0);
    while !wanted.is_empty() {
        let own = wanted.iter().filter(|state| owner(**state) == peers.node());
        let link = |&state: &u64| Some((state, ancestry.link(state - first_number(peers.node()))?));
        links.extend(peers.share(&own.filter_map(link).collect::<Vec<_>>())?.into_iter().flatten());
        let parent = |state: &u64| {
            links.get(state).map(|it: &Link| it.parent).ok_or_else(|| peers.reject(owner(*state)))
        };
        wanted = wanted.iter().map(parent).collect::<Result<_, _>>()?;
        wanted.retain(|state| *state != 0 && !links.contains_key(state));
    }
    Ok(links)
}
