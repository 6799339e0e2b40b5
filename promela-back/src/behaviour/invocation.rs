//! Procedures that one instance runs for another, and starts that come first.

use std::rc::Rc;

use if_ir::{Action, BodyId, NodeId, ProcessId, StateId};

use super::{Frame, Position};
use crate::data::Num;
use crate::syntax::{Ex, Stmt, TRUE, ZERO};
use crate::writer::Writer;

/// An instance that waits for the procedure that it has invoked.
pub struct Caller<'a> {
    process: ProcessId,
    pid: Num,
    frame: Rc<Frame<'a>>,
}

impl Caller<'_> {
    /// How many frames it has.
    pub fn depth(&self) -> usize {
        self.frame.chain().count()
    }
}

impl Writer<'_> {
    /// Writes out the procedure that the node `call` invokes, as its owner. Returns whether it may return.
    pub fn invoke(&mut self, call: NodeId, process: ProcessId, id: BodyId) -> bool {
        let Some(top) = self.frame.clone() else { return false };
        let (body, caller) = (&self.sets[process.index()].process.bodies[id], self.own());
        let is_alive = self.is_alive(process, &ZERO);
        let message = format!("{} is called after it has stopped", self.sets[process.index()].process.name);
        self.check(is_alive, if_ir::FindingKind::UndefinedValue, &message);
        // Its variables must differ from those of the frames that its owner already has.
        if caller != process {
            self.frame = self.callers.iter().rfind(|it| it.process == process).map(|it| it.frame.clone());
        }
        let frame = self.push(body, id, false, call);
        self.frame = Some(top.clone());
        let Some(frame) = frame.map(Frame::invoked).map(Rc::new) else { return false };
        let name = format!("{} {}", self.sets[process.index()].process.name, body.name);
        self.emit(Stmt::Comment(format!("{}: call {}", self.source(self.place), name.trim_end())));
        self.for_both(|w| {
            let values = w.action(call).expressions().into_iter().map(|it| w.apart(it, true));
            let values: Vec<_> = body.parameters.iter().copied().zip(values).collect();
            w.as_callee(process, &frame, |w| w.initialise(&frame, &values));
        });
        let (site, place) = (self.site, self.place);
        let returns = self.as_callee(process, &frame, |w| w.run_body(body.start.entry, None));
        (self.site, self.place) = (site, place);
        let Action::Invoke { results, .. } = &top.body.nodes[call].action else { return false };
        for (result, parameter) in results.iter().zip(&body.parameters).filter(|_| returns) {
            let Some(result) = *result else { continue };
            self.for_both(|w| {
                let val = w.as_callee(process, &frame, |w| w.variable(if_ir::Var::Local(*parameter)));
                w.assign_to(result, &[], &val);
            });
        }
        returns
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
        self.set(&variable, number);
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
}

impl<'a> Writer<'a> {
    fn as_callee<T>(
        &mut self,
        process: ProcessId,
        frame: &Rc<Frame<'a>>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (caller, pid) = (self.own(), self.own_pid());
        let outer = self.frame.replace(frame.clone());
        self.callers.extend(outer.clone().map(|frame| Caller { process: caller, pid, frame }));
        // What the callee assigns is not for the caller to clear.
        let (source, key) = (self.step.source.replace((process, 0)), std::mem::take(&mut self.step.key));
        let result = write(self);
        self.callers.pop();
        (self.frame, self.step.source, self.step.key) = (outer, source, key);
        result
    }
}
