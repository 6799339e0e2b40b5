//! From what a search for safety has noticed to its evidence.

use std::collections::BTreeSet;

use common::{Severity, Stop};
use if_ir::{
    BodyId, FindingKind, NodeId, PartId, Place, Process, ProcessId, PropertyKind, SignalId, System,
    Transition,
};

use super::observations::{Explored, Observations, Origin, Witness, WitnessEnd};
use super::{Search, Storage};
use crate::reached::{EndlessCall, Reached, branches};
use crate::{Answer, Coverage, Evidence, Finding, Interpreter, Slot, Step, Trace};

/// Deadlocks differ by the SDL states of all instances together, so there can be very many.
const MAX_DEADLOCKS: usize = 20;

/// The evidence of a search, or else only what must be refined before it is repeated.
/// `path` gives the steps to a state by its number, and then along the edge with some code.
pub(super) fn evidence(
    interpreter: &Interpreter,
    search: &Search,
    explored: Explored,
    mut path: impl FnMut(u64, Option<u64>) -> Vec<Step>,
) -> Evidence {
    let Explored { observations, states, transitions, depth, is_exhausted, stop, reductions, coverage } =
        explored;
    let system = interpreter.system();
    let has_error = observations.has_error(system);
    let is_final = !search.all && has_error || stop.is_some_and(|it| it != Stop::States);
    if !is_final && observations.refinements.iter().any(|it| system.can_refine(*it)) {
        return Evidence { refinements: Vec::from_iter(observations.refinements), ..Evidence::default() };
    }
    let has_bound =
        observations.findings(system).any(|it| it.note.kind.default_severity() == Severity::Bound);
    let is_complete =
        is_exhausted && !observations.has_cut && !has_bound && system.gaps.is_empty() && coverage.is_none();
    let (listed, unlisted) = listed(system, &observations, search);
    let mut evidence = Evidence {
        states,
        transitions,
        depth,
        is_complete,
        is_exhausted,
        stop,
        reductions,
        coverage,
        unlisted,
        reached: Some(observations.parts.clone()),
        ..Evidence::default()
    };
    for witness in listed {
        evidence.add_note(system, witness.note.clone(), trace(interpreter, witness, &mut path));
    }
    for (&at, witness) in &observations.decided {
        if system.properties.list[at].kind == PropertyKind::Reachable {
            evidence.add_witness(at, trace(interpreter, witness, &mut path));
        } else {
            evidence.answers.insert(at, Answer::Found);
        }
    }
    evidence.answer_state_properties(system, &observations.unevaluable);
    // Otherwise the search of the terminal components finds it.
    if let Some((timer, origin)) = endless_timer(&observations)
        && is_complete
        && (reductions.any() || !search.find_stuck)
    {
        add_endless_timer(interpreter, timer, path(origin.state, None), &mut evidence);
    }
    let mut add = |kind, message, place| evidence.add(system, kind, message, place, Trace::default());
    for gap in &system.gaps {
        add(FindingKind::Approximate, gap.description.clone(), Some(gap.place));
    }
    if let Some(coverage) = coverage.filter(|_| !has_error) {
        add(FindingKind::Approximate, lossy(search.storage, coverage), None);
    }
    if let Some(stop) = stop.filter(|_| search.all || !has_error) {
        add(FindingKind::Limit, stop.message(&format!("after {states} states")), None);
    }
    if is_complete {
        for (place, message) in dead_code(system, &observations) {
            add(FindingKind::DeadCode, message, Some(place));
        }
    }
    evidence.findings.sort_by_key(Finding::order);
    evidence
}

/// The states that [`evidence`] may ask the way to.
pub(super) fn traced_states(system: &System, observations: &Observations, search: &Search) -> BTreeSet<u64> {
    let (listed, _) = listed(system, observations, search);
    let witnesses = listed.into_iter().chain(observations.decided.values());
    let endless = endless_timer(observations).map(|(_, origin)| origin);
    witnesses.map(|it| it.origin).chain(endless).map(|origin| origin.state).collect()
}

/// The nearest timer that is set and ends nowhere.
fn endless_timer(observations: &Observations) -> Option<((Slot, SignalId), Origin)> {
    let endless =
        observations.set_timers.iter().filter(|(timer, _)| !observations.ended_timers.contains(timer));
    endless.min_by_key(|(_, origin)| origin.depth).map(|(timer, origin)| (*timer, *origin))
}

/// Reports `frozen-time` for a timer that ends nowhere, and that some step sets after `steps`.
fn add_endless_timer(
    interpreter: &Interpreter,
    timer: (Slot, SignalId),
    mut steps: Vec<Step>,
    to: &mut Evidence,
) {
    let (slot, signal) = timer;
    let sets = |step: &Step| step.log.timers.iter().any(|it| it.signal == signal);
    steps.extend(step_after(interpreter, &steps, sets));
    let (timer, owner) = (&interpreter.model.signals[signal], &interpreter.process(slot).name);
    let message = format!("time stands still: the timer {} of {owner} is set, and never ends", timer.name);
    let trace = Trace::along(interpreter, &steps);
    to.add(interpreter.system(), FindingKind::FrozenTime, message, Some(timer.place), trace);
}

/// The message of the finding that storage may have lost states.
fn lossy(storage: Storage, Coverage { hash_factor, missed }: Coverage) -> String {
    let name = if storage == Storage::Bitstate { "bitstate" } else { "compact" };
    let loss = match missed {
        0.0 => "the states were so few that each was kept whole".to_owned(),
        ..1.0 => format!("the chance that one was missed is about {missed:.1e}"),
        _ => format!("about {missed:.0} were missed, with whatever only they lead to"),
    };
    format!(
        "{name} storage may take a new state for a known one: at a hash factor of {hash_factor:.1}, {loss}"
    )
}

/// The witnesses to report, and how many deadlocks are left out. Without `--all`, one error of each kind is enough.
fn listed<'a>(
    system: &'a System,
    observations: &'a Observations,
    search: &Search,
) -> (Vec<&'a Witness>, usize) {
    let mut witnesses: Vec<&Witness> = observations.findings(system).collect();
    witnesses.retain(|it| !it.note.refinement.is_some_and(|refinement| system.can_refine(refinement)));
    witnesses.sort_by_key(|it| (it.length(), &it.note));
    let (mut kinds, mut deadlocks) = (BTreeSet::new(), 0_usize);
    witnesses.retain(|it| {
        let kind = it.note.kind;
        let is_repeated = !kinds.insert(kind) && !search.all && kind != FindingKind::Invariant;
        if is_repeated && system.options.severity(kind) == Severity::Error {
            return false;
        }
        deadlocks += usize::from(kind == FindingKind::Deadlock);
        kind != FindingKind::Deadlock || deadlocks <= MAX_DEADLOCKS
    });
    (witnesses, deadlocks.saturating_sub(MAX_DEADLOCKS))
}

fn trace(
    interpreter: &Interpreter,
    witness: &Witness,
    path: &mut impl FnMut(u64, Option<u64>) -> Vec<Step>,
) -> Trace {
    let code = if let WitnessEnd::Successor(code) = witness.end { Some(code) } else { None };
    let mut steps = path(witness.origin.state, code);
    if witness.end == WitnessEnd::Step {
        steps.extend(step_after(interpreter, &steps, |step| step.log.notes.contains(&witness.note)));
    }
    Trace::along(interpreter, &steps)
}

/// The first step that `is_wanted` in the state that `steps` lead to.
fn step_after(interpreter: &Interpreter, steps: &[Step], is_wanted: impl Fn(&Step) -> bool) -> Option<Step> {
    let state = steps.last().and_then(|step| step.target.clone()).unwrap_or_else(|| interpreter.initial());
    interpreter.moves(&state).steps.into_iter().find(is_wanted)
}

/// The place and the message of each part that no run reaches, without those that lie within another such part.
fn dead_code(system: &System, observations: &Observations) -> Vec<(Place, String)> {
    // Slicing keeps the ids of nodes, but makes a mere jump of an action that cannot matter.
    let reached = Reached::of(&system.unsliced, &observations.parts);
    let (endless, mut dead) = (reached.map(|it| it.endless_calls()).unwrap_or_default(), Vec::new());
    for EndlessCall { process, lost, procedure, .. } in &endless {
        let name = &system.model.processes[*process].name;
        let what = format!("what follows the call of {procedure}, which never returns");
        dead.push((*lost, format!("no run of {name} reaches {what}")));
    }
    for (id, process) in ProcessId::each(&system.model.processes) {
        let is_dead = |part: &PartId| !observations.parts.contains(&(id, *part));
        let is_lost = |place| endless.iter().any(|it| (it.process, it.lost) == (id, place));
        let nested = nested_parts(process, &is_dead, &is_lost);
        for (_, part) in PartId::each(&process.parts).filter(|(id, _)| is_dead(id) && !nested.contains(id)) {
            dead.push((part.place, format!("no run of {} reaches {}", process.name, part.description)));
        }
    }
    dead
}

/// The branches whose decision lies only behind dead parts, or behind calls that never return.
fn nested_parts(
    process: &Process,
    is_dead: &impl Fn(&PartId) -> bool,
    is_lost: &impl Fn(Place) -> bool,
) -> BTreeSet<PartId> {
    let entry = |it: &Transition| (!it.part.as_ref().is_some_and(is_dead)).then_some(it.entry);
    let (mut all, mut offered) = (BTreeSet::new(), BTreeSet::new());
    for (_, body) in BodyId::each(&process.bodies) {
        all.extend(body.nodes.iter().flat_map(|node| branches(&node.action)).filter_map(|it| it.part));
        let triggers = body.states.iter().flat_map(if_ir::State::triggers).map(|(_, transition)| transition);
        let mut todo: Vec<NodeId> = triggers.chain([&body.start]).filter_map(entry).collect();
        let mut seen = BTreeSet::new();
        while let Some(node) = todo.pop() {
            let action = &body.nodes[node].action;
            match branches(action) {
                _ if !seen.insert(node) || is_lost(body.nodes[node].place) => {}
                none if none.is_empty() => todo.extend(action.successors()),
                some => {
                    offered.extend(some.iter().filter_map(|it| it.part));
                    todo.extend(some.into_iter().filter_map(entry));
                }
            }
        }
    }
    &all - &offered
}
