//! From what pan says to a report. It ends at its first violation, so that is switched off and the search repeated.

use std::collections::BTreeSet;

use checker::{Finding, Interpreter, PropertyResult, Report, Search, Sequel, Trace, trace_of};
use common::{Progress, Severity, Stop, Verdict};
use if_ir::{FindingKind, Place, Property, PropertyKind, SignalId, System};
use promela_back::pan::{Outcome, Shortage, Violation};
use promela_back::{Check, Goal, Trail, Translation};

use super::tools::{Trouble, Verifier};
use super::trail::{self, Sought};
use crate::is_interrupted;

/// Without `--all`, a search for the sake of open properties goes no further than this after an error.
const STATES_AFTER_ERROR: u64 = 200_000;

const GLANCE_STATES: u64 = 50_000;

struct Judge<'a> {
    system: &'a System,
    interpreter: Interpreter<'a>,
    search: &'a Search<'a>,
    report: Report,
    is_glancing: bool,
    /// The properties that could not be evaluated in some state.
    troubled: BTreeSet<usize>,
    /// A timer that a complete search has seen set, and never ended.
    endless_timer: Option<SignalId>,
}

/// Runs Spin on each translation, of which the first is for [`Goal::States`]. An error is a tool's, in words for the user.
pub fn judge(
    system: &System,
    search: &Search,
    memory: u64,
    jobs: &[(Goal, Translation)],
) -> Result<Report, String> {
    let open = PropertyResult { verdict: Verdict::Inconclusive, witness: None };
    let report = Report { properties: vec![open; system.properties.list.len()], ..Report::default() };
    let interpreter = Interpreter::new(system, None);
    let mut judge = Judge {
        system,
        interpreter,
        search,
        report,
        troubled: BTreeSet::new(),
        endless_timer: None,
        is_glancing: false,
    };
    match judge.run(jobs, memory) {
        Ok(()) => {}
        Err((Trouble::Tool(message), _)) => return Err(message),
        Err((Trouble::Stopped(stop, progress), goal)) => judge.stop(stop, goal, progress),
    }
    Ok(judge.conclude())
}

fn title(property: &Property) -> String {
    format!("`{}`", property.name.as_ref().unwrap_or(&property.text))
}

fn unexpected(violation: &Violation) -> Trouble {
    Trouble::Tool(format!("Spin reports {violation:?}, which is a bug in sdlv"))
}

/// Whether something is left unsearched where this assertion fails.
fn leaves_gap(check: &Check) -> bool {
    check.property.is_none() && (check.cuts || check.kind.default_severity() == Severity::Bound)
}

fn spare(verifier: &mut Verifier, translation: &Translation, test: impl Fn(&Check) -> bool) {
    verifier.spared.extend(translation.checks.iter().filter(|it| test(it.1)).map(|it| it.0.clone()));
}

impl Judge<'_> {
    /// A glance at the runs comes first, since the search of the states may use up all the time.
    fn run(&mut self, jobs: &[(Goal, Translation)], memory: u64) -> Result<(), (Trouble, Goal)> {
        let mut open = Vec::new();
        for (goal, translation) in jobs {
            let verifier =
                Verifier::new(&translation.text, *goal != Goal::States, self.search.budget, memory);
            let mut verifier = verifier.map_err(|it| (it, *goal))?;
            self.is_glancing = true;
            match if let Goal::Runs(at) = goal {
                Some(self.runs(*at, translation, &mut verifier))
            } else {
                None
            } {
                Some(Ok(())) => {}
                None | Some(Err(Trouble::Stopped(Stop::States | Stop::Memory, _))) => {
                    open.push((*goal, translation, verifier))
                }
                Some(Err(other)) => return Err((other, *goal)),
            }
        }
        self.is_glancing = false;
        for (goal, translation, mut verifier) in open {
            verifier.spared.clear();
            let done = match goal {
                Goal::Runs(at) => self.runs(at, translation, &mut verifier),
                _ => self.states(translation, &mut verifier),
            };
            match done {
                Err(Trouble::Stopped(stop @ (Stop::States | Stop::Memory), progress)) => {
                    self.stop(stop, goal, progress)
                }
                other => other.map_err(|it| (it, goal))?,
            }
        }
        Ok(())
    }

    /// Whether the verdict is known, and the user has not asked for more.
    fn is_settled(&self) -> bool {
        !self.search.all && self.report.verdict() == Verdict::Fail
    }

    /// One search, which is exhaustive unless it ends at a violation.
    fn look(&self, verifier: &mut Verifier) -> Result<Outcome, Trouble> {
        let most = match self.is_settled() && !self.report.is_exhausted {
            _ if self.is_glancing => GLANCE_STATES,
            true => STATES_AFTER_ERROR,
            false => u64::MAX,
        };
        verifier.max_states = self.search.max_states.unwrap_or(u64::MAX).min(most);
        let outcome = verifier.search()?;
        let Outcome { states, transitions, depth, .. } = outcome;
        let stop = match outcome.shortage.filter(|_| outcome.violation.is_none()) {
            None => return Ok(outcome),
            Some(Shortage::Interrupted) if is_interrupted() => Stop::Interrupted,
            Some(Shortage::Interrupted) => {
                return Err(Trouble::Tool("Spin's verifier ended without a result".to_owned()));
            }
            Some(_) => Stop::Memory,
        };
        Err(Trouble::Stopped(stop, Progress { states, transitions, depth }))
    }

    fn states(&mut self, translation: &Translation, verifier: &mut Verifier) -> Result<(), Trouble> {
        let mut has_gap = false;
        loop {
            let outcome = self.look(verifier)?;
            self.count(Progress {
                states: outcome.states,
                transitions: outcome.transitions,
                depth: outcome.depth,
            });
            let Some(violation) = &outcome.violation else {
                (self.report.is_exhausted, self.report.is_complete) = (true, !has_gap);
                self.endless_timer = outcome.endless_timer.filter(|_| !has_gap);
                return Ok(());
            };
            let trail = translation.trail(&verifier.trail(&outcome).unwrap_or_default());
            match violation {
                Violation::EndState => {
                    self.note(FindingKind::Deadlock, None, "no step is possible", &trail);
                    verifier.seeks_deadlock = false;
                }
                Violation::Assertion(name) if let Some(check) = translation.checks.get(name) => {
                    self.failed(check, &trail);
                    has_gap |= leaves_gap(check);
                    let is_alike = |it: &Check| {
                        it.property.is_none()
                            && it.kind == check.kind
                            && (!self.search.all || it.place == check.place)
                    };
                    spare(verifier, translation, |it| {
                        it == check || check.property.is_none() && is_alike(it)
                    });
                }
                other => return Err(unexpected(other)),
            }
            let mut results = self.report.properties.iter().zip(&self.system.automata);
            if self.is_settled() && !results.any(|it| it.0.verdict == Verdict::Inconclusive && it.1.is_none())
            {
                return Ok(());
            }
        }
    }

    fn runs(&mut self, at: usize, translation: &Translation, verifier: &mut Verifier) -> Result<(), Trouble> {
        spare(verifier, translation, |it| it.property.is_none() && !leaves_gap(it));
        let mut is_proof = true;
        loop {
            let outcome = self.look(verifier)?;
            let trail =
                |verifier: &Verifier| translation.trail(&verifier.trail(&outcome).unwrap_or_default());
            match &outcome.violation {
                None if is_proof => self.report.properties[at].verdict = Verdict::Pass,
                None => {}
                Some(Violation::Claim) => self.refuted(at, &trail(verifier)),
                Some(Violation::Assertion(name)) if let Some(check) = translation.checks.get(name) => {
                    if check.kind == FindingKind::Ltl {
                        self.refuted(at, &trail(verifier));
                        return Ok(());
                    }
                    // The search of the states tells of what belongs to no property.
                    if check.property.is_some() {
                        self.failed(check, &trail(verifier));
                    }
                    spare(verifier, translation, |it| {
                        it.property == check.property && it.kind != FindingKind::Ltl
                    });
                    is_proof = false;
                    continue;
                }
                Some(other) => return Err(unexpected(other)),
            }
            return Ok(());
        }
    }

    fn failed(&mut self, check: &Check, trail: &Trail) {
        let Some(at) = check.property.filter(|_| !check.cuts) else {
            self.troubled.extend(check.property);
            return self.note(check.kind, Some(check.place), &check.message, trail);
        };
        let trace = trace_of(
            &self.interpreter,
            &trail::follow(&self.interpreter, &trail.moves, Sought::Property(at)).steps,
        );
        if check.kind == FindingKind::Unreachable {
            self.report.properties[at] = PropertyResult { verdict: Verdict::Pass, witness: Some(trace) };
        } else {
            self.report.properties[at].verdict = Verdict::Fail;
            self.add(check.kind, Some(check.place), check.message.clone(), trace);
        }
    }

    /// A finding, in the checker's words if its interpreter meets it along the trail.
    fn note(&mut self, kind: FindingKind, place: Option<Place>, message: &str, trail: &Trail) {
        let run = trail::follow(&self.interpreter, &trail.moves, Sought::Finding(kind, place));
        let cure = if kind == FindingKind::ValueBound { "; try without `--engine spin`" } else { "" };
        let (kind, place, message) = run
            .note
            .map_or((kind, place, format!("{message}{cure}")), |it| (it.kind, Some(it.place), it.message));
        self.add(kind, place, message, trace_of(&self.interpreter, &run.steps));
    }

    fn refuted(&mut self, at: usize, trail: &Trail) {
        let run = trail::follow_cycle(&self.interpreter, trail, at);
        let trace = Trace { loop_start: run.loop_start, ..trace_of(&self.interpreter, &run.steps) };
        let sequel = if run.loop_start.is_some() { Sequel::Loop } else { run.sequel };
        self.report.refute(&self.interpreter, at, trace, sequel);
    }

    fn add(&mut self, kind: FindingKind, place: Option<Place>, message: String, trace: Trace) {
        if !self.report.findings.iter().any(|it| (it.kind, it.place, &it.message) == (kind, place, &message))
        {
            self.report.findings.push(Finding::new(
                kind,
                self.system.options.severity(kind),
                message,
                place,
                trace,
            ));
        }
    }

    fn count(&mut self, Progress { states, transitions, depth }: Progress) {
        if states >= self.report.states {
            (self.report.states, self.report.transitions, self.report.depth) = (states, transitions, depth);
        }
    }

    fn stop(&mut self, stop: Stop, goal: Goal, progress: Progress) {
        let when = match goal {
            Goal::Runs(at) => format!("before {} was decided", title(&self.system.properties.list[at])),
            _ => {
                self.count(progress);
                format!("after {} states", progress.states)
            }
        };
        if self.report.stop.is_none() && !self.is_settled() {
            self.report.stop = Some(stop);
            self.add(FindingKind::Limit, None, stop.message(&when), Trace::default());
        }
    }

    fn conclude(mut self) -> Report {
        for (at, property) in self.system.properties.list.iter().enumerate() {
            let is_open = self.report.properties[at].verdict == Verdict::Inconclusive;
            match property.kind {
                _ if !is_open || !self.report.is_complete || self.troubled.contains(&at) => {}
                PropertyKind::Invariant => self.report.properties[at].verdict = Verdict::Pass,
                PropertyKind::Reachable => {
                    self.report.properties[at].verdict = Verdict::Fail;
                    let message = format!("no run reaches {}", title(property));
                    self.add(FindingKind::Unreachable, Some(property.place), message, Trace::default());
                }
                PropertyKind::Ltl | PropertyKind::Progress => {}
            }
        }
        if let Some(timer) = self.endless_timer.map(|it| &self.system.model.signals[it]) {
            let message = format!("time stands still: the timer {} is set, and never ends", timer.name);
            self.add(FindingKind::FrozenTime, Some(timer.place), message, Trace::default());
        }
        // Past a bound that only Promela has, the checker's graph may have no end.
        if !self
            .report
            .findings
            .iter()
            .any(|it| matches!(it.kind, FindingKind::ValueBound | FindingKind::Limit))
        {
            checker::examine_graph(&self.interpreter, self.search, &mut self.report);
        }
        self.report.sort();
        self.report
    }
}
