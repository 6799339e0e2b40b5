//! Many systems in one run.

pub mod child;
pub mod discover;
mod junit;
mod outline;
pub mod summary;
mod table;
mod vendors;
