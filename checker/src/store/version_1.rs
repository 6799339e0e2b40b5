//! The parts of a state as checkpoints of version 1 hold them.

use if_ir::{Pid, RouteId, SignalId, Value};
use serde::Deserialize;

use super::encode;
use crate::{Burst, Frame, Position, Split, Timer};

#[derive(Deserialize)]
struct Instance {
    position: Position,
    frames: Vec<Frame>,
    timers: Vec<Timer>,
    number: u32,
}

#[derive(Deserialize)]
pub(super) struct Message {
    signal: SignalId,
    arguments: Vec<Value>,
    sender: Pid,
    transit: Option<(RouteId, Option<Pid>)>,
}

#[derive(Deserialize)]
pub(super) struct Globals {
    burst: u32,
    numbered: Vec<u32>,
}

/// The bytes that the same instance, or empty slot, has today.
pub(super) fn instance(bytes: Box<[u8]>) -> Option<Box<[u8]>> {
    let old: Option<Instance> = postcard::from_bytes(&bytes).ok()?;
    let new = old.map(|Instance { position, frames, timers, number }| crate::Instance {
        position,
        frames,
        timers,
        number,
        split: Split::default(),
    });
    Some(encode(&new).into())
}

/// Version 1 reported no discard of a signal from the environment, so none counts as expected where that is in doubt.
pub(super) fn message(old: Message, marks_unexpected: bool) -> crate::Message {
    let is_unexpected = marks_unexpected && old.sender == Pid::Environment;
    let message = crate::Message::new(old.signal, old.arguments, old.sender);
    crate::Message { transit: old.transit, is_unexpected, ..message }
}

pub(super) fn globals(old: Globals) -> crate::Globals {
    crate::Globals { burst: Burst { signals: old.burst, impolite: 0 }, numbered: old.numbered, late: 0 }
}
