//! The states of the system without an automaton, under the reductions that are asked for.

use common::Stop;

use super::graph::{Graph, Link, Node, START};
use super::marks::Marks;
use super::space::Space;
use super::stuck::{is_inexact, may_be_stuck, may_freeze, transition_of};
use crate::Step;
use crate::reduction::{Follower, PartialOrder, Pruner, Sorter, Symmetry};

/// Owed by the steps of a state that is not quiet.
pub(super) const BUSY: usize = 0;
/// Owed by the steps of a state if none of them is cut, and none stands for values that were left out.
pub(super) const EXACT: usize = 1;
/// From here on, for each slot: owed by the steps that are no transition of its instance.
pub(super) const FIRST_SLOT: usize = 2;

/// The reductions of one search.
#[derive(Clone, Copy, Default)]
pub(super) struct Reduced<'a> {
    pub order: Option<&'a PartialOrder<'a>>,
    pub symmetry: Option<&'a Symmetry<'a>>,
}

pub(super) struct StateGraph<'a> {
    pub space: Space<'a>,
    pub symmetry: Option<&'a Symmetry<'a>>,
    /// Which findings the model leaves possible.
    pub may_be_stuck: bool,
    pub may_freeze: bool,
    /// Whether a path was cut, or values were left out.
    pub is_partial: bool,
    pruner: Option<Pruner<'a>>,
    all: Marks,
}

impl Graph for StateGraph<'_> {
    #[inline]
    fn links(&mut self, node: Node, out: &mut Vec<Link>) -> Result<(), Stop> {
        self.expand(node)?;
        let (successors, mut due) = (&self.space.successors, self.all.clone());
        if successors.is_quiet {
            due.remove(BUSY);
        }
        if !successors.cuts.is_empty() {
            due.remove(EXACT);
            self.is_partial = true;
        }
        out.clear();
        for (position, edge) in (0..).zip(&successors.edges) {
            let (log, mut marks) = (self.space.expander.log(edge), due.clone());
            transition_of(edge.actor, log).into_iter().for_each(|slot| marks.remove(FIRST_SLOT + slot));
            if is_inexact(log) {
                marks.remove(EXACT);
                self.is_partial = true;
            }
            out.push(Link { target: 0, position, marks });
        }
        self.space.resolve(node, out, 1)
    }

    fn size(&self) -> usize {
        self.space.size()
    }
}

impl<'a> StateGraph<'a> {
    pub fn new(mut space: Space<'a>, Reduced { order, symmetry }: Reduced<'a>) -> Self {
        let all = (0..FIRST_SLOT + space.interpreter.slot_count()).collect();
        let pruner = order.map(|order| Pruner::new(order, space.components));
        space.sorter = symmetry.map(|symmetry| Sorter::new(symmetry, space.components));
        let system = space.interpreter.system;
        Self {
            space,
            symmetry,
            may_be_stuck: may_be_stuck(system),
            may_freeze: may_freeze(system),
            is_partial: false,
            pruner,
            all,
        }
    }

    #[inline]
    fn expand(&mut self, node: Node) -> Result<(), Stop> {
        self.space.load(node);
        let choice =
            self.pruner.as_mut().and_then(|it| it.choose(&mut self.space.expander, &self.space.source));
        self.space.expand_only(choice.map(|it| it.units))
    }

    /// The steps of real instances along a walk from the first state.
    pub fn route(&mut self, walk: &[Link]) -> Result<Vec<Step>, Stop> {
        let (mut steps, mut node) = (Vec::new(), START);
        let mut follower = self.symmetry.map(Follower::new);
        for link in walk {
            self.expand(std::mem::replace(&mut node, link.target))?;
            let Space { expander, components, source, successors, sorter, .. } = &mut self.space;
            let edge = &successors.edges[link.position as usize];
            let step = match follower.as_mut().zip(sorter.as_mut()) {
                None => expander.take(source, successors, edge),
                Some((follower, sorter)) => {
                    successors.apply(edge, source);
                    let step = follower.follow(edge.actor, edge.events, components.state(source));
                    sorter.sort(source);
                    follower.sorted(sorter);
                    step
                }
            };
            let Some(step) = step else { break };
            steps.push(step);
        }
        Ok(steps)
    }
}
