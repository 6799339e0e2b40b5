//! The protected and unprotected interfaces of a TASTE project.

use std::collections::{BTreeMap, BTreeSet};

use common::Diagnostic;
use if_ir::{
    Action, BodyId, Expr, ExprKind, Input, Invocation, NodeId, ProcessId, SignalId, SortId, StateId, Var,
};

use super::graft::{At, Copier, number, truth, variable_of};
use super::wires::Project;
use crate::diagnostic::taste;
use crate::lower::{Lowerer, all};
use crate::taste::call_signal;
use crate::taste::view::{Interface, Kind, View};

/// The procedure of each synchronous interface that a function in SDL provides.
pub(super) type Procedures = BTreeMap<(usize, usize), BodyId>;

/// What a function does for one such interface.
struct Service<'v> {
    process: ProcessId,
    interface: &'v Interface,
    procedure: BodyId,
    /// The inputs that name the interface, and so follow the call.
    sequels: Vec<(StateId, Input)>,
}

/// The service behind each synchronous interface that a function in SDL provides.
type Services<'v> = BTreeMap<(usize, usize), Service<'v>>;

impl Lowerer<'_> {
    /// Lowers the procedures that others call.
    pub(super) fn lower_served(&mut self, project: &Project) -> Option<Procedures> {
        let mut procedures = Vec::new();
        for (function, process) in project.inner() {
            let provided = project.view.functions[function].provided.iter().enumerate();
            for (at, interface) in provided.filter(|it| it.1.is_synchronous()) {
                procedures.push(self.service(process, interface).map(|body| ((function, at), body)));
            }
        }
        all(procedures).map(|it| it.into_iter().collect())
    }

    fn service(&mut self, process: ProcessId, interface: &Interface) -> Option<BodyId> {
        let (name, wanted) = (&interface.name, interface.parameters.len());
        let owner = self.model.processes[process].name.clone();
        let (span, message) = match self.served_procedure(self.network.processes[process.index()], name)? {
            Some(body) => match &self.model.processes[process].bodies[body] {
                it if it.parameters.len() == wanted && it.result.is_none() => return Some(body),
                it => (
                    self.span_at(it.start.place),
                    format!("`{name}` does not have the parameters of its interface"),
                ),
            },
            None => (
                self.span_at(self.model.processes[process].place),
                format!("`{owner}` has no procedure `{name}`"),
            ),
        };
        self.fail_with(
            Diagnostic::new(taste::BAD_FUNCTION, span, message).with_label(name.span, "the interface"),
        )
    }

    pub(super) fn join_calls(&mut self, project: &Project, procedures: Procedures) -> Option<()> {
        let (view, mut services) = (project.view, Services::new());
        for (&(function, at), &procedure) in &procedures {
            let (process, interface) = (project.processes[function]?, &view.functions[function].provided[at]);
            let (signal, mut sequels) = (self.signal_in(process, &interface.name)?, Vec::new());
            for (id, state) in
                self.model.processes[process].bodies[BodyId::MAIN].states.iter_mut().enumerate()
            {
                let named = state.inputs.extract_if(.., |it| it.signal == signal);
                sequels.extend(named.filter(|it| !it.asterisk).map(|it| (StateId::new(id), it)));
                state.saves.retain(|it| *it != signal);
            }
            services.insert((function, at), Service { process, interface, procedure, sequels });
        }
        // The transitions that follow a call are copied, and may hold the calls of these.
        for (function, process) in project.inner() {
            let required = 0..view.functions[function].required.len();
            all(required.map(|at| self.require_call(project, &services, (function, at), process)))?;
        }
        for process in services.values().map(|it| it.process).collect::<BTreeSet<_>>() {
            let states = self.model.processes[process].main().states.iter();
            let idle =
                states.filter(|it| it.triggers().next().is_none()).map(|it| (process, it.name.clone()));
            self.model.runtime.end_states.extend(idle.collect::<Vec<_>>());
        }
        for (&to, service) in &services {
            let callers: Vec<_> =
                view.sources(to).map(|it| it.0).filter(|it| project.processes[*it].is_none()).collect();
            if !callers.is_empty() {
                let signal = self.serve_environment(project, service, &callers)?;
                self.note_outer_call(project, to, signal);
            }
        }
        self.confirm_services()
    }

    /// A call must return to its caller, and can start no instance.
    fn confirm_services(&mut self) -> Option<()> {
        let bodies: Vec<_> = self.model.bodies().zip(self.model.serving().concat()).collect();
        let mut nodes = bodies.iter().filter(|it| it.1).flat_map(|it| &it.0.nodes);
        match nodes.find(|it| matches!(it.action, Action::Stop | Action::Create { .. })).map(|it| it.place) {
            Some(place) => self.refuse(self.span_at(place), "STOP or CREATE in a synchronous call"),
            None => Some(()),
        }
    }

    fn parameter_sorts(&self, process: ProcessId, body: BodyId) -> Vec<SortId> {
        let body = &self.model.processes[process].bodies[body];
        body.parameters.iter().map(|it| body.variables[*it].sort).collect()
    }

    /// Writes the body of the procedure that stands for a required interface, if the process calls it.
    fn require_call(
        &mut self,
        project: &Project,
        services: &Services,
        from: (usize, usize),
        process: ProcessId,
    ) -> Option<()> {
        let (function, interface) =
            (&project.view.functions[from.0], &project.view.functions[from.0].required[from.1]);
        let place = self.place(interface.name.span.after());
        let Some((body, stub)) = BodyId::each(&self.model.processes[process].bodies)
            .find(|(_, it)| it.start.place == place && it.name == interface.name.text())
        else {
            return Some(());
        };
        let parameter = |id: &if_ir::VarId| Expr::variable(stub.variables[*id].sort, Var::Local(*id));
        let (values, at): (Vec<_>, _) =
            (stub.parameters.iter().map(parameter).collect(), At { process, body, place });
        let mut next = at.node(&mut self.model, Action::Return(None));
        for to in project.view.targets(from).collect::<Vec<_>>().into_iter().rev() {
            next = match services.get(&to) {
                Some(service) => self.call_service(project, (at, from), (service, &values), next)?,
                None => {
                    let outputs = values.iter().zip(&interface.parameters).rev().filter(|it| it.1.is_output);
                    outputs.into_iter().try_fold(next, |next, (value, parameter)| {
                        let name = View::subtype_name(&function.name, &interface.name, &parameter.name);
                        self.any_result(at, value, &name, next)
                    })?
                }
            };
        }
        at.start_at(&mut self.model, next);
        Some(())
    }

    /// What the environment gives back: a value of the subtype with this name, or else any.
    fn any_result(&mut self, at: At, holder: &Expr, subtype: &str, next: NodeId) -> Option<NodeId> {
        let var = variable_of(holder)?;
        let Some(values) = self.subtype_values(subtype, holder.sort)? else {
            return Some(at.assign(&mut self.model, var, Expr::leaf(holder.sort, ExprKind::Any), next));
        };
        let entries = values
            .into_iter()
            .map(|it| at.assign(&mut self.model, var, Expr::constant(holder.sort, it), next))
            .collect();
        Some(at.any_of(&mut self.model, entries, next))
    }

    fn call_service(
        &mut self,
        project: &Project,
        (at, from): (At, (usize, usize)),
        (service, values): (&Service, &[Expr]),
        next: NodeId,
    ) -> Option<NodeId> {
        let entry = self.entrance(project, service, from)?;
        let sorts = self.parameter_sorts(entry.process, entry.body);
        let (arguments, holders) = (self.converted(at, values, &sorts)?, at.holders(&mut self.model, &sorts));
        let (mut results, mut next) = (vec![None; values.len()], next);
        for (position, _) in service.interface.parameters.iter().enumerate().filter(|it| it.1.is_output) {
            let result = self.converted(at, &holders[position..=position], &[values[position].sort])?;
            next = at.fill(&mut self.model, &values[position..=position], &result, next);
            results[position] = variable_of(&holders[position]);
        }
        let (process, procedure) = (entry.process, entry.body);
        let kind = if service.interface.kind == Kind::Protected {
            Invocation::Protected
        } else {
            Invocation::Unprotected
        };
        Some(at.node(&mut self.model, Action::Invoke { process, procedure, arguments, results, kind, next }))
    }

    /// The procedure by which `caller` enters a function: it runs the user's, and then the input that follows that.
    fn entrance(
        &mut self,
        project: &Project,
        service: &Service,
        from @ (caller, _): (usize, usize),
    ) -> Option<At> {
        let Service { process, interface, procedure, sequels } = service;
        let (sorts, place) = (self.parameter_sorts(*process, *procedure), self.place(interface.name.span));
        let (at, values) = At { place, ..At::main(&self.model, *process) }.procedure(
            &mut self.model,
            interface.name.text(),
            &sorts,
        );
        let exit = at.node(&mut self.model, Action::Return(None));
        let main = self.model.processes[*process].main().clone();
        let (mut copier, mut cases) = (Copier::new(at, exit), Vec::new());
        for (state, input) in sequels {
            let copy = match copier.copy(&mut self.model, &main, input.transition.entry) {
                Ok(entry) => if_ir::Transition { entry, ..input.transition },
                Err(place) => return self.refuse(self.span_at(place), "STOP in a synchronous call"),
            };
            // A choice of one branch keeps the transition's part.
            let mut entry = at.node(
                &mut self.model,
                Action::Decide { question: truth(true), answers: Vec::new(), otherwise: Some(copy) },
            );
            if let Some(condition) = &input.condition {
                entry = at.when(&mut self.model, condition.clone(), entry, exit);
            }
            cases.push((number(state.0.into()), entry));
        }
        let mut next = exit;
        if !cases.is_empty() {
            let state = Expr::variable(SortId::INTEGER, Var::Process(self.state_variable(*process)));
            self.links.moved.insert(*process);
            next = at.switch(&mut self.model, state, cases, exit);
        }
        next = at.call(&mut self.model, *procedure, &values, next);
        let inputs = values.iter().zip(&interface.parameters).filter(|it| !it.1.is_output);
        next = self.announce(at, from, &inputs.map(|it| it.0.clone()).collect::<Vec<_>>(), next)?;
        if let Some(sender) = self.sender_variable(*process) {
            let identity = self.identity(&project.party(caller))?;
            next = at.assign(&mut self.model, sender, identity, next);
        }
        at.start_at(&mut self.model, next);
        Some(at)
    }

    /// A call from outside is a signal that every state takes.
    fn serve_environment(
        &mut self,
        project: &Project,
        service: &Service,
        callers: &[usize],
    ) -> Option<SignalId> {
        let Service { process, interface, procedure, sequels } = service;
        let signal = self.signal_in(*process, &call_signal(&interface.name))?;
        self.model.signals[signal].name = interface.name.to_string();
        self.open_to_environment(*process, signal);
        let main = At { place: self.place(interface.name.span), ..At::main(&self.model, *process) };
        let (carried, sorts) = (self.model_signal_sorts(signal), self.parameter_sorts(*process, *procedure));
        let (taken, holders) =
            (main.holders(&mut self.model, &carried), main.holders(&mut self.model, &sorts));
        let (mut inputs, mut values) = (taken.iter(), Vec::new());
        for (parameter, &sort) in interface.parameters.iter().zip(&sorts) {
            let zero = Expr::constant(sort, self.first_value(sort)?);
            values.push(if parameter.is_output { zero } else { inputs.next()?.clone() });
        }
        let values = self.converted(main, &values, &sorts)?;
        let sender = self.sender_variable(*process);
        let identities = all(callers.iter().map(|it| self.identity(&project.party(*it))))?;
        for state in (0..self.model.processes[*process].main().states.len()).map(StateId::new) {
            let model = &mut self.model;
            let mut next = main.node(model, Action::NextState(state));
            let mut part = None;
            if let Some((_, Input { condition, transition, .. })) = sequels.iter().find(|it| it.0 == state) {
                next = condition
                    .clone()
                    .map_or(transition.entry, |it| main.when(model, it, transition.entry, next));
                part = transition.part;
            }
            next = main.call(model, *procedure, &holders, next);
            next = main.fill(model, &holders, &values, next);
            let notes = sender.iter().flat_map(|var| identities.iter().map(|it| (*var, it.clone())));
            let entries = notes.map(|(var, identity)| main.assign(model, var, identity, next)).collect();
            let transition = if_ir::Transition { part, ..main.branch(main.any_of(model, entries, next)) };
            main.body(model).states[state].inputs.push(Input::plain(
                signal,
                taken.iter().map(variable_of).collect(),
                transition,
            ));
        }
        Some(signal)
    }
}
