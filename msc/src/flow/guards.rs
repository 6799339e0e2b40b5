//! Guarding conditions. A node is copied for each state of the conditions in which it can be reached.

use std::collections::{BTreeMap, HashMap};

use common::{Diagnostic, Span};

use super::build::{MAX_NODES, too_large};
use super::{Flow, Node, Point, Term};
use crate::Condition;

/// The names that were last set, for each set of instances.
type Settings = BTreeMap<Vec<usize>, Vec<String>>;

/// Whether it asks for a state by name. A guard on data may hold or not.
pub fn asks_by_name(condition: &Condition) -> bool {
    condition.is_guard
        && !condition.names.iter().any(|it| it.starts_with('(') || it.eq_ignore_ascii_case("otherwise"))
}

pub fn refine(mut flow: Flow, span: Span) -> Result<Flow, Diagnostic> {
    if !flow
        .points
        .iter()
        .any(|it| matches!(it, Point::Condition { condition, .. } if asks_by_name(condition)))
    {
        return Ok(flow);
    }
    let starts = [0].into_iter().chain(flow.operands.iter().copied());
    let mut copies: Vec<(usize, Settings)> = starts.map(|at| (at, Settings::new())).collect();
    let mut known: HashMap<_, _> = copies.iter().cloned().zip(0..).collect();
    let (mut nodes, mut barred) = (Vec::new(), Vec::new());
    while let Some((at, mut settings)) = copies.get(nodes.len()).cloned() {
        let guard = pass(&flow, at, &mut settings).err();
        let next = flow.nodes[at].next.iter().filter(|_| guard.is_none()).map(|to| {
            *known.entry((*to, settings.clone())).or_insert_with_key(|key| {
                copies.push(key.clone());
                copies.len() - 1
            })
        });
        nodes.push(Node { next: next.collect(), ..flow.nodes[at].clone() });
        barred.push(guard);
        if copies.len() > MAX_NODES {
            return Err(too_large(span));
        }
    }
    flow.operands = (1..=flow.operands.len()).collect();
    flow.nodes = nodes;
    prune(&mut flow, barred);
    Ok(flow)
}

/// Applies the conditions of a node, or gives the guard that does not hold.
fn pass(flow: &Flow, node: usize, settings: &mut Settings) -> Result<(), Span> {
    for term in &flow.nodes[node].terms {
        let Term::Point(point) = term else {
            // What the operands of `par` set is not ordered, so nothing is known afterwards.
            settings.retain(|_, _| !matches!(term, Term::Par(_)));
            continue;
        };
        if let Point::Condition { instances, is_global, condition } = &flow.points[*point] {
            let key = if *is_global { Vec::new() } else { instances.clone() };
            let names: Vec<_> = condition.names.iter().map(|it| it.to_lowercase()).collect();
            if !condition.is_guard {
                settings.insert(key, names);
            } else if asks_by_name(condition)
                && settings.get(&key).is_some_and(|set| !names.iter().any(|it| set.contains(it)))
            {
                return Err(condition.span);
            }
        }
    }
    Ok(())
}

/// Takes away the barred nodes, and those that only lead to them and do nothing.
fn prune(flow: &mut Flow, barred: Vec<Option<Span>>) {
    let predecessors = flow.predecessors();
    let mut open: Vec<_> =
        barred.into_iter().enumerate().filter_map(|(at, guard)| Some((at, guard?))).collect();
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
