//! Invariants, states that must be reachable, progress, and LTL formulas.

use super::data::Sort;
use super::feature::Feature::*;
use super::plan::{Layout, Plan, Process};
use super::scope::listed;
use crate::sketch::{optional, reducible};

/// A flag for each property.
pub(super) fn all(plan: &Plan) -> Vec<String> {
    let random = &plan.random;
    let count = |feature| if plan.has(feature) { random.pick(&[1, 1, 1, 2]) } else { 0 };
    let of_states = (0..count(Invariants)).map(|_| match random.below(3) {
        0 => format!("--reachable \"{}\"{Invariants}", conjunction(plan)),
        _ => format!("--invariant \"!({})\"{Invariants}", conjunction(plan)),
    });
    let of_runs = (0..count(Liveness)).map(|_| match random.below(4) {
        0 => format!("--progress \"{} || {}\"{Liveness}", atom(plan), atom(plan)),
        _ => format!("--ltl \"{}\"{Liveness}", temporal(plan, random.between(1, 3))),
    });
    of_states.chain(of_runs).collect()
}

/// Few interleavings make several atoms true at once.
fn conjunction(plan: &Plan) -> String {
    atom(plan) + &plan.random.several(1, 2, |_| optional(format!(" && {}", atom(plan)))).concat()
}

fn temporal(plan: &Plan, depth: usize) -> String {
    let random = &plan.random;
    let operand = || if depth > 1 && random.percent(70) { temporal(plan, depth - 1) } else { atom(plan) };
    let (left, right) = (operand(), operand());
    let text = match random.below(10) {
        0..4 => format!("({} {left})", random.pick(&["[]", "<>", "<>", "[] <>", "[] <>", "<> []", "!", "X"])),
        4 if random.percent(50) => format!("(([] <> {left}) -> {right})"),
        4..7 => format!("([] ({left} -> <> {right}))"),
        _ => {
            format!("({left} {} {right})", random.pick(&["U", "U", "V", "W", "&&", "||", "->", "->", "<->"]))
        }
    };
    reducible(text, &[&left, &right])
}

/// The name of some set, that of one of its instances, and the set.
fn instance(plan: &Plan) -> (String, String, &Process) {
    let random = &plan.random;
    let process = &plan.processes[random.below(plan.processes.len())];
    let set = if plan.blocks[process.block].is_set {
        format!("blk{}[{}].{}", process.block, random.between(1, 2), process.name)
    } else {
        process.name.clone()
    };
    let is_single = process.maximum == Some(1) || process.initial == 1 && !process.is_created;
    let instance = format!("{set}[{}]", if is_single { 1 } else { random.between(1, 2) });
    (set, instance, process)
}

fn atom(plan: &Plan) -> String {
    let (random, (set, one, process)) = (&plan.random, instance(plan));
    let (state, relation) =
        (&process.states[random.below(process.states.len())], random.pick(&["=", "<", ">"]));
    let link = &plan.links[random.below(plan.links.len())];
    let signal = &plan.signals[random.pick(&link.signals)];
    let pattern = signal.parameters.iter().map(|sort| match sort {
        Sort::Pair => format!("(. {}, _ .)", Sort::Small.literal(plan)),
        _ if sort.is_countable() => sort.literal(plan),
        _ => "_".to_owned(),
    });
    let pattern = if random.percent(50) { listed(pattern) } else { String::new() };
    // An atom that tells like instances apart switches symmetry off.
    let is_anonymous = plan.layout == Layout::ClientServer && process.initial != 1 && random.percent(80);
    random.until(13, |choice| match choice {
        0 | 1 => Some(format!("{set}@{state}")),
        2 if link.to.is_some() => Some(format!("received {}{pattern}", signal.name)),
        3..6 => Some(format!("sent {}{pattern}", signal.name)),
        12 if plan.has(Spontaneous) => Some(format!("spontaneous {set}")),
        _ if is_anonymous => None,
        6 => Some(format!("{one}@{state}")),
        7 => Some(format!("({one}.k {relation} {})", random.between(0, 2))),
        8 => Some(format!("({one}.b)")),
        9 => Some(format!("({one}.k {relation} {}.k)", instance(plan).1)),
        10 if plan.sorts.contains(&Sort::PId) => Some(format!("({one}.who = {}.who)", instance(plan).1)),
        11 if plan.sorts.contains(&Sort::Time) => {
            Some(format!("({one}@{state} && (NOW - {one}.stamp {relation} 2))"))
        }
        _ => None,
    })
}
