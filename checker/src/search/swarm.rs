//! Many depth-first searches, each trying the steps in another order (Holzmann, Joshi and Groce 2008).

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, PoisonError};

use if_ir::{FindingKind, Shortfall};

use super::sweep::{self, Course};
use super::{Monitor, Progress, Search, join, limit, spawn};
use crate::{Interpreter, Report, Stop, Trace, Verdict};

/// How many states the first searches may find. The number doubles after each generation.
const FIRST_BUDGET: u64 = 1 << 14;

const GENERATION: u64 = 8;

/// Ends when one search finds an error or covers everything, or all together meet a limit.
/// The report is that of this search, or of the largest one, with the states of all and what else they found.
pub(super) fn search(interpreter: &Interpreter, search: &Search) -> (Report, Vec<Shortfall>) {
    let swarm = Swarm { outer: search, states: AtomicU64::new(0), is_over: AtomicBool::new(false) };
    let (next, results) = (AtomicU64::new(0), Mutex::new(Vec::new()));
    let fly = || loop {
        let seed = next.fetch_add(1, Relaxed);
        let budget = FIRST_BUDGET << (seed / GENERATION).min(32);
        let left = search.max_states.map_or(u64::MAX, |most| most.saturating_sub(swarm.states.load(Relaxed)));
        let member = Search {
            threads: NonZero::<usize>::MIN,
            max_states: Some(budget.min(left)),
            monitor: &swarm,
            ..*search
        };
        let (report, shortfalls) =
            sweep::search(interpreter, &member, Course { seed: Some(seed), max_depth: None });
        swarm.states.fetch_add(report.states, Relaxed);
        let has_failed = report.verdict() == Verdict::Fail && !search.all;
        let is_last = report.stop != Some(Stop::States) || left <= budget || has_failed;
        let is_late = if is_last { swarm.is_over.swap(true, Relaxed) } else { swarm.is_over.load(Relaxed) };
        results.lock().unwrap_or_else(PoisonError::into_inner).push((
            is_last && !is_late,
            report,
            shortfalls,
        ));
        if is_last || is_late {
            return;
        }
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..search.threads.get()).map(|_| spawn(scope, fly)).collect();
        fly();
        others.into_iter().for_each(join);
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|(is_last, ..)| *is_last);
    let Some((_, mut report, shortfalls)) = results.pop() else { return Default::default() };
    if !report.is_exhausted && shortfalls.is_empty() {
        results.into_iter().for_each(|(_, other, _)| absorb(&mut report, other));
        report.findings.retain(|it| it.kind != FindingKind::Limit);
        if let Some(stop) = report.stop.filter(|_| search.all || report.verdict() != Verdict::Fail) {
            let message =
                limit(stop, &format!("after {} states in {} tries", report.states, next.into_inner()));
            report.add(interpreter, FindingKind::Limit, message, None, Trace::default());
        }
        report.sort();
    }
    (report, shortfalls)
}

fn absorb(report: &mut Report, other: Report) {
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

/// What each member sees of the others.
struct Swarm<'a> {
    outer: &'a Search<'a>,
    /// The states of the searches that have ended.
    states: AtomicU64,
    is_over: AtomicBool,
}

impl Monitor for Swarm<'_> {
    fn poll(&self, progress: &Progress) -> Option<Stop> {
        let progress = Progress { states: progress.states + self.states.load(Relaxed), ..*progress };
        self.outer.monitor.poll(&progress).or(self.is_over.load(Relaxed).then_some(Stop::Interrupted))
    }

    fn admits(&self, bytes: u64) -> bool {
        self.outer.monitor.admits(bytes.saturating_mul(self.outer.threads.get() as u64))
    }
}
