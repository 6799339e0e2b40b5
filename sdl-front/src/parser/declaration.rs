//! The definitions that are one statement long.

use nom::Parser;
use nom::sequence::separated_pair;

use super::channel::{connect, gate, signal_items};
use super::expression::expression;
use super::heading::{context_parameters, inherits, signature, uses};
use super::input::{
    Input, Parsed, Rule, after, flag, flat_list, keyword_or, list, nested, optional_list, spanned,
};
use super::name::{identifier, names_of_sort, new_name, sort};
use super::refusal;
use super::statement::end;
use crate::ast::*;
use crate::lexer::Kind;

fn one<'a>(rule: impl Rule<'a, DefinitionKind>) -> impl Rule<'a, Definition> {
    spanned(rule).map(|(kind, span)| Definition { kind, span })
}

/// A statement that begins with the keyword of a definition. Gives a definition for each name.
pub(super) fn declaration(start: Input<'_>) -> Parsed<'_, Vec<Definition>> {
    let input = start.next();
    let single = |(rest, kind)| (rest, vec![Definition { kind, span: start.span_to(rest) }]);
    let (rest, definitions) = match start.kind() {
        Kind::Use => {
            let definition =
                |clause: Use| Definition { span: clause.span, kind: DefinitionKind::Use(clause) };
            return uses.map(|clauses| clauses.into_iter().map(definition).collect()).parse(start);
        }
        Kind::Signal => list(one(signal.map(Box::new).map(DefinitionKind::Signal))).parse(input)?,
        Kind::Timer => list(one(timer.map(DefinitionKind::Timer))).parse(input)?,
        Kind::Synonym => list(one(synonym.map(Box::new).map(DefinitionKind::Synonym))).parse(input)?,
        Kind::Dcl => variables.map(|all| all.into_iter().map(variable_definition).collect()).parse(input)?,
        Kind::Viewed => flat_list(foreign_variables(DefinitionKind::Viewed)).parse(input)?,
        Kind::Imported if input.is(Kind::Procedure) => {
            let (rest, (name, signature)) = (identifier, signature).parse(input.next())?;
            single((rest, DefinitionKind::ImportedProcedure(name, signature)))
        }
        Kind::Imported => flat_list(foreign_variables(DefinitionKind::Imported)).parse(input)?,
        Kind::Remote if input.is(Kind::Procedure) => single(remote_procedure(input.next())?),
        Kind::Remote => flat_list(remote_variables).parse(input)?,
        Kind::SignalList => {
            let (rest, (name, items)) = separated_pair(new_name, Kind::Equal, signal_items).parse(input)?;
            single((rest, DefinitionKind::SignalList(name, items)))
        }
        Kind::SignalSet
            if matches!(input.kind(), Kind::Semicolon | Kind::Comment)
                || input.begins_statement_by_keyword() =>
        {
            single((input, DefinitionKind::SignalSet(Vec::new())))
        }
        Kind::SignalSet => single(signal_items.map(DefinitionKind::SignalSet).parse(input)?),
        Kind::Connect => single(connect.map(DefinitionKind::Connect).parse(input)?),
        Kind::Gate => single(gate.map(DefinitionKind::Gate).parse(input)?),
        _ => return start.expected("a definition"),
    };
    let (rest, ()) =
        refusal::clause(rest, rest.key() == "renames", "OpenGEODE's RENAMES is", refusal::LATER)?;
    end(rest).map(|(rest, ())| (rest, definitions))
}

fn signal(input: Input<'_>) -> Parsed<'_, Signal> {
    let (mut input, (name, context, inherits, sorts)) =
        (new_name, context_parameters, inherits, optional_list(sort)).parse(input)?;
    let mut refinement = Vec::new();
    if input.is(Kind::Refinement) {
        input = input.next();
        while !input.is(Kind::EndRefinement) {
            let (rest, reverse) = input.eat(Kind::Reverse);
            let (rest, signals) = nested(rest.expect(Kind::Signal)?, subsignals)?;
            refinement.extend(signals.into_iter().map(|signal| Signal { reverse, ..signal }));
            (input, ()) = end(rest)?;
        }
        input = input.next();
    }
    Ok((input, Signal { name, context, inherits, sorts, refinement, reverse: false }))
}

/// A refinement counts as two levels, for the stack that it takes.
fn subsignals(input: Input<'_>) -> Parsed<'_, Vec<Signal>> {
    nested(input, |input| list(signal).parse(input))
}

fn timer(input: Input<'_>) -> Parsed<'_, Timer> {
    (new_name, optional_list(sort), after(Kind::Assign, expression))
        .map(|(name, sorts, duration)| Timer { name, sorts, duration })
        .parse(input)
}

fn synonym(input: Input<'_>) -> Parsed<'_, Synonym> {
    let (input, name) = new_name(input)?;
    let (input, sort) = match input.kind() {
        Kind::Equal | Kind::Assign => (input, None),
        _ => sort.map(Some).parse(input)?,
    };
    let (input, value) = keyword_or(Kind::External, expression).parse(input.expect(Kind::Equal)?)?;
    Ok((input, Synonym { name, sort, value }))
}

fn variable_definition(variable: Variable) -> Definition {
    let last = variable.initial.as_ref().map_or(variable.sort.span(), |initial| initial.span);
    Definition { span: variable.name.span.to(last), kind: DefinitionKind::Variable(Box::new(variable)) }
}

/// What follows `DCL`.
pub(super) fn variables(mut input: Input<'_>) -> Parsed<'_, Vec<Variable>> {
    let (mut revealed, mut exported) = (false, None);
    loop {
        match input.kind() {
            Kind::Revealed => revealed = true,
            Kind::Exported => exported = Some(input.span()),
            Kind::Word if is_history(input) => {
                input.refuse("QSDL's HIST is", "remove the word; sdlv keeps what a variable needs by itself")
            }
            _ => break,
        }
        input = input.next();
    }
    let name = |input| {
        let (input, name) = new_name(input)?;
        let (input, remote) =
            if exported.is_some() { after(Kind::As, identifier).parse(input)? } else { (input, None) };
        Ok((input, (name, exported.map(|span| Exported { remote, span }))))
    };
    let group = (list(name), sort, after(Kind::Assign, expression)).map(|(names, sort, initial)| {
        let variable = |(name, exported)| {
            let (sort, initial) = (sort.clone(), initial.clone());
            Variable { name, sort, initial, revealed, exported }
        };
        names.into_iter().map(variable).collect()
    });
    flat_list(group).parse(input)
}

/// `DCL HIST x Integer` has a name too many for a variable called `hist`.
fn is_history(input: Input<'_>) -> bool {
    if input.key() != "hist" {
        return false;
    }
    let last =
        input.next().find(|at| !(at.kind().is_name() && at.next().is(Kind::Comma) || at.is(Kind::Comma)));
    last.at == input.at + 1 && last.kind().is_name() && last.next().kind().is_name()
}

/// `name, ... sort` after `VIEWED` or `IMPORTED`.
fn foreign_variables<'a>(
    kind: fn(Identifier, Identifier) -> DefinitionKind,
) -> impl Rule<'a, Vec<Definition>> {
    (list(identifier), sort).map(move |(names, sort)| {
        let definition = |name: Identifier| Definition {
            span: name.span().to(sort.span()),
            kind: kind(name, sort.clone()),
        };
        names.into_iter().map(definition).collect()
    })
}

fn remote_variables(input: Input<'_>) -> Parsed<'_, Vec<Definition>> {
    let (input, (names, no_delay)) = (names_of_sort, flag(Kind::NoDelay)).parse(input)?;
    let definition = |(name, sort): (Name, Identifier)| Definition {
        span: name.span.to(sort.span()),
        kind: DefinitionKind::RemoteVariable(RemoteVariable { name, sort, no_delay }),
    };
    Ok((input, names.into_iter().map(definition).collect()))
}

fn remote_procedure(input: Input<'_>) -> Parsed<'_, DefinitionKind> {
    let (input, (name, no_delay, signature)) = (new_name, flag(Kind::NoDelay), signature).parse(input)?;
    let signature = signature.unwrap_or_default();
    Ok((input, DefinitionKind::RemoteProcedure(RemoteProcedure { name, no_delay, signature })))
}
