//! Guarding conditions. A node is copied for each valuation of the conditions in which it can be reached.

use std::collections::BTreeMap;

use common::{Diagnostic, Span};
use indexmap::IndexSet;

use super::build::{MAX_NODES, too_large};
use super::{Flow, Node, Point, Term};
use crate::Condition;

/// The names that were last set, for each set of instances.
type States = BTreeMap<Vec<usize>, Vec<String>>;

/// Whether it asks for a state by name. A guard on data may hold or not.
pub fn asks_by_name(condition: &Condition) -> bool {
    condition.is_guard
        && !condition.names.iter().any(|it| it.starts_with('(') || it.eq_ignore_ascii_case("otherwise"))
}

/// The graph without the paths on which a guard fails.
pub fn unfold(mut flow: Flow, span: Span) -> Result<Flow, Diagnostic> {
    let is_guard = |it: &Point| matches!(it, Point::Condition { condition, .. } if asks_by_name(condition));
    if !flow.points.iter().any(is_guard) {
        return Ok(flow);
    }
    let starts = [0].into_iter().chain(flow.operands.iter().copied());
    let mut copies: IndexSet<(usize, States)> = starts.map(|at| (at, States::new())).collect();
    let (mut nodes, mut failed_guards) = (Vec::new(), Vec::new());
    while let Some((at, mut states)) = copies.get_index(nodes.len()).cloned() {
        let guard = apply(&flow, at, &mut states).err();
        let next = flow.nodes[at].next.iter().filter(|_| guard.is_none());
        let next = next.map(|&to| copies.insert_full((to, states.clone())).0);
        nodes.push(Node { next: next.collect(), ..flow.nodes[at].clone() });
        failed_guards.push(guard);
        if copies.len() > MAX_NODES {
            return Err(too_large(span));
        }
    }
    flow.operands = (1..=flow.operands.len()).collect();
    flow.nodes = nodes;
    prune(&mut flow, failed_guards);
    Ok(flow)
}

/// Applies the conditions of a node, or gives the guard that does not hold.
fn apply(flow: &Flow, node: usize, states: &mut States) -> Result<(), Span> {
    for term in &flow.nodes[node].terms {
        let Term::Point(point) = term else {
            // What the operands of `par` set is not ordered, so nothing is known afterwards.
            if matches!(term, Term::Par(_)) {
                states.clear();
            }
            continue;
        };
        if let Point::Condition { instances, is_global, condition } = &flow.points[*point] {
            let key = if *is_global { Vec::new() } else { instances.clone() };
            let names: Vec<_> = condition.names.iter().map(|it| it.to_lowercase()).collect();
            if !condition.is_guard {
                states.insert(key, names);
            } else if asks_by_name(condition)
                && states.get(&key).is_some_and(|set| !names.iter().any(|it| set.contains(it)))
            {
                return Err(condition.span);
            }
        }
    }
    Ok(())
}

/// Removes the nodes whose guard fails, and those that only lead to them and do nothing.
fn prune(flow: &mut Flow, failed_guards: Vec<Option<Span>>) {
    let predecessors = flow.predecessors();
    let mut open: Vec<_> =
        failed_guards.into_iter().enumerate().filter_map(|(at, guard)| Some((at, guard?))).collect();
    while let Some((at, guard)) = open.pop() {
        flow.nodes[at] = Node::default();
        for &from in &predecessors[at] {
            let had_it = flow.nodes[from].next.contains(&at);
            flow.nodes[from].next.retain(|to| *to != at);
            if had_it && flow.nodes[from].next.is_empty() {
                let acts = flow.points_of(from).into_iter().any(|point| match &flow.points[point] {
                    Point::Condition { condition, .. } => !condition.is_guard,
                    other => matches!(other, Point::Event(..)),
                });
                if acts || from == 0 { flow.barred.push(guard) } else { open.push((from, guard)) }
            }
        }
    }
}
