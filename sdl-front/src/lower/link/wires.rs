//! The sporadic and cyclic interfaces of a TASTE project, and the order in which its functions start.

use std::collections::BTreeMap;

use common::{Diagnostic, Span};
use if_ir::{
    Action, Expr, ExprKind, NodeId, Op, ProcessId, Receiver, Route, RouteId, SignalId, SignalKind, SortId,
    SortKind, Value, Var, VarId,
};

use super::graft::{At, arrivals};
use super::passages::{Party, Passage};
use crate::ast::{self, Name};
use crate::diagnostic::taste;
use crate::lower::{Lowerer, all};
use crate::taste::view::{Connection, Interface, Kind, View};

/// A view, and the process of each of its functions in SDL.
pub(super) struct Project<'v> {
    pub(super) view: &'v View,
    pub(super) processes: Vec<Option<ProcessId>>,
}

impl Project<'_> {
    pub(super) fn party(&self, function: usize) -> Party {
        self.processes[function].map_or_else(
            || Party::Outside(self.view.functions[function].name.key().to_owned()),
            Party::Process,
        )
    }

    /// The functions in SDL.
    pub(super) fn inner(&self) -> impl Iterator<Item = (usize, ProcessId)> {
        self.processes.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)))
    }
}

impl Lowerer<'_> {
    pub(super) fn join_functions(&mut self, view: &View) -> Option<()> {
        let process =
            |it: &crate::taste::view::Function| Some(self.network.agents[self.agent_of(&it.name)?].process);
        let project = Project {
            view,
            processes: view.functions.iter().map(|it| process(it).filter(|_| it.is_sdl())).collect(),
        };
        for (function, process) in project.inner() {
            // The block around it has the same name.
            self.model.processes[process].path = vec![view.functions[function].name.to_string()];
        }
        for function in view.functions.iter().filter(|it| !it.is_sdl() && !it.is_gui()) {
            let (name, language) = (&function.name, &function.language);
            let description = format!(
                "the function `{name}` is in {language}, so the environment sends and calls in its place"
            );
            self.approximate(name.span, description);
        }
        self.model.runtime.interfaces = Some(BTreeMap::new());
        self.model.runtime.start_order = start_order(&project);
        let served = self.lower_served(&project)?;
        self.declare_announcements(&project);
        all(view.connections.iter().map(|it| self.add_wire(&project, *it)))?;
        all(project.inner().map(|(function, process)| self.wire_outputs(&project, function, process)))?;
        all(project
            .inner()
            .map(|(function, process)| self.provide(&view.functions[function].provided, process)))?;
        self.find_expiries();
        project.inner().for_each(|(_, process)| self.note_senders(process));
        self.join_calls(&project, served)?;
        self.apply_subtypes(&project)
    }

    fn add_wire(&mut self, project: &Project, Connection { from, to }: Connection) -> Option<()> {
        let (required, provided) =
            (&project.view.functions[from.0].required[from.1], &project.view.functions[to.0].provided[to.1]);
        let (signal, receiver) = match (project.processes[from.0], project.processes[to.0]) {
            _ if provided.is_synchronous() => return Some(()),
            (_, Some(process)) => (self.signal_in(process, &provided.name)?, Receiver::Process(process)),
            (Some(process), None) => (self.signal_in(process, &required.name)?, Receiver::Environment),
            (None, None) => return Some(()),
        };
        if let (None, Receiver::Process(process)) = (project.processes[from.0], receiver) {
            self.open_to_environment(process, signal);
        }
        let names = [&required.name, &provided.name];
        self.add_passage([project.party(from.0), project.party(to.0)], names, signal, receiver);
        Some(())
    }

    pub(super) fn open_to_environment(&mut self, process: ProcessId, signal: SignalId) {
        let inputs = &mut self.model.processes[process].from_environment;
        if !inputs.contains(&signal) {
            inputs.push(signal);
        }
    }

    /// Each passage has a route of its own, which tells it from the others.
    fn add_passage(
        &mut self,
        [from, to]: [Party; 2],
        names: [&Name; 2],
        signal: SignalId,
        receiver: Receiver,
    ) {
        let route =
            RouteId::push(&mut self.model.routes, Route { channels: Vec::new(), receivers: vec![receiver] });
        let [sent_as, received_as] = names.map(|it| it.key().to_owned());
        let (to, routes) = (vec![to], vec![route]);
        self.links.passages.push(Passage {
            from,
            to,
            sent_as,
            received_as,
            signal,
            routes,
            is_addressed: false,
        });
    }

    /// What TO names in a TASTE project, which is a function.
    pub(in crate::lower) fn addressed_function(&mut self, to: &ast::Destination) -> Option<Expr> {
        match to {
            ast::Destination::Expr(to) if self.links.plan.observer_at(to.span).is_none() => {
                let sort = self.identity_sort(to.span)?;
                self.read_as(to, sort)
            }
            ast::Destination::Expr(ast::Expr { span, .. }) | ast::Destination::This(span) => {
                self.refuse(*span, "this TO")
            }
        }
    }

    pub(super) fn identity_sort(&mut self, span: Span) -> Option<SortId> {
        let name = crate::asn1::in_package("System_Dataview", Name::new("PID", span));
        let scope = self.system_scope()?;
        self.sort_named(scope, &name).and_then(|it| self.sort(it))
    }

    /// The value of `PID` for a party.
    pub(super) fn identity(&mut self, party: &Party) -> Option<Expr> {
        let sort = self.identity_sort(self.names.library.system)?;
        let name = match party {
            Party::Process(process) => &self.model.processes[*process].name,
            Party::Outside(name) => name,
            Party::Timers => "env",
        };
        let SortKind::Literals(literals) = self.kind(sort) else { return None };
        let position = literals.iter().position(|it| it.eq_ignore_ascii_case(name))?;
        Some(Expr::constant(sort, Value::Int(position as i64)))
    }

    fn wire_outputs(&mut self, project: &Project, function: usize, process: ProcessId) -> Option<()> {
        let outputs = At::nodes(&self.model, process, |it| matches!(it, Action::Output { .. }));
        all(outputs.into_iter().map(|(at, node)| {
            let Action::Output { signal, arguments, to, next, .. } = at.action(&self.model, node).clone()
            else {
                return None;
            };
            let passages = self.passages_of(project, function, at, signal)?;
            let announced = self.announced_output(project.view, function, signal);
            let is_shared = passages.len() > 1 || to.is_some() || announced.is_some();
            let sorts = self.model_signal_sorts(signal);
            let holders = is_shared.then(|| at.holders(&mut self.model, &sorts));
            let values = holders.as_ref().unwrap_or(&arguments);
            let nowhere =
                Action::Output { signal, arguments: values.clone(), to: None, routes: Vec::new(), next };
            let send = |this: &mut Self, passages: &[usize]| match passages {
                [] => Some(at.node(&mut this.model, nowhere.clone())),
                _ => passages.iter().rev().try_fold(next, |next, &it| this.send_along(at, it, values, next)),
            };
            let mut entry = send(self, &passages)?;
            if let Some(to) = to {
                // To `env` is to all.
                let mut cases = vec![(self.identity(&Party::Timers)?, entry)];
                let mut sorted = passages.clone();
                sorted.sort_by_key(|it| self.links.passages[*it].to.clone());
                let groups: Vec<_> = sorted
                    .chunk_by(|a, b| self.links.passages[*a].to == self.links.passages[*b].to)
                    .collect();
                for group in groups {
                    let receiver = self.links.passages[group[0]].to[0].clone();
                    cases.push((self.identity(&receiver)?, send(self, group)?));
                }
                let otherwise = send(self, &[])?;
                entry = at.switch(&mut self.model, to, cases, otherwise);
            }
            if let Some(from) = announced {
                entry = self.announce(at, from, values, entry)?;
            }
            let entry = at.fill(&mut self.model, holders.as_deref().unwrap_or_default(), &arguments, entry);
            at.divert(&mut self.model, node, entry);
            Some(())
        }))
        .map(drop)
    }

    pub(super) fn model_signal_sorts(&self, signal: SignalId) -> Vec<SortId> {
        self.model.signals[signal].parameters.clone()
    }

    /// The passages of an output. A function may also send itself what it provides.
    fn passages_of(
        &mut self,
        project: &Project,
        function: usize,
        at: At,
        signal: SignalId,
    ) -> Option<Vec<usize>> {
        let (function, own) = (&project.view.functions[function], Party::Process(at.process));
        let name = Name::new(&self.model.signals[signal].name, self.span_at(at.place));
        let found = |this: &Self| -> Vec<_> {
            let passages = this.links.passages.iter().enumerate();
            passages.filter(|(_, it)| it.from == own && it.sent_as == name.key()).map(|it| it.0).collect()
        };
        if function.required.iter().all(|it| it.name != name) && found(self).is_empty() {
            if function.provided.iter().all(|it| it.name != name || it.kind != Kind::Sporadic) {
                let message = format!("`{}` has no sporadic interface `{name}`", function.name);
                return self.fail_with(Diagnostic::new(taste::BAD_FUNCTION, name.span, message));
            }
            self.add_passage(
                [own.clone(), own.clone()],
                [&name, &name],
                signal,
                Receiver::Process(at.process),
            );
        }
        Some(found(self))
    }

    fn send_along(&mut self, at: At, passage: usize, values: &[Expr], next: NodeId) -> Option<NodeId> {
        let Passage { signal, routes, .. } = self.links.passages[passage].clone();
        let arguments = self.converted(at, values, &self.model_signal_sorts(signal))?;
        Some(at.node(&mut self.model, Action::Output { signal, arguments, to: None, routes, next }))
    }

    /// `values` as those of other sorts with the same structure.
    pub(super) fn converted(&mut self, at: At, values: &[Expr], sorts: &[SortId]) -> Option<Vec<Expr>> {
        let span = self.span_at(at.place);
        all(values.iter().zip(sorts).map(|(value, sort)| self.convert(value.clone(), *sort, span)))
    }

    /// Gives the queues their sizes, and makes a timer of each cyclic interface that some state has an input for.
    fn provide(&mut self, interfaces: &[Interface], process: ProcessId) -> Option<()> {
        for interface in interfaces.iter().filter(|it| !it.is_synchronous()) {
            let signal = self.signal_in(process, &interface.name)?;
            self.model.runtime.interfaces.as_mut()?.insert(signal, interface.queue_size);
            if interface.kind != Kind::Cyclic
                || self.model.processes[process].states().all(|it| it.input(signal).is_none())
            {
                continue;
            }
            self.model.signals[signal].kind = SignalKind::Timer;
            let place = self.place(interface.name.span);
            let (period, main) =
                (i64::from(interface.period), At { place, ..At::main(&self.model, process) });
            self.links.periods.insert(signal, period);
            let start = self.model.processes[process].main().start.entry;
            let delay = if self.links.plan.delays_first_cycle { period } else { 0 };
            let entry = main.node(&mut self.model, set(signal, i64::from(interface.offset) + delay, start));
            main.start_at(&mut self.model, entry);
            for arrival in arrivals(&mut self.model, process, signal, true) {
                let entry =
                    At { place, ..arrival.at }.node(&mut self.model, set(signal, period, arrival.next));
                arrival.begin_at(&mut self.model, entry);
            }
        }
        Some(())
    }

    /// TASTE's variable `sender`, if the process ever reads it.
    pub(super) fn sender_variable(&mut self, process: ProcessId) -> Option<Var> {
        let sort = self.identity_sort(self.names.library.system)?;
        let definition = &self.model.processes[process];
        let mut variables = VarId::each(&definition.main().variables);
        let (id, _) = variables.find(|(_, it)| it.name.eq_ignore_ascii_case("sender") && it.sort == sort)?;
        let is_it = |it: &Expr| it.kind == ExprKind::Variable(Var::Process(id));
        let is_watched = !self.links.plan.observers.is_empty() || !self.links.plan.stop_conditions.is_empty();
        let is_read =
            definition.bodies.iter().flat_map(|it| it.expressions()).any(|it| it.1.walk().any(is_it));
        (is_read || is_watched && self.is_named_by_properties("sender")).then_some(Var::Process(id))
    }

    fn is_named_by_properties(&self, word: &str) -> bool {
        let plan = &self.links.plan;
        let files = plan
            .observers
            .iter()
            .flat_map(|it| it.files.clone())
            .chain(plan.stop_conditions.iter().map(|it| it.span.file));
        files.into_iter().any(|file| self.sources.file(file).text().to_lowercase().contains(word))
    }

    fn note_senders(&mut self, process: ProcessId) {
        let Some(sender) = self.sender_variable(process) else { return };
        for signal in self.signals_into(process) {
            let parties = self
                .passages_into(process, signal)
                .into_iter()
                .map(|it| self.links.passages[it].from.clone());
            let parties: std::collections::BTreeSet<_> = parties.collect();
            for arrival in arrivals(&mut self.model, process, signal, false) {
                let note = |party: &Party| {
                    let identity = self.identity(party)?;
                    Some((party.clone(), arrival.at.assign(&mut self.model, sender, identity, arrival.next)))
                };
                let cases = parties.iter().filter_map(note).collect();
                let entry = self.by_sender(arrival.at, cases, arrival.next);
                arrival.begin_at(&mut self.model, entry);
            }
        }
    }
}

/// Sets a timer to expire after so many milliseconds.
pub(super) fn set(timer: SignalId, wait: i64, next: NodeId) -> Action {
    let wait = Expr::constant(SortId::DURATION, Value::Real(wait.into()));
    let time = Expr::apply(SortId::TIME, Op::Add, vec![Expr::leaf(SortId::TIME, ExprKind::Now), wait]);
    Action::Set { time, timer, arguments: Vec::new(), next }
}

/// By `startup_priority`, and then by name. Among equals, a function starts before those that call it.
fn start_order(project: &Project) -> Vec<ProcessId> {
    fn visit(view: &View, function: usize, seen: &mut [bool], order: &mut Vec<usize>) {
        if std::mem::replace(&mut seen[function], true) {
            return;
        }
        for it in view.connections.iter().filter(|it| it.from.0 == function) {
            let callee = &view.functions[it.to.0];
            if callee.is_sdl() && callee.provided[it.to.1].is_synchronous() {
                visit(view, it.to.0, seen, order);
            }
        }
        order.push(function);
    }
    let (view, mut order) = (project.view, Vec::new());
    let (mut named, mut seen) =
        (project.inner().map(|it| it.0).collect::<Vec<_>>(), vec![false; view.functions.len()]);
    named.sort_by_key(|it| view.functions[*it].name.key());
    named.into_iter().for_each(|it| visit(view, it, &mut seen, &mut order));
    order.sort_by_key(|it| view.functions[*it].startup_priority);
    order.into_iter().filter_map(|it| project.processes[it]).collect()
}
