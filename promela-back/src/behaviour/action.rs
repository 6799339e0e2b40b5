//! The actions of a transition.

use common::Severity;
use if_ir::{
    Action, Answer, Comparison, Condition, Expr, ExprKind, FindingKind, NodeId, Target, Transition, Value,
};

use super::Point;
use super::flow::Flow;
use super::properties::Event;
use crate::data::{Key, Num, Val};
use crate::syntax::{Block, FALSE, Stmt, TRUE, Term, choice_among};
use crate::writer::Writer;

impl<'a> Writer<'a> {
    /// The action at a node of the running body, with the computations that the present mode needs.
    pub fn action(&self, node: NodeId) -> &'a Action {
        match &self.at.frame {
            Some(frame) if frame.is_operator => &frame.body.nodes[node].action,
            frame => {
                let body = frame.as_ref().map(|frame| frame.id).unwrap_or_default();
                &self.observed().model.processes[self.own()].bodies[body].nodes[node].action
            }
        }
    }

    /// Writes one node. Returns the one that follows, unless it has dealt with that itself.
    pub fn act(&mut self, flow: &mut Flow, node: NodeId) -> Option<NodeId> {
        let action = self.action(node);
        match action {
            _ if !self.may_go_on(node) => return None,
            Action::Call { procedure, arguments, next, .. } => {
                return self.call_procedure(node, *procedure, arguments).then_some(*next);
            }
            Action::Decide { question, answers, otherwise } => {
                self.decide(flow, question, answers, otherwise)
            }
            Action::Choose { branches, .. } => {
                let arm = |(at, branch)| {
                    let announce = self.block(|w| w.announce_choice(Term::Int(at)));
                    (TRUE, [announce, self.branch(flow, branch)].concat())
                };
                let arms = (0..).zip(branches).map(arm).collect();
                self.any_case(arms, Vec::new());
            }
            Action::Invoke { next, .. } => return self.invoke(node).then_some(*next),
            Action::NextState(state) => self.end_in(Point::Waiting(*state)),
            Action::Stop => self.stop(),
            Action::Return(value) => {
                match flow.result.zip(value.as_ref()) {
                    Some((result, value)) => {
                        let val = self.value(value);
                        self.store(result, &val);
                    }
                    None => self.leave_procedure(node),
                }
                self.jump_to_exit(flow);
            }
            Action::SameState => self.refuse("the model was not closed; this is a bug in sdlv".to_owned()),
            _ => {
                self.for_both(|w| w.perform(w.action(node)));
                return action.successors().pop().copied();
            }
        }
        None
    }

    /// An action that always goes on at its one successor.
    fn perform(&mut self, action: &Action) {
        match action {
            Action::Assign { target, value, .. } => self.assignment(target, value),
            Action::Evaluate { checks, .. } | Action::Write { values: checks, .. } => _ = self.values(checks),
            Action::Assert { condition, message, .. } => {
                let holds = self.number(condition).term;
                if self.options.severity(FindingKind::Invariant) == Severity::Error {
                    self.check(holds, FindingKind::Invariant, message);
                }
            }
            Action::Output { signal, arguments, to, routes, .. } => {
                self.output(*signal, arguments, to.as_ref(), routes)
            }
            Action::Announce { signal, arguments, .. } => {
                let values = self.values(arguments);
                self.probe(Event::Sent, *signal, &values);
            }
            Action::Set { time, timer, arguments, .. } => self.set_timer(time, *timer, arguments),
            Action::Reset { timer, arguments, .. } => self.reset_timer(*timer, arguments),
            Action::Create { process, arguments, .. } => self.create(*process, arguments),
            Action::Enter { state, .. } => self.enter(*state),
            // These decide what follows, so `act` writes them.
            Action::Join(_) | Action::Decide { .. } | Action::Choose { .. } => {}
            Action::Call { .. } | Action::Invoke { .. } => {}
            Action::NextState(_) | Action::SameState | Action::Return(_) | Action::Stop => {}
        }
    }

    /// The value of `expr`, in a form that no assignment to a variable can change part of.
    pub fn detached(&mut self, expr: &Expr) -> Val {
        let val = self.value(expr);
        if self.sorts[expr.sort].is_scalar() || expr.as_constant().is_some() {
            return val;
        }
        let form = self.whole(expr.sort);
        Val::Stored(self.copied(&val, &form))
    }

    fn assignment(&mut self, target: &Target, value: &Expr) {
        let reads_target = |w: &Self, expr: &Expr| {
            expr.walk().any(|part| match part.kind {
                ExprKind::Variable(var) => w.may_overlap(var, target.var),
                ExprKind::View(..) => true,
                _ => false,
            })
        };
        let mut keys = self.keys(target);
        let indices =
            keys.iter_mut().filter_map(|key| if let Key::Index(index) = key { Some(index) } else { None });
        for (index, expr) in indices.zip(target.expressions()) {
            if reads_target(self, expr) {
                let form = self.whole(expr.sort);
                *index = Val::Stored(self.copied(index, &form));
            }
        }
        let overlaps = reads_target(self, value);
        let mut val = if overlaps { self.detached(value) } else { self.value(value) };
        // Making room in a sparse array moves its entries.
        if overlaps && matches!(val, Val::Stored(_)) && self.sorts[value.sort].is_scalar() {
            val = self.scalar(&val).into();
        }
        self.assign_to(target.var, &keys, &val);
    }

    fn branch(&mut self, flow: &mut Flow, transition: &Transition) -> Block {
        let outer = (self.step.has_interacted, self.at.place, self.at.site);
        let block = self.block(|w| w.follow(flow, transition.entry));
        (self.step.has_interacted, self.at.place, self.at.site) = outer;
        block
    }

    fn decide(&mut self, flow: &mut Flow, question: &Expr, answers: &[Answer], other: &Option<Transition>) {
        let val = self.value(question);
        let mut val = self.comparable(&val, question.sort);
        if let Val::Num(num) = &mut val {
            *num = Num { term: self.short(&num.term), ..num.clone() };
        }
        let mut guards = Vec::new();
        for answer in answers {
            let mut is = |relation, bound: &Expr| {
                let other = self.value(bound);
                let other = self.comparable(&other, bound.sort);
                self.compare(relation, question.sort, &val, &other)
            };
            guards.push(Term::any(answer.conditions.iter().map(|condition| match condition {
                Condition::Is(relation, bound) => is(*relation, bound),
                Condition::Between(low, high) => {
                    is(Comparison::GreaterOrEqual, low).and(is(Comparison::LessOrEqual, high))
                }
            })));
        }
        let spans = spans(answers);
        let is_covered = matches!((&val, &spans), (Val::Num(num), Some(spans)) if covers(spans, num));
        let open = guards.into_iter().zip(answers).filter(|(guard, _)| !guard.is_false());
        let mut arms: Vec<_> =
            open.map(|(guard, answer)| (guard, self.branch(flow, &answer.transition))).collect();
        let are_disjoint = |spans: Vec<_>| spans.is_sorted_by(|(_, high), (low, _)| high < low);
        let is_exclusive = spans.map_or_else(|| are_distinct(answers), are_disjoint);
        let otherwise = match other {
            _ if is_covered
                && is_exclusive
                && let Some((_, last)) = arms.pop() =>
            {
                last
            }
            Some(other) => self.branch(flow, other),
            None => {
                self.block(|w| w.check(FALSE, FindingKind::NoAnswer, "no answer of the decision matches"))
            }
        };
        // An arm that is never taken may hold a label that others jump to, so none is dropped.
        match arms.len() {
            0 => self.extend(otherwise),
            2.. if !is_exclusive => self.emit(Stmt::If(vec![choice_among(arms)], otherwise)),
            _ => self.emit(Stmt::If(arms, otherwise)),
        }
    }
}

/// The intervals that the answers take, ascending, if all are given by whole numbers.
fn spans(answers: &[Answer]) -> Option<Vec<(i64, i64)>> {
    let number = |expr: &Expr| if let Some(Value::Int(n)) = expr.as_constant() { Some(*n) } else { None };
    let mut spans = Vec::new();
    for condition in answers.iter().flat_map(|answer| &answer.conditions) {
        match condition {
            Condition::Between(low, high) => spans.push((number(low)?, number(high)?)),
            Condition::Is(relation, bound) => {
                let n = number(bound)?;
                let (below, above) = ((i64::MIN, n.checked_sub(1)?), (n.checked_add(1)?, i64::MAX));
                spans.extend(match relation {
                    Comparison::Equal => vec![(n, n)],
                    Comparison::NotEqual => vec![below, above],
                    Comparison::Less => vec![below],
                    Comparison::LessOrEqual => vec![(i64::MIN, n)],
                    Comparison::Greater => vec![above],
                    Comparison::GreaterOrEqual => vec![(n, i64::MAX)],
                });
            }
        }
    }
    spans.retain(|(low, high)| low <= high);
    spans.sort_unstable();
    Some(spans)
}

/// Whether every value of `num` lies in one of `spans`.
fn covers(spans: &[(i64, i64)], num: &Num) -> bool {
    let mut next = num.low;
    for &(low, high) in spans {
        if low <= next {
            next = next.max(high.saturating_add(1));
        }
    }
    next > num.high
}

/// Whether the answers are different constants.
fn are_distinct(answers: &[Answer]) -> bool {
    let mut seen = std::collections::BTreeSet::new();
    answers.iter().flat_map(|answer| &answer.conditions).all(|condition| {
        matches!(condition, Condition::Is(Comparison::Equal, it) if it.as_constant().is_some_and(|it| seen.insert(it)))
    })
}
