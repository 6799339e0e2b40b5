//! Maps a path among representatives back to a run of real instances.

use if_ir::{Pid, Value};

use super::{Sorter, Symmetry};
use crate::state::Scalars;
use crate::{Actor, Slot, State, Step};

/// A real run, beside a path whose instances are sorted after each step.
pub(crate) struct Follower<'a> {
    symmetry: &'a Symmetry<'a>,
    real: State,
    /// By unit of the path: the real one.
    units: Vec<usize>,
}

impl<'a> Follower<'a> {
    pub fn new(symmetry: &'a Symmetry<'a>) -> Self {
        let interpreter = symmetry.interpreter;
        Self { symmetry, real: interpreter.initial(), units: (0..interpreter.unit_count()).collect() }
    }

    /// The real step that does what a step of the path does, before its `target` is sorted.
    pub fn follow(&mut self, actor: Actor, events: u64, target: State) -> Option<Step> {
        self.align_free_slots();
        let (units, interpreter) = (&self.units, self.symmetry.interpreter);
        let actor = match actor {
            Actor::Instance(slot) => Actor::Instance(units[slot]),
            Actor::Spontaneous(slot) => Actor::Spontaneous(units[slot]),
            Actor::Timer(slot, signal) => Actor::Timer(units[slot], signal),
            Actor::Environment(slot, signal) => Actor::Environment(units[slot], signal),
            Actor::Channel(_) | Actor::Time => actor,
        };
        let mut wanted = target.clone();
        target.instances.into_iter().zip(units).for_each(|(it, unit)| wanted.instances[*unit] = it);
        target.queues.into_iter().zip(units).for_each(|(it, unit)| wanted.queues[*unit] = it);
        wanted.replace_scalars(&mut |value| {
            if let Value::Pid(pid) = value {
                Some(Value::Pid(self.symmetry.image(units, *pid)))
            } else {
                None
            }
        });
        let mut steps = interpreter.moves(&self.real).steps;
        steps.retain(|step| step.id.actor == actor && step.log.events == events);
        // Stale PIds are numbered in the order of the slots. Sorted sets of them may defeat the first try.
        let find = |are_distinct| {
            let wanted = Some(renumbered(wanted.clone(), are_distinct));
            steps.iter().position(|step| step.target.clone().map(|it| renumbered(it, are_distinct)) == wanted)
        };
        let step = steps.swap_remove(find(true).or_else(|| find(false))?);
        self.real = step.target.clone()?;
        Some(step)
    }

    /// Notes where `sorter` has just put each instance of the path.
    pub fn sorted(&mut self, sorter: &Sorter) {
        let old = self.units.clone();
        sorter.images.iter().zip(old).for_each(|(image, real)| self.units[*image] = real);
    }

    /// CREATE takes the first free slot, so the free slots must correspond in order. No PId names one.
    fn align_free_slots(&mut self) {
        let interpreter = self.symmetry.interpreter;
        for class in &self.symmetry.classes {
            if interpreter.system.sets[interpreter.owner(class[0]).index()].created {
                let is_free = |slot: &Slot| self.real.instances[*slot].is_none();
                let own: Vec<Slot> =
                    class.iter().copied().filter(|slot| is_free(&self.units[*slot])).collect();
                own.into_iter()
                    .zip(class.iter().copied().filter(is_free))
                    .for_each(|(own, real)| self.units[own] = real);
            }
        }
    }
}

/// `state` with its stale PIds numbered as they occur, or all alike.
fn renumbered(mut state: State, are_distinct: bool) -> State {
    let mut seen = Vec::new();
    state.replace_scalars(&mut |value| {
        let Value::Pid(pid @ Pid::Stale(_)) = value else { return None };
        if are_distinct && !seen.contains(pid) {
            seen.push(*pid);
        }
        Some(Value::Pid(Pid::Stale(seen.iter().position(|it| it == pid).unwrap_or(0) as u32)))
    });
    state
}
