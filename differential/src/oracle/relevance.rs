//! The relevance analysis against the unsliced system, which forgets nothing.

use std::collections::BTreeSet;

use checker::{Report, Search};
use if_ir::{Action, Expr, FindingKind, Formula, Observe, Place, System};

use super::walk::{Walk, walk};
use super::{Checked, Disagreement, Trial, same};
use crate::case::Case;

/// An unread counter makes the unsliced system endless, so it gets only so many times the states.
const GROWTH: u64 = 30;

/// Whether the unsliced system could be compared.
pub(super) fn compare(
    trial: &Trial,
    case: &Case,
    checked: &Checked,
    labelled: Option<&(&Checked, Walk)>,
) -> Result<bool, Disagreement> {
    if let Some((labelled, _)) = labelled.filter(|(labelled, _)| is_comparable(checked, labelled)) {
        agree("labels", checked, labelled)?;
    }
    let max_states = Some(trial.max_states.min(500 + GROWTH * checked.report.states));
    let unsliced = trial.check(case, Observe::Everything, Search { max_states, ..trial.search(case) })?;
    let Some(unsliced) = unsliced.filter(|it| is_comparable(checked, it)) else { return Ok(false) };
    agree("everything", checked, &unsliced)?;
    if let Some((_, sliced)) = labelled
        .filter(|(labelled, _)| is_comparable(labelled, &unsliced) && !is_late_more_often(&unsliced.system))
    {
        same("relevance: outputs", &sliced.outputs, &walk(&unsliced.system).outputs)?;
    }
    Ok(true)
}

/// A search that keeps more values can meet a bound on one that does not matter.
fn is_comparable(sliced: &Checked, full: &Checked) -> bool {
    use FindingKind::*;
    let is_about_values = |kind| matches!(kind, ValueBound | SampledInput | Approximate);
    findings(&full.report, is_about_values).is_subset(&findings(&sliced.report, is_about_values))
}

fn agree(name: &str, sliced: &Checked, full: &Checked) -> Result<(), Disagreement> {
    // A Time that is kept makes time pass, and `X` counts those steps.
    let system = &sliced.system;
    if system.has_time() && system.properties.list.iter().any(|it| has_next(&it.formula)) {
        return Ok(());
    }
    if is_late_more_often(&full.system) {
        return Ok(());
    }
    let topic = |what| format!("relevance against {name}: {what}");
    same(&topic("findings"), findings(&sliced.report, |_| true), findings(&full.report, |_| true))?;
    same(&topic("verdict"), sliced.report.verdict(), full.report.verdict())
}

/// Whether keeping a Time that nobody reads may let time pass, and so let a signal be late.
fn is_late_more_often(system: &System) -> bool {
    let actions = system.model.bodies().flat_map(|body| &body.nodes).map(|node| &node.action);
    let mut others = actions.filter(|it| !matches!(it, Action::Set { .. }));
    system.options.late > 0 && others.any(|action| action.expressions().into_iter().any(Expr::reads_now))
}

fn has_next(formula: &Formula) -> bool {
    matches!(formula, Formula::Next(_)) || formula.operands().into_iter().any(has_next)
}

/// Only the nearest deadlocks are listed, and `frozen-time` names any one thing that waits, so their places may differ.
fn findings(
    report: &Report,
    is_wanted: impl Fn(FindingKind) -> bool,
) -> BTreeSet<(FindingKind, Option<Place>)> {
    let has_fixed_place = |kind| !matches!(kind, FindingKind::Deadlock | FindingKind::FrozenTime);
    let wanted = report.findings.iter().filter(|it| is_wanted(it.kind));
    wanted.map(|it| (it.kind, it.place.filter(|_| has_fixed_place(it.kind)))).collect()
}
