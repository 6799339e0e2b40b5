//! `check --engine spin`.

mod evidence;
mod trail;
pub(crate) mod verifier;

use api::options::SearchOptions;
use checker::{Engine, EngineError, Evidence, Finding, Search, Task, Trace};
use common::Severity;
use if_ir::{FindingKind, ProcessId, Refinement, System};
use promela_back::{Goal, Limits, Refusal, Translation};

use crate::memory;

/// The memory that pan may take where nobody can tell how much there is.
const DEFAULT_MEMORY: u64 = 2 << 30;

/// Spin as an engine, within the limits of these options.
pub struct Spin(pub SearchOptions);

impl Engine for Spin {
    fn search(&self, system: &mut System, task: Task, search: &Search) -> Result<Evidence, EngineError> {
        if system.options.severity(FindingKind::DeadCode) == Severity::Error {
            let message = "Spin cannot tell dead code; leave out `--deny dead-code`, or `--engine spin`";
            return Err(EngineError::Tool(message.to_owned()));
        }
        checker::calibrate(system, search);
        let translations = match (translate(system), task) {
            (Ok(translations), _) => translations,
            (Err(why), Task::Everything(_)) => return Err(EngineError::Unsupported(why.place, why.message)),
            // The system itself has a translation, so the lack of one here leaves only its challenge undecided.
            (Err(why), Task::Safety) => {
                let (message, place) =
                    (format!("a challenge has no translation: {}", why.message), Some(why.place));
                let finding =
                    Finding::new(FindingKind::Limit, Severity::Bound, message, place, Trace::default());
                return Ok(Evidence { findings: vec![finding], ..Evidence::default() });
            }
        };
        // The interpreter, which follows Spin's trails, needs room for every instance that those may have.
        for process in (0..system.sets.len()).map(ProcessId::new) {
            while system.refine(Refinement::Slots(process)) {}
        }
        let free = memory::available().map_or(DEFAULT_MEMORY, memory::with_margin);
        let memory = self.0.max_memory.map_or(free, |wish| wish.min(free));
        evidence::gather(system, search, memory, &translations).map_err(EngineError::Tool)
    }
}

/// The Promela for the search of the states, and then for each property about runs.
fn translate(system: &System) -> Result<Vec<(Goal, Translation)>, Refusal> {
    let of_runs = (0..system.automata.len()).filter(|at| system.automata[*at].is_some()).map(Goal::Runs);
    let translate = |goal| Ok((goal, promela_back::translate_for(goal, system, None, Limits::default())?));
    [Goal::States].into_iter().chain(of_runs).map(translate).collect()
}
