//! Signals, timers, and the paths on which signals travel.

use common::Span;

use super::{Constraint, ContextParameter, Expr, Identifier, Name, TypeExpr, Unit};

/// A channel or signal route.
#[derive(Clone, Debug)]
pub struct Channel {
    /// Its name. SDL-96 lets a channel go without; it then has one that cannot be written.
    pub name: Name,
    /// `SIGNALROUTE`, not `CHANNEL`.
    pub is_route: bool,
    /// `NODELAY`.
    pub no_delay: bool,
    /// One for each direction.
    pub flows: Vec<Flow>,
    /// Its substructure.
    pub substructure: Option<Unit>,
    /// A flow was lost to an error.
    pub incomplete: bool,
}

/// `FROM a TO b WITH signals`.
#[derive(Clone, Debug)]
pub struct Flow {
    /// The sending end.
    pub from: Endpoint,
    /// The receiving end.
    pub to: Endpoint,
    /// Empty if `WITH` is left out, as SDL-96 allows.
    pub signals: Vec<SignalItem>,
    /// All of it.
    pub span: Span,
}

/// One end of a [`Flow`].
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// The block, process or service; none for `ENV`.
    pub agent: Option<Identifier>,
    /// `VIA gate`.
    pub gate: Option<Name>,
    /// All of it.
    pub span: Span,
}

/// `CONNECT outer AND inner`.
#[derive(Clone, Debug)]
pub struct Connect {
    /// The paths outside, or a block in a channel substructure; empty for `ENV`.
    pub outer: Vec<Identifier>,
    /// The paths inside.
    pub inner: Vec<Identifier>,
}

/// `GATE`.
#[derive(Clone, Debug)]
pub struct Gate {
    /// Its name.
    pub name: Name,
    /// `ADDING`: it extends an inherited gate.
    pub adding: bool,
    /// One for each direction.
    pub flows: Vec<GateFlow>,
}

/// `IN [FROM [ATLEAST] type] [WITH signals]`, or the same with `OUT` and `TO`.
#[derive(Clone, Debug)]
pub struct GateFlow {
    /// `IN`, not `OUT`.
    pub inward: bool,
    /// What may be at the other end.
    pub endpoint: Constraint,
    /// What it carries.
    pub signals: Vec<SignalItem>,
    /// All of it.
    pub span: Span,
}

/// One item in a list of signals.
#[derive(Clone, Debug)]
pub struct SignalItem {
    /// What it names.
    pub name: Identifier,
    /// How it is written.
    pub kind: SignalItemKind,
}

/// How a [`SignalItem`] is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignalItemKind {
    /// A bare name: a signal or timer, or in SDL-96 also a signal list, remote procedure or remote variable.
    Plain,
    /// `(name)`: a signal list.
    List,
    /// `PROCEDURE name`.
    Procedure,
    /// `REMOTE name`.
    Remote,
}

/// One signal.
#[derive(Clone, Debug)]
pub struct Signal {
    /// Its name.
    pub name: Name,
    /// Formal context parameters.
    pub context: Vec<ContextParameter>,
    /// `INHERITS`.
    pub inherits: Option<TypeExpr>,
    /// The sorts of its parameters.
    pub sorts: Vec<Identifier>,
    /// The subsignals of its `REFINEMENT`.
    pub refinement: Vec<Signal>,
    /// `REVERSE`, on a subsignal.
    pub reverse: bool,
}

/// One timer.
#[derive(Clone, Debug)]
pub struct Timer {
    /// Its name.
    pub name: Name,
    /// The sorts of its parameters.
    pub sorts: Vec<Identifier>,
    /// Its default duration.
    pub duration: Option<Expr>,
}
