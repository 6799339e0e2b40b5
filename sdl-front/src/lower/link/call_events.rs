//! What `sent` and `received` see of a TASTE project: its signals, and its synchronous calls.
//!
//! A call that a formula names is announced as a signal of its own, which carries its `in` values. It is made and taken
//! in one step, so both words mean that announcement. So is an output whose queue others fill under another name.

use std::collections::BTreeMap;

use common::{Diagnostic, Span};
use if_ir::{Action, Expr, Model, NodeId, ProcessId, SignalId, SignalKind};

use super::Links;
use super::graft::At;
use super::passages::{Party, Passage};
use super::wires::Project;
use crate::ast::Name;
use crate::diagnostic::semantics;
use crate::lower::{Lowerer, all};
use crate::taste::view::{Interface, View};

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
    /// Those that are only announced.
    pub(in crate::lower) announced: Vec<SignalId>,
}

fn required(view: &View, from: Required) -> &Interface {
    &view.functions[from.0].required[from.1]
}

/// Whether a sporadic interface leads to a queue of another name, which a sender with a third name fills too.
fn shares_queue(view: &View, from: Required) -> bool {
    let own = &required(view, from).name;
    view.targets(from).any(|to| {
        let (receiver, mut sources) = (&view.functions[to.0], view.sources(to));
        receiver.is_sdl()
            && receiver.provided[to.1].name != *own
            && sources.any(|it| required(view, it).name != *own)
    })
}

/// What the caller and each callee call an interface.
fn names(view: &View, from: Required) -> impl Iterator<Item = &str> {
    let provided = view.targets(from).map(|to| &view.functions[to.0].provided[to.1]);
    [required(view, from)].into_iter().chain(provided).map(|it| it.name.key())
}

impl Lowerer<'_> {
    /// The signal that announces the use of an interface of `process`, if a formula needs one.
    fn announcement(&mut self, process: ProcessId, from: Required) -> Option<SignalId> {
        if let Some(known) = self.links.calls.announced.get(&from) {
            return Some(*known);
        }
        let (view, events) = (self.links.plan.view.as_ref()?, &self.links.plan.events);
        let interface = required(view, from);
        let is_wanted = match interface.is_call() {
            true => names(view, from).any(|it| events.contains(it)),
            false => events.contains(interface.name.key()) && shares_queue(view, from),
        };
        if !is_wanted {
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

    /// Makes the announcements known that formulas need, also those that no transition makes.
    pub(super) fn declare_announcements(&mut self, project: &Project) {
        for (function, process) in project.inner() {
            for at in 0..project.view.functions[function].required.len() {
                self.announcement(process, (function, at));
            }
        }
    }

    /// The interface of `function` whose outputs of this name are announced.
    pub(super) fn announced_output(
        &self,
        view: &View,
        function: usize,
        signal: SignalId,
    ) -> Option<Required> {
        let name = &self.model.signals[signal].name;
        let at = view.functions[function]
            .required
            .iter()
            .position(|it| name.eq_ignore_ascii_case(it.name.key()))?;
        self.links.calls.announced.contains_key(&(function, at)).then_some((function, at))
    }

    /// Announces an output or a call with these `in` values. The callee does so, in the step that serves the call.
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
    /// error if no step could show just that.
    pub(in crate::lower) fn events_meant(
        &mut self,
        is_sent: bool,
        name: &Name,
        named: Vec<SignalId>,
    ) -> Option<Meant> {
        let Some(view) = &self.links.plan.view else {
            return Some(Meant { signals: named, announced: Vec::new() });
        };
        let meant = self.links.events_meant(&self.model, view, (is_sent, name), named);
        meant.map_or_else(|fault| self.fail_with(*fault), Some)
    }
}

impl Links {
    fn events_meant(
        &self,
        model: &Model,
        view: &View,
        (is_sent, name): (bool, &Name),
        mut signals: Vec<SignalId>,
    ) -> Result<Meant, Box<Diagnostic>> {
        let fault = |message: String| Diagnostic::new(semantics::BAD_PROPERTY, name.span, message);
        let is_declared = !signals.is_empty();
        signals.retain(|it| self.calls.announced.values().all(|own| own != it));
        signals.extend(self.calls.from_outside.iter().filter(|it| it.0 == name.key()).map(|it| it.1));
        signals.sort();
        signals.dedup();
        for signal in signals.extract_if(.., |it| self.is_shared(model, *it, name)) {
            let mut own = self.passages.iter().filter(|it| it.signal == signal && it.sent_as == name.key());
            if !is_sent || own.any(|it| !matches!(it.from, Party::Process(_))) {
                let queue = &model.signals[signal].name;
                let message =
                    format!("`{name}` cannot be told from the other signals that arrive as `{queue}`");
                return Err(fault(message).with_help(format!("`{queue}` means them all")).into());
            }
        }
        let is_seen = |from: Required| match required(view, from) {
            it if !it.is_call() => is_sent && it.name == *name,
            _ => {
                names(view, from).any(|it| it == name.key())
                    && (is_sent || view.targets(from).next().is_some())
            }
        };
        let announced =
            Vec::from_iter(self.calls.announced.iter().filter(|it| is_seen(*it.0)).map(|it| *it.1));
        let inner = view.functions.iter().filter(|it| it.is_sdl()).flat_map(|it| &it.required);
        let users = Vec::from_iter(inner.filter(|it| it.name == *name));
        let is_output = users.iter().any(|it| !it.is_call());
        // An output is sent even where no connection takes it.
        signals.retain(|it| is_sent && is_output || self.is_carried(model, *it, is_sent));
        match signals.is_empty() && announced.is_empty() && is_declared {
            false => Ok(Meant { signals, announced }),
            true if !users.is_empty() => Err(fault(format!("no function in SDL receives `{name}`"))
                .with_help(format!("`sent {name}` is true when it is sent"))
                .into()),
            true => Err(fault(format!("no function of the interface view sends or calls `{name}`")).into()),
        }
    }

    /// Whether `name` is what only some senders call a signal. The functions outside SDL count as one.
    fn is_shared(&self, model: &Model, signal: SignalId, name: &Name) -> bool {
        let passages = || self.passages.iter().filter(|it| it.signal == signal);
        let is_inner = |it: &Passage| matches!(it.from, Party::Process(_));
        !model.signals[signal].name.eq_ignore_ascii_case(name.key())
            && passages().any(|it| it.sent_as != name.key())
            && passages().any(is_inner)
    }

    /// Whether something may send `signal`: to anybody if `is_sent`, and else to a function in SDL.
    fn is_carried(&self, model: &Model, signal: SignalId, is_sent: bool) -> bool {
        let mut passages = self.passages.iter().filter(|it| it.signal == signal);
        model.signals[signal].kind == SignalKind::Timer
            || self.calls.from_outside.iter().any(|it| it.1 == signal)
            || passages.any(|it| is_sent || matches!(it.to[..], [Party::Process(_)]))
    }
}
