//! Many depth-first searches, each trying the steps in another order (Holzmann, Joshi and Groce 2008).

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use common::{Budget, Progress, Stop, Verdict};
use if_ir::{FindingKind, Place};
use serde::{Deserialize, Serialize};

use super::bfs::{self, Options};
use super::{Peers, Search};
use crate::pool::Pool;
use crate::{Evidence, Finding, Interpreter, NodeShare, StepId, Trace, trace_of};

/// The limit of states doubles after this many searches, and at most so many times, which no memory could hold.
const GENERATION: u64 = 8;
const MAX_DOUBLINGS: u64 = 32;

/// How often the nodes of a cluster ask each other whether the swarm is over.
const POLL_PERIOD: Duration = Duration::from_millis(10);

/// Ends when one search finds an error or covers everything, or all together meet a limit.
/// The evidence is that of this search, or of the largest one, with the states of all and what else they found.
pub(super) fn search(interpreter: &Interpreter, search: &Search) -> Evidence {
    let [next, states, remote] = Default::default();
    let swarm = Swarm { outer: search, next, states, remote, is_over: AtomicBool::new(false) };
    // The calling thread only polls the other nodes.
    let mut attempts = Vec::from_iter((0..=search.threads.get()).map(|_| Vec::new()));
    Pool::new(search.threads.get()).for_each(attempts.iter_mut().enumerate(), |(thread, attempts)| {
        if thread > 0 {
            *attempts = swarm.run_searches(interpreter);
        } else if let Some(peers) = search.peers {
            swarm.poll_peers(peers);
        }
    });
    let own = Attempt::joined(attempts.into_iter().flatten().collect());
    let all = match search.peers {
        Some(peers) => own.gathered(interpreter, peers, swarm.states.load(Relaxed)),
        None => own,
    };
    let (Attempt { mut evidence, tries, .. }, system) = (all, interpreter.system());
    if !evidence.is_exhausted && evidence.refinements.is_empty() {
        evidence.findings.retain(|it| it.kind != FindingKind::Limit);
        if let Some(stop) = evidence.stop.filter(|_| search.all || evidence.verdict(system) != Verdict::Fail)
        {
            let message = stop.message(&format!("after {} states in {tries} tries", evidence.states));
            evidence.add(system, FindingKind::Limit, message, None, Trace::default());
        }
        evidence.findings.sort_by_key(Finding::order);
    }
    evidence
}

/// The result of one search, or of several together.
#[derive(Default, Serialize, Deserialize)]
struct Attempt {
    /// Whether it has ended the swarm.
    is_last: bool,
    tries: u64,
    evidence: Evidence,
}

/// What [`Evidence`] leaves out when it is serialised, with each trace as the steps that node 0 can take again.
#[derive(Serialize, Deserialize)]
struct Traced {
    findings: Vec<(FindingKind, String, Option<Place>, Vec<StepId>)>,
    witnesses: Vec<(usize, Vec<StepId>)>,
}

impl Attempt {
    fn joined(mut all: Vec<Self>) -> Self {
        all.sort_by_key(|Self { is_last, evidence, .. }| {
            is_last.then(|| (evidence.is_exhausted, !evidence.refinements.is_empty(), evidence.has_error()))
        });
        let mut last = all.pop().unwrap_or_default();
        if !last.evidence.is_exhausted && last.evidence.refinements.is_empty() {
            all.into_iter().for_each(|other| last.merge(other));
        }
        last
    }

    fn merge(&mut self, Self { evidence: mut other, tries, .. }: Self) {
        let own = &mut self.evidence;
        self.tries += tries;
        own.states += other.states;
        own.transitions += other.transitions;
        own.depth = own.depth.max(other.depth);
        for finding in other.findings {
            if !own.findings.iter().any(|it| (it.kind, it.place) == (finding.kind, finding.place)) {
                own.findings.push(finding);
            }
        }
        // Where both have an answer, this one's stays.
        other.answers.append(&mut own.answers);
        other.witnesses.append(&mut own.witnesses);
        (own.answers, own.witnesses) = (other.answers, other.witnesses);
    }

    /// Those of all nodes together. This one has found so many `states`.
    fn gathered(self, interpreter: &Interpreter, peers: &dyn Peers, states: u64) -> Self {
        let stopped = self.evidence.stop.filter(|_| self.is_last);
        let share = NodeShare { states, bytes_sent: peers.bytes_sent(), stopped };
        let own = (share, Traced::of(&self.evidence), self);
        let all = peers.share(&own).and_then(|all| {
            let (mut shares, mut attempts) = (Vec::new(), Vec::new());
            for (node, (share, traced, mut attempt)) in all.into_iter().enumerate() {
                traced.add_to(interpreter, &mut attempt.evidence).ok_or_else(|| peers.reject(node))?;
                shares.push(share);
                attempts.push(attempt);
            }
            let mut joined = Self::joined(attempts);
            joined.evidence.nodes = shares;
            Ok(joined)
        });
        // What this node has found by itself still holds.
        all.unwrap_or_else(|stop| {
            let (.., mut own) = own;
            own.evidence.stop = (!own.evidence.is_exhausted).then_some(stop);
            own
        })
    }
}

impl Traced {
    fn of(evidence: &Evidence) -> Self {
        let ids = |trace: &Trace| trace.steps.iter().map(|step| step.id.clone()).collect();
        let findings =
            evidence.findings.iter().map(|it| (it.kind, it.message.clone(), it.place, ids(&it.trace)));
        let witnesses = evidence.witnesses.iter().map(|(at, trace)| (*at, ids(trace)));
        Self { findings: findings.collect(), witnesses: witnesses.collect() }
    }

    /// `None` unless every trace is a run of the system.
    fn add_to(self, interpreter: &Interpreter, evidence: &mut Evidence) -> Option<()> {
        let trace =
            |ids: &[StepId]| Some(trace_of(interpreter, ids)).filter(|it| it.steps.len() == ids.len());
        for (kind, message, place, ids) in self.findings {
            evidence.add(interpreter.system(), kind, message, place, trace(&ids)?);
        }
        for (at, ids) in self.witnesses {
            evidence.add_witness(at, trace(&ids)?);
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
            let limit = search.tuning.swarm_states << (nth / GENERATION).min(MAX_DOUBLINGS);
            let left = search.max_states.map_or(u64::MAX, |most| most.saturating_sub(self.spent()));
            let (threads, max_states) = (NonZero::<usize>::MIN, Some(limit.min(left)));
            let member = Search { threads, max_states, budget: self, ..*search };
            let options = Options { seed: Some(nth * nodes + node), ..Options::default() };
            let evidence = bfs::run(interpreter, &member, options);
            self.states.fetch_add(evidence.states, Relaxed);
            let has_failed = evidence.has_error() && !search.all;
            let is_last = evidence.stop != Some(Stop::States) || left <= limit || has_failed;
            let is_late = self.is_over.fetch_or(is_last, Relaxed);
            attempts.push(Attempt { is_last: is_last && !is_late, tries: 1, evidence });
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
            let own = self.states.load(Relaxed);
            let all = peers.share(&(own, self.is_over.load(Relaxed))).ok();
            let Some(all) = all.filter(|all| all.iter().all(|(_, is_over)| !is_over)) else { break };
            self.remote.store(all.iter().map(|(states, _)| states).sum::<u64>() - own, Relaxed);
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
