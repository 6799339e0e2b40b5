//! What `sent` and `received` see of a TASTE project: its signals, and its synchronous calls.
//!
//! A call that a formula names is announced as a signal of its own, which carries its `in` values. It is made and taken
//! in one step, so both words mean that announcement.

use std::collections::BTreeMap;

use if_ir::{Action, Expr, NodeId, ProcessId, SignalId, SignalKind};

use super::graft::At;
use super::passages::Party;
use super::wires::Project;
use crate::ast::Name;
use crate::diagnostic::{Diagnostic, semantics};
use crate::lower::{Lowerer, all};
use crate::source::Span;
use crate::taste::view::View;

/// A required interface, by the positions of its function and of itself.
type Required = (usize, usize);

/// The signals that stand for calls.
#[derive(Default)]
pub(super) struct CallSignals {
    announced: BTreeMap<Required, SignalId>,
    /// Those by which the environment calls, each with a name that a caller gives it.
    from_outside: Vec<(String, SignalId)>,
}

/// The signals that a name in a formula means.
#[derive(Default)]
pub(in crate::lower) struct Meant {
    /// Those that pass through a queue, or leave the system.
    pub(in crate::lower) signals: Vec<SignalId>,
    /// Those that announce calls.
    pub(in crate::lower) calls: Vec<SignalId>,
}

/// What the caller and each callee call an interface.
fn names(view: &View, from: Required) -> impl Iterator<Item = &str> {
    let provided = view.targets(from).map(|to| &view.functions[to.0].provided[to.1]);
    [&view.functions[from.0].required[from.1]].into_iter().chain(provided).map(|it| it.name.key())
}

impl Lowerer<'_> {
    /// The signal that announces the calls of an interface of `process`, if a formula names them.
    fn announcement(&mut self, process: ProcessId, from: Required) -> Option<SignalId> {
        if let Some(known) = self.links.calls.announced.get(&from) {
            return Some(*known);
        }
        let (view, events) = (self.links.plan.view.as_ref()?, &self.links.plan.events);
        let interface = &view.functions[from.0].required[from.1];
        if !interface.is_call() || !names(view, from).any(|it| events.contains(it)) {
            return None;
        }
        let (interface, scope) = (interface.clone(), self.scope_of_process(process)?);
        let inputs = interface.parameters.iter().filter(|it| !it.is_output);
        let sorts = all(inputs.map(|it| self.sort_named(scope, &it.sort.clone().into())))?;
        let name = &interface.name;
        let signal = self.add_signal(name.to_string(), name.span, sorts, SignalKind::Implicit)?;
        Some(*self.links.calls.announced.entry(from).or_insert(signal))
    }

    /// The announcement that the process being lowered makes itself, when it calls the procedure whose name is
    /// `declared` there. That is so where no callee is in SDL.
    pub(in crate::lower) fn own_announcement(&mut self, declared: Span) -> Option<SignalId> {
        let view = self
            .links
            .plan
            .view
            .as_ref()
            .filter(|it| it.span.file == declared.file && !self.only_checking)?;
        let process = self.process_id();
        let is_own =
            |name: &Name| self.agent_of(name) == self.network.processes.get(process.index()).copied();
        let function = view.functions.iter().position(|it| it.is_sdl() && is_own(&it.name))?;
        let from =
            (function, view.functions[function].required.iter().position(|it| it.name.span == declared)?);
        if view.targets(from).any(|to| view.functions[to.0].is_sdl()) {
            return None;
        }
        self.announcement(process, from)
    }

    /// Makes the announcements of all named calls known, also of those that no transition makes.
    pub(super) fn declare_announcements(&mut self, project: &Project) {
        for (function, process) in project.inner() {
            for at in 0..project.view.functions[function].required.len() {
                self.announcement(process, (function, at));
            }
        }
    }

    /// Lets the callee announce a call with these `in` values, so that it counts in the step that serves it.
    pub(super) fn announce(
        &mut self,
        at: At,
        from: Required,
        values: &[Expr],
        next: NodeId,
    ) -> Option<NodeId> {
        let Some(&signal) = self.links.calls.announced.get(&from) else { return Some(next) };
        let arguments = self.converted(at, values, &self.model_signal_sorts(signal))?;
        Some(at.node(&mut self.model, Action::Announce { signal, arguments, next }))
    }

    /// Notes that the environment calls the provided interface `to` by `signal`.
    pub(super) fn note_outer_call(&mut self, project: &Project, to: (usize, usize), signal: SignalId) {
        let outer = project.view.sources(to).filter(|from| project.processes[from.0].is_none());
        let names = outer.map(|from| project.view.functions[from.0].required[from.1].name.key().to_owned());
        self.links.calls.from_outside.extend(names.map(|name| (name, signal)));
    }

    /// What `sent name` or `received name` means, given the signals that are `named` so. In a TASTE project it is an
    /// error if no step could make it true.
    pub(in crate::lower) fn events_meant(
        &mut self,
        is_sent: bool,
        name: &Name,
        mut named: Vec<SignalId>,
    ) -> Option<Meant> {
        let Some(view) = &self.links.plan.view else {
            return Some(Meant { signals: named, calls: Vec::new() });
        };
        let CallSignals { announced, from_outside } = &self.links.calls;
        let is_named = |from: Required| names(view, from).any(|it| it == name.key());
        let is_seen = |from: Required| is_named(from) && (is_sent || view.targets(from).next().is_some());
        let calls: Vec<_> = announced.iter().filter(|it| is_seen(*it.0)).map(|it| *it.1).collect();
        named.extend(from_outside.iter().filter(|it| it.0 == name.key()).map(|it| it.1));
        named.sort();
        named.dedup();
        let is_declared = !named.is_empty();
        let inner = view.functions.iter().filter(|it| it.is_sdl());
        let is_output = inner.flat_map(|it| &it.required).any(|it| it.name == *name && !it.is_call());
        let arrives = |signal: &SignalId| {
            let mut passages = self.links.passages.iter().filter(|it| it.signal == *signal);
            self.model.signals[*signal].kind == SignalKind::Timer
                || from_outside.iter().any(|it| it.1 == *signal)
                || passages.any(|it| is_sent || matches!(it.to[..], [Party::Process(_)]))
        };
        let is_possible = !calls.is_empty() || is_sent && is_output || named.iter().any(arrives);
        // A call leaves a signal of its name behind, for the input that may follow it.
        let is_call = |it: &SignalId| announced.values().any(|own| own == it);
        if is_possible || !is_declared {
            named.retain(|it| !is_call(it) && (is_sent && is_output || calls.is_empty() || arrives(it)));
            return Some(Meant { signals: named, calls });
        }
        let fault = |message: String| Diagnostic::new(semantics::BAD_PROPERTY, name.span, message);
        let fault = match is_output || announced.keys().any(|from| is_named(*from)) {
            true => fault(format!("no function in SDL receives `{name}`"))
                .with_help(format!("`sent {name}` is true when it is sent")),
            false => fault(format!("no function of the interface view sends or calls `{name}`")),
        };
        self.fail_with(fault)
    }
}
