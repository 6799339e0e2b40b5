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
    Assign(Ex, Ex),
    /// Blocks until the expression is true.
    Await(Ex),
    /// Blocks within a step, and so cannot be part of a `d_step`.
    Pause(Ex),
    /// The channel, and then the fields.
    Send(Vec<Ex>),
    /// The channel, and then the fields. With the flag, it takes the oldest message that fits from anywhere.
    Receive(bool, Vec<Ex>),
    /// A format for `printf`, and its arguments.
    Print(String, Vec<Ex>),
    /// Unless `holds`, fails the assertion `finding` and cuts the path. `exit` is the end of its `d_step`.
    Check {
        holds: Ex,
        finding: Rc<str>,
        exit: Option<Label>,
    },
    /// Fails an assertion, and goes on.
    Report(Rc<str>),
    /// Takes the one arm whose guard is true, or else the last block.
    If(Vec<(Ex, Block)>, Block),
    /// Takes any arm whose guard is true. There is always one.
    Choice(Vec<(Ex, Block)>),
    While(Ex, Block),
    Label(Label),
    Goto(Label),
    /// The head of a loop of the specification, until [`passes::loops`](crate::passes) guards it.
    Lap(Lap),
    /// The step cannot be taken, until [`passes::attempt`](crate::passes) undoes it.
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
    Spare(Vec<Rc<str>>),
    /// Sets [`Ex::Verifying`].
    DetectVerifier,
    /// Runs [`File::settle`].
    Settle,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lap {
    pub place: if_ir::Place,
    /// Counts the laps of one activation of a body.
    pub counter: Ex,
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
    pub counts: Ex,
}

pub struct File {
    /// The lines of the opening comment.
    pub header: Vec<String>,
    /// The C that [`Stmt::Code`] calls.
    pub code: Option<String>,
    pub signals: Vec<Rc<str>>,
    pub assertions: Vec<Assertion>,
    /// What follows every step.
    pub settle: Block,
    pub proctypes: Vec<Proctype>,
    pub init: Block,
    /// The never claim; empty if there is none.
    pub claim: Block,
    pub halted: Ex,
    /// What a process needs to move at all.
    pub provided: Ex,
}

impl Stmt {
    pub fn when(condition: Ex, then: Block) -> Self {
        Self::If(vec![(condition, then)], Vec::new())
    }

    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::If(arms, otherwise) => arms.iter().map(|arm| &arm.1).chain([otherwise]).collect(),
            Self::Choice(arms) => arms.iter().map(|arm| &arm.1).collect(),
            Self::While(_, body) | Self::DStep(body) | Self::Atomic(body) => vec![body],
            Self::Do(options) => options.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match self {
            Self::If(arms, otherwise) => arms.iter_mut().map(|arm| &mut arm.1).chain([otherwise]).collect(),
            Self::Choice(arms) => arms.iter_mut().map(|arm| &mut arm.1).collect(),
            Self::While(_, body) | Self::DStep(body) | Self::Atomic(body) => vec![body],
            Self::Do(options) => options.iter_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// Its own expressions, without those of its blocks.
    pub fn expressions(&self) -> Vec<&Ex> {
        match self {
            Self::Assign(target, value) => vec![target, value],
            Self::Await(ex) | Self::Pause(ex) | Self::While(ex, _) | Self::Check { holds: ex, .. } => {
                vec![ex]
            }
            Self::Send(all) | Self::Receive(_, all) | Self::Print(_, all) => all.iter().collect(),
            Self::If(arms, _) | Self::Choice(arms) => arms.iter().map(|arm| &arm.0).collect(),
            _ => Vec::new(),
        }
    }

    pub fn expressions_mut(&mut self) -> Vec<&mut Ex> {
        match self {
            Self::Assign(target, value) => vec![target, value],
            Self::Await(ex) | Self::Pause(ex) | Self::While(ex, _) | Self::Check { holds: ex, .. } => {
                vec![ex]
            }
            Self::Send(all) | Self::Receive(_, all) | Self::Print(_, all) => all.iter_mut().collect(),
            Self::If(arms, _) | Self::Choice(arms) => arms.iter_mut().map(|arm| &mut arm.0).collect(),
            _ => Vec::new(),
        }
    }

    /// The variables and channels that it changes itself.
    pub fn written(&self) -> Vec<CellId> {
        match self {
            Self::Assign(target, _) => target.cell().into_iter().collect(),
            Self::Send(all) => all.iter().take(1).filter_map(Ex::cell).collect(),
            Self::Receive(_, all) => all.iter().filter_map(Ex::cell).collect(),
            _ => Vec::new(),
        }
    }

    /// The variables and channels that it names itself.
    pub fn mentioned(&self) -> Vec<CellId> {
        let mut all = Vec::new();
        self.expressions().into_iter().for_each(|ex| ex.walk(&mut |part| all.extend(part.cell())));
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

pub fn has_choice(block: &[Stmt]) -> bool {
    walk(block).any(|stmt| matches!(stmt, Stmt::Choice(_)))
}
