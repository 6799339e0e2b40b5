//! Partial-order reduction: from each state, only the steps of a stubborn set of units (Valmari 1990).
//!
//! A unit is a channel, or an instance with its port, its timers and the environment's inputs to it. Units meet
//! only at queues, so a set is stubborn if, while it stands still, the others
//!
//! - can write to no queue that it writes to, or whose next signal would change what it does,
//! - cannot overfill a queue from which it takes a signal, and
//! - can neither stop nor react otherwise because its signal came sooner.
//!
//! It must also have a key step: one that keeps the system busy, so that no time passes meanwhile, and that cannot
//! be repeated for ever, so that no other step is put off for ever.

use std::sync::{Arc, Mutex, PoisonError};

use if_ir::{Action, ExprKind, ProcessId};
use rustc_hash::FxHashMap;

use super::bounds::{SignalBounds, UNBOUNDED};
use super::is_created;
use super::pruner::AbstractUnit;
use super::visibility::Visibility;
use crate::successors::Units;
use crate::traffic::{Endpoint, Token, TokenId, Traffic};
use crate::{Interpreter, Tuning};

/// The most rules times units for which the bounds on signals are worth computing.
const MAX_EFFORT: usize = 1 << 24;

/// By token: at most how many signals for some queue it leads to.
type Weights = Arc<[u8]>;

/// What the model tells about its units.
pub(crate) struct PartialOrder<'a> {
    pub(super) interpreter: &'a Interpreter<'a>,
    pub(super) bounds: SignalBounds<'a>,
    pub(super) visibility: Visibility,
    /// The units that may stop, or do something else once a signal has joined the end of their port.
    sensitive: Units,
    /// Those that are the only unit of their endpoint.
    alone: Units,
    /// Whether there are so few of those that each subset can have its own bounds.
    has_few: bool,
    /// Those whose variables others read.
    pub(super) viewed: Units,
    /// The slots to which the environment sends, each with its [`Token::Input`].
    inputs: Vec<(usize, TokenId)>,
    weights: Mutex<FxHashMap<(Units, Endpoint), Weights>>,
}

impl<'a> PartialOrder<'a> {
    /// `None` where no step can be left out, or the system is too large to tell.
    pub fn new(interpreter: &'a Interpreter<'a>, tuning: &Tuning) -> Option<Self> {
        let (model, units) = (interpreter.model, interpreter.unit_count());
        let has_choice = (2..=Units::BITS as usize).contains(&units);
        if !super::is_plain(interpreter) || !model.invoked().is_empty() || !has_choice {
            return None;
        }
        let (visibility, traffic) = (Visibility::of(interpreter)?, Traffic::new(interpreter.system));
        let effort = traffic.rules.len() * units;
        if effort > MAX_EFFORT {
            return None;
        }
        let slots = |process| interpreter.slots(process).fold(0, |all: Units, slot| all | 1 << slot);
        let (mut sensitive, mut viewed, mut inputs) = (0, 0, Vec::new());
        for (id, process) in ProcessId::each(&model.processes) {
            let mut nodes = process.bodies.iter().flat_map(|body| &body.nodes);
            let may_stop = nodes.any(|node| matches!(node.action, Action::Stop));
            let has_priority = |state: &if_ir::State| state.inputs.iter().any(|it| it.priority);
            if may_stop || process.states().any(|it| !it.continuous.is_empty() || has_priority(it)) {
                sensitive |= slots(id);
            }
            if let Some(token) = traffic.id(Token::Input(id)) {
                inputs.extend(interpreter.slots(id).map(|slot| (slot, token)));
            }
        }
        for part in model.bodies().flat_map(|body| body.expressions()).flat_map(|(_, expr)| expr.walk()) {
            if let ExprKind::View(process, _) = part.kind {
                viewed |= slots(process);
            }
        }
        let is_alone = |it: &usize| {
            *it >= interpreter.slot_count() || interpreter.slots(interpreter.owner(*it)).len() == 1
        };
        let alone = (0..units).filter(is_alone).fold(0, |all: Units, unit| all | 1 << unit);
        let has_few = effort << alone.count_ones().min(MAX_EFFORT.ilog2()) <= tuning.subset_bounds_effort;
        let (bounds, weights) = (SignalBounds::new(model, traffic), Mutex::default());
        Some(Self { interpreter, bounds, visibility, sensitive, alone, has_few, viewed, inputs, weights })
    }

    /// Whether the system surely becomes quiet when it is left alone.
    pub fn comes_to_rest(&self) -> bool {
        let mut states = self.interpreter.model.processes.iter().flat_map(|process| process.states());
        self.bounds.is_acyclic && states.all(|state| state.continuous.is_empty())
    }

    fn endpoint(&self, unit: usize) -> Endpoint {
        match unit.checked_sub(self.interpreter.slot_count()) {
            Some(channel) => self.interpreter.model.processes.len() + channel,
            None => self.interpreter.owner(unit).index(),
        }
    }

    /// The weights for the queue of `target`, while the `frozen` units stand still. Each is alone at its endpoint.
    fn weights(&self, frozen: Units, target: usize) -> Weights {
        let (endpoints, target) = (members(frozen).map(|it| self.endpoint(it)), self.endpoint(target));
        let compute = || self.bounds.weights(&endpoints.collect::<Vec<_>>(), target).into();
        let mut known = self.weights.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry((frozen, target)).or_insert_with(compute).clone()
    }
}

/// The steps that are enough in some state.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    /// Whose they are.
    pub units: Units,
    /// About how many others there are.
    pub left_out: u32,
}

/// A state, as far as the choice depends on it.
pub(super) struct AbstractState<'a> {
    pub order: &'a PartialOrder<'a>,
    pub units: Vec<&'a AbstractUnit>,
    /// How many more signals the environment may send.
    pub burst_left: u32,
}

impl AbstractState<'_> {
    /// The smallest stubborn set that is found, unless it has all steps.
    pub fn choose(&self) -> Option<Choice> {
        let total: usize = (0..self.units.len()).map(|unit| self.size(unit)).sum();
        let (mut least, mut best) = (total, None);
        for (key, unit) in self.units.iter().enumerate() {
            if unit.steps.as_ref().is_some_and(|steps| steps.has_key)
                && let Some((size, set)) = self.close(key, least)
            {
                (least, best) = (size, Some(set));
            }
        }
        best.map(|units| Choice { units, left_out: (total - least) as u32 })
    }

    /// About how many steps a unit has.
    fn size(&self, unit: usize) -> usize {
        let steps = self.units[unit].steps.as_ref();
        steps.map_or(1, |steps| steps.moves + if self.burst_left > 0 { steps.inputs } else { 0 })
    }

    /// A stubborn set with `key` in it, and its size, if that is below `limit`.
    fn close(&self, key: usize, limit: usize) -> Option<(usize, Units)> {
        let (mut set, mut done, mut size): (Units, Units, _) = (1 << key, 0, self.size(key));
        while let Some(unit) = members(set & !done).next().filter(|_| size < limit) {
            for (queue, harmless) in self.dependencies(unit)? {
                // One at a time, since a unit that stands still also holds up those behind it.
                while size < limit {
                    let frozen = if self.order.has_few { set } else { 1 << key | 1 << unit };
                    let is_sensitive = harmless == 0 && (self.order.sensitive & !set) >> queue & 1 == 1;
                    let owner = is_sensitive.then_some(queue);
                    let Some(other) = owner.or_else(|| self.writer(set, frozen, queue, harmless)) else {
                        break;
                    };
                    (set, size) = (set | 1 << other, size + self.size(other));
                }
            }
            done |= 1 << unit;
        }
        (size < limit).then_some((size, set))
    }

    /// The queues that the steps of `unit` depend on, each with how many signals from others do no harm there.
    /// `None` if no set with it will do.
    fn dependencies(&self, unit: usize) -> Option<Vec<(usize, usize)>> {
        let (order, steps, mut dependencies) = (self.order, self.units[unit].steps.as_ref()?, Vec::new());
        if self.units[unit].is_dead {
            return (!is_created(order.interpreter, unit)).then_some(dependencies);
        }
        let is_open = steps.inputs > 0 && self.burst_left > 0;
        if steps.is_visible || is_open && steps.has_visible_input {
            return None;
        }
        let capacity = order.interpreter.system.options.queue as usize;
        let room = |it: usize| capacity.saturating_sub(self.units[it].waiting);
        let own_port = if is_open { &[(unit, 1)][..] } else { &[] };
        for &(target, count) in steps.targets.iter().chain(own_port) {
            if !self.units[target].is_dead && count <= room(target) {
                dependencies.push((target, 0));
            } else if !self.units[target].is_dead || is_created(order.interpreter, target) {
                return None;
            }
        }
        if !steps.is_stable {
            dependencies.push((unit, 0));
        } else if steps.takes {
            dependencies.push((unit, room(unit)));
        }
        Some(dependencies)
    }

    /// The nearest unit outside `set` from which signals for `target` may stem, unless those are at most
    /// `harmless` in all. The bounds count on the `frozen` ones to stand still.
    fn writer(&self, set: Units, frozen: Units, target: usize, harmless: usize) -> Option<usize> {
        let weights = self.order.weights(frozen & self.order.alone, target);
        let units = self.units.iter().enumerate();
        let held = units.flat_map(|(owner, unit)| unit.tokens.iter().map(move |token| (owner, *token, 1)));
        let inputs = self.order.inputs.iter().map(|&(slot, token)| (slot, token, self.burst_left));
        let (mut nearest, mut total) = ((u32::MAX, 0), 0_u64);
        for (owner, token, times) in held.chain(inputs) {
            let weight = weights[token as usize];
            if weight > 0 && times > 0 && set >> owner & 1 == 0 {
                nearest = nearest.min((self.order.bounds.ranks[token as usize], owner));
                let signals = u64::from(weight) * u64::from(times);
                total = if weight == UNBOUNDED { u64::MAX } else { total.saturating_add(signals) };
            }
        }
        let (_, owner) = nearest;
        (total > harmless as u64).then_some(owner)
    }
}

fn members(mut units: Units) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let unit = (units != 0).then(|| units.trailing_zeros())?;
        units &= units - 1;
        Some(unit as usize)
    })
}
