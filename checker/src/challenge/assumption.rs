//! Which assumption of the default model a run breaks.

use std::sync::Arc;

use if_ir::{Options, System};

use super::Challenge;
use crate::{Actor, Interpreter, Position, State, Trace};

/// What the default model takes for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumption {
    /// Nobody moves within another's transition.
    AtomicTransitions,
    /// No signal is under way while time passes.
    PunctualSignals,
    /// The environment sends at most so many signals from one quiet state to the next.
    ShortBursts(u32),
    /// It sends only what the receiver expects, and no signal while one of that name waits.
    PoliteEnvironment,
}

/// The origin of a finding that a challenge has made.
#[derive(Clone, Debug)]
pub struct Challenged {
    /// The challenge.
    pub challenge: Challenge,
    /// The assumption that its trace breaks, if it breaks one.
    pub assumption: Option<Assumption>,
    /// The system that its trace is a run of.
    pub system: Arc<System>,
}

impl Assumption {
    /// The assumption of the `main` options that `trace` breaks, which is a run of the system of `challenge`.
    pub(super) fn broken_by(
        challenge: Challenge,
        interpreter: &Interpreter,
        trace: &Trace,
        main: &Options,
    ) -> Option<Self> {
        let (mut state, mut broken) = (interpreter.initial(), None);
        for step in &trace.steps {
            if challenge == Challenge::Interleave && interrupts(&state, step.id.actor) {
                return Some(Self::AtomicTransitions);
            }
            let Some(target) = interpreter.step(&state, &step.id).and_then(|it| it.target) else { break };
            state = target;
            if state.globals.late > main.late {
                return Some(Self::PunctualSignals);
            }
            if state.globals.burst.impolite > main.impolite {
                return Some(Self::PoliteEnvironment);
            }
            if state.globals.burst.signals > main.burst {
                broken = Some(Self::ShortBursts(main.burst));
            }
        }
        // A transition that has come to a halt half-way is not atomic either.
        let has_halted =
            challenge == Challenge::Interleave && !trace.is_cut() && interrupts(&state, Actor::Time);
        broken.or(has_halted.then_some(Self::AtomicTransitions))
    }
}

/// Whether `actor` moves in `state` while another instance is paused.
fn interrupts(state: &State, actor: Actor) -> bool {
    state.instances.iter().enumerate().any(|(slot, instance)| {
        actor != Actor::Instance(slot)
            && instance.as_ref().is_some_and(|it| matches!(it.position, Position::Paused(_)))
    })
}
