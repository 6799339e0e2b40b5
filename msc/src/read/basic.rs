//! The statements of a basic chart, instance- or event-oriented.

use std::collections::HashMap;

use common::{Diagnostic, Span};

use super::lexer::{Cursor, Kind};
use super::merge::{self, Draft, Owners, Statement};
use super::{bounds, ends_chart, expression, misfit};
use crate::chart::position;
use crate::{
    Address, Basic, Bound, Content, Event, EventKind, Frame, Instance, Interval, Message, Name, Operator,
    Time, Window, codes,
};

const OPERATORS: [&str; 6] = ["alt", "par", "seq", "opt", "exc", "loop"];

/// Control flow within an instance, which orders no events.
const CONTROL: [&str; 4] = ["method", "endmethod", "suspension", "endsuspension"];

/// `inst a: process p, b;`
pub fn declaration(cursor: &mut Cursor, instances: &mut Vec<Instance>) -> Result<(), Diagnostic> {
    cursor.bump();
    loop {
        let Name { text: name, span } = cursor.name("the name of an instance")?;
        cursor.eat(":");
        let kind = kind(cursor, &[","]);
        instances.push(Instance { name, kind, span });
        if !cursor.eat(",") {
            return cursor.end().map(drop);
        }
    }
}

/// What an instance is of. It ends before anything that could be an event, in case a `;` is missing.
fn kind(cursor: &mut Cursor, stops: &[&str]) -> Option<String> {
    let events =
        ["comment", "in", "out", "instance", "endinstance", "condition", "action", "starttimer", "set"];
    Some(cursor.text_until(&[stops, &events].concat())).filter(|it| !it.is_empty())
}

/// The statements up to the end of the chart.
pub fn body(cursor: &mut Cursor, instances: Vec<Instance>) -> Basic {
    let mut reader = Reader { instances, ..Reader::default() };
    let statements = reader.statements(cursor, false);
    cursor
        .errors
        .extend(reader.coregions.values().map(|it| misfit(it.1, "this coregion has no `endconcurrent`")));
    let Reader { instances, is_instance_oriented, .. } = reader;
    let items = merge::merge(statements, &instances, is_instance_oriented, &mut cursor.errors);
    Basic { instances, items }
}

#[derive(Default)]
struct Reader {
    instances: Vec<Instance>,
    /// Whose statement it is where none is named.
    current: Option<usize>,
    /// The open coregion of each instance.
    coregions: HashMap<usize, (usize, Span)>,
    coregion_count: usize,
    /// The label for the next event.
    label: Option<Name>,
    /// Whether some event stands without the name of its instance.
    is_instance_oriented: bool,
}

impl Reader {
    fn statements(&mut self, cursor: &mut Cursor, is_operand: bool) -> Vec<Statement> {
        let mut statements = Vec::new();
        while !ends_chart(cursor) {
            let start = cursor.at;
            // Some tools name the instances before the end of an operand too.
            while cursor.peek().kind == Kind::Word && (cursor.is_ahead(1, ",") || cursor.is_ahead(1, ":")) {
                cursor.at += 2;
            }
            let is_operator = OPERATORS.iter().any(|it| cursor.is(it));
            if is_operand && is_operator && ["end", ";", "comment"].iter().any(|it| cursor.is_ahead(1, it)) {
                break;
            }
            cursor.at = start;
            let result = self.statement(cursor, &mut statements);
            cursor.recover(result);
        }
        cursor.errors.extend(self.label.take().map(|it| misfit(it.span, "no event follows this label")));
        statements
    }

    fn statement(&mut self, cursor: &mut Cursor, statements: &mut Vec<Statement>) -> Result<(), Diagnostic> {
        if cursor.is_keyword(&["gate", "msg", "timer"]) {
            return cursor.skip_declaration();
        } else if cursor.is_keyword(&["inst"]) {
            return declaration(cursor, &mut self.instances);
        } else if cursor.is_keyword(&["instance"]) {
            cursor.bump();
            let name = cursor.name("the name of the instance")?;
            cursor.eat(":");
            return self.heading(cursor, name);
        } else if cursor.is_keyword(&["text"]) {
            let span = cursor.bump().span;
            let text = cursor.string().ok_or_else(|| cursor.expected("a text in quotes"))?;
            statements.push(Statement {
                owners: Owners::These(Vec::new()),
                shared: None,
                draft: Draft::Note(text, span),
            });
            return cursor.end().map(drop);
        }
        let is_named =
            cursor.peek().kind == Kind::Word && (cursor.is_ahead(1, ":") || cursor.is_ahead(1, ","));
        let owners = if is_named {
            let mut names = cursor.names("the name of an instance")?;
            cursor.expect(":")?;
            if names.len() == 1 && cursor.eat("instance") {
                return self.heading(cursor, names.remove(0));
            }
            let owners = self.owners(&names)?;
            self.current = owners.single().or(self.current);
            owners
        } else {
            Owners::These(self.current.into_iter().collect())
        };
        if bounds::begin(cursor) {
            return late_bounds(cursor, statements);
        }
        if owners == Owners::These(Vec::new()) {
            return Err(cursor.expected("`instance`, or the name of an instance and `:`"));
        }
        let count = statements.len();
        self.owned(cursor, owners, statements)?;
        self.is_instance_oriented |= !is_named && statements.len() > count;
        Ok(())
    }

    fn heading(&mut self, cursor: &mut Cursor, Name { text: name, span }: Name) -> Result<(), Diagnostic> {
        if name.eq_ignore_ascii_case("all") {
            return Err(Diagnostic::new(
                codes::NAME,
                span,
                "`all` stands for all instances, so none can have that name",
            ));
        }
        let kind = kind(cursor, &[]);
        let at = self.instances.iter().position(|it| it.name == name).unwrap_or_else(|| {
            self.instances.push(Instance { name, kind: None, span });
            self.instances.len() - 1
        });
        self.instances[at].kind = kind.or(self.instances[at].kind.take());
        self.current = Some(at);
        cursor.end().map(drop)
    }

    fn owners(&self, names: &[Name]) -> Result<Owners, Diagnostic> {
        let find = |name: &Name| position(self.instances.iter().map(|it| it.name.as_str()), &name.text);
        if names[0].text.eq_ignore_ascii_case("all") && find(&names[0]).is_none() {
            return Ok(Owners::All);
        }
        let unknown = |name: &Name| {
            let message =
                format!("there is no instance `{0}` yet; begin it with `{0}: instance;`", name.text);
            Diagnostic::new(codes::NAME, name.span, message)
        };
        names
            .iter()
            .map(|name| find(name).ok_or_else(|| unknown(name)))
            .collect::<Result<_, _>>()
            .map(Owners::These)
    }

    /// A statement of one or more instances.
    fn owned(
        &mut self,
        cursor: &mut Cursor,
        owners: Owners,
        statements: &mut Vec<Statement>,
    ) -> Result<(), Diagnostic> {
        let start = cursor.at;
        let (draft, shared) = if cursor.eat("condition") {
            let parts = (Draft::Condition(expression::condition(cursor)?), shared(cursor)?);
            cursor.end().map(|_| parts)?
        } else if cursor.eat("reference") {
            self.reference(cursor)?
        } else if let Some(operator) = expression::operator(cursor)? {
            cursor.nested(|cursor| self.inline(cursor, operator, start))?
        } else if let Some(instance) = owners.single() {
            let event = self.local(cursor, instance)?;
            statements.extend(event.map(|it| Statement { owners, shared: None, draft: Draft::Event(it) }));
            return Ok(());
        } else {
            return Err(cursor.expected("a condition, a reference or an inline expression"));
        };
        let is_in_coregion = self.coregions.keys().any(|it| owners.includes(*it));
        let span = cursor.span_from(start);
        cursor.errors.extend(is_in_coregion.then(|| misfit(span, "a coregion can hold only events")));
        statements.push(Statement { owners, shared, draft });
        Ok(())
    }

    fn reference(&mut self, cursor: &mut Cursor) -> Result<(Draft, Option<Vec<Name>>), Diagnostic> {
        let start = cursor.at - 1;
        let mut label = self.label.take().map(|it| it.text);
        if cursor.is_ahead(1, ":") {
            label = Some(cursor.name("the name of the reference")?.text);
            cursor.bump();
        }
        let content = Content::Reference(expression::expression(cursor)?);
        let mut frame = Frame { label, content, bounds: Vec::new(), span: cursor.span_from(start) };
        let mut sharing = shared(cursor)?;
        while bounds::begin(cursor) {
            frame.bounds.extend(bounds::list(cursor)?);
        }
        sharing = sharing.or(shared(cursor)?);
        cursor.end()?;
        Ok((Draft::Frame(frame, Vec::new()), sharing))
    }

    fn inline(
        &mut self,
        cursor: &mut Cursor,
        operator: Operator,
        start: usize,
    ) -> Result<(Draft, Option<Vec<Name>>), Diagnostic> {
        cursor.expect("begin")?;
        let span = cursor.span_from(start);
        let is_named = cursor.peek().kind == Kind::Word && !cursor.is("shared") && !cursor.is("comment");
        let label =
            if is_named { Some(cursor.bump().text.to_owned()) } else { self.label.take().map(|it| it.text) };
        let shared = shared(cursor)?;
        cursor.end()?;
        let (word, outer, mut operands) = (operator.word(), self.current, Vec::new());
        loop {
            operands.push(self.statements(cursor, true));
            self.current = outer;
            if !cursor.eat(word) {
                let error = cursor.expected(&format!("`{word} end`"));
                cursor.errors.push(error);
                break;
            }
            let is_last = cursor.eat("end");
            if !is_last && !matches!(operator, Operator::Alt | Operator::Par | Operator::Seq) {
                return Err(cursor.expected("`end`"));
            }
            cursor.end()?;
            if is_last {
                break;
            }
        }
        let frame = Frame { label, content: Content::Inline(operator, Vec::new()), bounds: Vec::new(), span };
        Ok((Draft::Frame(frame, operands), shared))
    }

    /// A statement that only one instance can make. Some are no events.
    fn local(&mut self, cursor: &mut Cursor, instance: usize) -> Result<Option<Event>, Diagnostic> {
        let span = cursor.peek().span;
        if cursor.eat("label") {
            self.label = Some(cursor.name("the name of the event")?);
            if !cursor.eat(";") {
                return self.event(cursor, instance).map(Some);
            }
            return Ok(None);
        } else if cursor.eat("concurrent") {
            self.coregion_count += 1;
            if self.coregions.insert(instance, (self.coregion_count, span)).is_some() {
                return Err(misfit(span, "a coregion cannot hold another"));
            }
        } else if cursor.eat("endconcurrent") {
            self.coregions.remove(&instance).ok_or_else(|| misfit(span, "no coregion has begun"))?;
        } else if cursor.eat("endinstance") {
            self.current = None;
        } else if !CONTROL.iter().any(|it| cursor.eat(it)) {
            return self.event(cursor, instance).map(Some);
        }
        cursor.end().map(|_| None)
    }

    fn event(&mut self, cursor: &mut Cursor, instance: usize) -> Result<Event, Diagnostic> {
        let (start, label) = (cursor.at, self.label.take().map(|it| it.text));
        let kind = event_kind(cursor)?;
        let coregion = self.coregions.get(&instance).map(|it| it.0);
        let mut event = Event { label, coregion, ..Event::new(instance, kind, cursor.span_from(start)) };
        loop {
            if cursor.eat("before") {
                event.before.extend(cursor.names("the label of an event")?);
            } else if cursor.eat("after") {
                event.after.extend(cursor.names("the label of an event")?);
            } else if cursor.is("time") {
                event.bounds.extend(bounds::list(cursor)?);
            } else {
                event.comment = cursor.end()?;
                return Ok(event);
            }
        }
    }
}

/// Bounds in a statement of their own belong to what came before.
fn late_bounds(cursor: &mut Cursor, statements: &mut [Statement]) -> Result<(), Diagnostic> {
    let (span, is_time) = (cursor.peek().span, cursor.is("time"));
    let bounds: &mut Vec<Bound> = match statements.last_mut().map(|it| &mut it.draft) {
        Some(Draft::Event(event)) if is_time => &mut event.bounds,
        Some(Draft::Frame(frame, _)) => &mut frame.bounds,
        _ => return Err(misfit(span, "this bound follows nothing that it can measure")),
    };
    bounds.extend(bounds::list(cursor)?);
    cursor.end().map(drop)
}

fn shared(cursor: &mut Cursor) -> Result<Option<Vec<Name>>, Diagnostic> {
    if !cursor.eat("shared") {
        return Ok(None);
    }
    let is_empty = cursor.is(";") || cursor.is("comment");
    Ok(Some(if is_empty { Vec::new() } else { cursor.names("the name of an instance")? }))
}

fn event_kind(cursor: &mut Cursor) -> Result<EventKind, Diagnostic> {
    let unknown = cursor.expected("an event, such as `out`, `in` or `action`");
    let word = cursor.peek().text.to_lowercase();
    cursor.at += usize::from(cursor.peek().kind == Kind::Word);
    Ok(match word.as_str() {
        "out" | "call" | "replyout" => EventKind::Output(message(cursor)?, address(cursor, "to", "lost")?),
        "in" | "receive" | "replyin" => EventKind::Input(message(cursor)?, address(cursor, "from", "found")?),
        "starttimer" => {
            let mut timer = message(cursor)?;
            let duration = cursor.is("[").then(|| bounds::window(cursor)).transpose()?.map(|it| it.0);
            timer.arguments.extend(cursor.arguments()?);
            EventKind::StartTimer(timer, duration)
        }
        "set" => {
            let mut timer = message(cursor)?;
            let duration = (!timer.arguments.is_empty()).then(|| timer.arguments.remove(0)).map(|text| {
                let known = |time| Window::Known(vec![Interval::closed(time, time)]);
                Time::parse(&text).map_or_else(|| Window::Symbolic(format!("[{text}]")), known)
            });
            EventKind::StartTimer(timer, duration)
        }
        "stoptimer" | "reset" => EventKind::StopTimer(message(cursor)?),
        "timeout" => EventKind::Timeout(message(cursor)?),
        "create" => EventKind::Create(message(cursor)?),
        "stop" => EventKind::Stop,
        "action" => EventKind::Action(
            cursor
                .string()
                .unwrap_or_else(|| cursor.text_until(&["comment", "before", "after", "in", "out"])),
        ),
        _ => return Err(unknown),
    })
}

fn message(cursor: &mut Cursor) -> Result<Message, Diagnostic> {
    let name = cursor.name("a name")?.text;
    let id = cursor.eat(",").then(|| cursor.name("a name or number")).transpose()?.map(|it| it.text);
    Ok(Message { name, id, arguments: cursor.arguments()? })
}

/// A message with no address crosses the frame of the chart.
fn address(cursor: &mut Cursor, preposition: &str, missing: &str) -> Result<Address, Diagnostic> {
    if !cursor.eat(preposition) {
        return Ok(Address::Environment);
    }
    let start = cursor.at;
    let has_name = |cursor: &Cursor| {
        cursor.peek().kind == Kind::Word
            && !["via", "comment", "before", "after", "time"].iter().any(|it| cursor.is(it))
    };
    let name = cursor.name("an instance or `env`")?.text;
    let is = |word: &str| name.eq_ignore_ascii_case(word);
    let address = if is(missing) {
        Address::Missing(has_name(cursor).then(|| cursor.bump().text.to_owned()))
    } else if (is("reference") || is("inline")) && has_name(cursor) {
        cursor.bump();
        Address::Gate(String::new())
    } else if is("env") {
        if cursor.is("via") { Address::Gate(String::new()) } else { Address::Environment }
    } else {
        Address::Instance(name.clone())
    };
    if cursor.eat("via") {
        cursor.name("the name of a gate")?;
    }
    let gate = || name.to_lowercase() + &cursor.text_from(start)[name.len()..];
    Ok(if matches!(address, Address::Gate(_)) { Address::Gate(gate()) } else { address })
}
