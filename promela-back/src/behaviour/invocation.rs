//! Procedures that one instance runs for another, and starts that come first.

use std::rc::Rc;

use if_ir::{Action, Invocation, NodeId, ProcessId, StateId};

use super::{Frame, Position};
use crate::data::Num;
use crate::syntax::{Ex, FALSE, Stmt, TRUE, ZERO};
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
    /// What [`Running`](super::Running) had for it.
    source: Option<(ProcessId, usize)>,
    key: String,
}

impl Caller<'_> {
    /// How many frames it has.
    pub fn depth(&self) -> usize {
        self.frame.chain().count()
    }
}

impl<'a> Writer<'a> {
    /// Writes out the procedure that the node `call` invokes, as its owner. Returns whether it may return.
    pub fn invoke(&mut self, call: NodeId) -> bool {
        match *self.action(call) {
            Action::Invoke { process, kind: Invocation::Protected, .. }
                if self.locks().contains(&process) =>
            {
                self.check_lock(call, FALSE, true);
                false
            }
            Action::Invoke { process, kind: Invocation::Inspection, .. }
                if self.system.options.interleave =>
            {
                let viewed = self.system.model.viewed_by(process);
                let instances = self.positions().into_iter().filter(|(set, _)| viewed.contains(set));
                let is_any_paused = Ex::any(instances.map(|(set, at)| self.is_paused(set, &at)));
                self.when(&is_any_paused.not(), |w| _ = w.run_invoked(call));
                true
            }
            _ => self.run_invoked(call),
        }
    }

    fn run_invoked(&mut self, call: NodeId) -> bool {
        let (Some(top), &Action::Invoke { process, procedure: id, kind, .. }) =
            (self.frame.clone(), self.action(call))
        else {
            return false;
        };
        let (body, caller) = (&self.sets[process.index()].process.bodies[id], self.own());
        let is_alive = self.is_alive(process, &ZERO);
        let message = format!("{} is called after it has stopped", self.sets[process.index()].process.name);
        self.check(is_alive, if_ir::FindingKind::UndefinedValue, &message);
        // Its variables must differ from those of the frames that its owner already has.
        if caller != process {
            self.frame = self.callers.iter().rfind(|it| it.process == process).map(|it| it.frame.clone());
        }
        let frame = self.push(body, id, false, call);
        self.frame = Some(top);
        let thread = (kind.is_call() && self.system.options.interleave).then(|| self.actor());
        let Some(frame) = frame.map(|frame| Rc::new(frame.invoked(thread))) else { return false };
        let name = format!("{} {}", self.sets[process.index()].process.name, body.name);
        self.emit(Stmt::Comment(format!("{}: call {}", self.source(self.place), name.trim_end())));
        self.for_both(|w| {
            let values = w.action(call).expressions().into_iter().map(|it| w.apart(it, true));
            let values: Vec<_> = body.parameters.iter().copied().zip(values).collect();
            w.as_callee(call, &frame, |w| w.initialise(&frame, &values));
        });
        let (site, place) = (self.site, self.place);
        let returns = self.as_callee(call, &frame, |w| w.run_body(body.start.entry, None));
        (self.site, self.place) = (site, place);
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
        let is_observer = |process| self.system.model.runtime.observers.contains(&process);
        let caller =
            self.callers.iter().rfind(|it| !is_observer(it.process)).filter(|_| is_observer(self.own()));
        caller.map_or_else(|| self.own_pid(), |it| it.pid.clone())
    }

    /// Moves the running instance, which has been invoked.
    pub fn enter(&mut self, state: StateId) {
        let process = self.own();
        let at = self.location(
            process,
            &Frame::main(self.sets[process.index()].process),
            Position::Waiting(state),
        );
        let (variable, number) =
            (self.state_of(process, &ZERO), self.sets[process.index()].locations[at].number.clone());
        // A function that is paused will go to the state that its own transition names.
        let is_paused = self.is_in_transition(process);
        self.when(&is_paused.not(), |w| w.set(&variable, number));
    }

    /// The states that others may move a process into.
    pub fn entered_states(&self, process: ProcessId) -> Vec<StateId> {
        let nodes = self.sets[process.index()].process.bodies.iter().flat_map(|body| &body.nodes);
        nodes
            .filter_map(|it| if let Action::Enter { state, .. } = it.action { Some(state) } else { None })
            .collect()
    }

    /// Whether the starts are over that come before the present step.
    pub fn is_in_turn(&mut self) -> Ex {
        let order = &self.system.model.runtime.start_order;
        let own =
            self.step.source.filter(|it| it.1 == 0).and_then(|it| order.iter().position(|id| *id == it.0));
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
        let (Some(outer), &Action::Invoke { process: callee, kind, .. }) =
            (self.frame.clone(), self.action(call))
        else {
            return write(self);
        };
        let (process, pid, is_protected) = (self.own(), self.own_pid(), kind == Invocation::Protected);
        // What the callee assigns is not for the caller to clear.
        let (source, key) = (self.step.source.replace((callee, 0)), std::mem::take(&mut self.step.key));
        self.callers.push(Caller { process, pid, frame: outer, call, callee, is_protected, source, key });
        self.frame = Some(frame.clone());
        let result = write(self);
        if let Some(Caller { frame, source, key, .. }) = self.callers.pop() {
            (self.frame, self.step.source, self.step.key) = (Some(frame), source, key);
        }
        result
    }

    /// Runs `write` as the instance whose step it is.
    pub fn as_actor(&mut self, write: impl FnOnce(&mut Self)) {
        let inner = (self.step.source, self.step.key.clone());
        if let Some(first) = self.callers.first() {
            (self.step.source, self.step.key) = (first.source, first.key.clone());
        }
        write(self);
        (self.step.source, self.step.key) = inner;
    }
}
