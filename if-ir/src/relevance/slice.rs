//! Rewrites a model so that it computes only what matters, and still raises every error.

use super::demand::{Fate, demand};
use super::liveness::Analysis;
use crate::{
    Action, BodyId, Domain, Expr, ExprKind, ExternalId, Keep, MAX_ANY_VALUES, Model, Op, ProcessId, Sampler,
    SortId, SortKind, State, Value,
};

impl Analysis<'_> {
    /// The model with its open choices spelled out; with `faint`, also without needless computations.
    /// Both results make the same choices in the same order.
    pub(crate) fn rewrite(&self, sampler: &Sampler, faint: bool) -> Model {
        let slicer = Slicer { model: self.model, sampler, faint };
        let mut model = self.model.clone();
        for (id, process) in model.processes.iter_mut().enumerate() {
            for (at, body) in process.bodies.iter_mut().enumerate() {
                for node in &mut body.nodes {
                    self.rewrite_action(&slicer, ProcessId::new(id), BodyId::new(at), &mut node.action);
                }
                let conditions = body.states.iter_mut().flat_map(State::triggers_mut).filter_map(|it| it.0);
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
        if let (Some(target), Action::Assign { value, next, .. }) = (&transfer.dead_target, &*action)
            && slicer.faint
        {
            let checks = checks([target, value].map(|expr| slicer.slice(expr, &Keep::Nothing)));
            *action = if checks.is_empty() {
                Action::Join(*next)
            } else {
                Action::Evaluate { checks, next: *next }
            };
            return;
        }
        if let Action::Write { values, next } = &*action
            && slicer.faint
        {
            let checks = checks(values.iter().map(|expr| slicer.slice(expr, &Keep::Nothing)));
            *action = Action::Evaluate { checks, next: *next };
            return;
        }
        for (expr, need) in action.expressions_mut().into_iter().zip(&transfer.needs) {
            *expr = slicer.slice(expr, need);
        }
    }
}

struct Slicer<'a> {
    model: &'a Model,
    sampler: &'a Sampler<'a>,
    faint: bool,
}

impl Slicer<'_> {
    fn slice(&self, expr: &Expr, need: &Keep) -> Expr {
        let demand = demand(self.model, expr, need);
        let mut operands: Vec<Expr> = expr
            .operands
            .iter()
            .zip(&demand.operands)
            .map(|(operand, need)| self.slice(operand, need))
            .collect();
        let kind = match (&expr.kind, demand.fate) {
            (ExprKind::Any, _) => ExprKind::OneOf(self.domain(expr.sort, need, None)),
            (ExprKind::External(id, _), _) if !self.model.externals[*id].linked => {
                operands = if self.faint { checks(operands) } else { operands };
                ExprKind::OneOf(self.domain(expr.sort, need, Some(*id)))
            }
            (_, Fate::Needless) => return operands.swap_remove(0),
            (ExprKind::Apply(op), Fate::Faint) if self.faint => {
                let guarded =
                    operands.into_iter().zip(&demand.operands).map(|(it, need)| self.guard(*op, it, need));
                operands = checks(guarded);
                ExprKind::Faint
            }
            (ExprKind::Variable(_) | ExprKind::Constant(_) | ExprKind::Now | ExprKind::SelfPid, _)
                if self.faint && need.is_nothing() =>
            {
                ExprKind::Faint
            }
            (kind, _) => kind.clone(),
        };
        Expr { sort: expr.sort, kind, operands }
    }

    /// What is left of a faint `op` for one of its operands.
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
        // Beside a lone literal, as in a stack without axioms, an operator is there to make further values.
        let makes_values = external.is_some()
            && need.is_substantial()
            && matches!(&self.model.sorts[sort].kind, SortKind::Literals(names) if names.len() == 1);
        let sampled = offer.sampled || makes_values;
        Domain { values: offer.arguments.into_iter().flatten().collect(), sampled, external }
    }
}

fn is_surely_defined(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Constant(value) => *value != Value::Undefined,
        ExprKind::Faint | ExprKind::Now | ExprKind::SelfPid | ExprKind::OneOf(_) => true,
        _ => false,
    }
}

/// The parts of sliced expressions that may raise an error or make a choice.
fn checks(expressions: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let each = |expr: Expr| match &expr.kind {
        ExprKind::Faint => expr.operands,
        ExprKind::OneOf(domain) if domain.values.len() == 1 => expr.operands,
        ExprKind::Constant(_) | ExprKind::Variable(_) | ExprKind::Now | ExprKind::SelfPid => Vec::new(),
        _ => vec![expr],
    };
    expressions.into_iter().flat_map(each).collect()
}
