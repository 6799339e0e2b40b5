//! What the present steps of a unit read and write, for the partial-order reduction.

use smallvec::SmallVec;

use super::Expander;
use super::memo::{Finish, Op, Slice};
use super::queues::FIFO;
use crate::Actor;
use crate::store::{EMPTY, MessageId};

/// A unit with the id of its instance, and the signal that it would take now.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Selection {
    pub unit: usize,
    pub id: u32,
    pub message: Option<MessageId>,
}

/// The steps of a unit, apart from the environment's.
#[derive(Default)]
pub(crate) struct Footprint {
    /// Whether they stay the same whatever else arrives in its queue.
    pub is_stable: bool,
    /// How many there are, roughly, and how many the environment has for it unless its burst is used up.
    pub moves: usize,
    pub inputs: usize,
    /// The `sent` and `received` atoms that they make true, and those that the environment's do.
    pub events: u64,
    pub input_events: u64,
    /// The ids that its instance may have afterwards.
    pub instances: Vec<u32>,
    /// Each queue that they add to, and the most signals that one step adds.
    pub targets: SmallVec<[(usize, usize); 2]>,
    pub urgent: Vec<UrgentStep>,
}

/// A step that keeps the system from being quiet, and is not cut.
pub(crate) struct UrgentStep {
    pub cause: Cause,
    /// What it may send, each with the queue.
    pub sent: Vec<(usize, MessageId)>,
}

/// Why a step is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It takes the selected signal.
    Signal,
    /// A timer is due.
    Timer,
    /// The instance starts, goes on after a pause, or has a continuous signal.
    Nothing,
}

impl Expander<'_> {
    /// What `unit` selects in `vector`, and the id of its queue afterwards.
    #[inline]
    pub fn selected(&mut self, vector: &[u32], unit: usize) -> (Selection, u32) {
        let (id, port) = (self.components.instance_in(vector, unit), vector[self.components.of_queue(unit)]);
        let discipline = match id {
            EMPTY => (unit >= self.interpreter.slot_count()).then_some(FIFO),
            _ => self.memo.local(unit, id).discipline,
        };
        let taken = discipline.and_then(|it| self.queues.take(unit, port, it, &self.memo.disciplines));
        (Selection { unit, id, message: taken.map(|it| it.message) }, taken.map_or(port, |it| it.rest))
    }

    /// `None` if a step reads outside its unit, or stops.
    pub fn footprint(&mut self, selection: Selection) -> Option<Footprint> {
        let (Selection { unit, id, message }, slices) = (selection, self.memo.moves_of(selection));
        let mut footprint = Footprint { is_stable: message.is_some(), ..Footprint::default() };
        if id != EMPTY {
            let local = self.memo.local(unit, id);
            for position in local.inputs.range() {
                let input = self.memo.inputs[position];
                let moves = self.memo.input(unit, input.signal, input.is_unexpected);
                if moves == Slice::INTERPRETED {
                    return None;
                }
                footprint.inputs += moves.range().len();
                self.memo.moves[moves.range()].iter().for_each(|it| footprint.input_events |= it.events);
            }
            // Only a priority input can overtake the signal that is selected.
            let signal = message.map(|it| self.components.message(it).signal);
            let priority = local.discipline.map(|it| &self.memo.disciplines[it as usize].priority);
            footprint.is_stable =
                priority.is_none_or(|all| signal.is_some_and(|it| all.is_empty() || all.contains(&it)));
        }
        if slices.contains(&Slice::INTERPRETED) {
            return None;
        }
        for step in slices.into_iter().flat_map(|it| &self.memo.moves[it.range()]) {
            let mut sent = Vec::new();
            footprint.moves += 1;
            footprint.events |= step.events;
            if id != EMPTY && step.end == Finish::Rests {
                footprint.instances.push(step.instance);
            }
            for op in &self.memo.ops[step.effects.range()] {
                let Op::Send(addresses, _) = op else { continue };
                let addresses = self.memo.addresses[addresses.range()].iter();
                sent.extend(addresses.filter_map(|to| Some((to.queue? as usize, to.message))));
            }
            for &(queue, _) in &sent {
                let count = sent.iter().filter(|(other, _)| *other == queue).count();
                match footprint.targets.iter_mut().find(|(known, _)| *known == queue) {
                    Some((_, most)) => *most = count.max(*most),
                    None => footprint.targets.push((queue, count)),
                }
            }
            let cause = match (step.end, step.actor) {
                (Finish::Stops | Finish::Retires, _) => return None,
                (Finish::Cut(_), _) | (_, Actor::Spontaneous(_)) => continue,
                (_, Actor::Timer(..)) if !self.interpreter.counts_time() => continue,
                (_, Actor::Timer(..)) => Cause::Timer,
                _ if message.is_some() => Cause::Signal,
                _ => Cause::Nothing,
            };
            footprint.urgent.push(UrgentStep { cause, sent });
        }
        Some(footprint)
    }
}
