//! Rewrites of the statements of one step.

mod attempt;
mod fuse;
mod jumps;
mod loops;
mod scratch;
mod unfuse;

pub use fuse::fuse;
pub use jumps::tidy;
pub use unfuse::{Need, unfuse};
