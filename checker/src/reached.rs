//! Which actions a search has reached.
//!
//! A step notes each *stretch* (a basic block) that it runs: the nodes from some node up to a branch, a call, a jump back or the end of
//! the step. Of a stretch that an error, a bound or a pause cuts, it notes the nodes one by one. These notes are kept among the
//! parts of a [`Log`], under ids beyond those of any part, so checkpoints and clusters carry them as they are.

use std::collections::BTreeSet;

use if_ir::{Action, Body, BodyId, FindingKind, Model, NodeId, PartId, Place, ProcessId, Transition};

use crate::{Log, Note};

/// The first id that stands for nodes rather than a part.
const FIRST_ID: u32 = 1 << 31;

/// Whether an id of a log is that of a transition or branch.
pub(crate) fn is_part(id: PartId) -> bool {
    id.0 < FIRST_ID
}

/// A node of a process.
type Site = (ProcessId, BodyId, NodeId);

/// A stretch, as far as a run has come.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub first: Site,
    pub last: NodeId,
}

/// How much an id stands for.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Stretch,
    Node,
}

/// The node that follows `at` within its stretch.
pub(crate) fn within_stretch(at: NodeId, action: &Action) -> Option<NodeId> {
    match *action {
        Action::Join(next)
        | Action::Assign { next, .. }
        | Action::Evaluate { next, .. }
        | Action::Write { next, .. }
        | Action::Assert { next, .. }
        | Action::Output { next, .. }
        | Action::Set { next, .. }
        | Action::Reset { next, .. }
        | Action::Create { next, .. }
        | Action::Announce { next, .. }
        | Action::Enter { next, .. } => (next > at).then_some(next),
        _ => None,
    }
}

fn stretch(body: &Body, first: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(first), |at| within_stretch(*at, &body.nodes[*at].action))
}

/// The ids of a model's stretches and nodes.
#[derive(Clone)]
pub(crate) struct Stretches<'a> {
    model: &'a Model,
    /// By process and body: how many nodes the earlier bodies have.
    offsets: Vec<Vec<u32>>,
}

impl<'a> Stretches<'a> {
    pub fn new(model: &'a Model) -> Self {
        let before =
            |sum: &mut u32, body: &Body| Some(std::mem::replace(sum, *sum + body.nodes.len() as u32));
        let offsets = |bodies: &[Body]| bodies.iter().scan(0, before).collect();
        Self { model, offsets: model.processes.iter().map(|it| offsets(&it.bodies)).collect() }
    }

    fn id(&self, (process, body, node): Site, extent: Extent) -> (ProcessId, PartId) {
        let number = self.offsets[process.index()][body.index()] + node.0;
        (process, PartId(FIRST_ID + 2 * number + extent as u32))
    }

    /// The nodes that an id stands for.
    fn sites(&self, (process, id): (ProcessId, PartId)) -> Vec<Site> {
        let Some((code, offsets)) = id.0.checked_sub(FIRST_ID).zip(self.offsets.get(process.index())) else {
            return Vec::new();
        };
        let body = BodyId::new(offsets.partition_point(|it| *it <= code / 2) - 1);
        let first = NodeId(code / 2 - offsets[body.index()]);
        let nodes = &self.model.processes[process].bodies[body];
        if first.index() >= nodes.nodes.len() {
            return Vec::new();
        }
        let most = if code % 2 == Extent::Node as u32 { 1 } else { usize::MAX };
        stretch(nodes, first).take(most).map(|node| (process, body, node)).collect()
    }

    /// Notes that a run has come to the last node of the stretch from `first`.
    pub fn note_whole(&self, first: Site, log: &mut Log) {
        log.reach(self.id(first, Extent::Stretch));
    }

    /// Notes the nodes of a stretch that a run has not finished.
    pub fn note_each(&self, Stretch { first: (process, body, first), last }: Stretch, log: &mut Log) {
        for node in stretch(&self.model.processes[process].bodies[body], first).take_while(|it| *it <= last) {
            log.reach(self.id((process, body, node), Extent::Node));
        }
    }

    /// A transition runs to its end before its signals arrive. If one does not fit, this takes back what came after
    /// the first output at that place.
    pub fn take_back(&self, log: &mut Log, cut: &Note) {
        if cut.kind != FindingKind::QueueBound {
            return;
        }
        let overflows = |&(process, body, node): &Site| {
            let node = &self.model.processes[process].bodies[body].nodes[node];
            node.place == cut.place && matches!(node.action, Action::Output { .. } | Action::Set { .. })
        };
        let found = log.parts.iter().enumerate().find_map(|(at, id)| {
            let sites = self.sites(*id);
            let (.., last) = sites.iter().copied().find(overflows)?;
            Some((at, Stretch { first: *sites.first()?, last }))
        });
        if let Some((at, run)) = found {
            log.parts.truncate(at);
            self.note_each(run, log);
        }
    }
}

/// The nodes that a search has come to.
pub struct Reached<'a> {
    model: &'a Model,
    sites: BTreeSet<Site>,
    parts: BTreeSet<(ProcessId, PartId)>,
}

impl<'a> Reached<'a> {
    /// From [`Report::reached`](crate::Report::reached). There is no answer where a search went on from the
    /// checkpoint of a release that noted only parts.
    pub fn of(model: &'a Model, noted: &BTreeSet<(ProcessId, PartId)>) -> Option<Self> {
        let stretches = Stretches::new(model);
        let sites: BTreeSet<_> = noted.iter().flat_map(|it| stretches.sites(*it)).collect();
        let mut parts = BTreeSet::new();
        for (process, id, body) in bodies(model) {
            let is_begun = |it: &Transition| sites.contains(&(process, id, it.entry));
            parts.extend(transitions(body).filter(is_begun).filter_map(|it| Some((process, it.part?))));
        }
        parts.retain(|it| noted.contains(it));
        let is_whole = noted.iter().all(|&(process, id)| !is_part(id) || parts.contains(&(process, id)));
        is_whole.then_some(Self { model, sites, parts })
    }

    /// Each action, trigger and answer, with whether it was reached. Copies of one may differ.
    pub fn places(&self) -> impl Iterator<Item = (Place, bool)> {
        let parts = ProcessId::each(&self.model.processes).flat_map(move |(id, process)| {
            PartId::each(&process.parts).map(move |(part, it)| (it.place, self.parts.contains(&(id, part))))
        });
        let nodes = bodies(self.model).flat_map(move |(process, id, body)| {
            let is_reached = move |at| self.sites.contains(&(process, id, at));
            NodeId::each(&body.nodes).map(move |(at, node)| (node.place, is_reached(at)))
        });
        parts.chain(nodes)
    }

    /// The calls that a process makes, and from which it never returns.
    pub(crate) fn endless_calls(&self) -> Vec<EndlessCall<'a>> {
        let place = |&(process, body, node): &Site| {
            (process, self.model.processes[process].bodies[body].nodes[node].place)
        };
        let places: BTreeSet<_> = self.sites.iter().map(place).collect();
        let mut calls = Vec::new();
        for &(process, id, at) in &self.sites {
            let bodies = &self.model.processes[process].bodies;
            let Action::Call { procedure, next, .. } = bodies[id].nodes[at].action else { continue };
            if self.sites.contains(&(process, id, next)) {
                continue;
            }
            let call = bodies[id].nodes[at].place;
            let nodes = stretch(&bodies[id], next).map(|it| &bodies[id].nodes[it]);
            let mut actions = nodes.filter(|it| it.place != call && !matches!(it.action, Action::Join(_)));
            // The grammar demands an end of the transition, so that alone is no dead code.
            let lost = actions.next().filter(|it| !it.action.successors().is_empty()).map(|it| it.place);
            if let Some(lost) = lost.filter(|it| !places.contains(&(process, *it))) {
                calls.push(EndlessCall { process, lost, procedure: &bodies[procedure].name });
            }
        }
        calls.sort();
        calls.dedup_by_key(|it| (it.process, it.lost));
        calls
    }
}

/// A call that never returns, and has actions behind it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EndlessCall<'a> {
    pub process: ProcessId,
    /// The first action that no run reaches.
    pub lost: Place,
    pub procedure: &'a str,
}

fn bodies(model: &Model) -> impl Iterator<Item = (ProcessId, BodyId, &Body)> {
    ProcessId::each(&model.processes)
        .flat_map(|(process, it)| BodyId::each(&it.bodies).map(move |(id, body)| (process, id, body)))
}

/// The branches of a decision.
pub(crate) fn branches(action: &Action) -> Vec<&Transition> {
    match action {
        Action::Decide { answers, otherwise, .. } => {
            answers.iter().map(|it| &it.transition).chain(otherwise).collect()
        }
        Action::Choose { branches, .. } => branches.iter().collect(),
        _ => Vec::new(),
    }
}

fn transitions(body: &Body) -> impl Iterator<Item = Transition> {
    let triggers = body.states.iter().flat_map(if_ir::State::triggers).map(|(_, transition)| transition);
    triggers.chain([&body.start]).chain(body.nodes.iter().flat_map(|it| branches(&it.action))).copied()
}
