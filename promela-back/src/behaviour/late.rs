//! Signals that stay on a delaying channel, or in the queue of an interface, while time passes.
//!
//! Each such queue has a flag that says that its oldest signal is late. Taking that signal keeps nobody busy.

use if_ir::{ChannelId, ProcessId, SignalId, SignalKind};

use super::Step;
use crate::cells::{Home, MAX_INT};
use crate::syntax::{Ex, TRUE, ZERO};
use crate::writer::Writer;

/// The oldest signal of a queue, which may become late.
pub struct Head {
    /// Whether it keeps the system from being quiet.
    is_urgent: Ex,
    is_late: Ex,
}

impl Writer<'_> {
    fn allows_late(&self) -> bool {
        self.system.options.late > 0 && self.system.has_time()
    }

    /// The flag of a channel, if its signals can be late.
    pub fn late_in_channel(&mut self, channel: ChannelId) -> Option<Ex> {
        let name = format!("{}__late", self.channel_name(channel));
        self.allows_late().then(|| self.helper(&name, &Home::State, 1, 1).at(ZERO))
    }

    /// The flag of an interface of the running function, if its signals can be late. A timer's cannot.
    pub fn late_in_queue(&mut self, signal: SignalId) -> Option<Ex> {
        let model = &self.system.model;
        let is_queued = model.runtime.interfaces.is_some() && model.signals[signal].kind != SignalKind::Timer;
        (self.allows_late() && is_queued).then(|| {
            let name = format!("late__{}", self.signal_name(signal));
            self.member(self.own(), &name, 1, &self.me())
        })
    }

    /// The heads of all queues whose signals can be late.
    pub fn heads(&mut self, own: &[Vec<Vec<Step>>], channels: &[Step]) -> Vec<Head> {
        let of_channel =
            |step: &Step| Some(Head { is_urgent: step.urgent.clone(), is_late: step.late.clone()? });
        let mut heads: Vec<Head> = channels.iter().filter_map(of_channel).collect();
        for (process, steps) in own.iter().enumerate() {
            for flag in steps.iter().flatten().filter_map(|step| step.late.as_ref()) {
                if heads.iter().all(|head| head.is_late != *flag) {
                    let takes = |step: &Step| step.urgent.and(step.late.as_ref() == Some(flag));
                    let is_urgent =
                        self.instance_where(ProcessId::new(process), steps, takes).of_instance(&ZERO);
                    heads.push(Head { is_urgent, is_late: flag.clone() });
                }
            }
        }
        heads
    }

    fn late_so_far(&mut self) -> Ex {
        self.global("late", i64::from(self.system.options.late).min(MAX_INT))
    }

    /// Whether time may pass because all that keeps the system busy can be late.
    pub fn may_be_late(&mut self, heads: &[Head]) -> Ex {
        if heads.is_empty() { false.into() } else { self.global("may_be_late", 1) }
    }

    /// Brings [`Self::may_be_late`] up to date. Each of `others` keeps the system busy, and cannot wait.
    pub fn update_lateness(&mut self, heads: &[Head], others: &[Ex]) {
        if heads.is_empty() {
            return;
        }
        let (may_be_late, so_far, count) =
            (self.may_be_late(heads), self.late_so_far(), self.register("late_count"));
        self.set(&count, 0);
        heads.iter().for_each(|head| self.when(&head.is_urgent, |w| w.set(&count, count.plus(1))));
        self.set(
            &may_be_late,
            count.above(0).and(count.plus(&so_far).at_most(i64::from(self.system.options.late))),
        );
        others.iter().for_each(|is_urgent| self.set(&may_be_late, may_be_late.and(is_urgent.not())));
    }

    /// Begins a step of time, by making the signals late that would keep it from passing.
    pub fn delay_signals(&mut self, heads: &[Head]) {
        for head in heads {
            let so_far = self.late_so_far();
            self.when(&head.is_urgent, |w| {
                w.set(&head.is_late, TRUE);
                w.set(&so_far, so_far.plus(1));
            });
        }
        if !heads.is_empty() {
            self.end_burst();
        }
    }
}
