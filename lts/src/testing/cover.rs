//! A small suite that takes every transition: transition tours, which greedily go to the nearest that is left.

use std::collections::{BTreeMap, BTreeSet};

use common::Stop;

use super::Step;
use super::tree::{Guide, Oracle, Progress};
use crate::bfs::Bfs;
use crate::{Edge, Kind, Label, Labels, Limits, State, Successors};

/// A tour takes on no further goal once it has this many signals. A longer test would be less likely to reach
/// its end on a system that has choices.
const TOUR_LENGTH: usize = 24;

/// How many states are searched to go on with a tour, or to end it.
const NEARBY: usize = 20_000;

/// Tests, and what they cover.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The steps of each test, and the goals that its intended run covers.
    pub tests: Vec<(Vec<Step>, BTreeSet<u32>)>,
    /// The goals that no test covers.
    pub left: BTreeSet<u32>,
    /// Whether no run reaches those.
    pub is_complete: bool,
    /// Why the search ended early, if it did.
    pub stop: Option<Stop>,
}

/// Tests for those of the [`goals`](Successors::goals) that some run reaches. `tick` is the only label for time.
pub fn cover<'a>(
    system: &'a mut dyn Successors,
    goals: BTreeSet<u32>,
    tick: Option<Label>,
    limits: Limits<'a>,
) -> Coverage {
    let (labels, oracle) = (system.labels().clone(), Oracle::new(system, tick, limits));
    let mut planner = Planner { oracle, labels, left: goals.clone(), has_met_gap: false };
    let mut tests = Vec::new();
    let stop = planner.tours(&mut tests).err();
    // An early test may take nothing that the later ones do not.
    let mut counts = BTreeMap::<u32, usize>::new();
    tests.iter_mut().for_each(|(_, own)| own.retain(|goal| goals.contains(goal)));
    tests.iter().flat_map(|(_, own)| own).for_each(|goal| *counts.entry(*goal).or_default() += 1);
    tests.retain(|(_, own)| {
        let is_needed = own.iter().any(|goal| counts[goal] == 1);
        if !is_needed {
            own.iter().for_each(|&goal| *counts.entry(goal).or_default() -= 1);
        }
        is_needed
    });
    let left: BTreeSet<_> = goals.into_iter().filter(|goal| !counts.contains_key(goal)).collect();
    let is_complete = left.is_empty() || stop.is_none() && !planner.has_met_gap && left == planner.left;
    Coverage { tests, left, is_complete, stop }
}

struct Planner<'a> {
    oracle: Oracle<'a, &'a mut dyn Successors>,
    labels: Labels,
    left: BTreeSet<u32>,
    has_met_gap: bool,
}

/// When a tour may send.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sending {
    Never,
    /// Where the system is quiescent, so that no race decides the outcome.
    IfQuiescent,
    Always,
}

/// What a search looks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    Goal,
    Output,
    Quiescence,
}

/// A run of the specification, from which one test is made.
#[derive(Default)]
struct Tour {
    state: State,
    trace: Vec<Label>,
    goals: BTreeSet<u32>,
    signals: usize,
}

impl Planner<'_> {
    fn tours(&mut self, tests: &mut Vec<(Vec<Step>, BTreeSet<u32>)>) -> Result<(), Stop> {
        for sending in [Sending::IfQuiescent, Sending::Always] {
            loop {
                let mut tour = Tour { state: self.oracle.graph.initial(), ..Tour::default() };
                if !self.extend(&mut tour, Until::Goal, sending, usize::MAX)? {
                    break;
                }
                // Where the path to the first goal is long, short tours would repeat it for every few goals.
                let length = if tour.signals < TOUR_LENGTH { TOUR_LENGTH } else { 2 * tour.signals };
                while tour.signals < length && self.extend(&mut tour, Until::Goal, sending, NEARBY)? {}
                // What the last transition did shows only in what follows it.
                self.extend(&mut tour, Until::Quiescence, Sending::Never, NEARBY)?;
                self.extend(&mut tour, Until::Output, Sending::IfQuiescent, NEARBY)?;
                if self.extend(&mut tour, Until::Quiescence, Sending::Never, NEARBY)? {
                    tour.trace.push(Label::QUIESCENCE);
                }
                let steps = self.oracle.test(&Trace { labels: &self.labels, trace: &tour.trace })?;
                tests.extend(steps.map(|steps| (steps, tour.goals)));
            }
        }
        Ok(())
    }

    /// Adds a shortest path to what is looked for, if one is found among `most` states.
    fn extend(&mut self, tour: &mut Tour, until: Until, sending: Sending, most: usize) -> Result<bool, Stop> {
        let Some(path) = self.search(tour.state, until, sending, most)? else { return Ok(false) };
        for edge in path {
            let (ports, kind) = (self.oracle.ports(), self.labels.kind(edge.label));
            if kind == Kind::Input && ports.is_quiescent(tour.state)? {
                tour.trace.push(Label::QUIESCENCE);
            }
            for goal in ports.graph.system.goals(tour.state, edge) {
                self.left.remove(&goal);
                tour.goals.insert(goal);
            }
            if kind != Kind::Hidden {
                tour.trace.push(edge.label);
            }
            tour.signals += usize::from(matches!(kind, Kind::Input | Kind::Output));
            tour.state = edge.target;
        }
        Ok(true)
    }

    fn search(
        &mut self,
        start: State,
        until: Until,
        sending: Sending,
        most: usize,
    ) -> Result<Option<Vec<Edge>>, Stop> {
        let mut search = Bfs::new(start);
        let path = |search: &Bfs<State>, last: Option<Edge>| {
            let edges = search.path().into_iter().map(|(label, &target)| Edge::new(label, target));
            Ok(Some(edges.chain(last).collect()))
        };
        if until == Until::Goal && self.left.is_empty() {
            return Ok(None);
        }
        while search.taken < most
            && let Some(state) = search.pop()
        {
            self.oracle.limits.poll(search.nodes.len())?;
            let ports = self.oracle.ports();
            let is_quiescent = sending != Sending::Always && ports.is_quiescent(state)?;
            if until == Until::Quiescence && is_quiescent {
                return path(&search, None);
            }
            let may_send = sending == Sending::Always || sending == Sending::IfQuiescent && is_quiescent;
            for &edge in ports.graph.edges(state)?.iter() {
                let kind = self.labels.kind(edge.label);
                self.has_met_gap |= edge.label.is_gap();
                let is_reached = match until {
                    _ if edge.label.is_gap() || kind == Kind::Input && !may_send => continue,
                    Until::Goal => {
                        ports.graph.system.goals(state, edge).iter().any(|it| self.left.contains(it))
                    }
                    _ => until == Until::Output && kind == Kind::Output,
                };
                if is_reached {
                    return path(&search, Some(edge));
                }
                search.push(edge.label, edge.target);
            }
        }
        Ok(None)
    }
}

/// Follows a trace. Outputs that stand together may come in any order.
struct Trace<'a> {
    labels: &'a Labels,
    trace: &'a [Label],
}

impl Guide for Trace<'_> {
    fn is_done(&self, progress: &Progress) -> bool {
        progress.prefix == self.trace.len()
    }

    fn inputs(&self, progress: &Progress) -> Vec<Label> {
        let next = self.trace.get(progress.prefix).copied();
        Vec::from_iter(next.filter(|&label| self.labels.kind(label) == Kind::Input))
    }

    fn after(&self, progress: &Progress, label: Label) -> Option<Progress> {
        let Progress { mut prefix, mut done } = progress.clone();
        let outputs = self.trace[prefix..].iter().take_while(|&&it| self.labels.kind(it) == Kind::Output);
        let mut candidates = prefix..prefix + outputs.count().max(1);
        done.insert(candidates.find(|at| self.trace[*at] == label && !done.contains(at))?);
        while done.remove(&prefix) {
            prefix += 1;
        }
        Some(Progress { prefix, done })
    }
}
