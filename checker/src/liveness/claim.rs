//! What a search for runs is asked (a never claim), and what it answers.

use std::collections::BTreeSet;

use common::Stop;
use if_ir::{AtomId, Automaton, AutomatonEdge, Place, Refinement};

use crate::{Interpreter, Moves, Note, Step, Trace, evaluate};

/// The runs to look for.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub automaton: &'a Automaton,
    /// Where errors in its atoms are reported.
    pub place: Place,
    pub is_fair: bool,
    /// Whether a run counts that stays in one state for ever, because it ends or nobody there owes a step.
    pub counts_ended_runs: bool,
    /// Whether it cannot stay while the environment can send.
    pub expects_inputs: bool,
}

impl Claim<'_> {
    /// Whether every run that takes the automaton to `state` counts, however it goes on. Any beginning can be
    /// continued fairly.
    pub fn is_bad_prefix(&self, state: u32) -> bool {
        self.counts_ended_runs && self.automaton.accepts_all_from(state)
    }
}

/// How hard to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Only near the first state.
    Near,
    /// Everywhere, for any run.
    Any,
    /// Everywhere, for a short run.
    Short,
}

/// The result of a search for runs.
#[derive(Default)]
pub(super) struct Outcome {
    pub run: Option<Counterexample>,
    /// Whether every node was searched.
    pub is_exhausted: bool,
    /// Whether a path was cut, or values were left out.
    pub is_partial: bool,
    /// An error in an atom, and the path to it.
    pub atom_error: Option<(Note, Vec<Step>)>,
    pub refinements: BTreeSet<Refinement>,
    pub stop: Option<Stop>,
}

impl Outcome {
    /// Whether there is no such run.
    pub fn is_proof(&self) -> bool {
        self.run.is_none() && self.is_exhausted && !self.is_partial && self.atom_error.is_none()
    }
}

/// A run whose steps from `loop_start` on repeat. If there are none, it ends, or it does not matter how it goes on.
pub(super) struct Counterexample {
    pub steps: Vec<Step>,
    pub loop_start: usize,
}

/// What follows the steps of a counterexample.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Continuation {
    /// Its loop, for ever.
    Loop,
    /// No step is possible.
    #[default]
    Nothing,
    /// No step is taken, and none is owed. With it comes a premise that excludes this, if there is one.
    Stutter(Option<String>),
    /// It does not matter.
    Anything,
}

impl Continuation {
    /// What follows steps without a loop, after which `moves` are possible. They may have made the formula false already.
    pub fn after(interpreter: &Interpreter, moves: &Moves, accepts_all_from: bool) -> Self {
        match moves.steps[..] {
            [] => Self::Nothing,
            _ if accepts_all_from || !moves.may_stay(interpreter, false) => Self::Anything,
            _ => Self::Stutter(moves.premise(interpreter)),
        }
    }
}

impl Counterexample {
    /// The same run with the shortest stem and loop. The automaton may need more rounds of a loop than the system.
    pub fn new(interpreter: &Interpreter, mut steps: Vec<Step>, mut loop_start: usize) -> Self {
        let initial = Some(interpreter.initial());
        let source = |at: usize| at.checked_sub(1).map_or(&initial, |before| &steps[before].target);
        let is_same = |a: usize, b: usize| steps[a].id == steps[b].id && source(a) == source(b);
        let length = steps.len() - loop_start;
        let is_period = |period: &usize| {
            length.is_multiple_of(*period)
                && (loop_start + period..steps.len()).all(|at| is_same(at, at - period))
        };
        let period = (1..length).find(is_period).unwrap_or(length);
        while period > 0 && loop_start > 0 && is_same(loop_start - 1, loop_start - 1 + period) {
            loop_start -= 1;
        }
        steps.truncate(loop_start + period);
        Self { steps, loop_start }
    }

    pub fn continuation(&self, interpreter: &Interpreter, claim: Claim) -> Continuation {
        if self.loop_start < self.steps.len() {
            return Continuation::Loop;
        }
        let initial = interpreter.initial();
        let visits = self.steps.iter().filter_map(|step| Some((step.target.as_ref()?, step.log.events)));
        let visits: Vec<_> = [(&initial, 0)].into_iter().chain(visits).collect();
        let letter = |&(state, events): &(_, u64)| {
            let atoms = AtomId::each(&interpreter.system.properties.atoms).map(|(id, _)| id);
            let is_true = |id: &AtomId| interpreter.atom(*id, state, events, claim.place) == Ok(true);
            atoms.filter(is_true).fold(0, |all, id| all | 1_u64 << id.0)
        };
        let accepts_all_from = claim.automaton.is_bad_prefix(&visits.iter().map(letter).collect::<Vec<_>>());
        let (last, _) = visits[visits.len() - 1];
        Continuation::after(interpreter, &interpreter.moves(last), accepts_all_from)
    }

    pub fn trace(&self, interpreter: &Interpreter) -> Trace {
        let loop_start = Some(self.loop_start).filter(|it| *it < self.steps.len());
        Trace { loop_start, ..Trace::along(interpreter, &self.steps) }
    }
}

/// The conditions of an automaton in one state, as far as they have been needed.
#[derive(Default)]
pub(super) struct Valuation {
    true_ones: u64,
    false_ones: u64,
}

impl Valuation {
    /// Whether `transition` can be taken, given the truth of each `atom`; or the error that it tells of.
    #[inline]
    pub fn admits(
        &mut self,
        claim: &Claim,
        transition: &AutomatonEdge,
        mut atom: impl FnMut(AtomId) -> Result<bool, Note>,
    ) -> Result<bool, Box<Note>> {
        let AutomatonEdge { required, forbidden, failing, .. } = *transition;
        let mut unknown = (required | forbidden | failing) & !(self.true_ones | self.false_ones);
        let mut atom_error = None;
        while (required | failing) & self.false_ones | (forbidden | failing) & self.true_ones == 0 {
            if unknown == 0 {
                return atom_error.map_or(Ok(true), Err);
            }
            let at = unknown.trailing_zeros();
            unknown &= unknown - 1;
            match evaluate(&claim.automaton.conditions[at as usize], &mut atom) {
                Ok(true) => self.true_ones |= 1 << at,
                Ok(false) => self.false_ones |= 1 << at,
                // A transition for an error needs its condition to be neither true nor false.
                Err(note) if failing >> at & 1 == 1 => atom_error = atom_error.or(Some(Box::new(note))),
                Err(_) => break,
            }
        }
        Ok(false)
    }
}
