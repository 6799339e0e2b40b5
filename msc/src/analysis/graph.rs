//! Dead ends and unreachable nodes of a high-level chart.

use super::{Finding, FindingKind, Findings};
use crate::chart::reachable;
use crate::{Node, NodeKind};

pub fn analyse(nodes: &[Node], findings: &mut Findings) {
    let live = reachable(nodes.len(), (!nodes.is_empty()).then_some(0), |at| nodes[at].next.iter().copied());
    let mut predecessors = vec![Vec::new(); nodes.len()];
    for (from, node) in nodes.iter().enumerate() {
        node.next.iter().for_each(|to| predecessors[*to].push(from));
    }
    let is_goal = |at: &usize| matches!(nodes[*at].kind, NodeKind::End | NodeKind::Reference(_));
    let before_goals = (0..nodes.len()).filter(is_goal).flat_map(|at| predecessors[at].iter().copied());
    let goes_on = reachable(nodes.len(), before_goals, |at| predecessors[at].iter().copied());
    for (at, node) in nodes.iter().enumerate() {
        let name = if at == 0 { "the start".to_owned() } else { format!("`{}`", node.label) };
        let is_first = at == 0 || is_goal(&at) || predecessors[at].iter().any(|it| live[*it] && goes_on[*it]);
        if !live[at] {
            findings.add(
                Finding::new(
                    FindingKind::UnreachableNode,
                    node.span,
                    format!("no path from the start leads to {name}"),
                ),
                &[],
            );
        } else if !goes_on[at] && node.kind != NodeKind::End && is_first {
            let message = format!("no path leads from {name} to another chart or to an end");
            findings.add(Finding::new(FindingKind::Deadlock, node.span, message), &[]);
        }
    }
}
