//! What a simulation or a replayed trail prints about its steps.

use if_ir::{ChannelId, ProcessId, SignalId};

use crate::Translation;
use crate::data::CHOICE;

pub(crate) const STEP: &str = "step: ";

/// Who takes a step, apart from the instance's position in its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mover {
    /// An instance starts, takes a signal or a continuous signal, or goes on after a pause.
    Instance(ProcessId),
    /// An instance takes a spontaneous transition.
    Spontaneous(ProcessId),
    /// A timer enters its owner's port.
    Timer(ProcessId, SignalId),
    /// A channel passes on its oldest signal.
    Channel(ChannelId),
    /// The environment sends a signal to an instance.
    Environment(ProcessId, SignalId),
    /// Time passes.
    Time,
}

/// One step of a run of the Promela model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    /// Who takes it.
    pub mover: Mover,
    /// The position of the instance in its set, from 0.
    pub position: usize,
    /// Some of the alternatives that it takes, in order: those of INPUT NONE, ANY and the environment's values.
    pub choices: Vec<u32>,
}

/// A run of the Promela model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trail {
    /// The steps.
    pub moves: Vec<Move>,
    /// For an acceptance cycle: the position of its first step. It has none if the run ends.
    pub loop_start: Option<usize>,
}

impl Translation {
    /// The run in the output of `pan -r -S`.
    pub fn trail(&self, output: &str) -> Trail {
        let loop_start =
            output.split_once("<<<<<START OF CYCLE>>>>>").map(|(stem, _)| self.moves(stem).len());
        Trail { moves: self.moves(output), loop_start }
    }

    /// The steps in the output of `spin -T` or of `pan -r -S`. A step that fails before it has
    /// found its transition is not among them.
    pub fn moves(&self, output: &str) -> Vec<Move> {
        let mut moves = self.started.clone();
        for line in output.lines().map(str::trim) {
            if let (Some(choice), Some(last)) = (line.strip_prefix(CHOICE), moves.last_mut()) {
                last.choices.extend(choice.parse::<u32>());
            }
            moves.extend(line.strip_prefix(STEP).and_then(|step| self.read_move(step)));
        }
        moves
    }

    fn read_move(&self, step: &str) -> Option<Move> {
        let (who, rest) = step.split_once('[').unwrap_or((step, "1]"));
        let (number, what) = rest.split_once(']')?;
        let mover = *self.movers.get(&format!("{who}{what}"))?;
        Some(Move { mover, position: number.parse::<usize>().ok()?.checked_sub(1)?, choices: Vec::new() })
    }
}
