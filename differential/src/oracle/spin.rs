//! Spin against the checker.

use std::collections::BTreeSet;

use if_ir::{FindingKind, Severity, System};
use promela_back::pan::Violation;
use promela_back::{Limits, Translation, translate};

use super::pan::{self, Survey};
use super::{Checked, Disagreement, Spin, same, walk};

/// The topics of disagreements with Spin begin with this.
pub(super) const TOPIC: &str = "Spin";

/// Each error or bound by its kind and line. Spin has no line for a deadlock.
type Findings = BTreeSet<(FindingKind, u32)>;

/// The file that users get must give the findings. Its verifier forgets the values in outputs, so those are
/// asked of a second file that keeps them.
pub(super) fn compare(compiler: &str, checked: &Checked, labelled: &Checked) -> Result<Spin, Disagreement> {
    let mut last: Option<(String, Survey)> = None;
    for (subject, shown) in [(checked, Some(&labelled.system)), (labelled, None)] {
        let translation = match translate(&subject.system, shown, Limits::default()) {
            Ok(translation) => translation,
            Err(refusal) => return Ok(Spin::Unable(refusal.message)),
        };
        let survey = match last.filter(|(text, _)| *text == translation.text) {
            Some((_, survey)) => survey,
            None => pan::survey(compiler, &translation.text)?,
        };
        if let Some(shortage) = survey.shortage {
            return Ok(Spin::Unable(format!("pan lacks {shortage:?}").to_lowercase()));
        }
        same_findings(&expected(subject), &found(&translation, &survey)?)?;
        last = Some((translation.text, survey));
    }
    last.map_or(Ok(()), |(_, survey)| same_outputs(&labelled.system, &survey)).map(|()| Spin::Agrees)
}

fn expected(checked: &Checked) -> Findings {
    use FindingKind::*;
    let findings = checked.report.findings.iter().filter(|it| it.severity != Severity::Warning);
    // These need the whole graph.
    let findings = findings.filter(|it| !matches!(it.kind, Stuck | FrozenTime | Unreachable));
    findings.map(|it| (it.kind, it.place.filter(|_| it.kind != Deadlock).map_or(0, |it| it.line))).collect()
}

fn found(translation: &Translation, survey: &Survey) -> Result<Findings, Disagreement> {
    let finding = |violation: &Violation| match violation {
        Violation::Assertion(name) => translation.checks.get(name).map(|it| (it.kind, it.place.line)),
        Violation::EndState => Some((FindingKind::Deadlock, 0)),
        Violation::Claim | Violation::Other(_) => None,
    };
    let fault = |violation| Disagreement::new(format!("{TOPIC}: a strange error"), format!("{violation:?}"));
    survey.violations.iter().map(|it| finding(it).ok_or_else(|| fault(it))).collect()
}

fn same_findings(expected: &Findings, found: &Findings) -> Result<(), Disagreement> {
    let missed = expected.difference(found).map(|it| format!("{TOPIC} misses {}", it.0));
    let invented = found.difference(expected).map(|it| format!("{TOPIC} invents {}", it.0));
    missed.chain(invented).next().map_or(Ok(()), |topic| same(&topic, expected, found))
}

/// In a step that is cut short, an output before the error may be printed or not.
fn same_outputs(system: &System, survey: &Survey) -> Result<(), Disagreement> {
    let expected = walk::outputs(system);
    let none = Vec::<&String>::new;
    same(
        &format!("{TOPIC} misses outputs"),
        none(),
        expected.complete.difference(&survey.outputs).collect(),
    )?;
    same(&format!("{TOPIC} invents outputs"), none(), survey.outputs.difference(&expected.begun).collect())
}
