//! The operands of stop conditions: variables, states and queues of processes.

use std::collections::BTreeSet;

use if_ir::{Comparison, Expr, ExprKind, ONLY_INSTANCE, ProcessId, SignalId, SortId, Var, VarId};

use super::dotted;
use crate::ast::{self, BinaryOp, Name};
use crate::diagnostic::taste;
use crate::ir::edit::{Discards, Site, receptions};
use crate::ir::paths::signals_into;
use crate::ir::states::by_state;
use crate::ir::{compare, int, truth, variable_named, variable_of};
use crate::lower::behaviour::Frame;
use crate::lower::names::Space;
use crate::lower::{Lowerer, unknown_name};

/// What must hold for an operand to have a value.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Preconditions {
    /// The processes whose instance must live, and have started.
    pub(crate) processes: BTreeSet<ProcessId>,
    /// For each `queue_last`, the Boolean that says whether its signal has been taken.
    pub(crate) taken: Vec<Expr>,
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
    pub(in crate::lower) fn stop_operand(
        &mut self,
        process: ProcessId,
        expr: &ast::Expr,
    ) -> Option<(Expr, Preconditions)> {
        let frame = Frame::property(self.network.agent_of(process).scope()?, Vec::new());
        let read = |this: &mut Self| this.read_as(expr, SortId::BOOLEAN);
        let (value, _) = self.in_dialect_of(expr.span, |this| this.in_frame(frame, read));
        value.zip(Some(std::mem::take(&mut self.notes.preconditions)))
    }

    /// A variable of whichever instance of `process` lives.
    fn observed_variable(&self, sort: SortId, process: ProcessId, var: VarId) -> Expr {
        let instance = if self.is_single(process) { 1 } else { ONLY_INSTANCE };
        Expr::leaf(sort, ExprKind::Observe(process, instance, var))
    }

    pub(in crate::lower) fn observed_state(&mut self, process: ProcessId) -> Expr {
        let state = self.state_variable(process);
        self.observed_variable(SortId::INTEGER, process, state)
    }

    /// [`Self::system_value`] in a stop condition.
    pub(super) fn stop_value(&mut self, expr: &ast::Expr) -> Option<Option<Expr>> {
        if let ast::ExprKind::Binary(op @ (BinaryOp::Equal | BinaryOp::NotEqual), a, b) = &expr.kind {
            return match (application(a), application(b)) {
                (Some(("get_state", region)), _) => Some(self.state_test(region, *op, b)),
                (_, Some(("get_state", region))) => Some(self.state_test(region, *op, a)),
                _ => None,
            };
        }
        match application(expr) {
            Some(("get_state", _)) => {
                let message = "`get_state` must be compared with the name of a state";
                return Some(self.fail(taste::BAD_STOP_CONDITION, expr.span, message));
            }
            Some((function @ ("empty" | "queue_length" | "queue_last"), queue)) => {
                return Some(self.queue_function(function, queue));
            }
            _ => {}
        }
        let path = dotted(expr).filter(|it| it.len() > 1)?;
        let is_process = !self.model.processes_named(path[0].text()).is_empty();
        if !is_process && self.find(self.frame.scope, Space::Value, &path[0].clone().into()).is_some() {
            return None;
        }
        let Some(process) = self.needed_process(path[0]) else { return Some(None) };
        // The longest part that names a variable does, and the rest are fields.
        for end in (2..=path.len()).rev() {
            if let Some((var, sort)) = variable_named(self.main_body(process), &joined(&path[1..end])) {
                return (end == path.len()).then(|| Some(self.observed_variable(sort, process, var)));
            }
        }
        Some(self.no_variable(process, &Name::new(&joined(&path[1..]), path[1].span.to(expr.span))))
    }

    fn needed_process(&mut self, name: &Name) -> Option<ProcessId> {
        let process = self.only_process(name)?;
        self.notes.preconditions.processes.insert(process);
        Some(process)
    }

    /// `get_state(region) = state`, or the same with `/=`.
    fn state_test(&mut self, region: &ast::Expr, op: BinaryOp, state: &ast::Expr) -> Option<Expr> {
        let (Some(region), Some(name)) = (dotted(region), dotted(state).map(|it| joined(&it))) else {
            let message = "expected `get_state(process) = state`";
            return self.fail(taste::BAD_STOP_CONDITION, region.span.to(state.span), message);
        };
        let process = self.needed_process(region[0])?;
        let (own, states) = (name.replace("_0_", "."), &self.model.processes[process].main().states);
        let prefix = if region.len() > 1 { joined(&region[1..]) + "." } else { String::new() };
        let is_state = |path: &String| path.starts_with(&prefix) && states.iter().any(|it| it.is_named(path));
        let Some(path) =
            [format!("{prefix}{name}"), format!("{prefix}{own}"), own].into_iter().find(is_state)
        else {
            let message = format!("`{}` has no state `{name}`", joined(&region));
            let known = states.iter().flat_map(|it| it.aliases.iter().chain([&it.name])).map(String::as_str);
            return self.fail_with(unknown_name(&Name::new(&name, state.span), message, known));
        };
        let is_equal = op == BinaryOp::Equal;
        let table = states.iter().map(|it| truth(it.is_named(&path) == is_equal)).collect();
        Some(by_state(&self.observed_state(process), truth(!is_equal), table))
    }

    fn queue_function(&mut self, function: &str, queue: &ast::Expr) -> Option<Expr> {
        let Some(&[owner, name]) = dotted(queue).as_deref() else {
            let message = format!("`{function}` takes `process.signal`");
            return self.fail(taste::BAD_STOP_CONDITION, queue.span, message);
        };
        let process = self.needed_process(owner)?;
        let mut signals = signals_into(&self.notes.paths, process).into_iter();
        let Some(signal) = signals.find(|it| self.model.signals[*it].name.to_lowercase() == name.key())
        else {
            let message = format!("no signal `{name}` is ever sent to `{owner}`");
            return self.fail(taste::BAD_STOP_CONDITION, name.span, message);
        };
        let length = Expr::leaf(SortId::INTEGER, ExprKind::Queued(process, signal));
        match (function, self.model.signals[signal].parameters.first()) {
            ("empty", _) => Some(compare(Comparison::Equal, length, int(0))),
            ("queue_length", _) => Some(length),
            (_, None) => {
                self.fail(taste::BAD_STOP_CONDITION, name.span, format!("`{name}` carries no value"))
            }
            (_, Some(&sort)) => {
                let [was_taken, value] = self.last_value(process, signal, sort);
                self.notes.preconditions.taken.push(was_taken);
                Some(value)
            }
        }
    }

    /// Makes a process remember whether it has taken a signal from its queue, and the last one's value.
    fn last_value(&mut self, process: ProcessId, signal: SignalId, sort: SortId) -> [Expr; 2] {
        if let Some(known) = self.notes.last_values.get(&(process, signal)) {
            return known.clone();
        }
        let (main, model) = (Site::main(&self.model, process), &mut self.model);
        let variables = [("was taken", SortId::BOOLEAN), ("last value", sort)].map(|(name, sort)| {
            let zero = model.sorts.zero(sort);
            Expr::variable(sort, main.variable(model, name, sort, zero))
        });
        for reception in receptions(model, process, signal, Discards::Included) {
            let values = [truth(true), reception.values[0].clone()];
            let entry = reception.site.assign_all(model, &variables, &values, reception.next);
            reception.begin_at(model, entry);
        }
        let observed = variables.map(|it| match variable_of(&it) {
            Some(Var::Process(var)) => self.observed_variable(it.sort, process, var),
            _ => it,
        });
        self.notes.last_values.entry((process, signal)).or_insert(observed).clone()
    }
}
