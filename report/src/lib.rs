//! What the user gets to see. Every command gives a [`document::Document`], which a renderer turns into a string of
//! text, JSON, SARIF, JUnit or HTML.

pub mod advice;
pub mod assumptions;
pub mod batch;
pub mod catalogue;
mod challenges;
pub mod characters;
pub mod chart;
pub mod codes;
pub mod details;
mod diagnostics;
pub mod diagram;
pub mod document;
pub mod inspect;
mod json;
mod kind;
pub mod labels;
pub mod page;
pub mod sarif;
mod search;
pub mod searches;
pub mod style;
pub mod text;
pub mod trace;

pub use diagnostics::Diagnostics;
pub use json::{json, json_name};
pub use kind::Kind;
pub use search::{Searched, Traces};

/// `1 state`, or `12,345 states`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}

/// The items with commas between them.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(", ")
}

/// A time as reports give it: in seconds, to the millisecond.
pub fn seconds(time: std::time::Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}
