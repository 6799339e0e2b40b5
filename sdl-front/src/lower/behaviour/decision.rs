//! Decisions.

use common::Span;
use if_ir::{Action, Answer, Comparison, Condition, Expr, NodeId, Transition};

use crate::ast::{self, BinaryOp, Decision, ExprKind, Range};
use crate::diagnostic::semantics;
use crate::lower::data::TypeId;
use crate::lower::expression::Term;
use crate::lower::{Lowerer, all};

/// How a decision picks its branch.
pub(super) enum Choice {
    /// The question, and the conditions of each answer.
    Formal(Expr, Vec<Vec<Condition>>),
    Any,
    Informal,
}

fn bounds(answer: &ast::Answer) -> impl Iterator<Item = &ast::Expr> {
    answer
        .condition
        .iter()
        .flat_map(|it| &it.ranges)
        .flat_map(|range| match range {
            Range::Closed(low, high) => [Some(low), Some(high)],
            Range::Open(_, value) => [Some(value), None],
        })
        .flatten()
}

fn is_text(expr: &ast::Expr) -> bool {
    matches!(&expr.kind, ExprKind::String(path, _) if path.is_empty())
}

fn comparison(op: BinaryOp) -> Comparison {
    match op {
        BinaryOp::NotEqual => Comparison::NotEqual,
        BinaryOp::Less => Comparison::Less,
        BinaryOp::LessEqual => Comparison::LessOrEqual,
        BinaryOp::Greater => Comparison::Greater,
        BinaryOp::GreaterEqual => Comparison::GreaterOrEqual,
        _ => Comparison::Equal,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn decision(&mut self, text: &'a Decision, span: Span) -> Option<()> {
        let choice = self.choice(text, span);
        let is_live = self.frame.is_live;
        let node = self.take_cursor();
        let mut after = None;
        let mut branch = |answer: &'a ast::Answer| {
            let label = answer.condition.as_ref().map(|it| self.quote(it.span));
            let is_else = text.otherwise.as_ref().is_some_and(|it| std::ptr::eq(it, answer));
            let description = if is_else {
                "the branch ELSE".to_owned()
            } else {
                format!("the branch ({})", label.unwrap_or_default())
            };
            self.branch(&answer.transition, (answer.span, description), is_live, &mut after)
        };
        let branches: Vec<_> = text.answers.iter().map(&mut branch).collect();
        let otherwise = text.otherwise.as_ref().map(branch);
        self.resume_at_meeting(after);
        let action = match choice? {
            _ if branches.is_empty() && otherwise.is_none() => {
                (!text.incomplete).then_some(())?;
                return self.fail(semantics::MISSING_TERMINATOR, span, "this decision has no answers");
            }
            Choice::Formal(question, conditions) => {
                let answer = |(conditions, transition)| Answer { conditions, transition };
                Action::Decide {
                    question,
                    answers: conditions.into_iter().zip(branches).map(answer).collect(),
                    otherwise,
                }
            }
            choice => {
                let informal = matches!(choice, Choice::Informal);
                if informal {
                    self.approximate(span, "an informal decision takes every branch");
                }
                self.needs_process(span, "a decision that may go either way")?;
                Action::Choose { branches: branches.into_iter().chain(otherwise).collect(), informal }
            }
        };
        self.fill(node, span, action);
        Some(())
    }

    /// Lowers one branch, which goes on at `after` unless it ends.
    pub(super) fn branch(
        &mut self,
        text: &'a ast::Transition,
        (span, description): (Span, String),
        is_live: bool,
        after: &mut Option<NodeId>,
    ) -> Transition {
        let branch = self.begin_part(span, Some(description).filter(|_| has_actions(text)));
        self.frame.is_live = is_live;
        self.actions(text);
        self.lead_to(after, span);
        branch
    }

    /// Evaluates the question, and reads the answers in its sort.
    pub(super) fn choice(&mut self, text: &'a Decision, span: Span) -> Option<Choice> {
        let Some(question) = &text.question else {
            return match text.answers.iter().flat_map(bounds).find(|it| !is_text(it)) {
                Some(bound) => self.fail(
                    semantics::MISPLACED,
                    bound.span,
                    "the answers of DECISION ANY are empty: `():`",
                ),
                None => Some(Choice::Any),
            };
        };
        if is_text(question) {
            return Some(Choice::Informal);
        }
        if self.rules.asn1_expressions {
            return self.asn1_choice(text, question, span);
        }
        let term = self.term(question);
        let in_condition = std::mem::replace(&mut self.frame.in_condition, true);
        let exprs: Vec<_> = text.answers.iter().flat_map(bounds).collect();
        let terms: Vec<_> = exprs.iter().map(|it| self.term(it)).collect();
        self.frame.in_condition = in_condition;
        let sort = self.natural_sort(&term, &terms)?;
        let value = self.build(&term, sort);
        if exprs.iter().zip(&terms).any(|(expr, term)| is_text(expr) && self.cost(term, sort).is_none()) {
            let checks = vec![value?];
            self.emit(span, |next| Action::Evaluate { checks, next });
            return Some(Choice::Informal);
        }
        self.frame.in_condition = true;
        let mut terms = terms.iter();
        let conditions = all(text.answers.iter().map(|answer| self.conditions(answer, sort, &mut terms)));
        self.frame.in_condition = in_condition;
        let (value, conditions) = (value?, conditions?);
        self.check_overlap(text, value.sort, &conditions);
        Some(Choice::Formal(value, conditions))
    }

    fn conditions(
        &mut self,
        answer: &ast::Answer,
        sort: TypeId,
        terms: &mut std::slice::Iter<Term>,
    ) -> Option<Vec<Condition>> {
        let Some(condition) = &answer.condition else {
            return self.fail(
                semantics::MISPLACED,
                answer.span,
                "only the answers of DECISION ANY are empty",
            );
        };
        all(condition.ranges.iter().map(|range| {
            let mut bound = || self.build(terms.next()?, sort);
            let (lowered, operator) = match range {
                Range::Closed(..) => {
                    (bound().zip(bound()).map(|(low, high)| Condition::Between(low, high)), "<=")
                }
                Range::Open(op, _) => {
                    (bound().map(|value| Condition::Is(comparison(*op), value)), op.symbol())
                }
            };
            self.check_comparable(sort, operator, condition.span).and(lowered)
        }))
    }

    /// Answers compare with the predefined operators, so the sort must have those, and no others.
    fn check_comparable(&mut self, sort: TypeId, operator: &str, span: Span) -> Option<()> {
        let name = self.data.types[sort].name;
        let operator = if operator == "/=" && self.data.declares(sort, "=") { "=" } else { operator };
        if self.data.declares(sort, operator) {
            return self.refuse(
                span,
                format!("an answer that needs the operator `{operator}` that `{name}` defines itself"),
            );
        }
        self.needs_plain_equality(sort, false, span)?;
        let is_enumeration = matches!(self.data.types[sort].shape, crate::lower::data::Shape::Literals(_));
        if !is_enumeration && self.data.operators_on(sort, operator).next().is_none() {
            return self.fail(
                semantics::SORT_MISMATCH,
                span,
                format!("the values of `{name}` have no order"),
            );
        }
        Some(())
    }
}

/// Whether a branch does anything but fall through, or stay in the state.
fn has_actions(text: &ast::Transition) -> bool {
    text.actions
        .iter()
        .any(|action| !matches!(action.kind, ast::ActionKind::Label(_) | ast::ActionKind::NextState(None)))
}
