//! Tells whether the endless part of a replayed run still violates its property.

use std::collections::BTreeSet;

use checker::{Actor, Note, Run};
use if_ir::{Formula, Lasso, PropertyKind};

use super::saved;

/// An actor whose choices have more outcomes than this counts as able to move, without a look at each.
const FEW_STEPS: usize = 64;

/// The endless part of a run, while it is replayed.
#[derive(Default)]
pub struct Loop {
    /// The true atoms of each state so far.
    letters: Vec<u64>,
    /// The state in which the loop begins, and how many letters there were then.
    start: Option<(checker::State, usize)>,
    /// Those who could have moved in every state of the loop so far, and never did.
    starved: BTreeSet<Actor>,
}

impl Loop {
    /// Notes the atoms that are true in the present state of `run`.
    pub fn enter(&mut self, run: &Run) {
        self.letters.push(run.true_atoms(false));
    }

    /// Whether the loop has begun.
    pub fn has_begun(&self) -> bool {
        self.start.is_some()
    }

    /// Begins the loop in the present state of `run`.
    pub fn begin(&mut self, run: &Run) {
        self.start = Some((run.state().clone(), self.letters.len()));
        self.starved = run.movers().iter().map(|it| it.actor).collect();
    }

    /// Notes who could have moved in the present state of `run`, besides the actor that is `moving`.
    pub fn leave(&mut self, run: &Run, moving: Actor) {
        let moving = moving.instance().map_or(moving, Actor::Instance);
        let is_ready = |actor: &Actor| {
            let mover = run.movers().iter().find(|it| it.actor == *actor && !it.optional);
            mover.is_some_and(|it| run.few_steps(it, FEW_STEPS).is_none_or(|steps| !steps.is_empty()))
        };
        self.starved.retain(|actor| *actor != moving && is_ready(actor));
    }

    /// The finding if the endless run still violates its property, or why that cannot be told.
    pub fn violation(mut self, run: &Run, finding: &saved::Finding) -> Result<Option<Note>, String> {
        let system = run.interpreter().system();
        let at = finding.property_in(system).ok_or("its property no longer fits the specification")?;
        let (property, automaton) = (&system.properties.list[at], &system.automata[at]);
        let note = Note::new(finding.kind, property.place, finding.message.clone());
        if property.kind == PropertyKind::Ltl
            && automaton.as_ref().is_some_and(|it| it.is_bad_prefix(&self.letters))
        {
            return Ok(Some(note));
        }
        let loop_start = match &self.start {
            Some((state, _)) if state != run.state() => return Err("its loop no longer closes".to_owned()),
            Some((_, start)) => *start,
            None if !run.may_stay(property.expects_inputs) => {
                return Err("it goes on, and is no violation so far".to_owned());
            }
            None => {
                self.letters.push(run.true_atoms(true));
                self.letters.len() - 1
            }
        };
        if let Some(actor) = self.starved.first().filter(|_| system.options.fair) {
            return Err(format!("its loop is no longer fair to {}", run.tracer().actor(*actor)));
        }
        let formula = match (property.kind, property.formula.clone()) {
            (PropertyKind::Progress, event) => Formula::Always(Formula::Eventually(event.into()).into()),
            (_, formula) => formula,
        };
        let lasso = Lasso { letters: self.letters, loop_start, kinds: system.properties.kinds() };
        Ok((!lasso.satisfies(&formula)).then_some(note))
    }
}
