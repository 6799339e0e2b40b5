//! The system side by side with the automaton of a property's violations.
//!
//! A node is a state and the automaton's state after reading it. [`START`] alone comes before the first reading.
//! A run that stays although it could move must stay for good, since `X` counts steps, so its nodes have tags of their own.

use common::{Severity, Stop};
use if_ir::{Guarded, Refinement};

use super::claim::{Claim, Valuation};
use super::fairness::{FIRST_ACCEPTANCE, Fairness, NO_TICK, TIMELESS};
use super::graph::{Graph, Link, Node, START};
use super::marks::Marks;
use super::space::Space;
use crate::store::Components;
use crate::successors::Edge;
use crate::{Interpreter, Note, evaluate};

pub(super) struct Product<'a> {
    pub space: Space<'a>,
    claim: Claim<'a>,
    duties: Fairness,
    target: Vec<u32>,
    /// By position in the vector: whether an atom may depend on it.
    watched: Vec<bool>,
    /// What is known of the conditions in the present node's own state, without events.
    still: Valuation,
    /// The states of the automaton that [`Self::minds_silence`] has met.
    met: Vec<u32>,
    /// Whether a path was cut, or values were left out.
    pub is_partial: bool,
    /// Whether a node in which the automaton is doomed has only an edge to itself.
    pub stops_at_bad_prefix: bool,
    /// Whether such a node was expanded.
    pub has_bad_prefix: bool,
    pub refinements: Vec<Refinement>,
    /// The first error in an atom, and the node and position of the edge after which it occurs.
    pub atom_error: Option<(Note, Node, u32)>,
}

impl<'a> Product<'a> {
    pub fn new(space: Space<'a>, claim: Claim<'a>) -> Self {
        let duties = Fairness::new(&space, claim.automaton.promises);
        Self {
            watched: watched(&space),
            still: Valuation::default(),
            met: Vec::new(),
            space,
            claim,
            duties,
            target: Vec::new(),
            is_partial: false,
            stops_at_bad_prefix: true,
            has_bad_prefix: false,
            refinements: Vec::new(),
            atom_error: None,
        }
    }

    fn notice_bounds(&mut self) {
        let successors = &self.space.successors;
        self.is_partial |= !successors.cuts.is_empty();
        for note in successors.news.iter().flat_map(|log| &log.notes).chain(&successors.notes) {
            self.is_partial |= note.kind.default_severity() == Severity::Bound;
            self.refinements.extend(note.refinement.filter(|it| !self.refinements.contains(it)));
        }
    }

    /// Whether the automaton might accept from `state` on, or report an error, if the system stays where it is.
    /// Mostly it cannot, and the nodes for that are saved.
    fn minds_silence(&mut self, state: u32) -> bool {
        let Self { space: Space { expander, source, .. }, claim, still, met, .. } = self;
        let (mut next, mut always_owed) = (0, None);
        met.clear();
        met.push(state);
        while let Some(&state) = met.get(next) {
            for transition in &claim.automaton.states[state as usize] {
                let condition = |at: usize| {
                    evaluate(&claim.automaton.conditions[at], &mut |id| {
                        expander.atom(id, source, 0, claim.place)
                    })
                };
                match still.admits(transition, condition) {
                    Ok(false) => continue,
                    Ok(true) => *always_owed.get_or_insert(u64::MAX) &= transition.owed,
                    Err(_) => return true,
                }
                if !met.contains(&transition.target) {
                    met.push(transition.target);
                }
            }
            next += 1;
        }
        always_owed == Some(0)
    }

    /// Adds an edge for each of `transitions` that can read the state after the step at `position`.
    #[inline]
    fn read(
        &mut self,
        (node, position): (Node, u32),
        transitions: &[Guarded],
        marks: &Marks,
        out: &mut Vec<Link>,
    ) {
        let Self { space: Space { expander, source, successors, .. }, target, claim, watched, still, .. } =
            self;
        let is_seen =
            |it: &&Edge| it.events != 0 || successors.changes(it).iter().any(|it| watched[it.0 as usize]);
        let mut own = Valuation::default();
        let (target, events, letter) = match successors.edges.get(position as usize).filter(is_seen) {
            Some(edge) => {
                source.clone_into(target);
                successors.apply(edge, target);
                (&*target, edge.events, &mut own)
            }
            None => (&*source, 0, still),
        };
        for transition in transitions {
            let condition = |at: usize| {
                evaluate(&claim.automaton.conditions[at], &mut |id| {
                    expander.atom(id, target, events, claim.place)
                })
            };
            match letter.admits(transition, condition) {
                Ok(false) => {}
                Ok(true) => {
                    let (mut marks, mut owed) = (marks.clone(), transition.owed);
                    while owed != 0 {
                        marks.add(FIRST_ACCEPTANCE + owed.trailing_zeros() as usize);
                        owed &= owed - 1;
                    }
                    out.push(Link { target: transition.target + 1, position, marks });
                }
                Err(note) => {
                    self.refinements.extend(note.refinement.filter(|it| !self.refinements.contains(it)));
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
    fn links(&mut self, node: Node, out: &mut Vec<Link>) -> Result<(), Stop> {
        out.clear();
        self.still = Valuation::default();
        let states = &self.claim.automaton.states;
        let (tag, count) = (self.space.load(node), states.len() as u32);
        let is_silent = tag > count;
        let state = tag.saturating_sub(if is_silent { count + 1 } else { 1 });
        let (transitions, tags) = (&states[state as usize], 2 * states.len() + 1);
        let idle = Marks::from_iter([NO_TICK, TIMELESS]);
        if node == START {
            self.read((node, Link::STAY), transitions, &idle, out);
            return self.space.resolve(node, out, tags);
        }
        if self.claim.is_doomed(state) {
            self.has_bad_prefix = true;
            if self.stops_at_bad_prefix {
                out.push(Link { target: node, position: Link::STAY, marks: idle });
                return Ok(());
            }
        }
        if !is_silent {
            self.space.expand()?;
            self.notice_bounds();
        }
        if is_silent
            || self.claim.counts_ended_runs
                && self.space.may_stay(self.claim.expects_inputs)
                && self.minds_silence(state)
        {
            self.read((node, Link::STAY), transitions, &idle, out);
            if is_silent || !self.space.successors.is_dead_end() {
                out.iter_mut().for_each(|link| link.target += count);
            }
        }
        if is_silent {
            return self.space.resolve(node, out, tags);
        }
        let due = if self.claim.is_fair { self.duties.due(&self.space) } else { idle };
        for position in 0..self.space.successors.edges.len() {
            let marks = self.duties.after(&self.space, &due, &self.space.successors.edges[position]);
            self.read((node, position as u32), transitions, &marks, out);
        }
        self.space.resolve(node, out, tags)
    }

    fn size(&self) -> usize {
        self.space.size()
    }
}
