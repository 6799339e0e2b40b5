//! How many signals can reach a queue while some units stand still and no time passes.
//!
//! Each token gets a weight, such that no rule makes more weight, with its signals for that queue, than it uses up.
//! The weights of the tokens in a state then bound what can arrive.

use std::collections::VecDeque;

use if_ir::Model;
use petgraph::graph::DiGraph;
use petgraph::visit::DfsPostOrder;

use crate::traffic::{Endpoint, Token, TokenId, Traffic};

/// The weight of a token that may lead to any number of signals.
pub(super) const UNBOUNDED: u8 = u8::MAX;

/// A greater weight counts as unbounded, so that a cycle of rules that gains weight is not followed for ever.
const MAX_WEIGHT: u32 = 24;

pub(super) struct SignalBounds<'a> {
    model: &'a Model,
    pub traffic: Traffic,
    /// By token: the rules that make it.
    producers: Vec<Vec<u32>>,
    /// By token. Among signals, one that leads to another ranks higher, except once on each cycle.
    pub ranks: Vec<u32>,
    /// Whether there is no such cycle, and no loop within a transition.
    pub is_acyclic: bool,
}

impl<'a> SignalBounds<'a> {
    pub fn new(model: &'a Model, traffic: Traffic) -> Self {
        let mut producers = vec![Vec::new(); traffic.tokens.len()];
        for (at, rule) in (0..).zip(&traffic.rules) {
            rule.to.iter().for_each(|token| producers[*token as usize].push(at));
        }
        let (ranks, is_acyclic) = ranks(&traffic);
        Self { model, ranks, is_acyclic, traffic, producers }
    }

    /// By token: at most how many signals for `target` it leads to, while nothing moves at `frozen`.
    pub fn weights(&self, frozen: &[Endpoint], target: Endpoint) -> Box<[u8]> {
        let Traffic { tokens, rules, .. } = &self.traffic;
        let queue = |token: TokenId| tokens[token as usize].queue(self.model);
        let mut weights = vec![0; tokens.len()].into_boxed_slice();
        // What a state will do by itself is settled first, or each signal consumed there would be charged for it.
        let mut todo = [VecDeque::new(), VecDeque::new()];
        let revisit = |todo: &mut [VecDeque<u32>; 2], token: usize| {
            for &at in &self.producers[token] {
                todo[usize::from(queue(rules[at as usize].from).is_some())].push_back(at);
            }
        };
        for token in (0..tokens.len()).filter(|token| queue(*token as TokenId) == Some(target)) {
            revisit(&mut todo, token);
        }
        while let Some(at) = todo[0].pop_front().or_else(|| todo[1].pop_front()) {
            let rule = &rules[at as usize];
            // Whatever credit is subtracted from an unbounded weight leaves it above the greatest.
            let weight = |token: TokenId| u32::from(weights[token as usize]);
            let made = rule.to.iter().map(|it| u32::from(queue(*it) == Some(target)) + weight(*it));
            let credit = rule.state.map_or(0, weight);
            let needed = if credit > MAX_WEIGHT { 0 } else { made.sum::<u32>().saturating_sub(credit) };
            let needed = if needed > MAX_WEIGHT { UNBOUNDED } else { needed as u8 };
            let is_frozen = queue(rule.from).is_some_and(|it| frozen.contains(&it));
            if needed > weights[rule.from as usize] && !is_frozen {
                weights[rule.from as usize] = needed;
                revisit(&mut todo, rule.from as usize);
            }
        }
        weights
    }
}

/// The order in which a depth-first search finishes the tokens, and whether every rule leads down.
/// It does not go on from a state.
fn ranks(traffic: &Traffic) -> (Vec<u32>, bool) {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = traffic.tokens.iter().map(|_| graph.add_node(())).collect();
    let is_state = |token: TokenId| matches!(traffic.tokens[token as usize], Token::Waiting(..));
    for rule in traffic.rules.iter().filter(|it| !is_state(it.from)) {
        rule.to.iter().for_each(|to| _ = graph.add_edge(nodes[rule.from as usize], nodes[*to as usize], ()));
    }
    let (mut search, mut ranks, mut next) = (DfsPostOrder::empty(&graph), vec![0; nodes.len()], 0);
    for root in nodes {
        search.move_to(root);
        while let Some(node) = search.next(&graph) {
            ranks[node.index()] = next;
            next += 1;
        }
    }
    let is_acyclic =
        graph.raw_edges().iter().all(|it| ranks[it.source().index()] > ranks[it.target().index()]);
    (ranks, is_acyclic)
}
