//! Expressions, which never change a state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{BodyId, ExternalId, FindingKind, Op, ProcessId, SignalId, SortId, Value, Var, VarId};

/// A typed expression. Its value always lies in the range of its sort, so `n + 1` is an Integer whatever `n` is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expr {
    /// The sort of the result.
    pub sort: SortId,
    /// What is computed.
    pub kind: ExprKind,
    /// The operands, evaluated from left to right.
    pub operands: Vec<Expr>,
}

/// What an expression computes from its operands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExprKind {
    /// A constant; [`Value::Undefined`] for an omitted argument. It holds no Time: see [`Self::Epoch`].
    Constant(Value),
    /// The value of a variable, which may be undefined.
    Variable(Var),
    /// A predefined operator.
    Apply(Op),
    /// `IF a THEN b ELSE c FI`, which evaluates only the chosen arm.
    If,
    /// NOW.
    Now,
    /// The Time at which the system started. The Time literal 5 is `Epoch + 5`.
    Epoch,
    /// SELF.
    SelfPid,
    /// ACTIVE of a timer; the operands are its arguments.
    Active(SignalId),
    /// VIEW of a variable of a process's own body. The operand, if any, is the PId of the instance;
    /// otherwise it is any live one. Without such an instance it raises `undefined-value`.
    View(ProcessId, VarId),
    /// In properties only: a variable of the instance with this number in order of creation, from 1.
    /// In a set of at most one, the number [`ONLY_INSTANCE`](crate::ONLY_INSTANCE) is whichever lives.
    Observe(ProcessId, u32, VarId),
    /// In properties only: how many signals of this name wait for the first instance of a set.
    Queued(ProcessId, SignalId),
    /// Whether the operand is the PId of an instance of this set.
    IsOf(ProcessId),
    /// A call of one of [`Model::operators`](crate::Model::operators).
    Call(BodyId),
    /// A call of external code, with an operand for every parameter. It gives the result,
    /// or the new value of the IN/OUT parameter at this position.
    External(ExternalId, Option<u32>),
    /// ANY of the expression's sort.
    Any,
    /// Raises a dynamic error with this message, as the term `ERROR!` does.
    Error(FindingKind, String),
    /// Only in a closed system, in place of ANY and of external code that is not linked:
    /// evaluates its operands for their errors, then gives each value of the domain.
    OneOf(Domain),
    /// Only in a closed system, in place of a computation whose result cannot matter:
    /// evaluates its operands for their errors, then gives [`Value::Forgotten`].
    #[serde(rename = "Faint")]
    Sliced,
}

/// The values that are tried for an open choice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    /// At least one value.
    pub values: Arc<[Value]>,
    /// Whether values that could matter are left out.
    pub sampled: bool,
    /// The external code whose result this stands for.
    pub external: Option<ExternalId>,
}

impl Expr {
    /// An expression without operands.
    pub fn leaf(sort: SortId, kind: ExprKind) -> Self {
        Self { sort, kind, operands: Vec::new() }
    }

    /// A constant.
    pub fn constant(sort: SortId, value: Value) -> Self {
        Self::leaf(sort, ExprKind::Constant(value))
    }

    /// The value of a variable.
    pub fn variable(sort: SortId, var: Var) -> Self {
        Self::leaf(sort, ExprKind::Variable(var))
    }

    /// A predefined operator with a result of `sort`.
    pub fn apply(sort: SortId, op: Op, operands: Vec<Self>) -> Self {
        Self { sort, kind: ExprKind::Apply(op), operands }
    }

    /// The value, if this is a constant.
    pub fn as_constant(&self) -> Option<&Value> {
        match &self.kind {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// This expression and all within it, outermost first.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut todo = vec![self];
        std::iter::from_fn(move || {
            let expr = todo.pop()?;
            todo.extend(expr.operands.iter().rev());
            Some(expr)
        })
    }

    /// Calls `rewrite` on this expression and all within it, innermost first.
    pub fn rewrite(&mut self, rewrite: &mut impl FnMut(&mut Self)) {
        for operand in &mut self.operands {
            operand.rewrite(rewrite);
        }
        rewrite(self);
    }

    /// Whether it is a time that surely lies in the future.
    pub fn is_later_than_now(&self) -> bool {
        let is_positive = |it: &Self| matches!(it.as_constant(), Some(Value::Real(wait)) if *wait > 0.into());
        match (&self.kind, &self.operands[..]) {
            (ExprKind::Apply(Op::Add), [a, b]) => {
                a.kind == ExprKind::Now && is_positive(b) || b.kind == ExprKind::Now && is_positive(a)
            }
            _ => false,
        }
    }

    /// Whether it reads NOW, so that its value may change while the instance waits.
    pub fn reads_now(&self) -> bool {
        self.walk().any(|expr| expr.kind == ExprKind::Now)
    }
}

/// A variable, or a part of one, that can be assigned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The variable.
    pub var: Var,
    /// The way to the part.
    pub path: Vec<Selector>,
}

/// One step into a composite value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Selector {
    /// The field of a struct at this position.
    Field(u32),
    /// An element of an array or string. A bad index raises `index`.
    Index(Expr),
}

impl Target {
    /// A whole variable.
    pub fn whole(var: Var) -> Self {
        Self { var, path: Vec::new() }
    }

    /// The indices.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.path.iter().filter_map(|selector| match selector {
            Selector::Index(index) => Some(index),
            Selector::Field(_) => None,
        })
    }

    /// The indices, for rewriting.
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.path.iter_mut().filter_map(|selector| match selector {
            Selector::Index(index) => Some(index),
            Selector::Field(_) => None,
        })
    }
}
