//! The successors of a state that is a vector of ids.
//!
//! The interpreter runs only the first time that an instance meets a trigger. Afterwards a step is a few table
//! look-ups. A step that reads outside its instance is remembered with what it may have read.

mod atoms;
mod columns;
mod environment;
mod expand;
mod footprint;
mod memo;
mod queues;
mod shared;
mod shortcut;
mod time;

use std::ops::Range;

pub(crate) use footprint::Cause;
use memo::Memo;
use queues::Queues;
use rustc_hash::FxHashMap;
pub(crate) use shortcut::Shortcuts;

use crate::store::{Components, Renamer};
use crate::{Actor, Burst, Interpreter, Log, Note, State, Step};

/// A set of units, a bit for each of the first.
pub(crate) type Units = u128;

/// Whether `unit` is one of `only`, where `None` stands for all.
#[inline]
fn is_among(only: Option<Units>, unit: usize) -> bool {
    only.is_none_or(|units| units >> unit & 1 == 1)
}

/// One thread's successor function. Engines that share their [`Components`] agree on every id.
pub(crate) struct Expander<'a> {
    interpreter: &'a Interpreter<'a>,
    components: &'a Components,
    memo: Memo<'a>,
    queues: Queues<'a>,
    atoms: atoms::JointAtoms,
    reaches: std::cell::OnceCell<Vec<shared::Reach>>,
    renamer: Renamer<'a>,
    /// The changes and marks of the step that is being put together.
    changes: Vec<(u32, u32)>,
    marks: Vec<memo::Mark>,
    /// The state that is being expanded, once the interpreter has needed it whole.
    whole: Option<State>,
    /// How many more receivers may be tried before a move counts as one with too many ways to go.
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
    mark: memo::Mark,
    changes: Range<u32>,
}

/// The steps of one state. Their order does not depend on the ids.
#[derive(Default)]
pub(crate) struct Successors {
    pub edges: Vec<Edge>,
    changes: Vec<(u32, u32)>,
    /// Whether a dynamic error or a bound cuts one of the steps.
    pub has_cut: bool,
    /// The actors of those steps, and whether the step is optional.
    pub cuts: Vec<(Actor, bool)>,
    /// The queues that they take from, where each signal has its own.
    pub cut_queues: Vec<(crate::Slot, if_ir::SignalId)>,
    /// Those of the steps that are not optional, by their actor and mark.
    urgent_cuts: Vec<(Actor, memo::Mark)>,
    /// Whether a filter leaves the state without steps.
    pub is_filtered: bool,
    /// Whether every step, cut or not, is optional.
    pub is_quiet: bool,
    /// The notes and parts of these steps that this engine has not given before.
    pub news: Vec<Log>,
    /// What was noticed in conditions that turned out false.
    pub notes: Vec<Note>,
    is_held_back: bool,
}

impl Successors {
    /// The positions at which an edge's target differs from its source, with their ids. A later entry wins.
    #[inline]
    pub fn changes(&self, edge: &Edge) -> &[(u32, u32)] {
        &self.changes[edge.changes.start as usize..edge.changes.end as usize]
    }

    /// Turns the vector of the source into that of an edge's target.
    pub fn apply(&self, edge: &Edge, vector: &mut [u32]) {
        self.changes(edge).iter().for_each(|&(at, id)| vector[at as usize] = id);
    }

    /// The edges, each with a small number that tells its unit and its position among that unit's edges.
    #[inline]
    pub fn codes(&self, interpreter: &Interpreter) -> impl Iterator<Item = (u64, &Edge)> {
        let (units, mut last) = (interpreter.unit_count(), (usize::MAX, 0));
        let unit = move |edge: &Edge| interpreter.unit(edge.actor).unwrap_or(units);
        self.edges.iter().enumerate().map(move |(at, edge)| {
            let nth = match edge.actor {
                _ if unit(edge) == last.0 => last.1 + 1,
                // Those of the environment come after all others.
                Actor::Environment(slot, _) => self.edges[..at].iter().filter(|it| unit(it) == slot).count(),
                _ => 0,
            };
            last = (unit(edge), nth);
            (nth as u64 * (units as u64 + 1) + last.0 as u64, edge)
        })
    }

    /// Whether no step is possible, not even one that is cut.
    pub fn is_dead_end(&self) -> bool {
        self.edges.is_empty() && !self.has_cut && !self.is_filtered
    }
}

impl<'a> Expander<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>, components: &'a Components) -> Self {
        Self {
            interpreter,
            components,
            memo: Memo::new(interpreter, components),
            queues: Queues::new(interpreter, components),
            atoms: atoms::JointAtoms::new(interpreter, components),
            reaches: std::cell::OnceCell::new(),
            renamer: Renamer::new(components),
            changes: Vec::new(),
            marks: Vec::new(),
            whole: None,
            branches_left: 0,
            bursts: FxHashMap::default(),
            has_time: interpreter.system.has_time(),
            has_late: interpreter.system.options.late > 0 && interpreter.system.has_time(),
            is_restricted: !interpreter.system.properties.filters.is_empty()
                || !interpreter.model.runtime.start_order.is_empty(),
            has_environment: interpreter.system.offers.iter().any(Option::is_some),
        }
    }

    /// The vector of the first state.
    pub fn initial(&self) -> Vec<u32> {
        self.components.ids(&self.interpreter.initial())
    }

    /// What is noticed along `edge`, apart from events, labels and lost signals.
    #[inline]
    pub fn log(&self, edge: &Edge) -> &Log {
        &self.memo.marks.logs[edge.mark as usize]
    }

    /// Whether the interpreter has run since this was last asked, which takes far longer than a look-up.
    #[inline]
    pub fn has_interpreted(&mut self) -> bool {
        std::mem::take(&mut self.memo.has_interpreted)
    }

    /// The interpreter's steps along the edges at these positions, from the first state.
    pub fn route(&mut self, positions: impl IntoIterator<Item = u32>) -> Vec<Step> {
        let (mut vector, mut successors) = (self.initial(), Successors::default());
        let step = |position: u32| {
            self.expand(&vector, &mut successors);
            self.take(&mut vector, &successors, successors.edges.get(position as usize)?)
        };
        positions.into_iter().map_while(step).collect()
    }

    /// Moves `vector` along one of its edges, and returns the interpreter's step for that.
    pub fn take(&self, vector: &mut [u32], successors: &Successors, edge: &Edge) -> Option<Step> {
        let source = self.components.state(vector);
        successors.apply(edge, vector);
        let target = Some(self.components.state(vector));
        let mut steps = self.interpreter.moves(&source).steps.into_iter();
        steps.find(|step| {
            step.id.actor == edge.actor && step.log.events == edge.events && step.target == target
        })
    }
}
