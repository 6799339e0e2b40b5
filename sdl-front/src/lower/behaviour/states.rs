//! The start, the states and the free actions of a body, from all types that it inherits.

use common::{Diagnostic, Span};
use if_ir::{Action, BodyId, Expr, Input, NodeId, SignalKind, State, StateId, Transition};
use rustc_hash::FxHashSet;

use super::{Graph, Role};
use crate::ast::{self, ActionKind, Name, Virtuality};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;
use crate::lower::names::Layer;
use crate::lower::routing::AgentId;

/// What a state does with the signals that it does not name.
pub(super) struct Asterisk {
    pub(super) agent: AgentId,
    pub(super) body: BodyId,
    pub(super) state: StateId,
    pub(super) handling: Handling,
}

pub(super) enum Handling {
    Input(Option<Expr>, Transition),
    Save,
    /// Remote calls and IMPORTs are saved too.
    SaveImplicit,
}

/// Why a later transition cannot replace an inherited one, if so.
pub(super) fn redefinition_fault(old: Option<Virtuality>, new: Option<Virtuality>) -> Option<&'static str> {
    match (old, new) {
        (None | Some(Virtuality::Finalized), _) => Some("is inherited, and is not virtual"),
        (_, None | Some(Virtuality::Virtual)) => {
            Some("is inherited, so it must be REDEFINED or FINALIZED here")
        }
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    /// Lowers the only graph of the body at hand. Its start transition goes on from the cursor.
    pub(super) fn lower_own_graph(&mut self, layers: &[Layer<'a>], entry: NodeId, heading: Span) {
        let prelude = self.take_cursor();
        let start = self.lower_graph(layers, heading).unwrap_or_default();
        if prelude == entry {
            self.frame.body.start = start;
        } else {
            self.fill(prelude, heading, Action::Join(start.entry));
            self.frame.body.start = Transition { entry, ..start };
        }
    }

    /// Adds states and transitions to the body at hand. Gives the start transition.
    pub(super) fn lower_graph(&mut self, layers: &[Layer<'a>], heading: Span) -> Option<Transition> {
        let is_damaged =
            |it: &Layer| it.text.body.as_ref().map_or(it.text.scope.incomplete, |it| it.incomplete);
        self.frame.graph = Graph { incomplete: layers.iter().any(is_damaged), ..Graph::default() };
        self.decide_options(layers);
        let (first_state, first_asterisk) = (self.frame.body.states.len(), self.behaviour.asterisks.len());
        let bodies =
            || layers.iter().enumerate().filter_map(|(at, it)| Some((at, it.scope, it.text.body.as_ref()?)));
        for state in bodies().flat_map(|(_, _, body)| &body.states) {
            self.declare_states(state);
        }
        for (name, aliases) in bodies().flat_map(|(_, _, body)| &body.aliases) {
            self.frame.graph.is_flattened = true;
            if let Some(&state) = self.frame.graph.states.get(name.key()) {
                self.frame.body.states[state].aliases.clone_from(aliases);
            }
        }
        let start = self.start(layers, heading);
        self.triggers(layers, first_state);
        for (layer, scope, body) in bodies() {
            (self.frame.graph.layer, self.frame.scope) = (layer, scope);
            for free in &body.free_actions {
                let dropped = &self.frame.graph.dropped_labels;
                let is_kept = |it: &ast::Action| match &it.kind {
                    ActionKind::Label(name) => !dropped.contains(name.key()),
                    _ => false,
                };
                if dropped.is_empty() || free.actions.iter().any(is_kept) {
                    self.transition(free, free.span);
                }
            }
        }
        self.resolve_labels();
        self.serve_in_states(first_state);
        if self.frame.graph.incomplete && self.frame.role != Role::Operator {
            self.network.agents[self.frame.agent].may_take_anything = true;
        }
        if let Some(start) = start.filter(|_| self.settings.lints && !self.only_checking) {
            self.lint_states(start.entry, first_state, first_asterisk);
        }
        start.inspect(|start| self.check_dashes(start.entry))
    }

    fn declare_states(&mut self, text: &'a ast::State) {
        if self.needs_process(text.span, "a state").is_none() || text.asterisk {
            return;
        }
        for name in text.names.iter().filter(|it| !self.frame.graph.dropped_states.contains(it.key())) {
            if !self.frame.graph.states.contains_key(name.key()) {
                let state =
                    State { name: name.text().to_owned(), place: self.place(text.span), ..State::default() };
                self.frame.graph.states.insert(name.key(), StateId::push(&mut self.frame.body.states, state));
            }
        }
    }

    pub(super) fn state_named(&mut self, name: &Name) -> Option<StateId> {
        let graph = &self.frame.graph;
        let found = graph.states.get(name.key()).copied();
        if found.is_none() && !graph.incomplete && !graph.dropped_states.contains(name.key()) {
            let known = graph.states.values().map(|&id| &self.frame.body.states[id].name[..]);
            self.report(self.unknown_in_body(name, "state", known));
        }
        found
    }

    fn start(&mut self, layers: &[Layer<'a>], heading: Span) -> Option<Transition> {
        let start_of = |at: usize| Some((at, layers[at], layers[at].text.body.as_ref()?.start.as_ref()?));
        let (starts, mut start) = (Vec::from_iter((0..layers.len()).filter_map(start_of)), None);
        for (position, &(at, layer, text)) in starts.iter().enumerate() {
            // Tools let a redefined procedure replace the whole behaviour without further marks.
            if let Some((_, _, old)) = starts[..position].last()
                && let Some(fault) = redefinition_fault(old.virtuality, text.virtuality)
                && !(self.frame.role == Role::Procedure && layer.text.inherits.is_none())
            {
                let diagnostic =
                    Diagnostic::new(semantics::BAD_REDEFINITION, text.span, format!("START {fault}"));
                self.report(diagnostic.with_label(old.span, "the inherited one"));
            }
            (self.frame.graph.layer, self.frame.scope) = (at, layer.scope);
            self.frame.graph.is_replaced = position + 1 < starts.len();
            let description = format!("the start transition of {}", layer.text.name.name);
            start = Some(self.begin_part(text.span, Some(description)));
            self.transition(&text.transition, text.span);
        }
        self.frame.graph.is_replaced = false;
        // A type may leave its start to its subtypes.
        let is_abstract = self.only_checking
            && layers.last().is_some_and(|it| it.text.is_type || it.text.kind == ast::UnitKind::Procedure);
        if self.require(heading, start).is_none() && !self.frame.graph.incomplete && !is_abstract {
            let name = layers.last().map_or("", |it| it.text.name.name.text());
            self.error(semantics::MISSING_START, heading, format!("`{name}` has no START"));
        }
        start
    }

    fn check_dashes(&mut self, start: NodeId) {
        let reachable: FxHashSet<_> = if_ir::flow::reachable(&self.frame.body, start).into_iter().collect();
        for (node, span) in std::mem::take(&mut self.frame.graph.dashes) {
            if reachable.contains(&node) {
                let message = "START leads to this `NEXTSTATE -`, where there is no state to stay in";
                self.report(Diagnostic::new(semantics::MISPLACED, span, message).with_help("name the state"));
            }
        }
    }

    /// Lets each asterisk stand for the signals that can arrive, but that its state does not name.
    pub(super) fn expand_asterisks(&mut self) {
        let written =
            self.behaviour.asterisks.iter().filter(|it| !matches!(it.handling, Handling::SaveImplicit));
        self.network.route_unnamed_signals(&written.map(|it| it.agent).collect());
        let skips_timers = self.rules.asterisk_leaves_out_timers;
        for Asterisk { agent, body, state, handling } in std::mem::take(&mut self.behaviour.asterisks) {
            let receivable = self.network.receivable(agent);
            let process = &mut self.model.processes[self.network.agents[agent].process];
            let Some(state) = process.bodies[body].states.get_mut(state.index()) else { continue };
            let named: FxHashSet<_> =
                state.inputs.iter().map(|it| it.signal).chain(state.saves.clone()).collect();
            for signal in receivable.into_iter().filter(|it| !named.contains(it)) {
                let declaration = &self.model.signals[signal];
                match &handling {
                    Handling::SaveImplicit => state.saves.push(signal),
                    _ if declaration.kind == SignalKind::Implicit => {}
                    Handling::Save => state.saves.push(signal),
                    Handling::Input(..) if skips_timers && declaration.kind == SignalKind::Timer => {}
                    Handling::Input(condition, transition) => {
                        let input =
                            Input::plain(signal, vec![None; declaration.parameters.len()], *transition);
                        state.inputs.push(Input { asterisk: true, condition: condition.clone(), ..input });
                    }
                }
            }
        }
    }
}
