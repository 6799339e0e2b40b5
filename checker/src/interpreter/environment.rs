//! What the environment may send, and when.

use if_ir::{Environment, FindingKind, Observe, Pid, SignalId};

use super::Interpreter;
use super::effect::Effect;
use super::select::{LiveInstance, waiting_inputs};
use super::tape::{Halt, Tape};
use crate::step::Recorded;
use crate::{Actor, Burst, Label, Message, Note, Slot, State};

impl Interpreter<'_> {
    /// Whether the environment sends in bursts.
    pub(crate) fn sends_in_bursts(&self) -> bool {
        self.system.options.environment == Environment::Bursts
    }

    /// Whether the environment may add a signal to `burst`.
    pub(crate) fn may_send(&self, burst: Burst) -> bool {
        !self.sends_in_bursts() || burst.signals < self.system.options.burst
    }

    /// Whether that may be one which the receiver does not expect, or while one of its name still waits.
    pub(crate) fn may_be_impolite(&self, burst: Burst) -> bool {
        self.sends_in_bursts() && self.may_send(burst) && burst.impolite < self.system.options.impolite
    }

    /// What a step of `actor` makes of the `burst` that counts in `state`.
    pub(crate) fn burst_after(&self, state: &State, burst: Burst, actor: Actor) -> Burst {
        match actor {
            Actor::Environment(slot, signal) if self.sends_in_bursts() => {
                burst.with(!self.is_polite(state, slot, signal))
            }
            Actor::Time => Burst::default(),
            _ => burst,
        }
    }

    /// The signals that the environment has for the instances in `slot`.
    pub(crate) fn inputs(&self, slot: Slot) -> impl Iterator<Item = SignalId> {
        let signals = self.process(slot).from_environment.iter().copied();
        signals.filter(|id| self.system.offers[id.index()].is_some())
    }

    /// Those that it may send politely, unless one of the same name waits in the port.
    pub(crate) fn offered(&self, live: &LiveInstance) -> impl Iterator<Item = SignalId> {
        self.inputs(live.slot).filter(|id| !self.sends_in_bursts() || live.expects(*id))
    }

    /// Whether the instance in `slot` expects `signal`, and none of that name from the environment waits in its port.
    pub(super) fn is_polite(&self, state: &State, slot: Slot, signal: SignalId) -> bool {
        !self.sends_in_bursts()
            || self.live_instance(state, slot).is_some_and(|it| it.expects(signal))
                && waiting_inputs(&state.queues[slot]).all(|waiting| waiting != signal)
    }

    /// Each signal that the environment has for an instance of `state`.
    pub(super) fn all_inputs(&self, state: &State) -> impl Iterator<Item = (Slot, SignalId)> {
        let live = (0..self.slot_count()).filter(|slot| state.instances[*slot].is_some());
        live.flat_map(|slot| self.inputs(slot).map(move |signal| (slot, signal)))
    }

    /// Whether a `signal` that the environment sends to this instance now is marked as unexpected.
    pub(crate) fn is_unexpected(&self, live: &LiveInstance, signal: SignalId) -> bool {
        self.system.options.marks_unexpected() && !live.expects(signal)
    }

    /// Whether discarding `message` is a finding. The environment's is one only if it was expected when it was sent.
    pub(super) fn reports_discard(&self, message: &Message) -> bool {
        let options = &self.system.options;
        message.sender != Pid::Environment
            || options.sends_only_expected()
            || options.marks_unexpected() && !message.is_unexpected
    }

    /// Lets the environment send `signal` with one of its offers.
    pub(crate) fn input(
        &self,
        slot: Slot,
        signal: SignalId,
        is_unexpected: bool,
        tape: &mut Tape,
    ) -> Result<Effect, Halt> {
        let offer = self.system.offers[signal.index()].as_ref().ok_or(Halt::Blocked)?;
        let arguments = offer.arguments.get(tape.pick(offer.arguments.len())).ok_or(Halt::Blocked)?.clone();
        let (name, place) = (&self.model.signals[signal].name, self.model.signals[signal].place);
        if offer.sampled {
            let count = offer.arguments.len();
            let text = format!("the environment sent {name} with only {count} of its possible values");
            tape.log.note(Note::new(FindingKind::SampledInput, place, text));
        }
        if self.system.options.observe != Observe::Findings {
            tape.log.labels.push(Label::Input(signal, arguments.clone()));
        }
        let message = Message { is_unexpected, ..Message::new(signal, arguments, Pid::Environment) };
        tape.log.events |= self.sent(&message, place)?;
        tape.record(place, || Recorded::Send(message.clone()));
        Ok(Effect::to_port(place, message, slot))
    }
}
