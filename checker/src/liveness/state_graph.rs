//! The states of the system without an automaton, with the marks that `stuck` and `frozen-time` need.

use common::Stop;

use super::graph::{Edge, Graph, Node};
use super::marks::Marks;
use super::space::Space;
use super::stuck::{is_inexact, may_be_stuck, may_freeze, transition_of};

/// Marks the steps of a state that is not quiet.
pub(super) const BUSY: usize = 0;
/// Marks the steps of a state if none of them is cut, and none stands for values that were left out.
pub(super) const EXACT: usize = 1;
/// From here on, a mark for each slot is on the steps that are no transition of its instance.
pub(super) const FIRST_SLOT: usize = 2;

pub(super) struct StateGraph<'a> {
    pub space: Space<'a>,
    /// Which findings the model leaves possible.
    pub may_be_stuck: bool,
    pub may_freeze: bool,
    /// Whether a path was cut, or values were left out.
    pub is_partial: bool,
    all_marks: Marks,
}

impl<'a> StateGraph<'a> {
    pub fn new(space: Space<'a>) -> Self {
        let all_marks = (0..FIRST_SLOT + space.interpreter.slot_count()).collect();
        let system = space.interpreter.system;
        let (may_be_stuck, may_freeze) = (may_be_stuck(system), may_freeze(system));
        Self { space, may_be_stuck, may_freeze, is_partial: false, all_marks }
    }
}

impl Graph for StateGraph<'_> {
    #[inline]
    fn edges(&mut self, node: Node, out: &mut Vec<Edge>) -> Result<(), Stop> {
        self.space.load(node);
        self.space.expand()?;
        let (successors, mut of_state) = (&self.space.successors, self.all_marks.clone());
        if successors.is_quiet {
            of_state.remove(BUSY);
        }
        if !successors.cuts.is_empty() {
            of_state.remove(EXACT);
            self.is_partial = true;
        }
        out.clear();
        for (position, step) in (0..).zip(&successors.edges) {
            let (log, mut marks) = (self.space.expander.log(step), of_state.clone());
            if let Some(slot) = transition_of(step.actor, log) {
                marks.remove(FIRST_SLOT + slot);
            }
            if is_inexact(log) {
                marks.remove(EXACT);
                self.is_partial = true;
            }
            out.push(Edge { target: 0, position, marks });
        }
        self.space.resolve(node, out, 1)
    }

    fn size(&self) -> usize {
        self.space.size()
    }
}
