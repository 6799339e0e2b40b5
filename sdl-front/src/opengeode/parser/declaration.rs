//! What text areas and the structure of a system declare.

use super::expression::{expression, range_condition, variable};
use super::{Reader, closing, end, is_name, name, plain_signal};
use crate::ast::{
    self, Channel, Definition, DefinitionKind, Endpoint, Expr, Extension, Flow, Identifier, Mode, Name,
    Parameter, Properties,
};
use crate::opengeode::observer::{Event, EventKind};
use crate::opengeode::tree::Contents;
use crate::opengeode::{define, variable_of};
use crate::scan::{Cursor, Parsed};

pub(super) const KEYWORDS: [&str; 17] = [
    "use",
    "signal",
    "dcl",
    "monitor",
    "timer",
    "synonym",
    "syntype",
    "newtype",
    "fpar",
    "returns",
    "->",
    "errorstates",
    "ignorestates",
    "successstates",
    "channel",
    "signalroute",
    "connect",
];

fn sort(input: &mut Cursor) -> Parsed<Identifier> {
    name(input).map(Identifier::from)
}

/// Names that share a sort.
fn names_and_sort(input: &mut Cursor) -> Parsed<(Vec<Name>, Identifier)> {
    Ok((input.list(name)?, sort(input)?))
}

impl Reader {
    /// What follows one of [`KEYWORDS`].
    pub(super) fn declaration(
        &mut self,
        input: &mut Cursor,
        keyword: &str,
        contents: &mut Contents,
    ) -> Parsed {
        let definitions = &mut contents.definitions;
        match keyword {
            // The file is named in the comment, and every module in it is visible.
            "use" => {
                name(input)?;
                if input.eat("/") {
                    input.list(name)?;
                }
            }
            "signal" => definitions.extend(input.list(|input| self.signal(input))?),
            "dcl" => drop(input.list(|input| variables(input, contents))?),
            "monitor" => {
                for (names, sort) in input.list(names_and_sort)? {
                    definitions
                        .extend(names.iter().map(|name| variable_of(name.clone(), sort.clone(), None)));
                    self.observer.monitors.extend(names.into_iter().map(|name| (name, sort.name.clone())));
                }
            }
            "timer" => definitions.extend(input.list(name)?.into_iter().map(|name| {
                define(
                    name.span,
                    DefinitionKind::Timer(ast::Timer { name, sorts: Vec::new(), duration: None }),
                )
            })),
            "synonym" => definitions.extend(input.list(synonym)?),
            "syntype" => return syntype(input).map(|it| definitions.push(it)),
            "newtype" => return newtype(input).map(|it| definitions.push(it)),
            "channel" | "signalroute" => {
                return channel(input, keyword == "signalroute").map(|it| definitions.push(it));
            }
            "connect" => {
                let (start, outer) = (input.previous(), input.list(sort)?);
                input.expect("and")?;
                let connect = ast::Connect { outer, inner: input.list(sort)? };
                definitions.push(define(input.since(start), DefinitionKind::Connect(connect)));
            }
            "fpar" => contents.parameters.extend(input.list(parameters)?.into_iter().flatten()),
            "returns" | "->" => {
                let (first, second) = (name(input)?, if is_name(input) { Some(sort(input)?) } else { None });
                let name = second.is_some().then(|| first.clone());
                contents.result = Some(ast::Returns { name, sort: second.unwrap_or(first.into()) });
            }
            "errorstates" => self.observer.error_states.extend(input.list(name)?),
            "ignorestates" => self.observer.ignore_states.extend(input.list(name)?),
            _ => self.observer.success_states.extend(input.list(name)?),
        }
        if input.among(&["external", "referenced", "returns", "->"]).is_some() { Ok(()) } else { end(input) }
    }

    fn signal(&mut self, input: &mut Cursor) -> Parsed<Definition> {
        let name = name(input)?;
        let sorts = if input.is("(") { input.bracketed(["(", ")"], sort)? } else { Vec::new() };
        if input.eat("renames") {
            self.observer.signals.push((name.clone(), event(input)?));
        }
        Ok(crate::opengeode::signal_of(name, sorts))
    }
}

/// `[UNHANDLED] INPUT [m[(p)]] [FROM a] [TO b]`, or the same with `OUTPUT`.
pub(super) fn event(input: &mut Cursor) -> Parsed<Event> {
    let start = input.span();
    let kind = match (input.eat("unhandled"), input.eat("output")) {
        (false, true) => EventKind::Output,
        (is_unhandled, _) => input
            .expect("input")
            .map(|()| if is_unhandled { EventKind::Unhandled } else { EventKind::Input })?,
    };
    let signal = if is_name(input) { Some(input.word()?) } else { None };
    let parameter = if input.is("(") { input.bracketed(["(", ")"], name)?.pop() } else { None };
    let mut behind = |keyword| if input.eat(keyword) { name(input).map(Some) } else { Ok(None) };
    let (from, to) = (behind("from")?, behind("to")?);
    Ok(Event { kind, signal, parameter, from, to, span: input.since(start) })
}

fn variables(input: &mut Cursor, contents: &mut Contents) -> Parsed {
    let (names, sort) = names_and_sort(input)?;
    if input.eat("renames") {
        let part = variable(input)?;
        contents.aliases.extend(names.into_iter().map(|name| (name, part.clone())));
        return Ok(());
    }
    let initial = if input.eat(":=") { Some(expression(input)?) } else { None };
    contents
        .definitions
        .extend(names.into_iter().map(|name| variable_of(name, sort.clone(), initial.clone())));
    Ok(())
}

fn parameters(input: &mut Cursor) -> Parsed<Vec<Parameter>> {
    let mode = match (input.eat("in") && input.eat("/"), input.eat("out")) {
        (_, false) => Mode::In,
        (true, true) => Mode::InOut,
        (false, true) => Mode::Out,
    };
    let (names, sort) = names_and_sort(input)?;
    Ok(names.into_iter().map(|name| Parameter { mode, name, sort: sort.clone() }).collect())
}

fn synonym(input: &mut Cursor) -> Parsed<Definition> {
    let (name, sort) = (name(input)?, if input.is("=") { None } else { Some(sort(input)?) });
    input.expect("=")?;
    let value = if input.eat("external") { None } else { Some(expression(input)?) };
    Ok(define(input.since(name.span), DefinitionKind::Synonym(Box::new(ast::Synonym { name, sort, value }))))
}

fn syntype(input: &mut Cursor) -> Parsed<Definition> {
    let name = name(input)?;
    input.expect("=")?;
    let parent = sort(input)?;
    let constants = if input.eat("constants") { Some(range_condition(input)?) } else { None };
    input.eat(";");
    closing(input, "endsyntype")?;
    Ok(define(
        name.span,
        DefinitionKind::Syntype(Box::new(ast::Syntype { name, parent, default: None, constants })),
    ))
}

fn newtype(input: &mut Cursor) -> Parsed<Definition> {
    let (own, mut properties) = (name(input)?, Properties::default());
    if input.eat("literals") {
        (properties.literals, properties.ordering) = (input.list(name)?, true);
    } else if input.is("array") {
        let (generator, actuals) =
            (input.word()?, input.bracketed(["(", ")"], |it| name(it).map(Expr::name))?);
        let instance = ast::GeneratorInstance {
            span: input.since(generator.span),
            generator: generator.into(),
            actuals,
        };
        properties.extension = Some(Extension::Generators(vec![instance]));
    } else {
        return input.refuse("in OpenGEODE's dialect, a NEWTYPE other than an array or literals");
    }
    input.eat(";");
    closing(input, "endnewtype")?;
    let newtype = ast::Newtype { name: own, context: Vec::new(), properties, constants: None };
    Ok(define(newtype.name.span, DefinitionKind::Newtype(Box::new(newtype))))
}

fn channel(input: &mut Cursor, is_route: bool) -> Parsed<Definition> {
    let endpoint = |input: &mut Cursor, keyword| {
        input.expect(keyword)?;
        let agent = if input.eat("env") { None } else { Some(sort(input)?) };
        Ok(Endpoint { agent, gate: None, span: input.previous() })
    };
    let (name, mut flows) = (name(input)?, Vec::new());
    if input.among(&[";", "comment"]).is_some() {
        end(input)?;
    }
    while input.is("from") {
        let (start, from, to) = (input.span(), endpoint(input, "from")?, endpoint(input, "to")?);
        input.expect("with")?;
        flows.push(Flow { from, to, signals: input.list(plain_signal)?, span: input.since(start) });
        end(input)?;
    }
    while input.eat(";") {}
    if !is_route {
        closing(input, "endchannel")?;
    }
    let channel = Channel { name, is_route, no_delay: false, flows, substructure: None, incomplete: false };
    Ok(define(channel.name.span, DefinitionKind::Channel(Box::new(channel))))
}
