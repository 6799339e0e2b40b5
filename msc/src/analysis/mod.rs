//! Faults in charts, after Alur, Holzmann and Peled (1996).
//!
//! A graph with loops has infinitely many paths. Each analysis looks at finitely many that stand for all,
//! and reports a [`FindingKind::Limit`] where there are none such.

mod choice;
mod high;
mod order;
mod solver;
mod timed_edges;
mod timing;

use std::collections::HashSet;

use common::diagnostic::Label;
use common::{Severity, Span};

use crate::flow::Paths;
use crate::scenario::MAX_OCCURRENCES;

use crate::{Address, Body, Document, EventKind, Flow, Interval, Scenario};

/// The most paths, and events on them, that one analysis of one chart looks at.
const MAX_PATHS: usize = 50_000;
const MAX_EVENTS: usize = 1_000_000;

/// How messages wait for their receiver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Architecture {
    /// One FIFO for each process, which a message enters as it is sent.
    Process,
    /// One FIFO for each sender and receiver, each with a delay of its own.
    #[default]
    Pair,
    /// Any message may overtake any other.
    Unordered,
}

/// The kind of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    /// Nothing enforces the order in which two events are drawn.
    Race,
    /// An event would have to come before itself.
    Cycle,
    /// A message passes another in their FIFO.
    Overtaking,
    /// No times fit all bounds.
    Timing,
    /// A path ends where the chart does not.
    Deadlock,
    /// No single instance decides a choice.
    NonLocalChoice,
    /// No path leads to a node.
    UnreachableNode,
    /// A part of the chart was not analysed.
    Limit,
}

impl FindingKind {
    /// Every kind, with its name.
    pub const ALL: [(&str, Self); 8] = [
        ("race", Self::Race),
        ("cycle", Self::Cycle),
        ("overtaking", Self::Overtaking),
        ("timing", Self::Timing),
        ("deadlock", Self::Deadlock),
        ("non-local-choice", Self::NonLocalChoice),
        ("unreachable-node", Self::UnreachableNode),
        ("limit", Self::Limit),
    ];

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    /// Its usual severity.
    pub fn severity(self) -> Severity {
        match self {
            Self::UnreachableNode => Severity::Warning,
            Self::Limit => Severity::Bound,
            _ => Severity::Error,
        }
    }
}

/// A fault in a chart.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its kind.
    pub kind: FindingKind,
    /// Its severity.
    pub severity: Severity,
    /// A sentence for the user.
    pub message: String,
    /// Where it is.
    pub span: Span,
    /// The other events, bounds and nodes that take part, and what each is.
    pub related: Vec<Label>,
    /// The chart that was analysed, which may only refer to the one that holds the place.
    pub chart: String,
    /// The charts, alternatives and rounds on the path that shows it.
    pub way: Vec<String>,
}

/// When an event can happen, counted from the start of a chart.
#[derive(Clone, Debug)]
pub struct Implied {
    /// The chart.
    pub chart: String,
    /// The event's place.
    pub span: Span,
    /// The event in words.
    pub event: String,
    /// The times.
    pub interval: Interval,
}

/// All that was found in a document.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    /// Errors first, then bounds, then warnings, each in the order of the text.
    pub findings: Vec<Finding>,
    /// The implied bounds of the events in each chart that has time bounds and no loop.
    pub implied: Vec<Implied>,
}

impl Finding {
    fn new(kind: FindingKind, span: Span, message: impl Into<String>) -> Self {
        let (related, chart, way) = Default::default();
        Self { kind, severity: kind.severity(), message: message.into(), span, related, chart, way }
    }

    fn with(self, related: impl IntoIterator<Item = Label>) -> Self {
        Self { related: Vec::from_iter(related), ..self }
    }
}

impl Scenario<'_> {
    /// A finding at an occurrence.
    fn finding(&self, kind: FindingKind, at: usize, message: String) -> Finding {
        Finding::new(kind, self.occurrences[at].span(), message)
    }

    /// A related place at an occurrence.
    fn label(&self, at: usize, text: impl Into<String>) -> Label {
        Label { span: self.occurrences[at].span(), text: text.into() }
    }
}

/// The findings so far, each once.
#[derive(Default)]
struct Findings {
    list: Vec<Finding>,
    seen: HashSet<(FindingKind, Span, Vec<Span>)>,
    chart: String,
}

impl Findings {
    fn add(&mut self, finding: Finding, way: &[String]) {
        let mut related: Vec<_> = finding.related.iter().map(|it| it.span).collect();
        related.sort();
        if self.seen.insert((finding.kind, finding.span, related)) {
            self.list.push(Finding { chart: self.chart.clone(), way: way.to_vec(), ..finding });
        }
    }

    /// Adds a finding that belongs to no particular path.
    fn report(&mut self, kind: FindingKind, span: Span, message: impl Into<String>) {
        self.add(Finding::new(kind, span, message), &[]);
    }

    /// Analyses the scenario of each path, within the limits.
    fn visit(
        &mut self,
        flow: &Flow,
        paths: impl Iterator<Item = Vec<usize>>,
        analyse: impl Fn(&Scenario, &mut Self),
    ) {
        let (span, mut events) = (flow.charts[0].span, 0);
        for (count, path) in paths.enumerate() {
            if count >= MAX_PATHS || events >= MAX_EVENTS {
                let message =
                    format!("there are too many ways through this chart; only {count} were followed");
                return self.limit(span, message);
            }
            let Some(scenario) = Scenario::new(flow, &path) else {
                let message = format!("a way through this chart has more than {MAX_OCCURRENCES} events");
                return self.limit(span, message);
            };
            // Nodes without events take time too, though less.
            events += scenario.occurrences.len() + path.len() / 8;
            analyse(&scenario, self);
        }
    }

    fn limit(&mut self, span: Span, message: impl Into<String>) {
        self.report(FindingKind::Limit, span, message);
    }
}

/// Analyses every chart: each as a part of those that refer to it, or else by itself.
pub fn analyse(document: &Document, architecture: Architecture) -> Analysis {
    let (mut findings, mut covered) = (Findings::default(), HashSet::new());
    let mut implied = Vec::new();
    let roots = document.roots();
    for (position, chart) in roots.iter().copied().chain(&document.charts).enumerate() {
        if covered.contains(&chart.name) {
            continue;
        }
        findings.chart.clone_from(&chart.name);
        covered.insert(&chart.name);
        match Flow::new(document, chart) {
            Ok(flow) => {
                covered.extend(flow.charts.iter().map(|it| &it.name));
                analyse_flow(&flow, position < roots.len(), architecture, &mut findings);
            }
            Err(error) => findings.limit(error.span, error.message),
        }
    }
    for chart in &document.charts {
        findings.chart.clone_from(&chart.name);
        if let Body::High(nodes) = &chart.body {
            high::analyse(nodes, &mut findings);
        }
        implied.extend(Flow::new(document, chart).iter().flat_map(|flow| timing::implied(flow, chart)));
    }
    findings.list.sort_by_key(|it| (it.severity, it.span, it.kind));
    Analysis { findings: findings.list, implied }
}

fn analyse_flow(flow: &Flow, is_root: bool, architecture: Architecture, findings: &mut Findings) {
    let chart = flow.charts[0];
    for span in &flow.shortened {
        findings.limit(*span, "a loop within `par` was followed for two rounds only");
    }
    for span in &flow.barred {
        let message = "the chart can come to this guard when neither it nor any other way on is open";
        findings.report(FindingKind::Deadlock, *span, message);
    }
    choice::analyse(flow, findings);
    let spanned = timed_edges::find(flow, findings);
    let live = flow.reachable_from([0]);
    let nodes = || (0..flow.nodes.len()).filter(|at| live[*at]);
    if nodes().any(|node| crosses_nodes(flow, node)) {
        if flow.has_cycle(|from, _| live[from]) {
            findings.limit(chart.span, "messages cross between the parts of this chart, so its loops were followed for two rounds only");
        }
        return findings.visit(flow, Paths::new(flow, 0, |_, _| true), |scenario, findings| {
            order::analyse(scenario, architecture, findings);
            timing::analyse(scenario, findings);
            if is_root && scenario.is_complete {
                order::unsent(scenario, findings);
            }
        });
    }
    let windows = RaceWindows::new(flow);
    let paths = nodes().filter(|at| !flow.events_of(*at).is_empty());
    let paths = paths.flat_map(|start| Paths::new(flow, start, |path, to| windows.follows(path, to)));
    findings.visit(flow, paths, |scenario, findings| order::analyse(scenario, architecture, findings));
    if flow.has_cycle(|from, to| live[from] && spanned.contains(&(from, to))) {
        findings.limit(chart.span, "time bounds or timers reach all round a loop of this chart, which was followed for two rounds only");
    }
    // What follows an edge that no bound spans can be delayed at will, so its timing is independent.
    let predecessors = flow.predecessors();
    let starts =
        nodes().filter(|&at| at == 0 || predecessors[at].iter().any(|from| !spanned.contains(&(*from, at))));
    let paths = starts
        .flat_map(|start| Paths::new(flow, start, |path, to| spanned.contains(&(path[path.len() - 1], to))));
    findings.visit(flow, paths, timing::analyse);
}

/// Whether a message or general ordering in this node has its other end in another.
fn crosses_nodes(flow: &Flow, node: usize) -> bool {
    let events = flow.events_of(node);
    let named: Vec<_> =
        events.iter().map(|(at, event)| Some((flow.instances[*at].name.as_str(), &event.kind))).collect();
    let has_partner_in_flow = |kind: &EventKind| match kind.message() {
        Some((_, Address::Instance(peer))) => flow.instance_named(peer).is_some(),
        other => other.is_some_and(|(_, address)| address.is_inner_gate()),
    };
    let mut ends = events.iter().zip(crate::matching::partners(&named));
    let points: HashSet<_> = flow.points_of(node).into_iter().collect();
    ends.any(|((_, event), partner)| partner.is_none() && has_partner_in_flow(&event.kind))
        || flow.orderings.iter().any(|(a, b)| points.contains(a) != points.contains(b))
}

/// Selects the paths that can show a race. A race is between an event and the next input of its instance, and
/// more events between the two only enforce more order. So it is enough to follow simple paths from each node,
/// until each of its instances has had another message.
struct RaceWindows {
    /// The instances that take part in a message or timeout, for each node.
    active: Vec<HashSet<usize>>,
    /// For each instance, the nodes from which an input of it can be reached.
    leads_to_input: Vec<Vec<bool>>,
}

impl RaceWindows {
    fn new(flow: &Flow) -> Self {
        let events: Vec<_> = (0..flow.nodes.len()).map(|node| flow.events_of(node)).collect();
        let actors = |node: usize, is_relevant: fn(&EventKind) -> bool| {
            events[node]
                .iter()
                .filter(move |(_, event)| is_relevant(&event.kind))
                .map(|&(instance, _)| instance)
        };
        let receivers = |node| actors(node, |kind| matches!(kind, EventKind::Input(..)));
        let leads_to_input = |instance| flow.leads_to(|node| receivers(node).any(|it| it == instance));
        let active = (0..events.len()).map(|node| actors(node, order::can_race).collect()).collect();
        Self { active, leads_to_input: (0..flow.instances.len()).map(leads_to_input).collect() }
    }

    fn follows(&self, path: &[usize], to: usize) -> bool {
        let waits = |it: &usize| {
            self.leads_to_input[*it][to] && !path[1..].iter().any(|node| self.active[*node].contains(it))
        };
        !path[1..].contains(&to) && self.active[path[0]].iter().any(waits)
    }
}
