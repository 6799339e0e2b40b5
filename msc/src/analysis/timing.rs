//! Whether some times fit all bounds of a scenario, and which times those are.

use std::collections::BTreeSet;

use common::diagnostic::Label;
use indexmap::IndexMap;

use super::solver::{Outcome, Problem};
use super::{Finding, FindingKind, Findings, Implied};
use crate::{Chart, Event, EventKind, Flow, Interval, Scenario, Side, TimePoint, Window};

/// After this many conflicts in one scenario, more are not looked for.
const MAX_CONFLICTS: usize = 8;

/// Bounds are implied for a chart with up to this many paths.
const MAX_PATHS: usize = 64;

/// Why a constraint is in the problem.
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
        let finding = scenario.finding(FindingKind::Timing, timeout, message);
        findings.add(finding.with([scenario.label(end, "it ends here")]), &scenario.way);
    }
    // A single bound with a name in it can have any value.
    let unmeasured = scenario.unmeasured.iter().map(|(span, _)| *span);
    let places: BTreeSet<_> = scenario.distances.iter().map(|it| it.span).chain(unmeasured).collect();
    for (span, why) in scenario.unmeasured.iter().filter(|_| places.len() > 1) {
        findings.limit(*span, format!("this bound was left out: {why}"));
    }
    if !scenario.distances.is_empty() {
        Timing::new(scenario).resolve().into_iter().for_each(|it| findings.add(it, &scenario.way));
    }
}

/// The bounds of each event over all paths through the chart. What is in conflict is left out of them.
pub fn implied(flow: &Flow, chart: &Chart) -> Vec<Implied> {
    let has_duration =
        |(_, event): (_, &Event)| matches!(event.kind, EventKind::StartTimer(_, Some(Window::Known(_))));
    if flow.constraints.is_empty() && !flow.events().any(has_duration) || flow.has_loop() {
        return Vec::new();
    }
    let mut all = IndexMap::new();
    for scenario in flow.scenarios(MAX_PATHS).unwrap_or_default() {
        let Some(ranges) = (!scenario.is_cyclic()).then(|| Timing::new(&scenario).ranges()).flatten() else {
            return Vec::new();
        };
        for &at in scenario.order.iter().filter(|at| scenario.occurrences[**at].kind().is_some()) {
            let (span, interval) = (scenario.occurrences[at].span(), ranges[at + 1]);
            let event = scenario.describe(at).trim_matches('`').to_owned();
            let known =
                all.entry(span).or_insert(Implied { chart: chart.name.clone(), span, event, interval });
            known.interval = known.interval.hull(&interval);
        }
    }
    all.into_values().collect()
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
                [Side::Top, Side::Bottom].map(|side| timing.variable(TimePoint::Side(side, frame)));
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
            let (from, to) = (timing.variable(distance.from), timing.variable(distance.to));
            let reason = timing.reason(Reason::Distance(at));
            timing.problem.distance(from, to, &distance.intervals, reason);
        }
        timing
    }

    fn reason(&mut self, reason: Reason) -> usize {
        self.reasons.push(reason);
        self.reasons.len() - 1
    }

    /// The solver's variable: the start, then the occurrences, then both sides of each frame.
    fn variable(&self, moment: TimePoint) -> usize {
        match moment {
            TimePoint::Start => 0,
            TimePoint::At(at) => at + 1,
            TimePoint::Side(side, frame) => 1 + self.scenario.occurrences.len() + 2 * frame + side as usize,
        }
    }

    /// Reports each conflict, and gives up one of its constraints to find the next.
    fn resolve(&mut self) -> Vec<Finding> {
        let mut findings = Vec::new();
        while findings.len() < MAX_CONFLICTS {
            match self.problem.solve() {
                Outcome::Consistent => break,
                Outcome::Conflict(reasons) => findings.push(self.explain_and_relax(Vec::from_iter(reasons))),
                Outcome::Unknown => {
                    let message = "the time bounds have too many alternatives to be decided";
                    let first = self.scenario.distances.first();
                    findings.extend(first.map(|it| Finding::new(FindingKind::Limit, it.span, message)));
                    break;
                }
            }
        }
        findings
    }

    /// The finding for a conflict, of which one constraint is removed. The arrival of a message is blamed first,
    /// since it is the likeliest thing to be drawn in the wrong place.
    fn explain_and_relax(&mut self, conflict: Vec<usize>) -> Finding {
        let (scenario, occurrences) = (self.scenario, &self.scenario.occurrences);
        let distance = |&reason: &usize| match self.reasons[reason] {
            Reason::Distance(at) => Some((reason, &scenario.distances[at])),
            _ => None,
        };
        let (bound_reasons, distances): (Vec<_>, Vec<_>) = conflict.iter().filter_map(distance).unzip();
        let is_measured =
            |a, b| distances.iter().any(|it| it.from == TimePoint::At(a) && it.to == TimePoint::At(b));
        let arrival = conflict.iter().find_map(|reason| match self.reasons[*reason] {
            Reason::Order(a, b)
                if occurrences[b].is_input() && occurrences[b].partner != Some(a) && !is_measured(a, b) =>
            {
                Some((*reason, a, b))
            }
            _ => None,
        });
        let text = |intervals: &[Interval]| format!("the bound {}", Window::Known(intervals.to_vec()));
        let mut related: Vec<_> =
            distances.iter().map(|it| Label { span: it.span, text: text(&it.intervals) }).collect();
        related.sort_by_key(|it| (it.span, it.text.clone()));
        related.dedup_by_key(|it| it.span);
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
                related.insert(0, scenario.label(earlier, "this comes later in time"));
                return scenario.finding(FindingKind::Timing, later, message).with(related);
            }
        }
        if let Some(&reason) = bound_reasons.last() {
            self.problem.remove(reason);
        }
        let mut related = related.into_iter();
        let (span, first) = related.next().map(|it| (it.span, it.text)).unwrap_or_default();
        let others = match related.len() {
            0 => String::new(),
            1 => " and one other bound".to_owned(),
            count => format!(" and {count} other bounds"),
        };
        let message = format!("no times fit {first}, given the order of the events{others}");
        Finding::new(FindingKind::Timing, span, message).with(related)
    }

    /// The times of each variable. Without absolute times, the start is the first event.
    fn ranges(mut self) -> Option<Vec<Interval>> {
        self.resolve();
        let (scenario, reason) = (self.scenario, self.reason(Reason::Structure));
        if scenario.distances.iter().all(|it| it.from != TimePoint::Start) {
            let is_event = |at: usize| scenario.occurrences[at].kind().is_some();
            let firsts = (0..scenario.occurrences.len())
                .filter(|at| is_event(*at) && !scenario.earlier[*at].ones().any(is_event));
            self.problem.order_any(firsts.map(|at| (at + 1, 0)), reason);
        }
        self.problem.ranges(0)
    }
}
