//! The challenges, which skip and merge searches, against one search with the options of each.

use std::collections::BTreeSet;

use checker::{Challenge, Engine, EngineError, Evidence, Explicit, Report, Search, Task};
use common::{Severity, Verdict};
use if_ir::{Environment, FindingKind, Observe, OnFull, Options, System};

use super::{Disagreement, Trial};
use crate::case::Case;

/// A wider system with more states than this is not compared. Many have no end.
const MOST_STATES: u64 = 5_000;

/// The engine of the checker, with the limit of states that a random system is worth.
struct Bounded;

impl Engine for Bounded {
    fn search(&self, system: &mut System, task: Task, search: &Search) -> Result<Evidence, EngineError> {
        // Symmetry can number stale PIds otherwise, which makes a few more states.
        Explicit.search(system, task, &Search { max_states: Some(4 * MOST_STATES), ..*search })
    }
}

/// Returns how many wider systems were compared.
pub(super) fn compare(trial: &Trial, case: &Case) -> Result<usize, Disagreement> {
    let case = case.for_safety();
    let search = Search { find_stuck: false, max_states: Some(MOST_STATES), ..trial.search(&case) };
    let Some(main) = trial.check(&case, Observe::Findings, search)? else { return Ok(0) };
    let usual = Search { reduce: true, all: false, max_states: Some(4 * MOST_STATES), ..search };
    let verified = checker::verify(&Bounded, &mut case.close(Observe::Findings)?, &case.challenges(), &usual)
        .expect("the explicit engine refuses nothing");
    let mut compared = 0;
    for challenge in Challenge::ALL {
        let Some(options) = widened(challenge, &main.system.options) else { continue };
        let Some(wider) = trial.check(&case.with_options(options), Observe::Findings, search)? else {
            continue;
        };
        let fault =
            |what: &str, detail: String| Err(Disagreement::new(format!("{challenge:?}: {what}"), detail));
        let (own, others) = (errors(&main.report), errors(&wider.report));
        if verified.verdict() == Verdict::Pass && !others.is_empty() {
            return fault("a pass hides an error", format!("{others:?}\n{:?}", verified.challenges));
        }
        let is_blamed =
            |it: &&checker::Finding| it.challenged.as_ref().is_some_and(|it| it.challenge == challenge);
        let mut blamed =
            verified.findings.iter().filter(is_blamed).filter(|it| it.severity == Severity::Error);
        if let Some(finding) = blamed.find(|it| !others.contains(&it.kind)) {
            return fault("its options do not give its error", finding.message.clone());
        }
        if let Some(kind) = own.difference(&others).find(|kind| is_kept(challenge, &main.system, **kind)) {
            return fault("more runs lose an error", kind.to_string());
        }
        compared += 1;
    }
    Ok(compared)
}

/// The options of `challenge`, unless `options` state its assumption.
fn widened(challenge: Challenge, options: &Options) -> Option<Options> {
    let options = options.clone();
    match challenge {
        Challenge::Interleave => (!options.interleave).then_some(Options { interleave: true, ..options }),
        Challenge::Late => (options.late == 0).then_some(Options { late: 1, ..options }),
        Challenge::Environment => (options.environment == Environment::Bursts).then_some(Options {
            burst: options.burst + 1,
            impolite: options.impolite + 1,
            ..options
        }),
    }
}

fn errors(report: &Report) -> BTreeSet<FindingKind> {
    let errors = report.findings.iter().filter(|it| it.severity == Severity::Error);
    errors.map(|it| it.kind).collect()
}

/// Whether the system of `challenge` must have an error of this kind if `system` has.
fn is_kept(challenge: Challenge, system: &System, kind: FindingKind) -> bool {
    let properties = &system.properties;
    let sees_steps = kind == FindingKind::Invariant && properties.atoms.iter().any(|it| it.is_event());
    let needs_whole_steps = system.options.on_full == OnFull::Block
        || !properties.filters.is_empty()
        || kind == FindingKind::EndlessTransition
        || sees_steps;
    challenge != Challenge::Interleave || !needs_whole_steps
}
