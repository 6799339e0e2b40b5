//! Which variables an IN/OUT parameter may stand for.

use std::collections::{BTreeMap, BTreeSet};

use super::keep::Step;
use crate::{
    Action, Argument, BodyId, Process, Selector, SortKind, Sorts, Target, Var, VarId, VariableKind, flow,
};

/// A variable that has its own storage, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location {
    pub body: BodyId,
    pub var: VarId,
    pub path: Vec<Step>,
    /// The number of fields at each step of the path.
    pub widths: Vec<u32>,
}

pub(super) struct Aliases<'a> {
    sorts: &'a Sorts,
    process: &'a Process,
    references: BTreeMap<(BodyId, VarId), BTreeSet<Location>>,
    /// By body. All activations of a recursive one share their locations here, so none is surely overwritten.
    pub recursive: Vec<bool>,
}

impl<'a> Aliases<'a> {
    pub fn of(sorts: &'a Sorts, process: &'a Process) -> Self {
        let mut aliases =
            Self { sorts, process, references: BTreeMap::new(), recursive: flow::recursive(process) };
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for (caller, body) in BodyId::each(&process.bodies) {
                for node in &body.nodes {
                    let Action::Call { procedure, arguments, .. } = &node.action else { continue };
                    let parameters = &process.bodies[*procedure].parameters;
                    for (argument, parameter) in arguments.iter().zip(parameters) {
                        let Argument::Reference(target) = argument else { continue };
                        for location in aliases.of_target(caller, target) {
                            let known = aliases.references.entry((*procedure, *parameter)).or_default();
                            grew |= known.insert(location);
                        }
                    }
                }
            }
        }
        aliases
    }

    pub fn of_var(&self, body: BodyId, var: Var) -> Vec<Location> {
        let (body, var) = var.declared_in(body);
        if self.process.bodies[body].variables[var].kind == VariableKind::Reference {
            return self.references.get(&(body, var)).into_iter().flatten().cloned().collect();
        }
        vec![Location { body, var, path: Vec::new(), widths: Vec::new() }]
    }

    pub fn of_target(&self, body: BodyId, target: &Target) -> Vec<Location> {
        let mut locations = self.of_var(body, target.var);
        let mut sort = self.process.variable(body, target.var).sort;
        for selector in &target.path {
            let (step, width, part) = match (selector, &self.sorts[sort].kind) {
                (Selector::Field(at), SortKind::Struct(fields)) => {
                    (Step::Field(*at), fields.len() as u32, fields[*at as usize].sort)
                }
                (_, SortKind::Array(_, item)) => (Step::Item, 0, *item),
                (_, SortKind::String(item)) => (Step::Element, 0, *item),
                _ => break,
            };
            sort = part;
            for location in &mut locations {
                location.path.push(step);
                location.widths.push(width);
            }
        }
        locations
    }
}
