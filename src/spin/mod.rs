//! `translate --to promela` and `check --engine spin`.

mod tools;
mod trail;

use std::time::Instant;

use checker::{Finding, Interpreter, Progress, PropertyResult, Report, Search, Stop, Trace, Verdict};
use if_ir::{FindingKind, Observe, ProcessId, Severity, Shortfall, System};
use promela_back::pan::{Outcome, Shortage, Violation};
use promela_back::{Limits, Translation};

use self::tools::{Trouble, Workshop};
use crate::load::{Loaded, Open};
use crate::options::SearchOptions;
use crate::report::Reading;
use crate::{codes, memory, watch};

/// The memory that pan may take where nobody can tell how much there is.
const SOME_MEMORY: u64 = 2 << 30;

/// The Promela file of a model, and the warnings.
pub fn to_promela(loaded: Loaded<Open>) -> Result<(String, Reading), Reading> {
    let Open { model, options, properties } = &loaded.system;
    let labelled = System::close(
        model.clone(),
        if_ir::Options { observe: Observe::Labels, ..options.clone() },
        properties.clone(),
    );
    let Loaded { mut system, reading, search, .. } = loaded.close(Observe::Findings)?;
    watch::watched(&search, Instant::now(), |search| checker::calibrate(&mut system, search));
    match promela_back::translate(&system, labelled.as_ref().ok(), Limits::default()) {
        Ok(translation) => Ok((translation.text, reading)),
        Err(refusal) => Err(reading.with_error(codes::UNTRANSLATABLE, refusal.place, refusal.message)),
    }
}

/// Why Spin gives no verdict.
pub enum Refusal {
    /// The model has no translation.
    Model(promela_back::Refusal),
    /// A program is missing or failed.
    Tool(String),
}

impl Refusal {
    /// The diagnostics that say so.
    pub fn explain(self, reading: Reading) -> Reading {
        match self {
            Self::Model(refusal) => reading.with_error(codes::UNTRANSLATABLE, refusal.place, refusal.message),
            Self::Tool(message) => Reading::refusal(codes::SPIN, "", message),
        }
    }
}

/// Lets Spin search `system`, within the limits of `options` and of `search`.
pub fn check(system: &mut System, options: &SearchOptions, search: &Search) -> Result<Report, Refusal> {
    checker::calibrate(system, search);
    let translation = promela_back::translate(system, None, Limits::default()).map_err(Refusal::Model)?;
    for process in (0..system.sets.len()).map(ProcessId::new) {
        while system.refine(Shortfall::Slots(process)) {}
    }
    let free = memory::available().map_or(SOME_MEMORY, |free| free - free / 8);
    let memory = options.max_memory.map_or(free, |wish| wish.min(free));
    let mut judge = Judge { system, translation: &translation, report: Report::default() };
    let workshop = Workshop::new(&translation.text, search.monitor, search.max_states, memory);
    match workshop.and_then(|mut workshop| judge.search(&mut workshop)) {
        Ok(()) => {}
        Err(Trouble::Tool(message)) => return Err(Refusal::Tool(message)),
        Err(Trouble::Stopped(stop, Progress { states, transitions, depth })) => {
            judge.report = Report { states, transitions, depth, ..judge.report };
            judge.stop(stop);
        }
    }
    Ok(judge.conclude())
}

struct Judge<'a> {
    system: &'a System,
    translation: &'a Translation,
    report: Report,
}

impl Judge<'_> {
    /// Pan ends at a bound as it does at an error, so after a bound a second search looks for errors alone.
    fn search(&mut self, workshop: &mut Workshop) -> Result<(), Trouble> {
        for errors_only in [false, true] {
            let outcome = workshop.search(errors_only)?;
            let Outcome { states, transitions, depth, .. } = outcome;
            let is_complete = outcome.is_clean() && !errors_only;
            self.report =
                Report { states, transitions, depth, is_complete, ..std::mem::take(&mut self.report) };
            let Some(violation) = &outcome.violation else {
                let is_interrupted =
                    outcome.shortage == Some(Shortage::Interrupted) && watch::is_interrupted();
                outcome
                    .shortage
                    .into_iter()
                    .for_each(|_| self.stop(if is_interrupted { Stop::Interrupted } else { Stop::Memory }));
                break;
            };
            let finding = self.finding(violation, &workshop.trail(&outcome).unwrap_or_default())?;
            let is_error = finding.severity == Severity::Error;
            self.report.findings.push(finding);
            if is_error {
                break;
            }
        }
        Ok(())
    }

    fn finding(&self, violation: &Violation, trail: &str) -> Result<Finding, Trouble> {
        let (kind, place, message) = match violation {
            Violation::EndState => (FindingKind::Deadlock, None, "no step is possible".to_owned()),
            Violation::Assertion(name) if let Some(check) = self.translation.checks.get(name) => {
                (check.kind, Some(check.place), check.message.clone())
            }
            other => return Err(Trouble::Tool(format!("Spin reports {other:?}, which is a bug in sdlv"))),
        };
        let (run, trace) = checker::on_deep_stack(|| {
            let interpreter = Interpreter::new(self.system, None);
            let run = trail::follow(&interpreter, &self.translation.moves(trail), kind);
            let trace = checker::narrate(&interpreter, &run.steps);
            (run, trace)
        });
        let (kind, place, message) =
            run.note.map_or((kind, place, message), |it| (it.kind, Some(it.place), it.message));
        Ok(Finding { kind, severity: self.system.options.severity(kind), message, place, trace })
    }

    fn stop(&mut self, stop: Stop) {
        let (kind, message) =
            (FindingKind::Limit, checker::limit(stop, &format!("after {} states", self.report.states)));
        let severity = self.system.options.severity(kind);
        self.report.stop = Some(stop);
        self.report.findings.push(Finding { kind, severity, message, place: None, trace: Trace::default() });
    }

    fn conclude(mut self) -> Report {
        for property in &self.system.properties.list {
            let mut findings = self.report.findings.iter();
            let verdict = match findings
                .any(|it| it.kind == FindingKind::Invariant && it.place == Some(property.place))
            {
                true => Verdict::Fail,
                // An invariant that is allowed to fail has no assertion.
                false if self.system.options.severity(FindingKind::Invariant) != Severity::Error => {
                    Verdict::Inconclusive
                }
                false if self.report.is_complete => Verdict::Pass,
                false => Verdict::Inconclusive,
            };
            self.report.properties.push(PropertyResult { verdict, witness: None });
        }
        self.report.sort();
        self.report
    }
}
