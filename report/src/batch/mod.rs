//! The report of a batch.

pub mod junit;
pub mod summary;
pub mod table;

/// Each name with its count, unless that is zero.
fn counts<const N: usize>(counts: [(&str, usize); N]) -> String {
    let counts = counts.iter().filter(|(_, count)| *count > 0);
    crate::listed(counts.map(|(name, count)| format!("{count} {name}")))
}
