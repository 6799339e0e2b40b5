//! The state of one pass over the model, and the means to write statements.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use common::Severity;
use common::names::underscored;
use if_ir::{BodyId, FindingKind, Model, NodeId, Options, Place, ProcessId, Rational, Sorts, System};

use crate::behaviour::{Caller, Frame, Instances, Queues, Root, StepContext};
use crate::cells::{Cells, MAX_INT, Region};
use crate::data::{Form, Store, Val};
use crate::names::Names;
use crate::syntax::{Block, CellId, Label, Stmt, Term, ZERO, choice_among};
use crate::{Check, Goal, Limits, Mover, Refusal};

/// More statements than this are beyond what gcc compiles in reasonable time.
const MAX_STATEMENTS: usize = 2_000_000;

/// A larger expression is put in a variable before it is used twice.
const MAX_REPEATED: usize = 16;

/// A loop of at most so many rounds is written out.
pub const MAX_UNROLLED: i64 = 4;

/// Spin copies a string into a buffer of fixed size, so no format of `printf` is made longer than this.
const MAX_FORMAT: usize = 200;

/// What is to be translated, and for what.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub goal: Goal,
    pub system: &'a System,
    /// The same system with the values that the labels of a simulation show.
    pub labelled: Option<&'a System>,
    pub limits: Limits,
}

/// What one pass hands on to the next.
pub struct Facts {
    pub cells: Cells,
    pub names: Names,
    /// The variables that each step may assign.
    pub written: BTreeMap<String, BTreeSet<Root>>,
    /// Every stored Real is a multiple of this.
    pub real_unit: Rational,
    /// The number of each scratch variable, by its owner and its form.
    scratch: BTreeMap<(Site, String), usize>,
    /// The constant tables, each with the form of its items.
    pub tables: Vec<(Rc<Form>, Rc<[Val]>)>,
}

/// An action in one activation of its body, which owns the scratch variables that it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub process: Option<ProcessId>,
    pub body: BodyId,
    pub depth: u32,
    pub node: Option<NodeId>,
    /// How many it has taken so far.
    pub taken: u32,
}

/// Which run of Spin executes the statements that are being written.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Both,
    Verification,
    Simulation,
}

/// One pass over the model.
pub struct Writer<'a> {
    pub request: Request<'a>,
    /// The system of the request, and its most used parts.
    pub system: &'a System,
    pub model: &'a Model,
    pub sorts: &'a Sorts,
    pub options: &'a Options,
    pub facts: &'a mut Facts,
    /// What is known of each instance set.
    pub sets: Vec<Instances<'a>>,
    pub queues: Queues,
    pub at: Context<'a>,
    pub step: StepContext,
    pub draft: Draft,
    pub legend: Legend,
}

/// Where the next statement stands.
#[derive(Default)]
pub struct Context<'a> {
    pub mode: Mode,
    /// Where findings are reported.
    pub place: Place,
    pub site: Site,
    /// The running body. A property has none.
    pub frame: Option<Rc<Frame<'a>>>,
    /// The instances that wait for it, outermost first.
    pub callers: Vec<Caller<'a>>,
    /// The position of the property that is being evaluated.
    pub property: Option<usize>,
    /// How many counting loops, and how many decisions, lie around it.
    pub loops: u32,
    pub nesting: u32,
}

/// The statements so far.
#[derive(Default)]
pub struct Draft {
    out: Block,
    statements: usize,
    labels: u32,
    /// How many loops are watched for a repetition.
    pub heads: i64,
    /// Whether some step lets the verifier store a state in its middle.
    pub has_pauses: bool,
    /// Whether some call lies deeper than recursion is unrolled.
    pub cuts_recursion: bool,
    /// The first thing that could not be written.
    pub refusal: Option<Refusal>,
}

/// What the names in Spin's output stand for.
#[derive(Default)]
pub struct Legend {
    pub checks: BTreeMap<Check, Rc<str>>,
    /// How many checks have asked for each name.
    counts: BTreeMap<String, u32>,
    pub movers: BTreeMap<String, Mover>,
}

impl Legend {
    fn name(&mut self, check: Check) -> Rc<str> {
        let name = self.checks.entry(check).or_insert_with_key(|Check { kind, place, property, .. }| {
            let word = if *kind == FindingKind::Unreachable { "reached" } else { kind.name() };
            let name = match property {
                Some(at) => format!("{}__{}__property", underscored(word), at + 1),
                None => format!("{}__at__{}", underscored(word), place.line),
            };
            let count = self.counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { name.into() } else { format!("{name}_{count}").into() }
        });
        name.clone()
    }
}

impl Facts {
    pub fn new() -> Self {
        let (cells, names, written, scratch, tables) = Default::default();
        Self { cells, names, written, real_unit: 1.into(), scratch, tables }
    }
}

impl<'a> Writer<'a> {
    pub fn new(request: Request<'a>, sets: Vec<Instances<'a>>, facts: &'a mut Facts) -> Self {
        let system @ System { model, options, .. } = request.system;
        let (sorts, (queues, at, step, draft, legend)) = (&model.sorts, Default::default());
        Self { request, system, model, sorts, options, facts, sets, queues, at, step, draft, legend }
    }

    pub fn is_simulation(&self) -> bool {
        self.at.mode == Mode::Simulation
    }

    /// The system whose values are being computed.
    pub fn observed(&self) -> &'a System {
        self.request.labelled.filter(|_| self.is_simulation()).unwrap_or(self.system)
    }

    pub fn refuse(&mut self, message: String) {
        self.draft.refusal.get_or_insert(Refusal { place: self.at.place, message });
    }

    pub fn emit(&mut self, stmt: Stmt) {
        self.draft.statements += 1;
        if self.draft.statements == MAX_STATEMENTS {
            self.refuse(format!("the Promela model would have more than {MAX_STATEMENTS} statements"));
        }
        match (self.draft.out.last_mut(), stmt) {
            // Two question marks would begin a trigraph.
            (Some(Stmt::Print(format, all)), Stmt::Print(more, rest))
                if !(format.ends_with("\\n") || format.ends_with("??"))
                    && format.len() + more.len() < MAX_FORMAT =>
            {
                format.push_str(&more);
                all.extend(rest);
            }
            (Some(Stmt::If(arms, otherwise)), Stmt::If(mut more, rest))
                if matches!((&arms[0], &more[0]), ((Term::Verifying, _), (Term::Verifying, _))) =>
            {
                let ((_, first), (_, second)) = (&mut arms[0], &mut more[0]);
                first.append(second);
                otherwise.extend(rest);
            }
            (Some(last @ Stmt::Check { .. }), stmt) if *last == stmt => {}
            (_, stmt) => self.draft.out.push(stmt),
        }
    }

    pub fn extend(&mut self, block: Block) {
        block.into_iter().for_each(|stmt| self.emit(stmt));
    }

    /// The statements that `write` emits, and its result.
    pub fn capture<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = std::mem::take(&mut self.draft.out);
        let result = write(self);
        (std::mem::replace(&mut self.draft.out, outer), result)
    }

    pub fn block(&mut self, write: impl FnOnce(&mut Self)) -> Block {
        let (block, ()) = self.capture(write);
        block
    }

    /// Assigns to `target`. A constant stands for a variable that the file does not need, and is left alone.
    pub fn set(&mut self, target: &Term, value: impl Into<Term>) {
        let value = value.into();
        if *target != value && target.constant().is_none() {
            self.emit(Stmt::set(target, value));
        }
    }

    pub fn when(&mut self, condition: &Term, then: impl FnOnce(&mut Self)) {
        self.either(condition, then, |_| {});
    }

    /// Like [`Self::when`], for statements that are written already.
    pub fn emit_if(&mut self, condition: Term, then: Block) {
        self.cases(vec![(condition, then)], Vec::new());
    }

    pub fn either(&mut self, test: &Term, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let then = if test.is_false() { Vec::new() } else { self.block(then) };
        let otherwise = if test.is_true() { Vec::new() } else { self.block(otherwise) };
        self.cases(vec![(test.clone(), then)], otherwise);
    }

    /// Takes the one arm whose guard is true, or else `otherwise`.
    pub fn cases(&mut self, mut arms: Vec<(Term, Block)>, otherwise: Block) {
        arms.retain(|(guard, body)| !(guard.is_false() || body.is_empty() && otherwise.is_empty()));
        if let Some((_, body)) = arms.iter_mut().find(|(guard, _)| guard.is_true()) {
            return self.extend(std::mem::take(body));
        }
        if arms.is_empty() { self.extend(otherwise) } else { self.emit(Stmt::If(arms, otherwise)) }
    }

    /// Takes the one arm whose guard is true. There is always one, so the last needs no test.
    pub fn all_cases(&mut self, mut arms: Vec<(Term, Block)>) {
        let (_, last) = arms.pop().unzip();
        self.cases(arms, last.unwrap_or_default());
    }

    /// Takes any arm whose guard is true, or else `otherwise`.
    pub fn any_case(&mut self, mut arms: Vec<(Term, Block)>, otherwise: Block) {
        arms.retain(|(guard, _)| !guard.is_false());
        if arms.len() <= 1 {
            return self.cases(arms, otherwise);
        }
        self.cases(vec![choice_among(arms)], otherwise);
    }

    /// Runs `body` with each index below `count`, which `body` does not change.
    pub fn repeat(&mut self, count: &Term, mut body: impl FnMut(&mut Self, &Term)) {
        match count.constant() {
            Some(count @ ..=MAX_UNROLLED) => (0..count).for_each(|index| body(self, &index.into())),
            _ => self.count_to(count, body),
        }
    }

    /// Like [`Self::repeat`], but always as a loop.
    pub fn count_to(&mut self, count: &Term, body: impl FnOnce(&mut Self, &Term)) {
        self.at.loops += 1;
        let index = self.register(&format!("i{}", self.at.loops));
        let body = self.block(|w| body(w, &index));
        self.at.loops -= 1;
        if !body.is_empty() {
            self.count_with(&index, count, body);
        }
    }

    /// Runs `body` with `index` going from 0 to below `count`.
    pub fn count_with(&mut self, index: &Term, count: impl Into<Term>, mut body: Block) {
        self.set(index, ZERO);
        body.push(Stmt::set(index, index.plus(1)));
        self.emit(Stmt::While(index.below(count), body));
    }

    /// Writes something once for the verifier and once for simulations, which keep the values of labels too.
    pub fn for_both(&mut self, write: impl Fn(&mut Self)) {
        if self.request.labelled.is_none() || self.at.mode != Mode::Both {
            return write(self);
        }
        let (site, labels) = (self.at.site, self.draft.labels);
        let variant = |w: &mut Self, mode, labels| {
            (w.at.mode, w.at.site, w.draft.labels) = (mode, site, labels);
            let block = w.block(&write);
            w.at.mode = Mode::Both;
            block
        };
        let verified = variant(self, Mode::Verification, labels);
        let later = self.draft.labels;
        let mut simulated = variant(self, Mode::Simulation, labels);
        if verified == simulated {
            return self.extend(verified);
        }
        if later != labels {
            simulated = variant(self, Mode::Simulation, later);
        }
        self.emit(Stmt::If(vec![(Term::Verifying, verified)], simulated));
    }

    /// A new label.
    pub fn label(&mut self, purpose: &str) -> Label {
        self.draft.labels += 1;
        format!("{purpose}__{}", self.draft.labels).into()
    }

    /// A cell that is not the user's, with room for `size` values from 0 to `high`.
    pub fn helper(&mut self, name: &str, region: &Region, size: u32, high: i64) -> CellId {
        let id = self.facts.cells.get(name, region, size);
        self.facts.cells.widen(id, (0, high), (0, high));
        id
    }

    /// One number of the state, from 0 to `high` as far as Promela counts.
    pub fn global(&mut self, name: &str, high: i64) -> Term {
        self.helper(&format!("sdl__{name}"), &Region::State, 1, high.min(MAX_INT)).at(ZERO)
    }

    /// A number that is never part of the state, not even across a choice.
    pub fn hidden(&mut self, name: &str) -> Term {
        self.helper(name, &Region::Table, 1, MAX_INT).at(ZERO)
    }

    /// A scratch number that everyone shares.
    pub fn register(&mut self, name: &str) -> Term {
        self.helper(&format!("sdl__{name}"), &Region::Scratch, 1, MAX_INT).at(ZERO)
    }

    /// Scratch that belongs to the present action.
    pub fn scratch(&mut self, form: &Rc<Form>) -> Store {
        self.at.site.taken += 1;
        let next = self.facts.scratch.len() + 1;
        let number = *self.facts.scratch.entry((self.at.site, format!("{form:?}"))).or_insert(next);
        Store::single(format!("sdl__t{number}"), Region::Scratch, form.clone())
    }

    /// A scratch number that belongs to the present action.
    pub fn temporary(&mut self, value: impl Into<Term>) -> Term {
        let name = self.scratch(&Rc::new(Form::Void)).name;
        let cell = self.helper(&name, &Region::Scratch, 1, MAX_INT).at(ZERO);
        self.set(&cell, value);
        cell
    }

    /// `term` in a form that is cheap to repeat.
    pub fn short(&mut self, term: &Term) -> Term {
        if term.size() > MAX_REPEATED { self.temporary(term) } else { term.clone() }
    }

    /// The value that `term` has now, whatever is assigned later.
    pub fn fixed(&mut self, term: &Term) -> Term {
        if term.constant().is_some() { term.clone() } else { self.temporary(term) }
    }

    /// The name of the assertion for a finding at the present place that does not cut its path.
    pub fn finding(&mut self, kind: FindingKind, message: &str) -> Rc<str> {
        self.legend.name(self.describe(kind, message))
    }

    fn describe(&self, kind: FindingKind, message: &str) -> Check {
        Check { kind, place: self.at.place, message: message.into(), property: self.at.property, cuts: false }
    }

    /// Cuts the path with a finding unless `holds`.
    pub fn check(&mut self, holds: Term, kind: FindingKind, message: &str) {
        if !holds.is_true() {
            let finding = self.legend.name(Check { cuts: true, ..self.describe(kind, message) });
            self.emit(Stmt::Check { holds, finding, exit: None });
        }
    }

    /// Cuts the path with `value-bound` unless `holds`.
    pub fn bound(&mut self, holds: Term, message: &str) {
        self.check(holds, FindingKind::ValueBound, message);
    }

    /// Notes a finding that does not cut its path, unless it is only a warning.
    pub fn report(&mut self, kind: FindingKind, message: &str) {
        if self.options.severity(kind) != Severity::Warning {
            let finding = self.finding(kind, message);
            self.emit(Stmt::Report(finding));
        }
    }

    /// Notes that the search leaves something out. That is no reason to end a simulation.
    pub fn report_gap(&mut self, kind: FindingKind, message: &str) {
        self.for_both(|w| {
            if !w.is_simulation() {
                w.report(kind, message);
            }
        });
    }

    /// A comment that begins with a place in the source.
    pub fn title(&self, place: Place, what: &str) -> String {
        format!("{}: {what}", self.model.short_place(place))
    }
}

impl CellId {
    pub fn at(self, index: impl Into<Term>) -> Term {
        Term::Cell(self, Box::new(index.into()))
    }
}
