//! Where a run may stutter. Fairness does not make the environment send, or a spontaneous transition happen, so a run
//! may stay for ever where only they can move.

use std::collections::BTreeSet;

use super::space::Space;
use crate::successors::Successors;
use crate::{Actor, Interpreter, Moves, Run};

/// Whether `actor` need never take a step that leaves the system quiet. An instance has such a step where a condition
/// with ANY may keep it waiting.
fn owes_nothing(actor: Actor, expects_inputs: bool) -> bool {
    match actor {
        Actor::Environment(..) => !expects_inputs,
        Actor::Spontaneous(_) | Actor::Instance(_) => true,
        Actor::Timer(..) | Actor::Channel(_) | Actor::Time => false,
    }
}

impl Interpreter<'_> {
    /// Whether a step from the queue of an interface is owed even if it leaves the system quiet, as a late signal does.
    pub(super) fn may_be_late_in_queue(&self) -> bool {
        self.has_interfaces() && self.system.options.late > 0
    }
}

impl Moves {
    /// Whether a run may stay in this state for ever, as it must where there is no step.
    /// `expects_inputs` is [that of the property](if_ir::Property::expects_inputs).
    pub fn may_stay(&self, interpreter: &Interpreter, expects_inputs: bool) -> bool {
        let is_late =
            interpreter.may_be_late_in_queue() && self.steps.iter().any(|it| it.log.queue.is_some());
        !self.is_filtered
            && !is_late
            && self.steps.iter().all(|it| it.optional && owes_nothing(it.id.actor, expects_inputs))
    }

    /// A premise that is false of a run that stays here, unless no atom tells of one of the steps.
    pub fn premise(&self, interpreter: &Interpreter) -> Option<String> {
        let events = self.steps.iter().filter_map(|step| match step.id.actor {
            Actor::Environment(_, signal) => {
                Some(format!("received {}", interpreter.model.signals[signal].name))
            }
            Actor::Spontaneous(slot) => Some(format!("spontaneous {}", interpreter.process(slot).name)),
            _ => None,
        });
        match &Vec::from_iter(events.collect::<BTreeSet<_>>())[..] {
            [] => None,
            [only] => Some(format!("[] <> {only}")),
            several => Some(format!("[] <> ({})", several.join(" || "))),
        }
    }
}

impl Space<'_> {
    /// Like [`Moves::may_stay`], for the state that was last expanded.
    #[inline]
    pub fn may_stay(&self, expects_inputs: bool) -> bool {
        let Self { successors, expander, interpreter, .. } = self;
        let Successors { edges, cuts, .. } = successors;
        let mut actors = edges.iter().map(|it| it.actor).chain(cuts.iter().map(|it| it.actor));
        let takes_from_queue = || {
            cuts.iter().any(|it| it.queue.is_some())
                || edges.iter().any(|it| expander.log(it).queue.is_some())
        };
        successors.is_quiet
            && !successors.is_filtered
            && actors.all(|actor| owes_nothing(actor, expects_inputs))
            && !(interpreter.may_be_late_in_queue() && takes_from_queue())
    }
}

impl Run<'_> {
    /// Like [`Moves::may_stay`], for the present state.
    pub fn may_stay(&self, expects_inputs: bool) -> bool {
        let interpreter = self.interpreter();
        self.movers().is_empty() || interpreter.moves(self.state()).may_stay(interpreter, expects_inputs)
    }
}
