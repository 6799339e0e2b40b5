//! Whether some times fit all bounds of a scenario, and which times those are.

use std::collections::BTreeMap;

use super::solver::{Outcome, Problem};
use super::{Finding, FindingKind, Findings, Implied};
use crate::{Chart, EventKind, Flow, Interval, Moment, Scenario, Side, Window};

/// After this many conflicts in one scenario, more are not looked for.
const MAX_CONFLICTS: usize = 8;

/// Bounds are implied for a chart with up to this many ways through it.
const MAX_WAYS: usize = 64;

#[derive(Clone, Copy)]
enum Reason {
    /// The start comes first, and a frame lasts from its first event to its last.
    Structure,
    /// One occurrence is drawn before another.
    Order(usize, usize),
    Distance(usize),
}

struct Timing<'s, 'a> {
    scenario: &'s Scenario<'a>,
    problem: Problem,
    reasons: Vec<Reason>,
}

pub fn analyse(scenario: &Scenario, findings: &mut Findings) {
    if scenario.is_cyclic() {
        return;
    }
    for &(timeout, end) in &scenario.idle_timeouts {
        let message = format!("{} comes when the timer no longer runs", scenario.describe(timeout));
        let related = [(scenario.occurrences[end].span(), "it ends here".to_owned())];
        findings.add(
            Finding::new(FindingKind::Timing, scenario.occurrences[timeout].span(), message).with(related),
            &scenario.way,
        );
    }
    // A single bound with a name in it can have any value.
    let mut places: Vec<_> = scenario
        .distances
        .iter()
        .map(|it| it.span)
        .chain(scenario.unmeasured.iter().map(|it| it.0))
        .collect();
    places.sort();
    places.dedup();
    for (span, why) in scenario.unmeasured.iter().filter(|_| places.len() > 1) {
        findings.limit(*span, format!("this bound was left out: {why}"));
    }
    if !scenario.distances.is_empty() {
        Timing::new(scenario).resolve().into_iter().for_each(|it| findings.add(it, &scenario.way));
    }
}

/// The bounds of each event over all ways through the chart. What is in conflict is left out of them.
pub fn implied(flow: &Flow, chart: &Chart) -> Vec<Implied> {
    let has_duration = |at| {
        flow.event(at).is_some_and(|it| matches!(it.1.kind, EventKind::StartTimer(_, Some(Window::Known(_)))))
    };
    if flow.constraints.is_empty() && !(0..flow.points.len()).any(has_duration) || flow.has_loop() {
        return Vec::new();
    }
    let mut all: BTreeMap<_, (usize, Implied)> = BTreeMap::new();
    for scenario in flow.scenarios(MAX_WAYS).unwrap_or_default() {
        let Some(ranges) = (!scenario.is_cyclic()).then(|| Timing::new(&scenario).ranges()).flatten() else {
            return Vec::new();
        };
        for &at in scenario.order.iter().filter(|at| scenario.occurrences[**at].kind().is_some()) {
            let (span, interval, position) = (scenario.occurrences[at].span(), ranges[at + 1], all.len());
            let event = scenario.describe(at).trim_matches('`').to_owned();
            let known = all
                .entry(span)
                .or_insert((position, Implied { chart: chart.name.clone(), span, event, interval }));
            known.1.interval = known.1.interval.hull(&interval);
        }
    }
    let mut all: Vec<_> = all.into_values().collect();
    all.sort_by_key(|it| it.0);
    all.into_iter().map(|it| it.1).collect()
}

impl<'s, 'a> Timing<'s, 'a> {
    fn new(scenario: &'s Scenario<'a>) -> Self {
        let size = 1 + scenario.occurrences.len() + 2 * scenario.frames.len();
        let mut timing = Self { scenario, problem: Problem::new(size), reasons: Vec::new() };
        let start = timing.reason(Reason::Structure);
        for (at, occurrence) in scenario.occurrences.iter().enumerate() {
            timing.problem.order(0, at + 1, start);
            for earlier in occurrence.predecessors() {
                let reason = timing.reason(Reason::Order(earlier, at));
                timing.problem.order(earlier + 1, at + 1, reason);
            }
        }
        for (frame, events) in scenario.frames.iter().enumerate() {
            let [top, bottom] =
                [Side::Top, Side::Bottom].map(|side| timing.variable(Moment::Side(side, frame)));
            let (first, last) = (timing.reason(Reason::Structure), timing.reason(Reason::Structure));
            timing.problem.order(top, bottom, start);
            for at in events {
                timing.problem.order(top, at + 1, start);
                timing.problem.order(at + 1, bottom, start);
            }
            let firsts = events.iter().filter(|at| !events.iter().any(|it| scenario.precedes(*it, **at)));
            let lasts =
                events.iter().filter(|at| !events.iter().rev().any(|it| scenario.precedes(**at, *it)));
            timing.problem.order_any(firsts.map(|at| (at + 1, top)), first);
            timing.problem.order_any(lasts.map(|at| (bottom, at + 1)), last);
        }
        for (at, distance) in scenario.distances.iter().enumerate() {
            let (from, to, reason) = (
                timing.variable(distance.from),
                timing.variable(distance.to),
                timing.reason(Reason::Distance(at)),
            );
            timing.problem.distance(from, to, &distance.intervals, reason);
        }
        timing
    }

    fn reason(&mut self, reason: Reason) -> usize {
        self.reasons.push(reason);
        self.reasons.len() - 1
    }

    fn variable(&self, moment: Moment) -> usize {
        match moment {
            Moment::Start => 0,
            Moment::At(at) => at + 1,
            Moment::Side(side, frame) => 1 + self.scenario.occurrences.len() + 2 * frame + side as usize,
        }
    }

    /// Reports each conflict, and gives up one of its constraints to find the next.
    fn resolve(&mut self) -> Vec<Finding> {
        let mut findings = Vec::new();
        while findings.len() < MAX_CONFLICTS {
            match self.problem.solve() {
                Outcome::Consistent => break,
                Outcome::Conflict(reasons) => findings.push(self.give_up(Vec::from_iter(reasons))),
                Outcome::Unknown => {
                    let message = "the time bounds have too many alternatives to be decided";
                    findings.extend(
                        self.scenario
                            .distances
                            .first()
                            .map(|it| Finding::new(FindingKind::Limit, it.span, message)),
                    );
                    break;
                }
            }
        }
        findings
    }

    /// The arrival of a message is the likeliest thing to be drawn in the wrong place.
    fn give_up(&mut self, conflict: Vec<usize>) -> Finding {
        let (scenario, occurrences) = (self.scenario, &self.scenario.occurrences);
        let distances: Vec<_> = conflict
            .iter()
            .filter_map(|it| {
                if let Reason::Distance(at) = self.reasons[*it] {
                    Some((*it, &scenario.distances[at]))
                } else {
                    None
                }
            })
            .collect();
        let is_measured =
            |a, b| distances.iter().any(|it| (it.1.from, it.1.to) == (Moment::At(a), Moment::At(b)));
        let arrival = conflict.iter().find_map(|reason| match self.reasons[*reason] {
            Reason::Order(a, b)
                if occurrences[b].is_input() && occurrences[b].partner != Some(a) && !is_measured(a, b) =>
            {
                Some((*reason, a, b))
            }
            _ => None,
        });
        let window = |intervals: &[Interval]| Window::Known(intervals.to_vec());
        let mut related: Vec<_> = distances
            .iter()
            .map(|(_, it)| (it.span, format!("the bound {}", window(&it.intervals))))
            .collect();
        related.sort();
        related.dedup_by_key(|it| it.0);
        if let Some((reason, earlier, later)) = arrival {
            self.problem.remove(reason);
            let lead = self.problem.ranges(later + 1).map(|it| it[earlier + 1]);
            if let Some(lead) =
                lead.filter(|it| it.low.is_some_and(|low| low.time.0 > 0 || low.time.0 == 0 && low.is_open))
            {
                let (shown_later, shown_earlier) = (scenario.describe(later), scenario.describe(earlier));
                let message = format!(
                    "{shown_later} is drawn after {shown_earlier}, but the time bounds put it earlier, by {lead}"
                );
                related.insert(0, (occurrences[earlier].span(), "this comes later in time".to_owned()));
                return Finding::new(FindingKind::Timing, occurrences[later].span(), message).with(related);
            }
        }
        distances.last().into_iter().for_each(|it| self.problem.remove(it.0));
        let (span, first) = if related.is_empty() { Default::default() } else { related.remove(0) };
        let others = match related.len() {
            0 => String::new(),
            1 => " and one other bound".to_owned(),
            count => format!(" and {count} other bounds"),
        };
        Finding::new(
            FindingKind::Timing,
            span,
            format!("no times fit {first}, given the order of the events{others}"),
        )
        .with(related)
    }

    /// Without absolute times, the start is the first event.
    fn ranges(mut self) -> Option<Vec<Interval>> {
        self.resolve();
        let (scenario, reason) = (self.scenario, self.reason(Reason::Structure));
        if scenario.distances.iter().all(|it| it.from != Moment::Start) {
            let is_event = |at: usize| scenario.occurrences[at].kind().is_some();
            let firsts = (0..scenario.occurrences.len())
                .filter(|at| is_event(*at) && !scenario.earlier[*at].ones().any(is_event));
            self.problem.order_any(firsts.map(|at| (at + 1, 0)), reason);
        }
        self.problem.ranges(0)
    }
}
