//! A transition that others may interrupt: where it pauses, how it goes on, and the locks of TASTE's functions.
//!
//! A paused instance keeps the frames of the calls that it is in, and each function that it has entered notes that.
//! Both are undone when it goes on, so a running transition knows its own locks only from its callers.

use if_ir::{Action, FindingKind, NodeId};

use super::Interpreter;
use super::invocation::Caller;
use super::select::{LiveInstance, Trigger};
use super::tape::{Halt, Tape};
use super::transition::{End, Execution, Next};
use crate::state::Activation;
use crate::step::Recorded;
use crate::{Frame, Instance, Position, Slot, State};

/// How far a step has come with its interactions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stage {
    /// It never pauses.
    Atomic,
    /// It begins a transition, and has had no interaction.
    Begun,
    /// It goes on after a pause, and has had no interaction.
    Resumed,
    /// It pauses before its next interaction.
    Interacted,
}

impl Interpreter<'_> {
    /// The stage at which a step of `instance` begins. TASTE's functions all start before anything else happens.
    pub(super) fn first_stage(&self, slot: Slot, instance: &Instance) -> Stage {
        match instance.position {
            _ if !self.system.options.interleave => Stage::Atomic,
            Position::Start if self.model.runtime.start_order.contains(&self.owner(slot)) => Stage::Atomic,
            Position::Paused(_) => Stage::Resumed,
            _ => Stage::Begun,
        }
    }

    /// The function whose lock the paused `instance` needs for its next action.
    fn wanted_lock(&self, slot: Slot, instance: &Instance) -> Option<Slot> {
        let Position::Paused(own) = instance.position else { return None };
        let (slot, body, node) = match instance.split.calls.last() {
            Some(call) => (call.slot, call.body(), call.node),
            None => (slot, instance.body(), own),
        };
        self.process(slot).bodies[body].nodes[node].action.protected_callee().map(|it| self.slots(it).start)
    }
}

/// The paused instance that holds the lock of the function in `slot`.
fn lock_holder(state: &State, slot: Slot) -> Option<Slot> {
    let function = state.instances[slot].as_ref()?;
    matches!(function.position, Position::Paused(_)).then_some(slot).or(function.split.lock_holder)
}

impl LiveInstance<'_> {
    /// Whether another instance holds its lock, so that it can begin no transition.
    pub fn is_locked(&self) -> bool {
        self.instance.split.lock_holder.is_some()
    }

    /// The trigger of an instance that has yet to start, or is paused. `Blocked` while it waits for a lock.
    pub fn proceed(&self) -> Result<Trigger, Halt> {
        if let Some(function) = self.interpreter.wanted_lock(self.slot, self.instance)
            && lock_holder(self.world.ok_or(Halt::NeedsWorld)?, function).is_some_and(|it| it != self.slot)
        {
            return Err(Halt::Blocked);
        }
        Ok(Trigger::Proceed)
    }
}

impl Execution<'_> {
    /// The instance whose step it is.
    fn actor(&self) -> Slot {
        self.callers.first().map_or(self.slot, |it| it.slot)
    }

    /// Whether this step has the lock of the function in `slot`.
    pub(super) fn has_lock(&self, slot: Slot) -> bool {
        slot == self.actor() || self.callers.iter().any(|it| it.callee == slot && it.is_protected)
    }

    /// Ends the step before the node `at`, if others may move first.
    pub(super) fn pause_before(&mut self, at: NodeId, tape: &mut Tape) -> Result<Option<End>, Halt> {
        let (interpreter, body) = (self.interpreter, self.instance.body());
        let pauses = &interpreter.system.pauses;
        if self.stage == Stage::Atomic || !pauses.is_interaction(interpreter.owner(self.slot), body, at) {
            return Ok(None);
        }
        let stage = std::mem::replace(&mut self.stage, Stage::Interacted);
        let mut must_pause = stage == Stage::Interacted;
        if let Some(callee) = self.node(at).action.protected_callee() {
            let function = interpreter.slots(callee).start;
            // The call itself reports that it comes back to its own lock.
            if self.has_lock(function) {
                return Ok(None);
            }
            let world = self.world.ok_or(Halt::NeedsWorld)?;
            if pauses.is_on_call_cycle(callee) && self.closes_lock_cycle(world, function) {
                return Err(self.lock_cycle(at));
            }
            must_pause |= lock_holder(world, function).is_some_and(|holder| holder != self.actor())
                || stage == Stage::Begun && pauses.is_on_call_cycle(interpreter.owner(self.actor()));
        }
        if !must_pause {
            return Ok(None);
        }
        self.suspend(at, tape);
        Ok(Some(End::Rests))
    }

    /// Whether the holder of the lock of `function` waits, perhaps through others, for a lock that this step has.
    fn closes_lock_cycle(&self, world: &State, function: Slot) -> bool {
        let wanted_by_holder = |function: &Slot| {
            let holder = lock_holder(world, *function).filter(|holder| *holder != self.actor())?;
            self.interpreter.wanted_lock(holder, world.instances[holder].as_ref()?)
        };
        let chain = std::iter::successors(Some(function), wanted_by_holder);
        chain.take(self.interpreter.slot_count() + 1).any(|function| self.has_lock(function))
    }

    /// The error of the protected call at the node `at`, which can never get its lock.
    pub(super) fn lock_cycle(&self, at: NodeId) -> Halt {
        let (model, node) = (self.interpreter.model, self.node(at));
        let Action::Invoke { process, procedure, .. } = node.action else {
            return self.scope(node.place).fault(&if_ir::Fault::IllTyped);
        };
        let is_own = self.has_lock(self.interpreter.slots(process).start);
        let message = model.lock_cycle(self.interpreter.owner(self.slot), process, procedure, is_own);
        let place = model.processes[process].bodies[procedure].start.place;
        self.scope(place).halt(FindingKind::Deadlock, message)
    }

    /// Puts the calls under way aside, and leaves the instance whose step it is paused.
    fn suspend(&mut self, mut node: NodeId, tape: &mut Tape) {
        let (actor, mut calls) = (self.actor(), Vec::new());
        while let Some(Caller { slot: caller, callee, depth, is_protected }) = self.callers.pop() {
            let mut frames = self.instance.frames.split_off(depth);
            renumber(&mut frames, depth, 1);
            self.instance.split.paused_calls += 1;
            if is_protected {
                self.instance.split.lock_holder = Some(actor);
            }
            let call = frames[0].call;
            calls.push(Activation { slot: callee, frames, node, is_protected });
            node = call;
            self.switch_to(caller, None);
        }
        calls.reverse();
        let deferred = self.interpreter.system.deferred_events[self.interpreter.owner(actor).index()];
        self.instance.position = Position::Paused(node);
        self.instance.split.calls = calls;
        self.instance.split.events = tape.log.events & deferred;
        tape.log.events &= !deferred;
    }

    /// Takes up the transition that was paused at `node` of the instance's own body.
    pub(super) fn resume(&mut self, mut node: NodeId, tape: &mut Tape) -> Result<Next, Halt> {
        tape.log.events |= std::mem::take(&mut self.instance.split.events);
        let calls = std::mem::take(&mut self.instance.split.calls);
        for Activation { slot, mut frames, node: within, is_protected } in calls {
            let caller = self.slot;
            self.enter_callee(slot, self.node(node).place)?;
            let depth = self.instance.frames.len();
            self.callers.push(Caller { slot: caller, callee: slot, depth, is_protected });
            renumber(&mut frames, 1, depth);
            self.instance.frames.extend(frames);
            self.instance.split.paused_calls -= 1;
            if is_protected {
                self.instance.split.lock_holder = None;
            }
            node = within;
        }
        tape.record(self.node(node).place, || Recorded::Resume);
        Ok(Next::Node(node))
    }
}

/// Makes the IN/OUT parameters in `frames` follow them, when the first moves from position `old` to `new`.
/// Those that stand for variables of the process stay with frame 0.
fn renumber(frames: &mut [Frame], old: usize, new: usize) {
    let references = frames.iter_mut().flat_map(|frame| &mut frame.references);
    for (_, reference) in references.filter(|(_, reference)| reference.frame >= old) {
        reference.frame = reference.frame - old + new;
    }
}
