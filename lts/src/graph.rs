//! A labelled transition system that is stored whole.

use std::ops::Range;

use common::Stop;

use crate::system::entry;
use crate::{Edge, Kind, Label, Labels, Limits, State, Successors};

/// States and transitions in memory. The edges of a state are sorted, and each is there once.
#[derive(Clone, Debug)]
pub struct Lts {
    labels: Labels,
    initial: State,
    /// Where the edges of each state start, and then their number.
    starts: Vec<usize>,
    edges: Vec<Edge>,
}

impl Lts {
    /// The system of these transitions.
    ///
    /// # Panics
    /// If a source is not below `states`.
    pub fn new(labels: &Labels, initial: State, states: usize, transitions: &[(State, Edge)]) -> Self {
        // A counting sort by source, and then each state's edges are sorted and deduplicated in place.
        let mut ends = vec![0; states + 1];
        transitions.iter().for_each(|(source, _)| ends[*source as usize + 1] += 1);
        (0..states).for_each(|state| ends[state + 1] += ends[state]);
        let mut edges = vec![Edge::new(Label::HIDDEN, 0); transitions.len()];
        for &(source, edge) in transitions {
            edges[ends[source as usize]] = edge;
            ends[source as usize] += 1;
        }
        let (mut starts, mut from, mut kept) = (vec![0], 0, 0);
        for &end in &ends[..states] {
            edges[from..end].sort_unstable();
            for at in from..end {
                if at == from || edges[at] != edges[kept - 1] {
                    edges[kept] = edges[at];
                    kept += 1;
                }
            }
            starts.push(kept);
            from = end;
        }
        edges.truncate(kept);
        Self { labels: labels.clone(), initial, starts, edges }
    }

    /// The reachable part of `system`, numbered breadth first. After an early end, the states that were
    /// found but not expanded are [`Label::UNKNOWN`].
    pub fn explore(system: &mut dyn Successors, limits: Limits) -> (Self, Option<Stop>) {
        let mut lts =
            Self { labels: system.labels().clone(), initial: 0, starts: vec![0], edges: Vec::new() };
        // `numbers` holds one more than the new number of each state, so that 0 means not found.
        let (mut found, mut numbers) = (vec![system.initial()], Vec::<u32>::new());
        *entry(&mut numbers, system.initial()) = 1;
        let (mut own, mut stop) = (Vec::new(), None);
        while let Some(&state) = found.get(lts.states()) {
            stop =
                stop.or_else(|| limits.admit(found.len()).and_then(|()| system.steps(state, &mut own)).err());
            if stop.is_some() {
                own = vec![Edge::new(Label::UNKNOWN, state)];
            }
            for edge in &mut own {
                let number = entry(&mut numbers, edge.target);
                if *number == 0 {
                    found.push(edge.target);
                    *number = found.len() as u32;
                }
                edge.target = *number - 1;
            }
            own.sort_unstable();
            own.dedup();
            lts.edges.append(&mut own);
            lts.starts.push(lts.edges.len());
        }
        (lts, stop)
    }

    /// How many states it has. They are numbered from 0.
    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many transitions it has.
    pub fn size(&self) -> usize {
        self.edges.len()
    }

    /// The transitions from `state`.
    pub fn edges(&self, state: State) -> &[Edge] {
        &self.edges[self.range(state)]
    }

    fn range(&self, state: State) -> Range<usize> {
        self.starts[state as usize]..self.starts[state as usize + 1]
    }

    /// Every transition with its source. The position of one is its number among the [goals](Successors::goals).
    pub fn transitions(&self) -> impl Iterator<Item = (State, Edge)> {
        (0..self.states() as State).flat_map(|state| self.edges(state).iter().map(move |edge| (state, *edge)))
    }

    /// The labels that occur, each once.
    pub fn alphabet(&self) -> Vec<Label> {
        let mut occurs = Vec::<bool>::new();
        self.edges.iter().for_each(|edge| *entry(&mut occurs, edge.label.0) = true);
        (0..occurs.len()).filter(|&at| occurs[at]).map(|at| Label(at as u32)).collect()
    }

    /// The same states, with each transition replaced or dropped.
    pub fn filter_map(&self, mut replace: impl FnMut(State, Edge) -> Option<(State, Edge)>) -> Self {
        let transitions: Vec<_> =
            self.transitions().filter_map(|(state, edge)| replace(state, edge)).collect();
        Self::new(&self.labels, self.initial, self.states(), &transitions)
    }

    /// Every transition reversed, for walking backward.
    pub fn reversed(&self) -> Self {
        self.filter_map(|source, edge| Some((edge.target, Edge::new(edge.label, source))))
    }

    /// Whether some steps are missing.
    pub fn has_gaps(&self) -> bool {
        self.edges.iter().any(|it| it.label.is_gap())
    }

    /// The same with a gap in the first state, for a graph of which it is not known where steps are missing.
    pub fn with_gap(&self) -> Self {
        let gap = (self.initial(), Edge::new(Label::UNKNOWN, self.initial()));
        let transitions: Vec<_> = self.transitions().chain([gap]).collect();
        Self::new(self.labels(), self.initial(), self.states(), &transitions)
    }

    /// The same transitions with another first state.
    pub(crate) fn starting_at(self, initial: State) -> Self {
        Self { initial, ..self }
    }

    /// Both systems side by side, and the number that the first state of `other` has there.
    pub(crate) fn union(&self, other: &Self) -> (Self, State) {
        let (mut both, offset) = (self.clone(), self.states() as State);
        both.starts.extend(other.starts[1..].iter().map(|start| start + self.size()));
        both.edges.extend(other.edges.iter().map(|edge| Edge::new(edge.label, edge.target + offset)));
        (both, other.initial + offset)
    }
}

impl Successors for Lts {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn initial(&self) -> State {
        self.initial
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        edges.extend_from_slice(self.edges(state));
        Ok(())
    }

    fn inputs(&self) -> Vec<Label> {
        self.alphabet().into_iter().filter(|label| self.labels.kind(*label) == Kind::Input).collect()
    }

    fn goals(&self, state: State, edge: Edge) -> Vec<u32> {
        let at = self.edges(state).binary_search(&edge).ok();
        at.map(|at| (self.range(state).start + at) as u32).into_iter().collect()
    }
}
