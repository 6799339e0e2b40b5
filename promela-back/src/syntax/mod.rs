//! A Promela file as a tree.

mod c;
mod expr;
mod print;

use std::rc::Rc;

pub use expr::*;

pub type Block = Vec<Stmt>;
pub type Label = Rc<str>;

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    Comment(String),
    Assign(Term, Term),
    /// Blocks until the expression is true.
    Await(Term),
    /// Blocks within a step, and so cannot be part of a `d_step`.
    Pause(Term),
    /// The channel, and then the fields.
    Send(Vec<Term>),
    /// The channel, and then the fields.
    Receive(Access, Vec<Term>),
    /// A format for `printf`, and its arguments.
    Print(String, Vec<Term>),
    /// Unless `holds`, fails the assertion `finding` and cuts the path. `exit` is the end of its `d_step`.
    Check {
        holds: Term,
        finding: Rc<str>,
        exit: Option<Label>,
    },
    /// Fails an assertion, and goes on.
    Report(Rc<str>),
    /// Takes the one arm whose guard is true, or else the last block.
    If(Vec<(Term, Block)>, Block),
    /// Takes any arm whose guard is true. There is always one.
    Choice(Vec<(Term, Block)>),
    While(Term, Block),
    Label(Label),
    Goto(Label),
    /// Marks a loop of the specification. [`passes::loops`](crate::passes) replaces this.
    LoopMark(LoopMark),
    /// A full port blocks the step. [`passes::rollback`](crate::passes) replaces this.
    Blocked,
    DStep(Block),
    Atomic(Block),
    /// The loop in which a process waits: one block for each option.
    Do(Vec<Block>),
    /// Starts a proctype, with its position in its set if it takes one.
    Run(Rc<str>, Option<u32>),
    /// A statement of C.
    Code(String),
    /// Switches off each of these assertions for which the environment has a variable.
    SwitchOff(Vec<Rc<str>>),
    /// Sets [`Term::Verifying`].
    DetectVerifier,
    /// Runs [`File::after_step`].
    AfterStep,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoopMark {
    pub place: if_ir::Place,
    /// Counts the iterations in one activation of a body.
    pub counter: Term,
    /// Whether this is a loop's head, and not the entry to its body.
    pub is_head: bool,
    /// Whether some choices lead out of the loop whatever the variables hold.
    pub has_exit: bool,
}

pub struct Proctype {
    pub comment: String,
    pub name: Rc<str>,
    pub takes_position: bool,
    pub body: Block,
}

pub struct Assertion {
    pub name: Rc<str>,
    pub meaning: String,
    /// A constant expression that tells whether it may fail.
    pub counts: Term,
}

pub struct File {
    /// The lines of the opening comment.
    pub header: Vec<String>,
    /// The C that [`Stmt::Code`] calls.
    pub code: Option<String>,
    pub signals: Vec<Rc<str>>,
    pub assertions: Vec<Assertion>,
    /// What follows every step. The file calls it `after_step`.
    pub after_step: Block,
    pub proctypes: Vec<Proctype>,
    pub init: Block,
    /// The never claim; empty if there is none.
    pub claim: Block,
    /// The flag that a failed check sets.
    pub halted: Term,
    /// What a process needs to move at all.
    pub provided: Term,
}

/// Writes the methods once for shared and for mutable access.
macro_rules! accessors {
    ($blocks:ident, $expressions:ident, $iter:ident $(, $mutable:tt)?) => {
        pub fn $blocks(&$($mutable)? self) -> Vec<&$($mutable)? Block> {
            match self {
                Self::If(arms, otherwise) => arms.$iter().map(|(_, body)| body).chain([otherwise]).collect(),
                Self::Choice(arms) => arms.$iter().map(|(_, body)| body).collect(),
                Self::While(_, body) | Self::DStep(body) | Self::Atomic(body) => vec![body],
                Self::Do(options) => options.$iter().collect(),
                _ => Vec::new(),
            }
        }

        /// Its own expressions, without those of its blocks.
        pub fn $expressions(&$($mutable)? self) -> Vec<&$($mutable)? Term> {
            match self {
                Self::Assign(target, value) => vec![target, value],
                Self::Await(it) | Self::Pause(it) | Self::While(it, _) | Self::Check { holds: it, .. } => vec![it],
                Self::Send(all) | Self::Receive(_, all) | Self::Print(_, all) => all.$iter().collect(),
                Self::If(arms, _) | Self::Choice(arms) => arms.$iter().map(|(guard, _)| guard).collect(),
                _ => Vec::new(),
            }
        }
    };
}

impl Stmt {
    accessors!(blocks, expressions, iter);
    accessors!(blocks_mut, expressions_mut, iter_mut, mut);

    pub fn when(condition: Term, then: Block) -> Self {
        Self::If(vec![(condition, then)], Vec::new())
    }

    pub fn set(target: &Term, value: impl Into<Term>) -> Self {
        Self::Assign(target.clone(), value.into())
    }

    /// The variables and channels that it changes itself.
    pub fn written(&self) -> Vec<CellId> {
        match self {
            Self::Assign(target, _) => target.cell().into_iter().collect(),
            Self::Send(all) => all.iter().take(1).filter_map(Term::cell).collect(),
            Self::Receive(_, all) => all.iter().filter_map(Term::cell).collect(),
            _ => Vec::new(),
        }
    }

    /// The variables and channels that it names itself.
    pub fn mentioned(&self) -> Vec<CellId> {
        let mut all = Vec::new();
        self.expressions().into_iter().for_each(|term| term.walk(&mut |part| all.extend(part.cell())));
        all
    }
}

/// The statements of `block` and all within them, in the order of the text.
pub fn walk(block: &[Stmt]) -> impl Iterator<Item = &Stmt> {
    let mut todo: Vec<&Stmt> = block.iter().rev().collect();
    std::iter::from_fn(move || {
        let stmt = todo.pop()?;
        todo.extend(stmt.blocks().into_iter().flatten().rev());
        Some(stmt)
    })
}

/// Puts what `replace` gives in place of each statement, innermost first.
pub fn rewrite(block: &mut Block, replace: &mut impl FnMut(Stmt) -> Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().into_iter().for_each(|inner| rewrite(inner, replace));
        block.extend(replace(stmt));
    }
}

/// Makes each failed check in `block` run what `fail` gives for its finding, instead of cutting the path.
pub fn catch_failures(block: &mut Block, mut fail: impl FnMut(Rc<str>) -> Block) {
    rewrite(block, &mut |stmt| match stmt {
        Stmt::Check { holds, finding, .. } => vec![Stmt::when(holds.not(), fail(finding))],
        other => vec![other],
    });
}

/// One arm that is open if any of `arms` is, and then takes any of those.
pub fn choice_among(arms: Vec<(Term, Block)>) -> (Term, Block) {
    (Term::any(arms.iter().map(|(guard, _)| guard.clone())), vec![Stmt::Choice(arms)])
}

pub fn has_choice(block: &[Stmt]) -> bool {
    walk(block).any(|stmt| matches!(stmt, Stmt::Choice(_)))
}
