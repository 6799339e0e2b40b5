//! Which steps a property can tell the order of.

use if_ir::{Atom, AtomId, Formula, Properties, PropertyKind};

use crate::{Interpreter, Slot};

/// The steps whose order matters to some invariant or goal.
#[derive(Default)]
pub(super) struct Visibility {
    /// Those that make one of these `sent` or `received` atoms true.
    pub events: u64,
    /// Those that change one of these atoms about a single instance.
    pub own: u64,
    /// Those that change the instance in one of these slots, which some atom relates to another.
    pub related: Vec<Slot>,
}

impl Visibility {
    /// `None` if that may be every step.
    pub fn of(interpreter: &Interpreter) -> Option<Self> {
        let (properties, mut visibility) = (&interpreter.system.properties, Self::default());
        let is_safety = |kind| matches!(kind, PropertyKind::Invariant | PropertyKind::Reachable);
        for property in properties.list.iter().filter(|it| is_safety(it.kind)) {
            let (mut own, mut slots, used) = (Self::default(), Vec::new(), property.formula.atoms());
            for (id, atom) in AtomId::each(&properties.atoms).filter(|(id, _)| used >> id.0 & 1 == 1) {
                let subjects = Interpreter::subjects(atom);
                let seen = subjects.iter().flat_map(|(process, _)| interpreter.slots(*process));
                slots.extend(seen.clone());
                match atom {
                    _ if atom.is_event() => own.events |= 1 << id.0,
                    _ if subjects.iter().all(|it| *it == subjects[0]) => own.own |= 1 << id.0,
                    _ => own.related.extend(seen),
                }
            }
            // The reduction keeps every step, and every state of each instance. Only two of those together show an order.
            if slots.is_empty() || own.events == 0 && slots.iter().all(|slot| *slot == slots[0]) {
                continue;
            }
            if own.events != 0 && without_events(properties, &property.formula).is_none() {
                return None;
            }
            visibility.events |= own.events;
            visibility.own |= own.own;
            visibility.related.extend(own.related);
        }
        Some(visibility)
    }
}

/// The truth of `formula` after a step that makes no `sent` or `received` atom true, if that is the same
/// in every state, and raises no error.
pub(crate) fn without_events(properties: &Properties, formula: &Formula) -> Option<bool> {
    /// The outer `None` stands for a possible error, the inner one for either truth.
    fn truth(atoms: &Vec<Atom>, formula: &Formula) -> Option<Option<bool>> {
        let either = |a: Option<bool>, b: &Formula, decisive: bool| match a {
            Some(a) if a == decisive => Some(Some(a)),
            _ => truth(atoms, b).map(|b| b.filter(|b| a.is_some() || *b == decisive)),
        };
        match formula {
            Formula::Constant(truth) => Some(Some(*truth)),
            Formula::Atom(id) => match atoms[*id] {
                Atom::Sent { .. } | Atom::Received { .. } | Atom::Spontaneous(_) => Some(Some(false)),
                Atom::InState { .. } | Atom::Paused { .. } => Some(None),
                Atom::Holds(_) => None,
            },
            Formula::Not(a) => Some(truth(atoms, a)?.map(|a| !a)),
            Formula::And(a, b) => either(truth(atoms, a)?, b, false),
            Formula::Or(a, b) => either(truth(atoms, a)?, b, true),
            Formula::Implies(a, b) => either(truth(atoms, a)?.map(|a| !a), b, true),
            _ => None,
        }
    }
    truth(&properties.atoms, formula).flatten()
}
