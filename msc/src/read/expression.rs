//! Conditions, operators and reference expressions, which basic and high-level charts share.

use common::Diagnostic;

use super::lexer::{Cursor, Kind};
use super::misfit;
use crate::{Condition, Expression, Operator};

/// The words that may follow the name of a condition.
const AFTER_CONDITION: [&str; 5] = ["shared", "comment", "connect", "seq", "goto"];

/// What follows `condition`. TASTE's names have blanks in them.
pub fn condition(cursor: &mut Cursor) -> Result<Condition, Diagnostic> {
    let start = cursor.at - 1;
    let is_name = |cursor: &Cursor, at| {
        cursor.ahead(at).kind == Kind::Word && !AFTER_CONDITION.iter().any(|it| cursor.is_ahead(at, it))
    };
    let is_guard = cursor.is("when") && (is_name(cursor, 1) || cursor.is_ahead(1, "("));
    cursor.at += usize::from(is_guard);
    let mut names = Vec::new();
    loop {
        let first = cursor.at;
        if cursor.is("(") {
            cursor.arguments()?;
        } else {
            cursor.name("the name of the condition")?;
            if is_name(cursor, 0) && cursor.is("not") {
                cursor.bump();
            }
        }
        names.push(cursor.text_from(first));
        if !cursor.eat(",") {
            let is_guard = is_guard || names[0].eq_ignore_ascii_case("otherwise");
            return Ok(Condition { names, is_guard, span: cursor.span_from(start) });
        }
    }
}

/// The operator that comes next, with the bounds of a loop.
pub fn operator(cursor: &mut Cursor) -> Result<Option<Operator>, Diagnostic> {
    use Operator::*;
    let start = cursor.at;
    if !cursor.eat("loop") {
        let all = [("alt", Alt), ("par", Par), ("seq", Seq), ("opt", Opt), ("exc", Exc)];
        return Ok(all.into_iter().find(|(word, _)| cursor.eat(word)).map(|it| it.1));
    }
    if !cursor.eat("<") {
        return Ok(Some(Loop(Some(1), None)));
    }
    let count = |cursor: &mut Cursor| match cursor.peek().text.parse() {
        Ok(count) => Ok(Some(count)).inspect(|_| cursor.at += 1),
        Err(_) if cursor.eat("inf") => Ok(None),
        Err(_) => Err(cursor.expected("a number of rounds or `inf`")),
    };
    let least = count(cursor)?;
    let most = if cursor.eat(",") { count(cursor)? } else { least };
    cursor.expect(">")?;
    if most.is_some_and(|most| least.is_none_or(|least| least > most)) {
        return Err(misfit(cursor.span_from(start), "this loop has more rounds at least than at most"));
    }
    Ok(Some(Loop(least, most)))
}

/// Charts joined by `alt`, `par` and `seq`, which bind ever more tightly.
pub fn expression(cursor: &mut Cursor) -> Result<Expression, Diagnostic> {
    joined(cursor, &[("alt", Operator::Alt), ("par", Operator::Par), ("seq", Operator::Seq)])
}

fn joined(cursor: &mut Cursor, levels: &[(&str, Operator)]) -> Result<Expression, Diagnostic> {
    let Some(((word, operator), tighter)) = levels.split_first() else { return operand(cursor) };
    let mut operands = vec![joined(cursor, tighter)?];
    while cursor.eat(word) {
        operands.push(joined(cursor, tighter)?);
    }
    Ok(if operands.len() == 1 { operands.remove(0) } else { Expression::Composed(*operator, operands) })
}

/// A chart, an expression in parentheses, or either after `loop`, `opt` or `exc`.
pub fn operand(cursor: &mut Cursor) -> Result<Expression, Diagnostic> {
    if cursor.eat("(") {
        let inner = cursor.nested(expression)?;
        return cursor.expect(")").map(|()| inner);
    }
    let has_operand = !cursor.is_ahead(1, ";") && !AFTER_CONDITION.iter().any(|it| cursor.is_ahead(1, it));
    if has_operand
        && ["loop", "opt", "exc"].iter().any(|it| cursor.is(it))
        && let Some(operator) = operator(cursor)?
    {
        return Ok(Expression::Composed(operator, vec![cursor.nested(operand)?]));
    }
    if cursor.eat("empty") {
        return Ok(Expression::Empty);
    }
    let name = cursor.name("the name of a chart")?;
    if cursor.is("(") || cursor.is("subst") {
        let message =
            "sdlv does not put parameters or substitutions into a chart; refer to a chart without any";
        return Err(misfit(cursor.peek().span, message));
    }
    Ok(Expression::Chart(name))
}
