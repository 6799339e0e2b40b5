//! A system as a tester sees it: inputs arrive whether they are expected or not, and quiescence is observable.

use common::Stop;
use rustc_hash::FxHashMap;

use crate::bfs::Bfs;
use crate::components::Components;
use crate::stored::{Stored, has, targets};
use crate::system::entry;
use crate::{Kind, Label, Labels, State, Successors};

/// The steps that a system may take before it accepts an input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Wait {
    /// Only hidden ones.
    Hidden,
    /// Outputs and time too.
    Any,
}

pub(crate) struct Ports<S> {
    pub graph: Stored<S>,
    pub labels: Labels,
    hidden_cycles: Components,
    is_silent: Vec<bool>,
    accepts: FxHashMap<(State, Label, Wait), bool>,
}

impl<S: Successors> Ports<S> {
    pub fn new(system: S) -> Self {
        let (labels, graph) = (system.labels().clone(), Stored::new(system));
        let (hidden_cycles, is_silent, accepts) = Default::default();
        Self { graph, labels, hidden_cycles, is_silent, accepts }
    }

    pub fn has_ports(&self) -> bool {
        self.graph.system.has_ports()
    }

    /// Whether the system may give no output here: time passes, or it has only inputs, or it is in a cycle of
    /// hidden steps that it cannot leave.
    pub fn is_quiescent(&mut self, state: State) -> Result<bool, Stop> {
        if self.graph.edges(state)?.iter().any(|edge| self.labels.kind(edge.label) == Kind::Time) {
            return Ok(true);
        }
        let mut found = Vec::new();
        let hidden = |state, all: &mut Vec<State>| {
            self.graph.edges(state).map(|edges| all.extend(targets(&edges, Label::HIDDEN)))
        };
        self.hidden_cycles.visit(state, hidden, |members| found.push(members.to_vec()))?;
        for mut members in found {
            members.sort_unstable();
            let mut is_silent = true;
            for &member in &members {
                is_silent &=
                    self.graph.edges(member)?.iter().all(|edge| match self.labels.kind(edge.label) {
                        Kind::Hidden => members.binary_search(&edge.target).is_ok(),
                        kind => kind == Kind::Input || edge.label == Label::SAMPLED,
                    });
            }
            members.iter().for_each(|member| *entry(&mut self.is_silent, *member) = is_silent);
        }
        Ok(self.is_silent[state as usize])
    }

    /// Where `input` leads at once. See [`Successors::offer`].
    pub fn offer(&mut self, state: State, input: Label) -> Result<Vec<State>, Stop> {
        if self.has_ports() {
            return self.graph.system.offer(state, input, false);
        }
        Ok(targets(&self.graph.edges(state)?, input).collect())
    }

    /// Where `input` leads if its sender does not wait. Without ports it is dropped where the system cannot
    /// take it, even after hidden steps.
    pub fn send(&mut self, state: State, input: Label) -> Result<Vec<State>, Stop> {
        if self.has_ports() {
            return self.graph.system.offer(state, input, true);
        }
        if self.may_accept(state, input, Wait::Hidden)? { self.offer(state, input) } else { Ok(vec![state]) }
    }

    /// Whether some path leads to a state that accepts `input`, or of which that is not known.
    pub fn may_accept(&mut self, start: State, input: Label, wait: Wait) -> Result<bool, Stop> {
        if let Some(known) = self.accepts.get(&(start, input, wait)) {
            return Ok(*known);
        }
        let mut search = Bfs::new(start);
        let key = |state: &State| (*state, input, wait);
        while let Some(state) = search.pop() {
            let (known, edges) = (self.accepts.get(&key(&state)).copied(), self.graph.edges(state)?);
            if known == Some(false) {
                continue;
            }
            let has_step = has(&edges, input) || has(&edges, Label::UNKNOWN);
            if known == Some(true) || has_step || !self.offer(state, input)?.is_empty() {
                self.accepts.insert(key(&start), true);
                self.accepts.extend(search.path().into_iter().map(|(_, state)| (key(state), true)));
                return Ok(true);
            }
            for edge in edges.iter() {
                let kind = self.labels.kind(edge.label);
                if kind == Kind::Hidden || wait == Wait::Any && kind != Kind::Input && kind != Kind::Marker {
                    search.push(edge.label, edge.target);
                }
            }
        }
        self.accepts.extend(search.nodes.iter().map(|state| (key(state), false)));
        Ok(false)
    }
}
