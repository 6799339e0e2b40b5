//! Spin against the checker.

use std::collections::BTreeSet;

use common::Severity;
use if_ir::{FindingKind, Place, System};
use promela_back::pan::Violation;
use promela_back::{Goal, Limits, Translation, translate_for};

use super::pan::{self, Survey, Task};
use super::walk::Walk;
use super::{Checked, Disagreement, Spin, same};

/// One level more than generated systems need. Each further one makes the file much longer.
const RECURSION: u32 = 4;

/// Spin's time grows with the square of a file's size, and is a minute or more past this.
const MAX_BYTES: usize = 1 << 20;

/// Each error or bound by its kind, file and line. `Unreachable` tells that its state is
/// reached, as it does in Promela.
type Findings = BTreeSet<(FindingKind, u32, u32)>;

/// Why a comparison ends early.
enum Halt {
    Unable(String),
    Disagrees(Disagreement),
}

impl From<Disagreement> for Halt {
    fn from(disagreement: Disagreement) -> Self {
        Self::Disagrees(disagreement)
    }
}

/// `walk` is that of `labelled`.
pub(super) fn compare(
    compiler: &str,
    checked: &Checked,
    labelled: &Checked,
    walk: &Walk,
) -> Result<Spin, Disagreement> {
    let usual = Limits { recursion: RECURSION, ..Limits::default() };
    // Few generated systems are so large that they lose their `d_step`s by themselves.
    let limits = if checked.report.states.is_multiple_of(5) { Limits { d_steps: 0, ..usual } } else { usual };
    match (Comparison { compiler, limits }).all(checked, labelled, walk) {
        Ok(()) => Ok(Spin::Agrees),
        Err(Halt::Unable(why)) => Ok(Spin::Unable(why)),
        Err(Halt::Disagrees(disagreement)) => Err(disagreement),
    }
}

struct Comparison<'a> {
    compiler: &'a str,
    limits: Limits,
}

impl Comparison<'_> {
    /// Half the systems are searched as `translate` writes them, and half as `--engine spin` does. Both forget
    /// the values in outputs, so those are asked of a file that keeps them.
    fn all(&self, checked: &Checked, labelled: &Checked, walk: &Walk) -> Result<(), Halt> {
        let temporal =
            checked.system.automata.iter().enumerate().filter_map(|(at, it)| it.as_ref().and(Some(at)));
        let temporal: Vec<usize> = temporal.collect();
        if checked.report.states.is_multiple_of(2) {
            let task = if temporal.is_empty() { Task::States } else { Task::Runs };
            let survey = self.findings(Goal::All, checked, Some(&labelled.system), task)?;
            same_refutation(checked, &temporal, &survey)?;
        } else {
            self.findings(Goal::States, checked, None, Task::States)?;
            for at in temporal {
                let survey = self.survey(Goal::Runs(at), &checked.system, None, Task::Runs)?;
                same_refutation(checked, &[at], &survey)?;
            }
        }
        let outputs = self.findings(Goal::States, labelled, None, Task::Outputs)?.1.outputs;
        // In a step that is cut short, an output before the error may be printed or not.
        let none = Vec::<&String>::new;
        same("Spin misses outputs", none(), walk.outputs.complete.difference(&outputs).collect())?;
        // The checker drops all that an endless transition sends, and pan has printed it by then.
        if labelled.report.findings.iter().any(|it| it.kind == FindingKind::EndlessTransition) {
            return Ok(());
        }
        Ok(same("Spin invents outputs", none(), outputs.difference(&walk.outputs.begun).collect())?)
    }

    fn survey(
        &self,
        goal: Goal,
        system: &System,
        labelled: Option<&System>,
        task: Task,
    ) -> Result<(Translation, Survey), Halt> {
        let translation =
            translate_for(goal, system, labelled, self.limits).map_err(|it| Halt::Unable(it.message))?;
        if translation.text.len() > MAX_BYTES {
            return Err(Halt::Unable("a file of more than 1 MiB".to_owned()));
        }
        let survey = pan::survey(self.compiler, &translation.text, task)?;
        match survey.shortage {
            Some(shortage) => Err(Halt::Unable(format!("pan lacks {shortage:?}").to_lowercase())),
            None => Ok((translation, survey)),
        }
    }

    /// A search that must meet the findings of `subject`.
    fn findings(
        &self,
        goal: Goal,
        subject: &Checked,
        labelled: Option<&System>,
        task: Task,
    ) -> Result<(Translation, Survey), Halt> {
        let (translation, survey) = self.survey(goal, &subject.system, labelled, task)?;
        let (expected, mut found) = (expected(subject, goal), Findings::new());
        for violation in survey.violations.iter().filter(|it| **it != Violation::Claim) {
            let check = match violation {
                Violation::Assertion(name) => translation.checks.get(name),
                _ => None,
            };
            let finding = match (violation, check) {
                (Violation::EndState, _) => key(FindingKind::Deadlock, None),
                (_, Some(check)) => key(check.kind, Some(check.place)),
                _ => Err(Disagreement::new("Spin: a strange error", format!("{violation:?}")))?,
            };
            if let Some(bound) =
                check.filter(|it| it.kind == FindingKind::ValueBound && !expected.contains(&finding))
            {
                return Err(Halt::Unable(bound.message.clone()));
            }
            found.insert(finding);
        }
        found.retain(|it| !is_of_runs(&subject.system, it));
        let missed = expected.difference(&found).map(|it| format!("Spin misses {}", it.0));
        let invented = found.difference(&expected).map(|it| format!("Spin invents {}", it.0));
        missed.chain(invented).next().map_or(Ok(()), |topic| same(&topic, &expected, &found))?;
        Ok((translation, survey))
    }
}

/// Spin has no place for a deadlock.
fn key(kind: FindingKind, place: Option<Place>) -> (FindingKind, u32, u32) {
    let place = place.filter(|_| kind != FindingKind::Deadlock).unwrap_or_default();
    (kind, place.file, place.line)
}

fn is_of_runs(system: &System, finding: &(FindingKind, u32, u32)) -> bool {
    let mut properties = system.properties.list.iter().zip(&system.automata);
    properties.any(|it| (it.0.place.file, it.0.place.line) == (finding.1, finding.2) && it.1.is_some())
}

fn expected(Checked { system, report }: &Checked, goal: Goal) -> Findings {
    use FindingKind::*;
    let findings = report.findings.iter().filter(|it| match it.kind {
        // These need the whole graph.
        Stuck | FrozenTime | Unreachable => false,
        Invariant
            if goal != Goal::All && system.properties.list.iter().any(|own| it.place == Some(own.place)) =>
        {
            true
        }
        // One on locks cuts its path even where it is allowed.
        Deadlock if it.trace.is_cut() => true,
        _ => it.severity != Severity::Warning,
    });
    let reached = system.properties.list.iter().zip(&report.properties);
    let reached = reached.filter(|it| goal != Goal::All && it.1.witness.is_some());
    let all =
        findings.map(|it| key(it.kind, it.place)).chain(reached.map(|it| key(Unreachable, Some(it.0.place))));
    all.filter(|it| !is_of_runs(system, it)).collect()
}

/// Spin must find a counterexample if and only if a run violates one of the properties at these positions.
fn same_refutation(
    checked: &Checked,
    positions: &[usize],
    (translation, survey): &(Translation, Survey),
) -> Result<(), Disagreement> {
    let is_theirs =
        |place| positions.iter().any(|at| Some(checked.system.properties.list[*at].place) == place);
    let findings = checked.report.findings.iter().filter(|it| is_theirs(it.place));
    let is_refuted =
        findings.into_iter().any(|it| matches!(it.kind, FindingKind::Ltl | FindingKind::NonProgress));
    let topic = format!("Spin {} a counterexample", if is_refuted { "misses" } else { "invents" });
    // A beginning that dooms a formula fails an assertion.
    let refutes = |violation: &Violation| match violation {
        Violation::Assertion(name) => {
            translation.checks.get(name).is_some_and(|it| it.kind == FindingKind::Ltl)
        }
        other => *other == Violation::Claim,
    };
    same(&topic, is_refuted, survey.violations.iter().any(refutes))
}
