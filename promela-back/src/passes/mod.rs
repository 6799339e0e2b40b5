//! Rewrites of the statements of one step.

mod attempt;
mod fuse;
mod jumps;
mod loops;
mod scratch;

pub use fuse::fuse;
pub use jumps::tidy;
