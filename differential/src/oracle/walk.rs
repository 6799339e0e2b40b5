//! What the interpreter can reach, step by step.

use std::collections::BTreeSet;

use checker::{Actor, Interpreter, Label, Position, State};
use if_ir::{Action, BodyId, PartId, Pid, Process, ProcessId, System, Transition, Value};
use rustc_hash::FxHashSet;

/// All that happens in some run.
#[derive(Debug, Default)]
pub(super) struct Walk {
    pub outputs: Outputs,
    pub coverage: Coverage,
}

/// The labels of the outputs to the environment.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Outputs {
    /// Those in steps that reach a state.
    pub complete: BTreeSet<String>,
    /// Those, and the ones in steps that an error or a bound cuts short.
    pub begun: BTreeSet<String>,
}

/// How much of a system its runs use.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The lines of the transitions and branches that some run takes, and of the states that save a signal.
    pub lines: BTreeSet<u32>,
    /// What some state or step shows, of what no single line does.
    pub situations: BTreeSet<&'static str>,
}

/// `system` observes labels, and a search has shown that it is finite.
pub(super) fn walk(system: &System) -> Walk {
    let interpreter = Interpreter::new(system, None);
    let (mut walk, mut parts) = (Walk::default(), BTreeSet::new());
    let mut todo = vec![interpreter.initial()];
    let mut seen: FxHashSet<_> = todo.iter().cloned().collect();
    while let Some(state) = todo.pop() {
        note_situations(&interpreter, &state, &mut walk.coverage);
        for step in interpreter.moves(&state).steps {
            for label in step.log.labels.iter().filter(|label| matches!(label, Label::Output(..))) {
                let text = label.text(&interpreter);
                if step.target.is_some() {
                    walk.outputs.complete.insert(text.clone());
                }
                walk.outputs.begun.insert(text);
            }
            parts.extend(step.log.parts);
            walk.coverage.situations.extend(match step.id.actor {
                Actor::Timer(..) => Some("a timer expires"),
                Actor::Channel(_) => Some("a channel delivers"),
                Actor::Time => Some("time passes"),
                _ => None,
            });
            todo.extend(step.target.filter(|target| seen.insert(target.clone())));
        }
    }
    for (id, process) in ProcessId::each(&system.unsliced.processes) {
        note_lines(process, |part| parts.contains(&(id, part)), &mut walk.coverage.lines);
    }
    walk
}

fn note_situations(interpreter: &Interpreter, state: &State, coverage: &mut Coverage) {
    for (slot, instance) in state.instances.iter().enumerate() {
        let (Some(instance), port) = (instance, &state.queues[slot]) else { continue };
        let saving = interpreter.waiting_in(state, slot);
        let saving = saving.filter(|it| port.iter().any(|message| it.saves.contains(&message.signal)));
        coverage.lines.extend(saving.map(|it| it.place.line));
        let holds = |test: fn(&Pid) -> bool| {
            let mut values = instance.frames.iter().flat_map(|frame| &frame.variables);
            values.any(|value| value.find(&mut |it| matches!(it, Value::Pid(pid) if test(pid))).is_some())
        };
        let is_second = interpreter.slots(interpreter.owner(slot)).start < slot;
        let shown = [
            ("a port is full", port.len() == interpreter.system().options.queue as usize),
            ("an instance waits in a procedure", instance.frames.len() > 1),
            ("an instance pauses within a transition", matches!(instance.position, Position::Paused(_))),
            ("an instance keeps a stale PId", holds(|pid| matches!(pid, Pid::Stale(_)))),
            (
                "one of several like instances keeps a PId",
                is_second && holds(|pid| matches!(pid, Pid::Instance(..))),
            ),
        ];
        coverage
            .situations
            .extend(shown.into_iter().filter_map(|(situation, holds)| holds.then_some(situation)));
    }
}

/// Follows the control flow into each transition and branch that `is_reached`.
fn note_lines(process: &Process, is_reached: impl Fn(PartId) -> bool, lines: &mut BTreeSet<u32>) {
    let is_taken = |it: &&Transition| it.part.is_none_or(&is_reached);
    let (mut todo, mut seen) = (Vec::new(), BTreeSet::new());
    let start = Some(&process.main().start).filter(is_taken).map(|it| (BodyId::MAIN, it));
    let triggers = BodyId::each(&process.bodies).flat_map(|(id, body)| {
        let triggers = body.states.iter().flat_map(if_ir::State::triggers).map(|(_, transition)| transition);
        triggers.filter(|it| it.part.is_some_and(&is_reached)).map(move |it| (id, it))
    });
    for (body, transition) in start.into_iter().chain(triggers) {
        lines.insert(transition.place.line);
        todo.push((body, transition.entry));
    }
    while let Some((body, id)) = todo.pop() {
        if !seen.insert((body, id)) {
            continue;
        }
        let node = &process.bodies[body].nodes[id];
        lines.insert(node.place.line);
        let branches: Vec<&Transition> = match &node.action {
            Action::Decide { answers, otherwise, .. } => {
                answers.iter().map(|it| &it.transition).chain(otherwise).collect()
            }
            Action::Choose { branches, .. } => branches.iter().collect(),
            action => {
                if let Action::Call { procedure, .. } = action {
                    todo.push((*procedure, process.bodies[*procedure].start.entry));
                }
                todo.extend(action.successors().into_iter().map(|next| (body, *next)));
                continue;
            }
        };
        todo.extend(branches.into_iter().filter(is_taken).map(|it| (body, it.entry)));
    }
}
