//! The present state of a run as text: variables, timers, ports and channels.

use checker::{Instance, Message, Position, Run, Slot};
use if_ir::{BodyId, Decimal, Timers, VariableKind};
use serde::Serialize;

use crate::style::{STRONG, paint, printable};

/// An instance or a channel at one moment.
#[derive(Clone, PartialEq, Serialize)]
pub struct Panel {
    /// Its name.
    pub name: String,
    /// Where it rests.
    pub position: String,
    /// Its variables, timers and waiting signals.
    pub rows: Vec<String>,
}

/// The time, each live instance, and each channel that is not empty.
pub fn panels(run: &Run) -> Vec<Panel> {
    let now = Panel {
        name: "NOW".to_owned(),
        position: format!("= {}", Decimal(run.tracer().now())),
        rows: Vec::new(),
    };
    let instances = run
        .tracer()
        .shown()
        .instances
        .iter()
        .enumerate()
        .filter_map(|(slot, it)| Some(panel(run, slot, it.as_ref()?)));
    let channels = channels(run).map(|(name, signals)| Panel {
        name: format!("channel {name}"),
        position: String::new(),
        rows: vec![signals],
    });
    [now].into_iter().chain(instances).chain(channels).collect()
}

/// The name and the signals of each channel that is not empty.
fn channels<'a>(run: &'a Run) -> impl Iterator<Item = (&'a str, String)> {
    let state = run.tracer().shown();
    let all = run.model().channels.iter().zip(&state.queues[state.instances.len()..]);
    all.filter(|(_, queue)| !queue.is_empty()).map(|(it, queue)| (it.name.as_str(), signals(run, queue)))
}

/// The whole state, or only the instances that `name` names.
pub fn show(run: &Run, name: Option<&str>) -> String {
    let (tracer, state) = (run.tracer(), run.tracer().shown());
    let is_wanted = |slot: Slot| {
        let names = [tracer.name(slot), &run.interpreter().process(slot).name];
        name.is_none_or(|name| names.iter().any(|it| it.to_lowercase() == name.to_lowercase()))
    };
    let live = || state.instances.iter().enumerate().filter_map(|(slot, it)| Some((slot, it.as_ref()?)));
    let instances: String =
        live().filter(|it| is_wanted(it.0)).map(|(slot, it)| instance(run, slot, it)).collect();
    if let Some(name) = name {
        let all = live().map(|(slot, _)| tracer.name(slot)).collect::<Vec<_>>().join(", ");
        let unknown = format!("there is no instance `{}`; there are: {all}\n", printable(name));
        return if instances.is_empty() { unknown } else { instances };
    }
    let channels: String =
        channels(run).map(|(name, signals)| format!("channel {name}: {signals}\n")).collect();
    format!("NOW = {}\n{instances}{channels}", Decimal(tracer.now()))
}

fn instance(run: &Run, slot: Slot, instance: &Instance) -> String {
    let Panel { name, position, rows } = panel(run, slot, instance);
    let rows: String = rows.iter().map(|row| format!("  {}\n", printable(row))).collect();
    format!("{} {}\n{rows}", paint(STRONG, name), printable(position))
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
        let declared =
            body.variables.iter().zip(&frame.variables).filter(|it| it.0.kind == VariableKind::Declared);
        rows.extend(
            declared.map(|(it, value)| format!("{owner}{} = {}", it.name, tracer.value(it.sort, value))),
        );
    }
    for timer in &instance.timers {
        let (signal, arguments) = (timer.signal, timer.arguments.clone());
        let name = tracer.signal(&Message::new(signal, arguments, if_ir::Pid::Null));
        rows.push(match timer.remaining {
            None => format!("timer {name} has expired"),
            Some(_) if run.interpreter().system().options.timers == Timers::Any => {
                format!("timer {name} runs")
            }
            Some(time) => format!("timer {name} expires in {}", Decimal(time)),
        });
    }
    let port = &tracer.shown().queues[slot];
    rows.extend((!port.is_empty()).then(|| format!("port: {}", signals(run, port))));
    Panel { name: tracer.name(slot).to_owned(), position, rows }
}

fn signals(run: &Run, queue: &[Message]) -> String {
    printable(queue.iter().map(|it| run.tracer().signal(it).to_string()).collect::<Vec<_>>().join(", "))
}
