//! One test for a purpose: some inputs and outputs in a partial order.

use std::collections::BTreeSet;

use common::Stop;
use rustc_hash::FxHashSet;

use super::Step;
use super::tree::{Guide, Oracle};
use crate::label::loosened;
use crate::{Kind, Label, Labels, Limits, Parts, State, Successors};

/// How many values of an input are tried where the purpose leaves them open.
const MAX_TRIES: usize = 16;

/// An input or output of a purpose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Its label. `_` stands for any value, and so do values that are left out altogether.
    pub label: String,
    /// The positions of the events that come before it.
    pub after: Vec<usize>,
}

impl Event {
    fn fits(&self, label: &str) -> bool {
        let [own, other] = [&self.label[..], label].map(loosened);
        let (own, other) = (Parts::of(&own), Parts::of(&other));
        let (wanted, values) = (own.values(), other.values());
        let agree =
            wanted.len() == values.len() && wanted.iter().zip(values).all(|(a, b)| *a == "_" || *a == b);
        (own.mark, own.name) == (other.mark, other.name) && (wanted.is_empty() || agree)
    }
}

/// The steps of a test that passes when the `events` have happened, with nothing else between them but time.
/// Where the specification cannot start with them, a shortest preamble leads to a state in which it can.
///
/// Without a test, the second value tells whether unknown steps may be the reason.
pub fn for_purpose(
    system: &mut dyn Successors,
    events: &[Event],
    tick: Option<Label>,
    limits: Limits,
) -> Result<(Option<Vec<Step>>, bool), Stop> {
    let (labels, known) = (system.labels().clone(), system.inputs());
    let tries = |event: &Event| {
        let fitting = known.iter().copied().filter(|it| event.fits(&labels.text(*it)));
        let mut tries: Vec<_> = fitting.take(MAX_TRIES).collect();
        // A value that the specification would not try by itself.
        let (own, name) = (Parts::of(&event.label), |it: Parts| it.name.to_lowercase());
        let is_signal = known.iter().any(|it| name(Parts::of(&labels.text(*it))) == name(own));
        if tries.is_empty() && own.kind() == Kind::Input && is_signal && !own.values().contains(&"_") {
            tries.push(labels.intern(&event.label));
        }
        tries
    };
    let mut purpose =
        Purpose { labels: &labels, events, tries: events.iter().map(tries).collect(), preamble: Vec::new() };
    let mut oracle = Oracle::new(system, tick, limits);
    if let Some(steps) = oracle.test(&purpose)? {
        return Ok((Some(steps), false));
    }
    let Some(preamble) = purpose.preamble(&mut oracle)? else { return Ok((None, oracle.has_met_gap)) };
    purpose.preamble = preamble;
    Ok((oracle.test(&purpose)?, oracle.has_met_gap))
}

struct Purpose<'a> {
    labels: &'a Labels,
    events: &'a [Event],
    /// For each event, the inputs that fit it.
    tries: Vec<Vec<Label>>,
    /// The inputs and outputs that come first.
    preamble: Vec<Label>,
}

impl Purpose<'_> {
    fn enabled(&self, done: &BTreeSet<usize>) -> impl Iterator<Item = usize> {
        let is_enabled =
            |at: &usize| !done.contains(at) && self.events[*at].after.iter().all(|it| done.contains(it));
        (0..self.events.len()).filter(is_enabled)
    }

    /// The signals on a shortest way to a state from which the events can happen.
    fn preamble<S: Successors>(&self, oracle: &mut Oracle<S>) -> Result<Option<Vec<Label>>, Stop> {
        // Each has a state, the progress if the events have begun, the label that led there, and its parent.
        let first: (State, Option<_>) = (oracle.graph.initial(), None);
        let (mut seen, mut found, mut next) =
            (FxHashSet::from_iter([first.clone()]), vec![(first, Label::HIDDEN, 0)], 0);
        while let Some(((state, progress), ..)) = found.get(next).cloned() {
            oracle.limits.admit(found.len())?;
            if progress.as_ref().is_some_and(|it| self.is_done(it)) {
                let way = std::iter::successors(Some(next), |at| (*at > 0).then(|| found[*at].2));
                let before = way.filter(|at| found[*at].0.1.is_none()).map(|at| found[at].1);
                let signals: Vec<_> =
                    before.filter(|it| matches!(self.labels.kind(*it), Kind::Input | Kind::Output)).collect();
                return Ok(Some(signals.into_iter().rev().collect()));
            }
            let (edges, mut onward) = (oracle.ports().graph.edges(state)?, Vec::new());
            oracle.has_met_gap |= edges.iter().any(|edge| edge.label.is_gap());
            let known = edges.iter().filter(|edge| !edge.label.is_gap());
            match &progress {
                None => {
                    onward.extend(known.map(|edge| ((edge.target, None), edge.label)));
                    onward.push(((state, Some(self.first())), Label::HIDDEN));
                }
                Some(progress) => {
                    let own = known.filter(|edge| self.labels.kind(edge.label) != Kind::Input);
                    let mut steps: Vec<_> = own.map(|edge| (edge.label, edge.target)).collect();
                    for input in self.inputs(progress) {
                        steps.extend(
                            oracle.ports().send(state, input)?.into_iter().map(|target| (input, target)),
                        );
                    }
                    let after = |(label, target)| Some(((target, Some(self.after(progress, label)?)), label));
                    onward.extend(steps.into_iter().filter_map(after));
                }
            }
            found.extend(
                onward
                    .into_iter()
                    .filter(|it| seen.insert(it.0.clone()))
                    .map(|(key, label)| (key, label, next)),
            );
            next += 1;
        }
        Ok(None)
    }
}

impl Guide for Purpose<'_> {
    /// How much of the preamble is done, and which events are.
    type Progress = (usize, BTreeSet<usize>);

    fn first(&self) -> Self::Progress {
        Default::default()
    }

    fn is_done(&self, progress: &Self::Progress) -> bool {
        progress.1.len() == self.events.len()
    }

    fn inputs(&self, (prefix, done): &Self::Progress) -> Vec<Label> {
        match self.preamble.get(*prefix) {
            Some(next) => Vec::from_iter((self.labels.kind(*next) == Kind::Input).then_some(*next)),
            None => self.enabled(done).flat_map(|at| self.tries[at].iter().copied()).collect(),
        }
    }

    fn after(&self, progress: &Self::Progress, label: Label) -> Option<Self::Progress> {
        let (prefix, mut done) = progress.clone();
        if !matches!(self.labels.kind(label), Kind::Input | Kind::Output) {
            return Some((prefix, done));
        }
        if let Some(next) = self.preamble.get(prefix) {
            return (*next == label).then_some((prefix + 1, done));
        }
        done.insert(self.enabled(&progress.1).find(|at| self.events[*at].fits(&self.labels.text(label)))?);
        Some((prefix, done))
    }
}
