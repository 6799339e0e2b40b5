//! The steps of a trace in words.

use checker::{Event, EventKind, Late, TraceStep};
use if_ir::{Decimal, Model, Place, Rational, parse_decimal};

/// A step in words.
pub struct Description {
    /// Who moves, and for a transition from which state to which.
    pub heading: String,
    /// What happens, and where. Changed variables come last.
    pub details: Vec<(Option<Place>, String)>,
}

impl Description {
    /// The step on one line.
    pub fn line(&self) -> String {
        self.details.iter().fold(self.heading.clone(), |line, (_, text)| line + "; " + text)
    }
}

/// Puts a step into words.
pub fn describe(model: &Model, step: &TraceStep) -> Description {
    let actor = &step.actor;
    let only_heading = |heading| Description { heading, details: Vec::new() };
    let is_one_event = step.from.is_none() && step.to.is_none() && step.events.len() == 1;
    match step.events.first().map(|event| &event.kind) {
        Some(EventKind::Tick { duration, late }) => {
            let details = late.iter().map(|it| (None, lateness(model, it))).collect();
            Description { heading: time_passing(&step.time, &[duration]), details }
        }
        Some(EventKind::Expire { timer, is_refused }) if is_one_event => {
            only_heading(format!("{actor}: timer {timer} expires{}", if_refused(*is_refused)))
        }
        Some(EventKind::Output { signal, to, is_refused, .. }) if is_one_event => {
            let verb = if actor == "env" { "env sends" } else { &format!("channel {actor} delivers") };
            let to = destination(model, to.as_deref());
            only_heading(format!("{verb} {signal} {to}{}", if_refused(*is_refused)))
        }
        _ => {
            let events = step.events.iter().filter_map(|it| Some((it.place, action(model, it)?)));
            let changes = step.changes.iter().map(|it| (None, format!("{} = {}", it.variable, it.value)));
            Description {
                heading: format!("{actor}: {}", state_change(step)),
                details: events.chain(changes).collect(),
            }
        }
    }
}

fn state_change(step: &TraceStep) -> String {
    let has = |kind| step.events.iter().any(|event| event.kind == kind);
    let from = step.from.as_deref().unwrap_or(if has(EventKind::Resume) { "(goes on)" } else { "START" });
    let to = match &step.to {
        Some(state) => state,
        None if step.is_cut => "(cut short)",
        None if has(EventKind::Stop) => "STOP",
        None => "(pauses)",
    };
    format!("{from} -> {to}")
}

fn action(model: &Model, event: &Event) -> Option<String> {
    Some(match &event.kind {
        EventKind::Start | EventKind::Resume | EventKind::Stop => return None,
        EventKind::Continuous => "continuous signal".to_owned(),
        EventKind::Spontaneous => "input NONE".to_owned(),
        EventKind::Input { signal, sender } => format!("input {signal} from {sender}"),
        EventKind::Discard { signal, sender } => format!("discard {signal} from {sender}"),
        EventKind::Output { signal, to, is_refused, .. } => {
            format!("output {signal} {}{}", destination(model, to.as_deref()), if_refused(*is_refused))
        }
        EventKind::Set { timer, after } => format!("set {timer} to expire in {after}"),
        EventKind::Reset { timer } => format!("reset {timer}"),
        EventKind::Expire { timer, is_refused } => {
            format!("timer {timer} expires{}", if_refused(*is_refused))
        }
        EventKind::Create { instance: Some(instance), .. } => format!("create {instance}"),
        EventKind::Create { process, .. } => format!("create no {process}: it is at its maximum"),
        EventKind::Call { procedure, instance } => format!("call {procedure} in {instance}"),
        EventKind::Enter { instance, state } => format!("{instance} enters {state}"),
        EventKind::Branch { informal: true } => "informal decision: take this branch".to_owned(),
        EventKind::Branch { informal: false } => "decision ANY: take this branch".to_owned(),
        EventKind::Pick { value, external: Some(name) } => format!("the external {name} gives {value}"),
        EventKind::Pick { value, external: None } => format!("ANY gives {value}"),
        EventKind::Write { text } => format!("writes {:?}", text.trim_end_matches('\n')),
        EventKind::Tick { duration, .. } => format!("time passes by {duration}"),
    })
}

fn destination(model: &Model, receiver: Option<&str>) -> String {
    match receiver {
        Some(name) if model.channels.iter().any(|it| it.name == name) => format!("into channel {name}"),
        _ => format!("to {}", receiver.unwrap_or("nobody")),
    }
}

fn lateness(model: &Model, Late { signal, within }: &Late) -> String {
    let place =
        if model.channels.iter().any(|it| it.name == *within) { "on channel" } else { "in its queue at" };
    format!("{signal} is late: it stays {place} {within}")
}

fn if_refused(is_refused: bool) -> &'static str {
    if is_refused { ", but the queue is full" } else { "" }
}

/// The heading of one or more ticks that begin at the time `from`.
pub(crate) fn time_passing(from: &str, durations: &[&str]) -> String {
    let passed: Option<Rational> = durations.iter().map(|it| parse_decimal(it)).sum();
    match passed.zip(parse_decimal(from)) {
        Some((passed, from)) => {
            format!("time passes by {}: NOW = {}", Decimal(passed), Decimal(from + passed))
        }
        None => format!("time passes by {}", durations.join(" + ")),
    }
}
