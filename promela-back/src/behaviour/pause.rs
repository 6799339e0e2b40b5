//! A transition that others may interrupt: where it pauses, how it goes on, and the locks of TASTE's functions.
//!
//! A step that pauses notes who is paused and who holds each lock, and the step that goes on takes that back. Within a
//! step, the calls around each statement tell which locks it has.

use std::rc::Rc;

use if_ir::{Action, AtomId, FindingKind, NodeId, ProcessId};

use super::{Frame, Location, Point};
use crate::cells::Region;
use crate::syntax::{FALSE, Stmt, TRUE, Term, ZERO};
use crate::writer::Writer;

/// A paused call of another function.
#[derive(Clone)]
pub struct Activation<'a> {
    pub process: ProcessId,
    pub frame: Rc<Frame<'a>>,
    /// The node that comes next, or that is the next call.
    pub node: NodeId,
    pub is_protected: bool,
}

#[derive(PartialEq)]
enum Change {
    Pause,
    Resume,
}

/// What stands for a function in the tables of locks, where 0 is none.
fn code(process: ProcessId) -> Term {
    Term::Int(i64::from(process.0) + 1)
}

impl Location<'_> {
    /// The function whose lock an instance that is paused here needs for its next action.
    fn wanted_lock(&self) -> Option<ProcessId> {
        let Point::Paused(own) = self.point else { return None };
        let (frame, node) = self.calls.last().map_or((&self.frame, own), |call| (&call.frame, call.node));
        frame.body.nodes[node].action.protected_callee()
    }
}

impl<'a> Writer<'a> {
    /// The set of the instance whose step it is.
    pub fn actor(&self) -> ProcessId {
        self.at.callers.first().map_or(self.own(), |caller| caller.process)
    }

    /// The functions whose locks the present step has.
    pub fn locks(&self) -> Vec<ProcessId> {
        let entered = self.at.callers.iter().filter(|caller| caller.is_protected).map(|caller| caller.callee);
        [self.actor()].into_iter().chain(entered).collect()
    }

    /// Whether the model must tell who holds the lock of `process`.
    fn has_lock(&self, process: ProcessId) -> bool {
        self.options.interleave && self.sets[process.index()].is_invoked
    }

    /// An entry of a table that has the [`code`] of a function for each function.
    fn lock_table(&mut self, name: &str, function: &Term) -> Term {
        let count = self.sets.len() as u32;
        self.helper(name, &Region::State, count, count.into()).at(function.minus(1))
    }

    /// The paused function that holds the lock of the one with the [`code`] `function`.
    fn lock_holder(&mut self, function: &Term) -> Term {
        self.lock_table("sdl__lock_holder", function)
    }

    /// The function for whose lock `function` is paused.
    fn awaited_lock(&mut self, function: &Term) -> Term {
        self.lock_table("sdl__awaited_lock", function)
    }

    fn is_free(&mut self, process: ProcessId) -> Term {
        if self.has_lock(process) { self.lock_holder(&code(process)).is(0) } else { TRUE }
    }

    /// Whether `process` is in the middle of a transition of its own.
    pub fn is_in_transition(&mut self, process: ProcessId) -> Term {
        if self.has_lock(process) { self.lock_holder(&code(process)).is(code(process)) } else { FALSE }
    }

    /// How many transitions are paused in an instance: its own, and those that have called it.
    fn pauses_in(&mut self, process: ProcessId, position: &Term) -> Term {
        self.member(process, "paused", self.sets.len() as i64, position)
    }

    /// Whether an instance is in the middle of a transition or of a call.
    pub fn is_paused(&mut self, process: ProcessId, position: &Term) -> Term {
        if self.options.interleave { self.pauses_in(process, position).is_not(0) } else { FALSE }
    }

    /// Whether no lock keeps the running instance at `location`.
    pub fn may_leave(&mut self, location: &Location) -> Term {
        match location.point {
            Point::Paused(_) => location.wanted_lock().map_or(TRUE, |function| self.is_free(function)),
            _ => self.is_free(self.own()),
        }
    }

    /// Ends the step before `node` where others may move first. Returns whether it may go on instead.
    pub fn may_go_on(&mut self, node: NodeId) -> bool {
        let (pauses, Some(frame)) = (&self.system.pauses, self.at.frame.clone()) else { return true };
        if !self.step.may_pause || frame.is_operator || !pauses.is_interaction(self.own(), frame.id, node) {
            return true;
        }
        let flag = self.register("has_interacted");
        let mut must_pause = self.step.has_interacted.replace(true).map_or(flag.clone(), Term::Bool);
        if let Some(callee) = frame.body.nodes[node].action.protected_callee() {
            // The call itself reports that it comes back to its own lock.
            if self.locks().contains(&callee) {
                return true;
            }
            if pauses.is_on_call_cycle(callee) {
                self.check_lock_chain(node, callee);
            }
            let shows_own_lock = !self.step.is_resumed && pauses.is_on_call_cycle(self.actor());
            must_pause = must_pause.or(self.is_free(callee).not()).or(shows_own_lock);
        }
        self.either(&must_pause, |w| w.pause(node), |w| w.set(&flag, true));
        !must_pause.is_true()
    }

    /// Fails if the holder of the lock of `callee` waits, perhaps through others, for a lock that this step has.
    fn check_lock_chain(&mut self, node: NodeId, callee: ProcessId) {
        let function = self.temporary(code(callee));
        let is_own = Term::any(self.locks().into_iter().map(|lock| function.is(code(lock))));
        let holder = self.lock_holder(&function);
        let awaited = self.awaited_lock(&holder);
        let goes_on = is_own.not().and(holder.is_not(0)).and(awaited.is_not(0));
        self.emit(Stmt::While(goes_on, vec![Stmt::Assign(function, awaited)]));
        self.check_lock(node, is_own.not());
    }

    /// The deadlock of the protected call at `node`, unless it `can_get` its lock in the end.
    pub fn check_lock(&mut self, node: NodeId, can_get: Term) {
        let Action::Invoke { process, procedure, .. } = *self.action(node) else { return };
        let (model, is_own) = (self.model, self.locks().contains(&process));
        let around =
            std::mem::replace(&mut self.at.place, model.processes[process].bodies[procedure].start.place);
        self.check(can_get, FindingKind::Deadlock, &model.lock_cycle(self.own(), process, procedure, is_own));
        self.at.place = around;
    }

    fn pause(&mut self, node: NodeId) {
        let Some(frame) = self.at.frame.clone() else { return };
        let (mut innermost, mut calls) = ((frame, node), Vec::new());
        for caller in self.at.callers.iter().rev() {
            let (frame, node) = std::mem::replace(&mut innermost, (caller.frame.clone(), caller.call));
            calls.push(Activation { process: caller.callee, frame, node, is_protected: caller.is_protected });
        }
        calls.reverse();
        let (frame, node) = innermost;
        self.as_actor(|w| {
            let at = w.location(&frame, Point::Paused(node), &calls);
            let location = w.sets[w.own().index()].locations[at].clone();
            w.note_pause(&location, Change::Pause);
            w.end_at(at);
        });
    }

    /// Notes for others that the running instance pauses at `location`, or resumes from there.
    fn note_pause(&mut self, location: &Location, change: Change) {
        let is_paused = change == Change::Pause;
        let (actor, me) = (self.own(), self.me());
        let or_none = |function| if is_paused { code(function) } else { ZERO };
        let calls = location.calls.iter().map(|call| (call.process, ZERO, call.is_protected));
        for (process, position, takes_lock) in calls.chain([(actor, me.clone(), true)]) {
            let count = self.pauses_in(process, &position);
            self.set(&count, count.plus(if is_paused { 1 } else { -1 }));
            if takes_lock && self.has_lock(process) {
                let holder = self.lock_holder(&code(process));
                self.set(&holder, or_none(actor));
            }
        }
        if let Some(function) = location.wanted_lock().filter(|it| self.system.pauses.is_on_call_cycle(*it)) {
            let awaited = self.awaited_lock(&code(actor));
            self.set(&awaited, or_none(function));
        }
        let deferred = self.system.deferred_events[actor.index()];
        for (atom, _) in AtomId::each(&self.system.properties.atoms) {
            if deferred >> atom.0 & 1 == 1 && self.is_probed(atom) {
                let (probe, held) =
                    (self.probe_flag(atom), self.member(actor, &format!("event{}", atom.0 + 1), 1, &me));
                let (from, to) = if is_paused { (probe, held) } else { (held, probe) };
                self.set(&to, &from);
                self.set(&from, false);
            }
        }
    }

    /// Writes the step that goes on from a pause at `node` of the instance's own body, or within the call there.
    pub fn resume(&mut self, location: &Location<'a>, node: NodeId) {
        self.note_pause(location, Change::Resume);
        self.run_within(node, &location.calls);
    }

    /// Finishes the `calls` that `node` of the running body has led to, and then that body and its callers.
    /// Returns whether the invoked procedure that they belong to may return.
    fn run_within(&mut self, node: NodeId, calls: &[Activation<'a>]) -> bool {
        let Some((call, deeper)) = calls.split_first() else { return self.run(node) };
        let Action::Invoke { next, .. } = *self.action(node) else { return false };
        if !self.as_callee(node, &call.frame, |w| w.run_within(call.node, deeper)) {
            return false;
        }
        self.arrive_at(node);
        self.take_results(node, &Frame::invoked_below(&call.frame));
        self.run(next)
    }
}
