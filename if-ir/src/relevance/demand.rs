//! What an expression needs of its operands, given what is needed of it.

use super::interval::{is_nonzero, lies_within};
use super::keep::Step;
use crate::{Expr, ExprKind, Keep, Model, Op, SortKind, Sorts};

/// What becomes of one operation.
pub(super) struct Demand {
    /// What matters of each operand.
    pub operands: Vec<Keep>,
    /// What is left of the operation itself.
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// It stays.
    Kept,
    /// Only its errors matter: each operand of which anything is kept must be defined, and a divisor not zero.
    Faint,
    /// It is a range check that cannot fail.
    Needless,
}

pub(super) fn demand(model: &Model, expr: &Expr, need: &Keep) -> Demand {
    let each = |keep: Keep| kept(vec![keep; expr.operands.len()]);
    match &expr.kind {
        ExprKind::Apply(op) => application(&model.sorts, *op, expr, need),
        ExprKind::If => kept(vec![Keep::All, need.clone(), need.clone()]),
        ExprKind::External(id, _) if !model.externals[*id].linked => each(Keep::Nothing),
        _ => each(Keep::All),
    }
}

fn kept(operands: Vec<Keep>) -> Demand {
    Demand { operands, fate: Fate::Kept }
}

fn faint(operands: Vec<Keep>) -> Demand {
    Demand { operands, fate: Fate::Faint }
}

fn application(sorts: &Sorts, op: Op, expr: &Expr, need: &Keep) -> Demand {
    let operands = &expr.operands[..];
    let elements = |item: &Keep| item.clone().within(&[Step::Element]);
    let defined = || faint(vec![Keep::Defined; operands.len()]);
    match op {
        Op::Narrow if lies_within(sorts, &operands[0], expr.sort) => {
            Demand { operands: vec![need.clone()], fate: Fate::Needless }
        }
        Op::Narrow if sorts[expr.sort].lengths().is_some() => kept(vec![elements(need.item())]),
        Op::Narrow => kept(vec![Keep::All]),
        Op::Defined => {
            kept(vec![if sorts[expr.sort].is_scalar() { need.join(&Keep::Defined) } else { Keep::All }])
        }
        Op::MakeStruct | Op::Fill | Op::Field(_) if need.is_nothing() => {
            faint(vec![Keep::Nothing; operands.len()])
        }
        Op::MakeStruct => kept((0..operands.len() as u32).map(|at| need.field(at).clone()).collect()),
        Op::Fill => kept(vec![need.item().clone()]),
        Op::Field(at) => kept(vec![need.clone().within(&[Step::Field(at)])]),
        Op::Index => match sorts[operands[0].sort].kind {
            SortKind::Array(index, _)
                if need.is_nothing()
                    && sorts[index].is_scalar()
                    && lies_within(sorts, &operands[1], index) =>
            {
                faint(vec![Keep::Nothing, Keep::Defined])
            }
            SortKind::Array(..) => kept(vec![need.clone().within(&[Step::Item]), Keep::All]),
            _ => kept(vec![elements(need), Keep::All]),
        },
        Op::First | Op::Last => kept(vec![elements(need)]),
        Op::Substring => kept(vec![elements(need.item()), Keep::All, Keep::All]),
        Op::MkString if need.is_substantial() => kept(vec![need.item().clone()]),
        Op::MkString => faint(vec![Keep::Nothing]),
        Op::Concat if need.is_substantial() => kept(vec![need.clone(); 2]),
        Op::Length if need.is_substantial() => kept(vec![elements(&Keep::Nothing)]),
        Op::Concat | Op::Length => defined(),
        _ if need.is_substantial() || operands.iter().any(|it| may_be_partly_defined(sorts, it)) => {
            kept(vec![Keep::All; operands.len()])
        }
        Op::Divide | Op::Mod | Op::Rem if !is_nonzero(sorts, &operands[1]) => {
            faint(vec![Keep::Defined, Keep::All])
        }
        _ => defined(),
    }
}

/// Comparing such a value is an error if any part is undefined, which only the whole value tells.
fn may_be_partly_defined(sorts: &Sorts, expr: &Expr) -> bool {
    matches!(sorts[expr.sort].kind, SortKind::Struct(_) | SortKind::Array(..) | SortKind::String(_))
}
