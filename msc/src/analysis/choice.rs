//! Non-local choice (Ben-Abdallah and Leue, 1997): more than one instance can be the first to act after a choice.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use common::diagnostic::Label;

use super::{Finding, FindingKind, Findings, Severity};
use crate::flow::Choice;
use crate::{EventKind, Flow, Scenario};

/// The instances that can act without hearing from another, each with such an event.
type Initiators = BTreeMap<usize, Label>;

pub fn analyse(flow: &Flow, findings: &mut Findings) {
    let count = flow.nodes.len();
    let live = flow.reachable_from(flow.operands.iter().copied().chain([0]));
    let choices = (0..count).filter(|at| live[*at] && flow.nodes[*at].next.len() > 1);
    let choices: Vec<_> = choices.filter_map(|at| Some((at, flow.nodes[at].choice.as_ref()?))).collect();
    if choices.is_empty() {
        return;
    }
    let initiators = initiators(flow);
    let leads_to_events = flow.leads_to(|at| !flow.events_of(at).is_empty());
    for (at, Choice { span, among }) in choices {
        let branches = branches(flow, at);
        let all = branches.iter().flat_map(|it| &initiators[*it]);
        let first: BTreeMap<_, _> =
            all.filter(|(instance, _)| among.as_ref().is_none_or(|it| it.contains(instance))).collect();
        let names: Vec<_> = first.keys().map(|it| format!("`{}`", flow.instances[**it].name)).collect();
        let related = first.values().map(|it| (*it).clone());
        let silent =
            branches.iter().filter(|it| !leads_to_events[**it]).find_map(|it| flow.nodes[*it].chart.as_ref());
        match (&names[..], silent) {
            _ if branches.len() < 2 => {}
            ([others @ .., last], _) if !others.is_empty() => {
                let others = others.join(", ");
                let message = format!("{others} and {last} can each be the first to act after this choice");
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

/// The branches of `choice`: the first nodes after it that are more than connections.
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
    let (mut all, active): (Vec<_>, Vec<_>) =
        (0..flow.nodes.len()).map(|node| local_initiators(flow, node)).unzip();
    let (predecessors, mut open) = (flow.predecessors(), Vec::from_iter(0..flow.nodes.len()));
    while let Some(at) = open.pop() {
        for &from in &predecessors[at] {
            let mut new = all[at].clone();
            new.retain(|instance, _| !active[from].contains(instance) && !all[from].contains_key(instance));
            if !new.is_empty() {
                open.push(from);
            }
            all[from].extend(new);
        }
    }
    all
}

/// The initiators of one node, and the instances that act or are created in it.
fn local_initiators(flow: &Flow, node: usize) -> (Initiators, HashSet<usize>) {
    let (mut initiators, mut active) = (Initiators::new(), HashSet::new());
    let Some(scenario) = Scenario::new(flow, &[node]) else { return (initiators, active) };
    for (at, occurrence) in scenario.occurrences.iter().enumerate() {
        let Some(kind) = occurrence.kind() else { continue };
        let awaits_peer = matches!(kind, EventKind::Input(_, from) if scenario.is_inside(from));
        if !awaits_peer && scenario.earlier[at].ones().all(|it| scenario.occurrences[it].kind().is_none()) {
            let label = scenario.label(at, format!("{} waits for nobody", scenario.describe(at)));
            initiators.entry(occurrence.instance).or_insert(label);
        }
        active.insert(occurrence.instance);
        if let EventKind::Create(created) = kind {
            active.extend(flow.instance_named(&created.name));
        }
    }
    (initiators, active)
}
