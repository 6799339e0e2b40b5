//! A procedure that one instance runs for another, within that one's step.
//!
//! The run goes on as the callee. Meanwhile the caller is put aside among the effects, and so is the callee afterwards.

use if_ir::{Action, Fault, FindingKind, Invocation, Node, NodeId, Place, ProcessId};

use super::effect::Effect;
use super::tape::{Halt, Tape};
use super::transition::{Execution, MAX_CALL_DEPTH, Next};
use crate::step::Recorded;
use crate::{Frame, Instance, Slot};

/// An invocation under way.
pub(super) struct Caller {
    pub slot: Slot,
    pub callee: Slot,
    /// How many frames the callee had before.
    pub depth: usize,
    /// Whether it has taken the callee's lock.
    pub is_protected: bool,
}

impl Execution<'_> {
    /// Carries out the [`Action::Invoke`] at the node `call`.
    pub(super) fn invoke(&mut self, call: NodeId, tape: &mut Tape) -> Result<Next, Halt> {
        let Node { place, action } = self.node(call);
        let (place, scope) = (*place, self.scope(*place));
        let Action::Invoke { process, procedure, arguments, kind, next, .. } = action else {
            return Err(scope.fault(&Fault::IllTyped));
        };
        if *kind == Invocation::Inspection && self.views_paused_instance(*process)? {
            return Ok(Next::Node(*next));
        }
        let (values, slot) = (scope.values(arguments, tape)?, self.interpreter.slots(*process).start);
        if self.callers.len() >= MAX_CALL_DEPTH {
            let message = format!("functions call each other more than {MAX_CALL_DEPTH} deep");
            return Err(scope.halt(FindingKind::ValueBound, message));
        }
        let (caller, is_protected) = (self.slot, *kind == Invocation::Protected);
        if is_protected && self.has_lock(slot) {
            tape.record(place, || Recorded::Invoke(slot, *procedure, values.clone()));
            return Err(self.lock_cycle(call));
        }
        self.enter_callee(slot, place)?;
        tape.record(place, || Recorded::Invoke(slot, *procedure, values.clone()));
        let depth = self.instance.frames.len();
        self.callers.push(Caller { slot: caller, callee: slot, depth, is_protected });
        let callee = self.body(*procedure);
        let variables = super::initial_values(callee, values);
        self.instance.frames.push(Frame { body: *procedure, call, variables, references: Vec::new() });
        Ok(self.enter(&callee.start, tape))
    }

    /// Goes on as the instance in `slot`, for the call at `place`.
    pub(super) fn enter_callee(&mut self, slot: Slot, place: Place) -> Result<(), Halt> {
        let Some(before) = &self.world.ok_or(Halt::NeedsWorld)?.instances[slot] else {
            let message = format!("{} is called after it has stopped", self.interpreter.process(slot).name);
            return Err(self.scope(place).halt(FindingKind::UndefinedValue, message));
        };
        self.switch_to(slot, Some(before));
        Ok(())
    }

    /// Whether `observer` views an instance that is paused. The one whose transition ends here no longer is.
    fn views_paused_instance(&self, observer: ProcessId) -> Result<bool, Halt> {
        if !self.interpreter.system.options.interleave {
            return Ok(false);
        }
        let world = self.world.ok_or(Halt::NeedsWorld)?;
        let is_paused = |slot: Slot| {
            let changed = self.effects.iter().find_map(|effect| effect.updates(slot));
            match changed.or(world.instances[slot].as_ref()) {
                _ if slot == self.slot => self.instance.split.paused_calls > 0,
                instance => instance.is_some_and(Instance::is_paused),
            }
        };
        let viewed = self.interpreter.model.viewed_by(observer);
        Ok(viewed.into_iter().flat_map(|process| self.interpreter.slots(process)).any(is_paused))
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
        let Action::Invoke { results, next, .. } = &self.node(frame.call).action else {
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

    /// Goes on as the instance in `slot`. That is `before`, unless this step has put it aside.
    pub(super) fn switch_to(&mut self, slot: Slot, before: Option<&Instance>) {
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
