//! From a formula of linear temporal logic to the automaton of the runs that violate it.
//!
//! The formula is rewritten so that inputs precede outputs, and put in negation normal form, together with the runs on
//! which it raises an error. That is unfolded into a tableau (Couvreur 1999), which is pruned and merged.

mod errors;
mod lasso;
mod normal_form;
mod reduce;
mod step_order;
mod tableau;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use lasso::Lasso;

use crate::{AtomKinds, Formula, Property, PropertyKind};

/// The most temporal operators, and the most different conditions between them, that a formula may have.
pub const MAX_TEMPORAL_OPERATORS: usize = 64;

/// The most states that an automaton may have before it is reduced.
pub const MAX_AUTOMATON_STATES: usize = 2048;

/// A generalised Büchi automaton with acceptance on its transitions.
///
/// It starts in state 0, and takes one transition for each state of a run, the first included. It accepts a run
/// if it can go on for ever and put off no promise for ever. A promise is the goal of an until, as in Couvreur.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Automaton {
    /// What its guards test: formulas without temporal operators, in the order in which they are written.
    pub conditions: Vec<Formula>,
    /// How many promises there are, which is the number of acceptance sets. With none, every endless path accepts.
    pub promises: u32,
    /// The transitions of each state.
    pub states: Vec<Vec<AutomatonEdge>>,
}

/// A transition of an [`Automaton`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AutomatonEdge {
    /// The next state.
    pub target: u32,
    /// The conditions that must be true, a bit for each.
    pub required: u64,
    /// The conditions that must be false.
    pub forbidden: u64,
    /// The conditions that must raise an error. If there are any, the transition is never taken, and their error is
    /// reported, since the formula needs them here. Any other error only disables the transitions that test it.
    pub failing: u64,
    /// The promises that it puts off, a bit for each. It belongs to the acceptance sets of all others.
    pub postponed: u64,
}

/// A formula that is too large to check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooComplex {
    /// It is too long.
    #[error("the formula has more than {MAX_TEMPORAL_OPERATORS} temporal operators or conditions; split it")]
    Formula,
    /// Its automaton is too large.
    #[error(
        "the automaton of the formula needs more than {MAX_AUTOMATON_STATES} states, or too many transitions; split the formula"
    )]
    Automaton,
}

type Limited<T> = Result<T, TooComplex>;

impl Automaton {
    /// The automaton of the runs on which `formula` is false.
    pub fn violating(formula: &Formula, kinds: AtomKinds) -> Result<Self, TooComplex> {
        let mut terms = normal_form::Terms::default();
        let root = terms.false_or_error(&step_order::rewrite(formula, kinds)?, kinds.fallible)?;
        let states = tableau::unfold(&terms, root)?;
        let (states, promises) = reduce::reduce(states);
        Ok(Self { conditions: terms.conditions, promises, states })
    }

    /// The automaton of the runs that violate `property`; `None` for a property of single states.
    /// For progress, a back end must also leave out the runs that end.
    pub fn of(property: &Property, kinds: AtomKinds) -> Result<Option<Self>, TooComplex> {
        let formula = match property.kind {
            PropertyKind::Invariant | PropertyKind::Reachable => return Ok(None),
            PropertyKind::Ltl => &property.formula,
            PropertyKind::Progress => {
                &Formula::Always(Formula::Eventually(property.formula.clone().into()).into())
            }
        };
        Self::violating(formula, kinds).map(Some)
    }

    /// Whether it accepts every continuation from `state`, so that a run that gets there has a bad prefix.
    pub fn accepts_all_from(&self, state: u32) -> bool {
        self.states[state as usize].contains(&AutomatonEdge { target: state, ..AutomatonEdge::default() })
    }

    /// Whether `letters`, the true atoms of each state as bits, are a bad prefix.
    pub fn is_bad_prefix(&self, letters: &[u64]) -> bool {
        let after = |states: BTreeSet<u32>, letter: &u64| {
            let now = Lasso { letters: vec![*letter], loop_start: 0, kinds: AtomKinds::default() };
            let is_open = |it: &&AutomatonEdge| {
                it.failing == 0
                    && it.literals().all(|(at, truth)| now.satisfies(&self.conditions[at]) == truth)
            };
            let transitions = states.into_iter().flat_map(|it| &self.states[it as usize]);
            transitions.filter(is_open).map(|it| it.target).collect()
        };
        letters.iter().fold(BTreeSet::from([0]), after).into_iter().any(|state| self.accepts_all_from(state))
    }
}

impl AutomatonEdge {
    /// The conditions that it tests, by position, each with the truth that it needs.
    pub fn literals(&self) -> impl Iterator<Item = (usize, bool)> + use<> {
        let required = self.required;
        ones(u128::from(required | self.forbidden)).map(move |at| (at, required >> at & 1 == 1))
    }

    /// The positions of [`Self::failing`].
    pub fn failures(&self) -> impl Iterator<Item = usize> + use<> {
        ones(self.failing.into())
    }
}

/// The positions of the set bits, ascending.
fn ones(mut bits: u128) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let at = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(at)
    })
}
