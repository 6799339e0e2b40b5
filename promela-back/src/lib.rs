//! Writes a closed system as one Promela file for stock Spin, and reads what Spin says about it.
//!
//! The file means what the checker's interpreter means. Spin is run on it like this:
//! `spin -a model.pml`, `gcc -DSAFETY -o pan pan.c`, `./pan`. [`pan::Outcome::read`] takes the output.

pub mod pan;

use std::collections::BTreeMap;

use if_ir::{FindingKind, Place, System};

/// With `spin -D` and this name, a bound cuts its path without failing an assertion.
pub const ERRORS_ONLY: &str = "ERRORS_ONLY";

/// The bounds that Promela needs beyond those of the model. Passing one is the assertion `value-bound`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How many items a growing string, powerset or sparse array holds, and how many timers of one name run.
    pub items: u32,
    /// How deep recursion is unrolled at most.
    pub recursion: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { items: 16, recursion: 16 }
    }
}

/// A Promela file, and what it takes to understand Spin's answers about it.
#[derive(Clone, Debug)]
pub struct Translation {
    /// The file.
    pub text: String,
    /// What each assertion stands for, by its name.
    pub checks: BTreeMap<String, Check>,
}

/// What a failed assertion stands for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Check {
    /// The finding.
    pub kind: FindingKind,
    /// Where in the source.
    pub place: Place,
    /// A sentence for the user.
    pub message: String,
}

/// Something that Promela cannot express.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// Where in the source.
    pub place: Place,
    /// What it is, and why.
    pub message: String,
}

/// Translates `system`, which the checker has calibrated.
///
/// `labelled` is the same model closed with [`if_ir::Observe::Labels`]. With it, Spin's simulations print
/// the values in labels that verification forgets; without it they print `_` for those.
pub fn translate(system: &System, labelled: Option<&System>, limits: Limits) -> Result<Translation, Refusal> {
    let _ = (system, labelled, limits);
    Err(Refusal { place: Place::default(), message: "no translation yet".to_owned() })
}
