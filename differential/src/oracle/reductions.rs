//! The reductions and the other orders against the search that takes every step, nearest first.

use std::collections::BTreeSet;
use std::num::NonZero;

use checker::{Order, Reductions, Report, Search};
use if_ir::{FindingKind, Observe, Place};

use super::searches::verdicts;
use super::{Disagreement, Trial, same};
use crate::case::Case;

/// `whole` is the report of the breadth-first search without reductions. Returns those that took effect.
pub(super) fn compare(trial: &Trial, case: &Case, whole: &Report) -> Result<Reductions, Disagreement> {
    let reduced = Search { reduce: true, ..trial.search(case) };
    let threads = NonZero::new(3).expect("three is not zero");
    let others = [
        ("reductions", reduced),
        ("reductions on three threads", Search { threads, ..reduced }),
        ("depth-first", Search { order: Order::DepthFirst, ..reduced }),
        ("a swarm", Search { order: Order::Swarm, ..reduced }),
    ];
    let mut counts = Vec::new();
    for (name, search) in others {
        let topic = |what| format!("no reductions against {name}: {what}");
        // Sorted states with their stale PIds numbered otherwise can be a few more.
        let search = Search {
            max_states: Some(if search.order == Order::Swarm { u64::MAX } else { 4 * trial.max_states }),
            ..search
        };
        let Some(other) = trial.check(case, Observe::Findings, search)? else {
            return Err(Disagreement::new(topic("the end"), "only the former search ends"));
        };
        same(&topic("findings"), findings(whole), findings(&other.report))?;
        same(&topic("verdicts"), verdicts(whole), verdicts(&other.report))?;
        counts.push((other.report.states, other.report.transitions, other.report.reductions));
    }
    same("reductions on one thread against three: counts", counts[0], counts[1])?;
    let first = trial.check(case, Observe::Findings, Search { all: false, ..reduced })?;
    same("reductions, with and without --all", Some(whole.verdict()), first.map(|it| it.report.verdict()))?;
    Ok(counts[0].2)
}

/// Of very many deadlocks, each search may list others.
fn findings(report: &Report) -> BTreeSet<(FindingKind, Option<Place>)> {
    let place =
        |it: &checker::Finding| it.place.filter(|_| it.kind != FindingKind::Deadlock || report.unlisted == 0);
    report.findings.iter().map(|it| (it.kind, place(it))).collect()
}
