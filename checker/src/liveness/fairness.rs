//! Fairness as duties.
//!
//! An actor that can move owes a step, and any step of another leaves that undone. A cycle on which some duty is
//! never paid or lifted is unfair. An actor whose step is cut can move too, so a cycle that keeps it waiting is
//! no counterexample; the cut itself prevents a pass.

use if_ir::{SignalId, Value};
use rustc_hash::FxHashMap;

use super::marks::Marks;
use super::space::Space;
use crate::store::Components;
use crate::successors::Edge;
use crate::{Actor, Slot};

/// Owed by every step but that of time.
pub(super) const NO_TICK: usize = 0;
/// Owed by the steps of a state in which time cannot pass.
pub(super) const TIMELESS: usize = 1;
/// The promises of the automaton come from here on, and then the actors.
pub(super) const FIRST_ACCEPTANCE: usize = 2;

/// Whether time could pass on a cycle with this debt, and does not.
pub(super) fn holds_time_back(marks: &Marks) -> bool {
    marks.has(NO_TICK) && !marks.has(TIMELESS)
}

/// The numbers of the actors' duties.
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
    pub fn new(space: &Space, promises: u32) -> Self {
        let first_slot = FIRST_ACCEPTANCE + promises as usize;
        let first_channel = first_slot + space.interpreter.slot_count();
        let first_timer = first_channel + space.interpreter.model.channels.len();
        Self {
            first_slot,
            first_channel,
            first_timer,
            timers: FxHashMap::default(),
            queues: FxHashMap::default(),
            has_due_timer: false,
        }
    }

    /// What is due in the state that was last expanded.
    #[inline]
    pub fn due(&mut self, space: &Space) -> Marks {
        let mut marks = Marks::from_iter([NO_TICK, TIMELESS]);
        self.has_due_timer = false;
        let edges = space.successors.edges.iter().map(|edge| (edge.actor, edge.optional));
        for (actor, optional) in edges.chain(space.successors.cuts.iter().copied()) {
            match actor {
                Actor::Instance(slot) if !optional => marks.add(self.first_slot + slot),
                Actor::Channel(channel) => marks.add(self.first_channel + channel.index()),
                Actor::Timer(slot, signal) => self.add_timers(space, slot, signal, &mut marks),
                // No signal has to be late.
                Actor::Time if space.successors.is_quiet => marks.remove(TIMELESS),
                _ => {}
            }
        }
        if space.interpreter.has_interfaces() {
            let owed = space
                .successors
                .edges
                .iter()
                .filter(|it| !it.optional || space.interpreter.may_be_late_in_queue());
            let taken = owed.filter_map(|edge| space.expander.log(edge).queue);
            for queue in taken.chain(space.successors.cut_queues.iter().copied()) {
                let next = self.first_timer + self.timers.len() + self.queues.len();
                marks.add(*self.queues.entry(queue).or_insert(next));
            }
        }
        marks
    }

    fn add_timers(&mut self, space: &Space, slot: Slot, signal: SignalId, marks: &mut Marks) {
        self.has_due_timer = true;
        let mut add = |arguments| {
            let next = self.first_timer + self.timers.len() + self.queues.len();
            marks.add(*self.timers.entry((slot, signal, arguments)).or_insert(next));
        };
        if space.interpreter.model.signals[signal].parameters.is_empty() {
            return add(Vec::new());
        }
        let owner = space.components.instance(slot, space.source[Components::of_instance(slot)]);
        let timers = owner.into_iter().flat_map(|owner| owner.timers);
        timers
            .filter(|it| it.signal == signal && it.remaining == Some(0.into()))
            .for_each(|it| add(it.arguments));
    }

    /// What `edge` leaves undone of what is `due`. A timer that is set anew has ended, and another one runs.
    #[inline]
    pub fn after(&self, space: &Space, due: &Marks, edge: &Edge) -> Marks {
        let mut marks = due.clone();
        match edge.actor {
            Actor::Instance(slot) | Actor::Spontaneous(slot) => marks.remove(self.first_slot + slot),
            Actor::Channel(channel) => marks.remove(self.first_channel + channel.index()),
            Actor::Time => marks.remove(NO_TICK),
            Actor::Timer(..) | Actor::Environment(..) => {}
        }
        if !self.queues.is_empty() {
            space
                .expander
                .log(edge)
                .queue
                .and_then(|it| self.queues.get(&it))
                .into_iter()
                .for_each(|it| marks.remove(*it));
        }
        if self.has_due_timer {
            for it in space.expander.log(edge).timers.iter().filter(|it| !it.is_set) {
                self.timers
                    .get(&(it.slot, it.signal, it.arguments.clone()))
                    .into_iter()
                    .for_each(|it| marks.remove(*it));
            }
        }
        marks
    }
}
