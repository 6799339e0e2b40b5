//! What a search for runs is asked, and what it answers.

use if_ir::{Automaton, Guarded, Place, Shortfall};

use crate::{Interpreter, Narrator, Note, Step, Stop, Trace};

/// The runs to look for.
#[derive(Clone, Copy)]
pub(super) struct Claim<'a> {
    pub automaton: &'a Automaton,
    /// Where errors in its atoms are reported.
    pub place: Place,
    pub is_fair: bool,
    /// Whether a run that ends counts, staying in its last state for ever.
    pub counts_ended_runs: bool,
}

impl Claim<'_> {
    /// Whether every run that takes the automaton to `state` counts, however it goes on. Any beginning can be
    /// continued fairly.
    pub fn is_doomed(&self, state: u32) -> bool {
        self.counts_ended_runs && self.automaton.is_doomed(state)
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
    pub run: Option<Run>,
    /// Whether every node was searched.
    pub is_exhausted: bool,
    /// Whether a path was cut, or values were left out.
    pub is_partial: bool,
    /// An error in an atom, and the way to it.
    pub trouble: Option<(Note, Vec<Step>)>,
    pub shortfalls: Vec<Shortfall>,
    pub stop: Option<Stop>,
}

impl Outcome {
    /// Whether there is no such run.
    pub fn is_proof(&self) -> bool {
        self.run.is_none() && self.is_exhausted && !self.is_partial && self.trouble.is_none()
    }
}

/// A run whose steps from `loop_start` on repeat. If there are none, it ends, or it does not matter how it goes on.
pub(super) struct Run {
    pub steps: Vec<Step>,
    pub loop_start: usize,
}

/// What follows the steps of a [`Run`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequel {
    Loop,
    Nothing,
    Anything,
}

impl Run {
    /// The same run with as few steps as can tell it. An automaton may need more rounds than the system.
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

    pub fn sequel(&self, interpreter: &Interpreter) -> Sequel {
        if self.loop_start < self.steps.len() {
            return Sequel::Loop;
        }
        let last =
            self.steps.last().and_then(|it| it.target.clone()).unwrap_or_else(|| interpreter.initial());
        if interpreter.moves(&last).steps.is_empty() { Sequel::Nothing } else { Sequel::Anything }
    }

    pub fn trace(&self, interpreter: &Interpreter) -> Trace {
        let loop_start = Some(self.loop_start).filter(|it| *it < self.steps.len());
        Trace { loop_start, ..tell(interpreter, &self.steps) }
    }
}

/// The trace of steps from the first state.
pub(super) fn tell(interpreter: &Interpreter, steps: &[Step]) -> Trace {
    let mut narrator = Narrator::new(interpreter);
    Trace { steps: steps.iter().map(|step| narrator.take(step)).collect(), loop_start: None }
}

/// The conditions of an automaton in one state, as far as they have been needed.
#[derive(Default)]
pub(super) struct Letter {
    true_ones: u64,
    false_ones: u64,
}

impl Letter {
    /// Whether `transition` can be taken. An error in a condition counts only if the others leave it to decide.
    #[inline]
    pub fn admits(
        &mut self,
        transition: &Guarded,
        mut condition: impl FnMut(usize) -> Result<bool, Note>,
    ) -> Result<bool, Box<Note>> {
        let mut unknown = (transition.required | transition.forbidden) & !(self.true_ones | self.false_ones);
        let mut trouble = None;
        while transition.required & self.false_ones | transition.forbidden & self.true_ones == 0 {
            if unknown == 0 {
                return trouble.map_or(Ok(true), Err);
            }
            let at = unknown.trailing_zeros();
            unknown &= unknown - 1;
            match condition(at as usize) {
                Ok(true) => self.true_ones |= 1 << at,
                Ok(false) => self.false_ones |= 1 << at,
                Err(note) => trouble = trouble.or(Some(Box::new(note))),
            }
        }
        Ok(false)
    }
}
