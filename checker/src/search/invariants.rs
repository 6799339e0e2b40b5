//! Evaluates invariants and goals in the states that a thread expands.

use if_ir::{AtomId, Property};

use super::observations::{Observations, Origin, WitnessEnd, state_properties};
use super::worker::Shared;
use crate::Interpreter;
use crate::reduction::without_events;
use crate::store::{Components, Layout};
use crate::successors::{Expander, Successors};

/// The size of [`StateChecker::judged`], in bits.
const CACHE_BITS: u32 = 12;

pub(super) struct StateChecker<'a> {
    shared: &'a Shared<'a>,
    properties: Vec<(usize, &'a Property, bool)>,
    /// Those that speak of a step, by position, and whether a step without such an event can decide them.
    /// If not, they say after it what they say of the first state.
    of_steps: Vec<(usize, &'a Property, bool)>,
    target: Vec<u32>,
    /// The bits of a word that the properties without `sent` and `received` depend on.
    mask: u64,
    /// Some values of those bits for which there is nothing more to tell.
    judged: Vec<u64>,
}

impl<'a> StateChecker<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let properties = state_properties(shared.interpreter.system());
        let all = &shared.interpreter.system().properties;
        let of_steps = properties.iter().filter(|it| it.2);
        let of_steps =
            of_steps.map(|&(at, it, _)| (at, it, without_events(all, &it.formula).is_none())).collect();
        Self { shared, properties, of_steps, target: Vec::new(), mask: 0, judged: Vec::new() }
    }

    /// Returns the atoms that make a step worth a look; `None` if every step is.
    pub fn adopt(&mut self, layout: &Layout) -> Option<u64> {
        let (interpreter, mut events) = (self.shared.interpreter, 0);
        let all = &interpreter.system().properties;
        self.mask = if interpreter.properties_read_ports() { u64::MAX >> 1 } else { 0 };
        self.judged =
            if self.properties.iter().all(|it| it.2) { Vec::new() } else { vec![u64::MAX; 1 << CACHE_BITS] };
        for &(_, property, has_events) in &self.properties {
            for (id, atom) in
                AtomId::each(&all.atoms).filter(|it| property.formula.atoms() >> it.0.0 & 1 == 1)
            {
                events |= u64::from(atom.is_event()) << id.0;
                let subjects = Interpreter::subjects(atom).into_iter().filter(|_| !has_events);
                for slot in subjects.flat_map(|(process, _)| interpreter.slots(process)) {
                    self.mask |= layout.field(&self.shared.tree, Components::of_instance(slot)).0.bits();
                }
            }
        }
        self.of_steps.iter().all(|it| !it.2).then_some(events)
    }

    /// Whether the state of `word` has yet to be judged, which the caller then does.
    #[inline]
    pub fn is_news(&mut self, word: u64) -> bool {
        let seen = word & self.mask;
        let at = seen.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - CACHE_BITS);
        self.judged.get_mut(at as usize).is_some_and(|cell| std::mem::replace(cell, seen) != seen)
    }

    /// Evaluates the properties that speak of no step; in the first state, all.
    pub fn state(
        &self,
        expander: &mut Expander,
        source: &[u32],
        origin: Origin,
        observations: &mut Observations,
    ) {
        for &(at, property, _) in self.properties.iter().filter(|it| !it.2 || origin.state == 0) {
            observations.check_property((at, property), (origin, WitnessEnd::State), |atom| {
                expander.atom(atom, source, 0, property.place)
            });
        }
    }

    /// Evaluates the others after each step.
    pub fn steps(
        &mut self,
        expander: &mut Expander,
        (source, successors): (&[u32], &Successors),
        origin: Origin,
        observations: &mut Observations,
    ) {
        for &(at, property, sees_all) in &self.of_steps {
            for (code, edge) in
                successors.codes(self.shared.interpreter).filter(|it| it.1.events != 0 || sees_all)
            {
                source.clone_into(&mut self.target);
                successors.apply(edge, &mut self.target);
                let atom = |atom| expander.atom(atom, &self.target, edge.events, property.place);
                observations.check_property((at, property), (origin, WitnessEnd::Successor(code)), atom);
            }
        }
    }
}
