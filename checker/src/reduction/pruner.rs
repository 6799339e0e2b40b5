//! The memo of the partial-order reduction. Few of a state's values bear on its stubborn set, so each unit is
//! reduced to its role, and the choice is made once for each cast of roles.

use if_ir::ChannelId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::stubborn::{AbstractState, Choice, PartialOrder};
use crate::Position;
use crate::store::{Components, EMPTY, MessageId};
use crate::successors::{Cause, Expander};
use crate::traffic::{Token, TokenId};

/// A unit without its data.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Role {
    /// Whether it is a slot without an instance.
    pub is_dead: bool,
    /// `None` if its steps read more than its unit, or others read its variables, or it may stop now.
    pub plan: Option<Plan>,
    /// What it holds, ascending.
    pub tokens: SmallVec<[TokenId; 6]>,
    /// The length of its queue.
    pub waiting: usize,
}

/// What the present steps of a unit do.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Plan {
    pub is_firm: bool,
    pub takes: bool,
    pub has_key: bool,
    /// Whether a property can tell when one of them is taken, or one of the environment's.
    pub is_visible: bool,
    pub has_visible_input: bool,
    pub moves: usize,
    pub inputs: usize,
    pub targets: SmallVec<[(usize, usize); 2]>,
}

/// One thread's means to choose stubborn sets.
pub(crate) struct Pruner<'a> {
    order: &'a PartialOrder<'a>,
    components: &'a Components,
    /// By unit, instance and selected signal: the role with an empty queue.
    bare: FxHashMap<[u32; 3], Role>,
    /// By unit, and its instance and queue: the position in `roles`.
    known: Vec<FxHashMap<u64, u32>>,
    roles: Vec<Role>,
    positions: FxHashMap<Role, u32>,
    /// By the role of each unit, and what is left of the burst.
    choices: FxHashMap<Box<[u32]>, Option<Choice>>,
    cast: Vec<u32>,
    entries: usize,
}

impl<'a> Pruner<'a> {
    pub fn new(order: &'a PartialOrder<'a>, components: &'a Components) -> Self {
        let units = order.interpreter.unit_count();
        Self {
            order,
            components,
            bare: FxHashMap::default(),
            known: vec![FxHashMap::default(); units],
            roles: Vec::new(),
            positions: FxHashMap::default(),
            choices: FxHashMap::default(),
            cast: vec![0; units + 1],
            entries: 0,
        }
    }

    /// The steps that are enough in `source`, if that is not all. It depends on no id.
    pub fn choose(&mut self, expander: &mut Expander, source: &[u32]) -> Option<Choice> {
        let (interpreter, components, units) = (self.order.interpreter, self.components, self.known.len());
        if self.entries > components.tuning.memo_entries {
            *self = Self::new(self.order, components);
        }
        for unit in 0..units {
            let instance =
                if unit < interpreter.slot_count() { source[Components::of_instance(unit)] } else { EMPTY };
            let key = u64::from(instance) << 32 | u64::from(source[components.of_queue(unit)]);
            self.cast[unit] = self.known[unit]
                .get(&key)
                .copied()
                .unwrap_or_else(|| self.learn(expander, source, unit, key));
        }
        self.cast[units] = match interpreter.holds_back() {
            true => interpreter
                .system
                .options
                .burst
                .saturating_sub(components.globals(source[components.of_globals()]).burst.signals),
            false => u32::MAX,
        };
        self.choices.get(&self.cast[..]).copied().unwrap_or_else(|| {
            let roles = self.cast[..units].iter().map(|at| &self.roles[*at as usize]).collect();
            let choice = AbstractState { order: self.order, roles, burst_left: self.cast[units] }.choose();
            self.entries += 1;
            *self.choices.entry(self.cast[..].into()).or_insert(choice)
        })
    }

    #[cold]
    fn learn(&mut self, expander: &mut Expander, source: &[u32], unit: usize, key: u64) -> u32 {
        let (order, components) = (self.order, self.components);
        let (id, taken) = expander.selected(source, unit);
        let letter = taken.map(|(letter, _)| letter);
        let bare = self.bare.entry([unit as u32, id, letter.unwrap_or(MessageId::MAX)]);
        let mut role = bare.or_insert_with(|| role(order, components, expander, unit, (id, letter))).clone();
        let letters = components.letters(unit, source[components.of_queue(unit)]);
        role.tokens.extend(letters.iter().filter_map(|letter| signal(order, components, unit, *letter)));
        role.tokens.sort_unstable();
        role.waiting = letters.len();
        let position = *self.positions.entry(role).or_insert_with_key(|role| {
            self.roles.push(role.clone());
            self.roles.len() as u32 - 1
        });
        self.entries += 1;
        *self.known[unit].entry(key).or_insert(position)
    }
}

/// The role of a unit whose instance has selected `letter`, without what waits in its queue.
fn role(
    order: &PartialOrder,
    components: &Components,
    expander: &mut Expander,
    unit: usize,
    (id, letter): (u32, Option<MessageId>),
) -> Role {
    let (interpreter, visibility) = (order.interpreter, &order.visibility);
    let instance = (id != EMPTY).then(|| components.instance(unit, id)).flatten();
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
        tokens.extend(held.filter_map(|token| order.forecast.traffic.id(token)));
    }
    // A key step lessens, in this order: the instances yet to start, the due timers, the ranks of the waiting signals.
    let rank =
        |queue, letter| signal(order, components, queue, letter).map(|it| order.forecast.ranks[it as usize]);
    let is_key = |(cause, sent): &(Cause, Vec<(usize, MessageId)>)| match (cause, letter) {
        (Cause::Timer, _) => true,
        (Cause::Signal, Some(taken)) => sent.iter().all(|&(queue, it)| rank(queue, it) < rank(unit, taken)),
        _ => instance.as_ref().is_some_and(|it| it.position == Position::Start),
    };
    let footprint = expander.footprint(unit, (id, letter)).filter(|_| order.viewed >> unit & 1 == 0);
    let plan = footprint.map(|footprint| {
        let is_seen = |&new: &u32| {
            let (before, after) = (expander.own_atoms(unit, id), expander.own_atoms(unit, new));
            ((before.0 ^ after.0) | (before.1 ^ after.1)) & visibility.own != 0
                || new != id && visibility.related.contains(&unit)
        };
        Plan {
            is_firm: footprint.is_firm,
            takes: letter.is_some(),
            has_key: footprint.eager.iter().any(is_key),
            is_visible: footprint.events & visibility.events != 0 || footprint.instances.iter().any(is_seen),
            has_visible_input: footprint.input_events & visibility.events != 0,
            moves: footprint.moves,
            inputs: footprint.inputs,
            targets: footprint.targets,
        }
    });
    Role { is_dead: unit < interpreter.slot_count() && id == EMPTY, plan, tokens, waiting: 0 }
}

/// The token of a signal that waits in the queue of `unit`. One that no rule knows leads to nothing.
fn signal(order: &PartialOrder, components: &Components, unit: usize, letter: MessageId) -> Option<TokenId> {
    let message = components.message(letter);
    let token = match unit.checked_sub(order.interpreter.slot_count()) {
        Some(it) => {
            Token::InChannel(ChannelId::new(it), message.transit.unwrap_or_default().0, message.signal)
        }
        None => Token::InPort(order.interpreter.owner(unit), message.signal),
    };
    order.forecast.traffic.id(token)
}
