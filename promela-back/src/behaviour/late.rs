//! Signals that stay on a delaying channel, or in the queue of an interface, while time passes.
//!
//! Each such queue has a flag that says that its oldest signal is late. Taking that signal keeps nobody busy.

use if_ir::{ChannelId, ProcessId, SignalId, SignalKind};

use super::{SetSteps, Step};
use crate::cells::Region;
use crate::syntax::{FALSE, TRUE, Term, ZERO};
use crate::writer::Writer;

/// The oldest signal of a queue, which may become late.
pub struct Head {
    /// Whether it keeps the system from being quiet.
    is_urgent: Term,
    is_late: Term,
}

impl Writer<'_> {
    fn allows_late(&self) -> bool {
        self.options.late > 0 && self.system.has_time()
    }

    /// The flag of a channel; false if its signals cannot be late.
    pub fn late_in_channel(&mut self, channel: ChannelId) -> Term {
        let name = format!("{}__late", self.channel_name(channel));
        if self.allows_late() { self.helper(&name, &Region::State, 1, 1).at(ZERO) } else { FALSE }
    }

    /// The same for an interface of the running function. A timer's signal is never late.
    pub fn late_in_queue(&mut self, signal: SignalId) -> Term {
        if !self.allows_late() || self.has_ports() || self.model.signals[signal].kind == SignalKind::Timer {
            return FALSE;
        }
        let name = format!("late__{}", self.signal_name(signal));
        self.member(self.own(), &name, 1, &self.me())
    }

    /// The heads of all queues whose signals can be late.
    pub fn heads(&mut self, own: &[SetSteps], channels: &[Step]) -> Vec<Head> {
        let can_be_late = |step: &&Step| !step.late.is_false();
        let of_channel = |step: &Step| Head { is_urgent: step.urgent.clone(), is_late: step.late.clone() };
        let mut heads: Vec<Head> = channels.iter().filter(can_be_late).map(of_channel).collect();
        for (process, steps) in own.iter().enumerate() {
            for flag in steps.iter().flatten().filter(can_be_late).map(|step| &step.late) {
                if heads.iter().all(|head| head.is_late != *flag) {
                    let takes = |step: &Step| step.urgent.and(step.late == *flag);
                    let is_urgent =
                        self.instance_where(ProcessId::new(process), steps, &takes).of_instance(&ZERO);
                    heads.push(Head { is_urgent, is_late: flag.clone() });
                }
            }
        }
        heads
    }

    fn late_so_far(&mut self) -> Term {
        self.global("late", self.options.late.into())
    }

    /// Whether time may pass because all that keeps the system busy can be late.
    pub fn may_be_late(&mut self, heads: &[Head]) -> Term {
        if heads.is_empty() { false.into() } else { self.global("may_be_late", 1) }
    }

    /// Brings [`Self::may_be_late`] up to date. Each of `others` keeps the system busy, and cannot wait.
    pub fn update_lateness(&mut self, heads: &[Head], others: &[Term]) {
        if heads.is_empty() {
            return;
        }
        let (may_be_late, so_far) = (self.may_be_late(heads), self.late_so_far());
        let count = self.register("late_count");
        self.set(&count, 0);
        heads.iter().for_each(|head| self.when(&head.is_urgent, |w| w.set(&count, count.plus(1))));
        let is_allowed = count.plus(&so_far).at_most(i64::from(self.options.late));
        self.set(&may_be_late, count.above(0).and(is_allowed));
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
