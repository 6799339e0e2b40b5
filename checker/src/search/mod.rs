//! Searches for safety: every reachable state is visited once.

mod batch;
mod bfs;
pub(crate) mod checkpoint;
mod cluster;
mod conclusion;
mod ending;
mod expansion;
mod frontier;
mod growth;
mod observations;
mod plain;
mod round;
mod shorten;
mod state_checker;
mod swarm;
mod visited;
mod worker;

use common::Severity;

use crate::{Evidence, Interpreter, Order, Search, Storage};

pub use checkpoint::{CHECKPOINT_VERSION, Checkpoints};
pub use cluster::{Peers, dismiss, follow};

/// Refines `system` as far as it had been at the checkpoint that `search` resumes from, if any.
pub(crate) fn refine_as_checkpoint(system: &mut if_ir::System, search: &Search) {
    if let Some(checkpoints) = search.checkpoints {
        checkpoint::refine(system, checkpoints);
    }
}

/// The search for safety, with short traces.
pub(crate) fn safety(interpreter: &Interpreter, search: &Search) -> Evidence {
    let mut evidence = explore(interpreter, search);
    shorten::shorten(interpreter, search, &mut evidence);
    evidence
}

/// The same for a caller that has no use for warnings, so that their traces alone are not worth shortening.
pub(crate) fn safety_without_warnings(interpreter: &Interpreter, search: &Search) -> Evidence {
    let mut evidence = explore(interpreter, search);
    if evidence.findings.iter().any(|it| it.severity != Severity::Warning) {
        shorten::shorten(interpreter, search, &mut evidence);
    }
    evidence
}

fn explore(interpreter: &Interpreter, search: &Search) -> Evidence {
    if search.plain {
        return plain::search(&interpreter.plain(), search);
    }
    if let Some(peers) = search.peers {
        cluster::announce_search(peers, interpreter.system(), search);
    }
    bfs_or_swarm(interpreter, search)
}

/// The part of a check that the nodes of a cluster share.
fn bfs_or_swarm(interpreter: &Interpreter, search: &Search) -> Evidence {
    let options = bfs::Options { peers: search.peers, checkpoints: search.checkpoints, ..Default::default() };
    match search.order {
        Order::Swarm => swarm::search(interpreter, search),
        Order::BreadthFirst | Order::DepthFirst => bfs::run(interpreter, search, options),
    }
}

/// One fast search on this machine, which keeps no checkpoint and leaves its traces as they are.
pub(crate) fn local(interpreter: &Interpreter, search: &Search) -> Evidence {
    bfs::run(interpreter, search, bfs::Options::default())
}
