//! The grammar of OpenGEODE's PR. Any declaration may stand in any unit, as its text areas allow.

mod action;
mod declaration;
mod expression;
mod state;

pub(super) use expression::expression;

use super::observer::Observer;
use super::tree::Contents;
use super::{composite, define, rename};
use crate::ast::{
    self, ActionKind, Definition, DefinitionKind, Name, SignalItem, SignalItemKind, Unit, UnitForm, UnitKind,
};
use crate::diagnostic::{semantics, syntax};
use crate::scan::{Cursor, Kind, Parsed};

/// No name is one of these. OpenGEODE reserves more, but reading does not need that.
const RESERVED: [&str; 52] = [
    "alternative",
    "and",
    "block",
    "call",
    "comment",
    "connect",
    "connection",
    "constants",
    "dcl",
    "decision",
    "else",
    "endalternative",
    "endblock",
    "endchannel",
    "endconnection",
    "enddecision",
    "endfor",
    "endnewtype",
    "endprocedure",
    "endprocess",
    "endstate",
    "endsubstructure",
    "endsyntype",
    "endsystem",
    "external",
    "fi",
    "for",
    "fpar",
    "from",
    "if",
    "in",
    "input",
    "join",
    "mod",
    "nextstate",
    "not",
    "or",
    "output",
    "procedure",
    "process",
    "provided",
    "referenced",
    "rem",
    "renames",
    "return",
    "returns",
    "state",
    "substructure",
    "task",
    "then",
    "to",
    "xor",
];

/// What Z.100 has and this dialect has not.
const FOREIGN: [&str; 12] = [
    "package",
    "service",
    "signallist",
    "signalset",
    "macro",
    "macrodefinition",
    "generator",
    "imported",
    "viewed",
    "remote",
    "gate",
    "select",
];

/// What the files say besides their units.
#[derive(Default)]
pub(super) struct Reader {
    pub(super) observer: Observer,
}

/// An observer's event stands as a Boolean variable that tells whether it has just happened.
fn event_flag(span: common::Span) -> Name {
    Name::new(&format!("event {}:{}", span.file.0, span.start), span)
}

fn is_name(input: &Cursor) -> bool {
    *input.kind() == Kind::Word && input.among(&RESERVED).is_none()
}

fn name(input: &mut Cursor) -> Parsed<Name> {
    if is_name(input) { input.word() } else { input.expected("a name") }
}

fn plain_signal(input: &mut Cursor) -> Parsed<SignalItem> {
    Ok(SignalItem { name: name(input)?.into(), kind: SignalItemKind::Plain })
}

/// `[COMMENT 'text'] ;`.
fn end(input: &mut Cursor) -> Parsed {
    if input.is("comment") && matches!(input.peek(1).kind, Kind::Text(_) | Kind::Bits(_)) {
        input.at += 2;
    }
    if !input.is(";") {
        if !input.peek(0).starts_line || input.is_at_end() {
            return input.expected("`;`");
        }
        input.diagnostics.push(syntax::missing_semicolon(input.previous()));
    }
    while input.eat(";") {}
    Ok(())
}

/// A closing keyword, with the name that it may repeat.
fn closing(input: &mut Cursor, keyword: &str) -> Parsed {
    input.expect(keyword)?;
    input.eat("type");
    input.at += usize::from(is_name(input) && !input.peek(0).starts_line);
    if input.is_at_end() { Ok(()) } else { end(input) }
}

fn skip_sentence(input: &mut Cursor) {
    while !input.eat(";") && !input.is_at_end() {
        input.advance();
    }
}

impl Reader {
    /// The outermost definitions of a file. After a mistake there are none.
    pub(super) fn file(&mut self, input: &mut Cursor) -> Vec<Definition> {
        let Ok(contents) = self.contents(input) else { return Vec::new() };
        if !input.is_at_end() {
            let _: Parsed = input.expected("`SYSTEM`, `PROCESS` or `USE`");
        }
        for at in std::mem::take(&mut input.marks) {
            input.at = at;
            self.observer.conditions.extend(declaration::event(input).map(|it| (event_flag(it.span), it)));
        }
        structure(input, contents).unwrap_or_default()
    }

    /// Reads up to the first word that begins nothing.
    fn contents(&mut self, input: &mut Cursor) -> Parsed<Contents> {
        let mut contents = Contents::default();
        loop {
            if let Some(keyword) = input.among(&declaration::KEYWORDS) {
                input.advance();
                match self.declaration(input, keyword, &mut contents) {
                    Err(_) if ["dcl", "signal", "synonym", "timer"].contains(&keyword) => {
                        skip_sentence(input)
                    }
                    result => result?,
                }
            } else if input.among(&["system", "block", "process", "procedure", "exported"]).is_some() {
                let unit = input.nested(|input| self.unit(input))?;
                contents.definitions.push(define(unit.span, DefinitionKind::Unit(Box::new(unit))));
            } else if input.eat("start") {
                contents.starts.push(state::start(input)?);
            } else if input.eat("state") {
                self.state(input, &mut contents)?;
            } else if input.eat("connection") {
                contents.free_actions.push(state::free_action(input)?);
            } else if matches!(input.kind(), Kind::FileName(_)) || input.is(";") {
                input.advance();
            } else if let Some(keyword) = input.among(&FOREIGN) {
                return input.refuse(&format!("in OpenGEODE's dialect, {}", keyword.to_uppercase()));
            } else {
                return Ok(contents);
            }
        }
    }

    fn unit(&mut self, input: &mut Cursor) -> Parsed<Unit> {
        let start = input.span();
        let exported = input.eat("exported").then_some(ast::Exported { remote: None, span: start });
        let kinds =
            [("system", UnitKind::System), ("block", UnitKind::Block), ("process", UnitKind::Process)];
        let found = kinds.into_iter().find(|it| exported.is_none() && input.eat(it.0));
        let (keyword, kind) = found
            .map_or_else(|| input.expect("procedure").map(|()| ("procedure", UnitKind::Procedure)), Ok)?;
        let is_type = kind == UnitKind::Process && input.eat("type");
        let mut unit = Unit { is_type, exported, ..Unit::new(kind, name(input)?.into(), start) };
        match kind {
            UnitKind::Process => self.process(input, &mut unit)?,
            UnitKind::Procedure => self.procedure(input, &mut unit)?,
            _ => {
                end(input)?;
                let contents = self.contents(input)?;
                closing(input, &format!("end{keyword}"))?;
                unit.scope.definitions = structure(input, contents)?;
            }
        }
        Ok(Unit { span: input.since(start), ..unit })
    }

    fn process(&mut self, input: &mut Cursor, unit: &mut Unit) -> Parsed {
        if input.is("(") {
            let start = input.span();
            let count = |input: &mut Cursor| {
                if input.among(&[",", ")"]).is_some() { Ok(None) } else { expression(input).map(Some) }
            };
            let mut counts = input.bracketed(["(", ")"], count)?.into_iter();
            let (initial, maximum) = (counts.next().flatten(), counts.next().flatten());
            unit.counts = Some(ast::Counts { initial, maximum, span: input.since(start) });
        }
        if input.eat(":") {
            let base = name(input)?;
            unit.form =
                UnitForm::Instance(ast::TypeExpr { span: base.span, base: base.into(), actuals: Vec::new() });
        }
        if input.eat("referenced") && matches!(unit.form, UnitForm::Defined) {
            unit.form = UnitForm::Referenced;
        }
        end(input)?;
        let mut contents = Contents::default();
        if matches!(unit.form, UnitForm::Defined) {
            contents = self.contents(input)?;
        } else if input.eat("fpar") {
            self.declaration(input, "fpar", &mut contents)?;
        }
        if input.is("endprocess") {
            closing(input, "endprocess")?;
        } else if !input.is_at_end() && !input.is("endblock") && matches!(unit.form, UnitForm::Defined) {
            return input.expected("a declaration, a state or `ENDPROCESS`");
        }
        unit.parameters = std::mem::take(&mut contents.parameters);
        if matches!(unit.form, UnitForm::Defined) {
            composite::flatten(unit, contents, &mut input.diagnostics);
        }
        Ok(())
    }

    fn procedure(&mut self, input: &mut Cursor, unit: &mut Unit) -> Parsed {
        if input.among(&["external", "referenced", "returns", "->"]).is_none() {
            end(input)?;
        }
        let mut contents = self.contents(input)?;
        (unit.parameters, unit.result) = (std::mem::take(&mut contents.parameters), contents.result.take());
        if let Some(keyword) = input.among(&["external", "referenced"]) {
            input.advance();
            unit.form = if keyword == "external" { UnitForm::External } else { UnitForm::Referenced };
            return end(input);
        }
        closing(input, "endprocedure")?;
        if let Some(span) =
            contents.states.first().map(|it| it.span).or(contents.composites.first().map(|it| it.name.span))
        {
            return input.fail(
                semantics::MISPLACED,
                span,
                "in OpenGEODE's dialect, a procedure has no states",
            );
        }
        if contents.starts.is_empty() {
            let span = unit.name.span().after();
            contents.starts.push((
                None,
                ast::Start { virtuality: None, transition: ast::Transition::of(span, []), span },
            ));
        }
        let starts = contents.starts.iter_mut().map(|it| &mut it.1.transition);
        for transition in starts.chain(&mut contents.free_actions) {
            *transition = state::ended(std::mem::take(transition), ActionKind::Return(None));
        }
        rename::expand_aliases(&mut contents);
        contents.into_unit(unit, &mut input.diagnostics);
        Ok(())
    }
}

/// The definitions of a file, system or block, which can have no behaviour.
fn structure(input: &mut Cursor, contents: Contents) -> Parsed<Vec<Definition>> {
    let Contents {
        definitions, aliases, parameters, result, starts, states, composites, free_actions, ..
    } = contents;
    let names = aliases
        .iter()
        .map(|it| &it.0)
        .chain(parameters.iter().map(|it| &it.name))
        .chain(composites.iter().map(|it| &it.name));
    let behaviour = starts
        .iter()
        .map(|it| it.1.span)
        .chain(states.iter().map(|it| it.span))
        .chain(free_actions.iter().map(|it| it.span));
    match names.map(|it| it.span).chain(behaviour).chain(result.map(|it| it.sort.span())).min() {
        Some(span) => input.fail(semantics::MISPLACED, span, "this belongs in a process or procedure"),
        None => Ok(definitions),
    }
}
