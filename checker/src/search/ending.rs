//! The end of the fast search: what its threads and nodes have found is put together, and traces are recovered.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use common::Stop;
use serde::{Deserialize, Serialize};

use super::bfs::{Bfs, Shared};
use super::cluster::trace_back;
use super::conclusion::{self, traced_states};
use super::expansion::Tally;
use super::growth;
use super::observations::Observations;
use super::visited::Visited;
use crate::reduction::Replay;
use crate::successors::{Expander, Successors};
use crate::{Coverage, Evidence, NodeShare, Reductions, Step};

/// What one node has found.
#[derive(Serialize, Deserialize)]
struct Findings {
    share: NodeShare,
    tally: Tally,
    observations: Observations,
    coverage: Option<Coverage>,
}

impl Bfs<'_> {
    /// The evidence, which only node 0 of a cluster puts together.
    pub(super) fn evidence(mut self) -> Evidence {
        let shared @ Shared { interpreter, search, components, .. } = self.shared;
        let (peers, shares, mut links) = (shared.options.peers, self.gather_nodes(), BTreeMap::new());
        if let Some(peers) = peers {
            let wanted = traced_states(interpreter.system(), &self.explored.observations, search);
            match trace_back(peers, &self.store.ancestry, wanted) {
                _ if peers.node() != 0 => return Evidence::default(),
                Ok(found) => links = found,
                Err(stop) => self.give_up(stop),
            }
        }
        // Traces need memory, which may just have run out.
        (self.store.visited, self.frontier) = (Visited::Nothing, Default::default());
        self.workers.truncate(1);
        let (ancestry, expander) = (&self.store.ancestry, &mut self.workers[0].expansion.expander);
        let link = |state| if peers.is_some() { links.get(&state).copied() } else { ancestry.link(state) };
        let path = |state, then: Option<u64>| {
            let back = std::iter::successors(link(state), |it| link(it.parent));
            let codes: Vec<u64> = back.map(|it| it.code).take(self.stage.depth as usize + 1).collect();
            replay(shared, expander, codes.into_iter().rev().chain(then).collect(), self.stage.sorted_depth)
        };
        let mut evidence = conclusion::evidence(interpreter, search, self.explored, path);
        if evidence.stop.is_some_and(|stop| stop != Stop::Node) {
            evidence.growth = growth::suspects(interpreter, components);
        }
        evidence.nodes = if peers.is_some() { shares } else { Vec::new() };
        evidence
    }

    /// Completes what was explored with the findings of all nodes, and returns the share of each.
    fn gather_nodes(&mut self) -> Vec<NodeShare> {
        let Shared { search, options, symmetry, .. } = self.shared;
        let (states, stopped) = (self.counters.states.load(Relaxed), self.counters.stop.get().copied());
        let own = Findings {
            share: NodeShare { states, bytes_sent: options.peers.map_or(0, |it| it.bytes_sent()), stopped },
            tally: self.tally(),
            observations: std::mem::take(&mut self.explored.observations),
            coverage: self.store.visited.coverage(search.storage, states),
        };
        self.explored.depth = self.stage.depth;
        let all = match options.peers.map(|it| it.share(&own)) {
            None => vec![own],
            Some(Ok(all)) => all,
            Some(Err(stop)) => {
                self.explored.states = states + self.remote().states;
                self.explored.transitions = own.tally.taken + self.remote().transitions;
                self.give_up(stop);
                return Vec::new();
            }
        };
        let (explored, shares) = (&mut self.explored, all.iter().map(|it| it.share).collect::<Vec<_>>());
        let total = all.iter().fold(Tally::default(), |sum, it| sum.plus(it.tally));
        let states: u64 = shares.iter().map(|it| it.states).sum();
        explored.states = states.min(search.max_states.unwrap_or(u64::MAX));
        explored.transitions = total.taken;
        let partial_order = total.taken < total.possible;
        explored.reductions = Reductions { partial_order, symmetry: total.symmetric > 0 };
        explored.coverage = all.iter().filter_map(|it| it.coverage).reduce(|a, b| Coverage {
            hash_factor: a.hash_factor.min(b.hash_factor),
            missed: a.missed + b.missed,
        });
        all.into_iter().for_each(|it| explored.observations.merge(it.observations));
        if let Some(symmetry) = symmetry {
            explored.observations.merge_symmetric(|slot| symmetry.leader(slot));
        }
        shares
    }

    /// Without all nodes, no finding has its trace.
    fn give_up(&mut self, stop: Stop) {
        (self.explored.observations, self.explored.is_exhausted) = (Observations::default(), false);
        self.explored.stop = Some(stop);
    }
}

/// The run along the edges with these `codes`. The search has sorted the states up to `sorted_depth`.
fn replay(shared: &Shared, expander: &mut Expander, codes: Vec<u64>, sorted_depth: u64) -> Vec<Step> {
    let mut replay = Replay::new(expander, shared.symmetry.as_ref());
    let mut successors = Successors::default();
    let step = |(depth, wanted)| {
        expander.expand(&replay.vector, None, &mut successors);
        let (_, edge) = successors.codes(shared.interpreter).find(|(code, _)| *code == wanted)?;
        let step = replay.take(&successors, edge);
        if depth <= sorted_depth {
            replay.sort();
        }
        step
    };
    (1..).zip(codes).map_while(step).collect()
}
