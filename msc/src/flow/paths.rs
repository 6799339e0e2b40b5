//! Paths through the graph.

use std::collections::{HashMap, HashSet};

use super::Flow;
use crate::graph::topological_order;

/// [`Flow::complete_paths`] gives up after so many paths for each that it may keep.
const TRIES_PER_PATH: usize = 64;

/// The paths from one node that cannot be made longer, depth first. No loop is taken more than twice.
pub struct Paths<'f, 'a, F> {
    flow: &'f Flow<'a>,
    /// Whether a path may go on to a node.
    follows: F,
    path: Vec<usize>,
    /// For each node of the path: how many successors were tried, and whether one was taken.
    progress: Vec<(usize, bool)>,
    visits: HashMap<usize, u8>,
}

impl<'f, 'a, F: FnMut(&[usize], usize) -> bool> Paths<'f, 'a, F> {
    pub fn new(flow: &'f Flow<'a>, start: usize, follows: F) -> Self {
        Self { flow, follows, path: vec![start], progress: vec![(0, false)], visits: [(start, 1)].into() }
    }
}

impl<F: FnMut(&[usize], usize) -> bool> Iterator for Paths<'_, '_, F> {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        loop {
            let (last, (tried, was_extended)) = (*self.path.last()?, self.progress.last_mut()?);
            let Some(&to) = self.flow.nodes[last].next.get(*tried) else {
                let maximal = (!*was_extended).then(|| self.path.clone());
                self.visits.entry(last).and_modify(|it| *it -= 1);
                self.path.pop();
                self.progress.pop();
                if maximal.is_some() {
                    return maximal;
                }
                continue;
            };
            *tried += 1;
            // The head of a loop is passed once more than its body.
            let most = if self.flow.nodes[to].terms.is_empty() { 3 } else { 2 };
            let visits = self.visits.entry(to).or_default();
            if *visits < most && (self.follows)(&self.path, to) {
                (*visits, *was_extended) = (*visits + 1, true);
                self.path.push(to);
                self.progress.push((0, false));
            }
        }
    }
}

impl Flow<'_> {
    /// Whether the edges that `follows` allows form a cycle.
    pub(crate) fn has_cycle(&self, follows: impl Fn(usize, usize) -> bool) -> bool {
        let next =
            |from: usize| self.nodes[from].next.iter().copied().filter(|&to| follows(from, to)).collect();
        topological_order(&Vec::from_iter((0..self.nodes.len()).map(next))).len() < self.nodes.len()
    }

    /// The paths from `start` to an end, or into a loop that has none. Those with the same events count once.
    pub(crate) fn complete_paths(&self, start: usize, most: usize) -> Option<Vec<Vec<usize>>> {
        let can_end = self.leads_to(|at| self.nodes[at].next.is_empty());
        let (mut paths, mut seen) = (Vec::new(), HashSet::new());
        for (count, path) in Paths::new(self, start, |_, _| true).enumerate() {
            let last = path[path.len() - 1];
            let points = || path.iter().flat_map(|at| self.points_of(*at)).collect::<Vec<_>>();
            if (self.nodes[last].next.is_empty() || !can_end[last]) && seen.insert(points()) {
                paths.push(path);
            }
            if paths.len() > most || count > TRIES_PER_PATH * most {
                return None;
            }
        }
        Some(paths)
    }
}
