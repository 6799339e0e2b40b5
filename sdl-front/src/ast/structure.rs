//! Scopes and what they define, apart from data types.

use common::Span;

use super::{
    Body, Channel, Connect, EntityKind, Expr, Gate, Generator, Identifier, Name, Newtype, Properties, Signal,
    SignalItem, Synonym, Syntype, Timer,
};

/// All files of a specification.
#[derive(Clone, Debug, Default)]
pub struct Specification {
    /// What stands outermost in the files, in their order: packages, the system, and the definitions
    /// that are REFERENCED from elsewhere. All of these are [`DefinitionKind::Unit`]s.
    pub scope: Scope,
}

/// The definitions of one scope, in the order of the text.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// A list such as `SIGNAL a, b;` or `DCL x, y Integer;` gives one definition for each name.
    pub definitions: Vec<Definition>,
    /// Text was skipped here after an error, so a name that seems undefined may have been defined.
    pub incomplete: bool,
}

/// One definition.
#[derive(Clone, Debug)]
pub struct Definition {
    /// What it defines.
    pub kind: DefinitionKind,
    /// Its text; for one of a list, its part of the list.
    pub span: Span,
}

/// What a [`Definition`] defines.
#[derive(Clone, Debug)]
pub enum DefinitionKind {
    /// A package, agent, type of agents, procedure or operator.
    Unit(Box<Unit>),
    /// `USE`, where it stands among definitions. Before a heading it is part of that [`Unit`].
    Use(Use),
    /// `CHANNEL` or `SIGNALROUTE`.
    Channel(Box<Channel>),
    /// `CONNECT`.
    Connect(Connect),
    /// `GATE`.
    Gate(Gate),
    /// `SIGNAL`.
    Signal(Box<Signal>),
    /// `SIGNALLIST name = items`.
    SignalList(Name, Vec<SignalItem>),
    /// `SIGNALSET items`.
    SignalSet(Vec<SignalItem>),
    /// `TIMER`.
    Timer(Timer),
    /// `DCL`.
    Variable(Box<Variable>),
    /// `VIEWED name sort`.
    Viewed(Identifier, Identifier),
    /// `IMPORTED name sort`.
    Imported(Identifier, Identifier),
    /// `IMPORTED PROCEDURE`.
    ImportedProcedure(Identifier, Option<Signature>),
    /// `REMOTE name sort`.
    RemoteVariable(RemoteVariable),
    /// `REMOTE PROCEDURE`.
    RemoteProcedure(RemoteProcedure),
    /// `NEWTYPE`.
    Newtype(Box<Newtype>),
    /// `SYNTYPE`.
    Syntype(Box<Syntype>),
    /// `SYNONYM`.
    Synonym(Box<Synonym>),
    /// `GENERATOR`.
    Generator(Box<Generator>),
    /// `SELECT IF (condition); ... ENDSELECT`. Its definitions belong to the enclosing scope.
    Select(Expr, Scope),
    /// A definition that was faulty or refused, with the names that it seems to define, of whatever
    /// kind. No use of these names deserves another error.
    Error(Vec<Name>),
}

/// The keyword that opens a [`Unit`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are SDL's keywords")]
pub enum UnitKind {
    Package,
    System,
    Block,
    Substructure,
    Process,
    Service,
    Procedure,
    Operator,
}

/// A scope unit of SDL, with a heading, definitions and perhaps a body. Parts that a kind of unit
/// cannot have are empty.
#[derive(Clone, Debug)]
pub struct Unit {
    /// Its keyword.
    pub kind: UnitKind,
    /// `TYPE` follows the keyword.
    pub is_type: bool,
    /// Its name, qualified only where it answers a reference. A substructure without a name has
    /// that of its block or channel.
    pub name: Identifier,
    /// Where its contents are.
    pub form: UnitForm,
    /// The `USE` clauses before it.
    pub uses: Vec<Use>,
    /// `INTERFACE` of a package.
    pub interface: Option<Vec<Selection>>,
    /// `VIRTUAL`, `REDEFINED` or `FINALIZED`.
    pub virtuality: Option<Virtuality>,
    /// `EXPORTED [AS remote]` before a procedure.
    pub exported: Option<Exported>,
    /// Formal context parameters.
    pub context: Vec<ContextParameter>,
    /// `ATLEAST`.
    pub at_least: Option<Identifier>,
    /// `INHERITS`.
    pub inherits: Option<TypeExpr>,
    /// `(initial, maximum)` of a process, or the size of a block set as `initial`.
    pub counts: Option<Counts>,
    /// `FPAR`.
    pub parameters: Vec<Parameter>,
    /// `RETURNS`.
    pub result: Option<Returns>,
    /// Its definitions; `incomplete` too if part of the heading was lost.
    pub scope: Scope,
    /// Its start transition, states and free actions, if it has any. A textual body `{ ... }` is a
    /// start transition of one compound statement, and then RETURN if its end can be reached.
    pub body: Option<Body>,
    /// From the heading to the end.
    pub span: Span,
}

impl Unit {
    /// A unit with nothing in it.
    pub fn new(kind: UnitKind, name: Identifier, span: Span) -> Self {
        Unit {
            kind,
            is_type: false,
            name,
            form: UnitForm::Defined,
            uses: Vec::new(),
            interface: None,
            virtuality: None,
            exported: None,
            context: Vec::new(),
            at_least: None,
            inherits: None,
            counts: None,
            parameters: Vec::new(),
            result: None,
            scope: Scope::default(),
            body: None,
            span,
        }
    }

    /// What a qualifier calls it.
    pub fn entity_kind(&self) -> EntityKind {
        match (self.kind, self.is_type) {
            (UnitKind::Package, _) => EntityKind::Package,
            (UnitKind::System, false) => EntityKind::System,
            (UnitKind::System, true) => EntityKind::SystemType,
            (UnitKind::Block, false) => EntityKind::Block,
            (UnitKind::Block, true) => EntityKind::BlockType,
            (UnitKind::Substructure, _) => EntityKind::Substructure,
            (UnitKind::Process, false) => EntityKind::Process,
            (UnitKind::Process, true) => EntityKind::ProcessType,
            (UnitKind::Service, false) => EntityKind::Service,
            (UnitKind::Service, true) => EntityKind::ServiceType,
            (UnitKind::Procedure, _) => EntityKind::Procedure,
            (UnitKind::Operator, _) => EntityKind::Operator,
        }
    }
}

/// Where the contents of a [`Unit`] are.
#[derive(Clone, Debug)]
pub enum UnitForm {
    /// Here.
    Defined,
    /// `REFERENCED`: in a definition outside the system.
    Referenced,
    /// `EXTERNAL`: not in SDL.
    External,
    /// `name : type`: in the type.
    Instance(TypeExpr),
}

/// Whether a subtype may replace a type or transition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are SDL's keywords")]
pub enum Virtuality {
    Virtual,
    Redefined,
    Finalized,
}

/// `EXPORTED`, on a variable or procedure.
#[derive(Clone, Debug)]
pub struct Exported {
    /// `AS remote`.
    pub remote: Option<Identifier>,
    /// The keyword.
    pub span: Span,
}

/// `(initial, maximum)`.
#[derive(Clone, Debug)]
pub struct Counts {
    /// The number of instances at the beginning.
    pub initial: Option<Expr>,
    /// The most that live at one time.
    pub maximum: Option<Expr>,
    /// With the parentheses.
    pub span: Span,
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// `IN`, or nothing.
    In,
    /// `IN/OUT`.
    InOut,
    /// `OUT`, from SDL-2000.
    Out,
}

/// One formal parameter.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// How it is passed.
    pub mode: Mode,
    /// Its name.
    pub name: Name,
    /// Its sort.
    pub sort: Identifier,
}

/// `RETURNS [name] sort`.
#[derive(Clone, Debug)]
pub struct Returns {
    /// The variable that holds the result.
    pub name: Option<Name>,
    /// The sort of the result.
    pub sort: Identifier,
}

/// Parameters without names, and a result.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// `FPAR`.
    pub parameters: Vec<(Mode, Identifier)>,
    /// `RETURNS`.
    pub result: Option<Identifier>,
}

/// `USE package [/ selection]`.
#[derive(Clone, Debug)]
pub struct Use {
    /// The package.
    pub package: Name,
    /// What is taken from it, if not everything.
    pub selection: Option<Vec<Selection>>,
    /// The clause.
    pub span: Span,
}

/// A definition of a package, named in `USE` or `INTERFACE`.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Its kind, if given. `NEWTYPE` is [`EntityKind::Sort`].
    pub kind: Option<EntityKind>,
    /// Its name.
    pub name: Name,
}

/// A type with its actual context parameters: `t<a, , c>`.
#[derive(Clone, Debug)]
pub struct TypeExpr {
    /// The type.
    pub base: Identifier,
    /// The actual parameters. A numeral is a name, so it may stand here.
    pub actuals: Vec<Option<Identifier>>,
    /// All of it.
    pub span: Span,
}

/// One formal context parameter.
#[derive(Clone, Debug)]
pub struct ContextParameter {
    /// Its name.
    pub name: Name,
    /// Its kind and constraint.
    pub kind: ContextKind,
}

/// The kind of a [`ContextParameter`], with its constraint.
#[derive(Clone, Debug)]
pub enum ContextKind {
    /// `SIGNAL`. A list of sorts is a [`Constraint::Signature`].
    Signal(Constraint),
    /// `TIMER`, with its sorts.
    Timer(Vec<Identifier>),
    /// `DCL`, with its sort.
    Variable(Identifier),
    /// `REMOTE`, with its sort.
    RemoteVariable(Identifier),
    /// `SYNONYM`, with its sort.
    Synonym(Identifier),
    /// `NEWTYPE`.
    Sort(Constraint),
    /// `PROCESS`.
    Process(Constraint),
    /// `PROCEDURE`.
    Procedure(Constraint),
    /// `REMOTE PROCEDURE`.
    RemoteProcedure(Constraint),
}

/// What an actual context parameter must be.
#[derive(Clone, Debug)]
pub enum Constraint {
    /// Anything of the right kind.
    None,
    /// `ATLEAST type`.
    AtLeast(Identifier),
    /// An instance set of this very type.
    Exactly(Identifier),
    /// Anything with these parameters.
    Signature(Signature),
    /// A sort with these literals and operators.
    Properties(Box<Properties>),
}

/// One variable.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name.
    pub name: Name,
    /// Its sort.
    pub sort: Identifier,
    /// Its initial value.
    pub initial: Option<Expr>,
    /// `REVEALED`.
    pub revealed: bool,
    /// `EXPORTED`.
    pub exported: Option<Exported>,
}

/// One remote variable.
#[derive(Clone, Debug)]
pub struct RemoteVariable {
    /// Its name.
    pub name: Name,
    /// Its sort.
    pub sort: Identifier,
    /// `NODELAY`.
    pub no_delay: bool,
}

/// `REMOTE PROCEDURE`.
#[derive(Clone, Debug)]
pub struct RemoteProcedure {
    /// Its name.
    pub name: Name,
    /// `NODELAY`.
    pub no_delay: bool,
    /// Its parameters and result.
    pub signature: Signature,
}
