//! Remote procedures, EXPORT and IMPORT, which exchange hidden signals, and VIEW.

use if_ir::{
    Action, Argument, Body, BodyId, Expr, ExprKind, Input, SignalId, SignalKind, SortId, State, StateId,
    Target, Var, VarId, VariableKind,
};

use super::procedure::{Code, Signature};
use super::states::Handling;
use super::variables::Origin;
use super::{Frame, RemoteId, Role, VariableId};
use crate::ast::{self, Destination, Identifier, Mode, Name, UnitKind};
use crate::diagnostic::{Diagnostic, semantics};
use crate::lower::data::TypeId;
use crate::lower::names::{Entity, Layer, ScopeId, Space, UnitId};
use crate::lower::routing::{Address, AgentId, Sending};
use crate::lower::{Lazy, Lowerer, all};
use crate::source::Span;

/// A remote procedure, or a remote variable, which is one without parameters.
pub(super) struct Remote<'a> {
    name: &'a Name,
    scope: ScopeId,
    parameters: &'a [(Mode, Identifier)],
    result: Option<&'a Identifier>,
    signature: Lazy<Signature>,
    /// The request and the reply.
    signals: Option<(SignalId, SignalId)>,
    /// The processes that export it, each with the copy of a variable.
    exporters: Vec<(AgentId, Option<VarId>)>,
}

/// What answers the requests for a remote procedure or variable.
#[derive(Clone, Copy)]
pub(in crate::lower) enum Export {
    Procedure(UnitId),
    Copy(VarId),
}

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn declare_remote_variable(
        &mut self,
        scope: ScopeId,
        text: &'a ast::RemoteVariable,
    ) {
        let id = self.add_remote(scope, &text.name, &[], Some(&text.sort));
        self.bind(scope, Space::RemoteVariable, &text.name, Entity::Remote(id));
    }

    pub(in crate::lower) fn declare_remote_procedure(
        &mut self,
        scope: ScopeId,
        text: &'a ast::RemoteProcedure,
    ) {
        let id =
            self.add_remote(scope, &text.name, &text.signature.parameters, text.signature.result.as_ref());
        self.bind(scope, Space::RemoteProcedure, &text.name, Entity::Remote(id));
    }

    fn add_remote(
        &mut self,
        scope: ScopeId,
        name: &'a Name,
        parameters: &'a [(Mode, Identifier)],
        result: Option<&'a Identifier>,
    ) -> RemoteId {
        let (signature, exporters) = (Lazy::Pending, Vec::new());
        self.behaviour.remotes.push(Remote {
            name,
            scope,
            parameters,
            result,
            signature,
            signals: None,
            exporters,
        })
    }

    pub(in crate::lower) fn remote_signature(&mut self, id: RemoteId) -> Option<Signature> {
        let Remote { name, scope, parameters, result, .. } = self.behaviour.remotes[id];
        let compute = |this: &mut Self| {
            let mut sort = |name| this.sort_named(scope, name).filter(|&it| this.sort(it).is_some());
            let parameters =
                all(parameters.iter().map(|(mode, name)| Some((sort(name)?, *mode != Mode::In))));
            let result = result.map_or(Some(None), |name| sort(name).map(Some));
            Some(Signature { parameters: parameters?, result: result? })
        };
        self.once(name, |this| &mut this.behaviour.remotes[id].signature, compute)
    }

    /// The request carries all arguments. The reply carries the IN/OUT ones, and the result.
    fn remote_signals(&mut self, id: RemoteId) -> Option<(SignalId, SignalId)> {
        let Remote { name, signals: None, .. } = self.behaviour.remotes[id] else {
            return self.behaviour.remotes[id].signals;
        };
        let Signature { parameters, result } = self.remote_signature(id)?;
        let back = parameters.iter().filter(|it| it.1).map(|it| it.0).chain(result).collect();
        let request = self.add_signal(
            format!("{name}_request"),
            name.span,
            parameters.iter().map(|it| it.0).collect(),
            SignalKind::Implicit,
        )?;
        let reply = self.add_signal(format!("{name}_reply"), name.span, back, SignalKind::Implicit)?;
        self.behaviour.remotes[id].signals = Some((request, reply));
        Some((request, reply))
    }

    /// The remote variable that an exported or imported variable of this sort belongs to.
    fn remote_variable(
        &mut self,
        scope: ScopeId,
        id: &Identifier,
        name: &'a Name,
        sort: &'a Identifier,
    ) -> Option<RemoteId> {
        let root = self.sort_named(scope, sort).and_then(|it| self.form(it))?;
        let remote = match self.find(scope, Space::RemoteVariable, id) {
            Some(Entity::Remote(remote)) => remote,
            Some(_) => return None,
            None => match self.behaviour.undeclared_remotes.get(&(name.key(), root)) {
                Some(&known) => known,
                None => {
                    let remote = self.add_remote(scope, name, &[], Some(sort));
                    *self.behaviour.undeclared_remotes.entry((name.key(), root)).or_insert(remote)
                }
            },
        };
        let declared = self.remote_signature(remote)?.result?;
        if self.form(declared) != Some(root) {
            let message =
                format!("the remote variable `{name}` has the sort `{}`", self.data.types[declared].name);
            return self.fail(semantics::SORT_MISMATCH, sort.span(), message);
        }
        Some(remote)
    }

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
            let input =
                Input { signal, variables, priority: false, asterisk: false, condition: None, transition };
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

    /// The processes that a request may go to, with their copies of a variable.
    fn exporters(
        &mut self,
        remote: RemoteId,
        address: &Address,
        span: Span,
    ) -> Option<Vec<(AgentId, Option<VarId>)>> {
        let (own, Remote { name, exporters, .. }) = (self.own_set(), &self.behaviour.remotes[remote]);
        let mut exporters = exporters.clone();
        exporters.retain(|it| !matches!(address, Address::Sets(sets) if !sets.contains(&it.0)));
        // An instance cannot answer itself.
        if self.model.processes[self.process_id()].maximum == Some(1)
            && exporters.iter().any(|it| it.0 != own)
        {
            exporters.retain(|it| it.0 != own);
        }
        if exporters.is_empty() && !self.only_checking {
            (!self.network.faulty).then_some(())?;
            let message = format!(
                "no process {}exports `{name}`",
                if matches!(address, Address::Sets(_)) { "of that name " } else { "" }
            );
            return self.fail(semantics::NO_PATH, span, message);
        }
        Some(exporters)
    }

    /// Calls a procedure of its own that sends the request, and waits for the reply while it saves all else.
    pub(super) fn call_remote(
        &mut self,
        remote: RemoteId,
        mut arguments: Vec<Argument>,
        to: Option<&Destination>,
        span: Span,
    ) -> Option<Option<Expr>> {
        let (address, to) = self.address(to)?;
        
        let exporters = self.exporters(remote, &address, span)?.into_iter().map(|it| it.0).collect();
        let process = self.process_id();
        let body_id = BodyId::push(&mut self.model.processes[process].bodies, Body::default());
        let frame = Frame { role: Role::Procedure, agent: self.frame.agent, body_id, ..Frame::default() };
        let (lowered, frame) =
            self.in_frame(frame, |this| this.request_body(remote, exporters, to.is_some(), span));
        self.model.processes[process].bodies[body_id] = frame.body;
        lowered?;
        arguments.extend(to.map(Argument::Value));
        let result = self.remote_signature(remote)?.result;
        Some(self.emit_call(body_id, arguments, result, span))
    }

    fn request_body(
        &mut self,
        remote: RemoteId,
        exporters: Vec<AgentId>,
        has_pid: bool,
        span: Span,
    ) -> Option<()> {
        let (signature, (request, reply)) = (self.remote_signature(remote)?, self.remote_signals(remote)?);
        let name = self.behaviour.remotes[remote].name;
        let (mut arguments, mut variables) = (Vec::new(), Vec::new());
        for (at, (sort, both)) in
            signature.parameters.into_iter().chain(has_pid.then_some((TypeId::PID, false))).enumerate()
        {
            let (sort, kind) =
                (self.sort(sort)?, if both { VariableKind::Reference } else { VariableKind::Implicit });
            let var = self.add_variable(&format!("argument_{}", at + 1), span, sort, kind);
            self.frame.body.parameters.push(VarId::new(at));
            arguments.push(Expr::variable(sort, var));
            variables.extend(both.then_some(Some(var)));
        }
        let to = if has_pid { arguments.pop() } else { None };
        (self.frame.body.name, self.frame.body.result) =
            (name.text().to_owned(), signature.result.and_then(|it| self.sort(it)));
        let result = self.frame.body.result.map(|sort| (sort, self.temporary(sort, span)));
        variables.extend(result.map(|it| Some(it.1)));

        self.frame.body.start = self.begin_part(span, None);
        let node = self.emit(span, |next| Action::Output {
            signal: request,
            arguments,
            to,
            routes: Vec::new(),
            next,
        });
        self.send(node, span, Sending { address: Address::Exporters(exporters), ..Sending::default() });
        self.end(span, Action::NextState(StateId::new(0)));
        let transition = self.begin_part(span, None);
        self.end(span, Action::Return(result.map(|(sort, var)| Expr::variable(sort, var))));
        let input =
            Input { signal: reply, variables, priority: false, asterisk: false, condition: None, transition };
        let state = State {
            name: format!("awaiting_{name}"),
            place: transition.place,
            inputs: vec![input],
            ..State::default()
        };
        let state = StateId::push(&mut self.frame.body.states, state);
        self.add_asterisk(state, Handling::SaveImplicit);
        self.network.agents[self.frame.agent].named.insert(reply);
let caller = self.own_set();
        self.network.callers.entry(reply).or_default().insert(caller);
        Some(())
    }

    /// The remote variable that IMPORT names.
    pub(in crate::lower) fn imported(&mut self, id: &Identifier) -> Option<RemoteId> {
        let scope = self.frame.scope;
        let local = Identifier::from(id.name.clone());
        match self
            .find(scope, Space::Imported, &local)
            .or_else(|| self.find(scope, Space::RemoteVariable, id))
        {
            Some(Entity::Foreign(scope, id, sort)) => self.remote_variable(scope, id, &id.name, sort),
            Some(Entity::Remote(remote)) => Some(remote),
            Some(_) => None,
            None => self.unknown(scope, &[Space::Imported, Space::RemoteVariable], "remote variable", id),
        }
    }

    pub(in crate::lower) fn import_value(
        &mut self,
        id: &Identifier,
        from: Option<&Destination>,
        span: Span,
    ) -> Option<Expr> {
        let remote = self.imported(id)?;
        if !self.frame.in_condition {
            return self.call_remote(remote, Vec::new(), from, span)?;
        }
        let (address, pid) = self.address(from)?;
        let (exporter, copy) = match self.exporters(remote, &address, span)?[..] {
            [] => return None,
            [only] => only,
            _ => return self.refuse(span, "IMPORT in a condition from more than one process"),
        };
        self.approximate(span, "IMPORT in a condition reads the exported value at once");
        let (process, copy) = (self.network.agents[exporter].process, copy?);
        let main = if process == self.process_id() && self.frame.role == Role::Process {
            &self.frame.body
        } else {
            self.model.processes[process].main()
        };
        let sort = main.variables.get(copy.index())?.sort;
        Some(Expr { sort, kind: ExprKind::View(process, copy), operands: pid.into_iter().collect() })
    }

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
