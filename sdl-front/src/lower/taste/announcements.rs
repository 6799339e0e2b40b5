//! The signals by which `sent` and `received` see the synchronous calls of a TASTE project.
//!
//! A call that a formula names is announced as a signal of its own, which carries its `in` values. It is made and taken
//! in one step, so both words mean that announcement. So is an output whose queue others fill under another name.

use common::Span;
use if_ir::{ProcessId, SignalId, SignalKind};

use crate::attachments::{InterfaceId, function_of, interface_names, provided, required};
use crate::lower::{Lowerer, all};
use crate::taste::view::{Function, View};

/// Whether a sporadic interface leads to a queue of another name, which a sender with a third name fills too.
fn shares_queue(view: &View, from: InterfaceId) -> bool {
    let own = &required(view, from).name;
    view.targets(from).any(|to| {
        function_of(view, to).is_sdl()
            && provided(view, to).name != *own
            && view.sources(to).any(|it| required(view, it).name != *own)
    })
}

impl Lowerer<'_> {
    /// The signal that announces the use of a required interface of `process`, if a formula needs one.
    pub(in crate::lower) fn announcement(
        &mut self,
        process: ProcessId,
        from: InterfaceId,
    ) -> Option<SignalId> {
        if let Some(known) = self.notes.announcements.get(&from) {
            return Some(*known);
        }
        let (view, words) = (self.plan.view.as_ref()?, &self.plan.event_words);
        let (interface, scope) = (required(view, from), self.network.agent_of(process).scope()?);
        let name = &interface.name;
        let is_wanted = if interface.is_call() {
            interface_names(view, from).any(|it| words.contains(it))
        } else {
            words.contains(name.key()) && shares_queue(view, from)
        };
        if !is_wanted {
            return None;
        }
        let inputs = interface.parameters.iter().filter(|it| !it.is_output);
        let sorts = all(inputs.map(|it| self.sort_named(scope, &it.sort.clone().into())))?;
        let signal = self.add_signal(name.to_string(), name.span, sorts, SignalKind::Implicit)?;
        Some(*self.notes.announcements.entry(from).or_insert(signal))
    }

    /// The announcement that the process being lowered makes itself, when it calls the procedure whose name is
    /// `declared` there. That is so where no callee is in SDL.
    pub(in crate::lower) fn own_announcement(&mut self, declared: Span) -> Option<SignalId> {
        let view =
            self.plan.view.as_ref().filter(|it| it.span.file == declared.file && !self.only_checking)?;
        let process = self.process_id();
        let own = self.network.processes.get(process.index());
        let is_own =
            |it: &Function| it.is_sdl() && self.network.processes_called(it.name.key()).last() == own;
        let function = view.functions.iter().position(is_own)?;
        let from =
            (function, view.functions[function].required.iter().position(|it| it.name.span == declared)?);
        if view.targets(from).any(|to| function_of(view, to).is_sdl()) {
            return None;
        }
        self.announcement(process, from)
    }
}
