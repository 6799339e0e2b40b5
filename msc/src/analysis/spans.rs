//! The edges of the graph that time bounds and timers reach across.

use std::collections::{HashMap, HashSet};

use super::{Finding, FindingKind, Findings};
use crate::chart::reachable;
use crate::flow::{Ends, Point, has_cycle};
use crate::{EventKind, Flow, Side, Window};

type Edges = HashSet<(usize, usize)>;

/// The spanned edges. An upper bound across a loop with no limit on its rounds is a finding.
pub fn edges(flow: &Flow, findings: &mut Findings) -> Edges {
    let live = flow.live();
    let points: Vec<_> =
        (0..flow.nodes.len()).map(|at| if live[at] { flow.points_of(at) } else { Vec::new() }).collect();
    let mut homes: HashMap<usize, Vec<usize>> = HashMap::new();
    for (node, points) in points.iter().enumerate() {
        points.iter().for_each(|point| homes.entry(*point).or_default().push(node));
    }
    let graph = Graph { flow, points, homes, predecessors: flow.predecessors(), live };
    let mut edges = Edges::new();
    if flow.nodes.len() == 1 {
        return edges;
    }
    for constraint in &flow.constraints {
        let (own, has_deadline) = match constraint.ends {
            Ends::Absolute(point) => (graph.up_to(point), true),
            Ends::Between(first, second, _) => (graph.between(first, |it| it == second), true),
            Ends::Implicit(point) => match flow.event(point) {
                Some((instance, event)) if !matches!(event.kind, EventKind::Output(..)) => {
                    (graph.between(point, |it| flow.event(it).is_some_and(|it| it.0 == instance)), false)
                }
                _ => continue,
            },
        };
        let is_finite =
            matches!(constraint.window, Window::Known(all) if all.iter().all(|it| it.high.is_some()));
        if has_deadline
            && is_finite
            && !own.inner.is_empty()
            && has_cycle(flow, |from, to| own.inner.contains(&(from, to)))
        {
            let message = format!(
                "the bound {} spans a loop that may go round any number of times, so it holds only if the rounds take no time",
                constraint.window
            );
            findings.add(Finding::new(FindingKind::Timing, constraint.span, message), &[]);
        }
        edges.extend(own.all);
    }
    for (at, point) in flow.points.iter().enumerate() {
        let own = match point {
            Point::Side(Side::Top, bottom) => graph.between(at, |it| it == *bottom),
            Point::Event(instance, event) => {
                let Some(timer) = event.kind.timer() else { continue };
                let is_same = |it| {
                    flow.event(it).is_some_and(|(owner, other)| {
                        owner == *instance
                            && other.kind.timer().is_some_and(|it| it.name.eq_ignore_ascii_case(&timer.name))
                    })
                };
                let is_timeout =
                    |it| flow.event(it).is_some_and(|it| matches!(it.1.kind, EventKind::Timeout(_)));
                match event.kind {
                    EventKind::StartTimer(_, Some(_))
                        if !flow.constraints.is_empty() || has_other_timer(flow, at) =>
                    {
                        graph.between(at, is_same)
                    }
                    EventKind::Timeout(_) if !flow.starts_timer(*instance, timer) => continue,
                    EventKind::StopTimer(_) | EventKind::Timeout(_) => {
                        graph.between_unless(at, |it| is_same(it) && is_timeout(it), is_same)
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

/// One timer alone can contradict nothing.
fn has_other_timer(flow: &Flow, point: usize) -> bool {
    let timed = |at| match flow.event(at)? {
        (instance, crate::Event { kind: EventKind::StartTimer(timer, Some(_)), .. }) => {
            Some((instance, timer))
        }
        _ => None,
    };
    (0..flow.points.len()).filter_map(timed).any(|it| Some(it) != timed(point))
}

struct Graph<'f, 'a> {
    flow: &'f Flow<'a>,
    points: Vec<Vec<usize>>,
    /// The nodes that hold each point.
    homes: HashMap<usize, Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    live: Vec<bool>,
}

#[derive(Default)]
struct Reach {
    all: Edges,
    /// Those that touch neither end.
    inner: Edges,
}

impl Graph<'_, '_> {
    fn up_to(&self, point: usize) -> Reach {
        let homes = self.homes.get(&point).into_iter().flatten().copied();
        let leads_there = reachable(self.points.len(), homes, |at| self.predecessors[at].iter().copied());
        let into = |to: usize| {
            self.predecessors[to].iter().filter(|from| self.live[**from]).map(move |from| (*from, to))
        };
        let all: Edges = (0..self.points.len()).filter(|at| leads_there[*at]).flat_map(into).collect();
        Reach { inner: all.clone(), all }
    }

    fn between(&self, first: usize, ends: impl Fn(usize) -> bool) -> Reach {
        self.between_unless(first, ends, |_| false)
    }

    /// The edges from the point `first` to the next that `ends`, unless `first` or one that `cancels` comes sooner.
    fn between_unless(
        &self,
        first: usize,
        ends: impl Fn(usize) -> bool,
        cancels: impl Fn(usize) -> bool,
    ) -> Reach {
        let outcome = |points: &[usize]| {
            points.iter().find(|it| ends(**it) || cancels(**it) || **it == first).map(|it| ends(*it))
        };
        let leaves =
            |node: &usize| self.points[*node].rsplit(|it| *it == first).next().and_then(outcome).is_none();
        let sources: HashSet<_> =
            self.homes.get(&first).into_iter().flatten().copied().filter(leaves).collect();
        if sources.is_empty() {
            return Reach::default();
        }
        let outcomes: Vec<_> = self.points.iter().map(|points| outcome(points)).collect();
        let next = |at: usize| self.flow.nodes[at].next.iter().copied();
        let is_open = |at: &usize| outcomes[*at].is_none();
        let ahead =
            reachable(outcomes.len(), sources.iter().flat_map(|it| next(*it)).filter(is_open), |at| {
                next(at).filter(is_open)
            });
        let goals = (0..outcomes.len()).filter(|at| outcomes[*at] == Some(true));
        let leads_there = reachable(outcomes.len(), goals, |at| {
            self.predecessors[at].iter().copied().filter(|it| ahead[*it])
        });
        let mut reach = Reach::default();
        for to in (0..outcomes.len()).filter(|at| leads_there[*at]) {
            for &from in self.predecessors[to].iter().filter(|it| ahead[**it] || sources.contains(it)) {
                reach.all.insert((from, to));
                reach.inner.extend((ahead[from] && ahead[to]).then_some((from, to)));
            }
        }
        reach
    }
}
