//! Builds the tree of a test, from a specification and from the purpose of the test.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, VecDeque};

use common::Stop;
use rustc_hash::FxHashMap;

use super::{Action, Next, Step, Verdict};
use crate::ports::Ports;
use crate::stored::{Stored, has};
use crate::subsets::{Set, Subsets};
use crate::{Edge, Kind, Label, Labels, Limits, Numbered, State, Successors};

/// For how many ticks a tester keeps observing once the purpose is missed. An output counts as a third of them.
const PATIENCE: usize = 200;

/// The most nodes that a test has for runs that miss its purpose.
const MAX_DEVIATIONS: usize = 2000;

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
        let is_observed = |label| self.labels().kind(label) != Kind::Input && label != Label::SAMPLED;
        edges.extend(own.iter().filter(|edge| is_observed(edge.label)));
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

/// A state of a [`Guide`]: the length of the sequence that is done, and which unordered events are.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Progress {
    pub prefix: usize,
    pub done: BTreeSet<usize>,
}

/// The purpose of a test, as a deterministic automaton over labels.
pub(super) trait Guide {
    fn is_done(&self, progress: &Progress) -> bool;

    /// The inputs that are worth a try.
    fn inputs(&self, progress: &Progress) -> Vec<Label>;

    /// `None` if the purpose is missed after `label`.
    fn after(&self, progress: &Progress, label: Label) -> Option<Progress>;
}

/// A specification, with the sets of states that tests have led it to.
pub(super) struct Oracle<'a, S> {
    pub graph: Stored<Observed<S>>,
    subsets: Subsets<'a>,
    pub limits: Limits<'a>,
    /// Whether a test has come to a state with unknown steps.
    pub has_met_gap: bool,
}

/// A node of a test: what the tester knows after some trace.
struct Node {
    set: Set,
    /// Whether the specification may also be somewhere unknown, so that nothing can fail.
    is_open: bool,
    /// Each label, with the node that it leads to.
    edges: Vec<(Label, usize)>,
    /// How many labels it is from `pass`.
    distance: Option<usize>,
    /// How much longer the tester observes once the purpose is missed.
    patience: usize,
}

impl<'a, S: Successors> Oracle<'a, S> {
    pub fn new(system: S, tick: Option<Label>, limits: Limits<'a>) -> Self {
        let graph = Stored::new(Observed { ports: Ports::new(system), tick });
        Self { graph, subsets: Subsets::new(limits), limits, has_met_gap: false }
    }

    pub fn ports(&mut self) -> &mut Ports<S> {
        &mut self.graph.system.ports
    }

    fn after(&mut self, set: Set, label: Label) -> Result<Set, Stop> {
        if self.graph.labels().kind(label) != Kind::Input {
            return self.subsets.after(&mut self.graph, set, label);
        }
        let mut targets = Vec::new();
        for &state in self.subsets.states(set).iter() {
            targets.extend(self.ports().send(state, label)?);
        }
        self.subsets.close(&mut self.graph, targets)
    }

    /// The steps of a test that follows `guide`, unless the specification cannot.
    pub fn test<G: Guide>(&mut self, guide: &G) -> Result<Option<Vec<Step>>, Stop> {
        let mut nodes = self.explore(guide)?;
        let mut sources = vec![Vec::new(); nodes.len()];
        for (at, node) in nodes.iter().enumerate() {
            node.edges.iter().for_each(|(_, target)| sources[*target].push(at));
        }
        let mut near: VecDeque<_> = (0..nodes.len()).filter(|&at| nodes[at].distance.is_some()).collect();
        while let Some(at) = near.pop_front() {
            for &source in &sources[at] {
                if nodes[source].distance.is_none() {
                    nodes[source].distance = nodes[at].distance.map(|it| it + 1);
                    near.push_back(source);
                }
            }
        }
        if nodes[0].distance.is_some_and(|it| it > 0) { self.steps(nodes).map(Some) } else { Ok(None) }
    }

    /// The product of the sets of states with `guide`.
    fn explore<G: Guide>(&mut self, guide: &G) -> Result<Vec<Node>, Stop> {
        let initial = self.graph.initial();
        let first = (self.subsets.close(&mut self.graph, vec![initial])?, Progress::default(), false);
        let (mut keys, mut nodes) = (Numbered::from_iter([first]), Vec::new());
        while let Some((set, progress, was_open)) = keys.get_index(nodes.len()).cloned() {
            self.limits.admit(keys.len())?;
            let (menu, is_done, mut edges) = (self.subsets.menu(set), guide.is_done(&progress), Vec::new());
            let is_open = was_open || menu.contains(&Label::UNKNOWN);
            self.has_met_gap |= is_open;
            let labels = menu.iter().copied().filter(|it| !it.is_gap()).chain(guide.inputs(&progress));
            for label in labels.filter(|_| !is_done) {
                if let Some(progress) = guide.after(&progress, label) {
                    let (target, _) = keys.insert_full((self.after(set, label)?, progress, is_open));
                    edges.push((label, target));
                }
            }
            nodes.push(Node { set, is_open, edges, distance: is_done.then_some(0), patience: PATIENCE });
        }
        Ok(nodes)
    }

    /// What the tester does, by its label. Before an input it makes sure of quiescence if that costs nothing,
    /// which tells it more about the state. Once the purpose is missed, it only observes.
    fn choice(&mut self, nodes: &[Node], at: usize) -> Result<Label, Stop> {
        let (Node { set, edges, distance, .. }, labels) = (&nodes[at], self.graph.labels().clone());
        let options = || edges.iter().filter_map(|&(label, to)| Some((nodes[to].distance?, label, to)));
        let Some((_, best, _)) = options().min() else {
            let tick = self.graph.system.tick.filter(|tick| self.subsets.menu(*set).contains(tick));
            return Ok(match tick {
                Some(tick) if self.after(*set, tick)? != *set => tick,
                _ => Label::QUIESCENCE,
            });
        };
        let is_free = |(left, label, to)| label == Label::QUIESCENCE && to != at && Some(left) <= *distance;
        Ok(match labels.kind(best) {
            Kind::Output => Label::QUIESCENCE,
            Kind::Input if options().any(is_free) => Label::QUIESCENCE,
            _ => best,
        })
    }

    /// Keeps the edges that can follow the tester's `choice`, and adds those that miss the purpose. Behind these a
    /// fault may still show: a system that drops an output looks at first like one whose medium has lost it.
    fn branch(
        &mut self,
        nodes: &mut Vec<Node>,
        deviations: &mut FxHashMap<(Set, bool), usize>,
        at: usize,
        choice: Label,
    ) -> Result<(), Stop> {
        let Node { set, is_open, patience, .. } = nodes[at];
        let (labels, mut edges) = (self.graph.labels().clone(), std::mem::take(&mut nodes[at].edges));
        let may_follow = |label: Label| label == choice || labels.kind(label) == Kind::Output;
        edges.retain(|&(label, to)| may_follow(label) && nodes[to].distance.is_some());
        for &label in self.subsets.menu(set).iter().filter(|it| may_follow(**it)) {
            let left = patience.checked_sub(if label == choice { 1 } else { PATIENCE / 3 });
            if let Some(patience) = left.filter(|_| {
                deviations.len() < MAX_DEVIATIONS && edges.iter().all(|(other, _)| *other != label)
            }) {
                let set = self.after(set, label)?;
                let is_open = is_open || self.subsets.menu(set).contains(&Label::UNKNOWN);
                let target = deviations.entry((set, is_open)).or_insert_with(|| {
                    nodes.push(Node { set, is_open, edges: Vec::new(), distance: None, patience });
                    nodes.len() - 1
                });
                edges.push((label, *target));
            }
        }
        nodes[at].edges = edges;
        Ok(())
    }

    /// A step for each node that the tester's choices lead to. An edge back to an earlier one is inconclusive.
    fn steps(&mut self, mut nodes: Vec<Node>) -> Result<Vec<Step>, Stop> {
        let (mut choices, mut deviations) = (FxHashMap::default(), FxHashMap::default());
        let (mut order, mut todo) = (Vec::new(), vec![(0, false)]);
        while let Some((at, is_finished)) = todo.pop() {
            if is_finished {
                order.push(at);
            } else if let Entry::Vacant(place) = choices.entry(at) {
                let choice = *place.insert(self.choice(&nodes, at)?);
                self.branch(&mut nodes, &mut deviations, at, choice)?;
                let targets = nodes[at].edges.iter().map(|&(_, to)| to);
                let mut onward: Vec<_> = targets.filter(|it| nodes[*it].distance != Some(0)).collect();
                onward.sort_by_key(|it| std::cmp::Reverse(nodes[*it].distance.unwrap_or(usize::MAX)));
                todo.extend([(at, true)].into_iter().chain(onward.into_iter().map(|it| (it, false))));
            }
        }
        order.reverse();
        let labels = self.graph.labels();
        let positions: FxHashMap<usize, usize> = order.iter().copied().zip(0..).collect();
        let step = |at: usize| {
            let (node, menu, label) = (&nodes[at], self.subsets.menu(nodes[at].set), choices[&at]);
            let otherwise = if node.is_open { Verdict::Inconclusive } else { Verdict::Fail };
            let next = |label: Label| match node.edges.iter().find(|(own, _)| *own == label) {
                Some(&(_, to)) if nodes[to].distance == Some(0) => Next::End(Verdict::Pass),
                Some(&(_, to)) if positions.get(&to) > positions.get(&at) => Next::Step(positions[&to]),
                None if !menu.contains(&label) => Next::End(otherwise),
                _ => Next::End(Verdict::Inconclusive),
            };
            let action = match labels.kind(label) {
                Kind::Input => Action::Send(labels.text(label).to_string()),
                Kind::Time => Action::Wait(1),
                _ => Action::Observe,
            };
            let outputs = menu.iter().filter(|it| labels.kind(**it) == Kind::Output);
            let outputs = outputs.map(|it| (labels.text(*it).to_string(), next(*it))).collect();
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
