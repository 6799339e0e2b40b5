//! VIEW, which reads a variable that another process of the block reveals.

use common::{Diagnostic, Span};
use if_ir::{Expr, ExprKind, ProcessId, SortId, VarId};
use rustc_hash::FxHashSet;

use crate::ast::{self, Identifier};
use crate::diagnostic::semantics;
use crate::ir::{conditional, is_instance_of};
use crate::lower::data::TypeId;
use crate::lower::names::{Entity, Space};
use crate::lower::{Lowerer, all, optional};

/// A variable of a process that another reads.
pub(super) struct SharedVariable {
    pub(super) process: ProcessId,
    pub(super) var: VarId,
    pub(super) sort: SortId,
}

impl<'a> Lowerer<'a> {
    /// The qualified name and the sort that VIEWED gives a variable.
    pub(in crate::lower) fn viewed(&mut self, id: &Identifier) -> Option<(&'a Identifier, TypeId)> {
        let found = self.lookup(self.frame.scope, Space::Viewed, &id.name.clone().into())?;
        let Entity::Foreign(scope, declared, sort) = found else { return None };
        Some((declared, self.sort_named(scope, sort)?))
    }

    pub(in crate::lower) fn view(
        &mut self,
        id: &Identifier,
        from: Option<&ast::Expr>,
        span: Span,
    ) -> Option<Expr> {
        let (declared, sort) = self.viewed(id)?;
        let pid = optional(from, |it| self.value(it, TypeId::PID))?;
        let path = if id.qualifier.is_empty() { &declared.qualifier } else { &id.qualifier };
        let key = (self.network.agents[self.own_set()].parent, declared.name.key());
        let mut owners = self.network.revealed.get(&key).cloned().unwrap_or_default();
        owners.retain(|&(agent, _)| {
            path.last().is_none_or(|it| it.name.text().eq_ignore_ascii_case(&self.network.agents[agent].name))
        });
        let revealed = all(owners.into_iter().map(|(_, variable)| self.process_variable(variable)))?;
        let Some(&(.., first)) = revealed.first() else {
            if self.only_checking {
                return None;
            }
            let message = format!("no process of this block has `DCL REVEALED {}`", id.name);
            return self.fail_unless_faulty(semantics::UNKNOWN_NAME, id.span(), message);
        };
        let mut variables = Vec::new();
        for (process, var, revealed) in revealed {
            if self.root(revealed) == self.root(sort) {
                variables.push(SharedVariable { process, var, sort: self.sort(revealed)? });
            }
        }
        if variables.is_empty() {
            let message =
                format!("`{}` is revealed with the sort `{}`", id.name, self.data.types[first].name);
            return self.fail(semantics::SORT_MISMATCH, declared.span(), message);
        }
        let common = self.plain_sort(sort)?;
        self.read_shared("VIEW", &variables, common, pid, span)
    }

    /// Reads that one of `variables` whose set has the instance `pid`. All their values lie in `common`.
    pub(super) fn read_shared(
        &mut self,
        keyword: &str,
        variables: &[SharedVariable],
        common: SortId,
        pid: Option<Expr>,
        span: Span,
    ) -> Option<Expr> {
        let read = |it: &SharedVariable, pid: Option<Expr>| Expr {
            sort: it.sort,
            kind: ExprKind::View(it.process, it.var),
            operands: Vec::from_iter(pid),
        };
        let (last, others) = variables.split_last()?;
        if others.is_empty() {
            return Some(read(last, pid));
        }
        let sets: FxHashSet<_> = variables.iter().map(|it| it.process).collect();
        let Some(pid) = pid.filter(|_| sets.len() == variables.len()) else {
            let message =
                format!("this {keyword} does not say which of several variables of that name it reads");
            let help = format!("name the instance, as in `{keyword} (x, pid)`, or its process");
            return self.fail_with(Diagnostic::new(semantics::AMBIGUOUS, span, message).with_help(help));
        };
        let pid = self.keep(pid, span);
        // The last set also reports a PId that belongs to none.
        Some(others.iter().fold(read(last, Some(pid.clone())), |rest, variable| {
            let is_it = is_instance_of(variable.process, pid.clone());
            conditional(common, is_it, read(variable, Some(pid.clone())), rest)
        }))
    }
}
