//! Stop conditions as properties.

use std::collections::{BTreeMap, BTreeSet};

use if_ir::{
    Atom, AtomId, Comparison, Expr, ExprKind, Filter, Formula, MAX_ATOMS, ProcessId, Property, PropertyKind,
    SignalId, SortId, Var, VarId,
};

use super::graft::{At, arrivals, compare, either, number, truth, variable_of};
use super::monitors::dotted;
use super::states::{UNSTARTED, by_state};
use crate::ast::{self, BinaryOp, Name, UnaryOp};
use crate::diagnostic::{Diagnostic, semantics, taste};
use crate::lower::behaviour::Frame;
use crate::lower::{Lowerer, all};
use crate::opengeode::stop_conditions::{Kind, StopCondition};
use crate::source::Span;

/// What the stop conditions have needed so far.
#[derive(Default)]
pub(super) struct Draft {
    /// The processes that the present one names.
    named: BTreeSet<ProcessId>,
    /// Whether each signal has been taken whose last value it names.
    premises: Vec<Expr>,
    /// By process and signal: whether it has been taken, and its last value.
    last_values: BTreeMap<(ProcessId, SignalId), [Expr; 2]>,
}

pub(super) fn observed(sort: SortId, process: ProcessId, var: VarId) -> Expr {
    Expr::leaf(sort, ExprKind::Observe(process, 1, var))
}

/// The name and the one operand of `name(operand)`.
fn application(expr: &ast::Expr) -> Option<(&str, &ast::Expr)> {
    let ast::ExprKind::Apply(callee, operands) = &expr.kind else { return None };
    let [operand] = &operands[..] else { return None };
    Some((callee.as_name()?.key(), operand))
}

fn joined(names: &[&Name]) -> String {
    names.iter().map(|it| it.key()).collect::<Vec<_>>().join(".")
}

impl Lowerer<'_> {
    pub(super) fn lower_stop_conditions(&mut self) -> Option<()> {
        let conditions = self.links.plan.stop_conditions.clone();
        // The model is still open, so a condition may add sorts and operators to it.
        (self.sorts_in_model, self.operators_in_model) = (usize::MAX, usize::MAX);
        all(conditions.iter().map(|it| self.as_written(it.span, |this| this.stop_condition(it)))).map(drop)
    }

    fn stop_condition(&mut self, StopCondition { kind, condition, span }: &StopCondition) -> Option<()> {
        // Constants are those that the first process in it sees.
        let words = self.sources.text(*span).split(|it: char| !it.is_alphanumeric() && it != '_');
        let first = words.flat_map(|it| self.model.processes_named(it)).next();
        let scope = self.scope_of_process(first.unwrap_or_default())?;
        let (holds, _) =
            self.in_frame(Frame::property(scope, Vec::new()), |this| this.lazy_condition(condition));
        let (named, premises) =
            (std::mem::take(&mut self.links.stop.named), std::mem::take(&mut self.links.stop.premises));
        let holds = self.atom(Atom::Holds(holds?), *span)?;
        // It speaks only of states after the starts, and in which its operands have values.
        let last = self.model.runtime.start_order.last().filter(|_| self.links.plan.view.is_some());
        let mut applies = Formula::Constant(true);
        for process in last.map_or(named, |it| [*it].into()) {
            let state = observed(SortId::INTEGER, process, self.state_variable(process));
            let is_unstarted =
                self.atom(Atom::Holds(compare(Comparison::Equal, state, number(UNSTARTED))), *span)?;
            applies = Formula::And(applies.into(), Formula::Not(is_unstarted.into()).into());
        }
        for premise in premises {
            applies = Formula::And(applies.into(), self.atom(Atom::Holds(premise), *span)?.into());
        }
        let (text, place) =
            (self.sources.text(*span).split_whitespace().collect::<Vec<_>>().join(" "), self.place(*span));
        let (applies, holds) = (Box::new(applies), Box::new(holds));
        let (kind, formula) = match kind {
            Kind::Always => (PropertyKind::Invariant, Formula::Implies(applies, holds)),
            Kind::Never => (PropertyKind::Invariant, Formula::Implies(applies, Formula::Not(holds).into())),
            Kind::Eventually => (PropertyKind::Ltl, Formula::Eventually(Formula::And(applies, holds).into())),
            Kind::FilterOut => {
                self.links.properties.filters.push(Filter {
                    text,
                    place,
                    formula: Formula::And(applies, holds),
                });
                return Some(());
            }
        };
        self.links.properties.list.push(Property { name: None, text, place, kind, formula });
        Some(())
    }

    pub(super) fn atom(&mut self, atom: Atom, span: Span) -> Option<Formula> {
        let atoms = &mut self.links.properties.atoms;
        match atoms.iter().position(|known| *known == atom) {
            Some(known) => Some(Formula::Atom(AtomId::new(known))),
            None if atoms.len() < MAX_ATOMS => Some(Formula::Atom(AtomId::push(atoms, atom))),
            None => self.fail(
                semantics::TOO_LARGE,
                span,
                format!("the properties have more than {MAX_ATOMS} different atoms"),
            ),
        }
    }

    /// As in TASTE's model checker, the left side of a connective guards the right.
    fn lazy_condition(&mut self, expr: &ast::Expr) -> Option<Expr> {
        let pick = |condition, then, otherwise| Some(either(SortId::BOOLEAN, condition, then, otherwise));
        match &expr.kind {
            ast::ExprKind::Unary(UnaryOp::Not, a) => pick(self.lazy_condition(a)?, truth(false), truth(true)),
            ast::ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Implies), a, b) => {
                let (a, b) = (self.lazy_condition(a), self.lazy_condition(b));
                match op {
                    BinaryOp::And => pick(a?, b?, truth(false)),
                    BinaryOp::Or => pick(a?, truth(true), b?),
                    _ => pick(a?, b?, truth(true)),
                }
            }
            _ => self.read_as(expr, SortId::BOOLEAN),
        }
    }

    /// What a stop condition means by `expr`, if that is nothing in plain SDL. The inner `None` is a mistake.
    pub(super) fn stop_operand(&mut self, expr: &ast::Expr) -> Option<Option<Expr>> {
        if let ast::ExprKind::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual), a, b) = &expr.kind {
            let region = |it| application(it).filter(|it| it.0 == "get_state").map(|it| it.1);
            let (region, state) = region(a).zip(Some(b)).or(region(b).zip(Some(a)))?;
            return Some(self.is_in_state(region, state, *op == BinaryOp::Equal));
        }
        match application(expr) {
            Some(("get_state", _)) => {
                return Some(self.fail(
                    taste::BAD_STOP_CONDITION,
                    expr.span,
                    "`get_state` must be compared with the name of a state",
                ));
            }
            Some((function @ ("empty" | "queue_length" | "queue_last"), queue)) => {
                return Some(self.of_queue(function, queue));
            }
            _ => {}
        }
        let path = dotted(expr).filter(|it| it.len() > 1)?;
        let is_process = !self.model.processes_named(path[0].text()).is_empty();
        if !is_process
            && self
                .find(self.frame.scope, crate::lower::names::Space::Value, &path[0].clone().into())
                .is_some()
        {
            return None;
        }
        let Some(process) = self.named_process(path[0]) else { return Some(None) };
        // The longest part that names a variable does, and the rest are fields.
        match (2..=path.len())
            .rev()
            .find_map(|end| Some((end, self.variable_at(process, &joined(&path[1..end]))?)))
        {
            Some((end, (var, sort))) => (end == path.len()).then(|| Some(observed(sort, process, var))),
            None => {
                Some(self.no_variable(process, &Name::new(&joined(&path[1..]), path[1].span.to(expr.span))))
            }
        }
    }

    fn named_process(&mut self, name: &Name) -> Option<ProcessId> {
        self.watched_process(name).inspect(|it| _ = self.links.stop.named.insert(*it))
    }

    fn is_in_state(&mut self, region: &ast::Expr, state: &ast::Expr, is_equal: bool) -> Option<Expr> {
        let (Some(region), Some(names)) = (dotted(region), dotted(state)) else {
            return self.fail(
                taste::BAD_STOP_CONDITION,
                region.span.to(state.span),
                "expected `get_state(process) = state`",
            );
        };
        let process = self.named_process(region[0])?;
        let (own, states) =
            (joined(&names).replace("_0_", "."), &self.model.processes[process].main().states);
        let prefix = if region.len() > 1 { joined(&region[1..]) + "." } else { String::new() };
        let spellings = [format!("{prefix}{}", joined(&names)), format!("{prefix}{own}"), own];
        let Some(path) = spellings
            .iter()
            .find(|it| it.starts_with(&prefix) && states.iter().any(|state| state.is_named(it)))
        else {
            let message = format!("`{}` has no state `{}`", joined(&region), joined(&names));
            let known: Vec<_> =
                states.iter().flat_map(|it| it.aliases.iter().chain([&it.name])).cloned().collect();
            let fault = Diagnostic::new(semantics::UNKNOWN_NAME, state.span, message);
            return self.fail_with(fault.with_suggestion(&joined(&names), known.iter().map(String::as_str)));
        };
        let table = states.iter().map(|it| truth(it.is_named(path) == is_equal)).collect();
        Some(by_state(
            &observed(SortId::INTEGER, process, self.state_variable(process)),
            truth(!is_equal),
            table,
        ))
    }

    fn of_queue(&mut self, function: &str, queue: &ast::Expr) -> Option<Expr> {
        let Some(&[owner, name]) = dotted(queue).as_deref() else {
            return self.fail(
                taste::BAD_STOP_CONDITION,
                queue.span,
                format!("`{function}` takes `process.signal`"),
            );
        };
        let process = self.named_process(owner)?;
        let mut signals = self.signals_into(process).into_iter();
        let Some(signal) = signals.find(|it| self.model.signals[*it].name.to_lowercase() == name.key())
        else {
            return self.fail(
                taste::BAD_STOP_CONDITION,
                name.span,
                format!("no signal `{name}` is ever sent to `{owner}`"),
            );
        };
        let length = Expr::leaf(SortId::INTEGER, ExprKind::Queued(process, signal));
        match (function, self.model.signals[signal].parameters.first()) {
            ("empty", _) => Some(compare(Comparison::Equal, length, number(0))),
            ("queue_length", _) => Some(length),
            (_, None) => {
                self.fail(taste::BAD_STOP_CONDITION, name.span, format!("`{name}` carries no value"))
            }
            (_, Some(&sort)) => {
                let [was_taken, value] = self.last_value(process, signal, sort);
                self.links.stop.premises.push(was_taken);
                Some(value)
            }
        }
    }

    /// Makes a process remember whether it has taken a signal from its queue, and the last one's value.
    fn last_value(&mut self, process: ProcessId, signal: SignalId, sort: SortId) -> [Expr; 2] {
        if let Some(known) = self.links.stop.last_values.get(&(process, signal)) {
            return known.clone();
        }
        let (main, model) = (At::main(&self.model, process), &mut self.model);
        let holders = [("was taken", SortId::BOOLEAN), ("last value", sort)].map(|(name, sort)| {
            let zero = model.sorts.zero(sort);
            Expr::variable(sort, main.variable(model, name, sort, zero))
        });
        for arrival in arrivals(model, process, signal, true) {
            let entry =
                arrival.at.fill(model, &holders, &[truth(true), arrival.values[0].clone()], arrival.next);
            arrival.begin_at(model, entry);
        }
        let seen = holders.map(|it| match variable_of(&it) {
            Some(Var::Process(var)) => observed(it.sort, process, var),
            _ => it,
        });
        self.links.stop.last_values.entry((process, signal)).or_insert(seen).clone()
    }
}
