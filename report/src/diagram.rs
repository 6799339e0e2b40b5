//! The architecture of a model, and its state machines, as graphs.

use std::collections::{BTreeMap, BTreeSet};

use if_ir::{Action, Body, BodyId, Model, NodeId, Process, ProcessId, Receiver};
use msc::draw::{Arc, Graph, Shape, Vertex};

use crate::listed;

/// A label is broken into lines of about this many characters.
const LINE: usize = 36;

/// The architecture, and then each state machine.
pub fn all(model: &Model) -> Vec<Graph> {
    [architecture(model)].into_iter().chain(machines(model)).collect()
}

fn lines(text: &str) -> Vec<String> {
    let options =
        textwrap::Options::new(LINE).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(String::from).collect()
}

/// An arc of the architecture, between two processes or a process and the environment, which is `None`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    from: Option<ProcessId>,
    to: Option<ProcessId>,
    is_dashed: bool,
    channels: String,
}

/// The instance sets, and the signals that their outputs send to each other. Creation and calls are dashed.
pub fn architecture(model: &Model) -> Graph {
    let links = links(model);
    let mut vertices = Vec::new();
    if links.keys().any(|it| it.from.is_none() || it.to.is_none()) {
        vertices.push(Vertex::new(Shape::Condition, ["environment".to_owned()]));
    }
    let first_process = vertices.len();
    for Process { name, initial, maximum, path, .. } in &model.processes {
        let heading = format!("{name} ({initial}, {})", maximum.map(|it| it.to_string()).unwrap_or_default());
        let groups = path[..path.len().saturating_sub(1)].to_vec();
        let block = groups.last().map(|it| format!("in {it}"));
        vertices.push(Vertex { groups, ..Vertex::new(Shape::Box, [heading].into_iter().chain(block)) });
    }
    let vertex = |process: Option<ProcessId>| process.map_or(0, |id| first_process + id.index());
    let arcs = links.into_iter().map(|(Link { from, to, is_dashed, channels }, names)| {
        let mut lines = lines(&listed(names));
        if !channels.is_empty() {
            lines.push(format!("via {channels}"));
        }
        Arc { from: vertex(from), to: vertex(to), lines, is_dashed }
    });
    Graph { name: format!("system {}", model.name), vertices, arcs: arcs.collect(), legend: Vec::new() }
}

/// What goes along each link.
fn links(model: &Model) -> BTreeMap<Link, BTreeSet<String>> {
    let mut links = BTreeMap::<_, BTreeSet<_>>::new();
    let mut add = |link, name: &str| _ = links.entry(link).or_default().insert(name.to_owned());
    for (id, process) in ProcessId::each(&model.processes) {
        let own = Some(id);
        let dashed = |to| Link { from: own, to: Some(to), is_dashed: true, channels: String::new() };
        for signal in &process.from_environment {
            let link = Link { from: None, to: own, is_dashed: false, channels: String::new() };
            add(link, &model.signals[*signal].name);
        }
        for node in process.bodies.iter().flat_map(|it| &it.nodes) {
            match &node.action {
                Action::Output { signal, routes, .. } => {
                    for route in routes.iter().map(|it| &model.routes[*it]) {
                        let channels = || listed(route.channels.iter().map(|it| &model.channels[*it].name));
                        for receiver in &route.receivers {
                            let to = if let Receiver::Process(id) = receiver { Some(*id) } else { None };
                            // A signal that others can get is seldom meant for its sender.
                            if to != own || routes.len() == 1 && route.receivers.len() == 1 {
                                let link = Link { from: own, to, is_dashed: false, channels: channels() };
                                add(link, &model.signals[*signal].name);
                            }
                        }
                    }
                }
                Action::Create { process, .. } => add(dashed(*process), "create"),
                Action::Invoke { process, procedure, .. } => {
                    let call = call(&model.processes[*process].bodies[*procedure]);
                    add(dashed(*process), call.as_deref().unwrap_or("is observed"));
                }
                _ => {}
            }
        }
    }
    links
}

/// The procedure by which an observer sees an event has no name.
fn call(procedure: &Body) -> Option<String> {
    (!procedure.name.is_empty()).then(|| format!("call {}", procedure.name))
}

/// One graph for each process, and for each of its procedures that has states.
pub fn machines(model: &Model) -> Vec<Graph> {
    let mut graphs: Vec<Graph> = Vec::new();
    for process in &model.processes {
        for (id, body) in BodyId::each(&process.bodies) {
            let name = match id {
                BodyId::MAIN => format!("process {}", process.name),
                _ if body.states.is_empty() => continue,
                _ => format!("procedure {} of {}", body.name, process.name),
            };
            if !graphs.iter().any(|it| it.name == name) {
                graphs.push(Graph { name, ..machine(model, process, body) });
            }
        }
    }
    graphs
}

/// The vertices are the start, the states and the end. An arc says what triggers it, and what it may do.
fn machine(model: &Model, process: &Process, body: &Body) -> Graph {
    let mut triggers = vec![(0, String::new(), body.start)];
    let mut vertices = vec![Vertex::new(Shape::Start, [])];
    for (from, state) in (1..).zip(&body.states) {
        for input in state.inputs.iter().filter(|it| !it.discard) {
            let name = if input.asterisk { "*" } else { &model.signals[input.signal].name };
            let condition = if input.condition.is_some() { " provided" } else { "" };
            triggers.push((from, format!("{name}{condition}"), input.transition));
        }
        triggers.extend(state.continuous.iter().map(|it| (from, "provided".to_owned(), it.transition)));
        triggers.extend(state.spontaneous.iter().map(|it| (from, "none".to_owned(), it.transition)));
        let saved = listed(state.saves.iter().map(|it| &model.signals[*it].name));
        let saved = if saved.is_empty() { Vec::new() } else { lines(&format!("save {saved}")) };
        vertices.push(Vertex::new(Shape::Rounded, [state.name.clone()].into_iter().chain(saved)));
    }
    let mut labels: BTreeMap<(usize, usize), Vec<String>> = BTreeMap::new();
    for (from, trigger, transition) in triggers {
        for (to, effects) in targets(model, process, body, transition.entry, from) {
            let label =
                if effects.is_empty() { trigger.clone() } else { format!("{trigger} / {}", listed(effects)) };
            unite(labels.entry((from, to)).or_default(), &[label]);
        }
    }
    if labels.keys().any(|(_, to)| *to == vertices.len()) {
        vertices.push(Vertex::new(Shape::End, []));
    }
    let arcs = labels.into_iter().map(|((from, to), labels)| {
        let lines = labels.iter().filter(|it| !it.is_empty()).flat_map(|it| lines(it.trim())).collect();
        Arc { from, to, lines, is_dashed: false }
    });
    Graph { vertices, arcs: arcs.collect(), ..Graph::default() }
}

/// The vertices at which a transition from the vertex `from` can end, each with the outputs, calls and creations on
/// the ways there.
fn targets(
    model: &Model,
    process: &Process,
    body: &Body,
    entry: NodeId,
    from: usize,
) -> BTreeMap<usize, Vec<String>> {
    let mut effects_before = BTreeMap::from([(entry, Vec::new())]);
    let (mut open, mut targets) = (vec![entry], BTreeMap::new());
    while let Some(node) = open.pop() {
        let (action, mut effects) = (&body.nodes[node].action, effects_before[&node].clone());
        let effect = match action {
            Action::Output { signal, .. } => Some(model.signals[*signal].name.clone()),
            Action::Create { process, .. } => Some(format!("create {}", model.processes[*process].name)),
            Action::Call { procedure, .. } => call(&process.bodies[*procedure]),
            Action::Invoke { process, procedure, .. } => call(&model.processes[*process].bodies[*procedure]),
            _ => None,
        };
        unite(&mut effects, effect.as_slice());
        let target = match action {
            Action::NextState(state) => Some(state.index() + 1),
            Action::SameState => Some(from),
            Action::Stop | Action::Return(_) => Some(body.states.len() + 1),
            _ => None,
        };
        if let Some(target) = target {
            unite(targets.entry(target).or_default(), &effects);
        }
        for next in action.successors() {
            let is_new = !effects_before.contains_key(next);
            if unite(effects_before.entry(*next).or_default(), &effects) || is_new {
                open.push(*next);
            }
        }
    }
    targets
}

/// Appends those of `more` that are new, and says whether there were any.
fn unite(all: &mut Vec<String>, more: &[String]) -> bool {
    let new = Vec::from_iter(more.iter().filter(|it| !all.contains(it)).cloned());
    all.extend_from_slice(&new);
    !new.is_empty()
}
