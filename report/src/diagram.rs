//! The architecture of a model, and its state machines, as graphs.

use std::collections::{BTreeMap, BTreeSet};

use if_ir::{Action, Body, BodyId, Model, NodeId, Process, ProcessId, Receiver, Transition};
use msc::draw::{Arc, Graph, Shape, Vertex};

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

fn list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(names.into_iter().map(String::as_str)).join(", ")
}

/// The instance sets, and the signals that their outputs send to each other. Creation and calls are dashed.
pub fn architecture(model: &Model) -> Graph {
    let vertex = |receiver: Receiver| if let Receiver::Process(id) = receiver { id.index() + 1 } else { 0 };
    let mut arcs: BTreeMap<(usize, usize, bool, String), BTreeSet<String>> = BTreeMap::new();
    for (id, process) in ProcessId::each(&model.processes) {
        let own = id.index() + 1;
        let mut add = |from, to, is_dashed, way: String, name: &str| {
            arcs.entry((from, to, is_dashed, way)).or_default().insert(name.to_owned())
        };
        for signal in &process.from_environment {
            add(0, own, false, String::new(), &model.signals[*signal].name);
        }
        for node in process.bodies.iter().flat_map(|it| &it.nodes) {
            match &node.action {
                Action::Output { signal, routes, .. } => {
                    for route in routes.iter().map(|it| &model.routes[*it]) {
                        let way = list(route.channels.iter().map(|it| &model.channels[*it].name));
                        // A signal that others can get is seldom meant for its sender.
                        for to in route
                            .receivers
                            .iter()
                            .map(|it| vertex(*it))
                            .filter(|to| *to != own || route.receivers.len() * routes.len() == 1)
                        {
                            add(own, to, false, way.clone(), &model.signals[*signal].name);
                        }
                    }
                }
                Action::Create { process, .. } => {
                    _ = add(own, process.index() + 1, true, String::new(), "create")
                }
                Action::Invoke { process, procedure, .. } => {
                    let name = &model.processes[*process].bodies[*procedure].name;
                    add(
                        own,
                        process.index() + 1,
                        true,
                        String::new(),
                        &if name.is_empty() { "is observed".to_owned() } else { format!("call {name}") },
                    );
                }
                _ => {}
            }
        }
    }
    let has_environment = arcs.keys().any(|it| it.0 == 0 || it.1 == 0);
    let processes = model.processes.iter().map(|it| {
        let count = format!("({}, {})", it.initial, it.maximum.map(|it| it.to_string()).unwrap_or_default());
        let groups = it.path[..it.path.len().saturating_sub(1)].to_vec();
        let block = groups.last().map(|it| format!("in {it}"));
        Vertex {
            groups,
            ..Vertex::new(Shape::Box, [format!("{} {count}", it.name)].into_iter().chain(block))
        }
    });
    let environment = has_environment.then(|| Vertex::new(Shape::Condition, ["environment".to_owned()]));
    let shift = usize::from(!has_environment);
    let arcs = arcs.into_iter().map(|((from, to, is_dashed, way), names)| {
        let lines =
            lines(&list(&names)).into_iter().chain((!way.is_empty()).then(|| format!("via {way}"))).collect();
        Arc { from: from - shift, to: to - shift, lines, is_dashed }
    });
    let vertices = environment.into_iter().chain(processes).collect();
    Graph { name: format!("system {}", model.name), vertices, arcs: arcs.collect(), legend: Vec::new() }
}

/// One graph for each process, and for each of its procedures that has states.
pub fn machines(model: &Model) -> Vec<Graph> {
    let mut graphs: Vec<Graph> = Vec::new();
    for process in &model.processes {
        for (id, body) in
            BodyId::each(&process.bodies).filter(|(id, body)| *id == BodyId::MAIN || !body.states.is_empty())
        {
            let name = if id == BodyId::MAIN {
                format!("process {}", process.name)
            } else {
                format!("procedure {} of {}", body.name, process.name)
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
    let end = body.states.len() + 1;
    let mut triggers: Vec<(usize, String, Transition)> = vec![(0, String::new(), body.start)];
    for (from, state) in (1..).zip(&body.states) {
        for input in state.inputs.iter().filter(|it| !it.discard) {
            let name = if input.asterisk { "*" } else { &model.signals[input.signal].name };
            triggers.push((
                from,
                format!("{name}{}", if input.condition.is_some() { " provided" } else { "" }),
                input.transition,
            ));
        }
        triggers.extend(state.continuous.iter().map(|it| (from, "provided".to_owned(), it.transition)));
        triggers.extend(state.spontaneous.iter().map(|it| (from, "none".to_owned(), it.transition)));
    }
    let mut arcs: BTreeMap<(usize, usize), Vec<String>> = BTreeMap::new();
    for (from, trigger, transition) in triggers {
        for (to, effects) in outcomes(model, process, body, transition.entry, (from, end)) {
            let label =
                if effects.is_empty() { trigger.clone() } else { format!("{trigger} / {}", list(&effects)) };
            let labels = arcs.entry((from, to)).or_default();
            labels.extend(Some(label).filter(|it| !it.is_empty() && !labels.contains(it)));
        }
    }
    let states = body.states.iter().map(|state| {
        let saved = (!state.saves.is_empty())
            .then(|| lines(&format!("save {}", list(state.saves.iter().map(|it| &model.signals[*it].name)))));
        Vertex::new(Shape::Rounded, [state.name.clone()].into_iter().chain(saved.into_iter().flatten()))
    });
    let last = arcs.keys().any(|it| it.1 == end).then(|| Vertex::new(Shape::End, []));
    let arcs = arcs.into_iter().map(|((from, to), labels)| Arc {
        from,
        to,
        lines: labels.iter().flat_map(|it| lines(it.trim())).collect(),
        is_dashed: false,
    });
    Graph {
        vertices: [Vertex::new(Shape::Start, [])].into_iter().chain(states).chain(last).collect(),
        arcs: arcs.collect(),
        ..Graph::default()
    }
}

/// Where a transition can end, with the outputs, calls and creations on the ways there.
fn outcomes(
    model: &Model,
    process: &Process,
    body: &Body,
    entry: NodeId,
    (from, end): (usize, usize),
) -> BTreeMap<usize, Vec<String>> {
    let mut before: BTreeMap<NodeId, Vec<String>> = BTreeMap::from([(entry, Vec::new())]);
    let (mut open, mut outcomes) = (vec![entry], BTreeMap::new());
    let unite = |all: &mut Vec<String>, more: &[String]| {
        let count = all.len();
        more.iter().for_each(|it| all.extend((!all.contains(it)).then(|| it.clone())));
        all.len() > count
    };
    while let Some(node) = open.pop() {
        let (action, mut effects) = (&body.nodes[node].action, before[&node].clone());
        let own = match action {
            Action::Output { signal, .. } => model.signals[*signal].name.clone(),
            Action::Create { process, .. } => format!("create {}", model.processes[*process].name),
            Action::Call { procedure, .. } => format!("call {}", process.bodies[*procedure].name),
            Action::Invoke { process, procedure, .. } => {
                format!("call {}", model.processes[*process].bodies[*procedure].name)
            }
            _ => String::new(),
        };
        unite(&mut effects, Some(own).filter(|it| !it.is_empty() && it != "call ").as_slice());
        let to = match action {
            Action::NextState(state) => Some(state.index() + 1),
            Action::SameState => Some(from),
            Action::Stop | Action::Return(_) => Some(end),
            _ => None,
        };
        to.into_iter().for_each(|to| _ = unite(outcomes.entry(to).or_default(), &effects));
        for next in action.successors() {
            if !before.contains_key(next) | unite(before.entry(*next).or_default(), &effects) {
                open.push(*next);
            }
        }
    }
    outcomes
}
