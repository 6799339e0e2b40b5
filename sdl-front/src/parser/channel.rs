//! Channels, signal routes, gates and connections.

use common::Span;
use nom::Parser;
use nom::sequence::{preceded, separated_pair};

use super::input::{Input, Parsed, after, flag, keyword_or, list, parenthesized, spanned};
use super::name::{identifier, name, new_name};
use super::reader::Reader;
use super::statement::{end, optional_end};
use crate::ast::*;
use crate::lexer::Kind;

pub(super) fn signal_item(input: Input<'_>) -> Parsed<'_, SignalItem> {
    let (input, kind) = match input.kind() {
        Kind::LeftParen => {
            let list = |name| SignalItem { name, kind: SignalItemKind::List };
            return parenthesized(identifier).map(list).parse(input);
        }
        Kind::Procedure if !input.has_qualifier() => (input.next(), SignalItemKind::Procedure),
        Kind::Remote if input.next().kind().is_name() => (input.next(), SignalItemKind::Remote),
        _ => (input, SignalItemKind::Plain),
    };
    identifier.map(|name| SignalItem { name, kind }).parse(input)
}

pub(super) fn signal_items(input: Input<'_>) -> Parsed<'_, Vec<SignalItem>> {
    list(signal_item).parse(input)
}

/// `[WITH signals]`.
fn carried(input: Input<'_>) -> Parsed<'_, Vec<SignalItem>> {
    if input.is_meant_as(Kind::With) { signal_items(input.next()) } else { Ok((input, Vec::new())) }
}

fn endpoint(start: Input<'_>) -> Parsed<'_, Endpoint> {
    let (input, (agent, gate)) = (keyword_or(Kind::Env, identifier), after(Kind::Via, name)).parse(start)?;
    Ok((input, Endpoint { agent, gate, span: start.span_to(input) }))
}

fn flow(input: Input<'_>) -> Parsed<'_, Flow> {
    let parts = (preceded(Kind::From, endpoint), preceded(Kind::To, endpoint), carried);
    let (input, ((from, to, signals), span)) = spanned(parts).parse(input)?;
    let (input, ()) = end(input)?;
    Ok((input, Flow { from, to, signals, span }))
}

/// What follows `CONNECT`.
pub(super) fn connect(input: Input<'_>) -> Parsed<'_, Connect> {
    let outer = keyword_or(Kind::Env, list(identifier)).map(Option::unwrap_or_default);
    let (input, (outer, inner)) = separated_pair(outer, Kind::And, list(identifier)).parse(input)?;
    Ok((input, Connect { outer, inner }))
}

fn gate_flow(start: Input<'_>) -> Parsed<'_, GateFlow> {
    let inward = start.is(Kind::In);
    let other_end = after(if inward { Kind::From } else { Kind::To }, (flag(Kind::AtLeast), identifier));
    let (input, (other_end, signals)) = (other_end, carried).parse(start.next())?;
    let endpoint = match other_end {
        Some((true, name)) => Constraint::AtLeast(name),
        Some((false, name)) => Constraint::Exactly(name),
        None => Constraint::None,
    };
    Ok((input, GateFlow { inward, endpoint, signals, span: start.span_to(input) }))
}

/// What follows `GATE`, but for the last `;`.
pub(super) fn gate(input: Input<'_>) -> Parsed<'_, Gate> {
    let (mut input, (name, adding)) = (new_name, flag(Kind::Adding)).parse(input)?;
    let mut flows = Vec::new();
    loop {
        let next = optional_end(input)?;
        if !matches!(next.kind(), Kind::In | Kind::Out) {
            break;
        }
        let (rest, flow) = gate_flow(next)?;
        flows.push(flow);
        input = rest;
    }
    if flows.is_empty() && !adding {
        return input.expected("`IN` or `OUT`");
    }
    Ok((input, Gate { name, adding, flows }))
}

/// The name of a channel, and whether it has `NODELAY`.
fn channel_heading(keyword: Input<'_>) -> Parsed<'_, (Name, bool)> {
    let input = keyword.next();
    let (input, name) = if matches!(input.kind(), Kind::From | Kind::NoDelay) {
        (input, Name::new(&format!("(unnamed {})", keyword.at), keyword.span()))
    } else {
        new_name(input)?
    };
    let no_delay = input.is_meant_as(Kind::NoDelay);
    let input = optional_end(input.skip(Kind::NoDelay))?;
    if input.is_meant_as(Kind::From) { Ok((input, (name, no_delay))) } else { input.expected("`FROM`") }
}

impl Reader<'_> {
    /// Reads a channel or signal route.
    pub(super) fn channel(&mut self, scope: &mut Scope) {
        let start = self.input;
        let is_route = start.is(Kind::SignalRoute);
        let heading = self.parse_or_skip(channel_heading);
        let heading_span = start.span_to(self.input);
        let incomplete = heading.is_none();
        let (name, no_delay) = heading.unwrap_or_else(|| (start.next().name(), false));
        let mut channel =
            Channel { name, is_route, no_delay, flows: Vec::new(), substructure: None, incomplete };
        while self.input.is(Kind::From)
            || self.input.next().next().is(Kind::To) && self.input.is_meant_as(Kind::From)
        {
            if channel.flows.len() == 2 {
                self.error("a channel or signal route has at most two directions");
            }
            match self.parse_or_skip(flow) {
                Some(flow) => channel.flows.push(flow),
                None => channel.incomplete = true,
            }
        }
        if !is_route {
            self.channel_end(&mut channel, heading_span);
        }
        scope.incomplete |= channel.incomplete;
        let kind = if incomplete {
            DefinitionKind::Error(vec![channel.name])
        } else {
            DefinitionKind::Channel(Box::new(channel))
        };
        scope.push(kind, start.span_to(self.input));
    }

    fn channel_end(&mut self, channel: &mut Channel, heading: Span) {
        if self.opener() == Kind::Substructure {
            let mut inner = Scope::default();
            self.enter(Kind::EndChannel);
            self.unit(&mut inner, Some(&channel.name));
            self.leave();
            match inner.definitions.into_iter().next().map(|it| it.kind) {
                Some(DefinitionKind::Unit(unit)) => channel.substructure = Some(*unit),
                _ => channel.incomplete = true,
            }
        }
        while self.opener() != Kind::EndChannel && !self.input.begins_statement() && !self.input.has_opener()
        {
            self.skip_unexpected("`FROM` or `ENDCHANNEL`");
            channel.incomplete = true;
        }
        if self.input.is(Kind::EndChannel) {
            self.close(Some(&channel.name).filter(|_| !channel.incomplete));
        } else {
            self.missing_end(Kind::EndChannel, heading, self.input.last_written());
        }
    }
}
