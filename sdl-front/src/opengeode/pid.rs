//! TASTE's `PID`, an enumeration of `env` and the functions. Where there is none, PIds are those of Z.100.

use super::{decision_of, define, processes, units, variable_of};
use crate::asn1::{Packages, in_package};
use crate::ast::{
    self, ActionKind, DefinitionKind, Destination, Expr, ExprKind, Identifier, Name, PidExpr, Unit,
};

/// The sort `PID` and its literals.
fn find(packages: &Packages) -> Option<(Identifier, &[Name])> {
    packages.units.iter().find_map(|package| {
        package.scope.definitions.iter().find_map(|definition| match &definition.kind {
            DefinitionKind::Newtype(it)
                if it.name.text() == "PID" && it.properties.literals.iter().any(|it| it.key() == "env") =>
            {
                Some((in_package(package.name.name.text(), it.name.clone()), &it.properties.literals[..]))
            }
            _ => None,
        })
    })
}

/// In a model that stands alone, every other function is the environment.
pub(super) fn declare(system: &mut Unit, packages: &Packages) {
    for process in processes(&mut system.scope) {
        let own = declare_names(process, packages);
        address(process, own.as_ref().map(Option::as_ref));
    }
}

/// Declares `sender`, `offspring` and `self` if there is a `PID`, and then gives the process's literal if it has one.
pub(crate) fn declare_names(process: &mut Unit, packages: &Packages) -> Option<Option<Expr>> {
    let (sort, literals) = find(packages)?;
    let (own, span) = (process.name.name.clone(), process.name.span().after());
    let is_free = |process: &Unit, name: &str| {
        !process
            .scope
            .definitions
            .iter()
            .any(|it| matches!(&it.kind, DefinitionKind::Variable(it) if it.name.key() == name))
    };
    for name in ["sender", "offspring"] {
        if is_free(process, name) {
            let env = Expr::name(Name::new("env", span));
            process.scope.definitions.push(variable_of(Name::new(name, span), sort.clone(), Some(env)));
        }
    }
    let own = literals.contains(&own).then(|| Expr::name(own));
    if own.is_some() && is_free(process, "self") {
        let synonym =
            ast::Synonym { name: Name::new("self", span), sort: Some(sort.clone()), value: own.clone() };
        process.scope.definitions.push(define(span, DefinitionKind::Synonym(Box::new(synonym))));
    }
    Some(own)
}

/// Rewrites each `OUTPUT ... TO`. With a `PID`, `own` is the literal for this process, if it has one.
fn address(unit: &mut Unit, own: Option<Option<&Expr>>) {
    units(&mut unit.scope).for_each(|procedure| address(procedure, own));
    for transition in unit.body.iter_mut().flat_map(|it| it.transitions_mut()) {
        transition.rewrite(&mut |action| {
            let ActionKind::Output(output) = &action.kind else { return None };
            let Some(Destination::Expr(to)) = &output.to else { return None };
            let sent_to = |pid: Option<PidExpr>| {
                let to = pid.map(|it| Destination::Expr(Expr { kind: ExprKind::Pid(it), span: to.span }));
                vec![ActionKind::Output(Box::new(ast::Output { to, ..(**output).clone() }))]
            };
            Some(match (to.as_name().map(Name::key), own) {
                (Some("self"), _) => sent_to(Some(PidExpr::Own)),
                (Some("env"), _) => sent_to(None),
                (Some("sender"), None) => sent_to(Some(PidExpr::Sender)),
                (Some("offspring"), None) => sent_to(Some(PidExpr::Offspring)),
                (Some("parent"), None) => sent_to(Some(PidExpr::Parent)),
                (_, None) => return None,
                (_, Some(own)) => {
                    let question = Expr {
                        kind: ExprKind::Apply(
                            Box::new(Expr::name(Name::new(AS_PID, to.span))),
                            vec![to.clone()],
                        ),
                        span: to.span,
                    };
                    // As a computed address, SELF is no error for a signal that the process never takes.
                    let pid = || Box::new(Expr { kind: ExprKind::Pid(PidExpr::Own), span: to.span });
                    let computed = Expr {
                        kind: ExprKind::If(Box::new(Expr::name(Name::new("true", to.span))), pid(), pid()),
                        span: to.span,
                    };
                    let itself = ast::Output { to: Some(Destination::Expr(computed)), ..(**output).clone() };
                    let to_itself = own.map(|own| (own.clone(), vec![ActionKind::Output(Box::new(itself))]));
                    vec![decision_of(question, to_itself.into_iter().collect(), Some(sent_to(None)))]
                }
            })
        });
    }
}

/// The operator that reads its operand as a `PID`. No text can spell it.
pub(crate) const AS_PID: &str = "as PID";
