//! The common steps, taken directly on a packed word.
//!
//! Most steps take at most one signal, and send to live instances whose ports have room. For those, dense tables
//! in front of the memo give each successor in a few loads and no unpredictable branch. A state with any other
//! step, or with something to report, is left to [`Expander::expand`].

use std::ops::Range;

use super::columns::Columns;
use super::memo::{Finish, Move, Op, Span};
use super::queues::FIFO;
use super::{Expander, Units, is_among};
use crate::Actor;
use crate::store::{Components, EMPTY, Field, Layout, MessageId, Packer, Tree};

/// The most steps of one state.
const MAX_JOBS: usize = 126;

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

/// An edit of one queue.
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
    /// [`KNOWN`], and perhaps [`EAGER`].
    flags: u16,
}

const KNOWN: u16 = 1;
const EAGER: u16 = 2;
/// Stands for steps that have no shortcut.
const GENERAL: Steps = Steps { first: 0, count: u16::MAX, flags: KNOWN };

/// Why a move has no shortcut.
enum Fallback {
    /// It has news to report, which the general way does.
    ForNow,
    ForGood,
}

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
    jobs: [(u32, u64); MAX_JOBS + 2],
}

impl<'a> Shortcuts<'a> {
    /// `None` if the globals are folded, or the steps are not those of plain SDL.
    pub fn new(expander: &Expander, tree: &'a Tree, layout: &Layout, events: u64) -> Option<Self> {
        let (components, interpreter) = (expander.components, expander.interpreter);
        if !interpreter.has_plain_steps() {
            return None;
        }
        let mut shortcuts = Self {
            layout: layout.clone(),
            packer: Packer::new(tree),
            singles: Vec::new(),
            groups: Vec::new(),
            sites: Vec::new(),
            globals: Some(layout.field(tree, components.of_globals())).filter(|it| it.1)?.0,
            events,
            disciplines: Columns::new(components.tuning.shortcut_cells),
            selections: Columns::new(components.tuning.shortcut_cells),
            reactions: Columns::new(components.tuning.shortcut_cells),
            edits: Columns::new(components.tuning.shortcut_cells),
            steps: Vec::new(),
            deliveries: Vec::new(),
            jobs: [(0, 0); MAX_JOBS + 2],
        };
        for unit in 0..interpreter.unit_count() {
            let (field, is_single) = layout.field(tree, components.of_queue(unit));
            let has_instance = is_single && unit < interpreter.slot_count();
            let instance =
                if has_instance { layout.field(tree, Components::of_instance(unit)).0 } else { Field::EMPTY };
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
        (word, only): (u64, Option<Units>),
        mut emit: impl FnMut(u64, u32),
    ) -> Option<()> {
        let is_open = |id| expander.interpreter.may_send(expander.components.globals(id).burst);
        if expander.has_environment && is_open(self.globals.get(word)) {
            return None;
        }
        let (mut jobs, mut flags) = (0, 0);
        for at in 0..self.singles.len() {
            let single = self.singles[at];
            if !is_among(only, single.unit) {
                continue;
            }
            let (id, port) = (single.instance.get(word), single.port.get(word));
            let column = self
                .disciplines
                .get(at as u32, id)
                .unwrap_or_else(|| self.learn_discipline(expander, at, id))
                - 1;
            let [column, rest] =
                self.selections.get(column, port).or_else(|| self.learn_selection(expander, column, port))?;
            let steps = self
                .reactions
                .get(column - 1, id)
                .or_else(|| self.learn_steps(expander, column - 1, id, word))?;
            jobs = self.add_jobs(jobs, steps, single.port.place(port ^ rest))?;
            flags |= steps.flags;
        }
        for at in 0..self.groups.len() {
            if only.is_some() && !self.groups[at].units.iter().any(|unit| is_among(only, *unit)) {
                continue;
            }
            let (column, id) = (self.groups[at].column, self.groups[at].field.get(word));
            let steps =
                self.reactions.get(column, id).or_else(|| self.learn_steps(expander, column, id, word))?;
            jobs = self.add_jobs(jobs, steps, 0)?;
            flags |= steps.flags;
        }
        if jobs == 0 || (expander.has_time || expander.has_environment) && flags & EAGER == 0 {
            return None;
        }
        for job in 0..jobs {
            let (step, taken) = self.jobs[job];
            let Step { flips, takes, unit, code, mut delivery } = self.steps[step as usize];
            if !is_among(only, unit.into()) {
                continue;
            }
            let mut next = word ^ flips ^ (taken & i64::from(takes) as u64);
            loop {
                let Site { field, alive } = self.edits.note(delivery.column);
                if (word | ALWAYS) & alive == 0 {
                    return None;
                }
                let old = field.get(next);
                let new = self
                    .edits
                    .get(delivery.column, old)
                    .or_else(|| self.learn_edit(expander, delivery.column, next))?
                    - 1;
                next ^= field.place(old ^ new);
                let Some(more) = delivery.next.checked_sub(1) else { break };
                delivery = self.deliveries[more as usize];
            }
            emit(next, code);
        }
        Some(())
    }

    /// Returns the new number of jobs.
    #[inline(always)]
    fn add_jobs(&mut self, jobs: usize, steps: Steps, taken: u64) -> Option<usize> {
        let count = usize::from(steps.count);
        if jobs + count > MAX_JOBS {
            return None;
        }
        // Two are written whatever the count, which is seldom higher and cannot be predicted.
        self.jobs[jobs] = (steps.first, taken);
        self.jobs[jobs + 1] = (steps.first + 1, taken);
        (2..count).for_each(|more| self.jobs[jobs + more] = (steps.first + more as u32, taken));
        Some(jobs + count)
    }

    #[cold]
    fn learn_discipline(&mut self, expander: &mut Expander, single: usize, id: u32) -> u32 {
        expander.memo.trim();
        let discipline = match id {
            EMPTY => Some(FIFO),
            _ => {
                let known = expander.memo.local(self.singles[single].unit, id);
                expander.memo.locals[known].discipline
            }
        };
        let column = self.selections.column((single, discipline), ());
        self.disciplines.set(single as u32, id, column + 1)
    }

    #[cold]
    fn learn_selection(&mut self, expander: &Expander, column: u32, port: u32) -> Option<[u32; 2]> {
        let (at, discipline) = self.selections.key(column);
        let (single, discipline) =
            (self.singles[at], discipline.map(|it| &expander.memo.disciplines[it as usize]));
        let taken =
            discipline.and_then(|discipline| expander.queues.plain.take(single.unit, port, discipline));
        let rest = Some(taken.map_or(port, |(_, rest)| rest)).filter(|rest| single.port.holds(*rest))?;
        let reactions = self.reactions.column(Mover::Single(at, taken.map(|(letter, _)| letter)), ());
        Some(self.selections.set(column, port, [reactions + 1, rest]))
    }

    #[cold]
    fn learn_edit(&mut self, expander: &Expander, column: u32, word: u64) -> Option<u32> {
        let (edit, field) = (self.edits.key(column), self.edits.note(column).field);
        let new = match edit.unit() {
            Some(unit)
                if self.groups.iter().any(|group| group.field == field && group.units.contains(&unit)) =>
            {
                let mut changes = Vec::new();
                edit.change(expander, self.packer.unpack(&self.layout, word), &mut changes)?;
                field.get(self.packer.pack(&self.layout, word, &changes)?)
            }
            _ => edit.apply(expander, field.get(word)).filter(|new| field.holds(*new))?,
        };
        Some(self.edits.set(column, field.get(word), new + 1))
    }

    #[cold]
    fn learn_steps(&mut self, expander: &mut Expander, column: u32, id: u32, word: u64) -> Option<Steps> {
        expander.memo.trim();
        let first = self.steps.len();
        let flags = match self.reactions.key(column) {
            Mover::Single(at, letter) => self.add_single(expander, self.singles[at], (id, letter)),
            Mover::Group(at) => self.add_group(expander, at, word),
        };
        let steps = match flags {
            Ok(flags) => Steps {
                first: first as u32,
                count: (self.steps.len() - first).min(MAX_JOBS + 1) as u16,
                flags,
            },
            Err(fallback) => {
                self.steps.truncate(first);
                matches!(fallback, Fallback::ForGood).then_some(GENERAL)?
            }
        };
        Some(self.reactions.set(column, id, steps))
    }

    fn add_single(
        &mut self,
        expander: &mut Expander,
        single: Single,
        (id, letter): (u32, Option<MessageId>),
    ) -> Result<u16, Fallback> {
        let (variants, flags) = self.variants(expander, single.unit, (id, letter))?;
        for (variant, code) in variants.into_iter().zip(codes(expander, single.unit)) {
            single.instance.holds(variant.instance).then_some(()).ok_or(Fallback::ForNow)?;
            let (flips, delivery) =
                (single.instance.place(id ^ variant.instance), self.chain(&variant.edits));
            self.steps.push(Step {
                flips,
                takes: -i16::from(variant.takes),
                unit: single.unit as u16,
                code,
                delivery,
            });
        }
        Ok(flags)
    }

    fn add_group(&mut self, expander: &mut Expander, group: usize, word: u64) -> Result<u16, Fallback> {
        let (units, mut all_flags) = (self.groups[group].units.clone(), KNOWN);
        let vector = self.packer.unpack(&self.layout, word).to_vec();
        for &unit in &units {
            let (id, taken) = expander.selected(&vector, unit);
            let (variants, flags) = self.variants(expander, unit, (id, taken.map(|(letter, _)| letter)))?;
            all_flags |= flags;
            for (variant, code) in variants.into_iter().zip(codes(expander, unit)) {
                let mut changes = Vec::from_iter(
                    (id != EMPTY).then_some((Components::of_instance(unit) as u32, variant.instance)),
                );
                let rest = taken
                    .filter(|_| variant.takes)
                    .map(|(_, rest)| (expander.components.of_queue(unit) as u32, rest));
                changes.extend(rest);
                let (inner, outer): (Vec<Edit>, Vec<_>) =
                    variant.edits.iter().partition(|edit| edit.unit().is_some_and(|it| units.contains(&it)));
                inner
                    .iter()
                    .try_for_each(|edit| edit.change(expander, &vector, &mut changes))
                    .ok_or(Fallback::ForGood)?;
                let flips = word ^ self.packer.pack(&self.layout, word, &changes).ok_or(Fallback::ForNow)?;
                let delivery = self.chain(&outer);
                self.steps.push(Step { flips, takes: 0, unit: unit as u16, code, delivery });
            }
        }
        Ok(all_flags)
    }

    /// The moves of a unit with each choice of receivers, in the order of its edges, and their flags.
    fn variants(
        &self,
        expander: &mut Expander,
        unit: usize,
        (id, letter): (u32, Option<MessageId>),
    ) -> Result<(Vec<Variant>, u16), Fallback> {
        let (spans, mut variants, mut flags) = (expander.memo.moves_of(unit, id, letter), Vec::new(), KNOWN);
        if spans.contains(&Span::INTERPRETED) {
            return Err(Fallback::ForGood);
        }
        for (at, span) in spans.into_iter().enumerate() {
            for it in &expander.memo.moves[span.range()] {
                if it.end != Finish::Rests || it.events & self.events != 0 {
                    return Err(Fallback::ForGood);
                } else if expander.memo.marks.unreported[it.mark as usize] {
                    return Err(Fallback::ForNow);
                }
                let each = edits(expander, it).ok_or(Fallback::ForGood)?.into_iter();
                variants.extend(each.map(|edits| Variant { instance: it.instance, takes: at == 0, edits }));
                let is_optional = match it.actor {
                    Actor::Timer(..) => !expander.interpreter.counts_time(),
                    actor => matches!(actor, Actor::Spontaneous(_)),
                };
                flags |= if is_optional { 0 } else { EAGER };
            }
        }
        if variants.len() > MAX_JOBS { Err(Fallback::ForGood) } else { Ok((variants, flags)) }
    }

    /// The first of the deliveries that make `edits`.
    fn chain(&mut self, edits: &[Edit]) -> Delivery {
        let mut column = |edit: Edit| {
            let site =
                edit.unit().map_or(Site { field: Field::EMPTY, alive: ALWAYS }, |unit| self.sites[unit]);
            self.edits.column(edit, site)
        };
        let (first, others) = edits.split_first().unwrap_or((&Edit::Nothing, &[]));
        let link = |later: Range<usize>| if later.is_empty() { 0 } else { later.start as u32 + 1 };
        let mut later = self.deliveries.len()..self.deliveries.len() + others.len();
        let delivery = Delivery { column: column(*first), next: link(later.clone()) };
        for edit in others {
            later.start += 1;
            self.deliveries.push(Delivery { column: column(*edit), next: link(later.clone()) });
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

/// The edits of a move for each choice of receivers, unless there are none or too many.
fn edits(expander: &Expander, it: &Move) -> Option<Vec<Vec<Edit>>> {
    let mut variants = vec![Vec::new()];
    for post in &expander.memo.ops[it.effects.range()] {
        let edits: Vec<Option<Edit>> = match *post {
            Op::Withdraw(slot, timer) => vec![Some(Edit::Withdraw(slot, timer))],
            Op::Put(..) => return None,
            Op::Send(addresses, _) => {
                let addresses = expander.memo.addresses[addresses.range()].iter();
                addresses.map(|to| to.queue.map(|queue| Edit::Append(queue as usize, to.letter))).collect()
            }
        };
        variants = variants
            .iter()
            .flat_map(|variant| edits.iter().map(move |edit| [variant, edit.as_slice()].concat()))
            .collect();
        (1..=MAX_JOBS).contains(&variants.len()).then_some(())?;
    }
    Some(variants)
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
            Self::Append(unit, letter) => expander.queues.plain.append(unit, old, letter),
            Self::Withdraw(unit, timer) => Some(expander.queues.plain.withdraw(unit, old, timer)),
        }
    }

    /// Adds itself to the `changes` of `vector`, unless the receiver is dead or its queue is full.
    fn change(self, expander: &Expander, vector: &[u32], changes: &mut Vec<(u32, u32)>) -> Option<()> {
        let is_alive = |it: &usize| {
            *it >= expander.interpreter.slot_count() || vector[Components::of_instance(*it)] != EMPTY
        };
        let at = expander.components.of_queue(self.unit().filter(is_alive)?);
        let old = changes.iter().rfind(|it| it.0 as usize == at).map_or(vector[at], |it| it.1);
        changes.push((at as u32, self.apply(expander, old)?));
        Some(())
    }
}
