//! The kinds of finding that a search can report.

use std::fmt;
use std::str::FromStr;

use common::Severity;
use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal $severity:ident;)*) => {
        /// The kind of a finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum FindingKind {
            $($(#[$doc])* $kind,)*
        }

        impl FindingKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The name in reports and on the command line.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// The severity unless the user allows or denies the kind.
            pub fn default_severity(self) -> Severity {
                match self {
                    $(Self::$kind => Severity::$severity,)*
                }
            }
        }
    };
}

kinds! {
    /// No step is possible, and a live instance is outside its end states.
    Deadlock "deadlock" Error;
    /// The system runs on, but an instance outside its end states can never move again.
    Stuck "stuck" Error;
    /// A value lies outside its syntype.
    Range "range" Error;
    /// An array or string index is out of bounds.
    Index "index" Error;
    /// A divisor is zero.
    DivisionByZero "division-by-zero" Error;
    /// No answer of a decision matches.
    NoAnswer "no-answer" Error;
    /// A value that was never assigned decides something.
    UndefinedValue "undefined-value" Error;
    /// A transition can never reach a state.
    EndlessTransition "endless-transition" Error;
    /// A C function of the user's crashes, hangs or is not pure.
    ExternalCode "external-code" Error;
    /// An invariant or assertion is false.
    Invariant "invariant" Error;
    /// A run violates an LTL formula.
    Ltl "ltl" Error;
    /// A run goes on for ever without progress.
    NonProgress "non-progress" Error;
    /// No run reaches what the user requires to be reachable.
    Unreachable "unreachable" Error;
    /// An observer reaches an error state.
    Observer "observer" Error;
    /// An MCL formula is false.
    Mcl "mcl" Error;
    /// A signal from inside the system, or a timer, is dropped unread.
    Discard "discard" Warning;
    /// An output reaches nobody.
    NoReceiver "no-receiver" Warning;
    /// A signal is lost at a full port or channel.
    Overflow "overflow" Warning;
    /// No run reaches a transition or branch.
    DeadCode "dead-code" Warning;
    /// A property holds only because its premise never occurs.
    Vacuous "vacuous" Warning;
    /// The system can never become quiet again, so time stands still.
    FrozenTime "frozen-time" Bound;
    /// A port or channel outgrows its bound.
    QueueBound "queue-bound" Bound;
    /// An instance set without a maximum outgrows its bound.
    InstanceBound "instance-bound" Bound;
    /// A value, an age or a call stack outgrows what a state can hold.
    ValueBound "value-bound" Bound;
    /// Only some values of an input or of ANY were tried.
    SampledInput "sampled-input" Bound;
    /// The model does not cover every behaviour of the specification.
    Approximate "approximate" Bound;
    /// The search was stopped early.
    Limit "limit" Bound;
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for FindingKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|kind| kind.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
            format!("`{name}` is no kind of finding; the kinds are {}", names.join(", "))
        })
    }
}

/// By name in binary formats too, so that a new kind does not change what a checkpoint means.
impl Serialize for FindingKind {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for FindingKind {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}
