//! What a step does outside its instance, and how that is carried out.

use if_ir::{
    ChannelId, FindingKind, Observe, OnFull, Pid, Place, Receiver, RouteId, SignalId, SignalKind, Value,
};

use super::Interpreter;
use super::tape::{Halt, Tape};
use crate::state::Scalars;
use crate::step::{Destination, Recorded};
use crate::{Instance, Label, Message, Note, Slot, State};

/// A change outside the instance that moves. Effects take place in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effect {
    /// A signal goes to any one of `destinations` that is alive.
    Send { place: Place, message: Message, to: Option<Pid>, destinations: Vec<Destination> },
    /// A timer's signal is taken out of the instance's own port.
    Withdraw(Message),
    /// A free slot gets this instance.
    Create(Slot, Instance),
    /// Another instance has run a procedure, and is this now.
    Update(Slot, Instance),
}

impl Effect {
    /// Sends `message` straight to the port of `slot`.
    pub fn to_port(place: Place, message: Message, slot: Slot) -> Self {
        Self::Send { place, message, to: None, destinations: vec![Destination::Port(slot)] }
    }

    /// The instance in `slot` as this effect leaves it, if it changes that.
    pub fn updates(&self, slot: Slot) -> Option<&Instance> {
        match self {
            Self::Update(own, instance) if *own == slot => Some(instance),
            _ => None,
        }
    }

    /// The instance that it creates in `slot`, if any.
    pub fn creates(&self, slot: Slot) -> Option<&Instance> {
        match self {
            Self::Create(own, instance) if *own == slot => Some(instance),
            _ => None,
        }
    }
}

impl Interpreter<'_> {
    /// Where an output over `routes` may go, before it is known who is alive.
    pub(crate) fn destinations(&self, routes: &[RouteId], to: Option<Pid>) -> Vec<Destination> {
        let mut all = Vec::new();
        for &id in routes {
            let ends = self.route_ends(id, to);
            match self.model.routes[id].channels.first() {
                Some(first) if !ends.is_empty() => all.push(Destination::Channel(*first, id)),
                _ => all.extend(ends),
            }
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    fn route_ends(&self, route: RouteId, to: Option<Pid>) -> Vec<Destination> {
        let mut ends = Vec::new();
        for receiver in &self.model.routes[route].receivers {
            match receiver {
                Receiver::Environment if to.is_none_or(|pid| pid == Pid::Environment) => {
                    ends.push(Destination::Environment);
                }
                Receiver::Environment => {}
                Receiver::Process(process) => {
                    let slots =
                        self.slots(*process).filter(|&slot| to.is_none_or(|pid| pid == self.pid(slot)));
                    ends.extend(slots.map(Destination::Port));
                }
            }
        }
        ends
    }

    /// What `channel` does with its oldest signal.
    pub(crate) fn onward(&self, channel: ChannelId, oldest: &Message) -> Effect {
        let (route, to) = oldest.transit.unwrap_or_default();
        let mut later = self.model.routes[route].channels.iter().skip_while(|id| **id != channel).skip(1);
        let destinations = match later.next() {
            Some(next) => vec![Destination::Channel(*next, route)],
            None => self.route_ends(route, to),
        };
        let message = Message { transit: None, is_late: false, ..oldest.clone() };
        Effect::Send { place: self.model.channels[channel].place, message, to, destinations }
    }

    /// The index of a destination's queue; `None` for the environment.
    pub(crate) fn queue(&self, destination: Destination) -> Option<usize> {
        match destination {
            Destination::Environment => None,
            Destination::Port(slot) => Some(slot),
            Destination::Channel(channel, _) => Some(self.queue_of(channel)),
        }
    }

    /// `message` as it waits at `destination`.
    pub(crate) fn as_queued(&self, message: &Message, to: Option<Pid>, destination: Destination) -> Message {
        let transit = if let Destination::Channel(_, route) = destination { Some((route, to)) } else { None };
        if self.is_tracing {
            return Message { transit, ..message.clone() };
        }
        let keep = &self.system.relevance.signals[message.signal.index()];
        let arguments =
            keep.parameters.iter().zip(&message.arguments).map(|(keep, value)| keep.apply(value)).collect();
        let sender =
            if keep.sender || message.sender == Pid::Environment { message.sender } else { Pid::Null };
        Message { arguments, sender, transit, ..*message }
    }

    /// The finding for a signal that nobody can get.
    pub(crate) fn no_receiver(&self, place: Place, message: &Message, to: Option<Pid>) -> Note {
        let why = match to {
            None => "no instance that could get it is alive",
            Some(Pid::Null) => "it is addressed to Null",
            Some(_) => "the instance that it is addressed to has stopped, or no path leads there",
        };
        let signal = &self.model.signals[message.signal].name;
        Note::distinct(FindingKind::NoReceiver, place, format!("{signal} reaches nobody: {why}"))
    }

    /// The finding for a signal that finds `destination` full.
    pub(crate) fn overflow(&self, place: Place, message: &Message, destination: Destination) -> Note {
        let queue = match destination {
            Destination::Port(slot) if self.has_interfaces() => {
                format!("its queue in {}", self.process(slot).name)
            }
            Destination::Port(slot) => format!("the port of {}", self.process(slot).name),
            Destination::Channel(channel, _) => format!("the channel {}", self.model.channels[channel].name),
            Destination::Environment => "the environment".to_owned(),
        };
        let (signal, bound) =
            (&self.model.signals[message.signal].name, self.system.queue_size(message.signal));
        let (kind, fate) = match self.system.options.on_full {
            OnFull::Lose => (FindingKind::Overflow, "is lost at"),
            _ => (FindingKind::QueueBound, "does not fit into"),
        };
        Note::distinct(kind, place, format!("{signal} {fate} {queue}, which is full with {bound}"))
    }

    /// Carries out an effect of a step of the instance in `own`, if any.
    pub(crate) fn carry_out(
        &self,
        state: &mut State,
        own: Option<Slot>,
        effect: &Effect,
        tape: &mut Tape,
    ) -> Result<(), Halt> {
        match effect {
            Effect::Send { place, message, to, destinations } => {
                let is_dead = |it| matches!(it, Destination::Port(slot) if state.instances[slot].is_none());
                let alive = destinations.iter().copied().filter(|it| !is_dead(*it));
                if let Some(destination) = tape.pick_from(alive.collect()) {
                    return self.deliver(state, *place, message, *to, destination, tape);
                }
                tape.log.note(self.no_receiver(*place, message, *to));
                tape.record(*place, || Recorded::Arrival(None));
            }
            Effect::Withdraw(timer) => {
                if let Some(slot) = own {
                    state.queues[slot].retain(|it| !is_same_timer(it, timer));
                }
            }
            Effect::Update(slot, instance) => state.instances[*slot] = Some(instance.clone()),
            Effect::Create(slot, instance) => {
                let process = self.owner(*slot).index();
                let made = &mut state.globals.numbered[process];
                let is_numbered = *made < self.system.sets[process].numbered;
                *made += u32::from(is_numbered);
                state.instances[*slot] =
                    Some(Instance { number: if is_numbered { *made } else { 0 }, ..instance.clone() });
            }
        }
        Ok(())
    }

    /// Where `signal` goes among those that are `waiting`, unless its queue is full.
    pub(crate) fn room(
        &self,
        waiting: impl Iterator<Item = SignalId> + Clone,
        signal: SignalId,
    ) -> Option<usize> {
        let (before, sharing) = if self.has_interfaces() {
            (waiting.clone().filter(|it| *it <= signal).count(), waiting.filter(|it| *it == signal).count())
        } else {
            (waiting.clone().count(), waiting.count())
        };
        (sharing < self.system.queue_size(signal) as usize).then_some(before)
    }

    fn deliver(
        &self,
        state: &mut State,
        place: Place,
        message: &Message,
        to: Option<Pid>,
        destination: Destination,
        tape: &mut Tape,
    ) -> Result<(), Halt> {
        let Some(queue) = self.queue(destination) else {
            tape.record(place, || Recorded::Arrival(Some(destination)));
            if self.system.options.observe != Observe::Findings {
                tape.log.labels.push(Label::Output(message.signal, message.arguments.clone()));
            }
            return Ok(());
        };
        if let Some(at) = self.room(state.queues[queue].iter().map(|it| it.signal), message.signal) {
            tape.record(place, || Recorded::Arrival(Some(destination)));
            state.queues[queue].insert(at, self.as_queued(message, to, destination));
            return Ok(());
        }
        tape.record(place, || Recorded::Refusal(destination));
        let note = self.overflow(place, message, destination);
        match self.system.options.on_full {
            OnFull::Cut => return Err(note.into()),
            OnFull::Block => return Err(Halt::Blocked),
            OnFull::Lose => tape.log.note(note),
        }
        // A timer whose signal is lost is no longer active.
        if self.model.signals[message.signal].kind == SignalKind::Timer
            && let Some(owner) = &mut state.instances[queue]
        {
            owner.timers.retain(|timer| !(timer.remaining.is_none() && is_signal_of(message, timer)));
        }
        Ok(())
    }

    /// Empties the slot of an instance that has stopped.
    ///
    /// If the slot can be taken again, the instance's PId becomes a stale one. Stale PIds are then numbered
    /// by their first occurrence, so that the numbers stay bounded.
    pub(crate) fn retire(&self, state: &mut State, slot: Slot, tape: &mut Tape) {
        state.instances[slot] = None;
        state.queues[slot].clear();
        if !self.system.sets[self.owner(slot).index()].created {
            return;
        }
        let (own, mut stale) = (self.pid(slot), Vec::new());
        state.replace_scalars(&mut |value| {
            if let Value::Pid(pid) = value
                && (*pid == own || matches!(pid, Pid::Stale(_)))
                && !stale.contains(pid)
            {
                stale.push(*pid);
            }
            None
        });
        // A tracer knows stale PIds by their numbers, so there they keep them.
        let unused = (0..).map(Pid::Stale).find(|pid| !stale.contains(pid)).unwrap_or(own);
        tape.record(Place::default(), || Recorded::Retire(unused));
        state.replace_scalars(&mut |value| {
            let Value::Pid(pid) = value else { return None };
            let number = stale.iter().position(|other| other == pid)?;
            let renamed =
                if self.is_tracing { (*pid == own).then_some(unused)? } else { Pid::Stale(number as u32) };
            Some(Value::Pid(renamed))
        });
    }
}

/// Whether `message` is the signal of `timer`.
pub(crate) fn is_signal_of(message: &Message, timer: &crate::Timer) -> bool {
    message.signal == timer.signal && message.arguments == timer.arguments
}

/// Whether both are the signal of one timer.
pub(crate) fn is_same_timer(a: &Message, b: &Message) -> bool {
    a.signal == b.signal && a.arguments == b.arguments
}
