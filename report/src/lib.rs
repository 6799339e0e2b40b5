//! What the user gets to see, as data, text, JSON, SARIF or HTML. Every renderer returns a string.

pub mod advice;
pub mod assumptions;
pub mod batch;
pub mod catalogue;
mod challenges;
pub mod characters;
pub mod chart;
pub mod codes;
mod diagnostics;
pub mod diagram;
pub mod document;
pub mod inspect;
pub mod outcome;
pub mod page;
pub mod sarif;
pub mod searches;
pub mod style;
pub mod text;
pub mod trace;

use std::time::Duration;

pub use diagnostics::Diagnostics;
use if_ir::System;

/// A finished search.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    /// The specification's text and warnings.
    pub reading: &'a Diagnostics,
    /// What was searched.
    pub system: &'a System,
    /// What was found.
    pub report: &'a checker::Report,
    /// How long it took, with reading.
    pub time: Duration,
}

/// `1 state`, or `12,345 states`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Data as indented JSON, with a final line break.
pub fn json(data: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(data).expect("every key of a report is a string") + "\n"
}
