//! The common steps, taken directly on a packed word.
//!
//! Most steps take at most one signal, and send to live instances whose ports have room. For those, dense tables
//! in front of the memo give each successor in a few loads and no unpredictable branch. A state with any other
//! step, or with something to report, is left to [`Expander::expand`].

use super::columns::Columns;
use super::memo::{Address, Finish, Op, Slice};
use super::queues::FIFO;
use super::{Expander, Selection, Units, is_among};
use crate::Actor;
use crate::store::{Components, EMPTY, Field, Layout, MessageId, Packer, Tree, Update};

/// The most steps of one state. With two spare entries, their list has a size that is a power of two.
const MAX_ENABLED: usize = 126;

/// No layout uses the top bit of a word. It is set here, to stand for a receiver that is always there.
const ALWAYS: u64 = 1 << 63;

/// A unit whose instance and queue have fields of their own. That of a channel's instance has no bits.
#[derive(Clone, Copy)]
struct Single {
    unit: usize,
    instance: Field,
    port: Field,
}

/// Units that are folded into one field.
struct Group {
    field: Field,
    units: Vec<usize>,
    /// In [`Shortcuts::reactions`].
    column: u32,
}

/// What a column of steps is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mover {
    Single(usize, Option<MessageId>),
    Group(usize),
}

/// What a step does to one queue.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Edit {
    Nothing,
    Append(usize, MessageId),
    Withdraw(usize, MessageId),
}

/// The field that an edit changes, and the bits of the receiver, of which one must be set.
#[derive(Clone, Copy)]
struct Site {
    field: Field,
    alive: u64,
}

/// An edit, as a column of [`Shortcuts::edits`].
#[derive(Clone, Copy)]
struct Delivery {
    column: u32,
    /// One more than the position of the step's next delivery in [`Shortcuts::deliveries`], or 0.
    next: u32,
}

#[derive(Clone, Copy)]
struct Step {
    /// The bits in which its instance or group changes.
    flips: u64,
    /// -1 if a single unit takes the signal that was selected, else 0.
    takes: i16,
    unit: u16,
    code: u32,
    delivery: Delivery,
}

/// Some of [`Shortcuts::steps`].
#[derive(Clone, Copy, Default, PartialEq)]
struct Steps {
    first: u32,
    count: u16,
    flags: u16,
}

/// Set in every entry, to tell it from an empty cell.
const KNOWN: u16 = 1;
/// One of the steps keeps the system from being quiet.
const URGENT: u16 = 2;
/// Stands for steps that have no shortcut.
const GENERAL: Steps = Steps { first: 0, count: u16::MAX, flags: KNOWN };

/// Why a move has no shortcut.
enum Fallback {
    /// Its log is yet to be reported, or one of its ids does not fit the layout.
    ForNow,
    ForGood,
}

/// The flags of the steps that were added.
type Added = Result<u16, Fallback>;

/// One thread's tables for one layout.
pub(crate) struct Shortcuts<'a> {
    layout: Layout,
    packer: Packer<'a>,
    singles: Vec<Single>,
    groups: Vec<Group>,
    /// By unit.
    sites: Vec<Site>,
    globals: Field,
    /// A step that makes one of these atoms true must be looked at.
    events: u64,
    /// By single and instance: one more than the column of `selections`.
    disciplines: Columns<usize, (), u32>,
    /// By single and discipline, and port: one more than the column of `reactions`, and the port afterwards.
    selections: Columns<(usize, Option<u32>), (), [u32; 2]>,
    /// By mover, and its instance or group.
    reactions: Columns<Mover, (), Steps>,
    /// By edit, and its queue or group: one more than the id afterwards.
    edits: Columns<Edit, Site, u32>,
    steps: Vec<Step>,
    deliveries: Vec<Delivery>,
    /// The steps of the present state, each with the bits in which taking a signal changes the port.
    enabled: [(u32, u64); MAX_ENABLED + 2],
}

impl<'a> Shortcuts<'a> {
    /// `None` if the globals are folded, or the steps are not those of plain SDL.
    pub fn new(expander: &Expander, tree: &'a Tree, layout: &Layout, events: u64) -> Option<Self> {
        let (components, interpreter) = (expander.components, expander.interpreter);
        let cells = components.tuning.shortcut_cells;
        if !interpreter.has_plain_steps() || !layout.is_unfolded(components.of_globals()) {
            return None;
        }
        let mut shortcuts = Self {
            layout: layout.clone(),
            packer: Packer::new(tree),
            singles: Vec::new(),
            groups: Vec::new(),
            sites: Vec::new(),
            globals: layout.field(tree, components.of_globals()),
            events,
            disciplines: Columns::new(cells),
            selections: Columns::new(cells),
            reactions: Columns::new(cells),
            edits: Columns::new(cells),
            steps: Vec::new(),
            deliveries: Vec::new(),
            enabled: [(0, 0); MAX_ENABLED + 2],
        };
        for unit in 0..interpreter.unit_count() {
            let queue = components.of_queue(unit);
            let (field, is_single) = (layout.field(tree, queue), layout.is_unfolded(queue));
            let has_instance = is_single && unit < interpreter.slot_count();
            let instance =
                if has_instance { layout.field(tree, Components::of_instance(unit)) } else { Field::EMPTY };
            shortcuts.sites.push(Site { field, alive: if has_instance { instance.bits() } else { ALWAYS } });
            if is_single {
                shortcuts.disciplines.column(shortcuts.singles.len(), ());
                shortcuts.singles.push(Single { unit, instance, port: field });
            } else if let Some(group) = shortcuts.groups.iter_mut().find(|group| group.field == field) {
                group.units.push(unit);
            } else {
                let column = shortcuts.reactions.column(Mover::Group(shortcuts.groups.len()), ());
                shortcuts.groups.push(Group { field, units: vec![unit], column });
            }
        }
        Some(shortcuts)
    }

    /// Whether there are so many steps that few are used twice.
    pub fn is_overgrown(&self, most_steps: usize) -> bool {
        self.steps.len() > most_steps
    }

    /// Gives each successor of `word` by `only` some units to `emit`, with the code of its edge. After `None`,
    /// those so far are void, and the state needs [`Expander::expand`].
    #[inline(always)]
    pub fn expand(
        &mut self,
        expander: &mut Expander,
        word: u64,
        only: Option<Units>,
        mut emit: impl FnMut(u64, u32),
    ) -> Option<()> {
        let is_open = |id| expander.interpreter.may_send(expander.components.globals(id).burst);
        if expander.has_environment && is_open(self.globals.get(word)) {
            return None;
        }
        let (mut enabled, mut flags) = (0, 0);
        for at in 0..self.singles.len() {
            let single = self.singles[at];
            if !is_among(only, single.unit) {
                continue;
            }
            let (id, port) = (single.instance.get(word), single.port.get(word));
            let known = self.disciplines.get(at as u32, id);
            let column = known.unwrap_or_else(|| self.learn_discipline(expander, at, id)) - 1;
            let known = self.selections.get(column, port);
            let [column, rest] = known.or_else(|| self.learn_selection(expander, column, port))?;
            let steps = self.steps_of(expander, column - 1, id, word)?;
            enabled = self.enable(enabled, steps, single.port.place(port ^ rest))?;
            flags |= steps.flags;
        }
        for at in 0..self.groups.len() {
            if only.is_some() && !self.groups[at].units.iter().any(|unit| is_among(only, *unit)) {
                continue;
            }
            let Group { column, field, .. } = self.groups[at];
            let steps = self.steps_of(expander, column, field.get(word), word)?;
            enabled = self.enable(enabled, steps, 0)?;
            flags |= steps.flags;
        }
        // A dead end must be looked at, and in a quiet state time and the environment have steps.
        if enabled == 0 || (expander.has_time || expander.has_environment) && flags & URGENT == 0 {
            return None;
        }
        for nth in 0..enabled {
            let (step, taken) = self.enabled[nth];
            let Step { flips, takes, unit, code, mut delivery } = self.steps[step as usize];
            if !is_among(only, unit.into()) {
                continue;
            }
            let mut next = word ^ flips ^ (taken & i64::from(takes) as u64);
            loop {
                let Site { field, alive } = self.edits.header(delivery.column);
                if (word | ALWAYS) & alive == 0 {
                    return None;
                }
                let old = field.get(next);
                let known = self.edits.get(delivery.column, old);
                let new = known.or_else(|| self.learn_edit(expander, delivery.column, next))? - 1;
                next ^= field.place(old ^ new);
                let Some(more) = delivery.next.checked_sub(1) else { break };
                delivery = self.deliveries[more as usize];
            }
            emit(next, code);
        }
        Some(())
    }

    #[inline(always)]
    fn steps_of(&mut self, expander: &mut Expander, column: u32, id: u32, word: u64) -> Option<Steps> {
        self.reactions.get(column, id).or_else(|| self.learn_steps(expander, column, id, word))
    }

    /// Returns the new number of enabled steps.
    #[inline(always)]
    fn enable(&mut self, enabled: usize, steps: Steps, taken: u64) -> Option<usize> {
        let count = usize::from(steps.count);
        if enabled + count > MAX_ENABLED {
            return None;
        }
        // Two are written whatever the count, which is seldom higher and cannot be predicted.
        self.enabled[enabled] = (steps.first, taken);
        self.enabled[enabled + 1] = (steps.first + 1, taken);
        (2..count).for_each(|more| self.enabled[enabled + more] = (steps.first + more as u32, taken));
        Some(enabled + count)
    }

    #[cold]
    fn learn_discipline(&mut self, expander: &mut Expander, single: usize, id: u32) -> u32 {
        expander.memo.trim();
        let unit = self.singles[single].unit;
        let discipline = if id == EMPTY { Some(FIFO) } else { expander.memo.local(unit, id).discipline };
        let column = self.selections.column((single, discipline), ());
        self.disciplines.set(single as u32, id, column + 1)
    }

    #[cold]
    fn learn_selection(&mut self, expander: &Expander, column: u32, port: u32) -> Option<[u32; 2]> {
        let (at, discipline) = self.selections.key(column);
        let (single, all) = (self.singles[at], &expander.memo.disciplines);
        let taken =
            discipline.and_then(|it| expander.queues.plain.take(single.unit, port, &all[it as usize]));
        let rest = Some(taken.map_or(port, |it| it.rest)).filter(|rest| single.port.holds(*rest))?;
        let reactions = self.reactions.column(Mover::Single(at, taken.map(|it| it.message)), ());
        Some(self.selections.set(column, port, [reactions + 1, rest]))
    }

    #[cold]
    fn learn_edit(&mut self, expander: &Expander, column: u32, word: u64) -> Option<u32> {
        let (edit, field) = (self.edits.key(column), self.edits.header(column).field);
        let is_in_group = |unit| self.groups.iter().any(|it| it.field == field && it.units.contains(&unit));
        let new = if edit.unit().is_some_and(is_in_group) {
            let mut changes = Vec::new();
            edit.change(expander, self.packer.unpack(&self.layout, word), &mut changes)?;
            field.get(self.packer.pack(&self.layout, word, &changes)?)
        } else {
            edit.apply(expander, field.get(word)).filter(|new| field.holds(*new))?
        };
        Some(self.edits.set(column, field.get(word), new + 1))
    }

    #[cold]
    fn learn_steps(&mut self, expander: &mut Expander, column: u32, id: u32, word: u64) -> Option<Steps> {
        expander.memo.trim();
        let first = self.steps.len();
        let flags = match self.reactions.key(column) {
            Mover::Single(at, message) => {
                let Single { unit, instance, .. } = self.singles[at];
                self.add_single(expander, instance, Selection { unit, id, message })
            }
            Mover::Group(at) => self.add_group(expander, at, word),
        };
        if flags.is_err() {
            self.steps.truncate(first);
        }
        let count = (self.steps.len() - first).min(MAX_ENABLED + 1) as u16;
        let steps = match flags {
            Ok(flags) => Steps { first: first as u32, count, flags },
            Err(Fallback::ForGood) => GENERAL,
            Err(Fallback::ForNow) => return None,
        };
        Some(self.reactions.set(column, id, steps))
    }

    /// Adds the steps of a single unit, whose `instance` has this field.
    fn add_single(&mut self, expander: &mut Expander, instance: Field, selection: Selection) -> Added {
        let Selection { unit, id, .. } = selection;
        let (variants, flags) = expander.variants(selection, self.events)?;
        for (variant, code) in variants.into_iter().zip(codes(expander, unit)) {
            if !instance.holds(variant.instance) {
                return Err(Fallback::ForNow);
            }
            let (flips, takes) = (instance.place(id ^ variant.instance), -i16::from(variant.takes));
            let delivery = self.chain(&variant.edits);
            self.steps.push(Step { flips, takes, unit: unit as u16, code, delivery });
        }
        Ok(flags)
    }

    /// Adds the steps of a group in `word`. Edits within the group become part of the flips.
    fn add_group(&mut self, expander: &mut Expander, group: usize, word: u64) -> Added {
        let (units, mut all_flags) = (self.groups[group].units.clone(), KNOWN);
        let vector = self.packer.unpack(&self.layout, word).to_vec();
        for &unit in &units {
            let (selection, rest) = expander.selected(&vector, unit);
            let (variants, flags) = expander.variants(selection, self.events)?;
            all_flags |= flags;
            for (variant, code) in variants.into_iter().zip(codes(expander, unit)) {
                let (mut changes, mut outer) = (Vec::new(), Vec::new());
                if selection.id != EMPTY {
                    changes.push(Update::new(Components::of_instance(unit), variant.instance));
                }
                if variant.takes && selection.message.is_some() {
                    changes.push(Update::new(expander.components.of_queue(unit), rest));
                }
                for edit in variant.edits {
                    if edit.unit().is_some_and(|it| units.contains(&it)) {
                        edit.change(expander, &vector, &mut changes).ok_or(Fallback::ForGood)?;
                    } else {
                        outer.push(edit);
                    }
                }
                let flips = word ^ self.packer.pack(&self.layout, word, &changes).ok_or(Fallback::ForNow)?;
                let delivery = self.chain(&outer);
                self.steps.push(Step { flips, takes: 0, unit: unit as u16, code, delivery });
            }
        }
        Ok(all_flags)
    }

    /// The first of the deliveries that make `edits`.
    fn chain(&mut self, edits: &[Edit]) -> Delivery {
        let nowhere = Site { field: Field::EMPTY, alive: ALWAYS };
        let (first, others) = edits.split_first().unwrap_or((&Edit::Nothing, &[]));
        let mut column = |it: Edit| self.edits.column(it, it.unit().map_or(nowhere, |unit| self.sites[unit]));
        let end = self.deliveries.len() + others.len();
        let link = |next: usize| if next == end { 0 } else { next as u32 + 1 };
        let delivery = Delivery { column: column(*first), next: link(self.deliveries.len()) };
        for edit in others {
            self.deliveries.push(Delivery { column: column(*edit), next: link(self.deliveries.len() + 1) });
        }
        delivery
    }
}

/// A move with one choice of receivers.
struct Variant {
    instance: u32,
    takes: bool,
    edits: Vec<Edit>,
}

impl Expander<'_> {
    /// The variants of a unit's moves, in the order of its edges, and their flags. None may have one of the `events`.
    fn variants(&mut self, selection: Selection, events: u64) -> Result<(Vec<Variant>, u16), Fallback> {
        let (slices, mut variants, mut flags) = (self.memo.moves_of(selection), Vec::new(), KNOWN);
        if slices.contains(&Slice::INTERPRETED) {
            return Err(Fallback::ForGood);
        }
        for (at, slice) in slices.into_iter().enumerate() {
            for it in &self.memo.moves[slice.range()] {
                if it.end != Finish::Rests || it.events & events != 0 {
                    return Err(Fallback::ForGood);
                } else if self.memo.logs.unreported[it.log as usize] {
                    return Err(Fallback::ForNow);
                }
                let each = self.edits(it.effects).ok_or(Fallback::ForGood)?.into_iter();
                variants.extend(each.map(|edits| Variant { instance: it.instance, takes: at == 0, edits }));
                match it.actor {
                    Actor::Timer(..) if !self.interpreter.counts_time() => {}
                    Actor::Spontaneous(_) => {}
                    _ => flags |= URGENT,
                }
            }
        }
        if variants.len() > MAX_ENABLED { Err(Fallback::ForGood) } else { Ok((variants, flags)) }
    }

    /// The edits of a move for each choice of receivers, unless there are none or too many.
    fn edits(&self, effects: Slice) -> Option<Vec<Vec<Edit>>> {
        let append = |to: &Address| to.queue.map(|queue| Edit::Append(queue as usize, to.message));
        let mut lists = vec![Vec::new()];
        for op in &self.memo.ops[effects.range()] {
            let choices: Vec<Option<Edit>> = match *op {
                Op::Withdraw(slot, timer) => vec![Some(Edit::Withdraw(slot, timer))],
                Op::Put(..) => return None,
                Op::Send(addresses, _) => self.memo.addresses[addresses.range()].iter().map(append).collect(),
            };
            lists = lists
                .iter()
                .flat_map(|list| choices.iter().map(|it| [list, it.as_slice()].concat()))
                .collect();
            if !(1..=MAX_ENABLED).contains(&lists.len()) {
                return None;
            }
        }
        Some(lists)
    }
}

/// The codes of the edges of a unit, as [`Successors::codes`](super::Successors::codes) has them.
fn codes(expander: &Expander, unit: usize) -> impl Iterator<Item = u32> + use<> {
    (unit as u32..).step_by(expander.interpreter.unit_count() + 1)
}

impl Edit {
    fn unit(self) -> Option<usize> {
        match self {
            Self::Nothing => None,
            Self::Append(unit, _) | Self::Withdraw(unit, _) => Some(unit),
        }
    }

    /// The id of the queue afterwards, unless it is full.
    fn apply(self, expander: &Expander, old: u32) -> Option<u32> {
        match self {
            Self::Nothing => Some(old),
            Self::Append(unit, message) => expander.queues.plain.append(unit, old, message),
            Self::Withdraw(unit, timer) => Some(expander.queues.plain.withdraw(unit, old, timer)),
        }
    }

    /// Adds itself to the `changes` of `vector`, unless the receiver is dead or its queue is full.
    fn change(self, expander: &Expander, vector: &[u32], changes: &mut Vec<Update>) -> Option<()> {
        let slots = expander.interpreter.slot_count();
        let is_alive = |&unit: &usize| unit >= slots || vector[Components::of_instance(unit)] != EMPTY;
        let at = expander.components.of_queue(self.unit().filter(is_alive)?);
        changes.push(Update::new(at, self.apply(expander, Update::id_after(vector, changes, at))?));
        Some(())
    }
}
