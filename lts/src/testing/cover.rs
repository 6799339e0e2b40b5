//! A small suite that takes every transition: greedy tours, each to the nearest transition that is left.

use std::collections::BTreeSet;

use common::Stop;
use rustc_hash::FxHashSet;

use super::Step;
use super::tree::{Guide, Oracle};
use crate::{Edge, Kind, Label, Labels, Limits, State, Successors};

/// A tour takes on no further goal once it has this many signals. A longer test would be less likely to reach
/// its end on a system that has choices.
const TOUR_LENGTH: usize = 24;

/// How many states are searched to go on with a tour, or to end it.
const NEARBY: usize = 20_000;

/// Tests, and what they cover.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// The steps of each test, and the goals that the run which it aims at covers.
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
    let mut counts = std::collections::BTreeMap::<u32, usize>::new();
    tests.iter_mut().for_each(|(_, own)| own.retain(|goal| goals.contains(goal)));
    tests.iter().flat_map(|it| &it.1).for_each(|goal| *counts.entry(*goal).or_default() += 1);
    tests.retain(|(_, own)| {
        let is_needed = own.iter().any(|goal| counts[goal] == 1);
        own.iter().filter(|_| !is_needed).for_each(|goal| _ = counts.entry(*goal).and_modify(|it| *it -= 1));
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
    Calmly,
    Always,
}

/// Where a search ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Goal,
    Output,
    Quiescence,
}

struct Tour {
    state: State,
    trace: Vec<Label>,
    goals: BTreeSet<u32>,
    signals: usize,
}

impl Planner<'_> {
    fn tours(&mut self, tests: &mut Vec<(Vec<Step>, BTreeSet<u32>)>) -> Result<(), Stop> {
        for sending in [Sending::Calmly, Sending::Always] {
            loop {
                let mut tour = Tour {
                    state: self.oracle.graph.initial(),
                    trace: Vec::new(),
                    goals: BTreeSet::new(),
                    signals: 0,
                };
                if !self.extend(&mut tour, Aim::Goal, sending, usize::MAX)? {
                    break;
                }
                // Where the way to the first goal is long, short tours would repeat it for every few goals.
                let length = if tour.signals < TOUR_LENGTH { TOUR_LENGTH } else { 2 * tour.signals };
                while tour.signals < length && self.extend(&mut tour, Aim::Goal, sending, NEARBY)? {}
                // What the last transition did shows only in what follows it.
                self.extend(&mut tour, Aim::Quiescence, Sending::Never, NEARBY)?;
                self.extend(&mut tour, Aim::Output, Sending::Calmly, NEARBY)?;
                if self.extend(&mut tour, Aim::Quiescence, Sending::Never, NEARBY)? {
                    tour.trace.push(Label::QUIESCENCE);
                }
                let steps = self.oracle.test(&Trace { labels: &self.labels, trace: &tour.trace })?;
                tests.extend(steps.map(|steps| (steps, tour.goals)));
            }
        }
        Ok(())
    }

    /// Adds a shortest way to `aim`, if one is found among this many states.
    fn extend(&mut self, tour: &mut Tour, aim: Aim, sending: Sending, most: usize) -> Result<bool, Stop> {
        let Some(path) = self.search(tour.state, aim, sending, most)? else { return Ok(false) };
        for edge in path {
            let (ports, kind) = (self.oracle.ports(), self.labels.kind(edge.label));
            if kind == Kind::Input && ports.is_quiescent(tour.state)? {
                tour.trace.push(Label::QUIESCENCE);
            }
            for goal in ports.graph.system.goals(tour.state, edge) {
                self.left.remove(&goal);
                tour.goals.insert(goal);
            }
            tour.trace.extend((kind != Kind::Hidden).then_some(edge.label));
            tour.signals += usize::from(matches!(kind, Kind::Input | Kind::Output));
            tour.state = edge.target;
        }
        Ok(true)
    }

    fn search(
        &mut self,
        start: State,
        aim: Aim,
        sending: Sending,
        most: usize,
    ) -> Result<Option<Vec<Edge>>, Stop> {
        let (mut found, mut seen) =
            (vec![(Edge::new(Label::HIDDEN, start), 0)], FxHashSet::from_iter([start]));
        let path = |found: &[(Edge, usize)], last: usize| {
            let way = std::iter::successors(Some(last), |at| Some(found[*at].1)).take_while(|at| *at > 0);
            Some(way.map(|at| found[at].0).collect::<Vec<_>>().into_iter().rev().collect())
        };
        let mut next = 0;
        while next < found.len().min(most) && !(aim == Aim::Goal && self.left.is_empty()) {
            self.oracle.limits.poll(found.len())?;
            let (state, ports) = (found[next].0.target, self.oracle.ports());
            let is_quiescent = sending != Sending::Always && ports.is_quiescent(state)?;
            if aim == Aim::Quiescence && is_quiescent {
                return Ok(path(&found, next));
            }
            let may_send = sending == Sending::Always || sending == Sending::Calmly && is_quiescent;
            for &edge in ports.graph.edges(state)?.iter() {
                let kind = self.labels.kind(edge.label);
                self.has_met_gap |= edge.label.is_gap();
                let is_reached = match aim {
                    _ if edge.label.is_gap() || kind == Kind::Input && !may_send => continue,
                    Aim::Goal => {
                        ports.graph.system.goals(state, edge).iter().any(|it| self.left.contains(it))
                    }
                    _ => aim == Aim::Output && kind == Kind::Output,
                };
                found.extend((is_reached || seen.insert(edge.target)).then_some((edge, next)));
                if is_reached {
                    return Ok(path(&found, found.len() - 1));
                }
            }
            next += 1;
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
    /// The position of the first label that is not done, and those of the later ones that are.
    type Progress = (usize, BTreeSet<usize>);

    fn first(&self) -> Self::Progress {
        Default::default()
    }

    fn is_done(&self, progress: &Self::Progress) -> bool {
        progress.0 == self.trace.len()
    }

    fn inputs(&self, progress: &Self::Progress) -> Vec<Label> {
        self.trace
            .get(progress.0)
            .copied()
            .filter(|it| self.labels.kind(*it) == Kind::Input)
            .into_iter()
            .collect()
    }

    fn after(&self, progress: &Self::Progress, label: Label) -> Option<Self::Progress> {
        let (mut next, mut early) = progress.clone();
        let outputs =
            self.trace[next..].iter().take_while(|it| self.labels.kind(**it) == Kind::Output).count();
        early.insert(
            (next..next + outputs.max(1)).find(|at| self.trace[*at] == label && !early.contains(at))?,
        );
        while early.remove(&next) {
            next += 1;
        }
        Some((next, early))
    }
}
