//! One round of the fast search: its threads, and the pauses in which the store grows.

use std::sync::atomic::Ordering::Relaxed;

use common::{Progress, Stop};

use super::Order;
use super::bfs::{Bfs, Shared};
use super::cluster::{Header, first_number};
use super::frontier::Block;
use super::worker::{Level, Pause, Worker, claim};
use crate::store::{Layout, Words};

/// Storing a state that another node has sent counts as this fraction of expanding one.
const ARRIVALS_PER_STATE: usize = 8;

impl<'a> Bfs<'a> {
    /// Expands the states of a round, or as many as it can before a stop. Fails only if the cluster does.
    pub(super) fn take_round(&mut self, depth: u64) -> Result<(), Stop> {
        match self.shared.search.order {
            Order::BreadthFirst => self.frontier.choose_level(depth, self.shared.search.tuning.chunk_states),
            Order::DepthFirst | Order::Swarm => self.frontier.choose_newest(),
        }
        let states = self.frontier.chunks.iter().map(|chunk| chunk.range.len()).sum();
        self.counters.next_chunk.store(0, Relaxed);
        self.work(states, depth, Worker::run);
        while self.exchange(depth)? {
            self.work(states, depth, Worker::run);
        }
        let rests = self.workers.iter_mut().map(|worker| std::mem::take(&mut worker.chunk));
        self.frontier.drop_expanded(self.counters.next_chunk.load(Relaxed), rests);
        self.gather(depth + 1);
        Ok(())
    }

    /// Lets as many threads as so many `states` are worth do a `task`, until they are done or the search must stop.
    fn work(&mut self, states: usize, depth: u64, task: fn(&mut Worker<'a>, &Level)) {
        let Shared { search, options, components, pool, .. } = self.shared;
        let threads = (states / search.tuning.states_per_thread).clamp(1, pool.threads());
        while self.workers.len() < threads {
            self.workers.push_mut(Worker::new(self.shared)).expansion.set_layout(&self.store.layout);
        }
        while self.counters.stop.get().is_none() {
            let cluster = self.exchange.as_ref().zip(options.peers);
            let level = Level {
                depth,
                mode: self.stage.mode,
                frontier: &self.frontier,
                layout: &self.store.layout,
                visited: &self.store.visited,
                is_shared: threads > 1,
                counters: &self.counters,
                router: cluster.map(|(exchange, peers)| exchange.router(peers, components)),
                remote: self.remote(),
            };
            pool.for_each(self.workers[..threads].iter_mut(), |worker| task(worker, &level));
            let pause = self.workers.iter_mut().filter_map(|worker| worker.pause.take()).max();
            self.counters.is_pausing.store(false, Relaxed);
            let result = match pause.filter(|_| self.counters.stop.get().is_none()) {
                Some(Pause::Grow(wanted)) => self.grow(wanted),
                Some(Pause::Widen) => self.widen(),
                None => return,
            };
            self.counters.record_stop(result);
        }
    }

    /// In a cluster, sends the successors so far to their owners, and stores those that come.
    /// Returns whether the level goes on.
    fn exchange(&mut self, depth: u64) -> Result<bool, Stop> {
        let (cluster, counters) = (self.exchange.as_mut().zip(self.shared.options.peers), &self.counters);
        let Some((exchange, peers)) = cluster else { return Ok(false) };
        let (states, transitions) = (counters.states.load(Relaxed), counters.transitions.load(Relaxed));
        let has_more = counters.next_chunk.load(Relaxed) < self.frontier.chunks.len()
            || self.workers.iter().any(|worker| !worker.chunk.range.is_empty());
        let is_stopping = counters.stop.get().is_some();
        let own = Header { progress: Progress { states, transitions, depth }, has_more, is_stopping };
        let outboxes = self.workers.iter_mut().map(|worker| std::mem::take(&mut worker.transfer.outbox));
        let goes_on = exchange.exchange(peers, self.shared.components, outboxes, own)?;
        let arrivals = exchange.arrivals();
        counters.next_packet.store(0, Relaxed);
        self.work(arrivals / ARRIVALS_PER_STATE, depth, Worker::receive);
        if let Some(exchange) = self.exchange.as_mut().filter(|_| self.counters.stop.get().is_none()) {
            exchange.inbox.clear();
        }
        Ok(goes_on)
    }

    /// Numbers the states that were found, and adds them to the frontier.
    fn gather(&mut self, depth: u64) {
        let Shared { options, search, .. } = self.shared;
        let base = options.peers.map_or(0, |it| first_number(it.node()));
        for worker in &mut self.workers {
            self.explored.observations.merge(std::mem::take(&mut worker.expansion.checker.observations));
            for (words, links) in worker.found.blocks.drain(..).filter(|(words, _)| !words.is_empty()) {
                let first = base + self.store.ancestry.append(&links, search.tuning.ancestry_bytes);
                self.frontier.blocks.push(Block { first, depth, words });
            }
        }
    }

    fn grow(&mut self, wanted: usize) -> Result<(), Stop> {
        let states = self.counters.states.load(Relaxed) as usize;
        let least = states + wanted + claim(&self.shared.search.tuning) * self.workers.len();
        self.store.visited.grow(self.shared, &self.store.layout, states as u64, least)?;
        self.counters.room.store(self.store.visited.room() - states, Relaxed);
        self.workers.iter_mut().for_each(|worker| worker.found.room = 0);
        Ok(())
    }

    /// Makes room in the layout for all ids so far.
    fn widen(&mut self) -> Result<(), Stop> {
        let Shared { tree, components, .. } = self.shared;
        self.repack(self.store.layout.widened(tree, &components.counts(), self.words()))
    }

    /// Gives each small unit one field for its instance and its port.
    pub(super) fn fold(&mut self) -> Result<(), Stop> {
        let Shared { tree, components, .. } = self.shared;
        let folded = self.store.layout.with_small_pairs(tree, &components.counts(), self.words());
        folded.map_or(Ok(()), |layout| self.repack(layout))
    }

    /// Every word that is kept anywhere.
    fn words(&self) -> impl Words {
        let found = self.workers.iter().flat_map(|worker| &worker.found.blocks).map(|(words, _)| words);
        let waiting = self.frontier.blocks.iter().map(|block| &block.words).chain(found);
        self.store.visited.words().chain(waiting.flatten().copied())
    }

    /// Gives every state its word in a `new` layout.
    fn repack(&mut self, new: Layout) -> Result<(), Stop> {
        let convert = |word| new.convert(&self.shared.tree, &self.store.layout, word);
        self.store.visited.convert(self.shared, convert)?;
        let found = self.workers.iter_mut().flat_map(|it| &mut it.found.blocks).map(|(words, _)| words);
        let waiting = self.frontier.blocks.iter_mut().map(|block| &mut block.words).chain(found);
        waiting.flatten().for_each(|word| *word = convert(*word));
        self.workers.iter_mut().for_each(|worker| worker.expansion.set_layout(&new));
        self.store.layout = new;
        Ok(())
    }
}
