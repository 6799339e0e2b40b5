//! Transitions.

use common::Span;

use super::expression::{arguments, before_colon, call, expression, range_condition, variable};
use super::{end, is_name, name, skip_sentence};
use crate::ast::{
    Action, ActionKind, Answer, Assignment, BinaryOp, Decision, Destination, Entry, Expr, ExprKind, For,
    Iteration, Output, Text, TimerRef, Transition,
};
use crate::diagnostic::semantics;
use crate::scan::{Cursor, Kind, Parsed};

const KEYWORDS: [&str; 11] = [
    "task",
    "for",
    "output",
    "call",
    "create",
    "decision",
    "alternative",
    "nextstate",
    "join",
    "return",
    "stop",
];

/// Actions, for as long as there are any.
pub(super) fn transition(input: &mut Cursor) -> Parsed<Transition> {
    input.nested(|input| {
        let mut actions = Vec::new();
        while input.among(&KEYWORDS).is_some()
            || is_name(input) && [":", ":=", "(", "!", "."].iter().any(|it| input.sees(1, it))
        {
            let is_compound =
                input.among(&["decision", "alternative", "for"]).is_some() || input.sees(1, "for");
            match action(input, &mut actions) {
                Err(reported) if is_compound => return Err(reported),
                Err(_) => skip_sentence(input),
                Ok(()) => {}
            }
        }
        let span = actions.first().map_or(input.previous().after(), |first: &Action| input.since(first.span));
        Ok(Transition { actions, incomplete: false, span })
    })
}

fn action(input: &mut Cursor, actions: &mut Vec<Action>) -> Parsed {
    let (start, keyword) = (input.span(), input.among(&KEYWORDS).filter(|it| *it != "for"));
    input.at += usize::from(keyword.is_some());
    let has_operand = input.among(&[";", "comment"]).is_none();
    let kind = match keyword.unwrap_or_default() {
        "task" if has_operand => {
            actions.extend(input.list(task)?);
            return if input.is("endfor") { Ok(()) } else { end(input) };
        }
        "task" => return end(input),
        "output" => {
            actions.extend(outputs(input)?);
            return end(input);
        }
        "decision" | "alternative" => {
            return decision(input, start, keyword == Some("alternative")).map(|it| actions.push(it));
        }
        "call" => call_action(input)?,
        "create" => {
            let process = if input.eat("this") { None } else { Some(name(input)?.into()) };
            ActionKind::Create(process, arguments(input)?.into_iter().map(Some).collect())
        }
        "nextstate" => next_state(input)?,
        "join" => ActionKind::Join(name(input)?),
        "return" => ActionKind::Return(if has_operand { Some(expression(input)?) } else { None }),
        "stop" => ActionKind::Stop,
        _ if input.sees(1, ":") => {
            actions.push(Action { kind: ActionKind::Label(name(input)?), span: start });
            return input.expect(":");
        }
        // An assignment or a loop needs neither TASK nor a semicolon.
        _ => {
            actions.extend(input.list(task)?);
            return if input.among(&[";", "comment"]).is_some() { end(input) } else { Ok(()) };
        }
    };
    actions.push(Action { kind, span: input.since(start) });
    end(input)
}

fn task(input: &mut Cursor) -> Parsed<Action> {
    let start = input.span();
    if let Kind::Text(text) = input.kind() {
        let kind = ActionKind::Informal(Text { value: text.as_str().into(), span: start });
        input.advance();
        return Ok(Action { kind, span: start });
    }
    if input.eat("for") {
        return for_loop(input, start);
    }
    let target = variable(input)?;
    input.expect(":=")?;
    Ok(Action {
        kind: ActionKind::Assign(Assignment { target, value: expression(input)? }),
        span: input.since(start),
    })
}

fn for_loop(input: &mut Cursor, start: Span) -> Parsed<Action> {
    let variable = name(input)?;
    input.expect("in")?;
    let over = if input.sees(1, "(") && input.eat("range") {
        let mut values = arguments(input)?.into_iter();
        match std::array::from_fn(|_| values.next()) {
            [Some(to), None, None, None] => Iteration::Range { from: None, to, step: None },
            [from, Some(to), step, None] => Iteration::Range { from, to, step },
            _ => {
                return input.fail(
                    semantics::ARGUMENT_COUNT,
                    input.since(start),
                    "`range` takes one to three values",
                );
            }
        }
    } else {
        Iteration::Items(before_colon(input)?)
    };
    let span = input.since(start);
    input.expect(":")?;
    let body = transition(input)?;
    input.expect("endfor")?;
    Ok(Action { kind: ActionKind::For(Box::new(For { variable, over, body })), span })
}

fn destination(input: &mut Cursor) -> Parsed<Option<Destination>> {
    if !input.eat("to") {
        return Ok(None);
    }
    Ok(Some(if input.eat("this") {
        Destination::This(input.previous())
    } else {
        Destination::Expr(expression(input)?)
    }))
}

fn outputs(input: &mut Cursor) -> Parsed<Vec<Action>> {
    let signals = input.list(|input| Ok((name(input)?, arguments(input)?, input.previous())))?;
    let to = destination(input)?;
    let output = |(signal, arguments, last): (crate::ast::Name, Vec<Expr>, Span)| {
        let (span, arguments) = (signal.span.to(last), arguments.into_iter().map(Some).collect());
        let output = Output {
            signal: signal.into(),
            arguments,
            to: to.clone(),
            via: Vec::new(),
            via_all: false,
            priority: false,
        };
        Action { kind: ActionKind::Output(Box::new(output)), span }
    };
    Ok(signals.into_iter().map(output).collect())
}

/// `set_timer(ms, t)` is `SET(NOW + ms, t)`, and `reset_timer(t)` is `RESET(t)`.
fn call_action(input: &mut Cursor) -> Parsed<ActionKind> {
    let mut call = call(input)?;
    call.to = destination(input)?;
    let timer = call.arguments.last().and_then(|it| it.as_ref()?.as_name());
    let timer = timer.map(|it| TimerRef { timer: it.clone().into(), arguments: Vec::new(), span: it.span });
    let name = &call.procedure.name;
    match (name.key(), &call.arguments[..], timer) {
        ("reset_timer", [_], Some(timer)) => Ok(ActionKind::Reset(timer)),
        ("set_timer", [Some(after), _], Some(timer)) => {
            let now = Expr { kind: ExprKind::Now, span: after.span };
            let kind = ExprKind::Binary(BinaryOp::Add, Box::new(now), Box::new(after.clone()));
            Ok(ActionKind::Set(Some(Expr { kind, span: after.span }), timer))
        }
        ("reset_timer", ..) => {
            input.fail(semantics::ARGUMENT_COUNT, name.span, "`reset_timer` takes a timer")
        }
        ("set_timer", ..) => {
            input.fail(semantics::ARGUMENT_COUNT, name.span, "`set_timer` takes milliseconds and a timer")
        }
        _ => Ok(ActionKind::Call(Box::new(call))),
    }
}

fn next_state(input: &mut Cursor) -> Parsed<ActionKind> {
    if input.eat("-") {
        return Ok(if input.eat("*") {
            ActionKind::Enter(Entry::History)
        } else {
            ActionKind::NextState(None)
        });
    }
    let state = name(input)?;
    // The state's own symbol names its type too.
    if input.eat(":") {
        name(input)?;
    }
    Ok(if input.eat("via") {
        ActionKind::Enter(Entry::Via(state, name(input)?))
    } else {
        ActionKind::NextState(Some(state))
    })
}

fn decision(input: &mut Cursor, start: Span, is_alternative: bool) -> Parsed<Action> {
    let question = if input.eat("any") { None } else { Some(expression(input)?) };
    let span = input.since(start);
    end(input)?;
    let mut decision = Decision { question, answers: Vec::new(), otherwise: None, incomplete: false };
    while decision.otherwise.is_none() && input.among(&["(", "else"]).is_some() {
        let (start, is_else) = (input.span(), input.is("else"));
        input.advance();
        let condition = if is_else || input.is(")") { None } else { Some(range_condition(input)?) };
        if !is_else {
            input.expect(")")?;
        }
        input.expect(":")?;
        let answer = Answer { span: input.since(start), condition, transition: transition(input)? };
        // The answers of ANY are only names for the reader.
        match (decision.question.is_none(), is_else) {
            (true, _) => decision.answers.push(Answer { condition: None, ..answer }),
            (_, true) => decision.otherwise = Some(answer),
            _ => decision.answers.push(answer),
        }
    }
    // An ALTERNATIVE that has no answer for its question keeps nothing.
    if decision.otherwise.is_none() && (is_alternative || decision.answers.is_empty()) {
        decision.otherwise = Some(Answer { condition: None, transition: Transition::default(), span });
    }
    let closer = if is_alternative { "endalternative" } else { "enddecision" };
    if !input.eat(closer) {
        return input.expected(&format!("an action, an answer or `{}`", closer.to_uppercase()));
    }
    end(input)?;
    let kind = if is_alternative { ActionKind::Alternative } else { ActionKind::Decision };
    Ok(Action { kind: kind(Box::new(decision)), span })
}
