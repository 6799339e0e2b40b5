//! The successors of a state that is a vector of ids.
//!
//! The interpreter runs only the first time that an instance meets a trigger. Afterwards a step is a few table
//! look-ups. A step that reads outside its instance is remembered with what it may have read.

mod atoms;
mod columns;
mod environment;
mod expand;
mod footprint;
mod logs;
mod memo;
mod queues;
mod shared;
mod shortcut;
mod time;

use std::ops::Range;

pub(crate) use footprint::{Cause, Selection, UrgentStep};
use logs::LogId;
use memo::Memo;
use queues::Queues;
use rustc_hash::FxHashMap;
pub(crate) use shortcut::Shortcuts;

use crate::store::{Components, Renamer, Update};
use crate::{Actor, Burst, Interpreter, Log, Note, Slot, State};

/// A set of units, as bits. A unit is a slot with its port, or a channel.
pub(crate) type Units = u128;

/// Whether `unit` is one of `only`, where `None` stands for all.
#[inline]
fn is_among(only: Option<Units>, unit: usize) -> bool {
    only.is_none_or(|units| units >> unit & 1 == 1)
}

/// One thread's successor function. Those that share their [`Components`] agree on every id.
pub(crate) struct Expander<'a> {
    pub interpreter: &'a Interpreter<'a>,
    pub components: &'a Components,
    memo: Memo<'a>,
    queues: Queues<'a>,
    atoms: Vec<atoms::Lookup>,
    reaches: std::cell::OnceCell<Vec<shared::Reach>>,
    renamer: Renamer<'a>,
    /// The changes of the step that is being put together, and what its outputs add to its log.
    changes: Vec<Update>,
    logs: Vec<LogId>,
    /// The state that is being expanded, once the interpreter has needed it whole.
    whole: Option<State>,
    /// How many more receivers may be tried before a move counts as one with too many branches.
    branches_left: usize,
    /// By the id of the globals and a burst: the id with that burst.
    bursts: FxHashMap<(u32, Burst), u32>,
    has_environment: bool,
    has_time: bool,
    /// Whether signals may be late.
    has_late: bool,
    /// Whether there are filters, or starts that come first.
    is_restricted: bool,
}

/// A step that is not cut.
#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub actor: Actor,
    /// Whether the system counts as quiet although this step is possible.
    pub optional: bool,
    /// The `sent` and `received` atoms that it makes true.
    pub events: u64,
    log: LogId,
    /// In [`Successors::changes`].
    changes: Range<u32>,
}

/// A step that a dynamic error or a bound cuts.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    pub actor: Actor,
    pub optional: bool,
    /// The queue that it takes from, where each signal has its own.
    pub queue: Option<(Slot, if_ir::SignalId)>,
}

/// The steps of one state. Their order does not depend on the ids.
#[derive(Default)]
pub(crate) struct Successors {
    pub edges: Vec<Edge>,
    changes: Vec<Update>,
    pub cuts: Vec<Cut>,
    /// Whether a filter leaves the state without steps.
    pub is_filtered: bool,
    /// Whether every step, cut or not, is optional.
    pub is_quiet: bool,
    /// The logs of these steps that this expander has not given before.
    pub new_logs: Vec<Log>,
    /// What was noticed in conditions that turned out false.
    pub notes: Vec<Note>,
    /// Whether a full port holds back a step.
    is_held_back: bool,
}

impl Successors {
    /// The positions at which an edge's target differs from its source, with their ids. A later entry wins.
    #[inline]
    pub fn changes(&self, edge: &Edge) -> &[Update] {
        &self.changes[edge.changes.start as usize..edge.changes.end as usize]
    }

    /// Turns the vector of the source into that of an edge's target.
    pub fn apply(&self, edge: &Edge, vector: &mut [u32]) {
        self.changes(edge).iter().for_each(|it| vector[it.at as usize] = it.id);
    }

    /// The edges, each with a small number that tells its unit and its position among that unit's edges.
    #[inline]
    pub fn codes(&self, interpreter: &Interpreter) -> impl Iterator<Item = (u64, &Edge)> {
        let (units, mut last_unit, mut nth) = (interpreter.unit_count(), usize::MAX, 0);
        let unit = move |edge: &Edge| interpreter.unit(edge.actor).unwrap_or(units);
        self.edges.iter().enumerate().map(move |(at, edge)| {
            nth = match edge.actor {
                _ if unit(edge) == last_unit => nth + 1,
                // Those of the environment come after all others.
                Actor::Environment(slot, _) => self.edges[..at].iter().filter(|it| unit(it) == slot).count(),
                _ => 0,
            };
            last_unit = unit(edge);
            (nth as u64 * (units as u64 + 1) + last_unit as u64, edge)
        })
    }

    /// Whether no step is possible, not even one that is cut.
    pub fn is_dead_end(&self) -> bool {
        self.edges.is_empty() && self.cuts.is_empty() && !self.is_filtered
    }
}

impl<'a> Expander<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, components: &'a Components) -> Self {
        let system = interpreter.system;
        Self {
            interpreter,
            components,
            memo: Memo::new(interpreter, components),
            queues: Queues::new(interpreter, components),
            atoms: atoms::Lookup::of_all(interpreter, components),
            reaches: std::cell::OnceCell::new(),
            renamer: Renamer::new(components),
            changes: Vec::new(),
            logs: Vec::new(),
            whole: None,
            branches_left: 0,
            bursts: FxHashMap::default(),
            has_time: system.has_time(),
            has_late: system.options.late > 0 && system.has_time(),
            is_restricted: !system.properties.filters.is_empty()
                || !system.model.runtime.start_order.is_empty(),
            has_environment: system.offers.iter().any(Option::is_some),
        }
    }

    /// What is noticed along `edge`, apart from events, labels and lost signals.
    #[inline]
    pub fn log(&self, edge: &Edge) -> &Log {
        self.memo.logs.get(edge.log)
    }

    /// Whether the interpreter has run since this was last asked, which takes far longer than a look-up.
    #[inline]
    pub fn has_interpreted(&mut self) -> bool {
        std::mem::take(&mut self.memo.has_interpreted)
    }
}
