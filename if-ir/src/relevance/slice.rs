//! Rewrites a model so that it computes only what matters, and still raises every error.

use super::demand::{Residue, demand};
use super::liveness::Analysis;
use crate::{
    Action, BodyId, Domain, Expr, ExprKind, ExternalId, Keep, MAX_ANY_VALUES, Model, Op, ProcessId, Sampler,
    SortId, SortKind, State, Value,
};

/// Whether computations that cannot matter are dropped.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slicing {
    On,
    Off,
}

impl Analysis<'_> {
    /// The model with its open choices spelled out. Either `slicing` gives the same choices in the same order.
    pub(crate) fn rewrite(&self, sampler: &Sampler, slicing: Slicing) -> Model {
        let slicer = Slicer { model: self.model, sampler, slices: slicing == Slicing::On };
        let mut model = self.model.clone();
        for (id, process) in model.processes.iter_mut().enumerate() {
            for (at, body) in process.bodies.iter_mut().enumerate() {
                for node in &mut body.nodes {
                    self.rewrite_action(&slicer, ProcessId::new(id), BodyId::new(at), &mut node.action);
                }
                let conditions =
                    body.states.iter_mut().flat_map(State::triggers_mut).filter_map(|(it, _)| it);
                conditions.for_each(|condition| *condition = slicer.slice(condition, &Keep::All));
            }
        }
        for expr in model.operators.iter_mut().flat_map(|body| body.expressions_mut()) {
            *expr = slicer.slice(expr, &Keep::All);
        }
        model
    }

    fn rewrite_action(&self, slicer: &Slicer, id: ProcessId, body: BodyId, action: &mut Action) {
        let transfer = self.transfer(id, body, action);
        let only_checks =
            |expressions: Vec<&Expr>| checks(expressions.iter().map(|it| slicer.slice(it, &Keep::Nothing)));
        match (&*action, &transfer.dead_target) {
            (&Action::Assign { ref value, next, .. }, Some(target)) if slicer.slices => {
                let checks = only_checks(vec![target, value]);
                *action =
                    if checks.is_empty() { Action::Join(next) } else { Action::Evaluate { checks, next } };
            }
            (&Action::Write { next, .. }, _) if slicer.slices => {
                *action = Action::Evaluate { checks: only_checks(action.expressions()), next };
            }
            _ => {
                for (expr, need) in action.expressions_mut().into_iter().zip(&transfer.needs) {
                    *expr = slicer.slice(expr, need);
                }
            }
        }
    }
}

struct Slicer<'a> {
    model: &'a Model,
    sampler: &'a Sampler<'a>,
    slices: bool,
}

impl Slicer<'_> {
    fn slice(&self, expr: &Expr, need: &Keep) -> Expr {
        let demand = demand(self.model, expr, need);
        let needs = expr.operands.iter().zip(&demand.operands);
        let mut operands: Vec<Expr> = needs.map(|(operand, need)| self.slice(operand, need)).collect();
        let kind = match (&expr.kind, demand.residue) {
            (ExprKind::Any, _) => ExprKind::OneOf(self.domain(expr.sort, need, None)),
            (ExprKind::External(id, _), _) if !self.model.externals[*id].linked => {
                operands = if self.slices { checks(operands) } else { operands };
                ExprKind::OneOf(self.domain(expr.sort, need, Some(*id)))
            }
            (_, Residue::Operand) => return operands.swap_remove(0),
            (ExprKind::Apply(op), Residue::Checks) if self.slices => {
                let guarded =
                    operands.into_iter().zip(&demand.operands).map(|(it, need)| self.guard(*op, it, need));
                operands = checks(guarded);
                ExprKind::Sliced
            }
            (ExprKind::Variable(_) | ExprKind::Constant(_) | ExprKind::Now | ExprKind::SelfPid, _)
                if self.slices && need.is_nothing() =>
            {
                ExprKind::Sliced
            }
            (kind, _) => kind.clone(),
        };
        Expr { sort: expr.sort, kind, operands }
    }

    /// What raises the errors that `op` would for this operand, where the result of `op` cannot matter.
    fn guard(&self, op: Op, operand: Expr, need: &Keep) -> Expr {
        match need {
            Keep::Nothing => operand,
            Keep::Defined if is_surely_defined(&operand) => operand,
            Keep::Defined => Expr::apply(operand.sort, Op::Defined, vec![operand]),
            _ => {
                let (sort, zero) = match self.model.sorts[operand.sort].ordinals() {
                    Some(_) => (SortId::INTEGER, Value::Int(0)),
                    None => (SortId::REAL, Value::Real(0.into())),
                };
                Expr::apply(sort, op, vec![Expr::constant(sort, zero), operand])
            }
        }
    }

    fn domain(&self, sort: SortId, need: &Keep, external: Option<ExternalId>) -> Domain {
        let offer = self.sampler.tuples(&[(sort, need)], MAX_ANY_VALUES);
        // A sort with one literal, such as a stack without axioms, has further values that only its operators make.
        let makes_values = external.is_some()
            && need.needs_value()
            && matches!(&self.model.sorts[sort].kind, SortKind::Literals(names) if names.len() == 1);
        let sampled = offer.sampled || makes_values;
        Domain { values: offer.arguments.into_iter().flatten().collect(), sampled, external }
    }
}

fn is_surely_defined(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(value) => *value != Value::Undefined,
        ExprKind::Sliced | ExprKind::Now | ExprKind::SelfPid | ExprKind::OneOf(_) => true,
        _ => false,
    }
}

/// The parts of sliced expressions that may raise an error or make a choice.
fn checks(expressions: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let each = |expr: Expr| match &expr.kind {
        ExprKind::Sliced => expr.operands,
        ExprKind::OneOf(domain) if domain.values.len() == 1 => expr.operands,
        ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::Now | ExprKind::SelfPid => Vec::new(),
        _ => vec![expr],
    };
    expressions.into_iter().flat_map(each).collect()
}
