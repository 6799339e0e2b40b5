//! The steps of a state one at a time, since a transition with ANY in it can have millions.

use if_ir::Place;

use super::Random;
use crate::interpreter::tape::{Halt, Tape, every_branch};
use crate::{Actor, Burst, Interpreter, Log, Moves, Note, State, Step, StepId};

/// How often a random step is drawn in vain before all steps of its actor are computed.
const DRAWS: usize = 64;

/// An actor that may have steps.
#[derive(Clone, Debug)]
pub struct Mover {
    /// Who it is.
    pub actor: Actor,
    /// Whether it need not move: time may pass although it can.
    pub optional: bool,
    /// The environment's burst after any of its steps.
    burst: Burst,
    /// The one step of time.
    tick: Option<Step>,
}

impl Interpreter<'_> {
    /// Those who may move, and what was noticed in conditions that are false.
    /// Some may turn out to have no step, but never all.
    pub(super) fn movers(&self, state: &State) -> (Vec<Mover>, Vec<Note>) {
        let mut is_quiet = true;
        let moves = self.moves_by(state, |actor, moves| {
            // Which signals can be late depends on the queues that a function's steps take from.
            if self.system.options.late > 0 && self.has_interfaces() && matches!(actor, Actor::Instance(_)) {
                self.add_steps(state, actor, moves);
                is_quiet &= moves.steps.iter().all(|step| step.optional);
                return;
            }
            let Some(optional) = self.readiness(state, actor, &mut moves.notes) else { return };
            // Whether the system is quiet must be exact. Once it is known to be busy, an actor needs no trial step.
            if is_quiet && self.attempt(state, actor, &mut Tape::new()).is_none() {
                let mut all = Moves::default();
                self.add_steps(state, actor, &mut all);
                moves.is_held_back |= all.is_held_back;
                if all.steps.is_empty() {
                    return;
                }
            }
            is_quiet &= optional;
            let id = StepId { actor, choices: Vec::new() };
            moves.steps.push(Step { id, optional, target: None, log: Log::default() });
        });
        let before = if is_quiet { Burst::default() } else { state.globals.burst };
        let movers = moves.steps.chunk_by(|a, b| a.id.actor == b.id.actor).map(|steps| {
            let actor = steps[0].id.actor;
            Mover {
                actor,
                optional: steps.iter().all(|step| step.optional),
                burst: self.burst_after(state, before, actor),
                tick: (actor == Actor::Time).then(|| steps[0].clone()),
            }
        });
        (movers.collect(), moves.notes)
    }

    /// `None` unless `actor` has a trigger or a signal to pass on; else whether its steps are optional.
    fn readiness(&self, state: &State, actor: Actor, notes: &mut Vec<Note>) -> Option<bool> {
        let slot = match actor {
            Actor::Instance(slot) | Actor::Spontaneous(slot) => slot,
            Actor::Timer(..) => return Some(!self.counts_time()),
            Actor::Channel(id) => {
                return state.queues[self.queue_of(id)].first().map(|oldest| oldest.is_late);
            }
            Actor::Environment(..) | Actor::Time => return Some(true),
        };
        let live = self.live_instance(state, slot)?;
        let select = |tape: &mut Tape| Self::choose_trigger(&live, actor, &state.queues[slot], tape);
        let (closed, open): (Vec<_>, Vec<_>) = every_branch(Place::default(), select)
            .into_iter()
            .partition(|branch| matches!(branch.result, Err(Halt::Blocked)));
        let optional = actor != Actor::Instance(slot) || !closed.is_empty();
        notes.extend(closed.into_iter().flat_map(|branch| branch.log.notes));
        (!open.is_empty()).then_some(optional)
    }

    /// The target and log of the step that `tape` tells, unless there is no such step.
    fn attempt(&self, state: &State, actor: Actor, tape: &mut Tape) -> Option<(Option<State>, Log)> {
        let result = self.follow(state, actor, 0.into(), tape);
        let mut log = std::mem::take(&mut tape.log);
        match result {
            Ok(target) => Some((Some(target), log)),
            Err(Halt::Cut(note)) => {
                log.notes.push(*note);
                Some((None, log))
            }
            Err(Halt::Blocked | Halt::NeedsWorld) => None,
        }
    }
}

impl Mover {
    /// The step that the choices on `tape` tell.
    pub(super) fn step(&self, interpreter: &Interpreter, state: &State, tape: &mut Tape) -> Option<Step> {
        if self.tick.is_some() {
            return self.tick.clone();
        }
        let (target, log) = interpreter.attempt(state, self.actor, tape)?;
        let id = StepId { actor: self.actor, choices: tape.choices() };
        Some(self.with_burst(Step { id, optional: self.optional, target, log }))
    }

    /// All its steps, unless there may be more than `most`.
    pub(super) fn few_steps(
        &self,
        interpreter: &Interpreter,
        state: &State,
        most: usize,
    ) -> Option<Vec<Step>> {
        let mut tape = Tape::new();
        for _ in 0..most {
            self.step(interpreter, state, &mut tape);
            if !tape.advance() {
                return Some(self.all_steps(interpreter, state));
            }
        }
        None
    }

    /// One of its steps. Each choice within it is made by `random`.
    pub(super) fn random_step(
        &self,
        interpreter: &Interpreter,
        state: &State,
        random: &mut Random,
    ) -> Option<Step> {
        for draw in 0..DRAWS {
            let mut tape = Tape::new();
            tape.random = Some(random.fork());
            if let Some(step) = self.step(interpreter, state, &mut tape) {
                return Some(step);
            }
            // A draw fails where a loop comes back on itself. Only all steps together show whether it can end.
            if draw == 0
                && let Some(few) = self.few_steps(interpreter, state, DRAWS)
            {
                return random.pick(few);
            }
        }
        random.pick(self.all_steps(interpreter, state))
    }

    fn all_steps(&self, interpreter: &Interpreter, state: &State) -> Vec<Step> {
        if let Some(tick) = &self.tick {
            return vec![tick.clone()];
        }
        let mut moves = Moves::default();
        interpreter.add_steps(state, self.actor, &mut moves);
        moves.steps.into_iter().map(|step| self.with_burst(step)).collect()
    }

    fn with_burst(&self, mut step: Step) -> Step {
        if let Some(target) = &mut step.target {
            target.globals.burst = self.burst;
        }
        step
    }
}
