//! A system as a tester meets it: inputs arrive whether they are expected or not, and silence can be seen.

use common::Stop;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::components::Components;
use crate::stored::{Stored, has, targets};
use crate::system::entry;
use crate::{Kind, Label, Labels, State, Successors};

/// The steps that a system may take before it accepts an input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Wait {
    /// Only hidden ones.
    Unseen,
    /// Outputs and time too.
    Long,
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

    pub fn exist(&self) -> bool {
        self.graph.system.has_ports()
    }

    /// Whether the system may show no output here: time passes, or it has only inputs, or it goes round
    /// among hidden steps with no way out.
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
        if self.exist() {
            return self.graph.system.offer(state, input, false);
        }
        Ok(targets(&self.graph.edges(state)?, input).collect())
    }

    /// Where `input` leads if its sender does not wait. Without ports it is dropped where the system cannot
    /// take it, even after hidden steps.
    pub fn send(&mut self, state: State, input: Label) -> Result<Vec<State>, Stop> {
        if self.exist() {
            return self.graph.system.offer(state, input, true);
        }
        if self.may_accept(state, input, Wait::Unseen)? { self.offer(state, input) } else { Ok(vec![state]) }
    }

    /// Whether some way leads to a state that accepts `input`, or of which that is not known.
    pub fn may_accept(&mut self, start: State, input: Label, wait: Wait) -> Result<bool, Stop> {
        if let Some(known) = self.accepts.get(&(start, input, wait)) {
            return Ok(*known);
        }
        let (mut found, mut seen, mut next) = (vec![(start, 0)], FxHashSet::from_iter([start]), 0);
        while let Some(&(state, _)) = found.get(next) {
            let (known, edges) = (self.accepts.get(&(state, input, wait)).copied(), self.graph.edges(state)?);
            let is_open = || has(&edges, input) || has(&edges, Label::UNKNOWN);
            if known == Some(true) || known.is_none() && (is_open() || !self.offer(state, input)?.is_empty())
            {
                let way = std::iter::successors(Some(next), |at| (*at > 0).then(|| found[*at].1));
                self.accepts.extend(way.map(|at| ((found[at].0, input, wait), true)));
                return Ok(true);
            }
            let onward = edges.iter().filter(|edge| match self.labels.kind(edge.label) {
                Kind::Hidden => known.is_none(),
                Kind::Input | Kind::Remark => false,
                _ => known.is_none() && wait == Wait::Long,
            });
            found.extend(onward.filter(|edge| seen.insert(edge.target)).map(|edge| (edge.target, next)));
            next += 1;
        }
        self.accepts.extend(found.iter().map(|(state, _)| ((*state, input, wait), false)));
        Ok(false)
    }
}
