//! What a process shares with others, and how it answers their requests.

use common::{Diagnostic, Span};
use if_ir::{Action, Argument, Expr, Input, SignalId, SortId, Target, Var, VarId, VariableKind};

use super::procedure::{Code, Signature};
use super::remote::Export;
use super::variables::Origin;
use super::{RemoteId, VariableId};
use crate::ast::{Identifier, Name, UnitKind};
use crate::diagnostic::semantics;
use crate::lower::names::{Entity, Layer, Space, UnitId};
use crate::lower::routing::{Address, AgentId, Sending};
use crate::lower::{Lowerer, all};

impl<'a> Lowerer<'a> {
    /// Notes a variable of the process at hand that others can read.
    pub(super) fn share_variable(&mut self, agent: AgentId, id: VariableId) -> Option<()> {
        let (Origin::Declared(text), scope) =
            (self.behaviour.variables[id].origin, self.behaviour.variables[id].scope)
        else {
            return None;
        };
        if text.revealed {
            let block = self.network.agents[self.own_set()].parent;
            self.network.revealed.entry((block, text.name.key())).or_default().push((self.frame.agent, id));
        }
        let own_name = Identifier::from(text.name.clone());
        let alias = text.exported.as_ref()?.remote.as_ref();
        let remote = self.remote_variable(
            scope,
            alias.unwrap_or(&own_name),
            alias.map_or(&text.name, |it| &it.name),
            &text.sort,
        )?;
        let sort = self.variable_sort(id).and_then(|it| self.sort(it))?;
        let (Var::Process(copy) | Var::Local(copy)) = self.add_variable(
            &format!("{}_exported", text.name),
            text.name.span,
            sort,
            VariableKind::Implicit,
        );
        self.behaviour.variables[id].exported = Some(copy);
        self.add_export(agent, remote, Export::Copy(copy), &text.name);
        Some(())
    }

    pub(super) fn export_procedures(&mut self, agent: AgentId, layers: &[Layer<'a>]) {
        for (scope, entity) in layers
            .iter()
            .flat_map(|it| self.entities(it.scope).into_iter().map(|entity| (it.scope, entity)))
            .collect::<Vec<_>>()
        {
            let Entity::Unit(unit) = entity else { continue };
            let heading = self.names.units[unit].heading;
            if heading.kind != UnitKind::Procedure || self.names.units[unit].scope != scope {
                continue;
            }
            let Some(exported) =
                heading.exported.as_ref().or_else(|| self.definition(unit)?.exported.as_ref())
            else {
                continue;
            };
            let own_name = Identifier::from(heading.name.name.clone());
            match self.lookup(scope, Space::RemoteProcedure, exported.remote.as_ref().unwrap_or(&own_name)) {
                Some(Entity::Remote(remote)) => {
                    self.add_export(
                        agent,
                        remote,
                        Export::Procedure(self.final_redefinition(unit)),
                        &heading.name.name,
                    );
                }
                _ => self.network.faulty = true,
            }
        }
    }

    fn add_export(&mut self, agent: AgentId, remote: RemoteId, export: Export, name: &Name) {
        let process = self.own_set();
        let exports = &mut self.network.agents[agent].exports;
        match (exports.iter().find(|it| it.0 == remote).map(|it| it.1), export) {
            (Some(Export::Procedure(old)), Export::Procedure(new)) if old == new => {}
            (Some(_), _) => {
                self.error(semantics::DUPLICATE_DEFINITION, name.span, format!("`{name}` is exported twice"))
            }
            (None, _) => {
                exports.push((remote, export));
                let copy = if let Export::Copy(copy) = export { Some(copy) } else { None };
                self.behaviour.remotes[remote].exporters.push((process, copy));
            }
        }
    }

    pub(super) fn export(&mut self, id: &Identifier, span: Span) -> Option<()> {
        self.needs_process(span, "EXPORT")?;
        let variable = match self.lookup(self.frame.scope, Space::Value, id)? {
            Entity::Variable(variable) => Some(variable),
            _ => None,
        };
        let is_exported = |&it: &VariableId| matches!(self.behaviour.variables[it].origin, Origin::Declared(text) if text.exported.is_some());
        let Some(variable) = variable.filter(is_exported) else {
            return self.fail(
                semantics::MISPLACED,
                id.span(),
                format!("`{id}` is not declared with `DCL EXPORTED`"),
            );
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
        if !self.exports().iter().any(|it| it.0 == remote) {
            (!self.only_checking && !self.network.faulty).then_some(())?;
            let message = format!("this process does not export `{}`", self.behaviour.remotes[remote].name);
            return self.fail(semantics::MISPLACED, span, message);
        }
        Some(self.remote_signals(remote)?.0)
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
        let sorts = all(signature.parameters.iter().map(|it| self.sort(it.0)))?;
        let variables: Vec<_> = sorts.iter().map(|&sort| self.temporary(sort, span)).collect();
        let mut caller = Expr::variable(SortId::PID, Var::Process(VarId::SENDER));
        let result = match self.exports().into_iter().find(|it| it.0 == remote)?.1 {
            Export::Copy(copy) => Some(self.read(&Target::whole(Var::Process(copy)))?),
            Export::Procedure(unit) => {
                caller = self.keep(caller, span);
                self.call_exported(unit, &signature, &variables, span)?
            }
        };
        let both = signature.parameters.iter().zip(sorts.into_iter().zip(&variables)).filter(|it| it.0.1);
        let mut arguments: Vec<_> = both.map(|(_, (sort, &var))| Expr::variable(sort, var)).collect();
        if let Some((result, sort)) = result.zip(signature.result) {
            arguments.push(self.narrow(result, sort, span)?);
        }
        let node = self.emit(span, |next| Action::Output {
            signal: reply,
            arguments,
            to: Some(caller),
            routes: Vec::new(),
            next,
        });
        self.send(node, span, Sending { address: Address::Callers, ..Sending::default() });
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
            let sorts = signature.parameters.iter().copied().chain(signature.result.map(|it| (it, false)));
            let outline = sorts.map(|(sort, both)| {
                Some((self.form(sort)?, self.sort(sort).map(|it| self.model.sorts[it].range.clone())?, both))
            });
            Some((all(outline)?, signature.result.is_some()))
        };
        if outline(remote)? != outline(&callee.signature)? {
            let name = &self.names.units[unit].heading.name;
            let message = format!("`{name}` does not have the parameters and result of the remote procedure");
            return self.fail_with(
                Diagnostic::new(semantics::SORT_MISMATCH, name.span(), message)
                    .with_label(span, "the remote procedure"),
            );
        }
        let arguments = all(remote.parameters.iter().zip(variables).map(|(&(sort, both), &var)| {
            Some(if both {
                Argument::Reference(Target::whole(var))
            } else {
                Argument::Value(Expr::variable(self.sort(sort)?, var))
            })
        }))?;
        match callee.code {
            Code::External(external) => self.call_external(external, arguments, true, span),
            _ => self.call_body(&callee, arguments, remote.result, span),
        }
    }
}
