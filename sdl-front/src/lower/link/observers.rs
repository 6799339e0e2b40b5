//! What each observer listens to, and what its kinds of state require.

use std::collections::BTreeSet;
use std::sync::Arc;

use common::{Diagnostic, Span};
use if_ir::{
    Action, Atom, Body, BodyId, Expr, ExprKind, Filter, FindingKind, Formula, NodeId, ProcessId, Property,
    PropertyKind, SignalId, SortId, State, StateId, Var,
};

use super::graft::{At, is_stop, truth};
use super::passages::{Party, Passage};
use super::stop_conditions::observed;
use crate::ast::Name;
use crate::attachments::Attached;
use crate::diagnostic::{semantics, taste};
use crate::lower::{Lowerer, all};
use crate::opengeode::observer::{Event, EventKind};

/// An observer in the model.
#[derive(Clone)]
pub(super) struct Watcher {
    pub(super) process: ProcessId,
    pub(super) taps: Vec<Tap>,
    /// Its states as they were lowered. In the model they have no transitions, since it is only invoked.
    pub(super) states: Vec<State>,
    /// The body that holds their transitions.
    pub(super) main: Arc<Body>,
    /// Whether an output that it takes goes on only if it outputs that again.
    pub(super) intercepts: bool,
    error_states: BTreeSet<StateId>,
    success_states: BTreeSet<StateId>,
    /// The variable that tells whether it has been in one of those.
    has_succeeded: Var,
}

/// The events that one declaration of an observer names.
#[derive(Clone)]
pub(super) struct Tap {
    pub(super) effect: Effect,
    pub(super) kind: EventKind,
    pub(super) passages: BTreeSet<usize>,
    pub(super) to: Option<BTreeSet<Party>>,
    pub(super) span: Span,
}

/// How an observer learns of an event.
#[derive(Clone)]
pub(super) enum Effect {
    /// As this signal.
    Input(SignalId),
    /// By this variable in a condition, and perhaps another with the value.
    Condition(Var, Option<Expr>),
    /// By this monitor, which takes every event.
    Monitor(Expr),
}

impl Watcher {
    /// Whether a condition speaks of an event, so that it is tried only at one.
    pub(super) fn is_about_event(&self, condition: &Expr) -> bool {
        self.taps.iter().any(|tap| match &tap.effect {
            Effect::Condition(var, _) => condition.walk().any(|it| it.kind == ExprKind::Variable(*var)),
            Effect::Monitor(event) => condition.walk().any(|it| it.kind == event.kind),
            Effect::Input(_) => false,
        })
    }

    /// Whether it has conditions on the state of the system alone.
    pub(super) fn watches_state(&self) -> bool {
        self.states.iter().flat_map(|it| &it.continuous).any(|it| !self.is_about_event(&it.condition))
    }
}

impl Lowerer<'_> {
    pub(super) fn find_observers(&mut self) -> Option<()> {
        let attached = self.links.plan.observers.clone();
        self.links.observers = all(attached.iter().map(|it| self.watcher(it)))?;
        let (mut first, mut last) = (Vec::new(), Vec::new());
        for Watcher { process, .. } in &self.links.observers {
            let is_late = self.links.plan.view.is_some() && self.start_reads_system(*process);
            (if is_late { &mut last } else { &mut first }).push(*process);
            self.model.runtime.observers.push(*process);
        }
        self.model.runtime.start_order =
            [first, std::mem::take(&mut self.model.runtime.start_order), last].concat();
        Some(())
    }

    /// Such an observer starts after the functions, as all do in TASTE. The others see the outputs of their starts.
    fn start_reads_system(&self, process: ProcessId) -> bool {
        let bodies = &self.model.processes[process].bodies;
        let (mut todo, mut seen) = (vec![BodyId::MAIN], BTreeSet::new());
        while let Some(body) = todo.pop().map(|it| &bodies[it]) {
            for action in
                if_ir::flow::reachable(body, body.start.entry).into_iter().map(|it| &body.nodes[it].action)
            {
                if action
                    .expressions()
                    .into_iter()
                    .flat_map(Expr::walk)
                    .any(|it| matches!(it.kind, ExprKind::View(..)))
                {
                    return true;
                }
                if let Action::Call { procedure, .. } = action {
                    todo.extend(seen.insert(*procedure).then_some(*procedure));
                }
            }
        }
        false
    }

    fn watcher(&mut self, Attached { name, declared, has_outputs, .. }: &Attached) -> Option<Watcher> {
        let [agent] = self.network.processes_called(name.key())[..] else {
            return self.fail(
                taste::BAD_OBSERVER,
                name.span,
                format!("another process or observer is called `{name}` too"),
            );
        };
        let process = self.network.agents[agent].process;
        self.model.processes[process].path = vec![name.to_string()];
        self.confirm_is_passive(process)?;
        self.state_variable(process);
        self.forget_parts(process);
        let mut taps = Vec::new();
        for (signal, event) in &declared.signals {
            taps.push(self.signal_in(process, signal).and_then(|it| self.tap(Effect::Input(it), event)));
        }
        for (flag, event) in &declared.conditions {
            let value = event.parameter.as_ref().and_then(|it| self.parameter_variable(process, it));
            taps.push(
                self.variable_at(process, flag.key())
                    .and_then(|it| self.tap(Effect::Condition(Var::Process(it.0), value), event)),
            );
        }
        let taps = [all(taps)?, self.monitor_taps(process, name.span)].concat();
        self.confirm_inputs(process, &taps)?;
        let [errors, ignored, successes] =
            [&declared.error_states, &declared.ignore_states, &declared.success_states].map(|names| {
                all(names.iter().map(|it| self.states_named(process, it))).map(|it| it.concat())
            });
        let (errors, ignored, successes) = (errors?, ignored?, successes?);
        let main = At::main(&self.model, process);
        let has_succeeded = main.variable(&mut self.model, "has succeeded", SortId::BOOLEAN, false.into());
        if let (Some(first), Var::Process(var)) = (declared.success_states.first(), has_succeeded) {
            let names = declared.success_states.iter().map(Name::text).collect::<Vec<_>>().join(" or ");
            let formula = Formula::Eventually(
                self.atom(Atom::Holds(observed(SortId::BOOLEAN, process, var)), first.span)?.into(),
            );
            let (text, place) = (format!("{name} reaches {names}"), self.place(first.span));
            self.links.properties.list.push(Property {
                name: None,
                text,
                place,
                kind: PropertyKind::Ltl,
                formula,
                expects_inputs: true,
            });
        }
        for state in &declared.ignore_states {
            let formula =
                self.atom(Atom::InState { process, instance: None, state: state.to_string() }, state.span)?;
            let filter = Filter { text: format!("{name}@{state}"), place: self.place(state.span), formula };
            self.links.properties.filters.push(filter);
        }
        let mut states = self.model.processes[process].main().states.clone();
        let bare = |it: &State| State {
            name: it.name.clone(),
            aliases: it.aliases.clone(),
            place: it.place,
            ..State::default()
        };
        main.body(&mut self.model).states = states.iter().map(bare).collect();
        ignored.iter().for_each(|it| states[*it] = bare(&states[*it]));
        self.model.runtime.end_states.extend(states.iter().map(|it| (process, it.name.clone())));
        let intercepts = *has_outputs
            || !At::nodes(&self.model, process, |it| matches!(it, Action::Output { .. })).is_empty();
        let (error_states, success_states) = (errors.into_iter().collect(), successes.into_iter().collect());
        Some(Watcher {
            process,
            taps,
            states,
            main: Arc::default(),
            intercepts,
            error_states,
            success_states,
            has_succeeded,
        })
    }

    fn confirm_is_passive(&mut self, process: ProcessId) -> Option<()> {
        let definition = &self.model.processes[process];
        let is_active = |body: &Body, node: NodeId| {
            matches!(
                body.nodes[node].action,
                Action::Set { .. } | Action::Reset { .. } | Action::Create { .. }
            ) || is_stop(body, node)
        };
        let nodes =
            definition.bodies.iter().flat_map(|body| NodeId::each(&body.nodes).map(move |it| (body, it)));
        let actions = nodes.filter(|(body, it)| is_active(body, it.0)).map(|(_, it)| it.1.place);
        let spontaneous = definition.states().flat_map(|it| &it.spontaneous).map(|it| it.transition.place);
        let waiting = definition.bodies[1..].iter().flat_map(|it| &it.states).map(|it| it.place);
        let first = actions.chain(spontaneous).chain(waiting).next();
        match first {
            Some(place) => self.fail(
                taste::BAD_OBSERVER,
                self.span_at(place),
                "an observer only reacts to the system, and cannot do this",
            ),
            None => Some(()),
        }
    }

    /// No run should reach what leads to an error state, so nothing of an observer is dead code.
    fn forget_parts(&mut self, process: ProcessId) {
        let definition = &mut self.model.processes[process];
        definition.parts.clear();
        for body in &mut definition.bodies {
            body.start.part = None;
            body.states.iter_mut().flat_map(State::triggers_mut).for_each(|it| it.1.part = None);
            for node in &mut body.nodes {
                match &mut node.action {
                    Action::Decide { answers, otherwise, .. } => {
                        answers
                            .iter_mut()
                            .map(|it| &mut it.transition)
                            .chain(otherwise)
                            .for_each(|it| it.part = None);
                    }
                    Action::Choose { branches, .. } => branches.iter_mut().for_each(|it| it.part = None),
                    _ => {}
                }
            }
        }
    }

    fn confirm_inputs(&mut self, process: ProcessId, taps: &[Tap]) -> Option<()> {
        let is_tapped =
            |signal| taps.iter().any(|it| matches!(it.effect, Effect::Input(own) if own == signal));
        let inputs = || self.model.processes[process].states().flat_map(|it| &it.inputs);
        let is_monitored = |var: &Var| self.links.monitors.is_written(process, *var);
        let direct = inputs().find(|it| it.variables.iter().flatten().any(is_monitored));
        if let Some(place) = direct.map(|it| it.transition.place) {
            return self.refuse(self.span_at(place), "an input straight into a monitored variable");
        }
        let Some(input) = inputs().find(|it| !it.asterisk && !is_tapped(it.signal)) else { return Some(()) };
        let message =
            format!("`{}` renames no event, so it never comes", self.model.signals[input.signal].name);
        self.fail(taste::BAD_OBSERVER, self.span_at(input.transition.place), message)
    }

    fn states_named(&mut self, process: ProcessId, name: &Name) -> Option<Vec<StateId>> {
        let states = &self.model.processes[process].main().states;
        let named: Vec<_> =
            StateId::each(states).filter(|it| it.1.is_named(name.text())).map(|it| it.0).collect();
        if !named.is_empty() {
            return Some(named);
        }
        let fault = Diagnostic::new(
            semantics::UNKNOWN_NAME,
            name.span,
            format!("the observer has no state `{name}`"),
        );
        self.fail_with(fault.with_suggestion(name.text(), states.iter().map(|it| it.name.as_str())))
    }

    /// The senders and receivers that a name stands for.
    fn parties(&mut self, name: &Name) -> Option<BTreeSet<Party>> {
        let functions = self.links.plan.view.iter().flat_map(|it| &it.functions);
        let outside: Vec<_> =
            functions.filter(|it| !it.is_sdl()).map(|it| it.name.key()).chain(["env"]).collect();
        let mut parties: BTreeSet<_> =
            self.model.processes_named(name.text()).into_iter().map(Party::Process).collect();
        let meant = outside.iter().filter(|it| [**it, "env"].contains(&name.key()));
        parties.extend(meant.map(|it| Party::Outside((*it).to_owned())));
        parties.extend((name.key() == "timer_manager").then_some(Party::Timers));
        if !parties.is_empty() {
            return Some(parties);
        }
        let known = self.model.processes.iter().map(|it| it.name.as_str()).chain(outside);
        let fault = Diagnostic::new(
            semantics::UNKNOWN_NAME,
            name.span,
            format!("there is no process or function `{name}`"),
        );
        self.fail_with(fault.with_suggestion(name.text(), known))
    }

    fn tap(&mut self, effect: Effect, event: &Event) -> Option<Tap> {
        let [from, to] = [&event.from, &event.to]
            .map(|it| it.as_ref().map_or(Some(None), |it| self.parties(it).map(Some)));
        let (from, to, kind) = (from?, to?, event.kind);
        let between = |it: &Passage| {
            from.as_ref().is_none_or(|from| from.contains(&it.from))
                && to.as_ref().is_none_or(|to| it.to.iter().any(|it| to.contains(it)))
        };
        // The name at the other end of a connection counts only where the event's own end has no such name.
        let named = |by_sender: bool| -> BTreeSet<usize> {
            let name = |it: &'_ Passage| if by_sender { it.sent_as.clone() } else { it.received_as.clone() };
            let fits = |it: &Passage| {
                between(it) && event.signal.as_ref().is_none_or(|signal| signal.key() == name(it))
            };
            (0..self.links.passages.len()).filter(|&at| fits(&self.links.passages[at])).collect()
        };
        let is_output = kind == EventKind::Output;
        let passages =
            Some(named(is_output)).filter(|it| !it.is_empty()).unwrap_or_else(|| named(!is_output));
        if passages.is_empty() && (event.signal.is_some() || kind != EventKind::Unhandled) {
            let fault = Diagnostic::new(
                taste::BAD_OBSERVER,
                event.span,
                "no signal of the system ever goes this way",
            );
            let written = event.signal.as_ref().map_or("", Name::text);
            let mut interfaces = self
                .links
                .plan
                .view
                .iter()
                .flat_map(|it| &it.functions)
                .flat_map(|it| it.provided.iter().chain(&it.required));
            if interfaces.any(|it| it.is_synchronous() && it.name.text().eq_ignore_ascii_case(written)) {
                return self.fail_with(
                    fault.with_help("a protected or unprotected interface is a call, which is no event"),
                );
            }
            let names = self
                .links
                .passages
                .iter()
                .filter(|it| between(it))
                .flat_map(|it| [&it.sent_as[..], &it.received_as]);
            return self.fail_with(fault.with_suggestion(written, names));
        }
        Some(Tap { effect, kind, passages, to, span: event.span })
    }

    /// What follows when an observer has entered `state`.
    pub(super) fn on_entering(
        &mut self,
        watcher: &Watcher,
        at: At,
        state: StateId,
        mut next: NodeId,
    ) -> NodeId {
        if watcher.error_states.contains(&state) {
            let (observer, state) =
                (&self.model.processes[watcher.process].name, &watcher.states[state].name);
            let message = format!("the observer {observer} reaches its error state {state}");
            next = at.fail(&mut self.model, FindingKind::Observer, message, next);
        }
        if watcher.success_states.contains(&state) {
            next = at.assign(&mut self.model, watcher.has_succeeded, truth(true), next);
        }
        next
    }
}
