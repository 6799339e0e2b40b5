//! A basic chart as rows and columns, for either kind of picture.

use std::collections::HashMap;

use common::Span;

use super::{Notes, clip, width};
use crate::{Address, Basic, Bound, Content, Event, EventKind, Item, matching};

/// A column is an instance, counted from 1, or a side of the chart's frame.
pub type Column = usize;

/// Longer labels are cut.
pub const MAX_LABEL: usize = 44;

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
    pub marks: Vec<usize>,
    /// Labels, bounds, comments and notes.
    pub margin: Vec<String>,
}

pub struct Layout {
    pub rows: Vec<Row>,
    /// The names of the columns, of which the first and last are empty.
    pub names: Vec<String>,
    /// The rows in which each column is created and stops.
    pub lives: Vec<(Option<usize>, Option<usize>)>,
    /// The column, and the first and last row, of each coregion.
    pub coregions: Vec<(Column, usize, usize)>,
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
    coregions: HashMap<usize, (Column, usize, usize)>,
    last_note: Option<&'a String>,
}

impl Layout {
    pub fn new(basic: &Basic, notes: &Notes) -> Self {
        let events = basic.events();
        let named: Vec<_> =
            events.iter().map(|it| Some((basic.instances[it.instance].name.as_str(), &it.kind))).collect();
        let names = basic.instances.iter().map(|it| it.name.clone());
        let names: Vec<_> = [String::new()].into_iter().chain(names).chain([String::new()]).collect();
        let layout =
            Self { rows: Vec::new(), lives: vec![(None, None); names.len()], names, coregions: Vec::new() };
        let (rows, timers, coregions, last_note) = Default::default();
        let partners = matching::partners(&named);
        let mut builder =
            Builder { basic, notes, layout, events, partners, rows, timers, coregions, last_note };
        builder.items(&basic.items);
        let Builder { mut layout, partners, rows, events, coregions, .. } = builder;
        for (at, partner) in partners
            .into_iter()
            .enumerate()
            .filter(|(at, _)| matches!(events[*at].kind, EventKind::Output(..)))
        {
            if let (Figure::Arrow { until, .. }, Some(input)) = (&mut layout.rows[rows[at]].figure, partner) {
                *until = rows[input];
            }
        }
        layout.coregions = coregions.into_values().collect();
        layout.coregions.sort_unstable();
        layout
    }

    /// The position of each column in characters, where an arrow is `padding` longer than its label.
    pub fn columns(&self, padding: usize, shows_arrivals: bool) -> Vec<usize> {
        let count = self.names.len();
        let name = |at: usize| width(&clip(&self.names[at], MAX_LABEL));
        let mut needs: Vec<(Column, Column, usize)> =
            (1..count).map(|at| (at - 1, at, (name(at - 1) + name(at)).div_ceil(2) + 4)).collect();
        for row in &self.rows {
            let length = width(&clip(&row.label, MAX_LABEL)) + padding;
            let around = |at: Column| [(at - 1, at, length / 2 + 1), (at, at + 1, length / 2 + 1)];
            match row.figure {
                Figure::Arrow { from, to, .. } | Figure::Create { from, to } if from != to => {
                    needs.push((from.min(to), from.max(to), length))
                }
                Figure::Stub { at, towards_right: false, .. } => needs.push((at - 1, at, length + 2)),
                Figure::Arrival(_) if !shows_arrivals => {}
                Figure::Arrow { from: at, .. } | Figure::Stub { at, .. } => {
                    needs.push((at, at + 1, length + 2))
                }
                Figure::Timer { at, .. } | Figure::Arrival(at) => needs.push((at, at + 1, length)),
                Figure::Action(at) => needs.extend(around(at)),
                Figure::Condition(first, last) | Figure::Reference(first, last) if first == last => {
                    needs.extend(around(first))
                }
                Figure::Condition(first, last) | Figure::Reference(first, last) => {
                    needs.push((first, last, length))
                }
                Figure::Open { first, last, reach, .. } => {
                    needs.extend([(first - 1, first, reach.0 + 2), (last, last + 1, reach.1 + 2)])
                }
                Figure::Note => needs.push((0, count - 1, width(&clip(&row.label, 2 * MAX_LABEL)) + padding)),
                _ => {}
            }
        }
        needs.sort_unstable_by_key(|it| it.1);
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
    needs.fold((5, 5), |all, it| (all.0.max(it.0), all.1.max(it.1)))
}

impl<'a> Builder<'a> {
    fn push(&mut self, figure: Figure, label: impl Into<String>) {
        let (spans, marks, margin) = Default::default();
        self.layout.rows.push(Row { figure, label: label.into(), spans, marks, margin });
    }

    /// Says where the last row comes from.
    fn annotate(
        &mut self,
        span: Span,
        column: Column,
        words: impl IntoIterator<Item = String>,
        bounds: &[Bound],
    ) {
        let Some(row) = self.layout.rows.last_mut() else { return };
        // The events of one step of a run have one note between them.
        let note = self
            .notes
            .margin
            .get(&span)
            .filter(|note| !self.last_note.replace(note).is_some_and(|it| std::ptr::eq(it, *note)));
        let words: Vec<_> =
            note.cloned().into_iter().chain(words).chain(bounds.iter().map(Bound::to_string)).collect();
        row.spans.push((span, column));
        row.marks.extend(self.notes.numbers(span, bounds));
        row.marks.sort_unstable();
        row.marks.dedup();
        // The second event of a row is the input of the first.
        let arrow = if row.spans.len() > 1 { "→ " } else { "" };
        row.margin
            .extend((!words.is_empty()).then(|| format!("{arrow}{}", words.join("; ").replace(":;", ":"))));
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
                    self.annotate(*span, 0, None, &[]);
                }
                _ if self.basic.instances.is_empty() => {}
                Item::Condition(covered, condition) => {
                    let (first, last) = ends(covered);
                    self.push(Figure::Condition(first, last), condition.to_string());
                    self.annotate(condition.span, first, None, &[]);
                }
                Item::Frame(covered, frame) => {
                    let ((first, last), top) = (ends(covered), self.layout.rows.len());
                    self.push(Figure::Reference(first, last), frame.content.heading());
                    self.annotate(
                        frame.span,
                        first,
                        frame.label.iter().map(|it| format!("{it}:")),
                        &frame.bounds,
                    );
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
        event.coregion.into_iter().for_each(|it| self.coregions.entry(it).or_insert((at, row, row)).2 = row);
        let orders = event
            .before
            .iter()
            .map(|it| format!("before {it}"))
            .chain(event.after.iter().map(|it| format!("after {it}")));
        let words = event.label.iter().map(|it| format!("{it}:")).chain(orders).chain(event.comment.clone());
        self.annotate(event.span, at, words, &event.bounds);
    }

    fn figure(&mut self, event: &Event, number: usize) -> (Figure, String) {
        let (at, row, last) = (event.instance + 1, self.layout.rows.len(), self.layout.names.len() - 1);
        let column = |name: &str| self.basic.instances.iter().position(|it| it.name == name).map(|it| it + 1);
        let side = if 2 * at <= last { 0 } else { last };
        let is_output = matches!(event.kind, EventKind::Output(..));
        if let Some((message, peer)) = event.kind.message() {
            let (label, preposition) = (message.shown(), if is_output { "to" } else { "from" });
            return match (self.partners[number], peer) {
                (Some(input), _) if is_output => {
                    (Figure::Arrow { from: at, to: self.events[input].instance + 1, until: row }, label)
                }
                (Some(_), _) => (Figure::Arrival(at), label),
                (None, Address::Environment | Address::Gate(_)) if is_output => {
                    (Figure::Arrow { from: at, to: side, until: row }, label)
                }
                (None, Address::Environment | Address::Gate(_)) => {
                    (Figure::Arrow { from: side, to: at, until: row }, label)
                }
                (None, Address::Instance(name) | Address::Missing(Some(name))) => {
                    let towards_right = column(name).is_none_or(|it| it >= at);
                    (Figure::Stub { at, is_output, towards_right }, format!("{label} {preposition} {name}"))
                }
                (None, Address::Missing(None)) => {
                    (Figure::Stub { at, is_output, towards_right: true }, label)
                }
            };
        }
        let mut timer = |timer: &crate::Message, sign| {
            let since = self.timers.remove(&(at, timer.shown()));
            self.timers.extend((sign == TimerSign::Start).then(|| ((at, timer.shown()), row)));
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
                    self.layout.lives[to] = (self.layout.lives[to].0.or(Some(row)), None);
                    (Figure::Create { from: at, to }, format!("create {}", created.shown()))
                }
                None => (Figure::Action(at), format!("create {}", created.shown())),
            },
            EventKind::Action(text) => (Figure::Action(at), text.clone()),
            _ => {
                // A stop within an operand leaves the instance alive in the others.
                let is_final = !self.events[number + 1..].iter().any(|it| it.instance == event.instance);
                self.layout.lives[at].1 = is_final.then_some(row);
                (Figure::Stop(at), String::new())
            }
        }
    }
}
