//! What `stuck` and `frozen-time` say of a terminal component, for the fast search and the plain one.

use std::collections::BTreeSet;

use common::Severity;
use if_ir::{FindingKind, OnFull, Place, ProcessId, SignalId, System};

use crate::interpreter::select::waiting_inputs;
use crate::{Actor, Burst, Interpreter, Log, Note, Search, Slot, State};

/// How many findings of one kind are listed under [`Search::all`].
const MAX_LISTED: usize = 20;

/// How many findings of one kind to list.
pub(super) fn listed(search: &Search) -> usize {
    if search.all { MAX_LISTED } else { 1 }
}

/// Whether an instance can wait outside its end states. What the options leave out might set it going again.
pub(super) fn may_be_stuck(system: &System) -> bool {
    let model = &system.model;
    let may_wait_within_transition = system.options.on_full == OnFull::Block || !model.invoked().is_empty();
    let mut processes = ProcessId::each(&model.processes);
    system.gaps.is_empty()
        && (may_wait_within_transition
            || processes.any(|(id, process)| process.states().any(|it| !system.is_end_state(id, it))))
}

/// Whether anything can wait for a quiet state.
pub(super) fn may_freeze(system: &System) -> bool {
    system.has_time() || system.offers.iter().any(Option::is_some)
}

/// The instance of which a step is a transition.
#[inline]
pub(super) fn transition_of(actor: Actor, log: &Log) -> Option<Slot> {
    match actor {
        Actor::Instance(slot) | Actor::Spontaneous(slot) if !log.is_discard => Some(slot),
        _ => None,
    }
}

/// Whether a step stands for others that were not tried, which might leave the component.
#[inline]
pub(super) fn is_inexact(log: &Log) -> bool {
    log.notes.iter().any(|note| note.kind.default_severity() == Severity::Bound)
}

/// What an instance does in a terminal component.
pub(super) enum Activity<'a> {
    /// It takes no transition, so it stays the same one, in the same SDL state.
    Idle,
    /// It takes transitions, but is never in an end state. Its port always holds these signals, and it takes none of them.
    Holds { signals: BTreeSet<SignalId>, states: BTreeSet<(Place, &'a str)> },
    /// Neither.
    Free,
}

/// The finding for a terminal component in which the instances of `state` have these `activities`, by slot.
pub(super) fn stuck(interpreter: &Interpreter, state: &State, activities: &[Activity]) -> Option<Note> {
    let (mut idle, mut holders) = (state.clone(), BTreeSet::new());
    for (slot, activity) in activities.iter().enumerate().filter(|(_, it)| !matches!(it, Activity::Idle)) {
        idle.instances[slot] = None;
        let Activity::Holds { signals, states } = activity else { continue };
        let process = interpreter.process(slot);
        let signals: Vec<_> = signals.iter().map(|it| &interpreter.model.signals[*it].name[..]).collect();
        let names: Vec<_> = states.iter().map(|(_, name)| *name).collect();
        let (place, within) = match states.first() {
            Some((place, _)) => (*place, names.join(" or ")),
            None => (process.place, "a transition".to_owned()),
        };
        holders.insert((place, format!("{} holds {} in {within}", process.name, signals.join(" and "))));
    }
    let (places, waits): (Vec<_>, Vec<_>) = interpreter.blocked(&idle).into_iter().chain(holders).unzip();
    let message = format!("the system runs on, but {} for ever", waits.join(", "));
    Some(Note::distinct(FindingKind::Stuck, *places.first()?, message))
}

/// The finding for a state after which the system is never quiet, if something there waits for that.
pub(super) fn frozen(interpreter: &Interpreter, state: &State) -> Option<Note> {
    let signals = &interpreter.model.signals;
    let live = || (0..interpreter.slot_count()).filter_map(|slot| interpreter.live_instance(state, slot));
    let timer = live().find_map(|it| {
        let running = it.instance.timers.iter().find(|timer| timer.remaining > Some(0.into()))?;
        let (timer, owner) = (&signals[running.signal], &interpreter.process(it.slot).name);
        Some((timer.place, format!("time stands still while the timer {} of {owner} runs", timer.name)))
    });
    let clock = || {
        let timing = |it: &_| interpreter.instance_timing(it);
        let waiting = live().find(|it| timing(it).watching && timing(it).ageing)?;
        let name = &interpreter.process(waiting.slot).name;
        Some((waiting.table()?.place, format!("time stands still while {name} waits on NOW")))
    };
    let is_shut_out = !interpreter.may_send(state.globals.burst) && interpreter.may_send(Burst::default());
    let input = || {
        live().filter(|_| is_shut_out).find_map(|it| {
            let is_free = |signal: &_| waiting_inputs(&state.queues[it.slot]).all(|other| other != *signal);
            let signal = &signals[interpreter.offered(&it).find(is_free)?];
            let name = &interpreter.process(it.slot).name;
            Some((signal.place, format!("the environment cannot send {} to {name}", signal.name)))
        })
    };
    let (place, what): (Place, String) = timer.or_else(clock).or_else(input)?;
    let message = format!("the system is never quiet again, so {what}");
    Some(Note::distinct(FindingKind::FrozenTime, place, message))
}
