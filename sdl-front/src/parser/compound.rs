//! The compound statements of SDL-2000.

use nom::Parser;
use nom::sequence::{delimited, terminated};

use super::action::{assignment, task};
use super::declaration::variables;
use super::expression::{call, expression, variable};
use super::input::{Input, Parsed, after, list, parenthesized, spanned};
use super::name::{name, new_name, sort};
use super::reader::Reader;
use super::refusal;
use super::statement::{ACTIONS, end, is_outside_transitions};
use crate::ast::*;
use crate::lexer::Kind;

/// Whether `:=` comes before the end of this item of a list.
fn has_assignment(input: Input<'_>) -> bool {
    let mut depth = 0;
    let stop = input.find(|at| {
        let ends = matches!(at.kind(), Kind::Assign | Kind::Semicolon | Kind::LeftBrace | Kind::RightBrace)
            || depth == 0 && matches!(at.kind(), Kind::Comma | Kind::RightParen);
        depth += i64::from(at.is(Kind::LeftParen)) - i64::from(at.is(Kind::RightParen));
        ends || at.at > input.at && depth == 0 && at.kind().is_word() && at.token().starts_line()
    });
    stop.is(Kind::Assign) && depth == 0
}

/// A statement without a keyword, or `BREAK` or `CONTINUE`.
fn simple_statement(input: Input<'_>) -> Parsed<'_, Vec<Action>> {
    let label =
        |input| if Input::kind(input).is_name() { name.map(Some).parse(input) } else { Ok((input, None)) };
    let statement = |input| match Input::kind(input) {
        _ if input.is(Kind::String) || has_assignment(input) || input.next().is(Kind::Equal) => task(input),
        Kind::Break => label.map(ActionKind::Break).parse(input.next()),
        Kind::Continue => label.map(ActionKind::Continue).parse(input.next()),
        _ => call.map(|call| ActionKind::Call(Box::new(call))).parse(input),
    };
    terminated(list(spanned(statement).map(|(kind, span)| Action { kind, span })), end).parse(input)
}

/// `[[DCL] target [sort] [:= first]]`, the first part of a loop clause.
#[derive(Default)]
struct LoopStart {
    variable: Option<Variable>,
    target: Option<Expr>,
    first: Option<Expr>,
}

fn is_omitted(at: Input<'_>) -> bool {
    matches!(at.kind(), Kind::Comma | Kind::Semicolon | Kind::RightParen)
}

fn loop_start(input: Input<'_>) -> Parsed<'_, LoopStart> {
    let first = after(Kind::Assign, expression);
    if is_omitted(input) {
        Ok((input, LoopStart::default()))
    } else if input.is(Kind::Dcl) {
        let (input, (name, sort, first)) = (new_name, sort, first).parse(input.next())?;
        let target = Some(Expr::name(name.clone()));
        let variable = Some(Variable { name, sort, initial: None, revealed: false, exported: None });
        Ok((input, LoopStart { variable, target, first }))
    } else {
        let (input, (target, first)) = (variable, first).parse(input)?;
        Ok((input, LoopStart { variable: None, target: Some(target), first }))
    }
}

/// The parts are separated by commas, or as in C by semicolons.
fn loop_clause(start: Input<'_>) -> Parsed<'_, LoopClause> {
    let (mut input, LoopStart { variable, target, first }) = loop_start(start)?;
    let separator = if input.is(Kind::Semicolon) { Kind::Semicolon } else { Kind::Comma };
    let (mut condition, mut step) = (None, None);
    if input.at > start.at || !input.is(Kind::RightParen) {
        input = input.expect(separator)?;
    }
    if !is_omitted(input) {
        (input, condition) = expression.map(Some).parse(input)?;
    }
    let (mut input, has_step) = input.eat(separator);
    if has_step && !is_omitted(input) {
        (input, step) = match &target {
            Some(target) if !has_assignment(input) => {
                expression.map(|value| Some(Assignment { target: target.clone(), value })).parse(input)?
            }
            _ => assignment.map(Some).parse(input)?,
        };
    }
    let first = target.zip(first).map(|(target, value)| Assignment { target, value });
    Ok((input, LoopClause { variable, start: first, condition, step, span: start.span_to(input) }))
}

fn loop_clauses(mut input: Input<'_>) -> Parsed<'_, Vec<LoopClause>> {
    let mut clauses = Vec::new();
    loop {
        let (rest, clause) = loop_clause(input)?;
        clauses.push(clause);
        if !rest.is(Kind::Semicolon) {
            return Ok((rest, clauses));
        }
        input = rest.next();
    }
}

/// Whether control cannot reach the end of these statements.
fn never_ends(statements: &Transition) -> bool {
    statements.actions.last().is_some_and(|last| match &last.kind {
        ActionKind::Return(_) | ActionKind::Stop | ActionKind::NextState(_) | ActionKind::Join(_) => true,
        // A labelled statement may be left by BREAK.
        _ if matches!(statements.actions[..], [.., Action { kind: ActionKind::Label(_), .. }, _]) => false,
        ActionKind::Compound(compound) => never_ends(&compound.body),
        ActionKind::If(choice) => never_ends(&choice.then) && never_ends(&choice.otherwise),
        ActionKind::Decision(decision) => {
            decision.answers.iter().chain(&decision.otherwise).all(|answer| never_ends(&answer.transition))
        }
        _ => false,
    })
}

impl<'a> Reader<'a> {
    /// Reads `{ statements }` as the body of a procedure or operator.
    pub(super) fn textual_body(&mut self) -> Body {
        let (start, mut transition) = (self.input, Transition::default());
        self.compound(&mut transition);
        if !never_ends(&transition) && !transition.incomplete {
            transition.push(ActionKind::Return(None), self.input.previous().span());
        }
        let span = start.span_to(self.input);
        transition.span = span;
        let start = Some(Start { virtuality: None, transition, span: start.span() });
        Body { start, span, ..Body::default() }
    }

    /// Reads `{ statements }`.
    pub(super) fn compound(&mut self, outer: &mut Transition) {
        let start = self.input;
        let is_closed = self.in_braces(|this| this.block(outer, start));
        outer.incomplete |= !is_closed;
    }

    /// Reads `{`, what `read` does, and `}`. Says whether that was there.
    fn in_braces(&mut self, read: impl FnOnce(&mut Self)) -> bool {
        let open = self.input;
        self.advance();
        self.enter(Kind::RightBrace);
        let was_inside = open.context.in_compound.replace(true);
        read(self);
        open.context.in_compound.set(was_inside);
        self.leave();
        let is_closed = self.eat(Kind::RightBrace);
        if !is_closed {
            self.missing_end(Kind::RightBrace, open.span(), self.input.previous().span());
        }
        is_closed
    }

    /// Reads declarations and statements. A declaration after a statement begins an inner block.
    fn block(&mut self, outer: &mut Transition, start: Input<'a>) {
        let mut compound = Box::new(Compound { variables: Vec::new(), body: Transition::default() });
        let is_sound = self.local_variables(&mut compound.variables);
        compound.body = self.statements();
        if self.input.is(Kind::Dcl) {
            self.enter(Kind::RightBrace);
            self.block(&mut compound.body, self.input);
            self.leave();
        }
        if is_sound {
            outer.incomplete |= compound.body.incomplete;
            outer.push(ActionKind::Compound(compound), start.span());
        } else {
            // The statements would only be blamed for the variables that were lost.
            outer.push_gap(start.span());
        }
    }

    fn local_variables(&mut self, declared: &mut Vec<Variable>) -> bool {
        let mut is_sound = true;
        while self.input.is(Kind::Dcl) {
            match self.parse_or_skip(delimited(Kind::Dcl, variables, end)) {
                Some(variables) => declared.extend(variables),
                None => is_sound = false,
            }
        }
        is_sound
    }

    fn ends_statements(&self) -> bool {
        let kind = self.input.kind();
        matches!(kind, Kind::End | Kind::RightBrace)
            || kind.is_reserved() && is_outside_transitions(kind) && !self.input.next().is(Kind::Output)
            || matches!(kind, Kind::EndOperator | Kind::EndPackage | Kind::EndConnection)
            || self.open.last() == Some(&Kind::Colon) && matches!(kind, Kind::LeftParen | Kind::Else)
    }

    fn statements(&mut self) -> Transition {
        let (mut statements, start) = (Transition::default(), self.input);
        while !self.ends_statements() {
            self.statement(&mut statements);
        }
        statements.span = start.span_to(self.input);
        statements
    }

    /// Reads the one statement that belongs to an `if` or a loop.
    fn inner_statement(&mut self) -> Transition {
        let (mut statement, start) = (Transition::default(), self.input);
        self.enter(Kind::Semicolon);
        if !self.ends_statements() {
            self.statement(&mut statement);
        } else if !self.gave_up {
            self.expected("a statement");
            statement.incomplete = true;
        }
        self.leave();
        statement.span = start.span_to(self.input);
        statement
    }

    fn statement(&mut self, statements: &mut Transition) {
        while self.input.is_label() {
            self.label(statements);
        }
        let start = self.input;
        match start.kind() {
            _ if self.ends_statements() => {}
            Kind::Semicolon => self.advance(),
            Kind::LeftBrace => self.compound(statements),
            Kind::If => self.if_statement(statements),
            Kind::For => self.loop_statement(statements),
            Kind::Loop if start.next().is(Kind::LeftParen) && !has_assignment(start) => {
                self.loop_statement(statements)
            }
            kind if ACTIONS.contains(&kind) || kind == Kind::Priority => self.action(statements),
            _ => self.other_statement(statements),
        }
    }

    fn other_statement(&mut self, statements: &mut Transition) {
        let start = self.input;
        let is_call = matches!(start.next().kind(), Kind::LeftParen | Kind::Semicolon);
        if start.key() == "while" && is_call && !has_assignment(start) {
            start.refuse("`while`, which is not SDL, is", "write `for (, condition, )`");
            self.input = start.next().past_statement();
        } else if let Some(refused) = refusal::lookup(start).filter(|_| !is_call) {
            self.refuse(refused);
        } else if !start.has_identifier() && !start.is(Kind::String) {
            self.skip_unexpected("a statement");
        } else if let Some(actions) = self.parse_or_skip(simple_statement) {
            return statements.actions.extend(actions);
        }
        statements.push_gap(start.span_to(self.input));
    }

    /// Reads `keyword (rule)`. After an error, goes on behind the parentheses.
    fn statement_heading<T>(&mut self, rule: fn(Input<'a>) -> Parsed<'a, T>) -> Option<T> {
        self.advance();
        let open = self.input;
        let value = self.try_parse(parenthesized(rule));
        if value.is_none() {
            let mut depth = 0;
            let stop = open.find(|at| {
                depth += i64::from(at.is(Kind::LeftParen)) - i64::from(at.is(Kind::RightParen));
                matches!(at.kind(), Kind::LeftBrace | Kind::RightBrace)
                    || at.at >= self.input.at
                        && (at.is(Kind::RightParen) && depth <= 0 || at.is(Kind::Semicolon))
            });
            self.input = stop.skip(Kind::RightParen);
        }
        value
    }

    fn if_statement(&mut self, statements: &mut Transition) {
        let start = self.input;
        let condition = self.statement_heading(expression);
        let span = start.span_to(self.input);
        let condition = condition.unwrap_or(Expr::error(span));
        let mut choice =
            Box::new(If { condition, then: self.inner_statement(), otherwise: Transition::default() });
        let keyword = self.input.skip(Kind::Semicolon);
        choice.otherwise.span = span.after();
        if keyword.is(Kind::Else) && !keyword.next().is(Kind::Colon) {
            self.input = keyword.next();
            choice.otherwise = self.inner_statement();
        }
        statements.incomplete |= choice.then.incomplete || choice.otherwise.incomplete;
        statements.push(ActionKind::If(choice), span);
    }

    fn loop_statement(&mut self, statements: &mut Transition) {
        let start = self.input;
        let clauses = self.statement_heading(loop_clauses);
        let span = start.span_to(self.input);
        let body = self.inner_statement();
        let finally =
            if self.eat(Kind::Then) { self.inner_statement() } else { Transition::of(span.after(), []) };
        let Some(clauses) = clauses else { return statements.push_gap(span) };
        statements.incomplete |= body.incomplete || finally.incomplete;
        statements.push(ActionKind::Loop(Box::new(Loop { clauses, body, finally })), span);
    }

    /// Reads `{ (answer): statements ... }`.
    pub(super) fn braced_answers(&mut self, decision: &mut Decision) {
        let is_closed = self.in_braces(|this| {
            this.enter(Kind::Colon);
            if !matches!(this.input.kind(), Kind::LeftParen | Kind::Else) && !this.gave_up {
                this.expected("an answer, such as `(true):`");
                this.statements();
                decision.incomplete = true;
            }
            while matches!(this.input.kind(), Kind::LeftParen | Kind::Else) {
                this.answer(decision, Self::statements);
            }
            this.leave();
        });
        decision.incomplete |= !is_closed;
    }
}
