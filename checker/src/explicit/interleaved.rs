//! In a large system, the search in which others move within a transition replaces the atomic one for safety.
//!
//! It has every atomic run among its own, so it finds all that the other would. A small system is searched both ways,
//! which costs little and keeps pauses out of its counts and traces.

use common::{Severity, Stop};
use if_ir::{FindingKind, OnFull, PropertyKind, System};

use crate::challenge::Widened;
use crate::search::{self, checkpoint};
use crate::{Challenge, Challenges, Evidence, Interpreter, Order, Outcome, Search, Storage};

/// The search for safety of the system of `interpreter`, or of its first challenge in place of that.
pub(super) fn safety(interpreter: &Interpreter, challenges: &Challenges, search: &Search) -> Evidence {
    let system = interpreter.system();
    let resumes_interleaved = search.checkpoints.and_then(checkpoint::is_interleaved);
    let atomic = || {
        // It must not replace a checkpoint of the challenge.
        let is_of_challenge = |it| !system.options.interleave && checkpoint::is_interleaved(it) == Some(true);
        let checkpoints = search.checkpoints.filter(|it| !is_of_challenge(*it));
        search::safety(interpreter, &Search { checkpoints, ..*search })
    };
    let small = search.tuning.small_system_states;
    let may_be_large = search.max_states.is_none_or(|most| most > small);
    let is_exact = search.storage == Storage::Exact && search.order != Order::Swarm;
    if resumes_interleaved == Some(false) || !may_be_large || !is_exact {
        return atomic();
    }
    let Some(widened) = replacement(system, challenges) else { return atomic() };
    let probe = Search { max_states: Some(small), peers: None, checkpoints: None, ..*search };
    let probed = search::safety(interpreter, &probe);
    if probed.stop != Some(Stop::States) {
        // A cluster, or a search that is to be kept, makes the search again.
        return if search.peers.is_none() && search.checkpoints.is_none() { probed } else { atomic() };
    }
    if probed.has_error() {
        return atomic();
    }
    let evidence = search::safety(&Interpreter::new(&widened.system, search.external), search);
    if evidence.has_error() {
        // An error is shown without pauses if it needs none.
        atomic()
    } else if evidence.refinements.is_empty() {
        as_main(evidence, system, challenges, widened)
    } else {
        evidence
    }
}

/// The interleaved system, if it is due as a challenge and keeps every run of `system` and every finding on it.
fn replacement(system: &System, challenges: &Challenges) -> Option<Widened> {
    let (options, properties) = (&system.options, &system.properties);
    let is_kept = |property: &if_ir::Property| match property.kind {
        PropertyKind::Invariant => property.formula.atoms() & properties.events() == 0,
        PropertyKind::Reachable => false,
        PropertyKind::Ltl | PropertyKind::Progress => true,
    };
    // A step that waits as a whole is not the same as one that waits half-way, and a filter may end a run in a pause.
    let keeps_findings = options.on_full != OnFull::Block
        && properties.filters.is_empty()
        && properties.list.iter().all(is_kept)
        && options.severity(FindingKind::DeadCode) != Severity::Error;
    if !keeps_findings || challenges.exemption(Challenge::Interleave, system).is_some() {
        return None;
    }
    let widened = challenges.widen(Challenge::Interleave, system).ok()?;
    // Only an atomic transition shows that a loop in it never ends. And coverage is counted by nodes,
    // and an interaction may have got one of its own.
    let nodes = |system: &System| system.model.bodies().map(|body| body.nodes.len()).sum::<usize>();
    let splits_loop = widened.system.pauses.may_split_loop(&widened.system.model);
    (!splits_loop && nodes(&widened.system) == nodes(system)).then_some(widened)
}

/// The `evidence` on the `widened` system, which has no error, as that on `system`.
fn as_main(mut evidence: Evidence, system: &System, challenges: &Challenges, widened: Widened) -> Evidence {
    let answers = std::mem::take(&mut evidence.answers);
    for (own, at) in challenges.invariants().enumerate() {
        // A formula may ask for more than the invariant that it implies.
        if system.properties.list[at].kind == PropertyKind::Invariant {
            evidence.answers.extend(answers.get(&own).map(|answer| (at, *answer)));
        }
    }
    let outcome = if evidence.is_complete { Outcome::Complete } else { Outcome::Undecided };
    evidence.challenges.push(widened.result(outcome, evidence.states));
    widened.attribute(challenges, &mut evidence.findings);
    evidence
}
