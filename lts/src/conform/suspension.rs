//! The suspension automaton: all that ioco needs to know of a system, as labels.
//! In that form it can be minimised like any other.

use common::Stop;
use rustc_hash::FxHashMap;

use crate::ports::{Ports, Wait};
use crate::stored::has;
use crate::{Edge, Kind, Label, Labels, State, Successors};

/// What a state does about an input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reaction {
    /// The input arrives. This is the input's own label.
    Arrives,
    /// A loop: the state expects the input, so as a specification it asks for it to be tried.
    Expected,
    /// A loop: the input has to wait until something visible has happened.
    Delayed,
    /// The step by which a delayed input arrives if its sender does not wait.
    Forced,
    /// A loop: a state without a port cannot take it. As an implementation it drops it.
    Dropped,
}

/// A label for each reaction to each input of the specification.
pub(super) struct Reactions {
    inputs: Vec<Label>,
    labels: FxHashMap<(Reaction, Label), Label>,
    meanings: FxHashMap<Label, (Reaction, Label)>,
}

impl Reactions {
    pub fn new(specification: &dyn Successors) -> Self {
        let (inputs, mut labels) = (specification.inputs(), FxHashMap::default());
        for &input in &inputs {
            labels.insert((Reaction::Arrives, input), input);
            for reaction in [Reaction::Expected, Reaction::Delayed, Reaction::Forced, Reaction::Dropped] {
                labels.insert((reaction, input), specification.labels().marker());
            }
        }
        Self { inputs, meanings: labels.iter().map(|(meaning, label)| (*label, *meaning)).collect(), labels }
    }

    pub fn of(&self, label: Label) -> Option<(Reaction, Label)> {
        self.meanings.get(&label).copied()
    }

    /// The input that a step of the implementation stands for, if the tester sends it to a specification
    /// that `has` these labels. It may wait for the implementation only where it would for the specification.
    pub fn input_sent(&self, label: Label, has: impl Fn(Label) -> bool) -> Option<Label> {
        let (reaction, input) = self.of(label)?;
        let says = |reaction| has(self.labels[&(reaction, input)]);
        let is_sent = match reaction {
            Reaction::Arrives | Reaction::Dropped => true,
            Reaction::Forced => !says(Reaction::Delayed),
            Reaction::Expected | Reaction::Delayed => false,
        };
        (is_sent && says(Reaction::Expected)).then_some(input)
    }
}

/// A system with its quiescence and its [`Reaction`]s in place of its inputs.
pub(super) struct Suspension<'a, S> {
    ports: Ports<S>,
    reactions: &'a Reactions,
}

impl<'a, S: Successors> Suspension<'a, S> {
    pub fn new(system: S, reactions: &'a Reactions) -> Self {
        Self { ports: Ports::new(system), reactions }
    }

    fn arrivals(&mut self, state: State, input: Label) -> Result<Vec<(Reaction, State)>, Stop> {
        let all = |reaction, targets: Vec<State>| targets.into_iter().map(move |target| (reaction, target));
        let targets = self.ports.offer(state, input)?;
        Ok(if !targets.is_empty() || self.ports.may_accept(state, input, Wait::Hidden)? {
            all(Reaction::Arrives, targets).collect()
        } else if !self.ports.has_ports() {
            vec![(Reaction::Delayed, state), (Reaction::Dropped, state)]
        } else if self.ports.may_accept(state, input, Wait::Any)? {
            all(Reaction::Forced, self.ports.send(state, input)?)
                .chain([(Reaction::Delayed, state)])
                .collect()
        } else {
            // The input would never be accepted, so waiting is no use.
            all(Reaction::Arrives, self.ports.send(state, input)?).collect()
        })
    }
}

impl<S: Successors> Successors for Suspension<'_, S> {
    fn labels(&self) -> &Labels {
        &self.ports.labels
    }

    fn initial(&self) -> State {
        self.ports.graph.initial()
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        let own = self.ports.graph.edges(state)?;
        edges.extend(own.iter().filter(|edge| self.labels().kind(edge.label) != Kind::Input));
        if self.ports.is_quiescent(state)? {
            edges.push(Edge::new(Label::QUIESCENCE, state));
        }
        for &input in &self.reactions.inputs {
            let edge = |(reaction, target)| Edge::new(self.reactions.labels[&(reaction, input)], target);
            edges.extend(self.arrivals(state, input)?.into_iter().map(edge));
            if has(&own, input) {
                edges.push(edge((Reaction::Expected, state)));
            }
        }
        Ok(())
    }

    fn inputs(&self) -> Vec<Label> {
        self.reactions.inputs.clone()
    }
}
