//! Loops within one transition: which of them can never end, and which lead nowhere new.

use if_ir::{BodyId, FindingKind, NodeId, Place, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effect::Effect;
use super::pause::Stage;
use super::tape::{FUEL, Halt, Tape};
use super::transition::Execution;
use crate::{Instance, Note};

/// The most effects that a loop with choices may pile up.
const MAX_EFFECTS: usize = 256;

/// A run at the head of a loop, with all that decides how it can go on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Head {
    node: NodeId,
    instance: Instance,
    effects: Vec<Effect>,
    events: u64,
    stage: Stage,
}

/// What is known of a [`Head`].
struct HeadNode {
    place: Place,
    /// The head that it was first reached from, and the choices since. Whole ways would take quadratic room.
    parent: Option<usize>,
    choices: Vec<u32>,
    reached_from: Vec<usize>,
    has_exit: bool,
}

/// The loop heads of all runs of one transition, as a graph.
#[derive(Default)]
pub(super) struct Loops {
    ids: FxHashMap<Head, usize>,
    nodes: Vec<HeadNode>,
    run: CurrentRun,
}

/// What is known of the present run.
#[derive(Default)]
struct CurrentRun {
    /// The targets of backward jumps so far. Only a second jump to one shows a loop.
    targets: FxHashSet<(BodyId, NodeId)>,
    /// The node of the last loop head.
    last_head: Option<usize>,
    /// How many choices had been made at the last loop head.
    choices: usize,
    /// For Brent's cycle detection between two choices: an earlier head, with the instances that the run had created
    /// or changed by then.
    earlier: Option<(NodeId, Instance, Vec<Effect>)>,
    laps: u64,
}

pub(super) fn endless(place: Place) -> Note {
    Note::new(FindingKind::EndlessTransition, place, "this loop can never reach a state".to_owned())
}

pub(super) fn out_of_fuel(place: Place, is_endless: bool) -> Note {
    if is_endless {
        return endless(place);
    }
    Note::new(FindingKind::ValueBound, place, format!("a transition is still running after {FUEL} actions"))
}

impl Loops {
    /// Called at each backward jump. `Blocked` means that an earlier run has already gone on from here.
    pub fn jump_back(&mut self, execution: &Execution, node: NodeId, tape: &mut Tape) -> Result<(), Halt> {
        let (Execution { instance, effects, stage, .. }, place) = (execution, execution.node(node).place);
        if self.run.targets.insert((instance.body(), node)) {
            return Ok(());
        }
        if self.run.choices == tape.position() {
            return self.detect_cycle(execution, node);
        }
        let before = self.run.choices;
        (self.run.choices, self.run.earlier, self.run.laps) = (tape.position(), None, 0);
        if effects.len() > MAX_EFFECTS {
            let message =
                format!("a loop with choices may send more than {MAX_EFFECTS} signals in one transition");
            return Err(Note::new(FindingKind::ValueBound, place, message).into());
        }
        let (instance, effects, fresh) = (instance.clone(), effects.clone(), self.nodes.len());
        let head = Head { node, instance, effects, events: tape.log.events, stage: *stage };
        let id = *self.ids.entry(head).or_insert(fresh);
        if id == fresh {
            let (parent, choices) = (self.run.last_head, tape.choices_since(before));
            self.nodes.push(HeadNode { place, parent, choices, reached_from: Vec::new(), has_exit: false });
        }
        let from = self.run.last_head.replace(id);
        if !tape.is_past_known_choices() {
            return Ok(());
        }
        self.nodes[id].reached_from.extend(from);
        if id == fresh { Ok(()) } else { Err(Halt::Blocked) }
    }

    /// Called in place of [`Self::jump_back`] where no choice lies between two laps.
    pub fn detect_cycle(&mut self, execution: &Execution, node: NodeId) -> Result<(), Halt> {
        let Execution { instance, effects, .. } = execution;
        let others = || effects.iter().filter(|it| matches!(it, Effect::Create(..) | Effect::Update(..)));
        if let Some((earlier_node, earlier, earlier_others)) = &self.run.earlier
            && *earlier_node == node
            && is_same(earlier, instance)
            && earlier_others.iter().eq(others())
        {
            return Err(endless(execution.node(node).place).into());
        }
        self.run.laps += 1;
        if self.run.laps.is_power_of_two() {
            self.run.earlier = Some((node, instance.clone(), others().cloned().collect()));
        }
        Ok(())
    }

    /// Ends the present run, which either `exits` the transition somehow or has met an earlier one.
    pub fn finish_run(&mut self, exits: bool) {
        if let Some(id) = std::mem::take(&mut self.run).last_head {
            self.nodes[id].has_exit |= exits;
        }
    }

    /// After all runs: the way to a loop that no choice leaves, if there is one.
    pub fn endless_loop(self) -> Option<(Vec<u32>, Note)> {
        let mut escapes = vec![false; self.nodes.len()];
        let mut todo: Vec<usize> = (0..escapes.len()).filter(|&id| self.nodes[id].has_exit).collect();
        while let Some(id) = todo.pop() {
            if !std::mem::replace(&mut escapes[id], true) {
                todo.extend(&self.nodes[id].reached_from);
            }
        }
        let trapped = escapes.iter().position(|it| !it)?;
        let back: Vec<_> = std::iter::successors(Some(trapped), |&it| self.nodes[it].parent).collect();
        let choices = back.iter().rev().flat_map(|&it| &self.nodes[it].choices).copied().collect();
        Some((choices, endless(self.nodes[trapped].place)))
    }
}

/// Numbers are compared first, since the counter of a loop tells two laps apart without a look at its arrays.
fn is_same(a: &Instance, b: &Instance) -> bool {
    let mut pairs = a.frames.iter().zip(&b.frames).flat_map(|(a, b)| a.variables.iter().zip(&b.variables));
    !pairs.any(|pair| matches!(pair, (Value::Int(a), Value::Int(b)) if a != b)) && a == b
}
