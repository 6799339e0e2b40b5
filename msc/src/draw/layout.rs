//! A basic chart as rows and columns, for either kind of picture.

use std::collections::{BTreeSet, HashMap};

use common::Span;

use super::{Notes, clip, width};
use crate::write::joined;
use crate::{Address, Basic, Bound, Content, Event, EventKind, Item, matching};

/// A column is an instance, counted from 1, or a side of the chart's frame.
pub type Column = usize;

/// Longer labels are cut.
pub const MAX_LABEL: usize = 44;

#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Text,
    Svg,
}

/// What a row shows.
pub enum Figure {
    /// A message that is sent in this row, and consumed in the row `until`.
    Arrow {
        from: Column,
        to: Column,
        until: usize,
    },
    /// The consumption of a message that is sent in another row.
    Arrival(Column),
    /// A message with no other end in the picture.
    Stub {
        at: Column,
        is_output: bool,
        towards_right: bool,
    },
    Create {
        from: Column,
        to: Column,
    },
    Timer {
        at: Column,
        sign: TimerSign,
        since: Option<usize>,
    },
    Action(Column),
    Stop(Column),
    Condition(Column, Column),
    Reference(Column, Column),
    /// The top of an inline expression, which ends in the row `until`. It reaches so many characters beyond its columns.
    Open {
        first: Column,
        last: Column,
        until: usize,
        reach: (usize, usize),
    },
    /// The line between two operands of the expression whose top is in this row.
    Separator(usize),
    Close,
    Note,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TimerSign {
    Start,
    Stop,
    Timeout,
}

pub struct Row {
    pub figure: Figure,
    pub label: String,
    /// Where its events come from, each with its column.
    pub spans: Vec<(Span, Column)>,
    /// The numbers of its marks.
    pub marks: BTreeSet<usize>,
    /// Labels, bounds, comments and notes.
    pub margin: Vec<String>,
}

/// The rows in which an instance is created and stops.
#[derive(Clone, Copy, Default)]
pub struct Life {
    pub created: Option<usize>,
    pub stopped: Option<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Coregion {
    pub column: Column,
    pub first_row: usize,
    pub last_row: usize,
}

pub struct Layout {
    pub rows: Vec<Row>,
    /// The names of the columns, of which the first and last are empty.
    pub names: Vec<String>,

    pub lives: Vec<Life>,
    pub coregions: Vec<Coregion>,
}

impl Row {
    /// The numbers of its marks, and its other margin notes, each cut to `most` characters.
    pub fn margin_text(&self, most: usize) -> String {
        let marks = self.marks.iter().map(|number| format!("({number})"));
        joined(marks.chain(self.margin.iter().map(|it| clip(it, most))), " ")
    }
}

struct Builder<'a> {
    basic: &'a Basic,
    notes: &'a Notes,
    layout: Layout,
    events: Vec<&'a Event>,
    partners: Vec<Option<usize>>,
    /// The row of each event so far.
    rows: Vec<usize>,
    timers: HashMap<(Column, String), usize>,
    coregions: HashMap<usize, Coregion>,
    /// The span of the last note in the margin.
    last_note: Option<Span>,
}

impl Layout {
    pub fn new(basic: &Basic, notes: &Notes) -> Self {
        let events = basic.events();
        let named: Vec<_> =
            events.iter().map(|it| Some((basic.instances[it.instance].name.as_str(), &it.kind))).collect();
        let names = basic.instances.iter().map(|it| it.name.clone());
        let names: Vec<_> = [String::new()].into_iter().chain(names).chain([String::new()]).collect();
        let layout = Self {
            rows: Vec::new(),
            lives: vec![Life::default(); names.len()],
            names,
            coregions: Vec::new(),
        };
        let (rows, timers, coregions, last_note) = Default::default();
        let partners = matching::partners(&named);
        let mut builder =
            Builder { basic, notes, layout, events, partners, rows, timers, coregions, last_note };
        builder.items(&basic.items);
        let Builder { mut layout, partners, rows, events, coregions, .. } = builder;
        for (at, event) in events.iter().enumerate() {
            if let (EventKind::Output(..), Some(input)) = (&event.kind, partners[at])
                && let Figure::Arrow { until, .. } = &mut layout.rows[rows[at]].figure
            {
                *until = rows[input];
            }
        }
        layout.coregions = coregions.into_values().collect();
        layout.coregions.sort_unstable();
        layout
    }

    /// The position of each column in characters.
    pub fn columns(&self, medium: Medium) -> Vec<usize> {
        // How much longer an arrow is than its label.
        let padding = if medium == Medium::Text { 6 } else { 5 };
        let count = self.names.len();
        let name = |at: usize| width(&clip(&self.names[at], MAX_LABEL));
        // Two columns, and the least distance between them.
        let mut needs: Vec<(Column, Column, usize)> =
            (1..count).map(|at| (at - 1, at, (name(at - 1) + name(at)).div_ceil(2) + 4)).collect();
        for row in &self.rows {
            let length = width(&clip(&row.label, MAX_LABEL)) + padding;
            let mut need = |left, right, room| needs.push((left, right, room));
            match row.figure {
                Figure::Arrow { from, to, .. } | Figure::Create { from, to } if from != to => {
                    need(from.min(to), from.max(to), length)
                }
                Figure::Stub { at, towards_right: false, .. } => need(at - 1, at, length + 2),
                Figure::Arrow { from: at, .. } | Figure::Stub { at, .. } => need(at, at + 1, length + 2),
                Figure::Arrival(_) if medium == Medium::Svg => {}
                Figure::Timer { at, .. } | Figure::Arrival(at) => need(at, at + 1, length),
                Figure::Condition(a, b) | Figure::Reference(a, b) if a != b => need(a, b, length),
                Figure::Action(at) | Figure::Condition(at, _) | Figure::Reference(at, _) => {
                    need(at - 1, at, length / 2 + 1);
                    need(at, at + 1, length / 2 + 1);
                }
                Figure::Open { first, last, reach: (left, right), .. } => {
                    need(first - 1, first, left + 2);
                    need(last, last + 1, right + 2);
                }
                Figure::Note => need(0, count - 1, width(&clip(&row.label, 2 * MAX_LABEL)) + padding),
                _ => {}
            }
        }
        needs.sort_unstable_by_key(|&(_, right, _)| right);
        let mut columns = vec![0; count];
        for (left, right, room) in needs {
            columns[right] = columns[right].max(columns[left] + room);
        }
        columns
    }
}

/// How far beyond its columns a frame must reach, to hold its heading and these rows.
fn reach(rows: &[Row], first: Column, last: Column) -> (usize, usize) {
    let needs = rows.iter().map(|row| {
        let length = width(&row.label).min(MAX_LABEL);
        let (left, right, reach) = match row.figure {
            Figure::Action(at) => (at, at, (length / 2 + 3, length / 2 + 3)),
            Figure::Condition(a, b) | Figure::Reference(a, b) if a == b => {
                (a, b, (length / 2 + 4, length / 2 + 4))
            }
            Figure::Timer { at, .. } | Figure::Stub { at, towards_right: true, .. } => {
                (at, at, (0, length + 6))
            }
            Figure::Open { first, last, reach, .. } => (first, last, (reach.0 + 1, reach.1 + 1)),
            _ => return (0, 0),
        };
        (if left == first { reach.0 } else { 0 }, if right == last { reach.1 } else { 0 })
    });
    needs.fold((5, 5), |(left, right), (more_left, more_right)| (left.max(more_left), right.max(more_right)))
}

impl<'a> Builder<'a> {
    fn push(&mut self, figure: Figure, label: impl Into<String>) {
        let (spans, marks, margin) = Default::default();
        self.layout.rows.push(Row { figure, label: label.into(), spans, marks, margin });
    }

    /// Says where the last row comes from, and what stands in its margin.
    fn annotate(&mut self, span: Span, column: Column, mut words: Vec<String>, bounds: &[Bound]) {
        let Some(row) = self.layout.rows.last_mut() else { return };
        // The events of one step of a run share a note, which only the first shows.
        if let Some(note) = self.notes.margin.get(&span)
            && self.last_note.replace(span) != Some(span)
        {
            words.insert(0, note.clone());
        }
        words.extend(bounds.iter().map(Bound::to_string));
        row.spans.push((span, column));
        row.marks.extend(self.notes.numbers(span, bounds));
        if !words.is_empty() {
            // The second event of a row is the input of the first.
            let arrow = if row.spans.len() > 1 { "→ " } else { "" };
            row.margin.push(format!("{arrow}{}", words.join("; ").replace(":;", ":")));
        }
    }

    fn items(&mut self, items: &'a [Item]) {
        let ends = |covered: &[usize]| {
            (covered.iter().min().map_or(1, |it| it + 1), covered.iter().max().map_or(1, |it| it + 1))
        };
        for item in items {
            match item {
                Item::Event(event) => self.event(event),
                Item::Note(text, span) => {
                    self.push(Figure::Note, text);
                    self.annotate(*span, 0, Vec::new(), &[]);
                }
                _ if self.basic.instances.is_empty() => {}
                Item::Condition(covered, condition) => {
                    let (first, last) = ends(covered);
                    self.push(Figure::Condition(first, last), condition.to_string());
                    self.annotate(condition.span, first, Vec::new(), &[]);
                }
                Item::Frame(covered, frame) => {
                    let ((first, last), top) = (ends(covered), self.layout.rows.len());
                    self.push(Figure::Reference(first, last), frame.content.heading());
                    let label = frame.label.iter().map(|it| format!("{it}:"));
                    self.annotate(frame.span, first, label.collect(), &frame.bounds);
                    let Content::Inline(_, operands) = &frame.content else { continue };
                    for (at, operand) in operands.iter().enumerate() {
                        if at > 0 {
                            self.push(Figure::Separator(top), "");
                        }
                        self.items(operand);
                    }
                    let (until, reach) =
                        (self.layout.rows.len(), reach(&self.layout.rows[top..], first, last));
                    self.layout.rows[top].figure = Figure::Open { first, last, until, reach };
                    self.push(Figure::Close, "");
                }
            }
        }
    }

    fn event(&mut self, event: &'a Event) {
        let (number, at) = (self.rows.len(), event.instance + 1);
        let follows_output = self.partners[number].is_some_and(|it| {
            it + 1 == number
                && self.rows[it] + 1 == self.layout.rows.len()
                && self.events[it].instance != event.instance
        });
        if !(follows_output && matches!(event.kind, EventKind::Input(..))) {
            let (figure, label) = self.figure(event, number);
            self.push(figure, label);
        }
        let row = self.layout.rows.len() - 1;
        self.rows.push(row);
        if let Some(number) = event.coregion {
            let new = Coregion { column: at, first_row: row, last_row: row };
            self.coregions.entry(number).or_insert(new).last_row = row;
        }
        let mut words = Vec::from_iter(event.label.iter().map(|it| format!("{it}:")));
        words.extend(event.before.iter().map(|it| format!("before {it}")));
        words.extend(event.after.iter().map(|it| format!("after {it}")));
        words.extend(event.comment.clone());
        self.annotate(event.span, at, words, &event.bounds);
    }

    fn figure(&mut self, event: &Event, number: usize) -> (Figure, String) {
        let (at, row, last) = (event.instance + 1, self.layout.rows.len(), self.layout.names.len() - 1);
        let column = |name: &str| self.basic.instances.iter().position(|it| it.name == name).map(|it| it + 1);
        let side = if 2 * at <= last { 0 } else { last };
        let is_output = matches!(event.kind, EventKind::Output(..));
        if let Some((message, peer)) = event.kind.message() {
            let (mut label, preposition) = (message.shown(), if is_output { "to" } else { "from" });
            let arrow = |from, to| Figure::Arrow { from, to, until: row };
            let figure = match (self.partners[number], peer) {
                (Some(input), _) if is_output => arrow(at, self.events[input].instance + 1),
                (Some(_), _) => Figure::Arrival(at),
                (None, Address::Environment | Address::Gate(_)) if is_output => arrow(at, side),
                (None, Address::Environment | Address::Gate(_)) => arrow(side, at),
                (None, Address::Instance(name) | Address::Missing(Some(name))) => {
                    label += &format!(" {preposition} {name}");
                    Figure::Stub { at, is_output, towards_right: column(name).is_none_or(|it| it >= at) }
                }
                (None, Address::Missing(None)) => Figure::Stub { at, is_output, towards_right: true },
            };
            return (figure, label);
        }
        let mut timer = |timer: &crate::Message, sign| {
            let since = self.timers.remove(&(at, timer.shown()));
            if sign == TimerSign::Start {
                self.timers.insert((at, timer.shown()), row);
            }
            Figure::Timer { at, sign, since }
        };
        match &event.kind {
            EventKind::StartTimer(it, duration) => {
                let duration = duration.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
                (timer(it, TimerSign::Start), format!("set {}{duration}", it.shown()))
            }
            EventKind::StopTimer(it) => (timer(it, TimerSign::Stop), format!("reset {}", it.shown())),
            EventKind::Timeout(it) => (timer(it, TimerSign::Timeout), format!("timeout {}", it.shown())),
            EventKind::Create(created) => match column(&created.name).filter(|it| *it != at) {
                Some(to) => {
                    let life = &mut self.layout.lives[to];
                    *life = Life { created: life.created.or(Some(row)), stopped: None };
                    (Figure::Create { from: at, to }, format!("create {}", created.shown()))
                }
                None => (Figure::Action(at), format!("create {}", created.shown())),
            },
            EventKind::Action(text) => (Figure::Action(at), text.clone()),
            _ => {
                // A stop within an operand leaves the instance alive in the others.
                let is_final = !self.events[number + 1..].iter().any(|it| it.instance == event.instance);
                self.layout.lives[at].stopped = is_final.then_some(row);
                (Figure::Stop(at), String::new())
            }
        }
    }
}
