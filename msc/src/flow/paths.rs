//! Paths through the graph.

use super::Flow;
use crate::chart::reachable;

/// Whether the edges that `follows` allows form a cycle.
pub fn has_cycle(flow: &Flow, follows: impl Fn(usize, usize) -> bool) -> bool {
    let follows = &follows;
    let next = |from: usize| flow.nodes[from].next.iter().copied().filter(move |to| follows(from, *to));
    let mut waiting = vec![0_usize; flow.nodes.len()];
    (0..flow.nodes.len()).flat_map(next).for_each(|to| waiting[to] += 1);
    let mut free: Vec<_> = (0..waiting.len()).filter(|at| waiting[*at] == 0).collect();
    while let Some(from) = free.pop() {
        for to in next(from) {
            waiting[to] -= 1;
            free.extend((waiting[to] == 0).then_some(to));
        }
    }
    waiting.iter().any(|it| *it > 0)
}

/// The paths from one node that cannot be made longer, depth first. No loop is taken more than twice.
pub struct Walk<'f, 'a, F> {
    flow: &'f Flow<'a>,
    /// Whether a path may go on to a node.
    follows: F,
    path: Vec<usize>,
    /// For each node of the path: how many successors were tried, and whether one was taken.
    progress: Vec<(usize, bool)>,
    visits: std::collections::HashMap<usize, u8>,
}

impl<'f, 'a, F: FnMut(&[usize], usize) -> bool> Walk<'f, 'a, F> {
    pub fn new(flow: &'f Flow<'a>, start: usize, follows: F) -> Self {
        Self { flow, follows, path: vec![start], progress: vec![(0, false)], visits: [(start, 1)].into() }
    }
}

impl<F: FnMut(&[usize], usize) -> bool> Iterator for Walk<'_, '_, F> {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        loop {
            let (last, (tried, was_extended)) = (*self.path.last()?, self.progress.last_mut()?);
            let Some(&to) = self.flow.nodes[last].next.get(*tried) else {
                let whole = (!*was_extended).then(|| self.path.clone());
                self.visits.entry(last).and_modify(|it| *it -= 1);
                self.path.pop();
                self.progress.pop();
                if whole.is_some() {
                    return whole;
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
    /// The paths from `start` to an end, or into a loop that has none. Those with the same events count once.
    pub(crate) fn ways(&self, start: usize, most: usize) -> Option<Vec<Vec<usize>>> {
        let predecessors = self.predecessors();
        let ends = (0..self.nodes.len()).filter(|at| self.nodes[*at].next.is_empty());
        let can_end = reachable(self.nodes.len(), ends, |at| predecessors[at].iter().copied());
        let (mut ways, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for (count, path) in Walk::new(self, start, |_, _| true).enumerate() {
            let last = path[path.len() - 1];
            let points = || path.iter().flat_map(|at| self.points_of(*at)).collect::<Vec<_>>();
            if (self.nodes[last].next.is_empty() || !can_end[last]) && seen.insert(points()) {
                ways.push(path);
            }
            if ways.len() > most || count > 64 * most {
                return None;
            }
        }
        Some(ways)
    }
}
