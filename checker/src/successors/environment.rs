//! The steps of the environment, and the count of its burst.

use if_ir::SignalId;

use super::expand::Enabled;
use super::{Expander, Successors, Units, is_among};
use crate::store::{Components, EMPTY, Update};
use crate::{Actor, Burst, Globals, Slot};

/// An input is polite if the instance expects it, and no other of its name waits in the port.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Polite,
    Impolite,
}

impl Expander<'_> {
    /// Adds the steps of the environment and of time to those of the system.
    pub(super) fn expand_open(&mut self, source: &[u32], only: Option<Units>, out: &mut Successors) {
        let interpreter = self.interpreter;
        let stored = self.components.globals(source[self.components.of_globals()]).burst;
        let burst = if out.is_quiet { Burst::default() } else { stored };
        let own_edges = out.edges.len();
        if interpreter.may_send(burst) {
            self.send(source, only, Manner::Polite, out);
        }
        self.pass_time(source, out);
        let first_impolite = out.edges.len();
        if interpreter.may_be_impolite(burst) && !out.is_dead_end() {
            self.send(source, only, Manner::Impolite, out);
        }
        if burst == stored && out.edges.len() == own_edges {
            return;
        }
        for position in 0..out.edges.len() {
            let after = match out.edges[position].actor {
                Actor::Environment(..) if interpreter.sends_in_bursts() => {
                    burst.with(position >= first_impolite)
                }
                Actor::Time => Burst::default(),
                _ => burst,
            };
            self.set_burst(source, position, after, out);
        }
    }

    /// Adds the inputs that the environment can send in this `manner`.
    fn send(&mut self, source: &[u32], only: Option<Units>, manner: Manner, out: &mut Successors) {
        let interpreter = self.interpreter;
        for slot in (0..interpreter.slot_count()).filter(|slot| is_among(only, *slot)) {
            let at = Components::of_instance(slot);
            if source[at] == EMPTY {
                continue;
            }
            for position in self.memo.local(slot, source[at]).inputs.range() {
                let Input { signal, is_offered, is_unexpected } = self.memo.inputs[position];
                if (manner == Manner::Polite) == (is_offered && !self.waits(source, slot, signal)) {
                    let moves = self.memo.input(slot, signal, is_unexpected);
                    let enabled = Enabled { moves, optional: true, taken: None };
                    self.add_steps(source, Actor::Environment(slot, signal), enabled, out);
                }
            }
        }
    }

    /// Whether the environment holds `signal` back, because another of that name is in the port.
    fn waits(&self, source: &[u32], slot: Slot, signal: SignalId) -> bool {
        self.interpreter.sends_in_bursts()
            && self.queues.holds_input(slot, source[self.components.of_queue(slot)], signal)
    }

    /// Gives the target of the edge at `position` this burst.
    fn set_burst(&mut self, source: &[u32], position: usize, burst: Burst, out: &mut Successors) {
        let (at, edge) = (self.components.of_globals(), &mut out.edges[position]);
        let changes = edge.changes.start as usize..edge.changes.end as usize;
        let id = Update::id_after(source, &out.changes[changes.clone()], at);
        let with_burst =
            || self.components.globals_id(&Globals { burst, ..self.components.globals(id).clone() });
        let new = *self.bursts.entry((id, burst)).or_insert_with(with_burst);
        if new != id {
            let start = out.changes.len() as u32;
            out.changes.extend_from_within(changes);
            out.changes.push(Update::new(at, new));
            edge.changes = start..out.changes.len() as u32;
        }
    }
}

/// A signal that the environment has for an instance.
#[derive(Clone, Copy)]
pub(super) struct Input {
    pub signal: SignalId,
    /// Whether sending it is polite, unless another of its name waits.
    pub is_offered: bool,
    /// Whether it is marked as unexpected.
    pub is_unexpected: bool,
}
