//! Model options, as `sdlv check` takes them.

use super::feature::Feature::*;
use super::plan::{Layout, Plan};
use super::property;
use crate::sketch::optional;

/// All but `--queue`.
pub(super) fn flags(plan: &Plan) -> String {
    let random = &plan.random;
    let has_ends = random.percent(75);
    let with = |feature, chance| if plan.has(feature) { chance } else { 0 };
    let options = [
        (
            if plan.layout == Layout::Mixed { 72 } else { 35 },
            format!("--on-full {}", random.pick(&["lose", "lose", "block"])),
        ),
        (10, "--nodelay".to_owned()),
        (25, "--interleave".to_owned()),
        (20, format!("--late {}", random.pick(&[1, 1, 2]))),
        (12, "--env-impolite 1".to_owned()),
        (12, "--timers any".to_owned()),
        (8, format!("--env {}", random.pick(&["eager", "eager", "none"]))),
        (60, format!("--env-burst {}", random.pick(&[1, 1, 1, 1, 3]))),
        (if has_ends { 0 } else { 25 }, "--allow deadlock".to_owned()),
        (with(Undefined, 40), "--allow undefined-value".to_owned()),
        (with(Faults, 20), format!("--allow {}", random.pick(&["range", "range", "index", "no-answer"]))),
        (with(Assertions, 20), "--allow invariant".to_owned()),
        (15, format!("--deny {}", random.pick(&["discard", "no-receiver", "overflow", "queue-bound"]))),
        (with(Liveness, 25), "--unfair".to_owned()),
    ];
    let mut flags = random.each_by_chance(options);
    for process in &plan.processes {
        let ends = process.states.iter().filter(|_| has_ends || random.percent(40));
        flags.extend(ends.map(|state| format!("--end-state {}@{state}", process.name)));
    }
    let relays = plan.channels.iter().enumerate().filter(|(_, channel)| channel.has_relay);
    flags.extend(relays.map(|(number, _)| format!("--end-state relay{number}@idle")));
    flags.extend(property::all(plan));
    let flags: String = flags.iter().map(|flag| optional(format!(" {flag}"))).collect();
    format!("--instances {}{}{flags}", random.pick(&[2, 2, 3]), plan.variants.options.add(" --define two=2"))
}
