//! The definitions that are one sentence long.

use nom::Parser;
use nom::sequence::separated_pair;

use super::channel::{connect, gate, signal_items};
use super::expression::expression;
use super::heading::{context_parameters, inherits, signature, uses};
use super::input::{Input, Parsed, Rule, after, flag, flat_list, list, nested, optional_list, spanned};
use super::name::{identifier, names_of_sort, new_name, sort};
use super::refusal;
use super::sentence::end;
use crate::ast::*;
use crate::lexer::Kind;

fn one<'a>(rule: impl Rule<'a, DefinitionKind>) -> impl Rule<'a, Definition> {
    spanned(rule).map(|(kind, span)| Definition { kind, span })
}

/// A sentence that begins with the keyword of a definition. Gives a definition for each name.
pub(super) fn declaration(start: Input<'_>) -> Parsed<'_, Vec<Definition>> {
    let input = start.next();
    let single = |(rest, kind)| (rest, vec![Definition { kind, span: start.span_to(rest) }]);
    let (rest, definitions) = match start.kind() {
        Kind::Use => {
            let definition =
                |clause: Use| Definition { span: clause.span, kind: DefinitionKind::Use(clause) };
            return uses.map(|clauses| clauses.into_iter().map(definition).collect()).parse(start);
        }
        Kind::Signal => {
            list(one(signal.map(|signal| DefinitionKind::Signal(Box::new(signal))))).parse(input)?
        }
        Kind::Timer => list(one(timer.map(DefinitionKind::Timer))).parse(input)?,
        Kind::Synonym => {
            list(one(synonym.map(|synonym| DefinitionKind::Synonym(Box::new(synonym))))).parse(input)?
        }
        Kind::Dcl => variables
            .map(|variables| variables.into_iter().map(variable_definition).collect())
            .parse(input)?,
        Kind::Viewed => flat_list(borrowed(DefinitionKind::Viewed)).parse(input)?,
        Kind::Imported if input.is(Kind::Procedure) => single(
            (identifier, signature)
                .map(|(name, signature)| DefinitionKind::ImportedProcedure(name, signature))
                .parse(input.next())?,
        ),
        Kind::Imported => flat_list(borrowed(DefinitionKind::Imported)).parse(input)?,
        Kind::Remote if input.is(Kind::Procedure) => single(remote_procedure(input.next())?),
        Kind::Remote => flat_list(remote_variables).parse(input)?,
        Kind::SignalList => single(
            separated_pair(new_name, Kind::Equal, signal_items)
                .map(|(name, items)| DefinitionKind::SignalList(name, items))
                .parse(input)?,
        ),
        Kind::SignalSet
            if matches!(input.kind(), Kind::Semicolon | Kind::Comment)
                || input.begins_sentence_by_keyword() =>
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
    Ok((end(rest)?.0, definitions))
}

fn signal(input: Input<'_>) -> Parsed<'_, Signal> {
    let (mut input, (name, context, inherits, sorts)) =
        (new_name, context_parameters, inherits, optional_list(sort)).parse(input)?;
    let mut refinement = Vec::new();
    if input.is(Kind::Refinement) {
        input = input.next();
        while !input.is(Kind::EndRefinement) {
            let (rest, reverse) = input.eat(Kind::Reverse);
            let (rest, signals) = nested(Kind::Signal.parse(rest)?.0, subsignals)?;
            refinement.extend(signals.into_iter().map(|signal| Signal { reverse, ..signal }));
            input = end(rest)?.0;
        }
        input = input.next();
    }
    Ok((input, Signal { name, context, inherits, sorts, refinement, reverse: false }))
}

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
    let (input, sort) = if matches!(input.kind(), Kind::Equal | Kind::Assign) {
        (input, None)
    } else {
        sort.map(Some).parse(input)?
    };
    let (input, value) = match Kind::Equal.parse(input)?.0.eat(Kind::External) {
        (input, true) => (input, None),
        (input, false) => expression.map(Some).parse(input)?,
    };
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
        let variable = |(name, exported)| Variable {
            name,
            sort: sort.clone(),
            initial: initial.clone(),
            revealed,
            exported,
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
fn borrowed<'a>(kind: fn(Identifier, Identifier) -> DefinitionKind) -> impl Rule<'a, Vec<Definition>> {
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
    Ok((
        input,
        DefinitionKind::RemoteProcedure(RemoteProcedure {
            name,
            no_delay,
            signature: signature.unwrap_or_default(),
        }),
    ))
}
