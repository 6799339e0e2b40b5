//! The edges of the graph that time bounds and timers reach across.

use std::collections::{HashMap, HashSet};

use super::{FindingKind, Findings};
use crate::flow::{Ends, Point};
use crate::graph::reachable;
use crate::{Event, EventKind, Flow, Side, Window};

type Edges = HashSet<(usize, usize)>;

/// The spanned edges. An upper bound across a loop with no limit on its rounds is a finding.
pub fn find(flow: &Flow, findings: &mut Findings) -> Edges {
    let live = flow.reachable_from([0]);
    let points: Vec<_> =
        (0..flow.nodes.len()).map(|at| if live[at] { flow.points_of(at) } else { Vec::new() }).collect();
    let mut holders: HashMap<usize, Vec<usize>> = HashMap::new();
    for (node, points) in points.iter().enumerate() {
        points.iter().for_each(|point| holders.entry(*point).or_default().push(node));
    }
    let graph = Graph { flow, points, holders, predecessors: flow.predecessors(), live };
    let mut edges = Edges::new();
    if flow.nodes.len() == 1 {
        return edges;
    }
    for constraint in &flow.constraints {
        let own = match constraint.ends {
            Ends::Absolute(point) => graph.up_to(point),
            Ends::Between(first, second, _) => graph.between(first, |it| it == second),
            Ends::Implicit(point) => match flow.event(point) {
                Some((instance, event)) if !matches!(event.kind, EventKind::Output(..)) => {
                    graph.between(point, |it| flow.event(it).is_some_and(|(owner, _)| owner == instance))
                }
                _ => continue,
            },
        };
        let has_deadline = !matches!(constraint.ends, Ends::Implicit(_))
            && matches!(constraint.window, Window::Known(all) if all.iter().all(|it| it.high.is_some()));
        if has_deadline && !own.inner.is_empty() && flow.has_cycle(|from, to| own.inner.contains(&(from, to)))
        {
            let message = format!(
                "the bound {} spans a loop that may go round any number of times, so it holds only if the rounds take no time",
                constraint.window
            );
            findings.report(FindingKind::Timing, constraint.span, message);
        }
        edges.extend(own.all);
    }
    for (at, point) in flow.points.iter().enumerate() {
        let own = match point {
            Point::Side(Side::Top, bottom) => graph.between(at, |it| it == *bottom),
            Point::Event(instance, event) => {
                let Some(timer) = event.kind.timer() else { continue };
                let same_timer = |point| {
                    let (owner, Event { kind, .. }) = flow.event(point)?;
                    (owner == *instance && kind.timer()?.name.eq_ignore_ascii_case(&timer.name))
                        .then_some(kind)
                };
                let is_same = |point| same_timer(point).is_some();
                let is_timeout = |point| matches!(same_timer(point), Some(EventKind::Timeout(_)));
                match event.kind {
                    EventKind::StartTimer(_, Some(_))
                        if !flow.constraints.is_empty() || has_other_timer(flow, at) =>
                    {
                        graph.between(at, is_same)
                    }
                    EventKind::Timeout(_) if !flow.starts_timer(*instance, timer) => continue,
                    EventKind::StopTimer(_) | EventKind::Timeout(_) => {
                        graph.between_unless(at, is_timeout, is_same)
                    }
                    _ => continue,
                }
            }
            _ => continue,
        };
        edges.extend(own.all);
    }
    edges
}

/// Whether another timer has a duration. One timer alone can contradict nothing.
fn has_other_timer(flow: &Flow, point: usize) -> bool {
    let timed = |at| match flow.event(at)? {
        (instance, Event { kind: EventKind::StartTimer(timer, Some(_)), .. }) => Some((instance, timer)),
        _ => None,
    };
    (0..flow.points.len()).filter_map(timed).any(|it| Some(it) != timed(point))
}

struct Graph<'f, 'a> {
    flow: &'f Flow<'a>,
    /// The points of each node that can be reached.
    points: Vec<Vec<usize>>,
    /// The nodes that hold each point.
    holders: HashMap<usize, Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    live: Vec<bool>,
}

#[derive(Default)]
struct Spanned {
    all: Edges,
    /// Those that touch neither end.
    inner: Edges,
}

impl Graph<'_, '_> {
    fn up_to(&self, point: usize) -> Spanned {
        let holders = self.holders.get(&point).into_iter().flatten().copied();
        let leads_there = reachable(self.points.len(), holders, |at| &self.predecessors[at]);
        let into = |to: usize| {
            self.predecessors[to].iter().filter(|from| self.live[**from]).map(move |from| (*from, to))
        };
        let all: Edges = (0..self.points.len()).filter(|at| leads_there[*at]).flat_map(into).collect();
        Spanned { inner: all.clone(), all }
    }

    fn between(&self, first: usize, ends: impl Fn(usize) -> bool) -> Spanned {
        self.between_unless(first, ends, |_| false)
    }

    /// The edges from the point `first` to the next that `ends`, unless `first` or one that `cancels` comes sooner.
    fn between_unless(
        &self,
        first: usize,
        ends: impl Fn(usize) -> bool,
        cancels: impl Fn(usize) -> bool,
    ) -> Spanned {
        // `Some(true)` if one of the points ends the span, `Some(false)` if one cancels it first.
        let outcome = |points: &[usize]| {
            points.iter().find(|it| ends(**it) || cancels(**it) || **it == first).map(|it| ends(*it))
        };
        let leaves =
            |node: &usize| self.points[*node].rsplit(|it| *it == first).next().and_then(outcome).is_none();
        let sources: HashSet<_> =
            self.holders.get(&first).into_iter().flatten().copied().filter(leaves).collect();
        if sources.is_empty() {
            return Spanned::default();
        }
        let outcomes: Vec<_> = self.points.iter().map(|points| outcome(points)).collect();
        let next = |at: usize| self.flow.nodes[at].next.iter().filter(|&&to| outcomes[to].is_none());
        let ahead = reachable(outcomes.len(), sources.iter().flat_map(|&it| next(it)).copied(), next);
        let goals = (0..outcomes.len()).filter(|at| outcomes[*at] == Some(true));
        let leads_there =
            reachable(outcomes.len(), goals, |at| self.predecessors[at].iter().filter(|&&it| ahead[it]));
        let mut spanned = Spanned::default();
        for to in (0..outcomes.len()).filter(|at| leads_there[*at]) {
            for &from in self.predecessors[to].iter().filter(|it| ahead[**it] || sources.contains(it)) {
                spanned.all.insert((from, to));
                if ahead[from] && ahead[to] {
                    spanned.inner.insert((from, to));
                }
            }
        }
        spanned
    }
}
