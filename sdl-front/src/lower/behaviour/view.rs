//! VIEW, which reads a variable that another process of the block reveals.

use common::{Diagnostic, Span};
use if_ir::{Expr, ExprKind, ProcessId, SortId, VarId};
use rustc_hash::FxHashSet;

use crate::ast::{self, Identifier};
use crate::diagnostic::semantics;
use crate::lower::data::TypeId;
use crate::lower::names::{Entity, Space};
use crate::lower::{Lowerer, all};

impl<'a> Lowerer<'a> {
    /// The qualified name and the sort that VIEWED gives a variable.
    pub(in crate::lower) fn viewed(&mut self, id: &Identifier) -> Option<(&'a Identifier, TypeId)> {
        let Entity::Foreign(scope, declared, sort) =
            self.lookup(self.frame.scope, Space::Viewed, &id.name.clone().into())?
        else {
            return None;
        };
        Some((declared, self.sort_named(scope, sort)?))
    }

    pub(in crate::lower) fn view(
        &mut self,
        id: &Identifier,
        from: Option<&ast::Expr>,
        span: Span,
    ) -> Option<Expr> {
        let (declared, sort) = self.viewed(id)?;
        let pid = all(from.map(|it| self.value(it, TypeId::PID)))?.pop();
        let (own, path) =
            (self.own_set(), if id.qualifier.is_empty() { &declared.qualifier } else { &id.qualifier });
        let key = (self.network.agents[own].parent, declared.name.key());
        let mut owners = self.network.revealed.get(&key).cloned().unwrap_or_default();
        owners.retain(|&(agent, _)| {
            path.last().is_none_or(|it| it.name.text().eq_ignore_ascii_case(&self.network.agents[agent].name))
        });
        let revealed = all(owners.into_iter().map(|(_, variable)| self.process_variable(variable)))?;
        let Some(&(.., first)) = revealed.first() else {
            (!self.only_checking && !self.network.faulty).then_some(())?;
            let message = format!("no process of this block has `DCL REVEALED {}`", id.name);
            return self.fail(semantics::UNKNOWN_NAME, id.span(), message);
        };
        let mut variables = Vec::new();
        for (process, var, revealed) in revealed {
            if self.form(revealed) == self.form(sort) {
                variables.push((process, var, self.sort(revealed)?));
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
        variables: &[(ProcessId, VarId, SortId)],
        common: SortId,
        pid: Option<Expr>,
        span: Span,
    ) -> Option<Expr> {
        let read = |&(process, var, sort): &(ProcessId, VarId, SortId), pid: Option<Expr>| Expr {
            sort,
            kind: ExprKind::View(process, var),
            operands: pid.into_iter().collect(),
        };
        let (last, others) = variables.split_last()?;
        if others.is_empty() {
            return Some(read(last, pid));
        }
        let sets: FxHashSet<_> = variables.iter().map(|it| it.0).collect();
        let Some(pid) = pid.filter(|_| sets.len() == variables.len()) else {
            let message =
                format!("this {keyword} does not say which of several variables of that name it reads");
            let help = format!("name the instance, as in `{keyword} (x, pid)`, or its process");
            return self.fail_with(Diagnostic::new(semantics::AMBIGUOUS, span, message).with_help(help));
        };
        let pid = self.keep(pid, span);
        // The last set also reports a PId that belongs to none.
        Some(others.iter().fold(read(last, Some(pid.clone())), |rest, variable| {
            let is_it =
                Expr { sort: SortId::BOOLEAN, kind: ExprKind::IsOf(variable.0), operands: vec![pid.clone()] };
            Expr {
                sort: common,
                kind: ExprKind::If,
                operands: vec![is_it, read(variable, Some(pid.clone())), rest],
            }
        }))
    }
}
