//! The state of one pass over the model, and the means to write statements.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use common::Severity;
use if_ir::{FindingKind, NodeId, Place, ProcessId, Rational, SignalId, Sorts, System};

use crate::behaviour::{Caller, Frame, Instances, Root, Running};
use crate::cells::{Cells, Home, MAX_INT};
use crate::data::{Form, Store, Val};
use crate::names::Names;
use crate::syntax::{Block, CellId, Ex, Label, Stmt, ZERO};
use crate::{Check, Goal, Limits, Mover, Refusal};

/// More statements than this are beyond what gcc compiles in reasonable time.
const MAX_STATEMENTS: usize = 2_000_000;

/// A larger expression is put in a variable before it is used twice.
const MAX_REPEATED: usize = 16;

/// A loop of at most so many rounds is written out.
pub const MAX_UNROLLED: i64 = 4;

/// What one pass hands on to the next.
pub struct Facts {
    pub cells: Cells,
    pub names: Names,
    /// The variables that each step may assign.
    pub written: BTreeMap<String, BTreeSet<Root>>,
    /// Every stored Real is a multiple of this.
    pub real_unit: Rational,
    pub scratch: BTreeMap<(Site, u32, String), usize>,
    pub tables: Vec<(Rc<Form>, Rc<[Val]>)>,
}

/// An action in one activation of its body, which owns the scratch variables that it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub process: Option<ProcessId>,
    pub frame: (u32, u32),
    pub node: Option<NodeId>,
}

/// Who runs the statements that are being written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Both,
    Verifier,
    Simulator,
}

pub struct Writer<'a> {
    pub goal: Goal,
    pub system: &'a System,
    pub labelled: Option<&'a System>,
    pub sorts: &'a Sorts,
    pub limits: Limits,
    pub facts: &'a mut Facts,
    /// What is known of each instance set.
    pub sets: Vec<Instances<'a>>,
    /// The signals that each channel may hold.
    pub carried: Vec<BTreeSet<SignalId>>,
    /// The position in the buffer of each cell of a message.
    pub offsets: BTreeMap<CellId, u32>,
    pub audience: Audience,
    /// Where findings are reported.
    pub place: Place,
    pub site: (Site, u32),
    /// The running body. A property has none.
    pub frame: Option<Rc<Frame<'a>>>,
    /// Those that wait for it, outermost first.
    pub callers: Vec<Caller<'a>>,
    pub step: Running,
    pub checks: BTreeMap<Check, Rc<str>>,
    pub movers: BTreeMap<String, Mover>,
    pub refusal: Option<Refusal>,
    /// How many flags tell of steps that a full port holds back.
    pub held: u32,
    pub draft: Draft,
}

/// The statements under way.
#[derive(Default)]
pub struct Draft {
    out: Block,
    statements: usize,
    labels: u32,
    /// How many counting loops lie around the next statement.
    pub loops: u32,
    /// How many loops are watched for a repetition.
    pub heads: i64,
    /// Whether some step lets the verifier store a state in its middle.
    pub has_pauses: bool,
    findings: BTreeMap<String, u32>,
    /// How many decisions lie around the next statement.
    pub nesting: u32,
    /// Whether some call lies deeper than recursion is unrolled.
    pub cuts_recursion: bool,
    /// The position of the property that is being evaluated.
    pub property: Option<usize>,
    /// What works out whether a full port holds back a channel.
    pub trials: Block,
    /// How many of the flags for steps that are held back belong to instances.
    pub held_by_instances: u32,
}

impl Facts {
    pub fn new() -> Self {
        let (cells, names, written, scratch, tables) = Default::default();
        Self { cells, names, written, real_unit: 1.into(), scratch, tables }
    }
}

impl<'a> Writer<'a> {
    pub fn new(
        goal: Goal,
        system: &'a System,
        labelled: Option<&'a System>,
        limits: Limits,
        sets: Vec<Instances<'a>>,
        facts: &'a mut Facts,
    ) -> Self {
        let (offsets, place, site, frame, step, checks, movers, refusal, held, draft) = Default::default();
        let (sorts, audience) = (&system.model.sorts, Audience::Both);
        let carried = vec![BTreeSet::new(); system.model.channels.len()];
        Self {
            goal,
            system,
            labelled,
            sorts,
            limits,
            facts,
            sets,
            carried,
            offsets,
            audience,
            place,
            site,
            callers: Vec::new(),
            frame,
            step,
            checks,
            movers,
            refusal,
            held,
            draft,
        }
    }

    /// The system whose values are being computed.
    pub fn observed(&self) -> &'a System {
        self.labelled.filter(|_| self.audience == Audience::Simulator).unwrap_or(self.system)
    }

    pub fn refuse(&mut self, message: String) {
        self.refusal.get_or_insert(Refusal { place: self.place, message });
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
                    && format.len() + more.len() < 200 =>
            {
                format.push_str(&more);
                all.extend(rest);
            }
            (Some(Stmt::If(arms, otherwise)), Stmt::If(mut more, rest))
                if arms[0].0 == Ex::Verifying && more[0].0 == Ex::Verifying =>
            {
                arms[0].1.append(&mut more[0].1);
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
        self.capture(write).0
    }

    pub fn set(&mut self, target: &Ex, value: impl Into<Ex>) {
        let value = value.into();
        if *target != value && target.constant().is_none() {
            self.emit(Stmt::Assign(target.clone(), value));
        }
    }

    pub fn when(&mut self, condition: &Ex, then: impl FnOnce(&mut Self)) {
        self.either(condition, then, |_| {});
    }

    pub fn either(
        &mut self,
        condition: &Ex,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let then = if condition.is_false() { Vec::new() } else { self.block(then) };
        let otherwise = if condition.is_true() { Vec::new() } else { self.block(otherwise) };
        self.cases(vec![(condition.clone(), then)], otherwise);
    }

    /// Takes the one arm whose guard is true, or else `otherwise`.
    pub fn cases(&mut self, mut arms: Vec<(Ex, Block)>, otherwise: Block) {
        arms.retain(|(guard, body)| !(guard.is_false() || body.is_empty() && otherwise.is_empty()));
        match arms.iter().position(|arm| arm.0.is_true()) {
            Some(at) => self.extend(arms.swap_remove(at).1),
            None if arms.is_empty() => self.extend(otherwise),
            None => self.emit(Stmt::If(arms, otherwise)),
        }
    }

    /// Takes any arm whose guard is true, or else `otherwise`.
    pub fn any_case(&mut self, mut arms: Vec<(Ex, Block)>, otherwise: Block) {
        arms.retain(|arm| !arm.0.is_false());
        if arms.len() <= 1 {
            return self.cases(arms, otherwise);
        }
        let some = Ex::any(arms.iter().map(|arm| arm.0.clone()));
        self.cases(vec![(some, vec![Stmt::Choice(arms)])], otherwise);
    }

    /// Runs `body` with each index below `count`, which `body` does not change.
    pub fn repeat(&mut self, count: &Ex, mut body: impl FnMut(&mut Self, &Ex)) {
        match count.constant() {
            Some(count @ ..=MAX_UNROLLED) => (0..count).for_each(|index| body(self, &index.into())),
            _ => self.count_to(count, body),
        }
    }

    /// Like [`Self::repeat`], but always as a loop.
    pub fn count_to(&mut self, count: &Ex, body: impl FnOnce(&mut Self, &Ex)) {
        self.draft.loops += 1;
        let index = self.register(&format!("i{}", self.draft.loops));
        let mut body = self.block(|w| body(w, &index));
        self.draft.loops -= 1;
        if !body.is_empty() {
            self.set(&index, ZERO);
            body.push(Stmt::Assign(index.clone(), index.plus(1)));
            self.emit(Stmt::While(index.below(count), body));
        }
    }

    /// Writes something once for the verifier and once for simulations, which keep the values of labels too.
    pub fn for_both(&mut self, write: impl Fn(&mut Self)) {
        if self.labelled.is_none() || self.audience != Audience::Both {
            return write(self);
        }
        let (site, labels) = (self.site, self.draft.labels);
        let variant = |w: &mut Self, audience, labels| {
            (w.audience, w.site, w.draft.labels) = (audience, site, labels);
            let block = w.block(&write);
            w.audience = Audience::Both;
            block
        };
        let verified = variant(self, Audience::Verifier, labels);
        let later = self.draft.labels;
        let mut simulated = variant(self, Audience::Simulator, labels);
        if verified == simulated {
            return self.extend(verified);
        }
        if later != labels {
            simulated = variant(self, Audience::Simulator, later);
        }
        self.emit(Stmt::If(vec![(Ex::Verifying, verified)], simulated));
    }

    pub fn label(&mut self, purpose: &str) -> Label {
        self.draft.labels += 1;
        format!("{purpose}__{}", self.draft.labels).into()
    }

    /// A cell that is not the user's, with room for `size` values from 0 to `high`.
    pub fn helper(&mut self, name: &str, home: &Home, size: u32, high: i64) -> CellId {
        let id = self.facts.cells.get(name, home, size);
        self.facts.cells.admit(id, (0, high), (0, high));
        id
    }

    /// One number of the state, from 0 to `high`.
    pub fn global(&mut self, name: &str, high: i64) -> Ex {
        self.helper(&format!("sdl__{name}"), &Home::State, 1, high).at(ZERO)
    }

    /// A scratch number that everyone shares.
    pub fn register(&mut self, name: &str) -> Ex {
        self.helper(&format!("sdl__{name}"), &Home::Scratch, 1, MAX_INT).at(ZERO)
    }

    /// Scratch that belongs to the present action.
    pub fn scratch(&mut self, form: &Rc<Form>) -> Store {
        self.site.1 += 1;
        let next = self.facts.scratch.len() + 1;
        let number =
            *self.facts.scratch.entry((self.site.0, self.site.1, format!("{form:?}"))).or_insert(next);
        Store::single(format!("sdl__t{number}"), Home::Scratch, form.clone())
    }

    /// A scratch number that belongs to the present action.
    pub fn temporary(&mut self, value: impl Into<Ex>) -> Ex {
        let name = self.scratch(&Rc::new(Form::Void)).name;
        let cell = self.helper(&name, &Home::Scratch, 1, MAX_INT).at(ZERO);
        self.set(&cell, value);
        cell
    }

    /// `ex` in a form that is cheap to repeat.
    pub fn short(&mut self, ex: &Ex) -> Ex {
        if ex.size() > MAX_REPEATED { self.temporary(ex) } else { ex.clone() }
    }

    /// The value that `ex` has now, whatever is assigned later.
    pub fn fixed(&mut self, ex: &Ex) -> Ex {
        if ex.constant().is_some() { ex.clone() } else { self.temporary(ex) }
    }

    /// The name of the assertion for a finding at the present place.
    pub fn finding(&mut self, kind: FindingKind, message: &str, cuts: bool) -> Rc<str> {
        let (place, property) = (self.place, self.draft.property);
        let check = Check { kind, place, message: message.to_owned(), property, cuts };
        let (word, counts) = (kind.name().replace('-', "_"), &mut self.draft.findings);
        let name = self.checks.entry(check).or_insert_with(|| {
            let word = if kind == FindingKind::Unreachable { "reached" } else { &word };
            let name = match property {
                Some(at) => format!("{word}__{}__property", at + 1),
                None => format!("{word}__at__{}", place.line),
            };
            let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { name.into() } else { format!("{name}_{count}").into() }
        });
        name.clone()
    }

    /// Cuts the path with a finding unless `holds`.
    pub fn check(&mut self, holds: Ex, kind: FindingKind, message: &str) {
        if !holds.is_true() {
            let finding = self.finding(kind, message, true);
            self.emit(Stmt::Check { holds, finding, exit: None });
        }
    }

    pub fn bound(&mut self, holds: Ex, message: &str) {
        self.check(holds, FindingKind::ValueBound, message);
    }

    /// Notes a finding that does not cut its path, unless it is only a warning.
    pub fn report(&mut self, kind: FindingKind, message: &str) {
        if self.system.options.severity(kind) != Severity::Warning {
            let finding = self.finding(kind, message, false);
            self.emit(Stmt::Report(finding));
        }
    }

    /// Notes that the search leaves something out. That is no reason to end a simulation.
    pub fn report_gap(&mut self, kind: FindingKind, message: &str) {
        self.for_both(|w| {
            if w.audience != Audience::Simulator {
                w.report(kind, message);
            }
        });
    }

    /// A place as comments show it.
    pub fn source(&self, place: Place) -> String {
        let file = self.system.model.files.get(place.file as usize).map_or("", String::as_str);
        format!("{}:{}", file.rsplit(['/', '\\']).next().unwrap_or(file), place.line)
    }
}

impl CellId {
    pub fn at(self, index: impl Into<Ex>) -> Ex {
        Ex::Cell(self, Box::new(index.into()))
    }
}
