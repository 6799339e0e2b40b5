//! From what a search noticed to its report.

use std::collections::BTreeSet;

use common::{Severity, Stop, Verdict};
use if_ir::{
    BodyId, FindingKind, Model, NodeId, PartId, Place, Process, ProcessId, PropertyKind, Refinement,
    SignalId, Transition,
};

use super::observations::{Explored, Observations, Origin, Witness, WitnessEnd, title};
use super::{Search, Storage};
use crate::reached::{EndlessCall, Reached, branches};
use crate::{Coverage, Finding, Interpreter, PropertyResult, Report, Slot, Step, Trace, Tracer};

/// Deadlocks differ by the SDL states of all instances together, so there can be very many.
const MAX_DEADLOCKS: usize = 20;

/// The report, or else what must be refined before the search is repeated.
/// `path` gives the steps to a state by its number, and then along the edge with some code.
pub(super) fn conclude(
    interpreter: &Interpreter,
    search: &Search,
    explored: Explored,
    mut path: impl FnMut(u64, Option<u64>) -> Vec<Step>,
) -> (Report, Vec<Refinement>) {
    let Explored { observations, states, transitions, depth, is_exhausted, stop, reductions, coverage } =
        explored;
    let system = interpreter.system();
    let is_settled =
        !search.all && observations.has_error(system) || stop.is_some_and(|it| it != Stop::States);
    let refinable = |refinement: &Refinement| system.can_refine(*refinement);
    if !is_settled && observations.refinements.iter().any(refinable) {
        return (Report::default(), observations.refinements.into_iter().collect());
    }
    let mut trace = |witness: &Witness| {
        let then = if let WitnessEnd::Successor(code) = witness.end { Some(code) } else { None };
        tell(interpreter, &path(witness.origin.state, then), witness)
    };
    let is_sampled =
        observations.findings(system).any(|it| it.note.kind.default_severity() == Severity::Bound);
    let is_complete =
        is_exhausted && !observations.has_cut && !is_sampled && system.gaps.is_empty() && coverage.is_none();
    let mut report = Report {
        states,
        transitions,
        depth,
        is_complete,
        is_exhausted,
        stop,
        reductions,
        coverage,
        ..Report::default()
    };
    let (listed, unlisted) = listed(interpreter, &observations, search.all);
    report.unlisted = unlisted;
    report.reached = Some(observations.parts.iter().copied().collect());
    for witness in listed {
        let note = &witness.note;
        report.add(interpreter, note.kind, note.message.clone(), Some(note.place), trace(witness));
    }
    for (at, property) in system.properties.list.iter().enumerate() {
        let is_covered = is_complete && !observations.unevaluable.contains(&at);
        let (verdict, witness) = match (property.kind, observations.decided.get(&at)) {
            (PropertyKind::Invariant, Some(_)) => (Verdict::Fail, None),
            (PropertyKind::Invariant, None) if is_covered => (Verdict::Pass, None),
            (PropertyKind::Reachable, Some(witness)) => (Verdict::Pass, Some(trace(witness))),
            (PropertyKind::Reachable, None) if is_covered => {
                let message = format!("no run reaches {}", title(property));
                report.add(
                    interpreter,
                    FindingKind::Unreachable,
                    message,
                    Some(property.place),
                    Trace::default(),
                );
                (Verdict::Fail, None)
            }
            _ => (Verdict::Inconclusive, None),
        };
        report.properties.push(PropertyResult { verdict, witness });
    }
    if let Some((timer, origin)) = endless_timer(&observations)
        && is_complete
        && (reductions.any() || !search.find_stuck)
    {
        crate::liveness::report_endless_timer(interpreter, timer, path(origin.state, None), &mut report);
    }
    for gap in &system.gaps {
        report.add(
            interpreter,
            FindingKind::Approximate,
            gap.description.clone(),
            Some(gap.place),
            Trace::default(),
        );
    }
    if let Some(coverage) = coverage.filter(|_| !observations.has_error(system)) {
        report.add(
            interpreter,
            FindingKind::Approximate,
            lossy(search.storage, coverage),
            None,
            Trace::default(),
        );
    }
    if let Some(stop) = stop.filter(|_| search.all || !observations.has_error(system)) {
        report.add(
            interpreter,
            FindingKind::Limit,
            stop.message(&format!("after {states} states")),
            None,
            Trace::default(),
        );
    }
    // Slicing keeps the ids of nodes, but makes a mere jump of an action that cannot matter.
    let reached = is_complete.then(|| Reached::of(&system.unsliced, &observations.parts)).flatten();
    let endless = reached.map(|it| it.endless_calls()).unwrap_or_default();
    for EndlessCall { process, lost, procedure, .. } in &endless {
        let process = &interpreter.model.processes[*process].name;
        let message =
            format!("no run of {process} reaches what follows the call of {procedure}, which never returns");
        report.add(interpreter, FindingKind::DeadCode, message, Some(*lost), Trace::default());
    }
    for (process, part) in dead_parts(interpreter.model, &observations, &endless).filter(|_| is_complete) {
        let (process, part) = (&process.name, &process.parts[part]);
        let message = format!("no run of {process} reaches {}", part.description);
        report.add(interpreter, FindingKind::DeadCode, message, Some(part.place), Trace::default());
    }
    report.sort();
    (report, Vec::new())
}

/// The states that [`conclude`] may ask the way to.
pub(super) fn traced_states(
    interpreter: &Interpreter,
    observations: &Observations,
    all: bool,
) -> BTreeSet<u64> {
    let witnesses = listed(interpreter, observations, all).0.into_iter().chain(observations.decided.values());
    let endless = endless_timer(observations).map(|(_, origin)| origin);
    witnesses.map(|it| it.origin).chain(endless).map(|origin| origin.state).collect()
}

/// The nearest timer that is set and ends nowhere.
fn endless_timer(observations: &Observations) -> Option<((Slot, SignalId), Origin)> {
    let endless =
        observations.set_timers.iter().filter(|(timer, _)| !observations.ended_timers.contains(timer));
    endless.min_by_key(|(_, origin)| origin.depth).map(|(timer, origin)| (*timer, *origin))
}

impl Report {
    pub(crate) fn add(
        &mut self,
        interpreter: &Interpreter,
        kind: FindingKind,
        message: String,
        place: Option<if_ir::Place>,
        trace: Trace,
    ) {
        let severity = interpreter.system().options.severity(kind);
        self.findings.push(Finding::new(kind, severity, message, place, trace));
    }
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

/// The witnesses to report, and how many deadlocks are left out. Without `all`, one error of each kind is enough.
fn listed<'a>(
    interpreter: &'a Interpreter,
    observations: &'a Observations,
    all: bool,
) -> (Vec<&'a Witness>, usize) {
    let system = interpreter.system();
    let mut witnesses: Vec<&Witness> = observations.findings(system).collect();
    witnesses.retain(|it| !it.note.refinement.is_some_and(|refinement| system.can_refine(refinement)));
    witnesses.sort_by_key(|it| (it.length(), &it.note));
    let (mut kinds, mut deadlocks) = (BTreeSet::new(), 0_usize);
    witnesses.retain(|it| {
        let kind = it.note.kind;
        let is_repeated = !kinds.insert(kind) && !all && kind != FindingKind::Invariant;
        if is_repeated && system.options.severity(kind) == Severity::Error {
            return false;
        }
        deadlocks += usize::from(kind == FindingKind::Deadlock);
        kind != FindingKind::Deadlock || deadlocks <= MAX_DEADLOCKS
    });
    (witnesses, deadlocks.saturating_sub(MAX_DEADLOCKS))
}

fn tell(interpreter: &Interpreter, path: &[Step], witness: &Witness) -> Trace {
    let mut tracer = Tracer::new(interpreter);
    let mut steps: Vec<_> = path.iter().map(|step| tracer.take(step)).collect();
    if witness.end == WitnessEnd::Step {
        let moves = interpreter.moves(tracer.state());
        steps.extend(
            moves.steps.iter().find(|it| it.log.notes.contains(&witness.note)).map(|it| tracer.take(it)),
        );
    }
    Trace { steps, loop_start: None }
}

/// The parts that no run reaches, without those that lie within another such part.
fn dead_parts<'a>(
    model: &'a Model,
    observations: &'a Observations,
    endless: &'a [EndlessCall],
) -> impl Iterator<Item = (&'a Process, PartId)> {
    ProcessId::each(&model.processes).flat_map(move |(id, process)| {
        let is_dead = |part: &PartId| !observations.parts.contains(&(id, *part));
        let is_lost = |place| endless.iter().any(|it| (it.process, it.lost) == (id, place));
        let nested = nested_parts(process, &is_dead, &is_lost);
        let parts = PartId::each(&process.parts).map(|(part, _)| part);
        parts
            .filter(|part| is_dead(part) && !nested.contains(part))
            .map(|part| (process, part))
            .collect::<Vec<_>>()
    })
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
