//! `stuck` and `frozen-time`: what goes on for ever in the components that no step leaves.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use if_ir::{FindingKind, Place, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use super::STUCK_STATES;
use super::debt::Debt;
use super::graph::{Arrow, Graph, Node, START};
use super::scc::{Component, Sccs};
use super::space::{Space, with_space};
use crate::interpreter::select::waiting_inputs;
use crate::reduction::{PartialOrder, Pruner};
use crate::store::Components;
use crate::{Actor, Interpreter, Log, Note, Search, Slot, State, Step, Stop};

/// Owed by the steps of a state that is not quiet.
const BUSY: usize = 0;
/// Owed by the steps of a state if none of them is cut, and none stands for values that were left out.
const EXACT: usize = 1;
/// From here on, for each slot: owed by the steps that are no transition of its instance.
const FIRST_SLOT: usize = 2;

/// How many findings of one kind are listed under [`Search::all`].
const MAX_LISTED: usize = 20;

/// Each finding, with a way into its component.
type Findings = Vec<(Note, Vec<Step>)>;

/// The findings, each with a shortest way unless only the reduced graph is small enough. `Stop::States` if none is.
///
/// A stubborn set leaves every step reachable, so the reduced graph has such a component only if the whole one has.
/// It may lack one only where the environment is shut out: a step that comes sooner can start its burst anew.
pub(super) fn search(interpreter: &Interpreter, search: &Search, is_reduced: bool) -> Result<Findings, Stop> {
    let Some(order) = is_reduced.then(|| PartialOrder::new(interpreter)).flatten() else {
        return Ok(examine(interpreter, search, None)?.0);
    };
    match examine(interpreter, search, Some(&order))? {
        (findings, false) if findings.is_empty() => Ok(findings),
        (findings, _) => match examine(interpreter, search, None) {
            Err(Stop::States) if !findings.is_empty() => Ok(findings),
            whole => Ok(whole?.0),
        },
    }
}

/// Also tells whether a reduced graph has a cycle on which an environment with bursts could be shut out.
fn examine(
    interpreter: &Interpreter,
    search: &Search,
    order: Option<&PartialOrder>,
) -> Result<(Findings, bool), Stop> {
    with_space(interpreter, search.monitor, |space| {
        let all = (0..FIRST_SLOT + interpreter.slot_count()).collect();
        let pruner = order.map(|order| Pruner::new(order, space.components));
        let (mut graph, mut found) = (Bare { space, pruner, all }, BTreeMap::<Note, Vec<Node>>::new());
        let most = if search.find_stuck { usize::MAX } else { STUCK_STATES as usize };
        Sccs::default().run(
            &mut graph,
            (START, most),
            |_| true,
            |graph, component| {
                if component.is_whole
                    && !component.has_exit
                    && let Some(note) = graph.judge(&component)
                {
                    found.entry(note).or_default().extend(component.members);
                }
                ControlFlow::<()>::Continue(())
            },
        )?;
        let has_bursts = interpreter.holds_back() && interpreter.system.offers.iter().any(Option::is_some);
        let may_shut_out =
            order.is_some_and(|it| has_bursts && !it.comes_to_rest()) && graph.has_busy_cycle()?;
        let mut findings = Vec::new();
        for kind in [FindingKind::Stuck, FindingKind::FrozenTime] {
            let of_kind = found.iter().filter(|(note, _)| note.kind == kind);
            let mut goals: FxHashMap<Node, &Note> =
                of_kind.flat_map(|(note, members)| members.iter().map(move |node| (*node, note))).collect();
            for _ in 0..listed(search) {
                if goals.is_empty() {
                    break;
                }
                let walk = graph.reach(|_| true, |node| goals.contains_key(&node))?.unwrap_or_default();
                let note = goals[&walk.last().map_or(START, |arrow| arrow.target)];
                goals.retain(|_, other| *other != note);
                findings.push((note.clone(), graph.route(&walk)?));
            }
        }
        Ok((findings, may_shut_out))
    })
}

/// How many findings of one kind to list.
pub(super) fn listed(search: &Search) -> usize {
    if search.all { MAX_LISTED } else { 1 }
}

/// The states of the system, without an automaton.
struct Bare<'a> {
    space: Space<'a>,
    pruner: Option<Pruner<'a>>,
    all: Debt,
}

impl Graph for Bare<'_> {
    #[inline]
    fn arrows(&mut self, node: Node, out: &mut Vec<Arrow>) -> Result<(), Stop> {
        self.expand(node)?;
        let (successors, mut due) = (&self.space.successors, self.all.clone());
        if successors.is_quiet {
            due.pay(BUSY);
        }
        if !successors.cuts.is_empty() {
            due.pay(EXACT);
        }
        out.clear();
        for (position, edge) in (0..).zip(&successors.edges) {
            let (log, mut debt) = (self.space.engine.log(edge), due.clone());
            transition_of(edge.actor, log).into_iter().for_each(|slot| debt.pay(FIRST_SLOT + slot));
            if is_inexact(log) {
                debt.pay(EXACT);
            }
            out.push(Arrow { target: 0, position, debt });
        }
        self.space.resolve(node, out, 1)
    }

    fn size(&self) -> usize {
        self.space.size()
    }
}

impl Bare<'_> {
    #[inline]
    fn expand(&mut self, node: Node) -> Result<(), Stop> {
        self.space.load(node);
        let choice =
            self.pruner.as_mut().and_then(|it| it.choose(&mut self.space.engine, &self.space.source));
        self.space.expand_only(choice.map(|it| it.units))
    }

    /// The steps of a walk from the first state.
    fn route(&mut self, walk: &[Arrow]) -> Result<Vec<Step>, Stop> {
        let (mut steps, mut node) = (Vec::new(), START);
        for arrow in walk {
            self.expand(std::mem::replace(&mut node, arrow.target))?;
            let Space { engine, source, successors, .. } = &mut self.space;
            steps.extend(engine.take(source, successors, &successors.edges[arrow.position as usize]));
        }
        Ok(steps)
    }

    /// Whether some cycle among the nodes so far has no quiet state.
    fn has_busy_cycle(&mut self) -> Result<bool, Stop> {
        let mut sccs = Sccs::default();
        for node in 0..self.size() as Node {
            if sccs
                .run(self, (node, usize::MAX), |it| it.debt.has(BUSY), |_, _| ControlFlow::Break(()))?
                .is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn judge(&mut self, Component { members, debt, .. }: &Component) -> Option<Note> {
        if !debt.has(EXACT) {
            return None;
        }
        debt.has(BUSY).then(|| self.frozen(members)).flatten().or_else(|| {
            debt.first_from(FIRST_SLOT)?;
            self.space.load(members[0]);
            let state = self.space.components.state(&self.space.source);
            stuck(self.space.interpreter, &state, |slot| debt.has(FIRST_SLOT + slot))
        })
    }

    fn frozen(&mut self, members: &[Node]) -> Option<Note> {
        let Space { interpreter, components, .. } = self.space;
        if !interpreter.system.has_time() && interpreter.system.offers.iter().all(Option::is_none) {
            return None;
        }
        // Each instance with its port tells on its own, so few states need to be looked at whole.
        let mut seen = FxHashSet::default();
        members.iter().find_map(|&node| {
            self.space.load(node);
            let source = &self.space.source;
            let part =
                |slot| (slot, source[Components::of_instance(slot)], source[components.of_queue(slot)]);
            let news = (0..interpreter.slot_count()).filter(|&slot| seen.insert(part(slot))).count();
            (news > 0).then(|| frozen(interpreter, &components.state(source)))?
        })
    }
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

/// The finding for the live instances that are `is_idle` for ever from `state` on, unless they may be.
/// An instance that takes no transition stays the same one, in the same SDL state.
pub(super) fn stuck(
    interpreter: &Interpreter,
    state: &State,
    is_idle: impl Fn(Slot) -> bool,
) -> Option<Note> {
    // What the options leave out might set them going.
    if !interpreter.system.gaps.is_empty() {
        return None;
    }
    let mut idle = state.clone();
    (0..interpreter.slot_count()).filter(|&slot| !is_idle(slot)).for_each(|slot| idle.instances[slot] = None);
    let (place, blocked) = interpreter.blocked(&idle)?;
    Some(Note::distinct(FindingKind::Stuck, place, format!("the system runs on, but {blocked} for ever")))
}

/// The finding for a state after which the system is never quiet, if something there waits for that.
pub(super) fn frozen(interpreter: &Interpreter, state: &State) -> Option<Note> {
    let signals = &interpreter.model.signals;
    let live = || (0..interpreter.slot_count()).filter_map(|slot| interpreter.resting(state, slot));
    let timer = live().find_map(|it| {
        let running =
            it.instance.timers.iter().find(|timer| timer.remaining.is_some_and(|left| left > 0.into()))?;
        let (timer, owner) = (&signals[running.signal], &interpreter.process(it.slot).name);
        Some((timer.place, format!("time stands still while the timer {} of {owner} runs", timer.name)))
    });
    let clock = || {
        let outlook = |it: &_| interpreter.instance_outlook(it);
        let waiting = live().find(|it| outlook(it).watching && outlook(it).ageing)?;
        let name = &interpreter.process(waiting.slot).name;
        Some((waiting.table()?.place, format!("time stands still while {name} waits on NOW")))
    };
    let input = || {
        live().filter(|_| !interpreter.may_send(state.globals.burst) && interpreter.may_send(0)).find_map(
            |it| {
                let is_free =
                    |signal: &_| waiting_inputs(&state.queues[it.slot]).all(|other| other != *signal);
                let signal = &signals[interpreter.offered(&it).find(is_free)?];
                let name = &interpreter.process(it.slot).name;
                Some((signal.place, format!("the environment cannot send {} to {name}", signal.name)))
            },
        )
    };
    let (place, what): (Place, String) = timer.or_else(clock).or_else(input)?;
    Some(Note::distinct(
        FindingKind::FrozenTime,
        place,
        format!("the system is never quiet again, so {what}"),
    ))
}
