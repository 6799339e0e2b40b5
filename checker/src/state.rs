//! A state of the whole system, as the interpreter sees it.

use if_ir::{BodyId, Key, NodeId, Pid, Rational, RouteId, SignalId, StateId, Value, VarId};
use serde::{Deserialize, Serialize};

/// The position of an instance in a state. The slots of one set are adjacent.
pub type Slot = usize;

/// A state between two steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct State {
    /// The instance in each slot.
    pub instances: Vec<Option<Instance>>,
    /// The port of each slot, then the FIFO of each channel. The oldest signal comes first.
    pub queues: Vec<Vec<Message>>,
    /// What belongs to no instance.
    pub globals: Globals,
}

/// The part of a state that belongs to no instance or channel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Globals {
    /// What the environment has sent since the last quiet state.
    pub burst: Burst,
    /// For each set, how many of its numbered instances have been made.
    pub numbered: Vec<u32>,
    /// How many signals have been late so far.
    pub late: u32,
}

/// The signals that the environment sends from one quiet state to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Burst {
    /// How many there have been.
    pub signals: u32,
    /// How many of them the receiver did not expect, or found one of their name waiting.
    pub impolite: u32,
}

impl Burst {
    /// The burst with one more signal.
    pub(crate) fn with(self, is_impolite: bool) -> Self {
        Self { signals: self.signals + 1, impolite: self.impolite + u32::from(is_impolite) }
    }
}

/// An instance without its port.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instance {
    /// Where it rests, in the body of its last frame.
    pub position: Position,
    /// The process's own frame, then one for each procedure that is running.
    pub frames: Vec<Frame>,
    /// Its active timers, ascending.
    pub timers: Vec<Timer>,
    /// Its number in order of creation if a property names that, else 0.
    pub number: u32,
    /// What it has to do with transitions that are paused.
    pub split: Split,
}

/// What paused transitions leave in an instance. All is empty while transitions are atomic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Split {
    /// The calls of other functions within which its own transition is paused, outermost first.
    pub calls: Vec<Activation>,
    /// The event atoms that its own transition has made true, and holds back until its end.
    pub events: u64,
    /// How many calls of its procedures are paused.
    pub paused_calls: u32,
    /// The instance whose paused call has taken its lock.
    pub lock_holder: Option<Slot>,
}

/// A paused call of another function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Activation {
    /// The function.
    pub slot: Slot,
    /// The frames of the call, counted as if they stood right after the function's own.
    pub frames: Vec<Frame>,
    /// The node of the last frame that comes next, or that is the next call.
    pub node: NodeId,
    /// Whether the call holds the function's lock.
    pub is_protected: bool,
}

/// Where an instance rests between steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Position {
    /// Before its start transition.
    Start,
    /// In a state.
    Waiting(StateId),
    /// In the middle of a transition: before this node, or within the call that it makes.
    Paused(NodeId),
}

/// One activation of a body.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// The body.
    pub body: BodyId,
    /// The call that made it, in the frame before.
    pub call: NodeId,
    /// The value of each variable. Those of IN/OUT parameters are unused.
    pub variables: Vec<Value>,
    /// What each IN/OUT parameter stands for.
    pub references: Vec<(VarId, Reference)>,
}

/// A variable of some frame, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reference {
    /// The frame, counted from the process's own.
    pub frame: usize,
    /// The variable, which is no IN/OUT parameter.
    pub var: VarId,
    /// The way to the part.
    pub path: Vec<Key>,
}

/// An active timer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Timer {
    /// Its signal.
    pub signal: SignalId,
    /// Its arguments, which tell it from others of that name.
    pub arguments: Vec<Value>,
    /// The time until it is due; `None` once its signal is in the port.
    pub remaining: Option<Rational>,
}

/// A signal in a port or channel.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    /// The signal.
    pub signal: SignalId,
    /// The values that it carries.
    pub arguments: Vec<Value>,
    /// The sender; Null where that cannot matter, unless it is the environment.
    pub sender: Pid,
    /// While in a channel: its route, and the PId that it is addressed to.
    pub transit: Option<(RouteId, Option<Pid>)>,
    /// Whether time has passed while it was the next to leave its channel or queue.
    pub is_late: bool,
    /// Whether the environment sent it to a state that neither inputs nor saves it, where that is noted.
    pub is_unexpected: bool,
}

impl Message {
    /// A signal as it sets out.
    pub fn new(signal: SignalId, arguments: Vec<Value>, sender: Pid) -> Self {
        Self { signal, arguments, sender, transit: None, is_late: false, is_unexpected: false }
    }
}

/// A part of a state whose scalars change when time passes or an instance stops.
pub(crate) trait Scalars {
    /// Replaces each scalar for which `replace` gives another, in a fixed order.
    fn replace_scalars(&mut self, replace: &mut impl FnMut(&Value) -> Option<Value>);
}

impl Instance {
    /// The running body.
    pub fn body(&self) -> BodyId {
        self.frames.last().map_or(BodyId::MAIN, |frame| frame.body)
    }

    /// Whether it is in the middle of a transition of its own, or of a call from another.
    pub fn is_paused(&self) -> bool {
        matches!(self.position, Position::Paused(_)) || self.split.paused_calls > 0
    }
}

impl Timer {
    /// Whether its signal may enter the port now.
    pub(crate) fn is_due(&self) -> bool {
        self.remaining == Some(0.into())
    }
}

impl Activation {
    /// The running body.
    pub fn body(&self) -> BodyId {
        self.frames.last().map_or(BodyId::MAIN, |frame| frame.body)
    }
}

impl Scalars for Instance {
    fn replace_scalars(&mut self, replace: &mut impl FnMut(&Value) -> Option<Value>) {
        let paused = self.split.calls.iter_mut().flat_map(|call| &mut call.frames);
        for frame in self.frames.iter_mut().chain(paused) {
            let keys = frame.references.iter_mut().flat_map(|(_, reference)| &mut reference.path);
            let indices = keys.filter_map(|key| if let Key::Index(index) = key { Some(index) } else { None });
            frame.variables.iter_mut().chain(indices).for_each(|value| value.replace_scalars(replace));
        }
        let arguments = self.timers.iter_mut().flat_map(|timer| &mut timer.arguments);
        arguments.for_each(|value| value.replace_scalars(replace));
        self.timers.sort_unstable();
    }
}

impl Scalars for Vec<Message> {
    fn replace_scalars(&mut self, replace: &mut impl FnMut(&Value) -> Option<Value>) {
        for message in self {
            message.arguments.iter_mut().for_each(|value| value.replace_scalars(replace));
            let address = message.transit.as_mut().and_then(|(_, to)| to.as_mut());
            for pid in [&mut message.sender].into_iter().chain(address) {
                if let Some(Value::Pid(other)) = replace(&Value::Pid(*pid)) {
                    *pid = other;
                }
            }
        }
    }
}

impl Scalars for State {
    fn replace_scalars(&mut self, replace: &mut impl FnMut(&Value) -> Option<Value>) {
        self.instances.iter_mut().flatten().for_each(|instance| instance.replace_scalars(replace));
        self.queues.iter_mut().for_each(|queue| queue.replace_scalars(replace));
    }
}
