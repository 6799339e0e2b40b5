//! The end of the fast search: what its threads and nodes have found is put together, and traces are recovered.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use common::Stop;
use if_ir::Refinement;
use serde::{Deserialize, Serialize};

use super::bfs::Bfs;
use super::cluster::trace_back;
use super::conclusion::{self, traced_states};
use super::growth;
use super::observations::Observations;
use super::replay::replay_codes;
use super::visited::Visited;
use super::worker::Tally;
use crate::{Coverage, Evidence, NodeShare, Reductions, Report};

/// What one node has found.
#[derive(Serialize, Deserialize)]
struct Findings {
    share: NodeShare,
    tally: Tally,
    observations: Observations,
    coverage: Option<Coverage>,
}

impl Bfs<'_> {
    // SHIM: `bfs::search` still returns a report, which carries its evidence.
    pub(super) fn conclude(self) -> (Report, Vec<Refinement>) {
        (Report { evidence: Some(Box::new(self.evidence())), ..Report::default() }, Vec::new())
    }

    /// The evidence, which only node 0 of a cluster puts together.
    pub(super) fn evidence(mut self) -> Evidence {
        let (shared, search, peers) = (self.shared, self.search, self.options.peers);
        let (shares, mut links) = (self.gather_nodes(), BTreeMap::new());
        if let Some(peers) = peers {
            let wanted = traced_states(shared.interpreter.system(), &self.explored.observations, search);
            match trace_back(peers, &self.ancestry, wanted) {
                _ if peers.node() != 0 => return Evidence::default(),
                Ok(found) => links = found,
                Err(stop) => self.give_up(stop),
            }
        }
        let Self { mut workers, explored, ancestry, stage, .. } =
            Self { visited: Visited::default(), frontier: Vec::new(), ..self };
        workers.truncate(1);
        let link = |state| if peers.is_some() { links.get(&state).copied() } else { ancestry.link(state) };
        let path = |state, then: Option<u64>| {
            let back = std::iter::successors(link(state), |(parent, _)| link(*parent));
            let codes: Vec<u64> = back.map(|(_, code)| code).take(stage.depth as usize + 1).collect();
            replay_codes(
                shared,
                &mut workers[0].expander,
                codes.into_iter().rev().chain(then),
                stage.sorted_depth,
            )
        };
        let mut evidence = conclusion::evidence(shared.interpreter, search, explored, path);
        if evidence.stop.is_some_and(|stop| stop != Stop::Node) {
            evidence.growth = growth::suspects(shared.interpreter, shared.components);
        }
        evidence.nodes = if peers.is_some() { shares } else { Vec::new() };
        evidence
    }

    /// Completes what was explored with the findings of all nodes, and returns the share of each.
    fn gather_nodes(&mut self) -> Vec<NodeShare> {
        let (peers, states) = (self.options.peers, self.counters.states.load(Relaxed));
        let share = NodeShare {
            states,
            bytes_sent: peers.map_or(0, |it| it.bytes_sent()),
            stopped: self.counters.stop.get().copied(),
        };
        let own = Findings {
            share,
            tally: self.tally(),
            observations: std::mem::take(&mut self.explored.observations),
            coverage: self.visited.coverage(self.search.storage, states),
        };
        self.explored.depth = self.stage.depth;
        let all = match peers.map(|it| it.share(&own)) {
            None => vec![own],
            Some(Ok(all)) => all,
            Some(Err(stop)) => {
                let remote = self.exchange.as_ref().map(|it| it.remote).unwrap_or_default();
                self.explored.states = states + remote.states;
                self.explored.transitions = own.tally.taken + remote.transitions;
                self.give_up(stop);
                return Vec::new();
            }
        };
        let (explored, shares) = (&mut self.explored, all.iter().map(|it| it.share).collect::<Vec<_>>());
        let total = all.iter().fold(Tally::default(), |total, it| total.plus(it.tally));
        explored.states =
            shares.iter().map(|it| it.states).sum::<u64>().min(self.search.max_states.unwrap_or(u64::MAX));
        explored.transitions = total.taken;
        explored.reductions =
            Reductions { partial_order: total.taken < total.possible, symmetry: total.symmetric > 0 };
        explored.coverage = all.iter().filter_map(|it| it.coverage).reduce(|a, b| Coverage {
            hash_factor: a.hash_factor.min(b.hash_factor),
            missed: a.missed + b.missed,
        });
        all.into_iter().for_each(|it| explored.observations.merge(it.observations));
        self.shared
            .symmetry
            .iter()
            .for_each(|it| explored.observations.merge_symmetric(|slot| it.leader(slot)));
        shares
    }

    /// Without all nodes, no finding has its trace.
    fn give_up(&mut self, stop: Stop) {
        (self.explored.observations, self.explored.is_exhausted) = (Observations::default(), false);
        self.explored.stop = Some(stop);
    }
}
