//! Stop conditions as properties.

use common::Span;
use if_ir::{Atom, Body, Comparison, Filter, Formula, NodeId, ProcessId, PropertyKind};

use super::Linker;
use super::conditions::Condition;
use crate::ast::{self, BinaryOp, UnaryOp};
use crate::diagnostic::semantics;
use crate::ir::edit::is_stop;
use crate::ir::states::UNSTARTED;
use crate::ir::{compare, int};
use crate::lower::{Preconditions, all};
use crate::opengeode::stop_conditions::{Kind, StopCondition};

/// The most operands of one statement, once XOR, which doubles them, is written out.
const MAX_OPERANDS: usize = 1000;

fn and(a: Formula, b: Formula) -> Formula {
    Formula::And(a.into(), b.into())
}

fn or(a: Formula, b: Formula) -> Formula {
    Formula::Or(a.into(), b.into())
}

fn not(a: Formula) -> Formula {
    Formula::Not(a.into())
}

impl Linker<'_, '_> {
    pub(super) fn add_stop_conditions(&mut self) -> Option<()> {
        all(self.plan.stop_conditions.iter().map(|it| self.add_stop_condition(it))).map(drop)
    }

    fn add_stop_condition(&mut self, statement: &StopCondition) -> Option<()> {
        let (span, text) = (statement.span, self.lowering.sources().text(statement.span));
        // Its constants are those that the first process in it sees.
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        let process = words.flat_map(|it| self.model.processes_named(it)).next().unwrap_or_default();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let condition = self.split_condition(process, &statement.condition)?;
        if condition.size() > MAX_OPERANDS {
            let message = format!("this stands for more than {MAX_OPERANDS} operands");
            return self.lowering.fail(semantics::TOO_LARGE, span, message);
        }
        let (applies, holds) = if let Condition::Operand(expr, needs) = &condition {
            let holds = self.atom(Atom::Holds(expr.clone()), span)?;
            (self.are_met(needs, span)?, holds)
        } else {
            let each = condition.preconditions().into_iter().map(|it| self.are_met(it, span));
            let applies = all(each)?.into_iter().reduce(or)?;
            // `always` is violated where the condition is false, and the others speak of where it is true.
            match statement.kind {
                Kind::Always => (applies, not(self.has_value(&condition, false, span)?)),
                _ => (applies, self.has_value(&condition, true, span)?),
            }
        };
        let (kind, formula) = match statement.kind {
            Kind::Always => (PropertyKind::Invariant, Formula::Implies(applies.into(), holds.into())),
            Kind::Never => (PropertyKind::Invariant, Formula::Implies(applies.into(), not(holds).into())),
            Kind::Eventually => (PropertyKind::Ltl, Formula::Eventually(and(applies, holds).into())),
            Kind::FilterOut => {
                let filter = Filter { text, place: self.lowering.place(span), formula: and(applies, holds) };
                self.linked.properties.filters.push(filter);
                return Some(());
            }
        };
        self.add_property(kind, formula, text, span);
        Some(())
    }

    fn split_condition(&mut self, process: ProcessId, expr: &ast::Expr) -> Option<Condition> {
        use BinaryOp::{And, Implies, Or, Xor};
        match &expr.kind {
            ast::ExprKind::Unary(UnaryOp::Not, a) => Some(self.split_condition(process, a)?.not()),
            ast::ExprKind::Binary(op @ (And | Or | Xor | Implies), a, b) => {
                let (a, b) = (self.split_condition(process, a), self.split_condition(process, b));
                Some(a?.connect(*op, b?))
            }
            _ => {
                let (value, mut needs) = self.lowering.stop_operand(self.model, process, expr)?;
                // Functions and observers start before any statement applies.
                if self.is_taste_project() {
                    needs.processes.retain(|it| self.may_be_absent(*it));
                }
                Some(Condition::Operand(value, needs))
            }
        }
    }

    fn may_be_absent(&self, process: ProcessId) -> bool {
        let may_stop = |body: &Body| NodeId::each(&body.nodes).any(|(node, _)| is_stop(body, node));
        !self.lowering.is_single(self.model, process)
            || self.model.processes[process].bodies.iter().any(may_stop)
    }

    /// The formula that says that `condition` is not void, and has the value `wanted`.
    fn has_value(&mut self, condition: &Condition, wanted: bool, span: Span) -> Option<Formula> {
        let mut both = |a, b, [first, second]: [bool; 2], connect: fn(Formula, Formula) -> Formula| {
            Some(connect(self.has_value(a, first, span)?, self.has_value(b, second, span)?))
        };
        match condition {
            Condition::Operand(expr, needs) => {
                let holds = self.atom(Atom::Holds(expr.clone()), span)?;
                Some(and(self.are_met(needs, span)?, if wanted { holds } else { not(holds) }))
            }
            Condition::Not(a) => self.has_value(a, !wanted, span),
            Condition::And(a, b) => both(a, b, [wanted; 2], if wanted { and } else { or }),
            Condition::Or(a, b) => both(a, b, [wanted; 2], if wanted { or } else { and }),
            Condition::Xor(a, b) => {
                Some(or(both(a, b, [true, !wanted], and)?, both(a, b, [false, wanted], and)?))
            }
        }
    }

    /// The formula that says that these preconditions are met, and in a TASTE project that all functions have started.
    fn are_met(&mut self, needs: &Preconditions, span: Span) -> Option<Formula> {
        let last = self.model.runtime.start_order.last().filter(|_| self.is_taste_project()).copied();
        let mut met = Formula::Constant(true);
        for process in last.into_iter().chain(needs.processes.iter().copied()) {
            let state = self.lowering.observed_state(self.model, process);
            // An atom is false while its instance does not live.
            let must_live = needs.processes.contains(&process) && self.may_be_absent(process);
            let relation = if must_live { Comparison::NotEqual } else { Comparison::Equal };
            let atom = self.atom(Atom::Holds(compare(relation, state, int(UNSTARTED))), span)?;
            met = and(met, if must_live { atom } else { not(atom) });
        }
        for was_taken in &needs.taken {
            met = and(met, self.atom(Atom::Holds(was_taken.clone()), span)?);
        }
        Some(met)
    }
}
