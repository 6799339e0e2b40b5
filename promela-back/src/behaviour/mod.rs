//! What instances, channels, the clock and the environment do.

mod action;
mod conditions;
mod environment;
mod fairness;
mod flow;
mod frame;
mod instances;
mod invocation;
mod late;
mod pause;
mod properties;
mod queues;
mod services;
mod settle;
mod states;
mod timers;

use std::collections::BTreeSet;

pub use fairness::Fairness;
pub use frame::{Frame, Root};
use if_ir::{ProcessId, SignalId};
pub use instances::{Instances, Location, Position};
pub use invocation::Caller;
pub use late::Head;

pub use properties::Condition;

use crate::cells::Home;
use crate::syntax::{Block, Ex, Label, Stmt, ZERO, has_choice, rewrite, walk};
use crate::writer::{Site, Writer};
use crate::{Mover, replay};

/// What is known of the step that is being written.
#[derive(Default)]
pub struct Running {
    /// Tells it from all others, in every pass.
    pub key: String,
    /// The set of the instance that takes it, and where that rests before.
    pub source: Option<(ProcessId, usize)>,
    /// The label at its end.
    pub done: Label,
    /// Where the instance may rest afterwards; `None` after STOP.
    pub targets: BTreeSet<Option<usize>>,
    /// Whether it has had an interaction, so that it pauses before the next; `None` where only the run can tell.
    pub has_interacted: Option<bool>,
    /// Whether it never pauses.
    pub is_atomic: bool,
    /// Whether it goes on after a pause.
    pub is_resumed: bool,
}

/// One option of a proctype: a guard, and all that it does atomically.
pub struct Step {
    pub comment: String,
    pub guard: Ex,
    pub body: Block,
    pub targets: BTreeSet<Option<usize>>,
    /// When it keeps the system from being quiet.
    pub urgent: Ex,
    /// The signal whose own queue it takes from.
    pub queue: Option<SignalId>,
    /// The flag that tells whether the signal that it takes is late, if it can be.
    pub late: Option<Ex>,
}

impl Writer<'_> {
    /// A step whose body `write` emits. `key` tells it from the other steps of the file.
    fn step(
        &mut self,
        key: String,
        comment: String,
        (guard, urgent): (Ex, Ex),
        write: impl FnOnce(&mut Self),
    ) -> Step {
        let is_in_turn = self.is_in_turn();
        let (guard, urgent) = (is_in_turn.and(guard), is_in_turn.and(urgent));
        let (done, source) = (self.label("done"), self.step.source);
        self.step = Running {
            key,
            source,
            done: done.clone(),
            has_interacted: Some(false),
            is_atomic: true,
            ..Running::default()
        };
        self.site = (Site { node: None, ..self.site.0 }, 0);
        let mut body = if guard.is_false() { Vec::new() } else { self.block(write) };
        body.push(Stmt::Label(done));
        let mut step = Step {
            comment,
            guard,
            body,
            targets: std::mem::take(&mut self.step.targets),
            urgent,
            queue: None,
            late: None,
        };
        let may_block = walk(&step.body).any(|stmt| *stmt == Stmt::Blocked);
        self.guard_loops(&mut step.body, !may_block);
        let release = if self.counts_steps() { Vec::new() } else { self.block(Self::release_held) };
        if !may_block {
            step.body.extend(release);
            return step;
        }
        let held = self.held_flag();
        if self.counts_steps() {
            self.foresee(&mut step, &held);
            return step;
        }
        (step.guard, step.urgent) = (step.guard.and(held.not()), step.urgent.and(held.not()));
        step.targets.extend(source.map(|(_, location)| Some(location)));
        step.body = self.attempt(step.body, release, vec![Stmt::Assign(held, true.into())]);
        step
    }

    /// Keeps `held` true exactly while a full port holds back `step`, which then is never tried in vain.
    fn foresee(&mut self, step: &mut Step, held: &Ex) {
        let (trial, mut is_due) = (self.trial(step.body.clone(), held), step.guard.clone());
        if let Some((process, at)) = self.step.source {
            is_due = self
                .state_of(process, &self.me())
                .is(&self.sets[process.index()].locations[at].number)
                .and(is_due);
            self.draft.held_by_instances = self.held;
        }
        let trial = [Stmt::Assign(held.clone(), false.into()), Stmt::when(is_due, trial)];
        match self.step.source {
            Some((process, _)) => self.sets[process.index()].conditions.extend(trial),
            None => self.draft.trials.extend(trial),
        }
        (step.guard, step.urgent) = (step.guard.and(held.not()), step.urgent.and(held.not()));
        if has_choice(&step.body) {
            step.body = self.attempt(std::mem::take(&mut step.body), Vec::new(), Vec::new());
        }
        rewrite(&mut step.body, &mut |stmt| if stmt == Stmt::Blocked { Vec::new() } else { vec![stmt] });
    }

    /// A flag for the present step, which says that a full port holds it back until something else happens.
    fn held_flag(&mut self) -> Ex {
        let slots = self.step.source.map_or(1, |(process, _)| self.sets[process.index()].slots);
        let (first, me) = (i64::from(self.held), self.me());
        self.held += slots;
        self.helper("sdl__held", &Home::State, self.held, 1).at(me.plus(first))
    }

    fn release_held(&mut self) {
        let id = self.facts.cells.get("sdl__held", &Home::State, 0);
        let count = i64::from(self.facts.cells[id].size);
        self.repeat(&count.into(), |w, at| w.set(&id.at(at), ZERO));
    }

    /// Prints who takes this step, which is how a trail is mapped back to SDL.
    fn announce(&mut self, mover: Mover, position: &Ex) {
        let name = |process: ProcessId| &self.sets[process.index()].name;
        let (who, what) = match mover {
            Mover::Instance(process) => (name(process).clone(), String::new()),
            Mover::Spontaneous(process) => (name(process).clone(), " spontaneously".to_owned()),
            Mover::Timer(process, timer) => {
                (name(process).clone(), format!(" timer {}", self.signal_name(timer)))
            }
            Mover::Environment(process, signal) => {
                (name(process).clone(), format!(" gets {} from env", self.signal_name(signal)))
            }
            Mover::Channel(channel) => (self.channel_name(channel), String::new()),
            Mover::Time => ("clock".into(), String::new()),
        };
        self.say(&format!("{}{who}", replay::STEP));
        if !position.is_false() {
            self.say("[");
            self.say_number(&position.plus(1));
            self.say("]");
        }
        self.say(&format!("{what}\n"));
        self.movers.insert(format!("{who}{what}"), mover);
    }
}

impl From<bool> for Ex {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}
