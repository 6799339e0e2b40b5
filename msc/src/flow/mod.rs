//! All that a chart allows, as one graph. References, inline expressions and high-level charts are gone.
//!
//! A node holds events without choices. Along a path they compose weakly: each instance goes on by itself.

mod build;
mod guards;
mod paths;

pub(crate) use paths::{Walk, has_cycle};

use common::{Diagnostic, Span};

use crate::chart::reachable;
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
    /// The charts in it.
    pub(crate) charts: Vec<&'a Chart>,
    /// Each `par` with a loop in it, of which only the first rounds are in the graph.
    pub(crate) shortened: Vec<Span>,
    /// Guards at which every way on is barred.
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
    /// Where the choice among its successors is written, and whom it concerns if not everyone.
    pub choice: Option<(Span, Option<Vec<usize>>)>,
}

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
        build::build(document, chart).and_then(|flow| guards::refine(flow, chart.span))
    }

    /// One scenario for each way from the start to the end, with each loop taken up to twice.
    /// There are none if that would be more than `most`.
    pub fn scenarios(&self, most: usize) -> Option<Vec<Scenario<'a>>> {
        self.ways(0, most)?.iter().map(|path| Scenario::new(self, path)).collect()
    }

    /// Whether [`Self::scenarios`] leaves out further rounds of a loop.
    pub fn has_loop(&self) -> bool {
        !self.shortened.is_empty() || self.loops_from(0)
    }

    fn loops_from(&self, start: usize) -> bool {
        let live = reachable(self.nodes.len(), [start], |at| self.nodes[at].next.iter().copied());
        has_cycle(self, |from, _| live[from])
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

    /// Whether `instance` starts this timer anywhere. If not, it may well be periodic.
    pub(crate) fn starts_timer(&self, instance: usize, timer: &Message) -> bool {
        let mut events = (0..self.points.len()).filter_map(|at| self.event(at)).filter(|it| it.0 == instance);
        events.any(|it| matches!(&it.1.kind, EventKind::StartTimer(other, _) if other.name.eq_ignore_ascii_case(&timer.name)))
    }

    /// The predecessors of each node.
    pub(crate) fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for (from, node) in self.nodes.iter().enumerate() {
            node.next.iter().for_each(|to| predecessors[*to].push(from));
        }
        predecessors
    }

    /// Which nodes some path from the start reaches.
    pub(crate) fn live(&self) -> Vec<bool> {
        reachable(self.nodes.len(), [0], |at| self.nodes[at].next.iter().copied())
    }
}
