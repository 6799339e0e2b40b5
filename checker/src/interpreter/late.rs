//! Signals that stay on a delaying channel, or in the queue of an interface, while time passes.
//!
//! If only such signals keep the system from being quiet, time may pass all the same, and they are late from then on.
//! Passing on a late signal, or taking it, is optional. Those behind it wait with it.

use if_ir::{SignalId, SignalKind};
use smallvec::SmallVec;

use super::Interpreter;
use crate::{Actor, Message, Slot, State, Step};

/// The oldest signal of a channel, or the oldest of one name in a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Head {
    /// The position of the channel or port in [`State::queues`].
    pub queue: usize,
    /// The name, in a port.
    pub signal: Option<SignalId>,
}

impl Head {
    /// Makes it late in `messages`, which are those of its queue.
    pub fn delay(self, messages: &mut [Message]) {
        if let Some(message) = messages.iter_mut().find(|it| self.signal.is_none_or(|own| own == it.signal)) {
            message.is_late = true;
        }
    }
}

impl Interpreter<'_> {
    /// The signals that must be late for time to pass, given who keeps the system busy and from which of its queues
    /// each takes. `None` if some step cannot wait, or the run has had too many late signals.
    pub(crate) fn late_heads(
        &self,
        late_so_far: u32,
        urgent: impl IntoIterator<Item = (Actor, Option<(Slot, SignalId)>)>,
    ) -> Option<SmallVec<[Head; 2]>> {
        let mut heads = SmallVec::new();
        for (actor, taken) in urgent {
            let head = match (actor, taken) {
                (Actor::Channel(channel), _) => Head { queue: self.queue_of(channel), signal: None },
                // A timer keeps its time, and so does a period.
                (Actor::Instance(_), Some((slot, signal)))
                    if self.model.signals[signal].kind != SignalKind::Timer =>
                {
                    Head { queue: slot, signal: Some(signal) }
                }
                _ => return None,
            };
            if !heads.contains(&head) {
                heads.push(head);
            }
        }
        (late_so_far as usize + heads.len() <= self.system.options.late as usize).then_some(heads)
    }

    /// `state`, which has these `steps`, with each signal late that keeps time from passing, if all of those can be.
    pub(crate) fn with_late_signals(&self, state: &State, steps: &[Step]) -> Option<State> {
        let urgent = steps.iter().filter(|step| !step.optional).map(|step| (step.id.actor, step.log.queue));
        let heads = self.late_heads(state.globals.late, urgent)?;
        let mut delayed = state.clone();
        delayed.globals.late += heads.len() as u32;
        heads.into_iter().for_each(|head| head.delay(&mut delayed.queues[head.queue]));
        Some(delayed)
    }
}
