//! Many depth-first searches, each trying the steps in another order (Holzmann, Joshi and Groce 2008).

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use common::{Budget, Progress, Stop, Verdict};
use if_ir::{FindingKind, Place, Refinement};
use serde::{Deserialize, Serialize};

use super::bfs::{self, Options};
use super::{Peers, Search, join, spawn};
use crate::{Interpreter, NodeShare, PropertyResult, Report, StepId, Trace, trace_of};

/// How many states the first searches may find. The number doubles after each generation.
const FIRST_LIMIT: u64 = 1 << 14;

const GENERATION: u64 = 8;

/// How often the nodes of a cluster ask each other whether the swarm is over.
const POLL_PERIOD: Duration = Duration::from_millis(10);

/// Ends when one search finds an error or covers everything, or all together meet a limit.
/// The report is that of this search, or of the largest one, with the states of all and what else they found.
pub(super) fn search(interpreter: &Interpreter, search: &Search) -> (Report, Vec<Refinement>) {
    let [next, states, remote] = Default::default();
    let swarm = Swarm { outer: search, next, states, remote, is_over: AtomicBool::new(false) };
    let own = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..search.threads.get()).map(|_| spawn(scope, || swarm.run_searches(interpreter))).collect();
        search.peers.into_iter().for_each(|peers| swarm.poll_peers(peers));
        Attempt::joined(threads.into_iter().flat_map(join).collect())
    });
    let all = match search.peers {
        Some(peers) => own.gathered(interpreter, peers, swarm.states.load(Relaxed)),
        None => own,
    };
    let Attempt { mut report, refinements, tries, .. } = all;
    if !report.is_exhausted && refinements.is_empty() {
        report.findings.retain(|it| it.kind != FindingKind::Limit);
        if let Some(stop) = report.stop.filter(|_| search.all || report.verdict() != Verdict::Fail) {
            let message = stop.message(&format!("after {} states in {tries} tries", report.states));
            report.add(interpreter, FindingKind::Limit, message, None, Trace::default());
        }
        report.sort();
    }
    (report, refinements)
}

/// The result of one search, or of several together.
#[derive(Default, Serialize, Deserialize)]
struct Attempt {
    /// Whether it has ended the swarm.
    is_last: bool,
    tries: u64,
    report: Report,
    refinements: Vec<Refinement>,
}

/// What a [`Report`] leaves out when it is serialised, with the traces as node 0 can tell them again.
#[derive(Serialize, Deserialize)]
struct Evidence {
    findings: Vec<(FindingKind, String, Option<Place>, Vec<StepId>)>,
    properties: Vec<(Verdict, Option<Vec<StepId>>)>,
}

impl Attempt {
    fn joined(mut all: Vec<Self>) -> Self {
        all.sort_by_key(|Self { is_last, report, refinements, .. }| {
            is_last.then(|| (report.is_exhausted, !refinements.is_empty(), report.verdict() == Verdict::Fail))
        });
        let mut last = all.pop().unwrap_or_default();
        if !last.report.is_exhausted && last.refinements.is_empty() {
            all.into_iter().for_each(|other| last.absorb(other));
        }
        last
    }

    fn absorb(&mut self, Self { report: other, tries, .. }: Self) {
        let report = &mut self.report;
        self.tries += tries;
        report.states += other.states;
        report.transitions += other.transitions;
        report.depth = report.depth.max(other.depth);
        for finding in other.findings {
            if !report.findings.iter().any(|it| (it.kind, it.place) == (finding.kind, finding.place)) {
                report.findings.push(finding);
            }
        }
        let results = report.properties.iter_mut().zip(other.properties);
        results.filter(|(own, _)| own.verdict == Verdict::Inconclusive).for_each(|(own, other)| *own = other);
    }

    /// Those of all nodes together. This one has found so many `states`.
    fn gathered(mut self, interpreter: &Interpreter, peers: &dyn Peers, states: u64) -> Self {
        let stopped = self.report.stop.filter(|_| self.is_last);
        let share = NodeShare { states, bytes_sent: peers.bytes_sent(), stopped };
        let own = (share, Evidence::of(&self.report), self);
        let all = peers.share(&own).and_then(|all| {
            let told = |(node, (share, evidence, mut attempt)): (usize, (_, Evidence, Self))| {
                evidence.add_to(interpreter, &mut attempt.report).ok_or_else(|| peers.reject(node))?;
                Ok((share, attempt))
            };
            all.into_iter().enumerate().map(told).collect::<Result<(Vec<_>, Vec<_>), _>>()
        });
        match all {
            Ok((shares, attempts)) => {
                self = Self::joined(attempts);
                self.report.nodes = shares;
            }
            // What this node has found by itself still holds.
            Err(stop) => {
                self = own.2;
                self.report.stop = (!self.report.is_exhausted).then_some(stop);
            }
        }
        self
    }
}

impl Evidence {
    fn of(report: &Report) -> Self {
        let ids = |trace: &Trace| trace.steps.iter().map(|step| step.id.clone()).collect();
        let findings =
            report.findings.iter().map(|it| (it.kind, it.message.clone(), it.place, ids(&it.trace)));
        let properties = report.properties.iter().map(|it| (it.verdict, it.witness.as_ref().map(ids)));
        Self { findings: findings.collect(), properties: properties.collect() }
    }

    /// `None` unless every trace is a run of the system.
    fn add_to(self, interpreter: &Interpreter, report: &mut Report) -> Option<()> {
        let told = |ids: &[StepId]| Some(trace_of(interpreter, ids)).filter(|it| it.steps.len() == ids.len());
        for (kind, message, place, ids) in self.findings {
            report.add(interpreter, kind, message, place, told(&ids)?);
        }
        for (verdict, ids) in self.properties {
            let witness = ids.map_or(Some(None), |ids| told(&ids).map(Some))?;
            report.properties.push(PropertyResult { verdict, witness });
        }
        Some(())
    }
}

/// What each member sees of the others.
struct Swarm<'a> {
    outer: &'a Search<'a>,
    /// How many searches this node has begun.
    next: AtomicU64,
    /// The states of the searches that have ended: on this node, and on the others.
    states: AtomicU64,
    remote: AtomicU64,
    is_over: AtomicBool,
}

impl Swarm<'_> {
    /// One thread's searches.
    fn run_searches(&self, interpreter: &Interpreter) -> Vec<Attempt> {
        let (search, mut attempts) = (self.outer, Vec::new());
        let (node, nodes) = search.peers.map_or((0, 1), |it| (it.node() as u64, it.nodes() as u64));
        loop {
            let nth = self.next.fetch_add(1, Relaxed);
            let budget = FIRST_LIMIT << (nth / GENERATION).min(32);
            let left = search.max_states.map_or(u64::MAX, |most| most.saturating_sub(self.spent()));
            let member = Search {
                threads: NonZero::<usize>::MIN,
                max_states: Some(budget.min(left)),
                budget: self,
                ..*search
            };
            let options = Options { seed: Some(nth * nodes + node), ..Options::default() };
            let (report, refinements) = bfs::search(interpreter, &member, options);
            self.states.fetch_add(report.states, Relaxed);
            let has_failed = report.verdict() == Verdict::Fail && !search.all;
            let is_last = report.stop != Some(Stop::States) || left <= budget || has_failed;
            let is_late = self.is_over.fetch_or(is_last, Relaxed);
            attempts.push(Attempt { is_last: is_last && !is_late, tries: 1, report, refinements });
            if is_last || is_late {
                return attempts;
            }
        }
    }

    fn spent(&self) -> u64 {
        self.states.load(Relaxed) + self.remote.load(Relaxed)
    }

    /// Returns once the swarm is over on some node, or the cluster has failed.
    fn poll_peers(&self, peers: &dyn Peers) {
        loop {
            let own = (self.states.load(Relaxed), self.is_over.load(Relaxed));
            let Some(all) = peers.share(&own).ok().filter(|all| !all.iter().any(|it| it.1)) else { break };
            self.remote.store(all.iter().map(|it| it.0).sum::<u64>() - own.0, Relaxed);
            std::thread::sleep(POLL_PERIOD);
        }
        self.is_over.store(true, Relaxed);
    }
}

impl Budget for Swarm<'_> {
    fn poll(&self, progress: &Progress) -> Option<Stop> {
        let progress = Progress { states: progress.states + self.spent(), ..*progress };
        self.outer.budget.poll(&progress).or(self.is_over.load(Relaxed).then_some(Stop::Interrupted))
    }

    fn admits(&self, bytes: u64) -> bool {
        self.outer.budget.admits(bytes.saturating_mul(self.outer.threads.get() as u64))
    }
}
