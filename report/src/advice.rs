//! What the user can do about a finding.

use checker::{EventKind, Finding, Growth, Report};
use common::{Severity, Stop};
use if_ir::{FindingKind, System};

use crate::{Diagnostics, challenges, counted, trace};

/// What the user can do about `finding`: first state the assumption that it breaks, if that holds.
pub fn for_finding(finding: &Finding, system: &System, report: &Report) -> impl Iterator<Item = String> {
    // No end state helps those who wait for each other's locks.
    let waits_for_lock = finding.kind == FindingKind::Deadlock && finding.trace.is_cut();
    challenges::advice(finding)
        .into_iter()
        .chain(help_with(finding, system, report).filter(|_| !waits_for_lock))
}

/// [`help`] for a finding of `report`, or the premise that excludes a run on which nobody moves any more.
fn help_with(finding: &Finding, system: &System, report: &Report) -> Option<String> {
    let premise =
        finding.place.filter(|_| finding.kind == FindingKind::Ltl).and_then(|it| report.premises.get(&it));
    let advice = premise.map(|premise| {
        format!(
            "the environment need not send, and INPUT NONE need not fire; if they do go on, say so: `({premise}) -> ...`"
        )
    });
    advice.or_else(|| help(finding.kind, system, report.stop))
}

/// The option that lifts a bound, or the one that accepts what may be intended.
pub fn help(kind: FindingKind, system: &System, stop: Option<Stop>) -> Option<String> {
    use FindingKind::*;
    let options = &system.options;
    let text = match kind {
        _ if options.deny.contains(&kind) && kind.default_severity() != Severity::Error => {
            return Some(format!("this is an error because `{kind}` is denied"));
        }
        _ if options.allow.contains(&kind) && options.severity(kind) == Severity::Bound => {
            "this error is allowed, but no run goes on after it, so what follows is unchecked"
        }
        _ if options.allow.contains(&kind) => return None,
        Deadlock | Stuck => "if a process may wait there for ever, say so with `--end-state PROCESS@STATE`",
        UndefinedValue => "give it a value first, or go on with its sort's zero: `--allow undefined-value`",
        QueueBound if system.model.runtime.interfaces.is_some() => {
            "raise the interface's `queue_size`, or that of all with `--queue N`"
        }
        QueueBound => {
            return Some(format!(
                "raise the bound of {} with `--queue N`, or model a finite buffer with `--on-full lose` or \
                 `--on-full block`",
                options.queue
            ));
        }
        InstanceBound => {
            return Some(format!(
                "raise the bound of {} with `--instances N`, or give the process a maximum",
                options.instances
            ));
        }
        ValueBound => "no option lifts this bound: keep the value finite, with MOD or a syntype",
        SampledInput => "list the values of an input under `[values]` in sdlv.toml, or narrow the sort",
        FrozenTime => "let the busy processes wait for a timer, or drop time with `--timers any`",
        Approximate if !system.model.gaps.is_empty() => sdl_front::diagnostic::dialects::DIRECTIVE_HELP,
        Approximate if !system.gaps.is_empty() => "count time with `--timers discrete`",
        Limit => lift(stop?)?,
        _ => return None,
    };
    Some(text.to_owned())
}

/// The option that lifts a limit.
pub fn lift(stop: Stop) -> Option<&'static str> {
    Some(match stop {
        Stop::States => "raise the limit with `--max-states N`",
        Stop::Time => "raise the limit with `--max-time TIME`",
        Stop::Memory => {
            "raise the limit with `--max-memory SIZE` if there is more, or shrink the system with \
                 `--env-burst 1`, `--nodelay` or a smaller `--queue`; to look for errors among more states \
                 than fit, try `--storage compact` (twice as many), `--storage bitstate` (five times or more), \
                 or `--order swarm` for those that lie deep"
        }
        Stop::Node => {
            "start all nodes again; with `--checkpoint FILE`, a long search loses little to a failure"
        }
        Stop::Checkpoint => "begin anew, without `--resume`",
        Stop::Interrupted => return None,
    })
}

/// What a finding takes for granted about informal text and external code, each once.
pub fn guesses(finding: &Finding, reading: &Diagnostics) -> Vec<String> {
    let mut guesses = Vec::new();
    for event in finding.trace.guesses() {
        let at = event.place.and_then(|it| trace::short_place(reading, it));
        let at = at.map(|at| format!(" at {at}")).unwrap_or_default();
        let guess = match &event.kind {
            EventKind::Pick { value, external: Some(name) } => {
                format!("the external {name} gives {value}{at}")
            }
            _ => format!("an informal decision takes the branch{at}"),
        };
        if !guesses.contains(&guess) {
            guesses.push(guess);
        }
    }
    guesses
}

/// Why a search may have been so large.
pub fn growth(growth: &Growth) -> String {
    let values = counted(growth.values, "value");
    if growth.is_growing {
        format!("{} keeps growing: at least {values} so far", growth.what)
    } else {
        format!("{} has at least {values}", growth.what)
    }
}
