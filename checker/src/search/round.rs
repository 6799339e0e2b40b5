//! One round of the fast search: its threads, and the pauses in which the store grows.

use std::sync::atomic::Ordering::Relaxed;

use common::{Progress, Stop};

use super::Order;
use super::bfs::Bfs;
use super::cluster::first_number;
use super::worker::{Block, Chunk, Level, Pause, Worker, claim};

/// Storing a state that another node has sent takes this much less than expanding one.
const ARRIVALS_PER_STATE: usize = 8;

/// How many states a depth-first search expands side by side.
const BEAM: usize = 4;

impl<'a> Bfs<'a> {
    /// Expands the states of a round, or as many as it can before a stop. Fails only if the cluster does.
    pub(super) fn take_round(&mut self, depth: u64) -> Result<(), Stop> {
        let states = self.choose_chunks(depth);
        self.counters.next_chunk.store(0, Relaxed);
        loop {
            self.work(states, depth, Worker::run);
            if !self.exchange(depth)? {
                break;
            }
        }
        self.drop_expanded();
        self.gather(depth + 1);
        Ok(())
    }

    /// Picks the chunks of the next round, and returns how many states they have.
    fn choose_chunks(&mut self, depth: u64) -> usize {
        self.chunks.clear();
        let size = self.search.tuning.chunk_states;
        let blocks = self.frontier.iter().map(|block| block.words.len()).enumerate();
        if self.search.order == Order::BreadthFirst {
            for (block, length) in blocks.take(self.frontier.partition_point(|block| block.depth == depth)) {
                let chunk = |start| Chunk { block, range: start..length.min(start + size) };
                self.chunks.extend((0..length).step_by(size).map(chunk));
            }
        } else {
            let beam =
                |(block, length): (usize, usize)| Chunk { block, range: length.saturating_sub(BEAM)..length };
            self.chunks.extend(blocks.rev().map(beam).next());
        }
        self.chunks.iter().map(|chunk| chunk.range.len()).sum()
    }

    /// Lets as many threads as so many `states` are worth do a `task`, until they are done or the search must stop.
    fn work(&mut self, states: usize, depth: u64, task: fn(&mut Worker<'a>, &Level)) {
        let threads = (states / self.search.tuning.states_per_thread).clamp(1, self.search.threads.get());
        while self.workers.len() < threads {
            self.workers.push_mut(Worker::new(self.shared)).adopt(&self.layout);
        }
        while self.counters.stop.get().is_none() {
            let cluster = self.exchange.as_ref().zip(self.options.peers);
            let level = Level {
                tuning: &self.search.tuning,
                budget: self.search.budget,
                // A checkpoint must hold every successor of the states that it counts as expanded.
                max_states: self.search.max_states.filter(|_| self.options.checkpoints.is_none()),
                mode: self.stage.mode,
                visited: &self.visited,
                layout: &self.layout,
                blocks: &self.frontier,
                chunks: &self.chunks,
                depth,
                is_shared: threads > 1,
                counters: &self.counters,
                router: cluster.map(|(exchange, peers)| exchange.router(peers, self.shared.components)),
                remote: self.exchange.as_ref().map(|it| it.remote).unwrap_or_default(),
            };
            self.pool.for_each(self.workers[..threads].iter_mut(), |worker| task(worker, &level));
            let pause = self.workers.iter_mut().filter_map(|worker| worker.pause.take()).max();
            self.counters.is_pausing.store(false, Relaxed);
            let mended = match pause.filter(|_| self.counters.stop.get().is_none()) {
                Some(Pause::Grow(wanted)) => self.grow(wanted),
                Some(Pause::Widen) => self.repack(false),
                None => return,
            };
            self.counters.record_stop(mended);
        }
    }

    /// In a cluster, sends the successors so far to their owners, and stores those that come.
    /// Returns whether the level goes on.
    fn exchange(&mut self, depth: u64) -> Result<bool, Stop> {
        let Some((exchange, peers)) = self.exchange.as_mut().zip(self.options.peers) else {
            return Ok(false);
        };
        let counters = &self.counters;
        let progress = Progress {
            states: counters.states.load(Relaxed),
            transitions: counters.transitions.load(Relaxed),
            depth,
        };
        let has_more = counters.next_chunk.load(Relaxed) < self.chunks.len()
            || self.workers.iter().any(|worker| !worker.chunk.range.is_empty());
        let outboxes = self.workers.iter_mut().map(|worker| std::mem::take(&mut worker.outbox));
        let own = (progress, has_more, counters.stop.get().is_some());
        let goes_on = exchange.exchange((peers, self.shared.components), outboxes, own)?;
        let arrivals = exchange.arrivals();
        counters.next_packet.store(0, Relaxed);
        self.work(arrivals / ARRIVALS_PER_STATE, depth, Worker::receive);
        self.exchange
            .iter_mut()
            .filter(|_| self.counters.stop.get().is_none())
            .for_each(|it| it.clear_inbox());
        Ok(goes_on)
    }

    /// Takes the states that were expanded out of the frontier. After a stop, those are not all of the round's.
    fn drop_expanded(&mut self) {
        let taken = &self.chunks[..self.chunks.len().min(self.counters.next_chunk.load(Relaxed))];
        let Some((first, last)) = taken.first().zip(taken.last()) else { return };
        let rests = self.workers.iter_mut().map(|worker| std::mem::take(&mut worker.chunk));
        let rests = rests.filter(|chunk| !chunk.range.is_empty()).map(|Chunk { block, range }| {
            let Block { first, depth, words } = &self.frontier[block];
            Block { first: first + range.start as u64, depth: *depth, words: words[range].to_vec() }
        });
        let (rests, block) = (rests.collect::<Vec<_>>(), &mut self.frontier[last.block]);
        if last.range.end < block.words.len() {
            block.words.drain(..last.range.end);
            block.first += last.range.end as u64;
        } else {
            block.words.truncate(first.range.start);
        }
        let end = last.block + usize::from(block.words.is_empty());
        self.frontier.splice(first.block..end, rests);
    }

    /// Adds the states that were found to the frontier.
    fn gather(&mut self, depth: u64) {
        let base = self.options.peers.map_or(0, |it| first_number(it.node()));
        for worker in &mut self.workers {
            self.explored.observations.merge(std::mem::take(&mut worker.observations));
            for (words, links) in worker.found.drain(..).filter(|(words, _)| !words.is_empty()) {
                self.frontier.push(Block {
                    first: base + self.ancestry.append(&links, self.search.tuning.ancestry_bytes),
                    depth,
                    words,
                });
            }
        }
    }

    fn grow(&mut self, wanted: usize) -> Result<(), Stop> {
        let states = self.counters.states.load(Relaxed) as usize;
        let least = states + wanted + claim(&self.search.tuning) * self.workers.len();
        self.visited.grow(self.search, &self.pool, (&self.shared.tree, &self.layout), (states, least))?;
        self.counters.room.store(self.visited.room() - states, Relaxed);
        self.workers.iter_mut().for_each(|worker| worker.room = 0);
        Ok(())
    }

    /// Gives every state a new word: with room for more ids, or else with small pairs of them folded.
    pub(super) fn repack(&mut self, folds: bool) -> Result<(), Stop> {
        let tree = &self.shared.tree;
        let found = || self.workers.iter().flat_map(|worker| &worker.found).map(|(words, _)| words);
        let waiting = || self.frontier.iter().map(|block| &block.words).chain(found()).flatten().copied();
        let words = || self.visited.words().chain(waiting());
        let counts = self.shared.components.counts();
        let wider = if folds {
            self.layout.with_small_pairs(tree, &counts, words)
        } else {
            Some(self.layout.widened(tree, &counts, words))
        };
        let Some(wider) = wider else { return Ok(()) };
        let convert = |word| wider.convert(tree, &self.layout, word);
        self.visited.convert(self.search, &self.pool, convert)?;
        let found = self.workers.iter_mut().flat_map(|worker| &mut worker.found).map(|(words, _)| words);
        let lists = self.frontier.iter_mut().map(|block| &mut block.words).chain(found);
        lists.flatten().for_each(|word| *word = convert(*word));
        self.workers.iter_mut().for_each(|worker| worker.adopt(&wider));
        self.layout = wider;
        Ok(())
    }
}
