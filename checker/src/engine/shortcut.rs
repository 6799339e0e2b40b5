//! The common steps, taken directly on a packed word.
//!
//! Most steps take at most one signal, and send to live instances whose ports have room. For those, dense tables
//! in front of the memo give each successor in a few loads and no unpredictable branch. A state with any other
//! step, or with something to report, is left to [`Engine::expand`], whose order of edges is kept here.

use if_ir::ChannelId;
use rustc_hash::FxHashMap;

use super::Engine;
use super::memo::{Finish, Move, Post, Span};
use super::queues::FIFO;
use crate::Actor;
use crate::store::{Components, EMPTY, Field, Layout, Letter};

/// The most cells in one thread's columns of one kind, and the most steps that it keeps.
const MAX_CELLS: usize = 1 << 24;
const MAX_STEPS: usize = 1 << 18;

/// The most steps of one state.
const MAX_JOBS: usize = 64;

/// No layout uses the top bit of a word. It is set here, to stand for a receiver that is always there.
const ALWAYS: u64 = 1 << 63;

/// Functions of an id, each with a key that says which. A cell is 0 until it is known.
struct Columns<K, T> {
    cells: Vec<Vec<T>>,
    keys: Vec<K>,
    positions: FxHashMap<K, u32>,
    size: usize,
}

impl<K: Copy + Eq + std::hash::Hash, T: Copy + Default + PartialEq> Columns<K, T> {
    fn new() -> Self {
        Self { cells: Vec::new(), keys: Vec::new(), positions: FxHashMap::default(), size: 0 }
    }

    fn column(&mut self, key: K) -> u32 {
        *self.positions.entry(key).or_insert_with(|| {
            self.cells.push(Vec::new());
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }

    #[inline]
    fn get(&self, column: u32, id: u32) -> Option<T> {
        self.cells[column as usize].get(id as usize).copied().filter(|cell| *cell != T::default())
    }

    fn set(&mut self, column: u32, id: u32, value: T) -> T {
        let cells = &mut self.cells[column as usize];
        let missing = (id as usize + 1).saturating_sub(cells.len());
        if self.size + missing <= MAX_CELLS {
            self.size += missing;
            cells.resize(cells.len() + missing, T::default());
            cells[id as usize] = value;
        }
        value
    }
}

/// An instance with its port, or a channel, whose `instance` has no bits.
#[derive(Clone, Copy)]
struct Unit {
    queue: usize,
    instance: Field,
    port: Field,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Edit {
    Nothing,
    Append(usize, Letter),
    Withdraw(usize, Letter),
}

/// A change of one queue.
#[derive(Clone, Copy)]
struct Delivery {
    /// The bits of the receiver, of which one must be set.
    alive: u64,
    field: Field,
    column: u32,
    /// One more than the position of the step's next delivery in [`Shortcuts::deliveries`], or 0.
    next: u32,
}

#[derive(Clone, Copy)]
struct Step {
    /// The bits in which its instance changes.
    flips: u64,
    /// All ones if the step takes the signal that was selected.
    takes: u64,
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

/// One thread's tables for one layout.
pub(crate) struct Shortcuts {
    units: Vec<Unit>,
    globals: Field,
    /// By unit and instance: one more than the column of `selections`.
    disciplines: Columns<usize, u32>,
    /// By unit and discipline, and port: one more than the column of `reactions`, and the port afterwards.
    selections: Columns<(usize, Option<u32>), [u32; 2]>,
    /// By unit and selected signal, and instance.
    reactions: Columns<(usize, Option<Letter>), Steps>,
    /// By edit and queue: one more than the queue afterwards.
    edits: Columns<Edit, u32>,
    steps: Vec<Step>,
    deliveries: Vec<Delivery>,
    /// The steps of the present state, each with the bits in which taking a signal changes the port.
    jobs: [(u32, u64); MAX_JOBS + 2],
}

impl Shortcuts {
    /// `None` unless every id has a field of its own.
    pub fn new(engine: &Engine, layout: &Layout) -> Option<Self> {
        if engine.is_restricted || engine.interpreter.has_interfaces() {
            return None;
        }
        let (components, slots) = (engine.components, engine.interpreter.slot_count());
        let unit = |queue: usize| {
            let instance =
                if queue < slots { layout.field(Components::of_instance(queue))? } else { Field::EMPTY };
            Some(Unit { queue, instance, port: layout.field(components.of_queue(queue))? })
        };
        let mut shortcuts = Self {
            units: (0..slots + engine.interpreter.model.channels.len()).map(unit).collect::<Option<_>>()?,
            globals: layout.field(components.of_globals())?,
            disciplines: Columns::new(),
            selections: Columns::new(),
            reactions: Columns::new(),
            edits: Columns::new(),
            steps: Vec::new(),
            deliveries: Vec::new(),
            jobs: [(0, 0); MAX_JOBS + 2],
        };
        (0..shortcuts.units.len()).for_each(|unit| _ = shortcuts.disciplines.column(unit));
        Some(shortcuts)
    }

    /// Gives each successor of `word` to `emit`. After `None`, those so far are void, and the state needs
    /// [`Engine::expand`].
    #[inline]
    pub fn expand(&mut self, engine: &mut Engine, word: u64, mut emit: impl FnMut(u64)) -> Option<()> {
        if engine.has_environment
            && engine.interpreter.may_send(engine.components.globals(self.globals.get(word)).burst)
        {
            return None;
        }
        if self.steps.len() > MAX_STEPS {
            (self.selections, self.reactions, self.steps, self.deliveries) =
                (Columns::new(), Columns::new(), Vec::new(), Vec::new());
            self.disciplines.cells.fill(Vec::new());
            self.disciplines.size = 0;
        }
        let (mut jobs, mut flags) = (0, 0);
        for at in 0..self.units.len() {
            let unit = self.units[at];
            let (id, port) = (unit.instance.get(word), unit.port.get(word));
            let column = self
                .disciplines
                .get(at as u32, id)
                .unwrap_or_else(|| self.learn_discipline(engine, unit, id))
                - 1;
            let [column, rest] =
                self.selections.get(column, port).or_else(|| self.learn_selection(engine, column, port))?;
            let steps =
                self.reactions.get(column - 1, id).or_else(|| self.learn_reaction(engine, column - 1, id))?;
            let (count, taken) = (usize::from(steps.count), unit.port.place(port ^ rest));
            if jobs + count > MAX_JOBS {
                return None;
            }
            // Two are written whatever the count, which is seldom higher and cannot be predicted.
            self.jobs[jobs] = (steps.first, taken);
            self.jobs[jobs + 1] = (steps.first + 1, taken);
            (2..count).for_each(|more| self.jobs[jobs + more] = (steps.first + more as u32, taken));
            jobs += count;
            flags |= steps.flags;
        }
        if jobs == 0 || (engine.has_time || engine.has_environment) && flags & EAGER == 0 {
            return None;
        }
        for job in 0..jobs {
            let (step, taken) = self.jobs[job];
            let Step { flips, takes, mut delivery } = self.steps[step as usize];
            let mut next = word ^ flips ^ (taken & takes);
            loop {
                let Delivery { alive, field, column, .. } = delivery;
                if (word | ALWAYS) & alive == 0 {
                    return None;
                }
                let old = field.get(next);
                let new = self.edits.get(column, old).or_else(|| self.learn_edit(engine, delivery, old))? - 1;
                next ^= field.place(old ^ new);
                let Some(more) = delivery.next.checked_sub(1) else { break };
                delivery = self.deliveries[more as usize];
            }
            emit(next);
        }
        Some(())
    }

    #[cold]
    fn learn_discipline(&mut self, engine: &mut Engine, unit: Unit, id: u32) -> u32 {
        engine.memo.trim();
        let discipline = match id {
            EMPTY => Some(FIFO),
            _ => {
                let known = engine.memo.local(unit.queue, id);
                engine.memo.locals[known].discipline
            }
        };
        let column = self.selections.column((unit.queue, discipline));
        self.disciplines.set(unit.queue as u32, id, column + 1)
    }

    #[cold]
    fn learn_selection(&mut self, engine: &Engine, column: u32, port: u32) -> Option<[u32; 2]> {
        let (queue, discipline) = self.selections.keys[column as usize];
        let discipline = discipline.map(|discipline| &engine.memo.disciplines[discipline as usize]);
        let taken = discipline.and_then(|discipline| engine.queues.plain.take(queue, port, discipline));
        let rest =
            Some(taken.map_or(port, |(_, rest)| rest)).filter(|rest| self.units[queue].port.holds(*rest))?;
        let reactions = self.reactions.column((queue, taken.map(|(letter, _)| letter)));
        Some(self.selections.set(column, port, [reactions + 1, rest]))
    }

    #[cold]
    fn learn_edit(&mut self, engine: &Engine, delivery: Delivery, old: u32) -> Option<u32> {
        let new = match self.edits.keys[delivery.column as usize] {
            Edit::Nothing => old,
            Edit::Append(queue, letter) => engine.queues.plain.append(queue, old, letter)?,
            Edit::Withdraw(queue, timer) => engine.queues.plain.withdraw(queue, old, timer),
        };
        delivery.field.holds(new).then(|| self.edits.set(delivery.column, old, new + 1))
    }

    /// `None` while one of the moves has news to report, which the general way does.
    #[cold]
    fn learn_reaction(&mut self, engine: &mut Engine, column: u32, id: u32) -> Option<Steps> {
        let (queue, letter) = self.reactions.keys[column as usize];
        let spans = moves(engine, queue, id, letter);
        if spans.contains(&Span::INTERPRETED) {
            return Some(self.reactions.set(column, id, GENERAL));
        }
        let (first, mut flags) = (self.steps.len(), KNOWN);
        for (at, span) in spans.into_iter().enumerate() {
            for it in &engine.memo.moves[span.range()] {
                let is_made = !engine.memo.marks.unreported[it.mark as usize];
                if !is_made || self.add_steps(engine, it, (self.units[queue], id), at == 0).is_none() {
                    self.steps.truncate(first);
                    return is_made.then(|| self.reactions.set(column, id, GENERAL));
                }
                let is_optional = match it.actor {
                    Actor::Timer(..) => !engine.interpreter.counts_time(),
                    actor => matches!(actor, Actor::Spontaneous(_)),
                };
                flags |= if is_optional { 0 } else { EAGER };
            }
        }
        let count = (self.steps.len() - first).min(MAX_JOBS + 1) as u16;
        Some(self.reactions.set(column, id, Steps { first: first as u32, count, flags }))
    }

    /// Adds a step for each choice of receivers, unless the move has no shortcut.
    fn add_steps(&mut self, engine: &Engine, it: &Move, (unit, id): (Unit, u32), takes: bool) -> Option<()> {
        let mut ways = vec![Vec::new()];
        for post in &engine.memo.posts[it.effects.range()] {
            let edits: Vec<Edit> = match *post {
                Post::Withdraw(slot, timer) => vec![Edit::Withdraw(slot, timer)],
                Post::Send(addresses, _) => {
                    let addresses = engine.memo.addresses[addresses.range()].iter();
                    addresses
                        .map(|to| {
                            to.queue.map_or(Edit::Nothing, |queue| Edit::Append(queue as usize, to.letter))
                        })
                        .collect()
                }
            };
            ways = ways
                .iter()
                .flat_map(|way| edits.iter().map(move |edit| [&way[..], &[*edit]].concat()))
                .collect();
            (1..=MAX_JOBS).contains(&ways.len()).then_some(())?;
        }
        (it.end == Finish::Rests && unit.instance.holds(it.instance)).then_some(())?;
        for way in ways {
            let mut later = None;
            for edit in way.into_iter().rev() {
                self.deliveries.extend(later);
                let next = if later.is_some() { self.deliveries.len() as u32 } else { 0 };
                later = Some(Delivery { next, ..self.delivery(engine, edit) });
            }
            let delivery = later.unwrap_or_else(|| self.delivery(engine, Edit::Nothing));
            self.steps.push(Step {
                flips: unit.instance.place(id ^ it.instance),
                takes: if takes { u64::MAX } else { 0 },
                delivery,
            });
        }
        Some(())
    }

    fn delivery(&mut self, engine: &Engine, edit: Edit) -> Delivery {
        let (alive, field) = match edit {
            Edit::Nothing => (ALWAYS, Field::EMPTY),
            Edit::Append(queue, _) | Edit::Withdraw(queue, _) => {
                let Unit { instance, port, .. } = self.units[queue];
                (if queue < engine.interpreter.slot_count() { instance.bits() } else { ALWAYS }, port)
            }
        };
        Delivery { alive, field, column: self.edits.column(edit), next: 0 }
    }
}

/// The moves of a unit in the order of its edges. The first span holds those that take the selected signal.
fn moves(engine: &mut Engine, queue: usize, id: u32, letter: Option<Letter>) -> [Span; 3] {
    let (memo, none) = (&mut engine.memo, Span::default());
    memo.trim();
    match queue.checked_sub(engine.interpreter.slot_count()) {
        Some(channel) => {
            [letter.map_or(none, |letter| memo.onward(ChannelId::new(channel), letter)), none, none]
        }
        None if id == EMPTY => [none; 3],
        None => {
            let known = memo.local(queue, id);
            let local = memo.locals[known];
            [
                letter.map_or(local.unprompted, |letter| memo.reaction(queue, id, letter)),
                local.spontaneous,
                local.timers,
            ]
        }
    }
}
