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
    let mut found = Vec::new();
    match property.kind {
        PropertyKind::Invariant => collect(&property.formula, None, Scope::Anywhere, &mut found),
        PropertyKind::Ltl => collect(&property.formula, None, Scope::Start, &mut found),
        _ => {}
    }
    found
}

pub(super) struct NegatedPremise {
    pub formula: Formula,
    /// Whether the premise speaks of whole runs. Otherwise fairness cannot matter, since every path begins a fair run.
    pub is_temporal: bool,
}

/// Where in a run a formula is required to hold.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Start,
    Anywhere,
}

/// `given` holds wherever `formula` matters.
fn collect(formula: &Formula, given: Option<&Formula>, scope: Scope, found: &mut Vec<NegatedPremise>) {
    match formula {
        Formula::Implies(premise, conclusion) => {
            let premise =
                given.map_or(*premise.clone(), |it| Formula::And(it.clone().into(), premise.clone()));
            let never = Formula::Not(premise.clone().into());
            let formula = if scope == Scope::Anywhere { Formula::Always(never.into()) } else { never };
            found.push(NegatedPremise { formula, is_temporal: premise.is_temporal() });
            collect(conclusion, Some(&premise), scope, found);
        }
        Formula::Not(_) => {}
        Formula::And(a, b) | Formula::Or(a, b) => {
            [a, b].into_iter().for_each(|operand| collect(operand, given, scope, found));
        }
        _ => {
            formula.operands().into_iter().for_each(|operand| collect(operand, None, Scope::Anywhere, found))
        }
    }
}
