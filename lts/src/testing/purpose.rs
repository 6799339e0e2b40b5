//! One test for a purpose: some inputs and outputs in a partial order.

use std::collections::BTreeSet;

use common::Stop;

use super::Step;
use super::tree::{Guide, Oracle, Progress};
use crate::bfs::Bfs;
use crate::label::loosened;
use crate::{Edge, Kind, Label, Labels, Limits, Parts, State, Successors};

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
    fn is_signal(&self, label: Label) -> bool {
        matches!(self.labels.kind(label), Kind::Input | Kind::Output)
    }

    fn enabled(&self, done: &BTreeSet<usize>) -> impl Iterator<Item = usize> {
        let is_enabled =
            |at: &usize| !done.contains(at) && self.events[*at].after.iter().all(|it| done.contains(it));
        (0..self.events.len()).filter(is_enabled)
    }

    /// The signals on a shortest path to a state from which the events can happen.
    fn preamble<S: Successors>(&self, oracle: &mut Oracle<S>) -> Result<Option<Vec<Label>>, Stop> {
        // A node has no progress until the events begin.
        let mut search: Bfs<(State, Option<Progress>)> = Bfs::new((oracle.graph.initial(), None));
        while let Some((state, progress)) = search.pop() {
            oracle.limits.admit(search.nodes.len())?;
            if progress.as_ref().is_some_and(|it| self.is_done(it)) {
                let before = search.path().into_iter().take_while(|(_, (_, progress))| progress.is_none());
                return Ok(Some(before.map(|(label, _)| label).filter(|&it| self.is_signal(it)).collect()));
            }
            let mut edges = oracle.ports().graph.edges(state)?.to_vec();
            oracle.has_met_gap |= edges.iter().any(|edge| edge.label.is_gap());
            edges.retain(|edge| !edge.label.is_gap());
            let Some(progress) = progress else {
                edges.iter().for_each(|edge| search.push(edge.label, (edge.target, None)));
                search.push(Label::HIDDEN, (state, Some(Progress::default())));
                continue;
            };
            edges.retain(|edge| self.labels.kind(edge.label) != Kind::Input);
            for input in self.inputs(&progress) {
                edges.extend(oracle.ports().send(state, input)?.into_iter().map(|it| Edge::new(input, it)));
            }
            for edge in edges {
                if let Some(progress) = self.after(&progress, edge.label) {
                    search.push(edge.label, (edge.target, Some(progress)));
                }
            }
        }
        Ok(None)
    }
}

impl Guide for Purpose<'_> {
    fn is_done(&self, progress: &Progress) -> bool {
        progress.done.len() == self.events.len()
    }

    fn inputs(&self, progress: &Progress) -> Vec<Label> {
        match self.preamble.get(progress.prefix) {
            Some(&next) if self.labels.kind(next) == Kind::Input => vec![next],
            Some(_) => Vec::new(),
            None => self.enabled(&progress.done).flat_map(|at| self.tries[at].iter().copied()).collect(),
        }
    }

    fn after(&self, progress: &Progress, label: Label) -> Option<Progress> {
        let mut next = progress.clone();
        match self.preamble.get(progress.prefix) {
            _ if !self.is_signal(label) => {}
            Some(&expected) if expected == label => next.prefix += 1,
            Some(_) => return None,
            None => {
                let text = self.labels.text(label);
                next.done.insert(self.enabled(&progress.done).find(|&at| self.events[at].fits(&text))?);
            }
        }
        Some(next)
    }
}
