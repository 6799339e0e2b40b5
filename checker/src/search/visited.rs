//! The set of visited states, and how it grows within the memory that there is.

use common::Stop;

use super::bfs::Shared;
use super::{Search, Storage};
use crate::Coverage;
use crate::store::{Layout, Lossy, Packer, Reader, Table, Words, Writer, digest};

/// A lossy set takes over once the exact one would need this share of the free memory.
const EXACT_SHARE: u64 = 16;

/// Where the system refuses memory for a lossy set, half as much is tried, down to this many bytes.
const LEAST_LOSSY_BYTES: u64 = 1 << 16;

/// A lossy set cannot grow, so it is made as large as can be. Making it touches every page, so it comes late.
#[derive(Default)]
pub(super) enum Visited {
    #[default]
    Nothing,
    Exact(Table),
    Lossy {
        set: Lossy,
        taken_over: u64,
    },
}

impl Visited {
    /// The set of a few states.
    pub fn of(search: &Search, words: &[u64]) -> Result<Self, Stop> {
        let table = Table::new(search.tuning.first_table_cells).ok_or(Stop::Memory)?;
        words.iter().for_each(|&word| _ = table.insert(word, table.home(word), false));
        Ok(Self::Exact(table))
    }

    /// Writes a set of so many `states`.
    pub fn save(&self, states: u64, writer: &mut Writer) {
        if let Self::Lossy { set, taken_over } = self {
            writer.put(&Some((set.bytes(), taken_over)));
            return set.save(writer);
        }
        writer.put(&None::<()>);
        writer.put_all(states as usize, self.words().map(u64::to_le_bytes));
    }

    pub fn restore(search: &Search, states: u64, reader: &mut Reader) -> Result<Self, Stop> {
        if let Some((bytes, taken_over)) = reader.get::<Option<(usize, u64)>>().ok_or(Stop::Checkpoint)? {
            admit(search, bytes as u64)?;
            let set = Lossy::new(search.storage, bytes).ok_or(Stop::Memory)?;
            return set.restore(reader).map(|()| Self::Lossy { set, taken_over }).ok_or(Stop::Checkpoint);
        }
        let capacity = search.tuning.first_table_cells.max(Table::capacity_for(states as usize));
        admit(search, Table::bytes(capacity))?;
        let table = Table::new(capacity).ok_or(Stop::Memory)?;
        let insert = |word| table.insert(word, table.home(word), false);
        let filled = reader.each(|at, word| (at as u64) < states && insert(u64::from_le_bytes(word)));
        filled.map(|()| Self::Exact(table)).ok_or(Stop::Checkpoint)
    }

    /// How many states it may hold in all.
    pub fn room(&self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::Exact(table) => table.room(),
            Self::Lossy { set, .. } => set.room(),
        }
    }

    fn table(&self) -> Option<&Table> {
        if let Self::Exact(table) = self { Some(table) } else { None }
    }

    /// The words that it keeps.
    pub fn words(&self) -> impl Words {
        self.table().into_iter().flat_map(Table::words)
    }

    /// Makes room for at `least` so many states, where so many are `held`.
    pub fn grow(&mut self, shared: &Shared, layout: &Layout, held: u64, least: usize) -> Result<(), Stop> {
        let (old, search) = (self.table().ok_or(Stop::Memory)?, shared.search);
        let (size, admits) = (old.capacity(), |bytes| search.budget.admits(bytes));
        let usual = if size < search.tuning.large_table_cells { 2 * size } else { size / 2 * 3 };
        // Near the limit of memory, an eighth more may still fit.
        let capacities = [usual, size / 8 * 9].map(|it| it.max(Table::capacity_for(least)));
        if search.storage != Storage::Exact && !admits(EXACT_SHARE * Table::bytes(capacities[0])) {
            let set = largest_lossy(search).filter(|it| it.room() >= least).ok_or(Stop::Memory)?;
            let mut packer = Packer::new(&shared.tree);
            old.words().for_each(|word| _ = set.insert(set.locate(digest(packer.unpack(layout, word)))));
            *self = Self::Lossy { set, taken_over: held };
            return Ok(());
        }
        let new = capacities.into_iter().filter(|it| admits(Table::bytes(it - size))).find_map(Table::new);
        self.replace(shared, new.ok_or(Stop::Memory)?, |word| word);
        Ok(())
    }

    /// Gives every state a new word.
    pub fn convert(&mut self, shared: &Shared, convert: impl Fn(u64) -> u64 + Sync) -> Result<(), Stop> {
        if let Some(capacity) = self.table().map(Table::capacity) {
            admit(shared.search, Table::bytes(capacity))?;
            self.replace(shared, Table::new(capacity).ok_or(Stop::Memory)?, convert);
        }
        Ok(())
    }

    fn replace(&mut self, shared: &Shared, new: Table, convert: impl Fn(u64) -> u64 + Sync) {
        if let Self::Exact(old) = std::mem::take(self) {
            old.drain_into(&new, &shared.pool, shared.search.tuning.moved_cells, convert);
        }
        *self = Self::Exact(new);
    }

    /// `None` where exact storage was asked for.
    pub fn coverage(&self, storage: Storage, states: u64) -> Option<Coverage> {
        match self {
            _ if storage == Storage::Exact => None,
            Self::Lossy { set, taken_over } => Some(set.coverage(*taken_over, states)),
            _ => {
                let bits = 8 * Table::bytes(self.table().map_or(0, Table::capacity));
                Some(Coverage { hash_factor: bits as f64 / states.max(1) as f64, missed: 0.0 })
            }
        }
    }
}

fn admit(search: &Search, bytes: u64) -> Result<(), Stop> {
    if search.budget.admits(bytes) { Ok(()) } else { Err(Stop::Memory) }
}

fn largest_lossy(search: &Search) -> Option<Lossy> {
    // The most bytes that the budget admits, bit by bit, to within a 64th.
    let admits = |bytes: u64| search.budget.admits(bytes);
    let top = (0..48_u32).rfind(|bit| admits(1 << bit)).unwrap_or(0);
    let more = |bytes: u64, bit: u32| if admits(bytes | 1 << bit) { bytes | 1 << bit } else { bytes };
    let free = (top.saturating_sub(6)..top).rev().fold(1 << top, more);
    // The rest is for the states that wait, and for the byte that each leaves for its trace.
    let quarters = if search.storage == Storage::Bitstate { 2 } else { 3 };
    let half = |bytes: &u64| (*bytes > LEAST_LOSSY_BYTES).then_some(bytes / 2);
    let mut sizes = std::iter::successors(Some(free / 4 * quarters), half);
    sizes.find_map(|bytes| Lossy::new(search.storage, usize::try_from(bytes).ok()?))
}
