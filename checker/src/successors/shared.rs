//! Steps that read or change more than ports outside their instance: CREATE, VIEW, invocations, and a STOP
//! that leaves stale PIds.

use std::collections::BTreeSet;

use if_ir::{Action, ExprKind, Pid, ProcessId};
use smallvec::SmallVec;

use super::Expander;
use super::memo::{Slice, Stimulus, View};
use crate::store::{Components, EMPTY};
use crate::{Interpreter, Slot};

/// The other instances that the steps of a set may read.
#[derive(Default)]
pub(super) struct Reach {
    /// Of these slots, only whether they are free.
    free: Vec<Slot>,
    whole: Vec<Slot>,
}

impl Reach {
    /// By set.
    pub fn of_all(interpreter: &Interpreter) -> Vec<Self> {
        ProcessId::each(&interpreter.model.processes).map(|(id, _)| Self::of(interpreter, id)).collect()
    }

    fn of(interpreter: &Interpreter, process: ProcessId) -> Self {
        let (mut created, mut read) = (BTreeSet::new(), BTreeSet::new());
        let (mut running, mut todo) = (BTreeSet::from([process]), vec![process]);
        while let Some(next) = todo.pop() {
            for body in &interpreter.model.processes[next].bodies {
                for node in &body.nodes {
                    match node.action {
                        Action::Create { process, .. } => _ = created.insert(process),
                        // The callee's code runs in this step, too.
                        Action::Invoke { process, .. } => {
                            read.insert(process);
                            if running.insert(process) {
                                todo.push(process);
                            }
                        }
                        _ => {}
                    }
                }
                for part in body.expressions().flat_map(|(_, expr)| expr.walk()) {
                    if let ExprKind::View(set, _) = part.kind {
                        read.insert(set);
                    }
                }
            }
        }
        // A call that must wait for a lock looks at what its holder waits for, and that may be anybody.
        if read.iter().any(|callee| interpreter.system.pauses.is_on_call_cycle(*callee)) {
            read.extend(ProcessId::each(&interpreter.model.processes).map(|(id, _)| id));
        }
        let slots = |sets: BTreeSet<_>| sets.into_iter().flat_map(|set| interpreter.slots(set)).collect();
        Self { free: slots(created), whole: slots(read) }
    }
}

impl Expander<'_> {
    /// `moves`, which follow `stimulus`; or if they depend on other instances, those that do so in `source`.
    #[inline]
    pub(super) fn in_world(&mut self, source: &[u32], slot: Slot, stimulus: Stimulus, moves: Slice) -> Slice {
        if moves == Slice::INTERPRETED { self.look_outside(source, slot, stimulus) } else { moves }
    }

    #[inline(never)]
    fn look_outside(&mut self, source: &[u32], slot: Slot, stimulus: Stimulus) -> Slice {
        let (interpreter, components) = (self.interpreter, self.components);
        let reach = &self.reaches.get_or_init(|| Reach::of_all(interpreter))[interpreter.owner(slot).index()];
        let id = |slot: &Slot| source[Components::of_instance(*slot)];
        let bits = |slots: &[Slot]| slots.iter().fold(0, |bits, it| bits << 1 | u32::from(id(it) == EMPTY));
        let others = reach.whole.iter().map(id).chain(reach.free.chunks(u32::BITS as usize).map(bits));
        let view = View { stimulus, ids: [id(&slot)].into_iter().chain(others).collect() };
        self.memo.in_world(slot, view, || self.whole.get_or_insert_with(|| components.state(source)))
    }

    /// Adds to the changes so far what [`Interpreter::retire`] does to the PIds, for a slot that they have emptied.
    #[inline(never)]
    pub(super) fn retire(&mut self, source: &[u32], slot: Slot) {
        let (interpreter, components) = (self.interpreter, self.components);
        let instances = (0..interpreter.slot_count()).map(Components::of_instance);
        let positions = instances.chain((0..interpreter.unit_count()).map(|it| components.of_queue(it)));
        let parts: SmallVec<[_; 32]> = positions.map(|at| (at, self.current(source, at))).collect();
        let (own, mut stale) = (interpreter.pid(slot), SmallVec::<[Pid; 4]>::new());
        for &(at, id) in &parts {
            for pid in self.renamer.mentions(at, id) {
                if (*pid == own || matches!(pid, Pid::Stale(_))) && !stale.contains(pid) {
                    stale.push(*pid);
                }
            }
        }
        let rename = |pid| stale.iter().position(|it| *it == pid).map_or(pid, |at| Pid::Stale(at as u32));
        for (at, id) in parts.into_iter().filter(|_| !stale.is_empty()) {
            let new = self.renamer.rename(at, id, at, rename);
            if new != id {
                self.change(at, new);
            }
        }
    }
}
