//! The present state of a run as text: variables, timers, ports and channels.

use checker::{Instance, Message, Position, Run, Slot};
use if_ir::{BodyId, Decimal, Timers, VariableKind};
use serde::Serialize;

use crate::listed;
use crate::style::{STRONG, paint, printable};

/// An instance or a channel at one moment.
#[derive(Clone, PartialEq, Serialize)]
pub struct Panel {
    /// Its name.
    pub name: String,
    /// The state that it is in.
    pub position: String,
    /// Its variables, timers and waiting signals.
    pub rows: Vec<String>,
}

/// The time, each live instance, and each channel that is not empty.
pub fn panels(run: &Run) -> Vec<Panel> {
    let position = format!("= {}", Decimal(run.tracer().now()));
    let mut panels = vec![Panel { name: "NOW".to_owned(), position, rows: Vec::new() }];
    panels.extend(live(run).map(|(slot, instance)| panel(run, slot, instance)));
    let channel = |(name, signals)| Panel { name, position: String::new(), rows: vec![signals] };
    panels.extend(channels(run).map(channel));
    panels
}

/// The whole state, or only the instances that `name` names.
pub fn show(run: &Run, name: Option<&str>) -> String {
    let (tracer, mut text) = (run.tracer(), String::new());
    for (slot, instance) in live(run) {
        let names = [tracer.name(slot), &run.interpreter().process(slot).name];
        if name.is_none_or(|name| names.iter().any(|it| it.to_lowercase() == name.to_lowercase())) {
            let Panel { name, position, rows } = panel(run, slot, instance);
            text += &format!("{} {}\n", paint(STRONG, name), printable(position));
            text.extend(rows.iter().map(|row| format!("  {}\n", printable(row))));
        }
    }
    match name {
        Some(name) if text.is_empty() => {
            let all = listed(live(run).map(|(slot, _)| tracer.name(slot)));
            format!("there is no instance `{}`; there are: {all}\n", printable(name))
        }
        Some(_) => text,
        None => {
            text.extend(channels(run).map(|(name, signals)| format!("{name}: {signals}\n")));
            format!("NOW = {}\n{text}", Decimal(tracer.now()))
        }
    }
}

fn live<'a>(run: &'a Run) -> impl Iterator<Item = (Slot, &'a Instance)> {
    run.tracer().shown().instances.iter().enumerate().filter_map(|(slot, it)| Some((slot, it.as_ref()?)))
}

/// The title and the signals of each channel that is not empty.
fn channels(run: &Run) -> impl Iterator<Item = (String, String)> {
    let state = run.tracer().shown();
    let all = run.model().channels.iter().zip(&state.queues[state.instances.len()..]);
    let filled = all.filter(|(_, queue)| !queue.is_empty());
    filled.map(|(channel, queue)| (format!("channel {}", channel.name), signals(run, queue)))
}

fn panel(run: &Run, slot: Slot, instance: &Instance) -> Panel {
    let (tracer, process) = (run.tracer(), run.interpreter().process(slot));
    let position = match instance.position {
        Position::Start => "before START".to_owned(),
        Position::Paused(_) => "within a transition".to_owned(),
        Position::Waiting(_) => format!("in {}", tracer.state_name(slot).unwrap_or_default()),
    };
    let mut rows = Vec::new();
    for frame in &instance.frames {
        let body = &process.bodies[frame.body];
        let owner = if frame.body == BodyId::MAIN { String::new() } else { format!("{}.", body.name) };
        for (variable, value) in body.variables.iter().zip(&frame.variables) {
            if variable.kind == VariableKind::Declared {
                rows.push(format!("{owner}{} = {}", variable.name, tracer.value(variable.sort, value)));
            }
        }
    }
    for timer in &instance.timers {
        let name = tracer.signal(&Message::new(timer.signal, timer.arguments.clone(), if_ir::Pid::Null));
        rows.push(match timer.remaining {
            None => format!("timer {name} has expired"),
            Some(_) if run.interpreter().system().options.timers == Timers::Any => {
                format!("timer {name} runs")
            }
            Some(time) => format!("timer {name} expires in {}", Decimal(time)),
        });
    }
    let port = &tracer.shown().queues[slot];
    if !port.is_empty() {
        rows.push(format!("port: {}", signals(run, port)));
    }
    Panel { name: tracer.name(slot).to_owned(), position, rows }
}

fn signals(run: &Run, queue: &[Message]) -> String {
    printable(listed(queue.iter().map(|it| run.tracer().signal(it))))
}
