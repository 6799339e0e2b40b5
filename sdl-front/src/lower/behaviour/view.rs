//! VIEW, which reads a variable that another process of the block reveals.

use crate::ast::{self, Identifier};
use crate::diagnostic::semantics;
use crate::lower::data::TypeId;
use crate::lower::names::{Entity, Space};
use crate::lower::{Lowerer, all};
use crate::source::Span;
use if_ir::{Expr, ExprKind};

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
        let operands = all(from.map(|it| self.value(it, TypeId::PID)))?;
        let (own, path) =
            (self.own_set(), if id.qualifier.is_empty() { &declared.qualifier } else { &id.qualifier });
        let key = (self.network.agents[own].parent, declared.name.key());
        let mut owners = self.network.revealed.get(&key).cloned().unwrap_or_default();
        owners.retain(|&(agent, _)| {
            path.last().is_none_or(|it| it.name.text().eq_ignore_ascii_case(&self.network.agents[agent].name))
        });
        let variable = match owners[..] {
            [(_, only)] => only,
            [] if self.only_checking || self.network.faulty => return None,
            [] => {
                return self.fail(
                    semantics::UNKNOWN_NAME,
                    id.span(),
                    format!("no process of this block has `DCL REVEALED {}`", id.name),
                );
            }
            _ => return self.refuse(span, "VIEW of a variable that several processes of the block reveal"),
        };
        let (process, var, revealed) = self.process_variable(variable)?;
        if self.form(revealed) != self.form(sort) {
            let message =
                format!("`{}` is revealed with the sort `{}`", id.name, self.data.types[revealed].name);
            return self.fail(semantics::SORT_MISMATCH, declared.span(), message);
        }
        Some(Expr { sort: self.sort(revealed)?, kind: ExprKind::View(process, var), operands })
    }
}
