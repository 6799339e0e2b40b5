//! The explicit-state engine: the search for safety, and then the searches for liveness.

mod interleaved;

use common::Stop;
use if_ir::{FindingKind, System};

use crate::liveness::Liveness;
use crate::verdict::conclude;
use crate::{Challenges, Engine, EngineError, Evidence, Interpreter, Order, Report, Search, Task, search};

/// How many states [`calibrate`] looks at.
const CALIBRATION_STATES: u64 = 200_000;

/// The engine that enumerates states.
pub struct Explicit;

impl Engine for Explicit {
    fn search(&self, system: &mut System, task: Task, search: &Search) -> Result<Evidence, EngineError> {
        if let Task::Everything(_) = task {
            search::refine_as_checkpoint(system, search);
        }
        let interpreter = Interpreter::new(system, search.external);
        Ok(match task {
            Task::Everything(challenges) => search_everything(&interpreter, challenges, search),
            Task::Safety => search::safety_without_warnings(&interpreter, search),
        })
    }
}

/// Searches `system` for every kind of finding, without challenges. It is refined as far as the search needs.
pub fn check(system: &mut System, search: &Search) -> Report {
    let evidence = crate::gather_evidence(&Explicit, system, Task::Everything(None), search);
    conclude(system, evidence.expect("the explicit engine refuses nothing"))
}

/// Refines the clock and slots of `system` by a short search, for a back end that cannot do so as it goes.
pub fn calibrate(system: &mut System, search: &Search) {
    if !system.may_need_refinement() {
        return;
    }
    let max_states = Some(CALIBRATION_STATES);
    let search = Search { all: true, max_states, order: Order::BreadthFirst, ..*search };
    let attempt = |system: &mut System| {
        let interpreter = Interpreter::new(system, search.external);
        let Evidence { refinements, .. } = search::local(&interpreter, &search);
        if refinements.is_empty() { Ok(()) } else { Err(refinements) }
    };
    common::on_deep_stack(|| crate::refining(system, attempt));
}

fn search_everything(
    interpreter: &Interpreter,
    challenges: Option<&Challenges>,
    search: &Search,
) -> Evidence {
    // Counterexamples near the first state are looked for first, since the safety search may use up all the time.
    let liveness = Liveness::search_near(interpreter, search);
    let most = search.tuning.states_after_error;
    let ends_early = liveness.has_error() && !search.all && search.max_states.is_none_or(|own| own > most);
    let limited = Search { max_states: if ends_early { Some(most) } else { search.max_states }, ..*search };
    let mut evidence = match challenges {
        Some(challenges) => interleaved::safety(interpreter, challenges, &limited),
        None => search::safety(interpreter, &limited),
    };
    // That limit is not the user's, and the verdict does not rest on it.
    if ends_early && evidence.stop.take_if(|stop| *stop == Stop::States).is_some() {
        evidence.findings.retain(|it| it.kind != FindingKind::Limit);
        evidence.growth.clear();
    }
    if evidence.refinements.is_empty() {
        liveness.finish(&mut evidence);
    }
    evidence
}
