//! Maps a trail of Spin back to SDL: the checker's interpreter follows who moved, until it meets the finding.

use std::collections::HashSet;

use checker::{Actor, Interpreter, Note, State, Step, StepId, evaluate};
use if_ir::{FindingKind, PropertyKind, Severity};
use promela_back::{Move, Mover};

/// A trail does not tell every choice. So many states are tried beyond its own.
const MAX_DETOURS: usize = 200_000;

/// A run that the interpreter confirms, and its finding there. Without a finding, it is as much of the
/// trail as could be followed, which is all of it for a bound that only Promela has.
pub struct Run {
    /// The steps from the first state.
    pub steps: Vec<StepId>,
    /// What the interpreter finds at their end.
    pub note: Option<Note>,
}

/// A state that some steps lead to, after the first `done` moves of the trail.
struct Visit {
    state: State,
    events: u64,
    done: usize,
    length: usize,
    step: Option<StepId>,
}

/// Searches the runs that fit `moves` for a finding of this `kind`.
pub fn follow(interpreter: &Interpreter, moves: &[Move], kind: FindingKind) -> Run {
    let first = Visit { state: interpreter.initial(), events: 0, done: 0, length: 0, step: None };
    let (mut todo, mut seen, mut path) = (vec![first], HashSet::new(), Vec::new());
    let mut best = (0, Run { steps: Vec::new(), note: None });
    while let Some(visit) = todo.pop().filter(|_| seen.len() < moves.len() + MAX_DETOURS) {
        if !seen.insert((visit.state.clone(), visit.events, visit.done)) {
            continue;
        }
        path.truncate(visit.length.saturating_sub(usize::from(visit.step.is_some())));
        path.extend(visit.step.clone());
        let (steps, findings) = look_at(interpreter, &visit);
        // Promela may meet a bound within a step that the interpreter sees through as an error.
        let is_late = visit.done + 1 >= moves.len();
        let is_wanted = |note: &Note| {
            note.kind == kind
                || is_late
                    && note.kind == FindingKind::EndlessTransition
                    && interpreter.system().options.severity(note.kind) == Severity::Error
        };
        if let Some((note, step)) = findings.into_iter().find(|(note, _)| is_wanted(note)) {
            return Run { steps: path.into_iter().chain(step).collect(), note: Some(note) };
        }
        let is_end = visit.done == moves.len()
            || !steps.iter().any(|it| it.id.actor == actor(interpreter, &moves[visit.done]));
        if is_end && visit.done > best.0 {
            best = (visit.done, Run { steps: path.clone(), note: None });
        }
        todo.extend(
            moves.get(visit.done).into_iter().flat_map(|next| onward(interpreter, &visit, &steps, next)),
        );
    }
    best.1
}

/// The steps of a state, and each finding there with the step that has it.
fn look_at(interpreter: &Interpreter, visit: &Visit) -> (Vec<Step>, Vec<(Note, Option<StepId>)>) {
    let (moves, mut notes) = (interpreter.moves(&visit.state), Vec::new());
    for property in
        interpreter.system().properties.list.iter().filter(|it| it.kind == PropertyKind::Invariant)
    {
        let mut atom = |atom| interpreter.atom(atom, &visit.state, visit.events, property.place);
        let message =
            format!("the invariant `{}` is violated", property.name.as_ref().unwrap_or(&property.text));
        notes.extend(match evaluate(&property.formula, &mut atom) {
            Ok(holds) => (!holds).then(|| Note::new(FindingKind::Invariant, property.place, message)),
            Err(note) => Some(note),
        });
    }
    notes.extend(moves.steps.is_empty().then(|| interpreter.deadlock(&visit.state)).flatten());
    let in_steps = moves
        .steps
        .iter()
        .flat_map(|step| step.log.notes.iter().map(|it| (it.clone(), Some(step.id.clone()))));
    let findings = notes.into_iter().chain(moves.notes).map(|note| (note, None)).chain(in_steps).collect();
    (moves.steps, findings)
}

/// The visits that may be the move `next`, the likeliest last.
fn onward(interpreter: &Interpreter, visit: &Visit, steps: &[Step], next: &Move) -> Vec<Visit> {
    let mut fitting: Vec<&Step> =
        steps.iter().filter(|step| step.id.actor == actor(interpreter, next)).collect();
    // Promela may take in units what the interpreter takes as one jump of time.
    if fitting.is_empty() && next.mover == Mover::Time {
        return vec![Visit { state: visit.state.clone(), done: visit.done + 1, step: None, ..*visit }];
    }
    fitting.sort_by_key(|step| {
        let mut own = step.id.choices.iter();
        (
            next.choices.iter().all(|choice| own.any(|it| it == choice)),
            step.id.choices.starts_with(&next.choices),
        )
    });
    let (done, length) = (visit.done + 1, visit.length + 1);
    let after = |step: &Step| {
        Some(Visit {
            state: step.target.clone()?,
            events: step.log.events,
            done,
            length,
            step: Some(step.id.clone()),
        })
    };
    fitting.into_iter().filter_map(after).collect()
}

fn actor(interpreter: &Interpreter, next: &Move) -> Actor {
    let slot = |process| interpreter.slots(process).start + next.position;
    match next.mover {
        Mover::Instance(process) => Actor::Instance(slot(process)),
        Mover::Spontaneous(process) => Actor::Spontaneous(slot(process)),
        Mover::Timer(process, signal) => Actor::Timer(slot(process), signal),
        Mover::Environment(process, signal) => Actor::Environment(slot(process), signal),
        Mover::Channel(channel) => Actor::Channel(channel),
        Mover::Time => Actor::Time,
    }
}
