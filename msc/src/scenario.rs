//! One path through a chart: its events, their partial order, and the distances in time between them.

use std::collections::HashMap;

use common::Span;
use fixedbitset::FixedBitSet;

use crate::flow::{Direction, Ends, Point, Term};
use crate::{
    Address, Condition, Event, EventKind, Flow, Instance, Interval, Message, Side, Window, graph, matching,
};

/// The most occurrences in a scenario, whose order takes quadratic memory.
pub const MAX_OCCURRENCES: usize = 10_000;

/// A chart without choices.
#[derive(Default)]
pub struct Scenario<'a> {
    /// The instances.
    pub instances: Vec<&'a Instance>,
    /// What happens, from top to bottom.
    pub occurrences: Vec<Occurrence<'a>>,
    /// What its bounds and timers demand.
    pub distances: Vec<Distance>,
    /// The events of each frame that a bound measures.
    pub frames: Vec<Vec<usize>>,
    /// The charts, alternatives and rounds that it goes through.
    pub way: Vec<String>,
    /// Bounds that are no numbers, or measure to nothing, and why.
    pub unmeasured: Vec<(Span, String)>,
    /// The occurrences in an order that respects the chart's. Those on or behind a cycle are missing.
    pub(crate) order: Vec<usize>,
    /// For each occurrence, all that the chart shows before it.
    pub(crate) earlier: Vec<FixedBitSet>,
    /// Whether its last node has no successor.
    pub(crate) is_complete: bool,
    /// Timeouts of a timer that no longer runs, each with the event that ended it.
    pub(crate) idle_timeouts: Vec<(usize, usize)>,
}

/// An event or condition on one instance.
pub struct Occurrence<'a> {
    /// An index into [`Scenario::instances`].
    pub instance: usize,
    /// What happens.
    pub what: Element<'a>,
    /// What comes directly before it on its instance.
    pub after: Vec<usize>,
    /// What a general ordering or a creation puts before it.
    pub ordered_after: Vec<usize>,
    /// The other end of its message.
    pub partner: Option<usize>,
}

/// What occurs.
#[derive(Clone, Copy)]
pub enum Element<'a> {
    /// An event.
    Event(&'a Event),
    /// A condition, which takes no time and makes no instance wait for another.
    Condition(&'a Condition),
}

/// A point in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimePoint {
    /// The start of time.
    Start,
    /// That of an occurrence.
    At(usize),
    /// That of the first or last event in one of [`Scenario::frames`].
    Side(Side, usize),
}

/// The time from one point to another lies in one of some intervals.
#[derive(Clone, Debug)]
pub struct Distance {
    /// The first point in time.
    pub from: TimePoint,
    /// The second.
    pub to: TimePoint,
    /// The intervals.
    pub intervals: Vec<Interval>,
    /// The bound, or the start of the timer.
    pub span: Span,
}

impl<'a> Occurrence<'a> {
    /// What it does, unless it is a condition.
    pub fn kind(&self) -> Option<&'a EventKind> {
        if let Element::Event(event) = self.what { Some(&event.kind) } else { None }
    }

    /// Where it is written.
    pub fn span(&self) -> Span {
        match self.what {
            Element::Event(event) => event.span,
            Element::Condition(condition) => condition.span,
        }
    }

    /// Whether it consumes a message.
    pub fn is_input(&self) -> bool {
        matches!(self.kind(), Some(EventKind::Input(..)))
    }

    /// All that the chart puts directly before it.
    pub fn predecessors(&self) -> impl Iterator<Item = usize> {
        self.after.iter().chain(&self.ordered_after).copied().chain(self.partner.filter(|_| self.is_input()))
    }
}

/// What identifies a timer.
#[derive(PartialEq, Eq, Hash)]
struct Timer<'a> {
    instance: usize,
    name: String,
    id: &'a Option<String>,
    arguments: &'a [String],
}

/// The last occurrences on an instance, and the last before its present coregion.
#[derive(Clone, Default)]
struct Frontier {
    last: Vec<usize>,
    before_coregion: Vec<usize>,
}

impl Frontier {
    /// Orders what comes next after all so far.
    fn advance(&mut self) {
        self.before_coregion = std::mem::take(&mut self.last);
    }
}

/// When each point of the flow is passed: the position among all passes, and the time.
type Passes = HashMap<usize, Vec<(usize, TimePoint)>>;

/// What is recorded while a path is followed.
#[derive(Default)]
struct Recorder {
    frontiers: Vec<Frontier>,
    passes: Passes,
    count: usize,
    /// The frames that have begun: the point of the top of each, and its index in [`Scenario::frames`].
    open: Vec<(usize, usize)>,
}

impl Recorder {
    fn pass(&mut self, point: usize, time: TimePoint) {
        self.passes.entry(point).or_default().push((self.count, time));
        self.count += 1;
    }
}

impl<'a> Scenario<'a> {
    /// The scenario along `path`, unless it is too long.
    pub(crate) fn new(flow: &Flow<'a>, path: &[usize]) -> Option<Self> {
        let nodes = || path.iter().map(|at| &flow.nodes[*at]);
        let way = nodes().flat_map(|it| {
            it.branch.clone().into_iter().chain(it.chart.as_ref().map(|it| format!("`{it}`")))
        });
        let mut scenario = Self { instances: flow.instances.clone(), way: way.collect(), ..Self::default() };
        scenario.is_complete = nodes().next_back().is_some_and(|last| last.next.is_empty());
        let frontiers = vec![Frontier::default(); flow.instances.len()];
        let mut recorder = Recorder { frontiers, ..Recorder::default() };
        nodes().for_each(|node| scenario.append(flow, &node.terms, &mut recorder));
        if scenario.occurrences.len() > MAX_OCCURRENCES {
            return None;
        }
        scenario.link(flow, &recorder.passes);
        scenario.sort_topologically();
        scenario.add_distances(flow, &recorder.passes);
        scenario.follow_timers(flow);
        Some(scenario)
    }

    /// Whether the chart shows `a` before `b`.
    pub fn precedes(&self, a: usize, b: usize) -> bool {
        self.earlier[b].contains(a)
    }

    /// Whether some event would have to come before itself.
    pub fn is_cyclic(&self) -> bool {
        self.order.len() < self.occurrences.len()
    }

    /// An occurrence in words, such as `` `client: in ack from server` ``.
    pub fn describe(&self, at: usize) -> String {
        let occurrence = &self.occurrences[at];
        let text = match occurrence.what {
            Element::Event(event) => event.kind.to_string(),
            Element::Condition(condition) => format!("condition {condition}"),
        };
        format!("`{}: {text}`", self.instances[occurrence.instance].name)
    }

    /// Whether `address` is an instance of the chart.
    pub(crate) fn is_inside(&self, address: &Address) -> bool {
        matches!(address, Address::Instance(name) if self.instances.iter().any(|it| it.name == *name))
    }

    fn append(&mut self, flow: &Flow<'a>, terms: &[Term], recorder: &mut Recorder) {
        for term in terms {
            let point = match term {
                Term::Point(point) | Term::Beside(point) => *point,
                Term::Par(operands) => {
                    self.append_parallel(flow, operands, recorder);
                    continue;
                }
            };
            let at = self.occurrences.len();
            match &flow.points[point] {
                Point::Event(instance, event) => {
                    let frontier = &mut recorder.frontiers[*instance];
                    if !matches!(term, Term::Beside(_)) {
                        frontier.advance();
                    }
                    self.push(*instance, Element::Event(event), frontier);
                    recorder.open.iter().for_each(|(_, frame)| self.frames[*frame].push(at));
                    recorder.pass(point, TimePoint::At(at));
                }
                Point::Condition { instances, condition, .. } => {
                    for &instance in instances {
                        recorder.frontiers[instance].advance();
                        self.push(instance, Element::Condition(condition), &mut recorder.frontiers[instance]);
                    }
                }
                Point::Side(Side::Top, _) => {
                    recorder.open.push((point, self.frames.len()));
                    recorder.pass(point, TimePoint::Side(Side::Top, self.frames.len()));
                    self.frames.push(Vec::new());
                }
                Point::Side(Side::Bottom, top) => {
                    if let Some(depth) = recorder.open.iter().rposition(|(open, _)| open == top) {
                        let (_, frame) = recorder.open[depth];
                        recorder.pass(point, TimePoint::Side(Side::Bottom, frame));
                        recorder.open.truncate(depth);
                    }
                }
            }
        }
    }

    fn append_parallel(&mut self, flow: &Flow<'a>, operands: &[Vec<Term>], recorder: &mut Recorder) {
        let (first, before) = (self.occurrences.len(), recorder.frontiers.clone());
        let mut lasts = vec![Vec::new(); before.len()];
        for operand in operands {
            self.append(flow, operand, recorder);
            let after = std::mem::replace(&mut recorder.frontiers, before.clone());
            for (last, frontier) in lasts.iter_mut().zip(after) {
                last.extend(frontier.last.into_iter().filter(|&at| at >= first));
            }
        }
        for (frontier, last) in recorder.frontiers.iter_mut().zip(lasts).filter(|(_, last)| !last.is_empty())
        {
            frontier.last = last;
        }
    }

    fn push(&mut self, instance: usize, what: Element<'a>, frontier: &mut Frontier) {
        frontier.last.push(self.occurrences.len());
        let after = frontier.before_coregion.clone();
        self.occurrences.push(Occurrence { instance, what, after, ordered_after: Vec::new(), partner: None });
    }

    /// Adds the order between instances: messages, general orderings and creation.
    fn link(&mut self, flow: &Flow, passes: &Passes) {
        let named =
            self.occurrences.iter().map(|it| Some((self.instances[it.instance].name.as_str(), it.kind()?)));
        let partners = matching::partners(&named.collect::<Vec<_>>());
        self.occurrences.iter_mut().zip(partners).for_each(|(it, partner)| it.partner = partner);
        for &(a, b) in &flow.orderings {
            for (first, second) in pairs(passes, a.min(b), a.max(b)) {
                if let (TimePoint::At(first), TimePoint::At(second)) = (first, second) {
                    let (earlier, later) = if a < b { (first, second) } else { (second, first) };
                    self.occurrences[later].ordered_after.push(earlier);
                }
            }
            // An event before itself is a cycle too.
            for (_, time) in passes.get(&a).filter(|_| a == b).into_iter().flatten() {
                if let TimePoint::At(at) = *time {
                    self.occurrences[at].ordered_after.push(at);
                }
            }
        }
        let mut creations = vec![Vec::new(); self.instances.len()];
        let mut stops = vec![false; self.instances.len()];
        for (at, occurrence) in self.occurrences.iter().enumerate() {
            stops[occurrence.instance] |= occurrence.kind() == Some(&EventKind::Stop);
            if let Some(EventKind::Create(created)) = occurrence.kind()
                && let Some(instance) = flow.instance_named(&created.name)
            {
                creations[instance].push(at);
            }
        }
        for at in 0..self.occurrences.len() {
            let Occurrence { instance, after, .. } = &self.occurrences[at];
            let is_first = after.iter().all(|it| self.occurrences[*it].kind() == Some(&EventKind::Stop));
            let (all, lives_once) = (&creations[*instance], !stops[*instance]);
            let creation = all.iter().rfind(|it| **it < at).or(all.first().filter(|_| lives_once));
            self.occurrences[at].ordered_after.extend(creation.filter(|_| is_first));
        }
    }

    /// Sorts the occurrences, and computes the transitive closure of their order.
    fn sort_topologically(&mut self) {
        let count = self.occurrences.len();
        let predecessors: Vec<Vec<_>> =
            self.occurrences.iter().map(|it| it.predecessors().collect()).collect();
        self.order = graph::topological_order(&graph::reversed(predecessors.iter()));
        self.earlier = vec![FixedBitSet::new(); count];
        for &at in &self.order {
            let mut earlier = FixedBitSet::with_capacity(count);
            for &other in &predecessors[at] {
                earlier.union_with(&self.earlier[other]);
                earlier.insert(other);
            }
            self.earlier[at] = earlier;
        }
    }

    fn add_distances(&mut self, flow: &Flow, passes: &Passes) {
        for constraint in &flow.constraints {
            let each = |point| passes.get(&point).into_iter().flatten().map(|&(_, time)| time);
            let ends: Vec<_> = match constraint.ends {
                Ends::Absolute(point) => each(point).map(|it| (TimePoint::Start, it)).collect(),
                Ends::Implicit(point) => {
                    each(point).flat_map(|it| self.implicit_ends(it, constraint.span)).collect()
                }
                Ends::Between(a, b, _) => pairs(passes, a, b),
            };
            let direction = if let Ends::Between(.., it) = constraint.ends { it } else { Direction::Forward };
            for (from, to) in ends {
                let Some(known) = self.known(constraint.window, constraint.span) else { continue };
                let negated = known.iter().map(Interval::negated);
                let intervals = match (direction, from, to) {
                    (Direction::Backward, ..) => negated.collect(),
                    (Direction::AsDrawn, TimePoint::At(a), TimePoint::At(b)) if self.precedes(b, a) => {
                        negated.collect()
                    }
                    (Direction::AsDrawn, TimePoint::At(a), TimePoint::At(b)) if !self.precedes(a, b) => {
                        negated.chain(known.iter().copied()).collect()
                    }
                    _ => known.to_vec(),
                };
                self.distances.push(Distance { from, to, intervals, span: constraint.span });
            }
        }
    }

    /// The intervals of a window. A symbolic one has none, and is recorded as unmeasured.
    fn known<'w>(&mut self, window: &'w Window, span: Span) -> Option<&'w [Interval]> {
        if let Window::Known(intervals) = window {
            return Some(intervals);
        }
        self.unmeasured.push((span, format!("`{window}` is no interval of numbers")));
        None
    }

    /// The ends of a bound that names no label.
    fn implicit_ends(&mut self, time: TimePoint, span: Span) -> Option<(TimePoint, TimePoint)> {
        let TimePoint::At(at) = time else { return None };
        let occurrence = &self.occurrences[at];
        let other = if let Some(EventKind::Output(_, to)) = occurrence.kind() {
            if occurrence.partner.is_none() && !self.is_inside(to) {
                self.unmeasured.push((span, "the input of this message is not in the chart".to_owned()));
            }
            occurrence.partner
        } else {
            (at..self.occurrences.len()).find(|&next| {
                let other = &self.occurrences[next];
                other.instance == occurrence.instance && other.kind().is_some() && self.precedes(at, next)
            })
        };
        Some((time, TimePoint::At(other?)))
    }

    /// A timer expires after its duration, and can only be stopped or started again until then.
    fn follow_timers(&mut self, flow: &Flow) {
        // The event that started each timer, with the duration, and the event that ended it.
        let mut running: HashMap<Timer, (usize, Option<&Window>)> = HashMap::new();
        let mut ended: HashMap<Timer, usize> = HashMap::new();
        for at in 0..self.occurrences.len() {
            let Occurrence { instance, what: Element::Event(Event { kind, .. }), .. } = self.occurrences[at]
            else {
                continue;
            };
            let Some(timer @ Message { name, id, arguments }) = kind.timer() else { continue };
            let key = Timer { instance, name: name.to_lowercase(), id, arguments };
            let (is_timeout, start) = (matches!(kind, EventKind::Timeout(_)), running.remove(&key));
            if let Some((start, Some(window))) = start
                && let span = self.occurrences[start].span()
                && let Some(known) = self.known(window, span)
            {
                let intervals =
                    known.iter().map(|it| Interval { low: it.low.filter(|_| is_timeout), ..*it }).collect();
                let (from, to) = (TimePoint::At(start), TimePoint::At(at));
                self.distances.push(Distance { from, to, intervals, span });
            }
            match kind {
                EventKind::StartTimer(_, duration) => {
                    ended.retain(|other, _| other.instance != instance || other.name != key.name);
                    running.insert(key, (at, duration.as_ref()));
                }
                _ if is_timeout && start.is_none() => {
                    let end = if flow.starts_timer(instance, timer) {
                        ended.insert(key, at)
                    } else {
                        ended.get(&key).copied()
                    };
                    let end = end.filter(|end| self.precedes(*end, at));
                    self.idle_timeouts.extend(end.map(|end| (at, end)));
                }
                _ => drop(ended.insert(key, at)),
            }
        }
    }
}

/// Each pass of the point `second`, with the latest pass of `first` since the previous one of `second`.
fn pairs(passes: &Passes, first: usize, second: usize) -> Vec<(TimePoint, TimePoint)> {
    let (Some(firsts), Some(seconds)) = (passes.get(&first), passes.get(&second)) else {
        return Vec::new();
    };
    let mut used = 0;
    let paired = seconds.iter().filter_map(|(position, to)| {
        let count = firsts.partition_point(|(other, _)| other < position);
        (std::mem::replace(&mut used, count) < count).then(|| (firsts[count - 1].1, *to))
    });
    paired.collect()
}
