//! The memo of the partial-order reduction. Few of a state's values bear on its stubborn set, so each unit is
//! abstracted from its data, and the choice is made once for each combination of abstract units.

use if_ir::ChannelId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::stubborn::{AbstractState, Choice, PartialOrder};
use crate::Position;
use crate::store::{Components, EMPTY, MessageId, Numbered};
use crate::successors::{Cause, Expander, Selection, UrgentStep};
use crate::traffic::{Token, TokenId};

/// A unit without its data.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct AbstractUnit {
    /// Whether it is a slot without an instance.
    pub is_dead: bool,
    /// `None` if its steps read more than its unit, or others read its variables, or it may stop now.
    pub steps: Option<AbstractSteps>,
    /// What it holds, ascending.
    pub tokens: SmallVec<[TokenId; 6]>,
    /// The length of its queue.
    pub waiting: usize,
}

/// What the present steps of a unit do. The fields without a comment are those of its footprint.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct AbstractSteps {
    pub is_stable: bool,
    pub moves: usize,
    pub inputs: usize,
    pub targets: SmallVec<[(usize, usize); 2]>,
    /// Whether they take a signal, and whether one of them is a key step.
    pub takes: bool,
    pub has_key: bool,
    /// Whether a property can tell when one of them is taken, or one of the environment's.
    pub is_visible: bool,
    pub has_visible_input: bool,
}

/// One thread's means to choose stubborn sets.
pub(crate) struct Pruner<'a> {
    order: &'a PartialOrder<'a>,
    memo: Memo,
    /// The key of the present state in [`Memo::choices`].
    key: Vec<u32>,
}

#[derive(Default)]
struct Memo {
    /// Abstract units with empty queues.
    without_queue: FxHashMap<Selection, AbstractUnit>,
    /// By unit, and its instance and queue: the number in `units`.
    numbers: Vec<FxHashMap<u64, u32>>,
    units: Numbered<AbstractUnit>,
    /// By the number of each unit, and what is left of the burst.
    choices: FxHashMap<Box<[u32]>, Option<Choice>>,
    entries: usize,
}

impl<'a> Pruner<'a> {
    pub fn new(order: &'a PartialOrder<'a>) -> Self {
        let units = order.interpreter.unit_count();
        let memo = Memo { numbers: vec![FxHashMap::default(); units], ..Memo::default() };
        Self { order, memo, key: vec![0; units + 1] }
    }

    /// The steps that are enough in `source`, if that is not all. It depends on no id.
    pub fn choose(&mut self, expander: &mut Expander, source: &[u32]) -> Option<Choice> {
        let (&Expander { interpreter, components, .. }, units) = (&*expander, self.memo.numbers.len());
        if self.memo.entries > components.tuning.memo_entries {
            *self = Self::new(self.order);
        }
        for unit in 0..units {
            let instance = components.instance_in(source, unit);
            let ids = u64::from(instance) << 32 | u64::from(source[components.of_queue(unit)]);
            let known = self.memo.numbers[unit].get(&ids).copied();
            self.key[unit] = known.unwrap_or_else(|| self.learn(expander, source, unit, ids));
        }
        self.key[units] = u32::MAX;
        if interpreter.sends_in_bursts() {
            let sent = components.globals(source[components.of_globals()]).burst.signals;
            self.key[units] = interpreter.system.options.burst.saturating_sub(sent);
        }
        self.memo.choices.get(&self.key[..]).copied().unwrap_or_else(|| {
            let all = self.key[..units].iter().map(|at| &self.memo.units[*at as usize]).collect();
            let state = AbstractState { order: self.order, units: all, burst_left: self.key[units] };
            self.memo.entries += 1;
            *self.memo.choices.entry(self.key[..].into()).or_insert(state.choose())
        })
    }

    #[cold]
    fn learn(&mut self, expander: &mut Expander, source: &[u32], unit: usize, ids: u64) -> u32 {
        let (Self { order, memo, .. }, components) = (self, expander.components);
        let (selection, _) = expander.selected(source, unit);
        let entry = memo.without_queue.entry(selection);
        let mut new = entry.or_insert_with(|| order.abstract_unit(expander, selection)).clone();
        let queue = components.queue(unit, source[components.of_queue(unit)]);
        new.tokens.extend(queue.iter().filter_map(|message| order.token(components, unit, *message)));
        new.tokens.sort_unstable();
        new.waiting = queue.len();
        let (number, _) = memo.units.insert_full(new);
        memo.entries += 1;
        *memo.numbers[unit].entry(ids).or_insert(number as u32)
    }
}

impl PartialOrder<'_> {
    /// A unit without what waits in its queue.
    fn abstract_unit(&self, expander: &mut Expander, selection: Selection) -> AbstractUnit {
        let Selection { unit, id, message: selected } = selection;
        let (Self { interpreter, visibility, bounds, .. }, components) = (self, expander.components);
        let instance = if id == EMPTY { None } else { components.instance(unit, id) };
        let mut tokens = SmallVec::new();
        if let Some(instance) = &instance {
            let (process, body) = (interpreter.owner(unit), instance.body());
            let control = match instance.position {
                Position::Start => Token::start(interpreter.model, process),
                Position::Waiting(state) => Token::Waiting(process, body, state),
                Position::Paused(node) => Token::Running(process, body, node),
            };
            let due = instance.timers.iter().filter(|timer| timer.remaining == Some(0.into()));
            let held = due.map(|timer| Token::Due(process, timer.signal)).chain([control]);
            tokens.extend(held.filter_map(|token| bounds.traffic.id(token)));
        }
        // A key step lessens, in this order: the instances yet to start, the due timers, the ranks of the waiting signals.
        let rank = |queue, id| self.token(components, queue, id).map(|it| bounds.ranks[it as usize]);
        let is_key = |UrgentStep { cause, sent }: &UrgentStep| match (cause, selected) {
            (Cause::Timer, _) => true,
            (Cause::Signal, Some(taken)) => sent.iter().all(|&(to, it)| rank(to, it) < rank(unit, taken)),
            _ => instance.as_ref().is_some_and(|it| it.position == Position::Start),
        };
        let footprint = expander.footprint(selection).filter(|_| self.viewed >> unit & 1 == 0);
        let is_seen = |&new: &u32| {
            let (before, after) = (expander.own_atoms(unit, id), expander.own_atoms(unit, new));
            let changed = (before.true_ones ^ after.true_ones) | (before.errors ^ after.errors);
            changed & visibility.own != 0 || new != id && visibility.related.contains(&unit)
        };
        let steps = footprint.map(|it| AbstractSteps {
            is_stable: it.is_stable,
            moves: it.moves,
            inputs: it.inputs,
            targets: it.targets,
            takes: selected.is_some(),
            has_key: it.urgent.iter().any(is_key),
            is_visible: it.events & visibility.events != 0 || it.instances.iter().any(is_seen),
            has_visible_input: it.input_events & visibility.events != 0,
        });
        AbstractUnit { is_dead: unit < interpreter.slot_count() && id == EMPTY, steps, tokens, waiting: 0 }
    }

    /// The token of a signal that waits in the queue of `unit`. One that no rule knows leads to nothing.
    fn token(&self, components: &Components, unit: usize, message: MessageId) -> Option<TokenId> {
        let message = components.message(message);
        let (route, _) = message.transit.unwrap_or_default();
        self.bounds.traffic.id(match unit.checked_sub(self.interpreter.slot_count()) {
            Some(channel) => Token::InChannel(ChannelId::new(channel), route, message.signal),
            None => Token::InPort(self.interpreter.owner(unit), message.signal),
        })
    }
}
