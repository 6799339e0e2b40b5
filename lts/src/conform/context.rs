//! A test context: queues between the tester and the system.

use common::Stop;

use crate::ports::{Ports, Wait};
use crate::{Edge, Kind, Label, Labels, Numbered, State, Successors};

/// A system behind one FIFO for its inputs and one for its outputs. A full FIFO makes its sender wait.
/// They take no time: time passes only while they have nothing to deliver.
pub struct Context<S> {
    ports: Ports<S>,
    capacity: usize,
    states: Numbered<Queued>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Queued {
    state: State,
    inputs: Vec<Label>,
    outputs: Vec<Label>,
}

impl<S: Successors> Context<S> {
    /// `system` behind FIFOs that hold `capacity` signals each.
    pub fn new(system: S, capacity: usize) -> Self {
        let first = Queued { state: system.initial(), inputs: Vec::new(), outputs: Vec::new() };
        Self { ports: Ports::new(system), capacity, states: Numbered::from_iter([first]) }
    }

    /// The number of `from` with the system in `state`, after a `change` to the queues.
    fn changed(&mut self, from: &Queued, state: State, change: impl FnOnce(&mut Queued)) -> State {
        let mut next = Queued { state, ..from.clone() };
        change(&mut next);
        self.states.insert_full(next).0 as State
    }

    /// Where the oldest input leads. It waits if the system may accept it later, and else arrives at once.
    fn deliveries(&mut self, from: &Queued) -> Result<Vec<State>, Stop> {
        let Some(&input) = from.inputs.first() else { return Ok(Vec::new()) };
        if self.ports.may_accept(from.state, input, Wait::Any)? {
            return self.ports.offer(from.state, input);
        }
        self.ports.send(from.state, input)
    }
}

impl<S: Successors> Successors for Context<S> {
    fn labels(&self) -> &Labels {
        &self.ports.labels
    }

    fn initial(&self) -> State {
        0
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        let from = self.states[state as usize].clone();
        let deliveries = self.deliveries(&from)?;
        for &target in &deliveries {
            edges.push(Edge::new(Label::HIDDEN, self.changed(&from, target, |it| _ = it.inputs.remove(0))));
        }
        if let Some(&output) = from.outputs.first() {
            edges.push(Edge::new(output, self.changed(&from, from.state, |it| _ = it.outputs.remove(0))));
        }
        for &Edge { label, target } in self.ports.graph.edges(from.state)?.iter() {
            edges.push(match self.labels().kind(label) {
                Kind::Input if from.inputs.len() < self.capacity => {
                    Edge::new(label, self.changed(&from, from.state, |it| it.inputs.push(label)))
                }
                Kind::Output if from.outputs.len() < self.capacity => {
                    Edge::new(Label::HIDDEN, self.changed(&from, target, |it| it.outputs.push(label)))
                }
                Kind::Input | Kind::Output => continue,
                Kind::Time if !deliveries.is_empty() || !from.outputs.is_empty() => continue,
                _ => Edge::new(label, self.changed(&from, target, |_| {})),
            });
        }
        Ok(())
    }

    fn inputs(&self) -> Vec<Label> {
        self.ports.graph.inputs()
    }

    fn has_ports(&self) -> bool {
        true
    }

    /// An input that cannot wait for room takes the one extra place that a sender has; a second one is lost.
    fn offer(&mut self, state: State, input: Label, insists: bool) -> Result<Vec<State>, Stop> {
        let from = self.states[state as usize].clone();
        if from.inputs.len() < self.capacity + usize::from(insists) {
            return Ok(vec![self.changed(&from, from.state, |it| it.inputs.push(input))]);
        }
        Ok(if insists { vec![state] } else { Vec::new() })
    }
}
