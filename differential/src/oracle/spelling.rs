//! The front end against itself: types, macros and packages must mean what their plain spelling means.

use std::collections::BTreeSet;

use checker::Report;
use if_ir::{FindingKind, Observe};

use super::walk::{self, Walk};
use super::{Checked, Disagreement, Trial, same};
use crate::case::Case;

/// `labelled` is the system as it is written, and `walk` is that of `labelled`.
pub(super) fn compare(
    trial: &Trial,
    plain: &str,
    labelled: &Checked,
    walk: &Walk,
) -> Result<(), Disagreement> {
    let topic = |what: &str| format!("against the plain spelling: {what}");
    let case = Case::read(plain).map_err(|it| Disagreement::new(topic(&it.topic), it.detail))?;
    let Some(respelled) = trial.check(&case, Observe::Labels, trial.search(&case))? else {
        return Err(Disagreement::new(topic("the end"), "only the former search ends"));
    };
    let (one, other) = (&labelled.report, &respelled.report);
    same(&topic("findings"), kinds(one), kinds(other))?;
    same(&topic("outputs"), &walk.outputs, &walk::walk(&respelled.system).outputs)?;
    same(&topic("verdicts"), super::searches::verdicts(one), super::searches::verdicts(other))?;
    same(&topic("states"), one.states, other.states)
}

/// What counts as a branch with actions depends on the spelling.
fn kinds(report: &Report) -> BTreeSet<FindingKind> {
    report.findings.iter().map(|it| it.kind).filter(|kind| *kind != FindingKind::DeadCode).collect()
}
