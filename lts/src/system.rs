//! The one interface between systems and algorithms.

use std::ops::DerefMut;

use common::{Budget, Progress, Stop, Unlimited};

use crate::{Label, Labels};

/// A state. A system numbers its own, without large gaps.
pub type State = u32;

/// A transition without its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    /// What happens.
    pub label: Label,
    /// Where it leads.
    pub target: State,
}

impl Edge {
    /// The edge with this label and target.
    pub fn new(label: Label, target: State) -> Self {
        Self { label, target }
    }
}

/// A labelled transition system that is explored from its first state on.
///
/// A state of which not all steps are known says so by a loop with [`Label::UNKNOWN`] or [`Label::SAMPLED`].
/// No algorithm draws a conclusion that the missing steps could overturn.
pub trait Successors {
    /// The table of its labels. Systems that are compared share one.
    fn labels(&self) -> &Labels;

    /// The first state.
    fn initial(&self) -> State;

    /// Appends the steps of `state`, which are the same each time.
    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop>;

    /// Every input that [`Self::steps`] may give.
    fn inputs(&self) -> Vec<Label>;

    /// Whether an input can arrive in a state that has no step for it. Only then is [`Self::offer`] asked.
    fn has_ports(&self) -> bool {
        false
    }

    /// The states after `input` arrives in `state`, whether it is expected or not. There are none if the
    /// sender would have to wait, unless it `insists` on sending now.
    fn offer(&mut self, state: State, input: Label, insists: bool) -> Result<Vec<State>, Stop> {
        _ = input;
        Ok(if insists { vec![state] } else { Vec::new() })
    }

    /// The numbers of the things that a test covers by taking this step, which [`Self::steps`] has given.
    fn goals(&self, state: State, edge: Edge) -> Vec<u32> {
        _ = (state, edge);
        Vec::new()
    }
}

impl<P: DerefMut<Target: Successors>> Successors for P {
    fn labels(&self) -> &Labels {
        (**self).labels()
    }

    fn initial(&self) -> State {
        (**self).initial()
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        (**self).steps(state, edges)
    }

    fn inputs(&self) -> Vec<Label> {
        (**self).inputs()
    }

    fn has_ports(&self) -> bool {
        (**self).has_ports()
    }

    fn offer(&mut self, state: State, input: Label, insists: bool) -> Result<Vec<State>, Stop> {
        (**self).offer(state, input, insists)
    }

    fn goals(&self, state: State, edge: Edge) -> Vec<u32> {
        (**self).goals(state, edge)
    }
}

/// How far an algorithm may go.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// The most states that it may make: pairs, sets of states, or variables of equations.
    pub max_states: u64,
    /// Its time and memory.
    pub budget: &'a dyn Budget,
}

impl Limits<'_> {
    /// No limit but that of the numbering.
    pub const NONE: Limits<'static> = Limits { max_states: u64::MAX, budget: &Unlimited };

    /// Whether work may go on with this many states.
    pub(crate) fn admit(&self, states: usize) -> Result<(), Stop> {
        if states as u64 > self.max_states.min(i32::MAX as u64) {
            return Err(Stop::States);
        }
        self.poll(states)
    }

    /// Whether work that makes no states may go on.
    pub(crate) fn poll(&self, states: usize) -> Result<(), Stop> {
        self.budget.poll(&Progress { states: states as u64, ..Progress::default() }).map_or(Ok(()), Err)
    }
}

/// The entry of `state` in a table that grows with the states.
pub(crate) fn entry<T: Clone + Default>(table: &mut Vec<T>, state: State) -> &mut T {
    if table.len() <= state as usize {
        table.resize(state as usize + 1, T::default());
    }
    &mut table[state as usize]
}
