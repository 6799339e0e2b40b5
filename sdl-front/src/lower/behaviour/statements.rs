//! The statements of SDL-2000: compound statements, IF and loops.

use common::Span;
use if_ir::{Action, NodeId, Target, VariableKind};

use crate::ast::{self, Compound, If, Loop, Name};
use crate::diagnostic::semantics;
use crate::ir::two_way;
use crate::lower::data::TypeId;
use crate::lower::{Lowerer, all};

/// A statement that BREAK can leave.
pub(super) struct Exit<'a> {
    label: Option<&'a Name>,
    is_loop: bool,
    /// Where BREAK goes on.
    after: Option<NodeId>,
    /// Where CONTINUE goes on.
    next_round: Option<NodeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Break,
    Continue,
}

impl<'a> Lowerer<'a> {
    /// Lowers a statement that `BREAK label` may leave.
    pub(super) fn breakable(
        &mut self,
        label: Option<&'a Name>,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.frame.graph.exits.push(Exit { label, is_loop: false, after: None, next_round: None });
        let lowered = lower(self);
        let mut after = self.frame.graph.exits.pop()?.after;
        if after.is_some() {
            self.lead_to(&mut after, span);
            self.resume_at_merge(after);
        }
        lowered
    }

    /// A BREAK whose label names no statement around it is a JOIN.
    pub(super) fn leave(&mut self, jump: Jump, label: Option<&'a Name>, span: Span) -> Option<()> {
        let continues = jump == Jump::Continue;
        let is_meant =
            |exit: &Exit| label.map_or(exit.is_loop, |_| exit.label == label && (exit.is_loop || !continues));
        let Some(at) = self.frame.graph.exits.iter().rposition(is_meant) else {
            if let Some(label) = label.filter(|_| !continues) {
                self.join(label, span);
                return Some(());
            }
            self.end(span, Action::Stop);
            return self.fail(semantics::MISPLACED, span, "this stands in no loop that it could leave");
        };
        let exit = &self.frame.graph.exits[at];
        let mut merge = if continues { exit.next_round } else { exit.after };
        self.lead_to(&mut merge, span);
        let exit = &mut self.frame.graph.exits[at];
        *(if continues { &mut exit.next_round } else { &mut exit.after }) = merge;
        Some(())
    }

    pub(super) fn compound(&mut self, text: &'a Compound) -> Option<()> {
        self.with_variables(&text.variables, |this| {
            this.actions(&text.body);
            Some(())
        })
    }

    /// Runs `lower` where `variables` begin afresh.
    fn with_variables(
        &mut self,
        variables: impl IntoIterator<Item = &'a ast::Variable>,
        lower: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let outer = self.frame.scope;
        let scope = self.names.add_scope(Some(outer), None);
        variables.into_iter().for_each(|variable| self.declare_variable(scope, variable));
        self.frame.scope = scope;
        let variables = self.variables_of(scope);
        for &id in &variables {
            self.check_is_private(id);
            self.allocate(id, VariableKind::Declared);
        }
        let declared = all(variables.into_iter().map(|id| {
            let span = self.behaviour.variables[id].name.span;
            let (value, (var, sort)) = (self.initial_value(id)?, self.variable(id, span)?);
            let value = value.or_else(|| self.undefined(sort))?;
            self.assign(span, Target::whole(var), value);
            Some(())
        }));
        let lowered = lower(self);
        self.frame.scope = outer;
        declared.and(lowered)
    }

    pub(super) fn if_statement(&mut self, text: &'a If, span: Span) -> Option<()> {
        let condition = self.value(&text.condition, TypeId::BOOLEAN);
        let (is_live, mut after) = (self.frame.is_live, None);
        let node = self.take_cursor();
        let then = self.branch(&text.then, span, "the branch of this IF", is_live, &mut after);
        let place = text.otherwise.actions.first().map_or(span, |it| it.span);
        let otherwise = self.branch(&text.otherwise, place, "the branch ELSE", is_live, &mut after);
        self.resume_at_merge(after);
        self.fill(node, span, two_way(condition?, then, otherwise));
        Some(())
    }

    pub(super) fn loop_statement(
        &mut self,
        text: &'a Loop,
        label: Option<&'a Name>,
        span: Span,
    ) -> Option<()> {
        self.with_variables(text.clauses.iter().filter_map(|it| it.variable.as_ref()), |this| {
            let mut lowered =
                all(text.clauses.iter().filter_map(|it| Some(this.assignment(it.start.as_ref()?, it.span))));
            let (mut head, mut exhausted) = (None, None);
            this.lead_to(&mut head, span);
            this.resume_at_merge(head);
            for condition in text.clauses.iter().filter_map(|it| it.condition.as_ref()) {
                let otherwise = *exhausted.get_or_insert_with(|| this.new_node());
                match this.value(condition, TypeId::BOOLEAN) {
                    Some(test) => this.go_on_if(condition.span, test, otherwise),
                    None => lowered = None,
                }
            }
            this.frame.graph.exits.push(Exit { label, is_loop: true, after: None, next_round: None });
            this.actions(&text.body);
            let Exit { mut after, mut next_round, .. } = this.frame.graph.exits.pop()?;
            this.lead_to(&mut next_round, span);
            this.resume_at_merge(next_round);
            let stepped =
                all(text.clauses.iter().filter_map(|it| Some(this.assignment(it.step.as_ref()?, it.span))));
            this.lead_to(&mut head, span);
            this.resume_at_merge(exhausted);
            this.actions(&text.finally);
            this.lead_to(&mut after, span);
            this.resume_at_merge(after);
            lowered.and(stepped).map(drop)
        })
    }
}
