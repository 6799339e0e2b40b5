//! Runs in SDL's terms.

mod tracer;

use if_ir::Place;
use serde::{Deserialize, Serialize};
pub use tracer::{Tracer, trace_of};

use crate::StepId;

/// A run from the first state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Trace {
    /// The steps.
    pub steps: Vec<TraceStep>,
    /// For a run that never ends: the position of the step that follows the last one again.
    pub loop_start: Option<usize>,
}

/// One step. Values are SDL text, and an instance is named `sender`, or `client[2]` by order of creation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TraceStep {
    /// Identifies the step to an interpreter of the same system.
    pub id: StepId,
    /// The time at which it begins.
    pub time: String,
    /// The instance, the channel, `env` or `time`.
    pub actor: String,
    /// The trigger of a transition, or the declaration of the timer, channel or signal.
    pub place: Option<Place>,
    /// The instance's state before, as `state` or `procedure.state`. There is none before START or in a pause.
    pub from: Option<String>,
    /// Its state afterwards. There is none after STOP, in a pause, or where the path is cut.
    pub to: Option<String>,
    /// What happens, in order.
    pub events: Vec<Event>,
    /// The variables that have another value afterwards.
    pub changes: Vec<Change>,
    /// Whether a dynamic error or a bound cuts the path within this step.
    pub is_cut: bool,
}

/// Something that happens within a step, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Event {
    /// What happens.
    #[serde(flatten)]
    pub kind: EventKind,
    /// Where in the source.
    pub place: Option<Place>,
}

/// A signal or timer with its values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signal {
    /// Its name.
    pub name: String,
    /// Its values.
    pub values: Vec<String>,
}

/// A signal that waits while time passes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Late {
    /// The signal.
    pub signal: Signal,
    /// Its channel, or the function in whose queue it is.
    pub within: String,
}

/// What happens within a step. Users' saved traces hold these names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum EventKind {
    /// The start transition begins.
    Start,
    /// A transition goes on after a pause.
    Resume,
    /// A continuous signal fires.
    Continuous,
    /// A spontaneous transition fires.
    Spontaneous,
    /// A signal is consumed.
    Input { signal: Signal, sender: String },
    /// A signal is dropped unread.
    Discard { signal: Signal, sender: String },
    /// A signal is sent, or passed on by a channel. `to` is an instance, a channel or `env`, unless it reaches nobody.
    /// It `is_refused` by a full port or channel.
    Output { signal: Signal, sender: String, to: Option<String>, is_refused: bool },
    /// A timer is set to expire `after` this long.
    Set { timer: Signal, after: String },
    /// A timer is reset.
    Reset { timer: Signal },
    /// A timer's signal enters the port, unless it `is_refused` by a full one.
    Expire { timer: Signal, is_refused: bool },
    /// An `instance` of `process` is made, unless the set is at its maximum.
    Create { process: String, instance: Option<String> },
    /// Another `instance` runs one of its procedures, which is named with its arguments, for this one.
    Call { procedure: Signal, instance: String },
    /// Another `instance`, or an observer, moves to `state` within this step.
    Enter { instance: String, state: String },
    /// The instance stops.
    Stop,
    /// DECISION ANY, or an `informal` decision, takes the branch at this event's place.
    Branch { informal: bool },
    /// ANY, or `external` code without a body, gives `value`.
    Pick { value: String, external: Option<String> },
    /// `write` or `writeln` prints `text`, with the line break if there is one.
    Write { text: String },
    /// Time passes. The signals that are `late` from now on stay where they are meanwhile.
    Tick {
        duration: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        late: Vec<Late>,
    },
}

/// A variable, or a part of one, that a step changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Its name, such as `count`, `frame!seq` or `collect.total`.
    pub variable: String,
    /// Its new value.
    pub value: String,
}

impl Trace {
    /// Whether a dynamic error or a bound cuts its last step short.
    pub fn is_cut(&self) -> bool {
        self.steps.last().is_some_and(|last| last.is_cut)
    }

    /// The informal decisions and calls of external code whose outcome this run assumes.
    pub fn guesses(&self) -> impl Iterator<Item = &Event> {
        self.steps.iter().flat_map(|step| &step.events).filter(|event| {
            matches!(
                event.kind,
                EventKind::Branch { informal: true } | EventKind::Pick { external: Some(_), .. }
            )
        })
    }
}

impl std::fmt::Display for Signal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)?;
        if self.values.is_empty() { Ok(()) } else { write!(f, "({})", self.values.join(", ")) }
    }
}
