//! Gives each interaction a node of its own, so that an instance can pause between two of them.

use super::shared::Shared;
use crate::{
    Action, Answer, Body, BodyId, Comparison, Condition, Expr, ExprKind, Node, NodeId, Place, SortId, Target,
    Transition, Value, Var, VarId, Variable,
};

/// How many VIEWs `expr` has.
pub(super) fn count_views(expr: &Expr) -> usize {
    expr.walk().filter(|part| matches!(part.kind, ExprKind::View(..))).count()
}

/// Moves the VIEWs of each action with several interactions into assignments before it.
pub(super) fn views(body: &mut Body, id: BodyId, is_interaction: impl Fn(&Body, &Action) -> bool) {
    for node in (0..body.nodes.len()).map(NodeId::new) {
        let action = &body.nodes[node].action;
        let views: usize = action.expressions().into_iter().map(count_views).sum();
        if views + usize::from(is_interaction(body, action)) > 1 {
            hoist(body, id, node, Separator::extract);
        }
    }
}

/// Moves the action at `node` behind the nodes that `extract` makes of its expressions. All that led to the action
/// then leads to the first of those.
fn hoist<'a>(
    body: &'a mut Body,
    id: BodyId,
    node: NodeId,
    extract: impl Fn(&mut Separator<'a>, &mut Expr, NodeId) -> NodeId,
) {
    let Node { place, mut action } = body.nodes[node].clone();
    let mut separator = Separator { body, id, place };
    let last = separator.node(Action::Stop);
    let expressions = action.expressions_mut().into_iter().rev();
    let entry = expressions.fold(last, |next, expr| extract(&mut separator, expr, next));
    separator.body.nodes[last].action = action;
    separator.body.nodes[node].action = Action::Join(entry);
}

/// Makes an assignment of its own of each result of a call that goes into a `shared` variable.
pub(super) fn results(body: &mut Body, id: BodyId, shared: &Shared) {
    for node in (0..body.nodes.len()).map(NodeId::new) {
        let Node { place, mut action } = body.nodes[node].clone();
        let (results, next) = match &mut action {
            Action::Call { result, next, .. } => (std::slice::from_mut(result), next),
            Action::Invoke { results, kind, next, .. } if kind.is_call() => (&mut results[..], next),
            _ => continue,
        };
        for result in results.iter_mut().rev().flatten() {
            let sort = match *result {
                _ if !shared.is_visible(body, *result) => continue,
                Var::Process(var) => shared.sort_of(var),
                Var::Local(var) => body.variables[var].sort,
            };
            let mut separator = Separator { body, id, place };
            let copy = separator.variable(sort);
            let (target, value) =
                (Target::whole(std::mem::replace(result, copy)), Expr::variable(sort, copy));
            *next = separator.node(Action::Assign { target, value, next: *next });
        }
        body.nodes[node].action = action;
    }
}

/// Lets each interaction that reads `shared` variables read them in assignments before it, so that an update can be lost.
pub(super) fn reads(
    body: &mut Body,
    id: BodyId,
    shared: &Shared,
    is_interaction: impl Fn(&Body, &Action) -> bool,
) {
    for node in (0..body.nodes.len()).map(NodeId::new) {
        let action = &body.nodes[node].action;
        if is_interaction(body, action) && action.expressions().iter().any(|it| shared.is_read_by(body, it)) {
            hoist(body, id, node, |separator, expr, next| {
                if !shared.is_read_by(separator.body, expr) {
                    return next;
                }
                let copy = separator.variable(expr.sort);
                let value = std::mem::replace(expr, Expr::variable(expr.sort, copy));
                separator.node(Action::Assign { target: Target::whole(copy), value, next })
            });
        }
    }
}

/// Adds nodes from last to first. One whose successors come later begins as a STOP, and is filled in afterwards.
struct Separator<'a> {
    body: &'a mut Body,
    id: BodyId,
    place: Place,
}

impl Separator<'_> {
    fn node(&mut self, action: Action) -> NodeId {
        NodeId::push(&mut self.body.nodes, Node { place: self.place, action })
    }

    /// Replaces each VIEW in `expr` by a variable. Returns the first of the nodes that assign those before `next`.
    fn extract(&mut self, expr: &mut Expr, next: NodeId) -> NodeId {
        let is_conditional =
            expr.kind == ExprKind::If && expr.operands[1..].iter().any(|arm| count_views(arm) > 0);
        if !is_conditional && !matches!(expr.kind, ExprKind::View(..)) {
            return expr.operands.iter_mut().rev().fold(next, |next, operand| self.extract(operand, next));
        }
        let var = self.variable(expr.sort);
        let whole = std::mem::replace(expr, Expr::variable(expr.sort, var));
        if !is_conditional {
            return self.assign(var, whole, next);
        }
        // Only the chosen arm may be evaluated.
        let [mut question, mut yes, mut no] = [0, 1, 2].map(|at| whole.operands[at].clone());
        let [yes, no] = [&mut yes, &mut no].map(|arm| {
            let store = self.node(Action::Stop);
            let entry = self.extract(arm, store);
            self.body.nodes[store].action =
                Action::Assign { target: Target::whole(var), value: arm.clone(), next };
            Transition { place: self.place, entry, part: None }
        });
        let decision = self.node(Action::Stop);
        let entry = self.extract(&mut question, decision);
        let is_true = Condition::Is(Comparison::Equal, Expr::constant(SortId::BOOLEAN, true.into()));
        let answers = vec![Answer { conditions: vec![is_true], transition: yes }];
        self.body.nodes[decision].action = Action::Decide { question, answers, otherwise: Some(no) };
        entry
    }

    /// Stores one VIEW, whose address may hold others.
    fn assign(&mut self, var: Var, mut view: Expr, next: NodeId) -> NodeId {
        let store = self.node(Action::Stop);
        let entry = view.operands.iter_mut().fold(store, |next, address| self.extract(address, next));
        self.body.nodes[store].action = Action::Assign { target: Target::whole(var), value: view, next };
        entry
    }

    fn variable(&mut self, sort: SortId) -> Var {
        let variable = Variable::hidden("copy", self.place, sort, Value::Undefined);
        let id = VarId::push(&mut self.body.variables, variable);
        if self.id == BodyId::MAIN { Var::Process(id) } else { Var::Local(id) }
    }
}
