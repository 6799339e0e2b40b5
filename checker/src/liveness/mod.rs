//! What no single state can tell: LTL, progress, vacuity, `stuck` and `frozen-time`.

mod claim;
mod emptiness;
mod fairness;
mod graph;
mod marks;
mod nodes;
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

pub use claim::Sequel;
use claim::{Claim, Effort, Outcome, trace_along};
use common::{Severity, Stop, Verdict};
use if_ir::{Automaton, FindingKind, Property, PropertyKind, Refinement, SignalId};

use crate::search::title;
use crate::{Interpreter, Order, Reductions, Report, Search, Slot, Step, Trace};

/// Without [`Search::all`], the safety search goes no further than this once a property is known to be false.
const STATES_AFTER_ERROR: u64 = if cfg!(test) { 1000 } else { 200_000 };

/// Adds to the report of the `safety` search, unless the system must be refined first.
pub(crate) fn complete(
    interpreter: &Interpreter,
    search: &Search,
    safety: impl FnOnce(&Search) -> (Report, Vec<Refinement>),
) -> (Report, Vec<Refinement>) {
    let (system, checker) = (interpreter.system(), Checker { interpreter, search });
    // A look near the first state comes first, since the safety search may use up all the time.
    let near: Vec<_> =
        checker.claims().map(|(at, claim)| (at, claim, checker.look(claim, Effort::Near))).collect();
    let is_error = |at: usize| system.options.severity(kind(&system.properties.list[at])) == Severity::Error;
    let is_refuted = near.iter().any(|(at, _, outcome)| outcome.run.is_some() && is_error(*at));
    let (mut report, mut refinements) = if is_refuted { briefly(search, safety) } else { safety(search) };
    if !refinements.is_empty() {
        return (report, refinements);
    }
    let has_failed = is_refuted || report.verdict() == Verdict::Fail;
    let has_time = matches!(report.stop, None | Some(Stop::States | Stop::Memory));
    let goes_on = has_time && (search.all || report.is_exhausted || !has_failed);
    for (at, claim, mut outcome) in near {
        if goes_on && outcome.run.is_none() && !outcome.is_exhausted {
            let far = checker.look(claim, Effort::Short);
            outcome = Outcome { atom_error: outcome.atom_error.or(far.atom_error), ..far };
        }
        if goes_on && outcome.run.is_none() {
            refinements.extend(outcome.refinements.iter().filter(|it| system.can_refine(**it)));
        }
        checker.judge(at, claim, outcome, &mut report);
    }
    if refinements.is_empty() {
        checker.examine_terminal_components(report.reductions, &mut report);
        checker.warn_of_vacuity(&mut report);
    }
    report.sort();
    (report, refinements)
}

/// Adds what only the whole graph tells to the `report` of another engine: `stuck`, `frozen-time` and `vacuous`.
pub fn examine_graph(interpreter: &Interpreter, search: &Search, report: &mut Report) {
    let checker = Checker { interpreter, search };
    let reductions = Reductions { partial_order: search.reduce, symmetry: search.reduce };
    checker.examine_terminal_components(reductions, report);
    // Whoever leaves out one search of the whole graph does not want another for a warning.
    if search.find_stuck || interpreter.system().options.severity(FindingKind::Vacuous) == Severity::Error {
        checker.warn_of_vacuity(report);
    }
}

/// The safety search of a system that is known to fail.
fn briefly(
    search: &Search,
    safety: impl FnOnce(&Search) -> (Report, Vec<Refinement>),
) -> (Report, Vec<Refinement>) {
    if search.all || search.max_states.is_some_and(|most| most <= STATES_AFTER_ERROR) {
        return safety(search);
    }
    let (mut report, refinements) = safety(&Search { max_states: Some(STATES_AFTER_ERROR), ..*search });
    if report.stop.take_if(|stop| *stop == Stop::States).is_some() {
        report.findings.retain(|it| it.kind != FindingKind::Limit);
        report.growth.clear();
    }
    (report, refinements)
}

/// Reports `frozen-time` for a timer that ends nowhere, and that some step sets after `steps`.
pub(crate) fn report_endless_timer(
    interpreter: &Interpreter,
    (slot, signal): (Slot, SignalId),
    mut steps: Vec<Step>,
    report: &mut Report,
) {
    let state = steps.last().and_then(|step| step.target.clone()).unwrap_or_else(|| interpreter.initial());
    let sets = |step: &Step| step.log.timers.iter().any(|it| it.signal == signal);
    steps.extend(interpreter.moves(&state).steps.into_iter().find(sets));
    let (timer, owner) = (&interpreter.model.signals[signal], &interpreter.process(slot).name);
    let message = format!("time stands still: the timer {} of {owner} is set, and never ends", timer.name);
    report.add(
        interpreter,
        FindingKind::FrozenTime,
        message,
        Some(timer.place),
        trace_along(interpreter, &steps),
    );
}

struct Checker<'a> {
    interpreter: &'a Interpreter<'a>,
    search: &'a Search<'a>,
}

impl<'a> Checker<'a> {
    /// The violations of each property about runs, by position.
    fn claims(&self) -> impl Iterator<Item = (usize, Claim<'a>)> {
        let system = self.interpreter.system();
        system.properties.list.iter().zip(&system.automata).enumerate().filter_map(|(at, (it, automaton))| {
            let (is_fair, counts_ended_runs) = (system.options.fair, it.kind == PropertyKind::Ltl);
            let Property { place, expects_inputs, .. } = *it;
            Some((
                at,
                Claim { automaton: automaton.as_ref()?, place, is_fair, counts_ended_runs, expects_inputs },
            ))
        })
    }

    fn look(&self, claim: Claim, effort: Effort) -> Outcome {
        if self.search.plain {
            plain::search(self.interpreter, self.search, claim)
        } else {
            emptiness::search(self.interpreter, self.search, claim, effort)
        }
    }

    fn judge(&self, at: usize, claim: Claim, outcome: Outcome, report: &mut Report) {
        let (interpreter, system) = (self.interpreter, self.interpreter.system());
        let property = &system.properties.list[at];
        if outcome.is_proof() {
            report.properties[at].verdict = Verdict::Pass;
        }
        if let Some(run) = &outcome.run {
            report.refute(interpreter, at, run.trace(interpreter), run.sequel(interpreter, claim));
        }
        let is_refinable = |it: &Option<Refinement>| it.is_some_and(|it| system.can_refine(it));
        if let Some((note, steps)) = outcome.atom_error.filter(|it| !is_refinable(&it.0.refinement)) {
            report.add(
                interpreter,
                note.kind,
                note.message,
                Some(note.place),
                trace_along(interpreter, &steps),
            );
        }
        if let Some(stop) = outcome.stop.filter(|_| outcome.run.is_none()) {
            self.give_up(stop, &format!("before {} was decided", title(property)), report);
        }
    }

    fn give_up(&self, stop: Stop, when: &str, report: &mut Report) {
        if report.stop.is_none() {
            report.stop = Some(stop);
            report.add(self.interpreter, FindingKind::Limit, stop.message(when), None, Trace::default());
        }
    }

    fn examine_terminal_components(&self, reductions: Reductions, report: &mut Report) {
        let (interpreter, search, system) = (self.interpreter, self.search, self.interpreter.system());
        // A tree has no cycle. A swarm counts several searches together.
        let is_tree = report.transitions < report.states && !reductions.any() && search.order != Order::Swarm;
        let may_find = !is_tree && (stuck::may_be_stuck(system) || stuck::may_freeze(system));
        report.left_out_stuck = !search.find_stuck;
        let mut is_undecided = false;
        if search.find_stuck && report.is_exhausted && may_find {
            let terminal::TerminalFindings { findings, stop, is_partial, .. } = match search.plain {
                true => plain::terminal(interpreter, search),
                false => terminal::search(interpreter, search, reductions),
            };
            // These tell more than a timer that never ends.
            report.findings.retain(|it| stop.is_some() || it.kind != FindingKind::FrozenTime);
            for (note, steps) in findings {
                report.add(
                    interpreter,
                    note.kind,
                    note.message,
                    Some(note.place),
                    trace_along(interpreter, &steps),
                );
            }
            // Another engine need not have met the same bounds.
            if is_partial && std::mem::take(&mut report.is_complete) {
                let message = "a bound has kept `stuck` and `frozen-time` from being decided; try without `--engine spin`";
                report.add(interpreter, FindingKind::Approximate, message.to_owned(), None, Trace::default());
            }
            if let Some(stop) = stop {
                let when =
                    "before `stuck` and `frozen-time` were decided; `--find-stuck=false` leaves them out";
                self.give_up(stop, when, report);
                is_undecided = stuck::may_freeze(system);
            }
        }
        if is_undecided || report.findings.iter().any(|it| it.kind == FindingKind::FrozenTime) {
            self.retract(report);
        }
    }

    /// Takes back what rests on a complete search, since what waits for time may never have been reached.
    fn retract(&self, report: &mut Report) {
        report.is_complete = false;
        report.findings.retain(|it| !matches!(it.kind, FindingKind::DeadCode | FindingKind::Unreachable));
        for (property, result) in self.interpreter.system().properties.list.iter().zip(&mut report.properties)
        {
            let universal =
                if property.kind == PropertyKind::Reachable { Verdict::Fail } else { Verdict::Pass };
            if result.verdict == universal {
                result.verdict = Verdict::Inconclusive;
            }
        }
    }

    fn warn_of_vacuity(&self, report: &mut Report) {
        let (interpreter, system) = (self.interpreter, self.interpreter.system());
        for (at, property) in system.properties.list.iter().enumerate() {
            if !report.is_complete || report.properties[at].verdict != Verdict::Pass {
                continue;
            }
            let absent = vacuity::absent_instance(system, property)
                .map(|name| format!("{} speaks of `{name}`, which never exists", title(property)));
            match absent.map_or_else(|| self.idle_premise(property), |it| Ok(Some(it))) {
                Ok(None) => {}
                Ok(Some(message)) => {
                    report.add(
                        interpreter,
                        FindingKind::Vacuous,
                        message,
                        Some(property.place),
                        Trace::default(),
                    );
                }
                // A warning that is missed changes no verdict.
                Err(_) if system.options.severity(FindingKind::Vacuous) != Severity::Error => {}
                Err(stop) => self.give_up(
                    stop,
                    &format!("while it looked for the premises of {}", title(property)),
                    report,
                ),
            }
        }
    }

    /// The message about the first premise of `property` that never occurs.
    fn idle_premise(&self, property: &Property) -> Result<Option<String>, Stop> {
        let (negated_premises, title) = (vacuity::negated_premises(property), title(property));
        for (number, negated) in (1..).zip(&negated_premises) {
            let Ok(automaton) =
                Automaton::violating(&negated.formula, self.interpreter.system().properties.kinds())
            else {
                continue;
            };
            let is_fair = self.interpreter.system().options.fair && negated.is_temporal;
            let Property { place, expects_inputs, .. } = *property;
            let claim =
                Claim { automaton: &automaton, place, is_fair, counts_ended_runs: true, expects_inputs };
            let mut outcome = self.look(claim, Effort::Near);
            if outcome.run.is_none() && !outcome.is_exhausted {
                outcome = self.look(claim, Effort::Any);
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

fn kind(property: &Property) -> FindingKind {
    if property.kind == PropertyKind::Progress { FindingKind::NonProgress } else { FindingKind::Ltl }
}

impl Report {
    /// Records that the property at this position is false of the run that `trace` and `sequel` tell.
    pub fn refute(&mut self, interpreter: &Interpreter, at: usize, trace: Trace, sequel: Sequel) {
        let property = &interpreter.system().properties.list[at];
        self.properties[at].verdict = Verdict::Fail;
        self.add(interpreter, kind(property), violation(property, &sequel), Some(property.place), trace);
        if let Sequel::Silence(Some(premise)) = sequel {
            self.premises.insert(property.place, premise);
        }
    }
}

fn violation(property: &Property, sequel: &Sequel) -> String {
    let title = title(property);
    match sequel {
        _ if property.kind == PropertyKind::Progress => format!("a run goes on for ever without {title}"),
        Sequel::Loop => format!("{title} is false of a run that goes round a loop for ever"),
        Sequel::Nothing => format!("{title} is false of a run that ends, and stays in its last state"),
        Sequel::Silence(_) => {
            format!("{title} is false of a run that stays in its last state, where nobody has to move")
        }
        Sequel::Anything => format!("{title} is false of every run that begins like this"),
    }
}
