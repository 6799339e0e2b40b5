//! Where the processes invoke the observers: before an output, and after a transition.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use common::Span;
use if_ir::{
    Action, BodyId, Expr, ExprKind, Input, Invocation, NodeId, ProcessId, Receiver, Route, RouteId, SignalId,
    SignalKind, SortId, StateId, Value, Var,
};

use super::graft::{At, arrivals, number, variable_of};
use super::observers::Effect;
use super::passages::{Party, Passage};
use super::reactions::Sighting;
use super::wires::set;
use crate::lower::{Lowerer, all};
use crate::opengeode::observer::EventKind;

/// What a process has to tell when its transition ends: nothing, or that the system has changed.
/// A higher number is an event as well.
const NOTHING: i64 = 0;
const CHANGE: i64 = 1;

/// The events that a process tells after a transition, by their number, with the variables that hold their values.
type Pending = Vec<(Vec<Sighting>, Vec<Expr>)>;

impl Lowerer<'_> {
    pub(super) fn attach_observers(&mut self) -> Option<()> {
        let observers = self.model.runtime.observers.clone();
        if observers.is_empty() {
            return Some(());
        }
        let processes: Vec<_> = (0..self.model.processes.len())
            .map(ProcessId::new)
            .filter(|it| !observers.contains(it))
            .collect();
        let own_bodies: Vec<_> = observers.iter().map(|it| self.model.processes[*it].bodies.len()).collect();
        let outputs = processes
            .iter()
            .flat_map(|it| At::nodes(&self.model, *it, |it| matches!(it, Action::Output { .. })));
        let outputs: Vec<_> = outputs.collect();
        for (at, &observer) in observers.iter().enumerate() {
            self.write_through(observer);
            self.links.observers[at].main = self.model.processes[observer].main().clone().into();
        }
        let mut relayed = BTreeSet::new();
        for &process in &processes {
            for signal in self.signals_into(process) {
                relayed.extend(self.relay(process, signal)?.then_some(signal));
            }
        }
        all(outputs.into_iter().map(|(at, node)| self.watch_output(at, node)))?;
        let checks = (0..observers.len()).filter(|it| self.links.observers[*it].watches_state());
        let checks: Vec<_> = checks
            .map(|observer| Sighting {
                observer,
                taps: Vec::new(),
                signal: None,
                intercepted: None,
                monitored: None,
            })
            .collect();
        let checks = all(checks.iter().map(|it| self.reaction(it)))?;
        for &process in &processes {
            self.watch_inputs(process, &relayed, &checks)?;
        }
        all(own_bodies
            .into_iter()
            .enumerate()
            .map(|(observer, bodies)| self.finish_observer(observer, bodies)))?;
        if let Some(&last) = self
            .model
            .runtime
            .start_order
            .last()
            .filter(|it| observers.contains(it) && self.links.plan.view.is_some())
        {
            self.links.moved.insert(last);
            let told = self.pending_variable(last);
            self.add_epilogue(last, told, Vec::new(), &checks)?;
        }
        Some(())
    }

    /// How each observer from `first` on sees an event.
    fn sightings(
        &mut self,
        kind: EventKind,
        passage: usize,
        receiver: Option<&Party>,
        first: usize,
    ) -> Option<Vec<Sighting>> {
        let Passage { to, signal, .. } = self.links.passages[passage].clone();
        let (receivers, mut all) = (receiver.map_or(&to[..], std::slice::from_ref), Vec::new());
        for observer in first..self.links.observers.len() {
            let (watcher, mut taps) = (&self.links.observers[observer], Vec::new());
            for (at, tap) in watcher
                .taps
                .iter()
                .enumerate()
                .filter(|it| it.1.kind == kind && it.1.passages.contains(&passage))
            {
                match tap.to.as_ref().map(|named| receivers.iter().filter(|it| named.contains(it)).count()) {
                    Some(0) => {}
                    Some(count) if count < receivers.len() => {
                        return self
                            .refuse(tap.span, "TO for an output that may go to other processes as well");
                    }
                    _ => taps.push(at),
                }
            }
            let effects = || taps.iter().map(|it| &watcher.taps[*it].effect);
            let intercepts = kind == EventKind::Output
                && watcher.intercepts
                && effects().any(|it| matches!(it, Effect::Input(_)));
            let monitor = receivers.first().filter(|_| effects().any(|it| matches!(it, Effect::Monitor(_))));
            let (intercepted, monitored) =
                (intercepts.then_some(passage), monitor.map(|it| (kind, passage, it.clone())));
            all.extend((!taps.is_empty()).then_some(Sighting {
                observer,
                taps,
                signal: Some(signal),
                intercepted,
                monitored,
            }));
        }
        Some(all)
    }

    /// Shows an event to observers that leave it as it is.
    fn tell(&mut self, at: At, sightings: &[Sighting], values: &[Expr], next: NodeId) -> Option<NodeId> {
        sightings.iter().rev().try_fold(next, |next, sighting| {
            let reaction = self.reaction(sighting)?;
            let count = self.model.processes[reaction.process].bodies[reaction.body].parameters.len();
            Some(at.invoke(&mut self.model, reaction, values[..count].to_vec(), next))
        })
    }

    /// Sends `values`, and then the address if there is one, past the observers from `first` on.
    pub(super) fn deliver(
        &mut self,
        at: At,
        (passage, values): (usize, &[Expr]),
        first: usize,
        next: NodeId,
    ) -> Option<NodeId> {
        let mut sightings = self.sightings(EventKind::Output, passage, None, first)?;
        if let Some(last) = sightings.iter().position(|it| it.intercepted.is_some()) {
            sightings.truncate(last + 1);
            return self.tell(at, &sightings, values, next);
        }
        let Passage { signal, routes, is_addressed, .. } = self.links.passages[passage].clone();
        let taken = self.taken_outside(passage)?;
        let next = self.tell(at, &taken, values, next)?;
        let mut arguments = values.to_vec();
        let to = if is_addressed { arguments.pop() } else { None };
        let output = at.node(&mut self.model, Action::Output { signal, arguments, to, routes, next });
        self.tell(at, &sightings, values, output)
    }

    /// The environment takes a signal as soon as it is sent.
    fn taken_outside(&mut self, passage: usize) -> Option<Vec<Sighting>> {
        let to = self.links.passages[passage].to.clone();
        let Some(outside) = to.iter().find(|it| matches!(it, Party::Outside(_))) else {
            return Some(Vec::new());
        };
        let sightings = self.sightings(EventKind::Input, passage, Some(outside), 0)?;
        match sightings.first().filter(|_| to.len() > 1) {
            Some(first) => {
                let span = self.links.observers[first.observer].taps[first.taps[0]].span;
                self.refuse(
                    span,
                    "without TO, an input of a signal that may go to the environment or to a process",
                )
            }
            None => Some(sightings),
        }
    }

    fn watch_output(&mut self, at: At, node: NodeId) -> Option<()> {
        let action = at.action(&self.model, node).clone();
        let Some(passage) = self.links.passages.iter().position(|it| it.carries(at.process, &action)) else {
            return Some(());
        };
        let Action::Output { signal, arguments, to, next, .. } = action else { return Some(()) };
        if self.sightings(EventKind::Output, passage, None, 0)?.is_empty()
            && self.taken_outside(passage)?.is_empty()
        {
            return Some(());
        }
        let sorts: Vec<_> =
            self.model_signal_sorts(signal).into_iter().chain(to.as_ref().map(|_| SortId::PID)).collect();
        let (holders, values) =
            (at.holders(&mut self.model, &sorts), arguments.into_iter().chain(to).collect::<Vec<_>>());
        let entry = self.deliver(at, (passage, &holders), 0, next)?;
        let entry = at.fill(&mut self.model, &holders, &values, entry);
        at.divert(&mut self.model, node, entry);
        Some(())
    }

    /// Lets outputs take the passage of a signal from outside, or of a timer.
    pub(super) fn open_passage(&mut self, passage: usize, span: Span) -> Option<()> {
        let Passage { to, signal, routes, .. } = &self.links.passages[passage];
        if self.links.plan.view.is_none() {
            return self
                .refuse(span, "outside a TASTE project, changing what the environment or a timer sends");
        }
        if let (true, Party::Process(receiver)) = (routes.is_empty(), &to[0]) {
            self.model.signals[*signal].kind = SignalKind::Declared;
            let route = Route { channels: Vec::new(), receivers: vec![Receiver::Process(*receiver)] };
            self.links.passages[passage].routes.push(RouteId::push(&mut self.model.routes, route));
        }
        Some(())
    }

    /// If an observer may change or make up what the environment or a timer sends, that comes as another signal, which
    /// the process hands to the observers. Returns whether it does.
    fn relay(&mut self, process: ProcessId, signal: SignalId) -> Option<bool> {
        let mut passages = self.passages_into(process, signal);
        passages.retain(|it| !matches!(self.links.passages[*it].from, Party::Process(_)));
        let taps = self.links.observers.iter().filter(|it| it.intercepts).flat_map(|it| &it.taps);
        let mut taps =
            taps.filter(|it| it.kind == EventKind::Output && matches!(it.effect, Effect::Input(_)));
        let Some(span) =
            taps.find(|tap| passages.iter().any(|it| tap.passages.contains(it))).map(|it| it.span)
        else {
            return Some(false);
        };
        let declared = self.model.signals[signal].clone();
        let raw = self.add_signal(
            declared.name,
            self.span_at(declared.place),
            self.network.parameters(signal).to_vec(),
            declared.kind,
        )?;
        all(passages.iter().map(|it| self.open_passage(*it, span)))?;
        self.replace_source(process, signal, raw);
        let main = At { place: self.place(span), ..At::main(&self.model, process) };
        let values = main.holders(&mut self.model, &declared.parameters);
        for state in (0..self.model.processes[process].main().states.len()).map(StateId::new) {
            let stay = main.node(&mut self.model, Action::NextState(state));
            let entries = all(passages.iter().map(|it| self.deliver(main, (*it, &values), 0, stay)))?;
            let mut entry = main.any_of(&mut self.model, entries, stay);
            if let Some(&period) = self.links.periods.get(&signal) {
                entry = main.node(&mut self.model, set(raw, period, entry));
            }
            let transition = main.branch(entry);
            let table = &mut main.body(&mut self.model).states[state];
            let input = Input::plain(raw, values.iter().map(variable_of).collect(), transition);
            table.inputs.push(Input { discard: !table.expects(signal), ..input });
        }
        Some(true)
    }

    /// Makes the environment, or a timer, send `raw` in place of `signal`.
    fn replace_source(&mut self, process: ProcessId, signal: SignalId, raw: SignalId) {
        let replace = |it: &mut SignalId| *it = if *it == signal { raw } else { *it };
        let definition = &mut self.model.processes[process];
        definition.from_environment.iter_mut().for_each(replace);
        for body in &mut definition.bodies {
            for node in &mut body.nodes {
                if let Action::Set { timer, .. } | Action::Reset { timer, .. } = &mut node.action {
                    replace(timer);
                }
            }
        }
        self.links.monitors.replace_timer(signal, raw);
        if let Some(tries) = self.links.offered.remove(&signal) {
            self.links.offered.insert(raw, tries);
        }
        let size = self.model.runtime.queue_size(signal);
        self.model
            .runtime
            .interfaces
            .iter_mut()
            .zip(size)
            .for_each(|(sizes, size)| _ = sizes.insert(raw, size));
    }

    fn pending_variable(&mut self, process: ProcessId) -> Var {
        // The observers of a TASTE project first look at it when all functions have started.
        let is_early =
            self.links.plan.view.is_some() && self.model.runtime.start_order.last() != Some(&process);
        let first = Value::Int(if is_early { NOTHING } else { CHANGE });
        At::main(&self.model, process).variable(&mut self.model, "to be told", SortId::INTEGER, first)
    }

    fn watch_inputs(
        &mut self,
        process: ProcessId,
        relayed: &BTreeSet<SignalId>,
        checks: &[At],
    ) -> Option<()> {
        let (told, own, mut pending) =
            (self.pending_variable(process), Party::Process(process), Pending::new());
        for signal in self.signals_into(process) {
            // By passage: what is told before the transition, and what after an input and after a discard.
            let mut events = BTreeMap::new();
            for passage in self.passages_into(process, signal) {
                let is_unseen = !matches!(self.links.passages[passage].from, Party::Process(_))
                    && !relayed.contains(&signal);
                let sent =
                    if is_unseen { self.sightings(EventKind::Output, passage, None, 0)? } else { Vec::new() };
                let (taken, dropped) = (
                    self.sightings(EventKind::Input, passage, Some(&own), 0)?,
                    self.sightings(EventKind::Unhandled, passage, Some(&own), 0)?,
                );
                // To TASTE's observers a discard is an input too.
                let dropped =
                    [dropped, if self.links.plan.view.is_some() { taken.clone() } else { Vec::new() }]
                        .concat();
                events.insert(passage, (sent, [taken, dropped]));
            }
            if events
                .values()
                .all(|(sent, [taken, dropped])| sent.is_empty() && taken.is_empty() && dropped.is_empty())
            {
                continue;
            }
            self.confirm_senders_differ(&events)?;
            let sorts = self.model_signal_sorts(signal);
            let kept = At::main(&self.model, process).holders(&mut self.model, &sorts);
            let discards =
                events.values().any(|(sent, [_, dropped])| !sent.is_empty() || !dropped.is_empty());
            for arrival in arrivals(&mut self.model, process, signal, discards) {
                let (at, mut entries, mut cases) = (arrival.at, BTreeMap::new(), Vec::new());
                for (passage, (sent, after)) in &events {
                    let after = &after[usize::from(arrival.is_discard)];
                    if let Entry::Vacant(entry) = entries.entry((sent, after)) {
                        let mut next = arrival.next;
                        if !after.is_empty() {
                            let known = pending.iter().position(|it| it.0 == *after).unwrap_or(pending.len());
                            pending.extend((known == pending.len()).then(|| (after.clone(), kept.clone())));
                            next = at.assign(&mut self.model, told, number(CHANGE + 1 + known as i64), next);
                            next = at.fill(&mut self.model, &kept, &arrival.values, next);
                        }
                        entry.insert(self.tell(at, sent, &arrival.values, next)?);
                    }
                    cases.push((self.links.passages[*passage].from.clone(), entries[&(sent, after)]));
                }
                let entry = self.by_sender(at, cases, arrival.next);
                arrival.begin_at(&mut self.model, entry);
            }
        }
        self.add_epilogue(process, told, pending, checks)
    }

    /// A signal tells its sender only by a PId, which no longer shows the set once its slot may be taken again.
    fn confirm_senders_differ(
        &mut self,
        events: &BTreeMap<usize, (Vec<Sighting>, [Vec<Sighting>; 2])>,
    ) -> Option<()> {
        let mut seen = events.values();
        let (first, is_uniform) = (seen.next()?, seen.all(|it| Some(it) == events.values().next()));
        let may_vanish = |passage: &usize| match self.links.passages[*passage].from {
            Party::Process(it) => {
                self.model.is_created(it)
                    && !At::nodes(&self.model, it, |it| matches!(it, Action::Stop)).is_empty()
            }
            _ => false,
        };
        if is_uniform || !events.keys().any(may_vanish) {
            return Some(());
        }
        let all = [first]
            .into_iter()
            .chain(events.values())
            .flat_map(|(sent, after)| sent.iter().chain(after.iter().flatten()));
        let span = all.map(|it| self.links.observers[it.observer].taps[it.taps[0]].span).next()?;
        self.refuse(span, "telling the senders of a signal apart where one is created and stops")
    }

    /// Makes every transition of a process end by telling the observers.
    fn add_epilogue(&mut self, process: ProcessId, told: Var, pending: Pending, checks: &[At]) -> Option<()> {
        if pending.is_empty() && checks.is_empty() {
            return Some(());
        }
        let ends = At::nodes(&self.model, process, |it| {
            matches!(it, Action::NextState(_) | Action::SameState | Action::Stop)
        });
        let main = At::main(&self.model, process);
        let (at, _) = main.procedure(&mut self.model, "", &[]);
        let exit = at.node(&mut self.model, Action::Return(None));
        let done = at.assign(&mut self.model, told, number(CHANGE), exit);
        let looked = checks.iter().rev().fold(done, |next, check| {
            at.invoke_as(&mut self.model, Invocation::Inspection, *check, Vec::new(), next)
        });
        let mut cases = vec![(number(NOTHING), done)];
        for (event, (sightings, values)) in (CHANGE + 1..).zip(pending) {
            let blanks: Vec<_> =
                values.iter().map(|it| Expr::leaf(it.sort, ExprKind::Constant(Value::Undefined))).collect();
            let cleared = at.fill(&mut self.model, &values, &blanks, looked);
            cases.push((number(event), self.tell(at, &sightings, &values, cleared)?));
        }
        let entry = at.switch(&mut self.model, Expr::variable(SortId::INTEGER, told), cases, looked);
        at.start_at(&mut self.model, entry);
        let put = self.links.moved.contains(&process).then(|| self.rest_where_put(main));
        for (end, node) in ends {
            let is_stop = matches!(end.action(&self.model, node), Action::Stop);
            let put = put.filter(|_| end.body == BodyId::MAIN && !is_stop);
            end.before(&mut self.model, node, |model, rest| {
                end.call(model, at.body, &[], put.unwrap_or(rest))
            });
        }
        Some(())
    }
}
