//! From a path of a search back to the interpreter's steps. Under symmetry the path leads through representatives,
//! and is mapped to a run of real instances.

use if_ir::{Pid, Value};

use super::{Sorter, Symmetry};
use crate::state::Scalars;
use crate::store::Components;
use crate::successors::{Edge, Expander, Successors};
use crate::{Actor, Interpreter, Slot, State, Step};

/// A real run beside a path, both from the first state.
pub(crate) struct Replay<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
    sorter: Option<Sorter<'a>>,
    /// Where the path has come to, and where the run has.
    pub vector: Vec<u32>,
    real: State,
    /// By unit of the path: the real one.
    units: Vec<usize>,
}

impl<'a> Replay<'a> {
    pub fn new(expander: &Expander<'a>, symmetry: Option<&'a Symmetry>) -> Self {
        let Expander { interpreter, components, .. } = *expander;
        let (real, units) = (interpreter.initial(), (0..interpreter.unit_count()).collect());
        let sorter = symmetry.map(|it| Sorter::new(it, components));
        Self { interpreter, components, sorter, vector: components.ids(&real), real, units }
    }

    /// Follows an edge of [`Self::vector`], and returns the real step that does the same.
    pub fn take(&mut self, successors: &Successors, edge: &Edge) -> Option<Step> {
        successors.apply(edge, &mut self.vector);
        let mut target = self.components.state(&self.vector);
        if let Some(symmetry) = self.sorter.as_ref().map(|it| it.symmetry) {
            self.align_free_slots(symmetry);
            target = self.real_state(symmetry, target);
        }
        let actor = match edge.actor {
            Actor::Instance(slot) => Actor::Instance(self.units[slot]),
            Actor::Spontaneous(slot) => Actor::Spontaneous(self.units[slot]),
            Actor::Timer(slot, signal) => Actor::Timer(self.units[slot], signal),
            Actor::Environment(slot, signal) => Actor::Environment(self.units[slot], signal),
            Actor::Channel(_) | Actor::Time => edge.actor,
        };
        let mut steps = self.interpreter.moves(&self.real).steps;
        steps.retain(|step| step.id.actor == actor && step.log.events == edge.events);
        let find = |normal: fn(State) -> State| {
            let wanted = Some(normal(target.clone()));
            steps.iter().position(|step| step.target.clone().map(normal) == wanted)
        };
        // Stale PIds are numbered in the order of the slots. Sorted sets of them may defeat even a new numbering.
        let at =
            if self.sorter.is_some() { find(renumbered).or_else(|| find(blurred)) } else { find(|it| it) };
        let step = steps.swap_remove(at?);
        self.real = step.target.clone()?;
        Some(step)
    }

    /// Goes on from the representative of [`Self::vector`], as the search did.
    pub fn sort(&mut self) {
        if let Some(sorter) = &mut self.sorter {
            sorter.sort(&mut self.vector);
            let old = self.units.clone();
            sorter.images.iter().zip(old).for_each(|(image, real)| self.units[*image] = real);
        }
    }

    /// The real state that a `state` of the path stands for.
    fn real_state(&self, symmetry: &Symmetry, state: State) -> State {
        let mut real = state.clone();
        state.instances.into_iter().zip(&self.units).for_each(|(it, unit)| real.instances[*unit] = it);
        state.queues.into_iter().zip(&self.units).for_each(|(it, unit)| real.queues[*unit] = it);
        real.replace_scalars(&mut |value| match value {
            Value::Pid(pid) => Some(Value::Pid(symmetry.image(&self.units, *pid))),
            _ => None,
        });
        real
    }

    /// CREATE takes the first free slot, so the free slots must correspond in order. No PId names one.
    fn align_free_slots(&mut self, symmetry: &Symmetry) {
        let is_free = |slot: &Slot| self.real.instances[*slot].is_none();
        for class in symmetry.classes.iter().filter(|it| super::is_created(self.interpreter, it[0])) {
            let own: Vec<Slot> = class.iter().copied().filter(|slot| is_free(&self.units[*slot])).collect();
            let real = class.iter().copied().filter(is_free);
            own.into_iter().zip(real).for_each(|(own, real)| self.units[own] = real);
        }
    }
}

/// `state` with its stale PIds numbered as they occur.
fn renumbered(mut state: State) -> State {
    let mut seen = crate::store::Numbered::default();
    state.replace_scalars(&mut |value| {
        let Value::Pid(Pid::Stale(old)) = value else { return None };
        let (new, _) = seen.insert_full(*old);
        Some(Value::Pid(Pid::Stale(new as u32)))
    });
    state
}

/// `state` with all stale PIds alike.
fn blurred(mut state: State) -> State {
    let first = || Value::Pid(Pid::Stale(0));
    state.replace_scalars(&mut |value| matches!(value, Value::Pid(Pid::Stale(_))).then(first));
    state
}
