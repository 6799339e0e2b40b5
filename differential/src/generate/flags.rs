//! Model options and properties, as `sdlv check` takes them.

use super::plan::{Feature, Plan};
use crate::sketch::{optional, reducible};

pub(super) fn flags(plan: &Plan) -> String {
    let dice = &plan.dice;
    let has_ends = dice.percent(75);
    let options = [
        (72, format!("--on-full {}", dice.pick(&["lose", "lose", "block"]))),
        (10, "--nodelay".to_owned()),
        (15, "--interleave".to_owned()),
        (12, "--timers any".to_owned()),
        (8, format!("--env {}", dice.pick(&["eager", "eager", "none"]))),
        (60, format!("--env-burst {}", dice.pick(&[1, 1, 1, 1, 3]))),
        (if has_ends { 0 } else { 25 }, "--allow deadlock".to_owned()),
        (if plan.has(Feature::Undefined) { 40 } else { 0 }, "--allow undefined-value".to_owned()),
        (if plan.has(Feature::Faults) { 15 } else { 0 }, "--allow range".to_owned()),
        (10, format!("--deny {}", dice.pick(&["discard", "no-receiver", "overflow", "queue-bound"]))),
        (if plan.has(Feature::Liveness) { 25 } else { 0 }, "--unfair".to_owned()),
    ];
    let mut flags: Vec<String> = options.into_iter().filter(|it| dice.percent(it.0)).map(|it| it.1).collect();
    for process in &plan.processes {
        let ends = process.states.iter().filter(|_| has_ends || dice.percent(40));
        flags.extend(ends.map(|state| format!("--end-state {}@{state}", process.name)));
    }
    flags.extend(property(plan));
    let bounds = format!("--queue {} --instances 2", dice.pick(&[1, 1, 2, 2, 2, 3]));
    bounds + &flags.iter().map(|flag| optional(format!(" {flag}"))).collect::<String>()
}

fn property(plan: &Plan) -> Option<String> {
    let (flag, formula) = match plan.dice.below(4) {
        0 if plan.has(Feature::Liveness) => ("progress", format!("{} || {}", atom(plan), atom(plan))),
        _ if plan.has(Feature::Liveness) => ("ltl", temporal(plan, 3)),
        0 if plan.has(Feature::Invariants) => ("reachable", atom(plan)),
        _ if plan.has(Feature::Invariants) => {
            ("invariant", format!("!({}{})", atom(plan), optional(format!(" && {}", atom(plan)))))
        }
        _ => return None,
    };
    Some(format!("--{flag} \"{formula}\""))
}

fn temporal(plan: &Plan, depth: usize) -> String {
    let dice = &plan.dice;
    let Some(depth) = depth.checked_sub(1).filter(|it| *it == 2 || dice.percent(70)) else {
        return atom(plan);
    };
    let (left, right) = (temporal(plan, depth), temporal(plan, depth));
    let text = match dice.below(10) {
        0..4 => format!("({} {left})", dice.pick(&["[]", "<>", "[] <>", "<> []", "!", "X"])),
        4 | 5 => format!("([] ({left} -> <> {right}))"),
        _ => format!("({left} {} {right})", dice.pick(&["U", "V", "&&", "||", "||", "->", "->"])),
    };
    reducible(text, &[&left, &right])
}

fn atom(plan: &Plan) -> String {
    let dice = &plan.dice;
    let process = &plan.processes[dice.below(plan.processes.len())];
    let is_single = process.maximum == Some(1) || process.initial == 1 && !process.is_created;
    let number = if is_single { 1 } else { dice.between(1, 2) };
    let (instance, state) =
        (format!("{}[{number}]", process.name), &process.states[dice.below(process.states.len())]);
    let link = &plan.links[dice.below(plan.links.len())];
    let signal = &plan.signals[dice.pick(&link.signals)];
    let pattern =
        signal.parameters.iter().map(|it| if it.is_countable() { it.literal(plan) } else { "_".to_owned() });
    let pattern = if dice.percent(50) { super::scope::listed(pattern) } else { String::new() };
    match dice.below(7) {
        0 => format!("{}@{state}", process.name),
        1 => format!("{instance}@{state}"),
        2 => format!("({instance}.k {} {})", dice.pick(&["=", "<", ">"]), dice.between(0, 2)),
        3 => format!("({instance}.b)"),
        4 if link.to.is_some() => format!("received {}{pattern}", signal.name),
        _ => format!("sent {}{pattern}", signal.name),
    }
}
