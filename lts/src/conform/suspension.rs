//! All that ioco needs to know of a system, as labels. In that form it can be minimised like any other.

use common::Stop;
use rustc_hash::FxHashMap;

use crate::ports::{Ports, Wait};
use crate::stored::has;
use crate::{Edge, Kind, Label, Labels, State, Successors};

/// What a state does about an input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Remark {
    /// The input arrives. This is the input's own label.
    Gets,
    /// A loop: the state expects the input, so as a specification it asks for it to be tried.
    Takes,
    /// A loop: the input has to wait until something visible has happened.
    Delays,
    /// Where it leads if it does not wait.
    Urged,
    /// A loop: a state without a port cannot take it. As an implementation it drops it.
    Drops,
}

/// A label for each remark on each input of the specification.
pub(super) struct Remarks {
    inputs: Vec<Label>,
    labels: FxHashMap<(Remark, Label), Label>,
    meanings: FxHashMap<Label, (Remark, Label)>,
}

impl Remarks {
    pub fn new(specification: &dyn Successors) -> Self {
        let (inputs, mut labels) = (specification.inputs(), FxHashMap::default());
        for &input in &inputs {
            labels.insert((Remark::Gets, input), input);
            for remark in [Remark::Takes, Remark::Delays, Remark::Urged, Remark::Drops] {
                labels.insert((remark, input), specification.labels().remark());
            }
        }
        Self { inputs, meanings: labels.iter().map(|(meaning, label)| (*label, *meaning)).collect(), labels }
    }

    pub fn of(&self, label: Label) -> Option<(Remark, Label)> {
        self.meanings.get(&label).copied()
    }

    /// The input that a step of the implementation stands for, if the tester sends it to a specification
    /// that `has` these labels. It may wait for the implementation only where it would for the specification.
    pub fn input_sent(&self, label: Label, has: impl Fn(Label) -> bool) -> Option<Label> {
        let (remark, input) = self.of(label)?;
        let says = |remark| has(self.labels[&(remark, input)]);
        let is_sent = match remark {
            Remark::Gets | Remark::Drops => true,
            Remark::Urged => !says(Remark::Delays),
            Remark::Takes | Remark::Delays => false,
        };
        (is_sent && says(Remark::Takes)).then_some(input)
    }
}

/// A system with its quiescence and its [`Remark`]s in place of its inputs.
pub(super) struct Suspension<'a, S> {
    ports: Ports<S>,
    remarks: &'a Remarks,
}

impl<'a, S: Successors> Suspension<'a, S> {
    pub fn new(system: S, remarks: &'a Remarks) -> Self {
        Self { ports: Ports::new(system), remarks }
    }

    fn arrivals(&mut self, state: State, input: Label) -> Result<Vec<(Remark, State)>, Stop> {
        let all = |remark, targets: Vec<State>| targets.into_iter().map(move |target| (remark, target));
        let targets = self.ports.offer(state, input)?;
        Ok(if !targets.is_empty() || self.ports.may_accept(state, input, Wait::Unseen)? {
            all(Remark::Gets, targets).collect()
        } else if !self.ports.exist() {
            vec![(Remark::Delays, state), (Remark::Drops, state)]
        } else if self.ports.may_accept(state, input, Wait::Long)? {
            all(Remark::Urged, self.ports.send(state, input)?).chain([(Remark::Delays, state)]).collect()
        } else {
            // To wait would be never to send.
            all(Remark::Gets, self.ports.send(state, input)?).collect()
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
        edges.extend(self.ports.is_quiescent(state)?.then_some(Edge::new(Label::QUIESCENCE, state)));
        for &input in &self.remarks.inputs {
            let takes = has(&own, input).then_some((Remark::Takes, state));
            let all = self.arrivals(state, input)?.into_iter().chain(takes);
            edges
                .extend(all.map(|(remark, target)| Edge::new(self.remarks.labels[&(remark, input)], target)));
        }
        Ok(())
    }

    fn inputs(&self) -> Vec<Label> {
        self.remarks.inputs.clone()
    }
}
