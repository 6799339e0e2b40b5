//! What the present steps of a unit read and write, for the partial-order reduction.

use smallvec::SmallVec;

use super::Expander;
use super::memo::{Finish, Op, Span};
use super::queues::FIFO;
use crate::Actor;
use crate::store::{Components, EMPTY, MessageId};

/// The steps of a unit, apart from the environment's.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    /// Whether they stay the same whatever else arrives in its queue.
    pub is_firm: bool,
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
    /// Of each step that keeps the system from being quiet and is not cut: what prompts it, and what it may send.
    pub eager: Vec<(Cause, Vec<(usize, MessageId)>)>,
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
    /// The id of the instance of `unit`, and the signal that it would take now with the queue that this leaves.
    #[inline]
    pub fn selected(&mut self, vector: &[u32], unit: usize) -> (u32, Option<(MessageId, u32)>) {
        let (mut id, mut discipline) = (EMPTY, Some(FIFO));
        if unit < self.interpreter.slot_count() {
            id = vector[Components::of_instance(unit)];
            discipline = (id != EMPTY)
                .then(|| self.memo.local(unit, id))
                .and_then(|it| self.memo.locals[it].discipline);
        }
        let port = vector[self.components.of_queue(unit)];
        (id, discipline.and_then(|it| self.queues.take(unit, port, it, &self.memo.disciplines)))
    }

    /// The footprint of an instance that has selected `letter`. `None` if a step reads outside its unit, or stops.
    pub fn footprint(&mut self, unit: usize, (id, letter): (u32, Option<MessageId>)) -> Option<Footprint> {
        let spans = self.memo.moves_of(unit, id, letter);
        let mut footprint = Footprint { is_firm: letter.is_some(), ..Footprint::default() };
        if id != EMPTY {
            let known = self.memo.local(unit, id);
            let local = self.memo.locals[known];
            for position in local.inputs.range() {
                let input = self.memo.inputs[position];
                let inputs = Some(self.memo.input(unit, input.signal, input.is_unexpected))
                    .filter(|it| *it != Span::INTERPRETED)?;
                footprint.inputs += inputs.range().len();
                self.memo.moves[inputs.range()].iter().for_each(|it| footprint.input_events |= it.events);
            }
            footprint.is_firm = local.discipline.is_none_or(|it| {
                let priority = &self.memo.disciplines[it as usize].priority;
                letter.is_some_and(|it| {
                    priority.is_empty() || priority.contains(&self.components.message(it).signal)
                })
            });
        }
        if spans.contains(&Span::INTERPRETED) {
            return None;
        }
        for it in spans.into_iter().flat_map(|span| &self.memo.moves[span.range()]) {
            let mut sent = Vec::new();
            footprint.moves += 1;
            footprint.events |= it.events;
            footprint.instances.extend((id != EMPTY && it.end == Finish::Rests).then_some(it.instance));
            for post in &self.memo.ops[it.effects.range()] {
                let Op::Send(addresses, _) = post else { continue };
                let addresses = self.memo.addresses[addresses.range()].iter();
                sent.extend(addresses.filter_map(|to| Some((to.queue? as usize, to.letter))));
            }
            for &(queue, _) in &sent {
                let count = sent.iter().filter(|other| other.0 == queue).count();
                match footprint.targets.iter_mut().find(|known| known.0 == queue) {
                    Some(known) => known.1 = known.1.max(count),
                    None => footprint.targets.push((queue, count)),
                }
            }
            let cause = match (it.end, it.actor) {
                (Finish::Stops | Finish::Retires, _) => return None,
                (Finish::Cut(_), _) | (_, Actor::Spontaneous(_)) => continue,
                (_, Actor::Timer(..)) if !self.interpreter.counts_time() => continue,
                (_, Actor::Timer(..)) => Cause::Timer,
                _ if letter.is_some() => Cause::Signal,
                _ => Cause::Nothing,
            };
            footprint.eager.push((cause, sent));
        }
        Some(footprint)
    }

    /// The atoms about single instances that this one makes true, and those that raise an error on it.
    pub fn own_atoms(&mut self, slot: usize, id: u32) -> (u64, u64) {
        if id == EMPTY {
            return (0, 0);
        }
        let known = self.memo.local(slot, id);
        (self.memo.traits[known].true_atoms, self.memo.traits[known].error_atoms)
    }
}
