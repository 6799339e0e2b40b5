//! Loops within one transition: which of them can never end, and which lead nowhere new.

use if_ir::{BodyId, FindingKind, NodeId, Place, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::effect::Effect;
use super::pause::Stage;
use super::tape::{FUEL, Halt, Tape};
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
struct LoopState {
    place: Place,
    /// The way here: the junction before, and the choices since. Whole ways would take quadratic room.
    way: (Option<usize>, Vec<u32>),
    reached_from: Vec<usize>,
    has_exit: bool,
}

/// The loop heads of all runs of one transition, as a graph.
#[derive(Default)]
pub(super) struct Loops {
    ids: FxHashMap<Head, usize>,
    loop_states: Vec<LoopState>,
    run: Run,
}

/// What is known of the present run.
#[derive(Default)]
struct Run {
    /// The targets of backward jumps so far. Only a second jump to one shows a loop.
    targets: FxHashSet<(BodyId, NodeId)>,
    loop_state: Option<usize>,
    /// How many choices had been made at the last loop head.
    choices: usize,
    /// Brent's cycle detection between two choices: an earlier head with the other instances that it had made or changed, and the laps since.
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
    pub fn pass(
        &mut self,
        (place, node): (Place, NodeId),
        (instance, effects, stage): (&Instance, &[Effect], Stage),
        tape: &mut Tape,
    ) -> Result<(), Halt> {
        if self.run.targets.insert((instance.body(), node)) {
            return Ok(());
        }
        if self.run.choices == tape.position() {
            return self.lap(place, node, instance, effects);
        }
        let before = self.run.choices;
        (self.run.choices, self.run.earlier, self.run.laps) = (tape.position(), None, 0);
        if effects.len() > MAX_EFFECTS {
            let message =
                format!("a loop with choices may send more than {MAX_EFFECTS} signals in one transition");
            return Err(Note::new(FindingKind::ValueBound, place, message).into());
        }
        let head = Head {
            node,
            instance: instance.clone(),
            effects: effects.to_vec(),
            events: tape.log.events,
            stage,
        };
        let fresh = self.loop_states.len();
        let id = *self.ids.entry(head).or_insert(fresh);
        if id == fresh {
            self.loop_states.push(LoopState {
                place,
                way: (self.run.loop_state, tape.choices_since(before)),
                reached_from: Vec::new(),
                has_exit: false,
            });
        }
        let from = self.run.loop_state.replace(id);
        if !tape.is_past_script() {
            return Ok(());
        }
        self.loop_states[id].reached_from.extend(from);
        if id == fresh { Ok(()) } else { Err(Halt::Blocked) }
    }

    /// Called in place of [`Self::pass`] where no choice lies between two laps.
    pub fn lap(
        &mut self,
        place: Place,
        node: NodeId,
        instance: &Instance,
        effects: &[Effect],
    ) -> Result<(), Halt> {
        let others =
            || effects.iter().filter(|effect| matches!(effect, Effect::Create(..) | Effect::Update(..)));
        if self
            .run
            .earlier
            .as_ref()
            .is_some_and(|it| it.0 == node && is_same(&it.1, instance) && it.2.iter().eq(others()))
        {
            return Err(endless(place).into());
        }
        self.run.laps += 1;
        if self.run.laps.is_power_of_two() {
            self.run.earlier = Some((node, instance.clone(), others().cloned().collect()));
        }
        Ok(())
    }

    /// Ends the present run, which either `exits` the transition somehow or has met an earlier one.
    pub fn finish_run(&mut self, exits: bool) {
        if let Some(id) = std::mem::take(&mut self.run).loop_state {
            self.loop_states[id].has_exit |= exits;
        }
    }

    /// After all runs: the way to a loop that no choice leaves, if there is one.
    pub fn trap(self) -> Option<(Vec<u32>, Note)> {
        let mut escapes = vec![false; self.loop_states.len()];
        let mut todo: Vec<usize> = (0..escapes.len()).filter(|&id| self.loop_states[id].has_exit).collect();
        while let Some(id) = todo.pop() {
            if !std::mem::replace(&mut escapes[id], true) {
                todo.extend(&self.loop_states[id].reached_from);
            }
        }
        let trapped = escapes.iter().position(|it| !it)?;
        let back: Vec<_> = std::iter::successors(Some(trapped), |&it| self.loop_states[it].way.0).collect();
        let choices = back.iter().rev().flat_map(|&it| &self.loop_states[it].way.1).copied().collect();
        Some((choices, endless(self.loop_states[trapped].place)))
    }
}

/// Numbers are compared first, since the counter of a loop tells two laps apart without a look at its arrays.
fn is_same(a: &Instance, b: &Instance) -> bool {
    let mut pairs = a.frames.iter().zip(&b.frames).flat_map(|(a, b)| a.variables.iter().zip(&b.variables));
    !pairs.any(|pair| matches!(pair, (Value::Int(a), Value::Int(b)) if a != b)) && a == b
}
