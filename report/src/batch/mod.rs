//! The report of a batch.

pub mod junit;
pub mod summary;
pub mod table;
