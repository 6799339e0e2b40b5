//! `translate --to promela` and `check --engine spin`.

mod judge;
mod tools;
mod trail;

use std::time::Instant;

use checker::{Challenges, Engine, Finding, Report, Search, Trace};
use if_ir::{FindingKind, Observe, ProcessId, Severity, Shortfall, System};
use promela_back::{Goal, Limits};

use crate::load::{Loaded, Open};
use crate::options::SearchOptions;
use crate::report::Reading;
use crate::{codes, memory, watch};

/// The memory that pan may take where nobody can tell how much there is.
const SOME_MEMORY: u64 = 2 << 30;

/// The Promela file of a model, and the warnings.
pub fn to_promela(loaded: Loaded<Open>) -> Result<(String, Reading), Reading> {
    let Open { model, options, properties, .. } = &loaded.system;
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

/// Spin as an engine, within the limits of these options.
pub struct Spin<'a>(pub &'a SearchOptions);

impl Engine for Spin<'_> {
    type Error = Refusal;

    fn check(&self, system: &mut System, _: &Challenges, search: &Search) -> Result<Report, Refusal> {
        check(system, self.0, search)
    }

    /// The system itself has a translation, so the lack of one here leaves only its challenge undecided.
    fn check_safety(&self, system: &mut System, search: &Search) -> Result<Report, Refusal> {
        match check(system, self.0, search) {
            Err(Refusal::Model(why)) => {
                let message = format!("a challenge has no translation: {}", why.message);
                let finding = Finding::new(
                    FindingKind::Limit,
                    Severity::Bound,
                    message,
                    Some(why.place),
                    Trace::default(),
                );
                Ok(Report { findings: vec![finding], ..Report::default() })
            }
            other => other,
        }
    }
}

/// Lets Spin search `system`, within the limits of `options` and of `search`.
fn check(system: &mut System, options: &SearchOptions, search: &Search) -> Result<Report, Refusal> {
    if system.options.severity(FindingKind::DeadCode) == Severity::Error {
        let message = "Spin cannot tell dead code; leave out `--deny dead-code`, or `--engine spin`";
        return Err(Refusal::Tool(message.to_owned()));
    }
    checker::calibrate(system, search);
    let runs = system.automata.iter().enumerate().filter(|it| it.1.is_some()).map(|it| Goal::Runs(it.0));
    let translate = |goal| Ok((goal, promela_back::translate_for(goal, system, None, Limits::default())?));
    let jobs = [Goal::States]
        .into_iter()
        .chain(runs)
        .map(translate)
        .collect::<Result<Vec<_>, _>>()
        .map_err(Refusal::Model)?;
    for process in (0..system.sets.len()).map(ProcessId::new) {
        while system.refine(Shortfall::Slots(process)) {}
    }
    let free = memory::available().map_or(SOME_MEMORY, |free| free - free / 8);
    let memory = options.max_memory.map_or(free, |wish| wish.min(free));
    checker::on_deep_stack(|| judge::judge(system, search, memory, &jobs)).map_err(Refusal::Tool)
}
