//! Steps, and what is noticed while one is taken.

use if_ir::{
    ChannelId, ExternalId, FindingKind, PartId, Pid, Place, ProcessId, Rational, Refinement, SignalId,
    SortId, Value,
};
use serde::{Deserialize, Serialize};

use crate::{Message, Slot, State, Timer};

/// Who takes a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    /// An instance starts, consumes or discards a signal, takes a continuous signal, or goes on after a pause.
    Instance(Slot),
    /// An instance takes a spontaneous transition.
    Spontaneous(Slot),
    /// A timer of this name enters its owner's port.
    Timer(Slot, SignalId),
    /// A channel passes on its oldest signal.
    Channel(ChannelId),
    /// The environment sends this signal to an instance.
    Environment(Slot, SignalId),
    /// Time passes.
    Time,
}

impl Actor {
    /// The instance whose transition a step of this actor is, if it is one.
    pub fn instance(self) -> Option<Slot> {
        if let Self::Instance(slot) | Self::Spontaneous(slot) = self { Some(slot) } else { None }
    }
}

/// Tells a step from all others of its state.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StepId {
    /// Who takes it.
    pub actor: Actor,
    /// Which alternative it takes wherever there are several.
    pub choices: Vec<u32>,
}

/// A step that is possible in some state.
#[derive(Clone, Debug)]
pub struct Step {
    /// Which one.
    pub id: StepId,
    /// Whether the step need not be taken: time may pass although it is possible.
    pub optional: bool,
    /// Where it leads; `None` where a dynamic error or a bound cuts the path. That is then the log's last note.
    pub target: Option<State>,
    /// What was noticed.
    pub log: Log,
}

/// What is noticed while a step is taken.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Log {
    /// The findings.
    pub notes: Vec<Note>,
    /// The transitions and branches that it reached, and the ids that stand for its actions.
    pub parts: Vec<(ProcessId, PartId)>,
    /// The `sent` and `received` atoms that it makes true, a bit for each.
    pub events: u64,
    /// What the environment sees of it, where labels are observed.
    pub labels: Vec<Label>,
    /// Whether it drops a signal unread, which is no transition.
    pub is_discard: bool,
    /// The signal that it consumes or discards.
    pub taken: Option<SignalId>,
    /// The timers that it sets or ends.
    pub timers: Vec<TimerChange>,
    /// The queue that it takes a signal from, where each signal has its own.
    pub queue: Option<(Slot, SignalId)>,
}

/// A timer is set, or it ends: it expires, is reset or set anew, or its owner stops.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TimerChange {
    /// Its owner.
    pub slot: Slot,
    /// Its signal.
    pub signal: SignalId,
    /// Its arguments.
    pub arguments: Vec<Value>,
    /// Whether it is set, rather than ends.
    pub is_set: bool,
}

impl TimerChange {
    pub(crate) fn end(slot: Slot, timer: &Timer) -> Self {
        Self { slot, signal: timer.signal, arguments: timer.arguments.clone(), is_set: false }
    }
}

/// A finding, before it has a trace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Note {
    /// Its kind.
    pub kind: FindingKind,
    /// Where in the source.
    pub place: Place,
    /// Tells it from other findings of the same kind and place.
    pub subject: String,
    /// A sentence for the user.
    pub message: String,
    /// What would lift this bound without the user's help.
    pub refinement: Option<Refinement>,
}

impl Note {
    /// A note that is the only one of its kind at its place.
    pub fn new(kind: FindingKind, place: Place, message: String) -> Self {
        Self { kind, place, subject: String::new(), message, refinement: None }
    }

    /// A note that its message tells from others of its kind and place.
    pub fn distinct(kind: FindingKind, place: Place, message: String) -> Self {
        Self { subject: message.clone(), ..Self::new(kind, place, message) }
    }
}

impl Log {
    pub(crate) fn note(&mut self, note: Note) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(crate) fn reach(&mut self, part: (ProcessId, PartId)) {
        if !self.parts.contains(&part) {
            self.parts.push(part);
        }
    }

    pub(crate) fn timer(&mut self, change: TimerChange) {
        if !self.timers.contains(&change) {
            self.timers.push(change);
        }
    }

    /// Adds what a later phase of the same step noticed.
    pub(crate) fn append(&mut self, later: &Self) {
        later.notes.iter().for_each(|note| self.note(note.clone()));
        later.parts.iter().for_each(|part| self.reach(*part));
        self.events |= later.events;
        self.labels.extend_from_slice(&later.labels);
        self.is_discard |= later.is_discard;
        self.taken = self.taken.or(later.taken);
        self.queue = self.queue.or(later.queue);
        self.timers.extend_from_slice(&later.timers);
    }
}

/// What the environment can see.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// It sends a signal.
    Input(SignalId, Vec<Value>),
    /// It gets a signal.
    Output(SignalId, Vec<Value>),
    /// Time passes.
    Tick(Rational),
}

/// Where a signal goes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Destination {
    Environment,
    Port(Slot),
    Channel(ChannelId, if_ir::RouteId),
}

/// One thing that happens within a step. These are recorded only for the [`Tracer`](crate::Tracer).
#[derive(Clone, Debug)]
pub(crate) enum Recorded {
    Start,
    Resume,
    Continuous,
    Spontaneous,
    Input(Message),
    Discard(Message),
    /// A signal sets out. Its [`Self::Arrival`] is recorded later, in the same order.
    Send(Message),
    /// A signal enters its queue, or reaches the environment. `None` where nobody can get it.
    Arrival(Option<Destination>),
    /// In place of that, it finds the queue full.
    Refusal(Destination),
    Set(Message, Rational),
    Reset(Message),
    Expire(Message),
    Create(ProcessId, Option<Slot>),
    Invoke(Slot, if_ir::BodyId, Vec<Value>),
    Enter(Slot, if_ir::StateId),
    Stop,
    /// The PId of the instance that stopped is this one from now on.
    Retire(Pid),
    Branch {
        informal: bool,
    },
    Pick(SortId, Value, Option<ExternalId>),
    Write(Vec<(SortId, Value)>),
    Tick(Rational),
}
