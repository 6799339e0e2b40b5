//! The comment at the top of the file.

use if_ir::{Decimal, Environment, OnFull, Options, System, Timers};

use crate::{ERRORS_ONLY, Limits};

pub fn lines(system: &System, limits: Limits) -> Vec<String> {
    let mut lines =
        vec![format!("The SDL system {} in discrete-time Promela, written by sdlv.", system.model.name)];
    lines.extend(
        [
            "",
            "With this file saved as model.pml:",
            "  verify    spin -a model.pml && gcc -O1 -w -DSAFETY -DVECTORSZ=65536 -o pan pan.c && ./pan -m1000000",
            "  replay    ./pan -r -S",
            "  simulate  spin -T model.pml",
            "",
            "An invalid end state is a deadlock. Every other finding is an assertion that is named after its kind",
            "and its line in the SDL source. A bound only says that the search does not cover everything;",
        ]
        .map(String::from),
    );
    lines.push(format!("to search past the bounds for errors, use spin -D{ERRORS_ONLY} -a."));
    lines.extend([String::new(), "Assumptions:".to_owned()]);
    lines.extend(assumptions(system, limits).into_iter().map(|it| format!("  - {it}")));
    let gaps = system.model.approximations.iter().chain(&system.gaps);
    lines.extend(
        gaps.map(|it| format!("  - Line {}: {}.", it.place.line, it.description.trim_end_matches('.'))),
    );
    lines
}

fn assumptions(system: &System, limits: Limits) -> Vec<String> {
    let Options { queue, instances, burst, .. } = system.options;
    let (options, unit) = (&system.options, Decimal(system.clock.unit));
    let full = match options.on_full {
        OnFull::Cut => "one more is a bound",
        OnFull::Lose => "one more is lost",
        OnFull::Block => "a step that sends one more waits",
    };
    vec![
        if options.interleave {
            "Others may move between two outputs of a transition."
        } else {
            "A transition is atomic."
        }
        .to_owned(),
        if options.nodelay {
            "No channel delays."
        } else {
            "A delaying channel is a FIFO that takes no time."
        }
        .to_owned(),
        match options.timers {
            Timers::Discrete => {
                format!("Time passes in units of {unit}, and only while the system is quiet.")
            }
            Timers::Any => "A running timer may expire at any moment.".to_owned(),
        },
        match options.environment {
            Environment::Bursts => {
                format!("The environment sends at most {burst} expected signals between two quiet states.")
            }
            Environment::Eager => "The environment may send any signal at any moment.".to_owned(),
            Environment::None => "The environment sends nothing.".to_owned(),
        },
        format!("A port or channel holds {queue} signals; {full}."),
        format!("A process without a maximum has at most {instances} instances."),
        format!(
            "Numbers have 32 bits. A growing string, powerset or sparse array holds {} items.",
            limits.items
        ),
        format!("Recursion is unrolled to a depth of at most {}.", limits.recursion),
        "Values that nothing can depend on are not kept.".to_owned(),
    ]
}
