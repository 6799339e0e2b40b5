//! The step of time, with the signals that are late in it.

use smallvec::SmallVec;

use super::memo::UNREMARKABLE;
use super::{Expander, Successors};
use crate::interpreter::late::Head;
use crate::interpreter::time::TimeSummary;
use crate::store::{Components, EMPTY, MessageId};
use crate::{Actor, Globals};

impl Expander<'_> {
    #[inline]
    pub(super) fn is_late(&self, letter: MessageId) -> bool {
        self.has_late && self.components.message(letter).is_late
    }

    /// Adds the step of time to all others but the impolite ones, if time can pass.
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
        let edges = out.edges.iter().filter(|edge| !edge.optional).map(|edge| (edge.actor, edge.mark));
        let urgent = edges.chain(out.urgent_cuts.iter().copied());
        let late_so_far = self.components.globals(source[self.components.of_globals()]).late;
        let logs = &self.memo.marks.logs;
        self.interpreter
            .late_heads(late_so_far, urgent.map(|(actor, mark)| (actor, logs[mark as usize].queue)))
    }

    fn tick(&mut self, source: &[u32], late: &[Head], out: &mut Successors) {
        let (slots, components) = (0..self.interpreter.slot_count(), self.components);
        let live = slots.map(|slot| (slot, source[Components::of_instance(slot)])).filter(|it| it.1 != EMPTY);
        let queues = (0..self.interpreter.unit_count()).map(|it| (it, components.of_queue(it)));
        let mut timing = TimeSummary { watching: out.is_held_back, ..TimeSummary::default() };
        for (slot, id) in live.clone() {
            let known = self.memo.local(slot, id);
            timing = timing.and(self.memo.traits[known].timing);
        }
        timing.ageing |= queues.clone().any(|(queue, at)| self.queues.is_ageing(queue, source[at]));
        let Some(passed) = self.interpreter.delay(timing, !out.is_dead_end()) else { return };
        for (slot, id) in live {
            let known = self.memo.local(slot, id);
            let TimeSummary { expiry, ageing, .. } = self.memo.traits[known].timing;
            if expiry.is_some() || ageing {
                self.changes.push((Components::of_instance(slot) as u32, self.memo.aged(slot, id, passed)));
            }
        }
        for (queue, at) in queues {
            if timing.ageing && self.queues.is_ageing(queue, source[at]) {
                self.changes.push((at as u32, self.queues.aged(queue, source[at], passed)));
            }
        }
        for &head in late {
            let at = components.of_queue(head.queue);
            let delayed = self.queues.delayed(head, self.current(source, at));
            self.changes.push((at as u32, delayed));
        }
        if !late.is_empty() {
            let (at, globals) =
                (components.of_globals(), components.globals(source[components.of_globals()]));
            let counted = Globals { late: globals.late + late.len() as u32, ..globals.clone() };
            self.changes.push((at as u32, components.globals_id(&counted)));
        }
        self.emit(Actor::Time, true, (0, UNREMARKABLE), out);
        self.changes.clear();
    }
}
