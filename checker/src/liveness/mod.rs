//! What no single state can tell: LTL, progress, vacuity, `stuck` and `frozen-time`.

mod claim;
mod emptiness;
mod fairness;
mod graph;
mod marks;
mod plain;
mod product;
mod scc;
mod space;
mod starvation;
mod state_graph;
mod stuck;
mod stutter;
mod terminal;
#[cfg(test)]
mod tests;
mod vacuity;

pub use claim::Continuation;
use claim::{Claim, Effort, Outcome};
use common::{Severity, Stop, Verdict};
use if_ir::{Automaton, FindingKind, Property, PropertyKind, System};

use crate::verdict::title;
use crate::{Answer, Evidence, Interpreter, Order, Reductions, Search, Trace};

/// The searches that a system needs besides that for safety.
pub(crate) struct Liveness<'a> {
    interpreter: &'a Interpreter<'a>,
    system: &'a System,
    search: &'a Search<'a>,
    near: Vec<NearSearch<'a>>,
}

/// A search for a counterexample near the first state.
struct NearSearch<'a> {
    /// The position of the property.
    at: usize,
    claim: Claim<'a>,
    outcome: Outcome,
}

/// Adds what only the whole graph tells to the `evidence` of another engine: `stuck`, `frozen-time` and `vacuous`.
pub fn examine_graph(interpreter: &Interpreter, search: &Search, evidence: &mut Evidence) {
    let liveness = Liveness::new(interpreter, search);
    let reductions = Reductions { partial_order: search.reduce, symmetry: search.reduce };
    liveness.examine_terminal_components(reductions, evidence);
    // Whoever leaves out one search of the whole graph does not want another for a warning.
    if search.find_stuck || liveness.is_error(FindingKind::Vacuous) {
        liveness.warn_of_vacuity(evidence);
    }
}

impl<'a> Liveness<'a> {
    fn new(interpreter: &'a Interpreter<'a>, search: &'a Search<'a>) -> Self {
        Self { interpreter, system: interpreter.system(), search, near: Vec::new() }
    }

    /// Looks near the first state for a counterexample to each property about runs.
    pub fn search_near(interpreter: &'a Interpreter<'a>, search: &'a Search<'a>) -> Self {
        let (mut liveness, system) = (Self::new(interpreter, search), interpreter.system());
        for (at, automaton) in system.automata.iter().enumerate() {
            let Some(automaton) = automaton else { continue };
            let Property { kind, place, expects_inputs, .. } = system.properties.list[at];
            let (is_fair, counts_ended_runs) = (system.options.fair, kind == PropertyKind::Ltl);
            let claim = Claim { automaton, place, is_fair, counts_ended_runs, expects_inputs };
            liveness.near.push(NearSearch { at, claim, outcome: liveness.find_run(claim, Effort::Near) });
        }
        liveness
    }

    /// Whether a counterexample near the first state is an error.
    pub fn has_error(&self) -> bool {
        let mut refuted = self.near.iter().filter(|it| it.outcome.run.is_some());
        refuted.any(|it| self.is_error(finding_kind(&self.system.properties.list[it.at])))
    }

    /// Makes the remaining searches, and adds the results of all to the `evidence` of the search for safety.
    pub fn finish(mut self, evidence: &mut Evidence) {
        let has_failed = self.has_error() || evidence.has_error();
        let has_time = matches!(evidence.stop, None | Some(Stop::States | Stop::Memory));
        let goes_on = has_time && (self.search.all || evidence.is_exhausted || !has_failed);
        for NearSearch { at, claim, mut outcome } in std::mem::take(&mut self.near) {
            if goes_on && outcome.run.is_none() && !outcome.is_exhausted {
                let far = self.find_run(claim, Effort::Short);
                outcome = Outcome { atom_error: outcome.atom_error.or(far.atom_error), ..far };
            }
            if goes_on && outcome.run.is_none() {
                let possible = outcome.refinements.iter().filter(|it| self.system.can_refine(**it));
                evidence.refinements.extend(possible);
            }
            self.record(at, claim, outcome, evidence);
        }
        if evidence.refinements.is_empty() {
            self.examine_terminal_components(evidence.reductions, evidence);
            self.warn_of_vacuity(evidence);
        }
    }

    fn is_error(&self, kind: FindingKind) -> bool {
        self.system.options.severity(kind) == Severity::Error
    }

    fn find_run(&self, claim: Claim, effort: Effort) -> Outcome {
        if self.search.plain {
            plain::search(self.interpreter, self.search, claim)
        } else {
            emptiness::search(self.interpreter, self.search, claim, effort)
        }
    }

    fn record(&self, at: usize, claim: Claim, outcome: Outcome, evidence: &mut Evidence) {
        let Self { interpreter, system, .. } = *self;
        if outcome.is_proof() {
            evidence.answers.insert(at, Answer::Absent);
        }
        if let Some(run) = &outcome.run {
            evidence.add_counterexample(
                system,
                at,
                run.trace(interpreter),
                run.continuation(interpreter, claim),
            );
        }
        if let Some((note, steps)) = outcome.atom_error
            && !note.refinement.is_some_and(|it| system.can_refine(it))
        {
            evidence.add_note(system, note, Trace::along(interpreter, &steps));
        }
        if let Some(stop) = outcome.stop.filter(|_| outcome.run.is_none()) {
            evidence.add_stop_of_property(system, stop, at);
        }
    }

    /// Decides `stuck` and `frozen-time`.
    fn examine_terminal_components(&self, reductions: Reductions, evidence: &mut Evidence) {
        let Self { interpreter, system, search, .. } = *self;
        // A tree has no cycle. A swarm counts several searches together.
        let is_tree =
            evidence.transitions < evidence.states && !reductions.any() && search.order != Order::Swarm;
        let may_find = !is_tree && (stuck::may_be_stuck(system) || stuck::may_freeze(system));
        evidence.left_out_stuck = !search.find_stuck;
        if search.find_stuck && evidence.is_exhausted && may_find {
            let terminal::TerminalFindings { findings, stop, is_partial, .. } = if search.plain {
                plain::terminal(interpreter, search)
            } else {
                terminal::search(interpreter, search, reductions)
            };
            // These tell more than a timer that never ends.
            evidence.findings.retain(|it| stop.is_some() || it.kind != FindingKind::FrozenTime);
            for (note, steps) in findings {
                evidence.add_note(system, note, Trace::along(interpreter, &steps));
            }
            // Another engine need not have met the same bounds.
            if is_partial && std::mem::take(&mut evidence.is_complete) {
                let message = "a bound has kept `stuck` and `frozen-time` from being decided; try without `--engine spin`";
                evidence.add(system, FindingKind::Approximate, message.to_owned(), None, Trace::default());
            }
            if let Some(stop) = stop {
                let when =
                    "before `stuck` and `frozen-time` were decided; `--find-stuck=false` leaves them out";
                evidence.add_stop(system, stop, when);
                evidence.may_freeze = stuck::may_freeze(system);
            }
        }
        evidence.may_freeze |= evidence.findings.iter().any(|it| it.kind == FindingKind::FrozenTime);
    }

    fn warn_of_vacuity(&self, evidence: &mut Evidence) {
        let system = self.system;
        for (at, property) in system.properties.list.iter().enumerate() {
            if !evidence.covers(system) || evidence.property_verdict(system, at) != Verdict::Pass {
                continue;
            }
            match self.vacuity(property) {
                Ok(Some(why)) => {
                    evidence.add(system, FindingKind::Vacuous, why, Some(property.place), Trace::default());
                }
                Err(stop) if self.is_error(FindingKind::Vacuous) => {
                    let when = format!("while it looked for the premises of {}", title(property));
                    evidence.add_stop(system, stop, &when);
                }
                // A warning that is missed changes no verdict.
                Ok(None) | Err(_) => {}
            }
        }
    }

    /// The message that `property` holds vacuously: it names an instance that never exists, or has a premise that
    /// never occurs.
    fn vacuity(&self, property: &Property) -> Result<Option<String>, Stop> {
        let (system, title) = (self.system, title(property));
        if let Some(name) = vacuity::absent_instance(system, property) {
            return Ok(Some(format!("{title} speaks of `{name}`, which never exists")));
        }
        let negated_premises = vacuity::negated_premises(property);
        for (number, negated) in (1..).zip(&negated_premises) {
            let Ok(automaton) = &Automaton::violating(&negated.formula, system.properties.kinds()) else {
                continue;
            };
            let is_fair = system.options.fair && negated.is_temporal;
            let Property { place, expects_inputs, .. } = *property;
            let claim = Claim { automaton, place, is_fair, counts_ended_runs: true, expects_inputs };
            let mut outcome = self.find_run(claim, Effort::Near);
            if outcome.run.is_none() && !outcome.is_exhausted {
                outcome = self.find_run(claim, Effort::Any);
            }
            match (outcome.stop, negated_premises.len()) {
                (Some(stop), _) if outcome.run.is_none() => return Err(stop),
                _ if !outcome.is_proof() => {}
                (_, 1) => return Ok(Some(format!("{title} holds only because its premise never occurs"))),
                _ => {
                    return Ok(Some(format!("in {title}, the premise of implication {number} never occurs")));
                }
            }
        }
        Ok(None)
    }
}

fn finding_kind(property: &Property) -> FindingKind {
    if property.kind == PropertyKind::Progress { FindingKind::NonProgress } else { FindingKind::Ltl }
}

impl Evidence {
    /// Records that the formula or progress property at this position is false of `trace` and its `sequel`.
    pub fn add_counterexample(
        &mut self,
        system: &System,
        at: usize,
        trace: Trace,
        continuation: Continuation,
    ) {
        let property = &system.properties.list[at];
        let title = title(property);
        let message = match &continuation {
            _ if property.kind == PropertyKind::Progress => format!("a run goes on for ever without {title}"),
            Continuation::Loop => format!("{title} is false of a run that goes round a loop for ever"),
            Continuation::Nothing => {
                format!("{title} is false of a run that ends, and stays in its last state")
            }
            Continuation::Stutter(_) => {
                format!("{title} is false of a run that stays in its last state, where nobody has to move")
            }
            Continuation::Anything => format!("{title} is false of every run that begins like this"),
        };
        self.answers.insert(at, Answer::Found);
        self.add(system, finding_kind(property), message, Some(property.place), trace);
        if let Continuation::Stutter(Some(premise)) = continuation {
            self.premises.insert(property.place, premise);
        }
    }
}
