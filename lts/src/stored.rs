//! Remembers the steps of a system, for algorithms that come back to a state.

use std::rc::Rc;

use common::Stop;

use crate::system::entry;
use crate::{Edge, Label, Labels, State, Successors};

pub(crate) struct Stored<S> {
    pub system: S,
    edges: Vec<Option<Rc<[Edge]>>>,
}

impl<S: Successors> Stored<S> {
    pub fn new(system: S) -> Self {
        Self { system, edges: Vec::new() }
    }

    /// The steps of `state`, sorted, so that the hidden ones come first.
    pub fn edges(&mut self, state: State) -> Result<Rc<[Edge]>, Stop> {
        if let Some(edges) = entry(&mut self.edges, state) {
            return Ok(edges.clone());
        }
        let mut edges = Vec::new();
        self.system.steps(state, &mut edges)?;
        edges.sort_unstable();
        edges.dedup();
        Ok(self.edges[state as usize].insert(edges.into()).clone())
    }
}

impl<S: Successors> Successors for Stored<S> {
    fn labels(&self) -> &Labels {
        self.system.labels()
    }

    fn initial(&self) -> State {
        self.system.initial()
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        self.edges(state).map(|own| edges.extend_from_slice(&own))
    }

    fn inputs(&self) -> Vec<Label> {
        self.system.inputs()
    }
}

/// The targets of those among sorted `edges` that have this label.
pub(crate) fn targets(edges: &[Edge], label: Label) -> impl Iterator<Item = State> {
    let from = edges.partition_point(|edge| edge.label < label);
    edges[from..].iter().take_while(move |edge| edge.label == label).map(|edge| edge.target)
}

/// Whether one of the sorted `edges` has this label.
pub(crate) fn has(edges: &[Edge], label: Label) -> bool {
    targets(edges, label).next().is_some()
}
