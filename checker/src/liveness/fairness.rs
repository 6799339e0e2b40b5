//! Weak fairness as marks on edges.
//!
//! Each actor has a mark, which is on the steps of others while it could move. A cycle with that mark on every edge is
//! unfair. An actor whose step is cut can move too, so a cycle that keeps it waiting is no counterexample; the cut
//! itself prevents a pass.

use if_ir::{SignalId, Value};
use rustc_hash::FxHashMap;

use super::marks::Marks;
use super::space::Space;
use crate::store::Components;
use crate::successors::Edge;
use crate::{Actor, Slot};

/// Marks every step but that of time.
pub(super) const NO_TICK: usize = 0;
/// Marks the steps of a state in which time cannot pass.
pub(super) const TIMELESS: usize = 1;
/// The acceptance marks of the automaton come from here on, and then those of the actors.
pub(super) const FIRST_ACCEPTANCE: usize = 2;

/// Whether time could pass on a cycle with these marks, and does not.
pub(super) fn holds_time_back(marks: &Marks) -> bool {
    marks.has(NO_TICK) && !marks.has(TIMELESS)
}

/// The numbers of the actors' marks.
#[derive(Default)]
pub(super) struct Fairness {
    first_slot: usize,
    first_channel: usize,
    first_timer: usize,
    /// Timers are numbered as they are met, since their arguments tell them apart.
    timers: FxHashMap<(Slot, SignalId, Vec<Value>), usize>,
    /// So are the queues of interfaces, each of which is served fairly.
    queues: FxHashMap<(Slot, SignalId), usize>,
    has_due_timer: bool,
}

impl Fairness {
    pub fn new(space: &Space, acceptance_marks: u32) -> Self {
        let first_slot = FIRST_ACCEPTANCE + acceptance_marks as usize;
        let first_channel = first_slot + space.interpreter.slot_count();
        let first_timer = first_channel + space.interpreter.model.channels.len();
        Self { first_slot, first_channel, first_timer, ..Self::default() }
    }

    /// The marks of the actors that can move in the state that was last expanded, and those about time.
    #[inline]
    pub fn enabled(&mut self, space: &Space) -> Marks {
        let Space { interpreter, successors, .. } = space;
        let mut marks = Marks::from_iter([NO_TICK, TIMELESS]);
        self.has_due_timer = false;
        let edges = successors.edges.iter().map(|edge| (edge.actor, edge.optional));
        for (actor, optional) in edges.chain(successors.cuts.iter().map(|cut| (cut.actor, cut.optional))) {
            match actor {
                Actor::Instance(slot) if !optional => marks.add(self.first_slot + slot),
                Actor::Channel(channel) => marks.add(self.first_channel + channel.index()),
                Actor::Timer(slot, signal) => self.add_timers(space, slot, signal, &mut marks),
                // No signal has to be late.
                Actor::Time if successors.is_quiet => marks.remove(TIMELESS),
                _ => {}
            }
        }
        if interpreter.has_interfaces() {
            let postponed =
                successors.edges.iter().filter(|it| !it.optional || interpreter.may_be_late_in_queue());
            let taken = postponed.filter_map(|edge| space.expander.log(edge).queue);
            for queue in taken.chain(successors.cuts.iter().filter_map(|cut| cut.queue)) {
                let next = self.next_mark();
                marks.add(*self.queues.entry(queue).or_insert(next));
            }
        }
        marks
    }

    fn next_mark(&self) -> usize {
        self.first_timer + self.timers.len() + self.queues.len()
    }

    fn add_timers(&mut self, space: &Space, slot: Slot, signal: SignalId, marks: &mut Marks) {
        self.has_due_timer = true;
        let mut add = |arguments| {
            let next = self.next_mark();
            marks.add(*self.timers.entry((slot, signal, arguments)).or_insert(next));
        };
        if space.interpreter.model.signals[signal].parameters.is_empty() {
            return add(Vec::new());
        }
        let owner = space.components.instance(slot, space.source[Components::of_instance(slot)]);
        let timers = owner.into_iter().flat_map(|owner| owner.timers);
        let due = timers.filter(|it| it.signal == signal && it.remaining == Some(0.into()));
        due.for_each(|it| add(it.arguments));
    }

    /// The `enabled` marks without those that `edge` serves. A timer that is set anew has ended, and another one runs.
    #[inline]
    pub fn of_edge(&self, space: &Space, enabled: &Marks, edge: &Edge) -> Marks {
        let (mut marks, log) = (enabled.clone(), || space.expander.log(edge));
        match edge.actor {
            Actor::Instance(slot) | Actor::Spontaneous(slot) => marks.remove(self.first_slot + slot),
            Actor::Channel(channel) => marks.remove(self.first_channel + channel.index()),
            Actor::Time => marks.remove(NO_TICK),
            Actor::Timer(..) | Actor::Environment(..) => {}
        }
        if !self.queues.is_empty()
            && let Some(mark) = log().queue.and_then(|it| self.queues.get(&it))
        {
            marks.remove(*mark);
        }
        if self.has_due_timer {
            let ended = log().timers.iter().filter(|it| !it.is_set);
            let served = ended.filter_map(|it| self.timers.get(&(it.slot, it.signal, it.arguments.clone())));
            served.for_each(|mark| marks.remove(*mark));
        }
        marks
    }
}
