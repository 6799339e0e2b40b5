//! The product of the system with the automaton of a property's violations.
//!
//! A node is a state with a tag: one more than the automaton's state after reading it. [`START`] alone comes before the
//! first reading, and has the tag 0. A run that stutters although it could move must do so for good, since `X` counts
//! steps. Its tags are higher by the number of the automaton's states.

use std::collections::BTreeSet;

use common::{Severity, Stop};
use if_ir::Refinement;

use super::claim::{Claim, Valuation};
use super::fairness::{FIRST_ACCEPTANCE, Fairness, NO_TICK, TIMELESS};
use super::graph::{Edge, Graph, Node, START};
use super::marks::Marks;
use super::space::Space;
use crate::store::Components;
use crate::{Interpreter, Note};

pub(super) struct Product<'a> {
    pub space: Space<'a>,
    claim: Claim<'a>,
    fairness: Fairness,
    target: Vec<u32>,
    /// By position in the vector: whether an atom may depend on it.
    watched: Vec<bool>,
    /// What is known of the conditions in the present node's own state, without events.
    own: Valuation,
    /// The states of the automaton that [`Self::may_accept_stutter`] has met.
    reached: Vec<u32>,
    /// Whether a path was cut, or values were left out.
    pub is_partial: bool,
    /// Whether a node behind a bad prefix has only an edge to itself.
    pub stops_at_bad_prefix: bool,
    /// Whether such a node was expanded.
    pub has_bad_prefix: bool,
    pub refinements: BTreeSet<Refinement>,
    /// The first error in an atom, and the node and position of the edge after which it occurs.
    pub atom_error: Option<(Note, Node, u32)>,
}

impl<'a> Product<'a> {
    pub fn new(space: Space<'a>, claim: Claim<'a>) -> Self {
        Self {
            fairness: Fairness::new(&space, claim.automaton.promises),
            watched: watched(&space),
            own: Valuation::default(),
            reached: Vec::new(),
            space,
            claim,
            target: Vec::new(),
            is_partial: false,
            stops_at_bad_prefix: true,
            has_bad_prefix: false,
            refinements: BTreeSet::new(),
            atom_error: None,
        }
    }

    fn notice_bounds(&mut self) {
        let successors = &self.space.successors;
        self.is_partial |= !successors.cuts.is_empty();
        for note in successors.new_logs.iter().flat_map(|log| &log.notes).chain(&successors.notes) {
            self.is_partial |= note.kind.default_severity() == Severity::Bound;
            self.refinements.extend(note.refinement);
        }
    }

    /// Whether the automaton might accept from `state` on, or report an error, if the system stays where it is.
    /// Mostly it cannot, and no nodes are needed for that.
    fn may_accept_stutter(&mut self, state: u32) -> bool {
        let Self { space: Space { expander, source, .. }, claim, own, reached, .. } = self;
        let (mut next, mut always_owed) = (0, None);
        reached.clear();
        reached.push(state);
        while let Some(&state) = reached.get(next) {
            for transition in &claim.automaton.states[state as usize] {
                match own.admits(claim, transition, |id| expander.atom(id, source, 0, claim.place)) {
                    Ok(false) => continue,
                    Ok(true) => *always_owed.get_or_insert(u64::MAX) &= transition.postponed,
                    Err(_) => return true,
                }
                if !reached.contains(&transition.target) {
                    reached.push(transition.target);
                }
            }
            next += 1;
        }
        always_owed == Some(0)
    }

    /// Adds an edge for each transition from the automaton's `state` that can read the state after the step at `position`.
    #[inline]
    fn read(&mut self, node: Node, position: u32, state: u32, marks: &Marks, out: &mut Vec<Edge>) {
        let Space { expander, source, successors, .. } = &mut self.space;
        let is_watched = |step| successors.changes(step).iter().any(|it| self.watched[it.at as usize]);
        let step = successors.edges.get(position as usize).filter(|it| it.events != 0 || is_watched(it));
        let (claim, mut fresh) = (&self.claim, Valuation::default());
        let (target, events, valuation) = match step {
            Some(step) => {
                source.clone_into(&mut self.target);
                successors.apply(step, &mut self.target);
                (&self.target, step.events, &mut fresh)
            }
            None => (&*source, 0, &mut self.own),
        };
        for transition in &claim.automaton.states[state as usize] {
            match valuation.admits(claim, transition, |id| expander.atom(id, target, events, claim.place)) {
                Ok(false) => {}
                Ok(true) => {
                    let (mut marks, mut postponed) = (marks.clone(), transition.postponed);
                    while postponed != 0 {
                        marks.add(FIRST_ACCEPTANCE + postponed.trailing_zeros() as usize);
                        postponed &= postponed - 1;
                    }
                    out.push(Edge { target: transition.target + 1, position, marks });
                }
                Err(note) => {
                    self.refinements.extend(note.refinement);
                    self.atom_error.get_or_insert((*note, node, position));
                }
            }
        }
    }
}

fn watched(Space { interpreter, components, .. }: &Space) -> Vec<bool> {
    let mut watched = vec![interpreter.properties_read_ports(); components.width()];
    for (process, _) in interpreter.system.properties.atoms.iter().flat_map(Interpreter::subjects) {
        interpreter.slots(process).for_each(|slot| watched[Components::of_instance(slot)] = true);
    }
    watched
}

impl Graph for Product<'_> {
    fn edges(&mut self, node: Node, out: &mut Vec<Edge>) -> Result<(), Stop> {
        out.clear();
        self.own = Valuation::default();
        let (tag, count) = (self.space.load(node), self.claim.automaton.states.len() as u32);
        let stutters = tag > count;
        let state = tag.saturating_sub(if stutters { count + 1 } else { 1 });
        let (tags, stay_marks) = (2 * count as usize + 1, Marks::from_iter([NO_TICK, TIMELESS]));
        if node == START {
            self.read(node, Edge::STAY, state, &stay_marks, out);
            return self.space.resolve(node, out, tags);
        }
        if self.claim.is_bad_prefix(state) {
            self.has_bad_prefix = true;
            if self.stops_at_bad_prefix {
                out.push(Edge { target: node, position: Edge::STAY, marks: stay_marks });
                return Ok(());
            }
        }
        if !stutters {
            self.space.expand()?;
            self.notice_bounds();
        }
        if stutters
            || self.claim.counts_ended_runs
                && self.space.may_stay(self.claim.expects_inputs)
                && self.may_accept_stutter(state)
        {
            self.read(node, Edge::STAY, state, &stay_marks, out);
            if stutters || !self.space.successors.is_dead_end() {
                out.iter_mut().for_each(|edge| edge.target += count);
            }
        }
        if stutters {
            return self.space.resolve(node, out, tags);
        }
        let enabled = if self.claim.is_fair { self.fairness.enabled(&self.space) } else { stay_marks };
        for position in 0..self.space.successors.edges.len() {
            let marks = self.fairness.of_edge(&self.space, &enabled, &self.space.successors.edges[position]);
            self.read(node, position as u32, state, &marks, out);
        }
        self.space.resolve(node, out, tags)
    }

    fn size(&self) -> usize {
        self.space.size()
    }
}
