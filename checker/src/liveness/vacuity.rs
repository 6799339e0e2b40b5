//! The premises of a property, which it takes for granted to occur.

use if_ir::{AtomId, Formula, Property, PropertyKind, System};

use crate::Interpreter;

/// An instance that `property` names, although its set starts with fewer and never grows.
pub(super) fn absent_instance(system: &System, property: &Property) -> Option<String> {
    let atoms =
        AtomId::each(&system.properties.atoms).filter(|(id, _)| property.formula.atoms() >> id.0 & 1 == 1);
    atoms.flat_map(|(_, atom)| Interpreter::subjects(atom)).find_map(|(process, number)| {
        let (set, number) = (system.sets[process.index()], number.unwrap_or(1).max(1));
        (!set.created && number > set.capacity)
            .then(|| format!("{}[{number}]", system.model.processes[process].name))
    })
}

/// For each implication that the property requires, from left to right: the formula that its premise never occurs.
pub(super) fn negated_premises(property: &Property) -> Vec<NegatedPremise> {
    let mut negated_premises = Vec::new();
    if matches!(property.kind, PropertyKind::Invariant | PropertyKind::Ltl) {
        collect(&property.formula, None, property.kind == PropertyKind::Invariant, &mut negated_premises);
    }
    negated_premises
}

pub(super) struct NegatedPremise {
    pub formula: Formula,
    /// Whether the premise speaks of whole runs. Otherwise fairness cannot matter, since every path begins a fair run.
    pub is_temporal: bool,
}

/// `given` holds wherever `formula` matters, which `is_anywhere` in a run or only at its start.
fn collect(
    formula: &Formula,
    given: Option<&Formula>,
    is_anywhere: bool,
    negated_premises: &mut Vec<NegatedPremise>,
) {
    match formula {
        Formula::Implies(premise, conclusion) => {
            let premise =
                given.map_or(*premise.clone(), |it| Formula::And(it.clone().into(), premise.clone()));
            let denied = Formula::Not(premise.clone().into());
            let formula = if is_anywhere { Formula::Always(denied.into()) } else { denied };
            negated_premises.push(NegatedPremise { formula, is_temporal: premise.is_temporal() });
            collect(conclusion, Some(&premise), is_anywhere, negated_premises);
        }
        Formula::Not(_) => {}
        Formula::And(a, b) | Formula::Or(a, b) => {
            [a, b].into_iter().for_each(|operand| collect(operand, given, is_anywhere, negated_premises));
        }
        _ => {
            formula.operands().into_iter().for_each(|operand| collect(operand, None, true, negated_premises))
        }
    }
}
