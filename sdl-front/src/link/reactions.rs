//! The procedures by which an observer takes one transition, and what becomes of its outputs.

use if_ir::{Action, BodyId, Continuous, Expr, NodeId, SignalId, SortId, State};

use super::observers::{Observer, SeenAs};
use super::{Linker, PathId};
use crate::ir::edit::{Copier, Site, prune};
use crate::ir::paths::{Endpoint, SignalPath};
use crate::ir::{int, truth, variable_of};
use crate::lower::all;
use crate::opengeode::observer::EventKind;

/// One event as one observer sees it. Without subscriptions, the observer looks at the state of the system.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ObservedEvent {
    /// A position in [`Linker::observers`].
    pub(super) observer: usize,
    /// The positions of the observer's subscriptions that name it.
    pub(super) subscriptions: Vec<usize>,
    pub(super) signal: Option<SignalId>,
    /// The path of an output that the observer may change or drop.
    pub(super) intercepted: Option<PathId>,
    pub(super) monitored: Option<MonitoredEvent>,
}

/// What a monitor of `Observable_Event` shows of an event.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MonitoredEvent {
    pub(super) kind: EventKind,
    pub(super) path: PathId,
    pub(super) receiver: Endpoint,
}

/// An output on its way through the observers.
#[derive(Clone, Copy)]
pub(super) struct Message<'m> {
    pub(super) path: PathId,
    /// Its values, and then its address if it has one.
    pub(super) values: &'m [Expr],
}

/// A reaction while it is written.
struct Reaction<'r> {
    site: Site,
    observer: &'r Observer,
    seen_as: Vec<&'r SeenAs>,
    /// The values of the signal.
    values: &'r [Expr],
    copier: Copier,
}

impl Reaction<'_> {
    /// A condition in which each event is replaced by whether it is the present one.
    fn specialise(&self, condition: &Expr) -> Expr {
        let mut condition = condition.clone();
        condition.rewrite(&mut |part| {
            let is_flag =
                |it: &SeenAs| matches!(it, SeenAs::Condition(var, _) if variable_of(part) == Some(*var));
            if self.observer.subscriptions.iter().any(|it| is_flag(&it.seen_as)) {
                *part = truth(self.seen_as.iter().any(|it| is_flag(it)));
            }
        });
        condition
    }
}

impl Linker<'_, '_> {
    /// The sorts of a [`Message`] on this path.
    pub(super) fn message_sorts(&self, path: PathId) -> Vec<SortId> {
        let mut sorts = self.signal_sorts(self.paths[path].signal);
        if self.paths[path].is_addressed {
            sorts.push(SortId::PID);
        }
        sorts
    }

    /// The procedure that takes the signal's values, or the whole [`Message`] of an intercepted output.
    pub(super) fn reaction(&mut self, event: &ObservedEvent) -> Option<Site> {
        let main = Site::main(self.model, self.observers[event.observer].process);
        if let Some(&body) = self.reactions.get(event) {
            return Some(Site { body, ..main });
        }
        let observer = &self.observers[event.observer].clone();
        let subscriptions = || event.subscriptions.iter().map(|it| &observer.subscriptions[*it]);
        let carried = event.signal.map(|it| self.signal_sorts(it)).unwrap_or_default();
        let sorts = event.intercepted.map_or(carried.clone(), |path| self.message_sorts(path));
        let place = subscriptions().next().map_or(main.place, |it| self.lowering.place(it.span));
        let (site, parameters, mut end) = Site { place, ..main }.procedure(self.model, "", &sorts);
        self.reactions.insert(event.clone(), site.body);
        let intercepted = event.intercepted.map(|path| Message { path, values: &parameters });
        let (values, seen_as) =
            (&parameters[..carried.len()], Vec::from_iter(subscriptions().map(|it| &it.seen_as)));
        let monitor =
            seen_as.iter().find_map(|it| if let SeenAs::Monitor(it) = it { Some(it) } else { None });
        if let Some(monitor) = monitor {
            let no_event = Expr::constant(monitor.sort, self.model.sorts.zero(monitor.sort));
            end = site.assign(self.model, variable_of(monitor)?, no_event, end);
        }
        // An event that the observer has no transition for goes on as it is.
        let ignored = site.node(self.model, Action::Join(end));
        let mut reaction = Reaction { site, observer, seen_as, values, copier: Copier::new(site, end) };
        let mut cases = Vec::new();
        for (position, state) in (0..).zip(&observer.states) {
            let entry = self.react_in(&mut reaction, state, ignored)?;
            if entry != ignored {
                cases.push((int(position), entry));
            }
        }
        for node in (0..site.body(self.model).nodes.len()).map(NodeId::new) {
            let site = Site { place: site.body(self.model).nodes[node].place, ..site };
            match *site.action(self.model, node) {
                Action::Enter { state, next } => {
                    let next = self.on_entering(observer, site, state, next);
                    site.body(self.model).nodes[node].action = Action::Enter { state, next };
                }
                Action::Output { .. } => self.forward(event.observer, site, node, intercepted)?,
                _ => {}
            }
        }
        if let Some(message) = intercepted {
            let onward = self.deliver(site, message, event.observer + 1, end)?;
            site.divert(self.model, ignored, onward);
        }
        let entry = self.by_state(site, cases, ignored);
        let mut entry = self.refresh_timers(site, entry);
        if let Some((monitor, event)) = monitor.zip(event.monitored.as_ref()) {
            let value = self.event_value(site, monitor.sort, event, values)?;
            entry = site.assign(self.model, variable_of(monitor)?, value, entry);
        }
        site.start_at(self.model, entry);
        Some(site)
    }

    /// An input comes first, a named one before `*`, and then the conditions by their priorities.
    fn react_in(&mut self, reaction: &mut Reaction, state: &State, mut next: NodeId) -> Option<NodeId> {
        let (site, is_event) = (reaction.site, !reaction.seen_as.is_empty());
        let mut ranked: Vec<&Continuous> = state.continuous.iter().collect();
        ranked.retain(|it| reaction.observer.is_about_event(&it.condition) == is_event);
        ranked.sort_by_key(|it| (it.priority.is_none(), it.priority));
        for equals in ranked.chunk_by(|a, b| a.priority == b.priority).rev() {
            let mut cases = Vec::new();
            for Continuous { condition, transition, .. } in equals {
                let mut entry = self.copy_transition(reaction, transition.entry)?;
                for seen_as in &reaction.seen_as {
                    if let SeenAs::Condition(flag, Some(variable)) = seen_as
                        && variable_of(condition) == Some(*flag)
                    {
                        entry = self.pass_values(reaction, &[Some(variable.clone())], entry)?;
                    }
                }
                let condition = reaction.specialise(condition);
                if condition != truth(false) {
                    cases.push((condition, entry));
                }
            }
            let place = equals[0].transition.place;
            next = Site { place, ..site }.switch(self.model, truth(true), cases, next);
        }
        let input = |it: &&SeenAs| if let SeenAs::Input(signal) = it { state.input(*signal) } else { None };
        let mut inputs: Vec<_> = reaction.seen_as.iter().filter_map(input).collect();
        inputs.sort_by_key(|it| it.asterisk);
        for input in inputs.into_iter().rev() {
            let process = &self.model.processes[site.process];
            let read = |var| Expr::variable(process.variable(BodyId::MAIN, var).sort, var);
            let variables: Vec<_> = input.variables.iter().map(|it| it.map(read)).collect();
            let entry = self.copy_transition(reaction, input.transition.entry)?;
            let entry = self.pass_values(reaction, &variables, entry)?;
            next = match &input.condition {
                Some(condition) => site.when(self.model, reaction.specialise(condition), entry, next),
                None => entry,
            };
        }
        Some(next)
    }

    fn copy_transition(&mut self, reaction: &mut Reaction, entry: NodeId) -> Option<NodeId> {
        let copy = reaction.copier.copy(self.model, &reaction.observer.main, entry);
        copy.map_or_else(|place| self.bad_observer(place, "an observer cannot stop"), Some)
    }

    /// Gives the signal's values to the observer's variables.
    fn pass_values(
        &mut self,
        reaction: &Reaction,
        variables: &[Option<Expr>],
        mut next: NodeId,
    ) -> Option<NodeId> {
        let site = reaction.site;
        for (position, variable) in variables.iter().enumerate().rev() {
            let Some(variable) = variable else { continue };
            let Some(value) = reaction.values.get(position..=position) else {
                return self
                    .bad_observer(site.place, "this event carries fewer values than the observer takes");
            };
            let value = self.convert(site, value, &[variable.sort])?.pop()?;
            next = site.assign(self.model, variable_of(variable)?, value, next);
        }
        Some(next)
    }

    /// Turns an output of an observer into the system's. `taken` is the output that it reacts to, if that is intercepted.
    fn forward(&mut self, observer: usize, site: Site, node: NodeId, taken: Option<Message>) -> Option<()> {
        let Action::Output { signal, mut arguments, next, .. } = site.action(self.model, node).clone() else {
            return Some(());
        };
        let name = self.model.signals[signal].name.clone();
        let mut renamed = self.observers[observer].subscriptions.iter().filter(|it| it.renames_output());
        let Some(paths) = renamed.find(|it| it.seen_as == SeenAs::Input(signal)).map(|it| &it.paths) else {
            let message = format!("`{name}` does not rename an output, so it cannot be sent");
            return self.bad_observer(site.place, message);
        };
        // Among several paths, it takes that of the intercepted output, or else one between the same ends.
        let ends = |path: PathId| (&self.paths[path].from, &self.paths[path].to);
        let alike = taken.and_then(|taken| {
            let same = paths.iter().find(|it| **it == taken.path);
            same.or_else(|| paths.iter().find(|it| ends(**it) == ends(taken.path)))
        });
        let Some(&path) = alike.or(paths.first().filter(|_| paths.len() == 1)) else {
            let message =
                format!("`{name}` stands for several ways, and nothing here tells which; say FROM and TO");
            return self.bad_observer(site.place, message);
        };
        // What the observer does not name stays as it was.
        if let Some(taken) = taken.filter(|it| it.path == path) {
            arguments.extend(taken.values.iter().skip(arguments.len()).cloned());
        }
        let sorts = self.message_sorts(path);
        if arguments.len() != sorts.len() {
            let message = format!("`{name}` lacks a value or the address of the output that it renames");
            return self.bad_observer(site.place, message);
        }
        let (values, temporaries) =
            (self.convert(site, &arguments, &sorts)?, site.temporaries(self.model, &sorts));
        let SignalPath { from, .. } = &self.paths[path];
        let entry = match *from {
            Endpoint::Process(process) if taken.is_none_or(|it| self.paths[it.path].from != *from) => {
                let sender = self.sending_procedure(Site { process, ..site }, path, observer + 1)?;
                site.invoke(self.model, sender, temporaries.clone(), next)
            }
            _ => {
                if !self.paths[path].is_from_process() {
                    self.open_to_observers(path, self.lowering.span_at(site.place))?;
                }
                self.deliver(site, Message { path, values: &temporaries }, observer + 1, next)?
            }
        };
        let entry = site.assign_all(self.model, &temporaries, &values, entry);
        site.divert(self.model, node, entry);
        Some(())
    }

    /// A procedure by which a process sends what an observer has made up, past the observers from `first` on.
    fn sending_procedure(&mut self, owner: Site, path: PathId, first: usize) -> Option<Site> {
        if !self.lowering.is_single(self.model, owner.process) {
            return self.refuse_at(owner.place, "sending in the name of a process with several instances");
        }
        self.model.processes[owner.process].maximum = Some(1);
        let sorts = self.message_sorts(path);
        let (site, values, exit) = owner.procedure(self.model, "", &sorts);
        let entry = self.deliver(site, Message { path, values: &values }, first, exit)?;
        site.start_at(self.model, entry);
        Some(site)
    }

    /// Finishes what is left of an observer's own text: its start, and the procedures among its first `bodies`.
    pub(super) fn finish_observer(&mut self, position: usize, bodies: usize) -> Option<()> {
        let observer = self.observers[position].clone();
        let main = Site::main(self.model, observer.process);
        prune(main.body(self.model));
        for (site, node) in Site::nodes(self.model, main.process, |it| matches!(it, Action::NextState(_))) {
            let Action::NextState(state) = *site.action(self.model, node) else { continue };
            let next = site.duplicate(self.model, node);
            let entry = self.on_entering(&observer, site, state, next);
            site.divert(self.model, node, entry);
        }
        if !self.monitors(main.process).timers.is_empty() {
            let start = main.body(self.model).start.entry;
            let entry = self.refresh_timers(main, start);
            main.start_at(self.model, entry);
        }
        let outputs =
            Site::outputs(self.model, main.process).into_iter().filter(|(it, _)| it.body.index() < bodies);
        all(outputs.map(|(site, node)| self.forward(position, site, node, None))).map(drop)
    }
}
