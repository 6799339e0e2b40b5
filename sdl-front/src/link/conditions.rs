//! The truth of a stop condition whose operands may be void.
//!
//! An operand is void while an instance that it names does not live or has not started, or while a `queue_last` in it has
//! no value. A connective is true or false if it is so whatever its void operands would be, and else void too.

use if_ir::{Expr, Op, SortId};

use crate::ast::BinaryOp;
use crate::ir::{conditional, truth};
use crate::lower::Preconditions;

/// A condition, split where its parts have different preconditions.
pub(super) enum Condition {
    Operand(Expr, Preconditions),
    Not(Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
    Xor(Box<Condition>, Box<Condition>),
}

fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    conditional(SortId::BOOLEAN, condition, then, otherwise)
}

impl Condition {
    pub(super) fn not(self) -> Self {
        match self {
            Self::Operand(a, needs) => Self::Operand(choose(a, truth(false), truth(true)), needs),
            other => Self::Not(other.into()),
        }
    }

    /// `self op other`, where `op` is AND, OR, XOR or `=>`. As in TASTE's model checker, the left side guards the right.
    pub(super) fn connect(self, op: BinaryOp, other: Self) -> Self {
        match (self, op, other) {
            (Self::Operand(a, needs), _, Self::Operand(b, same)) if needs == same => {
                let whole = match op {
                    BinaryOp::And => choose(a, b, truth(false)),
                    BinaryOp::Or => choose(a, truth(true), b),
                    BinaryOp::Xor => Expr::apply(SortId::BOOLEAN, Op::Xor, vec![a, b]),
                    _ => choose(a, b, truth(true)),
                };
                Self::Operand(whole, needs)
            }
            (a, BinaryOp::And, b) => Self::And(a.into(), b.into()),
            (a, BinaryOp::Or, b) => Self::Or(a.into(), b.into()),
            (a, BinaryOp::Xor, b) => Self::Xor(a.into(), b.into()),
            (a, _, b) => Self::Or(a.not().into(), b.into()),
        }
    }

    /// Those of each operand.
    pub(super) fn preconditions(&self) -> Vec<&Preconditions> {
        match self {
            Self::Operand(_, needs) => vec![needs],
            Self::Not(a) => a.preconditions(),
            Self::And(a, b) | Self::Or(a, b) | Self::Xor(a, b) => {
                [a.preconditions(), b.preconditions()].concat()
            }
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
