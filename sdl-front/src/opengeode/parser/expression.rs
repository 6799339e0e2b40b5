//! Expressions, with ASN.1's value notation.

use super::declaration::event;
use super::{event_flag, is_name, name};
use crate::asn1::literal;
use crate::ast::{BinaryOp, Call, Expr, ExprKind, Name, Range, RangeCondition, UnaryOp};
use crate::scan::{Cursor, Kind, Parsed};

/// From the loosest to the tightest.
const LEVELS: [&[BinaryOp]; 6] = {
    use BinaryOp::*;
    [
        &[Implies],
        &[Or, Xor],
        &[And],
        &[Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, In],
        &[Add, Subtract, Concatenate],
        &[Multiply, Divide, Mod, Rem],
    ]
};

/// What a colon behind a name means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Colon {
    /// The value of a CHOICE follows.
    Chooses,
    /// It belongs to a range or a loop.
    Ends,
}

pub(in crate::opengeode) fn expression(input: &mut Cursor) -> Parsed<Expr> {
    binary(input, 0, Colon::Chooses)
}

/// An expression that a colon may follow.
pub(super) fn before_colon(input: &mut Cursor) -> Parsed<Expr> {
    binary(input, 0, Colon::Ends)
}

/// A variable, with any fields and indices.
pub(super) fn variable(input: &mut Cursor) -> Parsed<Expr> {
    input.nested(|input| {
        let whole = Expr::name(name(input)?);
        selections(input, whole)
    })
}

fn operator(input: &Cursor, ahead: usize) -> Option<(usize, BinaryOp)> {
    let all = LEVELS.iter().enumerate().flat_map(|(level, ops)| ops.iter().map(move |&op| (level, op)));
    all.into_iter().find(|it| input.sees(ahead, it.1.symbol()))
}

fn binary(input: &mut Cursor, lowest: usize, colon: Colon) -> Parsed<Expr> {
    input.nested(|input| {
        let mut left = unary(input, colon)?;
        while let Some((level, op)) = operator(input, 0).filter(|it| it.0 >= lowest) {
            let truth = Box::new(Expr::name(Name::new(&(op == BinaryOp::Or).to_string(), input.span())));
            input.descend()?;
            input.advance();
            let is_lazy = op == BinaryOp::And && input.eat("then") || op == BinaryOp::Or && input.eat("else");
            let (a, b) = (Box::new(left), Box::new(binary(input, level + 1, colon)?));
            let span = a.span.to(b.span);
            let kind = match op {
                BinaryOp::And if is_lazy => ExprKind::If(a, b, truth),
                BinaryOp::Or if is_lazy => ExprKind::If(a, truth, b),
                _ => ExprKind::Binary(op, a, b),
            };
            left = Expr { kind, span };
        }
        Ok(left)
    })
}

fn unary(input: &mut Cursor, colon: Colon) -> Parsed<Expr> {
    let start = input.span();
    let Some(op) = [UnaryOp::Negate, UnaryOp::Not].into_iter().find(|op| input.eat(op.symbol())) else {
        let kind = primary(input, colon)?;
        let whole = Expr { kind, span: input.since(start) };
        return input.nested(|input| selections(input, whole));
    };
    let operand = input.nested(|input| unary(input, colon))?;
    Ok(Expr { kind: ExprKind::Unary(op, Box::new(operand)), span: input.since(start) })
}

fn selections(input: &mut Cursor, mut whole: Expr) -> Parsed<Expr> {
    while let Some(symbol) = input.among(&["(", "!", "."]) {
        input.descend()?;
        let start = whole.span;
        let kind = if symbol == "(" {
            ExprKind::Apply(Box::new(whole), arguments(input)?)
        } else {
            input.advance();
            ExprKind::Field(Box::new(whole), input.word()?)
        };
        whole = Expr { kind, span: input.since(start) };
    }
    Ok(whole)
}

/// The values in parentheses, if there are any.
pub(super) fn arguments(input: &mut Cursor) -> Parsed<Vec<Expr>> {
    if input.is("(") { input.bracketed(["(", ")"], expression) } else { Ok(Vec::new()) }
}

/// What follows `CALL`.
pub(super) fn call(input: &mut Cursor) -> Parsed<Call> {
    let procedure = name(input)?.into();
    Ok(Call {
        procedure,
        this: false,
        arguments: arguments(input)?.into_iter().map(Some).collect(),
        to: None,
    })
}

fn up_to(input: &mut Cursor, closer: &str) -> Parsed<Box<Expr>> {
    let inner = expression(input)?;
    input.expect(closer).map(|()| Box::new(inner))
}

fn primary(input: &mut Cursor, colon: Colon) -> Parsed<ExprKind> {
    Ok(if let Some(literal) = literal(input) {
        literal
    } else if input.eat("(") {
        up_to(input, ")")?.kind
    } else if input.is("{") {
        ExprKind::Braces(input.bracketed(["{", "}"], item)?)
    } else if colon == Colon::Chooses && *input.kind() == Kind::Word && input.sees(1, ":") {
        let alternative = input.word()?;
        input.advance();
        ExprKind::Choice(alternative, Box::new(expression(input)?))
    } else if input.eat("if") {
        ExprKind::If(up_to(input, "then")?, up_to(input, "else")?, up_to(input, "fi")?)
    } else if input.eat("call") {
        ExprKind::Call(Box::new(call(input)?))
    } else if input.among(&["input", "output"]).is_some() || input.is("unhandled") && input.sees(1, "input") {
        input.marks.push(input.at);
        ExprKind::Name(event_flag(event(input)?.span).into())
    } else if input.is("state") {
        return input.refuse("`state` as a value");
    } else if is_name(input) {
        ExprKind::Name(input.word()?.into())
    } else {
        return input.expected("an expression");
    })
}

/// `{ f(1) }` and `{ f -1 }` are read as values without names. Only their sort can tell that they are fields.
fn item(input: &mut Cursor) -> Parsed<(Option<Name>, Expr)> {
    let value_follows = match input.peek(1).kind {
        Kind::Symbol => input.sees(1, "{"),
        _ => operator(input, 1).is_none(),
    };
    let is_named =
        *input.kind() == Kind::Word && input.among(&["not", "if", "call"]).is_none() && value_follows;
    Ok((if is_named { Some(input.word()?) } else { None }, expression(input)?))
}

pub(super) fn range_condition(input: &mut Cursor) -> Parsed<RangeCondition> {
    let start = input.span();
    let ranges = input.list(|input| {
        if let Some(&relation) = LEVELS[3].iter().find(|it| **it != BinaryOp::In && input.eat(it.symbol())) {
            return Ok(Range::Open(relation, expression(input)?));
        }
        let low = before_colon(input)?;
        Ok(if input.eat(":") {
            Range::Closed(low, expression(input)?)
        } else {
            Range::Open(BinaryOp::Equal, low)
        })
    })?;
    Ok(RangeCondition { ranges, span: input.since(start) })
}
