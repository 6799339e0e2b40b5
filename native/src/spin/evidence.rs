//! From what pan says to evidence. It ends at its first violation, so that is switched off and the search repeated.

use std::collections::BTreeSet;

use checker::{Answer, Continuation, Evidence, Interpreter, Search, Trace, trace_of};
use common::{Progress, Severity, Stop};
use if_ir::{FindingKind, Place, SignalId, System};
use promela_back::pan::{Outcome, Shortage, Violation};
use promela_back::{Check, Goal, Trail, Translation};

use super::trail::{self, Sought};
use super::verifier::{Failure, Printing, Verifier};
use crate::is_interrupted;

/// The most states of the first, short search for a counterexample to each property about runs.
const NEAR_STATES: u64 = 50_000;

/// All runs of pan on one system.
struct Searches<'a> {
    system: &'a System,
    interpreter: Interpreter<'a>,
    search: &'a Search<'a>,
    evidence: Evidence,
    /// The properties that could not be evaluated in some state.
    unevaluable: BTreeSet<usize>,
    /// A timer that a complete search has seen set, and never ended.
    endless_timer: Option<SignalId>,
}

/// One translation, and pan as built from it.
struct Job<'a> {
    goal: Goal,
    translation: &'a Translation,
    verifier: Verifier<'a>,
    /// Whether its search ends at [`NEAR_STATES`].
    is_near: bool,
}

/// Runs Spin on each translation, of which the first is for [`Goal::States`]. An error is a tool's, in words for the user.
pub fn gather(
    system: &System,
    search: &Search,
    memory: u64,
    translations: &[(Goal, Translation)],
) -> Result<Evidence, String> {
    let (interpreter, (evidence, unevaluable)) = (Interpreter::new(system, None), Default::default());
    let mut searches = Searches { system, interpreter, search, evidence, unevaluable, endless_timer: None };
    match searches.run(translations, memory) {
        Ok(()) => {}
        Err((Failure::Tool(message), _)) => return Err(message),
        Err((Failure::Stopped(stop, progress), goal)) => searches.stop(stop, goal, progress),
    }
    Ok(searches.finish())
}

fn unexpected(violation: &Violation) -> Failure {
    Failure::Tool(format!("Spin reports {violation:?}, which is a bug in sdlv"))
}

/// Whether something is left unsearched where this assertion fails.
fn leaves_gap(check: &Check) -> bool {
    check.property.is_none() && (check.cuts || check.kind.default_severity() == Severity::Bound)
}

fn progress(&Outcome { states, transitions, depth, .. }: &Outcome) -> Progress {
    Progress { states, transitions, depth }
}

impl Job<'_> {
    /// Switches off the assertions that pass `test`.
    fn disable(&mut self, test: impl Fn(&Check) -> bool) {
        let checks = self.translation.checks.iter().filter(|(_, check)| test(check));
        self.verifier.disabled.extend(checks.map(|(name, _)| name.clone()));
    }

    fn trail(&self, outcome: &Outcome) -> Trail {
        self.translation.trail(&self.verifier.trail(outcome).unwrap_or_default())
    }
}

impl<'a> Searches<'a> {
    /// A short search of the runs comes first, since the search of the states may use up all the time.
    fn run(&mut self, translations: &'a [(Goal, Translation)], memory: u64) -> Result<(), (Failure, Goal)> {
        let mut open = Vec::new();
        for &(goal, ref translation) in translations {
            let verifier =
                Verifier::new(&translation.text, goal, self.search.budget, memory, Printing::InTrails);
            let mut job =
                Job { goal, translation, verifier: verifier.map_err(|it| (it, goal))?, is_near: true };
            if let Goal::Runs(at) = goal {
                match self.search_runs(at, &mut job) {
                    Ok(()) => continue,
                    Err(Failure::Stopped(Stop::States | Stop::Memory, _)) => job.verifier.disabled.clear(),
                    Err(other) => return Err((other, goal)),
                }
            }
            open.push(Job { is_near: false, ..job });
        }
        for mut job in open {
            let result = match job.goal {
                Goal::Runs(at) => self.search_runs(at, &mut job),
                _ => self.search_states(&mut job),
            };
            match result {
                Err(Failure::Stopped(stop @ (Stop::States | Stop::Memory), progress)) => {
                    self.stop(stop, job.goal, progress)
                }
                other => other.map_err(|it| (it, job.goal))?,
            }
        }
        Ok(())
    }

    /// Whether there is an error, and the user has not asked for more.
    fn is_settled(&self) -> bool {
        !self.search.all && self.evidence.has_error()
    }

    /// One run of pan, which is exhaustive unless it ends at a violation.
    fn search_once(&self, job: &mut Job) -> Result<Outcome, Failure> {
        let most = if job.is_near {
            NEAR_STATES
        } else if self.is_settled() && !self.evidence.is_exhausted {
            self.search.tuning.states_after_error
        } else {
            u64::MAX
        };
        job.verifier.max_states = self.search.max_states.unwrap_or(u64::MAX).min(most);
        let outcome = job.verifier.search()?;
        let stop = match outcome.shortage.filter(|_| outcome.violation.is_none()) {
            None => return Ok(outcome),
            Some(Shortage::Interrupted) if is_interrupted() => Stop::Interrupted,
            Some(Shortage::Interrupted) => {
                return Err(Failure::Tool("Spin's verifier ended without a result".to_owned()));
            }
            Some(_) => Stop::Memory,
        };
        Err(Failure::Stopped(stop, progress(&outcome)))
    }

    fn search_states(&mut self, job: &mut Job) -> Result<(), Failure> {
        let mut has_gap = false;
        loop {
            let outcome = self.search_once(job)?;
            self.count(progress(&outcome));
            match &outcome.violation {
                None => {
                    (self.evidence.is_exhausted, self.evidence.is_complete) = (true, !has_gap);
                    self.endless_timer = outcome.endless_timer.filter(|_| !has_gap);
                    return Ok(());
                }
                Some(Violation::EndState) => {
                    self.add_on_trail(
                        FindingKind::Deadlock,
                        None,
                        "no step is possible",
                        &job.trail(&outcome),
                    );
                    job.verifier.seeks_deadlock = false;
                }
                Some(Violation::Assertion(name)) if let Some(check) = job.translation.checks.get(name) => {
                    self.add_failed_check(check, &job.trail(&outcome));
                    has_gap |= leaves_gap(check);
                    let is_alike =
                        |it: &Check| it.kind == check.kind && (!self.search.all || it.place == check.place);
                    job.disable(|it| it == check || check.property.or(it.property).is_none() && is_alike(it));
                }
                Some(other) => return Err(unexpected(other)),
            }
            let mut of_states =
                (0..self.system.automata.len()).filter(|at| self.system.automata[*at].is_none());
            if self.is_settled() && of_states.all(|at| self.evidence.answers.contains_key(&at)) {
                return Ok(());
            }
        }
    }

    fn search_runs(&mut self, at: usize, job: &mut Job) -> Result<(), Failure> {
        job.disable(|it| it.property.is_none() && !leaves_gap(it));
        let mut is_proof = true;
        loop {
            let outcome = self.search_once(job)?;
            match &outcome.violation {
                None if is_proof => _ = self.evidence.answers.insert(at, Answer::Absent),
                None => {}
                Some(Violation::Claim) => self.add_counterexample(at, &job.trail(&outcome)),
                Some(Violation::Assertion(name)) if let Some(check) = job.translation.checks.get(name) => {
                    if check.kind == FindingKind::Ltl {
                        self.add_counterexample(at, &job.trail(&outcome));
                        return Ok(());
                    }
                    // The search of the states reports what belongs to no property.
                    if check.property.is_some() {
                        self.add_failed_check(check, &job.trail(&outcome));
                    }
                    job.disable(|it| it.property == check.property && it.kind != FindingKind::Ltl);
                    is_proof = false;
                    continue;
                }
                Some(other) => return Err(unexpected(other)),
            }
            return Ok(());
        }
    }

    fn add_failed_check(&mut self, check: &Check, trail: &Trail) {
        let Some(at) = check.property.filter(|_| !check.cuts) else {
            self.unevaluable.extend(check.property);
            return self.add_on_trail(check.kind, Some(check.place), &check.message, trail);
        };
        let run = trail::follow(&self.interpreter, &trail.moves, Sought::Property(at));
        let trace = trace_of(&self.interpreter, &run.steps);
        if check.kind == FindingKind::Unreachable {
            self.evidence.add_witness(at, trace);
        } else {
            self.evidence.answers.insert(at, Answer::Found);
            self.add_once(check.kind, Some(check.place), check.message.clone(), trace);
        }
    }

    /// Adds a finding, in the checker's words if its interpreter meets it along the trail.
    fn add_on_trail(&mut self, kind: FindingKind, place: Option<Place>, message: &str, trail: &Trail) {
        let run = trail::follow(&self.interpreter, &trail.moves, Sought::Finding(kind, place));
        let trace = trace_of(&self.interpreter, &run.steps);
        let advice = if kind == FindingKind::ValueBound { "; try without `--engine spin`" } else { "" };
        match run.note {
            Some(note) => self.add_once(note.kind, Some(note.place), note.message, trace),
            None => self.add_once(kind, place, format!("{message}{advice}"), trace),
        }
    }

    fn add_counterexample(&mut self, at: usize, trail: &Trail) {
        let run = trail::follow_cycle(&self.interpreter, trail, at);
        let trace = Trace { loop_start: run.loop_start, ..trace_of(&self.interpreter, &run.steps) };
        let continuation = if run.loop_start.is_some() { Continuation::Loop } else { run.continuation };
        self.evidence.add_counterexample(self.system, at, trace, continuation);
    }

    /// Several assertions, and several searches, may lead to the same finding.
    fn add_once(&mut self, kind: FindingKind, place: Option<Place>, message: String, trace: Trace) {
        let mut known = self.evidence.findings.iter();
        if !known.any(|it| (it.kind, it.place, &it.message) == (kind, place, &message)) {
            self.evidence.add(self.system, kind, message, place, trace);
        }
    }

    /// Keeps the figures of the largest search of the states.
    fn count(&mut self, Progress { states, transitions, depth }: Progress) {
        let evidence = &mut self.evidence;
        if states >= evidence.states {
            (evidence.states, evidence.transitions, evidence.depth) = (states, transitions, depth);
        }
    }

    fn stop(&mut self, stop: Stop, goal: Goal, progress: Progress) {
        if goal == Goal::States {
            self.count(progress);
        }
        match goal {
            _ if self.is_settled() => {}
            Goal::Runs(at) => self.evidence.add_stop_of_property(self.system, stop, at),
            _ => self.evidence.add_stop(self.system, stop, &format!("after {} states", progress.states)),
        }
    }

    fn finish(mut self) -> Evidence {
        self.evidence.answer_state_properties(self.system, &self.unevaluable);
        if let Some(timer) = self.endless_timer.map(|it| &self.system.model.signals[it]) {
            let message = format!("time stands still: the timer {} is set, and never ends", timer.name);
            self.add_once(FindingKind::FrozenTime, Some(timer.place), message, Trace::default());
        }
        // Past a bound that only Promela has, the checker's graph may have no end.
        let mut kinds = self.evidence.findings.iter().map(|it| it.kind);
        if !kinds.any(|kind| matches!(kind, FindingKind::ValueBound | FindingKind::Limit)) {
            checker::examine_graph(&self.interpreter, self.search, &mut self.evidence);
        }
        self.evidence
    }
}
