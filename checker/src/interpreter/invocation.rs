//! A procedure that one instance runs for another, within that one's step.
//!
//! The run goes on as the callee. Meanwhile the caller is put aside among the effects, and so is the callee afterwards.

use if_ir::{Action, BodyId, Expr, Fault, FindingKind, NodeId, Place, ProcessId};

use super::effect::Effect;
use super::tape::{Halt, Tape};
use super::transition::{MAX_CALL_DEPTH, Next, Run};
use crate::step::Happening;
use crate::{Frame, Instance, Slot};

/// An invocation under way.
pub(super) struct Caller {
    slot: Slot,
    /// How many frames the callee had before.
    depth: usize,
}

impl Run<'_> {
    pub(super) fn invoke(
        &mut self,
        (call, place): (NodeId, Place),
        (process, procedure): (ProcessId, BodyId),
        arguments: &[Expr],
        tape: &mut Tape,
    ) -> Result<Next, Halt> {
        let (world, scope) = (self.world.ok_or(Halt::NeedsWorld)?, self.scope(place));
        let (values, slot) = (scope.values(arguments, tape)?, self.interpreter.slots(process).start);
        if self.callers.len() >= MAX_CALL_DEPTH {
            let message = format!("functions call each other more than {MAX_CALL_DEPTH} deep");
            return Err(scope.halt(FindingKind::ValueBound, message));
        }
        let Some(before) = &world.instances[slot] else {
            let message = format!("{} is called after it has stopped", self.interpreter.process(slot).name);
            return Err(scope.halt(FindingKind::UndefinedValue, message));
        };
        tape.record(place, || Happening::Invoke(slot, procedure, values.clone()));
        let caller = self.slot;
        self.switch_to(slot, Some(before));
        self.callers.push(Caller { slot: caller, depth: self.instance.frames.len() });
        let callee = self.body(procedure);
        let variables = super::initial_values(callee, values);
        self.instance.frames.push(Frame { body: procedure, call, variables, references: Vec::new() });
        Ok(self.enter(&callee.start, tape))
    }

    /// Whether the running procedure is one that was invoked.
    pub(super) fn is_invoked(&self) -> bool {
        self.callers.last().is_some_and(|it| it.depth + 1 == self.instance.frames.len())
    }

    /// The RETURN of such a procedure.
    pub(super) fn reply(&mut self, place: Place, tape: &mut Tape) -> Result<Next, Halt> {
        let Some((frame, caller)) = self.instance.frames.pop().zip(self.callers.pop()) else {
            return Err(self.scope(place).fault(&Fault::IllTyped));
        };
        let parameters = &self.body(frame.body).parameters;
        self.switch_to(caller.slot, None);
        let Action::Invoke { results, next, .. } = &self.body(self.instance.body()).nodes[frame.call].action
        else {
            return Err(self.scope(place).fault(&Fault::IllTyped));
        };
        for (result, parameter) in results.iter().zip(parameters) {
            if let Some(var) = result {
                self.store(place, *var, Vec::new(), frame.variables[parameter.index()].clone(), tape)?;
            }
        }
        Ok(Next::Node(*next))
    }

    /// Goes back to the instance whose step it is, after an error in another.
    pub(super) fn unwind(&mut self) {
        if let Some(first) = self.callers.first() {
            self.switch_to(first.slot, None);
        }
    }

    /// The instance whose PId an output bears.
    pub(super) fn sender(&self) -> Slot {
        let observers = &self.interpreter.model.runtime.observers;
        let mut running = [self.slot].into_iter().chain(self.callers.iter().rev().map(|it| it.slot));
        running.find(|slot| !observers.contains(&self.interpreter.owner(*slot))).unwrap_or(self.slot)
    }

    /// `before` is the instance in `slot`, unless this step has put it aside.
    fn switch_to(&mut self, slot: Slot, before: Option<&Instance>) {
        if slot == self.slot {
            return;
        }
        let aside = self.effects.iter().position(|it| it.updates(slot).is_some());
        let other = match aside.map(|at| self.effects.remove(at)) {
            Some(Effect::Update(_, instance)) => Some(instance),
            _ => before.cloned(),
        };
        if let Some(other) = other {
            let own = std::mem::replace(&mut self.instance, other);
            // They stand first and by slot, so that the same situation always has the same effects.
            let at =
                self.effects.partition_point(|it| matches!(it, Effect::Update(slot, _) if *slot < self.slot));
            self.effects.insert(at, Effect::Update(self.slot, own));
            self.slot = slot;
        }
    }
}
