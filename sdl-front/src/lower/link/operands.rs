//! The truth of a stop condition whose operands may be void.
//!
//! An operand is void while an instance that it names does not live or has not started, or while a `queue_last` in it has
//! no value. A connective is true or false if it is so whatever its void operands would be, and else void too.

use std::collections::BTreeSet;

use if_ir::{Expr, Op, ProcessId, SignalId, SortId};

use super::graft::{either, truth};
use crate::ast::BinaryOp;

/// What an operand needs to have a value.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Needs {
    /// The processes whose instance must live, and have started.
    pub(super) processes: BTreeSet<ProcessId>,
    /// The signals that a process must have taken.
    pub(super) taken: Vec<(ProcessId, SignalId)>,
}

/// A condition, split where its parts have different needs.
pub(super) enum Condition {
    Operand(Expr, Needs),
    Not(Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
    Xor(Box<Condition>, Box<Condition>),
}

impl Condition {
    pub(super) fn not(self) -> Self {
        match self {
            Self::Operand(a, needs) => {
                Self::Operand(either(SortId::BOOLEAN, a, truth(false), truth(true)), needs)
            }
            other => Self::Not(other.into()),
        }
    }

    /// `self op other`, where `op` is AND, OR, XOR or `=>`. As in TASTE's model checker, the left side guards the right.
    pub(super) fn connect(self, op: BinaryOp, other: Self) -> Self {
        let pick = |condition, then, otherwise| either(SortId::BOOLEAN, condition, then, otherwise);
        match (self, op, other) {
            (Self::Operand(a, needs), _, Self::Operand(b, same)) if needs == same => {
                let whole = match op {
                    BinaryOp::And => pick(a, b, truth(false)),
                    BinaryOp::Or => pick(a, truth(true), b),
                    BinaryOp::Xor => Expr::apply(SortId::BOOLEAN, Op::Xor, vec![a, b]),
                    _ => pick(a, b, truth(true)),
                };
                Self::Operand(whole, needs)
            }
            (a, BinaryOp::And, b) => Self::And(a.into(), b.into()),
            (a, BinaryOp::Or, b) => Self::Or(a.into(), b.into()),
            (a, BinaryOp::Xor, b) => Self::Xor(a.into(), b.into()),
            (a, _, b) => Self::Or(a.not().into(), b.into()),
        }
    }

    /// What each operand needs.
    pub(super) fn needs(&self) -> Vec<&Needs> {
        match self {
            Self::Operand(_, needs) => vec![needs],
            Self::Not(a) => a.needs(),
            Self::And(a, b) | Self::Or(a, b) | Self::Xor(a, b) => [a.needs(), b.needs()].concat(),
        }
    }

    /// How many operands it has once XOR, which repeats them, is written out.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Operand(..) => 1,
            Self::Not(a) => a.size(),
            Self::And(a, b) | Self::Or(a, b) => a.size().saturating_add(b.size()),
            Self::Xor(a, b) => a.size().saturating_add(b.size()).saturating_mul(2),
        }
    }
}
