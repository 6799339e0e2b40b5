//! Decisions and transition options.

use common::{Diagnostic, Span};
use nom::Parser;

use super::expression::{expression, range_condition};
use super::input::{Input, Parsed, parenthesized};
use super::reader::{Reader, Unclosed};
use super::statement::{end, end_unless};
use crate::ast::*;
use crate::diagnostic::syntax;
use crate::lexer::Kind;

/// `ANY`, or an expression.
fn question(input: Input<'_>) -> Parsed<'_, Option<Expr>> {
    let in_parentheses = input.is(Kind::LeftParen)
        && input.next().is_keyword(Kind::Any)
        && input.next().next().is(Kind::RightParen);
    if in_parentheses {
        Ok((input.next().next().next(), None))
    } else if input.is_keyword(Kind::Any)
        && (!input.next().is(Kind::LeftParen) || input.next().begins_line_with_answer())
    {
        Ok((input.next(), None))
    } else {
        expression.map(Some).parse(input)
    }
}

fn answer_heading(input: Input<'_>) -> Parsed<'_, Option<RangeCondition>> {
    let (input, condition) = match input.kind() {
        Kind::Else => (input.next(), None),
        _ if input.next().is(Kind::RightParen) => (input.next().next(), None),
        _ => parenthesized(range_condition).map(Some).parse(input)?,
    };
    Ok((input.expect(Kind::Colon)?, condition))
}

impl Decision {
    /// Marks it and all decisions within. After a missing end, there is no telling to which an answer belongs.
    fn mark_incomplete(&mut self) {
        if self.incomplete {
            return;
        }
        self.incomplete = true;
        for branch in self.branches_mut() {
            branch.incomplete = true;
            for action in &mut branch.actions {
                if let ActionKind::Decision(inner) | ActionKind::Alternative(inner) = &mut action.kind {
                    inner.mark_incomplete();
                }
            }
        }
    }

    /// Adds this decision to a transition, under the keyword that began it.
    fn add_to(mut self: Box<Self>, transition: &mut Transition, keyword: Kind, span: Span) {
        transition.incomplete |= self.incomplete || self.branches_mut().any(|branch| branch.incomplete);
        let kind = if keyword == Kind::Alternative { ActionKind::Alternative } else { ActionKind::Decision };
        transition.push(kind(self), span);
    }
}

impl<'a> Reader<'a> {
    pub(super) fn decision(&mut self, transition: &mut Transition) {
        let start = self.input;
        let closer = if start.is(Kind::Decision) { Kind::EndDecision } else { Kind::EndAlternative };
        let (mut decision, span) = self.decision_heading();
        if self.input.is(Kind::LeftBrace) {
            self.braced_answers(&mut decision);
        } else {
            if !self.in_decision() {
                self.outdented = None;
            }
            self.answers(&mut decision, start, closer);
            self.decision_end(&mut decision, start, span, closer);
        }
        decision.add_to(transition, start.kind(), span);
    }

    fn decision_heading(&mut self) -> (Box<Decision>, Span) {
        let start = self.input;
        let heading = |input: Input<'a>| {
            let (input, question) = question(input.next())?;
            if question.is_none() && start.is(Kind::Alternative) {
                return start.next().expected("a constant condition");
            }
            end_unless(input, &[Kind::LeftBrace]).map(|(rest, ())| (rest, question))
        };
        let question = self.try_parse(heading).unwrap_or_else(|| {
            self.input = self.input.heading_end();
            Some(Expr::error(start.span_to(self.input)))
        });
        (Box::new(Decision { question, ..Decision::default() }), start.span_to(self.input))
    }

    pub(super) fn answers(&mut self, decision: &mut Decision, heading: Input<'a>, closer: Kind) {
        let is_inner = self.in_decision();
        self.enter(closer);
        loop {
            let (keyword, start) = (self.opener(), self.input);
            let is_outdented =
                is_inner && start.token().starts_line() && start.token().indent < heading.token().indent;
            if is_outdented && self.outdented.is_none() {
                self.outdented = Some(Unclosed { heading: heading.span(), last: start.previous().span() });
            }
            if matches!(keyword, Kind::LeftParen | Kind::Else) {
                if is_outdented && decision.otherwise.is_some() {
                    break;
                }
                self.answer(decision, Self::transition);
            } else if self.ends_transition(keyword) {
                break;
            } else {
                self.skip_unexpected("an answer, such as `(true):`");
                self.transition();
                decision.incomplete = true;
            }
        }
        self.leave();
    }

    /// Reads one answer, and with `branch` what follows it.
    pub(super) fn answer(&mut self, decision: &mut Decision, branch: fn(&mut Self) -> Transition) {
        let start = self.input;
        let condition = self.answer_condition(decision);
        let span = start.span_to(self.input);
        let answer = Answer { condition, transition: branch(self), span };
        if start.is(Kind::Else) { decision.otherwise = Some(answer) } else { decision.answers.push(answer) }
    }

    fn answer_condition(&mut self, decision: &mut Decision) -> Option<RangeCondition> {
        let start = self.input;
        if decision.otherwise.is_some() && !decision.incomplete {
            decision.incomplete = true;
            self.error("no answer may follow `ELSE`");
        }
        self.try_parse(answer_heading).unwrap_or_else(|| {
            let ends = |at: Input<'_>| {
                at.is(Kind::Colon) && at.previous().is(Kind::RightParen)
                    || at.is(Kind::Semicolon)
                    || at.has_opener()
            };
            self.input = self.input.find(ends).skip(Kind::Colon);
            decision.incomplete = true;
            let span = start.span_to(self.input);
            (!start.is(Kind::Else)).then(|| RangeCondition::one_of([Expr::error(span)], span))
        })
    }

    fn decision_end(&mut self, decision: &mut Decision, heading: Input<'a>, span: Span, closer: Kind) {
        let found = self.input.kind();
        let is_outer_closer = found != closer && self.open.contains(&found);
        if !matches!(found, Kind::EndDecision | Kind::EndAlternative) || is_outer_closer {
            let own = Unclosed { heading: span, last: self.input.last_written() };
            let unclosed = self.outdented.take().unwrap_or(own);
            self.missing_end(closer, unclosed.heading, unclosed.last);
            decision.incomplete = false;
            return decision.mark_incomplete();
        }
        if found != closer {
            self.expected(&format!("`{}`", closer.in_capitals()));
        } else if decision.answers.is_empty() && !decision.incomplete {
            decision.incomplete = true;
            let message = format!("this {} has no answer", heading.described());
            heading.report(Diagnostic::new(syntax::SYNTAX, span, message));
        }
        self.parse_or_skip(|input: Input<'a>| end(input.next()));
    }
}
