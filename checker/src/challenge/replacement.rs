//! In a large system, the search in which others move within a transition replaces the atomic one for safety.
//!
//! It has every atomic run among its own, so it finds all that the other would. A small system is searched both ways,
//! which costs little and keeps pauses out of its counts and traces.

use common::{Severity, Stop, Verdict};
use if_ir::{FindingKind, OnFull, PropertyKind, Refinement, System};

use super::wider::Wider;
use super::{Challenge, ChallengeResult, Challenges, Outcome, sparing_checkpoint};
use crate::search::{self, checkpoint};
use crate::{Interpreter, Order, PropertyResult, Report, Search, Storage};

/// A system with more states than this is large.
const FEW_STATES: u64 = 100_000;

/// The search for safety of the system of `interpreter`, or of its first challenge in place of that.
pub(super) fn safety(
    interpreter: &Interpreter,
    challenges: &Challenges,
    search: &Search,
) -> (Report, Vec<Refinement>) {
    let system = interpreter.system();
    let atomic = || search::safety(interpreter, &sparing_checkpoint(system, search));
    let resumes_atomic = search.checkpoints.is_some_and(|it| checkpoint::is_interleaved(it) == Some(false));
    let may_be_large = search.max_states.is_none_or(|most| most > FEW_STATES);
    let is_exact = search.storage == Storage::Exact && search.order != Order::Swarm;
    if resumes_atomic || !may_be_large || !is_exact || !keeps_every_finding(system) {
        return atomic();
    }
    let Ok(wider) = challenges.widen(Challenge::Interleave, system) else { return atomic() };
    // Only an atomic transition shows that a loop in it never ends. And coverage is told by nodes,
    // and an interaction may have got one of its own.
    let nodes = |system: &System| system.model.bodies().map(|body| body.nodes.len()).sum::<usize>();
    if wider.system.pauses.may_split_loop(&wider.system.model) || nodes(&wider.system) != nodes(system) {
        return atomic();
    }
    let brief = Search { max_states: Some(FEW_STATES), peers: None, checkpoints: None, ..*search };
    let (report, refinements) = search::safety(interpreter, &brief);
    if report.stop != Some(Stop::States) || report.verdict() == Verdict::Fail {
        let is_whole =
            search.peers.is_none() && search.checkpoints.is_none() && report.stop != Some(Stop::States);
        return if is_whole { (report, refinements) } else { atomic() };
    }
    let (report, refinements) = search::safety(&Interpreter::new(&wider.system, search.external), search);
    // An error is told without pauses if it needs none.
    if report.verdict() == Verdict::Fail {
        return atomic();
    }
    if !refinements.is_empty() {
        return (report, refinements);
    }
    (as_main(report, system, challenges, wider), Vec::new())
}

/// Whether interleaving keeps every run of `system`, and every finding on it.
fn keeps_every_finding(system: &System) -> bool {
    let (options, properties) = (&system.options, &system.properties);
    let events = properties.events();
    let is_kept = |property: &if_ir::Property| match property.kind {
        PropertyKind::Invariant => property.formula.atoms() & events == 0,
        PropertyKind::Reachable => false,
        PropertyKind::Ltl | PropertyKind::Progress => true,
    };
    // A step that waits as a whole is not the same as one that waits half-way, and a filter may end a run in a pause.
    options.on_full != OnFull::Block
        && properties.filters.is_empty()
        && properties.list.iter().all(is_kept)
        && options.severity(FindingKind::DeadCode) != Severity::Error
}

/// The `report` of the `wider` system, which has no error, as that of `system`.
fn as_main(mut report: Report, system: &System, challenges: &Challenges, wider: Wider) -> Report {
    let open = PropertyResult { verdict: Verdict::Inconclusive, witness: None };
    let results = std::mem::replace(&mut report.properties, vec![open; system.properties.list.len()]);
    for (at, result) in challenges.invariants().zip(results) {
        if system.properties.list[at].kind == PropertyKind::Invariant {
            report.properties[at] = result;
        }
    }
    let outcome = if report.is_complete { Outcome::Complete } else { Outcome::Undecided };
    let options = Some(wider.options(challenges));
    report.challenges.push(ChallengeResult {
        name: Challenge::Interleave,
        options,
        outcome,
        states: report.states,
    });
    report.findings = wider.tell(challenges, std::mem::take(&mut report.findings));
    report
}
