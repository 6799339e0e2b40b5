//! Builds the tree of a test, from a specification and from what the test is after.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use common::Stop;
use rustc_hash::FxHashMap;

use super::{Action, Next, Step, Verdict};
use crate::ports::Ports;
use crate::stored::{Stored, has};
use crate::subsets::{Set, Subsets};
use crate::{Edge, Kind, Label, Labels, Limits, State, Successors};

/// For how many ticks a tester watches on after the aim is missed. An output counts as a third of them.
const PATIENCE: usize = 200;

/// The most points of a test at which the aim is missed.
const MAX_STRAYS: usize = 2000;

/// What a tester can see of a system: its steps without inputs, and its quiescence.
pub(super) struct Observed<S> {
    pub ports: Ports<S>,
    /// The label of a tick, where time is observed. The tester's clock runs on while the system is silent.
    pub tick: Option<Label>,
}

impl<S: Successors> Successors for Observed<S> {
    fn labels(&self) -> &Labels {
        &self.ports.labels
    }

    fn initial(&self) -> State {
        self.ports.graph.initial()
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        let own = self.ports.graph.edges(state)?;
        edges.extend(
            own.iter().filter(|it| self.labels().kind(it.label) != Kind::Input && it.label != Label::SAMPLED),
        );
        if self.ports.is_quiescent(state)? {
            let loops = [Label::QUIESCENCE].into_iter().chain(self.tick.filter(|tick| !has(&own, *tick)));
            edges.extend(loops.map(|label| Edge::new(label, state)));
        }
        Ok(())
    }

    fn inputs(&self) -> Vec<Label> {
        Vec::new()
    }
}

/// What a test is after: a deterministic automaton over labels.
pub(super) trait Guide {
    type Progress: Clone + Eq + Hash;

    fn first(&self) -> Self::Progress;

    fn is_done(&self, progress: &Self::Progress) -> bool;

    /// The inputs that are worth a try.
    fn inputs(&self, progress: &Self::Progress) -> Vec<Label>;

    /// `None` if the aim is missed after `label`.
    fn after(&self, progress: &Self::Progress, label: Label) -> Option<Self::Progress>;
}

/// A specification, with the sets of states that tests have led it to.
pub(super) struct Oracle<'a, S> {
    pub graph: Stored<Observed<S>>,
    subsets: Subsets<'a>,
    pub limits: Limits<'a>,
    /// Whether a test has come to a state with unknown steps.
    pub has_met_gap: bool,
}

/// A point of a test.
struct Point {
    set: Set,
    /// Whether the specification may also be somewhere unknown, so that nothing can fail.
    is_open: bool,
    edges: Vec<(Label, usize)>,
    /// How many labels it is from the aim.
    distance: Option<usize>,
    /// How much longer the tester watches once the aim is missed.
    patience: usize,
}

impl<'a, S: Successors> Oracle<'a, S> {
    pub fn new(system: S, tick: Option<Label>, limits: Limits<'a>) -> Self {
        let graph = Stored::new(Observed { ports: Ports::new(system), tick });
        Self { graph, subsets: Subsets::new(true, limits), limits, has_met_gap: false }
    }

    pub fn ports(&mut self) -> &mut Ports<S> {
        &mut self.graph.system.ports
    }

    fn after(&mut self, set: Set, label: Label) -> Result<Set, Stop> {
        if self.graph.labels().kind(label) != Kind::Input {
            return self.subsets.after(&mut self.graph, set, label);
        }
        let mut seeds = Vec::new();
        for &state in self.subsets.states(set).iter() {
            seeds.extend(self.ports().send(state, label)?);
        }
        self.subsets.close(&mut self.graph, seeds)
    }

    /// The steps of a test that follows `guide`, unless the specification cannot.
    pub fn test<G: Guide>(&mut self, guide: &G) -> Result<Option<Vec<Step>>, Stop> {
        let mut points = self.explore(guide)?;
        let mut sources = vec![Vec::new(); points.len()];
        for (at, point) in points.iter().enumerate() {
            point.edges.iter().for_each(|(_, target)| sources[*target].push(at));
        }
        let (mut near, mut next): (Vec<_>, _) =
            ((0..points.len()).filter(|at| points[*at].distance.is_some()).collect(), 0);
        while let Some(&at) = near.get(next) {
            for &source in &sources[at] {
                if points[source].distance.is_none() {
                    points[source].distance = points[at].distance.map(|it| it + 1);
                    near.push(source);
                }
            }
            next += 1;
        }
        points[0].distance.filter(|it| *it > 0).map(|_| self.steps(points)).transpose()
    }

    fn explore<G: Guide>(&mut self, guide: &G) -> Result<Vec<Point>, Stop> {
        let initial = self.graph.initial();
        let mut keys = vec![(self.subsets.close(&mut self.graph, vec![initial])?, guide.first(), false)];
        let (mut numbers, mut points) = (FxHashMap::from_iter([(keys[0].clone(), 0)]), Vec::new());
        while let Some((set, progress, was_open)) = keys.get(points.len()).cloned() {
            self.limits.admit(keys.len())?;
            let (menu, is_done, mut edges) = (self.subsets.menu(set), guide.is_done(&progress), Vec::new());
            let is_open = was_open || menu.contains(&Label::UNKNOWN);
            self.has_met_gap |= is_open;
            let labels = menu.iter().copied().filter(|it| !it.is_gap()).chain(guide.inputs(&progress));
            for (label, progress) in
                labels.filter(|_| !is_done).filter_map(|it| Some((it, guide.after(&progress, it)?)))
            {
                let target =
                    numbers.entry((self.after(set, label)?, progress, is_open)).or_insert_with_key(|key| {
                        keys.push(key.clone());
                        keys.len() - 1
                    });
                edges.push((label, *target));
            }
            points.push(Point { set, is_open, edges, distance: is_done.then_some(0), patience: PATIENCE });
        }
        Ok(points)
    }

    /// What the tester does, by its label. Before an input it makes sure of quiescence if that costs nothing,
    /// which tells it more about the state. Once the aim is missed, it only watches.
    fn choice(&mut self, points: &[Point], at: usize) -> Result<Label, Stop> {
        let (Point { set, edges, distance, .. }, labels) = (&points[at], self.graph.labels().clone());
        let ways = || edges.iter().filter_map(|&(label, to)| Some((points[to].distance?, label, to)));
        let Some((_, best, _)) = ways().min() else {
            let tick = self.graph.system.tick.filter(|tick| self.subsets.menu(*set).contains(tick));
            return Ok(match tick {
                Some(tick) if self.after(*set, tick)? != *set => tick,
                _ => Label::QUIESCENCE,
            });
        };
        let is_free =
            |it: (usize, Label, usize)| it.1 == Label::QUIESCENCE && it.2 != at && Some(it.0) <= *distance;
        Ok(match labels.kind(best) {
            Kind::Output => Label::QUIESCENCE,
            Kind::Input if ways().any(is_free) => Label::QUIESCENCE,
            _ => best,
        })
    }

    /// Keeps the edges that can follow the tester's `choice`, and adds those that miss the aim. Behind these a
    /// fault may still show: a system that drops an output looks at first like one whose medium has lost it.
    fn branch(
        &mut self,
        points: &mut Vec<Point>,
        strays: &mut FxHashMap<(Set, bool), usize>,
        (at, choice): (usize, Label),
    ) -> Result<(), Stop> {
        let Point { set, is_open, patience, .. } = points[at];
        let (labels, mut edges) = (self.graph.labels().clone(), std::mem::take(&mut points[at].edges));
        let is_way = |label: Label| label == choice || labels.kind(label) == Kind::Output;
        edges.retain(|it| is_way(it.0) && points[it.1].distance.is_some());
        for &label in self.subsets.menu(set).iter().filter(|it| is_way(**it)) {
            let left = patience.checked_sub(if label == choice { 1 } else { PATIENCE / 3 });
            if let Some(patience) =
                left.filter(|_| strays.len() < MAX_STRAYS && edges.iter().all(|it| it.0 != label))
            {
                let set = self.after(set, label)?;
                let is_open = is_open || self.subsets.menu(set).contains(&Label::UNKNOWN);
                let target = strays.entry((set, is_open)).or_insert_with(|| {
                    points.push(Point { set, is_open, edges: Vec::new(), distance: None, patience });
                    points.len() - 1
                });
                edges.push((label, *target));
            }
        }
        points[at].edges = edges;
        Ok(())
    }

    /// A step for each point that the tester's choices lead to. A way back to an earlier one is inconclusive.
    fn steps(&mut self, mut points: Vec<Point>) -> Result<Vec<Step>, Stop> {
        let (mut choices, mut strays) = (FxHashMap::default(), FxHashMap::default());
        let (mut order, mut todo) = (Vec::new(), vec![(0, false)]);
        while let Some((at, is_finished)) = todo.pop() {
            if is_finished {
                order.push(at);
            } else if let Entry::Vacant(place) = choices.entry(at) {
                let choice = *place.insert(self.choice(&points, at)?);
                self.branch(&mut points, &mut strays, (at, choice))?;
                let targets = points[at].edges.iter().map(|it| it.1);
                let mut onward: Vec<_> = targets.filter(|it| points[*it].distance != Some(0)).collect();
                onward.sort_by_key(|it| std::cmp::Reverse(points[*it].distance.unwrap_or(usize::MAX)));
                todo.extend([(at, true)].into_iter().chain(onward.into_iter().map(|it| (it, false))));
            }
        }
        order.reverse();
        let (labels, positions): (_, FxHashMap<usize, usize>) =
            (self.graph.labels(), order.iter().copied().zip(0..).collect());
        let step = |at: usize| {
            let (point, menu, label) = (&points[at], self.subsets.menu(points[at].set), choices[&at]);
            let otherwise = if point.is_open { Verdict::Inconclusive } else { Verdict::Fail };
            let next = |label: Label| match point.edges.iter().find(|it| it.0 == label).map(|it| it.1) {
                Some(to) if points[to].distance == Some(0) => Next::End(Verdict::Pass),
                Some(to) if positions.get(&to) > positions.get(&at) => Next::Step(positions[&to]),
                None if !menu.contains(&label) => Next::End(otherwise),
                _ => Next::End(Verdict::Inconclusive),
            };
            let action = match labels.kind(label) {
                Kind::Input => Action::Send(labels.text(label).to_string()),
                Kind::Time => Action::Wait(1),
                _ => Action::Observe,
            };
            let outputs = menu.iter().filter(|it| labels.kind(**it) == Kind::Output);
            let outputs: BTreeMap<_, _> =
                outputs.map(|it| (labels.text(*it).to_string(), next(*it))).collect();
            Step { action, then: next(label), outputs, otherwise }
        };
        Ok(compact(order.iter().map(|at| step(*at)).collect()))
    }
}

/// Joins waits between which nothing may happen, and drops the steps that nothing leads to then.
fn compact(mut steps: Vec<Step>) -> Vec<Step> {
    for at in (0..steps.len()).rev() {
        if let Step { action: Action::Wait(first), then: Next::Step(later), otherwise, .. } = steps[at]
            && let Step { action: Action::Wait(more), then, ref outputs, otherwise: alike } = steps[later]
            && outputs.is_empty()
            && otherwise == alike
        {
            (steps[at].action, steps[at].then) = (Action::Wait(first + more), then);
        }
    }
    let (mut is_used, mut numbers, mut kept) = (vec![false; steps.len()], Vec::new(), Vec::new());
    for (at, step) in steps.into_iter().enumerate() {
        numbers.push(kept.len());
        if at == 0 || is_used[at] {
            for next in step.outputs.values().chain([&step.then]) {
                if let Next::Step(to) = next {
                    is_used[*to] = true;
                }
            }
            kept.push(step);
        }
    }
    for next in kept.iter_mut().flat_map(|step| step.outputs.values_mut().chain([&mut step.then])) {
        if let Next::Step(to) = next {
            *to = numbers[*to];
        }
    }
    kept
}
