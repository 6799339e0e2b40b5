//! The truth of atoms in a state that is a vector of ids.

use if_ir::{Atom, AtomId, ExprKind, Place, ProcessId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Expander;
use crate::interpreter::select::LiveInstance;
use crate::store::{Components, EMPTY};
use crate::{Globals, Interpreter, Note, Slot, State};

/// How an atom is looked up.
pub(super) enum Lookup {
    Event,
    /// It speaks of one instance, which is in one of these slots. The instance's own memo tells.
    Own(std::ops::Range<Slot>),
    /// It relates several instances, and is memoised by the ids at these positions.
    Joint(Vec<usize>, FxHashMap<SmallVec<[u32; 4]>, bool>),
}

/// The sets whose ports `atom` looks into.
fn ports(atom: &Atom) -> impl Iterator<Item = ProcessId> {
    let parts = if let Atom::Holds(expr) = atom { Some(expr.walk()) } else { None }.into_iter().flatten();
    parts.filter_map(|it| if let ExprKind::Queued(set, _) = it.kind { Some(set) } else { None })
}

/// Whether `atom` speaks of one instance, and of no port.
fn is_own(atom: &Atom) -> bool {
    let subjects = Interpreter::subjects(atom);
    ports(atom).next().is_none()
        && subjects.first().is_some_and(|first| subjects.iter().all(|other| other == first))
}

impl Lookup {
    /// By atom.
    pub fn of_all(interpreter: &Interpreter, components: &Components) -> Vec<Self> {
        let lookup = |atom: &Atom| {
            let mut slots = Interpreter::subjects(atom).into_iter().map(|(set, _)| interpreter.slots(set));
            match atom {
                _ if atom.is_event() => Lookup::Event,
                _ if is_own(atom) => Lookup::Own(slots.next().unwrap_or_default()),
                _ => {
                    let ports =
                        ports(atom).flat_map(|it| interpreter.slots(it)).map(|it| components.of_queue(it));
                    let positions = slots.flatten().map(Components::of_instance).chain(ports);
                    Lookup::Joint(positions.collect(), FxHashMap::default())
                }
            }
        };
        interpreter.system.properties.atoms.iter().map(lookup).collect()
    }
}

/// The atoms about single instances, as bits: those that one instance makes true, and those that raise an error on it.
#[derive(Clone, Copy, Default)]
pub(crate) struct OwnAtoms {
    pub true_ones: u64,
    pub errors: u64,
}

impl OwnAtoms {
    pub(super) fn of(&LiveInstance { interpreter, slot, instance, .. }: &LiveInstance) -> Self {
        let (atoms, mut own) = (&interpreter.system.properties.atoms, Self::default());
        if atoms.is_empty() {
            return own;
        }
        let mut instances = vec![None; interpreter.slot_count()];
        instances[slot] = Some(instance.clone());
        let alone = State { instances, queues: Vec::new(), globals: Globals::default() };
        for (id, _) in AtomId::each(atoms).filter(|(_, atom)| is_own(atom)) {
            match interpreter.atom(id, &alone, 0, Place::default()) {
                Ok(truth) => own.true_ones |= u64::from(truth) << id.0,
                Err(_) => own.errors |= 1 << id.0,
            }
        }
        own
    }
}

impl Expander<'_> {
    pub fn own_atoms(&mut self, slot: Slot, id: u32) -> OwnAtoms {
        if id == EMPTY { OwnAtoms::default() } else { self.memo.details(slot, id).atoms }
    }

    /// Like [`Interpreter::atom`].
    pub fn atom(&mut self, id: AtomId, vector: &[u32], events: u64, place: Place) -> Result<bool, Note> {
        let interpret = || self.interpreter.atom(id, &self.components.state(vector), events, place);
        let instance = |slot: Slot| vector[Components::of_instance(slot)];
        match &mut self.atoms[id.index()] {
            Lookup::Event => Ok(events >> id.0 & 1 == 1),
            Lookup::Own(slots) => {
                let (mut truths, mut errors) = (0, 0);
                for slot in slots.clone().filter(|&slot| instance(slot) != EMPTY) {
                    let own = self.memo.details(slot, instance(slot)).atoms;
                    (truths, errors) = (truths | own.true_ones, errors | own.errors);
                }
                if errors >> id.0 & 1 == 1 { interpret() } else { Ok(truths >> id.0 & 1 == 1) }
            }
            Lookup::Joint(positions, known) => {
                let key: SmallVec<_> = positions.iter().map(|&at| vector[at]).collect();
                if let Some(truth) = known.get(&key) {
                    return Ok(*truth);
                }
                if known.len() >= self.components.tuning.memo_entries {
                    known.clear();
                }
                interpret().inspect(|truth| _ = known.insert(key, *truth))
            }
        }
    }
}
