//! Finds, among the states that were explored, one from which the system can never become quiet.

use common::Stop;
use if_ir::FindingKind;
use lts::Successors;

use super::{Labelled, Node};
use crate::store::decode;
use crate::{Actor, Note, State};

/// What a state does by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Urgency {
    Unexplored,
    Quiet,
    /// It must move, and its first step is cut.
    Cut,
    /// It must move, and this is where its first step leads.
    Busy(lts::State),
}

impl Labelled<'_> {
    /// Notes `frozen-time` among the omissions if it is found, and tells whether it is. There, timers and inputs
    /// never get their turn, so a search has not seen what they would do.
    pub fn look_for_frozen_time(&mut self) -> Result<bool, Stop> {
        // A walk takes the first step of each state, which mostly leads to a quiet one.
        // For each state, one more than the last start whose walk has met it. Earlier walks have all ended well.
        let mut walks = vec![0; self.nodes.len()];
        for start in 0..walks.len() {
            let (walk, mut at) = (start as u32 + 1, Some(start as lts::State));
            while let Some(state) = at.filter(|it| walks.get(*it as usize) == Some(&0)) {
                walks[state as usize] = walk;
                at = self.onward(state);
            }
            let ends_well = |it| walks.get(it as usize).is_none_or(|met| (1..walk).contains(met));
            if let Some(state) = at.filter(|it| walks.get(*it as usize) == Some(&walk))
                && !self.gets_quiet(state, ends_well)?
                && let Some(note) = self.frozen(state)
            {
                self.omit(&note);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn onward(&self, state: lts::State) -> Option<lts::State> {
        match (&self.nodes[state as usize], self.urgency[state as usize]) {
            (Node::Chain(_, target), _) => Some(*target),
            (_, Urgency::Busy(target)) => Some(target),
            _ => None,
        }
    }

    /// Whether some path from `start` leads to a quiet state. Its first steps form a cycle, so all steps are tried.
    fn gets_quiet(&mut self, start: lts::State, is_fine: impl Fn(lts::State) -> bool) -> Result<bool, Stop> {
        let (mut todo, mut seen, mut edges) = (vec![start], rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(state) = todo.pop() {
            if is_fine(state) || self.onward(state).is_none() {
                return Ok(true);
            }
            self.steps(state, &mut edges)?;
            todo.extend(edges.drain(..).map(|edge| edge.target).filter(|target| seen.insert(*target)));
        }
        Ok(false)
    }

    /// `None` if nothing waits for the system to become quiet.
    fn frozen(&self, mut at: lts::State) -> Option<Note> {
        while let Node::Chain(_, target) = self.nodes[at as usize] {
            at = target;
        }
        let Node::Whole(bytes) = &self.nodes[at as usize] else { return None };
        let (state, interpreter): (State, _) = (decode(bytes), self.interpreter);
        let mut timers = state.instances.iter().flatten().flat_map(|it| &it.timers);
        let has_timer = interpreter.counts_time() && timers.any(|it| it.remaining > Some(0.into()));
        let mut live =
            (0..interpreter.slot_count()).filter_map(|slot| interpreter.live_instance(&state, slot));
        let has_input =
            interpreter.sends_in_bursts() && live.any(|it| interpreter.offered(&it).next().is_some());
        let busy = interpreter.moves(&state).steps.into_iter().find_map(|step| match step.id.actor {
            Actor::Instance(slot) | Actor::Timer(slot, _) => Some(interpreter.process(slot)),
            _ => None,
        });
        let who = busy.map_or("the system", |it| &it.name);
        let message = format!("{who} can stay busy for ever, while a timer or an input waits for its turn");
        let place = busy.map(|it| it.place).unwrap_or_default();
        (has_timer || has_input).then(|| Note::new(FindingKind::FrozenTime, place, message))
    }
}
