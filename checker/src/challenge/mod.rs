//! Challenges: searches of the runs that Z.100 allows and the default model leaves out.
//!
//! Before a system or an invariant passes, each assumption that the user did not state is dropped in turn, and the
//! wider system is searched for safety.

mod assumption;
mod replacement;
mod wider;

pub use assumption::{Assumption, Challenged};
use common::{Severity, Stop, Verdict};
use if_ir::{FindingKind, System};
use serde::{Deserialize, Serialize};
use wider::Wider;

use crate::search::{self, checkpoint};
use crate::{Finding, Order, Report, Search, Storage, Trace};
pub use wider::{Challenges, Stated};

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
    /// It found no error within its budget and its bounds, which is all that it owes.
    Partial,
    /// It found no error, but a bound or limit kept it from what it owes.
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

/// Why an engine gives no report.
#[derive(Clone, Debug)]
pub enum EngineError {
    /// It cannot take the construct at this place.
    Unsupported(if_ir::Place, String),
    /// A program that it needs is missing or has failed.
    Tool(String),
}

/// What searches a system.
pub trait Engine {
    /// Searches `system` for every kind of finding. It may make the first of the `challenges` in the same search, and
    /// then says so in [`Report::challenges`].
    fn check(
        &self,
        system: &mut System,
        challenges: &Challenges,
        search: &Search,
    ) -> Result<Report, EngineError>;

    /// Searches a system whose properties are all invariants for what a single state or step can tell.
    fn check_safety(&self, system: &mut System, search: &Search) -> Result<Report, EngineError>;
}

/// The engine of this crate.
pub struct Explicit;

impl Engine for Explicit {
    fn check(
        &self,
        system: &mut System,
        challenges: &Challenges,
        search: &Search,
    ) -> Result<Report, EngineError> {
        Ok(search::check_by(system, search, |interpreter, search| {
            replacement::safety(interpreter, challenges, search)
        }))
    }

    fn check_safety(&self, system: &mut System, search: &Search) -> Result<Report, EngineError> {
        Ok(search::check_safety(system, search))
    }
}

/// Searches `system`, and makes the `challenges` before it or one of its invariants passes.
pub fn verify(
    engine: &dyn Engine,
    system: &mut System,
    challenges: &Challenges,
    search: &Search,
) -> Result<Report, EngineError> {
    let mut report = engine.check(system, challenges, search)?;
    for challenge in Challenge::ALL {
        let is_made = report.challenges.iter().any(|it| it.name == challenge);
        let has_pass = report.verdict() == Verdict::Pass
            || challenges.invariants().any(|at| report.properties[at].verdict == Verdict::Pass);
        let goes_on = search.all && report.challenges.iter().any(|it| it.outcome == Outcome::Failed);
        if is_made || !has_pass && report.challenges.is_empty() {
            continue;
        }
        let without_search = |outcome| ChallengeResult { name: challenge, options: None, outcome, states: 0 };
        match challenges.widen(challenge, system) {
            Err(Refusal::Unneeded(outcome)) => report.challenges.push(without_search(outcome)),
            _ if !has_pass && !goes_on => report.challenges.push(without_search(Outcome::Skipped)),
            Err(Refusal::TooLarge(why)) => {
                report.challenges.push(without_search(Outcome::Undecided));
                let (kind, severity, place) = (FindingKind::Limit, Severity::Bound, Some(why.place));
                report.findings.push(Finding::new(kind, severity, why.message, place, Trace::default()));
                retract(&mut report, challenges);
            }
            Ok(mut wider) => {
                // The errors that are known must not end the search before an invariant is decided.
                let all = search.all || report.verdict() == Verdict::Fail;
                let found =
                    engine.check_safety(&mut wider.system, &limits(challenge, &Search { all, ..*search }))?;
                absorb(&mut report, challenges, wider, found, all);
            }
        }
    }
    report.sort();
    Ok(report)
}

/// Why a challenge has no system.
enum Refusal {
    Unneeded(Outcome),
    TooLarge(if_ir::TooLarge),
}

/// How `challenge` is searched. A budget is small enough for one machine and one sitting.
fn limits<'a>(challenge: Challenge, search: &Search<'a>) -> Search<'a> {
    let search = Search { find_stuck: false, ..*search };
    if challenge.is_exhaustive() {
        return search;
    }
    let (order, storage) = (Order::BreadthFirst, Storage::Exact);
    Search { max_states: Some(CHALLENGE_STATES), order, storage, peers: None, checkpoints: None, ..search }
}

/// Adds to `report` what the search of a `wider` system has `found`. With `all`, that went on after an error.
fn absorb(report: &mut Report, challenges: &Challenges, wider: Wider, mut found: Report, all: bool) {
    let (challenge, states) = (wider.challenge, found.states);
    let is_covered = if challenge.is_exhaustive() {
        found.is_complete
    } else {
        found.is_exhausted || found.stop == Some(Stop::States)
    };
    let options = Some(wider.options(challenges));
    for (at, result) in challenges.invariants().zip(&found.properties) {
        match result.verdict {
            Verdict::Fail => report.properties[at].verdict = Verdict::Fail,
            // A budget leaves every invariant open, but an error in one of its atoms is a finding.
            Verdict::Inconclusive
                if challenge.is_exhaustive() && report.properties[at].verdict == Verdict::Pass =>
            {
                report.properties[at].verdict = Verdict::Inconclusive;
            }
            _ => {}
        }
    }
    let mut news = wider.tell(challenges, std::mem::take(&mut found.findings));
    news.retain(|finding| match finding.severity {
        _ if finding.kind == FindingKind::FrozenTime => false,
        Severity::Error => true,
        Severity::Bound => challenge.is_exhaustive() || !is_covered && finding.trace.steps.is_empty(),
        // An allowed deadlock on locks cuts its path, and so tells why the search is not complete.
        Severity::Warning => {
            challenge.is_exhaustive() && finding.kind == FindingKind::Deadlock && finding.trace.is_cut()
        }
    });
    let has_error = news.iter().any(|finding| finding.severity == Severity::Error);
    let is_known =
        |new: &Finding| report.findings.iter().any(|it| (it.kind, it.place) == (new.kind, new.place));
    news.retain(|finding| !is_known(finding));
    let outcome = match news.iter().any(|finding| finding.severity == Severity::Error) {
        true => Outcome::Failed,
        false if found.is_complete => Outcome::Complete,
        false if is_covered => Outcome::Partial,
        false => Outcome::Undecided,
    };
    if !is_covered || has_error && !all {
        retract(report, challenges);
    }
    if outcome == Outcome::Undecided {
        (report.stop, report.growth) = (found.stop, found.growth);
    }
    report.findings.append(&mut news);
    report.challenges.push(ChallengeResult { name: challenge, options, outcome, states });
}

/// Takes back the passes that rest on a challenge which has not come to its end.
fn retract(report: &mut Report, challenges: &Challenges) {
    report.is_complete = false;
    for at in challenges.invariants() {
        if report.properties[at].verdict == Verdict::Pass {
            report.properties[at].verdict = Verdict::Inconclusive;
        }
    }
}

/// `search` for the system with atomic transitions. It must not replace a checkpoint of the interleaved one.
fn sparing_checkpoint<'a>(system: &System, search: &Search<'a>) -> Search<'a> {
    let is_of_challenge = |it| !system.options.interleave && checkpoint::is_interleaved(it) == Some(true);
    Search { checkpoints: search.checkpoints.filter(|it| !is_of_challenge(*it)), ..*search }
}
