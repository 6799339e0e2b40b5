//! The assumptions under which a verdict holds.

use std::collections::BTreeSet;

use if_ir::{Decimal, Environment, FindingKind, OnFull, System, Timers};

use crate::{Checked, Diagnostics, counted};

/// How many of a signal's listed tries are spelt out.
const MAX_TRIES: usize = 8;

/// Those of the system, and what the user has told its search to take for granted.
pub fn of_search(Checked { reading, system, report, .. }: Checked) -> Vec<(&'static str, String)> {
    let unchecked = "no instance is stuck, and time is never frozen (`--find-stuck=false`)";
    let mut all = of(reading, system);
    all.extend(report.left_out_stuck.then(|| ("not checked", unchecked.to_owned())));
    all
}

/// Each topic, and what is assumed about it.
pub fn of(reading: &Diagnostics, system: &System) -> Vec<(&'static str, String)> {
    let options = &system.options;
    let transitions = if options.interleave {
        "others may move between two outputs, CREATEs, VIEWs or calls"
    } else {
        "atomic"
    };
    let end_states =
        options.end_states.iter().map(|(id, state)| format!("{}@{state}", system.model.processes[*id].name));
    let all = [
        (
            "dialect",
            reading.vendor_dialect().map(|it| format!("{it}: {}", it.differences())).unwrap_or_default(),
        ),
        ("defined", reading.defines.to_string()),
        ("transitions", transitions.to_owned()),
        ("channels", channels(system)),
        ("time", time(system)),
        ("environment", environment(system)),
        ("fairness", fairness(system)),
        ("values", values(system)),
        ("bounds", bounds(system)),
        (
            "left out",
            system
                .properties
                .filters
                .iter()
                .map(|it| format!("what follows {}", it.text))
                .collect::<Vec<_>>()
                .join("\n"),
        ),
        ("end states", end_states.collect::<Vec<_>>().join(", ")),
        ("allowed", kinds(&options.allow)),
        ("denied", kinds(&options.deny)),
    ];
    all.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

fn channels(system: &System) -> String {
    match system.model.channels.len() {
        _ if system.options.nodelay => {
            "all are taken as NODELAY, and deliver within the sending step".to_owned()
        }
        0 => "every path delivers within the sending step".to_owned(),
        count => format!(
            "{} between blocks{}; other paths deliver within the sending step",
            counted(count, "FIFO"),
            if system.options.late == 0 { ", taking no time" } else { "" }
        ),
    }
}

fn time(system: &System) -> String {
    match system.options.timers {
        Timers::Any => "not counted; a running timer may expire at any moment".to_owned(),
        Timers::Discrete => {
            let late = match system.options.late {
                0 => String::new(),
                most => format!(",\nbut for {} of a run, which may be late", counted(most, "signal")),
            };
            let unit = Decimal(system.clock.unit);
            format!("discrete, in units of {unit}; passes only while the system is quiet{late}")
        }
    }
}

fn environment(system: &System) -> String {
    match system.options.environment {
        Environment::None => "sends nothing".to_owned(),
        _ if system.offers.iter().all(Option::is_none) => "has no signal to send".to_owned(),
        Environment::Eager => "has one PId; sends any signal at any moment".to_owned(),
        Environment::Bursts => format!(
            "has one PId; sends at most {} from one quiet state to the next,\n\
             only what the receiver inputs or saves, and none while its like still waits{}",
            counted(system.options.burst, "signal"),
            match system.options.impolite {
                0 => String::new(),
                most => format!(",\nbut for {} of each burst", counted(most, "signal")),
            }
        ),
    }
}

fn fairness(system: &System) -> String {
    let text = match system.options.fair {
        _ if system.automata.iter().all(Option::is_none) => "",
        true if system.model.runtime.interfaces.is_some() => {
            "a function, queue or due timer that can always move does move"
        }
        true => {
            "an instance, channel or due timer that can always move does move,\n\
             and time that could pass again and again does pass"
        }
        false => "none",
    };
    let mut of_runs = system.properties.list.iter().zip(&system.automata).filter(|(_, it)| it.is_some());
    if of_runs.any(|(it, _)| it.expects_inputs) && system.offers.iter().any(Option::is_some) {
        return format!(
            "{text};\nfor `eventually` and success states, the environment sends if nothing else moves"
        );
    }
    text.to_owned()
}

fn values(system: &System) -> String {
    let model = &system.model;
    let listed = system.options.offered.iter().filter(|(id, _)| system.offers[id.index()].is_some());
    let lines = listed.map(|(id, tries)| {
        let signal = &model.signals[*id];
        let shown = tries.iter().take(MAX_TRIES).map(|values| {
            let values = signal.parameters.iter().zip(values);
            let values: Vec<_> = values.map(|(sort, it)| model.sorts.show(*sort, it).to_string()).collect();
            format!("({})", values.join(", "))
        });
        let shown = shown.collect::<Vec<_>>().join(", ");
        match tries.len() {
            0 => format!("{} is never sent", signal.name),
            1..=MAX_TRIES => format!("{} only with {shown}", signal.name),
            all => format!("{} only with {shown} and {} more", signal.name, all - MAX_TRIES),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn bounds(system: &System) -> String {
    let options = &system.options;
    let when_full = match options.on_full {
        OnFull::Cut => "",
        OnFull::Lose => " (more are lost)",
        OnFull::Block => " (then the sender waits)",
    };
    if system.model.runtime.interfaces.is_some() {
        let sizes: BTreeSet<_> = system.model.runtime.interfaces.iter().flat_map(|it| it.values()).collect();
        let most = sizes.last().map_or(1, |it| **it);
        let sizes = if sizes.len() > 1 {
            format!("as declared, at most {most} signals")
        } else {
            counted(most, "signal")
        };
        return format!("{sizes} in the queue of an interface{when_full}; 64-bit integers");
    }
    format!(
        "{} in a port or channel{when_full}; {} where no maximum is given; 64-bit integers",
        counted(options.queue, "signal"),
        counted(options.instances, "instance"),
    )
}

fn kinds(kinds: &BTreeSet<FindingKind>) -> String {
    kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ")
}
