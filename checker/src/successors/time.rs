//! The step of time, with the signals that are late in it.

use smallvec::SmallVec;

use super::logs::EMPTY_LOG;
use super::{Edge, Expander, Successors};
use crate::interpreter::late::Head;
use crate::interpreter::time::TimeSummary;
use crate::store::{Components, EMPTY, MessageId, Update};
use crate::{Actor, Globals};

impl Expander<'_> {
    #[inline]
    pub(super) fn is_late(&self, message: MessageId) -> bool {
        self.has_late && self.components.message(message).is_late
    }

    /// Adds the step of time, if time can pass. All other steps but the impolite ones must be in `out`.
    #[inline]
    pub(super) fn pass_time(&mut self, source: &[u32], out: &mut Successors) {
        if out.is_quiet && self.has_time {
            self.tick(source, &[], out);
        } else if self.has_late
            && let Some(heads) = self.late_heads(source, out)
        {
            self.tick(source, &heads, out);
        }
    }

    fn late_heads(&self, source: &[u32], out: &Successors) -> Option<SmallVec<[Head; 2]>> {
        let edges = out.edges.iter().filter(|it| !it.optional).map(|it| (it.actor, self.log(it).queue));
        let cuts = out.cuts.iter().filter(|it| !it.optional).map(|it| (it.actor, it.queue));
        let late_so_far = self.components.globals(source[self.components.of_globals()]).late;
        self.interpreter.late_heads(late_so_far, edges.chain(cuts))
    }

    fn tick(&mut self, source: &[u32], late: &[Head], out: &mut Successors) {
        let (slots, components) = (0..self.interpreter.slot_count(), self.components);
        let live = slots.map(|it| (it, source[Components::of_instance(it)])).filter(|&(_, id)| id != EMPTY);
        let queues = (0..self.interpreter.unit_count()).map(|it| (it, components.of_queue(it)));
        let mut timing = TimeSummary { watching: out.is_held_back, ..TimeSummary::default() };
        for (slot, id) in live.clone() {
            timing = timing.and(self.memo.details(slot, id).timing);
        }
        timing.ageing |= queues.clone().any(|(queue, at)| self.queues.is_ageing(queue, source[at]));
        let Some(passed) = self.interpreter.delay(timing, !out.is_dead_end()) else { return };
        for (slot, id) in live {
            let TimeSummary { expiry, ageing, .. } = self.memo.details(slot, id).timing;
            if expiry.is_some() || ageing {
                let aged = self.memo.aged(slot, id, passed);
                self.change(Components::of_instance(slot), aged);
            }
        }
        for (queue, at) in queues {
            if timing.ageing && self.queues.is_ageing(queue, source[at]) {
                self.changes.push(Update::new(at, self.queues.aged(queue, source[at], passed)));
            }
        }
        for &head in late {
            let at = components.of_queue(head.queue);
            let delayed = self.queues.delayed(head, self.current(source, at));
            self.change(at, delayed);
        }
        if !late.is_empty() {
            let globals = components.globals(source[components.of_globals()]);
            let counted = Globals { late: globals.late + late.len() as u32, ..globals.clone() };
            self.change(components.of_globals(), components.globals_id(&counted));
        }
        self.emit(Edge { actor: Actor::Time, optional: true, events: 0, log: EMPTY_LOG, changes: 0..0 }, out);
        self.changes.clear();
    }
}
