//! The equations after `AXIOMS` and `MAP`.

use nom::Parser;
use nom::sequence::preceded;

use super::data::{SECTIONS, item_end};
use super::expression::{expression, text};
use super::input::{Input, Parsed, after, flag, list, nested};
use super::name::{name, sort};
use crate::ast::{Equality, Equation, EquationKind};
use crate::lexer::Kind;

fn equality(input: Input<'_>) -> Parsed<'_, Equality> {
    (expression, after(Kind::Equivalent, expression))
        .map(|(left, right)| Equality { left, right })
        .parse(input)
}

pub(super) fn equation(start: Input<'_>) -> Parsed<'_, Equation> {
    let (input, kind) = match start.kind() {
        // A quantifier counts as two levels, for the stack that it takes.
        Kind::For => nested(start.next(), |input| nested(input, quantified))?,
        Kind::String if start.next().is(Kind::Semicolon) || SECTIONS.contains(&start.next().kind()) => {
            (start.next(), EquationKind::Informal(text(start)))
        }
        _ => rule(start)?,
    };
    Ok((input, Equation { kind, span: start.span_to(input) }))
}

fn rule(input: Input<'_>) -> Parsed<'_, EquationKind> {
    let (input, mut conditions) = list(equality).parse(input)?;
    if conditions.len() == 1 && !input.is(Kind::Entails) {
        return Ok((input, EquationKind::Rule { equality: conditions.remove(0), conditions }));
    }
    let (input, equality) = preceded(Kind::Entails, equality).parse(input)?;
    Ok((input, EquationKind::Rule { conditions, equality }))
}

/// What follows `FOR`.
fn quantified(input: Input<'_>) -> Parsed<'_, EquationKind> {
    let (mut input, (_, names, _, sort, literals, _)) =
        (Kind::All, list(name), Kind::In, sort, flag(Kind::Literals), Kind::LeftParen).parse(input)?;
    let mut equations = Vec::new();
    while equations.is_empty() || !input.is(Kind::RightParen) {
        let (rest, equation) = equation(input)?;
        equations.push(equation);
        (input, ()) = item_end(rest)?;
    }
    Ok((input.next(), EquationKind::ForAll { names, sort, literals, equations }))
}
