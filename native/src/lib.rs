//! sdlv on a real machine: files, memory, Spin, the user's C code, clusters and checkpoints.
#![expect(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is the crate for I/O")]

mod budget;
mod checkpoint;
mod cluster;
mod distribution;
mod external;
mod fingerprint;
mod machine;
pub mod memory;
mod spin;

pub use budget::{catch_interrupts, is_interrupted};
pub use checkpoint::CheckpointOptions;
pub use cluster::ClusterOptions;
pub use distribution::{Conclusion, Distribution, DistributionOptions};
pub use machine::{Machine, print};
pub use spin::verifier::{Failure, Printing, Verifier};
