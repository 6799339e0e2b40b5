//! Which transition an instance takes next.

use if_ir::{Expr, Pid, SignalId, Transition};

use super::Interpreter;
use super::eval::Scope;
use super::tape::{Halt, Tape};
use crate::{Instance, Message, Position, Slot, State};

/// What sets a transition going.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// Nothing: the instance has yet to start, or has paused.
    Proceed,
    /// A signal that is consumed or discarded.
    Signal(Message),
    /// The state's continuous signal at this position.
    Continuous(usize),
    /// The state's spontaneous transition at this position.
    Spontaneous(usize),
}

/// An instance between steps, with what its conditions can read.
#[derive(Clone, Copy)]
pub(crate) struct LiveInstance<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub slot: Slot,
    pub instance: &'a Instance,
    /// The whole state. Without it, whatever reads another instance halts with `NeedsWorld`.
    pub world: Option<&'a State>,
}

impl<'a> LiveInstance<'a> {
    /// The table of the state in which it waits.
    pub fn table(&self) -> Option<&'a if_ir::State> {
        let Position::Waiting(state) = self.instance.position else { return None };
        Some(&self.interpreter.process(self.slot).bodies[self.instance.body()].states[state])
    }

    /// Whether the `condition` `of` a transition is true. Without one, it is enabled.
    fn holds(&self, condition: Option<&Expr>, of: &Transition, tape: &mut Tape) -> Result<bool, Halt> {
        let scope = Scope::new(self.interpreter, of.place, Some((self.slot, self.instance)), self.world);
        condition.map_or(Ok(true), |it| scope.truth(it, tape))
    }

    /// What it does next, and the position in `port` of the signal that this takes. `Blocked` if nothing.
    pub fn select(&self, port: &[Message], tape: &mut Tape) -> Result<(Trigger, Option<usize>), Halt> {
        if self.table().is_none() {
            return Ok((self.proceed()?, None));
        }
        if self.is_locked() {
            return Err(Halt::Blocked);
        }
        let has_priority =
            |signal| self.table().and_then(|it| it.input(signal)).is_some_and(|input| input.priority);
        // A condition is evaluated once, however many signals of its name wait.
        let mut saved = Vec::new();
        let is_saved = |signal| -> Result<bool, Halt> {
            if !saved.contains(&signal) && self.saves(signal, tape)? {
                saved.push(signal);
            }
            Ok(saved.contains(&signal))
        };
        let signals = port.iter().map(|message| message.signal);
        let taken = if self.interpreter.has_interfaces() {
            let open = heads(signals, is_saved)?;
            tape.pick_from(open)
        } else {
            first_to_take(signals, has_priority, is_saved)?
        };
        match taken {
            Some(at) => Ok((Trigger::Signal(port[at].clone()), Some(at))),
            None => Ok((self.continuous(tape)?, None)),
        }
    }

    /// Whether a save, or a false enabling condition, keeps `signal` in the port.
    pub fn saves(&self, signal: SignalId, tape: &mut Tape) -> Result<bool, Halt> {
        let Some(table) = self.table() else { return Ok(true) };
        match table.input(signal) {
            Some(input) => Ok(!self.holds(input.condition.as_ref(), &input.transition, tape)?),
            None => Ok(table.saves.contains(&signal)),
        }
    }

    /// A true continuous signal of the best priority that has one. `Blocked` if there is none.
    pub fn continuous(&self, tape: &mut Tape) -> Result<Trigger, Halt> {
        let mut ranked: Vec<_> =
            self.table().into_iter().flat_map(|table| table.continuous.iter().enumerate()).collect();
        ranked.sort_by_key(|(_, it)| (it.priority.is_none(), it.priority));
        for equals in ranked.chunk_by(|(_, a), (_, b)| a.priority == b.priority) {
            let mut open = Vec::new();
            for (at, it) in equals {
                if self.holds(Some(&it.condition), &it.transition, tape)? {
                    open.push(*at);
                }
            }
            if let Some(at) = tape.pick_from(open) {
                return Ok(Trigger::Continuous(at));
            }
        }
        Err(Halt::Blocked)
    }

    /// Any spontaneous transition. `Blocked` if the one picked has a false condition, or there is none.
    pub fn spontaneous(&self, tape: &mut Tape) -> Result<Trigger, Halt> {
        let all = self.table().filter(|_| !self.is_locked()).map_or(&[][..], |table| &table.spontaneous);
        let at = tape.pick(all.len());
        let it = all.get(at).ok_or(Halt::Blocked)?;
        let is_open = self.holds(it.condition.as_ref(), &it.transition, tape)?;
        if is_open { Ok(Trigger::Spontaneous(at)) } else { Err(Halt::Blocked) }
    }

    /// Whether its state inputs or saves `signal`.
    pub fn expects(&self, signal: SignalId) -> bool {
        self.table().is_some_and(|table| table.expects(signal))
    }

    /// Whether one of its conditions may change while it waits, because it reads NOW.
    pub fn watches_time(&self) -> bool {
        let mut triggers = self.table().into_iter().flat_map(if_ir::State::triggers);
        triggers.any(|(condition, _)| condition.is_some_and(Expr::reads_now))
    }
}

/// The oldest signal that is not saved, among those with a priority input if there is one.
pub(crate) fn first_to_take<E>(
    port: impl Iterator<Item = SignalId> + Clone,
    has_priority: impl Fn(SignalId) -> bool,
    mut is_saved: impl FnMut(SignalId) -> Result<bool, E>,
) -> Result<Option<usize>, E> {
    for priority in [true, false] {
        for (at, signal) in port.clone().enumerate() {
            if has_priority(signal) == priority && !is_saved(signal)? {
                return Ok(Some(at));
            }
        }
    }
    Ok(None)
}

/// The position of the oldest signal of each name that is not saved, in a port that is sorted by name.
pub(crate) fn heads<E>(
    port: impl Iterator<Item = SignalId>,
    mut is_saved: impl FnMut(SignalId) -> Result<bool, E>,
) -> Result<Vec<usize>, E> {
    let (mut heads, mut last) = (Vec::new(), None);
    for (at, signal) in port.enumerate() {
        if last.replace(signal) != Some(signal) && !is_saved(signal)? {
            heads.push(at);
        }
    }
    Ok(heads)
}

/// The signals from the environment that wait in `port`.
pub(crate) fn waiting_inputs(port: &[Message]) -> impl Iterator<Item = SignalId> {
    port.iter().filter(|message| message.sender == Pid::Environment).map(|message| message.signal)
}
