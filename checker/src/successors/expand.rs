//! Puts the steps of a state together from the memo. It mirrors [`Interpreter::moves`](crate::Interpreter::moves).

use std::ops::Range;

use if_ir::{ChannelId, OnFull};

use super::memo::{Address, Finish, Mark, Move, Op, Span, Stimulus};
use super::queues::FIFO;
use super::{Edge, Expander, Successors, Units, is_among};
use crate::interpreter::steps::due_timers;
use crate::interpreter::tape::MAX_ALTERNATIVES;
use crate::store::{Components, EMPTY};
use crate::{Actor, Moves, Slot};

/// A move under way.
#[derive(Clone, Copy)]
struct Moving<'a> {
    source: &'a [u32],
    it: Move,
    optional: bool,
}

impl Expander<'_> {
    /// Replaces the contents of `out` with the steps of `source`.
    #[inline]
    pub fn expand(&mut self, source: &[u32], out: &mut Successors) {
        self.expand_only(source, None, out);
    }

    /// The same, but `only` for some units, of which one must keep the system from being quiet.
    pub fn expand_only(&mut self, source: &[u32], only: Option<Units>, out: &mut Successors) {
        out.edges.clear();
        out.changes.clear();
        out.news.clear();
        out.notes.clear();
        out.cuts.clear();
        out.urgent_cuts.clear();
        (out.has_cut, out.is_quiet, out.is_held_back) = (false, true, false);
        (self.whole, self.branches_left) = (None, MAX_ALTERNATIVES);
        self.memo.trim();
        out.cut_queues.clear();
        out.is_filtered = false;
        if self.is_restricted && self.expand_restricted(source, out) {
            return;
        }
        let slots = self.interpreter.slot_count();
        for slot in (0..slots).filter(|it| is_among(only, *it)) {
            self.expand_slot(source, slot, out);
        }
        for channel in (0..self.interpreter.model.channels.len()).filter(|it| is_among(only, slots + it)) {
            let (id, at) = (ChannelId::new(channel), self.components.of_queue(slots + channel));
            if let Some((letter, rest)) =
                self.queues.take(slots + channel, source[at], FIFO, &self.memo.disciplines)
            {
                let moves = self.memo.onward(id, letter);
                self.make(source, Actor::Channel(id), (moves, self.is_late(letter)), Some((at, rest)), out);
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
            let known = (id != EMPTY).then(|| self.memo.local(slot, id));
            known.is_some_and(|known| self.memo.traits[known].is_unstarted)
        });
        if let Some(slot) = starter.filter(|_| !out.is_filtered) {
            self.interpret(source, Actor::Instance(slot), out);
        }
        out.is_filtered || starter.is_some()
    }

    /// Takes the oldest signal of each queue in turn. Returns whether there is one.
    fn take_from_interfaces(
        &mut self,
        source: &[u32],
        slot: Slot,
        discipline: u32,
        out: &mut Successors,
    ) -> bool {
        let (at, edges) = (Components::of_instance(slot), out.edges.len());
        let heads = self.queues.heads(slot, source[at + 1], discipline, &self.memo.disciplines);
        let is_made = heads.iter().all(|&(letter, rest)| {
            let moves = self.memo.reaction(slot, source[at], letter);
            let moves = self.in_world(source, slot, Stimulus::Signal(letter), moves);
            self.try_moves(source, (moves, self.is_late(letter)), Some((at + 1, rest)), out)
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
        let known = self.memo.local(slot, id);
        let local = self.memo.locals[known];
        let (shared, apart) = if self.interpreter.has_interfaces() {
            (None, local.discipline)
        } else {
            (local.discipline, None)
        };
        match shared.and_then(|it| self.queues.take(slot, port, it, &self.memo.disciplines)) {
            Some((letter, rest)) => {
                let moves = self.memo.reaction(slot, id, letter);
                let moves = self.in_world(source, slot, Stimulus::Signal(letter), moves);
                self.make(source, Actor::Instance(slot), (moves, false), Some((at + 1, rest)), out);
            }
            None if port != EMPTY
                && apart.is_some_and(|it| self.take_from_interfaces(source, slot, it, out)) => {}
            None => {
                let moves = self.in_world(source, slot, Stimulus::Unprompted, local.unprompted);
                self.make(source, Actor::Instance(slot), (moves, false), None, out);
            }
        }
        let moves = self.in_world(source, slot, Stimulus::Spontaneous, local.spontaneous);
        self.make(source, Actor::Spontaneous(slot), (moves, true), None, out);
        if !local.timers.is_empty()
            && !self.try_moves(source, (local.timers, !self.interpreter.counts_time()), None, out)
        {
            for signal in self.components.instance(slot, id).iter().flat_map(due_timers) {
                self.interpret(source, Actor::Timer(slot, signal), out);
            }
        }
    }

    /// Makes the `moves` of `actor`, which first leave `taken` at a position of the vector.
    #[inline]
    pub(super) fn make(
        &mut self,
        source: &[u32],
        actor: Actor,
        moves: (Span, bool),
        taken: Option<(usize, u32)>,
        out: &mut Successors,
    ) {
        if !moves.0.is_empty() && !self.try_moves(source, moves, taken, out) {
            self.interpret(source, actor, out);
        }
    }

    /// Returns false, and adds no edge, if only the interpreter can make these moves.
    #[inline]
    fn try_moves(
        &mut self,
        source: &[u32],
        (moves, optional): (Span, bool),
        taken: Option<(usize, u32)>,
        out: &mut Successors,
    ) -> bool {
        let edges = out.edges.len();
        let is_made = moves != Span::INTERPRETED
            && moves.range().all(|at| {
                let it = self.memo.moves[at];
                if let Actor::Instance(slot) | Actor::Spontaneous(slot) | Actor::Timer(slot, _) = it.actor {
                    self.changes.push((Components::of_instance(slot) as u32, it.instance));
                }
                self.changes.extend(taken.map(|(at, id)| (at as u32, id)));
                let is_made = self.post(&Moving { source, it, optional }, it.effects.range(), out);
                self.changes.clear();
                self.marks.clear();
                is_made
            });
        if !is_made {
            out.edges.truncate(edges);
        }
        is_made
    }

    /// The id at a position, with the changes so far.
    #[inline]
    pub(super) fn current(&self, source: &[u32], at: usize) -> u32 {
        self.changes.iter().rfind(|change| change.0 == at as u32).map_or(source[at], |change| change.1)
    }

    /// Carries out the remaining effects of a move in every way. Returns false if that needs the interpreter.
    #[inline]
    fn post(&mut self, moving: &Moving, mut effects: Range<usize>, out: &mut Successors) -> bool {
        while let Some(at) = effects.next() {
            let (addresses, nobody) = match self.memo.ops[at] {
                Op::Send(addresses, nobody) => (addresses.range(), nobody),
                Op::Put(slot, id) => {
                    self.changes.push((Components::of_instance(slot) as u32, id));
                    continue;
                }
                Op::Withdraw(slot, timer) => {
                    let at = self.components.of_queue(slot);
                    let port = self.queues.withdraw(slot, self.current(moving.source, at), timer);
                    self.changes.push((at as u32, port));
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
                None => self.marks.push(nobody),
            }
        }
        self.finish(moving, moving.it.end, out);
        true
    }

    /// Follows one of several receivers to the end of the move, and comes back.
    #[inline(never)]
    fn branch(
        &mut self,
        moving: &Moving,
        address: Address,
        effects: Range<usize>,
        out: &mut Successors,
    ) -> bool {
        let (changes, marks) = (self.changes.len(), self.marks.len());
        let is_made = self.deliver(moving, address, out).unwrap_or_else(|| self.post(moving, effects, out));
        self.changes.truncate(changes);
        self.marks.truncate(marks);
        self.branches_left = self.branches_left.saturating_sub(1);
        is_made && self.branches_left > 0
    }

    #[inline]
    fn is_alive(&self, source: &[u32], address: Address) -> bool {
        let port =
            address.queue.map(|queue| queue as usize).filter(|&queue| queue < self.interpreter.slot_count());
        port.map(Components::of_instance)
            .is_none_or(|at| source[at] != EMPTY || self.current(source, at) != EMPTY)
    }

    /// `None` if the move goes on; else it has ended here, and this tells whether it could be made.
    #[inline]
    fn deliver(&mut self, moving: &Moving, address: Address, out: &mut Successors) -> Option<bool> {
        let queue = address.queue? as usize;
        let at = self.components.of_queue(queue);
        if let Some(longer) = self.queues.append(queue, self.current(moving.source, at), address.letter) {
            self.changes.push((at as u32, longer));
            return None;
        }
        match self.interpreter.system.options.on_full {
            OnFull::Cut => self.finish(moving, Finish::Cut(address.overflow), out),
            OnFull::Block => {
                out.is_held_back |= matches!(moving.it.actor, Actor::Instance(_) | Actor::Spontaneous(_))
            }
            // Its owner must learn that the timer is no longer active.
            OnFull::Lose if self.memo.is_timer(address.letter) => return Some(false),
            OnFull::Lose => {
                self.marks.push(address.overflow);
                return None;
            }
        }
        Some(true)
    }

    #[inline]
    fn finish(&mut self, moving: &Moving, end: Finish, out: &mut Successors) {
        let mark = match end {
            Finish::Cut(cut) => self.memo.marks.before_cut(moving.it.mark, cut, self.interpreter),
            _ => moving.it.mark,
        };
        self.report(mark, out);
        for at in 0..self.marks.len() {
            self.report(self.marks[at], out);
        }
        match (end, moving.it.actor) {
            (Finish::Cut(mark), _) => {
                self.report(mark, out);
                out.has_cut = true;
                out.cuts.push((moving.it.actor, moving.optional));
                if !moving.optional {
                    out.urgent_cuts.push((moving.it.actor, moving.it.mark));
                }
                out.cut_queues.extend(self.memo.marks.logs[moving.it.mark as usize].queue);
                out.is_quiet &= moving.optional;
                return;
            }
            (Finish::Stops | Finish::Retires, Actor::Instance(slot) | Actor::Spontaneous(slot)) => {
                self.changes.push((self.components.of_queue(slot) as u32, EMPTY));
                if end == Finish::Retires {
                    self.retire(moving.source, slot);
                }
            }
            _ => {}
        }
        self.emit(moving.it.actor, moving.optional, (moving.it.events, moving.it.mark), out);
    }

    #[inline]
    fn report(&mut self, mark: Mark, out: &mut Successors) {
        let marks = &mut self.memo.marks;
        if marks.unreported[mark as usize] {
            marks.unreported[mark as usize] = false;
            out.news.push(marks.logs[mark as usize].clone());
        }
    }

    #[inline]
    pub(super) fn emit(
        &mut self,
        actor: Actor,
        optional: bool,
        (events, mark): (u64, Mark),
        out: &mut Successors,
    ) {
        let start = out.changes.len() as u32;
        self.changes.iter().for_each(|change| out.changes.push(*change));
        out.edges.push(Edge { actor, optional, events, mark, changes: start..out.changes.len() as u32 });
        out.is_quiet &= optional;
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
            let mark = self.memo.marks.of(&step.log);
            self.report(mark, out);
            out.has_cut |= step.target.is_none();
            out.cuts.extend(step.target.is_none().then_some((actor, step.optional)));
            out.cut_queues.extend(step.log.queue.filter(|_| step.target.is_none()));
            if step.target.is_none() && !step.optional {
                out.urgent_cuts.push((actor, mark));
            }
            out.is_quiet &= step.optional;
            if let Some(target) = &step.target {
                self.components
                    .differences(Some(&state), target, |at, id| self.changes.push((at as u32, id)));
                self.emit(actor, step.optional, (step.log.events, mark), out);
                self.changes.clear();
            }
        }
        self.whole = Some(state);
    }
}
