//! Short traces for a search that was reduced, or not breadth-first.

use common::{Severity, Stop, Verdict};
use rustc_hash::FxHashMap;

use super::bfs::{self, Options};
use super::observations::{Observations, Origin, StateProperty, WitnessEnd};
use super::{Order, Search, Storage};
use crate::{Evidence, Finding, Interpreter, State, Step, StepId, Trace};

/// Trimming replays the end of a trace once for each step that it tries to drop. So it is done for only this many
/// findings, and within this many steps of the end.
const MAX_TRIMMED: usize = 4;
const TRIMMED_STEPS: usize = 96;

/// Takes the traces of an unreduced breadth-first search as far as [`Tuning`](crate::Tuning) lets that go, and trims
/// the others.
pub(super) fn shorten(interpreter: &Interpreter, search: &Search, evidence: &mut Evidence) {
    let are_shortest = search.plain || search.order == Order::BreadthFirst && !evidence.reductions.any();
    let traces = evidence.findings.iter().map(|it| &it.trace).chain(evidence.witnesses.values());
    let longest = traces.map(|it| it.steps.len() as u64).max().unwrap_or_default();
    if are_shortest || longest == 0 || evidence.stop.is_some_and(|stop| stop != Stop::States) {
        return;
    }
    let (system, most) = (interpreter.system(), search.tuning.shortening_states);
    let max_states = Some(search.max_states.map_or(most, |own| own.min(most)));
    let unreduced =
        Search { reduce: false, order: Order::BreadthFirst, storage: Storage::Exact, max_states, ..*search };
    let mut near =
        bfs::run(interpreter, &unreduced, Options { max_depth: Some(longest), ..Options::default() });
    // Both searches have ended at their first error, and this one at the nearest.
    if !search.all && near.verdict(system) == Verdict::Fail && near.stop.is_none() && !evidence.is_exhausted {
        *evidence =
            Evidence { coverage: evidence.coverage, nodes: std::mem::take(&mut evidence.nodes), ..near };
        return;
    }
    let mut trimmed = 0;
    for at in 0..evidence.findings.len() {
        let own = &evidence.findings[at];
        if let Some(same) = counterpart(own, &evidence.findings, &near.findings) {
            evidence.findings[at] = same.clone();
        } else if own.severity != Severity::Warning && trimmed < MAX_TRIMMED {
            let is_found = |observations: &Observations| {
                let mut notes = observations.findings(system).map(|it| &it.note);
                notes.any(|it| (it.kind, Some(it.place), &it.message) == (own.kind, own.place, &own.message))
            };
            trimmed += usize::from(!own.trace.steps.is_empty());
            if let Some(trace) = trim(interpreter, &own.trace, is_found) {
                evidence.findings[at].trace = trace;
            }
        }
    }
    for (at, witness) in &mut evidence.witnesses {
        let trimmed = || trim(interpreter, witness, |observations| observations.decided.contains_key(at));
        if let Some(shorter) = near.witnesses.remove(at).or_else(trimmed) {
            *witness = shorter;
        }
    }
}

/// The one among `others` that is the same as `finding`, which is among `own`. A message may show values, which differ
/// from run to run, so it need not agree where kind and place leave no doubt.
fn counterpart<'a>(finding: &Finding, own: &[Finding], others: &'a [Finding]) -> Option<&'a Finding> {
    let is_alike = |it: &&Finding| (it.kind, it.place) == (finding.kind, finding.place);
    let is_unique = [own, others].iter().all(|all| all.iter().filter(is_alike).count() == 1);
    others.iter().filter(is_alike).find(|it| is_unique || it.message == finding.message)
}

/// A run that ends as `trace` does, without its detours and the late steps that are not needed.
fn trim(interpreter: &Interpreter, trace: &Trace, is_goal: impl Fn(&Observations) -> bool) -> Option<Trace> {
    let ids = trace.steps.iter().map(|step| &step.id);
    let mut steps = straightened(interpreter, replay(interpreter, interpreter.initial(), ids)?)?;
    let arrives = |last: &Step| is_goal(&observations(interpreter, last));
    for at in (steps.len().saturating_sub(TRIMMED_STEPS)..steps.len()).rev() {
        let source = at.checked_sub(1).map_or(Some(interpreter.initial()), |it| steps[it].target.clone())?;
        let tail = replay(interpreter, source, steps[at + 1..].iter().map(|step| &step.id));
        if let Some(tail) = tail.filter(|tail| tail.last().or(steps[..at].last()).is_some_and(arrives)) {
            steps.splice(at.., tail);
        }
    }
    steps.last().is_some_and(arrives).then(|| Trace::along(interpreter, &steps))
}

/// `None` unless each step is possible in turn.
fn replay<'a>(
    interpreter: &Interpreter,
    from: State,
    ids: impl Iterator<Item = &'a StepId>,
) -> Option<Vec<Step>> {
    let mut state = Some(from);
    let take = |id: &StepId| {
        let step = interpreter.step(state.as_ref()?, id)?;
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
        let jumps = interpreter.moves(&state).steps.into_iter().filter_map(ahead);
        let (next, step) = jumps.max_by_key(|(position, _)| *position)?;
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
        for note in interpreter.state_notes(state, &interpreter.moves(state)) {
            observations.observe(&note, origin, WitnessEnd::State);
        }
        for it in StateProperty::all(interpreter.system()) {
            let atom = |atom| interpreter.atom(atom, state, step.log.events, it.property.place);
            observations.check(&it, origin, WitnessEnd::State, atom);
        }
    }
    observations
}
