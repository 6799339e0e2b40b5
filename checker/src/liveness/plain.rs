//! The slow, obvious searches that the fast ones are tested against: whole states, every edge stored, and the definitions as they stand.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use common::{Progress, Stop};
use if_ir::{FindingKind, SignalId, Value};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use super::claim::{Claim, Counterexample, Outcome, Valuation};
use super::stuck::{Activity, frozen, is_inexact, listed, stuck, transition_of};
use super::terminal::TerminalFindings;
use crate::{Actor, Interpreter, Note, Search, Slot, State, Step};

/// Who must not be kept waiting for ever.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Obligation {
    Of(Actor),
    Timer(Slot, SignalId, Vec<Value>),
    Queue((Slot, SignalId)),
}

/// Whether a cycle is fair, given the source of each of its steps.
pub(super) fn is_fair(interpreter: &Interpreter, cycle: &[(&State, &Step)]) -> bool {
    let ticks = cycle.iter().any(|(_, step)| step.id.actor == Actor::Time);
    is_weakly_fair(interpreter, cycle)
        && (ticks || !cycle.iter().any(|(state, _)| can_tick(interpreter, state)))
}

fn can_tick(interpreter: &Interpreter, state: &State) -> bool {
    let steps = interpreter.moves(state).steps;
    steps.iter().all(|step| step.optional) && steps.iter().any(|step| step.id.actor == Actor::Time)
}

fn is_weakly_fair(interpreter: &Interpreter, cycle: &[(&State, &Step)]) -> bool {
    let waiting = cycle.iter().map(|(state, step)| &due(interpreter, state) - &served(step));
    waiting.reduce(|a, b| &a & &b).is_none_or(|starved| starved.is_empty())
}

fn due(interpreter: &Interpreter, state: &State) -> BTreeSet<Obligation> {
    let mut obligations = BTreeSet::new();
    for step in interpreter.moves(state).steps {
        let is_owed = !step.optional || step.target.is_none() || interpreter.may_be_late_in_queue();
        obligations.extend(step.log.queue.filter(|_| is_owed).map(Obligation::Queue));
        match step.id.actor {
            Actor::Instance(_) if step.optional => {}
            Actor::Instance(_) | Actor::Channel(_) => _ = obligations.insert(Obligation::Of(step.id.actor)),
            Actor::Timer(slot, signal) => {
                let timers = state.instances[slot].iter().flat_map(|owner| &owner.timers);
                let due = timers.filter(|it| it.signal == signal && it.remaining == Some(0.into()));
                obligations.extend(due.map(|it| Obligation::Timer(slot, signal, it.arguments.clone())));
            }
            _ => {}
        }
    }
    obligations
}

fn served(step: &Step) -> BTreeSet<Obligation> {
    let actor =
        if let Actor::Spontaneous(slot) = step.id.actor { Actor::Instance(slot) } else { step.id.actor };
    let ended = step.log.timers.iter().filter(|it| !it.is_set);
    let timers = ended.map(|it| Obligation::Timer(it.slot, it.signal, it.arguments.clone()));
    timers.chain([Obligation::Of(actor)]).chain(step.log.queue.map(Obligation::Queue)).collect()
}

struct Label {
    /// `None` where the system stays.
    step: Option<Step>,
    /// The acceptance conditions that the automaton leaves unsatisfied.
    marks: u64,
}

/// Nodes are numbered breadth-first.
struct Explored<N> {
    graph: DiGraph<N, Label>,
    stop: Option<Stop>,
}

impl<N: Clone + Eq + Hash> Explored<N> {
    fn new(search: &Search, first: N, mut edges: impl FnMut(NodeIndex, &N) -> Vec<(N, Label)>) -> Self {
        let mut graph = DiGraph::new();
        let mut numbers = FxHashMap::from_iter([(first.clone(), graph.add_node(first))]);
        let (mut next, mut stop) = (0, None);
        while next < graph.node_count() && stop.is_none() {
            let source = NodeIndex::new(next);
            for (target, label) in edges(source, &graph[source]) {
                let target = *numbers.entry(target).or_insert_with_key(|it| graph.add_node(it.clone()));
                graph.add_edge(source, target, label);
            }
            next += 1;
            let states = graph.node_count() as u64;
            let is_full = search.max_states.is_some_and(|most| states > most);
            let progress = Progress { states, ..Progress::default() };
            stop = search.budget.poll(&progress).or(is_full.then_some(Stop::States));
        }
        Self { graph, stop }
    }

    /// The edges within each strongly connected component of the nodes that are `kept`, if it has any.
    fn components(&self, kept: impl Fn(NodeIndex) -> bool) -> Vec<Vec<EdgeIndex>> {
        let part = self.graph.filter_map(|node, _| kept(node).then_some(node), |_, _| Some(()));
        let inner = |component: Vec<NodeIndex>| {
            let members: BTreeSet<NodeIndex> = component.into_iter().map(|it| part[it]).collect();
            let edges = members.iter().flat_map(|node| self.graph.edges(*node));
            edges.filter(|edge| members.contains(&edge.target())).map(|edge| edge.id()).collect::<Vec<_>>()
        };
        let mut all: Vec<_> =
            kosaraju_scc(&part).into_iter().map(inner).filter(|it| !it.is_empty()).collect();
        all.sort_by_key(|edges| self.source(edges[0]));
        all
    }

    fn source(&self, edge: EdgeIndex) -> NodeIndex {
        self.graph.raw_edges()[edge.index()].source()
    }

    fn target(&self, edge: EdgeIndex) -> NodeIndex {
        self.graph.raw_edges()[edge.index()].target()
    }

    fn path(&self, from: NodeIndex, to: NodeIndex, within: impl Fn(NodeIndex) -> bool) -> Vec<EdgeIndex> {
        let (mut parents, mut queue) = (FxHashMap::default(), VecDeque::from([from]));
        while let Some(node) = queue.pop_front().filter(|node| *node != to) {
            for edge in self.graph.edges(node).filter(|it| it.target() != from && within(it.target())) {
                parents.entry(edge.target()).or_insert_with(|| {
                    queue.push_back(edge.target());
                    edge.id()
                });
            }
        }
        let back = std::iter::successors(parents.get(&to), |edge| parents.get(&self.source(**edge)));
        let mut path: Vec<_> = back.copied().collect();
        path.reverse();
        path
    }

    fn steps(&self, edges: &[EdgeIndex]) -> Vec<Step> {
        edges.iter().filter_map(|edge| self.graph[*edge].step.clone()).collect()
    }

    fn steps_to(&self, node: NodeIndex) -> Vec<Step> {
        self.steps(&self.path(NodeIndex::new(0), node, |_| true))
    }
}

/// A node of the product.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Visit {
    state: State,
    /// The state of the automaton, once it has read that of the system.
    read: Option<u32>,
    /// Whether the run stays here for good.
    stays: bool,
}

/// The plain form of [`super::emptiness::search`].
pub(super) fn search(interpreter: &Interpreter, search: &Search, claim: Claim) -> Outcome {
    let mut outcome = Outcome { is_partial: !interpreter.system.gaps.is_empty(), ..Outcome::default() };
    let mut atom_error = None;
    let first = Visit { state: interpreter.initial(), read: None, stays: false };
    let product = Explored::new(search, first, |node, Visit { state, read, stays }| {
        let moves = if read.is_some() && !stays { interpreter.moves(state) } else { Default::default() };
        for note in moves.steps.iter().flat_map(|step| &step.log.notes).chain(&moves.notes) {
            outcome.is_partial |= note.kind.default_severity() == common::Severity::Bound;
            outcome.refinements.extend(note.refinement);
        }
        outcome.is_partial |= moves.steps.iter().any(|step| step.target.is_none());
        let may_stay =
            read.is_none() || moves.may_stay(interpreter, claim.expects_inputs) && claim.counts_ended_runs;
        let steps = moves.steps.into_iter().filter_map(|step| Some((step.target.clone()?, Some(step))));
        let mut edges = Vec::new();
        for (target, step) in steps.chain(may_stay.then(|| (state.clone(), None))) {
            let events = step.as_ref().map_or(0, |step| step.log.events);
            for transition in &claim.automaton.states[read.unwrap_or(0) as usize] {
                let atom = |id| interpreter.atom(id, &target, events, claim.place);
                match Valuation::default().admits(&claim, transition, atom) {
                    Ok(true) => {
                        let stays = read.is_some() && step.is_none();
                        let visit = Visit { state: target.clone(), read: Some(transition.target), stays };
                        edges.push((visit, Label { step: step.clone(), marks: transition.postponed }));
                    }
                    Ok(false) => {}
                    Err(note) => {
                        outcome.refinements.extend(note.refinement);
                        atom_error.get_or_insert((*note, node, step.clone()));
                    }
                }
            }
        }
        edges
    });
    let atom_error =
        atom_error.map(|(note, node, step)| (note, product.steps_to(node).into_iter().chain(step).collect()));
    let is_bad_prefix =
        |node: &NodeIndex| product.graph[*node].read.is_some_and(|state| claim.is_bad_prefix(state));
    let run = run(interpreter, &product, claim).or_else(|| {
        let steps = product.steps_to(product.graph.node_indices().find(is_bad_prefix)?);
        Some(Counterexample { loop_start: steps.len(), steps })
    });
    let stop = product.stop.filter(|_| run.is_none());
    Outcome { run, stop, is_exhausted: product.stop.is_none(), atom_error, ..outcome }
}

fn run(interpreter: &Interpreter, product: &Explored<Visit>, claim: Claim) -> Option<Counterexample> {
    let graph = &product.graph;
    let is_good = |edges: &[EdgeIndex]| {
        let steps =
            edges.iter().filter_map(|&it| Some((&graph[product.source(it)].state, graph[it].step.as_ref()?)));
        edges.iter().map(|it| graph[*it].marks).reduce(|a, b| a & b) == Some(0)
            && (!claim.is_fair || is_fair(interpreter, &steps.collect::<Vec<_>>()))
    };
    let timeless = product.components(|node| !can_tick(interpreter, &graph[node].state));
    let component = product.components(|_| true).into_iter().chain(timeless).find(|edges| is_good(edges))?;
    let members: BTreeSet<NodeIndex> = component.iter().map(|edge| product.source(*edge)).collect();
    let (entry, within) = (*members.first()?, |node| members.contains(&node));
    // The cycle through all edges is good, so the cycle through the first few is in the end.
    let cycles = (0..usize::BITS).map(|doubling| {
        let round = |&edge: &EdgeIndex| {
            let there = product.path(entry, product.source(edge), within);
            let back = product.path(product.target(edge), entry, within);
            [there, vec![edge], back].concat()
        };
        component.iter().take(1 << doubling).flat_map(round).collect::<Vec<_>>()
    });
    let (cycle, stem) = (cycles.into_iter().find(|cycle| is_good(cycle))?, product.steps_to(entry));
    let loop_start = stem.len();
    Some(Counterexample::new(interpreter, [stem, product.steps(&cycle)].concat(), loop_start))
}

/// The plain form of [`super::terminal::search`].
pub(super) fn terminal(interpreter: &Interpreter, search: &Search) -> TerminalFindings {
    let all = Explored::new(search, interpreter.initial(), |_, state| {
        let steps = interpreter.moves(state).steps.into_iter();
        steps.filter_map(|step| Some((step.target.clone()?, Label { step: Some(step), marks: 0 }))).collect()
    });
    if all.stop.is_some() {
        return TerminalFindings { stop: all.stop, ..TerminalFindings::default() };
    }
    let mut findings: Vec<(Note, Vec<Step>)> = Vec::new();
    for edges in all.components(|_| true) {
        let members: BTreeSet<NodeIndex> = edges.iter().map(|edge| all.source(*edge)).collect();
        let states: Vec<&State> = members.iter().map(|node| &all.graph[*node]).collect();
        let moves: Vec<Vec<Step>> = states.iter().map(|state| interpreter.moves(state).steps).collect();
        let steps: Vec<&Step> = moves.iter().flatten().collect();
        if steps.len() > edges.len() || steps.iter().any(|step| is_inexact(&step.log)) {
            continue;
        }
        let is_busy = moves.iter().all(|steps| steps.iter().any(|step| !step.optional));
        let (first, slots) = (all.source(edges[0]), 0..interpreter.slot_count());
        let activities: Vec<_> = slots.map(|slot| activity(interpreter, slot, &states, &steps)).collect();
        let frozen = states.iter().filter(|_| is_busy).find_map(|it| frozen(interpreter, it));
        let stuck =
            stuck(interpreter, &all.graph[first], &activities).filter(|_| interpreter.system.gaps.is_empty());
        let Some(note) = frozen.or(stuck) else { continue };
        let count = |kind: FindingKind| findings.iter().filter(|(it, _)| it.kind == kind).count();
        if count(note.kind) < listed(search) && findings.iter().all(|(it, _)| *it != note) {
            findings.push((note, all.steps_to(first)));
        }
    }
    TerminalFindings { findings, ..TerminalFindings::default() }
}

/// What the instance in `slot` does, in a terminal component with these states and steps.
fn activity<'a>(
    interpreter: &'a Interpreter,
    slot: Slot,
    states: &[&'a State],
    steps: &[&Step],
) -> Activity<'a> {
    if steps.iter().all(|step| transition_of(step.id.actor, &step.log) != Some(slot)) {
        return Activity::Idle;
    }
    let is_held = |signal: &SignalId| {
        states.iter().all(|state| state.queues[slot].iter().any(|it| it.signal == *signal))
            && steps.iter().all(|it| (it.id.actor, it.log.taken) != (Actor::Instance(slot), Some(*signal)))
    };
    let signals: BTreeSet<_> = states[0].queues[slot].iter().map(|it| it.signal).filter(is_held).collect();
    let tables = || states.iter().filter_map(|state| interpreter.live_instance(state, slot)?.table());
    if signals.is_empty() || tables().any(|it| interpreter.system.is_end_state(interpreter.owner(slot), it)) {
        return Activity::Free;
    }
    Activity::Holds { signals, states: tables().map(|it| (it.place, &it.name[..])).collect() }
}
