//! One way through a chart: its events, their partial order, and the distances in time between them.

use std::collections::HashMap;

use common::Span;
use fixedbitset::FixedBitSet;

use crate::flow::{Direction, Ends, Point, Term};
use crate::{Address, Condition, Event, EventKind, Flow, Instance, Interval, Side, Window, matching};

/// The order of a scenario takes memory by the square of this.
pub const MAX_OCCURRENCES: usize = 10_000;

/// A chart without choices.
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
    /// Timeouts of a timer that no longer runs, each with the event that ended it.
    pub(crate) idle_timeouts: Vec<(usize, usize)>,
}

/// An event or condition on one instance.
pub struct Occurrence<'a> {
    /// An index into [`Scenario::instances`].
    pub instance: usize,
    /// What happens.
    pub what: Happening<'a>,
    /// What comes directly before it on its instance.
    pub after: Vec<usize>,
    /// What a general ordering or a creation puts before it.
    pub ordered_after: Vec<usize>,
    /// The other end of its message.
    pub partner: Option<usize>,
}

/// What occurs.
#[derive(Clone, Copy)]
pub enum Happening<'a> {
    /// An event.
    Event(&'a Event),
    /// A condition, which takes no time and makes no instance wait for another.
    Condition(&'a Condition),
}

/// A point in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The start of time.
    Start,
    /// That of an occurrence.
    At(usize),
    /// That of the first or last event in one of [`Scenario::frames`].
    Side(Side, usize),
}

/// The time from one moment to another lies in one of some intervals.
#[derive(Clone, Debug)]
pub struct Distance {
    /// The first moment.
    pub from: Moment,
    /// The second.
    pub to: Moment,
    /// The intervals.
    pub intervals: Vec<Interval>,
    /// The bound, or the start of the timer.
    pub span: Span,
}

impl<'a> Occurrence<'a> {
    /// What it does, unless it is a condition.
    pub fn kind(&self) -> Option<&'a EventKind> {
        if let Happening::Event(event) = self.what { Some(&event.kind) } else { None }
    }

    /// Where it is written.
    pub fn span(&self) -> Span {
        match self.what {
            Happening::Event(event) => event.span,
            Happening::Condition(condition) => condition.span,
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

/// Where each instance has got to, and where it was before its present coregion.
#[derive(Clone, Default)]
struct Frontier {
    last: Vec<usize>,
    before_coregion: Vec<usize>,
}

/// The points of a path as they come.
#[derive(Default)]
struct Trail {
    moments: Vec<(usize, Moment)>,
    /// The frames that have begun, by the point of their top.
    open: Vec<(usize, usize)>,
}

impl<'a> Scenario<'a> {
    /// The scenario along `path`, unless it is too long.
    pub(crate) fn new(flow: &Flow<'a>, path: &[usize]) -> Option<Self> {
        let nodes = || path.iter().map(|at| &flow.nodes[*at]);
        let way = nodes().flat_map(|it| {
            it.branch.clone().into_iter().chain(it.chart.as_ref().map(|it| format!("`{it}`")))
        });
        let (occurrences, distances, frames, unmeasured, order, earlier, idle_timeouts) = Default::default();
        let (instances, way) = (flow.instances.clone(), way.collect());
        let mut scenario = Self {
            instances,
            occurrences,
            distances,
            frames,
            way,
            unmeasured,
            order,
            earlier,
            idle_timeouts,
        };
        let (mut frontiers, mut trail) = (vec![Frontier::default(); flow.instances.len()], Trail::default());
        nodes().for_each(|node| scenario.append(flow, &node.terms, &mut frontiers, &mut trail));
        if scenario.occurrences.len() > MAX_OCCURRENCES {
            return None;
        }
        let mut moments: HashMap<usize, Vec<(usize, Moment)>> = HashMap::new();
        for (position, (point, moment)) in trail.moments.into_iter().enumerate() {
            moments.entry(point).or_default().push((position, moment));
        }
        scenario.link(flow, &moments);
        scenario.sort();
        scenario.measure(flow, &moments);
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

    /// An occurrence in words, such as `` `in ack` of client``.
    pub fn describe(&self, at: usize) -> String {
        let occurrence = &self.occurrences[at];
        let text = match occurrence.what {
            Happening::Event(event) => event.kind.to_string(),
            Happening::Condition(condition) => format!("condition {condition}"),
        };
        format!("`{}: {text}`", self.instances[occurrence.instance].name)
    }

    /// Whether `address` is an instance of the chart.
    pub(crate) fn is_inside(&self, address: &Address) -> bool {
        matches!(address, Address::Instance(name) if self.instances.iter().any(|it| it.name == *name))
    }

    fn append(&mut self, flow: &Flow<'a>, terms: &[Term], frontiers: &mut [Frontier], trail: &mut Trail) {
        for term in terms {
            let point = match term {
                Term::Point(point) | Term::Beside(point) => *point,
                Term::Par(operands) => {
                    self.append_parallel(flow, operands, frontiers, trail);
                    continue;
                }
            };
            let at = self.occurrences.len();
            match &flow.points[point] {
                Point::Event(instance, event) => {
                    self.occur(
                        *instance,
                        Happening::Event(event),
                        matches!(term, Term::Beside(_)),
                        frontiers,
                    );
                    trail.open.iter().for_each(|(_, frame)| self.frames[*frame].push(at));
                    trail.moments.push((point, Moment::At(at)));
                }
                Point::Condition { instances, condition, .. } => {
                    instances
                        .iter()
                        .for_each(|it| self.occur(*it, Happening::Condition(condition), false, frontiers));
                }
                Point::Side(Side::Top, _) => {
                    trail.open.push((point, self.frames.len()));
                    trail.moments.push((point, Moment::Side(Side::Top, self.frames.len())));
                    self.frames.push(Vec::new());
                }
                Point::Side(Side::Bottom, top) => {
                    if let Some(depth) = trail.open.iter().rposition(|it| it.0 == *top) {
                        trail.moments.push((point, Moment::Side(Side::Bottom, trail.open[depth].1)));
                        trail.open.truncate(depth);
                    }
                }
            }
        }
    }

    fn append_parallel(
        &mut self,
        flow: &Flow<'a>,
        operands: &[Vec<Term>],
        frontiers: &mut [Frontier],
        trail: &mut Trail,
    ) {
        let (first, mut lasts) = (self.occurrences.len(), vec![Vec::new(); frontiers.len()]);
        for operand in operands {
            let mut own = frontiers.to_vec();
            self.append(flow, operand, &mut own, trail);
            for (last, own) in lasts.iter_mut().zip(own) {
                last.extend(own.last.into_iter().filter(|it| *it >= first));
            }
        }
        for (frontier, last) in frontiers.iter_mut().zip(lasts).filter(|it| !it.1.is_empty()) {
            frontier.last = last;
        }
    }

    fn occur(&mut self, instance: usize, what: Happening<'a>, is_beside: bool, frontiers: &mut [Frontier]) {
        let frontier = &mut frontiers[instance];
        if !is_beside {
            frontier.before_coregion = std::mem::take(&mut frontier.last);
        }
        frontier.last.push(self.occurrences.len());
        let after = frontier.before_coregion.clone();
        self.occurrences.push(Occurrence { instance, what, after, ordered_after: Vec::new(), partner: None });
    }

    /// Adds the order between instances: messages, general orderings and creation.
    fn link(&mut self, flow: &Flow, moments: &HashMap<usize, Vec<(usize, Moment)>>) {
        let named =
            self.occurrences.iter().map(|it| Some((self.instances[it.instance].name.as_str(), it.kind()?)));
        let partners = matching::partners(&named.collect::<Vec<_>>());
        self.occurrences.iter_mut().zip(partners).for_each(|(it, partner)| it.partner = partner);
        for &(a, b) in &flow.orderings {
            for pair in pairs(moments, a.min(b), a.max(b)) {
                if let (Moment::At(earlier), Moment::At(later)) = if a < b { pair } else { (pair.1, pair.0) }
                {
                    self.occurrences[later].ordered_after.push(earlier);
                }
            }
            // An event before itself is a cycle too.
            for (_, moment) in moments.get(&a).filter(|_| a == b).into_iter().flatten() {
                if let Moment::At(at) = *moment {
                    self.occurrences[at].ordered_after.push(at);
                }
            }
        }
        let mut creations = vec![Vec::new(); self.instances.len()];
        let mut stops = vec![false; self.instances.len()];
        for (at, occurrence) in self.occurrences.iter().enumerate() {
            stops[occurrence.instance] |= occurrence.kind() == Some(&EventKind::Stop);
            if let Some(EventKind::Create(created)) = occurrence.kind() {
                self.instances
                    .iter()
                    .position(|it| it.name == created.name)
                    .into_iter()
                    .for_each(|it| creations[it].push(at));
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

    fn sort(&mut self) {
        let count = self.occurrences.len();
        let (mut waiting, mut successors) = (vec![0; count], vec![Vec::new(); count]);
        for (at, occurrence) in self.occurrences.iter().enumerate() {
            for earlier in occurrence.predecessors() {
                waiting[at] += 1;
                successors[earlier].push(at);
            }
        }
        self.earlier = vec![FixedBitSet::new(); count];
        let mut free: std::collections::BTreeSet<_> = (0..count).filter(|at| waiting[*at] == 0).collect();
        while let Some(at) = free.pop_first() {
            let mut earlier = FixedBitSet::with_capacity(count);
            for other in self.occurrences[at].predecessors() {
                earlier.union_with(&self.earlier[other]);
                earlier.insert(other);
            }
            self.earlier[at] = earlier;
            self.order.push(at);
            for &later in &successors[at] {
                waiting[later] -= 1;
                free.extend((waiting[later] == 0).then_some(later));
            }
        }
    }

    fn measure(&mut self, flow: &Flow, moments: &HashMap<usize, Vec<(usize, Moment)>>) {
        for constraint in &flow.constraints {
            let each = |point| moments.get(&point).into_iter().flatten().map(|it: &(usize, Moment)| it.1);
            let (ends, direction): (Vec<_>, _) = match constraint.ends {
                Ends::Absolute(point) => {
                    (each(point).map(|it| (Moment::Start, it)).collect(), Direction::Forward)
                }
                Ends::Implicit(point) => (
                    each(point).flat_map(|it| self.implicit_ends(it, constraint.span)).collect(),
                    Direction::Forward,
                ),
                Ends::Between(a, b, direction) => (pairs(moments, a, b), direction),
            };
            for (from, to) in ends {
                let Some(known) = self.known(constraint.window, constraint.span) else { continue };
                let negated = known.iter().map(Interval::negated);
                let intervals = match (direction, from, to) {
                    (Direction::Backward, ..) => negated.collect(),
                    (Direction::AsDrawn, Moment::At(a), Moment::At(b)) if self.precedes(b, a) => {
                        negated.collect()
                    }
                    (Direction::AsDrawn, Moment::At(a), Moment::At(b)) if !self.precedes(a, b) => {
                        negated.chain(known.iter().copied()).collect()
                    }
                    _ => known.to_vec(),
                };
                self.distances.push(Distance { from, to, intervals, span: constraint.span });
            }
        }
    }

    fn known<'w>(&mut self, window: &'w Window, span: Span) -> Option<&'w [Interval]> {
        match window {
            Window::Known(intervals) => return Some(intervals),
            Window::Symbolic(text) => {
                self.unmeasured.push((span, format!("`{text}` is no interval of numbers")))
            }
        }
        None
    }

    fn implicit_ends(&mut self, moment: Moment, span: Span) -> Vec<(Moment, Moment)> {
        let Moment::At(at) = moment else { return Vec::new() };
        let occurrence = &self.occurrences[at];
        match (occurrence.kind(), occurrence.partner) {
            (Some(EventKind::Output(..)), Some(input)) => vec![(moment, Moment::At(input))],
            (Some(EventKind::Output(_, to)), None) if self.is_inside(to) => Vec::new(),
            (Some(EventKind::Output(..)), None) => {
                self.unmeasured.push((span, "the input of this message is not in the chart".to_owned()));
                Vec::new()
            }
            _ => {
                let is_later = |it: &usize| {
                    let other = &self.occurrences[*it];
                    other.instance == occurrence.instance && other.kind().is_some() && self.precedes(at, *it)
                };
                (at..self.occurrences.len())
                    .find(is_later)
                    .map(|next| (moment, Moment::At(next)))
                    .into_iter()
                    .collect()
            }
        }
    }

    /// A timer expires after its duration, and can only be stopped or started again until then.
    fn follow_timers(&mut self, flow: &Flow) {
        type Timer<'a> = (usize, String, &'a Option<String>, &'a [String]);
        let (mut running, mut ended) =
            (HashMap::<Timer, (usize, Option<&Window>)>::new(), HashMap::<Timer, usize>::new());
        for at in 0..self.occurrences.len() {
            let Some((kind, timer)) = self.occurrences[at].kind().and_then(|it| Some((it, it.timer()?)))
            else {
                continue;
            };
            let key =
                (self.occurrences[at].instance, timer.name.to_lowercase(), &timer.id, &timer.arguments[..]);
            let (is_timeout, start) = (matches!(kind, EventKind::Timeout(_)), running.remove(&key));
            if let Some((start, Some(window))) = start
                && let span = self.occurrences[start].span()
                && let Some(known) = self.known(window, span)
            {
                let intervals =
                    known.iter().map(|it| Interval { low: it.low.filter(|_| is_timeout), ..*it }).collect();
                self.distances.push(Distance {
                    from: Moment::At(start),
                    to: Moment::At(at),
                    intervals,
                    span,
                });
            }
            match kind {
                EventKind::StartTimer(_, duration) => {
                    ended.retain(|other, _| (other.0, &other.1) != (key.0, &key.1));
                    running.insert(key, (at, duration.as_ref()));
                }
                _ if is_timeout && start.is_none() => {
                    let end = if flow.starts_timer(key.0, timer) {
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

/// Each moment of the point `second`, with the latest of `first` since the one before.
fn pairs(
    moments: &HashMap<usize, Vec<(usize, Moment)>>,
    first: usize,
    second: usize,
) -> Vec<(Moment, Moment)> {
    let (Some(firsts), Some(seconds)) = (moments.get(&first), moments.get(&second)) else {
        return Vec::new();
    };
    let mut used = 0;
    let paired = seconds.iter().filter_map(|(position, to)| {
        let count = firsts.partition_point(|it| it.0 < *position);
        (std::mem::replace(&mut used, count) < count).then(|| (firsts[count - 1].1, *to))
    });
    paired.collect()
}
