//! Which lines of the source a search has reached.

use std::collections::{BTreeMap, BTreeSet};

use if_ir::{Action, BodyId, Model, NodeId, PartId, Place, ProcessId, Transition};

/// What became of the actions and triggers on a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    Reached,
    Partly,
    Unreached,
}

/// The coverage of each line with behaviour on it, by file and line.
///
/// A search records transitions and branches. All that follows one counts as reached, up to the next branch.
pub fn of(model: &Model, parts: &BTreeSet<(ProcessId, PartId)>) -> BTreeMap<(u32, u32), Coverage> {
    let mut places: BTreeMap<Place, bool> = BTreeMap::new();
    let mut open: Vec<(ProcessId, BodyId, NodeId)> = Vec::new();
    let is_taken = |id, it: &Transition| it.part.is_none_or(|part| parts.contains(&(id, part)));
    for (id, process) in ProcessId::each(&model.processes) {
        for (part, it) in PartId::each(&process.parts) {
            *places.entry(it.place).or_default() |= parts.contains(&(id, part));
        }
        if process.initial > 0 && is_taken(id, &process.main().start) {
            open.push((id, BodyId::MAIN, process.main().start.entry));
        }
        process
            .bodies
            .iter()
            .flat_map(|it| &it.nodes)
            .for_each(|node| _ = places.entry(node.place).or_default());
    }
    let mut seen = BTreeSet::new();
    while let Some((id, body_id, node)) = open.pop() {
        if !seen.insert((id, body_id, node)) {
            continue;
        }
        let start = |id: ProcessId, body: BodyId| (id, body, &model.processes[id].bodies[body].start);
        let state = |body: BodyId, state: if_ir::StateId| {
            model.processes[id].bodies[body].states[state].triggers().map(move |it| (id, body, it.1))
        };
        let node = &model.processes[id].bodies[body_id].nodes[node];
        places.insert(node.place, true);
        let transitions: Vec<(ProcessId, BodyId, &Transition)> = match &node.action {
            Action::Decide { answers, otherwise, .. } => {
                answers.iter().map(|it| &it.transition).chain(otherwise).map(|it| (id, body_id, it)).collect()
            }
            Action::Choose { branches, .. } => branches.iter().map(|it| (id, body_id, it)).collect(),
            Action::NextState(next) => state(body_id, *next).collect(),
            Action::Enter { state: next, .. } => state(BodyId::MAIN, *next).collect(),
            Action::Call { procedure, .. } => vec![start(id, *procedure)],
            Action::Invoke { process, procedure, .. } => vec![start(*process, *procedure)],
            Action::Create { process, .. } => vec![start(*process, BodyId::MAIN)],
            _ => Vec::new(),
        };
        open.extend(
            transitions.into_iter().filter(|it| is_taken(it.0, it.2)).map(|it| (it.0, it.1, it.2.entry)),
        );
        if !matches!(node.action, Action::Decide { .. } | Action::Choose { .. }) {
            open.extend(node.action.successors().into_iter().map(|next| (id, body_id, *next)));
        }
    }
    let mut lines = BTreeMap::new();
    for (place, is_reached) in places {
        let own = if is_reached { Coverage::Reached } else { Coverage::Unreached };
        lines
            .entry((place.file, place.line))
            .and_modify(|it| *it = if *it == own { own } else { Coverage::Partly })
            .or_insert(own);
    }
    lines
}
