//! What every engine implements, and the loop that refines a system until the engine can search it.

use common::on_deep_stack;
use if_ir::{Place, Refinement, System};

use crate::{Challenges, Evidence, Search};

/// A way to search a system. It gives evidence, and leaves verdicts, refinement and challenges to its caller.
pub trait Engine {
    /// Searches `system` once. It may refine that beforehand, as far as it knows that it must. The trace of each
    /// finding and witness must be a run of `system` as it is left.
    fn search(&self, system: &mut System, task: Task, search: &Search) -> Result<Evidence, EngineError>;
}

/// What an engine is asked to look for.
#[derive(Clone, Copy)]
pub enum Task<'a> {
    /// Every kind of finding, and a run that decides each property. The engine may make the first of the
    /// challenges in the same search, and then says so in [`Evidence::challenges`].
    Everything(Option<&'a Challenges>),
    /// What a single state or step can tell. The system is that of a challenge, and has only invariants.
    Safety,
}

/// Why an engine gives no evidence.
#[derive(Clone, Debug)]
pub enum EngineError {
    /// It cannot take the construct at this place.
    Unsupported(Place, String),
    /// A program that it needs is missing or has failed.
    Tool(String),
}

/// The evidence of `engine` on `system`, which is refined as far as the engine asks for.
pub fn gather_evidence(
    engine: &dyn Engine,
    system: &mut System,
    task: Task,
    search: &Search,
) -> Result<Evidence, EngineError> {
    let attempt = |system: &mut System| match engine.search(system, task, search) {
        Ok(evidence) if evidence.refinements.iter().any(|it| system.can_refine(*it)) => {
            Err(evidence.refinements)
        }
        result => Ok(result),
    };
    on_deep_stack(|| refining(system, attempt))
}

/// Repeats `attempt` on ever finer systems, until it asks for no refinement. It may ask only for what can be
/// refined. That is limited, so the loop ends.
pub fn refining<S: ?Sized, T, R: Refine<S>>(
    system: &mut S,
    mut attempt: impl FnMut(&mut S) -> Result<T, R>,
) -> T {
    loop {
        match attempt(system) {
            Ok(result) => return result,
            Err(request) => request.refine(system),
        }
    }
}

/// A request to refine a system, or several.
pub trait Refine<S: ?Sized> {
    /// Grants it.
    fn refine(self, system: &mut S);
}

impl Refine<System> for Vec<Refinement> {
    fn refine(mut self, system: &mut System) {
        // Of several horizons that fall short, the farthest serves all.
        self.sort_unstable_by(|a, b| b.cmp(a));
        self.retain(|refinement| system.can_refine(*refinement));
        self.dedup_by(|a, b| a == b || matches!((a, b), (Refinement::Horizon(_), Refinement::Horizon(_))));
        for refinement in self {
            system.refine(refinement);
        }
    }
}
