//! Rewrites the properties of single states for `--interleave`.
//!
//! Such a property is not evaluated while an instance that it names is paused. If it relates the events of a transition
//! to each other, or to the instance that takes it, it sees them all in the last step of that transition.

use std::collections::BTreeSet;

use super::TooLarge;
use crate::{Atom, AtomId, ExprKind, Formula, MAX_ATOMS, Model, Place, ProcessId, Properties, PropertyKind};

/// An instance by its set and its number, or all of a set.
type Named = (ProcessId, Option<u32>);

/// Rewrites the properties. Returns, for each set, the atoms that its instances hold back while they are paused.
pub(super) fn wait_for_pauses(model: &Model, properties: &mut Properties) -> Result<Vec<u64>, TooLarge> {
    let Properties { atoms, list, filters } = properties;
    let mut deferred = vec![0; model.processes.len()];
    let invoked: BTreeSet<ProcessId> = model.invoked().into_iter().map(|(process, _)| process).collect();
    for property in list {
        let place = property.place;
        let (formula, while_paused) = match property.kind {
            PropertyKind::Invariant => (&mut property.formula, true),
            PropertyKind::Reachable => (&mut property.formula, false),
            PropertyKind::Ltl => match property.formula.as_invariant() {
                Some(condition) => {
                    property.formula = Formula::Always(condition.into());
                    let Formula::Always(condition) = &mut property.formula else { continue };
                    (&mut **condition, true)
                }
                None => continue,
            },
            PropertyKind::Progress => continue,
        };
        let named = named(model, atoms, formula);
        let event_count =
            AtomId::each(atoms).filter(|(id, atom)| formula.has_atom(*id) && atom.is_event()).count();
        // Any function's transition may run within one that is called.
        let concerns_all = event_count > 1 || named.iter().any(|(process, _)| invoked.contains(process));
        if event_count > 0 && (concerns_all || !named.is_empty()) {
            let own = own_events(atoms, formula, place)?;
            for (process, mask) in deferred.iter_mut().enumerate() {
                if concerns_all || named.iter().any(|(set, _)| set.index() == process) {
                    *mask |= own;
                }
            }
        }
        guard(atoms, formula, &named, while_paused, place)?;
    }
    for filter in filters {
        let named = named(model, atoms, &filter.formula);
        let while_paused = false;
        guard(atoms, &mut filter.formula, &named, while_paused, filter.place)?;
    }
    Ok(deferred)
}

/// The instances that `formula` names. An observer never pauses.
fn named(model: &Model, atoms: &[Atom], formula: &Formula) -> BTreeSet<Named> {
    let mut named = BTreeSet::new();
    for (_, atom) in AtomId::each(atoms).filter(|(id, _)| formula.has_atom(*id)) {
        match atom {
            Atom::InState { process, instance, .. } => _ = named.insert((*process, *instance)),
            Atom::Holds(expr) => named.extend(expr.walk().filter_map(|part| match part.kind {
                ExprKind::Observe(process, number, _) => Some((process, Some(number))),
                ExprKind::Queued(process, _) => Some((process, None)),
                _ => None,
            })),
            _ => {}
        }
    }
    named.retain(|(process, _)| !model.runtime.observers.contains(process));
    named
}

/// Makes `formula` have the truth `while_paused` whenever one of the `named` instances is.
fn guard(
    atoms: &mut Vec<Atom>,
    formula: &mut Formula,
    named: &BTreeSet<Named>,
    while_paused: bool,
    place: Place,
) -> Result<(), TooLarge> {
    for &(process, instance) in named {
        let atom = Atom::Paused { process, instance };
        let id = match atoms.iter().position(|known| *known == atom) {
            Some(at) => AtomId::new(at),
            None => add(atoms, atom, place)?,
        };
        let (is_paused, inner) = (Formula::Atom(id), std::mem::replace(formula, Formula::Constant(true)));
        *formula = if while_paused {
            Formula::Or(is_paused.into(), inner.into())
        } else {
            Formula::And(Formula::Not(is_paused.into()).into(), inner.into())
        };
    }
    Ok(())
}

/// Gives `formula` copies of its event atoms, since another property may want the same events at once.
fn own_events(atoms: &mut Vec<Atom>, formula: &mut Formula, place: Place) -> Result<u64, TooLarge> {
    let mut own = 0;
    for shared in (0..atoms.len()).map(AtomId::new) {
        if formula.has_atom(shared) && atoms[shared].is_event() {
            let copy = add(atoms, atoms[shared].clone(), place)?;
            formula.replace_atom(shared, copy);
            own |= 1 << copy.0;
        }
    }
    Ok(own)
}

fn add(atoms: &mut Vec<Atom>, atom: Atom, place: Place) -> Result<AtomId, TooLarge> {
    if atoms.len() >= MAX_ATOMS {
        let message =
            format!("where others move within a transition, the properties need more than {MAX_ATOMS} atoms");
        return Err(TooLarge { place, message, is_of_option: true });
    }
    Ok(AtomId::push(atoms, atom))
}
