//! Checks the states that a thread expands: their invariants and goals, deadlocks, and the notes of their steps.

use if_ir::AtomId;

use super::bfs::Shared;
use super::observations::{Observations, Origin, StateProperty, WitnessEnd};
use crate::Interpreter;
use crate::reduction::without_events;
use crate::store::{Components, GOLDEN, Layout};
use crate::successors::{Expander, Successors};

/// The size of [`StateChecker::checked`], in bits. It fits the first-level cache.
const CACHE_BITS: u32 = 12;

pub(super) struct StateChecker<'a> {
    shared: &'a Shared<'a>,
    properties: Vec<StateProperty<'a>>,
    /// Those that speak of events, each with whether a step without one can decide it. If not, it says after such a
    /// step what it says of the first state.
    of_steps: Vec<(StateProperty<'a>, bool)>,
    target: Vec<u32>,
    /// The bits of a word that the properties without events depend on.
    mask: u64,
    /// Some values of those bits that have been checked. No word has all bits set, so that stands for none.
    checked: Vec<u64>,
    pub observations: Observations,
}

impl<'a> StateChecker<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let system = shared.interpreter.system();
        let (all, properties) = (&system.properties, StateProperty::all(system));
        let sees_all = |it: &StateProperty| without_events(all, &it.property.formula).is_none();
        let of_steps = properties.iter().filter(|it| it.has_events).map(|it| (*it, sees_all(it))).collect();
        let (target, checked, observations) = Default::default();
        Self { shared, properties, of_steps, target, mask: 0, checked, observations }
    }

    pub fn set_layout(&mut self, layout: &Layout) {
        let Shared { interpreter, tree, .. } = self.shared;
        let of_states = self.properties.iter().filter(|it| !it.has_events);
        let used = of_states.clone().fold(0, |all, it| all | it.property.formula.atoms());
        self.checked = vec![u64::MAX; if of_states.count() > 0 { 1 << CACHE_BITS } else { 0 }];
        self.mask = if interpreter.properties_read_ports() { u64::MAX >> 1 } else { 0 };
        let atoms =
            AtomId::each(&interpreter.system.properties.atoms).filter(|(id, _)| used >> id.0 & 1 == 1);
        let sets = atoms.flat_map(|(_, atom)| Interpreter::subjects(atom));
        for slot in sets.flat_map(|(set, _)| interpreter.slots(set)) {
            self.mask |= layout.field(tree, Components::of_instance(slot)).bits();
        }
    }

    /// The atoms that make a step worth a look; `None` if every step is.
    pub fn watched_events(&self) -> Option<u64> {
        let used = self.of_steps.iter().fold(0, |all, (it, _)| all | it.property.formula.atoms());
        let events = used & self.shared.interpreter.system.properties.events();
        self.of_steps.iter().all(|(_, sees_all)| !sees_all).then_some(events)
    }

    /// Whether the state of `word` has yet to be checked, which the caller then does.
    #[inline]
    pub fn is_unchecked(&mut self, word: u64) -> bool {
        let seen = word & self.mask;
        let at = seen.wrapping_mul(GOLDEN) >> (u64::BITS - CACHE_BITS);
        self.checked.get_mut(at as usize).is_some_and(|cell| std::mem::replace(cell, seen) != seen)
    }

    /// Evaluates the properties without events; in the first state, all.
    pub fn check_state(&mut self, expander: &mut Expander, ids: &[u32], origin: Origin) {
        for it in self.properties.iter().filter(|it| !it.has_events || origin.state == 0) {
            let atom = |atom| expander.atom(atom, ids, 0, it.property.place);
            self.observations.check(it, origin, WitnessEnd::State, atom);
        }
    }

    /// Takes the findings of the `steps` of a state, and evaluates the properties with events after each.
    pub fn check_steps(&mut self, expander: &mut Expander, ids: &[u32], steps: &Successors, origin: Origin) {
        let (Shared { interpreter, components, .. }, observations) = (self.shared, &mut self.observations);
        observations.has_cut |= !steps.cuts.is_empty();
        steps.new_logs.iter().for_each(|log| observations.log(log, origin));
        let deadlock = if steps.is_dead_end() { interpreter.deadlock(&components.state(ids)) } else { None };
        for note in steps.notes.iter().chain(&deadlock) {
            observations.observe(note, origin, WitnessEnd::State);
        }
        for (it, sees_all) in &self.of_steps {
            for (code, edge) in steps.codes(interpreter).filter(|(_, edge)| edge.events != 0 || *sees_all) {
                ids.clone_into(&mut self.target);
                steps.apply(edge, &mut self.target);
                let atom = |atom| expander.atom(atom, &self.target, edge.events, it.property.place);
                observations.check(it, origin, WitnessEnd::Successor(code), atom);
            }
        }
    }
}
