//! Dead ends and unreachable nodes of a high-level chart.

use super::{FindingKind, Findings};
use crate::graph::{live, reachable, reversed};
use crate::{Node, NodeKind};

pub fn analyse(nodes: &[Node], findings: &mut Findings) {
    let (live, predecessors) = (live(nodes), reversed(nodes.iter().map(|node| &node.next)));
    let is_goal = |at: &usize| matches!(nodes[*at].kind, NodeKind::End | NodeKind::Reference(_));
    let before_goals = (0..nodes.len()).filter(is_goal).flat_map(|at| predecessors[at].iter().copied());
    let goes_on = reachable(nodes.len(), before_goals, |at| &predecessors[at]);
    for (at, node) in nodes.iter().enumerate() {
        let name = if at == 0 { "the start".to_owned() } else { format!("`{}`", node.label) };
        // Of a dead end with several nodes, only the first is reported.
        let is_first = at == 0 || is_goal(&at) || predecessors[at].iter().any(|it| live[*it] && goes_on[*it]);
        if !live[at] {
            let message = format!("no path from the start leads to {name}");
            findings.report(FindingKind::UnreachableNode, node.span, message);
        } else if !goes_on[at] && node.kind != NodeKind::End && is_first {
            let message = format!("no path leads from {name} to another chart or to an end");
            findings.report(FindingKind::Deadlock, node.span, message);
        }
    }
}
