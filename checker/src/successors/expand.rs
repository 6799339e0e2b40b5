//! Puts the steps of a state together from the memo. It mirrors [`Interpreter::moves`](crate::Interpreter::moves).

use std::ops::Range;

use if_ir::{ChannelId, OnFull};

use super::memo::{Address, Finish, Move, Op, Slice, Stimulus};
use super::queues::{FIFO, Taken};
use super::{Cut, Edge, Expander, Successors, Units, is_among};
use crate::interpreter::steps::due_timers;
use crate::interpreter::tape::MAX_ALTERNATIVES;
use crate::store::{Components, EMPTY, Update};
use crate::{Actor, Moves, Slot};

/// Some moves that are possible in a state.
#[derive(Clone, Copy)]
pub(super) struct Enabled {
    pub moves: Slice,
    pub optional: bool,
    /// What taking their signal does to the queue.
    pub taken: Option<Update>,
}

/// A move that is being carried out.
#[derive(Clone, Copy)]
struct Moving<'a> {
    source: &'a [u32],
    memoised: Move,
    optional: bool,
}

impl Expander<'_> {
    /// Replaces the contents of `out` with the steps of `source`. If those are `only` of some units, one of them must
    /// keep the system from being quiet.
    pub fn expand(&mut self, source: &[u32], only: Option<Units>, out: &mut Successors) {
        out.edges.clear();
        out.changes.clear();
        out.new_logs.clear();
        out.notes.clear();
        out.cuts.clear();
        (out.is_quiet, out.is_held_back, out.is_filtered) = (true, false, false);
        (self.whole, self.branches_left) = (None, MAX_ALTERNATIVES);
        self.memo.trim();
        if self.is_restricted && self.expand_restricted(source, out) {
            return;
        }
        let slots = self.interpreter.slot_count();
        for slot in (0..slots).filter(|it| is_among(only, *it)) {
            self.expand_slot(source, slot, out);
        }
        for unit in (slots..slots + self.interpreter.model.channels.len()).filter(|it| is_among(only, *it)) {
            let (channel, at) = (ChannelId::new(unit - slots), self.components.of_queue(unit));
            let oldest = self.queues.take(unit, source[at], FIFO, &self.memo.disciplines);
            if let Some(Taken { message, rest }) = oldest {
                let (moves, optional) = (self.memo.onward(channel, message), self.is_late(message));
                let taken = Some(Update::new(at, rest));
                self.add_steps(source, Actor::Channel(channel), Enabled { moves, optional, taken }, out);
            }
        }
        if self.has_environment {
            self.expand_open(source, only, out);
        } else {
            self.pass_time(source, out);
        }
    }

    /// Returns whether a filter, or a start that comes first, leaves no other steps.
    fn expand_restricted(&mut self, source: &[u32], out: &mut Successors) -> bool {
        let interpreter = self.interpreter;
        out.is_filtered =
            interpreter.is_filtered(&mut out.notes, |atom, place| self.atom(atom, source, 0, place));
        let mut order = interpreter.model.runtime.start_order.iter().map(|id| interpreter.slots(*id).start);
        let starter = order.find(|&slot| {
            let id = source[Components::of_instance(slot)];
            id != EMPTY && self.memo.details(slot, id).is_unstarted
        });
        if let Some(slot) = starter.filter(|_| !out.is_filtered) {
            self.interpret(source, Actor::Instance(slot), out);
        }
        out.is_filtered || starter.is_some()
    }

    /// The moves of the instance in `slot` that take a signal.
    #[inline(always)]
    fn reaction(&mut self, source: &[u32], slot: Slot, Taken { message, rest }: Taken) -> Enabled {
        let at = Components::of_instance(slot);
        let moves = self.memo.reaction(slot, source[at], message);
        let moves = self.in_world(source, slot, Stimulus::Signal(message), moves);
        Enabled { moves, optional: false, taken: Some(Update::new(at + 1, rest)) }
    }

    /// Takes the oldest signal of each interface's queue in turn. Returns whether there is one.
    fn take_each_head(&mut self, source: &[u32], slot: Slot, discipline: u32, out: &mut Successors) -> bool {
        let (port, edges) = (source[Components::of_instance(slot) + 1], out.edges.len());
        let heads = self.queues.heads(slot, port, discipline, &self.memo.disciplines);
        let is_made = heads.iter().all(|&head| {
            let enabled =
                Enabled { optional: self.is_late(head.message), ..self.reaction(source, slot, head) };
            self.try_moves(source, enabled, out)
        });
        if !is_made {
            out.edges.truncate(edges);
            self.interpret(source, Actor::Instance(slot), out);
        }
        !heads.is_empty()
    }

    #[inline]
    fn expand_slot(&mut self, source: &[u32], slot: Slot, out: &mut Successors) {
        let at = Components::of_instance(slot);
        let (id, port) = (source[at], source[at + 1]);
        if id == EMPTY {
            return;
        }
        let (local, has_interfaces) = (self.memo.local(slot, id), self.interpreter.has_interfaces());
        let of_port = local.discipline.filter(|_| !has_interfaces);
        let of_interfaces = local.discipline.filter(|_| has_interfaces && port != EMPTY);
        if let Some(taken) = of_port.and_then(|it| self.queues.take(slot, port, it, &self.memo.disciplines)) {
            let enabled = self.reaction(source, slot, taken);
            self.add_steps(source, Actor::Instance(slot), enabled, out);
        } else if !of_interfaces.is_some_and(|it| self.take_each_head(source, slot, it, out)) {
            let moves = self.in_world(source, slot, Stimulus::Unprompted, local.unprompted);
            let enabled = Enabled { moves, optional: false, taken: None };
            self.add_steps(source, Actor::Instance(slot), enabled, out);
        }
        let moves = self.in_world(source, slot, Stimulus::Spontaneous, local.spontaneous);
        self.add_steps(source, Actor::Spontaneous(slot), Enabled { moves, optional: true, taken: None }, out);
        if !local.timers.is_empty() {
            let optional = !self.interpreter.counts_time();
            if !self.try_moves(source, Enabled { moves: local.timers, optional, taken: None }, out) {
                for signal in self.components.instance(slot, id).iter().flat_map(due_timers) {
                    self.interpret(source, Actor::Timer(slot, signal), out);
                }
            }
        }
    }

    /// Adds the steps of `actor`, from the memo if it can.
    #[inline]
    pub(super) fn add_steps(&mut self, source: &[u32], actor: Actor, enabled: Enabled, out: &mut Successors) {
        if !enabled.moves.is_empty() && !self.try_moves(source, enabled, out) {
            self.interpret(source, actor, out);
        }
    }

    /// Returns false, and adds no edge, if only the interpreter can make these moves.
    #[inline]
    fn try_moves(&mut self, source: &[u32], enabled: Enabled, out: &mut Successors) -> bool {
        let (Enabled { moves, optional, taken }, edges) = (enabled, out.edges.len());
        let is_made = moves != Slice::INTERPRETED
            && moves.range().all(|at| {
                let memoised @ Move { actor, instance, effects, .. } = self.memo.moves[at];
                if let Actor::Instance(slot) | Actor::Spontaneous(slot) | Actor::Timer(slot, _) = actor {
                    self.change(Components::of_instance(slot), instance);
                }
                self.changes.extend(taken);
                let is_made = self.carry_out(&Moving { source, memoised, optional }, effects.range(), out);
                self.changes.clear();
                self.logs.clear();
                is_made
            });
        if !is_made {
            out.edges.truncate(edges);
        }
        is_made
    }

    #[inline]
    pub(super) fn change(&mut self, at: usize, id: u32) {
        self.changes.push(Update::new(at, id));
    }

    /// The id at a position, with the changes so far.
    #[inline]
    pub(super) fn current(&self, source: &[u32], at: usize) -> u32 {
        Update::id_after(source, &self.changes, at)
    }

    /// Carries out the remaining effects of a move, for each choice of receivers. Returns false if that needs the interpreter.
    #[inline]
    fn carry_out(&mut self, moving: &Moving, mut effects: Range<usize>, out: &mut Successors) -> bool {
        while let Some(at) = effects.next() {
            let (addresses, nobody) = match self.memo.ops[at] {
                Op::Send(addresses, nobody) => (addresses.range(), nobody),
                Op::Put(slot, id) => {
                    self.change(Components::of_instance(slot), id);
                    continue;
                }
                Op::Withdraw(slot, timer) => {
                    let at = self.components.of_queue(slot);
                    let port = self.queues.withdraw(slot, self.current(moving.source, at), timer);
                    self.change(at, port);
                    continue;
                }
            };
            let mut last = None;
            for at in addresses {
                let address = self.memo.addresses[at];
                if self.is_alive(moving.source, address)
                    && let Some(earlier) = last.replace(address)
                    && !self.branch(moving, earlier, effects.clone(), out)
                {
                    return false;
                }
            }
            match last.map(|address| self.deliver(moving, address, out)) {
                Some(Some(is_made)) => return is_made,
                Some(None) => {}
                None => self.logs.push(nobody),
            }
        }
        self.finish(moving, moving.memoised.end, out);
        true
    }

    /// Follows one of several receivers to the end of the move, and comes back.
    #[inline(never)]
    fn branch(&mut self, moving: &Moving, to: Address, effects: Range<usize>, out: &mut Successors) -> bool {
        let (changes, logs) = (self.changes.len(), self.logs.len());
        let is_made = self.deliver(moving, to, out).unwrap_or_else(|| self.carry_out(moving, effects, out));
        self.changes.truncate(changes);
        self.logs.truncate(logs);
        self.branches_left = self.branches_left.saturating_sub(1);
        is_made && self.branches_left > 0
    }

    #[inline]
    fn is_alive(&self, source: &[u32], address: Address) -> bool {
        let slot = address.queue.map(|it| it as usize).filter(|&it| it < self.interpreter.slot_count());
        let at = slot.map(Components::of_instance);
        at.is_none_or(|at| source[at] != EMPTY || self.current(source, at) != EMPTY)
    }

    /// `None` if the move goes on; else it has ended here, and this tells whether it could be made.
    #[inline]
    fn deliver(&mut self, moving: &Moving, address: Address, out: &mut Successors) -> Option<bool> {
        let (queue, actor) = (address.queue? as usize, moving.memoised.actor);
        let at = self.components.of_queue(queue);
        if let Some(longer) = self.queues.append(queue, self.current(moving.source, at), address.message) {
            self.change(at, longer);
            return None;
        }
        match self.interpreter.system.options.on_full {
            OnFull::Cut => self.finish(moving, Finish::Cut(address.overflow), out),
            OnFull::Block => out.is_held_back |= matches!(actor, Actor::Instance(_) | Actor::Spontaneous(_)),
            // Its owner must learn that the timer is no longer active.
            OnFull::Lose if self.memo.is_timer(address.message) => return Some(false),
            OnFull::Lose => {
                self.logs.push(address.overflow);
                return None;
            }
        }
        Some(true)
    }

    #[inline]
    fn finish(&mut self, moving: &Moving, end: Finish, out: &mut Successors) {
        let Moving { source, memoised: Move { actor, log, events, .. }, optional } = *moving;
        let logs = &mut self.memo.logs;
        let ran = if let Finish::Cut(cut) = end { logs.before_cut(log, cut, self.interpreter) } else { log };
        logs.report(ran, &mut out.new_logs);
        self.logs.iter().for_each(|it| logs.report(*it, &mut out.new_logs));
        match (end, actor) {
            (Finish::Cut(cut), _) => {
                logs.report(cut, &mut out.new_logs);
                out.cuts.push(Cut { actor, optional, queue: logs.get(log).queue });
                out.is_quiet &= optional;
                return;
            }
            (Finish::Stops | Finish::Retires, Actor::Instance(slot) | Actor::Spontaneous(slot)) => {
                self.change(self.components.of_queue(slot), EMPTY);
                if end == Finish::Retires {
                    self.retire(source, slot);
                }
            }
            _ => {}
        }
        self.emit(Edge { actor, optional, events, log, changes: 0..0 }, out);
    }

    /// Adds `edge` with the changes so far.
    #[inline]
    pub(super) fn emit(&mut self, edge: Edge, out: &mut Successors) {
        let start = out.changes.len() as u32;
        // They are so few that a call to copy them would take longer.
        self.changes.iter().for_each(|change| out.changes.push(*change));
        out.is_quiet &= edge.optional;
        out.edges.push(Edge { changes: start..out.changes.len() as u32, ..edge });
    }

    #[cold]
    fn interpret(&mut self, source: &[u32], actor: Actor, out: &mut Successors) {
        self.memo.has_interpreted = true;
        let state = self.whole.take().unwrap_or_else(|| self.components.state(source));
        let mut moves = Moves::default();
        self.interpreter.add_steps(&state, actor, &mut moves);
        out.notes.append(&mut moves.notes);
        out.is_held_back |= moves.is_held_back;
        for step in moves.steps {
            let (log, optional) = (self.memo.logs.id(&step.log), step.optional);
            self.memo.logs.report(log, &mut out.new_logs);
            if let Some(target) = &step.target {
                self.components.differences(Some(&state), target, |at, id| self.change(at, id));
                self.emit(Edge { actor, optional, events: step.log.events, log, changes: 0..0 }, out);
                self.changes.clear();
            } else {
                out.cuts.push(Cut { actor, optional, queue: step.log.queue });
                out.is_quiet &= optional;
            }
        }
        self.whole = Some(state);
    }
}
