//! Stop conditions as properties.

use std::collections::BTreeMap;

use common::{Diagnostic, Span};
use if_ir::{
    Atom, AtomId, Body, Comparison, Expr, ExprKind, Filter, Formula, MAX_ATOMS, NodeId, ONLY_INSTANCE,
    ProcessId, Property, PropertyKind, SignalId, SortId, Var, VarId,
};

use super::graft::{At, arrivals, compare, is_stop, number, truth, variable_of};
use super::monitors::dotted;
use super::operands::{Condition, Needs};
use super::states::{UNSTARTED, by_state};
use crate::ast::{self, BinaryOp, Name, UnaryOp};
use crate::diagnostic::{semantics, taste};
use crate::lower::behaviour::Frame;
use crate::lower::{Lowerer, all};
use crate::opengeode::stop_conditions::{Kind, StopCondition};

/// The most operands of one statement, once XOR is written out.
const MAX_OPERANDS: usize = 1000;

/// What the stop conditions have needed so far.
#[derive(Default)]
pub(super) struct Draft {
    /// What the present operand needs.
    needs: Needs,
    /// By process and signal: whether it has been taken, and its last value.
    last_values: BTreeMap<(ProcessId, SignalId), [Expr; 2]>,
}

pub(super) fn observed(sort: SortId, process: ProcessId, var: VarId) -> Expr {
    Expr::leaf(sort, ExprKind::Observe(process, 1, var))
}

fn and(a: Formula, b: Formula) -> Formula {
    Formula::And(a.into(), b.into())
}

fn or(a: Formula, b: Formula) -> Formula {
    Formula::Or(a.into(), b.into())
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
        let condition =
            self.in_frame(Frame::property(scope, Vec::new()), |this| this.split_condition(condition)).0?;
        if condition.size() > MAX_OPERANDS {
            return self.fail(
                semantics::TOO_LARGE,
                *span,
                format!("this stands for more than {MAX_OPERANDS} operands"),
            );
        }
        // `always` is violated where the condition is false, and the others speak of where it is true.
        let is_always = *kind == Kind::Always;
        let (applies, holds) = match &condition {
            Condition::Operand(expr, needs) => {
                let holds = self.atom(Atom::Holds(expr.clone()), *span)?;
                (self.after_starts(needs, *span)?, holds)
            }
            _ => {
                let each = condition.needs().into_iter().map(|it| self.after_starts(it, *span));
                let applies = all(each)?.into_iter().reduce(or)?;
                let decided = self.has_value(&condition, !is_always, *span)?;
                (applies, if is_always { Formula::Not(decided.into()) } else { decided })
            }
        };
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
        self.links.properties.list.push(Property {
            name: None,
            text,
            place,
            kind,
            formula,
            expects_inputs: true,
        });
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

    fn split_condition(&mut self, expr: &ast::Expr) -> Option<Condition> {
        use BinaryOp::{And, Implies, Or, Xor};
        match &expr.kind {
            ast::ExprKind::Unary(UnaryOp::Not, a) => Some(self.split_condition(a)?.not()),
            ast::ExprKind::Binary(op @ (And | Or | Xor | Implies), a, b) => {
                let (a, b) = (self.split_condition(a), self.split_condition(b));
                Some(a?.connect(*op, b?))
            }
            _ => {
                let value = self.read_as(expr, SortId::BOOLEAN);
                let mut needs = std::mem::take(&mut self.links.stop.needs);
                // Functions and observers start before any statement applies.
                if self.links.plan.view.is_some() {
                    needs.processes.retain(|it| self.may_be_absent(*it));
                }
                Some(Condition::Operand(value?, needs))
            }
        }
    }

    fn may_be_absent(&self, process: ProcessId) -> bool {
        let may_stop = |body: &Body| NodeId::each(&body.nodes).any(|it| is_stop(body, it.0));
        !self.is_single(process) || self.model.processes[process].bodies.iter().any(may_stop)
    }

    /// The formula that says that `condition` is not void, and has this value.
    fn has_value(&mut self, condition: &Condition, wanted: bool, span: Span) -> Option<Formula> {
        let mut both = |a, b, [first, second]: [bool; 2], connect: fn(Formula, Formula) -> Formula| {
            Some(connect(self.has_value(a, first, span)?, self.has_value(b, second, span)?))
        };
        match condition {
            Condition::Operand(expr, needs) => {
                let holds = self.atom(Atom::Holds(expr.clone()), span)?;
                let value = if wanted { holds } else { Formula::Not(holds.into()) };
                Some(and(self.after_starts(needs, span)?, value))
            }
            Condition::Not(a) => self.has_value(a, !wanted, span),
            Condition::And(a, b) => both(a, b, [wanted; 2], if wanted { and } else { or }),
            Condition::Or(a, b) => both(a, b, [wanted; 2], if wanted { or } else { and }),
            Condition::Xor(a, b) => {
                Some(or(both(a, b, [true, !wanted], and)?, both(a, b, [false, wanted], and)?))
            }
        }
    }

    /// The formula that says that these needs are met, and in a TASTE project that all functions have started.
    fn after_starts(&mut self, needs: &Needs, span: Span) -> Option<Formula> {
        let last = self.model.runtime.start_order.last().filter(|_| self.links.plan.view.is_some()).copied();
        let mut met = Formula::Constant(true);
        for process in last.into_iter().chain(needs.processes.iter().copied()) {
            let state = self.state_variable(process);
            let state = self.of_instance(SortId::INTEGER, process, state);
            // An atom is false while its instance does not live.
            let must_live = needs.processes.contains(&process) && self.may_be_absent(process);
            let relation = if must_live { Comparison::NotEqual } else { Comparison::Equal };
            let atom = self.atom(Atom::Holds(compare(relation, state, number(UNSTARTED))), span)?;
            met = and(met, if must_live { atom } else { Formula::Not(atom.into()) });
        }
        for signal in &needs.taken {
            let [was_taken, _] = self.links.stop.last_values.get(signal)?.clone();
            met = and(met, self.atom(Atom::Holds(was_taken), span)?);
        }
        Some(met)
    }

    /// A variable of whichever instance of `process` lives.
    fn of_instance(&self, sort: SortId, process: ProcessId, var: VarId) -> Expr {
        match self.is_single(process) {
            true => observed(sort, process, var),
            false => Expr::leaf(sort, ExprKind::Observe(process, ONLY_INSTANCE, var)),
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
            Some((end, (var, sort))) => {
                (end == path.len()).then(|| Some(self.of_instance(sort, process, var)))
            }
            None => {
                Some(self.no_variable(process, &Name::new(&joined(&path[1..]), path[1].span.to(expr.span))))
            }
        }
    }

    fn named_process(&mut self, name: &Name) -> Option<ProcessId> {
        self.watched_process(name).inspect(|it| _ = self.links.stop.needs.processes.insert(*it))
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
        let state = self.state_variable(process);
        Some(by_state(&self.of_instance(SortId::INTEGER, process, state), truth(!is_equal), table))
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
                let [_, value] = self.last_value(process, signal, sort);
                self.links.stop.needs.taken.push((process, signal));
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
            Some(Var::Process(var)) => self.of_instance(it.sort, process, var),
            _ => it,
        });
        self.links.stop.last_values.entry((process, signal)).or_insert(seen).clone()
    }
}
