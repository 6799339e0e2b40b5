//! Non-local choice (Ben-Abdallah and Leue, 1997): more than one instance can be the first to act after a choice.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use common::Span;

use super::{Finding, FindingKind, Findings, Severity};
use crate::chart::reachable;
use crate::{EventKind, Flow, Scenario};

/// The instances that can act without hearing from another, each with such an event.
type Initiators = BTreeMap<usize, (Span, String)>;

pub fn analyse(flow: &Flow, findings: &mut Findings) {
    let count = flow.nodes.len();
    let live =
        reachable(count, flow.operands.iter().copied().chain([0]), |at| flow.nodes[at].next.iter().copied());
    let choices = (0..count).filter(|at| live[*at] && flow.nodes[*at].next.len() > 1);
    let choices: Vec<_> = choices.filter_map(|at| Some((at, flow.nodes[at].choice.as_ref()?))).collect();
    if choices.is_empty() {
        return;
    }
    let initiators = initiators(flow);
    let predecessors = flow.predecessors();
    let has_events = (0..count).filter(|at| !flow.events_of(*at).is_empty());
    let leads_to_events = reachable(count, has_events, |at| predecessors[at].iter().copied());
    for (at, (span, among)) in choices {
        let branches = branches(flow, at);
        let all = branches.iter().flat_map(|it| &initiators[*it]);
        let first: BTreeMap<_, _> =
            all.filter(|it| among.as_ref().is_none_or(|among| among.contains(it.0))).collect();
        let names: Vec<_> = first.keys().map(|it| format!("`{}`", flow.instances[**it].name)).collect();
        let related = first.values().map(|it| (*it).clone());
        let silent =
            branches.iter().filter(|it| !leads_to_events[**it]).find_map(|it| flow.nodes[*it].chart.as_ref());
        match (&names[..], silent) {
            _ if branches.len() < 2 => {}
            ([others @ .., last], _) if !others.is_empty() => {
                let message = format!(
                    "{} and {last} can each be the first to act after this choice",
                    others.join(", ")
                );
                findings.add(Finding::new(FindingKind::NonLocalChoice, *span, message).with(related), &[]);
            }
            ([only], Some(chart)) => {
                let message = format!(
                    "nothing happens in or after the branch `{chart}`, so no instance can tell it from a delay of {only}"
                );
                let finding = Finding::new(FindingKind::NonLocalChoice, *span, message).with(related);
                findings.add(Finding { severity: Severity::Warning, ..finding }, &[]);
            }
            _ => {}
        }
    }
}

/// The nodes where something begins, behind the mere connections that follow `choice`.
fn branches(flow: &Flow, choice: usize) -> BTreeSet<usize> {
    let (mut branches, mut seen, mut open) =
        (BTreeSet::new(), HashSet::new(), flow.nodes[choice].next.clone());
    while let Some(at) = open.pop() {
        let node = &flow.nodes[at];
        if node.chart.is_some() || node.next.is_empty() || !flow.events_of(at).is_empty() {
            branches.insert(at);
        } else if seen.insert(at) {
            open.extend(&node.next);
        }
    }
    branches
}

/// For each node, the initiators of all paths from it.
fn initiators(flow: &Flow) -> Vec<Initiators> {
    let (mut all, active): (Vec<_>, Vec<_>) = (0..flow.nodes.len()).map(|node| own(flow, node)).unzip();
    let (predecessors, mut open) = (flow.predecessors(), Vec::from_iter(0..flow.nodes.len()));
    while let Some(at) = open.pop() {
        for &from in &predecessors[at] {
            let is_new =
                |instance: &usize| !active[from].contains(instance) && !all[from].contains_key(instance);
            let new: Vec<_> =
                all[at].iter().filter(|it| is_new(it.0)).map(|(at, event)| (*at, event.clone())).collect();
            open.extend((!new.is_empty()).then_some(from));
            all[from].extend(new);
        }
    }
    all
}

/// The initiators of one node, and the instances that act or are created in it.
fn own(flow: &Flow, node: usize) -> (Initiators, HashSet<usize>) {
    let (mut initiators, mut active) = (Initiators::new(), HashSet::new());
    let Some(scenario) = Scenario::new(flow, &[node]) else { return (initiators, active) };
    for (at, occurrence) in scenario.occurrences.iter().enumerate() {
        let Some(kind) = occurrence.kind() else { continue };
        let is_told = matches!(kind, EventKind::Input(_, from) if scenario.is_inside(from));
        if !is_told && scenario.earlier[at].ones().all(|it| scenario.occurrences[it].kind().is_none()) {
            initiators
                .entry(occurrence.instance)
                .or_insert((occurrence.span(), format!("{} waits for nobody", scenario.describe(at))));
        }
        active.insert(occurrence.instance);
        if let EventKind::Create(created) = kind {
            active.extend(flow.instances.iter().position(|it| it.name == created.name));
        }
    }
    (initiators, active)
}
