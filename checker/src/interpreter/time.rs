//! The passing of time.

use if_ir::{Rational, Value};
use num_traits::CheckedSub;

use super::Interpreter;
use super::select::LiveInstance;
use crate::state::Scalars;
use crate::{Instance, Message, State};

/// What some part of a state has to do with time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TimeSummary {
    /// The time until the next timer is due.
    pub expiry: Option<Rational>,
    /// Whether a Time value that will be read is still young enough to be told from older ones.
    pub ageing: bool,
    /// Whether something may become possible merely because NOW changes.
    pub watching: bool,
}

impl TimeSummary {
    /// That of both parts together.
    pub fn and(self, other: Self) -> Self {
        Self {
            expiry: self.expiry.into_iter().chain(other.expiry).min(),
            ageing: self.ageing || other.ageing,
            watching: self.watching || other.watching,
        }
    }
}

impl Interpreter<'_> {
    fn is_ageing<'v>(&self, mut values: impl Iterator<Item = &'v Value>) -> bool {
        let clock = &self.system.clock;
        values.any(|value| value.find(&mut |part| clock.aged(part, clock.unit).is_some()).is_some())
    }

    pub(crate) fn instance_timing(&self, live: &LiveInstance) -> TimeSummary {
        let Instance { frames, timers, split, .. } = live.instance;
        let frames = frames.iter().chain(split.calls.iter().flat_map(|call| &call.frames));
        let values = frames.flat_map(|it| &it.variables).chain(timers.iter().flat_map(|it| &it.arguments));
        TimeSummary {
            expiry: timers.iter().filter_map(|timer| timer.remaining).filter(|it| *it > 0.into()).min(),
            ageing: self.is_ageing(values),
            watching: live.watches_time(),
        }
    }

    pub(crate) fn queue_timing(&self, queue: &[Message]) -> TimeSummary {
        let ageing = self.is_ageing(queue.iter().flat_map(|message| &message.arguments));
        TimeSummary { ageing, ..TimeSummary::default() }
    }

    pub(crate) fn timing(&self, state: &State) -> TimeSummary {
        let instances = (0..self.slot_count()).filter_map(|slot| self.live_instance(state, slot));
        let queues = state.queues.iter().map(|queue| self.queue_timing(queue));
        let parts = instances.map(|it| self.instance_timing(&it)).chain(queues);
        parts.fold(TimeSummary::default(), TimeSummary::and)
    }

    /// How much time passes in a quiet state. `may_move` tells whether a spontaneous transition or the
    /// environment could move there.
    pub(crate) fn delay(&self, timing: TimeSummary, may_move: bool) -> Option<Rational> {
        let is_watched = timing.ageing && (may_move || timing.watching || self.properties_read_now);
        match timing.expiry {
            _ if !self.counts_time() => None,
            Some(_) if may_move => Some(self.system.clock.unit),
            _ if is_watched => Some(self.system.clock.unit),
            expiry => expiry,
        }
    }

    fn aged(&self, value: &Value, passed: Rational) -> Option<Value> {
        match value {
            Value::Time(offset) if self.is_tracing => offset.checked_sub(&passed).map(Value::Time),
            _ => self.system.clock.aged(value, passed),
        }
    }

    pub(crate) fn age_instance(&self, instance: &mut Instance, passed: Rational) {
        for remaining in instance.timers.iter_mut().filter_map(|timer| timer.remaining.as_mut()) {
            *remaining = remaining.checked_sub(&passed).unwrap_or(*remaining).max(0.into());
        }
        instance.replace_scalars(&mut |value| self.aged(value, passed));
    }

    pub(crate) fn age_queue(&self, queue: &mut Vec<Message>, passed: Rational) {
        queue.replace_scalars(&mut |value| self.aged(value, passed));
    }

    /// Lets time pass. Timers and Time values are relative to NOW, so they all count down.
    pub(crate) fn age(&self, state: &mut State, passed: Rational) {
        state.instances.iter_mut().flatten().for_each(|instance| self.age_instance(instance, passed));
        state.queues.iter_mut().for_each(|queue| self.age_queue(queue, passed));
    }
}
