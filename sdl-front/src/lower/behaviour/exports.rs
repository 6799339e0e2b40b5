//! What a process shares with others, and how it answers their requests.

use common::{Diagnostic, Span};
use if_ir::{Action, Argument, Expr, Input, SignalId, SortId, Target, Var, VarId, VariableKind};

use super::procedure::{Callee, Parameter, Signature};
use super::remote::{Export, Exporter};
use super::variables::Origin;
use super::{CallAs, RemoteId, VariableId};
use crate::ast::{Identifier, Name, UnitKind};
use crate::diagnostic::semantics;
use crate::ir::unrouted_output;
use crate::lower::names::{Entity, ScopeId, Space, UnitId};
use crate::lower::routing::{Address, AgentId, Via};
use crate::lower::{Lowerer, all};

impl<'a> Lowerer<'a> {
    /// Notes a variable of the process at hand that others can read.
    pub(super) fn share_variable(&mut self, agent: AgentId, id: VariableId) -> Option<()> {
        let variable = &self.behaviour.variables[id];
        let (Origin::Declared(text), scope) = (variable.origin, variable.scope) else { return None };
        if text.revealed {
            let block = self.network.agents[self.own_set()].parent;
            self.network.revealed.entry((block, text.name.key())).or_default().push((self.frame.agent, id));
        }
        let own_name = Identifier::from(text.name.clone());
        let alias = text.exported.as_ref()?.remote.as_ref();
        let name = alias.map_or(&text.name, |it| &it.name);
        let remote = self.remote_variable(scope, alias.unwrap_or(&own_name), name, &text.sort)?;
        let sort = self.variable_sort(id).and_then(|it| self.sort(it))?;
        let copy_name = format!("{}_exported", text.name);
        let copy = self.add_variable(&copy_name, text.name.span, sort, VariableKind::Implicit);
        let (Var::Process(copy) | Var::Local(copy)) = copy;
        self.behaviour.variables[id].exported = Some(copy);
        self.add_export(agent, remote, Export::Copy(copy), &text.name);
        Some(())
    }

    /// Notes the exported procedures that one scope of `agent` defines.
    pub(super) fn export_procedures(&mut self, agent: AgentId, scope: ScopeId) {
        for entity in self.entities(scope) {
            let Entity::Unit(unit) = entity else { continue };
            let heading = self.names.units[unit].heading;
            if heading.kind != UnitKind::Procedure || self.names.units[unit].scope != scope {
                continue;
            }
            let exported = heading.exported.as_ref().or_else(|| self.definition(unit)?.exported.as_ref());
            let (Some(exported), name) = (exported, &heading.name.name) else { continue };
            let id = exported.remote.clone().unwrap_or_else(|| name.clone().into());
            let export = Export::Procedure(self.final_redefinition(unit));
            match self.lookup(scope, Space::RemoteProcedure, &id) {
                Some(Entity::Remote(remote)) => self.add_export(agent, remote, export, name),
                _ => self.network.faulty = true,
            }
        }
    }

    fn add_export(&mut self, agent: AgentId, remote: RemoteId, export: Export, name: &Name) {
        let process = self.own_set();
        let exports = &mut self.network.agents[agent].exports;
        match (exports.iter().find(|(it, _)| *it == remote).map(|(_, old)| *old), export) {
            (Some(Export::Procedure(old)), Export::Procedure(new)) if old == new => {}
            (Some(_), _) => {
                self.error(semantics::DUPLICATE_DEFINITION, name.span, format!("`{name}` is exported twice"))
            }
            (None, _) => {
                exports.push((remote, export));
                self.behaviour.remotes[remote].exporters.push(Exporter { process, export });
            }
        }
    }

    pub(super) fn export(&mut self, id: &Identifier, span: Span) -> Option<()> {
        self.needs_process(span, "EXPORT")?;
        let variable = match self.lookup(self.frame.scope, Space::Value, id)? {
            Entity::Variable(it) if self.behaviour.variables[it].is_exported() => it,
            _ => {
                let message = format!("`{id}` is not declared with `DCL EXPORTED`");
                return self.fail(semantics::MISPLACED, id.span(), message);
            }
        };
        let (copy, (var, sort)) =
            (self.behaviour.variables[variable].exported?, self.variable(variable, span)?);
        let value = Expr::variable(self.sort(sort)?, var);
        self.assign(span, Target::whole(Var::Process(copy)), value);
        Some(())
    }

    /// What the process or service at hand answers.
    fn exports(&self) -> Vec<(RemoteId, Export)> {
        let (agent, process) = (self.frame.agent, self.own_set());
        let shared = (agent != process).then(|| &self.network.agents[process].exports);
        self.network.agents[agent].exports.iter().chain(shared.into_iter().flatten()).copied().collect()
    }

    /// The request that `INPUT PROCEDURE` or `SAVE PROCEDURE` means.
    pub(super) fn served_request(&mut self, remote: RemoteId, span: Span) -> Option<SignalId> {
        if self.exports().iter().any(|(it, _)| *it == remote) {
            return self.remote_signals(remote).map(|(request, _)| request);
        }
        if self.only_checking {
            return None;
        }
        let message = format!("this process does not export `{}`", self.behaviour.remotes[remote].name);
        self.fail_unless_faulty(semantics::MISPLACED, span, message)
    }

    /// Lets each state from `first` on answer the requests that it does not name, and stay.
    pub(super) fn serve_in_states(&mut self, first: usize) {
        if first == self.frame.body.states.len() {
            return;
        }
        for (remote, _) in self.exports() {
            let span = self.behaviour.remotes[remote].name.span;
            let transition = self.begin_part(span, None);
            let served = self.serve(remote, span).zip(self.remote_signals(remote));
            self.end(span, Action::SameState);
            let Some((variables, (signal, _))) = self.require(span, served) else { continue };
            let input = Input::plain(signal, variables, transition);
            self.network.agents[self.frame.agent].named.insert(signal);
            for state in &mut self.frame.body.states[first..] {
                if state.input(signal).is_none() && !state.saves.contains(&signal) {
                    state.inputs.push(input.clone());
                }
            }
        }
    }

    /// Appends the answer to a request. Gives the variables that take the request's values.
    pub(super) fn serve(&mut self, remote: RemoteId, span: Span) -> Option<Vec<Option<Var>>> {
        let (signature, (_, reply)) = (self.remote_signature(remote)?, self.remote_signals(remote)?);
        let sorts = all(signature.parameters.iter().map(|it| self.sort(it.sort)))?;
        let variables: Vec<_> = sorts.iter().map(|&sort| self.temporary(sort, span)).collect();
        let mut caller = Expr::variable(SortId::PID, Var::Process(VarId::SENDER));
        let (_, export) = self.exports().into_iter().find(|(it, _)| *it == remote)?;
        let result = match export {
            Export::Copy(copy) => Some(self.read(&Target::whole(Var::Process(copy)))?),
            Export::Procedure(unit) => {
                caller = self.keep(caller, span);
                self.call_exported(unit, &signature, &variables, span)?
            }
        };
        let in_out =
            signature.parameters.iter().zip(sorts.into_iter().zip(&variables)).filter(|(it, _)| it.is_in_out);
        let mut arguments: Vec<_> = in_out.map(|(_, (sort, &var))| Expr::variable(sort, var)).collect();
        if let Some((result, sort)) = result.zip(signature.result) {
            arguments.push(self.narrow(result, sort, span)?);
        }
        let node = self.emit(span, |next| unrouted_output(reply, arguments, Some(caller), next));
        self.route_later(node, span, Address::Callers, Via::default());
        Some(variables.into_iter().map(Some).collect())
    }

    fn call_exported(
        &mut self,
        unit: UnitId,
        remote: &Signature,
        variables: &[Var],
        span: Span,
    ) -> Option<Option<Expr>> {
        let callee = self.procedure(unit)?;
        let mut outline = |signature: &Signature| {
            let result = signature.result.map(|sort| Parameter { sort, is_in_out: false });
            let outline = signature.parameters.iter().chain(&result).map(|it| {
                let (root, sort) = (self.root(it.sort)?, self.sort(it.sort)?);
                Some((root, self.model.sorts[sort].range.clone(), it.is_in_out))
            });
            Some((all(outline)?, signature.result.is_some()))
        };
        if outline(remote)? != outline(&callee.signature)? {
            let name = &self.names.units[unit].heading.name;
            let message = format!("`{name}` does not have the parameters and result of the remote procedure");
            let diagnostic = Diagnostic::new(semantics::SORT_MISMATCH, name.span(), message);
            return self.fail_with(diagnostic.with_label(span, "the remote procedure"));
        }
        let arguments = all(remote.parameters.iter().zip(variables).map(|(parameter, &var)| {
            if parameter.is_in_out {
                return Some(Argument::Reference(Target::whole(var)));
            }
            Some(Argument::Value(Expr::variable(self.sort(parameter.sort)?, var)))
        }))?;
        // The result has the sort that the remote procedure declares.
        let callee = Callee { signature: remote.clone(), code: callee.code.clone() };
        self.call_local(&callee, arguments, CallAs::Expression, span)
    }
}
