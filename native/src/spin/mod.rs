//! `check --engine spin`.

mod judge;
mod tools;
mod trail;

use api::options::SearchOptions;
use checker::{Challenges, Engine, EngineError, Finding, Report, Search, Trace};
use common::Severity;
use if_ir::{FindingKind, ProcessId, Refinement, System};
use promela_back::{Goal, Limits};

use crate::memory;

/// The memory that pan may take where nobody can tell how much there is.
const SOME_MEMORY: u64 = 2 << 30;

/// Spin as an engine, within the limits of these options.
pub struct Spin(pub SearchOptions);

impl Engine for Spin {
    fn check(&self, system: &mut System, _: &Challenges, search: &Search) -> Result<Report, EngineError> {
        check(system, &self.0, search)
    }

    /// The system itself has a translation, so the lack of one here leaves only its challenge undecided.
    fn check_safety(&self, system: &mut System, search: &Search) -> Result<Report, EngineError> {
        match check(system, &self.0, search) {
            Err(EngineError::Unsupported(place, why)) => {
                let message = format!("a challenge has no translation: {why}");
                let finding =
                    Finding::new(FindingKind::Limit, Severity::Bound, message, Some(place), Trace::default());
                Ok(Report { findings: vec![finding], ..Report::default() })
            }
            other => other,
        }
    }
}

/// Lets Spin search `system`, within the limits of `options` and of `search`.
fn check(system: &mut System, options: &SearchOptions, search: &Search) -> Result<Report, EngineError> {
    if system.options.severity(FindingKind::DeadCode) == Severity::Error {
        let message = "Spin cannot tell dead code; leave out `--deny dead-code`, or `--engine spin`";
        return Err(EngineError::Tool(message.to_owned()));
    }
    checker::calibrate(system, search);
    let runs = system.automata.iter().enumerate().filter(|it| it.1.is_some()).map(|it| Goal::Runs(it.0));
    let translate = |goal| Ok((goal, promela_back::translate_for(goal, system, None, Limits::default())?));
    let jobs = [Goal::States]
        .into_iter()
        .chain(runs)
        .map(translate)
        .collect::<Result<Vec<_>, _>>()
        .map_err(|why: promela_back::Refusal| EngineError::Unsupported(why.place, why.message))?;
    for process in (0..system.sets.len()).map(ProcessId::new) {
        while system.refine(Refinement::Slots(process)) {}
    }
    let free = memory::available().map_or(SOME_MEMORY, |free| free - free / 8);
    let memory = options.max_memory.map_or(free, |wish| wish.min(free));
    common::on_deep_stack(|| judge::judge(system, search, memory, &jobs)).map_err(EngineError::Tool)
}
