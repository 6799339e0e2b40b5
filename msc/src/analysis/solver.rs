//! Difference constraints with disjunctions: shortest paths, and a search over the options.

use std::cell::Cell;
use std::collections::BTreeSet;

use crate::{Interval, Limit, Time};

/// The most edges that the search for one problem looks at.
const MAX_WORK: usize = 30_000_000;

/// With more combinations of options than this, ranges come from the hull of each choice.
const MAX_COMBINATIONS: usize = 256;

/// A time, and a count of infinitesimals that tells `<` from `<=`.
type Weight = (i128, i64);

/// The time at `to` is at most `weight` after that at `from`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    from: usize,
    to: usize,
    weight: Weight,
    reason: usize,
}

/// Constraints on the times of `size` moments. Each has a number, its reason.
#[derive(Default)]
pub struct Problem {
    pub size: usize,
    edges: Vec<Edge>,
    /// Of each, one option must hold.
    choices: Vec<(usize, Vec<Vec<Edge>>)>,
    work: Cell<usize>,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Consistent,
    /// These reasons cannot all hold.
    Conflict(BTreeSet<usize>),
    Unknown,
}

fn edges(from: usize, to: usize, interval: &Interval, reason: usize) -> Vec<Edge> {
    let edge = |from, to, it: Limit| Edge { from, to, weight: (it.time.0, -i64::from(it.is_open)), reason };
    let (high, low) = (interval.high, interval.negated().high);
    high.map(|it| edge(from, to, it)).into_iter().chain(low.map(|it| edge(to, from, it))).collect()
}

fn plus(a: Weight, b: Weight) -> Weight {
    (a.0 + b.0, a.1 + b.1)
}

impl Problem {
    pub fn new(size: usize) -> Self {
        Self { size, ..Self::default() }
    }

    /// `later` is not before `earlier`.
    pub fn order(&mut self, earlier: usize, later: usize, reason: usize) {
        self.edges.push(Edge { from: later, to: earlier, weight: (0, 0), reason });
    }

    /// In one of these pairs, the second is not before the first.
    pub fn order_any(&mut self, pairs: impl Iterator<Item = (usize, usize)>, reason: usize) {
        let options: Vec<_> =
            pairs.map(|(to, from)| vec![Edge { from, to, weight: (0, 0), reason }]).collect();
        match &options[..] {
            [] => {}
            [only] => self.edges.extend(only),
            _ => self.choices.push((reason, options)),
        }
    }

    /// The time from `from` to `to` lies in one of `intervals`.
    pub fn distance(&mut self, from: usize, to: usize, intervals: &[Interval], reason: usize) {
        let hull = intervals.iter().copied().reduce(|a, b| a.hull(&b)).unwrap_or_default();
        self.edges.extend(edges(from, to, &hull, reason));
        if intervals.len() > 1 {
            self.choices.push((reason, intervals.iter().map(|it| edges(from, to, it, reason)).collect()));
        }
    }

    pub fn remove(&mut self, reason: usize) {
        self.edges.retain(|it| it.reason != reason);
        self.choices.retain(|it| it.0 != reason);
    }

    pub fn solve(&self) -> Outcome {
        self.search(&mut self.edges.clone(), 0)
    }

    /// Only a choice that the present solution violates is branched on.
    fn search(&self, edges: &mut Vec<Edge>, depth: usize) -> Outcome {
        let times = match self.shortest(edges, vec![Some((0, 0)); self.size]) {
            _ if self.work.get() > MAX_WORK || depth > 1000 => return Outcome::Unknown,
            Ok(times) => times,
            Err(cycle) => return Outcome::Conflict(cycle),
        };
        let holds = |it: &Edge| times[it.to] <= times[it.from].map(|time| plus(time, it.weight));
        let Some((reason, options)) =
            self.choices.iter().find(|it| !it.1.iter().any(|it| it.iter().all(holds)))
        else {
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

    /// The range of each moment's time after that of `origin`. There is none if the problem has no solution.
    pub fn ranges(&self, origin: usize) -> Option<Vec<Interval>> {
        let combinations = self.choices.iter().try_fold(1_usize, |count, it| count.checked_mul(it.1.len()));
        let most = MAX_COMBINATIONS.min(MAX_WORK / 64 / self.edges.len().max(1));
        let (count, choices) =
            combinations.filter(|it| *it <= most).map_or((1, &[][..]), |it| (it, &self.choices[..]));
        let each = (0..count).filter_map(|mut number| {
            let mut edges = self.edges.clone();
            for (_, options) in choices {
                edges.extend(&options[number % options.len()]);
                number /= options.len();
            }
            self.shortest(&edges, vec![Some((0, 0)); self.size]).ok()?;
            let start: Vec<_> = (0..self.size).map(|at| (at == origin).then_some((0, 0))).collect();
            let latest = self.shortest(&edges, start.clone()).ok()?;
            edges.iter_mut().for_each(|it| (it.from, it.to) = (it.to, it.from));
            let earliest = self.shortest(&edges, start).ok()?;
            let limit = |it: Option<Weight>, sign: i128| {
                it.map(|it| Limit { time: Time(sign * it.0), is_open: it.1 < 0 })
            };
            Some(
                earliest
                    .into_iter()
                    .zip(latest)
                    .map(|(low, high)| Interval { low: limit(low, -1), high: limit(high, 1) })
                    .collect(),
            )
        });
        each.reduce(|a: Vec<_>, b| a.iter().zip(&b).map(|(a, b)| a.hull(b)).collect())
    }

    /// Bellman and Ford, sweeping up and down in turn. It fails with the reasons on a negative cycle.
    fn shortest(
        &self,
        edges: &[Edge],
        mut times: Vec<Option<Weight>>,
    ) -> Result<Vec<Option<Weight>>, BTreeSet<usize>> {
        let mut sweep: Vec<&Edge> = edges.iter().collect();
        sweep
            .sort_by_key(|it| if it.from < it.to { (0, it.from as isize) } else { (1, -(it.from as isize)) });
        let mut parents: Vec<Option<&Edge>> = vec![None; self.size];
        loop {
            self.work.set(self.work.get() + edges.len() + self.size);
            let mut has_changed = false;
            for &edge in &sweep {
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
