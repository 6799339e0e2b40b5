//! Rewrites of the statements of one step.

mod fuse;
mod jumps;
mod loops;
mod rollback;
mod scratch;
mod unfuse;

pub use fuse::fuse;
pub use jumps::tidy;
pub use loops::Storing;
pub use unfuse::{Need, unfuse};
