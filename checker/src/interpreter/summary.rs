//! Procedures that only compute, such as checksums, are run once for each list of arguments.
//!
//! The memo of successors has the whole instance in its key, and so would run them again whenever any variable differs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use if_ir::{
    Action, Body, BodyId, ExprKind, Key, NodeId, Place, Process, ProcessId, System, Value, Var, VariableKind,
};
use rustc_hash::FxHashMap;

use super::loops::Loops;
use super::tape::{FUEL, Halt, Tape};
use super::transition::{Execution, Next};
use crate::Log;

/// A run of fewer actions costs less than looking it up.
const LONG: u64 = 2000;

/// The most runs that are kept of a procedure, and the most assignments to IN/OUT parameters in one.
const MAX_RUNS: usize = 512;
const MAX_WRITES: usize = 1024;

/// All that a call does for its caller.
struct Summary {
    /// The assignments to IN/OUT parameters, in order.
    writes: Vec<(Place, Var, Vec<Key>, Value)>,
    /// The RETURN, and its value.
    place: Place,
    result: Value,
    log: Log,
    actions: u64,
}

/// The runs of one procedure.
#[derive(Default)]
struct Runs {
    /// Whether any is kept, which can be asked without the lock.
    has_long: AtomicBool,
    /// By the first values of its variables.
    known: Mutex<FxHashMap<Vec<Value>, Arc<Summary>>>,
}

/// By process and body; `None` for a body that does more than compute.
pub(super) struct Summaries(Vec<Vec<Option<Runs>>>);

impl Summaries {
    pub fn new(system: &System) -> Self {
        let of_process = |(process, definition): (ProcessId, &Process)| {
            let runs = |(id, body): (BodyId, &Body)| {
                let may_pause = NodeId::each(&body.nodes)
                    .any(|(node, _)| system.pauses.is_interaction(process, id, node));
                (only_computes(body) && !may_pause).then(Runs::default)
            };
            BodyId::each(&definition.bodies).map(runs).collect()
        };
        Self(ProcessId::each(&system.model.processes).map(of_process).collect())
    }

    fn of(&self, process: ProcessId, body: BodyId) -> Option<&Runs> {
        self.0[process.index()][body.index()].as_ref()
    }
}

fn is_own(body: &Body, var: Var) -> bool {
    matches!(var, Var::Local(id) if body.variables[id].kind != VariableKind::Reference)
}

/// Whether it reads only its own variables, and changes only those and its IN/OUT parameters.
fn only_computes(body: &Body) -> bool {
    let is_local = |action: &Action| match action {
        Action::Assign { target, .. } => matches!(target.var, Var::Local(_)),
        Action::Join(_) | Action::Evaluate { .. } | Action::Decide { .. } | Action::Return(_) => true,
        _ => false,
    };
    let is_closed = |kind: &ExprKind| match kind {
        ExprKind::Variable(var) => is_own(body, *var),
        ExprKind::Constant(_)
        | ExprKind::Apply(_)
        | ExprKind::If
        | ExprKind::Sliced
        | ExprKind::Error(..) => true,
        _ => false,
    };
    body.nodes.iter().all(|node| is_local(&node.action))
        && body.expressions().flat_map(|(_, expr)| expr.walk()).all(|part| is_closed(&part.kind))
}

impl Execution<'_> {
    /// Runs the procedure of the last frame from its start: at once if it has a summary, and else step by step.
    pub(super) fn begin_procedure(&mut self, procedure: BodyId, tape: &mut Tape) -> Result<Next, Halt> {
        self.choices_at_call = tape.position();
        let start = self.enter(&self.body(procedure).start, tape);
        let Some(summary) = self.summary(procedure).filter(|it| it.actions <= tape.fuel) else {
            return Ok(start);
        };
        tape.fuel -= summary.actions;
        tape.log.append(&summary.log);
        for (place, var, path, value) in &summary.writes {
            self.store(*place, *var, path.clone(), value.clone(), tape)?;
        }
        self.leave(summary.place, summary.result.clone(), tape)
    }

    /// Whether the running procedure is one that a summary could have stood for, having made no choice so far.
    pub(super) fn is_computing(&self, tape: &Tape) -> bool {
        let interpreter = self.interpreter;
        tape.position() == self.choices_at_call
            && interpreter.summaries.of(interpreter.owner(self.slot), self.instance.body()).is_some()
    }

    /// The summary of the call that has just begun. Those that are kept only save time.
    fn summary(&mut self, procedure: BodyId) -> Option<Arc<Summary>> {
        let interpreter = self.interpreter;
        let runs = interpreter.summaries.of(interpreter.owner(self.slot), procedure);
        let runs = runs.filter(|_| interpreter.uses_summaries)?;
        let known = || runs.known.lock().unwrap_or_else(PoisonError::into_inner);
        let first = self.instance.frames.last()?.variables.clone();
        if let Some(summary) = runs.has_long.load(Relaxed).then(|| known().get(&first).cloned()).flatten() {
            return Some(summary);
        }
        let summary = self.summarise(procedure).map(Arc::new);
        self.instance.frames.last_mut()?.variables.clone_from(&first);
        if let Some(summary) = summary.as_ref().filter(|it| it.actions >= LONG) {
            runs.has_long.store(true, Relaxed);
            let mut known = known();
            if known.len() >= MAX_RUNS {
                known.clear();
            }
            known.insert(first, summary.clone());
        }
        summary
    }

    /// `None` if the procedure meets a choice or has something to report.
    fn summarise(&mut self, procedure: BodyId) -> Option<Summary> {
        let (body, mut tape, mut loops) = (self.body(procedure), Tape::new(), Loops::default());
        let (mut at, mut writes, mut stretch) = (body.start.entry, Vec::new(), None);
        let (place, result) = loop {
            tape.fuel = tape.fuel.checked_sub(1)?;
            self.note_reached(&mut stretch, at, &body.nodes[at].action, &mut tape);
            let (place, scope) = (body.nodes[at].place, self.scope(body.nodes[at].place));
            let next = match &body.nodes[at].action {
                Action::Return(None) => break (place, Value::Undefined),
                Action::Return(Some(value)) => break (place, scope.value(value, &mut tape).ok()?),
                Action::Assign { target, value, next } if !is_own(body, target.var) => {
                    let (path, value) =
                        (scope.keys(target, &mut tape).ok()?, scope.value(value, &mut tape).ok()?);
                    writes.push((place, target.var, path, value));
                    *next
                }
                action => match self.act(at, place, action, &mut tape).ok()? {
                    Next::Node(next) => next,
                    Next::End(_) => return None,
                },
            };
            if tape.position() > 0 || writes.len() > MAX_WRITES {
                return None;
            }
            if next <= std::mem::replace(&mut at, next) {
                loops.jump_back(self, at, &mut tape).ok()?;
            }
        };
        let is_plain = tape.position() == 0 && tape.log.notes.is_empty();
        is_plain.then_some(Summary { writes, place, result, log: tape.log, actions: FUEL - tape.fuel })
    }
}
