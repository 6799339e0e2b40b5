//! Difference constraints with disjunctions: shortest paths, and a search over the options.

use std::cell::Cell;
use std::collections::BTreeSet;

use crate::{Interval, Limit, Time};

/// The most edges that the search for one problem looks at.
const MAX_WORK: usize = 30_000_000;

/// With more combinations of options than this, ranges come from the hull of each choice.
const MAX_COMBINATIONS: usize = 256;

/// The deepest branching, which keeps the recursion within the stack.
const MAX_DEPTH: usize = 1000;

/// A time, plus a count of infinitesimals that tells `<` from `<=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    time: i128,
    epsilons: i64,
}

const ZERO: Weight = Weight { time: 0, epsilons: 0 };

/// The time at `to` is at most `weight` after that at `from`.
#[derive(Clone, Copy, Debug)]
struct Edge {
    from: usize,
    to: usize,
    weight: Weight,
    reason: usize,
}

/// Constraints on the times of `size` variables. Each has a number, its reason.
#[derive(Default)]
pub struct Problem {
    size: usize,
    edges: Vec<Edge>,

    choices: Vec<Disjunction>,
    work: Cell<usize>,
}

/// All edges of at least one option must hold.
struct Disjunction {
    reason: usize,
    options: Vec<Vec<Edge>>,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Consistent,
    /// These reasons cannot all hold.
    Conflict(BTreeSet<usize>),
    Unknown,
}

fn edges(from: usize, to: usize, interval: &Interval, reason: usize) -> Vec<Edge> {
    let weight = |it: Limit| Weight { time: it.time.0, epsilons: -i64::from(it.is_open) };
    let edge = |from, to, limit| Edge { from, to, weight: weight(limit), reason };
    let (high, low) = (interval.high, interval.negated().high);
    high.map(|it| edge(from, to, it)).into_iter().chain(low.map(|it| edge(to, from, it))).collect()
}

fn plus(a: Weight, b: Weight) -> Weight {
    Weight { time: a.time + b.time, epsilons: a.epsilons + b.epsilons }
}

impl Problem {
    pub fn new(size: usize) -> Self {
        Self { size, ..Self::default() }
    }

    /// `later` is not before `earlier`.
    pub fn order(&mut self, earlier: usize, later: usize, reason: usize) {
        self.edges.push(Edge { from: later, to: earlier, weight: ZERO, reason });
    }

    /// In one of these pairs, the second is not before the first.
    pub fn order_any(&mut self, pairs: impl Iterator<Item = (usize, usize)>, reason: usize) {
        let options: Vec<_> = pairs.map(|(to, from)| vec![Edge { from, to, weight: ZERO, reason }]).collect();
        match &options[..] {
            [] => {}
            [only] => self.edges.extend(only),
            _ => self.choices.push(Disjunction { reason, options }),
        }
    }

    /// The time from `from` to `to` lies in one of `intervals`.
    pub fn distance(&mut self, from: usize, to: usize, intervals: &[Interval], reason: usize) {
        let hull = intervals.iter().copied().reduce(|a, b| a.hull(&b)).unwrap_or_default();
        self.edges.extend(edges(from, to, &hull, reason));
        if intervals.len() > 1 {
            let options = intervals.iter().map(|it| edges(from, to, it, reason)).collect();
            self.choices.push(Disjunction { reason, options });
        }
    }

    pub fn remove(&mut self, reason: usize) {
        self.edges.retain(|it| it.reason != reason);
        self.choices.retain(|it| it.reason != reason);
    }

    pub fn solve(&self) -> Outcome {
        self.search(&mut self.edges.clone(), 0)
    }

    /// Only a choice that the present solution violates is branched on.
    fn search(&self, edges: &mut Vec<Edge>, depth: usize) -> Outcome {
        let times = match self.shortest(edges, vec![Some(ZERO); self.size]) {
            _ if self.work.get() > MAX_WORK || depth > MAX_DEPTH => return Outcome::Unknown,
            Ok(times) => times,
            Err(cycle) => return Outcome::Conflict(cycle),
        };
        let holds = |it: &Edge| times[it.to] <= times[it.from].map(|time| plus(time, it.weight));
        let is_violated = |it: &&Disjunction| !it.options.iter().any(|option| option.iter().all(holds));
        let Some(Disjunction { reason, options }) = self.choices.iter().find(is_violated) else {
            return Outcome::Consistent;
        };
        let (count, mut all) = (edges.len(), BTreeSet::new());
        for option in options {
            edges.extend(option);
            let outcome = self.search(edges, depth + 1);
            edges.truncate(count);
            match outcome {
                Outcome::Conflict(reasons) if reasons.contains(reason) => all.extend(reasons),
                other => return other,
            }
        }
        Outcome::Conflict(all)
    }

    /// The range of each variable's time after that of `origin`. There is none if the problem has no solution.
    pub fn ranges(&self, origin: usize) -> Option<Vec<Interval>> {
        let combinations =
            self.choices.iter().try_fold(1_usize, |count, it| count.checked_mul(it.options.len()));
        // Each combination takes three searches for shortest paths, of several passes each.
        let most = MAX_COMBINATIONS.min(MAX_WORK / 64 / self.edges.len().max(1));
        let (count, choices) =
            combinations.filter(|it| *it <= most).map_or((1, &[][..]), |it| (it, &self.choices[..]));
        let each = (0..count).filter_map(|mut number| {
            let mut edges = self.edges.clone();
            for Disjunction { options, .. } in choices {
                edges.extend(&options[number % options.len()]);
                number /= options.len();
            }
            self.shortest(&edges, vec![Some(ZERO); self.size]).ok()?;
            let start: Vec<_> = (0..self.size).map(|at| (at == origin).then_some(ZERO)).collect();
            let latest = self.shortest(&edges, start.clone()).ok()?;
            edges.iter_mut().for_each(|it| (it.from, it.to) = (it.to, it.from));
            let earliest = self.shortest(&edges, start).ok()?;
            let limit = |it: Weight| Limit { time: Time(it.time), is_open: it.epsilons < 0 };
            let range = |at: usize| {
                let low = earliest[at].map(|it| limit(Weight { time: -it.time, ..it }));
                Interval { low, high: latest[at].map(limit) }
            };
            Some((0..self.size).map(range).collect())
        });
        each.reduce(|a: Vec<_>, b| a.iter().zip(&b).map(|(a, b)| a.hull(b)).collect())
    }

    /// Bellman and Ford, with the forward and then the backward edges in each pass. It fails with the reasons on a negative cycle.
    fn shortest(
        &self,
        edges: &[Edge],
        mut times: Vec<Option<Weight>>,
    ) -> Result<Vec<Option<Weight>>, BTreeSet<usize>> {
        let mut sorted: Vec<&Edge> = edges.iter().collect();
        sorted
            .sort_by_key(|it| if it.from < it.to { (0, it.from as isize) } else { (1, -(it.from as isize)) });
        let mut parents: Vec<Option<&Edge>> = vec![None; self.size];
        loop {
            self.work.set(self.work.get() + edges.len() + self.size);
            let mut has_changed = false;
            for &edge in &sorted {
                let time = times[edge.from].map(|it| plus(it, edge.weight));
                if time.is_some() && (times[edge.to].is_none() || time < times[edge.to]) {
                    (times[edge.to], parents[edge.to], has_changed) = (time, Some(edge), true);
                }
            }
            if !has_changed {
                return Ok(times);
            }
            if let Some(cycle) = cycle(&parents) {
                return Err(cycle);
            }
        }
    }
}

/// The reasons on a cycle of parent edges, which is a negative cycle.
fn cycle(parents: &[Option<&Edge>]) -> Option<BTreeSet<usize>> {
    let mut walks = vec![usize::MAX; parents.len()];
    for start in 0..parents.len() {
        let mut at = Some(start);
        while let Some(here) = at.filter(|it| walks[*it] == usize::MAX) {
            walks[here] = start;
            at = parents[here].map(|it| it.from);
        }
        if let Some(first) = at.filter(|it| walks[*it] == start) {
            let round =
                std::iter::successors(parents[first], |it| parents[it.from].filter(|_| it.from != first));
            return Some(round.map(|it| it.reason).collect());
        }
    }
    None
}
