//! Short traces for a search that was reduced, or not breadth-first.

use common::{Severity, Stop, Verdict};
use rustc_hash::FxHashMap;

use super::bfs::{self, Options};
use super::observations::{Observations, Origin, WitnessEnd, state_properties};
use super::{Order, Search, Storage};
use crate::{Finding, Interpreter, Report, State, Step, StepId, Trace, Tracer};

/// How many states may be spent on shortest traces.
const BUDGET: u64 = if cfg!(test) { 1 << 8 } else { 1 << 18 };

/// Beyond the budget, this many traces are trimmed, each within this many steps of its end.
const TRIMMED: usize = 4;
const TAIL: usize = 96;

/// Takes the traces of a plain breadth-first search as far as the budget goes, and trims the others.
pub(super) fn shorten(interpreter: &Interpreter, search: &Search, report: &mut Report) {
    let witnesses = report.properties.iter().filter_map(|it| it.witness.as_ref());
    let lengths = report.findings.iter().map(|it| &it.trace).chain(witnesses).map(|it| it.steps.len() as u64);
    let Some(longest) =
        lengths.max().filter(|it| *it > 0 && matches!(report.stop, None | Some(Stop::States)))
    else {
        return;
    };
    let max_states = Some(BUDGET.min(search.max_states.unwrap_or(BUDGET)));
    let plain =
        Search { reduce: false, order: Order::BreadthFirst, storage: Storage::Exact, max_states, ..*search };
    let (mut near, _) =
        bfs::search(interpreter, &plain, Options { max_depth: Some(longest), ..Options::default() });
    if !search.all && near.verdict() == Verdict::Fail && near.stop.is_none() && !report.is_exhausted {
        *report = Report { coverage: report.coverage, nodes: std::mem::take(&mut report.nodes), ..near };
        return;
    }
    let is_alone = |all: &[Finding], it: &Finding| {
        all.iter().filter(|other| (other.kind, other.place) == (it.kind, it.place)).count() == 1
    };
    let mut trimmed = 0;
    for at in 0..report.findings.len() {
        let own = &report.findings[at];
        let twin = near.findings.iter().position(|it| {
            (it.kind, it.place) == (own.kind, own.place)
                && (it.message == own.message
                    || is_alone(&near.findings, it) && is_alone(&report.findings, own))
        });
        if let Some(twin) = twin {
            report.findings[at] = near.findings[twin].clone();
        } else if own.severity != Severity::Warning && trimmed < TRIMMED {
            let is_found = |observations: &Observations| {
                let mut notes = observations.findings(interpreter.system()).map(|it| &it.note);
                notes.any(|it| (it.kind, Some(it.place), &it.message) == (own.kind, own.place, &own.message))
            };
            trimmed += usize::from(!own.trace.steps.is_empty());
            if let Some(trace) = trim(interpreter, &own.trace, is_found) {
                report.findings[at].trace = trace;
            }
        }
    }
    for (at, result) in report.properties.iter_mut().enumerate() {
        let Some(witness) = &result.witness else { continue };
        let shorter = near.properties.get_mut(at).and_then(|it| it.witness.take());
        let shorter = shorter
            .or_else(|| trim(interpreter, witness, |observations| observations.decided.contains_key(&at)));
        result.witness = shorter.or(result.witness.take());
    }
    report.sort();
}

/// A run that ends as `trace` does, without its detours and the late steps that are not needed.
fn trim(interpreter: &Interpreter, trace: &Trace, is_goal: impl Fn(&Observations) -> bool) -> Option<Trace> {
    let ids = trace.steps.iter().map(|step| &step.id);
    let mut steps = straightened(interpreter, replay(interpreter, interpreter.initial(), ids)?)?;
    let arrives = |last: &Step| is_goal(&observations(interpreter, last));
    for at in (steps.len().saturating_sub(TAIL)..steps.len()).rev() {
        let source = at.checked_sub(1).map_or(Some(interpreter.initial()), |it| steps[it].target.clone())?;
        let tail = replay(interpreter, source, steps[at + 1..].iter().map(|step| &step.id));
        if let Some(tail) = tail.filter(|tail| tail.last().or(steps[..at].last()).is_some_and(arrives)) {
            steps.splice(at.., tail);
        }
    }
    steps.last().filter(|last| arrives(last))?;
    let mut tracer = Tracer::new(interpreter);
    Some(Trace { steps: steps.iter().map(|step| tracer.take(step)).collect(), loop_start: None })
}

/// `None` unless each step is possible in turn.
fn replay<'a>(
    interpreter: &Interpreter,
    from: State,
    ids: impl Iterator<Item = &'a StepId>,
) -> Option<Vec<Step>> {
    let mut state = Some(from);
    let take = |id: &StepId| {
        let step = interpreter.moves(state.as_ref()?).steps.into_iter().find(|step| step.id == *id)?;
        state.clone_from(&step.target);
        Some(step)
    };
    ids.map(take).collect()
}

/// Goes from each state of a run to the latest one that a single step reaches. The last step stays.
fn straightened(interpreter: &Interpreter, mut steps: Vec<Step>) -> Option<Vec<Step>> {
    let last = steps.pop()?;
    let mut state = interpreter.initial();
    let positions: FxHashMap<&State, usize> =
        steps.iter().filter_map(|it| it.target.as_ref()).zip(1..).collect();
    let (mut straight, mut position) = (Vec::new(), 0);
    while position < steps.len() {
        let ahead = |step: Step| Some((*positions.get(step.target.as_ref()?)?, step));
        let (next, step) =
            interpreter.moves(&state).steps.into_iter().filter_map(ahead).max_by_key(|it| it.0)?;
        (position, state) = (next, step.target.clone().filter(|_| next > position)?);
        straight.push(step);
    }
    straight.push(last);
    Some(straight)
}

/// What a search would notice in `step`, and in the state after it.
fn observations(interpreter: &Interpreter, step: &Step) -> Observations {
    let (mut observations, origin) = (Observations::default(), Origin { state: 0, depth: 0 });
    observations.log(&step.log, origin);
    if let Some(state) = &step.target {
        let moves = interpreter.moves(state);
        let deadlock = moves.steps.is_empty().then(|| interpreter.deadlock(state)).flatten();
        moves
            .notes
            .iter()
            .chain(&deadlock)
            .for_each(|note| observations.observe(note, origin, WitnessEnd::State));
        for (at, property, _) in state_properties(interpreter.system()) {
            let atom = |atom| interpreter.atom(atom, state, step.log.events, property.place);
            observations.check_property((at, property), (origin, WitnessEnd::State), atom);
        }
    }
    observations
}
