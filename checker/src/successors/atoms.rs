//! The truth of atoms in a state that is a vector of ids.

use if_ir::{Atom, AtomId, ExprKind, Place, ProcessId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Expander;
use crate::interpreter::select::LiveInstance;
use crate::store::{Components, EMPTY};
use crate::{Globals, Interpreter, Note, Slot, State};

/// How each atom is looked up.
pub(super) struct JointAtoms(Vec<Lookup>);

enum Lookup {
    Event,
    /// It speaks of one instance, which is in one of these slots. The instance's own memo tells.
    Own(std::ops::Range<Slot>),
    /// It relates several instances, and is memoised by the ids at these positions.
    Joint(Vec<usize>, FxHashMap<SmallVec<[u32; 4]>, bool>),
}

/// The sets whose ports `atom` looks into.
fn ports(atom: &Atom) -> impl Iterator<Item = ProcessId> {
    let parts = if let Atom::Holds(expr) = atom { Some(expr.walk()) } else { None };
    parts
        .into_iter()
        .flatten()
        .filter_map(|it| if let ExprKind::Queued(set, _) = it.kind { Some(set) } else { None })
}

fn is_own(atom: &Atom) -> bool {
    let subjects = Interpreter::subjects(atom);
    ports(atom).next().is_none()
        && subjects.first().is_some_and(|first| subjects.iter().all(|other| other == first))
}

impl JointAtoms {
    pub fn new(interpreter: &Interpreter, components: &Components) -> Self {
        let lookup = |atom: &Atom| {
            let mut slots =
                Interpreter::subjects(atom).into_iter().map(|(process, _)| interpreter.slots(process));
            match atom {
                Atom::Sent { .. } | Atom::Received { .. } | Atom::Spontaneous(_) => Lookup::Event,
                _ if is_own(atom) => Lookup::Own(slots.next().unwrap_or_default()),
                _ => {
                    let ports =
                        ports(atom).flat_map(|it| interpreter.slots(it)).map(|it| components.of_queue(it));
                    let positions = slots.flatten().map(Components::of_instance).chain(ports);
                    Lookup::Joint(positions.collect(), FxHashMap::default())
                }
            }
        };
        Self(interpreter.system.properties.atoms.iter().map(lookup).collect())
    }
}

/// The atoms about single instances that this one makes true, and those that raise an error on it.
pub(super) fn own_atoms(live: &LiveInstance) -> (u64, u64) {
    let LiveInstance { interpreter, slot, instance, .. } = *live;
    let atoms = &interpreter.system.properties.atoms;
    if atoms.is_empty() {
        return (0, 0);
    }
    let mut instances = vec![None; interpreter.slot_count()];
    instances[slot] = Some(instance.clone());
    let alone = State { instances, queues: Vec::new(), globals: Globals::default() };
    AtomId::each(atoms).filter(|(_, atom)| is_own(atom)).fold((0, 0), |(truths, errors), (id, _)| {
        match interpreter.atom(id, &alone, 0, Place::default()) {
            Ok(truth) => (truths | u64::from(truth) << id.0, errors),
            Err(_) => (truths, errors | 1 << id.0),
        }
    })
}

impl Expander<'_> {
    /// Like [`Interpreter::atom`].
    pub fn atom(&mut self, id: AtomId, vector: &[u32], events: u64, place: Place) -> Result<bool, Note> {
        let interpret = || self.interpreter.atom(id, &self.components.state(vector), events, place);
        let instance = |slot: Slot| vector[Components::of_instance(slot)];
        match &mut self.atoms.0[id.index()] {
            Lookup::Event => Ok(events >> id.0 & 1 == 1),
            Lookup::Own(slots) => {
                let (mut truths, mut errors) = (0, 0);
                for slot in slots.clone().filter(|&slot| instance(slot) != EMPTY) {
                    let known = self.memo.local(slot, instance(slot));
                    truths |= self.memo.traits[known].true_atoms;
                    errors |= self.memo.traits[known].error_atoms;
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
