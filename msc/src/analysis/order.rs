//! Cycles, overtaking and races: where the order that is drawn is not the order that is enforced.

use fixedbitset::FixedBitSet;

use super::{Architecture, Finding, FindingKind, Findings};
use crate::{Address, EventKind, Scenario};

/// Whether it matters that a message arrives before this. An action or a timer's start waits for nobody.
pub fn can_race(kind: &EventKind) -> bool {
    matches!(kind, EventKind::Input(..) | EventKind::Output(..) | EventKind::Timeout(_))
}

pub fn analyse(scenario: &Scenario, architecture: Architecture, findings: &mut Findings) {
    if scenario.is_cyclic() {
        return findings.add(cycle(scenario), &scenario.way);
    }
    let mut per_instance = vec![Vec::new(); scenario.instances.len()];
    scenario.order.iter().for_each(|at| per_instance[scenario.occurrences[*at].instance].push(*at));
    let enforced = enforced(scenario, &per_instance, architecture);
    let occurrences = &scenario.occurrences;
    for input in (0..occurrences.len()).filter(|at| occurrences[*at].is_input()) {
        let own = &per_instance[occurrences[input].instance];
        let earlier = || own.iter().rev().copied().filter(|&it| scenario.precedes(it, input));
        let overtakes = |other: &usize| {
            let Some((first, second)) = outputs_of(scenario, *other, input) else { return false };
            let has_one_sender = occurrences[first].instance == occurrences[second].instance;
            match architecture {
                Architecture::Unordered => false,
                _ if has_one_sender => !scenario.precedes(first, second),
                _ => architecture == Architecture::Process && enforced[first].contains(second),
            }
        };
        if let Some(other) = earlier().find(overtakes) {
            findings.add(overtaking(scenario, other, input), &scenario.way);
        }
        // If each input is enforced after the events just before it, all are.
        let mut nearest: Vec<usize> = Vec::new();
        for other in earlier().filter(|it| occurrences[*it].kind().is_some_and(can_race)) {
            if nearest.iter().any(|it| scenario.precedes(other, *it)) {
                continue;
            }
            nearest.push(other);
            if !enforced[input].contains(other) && !overtakes(&other) {
                let (drawn_later, drawn_first) = (scenario.describe(input), scenario.describe(other));
                let message =
                    format!("{drawn_later} may come before {drawn_first}, though it is drawn after it");
                let related = scenario.label(other, "nothing makes the message wait for this");
                let race = scenario.finding(FindingKind::Race, input, message);
                findings.add(race.with([related]), &scenario.way);
            }
        }
    }
}

/// Inputs whose message is not sent on this path.
pub fn unsent(scenario: &Scenario, findings: &mut Findings) {
    for (at, occurrence) in scenario.occurrences.iter().enumerate() {
        if let (Some(EventKind::Input(_, from)), None) = (occurrence.kind(), occurrence.partner)
            && scenario.is_inside(from)
        {
            let message = format!("{} can wait for a message that is never sent", scenario.describe(at));
            findings.add(scenario.finding(FindingKind::Deadlock, at, message), &scenario.way);
        }
    }
}

/// The outputs of two inputs.
fn outputs_of(scenario: &Scenario, a: usize, b: usize) -> Option<(usize, usize)> {
    let send = |at: usize| scenario.occurrences[at].partner.filter(|_| scenario.occurrences[at].is_input());
    send(a).zip(send(b))
}

/// For each occurrence, those that come before it in every execution. An instance controls all that it does,
/// except when a message arrives.
fn enforced(scenario: &Scenario, sequences: &[Vec<usize>], architecture: Architecture) -> Vec<FixedBitSet> {
    let occurrences = &scenario.occurrences;
    let is_external = |at: &usize| {
        occurrences[*at].kind().is_some_and(|it| it.message().is_some()) && occurrences[*at].partner.is_none()
    };
    let is_seen_outside = |at: &usize| match occurrences[*at].kind() {
        Some(EventKind::Output(_, to)) => !matches!(to, Address::Missing(_)),
        _ => false,
    };
    let leaving: Vec<_> = (0..occurrences.len()).rev().filter(is_external).filter(is_seen_outside).collect();
    let mut enforced = vec![FixedBitSet::with_capacity(occurrences.len()); occurrences.len()];
    // One pass is enough without coregions. A FIFO may order their inputs against the order of the pass.
    let is_sequential = occurrences.iter().all(|it| it.after.len() <= 1)
        && sequences.iter().all(|own| own.windows(2).all(|it| scenario.precedes(it[0], it[1])));
    loop {
        let mut has_grown = false;
        for &at in &scenario.order {
            let occurrence = &occurrences[at];
            let is_queued_before = |other: usize| match outputs_of(scenario, other, at) {
                _ if architecture == Architecture::Unordered => false,
                Some((a, b)) if architecture == Architecture::Process => enforced[b].contains(a),
                Some((a, b)) => occurrences[a].instance == occurrences[b].instance && scenario.precedes(a, b),
                None => {
                    [other, at].iter().all(is_external)
                        && occurrences[other].is_input()
                        && scenario.precedes(other, at)
                }
            };
            let mut set = enforced[at].clone();
            let add = |set: &mut FixedBitSet, other: usize| {
                if !set.put(other) || !is_sequential {
                    set.union_with(&enforced[other]);
                }
            };
            let is_input = occurrence.is_input();
            // An instance cannot make an input wait for its own earlier events.
            let is_own =
                |it: usize| occurrences[it].instance == occurrence.instance && occurrence.partner != Some(it);
            occurrence.predecessors().filter(|&it| !is_input || !is_own(it)).for_each(|it| add(&mut set, it));
            let own = &sequences[occurrence.instance];
            for &other in own.iter().rev().filter(|&&it| it != at && !scenario.precedes(at, it)) {
                let is_before =
                    || if is_input { is_queued_before(other) } else { scenario.precedes(other, at) };
                if !(is_sequential && set.contains(other)) && is_before() {
                    add(&mut set, other);
                }
            }
            // The environment is taken to wait for all that it can see.
            if is_input && is_external(&at) {
                leaving.iter().filter(|&&it| scenario.precedes(it, at)).for_each(|&it| add(&mut set, it));
            }
            has_grown |= set != enforced[at];
            enforced[at] = set;
        }
        if is_sequential || !has_grown {
            return enforced;
        }
    }
}

fn overtaking(scenario: &Scenario, first: usize, second: usize) -> Finding {
    let (sent_first, sent_second) = outputs_of(scenario, first, second).unwrap_or_default();
    let how = if scenario.precedes(sent_second, sent_first) { "is sent later" } else { "may be sent later" };
    let (overtaker, overtaken) = (scenario.describe(first), scenario.describe(second));
    let message = format!("{overtaker} comes before {overtaken}, though its message {how}");
    scenario.finding(FindingKind::Overtaking, first, message).with([
        scenario.label(second, "overtaken"),
        scenario.label(sent_second, "its output"),
        scenario.label(sent_first, "the output of the one that overtakes"),
    ])
}

fn cycle(scenario: &Scenario) -> Finding {
    let mut is_sorted = vec![false; scenario.occurrences.len()];
    scenario.order.iter().for_each(|at| is_sorted[*at] = true);
    // Each occurrence that could not be sorted has such a predecessor, so going backwards comes round.
    let back = |at: &usize| scenario.occurrences[*at].predecessors().find(|it| !is_sorted[*it]);
    let mut members: Vec<usize> = Vec::new();
    for at in std::iter::successors(is_sorted.iter().position(|it| !it), back) {
        if let Some(start) = members.iter().position(|it| *it == at) {
            members.drain(..start);
            break;
        }
        members.push(at);
    }
    members.reverse();
    let first =
        (0..members.len()).min_by_key(|at| scenario.occurrences[members[*at]].span()).unwrap_or_default();
    members.rotate_left(first);
    let step = |&at: &usize| scenario.label(at, format!("then {}", scenario.describe(at)));
    let message = format!("{} would have to come before itself", scenario.describe(members[0]));
    scenario.finding(FindingKind::Cycle, members[0], message).with(members[1..].iter().map(step))
}
