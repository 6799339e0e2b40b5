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

use if_ir::{Action, ChannelId, ExprKind, ProcessId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::forecast::{Forecast, UNBOUNDED};
use super::visibility::Visibility;
use crate::engine::{Engine, Prompt, Successors};
use crate::store::{Components, EMPTY, Letter};
use crate::traffic::{Station, Token, TokenId, Traffic};
use crate::{Interpreter, Position};

/// A set of units, a bit for each.
pub(crate) type Units = u128;

/// The most rules times units for which forecasts are made.
const MAX_EFFORT: usize = 1 << 24;

/// A thread's memo is emptied when it has this many entries.
const MAX_ENTRIES: usize = 1 << 19;

/// What the model tells about its units.
pub(crate) struct PartialOrder<'a> {
    interpreter: &'a Interpreter<'a>,
    forecast: Forecast<'a>,
    visibility: Visibility,
    /// Those who may stop, or do something else once a signal has joined the end of their port.
    sensitive: Units,
    /// Those who are the only unit of their station.
    alone: Units,
    /// Whether there are so few of those that each subset can have its own forecast.
    has_few: bool,
    /// Those whose variables others read.
    viewed: Units,
    /// The slots to which the environment sends, each with its [`Token::Input`].
    inputs: Vec<(usize, TokenId)>,
    weights: Mutex<FxHashMap<(Units, Station), Arc<[u8]>>>,
}

impl<'a> PartialOrder<'a> {
    /// `None` where no step can be left out, or the system is too large to tell.
    pub fn new(interpreter: &'a Interpreter<'a>) -> Option<Self> {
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
        let has_few = (traffic.rules.len() * units) << alone.count_ones().min(24) <= MAX_EFFORT;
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

    fn station(&self, unit: usize) -> Station {
        match unit.checked_sub(self.interpreter.slot_count()) {
            Some(channel) => self.interpreter.model.processes.len() + channel,
            None => self.interpreter.owner(unit).index(),
        }
    }

    /// The weights for the queue of `target`, while the `frozen` units stand still. Each is alone at its station.
    #[cold]
    fn weights(&self, frozen: Units, target: usize) -> Arc<[u8]> {
        let (stations, target): (Vec<_>, _) =
            (members(frozen).map(|it| self.station(it)).collect(), self.station(target));
        let mut known = self.weights.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .entry((frozen, target))
            .or_insert_with(|| self.forecast.weights(&stations, target).into())
            .clone()
    }

    /// Whether a slot without an instance may get one.
    fn may_be_filled(&self, slot: usize) -> bool {
        self.interpreter.system.sets[self.interpreter.owner(slot).index()].created
    }
}

/// What the reduction needs of the footprint of a unit.
struct Plan {
    is_firm: bool,
    takes: bool,
    is_offered: bool,
    has_key: bool,
    targets: SmallVec<[(usize, usize); 2]>,
}

/// Stands for a token that no rule knows, and which so leads to nothing.
const INERT: TokenId = TokenId::MAX;

/// One thread's means to choose stubborn sets.
pub(crate) struct Pruner<'a> {
    order: &'a PartialOrder<'a>,
    components: &'a Components,
    /// By unit and selection.
    plans: FxHashMap<[u32; 3], Option<Plan>>,
    /// By position in the vector and id.
    tokens: FxHashMap<[u32; 2], SmallVec<[TokenId; 4]>>,
    /// By frozen units and target.
    weights: FxHashMap<(Units, usize), Arc<[u8]>>,
    /// Of the present state: its tokens, each with its unit and how often it counts.
    present: Vec<(u32, TokenId, u32)>,
    /// Of the present state, by unit: how many edges it has.
    edges: Vec<usize>,
    /// Of the present state: the units with a step that a property can tell the order of.
    visible: Units,
    is_open: bool,
}

impl<'a> Pruner<'a> {
    pub fn new(order: &'a PartialOrder<'a>, components: &'a Components) -> Self {
        let units = order.interpreter.unit_count();
        Self {
            order,
            components,
            plans: FxHashMap::default(),
            tokens: FxHashMap::default(),
            weights: FxHashMap::default(),
            present: Vec::new(),
            edges: vec![0; units],
            visible: 0,
            is_open: false,
        }
    }

    /// The units whose steps are enough in `source`, if that is not all. It depends on no id.
    pub fn choose(&mut self, engine: &mut Engine, source: &[u32], successors: &Successors) -> Option<Units> {
        let interpreter = self.order.interpreter;
        if successors.is_quiet {
            return None;
        }
        self.edges.fill(0);
        let (mut active, mut eager): (Units, Units) = (0, 0);
        for edge in &successors.edges {
            let unit = interpreter.unit(edge.actor)?;
            self.edges[unit] += 1;
            active |= 1 << unit;
            eager |= Units::from(!edge.optional) << unit;
        }
        if active.count_ones() < 2 {
            return None;
        }
        if self.plans.len() + self.tokens.len() > MAX_ENTRIES {
            self.plans.clear();
            self.tokens.clear();
        }
        self.present.clear();
        self.visible = 0;
        self.is_open =
            interpreter.may_send(self.components.globals(source[self.components.of_globals()]).burst);
        self.mark_visible(engine, source, successors);
        let mut best = (successors.edges.len(), None);
        for unit in members(eager & !self.visible) {
            if self.edges[unit] < best.0 && self.plan(engine, source, unit).is_some_and(|plan| plan.has_key) {
                best = self.close(engine, source, unit, best.0).map_or(best, |(size, set)| (size, Some(set)));
            }
        }
        best.1
    }

    fn mark_visible(&mut self, engine: &mut Engine, source: &[u32], successors: &Successors) {
        let Visibility { events, own, related } = &self.order.visibility;
        if *events == 0 && *own == 0 && related.is_empty() {
            return;
        }
        for edge in &successors.edges {
            let Some(unit) = self.order.interpreter.unit(edge.actor) else { continue };
            let at = Components::of_instance(unit);
            let mut changes = successors.changes(edge).iter().filter(|_| self.components.is_instance(at));
            let is_seen = changes.rfind(|it| it.0 as usize == at).is_some_and(|&(_, new)| {
                let (before, after) = (engine.own_atoms(unit, source[at]), engine.own_atoms(unit, new));
                ((before.0 ^ after.0) | (before.1 ^ after.1)) & own != 0
                    || new != source[at] && related.contains(&unit)
            });
            if is_seen || edge.events & events != 0 {
                self.visible |= 1 << unit;
            }
        }
    }

    /// A stubborn set with `key` in it, and its number of edges, if that is below `limit`.
    fn close(
        &mut self,
        engine: &mut Engine,
        source: &[u32],
        key: usize,
        limit: usize,
    ) -> Option<(usize, Units)> {
        let (mut set, mut done, mut size): (Units, Units, _) = (1 << key, 0, self.edges[key]);
        while let Some(unit) = members(set & !done).next() {
            for (queue, harmless) in self.demands(engine, source, unit)? {
                // One at a time, since a unit that stands still also holds up those behind it.
                loop {
                    let frozen = if self.order.has_few { set } else { 1 << key | 1 << unit };
                    let is_sensitive = harmless == 0 && (self.order.sensitive & !set) >> queue & 1 == 1;
                    let owner = is_sensitive.then_some(queue);
                    let Some(other) = owner.or_else(|| self.writer(source, (set, frozen), queue, harmless))
                    else {
                        break;
                    };
                    (set, size) = (set | 1 << other, size + self.edges[other]);
                    if size >= limit || self.visible >> other & 1 == 1 {
                        return None;
                    }
                }
            }
            done |= 1 << unit;
        }
        Some((size, set))
    }

    /// The queues that the steps of `unit` depend on, each with how many signals from others do no harm there.
    /// `None` if no set with it will do.
    fn demands(
        &mut self,
        engine: &mut Engine,
        source: &[u32],
        unit: usize,
    ) -> Option<SmallVec<[(usize, usize); 4]>> {
        let (order, components, is_open) = (self.order, self.components, self.is_open);
        let is_dead =
            |it: usize| it < order.interpreter.slot_count() && source[Components::of_instance(it)] == EMPTY;
        let mut demands = SmallVec::new();
        if is_dead(unit) {
            return (!order.may_be_filled(unit)).then_some(demands);
        }
        let bound = order.interpreter.system.options.queue as usize;
        let room =
            |it: usize| bound.saturating_sub(components.letters(it, source[components.of_queue(it)]).len());
        let plan = self.plan(engine, source, unit)?;
        for (target, count) in
            plan.targets.iter().copied().chain((plan.is_offered && is_open).then_some((unit, 1)))
        {
            match is_dead(target) {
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
    fn writer(
        &mut self,
        source: &[u32],
        (set, frozen): (Units, Units),
        target: usize,
        harmless: usize,
    ) -> Option<usize> {
        if self.present.is_empty() {
            self.list_tokens(source);
        }
        let (order, frozen) = (self.order, frozen & self.order.alone);
        let weights = self.weights.entry((frozen, target)).or_insert_with(|| order.weights(frozen, target));
        let (mut nearest, mut total) = ((u32::MAX, 0), 0_u64);
        for &(owner, token, times) in &self.present {
            match weights.get(token as usize) {
                None | Some(0) => {}
                Some(_) if set >> owner & 1 == 1 => {}
                Some(&weight) => {
                    nearest = nearest.min((order.forecast.ranks[token as usize], owner));
                    let signals =
                        if weight == UNBOUNDED { u64::MAX } else { u64::from(weight) * u64::from(times) };
                    total = total.saturating_add(signals);
                }
            }
        }
        (total > harmless as u64).then_some(nearest.1 as usize)
    }

    fn list_tokens(&mut self, source: &[u32]) {
        let (order, components, interpreter) = (self.order, self.components, self.order.interpreter);
        for (at, &id) in source[..components.of_globals()].iter().enumerate().filter(|it| *it.1 != EMPTY) {
            let tokens =
                self.tokens.entry([at as u32, id]).or_insert_with(|| tokens(order, components, at, id));
            self.present.extend(tokens.iter().map(|token| (components.unit_at(at) as u32, *token, 1)));
        }
        if self.is_open {
            let burst = components.globals(source[components.of_globals()]).burst;
            let left =
                if interpreter.holds_back() { interpreter.system.options.burst - burst } else { u32::MAX };
            self.present.extend(order.inputs.iter().map(|&(slot, token)| (slot as u32, token, left)));
        }
    }

    #[inline]
    fn plan(&mut self, engine: &mut Engine, source: &[u32], unit: usize) -> Option<&Plan> {
        let (id, taken) = engine.selected(source, unit);
        let letter = taken.map(|(letter, _)| letter);
        let key = [unit as u32, id, letter.unwrap_or(Letter::MAX)];
        self.plans
            .entry(key)
            .or_insert_with(|| plan(self.order, self.components, engine, unit, (id, letter)))
            .as_ref()
    }
}

/// A key step lessens, in this order: the instances yet to start, the due timers, the ranks of the waiting signals.
#[cold]
fn plan(
    order: &PartialOrder,
    components: &Components,
    engine: &mut Engine,
    unit: usize,
    (id, letter): (u32, Option<Letter>),
) -> Option<Plan> {
    let footprint = engine.footprint(unit, (id, letter)).filter(|_| order.viewed >> unit & 1 == 0)?;
    let rank =
        |queue, letter| order.forecast.ranks.get(signal(order, components, queue, letter) as usize).copied();
    let is_key = |(prompt, sent): &(Prompt, Vec<(usize, Letter)>)| match (prompt, letter) {
        (Prompt::Timer, _) => true,
        (Prompt::Signal, Some(taken)) => {
            sent.iter().all(|&(queue, letter)| rank(queue, letter) < rank(unit, taken))
        }
        _ => components.instance(unit, id).is_some_and(|it| it.position == Position::Start),
    };
    Some(Plan {
        is_firm: footprint.is_firm,
        takes: letter.is_some(),
        is_offered: footprint.is_offered,
        has_key: footprint.eager.iter().any(is_key),
        targets: footprint.targets,
    })
}

/// The token of a signal that waits in the queue of `unit`.
fn signal(order: &PartialOrder, components: &Components, unit: usize, letter: Letter) -> TokenId {
    let message = components.message(letter);
    let token = match unit.checked_sub(order.interpreter.slot_count()) {
        Some(it) => {
            Token::InChannel(ChannelId::new(it), message.transit.unwrap_or_default().0, message.signal)
        }
        None => Token::InPort(order.interpreter.owner(unit), message.signal),
    };
    order.forecast.traffic.id(token).unwrap_or(INERT)
}

/// The tokens of the instance or queue with this id, at a position of the vector.
#[cold]
fn tokens(order: &PartialOrder, components: &Components, at: usize, id: u32) -> SmallVec<[TokenId; 4]> {
    let unit = components.unit_at(at);
    if !components.is_instance(at) {
        return components.letters(unit, id).iter().map(|it| signal(order, components, unit, *it)).collect();
    }
    let Some(instance) = components.instance(unit, id) else { return SmallVec::new() };
    let (process, body) = (order.interpreter.owner(unit), instance.body());
    let control = match instance.position {
        Position::Start => Token::start(order.interpreter.model, process),
        Position::Waiting(state) => Token::Waiting(process, body, state),
        Position::Paused(node) => Token::Running(process, body, node),
    };
    let due = instance.timers.iter().filter(|timer| timer.remaining == Some(0.into()));
    let tokens = due.map(|timer| Token::Due(process, timer.signal)).chain([control]);
    tokens.filter_map(|token| order.forecast.traffic.id(token)).collect()
}

fn members(mut units: Units) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let unit = (units != 0).then(|| units.trailing_zeros())?;
        units &= units - 1;
        Some(unit as usize)
    })
}
