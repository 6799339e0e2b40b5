//! Procedures that one instance runs for another, and starts that come first.

use std::rc::Rc;

use if_ir::{Action, Invocation, NodeId, ProcessId, StateId};

use super::{Frame, Point};
use crate::data::Num;
use crate::syntax::{FALSE, Stmt, TRUE, Term, ZERO};
use crate::writer::Writer;

/// An instance that waits for the procedure that it has invoked.
pub struct Caller<'a> {
    pub process: ProcessId,
    pid: Num,
    pub frame: Rc<Frame<'a>>,
    /// The invocation, in that frame.
    pub call: NodeId,
    pub callee: ProcessId,
    /// Whether it has taken the callee's lock.
    pub is_protected: bool,
    /// What [`StepContext`](super::Running) had for it.
    source: Option<(ProcessId, usize)>,
    key: String,
}

impl<'a> Writer<'a> {
    /// Writes out the procedure that the node `call` invokes, as its owner. Returns whether it may return.
    pub fn invoke(&mut self, call: NodeId) -> bool {
        let Action::Invoke { process, kind, .. } = *self.action(call) else { return false };
        match kind {
            Invocation::Protected if self.locks().contains(&process) => {
                self.check_lock(call, FALSE);
                false
            }
            Invocation::Inspection if self.options.interleave => {
                let viewed = self.model.viewed_by(process);
                let instances = self.positions().into_iter().filter(|(set, _)| viewed.contains(set));
                let is_any_paused = Term::any(instances.map(|(set, at)| self.is_paused(set, &at)));
                self.when(&is_any_paused.not(), |w| _ = w.run_invoked(call));
                true
            }
            _ => self.run_invoked(call),
        }
    }

    fn run_invoked(&mut self, call: NodeId) -> bool {
        let Action::Invoke { process, procedure, kind, .. } = *self.action(call) else { return false };
        let (top, callee) = (self.at.frame.clone(), &self.model.processes[process]);
        let body = &callee.bodies[procedure];
        let is_alive = self.is_alive(process, &ZERO);
        let message = format!("{} is called after it has stopped", callee.name);
        self.check(is_alive, if_ir::FindingKind::UndefinedValue, &message);
        // Its variables must differ from those of the frames that its owner already has.
        if self.own() != process {
            self.at.frame =
                self.at.callers.iter().rfind(|it| it.process == process).map(|it| it.frame.clone());
        }
        let frame = self.push(Frame::new(body, procedure), call);
        self.at.frame = top;
        let thread = (kind.is_call() && self.options.interleave).then(|| self.actor());
        let Some(frame) = frame.map(|frame| Rc::new(frame.invoked(thread))) else { return false };
        let name = format!("{} {}", callee.name, body.name);
        self.emit(Stmt::Comment(self.title(self.at.place, &format!("call {}", name.trim_end()))));
        self.for_both(|w| {
            let values: Vec<_> = w.action(call).expressions().into_iter().map(|it| w.detached(it)).collect();
            w.as_callee(call, &frame, |w| w.initialise(&frame, &values));
        });
        let (site, place) = (self.at.site, self.at.place);
        let returns = self.as_callee(call, &frame, |w| w.run_body(body.start.entry, None));
        (self.at.site, self.at.place) = (site, place);
        if returns {
            self.take_results(call, &frame);
        }
        returns
    }

    /// Copies the parameters out of `frame`, which the node `call` has invoked.
    pub fn take_results(&mut self, call: NodeId, frame: &Rc<Frame<'a>>) {
        let Action::Invoke { results, .. } = self.action(call) else { return };
        for (result, parameter) in results.iter().zip(&frame.body.parameters) {
            let Some(result) = *result else { continue };
            self.for_both(|w| {
                let val = w.as_callee(call, frame, |w| w.variable(if_ir::Var::Local(*parameter)));
                w.assign_to(result, &[], &val);
            });
        }
    }

    /// The PId that an output bears.
    pub fn sender_pid(&self) -> Num {
        let is_observer = |process| self.model.runtime.observers.contains(&process);
        let caller =
            self.at.callers.iter().rfind(|it| !is_observer(it.process)).filter(|_| is_observer(self.own()));
        caller.map_or_else(|| self.own_pid(), |it| it.pid.clone())
    }

    /// Moves the running instance, which has been invoked.
    pub fn enter(&mut self, state: StateId) {
        let process = self.own();
        let at = self.location(&Frame::main(&self.model.processes[process]), Point::Waiting(state), &[]);
        let number = self.sets[process.index()].locations[at].number.clone();
        let variable = self.state_of(process, &ZERO);
        // A function that is paused will go to the state that its own transition names.
        let is_paused = self.is_in_transition(process);
        self.when(&is_paused.not(), |w| w.set(&variable, number));
    }

    /// The states that others may move a process into.
    pub fn entered_states(&self, process: ProcessId) -> Vec<StateId> {
        let state = |it: &Action| if let Action::Enter { state, .. } = it { Some(*state) } else { None };
        self.model.processes[process].actions().filter_map(state).collect()
    }

    /// Whether the start transitions that must precede the present step have been taken.
    pub fn starts_are_over(&mut self) -> Term {
        let order = &self.model.runtime.start_order;
        let own = order.iter().position(|id| self.step.source == Some((*id, 0)));
        order[..own.unwrap_or(order.len())].last().map_or(TRUE, |&last| {
            let start = self.sets[last.index()].locations[0].number.clone();
            self.state_of(last, &ZERO).is_not(start)
        })
    }

    /// Runs `write` in `frame`, as the instance that the node `call` of the running body invokes.
    pub fn as_callee<T>(
        &mut self,
        call: NodeId,
        frame: &Rc<Frame<'a>>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Action::Invoke { process: callee, kind, .. } = *self.action(call) else { return write(self) };
        let Some(outer) = self.at.frame.clone() else { return write(self) };
        let (process, pid, is_protected) = (self.own(), self.own_pid(), kind == Invocation::Protected);
        // What the callee assigns is not for the caller to clear.
        let (source, key) = (self.step.source.replace((callee, 0)), std::mem::take(&mut self.step.key));
        self.at.callers.push(Caller { process, pid, frame: outer, call, callee, is_protected, source, key });
        self.at.frame = Some(frame.clone());
        let result = write(self);
        if let Some(Caller { frame, source, key, .. }) = self.at.callers.pop() {
            (self.at.frame, self.step.source, self.step.key) = (Some(frame), source, key);
        }
        result
    }

    /// Runs `write` as the instance whose step it is.
    pub fn as_actor(&mut self, write: impl FnOnce(&mut Self)) {
        let inner = (self.step.source, self.step.key.clone());
        if let Some(first) = self.at.callers.first() {
            (self.step.source, self.step.key) = (first.source, first.key.clone());
        }
        write(self);
        (self.step.source, self.step.key) = inner;
    }
}
