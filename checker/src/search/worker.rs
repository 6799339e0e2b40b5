//! One thread's share of a round of the search: it expands chunks of the frontier, and stores what is new.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use common::{Progress, Stop};

use super::batch::Candidate;
use super::bfs::{Mode, Shared};
use super::cluster::{Outbox, Router};
use super::expansion::{Expansion, Tally};
use super::frontier::{Chunk, Frontier};
use super::observations::Origin;
use super::visited::Visited;
use crate::Tuning;
use crate::store::{Layout, Links, digest};

/// How much of the table's room a thread claims at a time: enough for a batch, which may run over.
pub(super) fn claim(tuning: &Tuning) -> usize {
    2 * tuning.batch_states
}

/// Why the threads must stop for a moment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pause {
    /// The table lacks room for this many words.
    Grow(usize),
    /// An id does not fit the layout.
    Widen,
}

/// What the threads share while they work through a level.
pub(super) struct Level<'a> {
    pub depth: u64,
    pub mode: Mode,
    pub frontier: &'a Frontier,
    pub layout: &'a Layout,
    pub visited: &'a Visited,
    /// Whether several threads add to `visited`.
    pub is_shared: bool,
    pub counters: &'a Counters,
    /// In a cluster: where successors go, and the counts of the other nodes.
    pub router: Option<Router<'a>>,
    pub remote: Progress,
}

/// These count only this node's states.
#[derive(Default)]
pub(super) struct Counters {
    pub next_chunk: AtomicUsize,
    pub next_packet: AtomicUsize,
    /// The room in the table that no thread has claimed.
    pub room: AtomicUsize,
    pub states: AtomicU64,
    pub transitions: AtomicU64,
    pub is_pausing: AtomicBool,
    pub stop: OnceLock<Stop>,
}

impl Counters {
    /// Lets a failure end the search.
    pub fn record_stop(&self, result: Result<(), Stop>) {
        if let Err(stop) = result {
            self.stop.get_or_init(|| stop);
        }
    }
}

/// The states of the next level that a thread was the first to find.
#[derive(Default)]
pub(super) struct Found {
    pub blocks: Vec<(Vec<u64>, Links)>,
    /// For how many more it has claimed room in the table.
    pub room: usize,
    /// What it has yet to add to the counters.
    unpublished: Progress,
}

/// A thread's part in the exchanges of a cluster.
#[derive(Default)]
pub(super) struct Transfer {
    pub outbox: Outbox,
    /// The packet that it has begun to store.
    packet: Option<usize>,
}

pub(super) struct Worker<'a> {
    shared: &'a Shared<'a>,
    pub expansion: Expansion<'a>,
    /// What is left of its chunk, and why it has stopped there, if it asks for a pause.
    pub chunk: Chunk,
    pub pause: Option<Pause>,
    pub found: Found,
    pub transfer: Transfer,
    pub tally: Tally,
}

impl<'a> Worker<'a> {
    /// It needs [`Expansion::set_layout`] before its first level.
    pub fn new(shared: &'a Shared<'a>) -> Self {
        let (chunk, found, transfer, tally) = Default::default();
        Self { shared, expansion: Expansion::new(shared), chunk, pause: None, found, transfer, tally }
    }

    /// Works until the level is done, its outbox is full, or it must pause. The next call goes on from there.
    pub fn run(&mut self, level: &Level) {
        let (Level { counters, frontier, .. }, tuning) = (level, &self.shared.search.tuning);
        while !counters.is_pausing.load(Relaxed) && !self.transfer.outbox.is_full(tuning) {
            if self.chunk.range.is_empty() {
                let next = counters.next_chunk.fetch_add(1, Relaxed);
                let Some(chunk) = frontier.chunks.get(next) else { return };
                self.chunk = chunk.clone();
            }
            self.pause = self.run_batches(level).err();
            self.publish(level);
        }
    }

    /// Stores the states that other nodes have sent. After a pause it begins its packet again, which does no harm.
    pub fn receive(&mut self, level: &Level) {
        let Level { router, counters, layout, .. } = level;
        let Some(Router { peers, codec, inbox }) = *router else { return };
        while !counters.is_pausing.load(Relaxed) {
            let packet = self.transfer.packet.unwrap_or_else(|| counters.next_packet.fetch_add(1, Relaxed));
            let Some((sender, states)) = inbox.get(packet) else { return };
            self.expansion.batch.candidates.clear();
            let opened = states.open(codec, peers.node(), |vector, link| {
                if self.expansion.batch.candidates.len() >= self.shared.search.tuning.batch_states {
                    self.store(level)?;
                    self.expansion.batch.candidates.clear();
                }
                let Expansion { batch, packer, .. } = &mut self.expansion;
                batch.add(packer.pack_whole(layout, vector).ok_or(Pause::Widen)?, link);
                Ok(())
            });
            if opened.is_none() {
                counters.record_stop(Err(peers.reject(*sender)));
            }
            self.pause = opened.and_then(|it| it.and_then(|()| self.store(level)).err());
            self.transfer.packet = self.pause.map(|_| packet);
            self.publish(level);
        }
    }

    /// Works through the chunk, but returns early where a batch may have taken long.
    fn run_batches(&mut self, level: &Level) -> Result<(), Pause> {
        let (Shared { search, options, .. }, block) = (self.shared, &level.frontier.blocks[self.chunk.block]);
        // Past the limit of states the level is still searched for errors, so that no race decides the verdict.
        // Its successors are dropped, unless a checkpoint will count its states as expanded.
        let states = level.counters.states.load(Relaxed) + level.remote.states;
        let is_storing = search.max_states.is_none_or(|most| states <= most) || options.checkpoints.is_some();
        self.expansion.shortcuts.take_if(|it| it.is_overgrown(search.tuning.shortcut_steps));
        let (batch_states, mut is_slow) = (search.tuning.batch_states, false);
        while !self.chunk.range.is_empty() && !is_slow && !self.transfer.outbox.is_full(&search.tuning) {
            let mut rest = self.chunk.range.clone();
            self.expansion.batch.candidates.clear();
            self.expansion.saved = Tally::default();
            for at in rest.by_ref() {
                let origin = Origin { state: block.first + at as u64, depth: level.depth };
                self.expansion.expand(level, block.words[at], origin)?;
                is_slow = self.expansion.expander.has_interpreted();
                if is_slow || self.expansion.batch.candidates.len() >= batch_states {
                    break;
                }
            }
            if let Some(seed) = level.mode.seed {
                self.expansion.batch.shuffle(seed);
            }
            let taken = self.expansion.batch.candidates.len() as u64;
            match level.router {
                _ if !is_storing => {}
                Some(router) => self.send(level, router),
                None => self.store(level)?,
            }
            let Tally { possible: left_out, symmetric, .. } = self.expansion.saved;
            self.tally = self.tally.plus(Tally { possible: taken + left_out, taken, symmetric });
            self.found.unpublished.transitions += taken;
            self.chunk.range = rest;
        }
        Ok(())
    }

    #[inline(never)]
    fn send(&mut self, level: &Level, router: Router) {
        let Expansion { batch, packer, .. } = &mut self.expansion;
        batch.drop_recent();
        for it in &batch.candidates {
            self.transfer.outbox.add(router.codec, packer.unpack(level.layout, it.word), it.link);
        }
    }

    #[inline(never)]
    fn store(&mut self, level: &Level) -> Result<(), Pause> {
        let Self { expansion: Expansion { batch, packer, .. }, found, shared, .. } = self;
        let tuning = &shared.search.tuning;
        if found.room < batch.candidates.len() {
            let wanted = batch.candidates.len().max(claim(tuning));
            let left = level.counters.room.try_update(Relaxed, Relaxed, |room| room.checked_sub(wanted));
            left.or(Err(Pause::Grow(wanted)))?;
            found.room += wanted;
        }
        if found.blocks.last().is_none_or(|(words, _)| words.len() >= tuning.block_states) {
            found.blocks.push(Default::default());
        }
        // In a cluster, the recent words are those that were sent, and perhaps to this node.
        if level.router.is_none() {
            batch.drop_recent();
        }
        match level.visited {
            Visited::Exact(table) => batch.insert(table, level.is_shared),
            Visited::Lossy { set, .. } => {
                let locate = |it: &Candidate| set.locate(digest(packer.unpack(level.layout, it.word)));
                let mut locations = batch.candidates.iter().map(locate).collect::<Vec<_>>().into_iter();
                batch.candidates.retain(|_| locations.next().is_some_and(|it| set.insert(it)));
            }
            Visited::Nothing => return Err(Pause::Grow(claim(tuning))),
        }
        let (Some((words, links)), new) = (found.blocks.last_mut(), &batch.candidates) else { return Ok(()) };
        words.extend(new.iter().map(|it| it.word));
        new.iter().for_each(|it| links.push(it.link));
        found.room -= new.len();
        found.unpublished.states += new.len() as u64;
        Ok(())
    }

    /// Adds to the counters, and halts all threads if this one needs a pause or the budget is spent.
    fn publish(&mut self, &Level { counters, remote, depth, .. }: &Level) {
        let own = std::mem::take(&mut self.found.unpublished);
        let add = |counter: &AtomicU64, own: u64| counter.fetch_add(own, Relaxed) + own;
        let states = add(&counters.states, own.states) + remote.states;
        let transitions = add(&counters.transitions, own.transitions) + remote.transitions;
        let stop = self.shared.search.budget.poll(&Progress { states, transitions, depth });
        counters.record_stop(stop.map_or(Ok(()), Err));
        if stop.is_some() || self.pause.is_some() {
            counters.is_pausing.store(true, Relaxed);
        }
    }
}
