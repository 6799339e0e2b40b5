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

use super::forecast::{Forecast, UNBOUNDED};
use super::pruner::Role;
use super::visibility::Visibility;
use crate::successors::Units;
use crate::traffic::{Endpoint, Token, TokenId, Traffic};
use crate::{Interpreter, Tuning};

/// The most rules times units for which forecasts are made.
const MAX_EFFORT: usize = 1 << 24;

/// By token: at most how many signals for some queue it leads to.
type Weights = Arc<[u8]>;

/// What the model tells about its units.
pub(crate) struct PartialOrder<'a> {
    pub(super) interpreter: &'a Interpreter<'a>,
    pub(super) forecast: Forecast<'a>,
    pub(super) visibility: Visibility,
    /// Those who may stop, or do something else once a signal has joined the end of their port.
    sensitive: Units,
    /// Those who are the only unit of their station.
    alone: Units,
    /// Whether there are so few of those that each subset can have its own forecast.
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
        if !super::is_plain(interpreter) || !model.invoked().is_empty() {
            return None;
        }
        let visibility =
            Visibility::of(interpreter).filter(|_| (2..=Units::BITS as usize).contains(&units))?;
        let traffic =
            Some(Traffic::new(interpreter.system)).filter(|it| it.rules.len() * units <= MAX_EFFORT)?;
        let slots = |process| interpreter.slots(process).fold(0, |all: Units, slot| all | 1 << slot);
        let (mut sensitive, mut viewed, mut inputs) = (0, 0, Vec::new());
        for (id, process) in ProcessId::each(&model.processes) {
            let mut nodes = process.bodies.iter().flat_map(|body| &body.nodes);
            let is_choosy =
                |it: &if_ir::State| !it.continuous.is_empty() || it.inputs.iter().any(|it| it.priority);
            if process.states().any(is_choosy) || nodes.any(|node| matches!(node.action, Action::Stop)) {
                sensitive |= slots(id);
            }
            for token in traffic.id(Token::Input(id)).into_iter() {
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
        let has_few =
            (traffic.rules.len() * units) << alone.count_ones().min(24) <= tuning.subset_forecast_effort;
        let forecast = Forecast::new(model, traffic);
        Some(Self {
            interpreter,
            forecast,
            visibility,
            sensitive,
            alone,
            has_few,
            viewed,
            inputs,
            weights: Mutex::default(),
        })
    }

    /// Whether the system surely becomes quiet when it is left alone.
    pub fn comes_to_rest(&self) -> bool {
        let mut states = self.interpreter.model.processes.iter().flat_map(|process| process.states());
        self.forecast.is_acyclic && states.all(|state| state.continuous.is_empty())
    }

    fn endpoint(&self, unit: usize) -> Endpoint {
        match unit.checked_sub(self.interpreter.slot_count()) {
            Some(channel) => self.interpreter.model.processes.len() + channel,
            None => self.interpreter.owner(unit).index(),
        }
    }

    /// The weights for the queue of `target`, while the `frozen` units stand still. Each is alone at its station.
    fn weights(&self, frozen: Units, target: usize) -> Weights {
        let (endpoints, target): (Vec<_>, _) =
            (members(frozen).map(|it| self.endpoint(it)).collect(), self.endpoint(target));
        let mut known = self.weights.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .entry((frozen, target))
            .or_insert_with(|| self.forecast.weights(&endpoints, target).into())
            .clone()
    }

    /// Whether a slot without an instance may get one.
    fn may_be_filled(&self, slot: usize) -> bool {
        self.interpreter.system.sets[self.interpreter.owner(slot).index()].created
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
    pub roles: Vec<&'a Role>,
    /// How many more signals the environment may send.
    pub burst_left: u32,
}

impl AbstractState<'_> {
    /// The smallest stubborn set that is found, unless it has all steps.
    pub fn choose(&self) -> Option<Choice> {
        let total: usize = (0..self.roles.len()).map(|unit| self.size(unit)).sum();
        let mut best = (total, None);
        for (unit, role) in self.roles.iter().enumerate() {
            if role.plan.as_ref().is_some_and(|plan| plan.has_key) {
                best = self.close(unit, best.0).map_or(best, |(size, set)| (size, Some(set)));
            }
        }
        best.1.map(|units| Choice { units, left_out: (total - best.0) as u32 })
    }

    /// About how many steps a unit has.
    fn size(&self, unit: usize) -> usize {
        let plan = self.roles[unit].plan.as_ref();
        plan.map_or(1, |plan| plan.moves + if self.burst_left > 0 { plan.inputs } else { 0 })
    }

    /// A stubborn set with `key` in it, and its size, if that is below `limit`.
    fn close(&self, key: usize, limit: usize) -> Option<(usize, Units)> {
        let (mut set, mut done, mut size): (Units, Units, _) = (1 << key, 0, self.size(key));
        while let Some(unit) = members(set & !done).next().filter(|_| size < limit) {
            for (queue, harmless) in self.demands(unit)? {
                // One at a time, since a unit that stands still also holds up those behind it.
                while size < limit {
                    let frozen = if self.order.has_few { set } else { 1 << key | 1 << unit };
                    let is_sensitive = harmless == 0 && (self.order.sensitive & !set) >> queue & 1 == 1;
                    let owner = is_sensitive.then_some(queue);
                    let Some(other) = owner.or_else(|| self.writer((set, frozen), queue, harmless)) else {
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
    fn demands(&self, unit: usize) -> Option<Vec<(usize, usize)>> {
        let (order, plan, mut demands) = (self.order, self.roles[unit].plan.as_ref()?, Vec::new());
        if self.roles[unit].is_dead {
            return (!order.may_be_filled(unit)).then_some(demands);
        }
        let is_open = plan.inputs > 0 && self.burst_left > 0;
        if plan.is_visible || is_open && plan.has_visible_input {
            return None;
        }
        let room = |it: usize| {
            (order.interpreter.system.options.queue as usize).saturating_sub(self.roles[it].waiting)
        };
        for (target, count) in plan.targets.iter().copied().chain(is_open.then_some((unit, 1))) {
            match self.roles[target].is_dead {
                true if order.may_be_filled(target) => return None,
                true => {}
                false if count > room(target) => return None,
                false => demands.push((target, 0)),
            }
        }
        match (plan.is_firm, plan.takes) {
            (false, _) => demands.push((unit, 0)),
            (true, true) => demands.push((unit, room(unit))),
            (true, false) => {}
        }
        Some(demands)
    }

    /// The nearest unit outside `set` from which signals for `target` may stem, unless those are at most
    /// `harmless` in all. The forecast counts on the `frozen` ones to stand still.
    fn writer(&self, (set, frozen): (Units, Units), target: usize, harmless: usize) -> Option<usize> {
        let weights = self.order.weights(frozen & self.order.alone, target);
        let held = self
            .roles
            .iter()
            .enumerate()
            .flat_map(|(unit, role)| role.tokens.iter().map(move |it| (unit, *it, 1)));
        let inputs = self.order.inputs.iter().map(|&(slot, token)| (slot, token, self.burst_left));
        let (mut nearest, mut total) = ((u32::MAX, 0), 0_u64);
        for (owner, token, times) in held.chain(inputs) {
            let weight = weights[token as usize];
            if weight > 0 && times > 0 && set >> owner & 1 == 0 {
                nearest = nearest.min((self.order.forecast.ranks[token as usize], owner));
                let signals =
                    if weight == UNBOUNDED { u64::MAX } else { u64::from(weight) * u64::from(times) };
                total = total.saturating_add(signals);
            }
        }
        (total > harmless as u64).then_some(nearest.1)
    }
}

fn members(mut units: Units) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let unit = (units != 0).then(|| units.trailing_zeros())?;
        units &= units - 1;
        Some(unit as usize)
    })
}
