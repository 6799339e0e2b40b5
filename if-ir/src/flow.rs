//! Questions about control flow.

use fixedbitset::FixedBitSet;

use crate::{Body, NodeId};

/// The nodes that a transition may pass from `entry` on, without entering procedures or leaving a state.
pub fn reachable(body: &Body, entry: NodeId) -> Vec<NodeId> {
    let mut seen = FixedBitSet::with_capacity(body.nodes.len());
    let (mut found, mut todo) = (Vec::new(), vec![entry]);
    while let Some(id) = todo.pop() {
        if !seen.put(id.index()) {
            found.push(id);
            todo.extend(body.nodes[id].action.successors().into_iter().rev());
        }
    }
    found
}
