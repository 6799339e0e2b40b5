//! Follows one instance through a terminal component. Under symmetry, each step may move it to another slot.
//!
//! Every signal of one name is taken in order of arrival, whatever saves, conditions and priorities do. So a signal
//! can still be taken if some step of the component takes one of its name.

use std::collections::{BTreeSet, VecDeque};

use common::Stop;
use if_ir::SignalId;
use rustc_hash::FxHashSet;

use super::graph::{Graph, Node};
use super::scc::Component;
use super::state_graph::{FIRST_SLOT, StateGraph};
use super::stuck::{Activity, transition_of};
use crate::store::{Components, EMPTY};
use crate::{Actor, Position, Slot};

impl<'a> StateGraph<'a> {
    /// What the instance does in `component`, in whose first member it has `slot`.
    pub fn activity(&mut self, component: &Component, slot: Slot) -> Result<Activity<'a>, Stop> {
        let (interpreter, first) = (self.space.interpreter, component.members[0]);
        let is_sorted = self.space.symmetry.is_some_and(|it| it.is_member(slot));
        self.space.load(first);
        if self.space.source[Components::of_instance(slot)] == EMPTY {
            return Ok(Activity::Free);
        }
        if !is_sorted && component.marks.has(FIRST_SLOT + slot) {
            return Ok(Activity::Idle);
        }
        let (mut is_idle, mut signals) = (is_sorted, self.port(slot).collect::<BTreeSet<_>>());
        let (mut states, mut known) = (BTreeSet::new(), FxHashSet::default());
        let mut seen: FxHashSet<(Node, Slot)> = [(first, slot)].into_iter().collect();
        let (mut todo, mut edges) = (VecDeque::from([(first, slot)]), Vec::new());
        while let Some((node, slot)) = todo.pop_front() {
            if !is_idle && signals.is_empty() {
                return Ok(Activity::Free);
            }
            self.edges(node, &mut edges)?;
            let id = self.space.source[Components::of_instance(slot)];
            if known.insert((slot, id)) {
                let Some(instance) = self.space.components.instance(slot, id) else {
                    return Ok(Activity::Free);
                };
                if let Position::Waiting(state) = instance.position {
                    let table = &interpreter.process(slot).bodies[instance.body()].states[state];
                    if interpreter.system.is_end_state(interpreter.owner(slot), table) {
                        return Ok(Activity::Free);
                    }
                    states.insert((table.place, &table.name[..]));
                }
            }
            signals.retain(|signal| self.port(slot).any(|it| it == *signal));
            for edge in &edges {
                let step = &self.space.successors.edges[edge.position as usize];
                let log = self.space.expander.log(step);
                is_idle &= transition_of(step.actor, log) != Some(slot);
                signals.retain(|signal| step.actor != Actor::Instance(slot) || log.taken != Some(*signal));
                let slot = if is_sorted { self.space.image(edge.position, slot) } else { slot };
                if seen.insert((edge.target, slot)) {
                    todo.push_back((edge.target, slot));
                }
            }
        }
        let waits = if signals.is_empty() { Activity::Free } else { Activity::Holds { signals, states } };
        Ok(if is_idle { Activity::Idle } else { waits })
    }

    /// The names of the signals in a port of the state that was last loaded.
    fn port(&self, slot: Slot) -> impl Iterator<Item = SignalId> {
        let components = self.space.components;
        let messages = components.queue(slot, self.space.source[components.of_queue(slot)]);
        messages.iter().map(|message| components.message(*message).signal)
    }
}
