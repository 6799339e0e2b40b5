//! What instances, channels, the clock and the environment do.

mod action;
mod after_step;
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
mod states;
mod timers;
mod traversal;

use std::collections::BTreeSet;

pub use fairness::{Fairness, TimeFairness};
pub use frame::{Frame, Root};
use if_ir::{ProcessId, SignalId};
pub use instances::{Instances, Location, Lookup, Point};
pub use invocation::Caller;
pub use properties::Condition;
pub use queues::Queues;

use crate::cells::Region;
use crate::passes::Storing;
use crate::syntax::{Block, FALSE, Label, Stmt, Term, ZERO, has_choice, rewrite, walk};
use crate::writer::Writer;
use crate::{Mover, replay};

/// What is known of the step that is being written.
#[derive(Default)]
pub struct StepContext {
    /// Tells it from all others, in every pass.
    pub key: String,
    /// The set of the instance that takes it, and where that waits before.
    pub source: Option<(ProcessId, usize)>,
    /// The label at its end.
    pub done: Label,
    /// Where the instance may wait afterwards; `None` after STOP.
    pub targets: BTreeSet<Option<usize>>,
    /// Whether it has had an interaction, so that it pauses before the next; `None` where only the run can tell.
    pub has_interacted: Option<bool>,
    /// Whether it may pause at all.
    pub may_pause: bool,
    /// Whether it goes on after a pause.
    pub is_resumed: bool,
}

/// The steps of an instance set, by the location that they start from.
pub type SetSteps = Vec<Vec<Step>>;

/// One option of a proctype: a guard, and all that it does atomically.
pub struct Step {
    /// Tells it from the other steps of instances, in every pass.
    key: String,
    pub comment: String,
    pub guard: Term,
    pub body: Block,
    pub targets: BTreeSet<Option<usize>>,
    /// When it keeps the system from being quiet.
    pub urgent: Term,
    /// The signal whose own queue it takes from.
    pub queue: Option<SignalId>,
    /// The flag that tells whether the signal that it takes is late; false if it cannot be.
    pub late: Term,
}

impl Step {
    /// A step that has no body yet.
    fn new(comment: String, guard: Term, urgent: Term) -> Self {
        let (key, body, targets, queue) = Default::default();
        Self { key, comment, guard, body, targets, urgent, queue, late: FALSE }
    }

    /// Lets it be taken only where `condition` holds too, which is tested first.
    fn require(&mut self, condition: &Term) {
        (self.guard, self.urgent) = (condition.and(&self.guard), condition.and(&self.urgent));
    }
}

fn drop_blocked(block: &mut Block) {
    rewrite(block, &mut |stmt| if stmt == Stmt::Blocked { Vec::new() } else { vec![stmt] });
}

impl Writer<'_> {
    /// Gives `step` the body that `write` emits.
    fn step(&mut self, mut step: Step, write: impl FnOnce(&mut Self)) -> Step {
        step.require(&self.starts_are_over());
        let (key, done, source) = (std::mem::take(&mut step.key), self.label("done"), self.step.source);
        self.step = StepContext { key, source, done: done.clone(), ..StepContext::default() };
        self.step.has_interacted = Some(false);
        (self.at.site.node, self.at.site.taken) = (None, 0);
        if !step.guard.is_false() {
            step.body = self.block(write);
        }
        step.body.push(Stmt::Label(done));
        step.targets = std::mem::take(&mut self.step.targets);
        let may_block = walk(&step.body).any(|stmt| *stmt == Stmt::Blocked);
        self.guard_loops(&mut step.body, if may_block { Storing::Never } else { Storing::Allowed });
        let release = if self.counts_steps() { Vec::new() } else { self.block(Self::unblock_all) };
        if !may_block {
            step.body.extend(release);
            return step;
        }
        let blocked = self.blocked_flag();
        if self.counts_steps() {
            self.predict_blocking(&mut step, &blocked);
        } else {
            step.targets.extend(source.map(|(_, location)| Some(location)));
            step.body = self.with_rollback(step.body, release, vec![Stmt::set(&blocked, true)]);
        }
        Step { guard: step.guard.and(blocked.not()), urgent: step.urgent.and(blocked.not()), ..step }
    }

    /// Keeps `blocked` true exactly while a full port blocks `step`, which then is never tried in vain.
    fn predict_blocking(&mut self, step: &mut Step, blocked: &Term) {
        let dry_run = self.dry_run(step.body.clone(), blocked);
        let update = |is_due| [Stmt::set(blocked, false), Stmt::when(is_due, dry_run)];
        if let Some((process, _)) = self.step.source {
            let is_due = self.is_at_source().and(&step.guard);
            self.sets[process.index()].conditions.extend(update(is_due));
            self.queues.instance_flags = self.queues.blocked_flags;
        } else {
            self.queues.dry_runs.extend(update(step.guard.clone()));
        }
        if has_choice(&step.body) {
            step.body = self.with_rollback(std::mem::take(&mut step.body), Vec::new(), Vec::new());
        }
        drop_blocked(&mut step.body);
    }

    /// A flag for the present step, which says that a full port blocks it until something else happens.
    fn blocked_flag(&mut self) -> Term {
        let slots = self.step.source.map_or(1, |(process, _)| self.sets[process.index()].slots);
        let (first, me) = (i64::from(self.queues.blocked_flags), self.me());
        self.queues.blocked_flags += slots;
        self.helper("sdl__held", &Region::State, self.queues.blocked_flags, 1).at(me.plus(first))
    }

    fn unblock_all(&mut self) {
        let id = self.facts.cells.get("sdl__held", &Region::State, 0);
        let count = i64::from(self.facts.cells[id].size);
        self.repeat(&count.into(), |w, at| w.set(&id.at(at), ZERO));
    }

    /// Prints who takes this step, which is how a trail is mapped back to SDL.
    fn announce(&mut self, mover: Mover, position: &Term) {
        let name = |w: &Self, process: ProcessId| w.sets[process.index()].name.clone();
        let (who, what) = match mover {
            Mover::Instance(set) => (name(self, set), String::new()),
            Mover::Spontaneous(set) => (name(self, set), " spontaneously".to_owned()),
            Mover::Timer(set, timer) => (name(self, set), format!(" timer {}", self.signal_name(timer))),
            Mover::Environment(set, signal) => {
                (name(self, set), format!(" gets {} from env", self.signal_name(signal)))
            }
            Mover::Channel(channel) => (self.channel_name(channel), String::new()),
            Mover::Time => ("clock".into(), String::new()),
        };
        self.print(&format!("{}{who}", replay::STEP));
        if !position.is_false() {
            self.print("[");
            self.print_number(&position.plus(1));
            self.print("]");
        }
        self.print(&format!("{what}\n"));
        self.legend.movers.insert(format!("{who}{what}"), mover);
    }

    /// Like [`Self::step`], for one whose guard has made sure that its port has room.
    fn nonblocking_step(&mut self, step: Step, write: impl Fn(&mut Self)) -> Step {
        self.step(step, |w| {
            let mut body = w.block(|w| w.for_both(write));
            drop_blocked(&mut body);
            w.extend(body);
        })
    }
}
