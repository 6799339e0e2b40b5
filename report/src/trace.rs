//! A trace as text.

use std::path::Path;

use checker::{Event, EventKind, Finding, Late, Trace, TraceStep};
use if_ir::{Decimal, Model, Place, parse_decimal};

use crate::style::{FAINT, STRONG, of_severity, paint, printable};
use crate::{Checked, Diagnostics};

/// Of a longer trace, only the start and the end are shown unless the user asks.
const MAX_STEPS: usize = 120;
const FIRST_STEPS: usize = 30;

/// A step in words.
pub struct Told {
    /// Who moves, and for a transition from which state to which.
    pub heading: String,
    /// What happens, and where. Changed variables come last.
    pub details: Vec<(Option<Place>, String)>,
}

impl Told {
    /// The step on one line.
    pub fn line(&self) -> String {
        let details = self.details.iter().map(|(_, text)| text);
        [&self.heading].into_iter().chain(details).map(String::as_str).collect::<Vec<_>>().join("; ")
    }
}

/// A step in words.
pub fn tell(model: &Model, step: &TraceStep) -> Told {
    let actor = &step.actor;
    let alone = |heading| Told { heading, details: Vec::new() };
    let is_transition = step.from.is_some() || step.to.is_some();
    match step.events.first().map(|event| &event.kind) {
        Some(EventKind::Tick { duration, late }) => {
            let details = late.iter().map(|it| (None, lateness(model, it))).collect();
            Told { heading: passing(&step.time, &[duration]), details }
        }
        Some(EventKind::Expire { timer, is_refused }) if !is_transition && step.events.len() == 1 => {
            alone(format!("{actor}: timer {timer} expires{}", refusal(*is_refused)))
        }
        Some(EventKind::Output { signal, to, is_refused, .. })
            if !is_transition && step.events.len() == 1 =>
        {
            let verb =
                if actor == "env" { "env sends".to_owned() } else { format!("channel {actor} delivers") };
            alone(format!("{verb} {signal} {}{}", towards(model, to.as_deref()), refusal(*is_refused)))
        }
        _ => {
            let events = step.events.iter().filter_map(|it| Some((it.place, happening(model, it)?)));
            let changes = step.changes.iter().map(|it| (None, format!("{} = {}", it.variable, it.value)));
            Told { heading: format!("{actor}: {}", movement(step)), details: events.chain(changes).collect() }
        }
    }
}

fn movement(step: &TraceStep) -> String {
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

fn happening(model: &Model, event: &Event) -> Option<String> {
    Some(match &event.kind {
        EventKind::Start | EventKind::Resume | EventKind::Stop => return None,
        EventKind::Continuous => "continuous signal".to_owned(),
        EventKind::Spontaneous => "input NONE".to_owned(),
        EventKind::Input { signal, sender } => format!("input {signal} from {sender}"),
        EventKind::Discard { signal, sender } => format!("discard {signal} from {sender}"),
        EventKind::Output { signal, to, is_refused, .. } => {
            format!("output {signal} {}{}", towards(model, to.as_deref()), refusal(*is_refused))
        }
        EventKind::Set { timer, after } => format!("set {timer} to expire in {after}"),
        EventKind::Reset { timer } => format!("reset {timer}"),
        EventKind::Expire { timer, is_refused } => format!("timer {timer} expires{}", refusal(*is_refused)),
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

fn towards(model: &Model, receiver: Option<&str>) -> String {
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

fn refusal(is_refused: bool) -> &'static str {
    if is_refused { ", but the queue is full" } else { "" }
}

fn passing(from: &str, durations: &[&String]) -> String {
    let passed = durations.iter().map(|it| parse_decimal(it)).sum::<Option<if_ir::Rational>>();
    match passed.zip(parse_decimal(from)) {
        Some((passed, from)) => {
            format!("time passes by {}: NOW = {}", Decimal(passed), Decimal(from + passed))
        }
        None => format!(
            "time passes by {}",
            durations.iter().map(|it| it.as_str()).collect::<Vec<_>>().join(" + ")
        ),
    }
}

fn tick(step: &TraceStep) -> Option<&String> {
    step.events
        .iter()
        .find_map(|it| if let EventKind::Tick { duration, .. } = &it.kind { Some(duration) } else { None })
}

/// `file:line`, without the file's folder.
pub fn short_place(reading: &Diagnostics, place: Place) -> Option<String> {
    let name = Path::new(reading.file(place)?.name()).file_name()?.to_string_lossy();
    Some(format!("{name}:{}", place.line))
}

/// The numbered steps, with their source lines in the margin. A run of ticks is one entry.
/// If the last step is cut short, the `cause` follows it.
pub fn render(checked: Checked, trace: &Trace, cause: Option<&Finding>, in_full: bool) -> String {
    let (reading, model) = (checked.reading, &checked.system.model);
    let cause = cause.filter(|_| trace.steps.last().is_some_and(|step| step.is_cut));
    let steps: Vec<_> = trace.steps.iter().enumerate().collect();
    let runs: Vec<_> = steps
        .chunk_by(|a, b| tick(a.1).is_some() && tick(b.1).is_some() && trace.loop_start != Some(b.0))
        .collect();
    let margin = |place: Option<Place>| place.and_then(|it| short_place(reading, it)).unwrap_or_default();
    let places = trace.steps.iter().flat_map(|step| &step.events).map(|event| event.place);
    let width =
        places.chain(cause.map(|it| it.place)).map(|it| margin(it).chars().count()).max().unwrap_or_default();
    let digits = trace.steps.len().to_string().len();
    let row = |place, number: &str, text: &str| {
        format!("  {}  {number:>digits$}  {text}\n", paint(FAINT, format!("{:width$}", margin(place))))
    };
    let hidden = if in_full { 0..0 } else { FIRST_STEPS..runs.len().saturating_sub(MAX_STEPS - FIRST_STEPS) };
    let mut text = String::new();
    for (position, run) in runs.iter().enumerate() {
        let (index, step) = run[0];
        if trace.loop_start == Some(index) {
            text += &row(None, "", &paint(STRONG, "-- the steps from here on repeat for ever --"));
        }
        if hidden.contains(&position) {
            if position == hidden.start {
                text += &row(None, "", &paint(FAINT, "... (`--traces` shows the steps in between)"));
            }
            continue;
        }
        let mut told = tell(model, step);
        let ticks: Vec<_> = run.iter().filter_map(|(_, step)| tick(step)).collect();
        if !ticks.is_empty() {
            told.heading = passing(&step.time, &ticks);
        }
        let is_start = step.events.first().is_some_and(|it| it.kind == EventKind::Start);
        let place = step.place.filter(|_| is_start);
        text += &row(place, &(index + 1).to_string(), &paint(STRONG, &told.heading));
        for (place, detail) in &told.details {
            text += &row(*place, "", &format!("    {}", printable(detail)));
        }
    }
    text.extend(
        cause.map(|it| row(it.place, "", &format!("    {}", paint(of_severity(it.severity), &it.message)))),
    );
    text
}
