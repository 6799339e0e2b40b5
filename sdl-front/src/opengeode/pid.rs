//! TASTE's `PID`, an enumeration of `env` and the functions. Where there is none, PIds are those of Z.100.

use super::{decision_of, processes};
use crate::asn1::{Packages, in_package};
use crate::ast::*;

/// The operator that reads its operand as a `PID`. No text can spell it.
pub(crate) const AS_PID: &str = "as PID";

/// What the destination of an output is.
pub(crate) enum Addresses {
    /// A PId of Z.100.
    Standard,
    /// A `PID`, among which this process may have a literal.
    Enumerated { own: Option<Expr> },
}

/// The sort `PID` and its literals.
fn find(packages: &Packages) -> Option<(Identifier, &[Name])> {
    let has_env = |sort: &Newtype| sort.properties.literals.iter().any(|it| it.key() == "env");
    packages.units.iter().find_map(|package| {
        let sort = package.scope.newtypes().find(|it| it.name.text() == "PID" && has_env(it))?;
        Some((in_package(package.name.name.text(), sort.name.clone()), &sort.properties.literals[..]))
    })
}

/// In a model that stands alone, every other function is the environment.
pub(super) fn declare(system: &mut Unit, packages: &Packages) {
    for process in processes(&mut system.scope) {
        let addresses = declare_names(process, packages);
        rewrite_outputs(process, &addresses);
    }
}

/// Declares `sender`, `offspring` and `self` if there is a `PID`.
pub(crate) fn declare_names(process: &mut Unit, packages: &Packages) -> Addresses {
    let Some((sort, literals)) = find(packages) else { return Addresses::Standard };
    let (span, scope) = (process.name.span().after(), &mut process.scope);
    let is_free = |scope: &Scope, name| scope.variables().all(|it| it.name.key() != name);
    for name in ["sender", "offspring"] {
        if is_free(scope, name) {
            let env = Expr::name(Name::new("env", span));
            scope.definitions.push(Definition::variable(Name::new(name, span), sort.clone(), Some(env)));
        }
    }
    let own = literals.contains(&process.name.name).then(|| Expr::name(process.name.name.clone()));
    if own.is_some() && is_free(scope, "self") {
        scope.definitions.push(Definition::synonym(Name::new("self", span), Some(sort), own.clone()));
    }
    Addresses::Enumerated { own }
}

/// Rewrites each `OUTPUT ... TO` into Z.100's terms.
fn rewrite_outputs(unit: &mut Unit, addresses: &Addresses) {
    unit.scope.units_mut().for_each(|procedure| rewrite_outputs(procedure, addresses));
    for transition in unit.body.iter_mut().flat_map(|it| it.transitions_mut()) {
        transition.rewrite(&mut |action| {
            let ActionKind::Output(output) = &action.kind else { return None };
            let Some(Destination::Expr(to)) = &output.to else { return None };
            let expr = |kind| Expr { kind, span: to.span };
            let name = |text| Box::new(Expr::name(Name::new(text, to.span)));
            let sent_to = |pid: Option<ExprKind>| {
                let to = pid.map(|it| Destination::Expr(expr(it)));
                vec![ActionKind::Output(Box::new(Output { to, ..(**output).clone() }))]
            };
            let pid = match (to.as_name().map(Name::key), addresses) {
                (Some("env"), _) => return Some(sent_to(None)),
                (Some("self"), _) => PidExpr::Own,
                (_, Addresses::Enumerated { own }) => {
                    // As a computed address, SELF is no error for a signal that the process never takes.
                    let itself = Box::new(expr(ExprKind::Pid(PidExpr::Own)));
                    let computed = ExprKind::If(name("true"), itself.clone(), itself);
                    let cases = Vec::from_iter(own.clone().map(|own| (own, sent_to(Some(computed)))));
                    let question = expr(ExprKind::Apply(name(AS_PID), vec![to.clone()]));
                    return Some(vec![decision_of(question, cases, sent_to(None))]);
                }
                (Some("sender"), _) => PidExpr::Sender,
                (Some("offspring"), _) => PidExpr::Offspring,
                (Some("parent"), _) => PidExpr::Parent,
                _ => return None,
            };
            Some(sent_to(Some(ExprKind::Pid(pid))))
        });
    }
}
