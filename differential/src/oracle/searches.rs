//! The plain search against the fast one.

use std::num::NonZero;

use checker::{Report, Search};
use if_ir::{FindingKind, Observe};

use super::{Disagreement, Trial, same};
use crate::case::Case;

/// `fast` is the report of the fast search on one thread.
pub(super) fn compare(trial: &Trial, case: &Case, fast: &Report) -> Result<(), Disagreement> {
    let threads = NonZero::new(3).expect("three is not zero");
    let others = [
        ("the plain search", Search { plain: true, ..trial.search(case) }),
        ("three threads", Search { threads, ..trial.search(case) }),
    ];
    for (name, search) in others {
        let topic = |what| format!("one thread against {name}: {what}");
        let Some(other) = trial.check(case, Observe::Findings, search)? else {
            return Err(Disagreement::new(topic("the end"), "only the former search ends"));
        };
        let other = &other.report;
        same(&topic("counts"), (fast.states, fast.transitions), (other.states, other.transitions))?;
        same(&topic("findings"), findings(fast), findings(other))?;
        same(&topic("verdicts"), verdicts(fast), verdicts(other))?;
    }
    let first = trial.check(case, Observe::Findings, Search { all: false, ..trial.search(case) })?;
    same("with and without --all", Some(fast.verdict()), first.map(|it| it.report.verdict()))
}

/// Only a trace to a state is sure to be a shortest one.
pub(super) fn findings(report: &Report) -> Vec<(FindingKind, Option<if_ir::Place>, Option<usize>)> {
    let length = |it: &checker::Finding| match it.kind {
        FindingKind::Ltl | FindingKind::NonProgress => None,
        _ => Some(it.trace.steps.len()),
    };
    let mut all: Vec<_> = report.findings.iter().map(|it| (it.kind, it.place, length(it))).collect();
    all.sort_unstable();
    all
}

pub(super) fn verdicts(report: &Report) -> Vec<common::Verdict> {
    report.properties.iter().map(|property| property.verdict).chain([report.verdict()]).collect()
}
