//! Challenges: searches of the runs that Z.100 allows and the default model leaves out.
//!
//! Before a system or an invariant passes, each assumption that the user did not state is dropped in turn, and the
//! system with those further runs is searched for safety.

mod assumption;
mod widen;

pub use assumption::{Assumption, Challenged};
use common::{Severity, Stop, Verdict};
use if_ir::{FindingKind, System};
use serde::{Deserialize, Serialize};
pub(crate) use widen::Widened;
pub use widen::{Challenges, Stated};

use crate::verdict::conclude;
use crate::{
    Answer, Engine, EngineError, Evidence, Finding, Order, Report, Search, Storage, Task, Trace,
    gather_evidence,
};

/// How many states a challenge searches whose system may have no end.
pub const CHALLENGE_STATES: u64 = 1_000_000;

/// A kind of run that the default model leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Challenge {
    /// Others move within a transition.
    Interleave,
    /// A signal is late.
    Late,
    /// The environment is less polite.
    Environment,
}

impl Challenge {
    /// All, in the order in which they are made.
    pub const ALL: [Self; 3] = [Self::Interleave, Self::Late, Self::Environment];

    /// Whether all its states are searched, so that its bounds count. The others end at [`CHALLENGE_STATES`].
    pub fn is_exhaustive(self) -> bool {
        self == Self::Interleave
    }
}

/// How a challenge went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It was not made, since the user has set its option.
    Stated,
    /// It was not made, since it can add no run.
    Needless,
    /// It was not made, since an earlier one had settled the verdict.
    Skipped,
    /// It covered all its states, and found no error.
    Complete,
    /// It found no error within its budget and its bounds, and nothing more is asked of it.
    Partial,
    /// It found no error, but met a bound or limit that counts.
    Undecided,
    /// It found an error.
    Failed,
}

/// What was tried, and how far.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChallengeResult {
    /// Which challenge.
    pub name: Challenge,
    /// The options that give its system, if it was made.
    pub options: Option<String>,
    /// How it went.
    pub outcome: Outcome,
    /// How many states it found.
    pub states: u64,
}

/// Lets `engine` search `system`, and makes the `challenges` before it or one of its invariants passes.
pub fn verify(
    engine: &dyn Engine,
    system: &mut System,
    challenges: &Challenges,
    search: &Search,
) -> Result<Report, EngineError> {
    let mut evidence = gather_evidence(engine, system, Task::Everything(Some(challenges)), search)?;
    for challenge in Challenge::ALL {
        let verdict = evidence.verdict(system);
        let has_pass = verdict == Verdict::Pass
            || challenges.invariants().any(|at| evidence.property_verdict(system, at) == Verdict::Pass);
        let is_made = evidence.challenges.iter().any(|it| it.name == challenge);
        if is_made || !has_pass && evidence.challenges.is_empty() {
            continue;
        }
        let wants_more_errors =
            search.all && evidence.challenges.iter().any(|it| it.outcome == Outcome::Failed);
        let skipped = (!has_pass && !wants_more_errors).then_some(Outcome::Skipped);
        let without_search = |outcome| ChallengeResult { name: challenge, options: None, outcome, states: 0 };
        if let Some(outcome) = challenges.exemption(challenge, system).or(skipped) {
            evidence.challenges.push(without_search(outcome));
            continue;
        }
        match challenges.widen(challenge, system) {
            Ok(mut widened) => {
                // The errors that are known must not end the search before an invariant is decided.
                let search =
                    limits(challenge, &Search { all: search.all || verdict == Verdict::Fail, ..*search });
                let found = gather_evidence(engine, &mut widened.system, Task::Safety, &search)?;
                merge(&mut evidence, challenges, widened, found, &search);
            }
            Err(too_large) => {
                evidence.challenges.push(without_search(Outcome::Undecided));
                let (message, place) = (too_large.message, Some(too_large.place));
                let finding =
                    Finding::new(FindingKind::Limit, Severity::Bound, message, place, Trace::default());
                evidence.findings.push(finding);
                reopen(&mut evidence, challenges);
            }
        }
    }
    Ok(conclude(system, evidence))
}

/// How `challenge` is searched. [`CHALLENGE_STATES`] are few enough for one machine, and need no checkpoint.
fn limits<'a>(challenge: Challenge, search: &Search<'a>) -> Search<'a> {
    let search = Search { find_stuck: false, ..*search };
    if challenge.is_exhaustive() {
        return search;
    }
    let (order, storage) = (Order::BreadthFirst, Storage::Exact);
    Search { max_states: Some(CHALLENGE_STATES), order, storage, peers: None, checkpoints: None, ..search }
}

/// Adds to the `main` evidence what this `search` of a `widened` system has `found`.
fn merge(
    main: &mut Evidence,
    challenges: &Challenges,
    widened: Widened,
    mut found: Evidence,
    search: &Search,
) {
    // `frozen-time` is decided in the default model.
    found.findings.retain(|it| it.kind != FindingKind::FrozenTime);
    let (is_exhaustive, is_complete) = (widened.challenge.is_exhaustive(), found.covers(&widened.system));
    let went_far_enough =
        if is_exhaustive { is_complete } else { found.is_exhausted || found.stop == Some(Stop::States) };
    for (own, at) in challenges.invariants().enumerate() {
        match found.answer(&widened.system, own) {
            Answer::Found => _ = main.answers.insert(at, Answer::Found),
            // A search of only so many states leaves every invariant open. An error in an atom is a finding.
            Answer::Unknown if is_exhaustive => main.reopen(at),
            Answer::Unknown | Answer::Absent => {}
        }
    }
    let (result, mut findings) = (widened.result(Outcome::Undecided, found.states), found.findings);
    widened.attribute(challenges, &mut findings);
    findings.retain(|finding| match finding.severity {
        Severity::Error => true,
        Severity::Bound => is_exhaustive || !went_far_enough && finding.trace.steps.is_empty(),
        // An allowed deadlock on locks cuts its path, and so tells why the search is not complete.
        Severity::Warning => is_exhaustive && finding.kind == FindingKind::Deadlock && finding.trace.is_cut(),
    });
    let has_error = |findings: &[Finding]| findings.iter().any(|it| it.severity == Severity::Error);
    if !went_far_enough || has_error(&findings) && !search.all {
        reopen(main, challenges);
    }
    findings
        .retain(|new| main.findings.iter().all(|known| (known.kind, known.place) != (new.kind, new.place)));
    let outcome = if has_error(&findings) {
        Outcome::Failed
    } else if is_complete {
        Outcome::Complete
    } else if went_far_enough {
        Outcome::Partial
    } else {
        (main.stop, main.growth) = (found.stop, found.growth);
        Outcome::Undecided
    };
    main.findings.append(&mut findings);
    main.challenges.push(ChallengeResult { outcome, ..result });
}

/// Takes back what rests on a challenge that has not come to its end.
fn reopen(evidence: &mut Evidence, challenges: &Challenges) {
    evidence.is_complete = false;
    challenges.invariants().for_each(|at| evidence.reopen(at));
}
