//! What the challenges have tried, and how the user states an assumption that holds.

use checker::{Assumption, Challenge, ChallengeResult, Finding, Outcome, Report};
use if_ir::{Property, PropertyKind, System};

use crate::assumptions::Topic;
use crate::{counted, json_name};

/// A row for each challenge. There are none unless some were due.
pub fn topics(system: &System, report: &Report) -> Vec<Topic> {
    let mut topics =
        Vec::from_iter(report.challenges.iter().map(|it| Topic::new(&json_name(it.name), outcome(it))));
    let is_covered = |it: &Property| match it.kind {
        // More runs cannot make a state unreachable.
        PropertyKind::Invariant | PropertyKind::Reachable => true,
        PropertyKind::Ltl => it.formula.as_invariant().is_some(),
        PropertyKind::Progress => false,
    };
    let has_others = !system.properties.list.iter().all(is_covered) || !report.formulas.is_empty();
    if has_others && report.challenges.iter().any(|it| it.options.is_some()) {
        let text = "formulas that are no invariants; they are decided under the assumptions above";
        topics.push(Topic::new("left out", text));
    }
    topics
}

/// What a challenge has tried, and how far.
fn outcome(result: &ChallengeResult) -> String {
    let (tried, needless) = match result.name {
        Challenge::Interleave => {
            ("others move within a transition", "nobody could tell a pause in any transition")
        }
        Challenge::Late => ("a signal is late", "no signal can be under way while time passes"),
        Challenge::Environment => ("the environment is less polite", "the environment has no signal to send"),
    };
    let (states, options) = (counted(result.states, "state"), result.options.as_deref().unwrap_or_default());
    match result.outcome {
        Outcome::Stated => "not made, since its option is set".to_owned(),
        Outcome::Needless => format!("not needed: {needless}"),
        Outcome::Skipped => "not made, since the verdict is settled".to_owned(),
        Outcome::Undecided if options.is_empty() => format!("{tried}: could not be made"),
        Outcome::Complete => format!("{tried} ({options}): no error in all {states}"),
        Outcome::Partial => format!("{tried} ({options}): no error in {states}, which are not all"),
        Outcome::Undecided => format!("{tried} ({options}): undecided after {states}"),
        Outcome::Failed => format!("{tried} ({options}): an error within {states}"),
    }
}

/// The assumption that the trace of `finding` breaks, and how to state it.
pub fn advice(finding: &Finding) -> Option<String> {
    Some(match finding.challenged.as_ref()?.assumption? {
        Assumption::AtomicTransitions => {
            "in this run others move within a transition; if transitions are atomic, say so with `--interleave=false`".to_owned()
        }
        Assumption::PunctualSignals => {
            "in this run a signal is late; if every signal arrives before time passes, say so with `--late 0`".to_owned()
        }
        Assumption::ShortBursts(most) => format!(
            "in this run the environment sends a longer burst; if it sends at most {} before the system is quiet \
             again, say so with `--env-burst {most}`",
            counted(most, "signal")
        ),
        Assumption::PoliteEnvironment => "in this run the environment sends a signal that the receiver's state does not \
             take, or whose like still waits; if it never does, say so with `--env bursts`"
            .to_owned(),
    })
}
