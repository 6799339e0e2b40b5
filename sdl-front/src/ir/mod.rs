//! Pieces of the model that both lowering and linking build.

pub(crate) mod edit;
pub(crate) mod paths;
pub(crate) mod states;

use if_ir::{
    Action, Answer, Body, Comparison, Condition, Expr, ExprKind, FindingKind, NodeId, Op, Place, ProcessId,
    SignalId, SortId, Transition, Value, Var, VarId, Variable, VariableKind,
};

pub(crate) fn int(number: i64) -> Expr {
    Expr::constant(SortId::INTEGER, Value::Int(number))
}

pub(crate) fn truth(holds: bool) -> Expr {
    Expr::constant(SortId::BOOLEAN, holds.into())
}

/// The literal, character or number with this position in `sort`.
pub(crate) fn ordinal(sort: SortId, position: i64) -> Expr {
    Expr::constant(sort, Value::Int(position))
}

pub(crate) fn compare(relation: Comparison, a: Expr, b: Expr) -> Expr {
    Expr::apply(SortId::BOOLEAN, Op::Compare(relation), vec![a, b])
}

pub(crate) fn conditional(sort: SortId, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr { sort, kind: ExprKind::If, operands: vec![condition, then, otherwise] }
}

/// Raises a dynamic error in place of a value of `sort`.
pub(crate) fn error(sort: SortId, kind: FindingKind, message: impl Into<String>) -> Expr {
    Expr::leaf(sort, ExprKind::Error(kind, message.into()))
}

/// Whether `pid` is an instance of `process`.
pub(crate) fn is_instance_of(process: ProcessId, pid: Expr) -> Expr {
    Expr { sort: SortId::BOOLEAN, kind: ExprKind::IsOf(process), operands: vec![pid] }
}

/// `NOW + duration`.
pub(crate) fn from_now(duration: Expr) -> Expr {
    Expr::apply(SortId::TIME, Op::Add, vec![Expr::leaf(SortId::TIME, ExprKind::Now), duration])
}

/// The variable that `expr` reads, if it does nothing else.
pub(crate) fn variable_of(expr: &Expr) -> Option<Var> {
    if let ExprKind::Variable(var) = expr.kind { Some(var) } else { None }
}

/// A variable that no text declares.
pub(crate) fn hidden_variable(name: &str, place: Place, sort: SortId, initial: Value) -> Variable {
    Variable { name: name.to_owned(), place, sort, initial, kind: VariableKind::Implicit }
}

/// A transition or branch that does not count for dead code.
pub(crate) fn branch(place: Place, entry: NodeId) -> Transition {
    Transition { place, entry, part: None }
}

/// A decision on a Boolean.
pub(crate) fn two_way(question: Expr, then: Transition, otherwise: Transition) -> Action {
    let conditions = vec![Condition::Is(Comparison::Equal, Expr::constant(question.sort, true.into()))];
    let answers = vec![Answer { conditions, transition: then }];
    Action::Decide { question, answers, otherwise: Some(otherwise) }
}

/// An output whose routes are filled in later.
pub(crate) fn unrouted_output(
    signal: SignalId,
    arguments: Vec<Expr>,
    to: Option<Expr>,
    next: NodeId,
) -> Action {
    Action::Output { signal, arguments, to, routes: Vec::new(), next }
}

/// The last variable of `body` whose name, in lower case, is `key`.
pub(crate) fn variable_named(body: &Body, key: &str) -> Option<(VarId, SortId)> {
    let at = body.variables.iter().rposition(|it| it.name.to_lowercase() == key)?;
    Some((VarId::new(at), body.variables[at].sort))
}
