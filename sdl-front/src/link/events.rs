//! Where the processes invoke the observers: before an output, and after a transition.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use common::Span;
use if_ir::{
    Action, BodyId, Expr, Input, Invocation, NodeId, ProcessId, Receiver, SignalId, SignalKind, SortId,
    StateId, Value, Var,
};

use super::observers::SeenAs;
use super::project::set_timer;
use super::reactions::{Message, MonitoredEvent, ObservedEvent};
use super::{Linker, PathId};
use crate::ir::edit::{Discards, Site, receptions};
use crate::ir::paths::{Endpoint, SignalPath, signals_into};
use crate::ir::{branch, int, variable_of};
use crate::lower::all;
use crate::opengeode::observer::EventKind;

// A hidden variable of each process says what it has to tell the observers when its transition ends.
const NOTHING: i64 = 0;
/// Only that the state of the system has changed.
const STATE_CHANGE: i64 = 1;
/// The first [`Pending`] event as well. The others follow.
const FIRST_EVENT: i64 = 2;

/// An input or a discard, which observers see only after its transition.
struct Pending {
    events: Vec<ObservedEvent>,
    /// The variables that keep the signal's values until then.
    values: Vec<Expr>,
}

/// What observers see when a signal that came over one path is taken from the port.
#[derive(PartialEq)]
struct ReceptionEvents {
    /// Its output, if no process has shown that: it is from the environment or a timer.
    sent: Vec<ObservedEvent>,
    consumed: Vec<ObservedEvent>,
    discarded: Vec<ObservedEvent>,
}

impl ReceptionEvents {
    fn all(&self) -> impl Iterator<Item = &ObservedEvent> {
        self.sent.iter().chain(&self.consumed).chain(&self.discarded)
    }
}

impl Linker<'_, '_> {
    pub(super) fn attach_observers(&mut self) -> Option<()> {
        let observers = self.model.runtime.observers.clone();
        if observers.is_empty() {
            return Some(());
        }
        let processes = (0..self.model.processes.len()).map(ProcessId::new);
        let processes: Vec<_> = processes.filter(|it| !observers.contains(it)).collect();
        // These two are noted before anything is added.
        let own_bodies: Vec<_> = observers.iter().map(|it| self.model.processes[*it].bodies.len()).collect();
        let outputs: Vec<_> = processes.iter().flat_map(|it| Site::outputs(self.model, *it)).collect();
        for (at, &observer) in observers.iter().enumerate() {
            self.write_through(observer);
            self.observers[at].main = self.model.processes[observer].main().clone().into();
        }
        let mut relayed = BTreeSet::new();
        for &process in &processes {
            for signal in signals_into(&self.paths, process) {
                if self.relay(process, signal)? {
                    relayed.insert(signal);
                }
            }
        }
        all(outputs.into_iter().map(|(site, node)| self.observe_output(site, node)))?;
        let readers: Vec<_> = (0..observers.len()).filter(|it| self.observers[*it].reads_state()).collect();
        let inspect = |observer| self.reaction(&ObservedEvent { observer, ..ObservedEvent::default() });
        let inspections = all(readers.into_iter().map(inspect))?;
        for &process in &processes {
            let (to_tell, mut pending) = (self.add_to_tell_variable(process), Vec::new());
            for signal in signals_into(&self.paths, process) {
                let events = self.reception_events(process, signal, &relayed)?;
                if events.values().any(|it| it.all().next().is_some()) {
                    self.check_senders_differ(&events)?;
                    self.observe_receptions(process, signal, &events, to_tell, &mut pending)?;
                }
            }
            self.add_epilogue(process, to_tell, pending, &inspections)?;
        }
        all(own_bodies.into_iter().enumerate().map(|(at, bodies)| self.finish_observer(at, bodies)))?;
        // If an observer starts last, the first inspection follows its start.
        if let Some(&last) = self.model.runtime.start_order.last()
            && observers.contains(&last)
            && self.is_taste_project()
        {
            self.lowering.notes().moved.insert(last);
            let to_tell = self.add_to_tell_variable(last);
            self.add_epilogue(last, to_tell, Vec::new(), &inspections)?;
        }
        Some(())
    }

    /// How each observer from `first` on sees an event. Without a `receiver`, that may be any of the path's.
    fn observed_events(
        &mut self,
        kind: EventKind,
        path: PathId,
        receiver: Option<&Endpoint>,
        first: usize,
    ) -> Option<Vec<ObservedEvent>> {
        let receivers = receiver.map_or(&self.paths[path].to[..], std::slice::from_ref);
        let mut events = Vec::new();
        for (position, observer) in self.observers.iter().enumerate().skip(first) {
            let signal = Some(self.paths[path].signal);
            let mut event = ObservedEvent { observer: position, signal, ..ObservedEvent::default() };
            for (at, subscription) in observer.subscriptions.iter().enumerate() {
                let named =
                    subscription.to.as_ref().map(|to| receivers.iter().filter(|it| to.contains(it)).count());
                if subscription.kind != kind
                    || named == Some(0)
                    || subscription.paths.binary_search(&path).is_err()
                {
                    continue;
                }
                if named.is_some_and(|count| count < receivers.len()) {
                    let construct = "TO for an output that may go to other processes as well";
                    return self.lowering.refuse(subscription.span, construct);
                }
                event.subscriptions.push(at);
                if observer.intercepts && subscription.renames_output() {
                    event.intercepted = Some(path);
                }
                if matches!(subscription.seen_as, SeenAs::Monitor(_)) {
                    event.monitored =
                        receivers.first().map(|it| MonitoredEvent { kind, path, receiver: it.clone() });
                }
            }
            if !event.subscriptions.is_empty() {
                events.push(event);
            }
        }
        Some(events)
    }

    /// The first declaration that names an event.
    fn declaration_of(&self, event: &ObservedEvent) -> Span {
        self.observers[event.observer].subscriptions[event.subscriptions[0]].span
    }

    /// Invokes the reaction to each of `events`.
    fn notify(
        &mut self,
        site: Site,
        events: &[ObservedEvent],
        values: &[Expr],
        next: NodeId,
    ) -> Option<NodeId> {
        events.iter().rev().try_fold(next, |next, event| {
            let reaction = self.reaction(event)?;
            let count = reaction.body(self.model).parameters.len();
            Some(site.invoke(self.model, reaction, values[..count].to_vec(), next))
        })
    }

    /// Sends a message past the observers from `first` on. If one intercepts it, the rest is up to that one.
    pub(super) fn deliver(
        &mut self,
        site: Site,
        message: Message,
        first: usize,
        next: NodeId,
    ) -> Option<NodeId> {
        let Message { path, values } = message;
        let events = self.observed_events(EventKind::Output, path, None, first)?;
        if let Some(last) = events.iter().position(|it| it.intercepted.is_some()) {
            return self.notify(site, &events[..=last], values, next);
        }
        let SignalPath { signal, routes, is_addressed, .. } = self.paths[path].clone();
        let inputs = self.environment_inputs(path)?;
        let next = self.notify(site, &inputs, values, next)?;
        let mut arguments = values.to_vec();
        let to = if is_addressed { arguments.pop() } else { None };
        let output = site.node(self.model, Action::Output { signal, arguments, to, routes, next });
        self.notify(site, &events, values, output)
    }

    /// The environment takes a signal as soon as it is sent.
    fn environment_inputs(&mut self, path: PathId) -> Option<Vec<ObservedEvent>> {
        let to = self.paths[path].to.clone();
        let Some(outside) = to.iter().find(|it| matches!(it, Endpoint::Environment(_))) else {
            return Some(Vec::new());
        };
        let events = self.observed_events(EventKind::Input, path, Some(outside), 0)?;
        if let Some(first) = events.first()
            && to.len() > 1
        {
            let construct = "without TO, an input of a signal that may go to the environment or to a process";
            return self.lowering.refuse(self.declaration_of(first), construct);
        }
        Some(events)
    }

    fn observe_output(&mut self, site: Site, node: NodeId) -> Option<()> {
        let Action::Output { signal, mut arguments, to, routes, next } =
            site.action(self.model, node).clone()
        else {
            return Some(());
        };
        let is_its_path = |it: &SignalPath| {
            it.from == Endpoint::Process(site.process)
                && (it.signal, it.is_addressed, &it.routes) == (signal, to.is_some(), &routes)
        };
        let Some(path) = self.paths.iter().position(is_its_path) else { return Some(()) };
        if self.observed_events(EventKind::Output, path, None, 0)?.is_empty()
            && self.environment_inputs(path)?.is_empty()
        {
            return Some(());
        }
        arguments.extend(to);
        let sorts = self.message_sorts(path);
        let temporaries = site.temporaries(self.model, &sorts);
        let entry = self.deliver(site, Message { path, values: &temporaries }, 0, next)?;
        let entry = site.assign_all(self.model, &temporaries, &arguments, entry);
        site.divert(self.model, node, entry);
        Some(())
    }

    /// Lets the outputs of observers take the path of a signal from the environment, or of a timer.
    pub(super) fn open_to_observers(&mut self, path: PathId, span: Span) -> Option<()> {
        if !self.is_taste_project() {
            let construct = "outside a TASTE project, changing what the environment or a timer sends";
            return self.lowering.refuse(span, construct);
        }
        let SignalPath { to, signal, routes, .. } = &self.paths[path];
        if let Endpoint::Process(receiver) = to[0]
            && routes.is_empty()
        {
            self.model.signals[*signal].kind = SignalKind::Declared;
            self.paths[path].routes = vec![self.direct_route(Receiver::Process(receiver))];
        }
        Some(())
    }

    /// If an observer may change or make up what the environment or a timer sends, that comes as another signal, which
    /// the process hands to the observers. Returns whether it does.
    fn relay(&mut self, process: ProcessId, signal: SignalId) -> Option<bool> {
        let mut paths = self.paths_into(process, signal);
        paths.retain(|it| !self.paths[*it].is_from_process());
        let mut subscriptions =
            self.observers.iter().filter(|it| it.intercepts).flat_map(|it| &it.subscriptions);
        let first =
            subscriptions.find(|it| it.renames_output() && paths.iter().any(|path| it.paths.contains(path)));
        let Some(span) = first.map(|it| it.span) else { return Some(false) };
        let raw = self.lowering.copy_signal(self.model, signal)?;
        all(paths.iter().map(|it| self.open_to_observers(*it, span)))?;
        self.replace_source(process, signal, raw);
        let main = Site { process, body: BodyId::MAIN, place: self.lowering.place(span) };
        let sorts = self.signal_sorts(signal);
        let values = &main.temporaries(self.model, &sorts);
        for state in (0..main.body(self.model).states.len()).map(StateId::new) {
            let stay = main.node(self.model, Action::NextState(state));
            let entries =
                all(paths.iter().map(|&path| self.deliver(main, Message { path, values }, 0, stay)))?;
            let mut entry = main.any_of(self.model, entries, stay);
            if let Some(&period) = self.periods.get(&signal) {
                entry = main.node(self.model, set_timer(raw, period, entry));
            }
            let state = &mut main.body(self.model).states[state];
            let input =
                Input::plain(raw, values.iter().map(variable_of).collect(), branch(main.place, entry));
            state.inputs.push(Input { discard: !state.expects(signal), ..input });
        }
        Some(true)
    }

    /// Makes the environment, or a timer, send `raw` in place of `signal`.
    fn replace_source(&mut self, process: ProcessId, signal: SignalId, raw: SignalId) {
        let replaced = |it: SignalId| if it == signal { raw } else { it };
        let process = &mut self.model.processes[process];
        process.from_environment.iter_mut().for_each(|it| *it = replaced(*it));
        for node in process.bodies.iter_mut().flat_map(|it| &mut it.nodes) {
            if let Action::Set { timer, .. } | Action::Reset { timer, .. } = &mut node.action {
                *timer = replaced(*timer);
            }
        }
        for monitors in self.lowering.notes().monitors.values_mut() {
            let timers =
                monitors.timers.iter().map(|(&(owner, timer), &var)| ((owner, replaced(timer)), var));
            monitors.timers = timers.collect();
        }
        if let Some(arguments) = self.linked.offered.remove(&signal) {
            self.linked.offered.insert(raw, arguments);
        }
        let size = self.model.runtime.queue_size(signal);
        if let Some((sizes, size)) = self.model.runtime.interfaces.as_mut().zip(size) {
            sizes.insert(raw, size);
        }
    }

    fn add_to_tell_variable(&mut self, process: ProcessId) -> Var {
        // The observers of a TASTE project first look at it when all functions have started.
        let is_early = self.is_taste_project() && self.model.runtime.start_order.last() != Some(&process);
        let first = Value::Int(if is_early { NOTHING } else { STATE_CHANGE });
        Site::main(self.model, process).variable(self.model, "to be told", SortId::INTEGER, first)
    }

    fn reception_events(
        &mut self,
        process: ProcessId,
        signal: SignalId,
        relayed: &BTreeSet<SignalId>,
    ) -> Option<BTreeMap<PathId, ReceptionEvents>> {
        let (own, mut events) = (Endpoint::Process(process), BTreeMap::new());
        for path in self.paths_into(process, signal) {
            let is_shown = self.paths[path].is_from_process() || relayed.contains(&signal);
            let sent =
                if is_shown { Vec::new() } else { self.observed_events(EventKind::Output, path, None, 0)? };
            let consumed = self.observed_events(EventKind::Input, path, Some(&own), 0)?;
            let mut discarded = self.observed_events(EventKind::Unhandled, path, Some(&own), 0)?;
            // To TASTE's observers a discard is an input too.
            if self.is_taste_project() {
                discarded.extend_from_slice(&consumed);
            }
            events.insert(path, ReceptionEvents { sent, consumed, discarded });
        }
        Some(events)
    }

    /// Makes each input and discard of `signal` note in `to_tell` which of the `pending` events it is.
    fn observe_receptions(
        &mut self,
        process: ProcessId,
        signal: SignalId,
        events: &BTreeMap<PathId, ReceptionEvents>,
        to_tell: Var,
        pending: &mut Vec<Pending>,
    ) -> Option<()> {
        let sorts = self.signal_sorts(signal);
        let kept = Site::main(self.model, process).temporaries(self.model, &sorts);
        let ignores_discards = events.values().all(|it| it.sent.is_empty() && it.discarded.is_empty());
        let discards = if ignores_discards { Discards::Excluded } else { Discards::Included };
        for reception in receptions(self.model, process, signal, discards) {
            let (site, mut entries, mut cases) = (reception.site, BTreeMap::new(), Vec::new());
            for (path, ReceptionEvents { sent, consumed, discarded }) in events {
                let after = if reception.is_discard { discarded } else { consumed };
                if let Entry::Vacant(entry) = entries.entry((sent, after)) {
                    let mut next = reception.next;
                    if !after.is_empty() {
                        let at = pending.iter().position(|it| it.events == *after).unwrap_or(pending.len());
                        if at == pending.len() {
                            pending.push(Pending { events: after.clone(), values: kept.clone() });
                        }
                        next = site.assign(self.model, to_tell, int(FIRST_EVENT + at as i64), next);
                        next = site.assign_all(self.model, &kept, &reception.values, next);
                    }
                    entry.insert(self.notify(site, sent, &reception.values, next)?);
                }
                cases.push((self.paths[*path].from.clone(), entries[&(sent, after)]));
            }
            let entry = self.by_sender(site, cases, reception.next);
            reception.begin_at(self.model, entry);
        }
        Some(())
    }

    /// A signal tells its sender only by a PId, which no longer shows the set once its slot may be taken again.
    fn check_senders_differ(&mut self, events: &BTreeMap<PathId, ReceptionEvents>) -> Option<()> {
        let may_stop =
            |process| !Site::nodes(self.model, process, |it| matches!(it, Action::Stop)).is_empty();
        let may_vanish = |path: &PathId| match self.paths[*path].from {
            Endpoint::Process(it) => self.model.is_created(it) && may_stop(it),
            _ => false,
        };
        if events.values().all(|it| Some(it) == events.values().next()) || !events.keys().any(may_vanish) {
            return Some(());
        }
        let span = self.declaration_of(events.values().flat_map(ReceptionEvents::all).next()?);
        self.lowering.refuse(span, "telling the senders of a signal apart where one is created and stops")
    }

    /// Makes every transition of a process end by telling the observers of its event, and letting them inspect the state.
    fn add_epilogue(
        &mut self,
        process: ProcessId,
        to_tell: Var,
        pending: Vec<Pending>,
        inspections: &[Site],
    ) -> Option<()> {
        if pending.is_empty() && inspections.is_empty() {
            return Some(());
        }
        let is_end = |it: &Action| matches!(it, Action::NextState(_) | Action::SameState | Action::Stop);
        let (main, ends) = (Site::main(self.model, process), Site::nodes(self.model, process, is_end));
        let (epilogue, _, exit) = main.procedure(self.model, "", &[]);
        let done = epilogue.assign(self.model, to_tell, int(STATE_CHANGE), exit);
        let inspect = inspections.iter().rev().fold(done, |next, it| {
            epilogue.node(self.model, it.invocation(Invocation::Inspection, Vec::new(), Vec::new(), next))
        });
        let mut cases = vec![(int(NOTHING), done)];
        for (number, Pending { events, values }) in (FIRST_EVENT..).zip(pending) {
            let blanks: Vec<_> = values.iter().map(|it| Expr::constant(it.sort, Value::Undefined)).collect();
            let clear = epilogue.assign_all(self.model, &values, &blanks, inspect);
            cases.push((int(number), self.notify(epilogue, &events, &values, clear)?));
        }
        let entry = epilogue.switch(self.model, Expr::variable(SortId::INTEGER, to_tell), cases, inspect);
        epilogue.start_at(self.model, entry);
        // An observer may have changed the state that the transition ends in.
        let moved = self.lowering.notes().moved.contains(&process).then(|| self.next_state_by_variable(main));
        for (site, node) in ends {
            let is_stop = matches!(site.action(self.model, node), Action::Stop);
            let end = site.duplicate(self.model, node);
            let next = moved.filter(|_| site.body == BodyId::MAIN && !is_stop).unwrap_or(end);
            let entry = site.call(self.model, epilogue.body, &[], next);
            site.divert(self.model, node, entry);
        }
        Some(())
    }
}
