//! All that a chart allows, as one graph. References, inline expressions and high-level charts are gone.
//!
//! A node holds events without choices. Along a path they compose weakly: each instance goes on by itself.

mod build;
mod guards;
mod paths;

pub(crate) use paths::Paths;

use common::{Diagnostic, Span};

use crate::graph::{self, reachable};
use crate::{Chart, Condition, Document, Event, EventKind, Instance, Message, Scenario, Side, Window};

/// The graph of a chart. Its first node is the start.
#[derive(Default)]
pub struct Flow<'a> {
    /// The instances of every chart in it, each name once.
    pub instances: Vec<&'a Instance>,
    pub(crate) points: Vec<Point<'a>>,
    pub(crate) nodes: Vec<Node>,
    /// The starts of the operands of `par`, whose paths are copied into the graph proper.
    pub(crate) operands: Vec<usize>,
    /// General orderings, each from the earlier point to the later.
    pub(crate) orderings: Vec<(usize, usize)>,
    pub(crate) constraints: Vec<Constraint<'a>>,
    /// The charts in it, with its own first.
    pub(crate) charts: Vec<&'a Chart>,
    /// Each `par` with a loop in it, of which only the first rounds are in the graph.
    pub(crate) shortened: Vec<Span>,
    /// Guards that fail where no other successor is open: deadlocks.
    pub(crate) barred: Vec<Span>,
}

/// An item of a chart, once for each reference to that chart.
pub(crate) enum Point<'a> {
    Event(usize, &'a Event),
    /// The instances are none for a condition of a high-level chart.
    Condition {
        instances: Vec<usize>,
        is_global: bool,
        condition: &'a Condition,
    },
    /// A side of a frame that a bound measures, and the point of its other side.
    Side(Side, usize),
}

/// What a node holds, in order.
#[derive(Clone, PartialEq)]
pub(crate) enum Term {
    Point(usize),
    /// An event in the same coregion as the last one of its instance.
    Beside(usize),
    Par(Vec<Vec<Term>>),
}

#[derive(Clone, Default)]
pub(crate) struct Node {
    pub terms: Vec<Term>,
    pub next: Vec<usize>,
    pub is_end: bool,
    /// The chart that begins here.
    pub chart: Option<String>,
    /// The operand or round that begins here.
    pub branch: Option<String>,
    /// The choice among its successors.
    pub choice: Option<Choice>,
}

#[derive(Clone)]
pub(crate) struct Choice {
    pub span: Span,
    /// The instances that it concerns, if not all.
    pub among: Option<Vec<usize>>,
}

/// A time bound between points.
pub(crate) struct Constraint<'a> {
    pub ends: Ends,
    pub window: &'a Window,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum Ends {
    Absolute(usize),
    /// From an output to its input, or from any other event to the next of its instance.
    Implicit(usize),
    /// Two points in the order of the text or graph.
    Between(usize, usize, Direction),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Backward,
    /// From whichever event is earlier.
    AsDrawn,
}

impl<'a> Flow<'a> {
    /// The graph of `chart`, unless it is too large.
    pub fn new(document: &'a Document, chart: &'a Chart) -> Result<Self, Diagnostic> {
        build::build(document, chart).and_then(|flow| guards::unfold(flow, chart.span))
    }

    /// One scenario for each path from the start to the end, with each loop taken up to twice.
    /// There are none if that would be more than `most`.
    pub fn scenarios(&self, most: usize) -> Option<Vec<Scenario<'a>>> {
        self.complete_paths(0, most)?.iter().map(|path| Scenario::new(self, path)).collect()
    }

    /// Whether [`Self::scenarios`] leaves out further rounds of a loop.
    pub fn has_loop(&self) -> bool {
        !self.shortened.is_empty() || self.loops_from(0)
    }

    fn loops_from(&self, start: usize) -> bool {
        let live = self.reachable_from([start]);
        self.has_cycle(|from, _| live[from])
    }

    /// The points of a node, in order.
    pub(crate) fn points_of(&self, node: usize) -> Vec<usize> {
        fn gather(terms: &[Term], all: &mut Vec<usize>) {
            for term in terms {
                match term {
                    Term::Point(point) | Term::Beside(point) => all.push(*point),
                    Term::Par(operands) => operands.iter().for_each(|it| gather(it, all)),
                }
            }
        }
        let mut all = Vec::new();
        gather(&self.nodes[node].terms, &mut all);
        all
    }

    /// The events of a node, each with its instance.
    pub(crate) fn events_of(&self, node: usize) -> Vec<(usize, &'a Event)> {
        self.points_of(node).into_iter().filter_map(|point| self.event(point)).collect()
    }

    pub(crate) fn event(&self, point: usize) -> Option<(usize, &'a Event)> {
        if let Point::Event(instance, event) = self.points[point] { Some((instance, event)) } else { None }
    }

    /// All events, each with its instance.
    pub(crate) fn events(&self) -> impl Iterator<Item = (usize, &'a Event)> {
        (0..self.points.len()).filter_map(|point| self.event(point))
    }

    pub(crate) fn instance_named(&self, name: &str) -> Option<usize> {
        self.instances.iter().position(|it| it.name == name)
    }

    /// Whether `instance` starts this timer anywhere. If not, it may well be periodic.
    pub(crate) fn starts_timer(&self, instance: usize, timer: &Message) -> bool {
        self.events().any(|(owner, event)| match &event.kind {
            EventKind::StartTimer(started, _) => {
                owner == instance && started.name.eq_ignore_ascii_case(&timer.name)
            }
            _ => false,
        })
    }

    /// The predecessors of each node.
    pub(crate) fn predecessors(&self) -> Vec<Vec<usize>> {
        graph::reversed(self.nodes.iter().map(|node| &node.next))
    }

    /// Which nodes a path from one of `starts` reaches.
    pub(crate) fn reachable_from(&self, starts: impl IntoIterator<Item = usize>) -> Vec<bool> {
        reachable(self.nodes.len(), starts, |at| &self.nodes[at].next)
    }

    /// Which nodes have a path to one that `is_goal`.
    pub(crate) fn leads_to(&self, is_goal: impl Fn(usize) -> bool) -> Vec<bool> {
        let (count, predecessors) = (self.nodes.len(), self.predecessors());
        reachable(count, (0..count).filter(|&at| is_goal(at)), |at| &predecessors[at])
    }
}
