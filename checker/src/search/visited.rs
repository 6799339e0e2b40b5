//! The set of visited states, and how it grows within the memory that there is.

use common::Stop;

use super::{Search, Storage};
use crate::Coverage;
use crate::pool::Pool;
use crate::store::{Layout, Lossy, Packer, Reader, Table, Tree, Writer, digest};

/// A lossy set takes over once the exact one would need this share of the free memory.
const EXACT_SHARE: u64 = 16;

/// A lossy set cannot grow, so it is made as large as can be. Making it touches every page, so it comes late.
#[derive(Default)]
pub(super) enum Visited {
    #[default]
    Nothing,
    Exact(Table),
    /// With the number of states that it took over.
    Lossy(Lossy, u64),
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
        if let Self::Lossy(lossy, first) = self {
            writer.put(&Some((lossy.bytes(), first)));
            return lossy.save(writer);
        }
        writer.put(&None::<()>);
        writer.put_all(states as usize, self.words().map(u64::to_le_bytes));
    }

    pub fn restore(search: &Search, states: u64, reader: &mut Reader) -> Result<Self, Stop> {
        let admitted = |bytes| if search.budget.admits(bytes) { Ok(()) } else { Err(Stop::Memory) };
        if let Some((bytes, first)) = reader.get::<Option<(usize, u64)>>().ok_or(Stop::Checkpoint)? {
            admitted(bytes as u64)?;
            let lossy = Lossy::new(search.storage, bytes).ok_or(Stop::Memory)?;
            return lossy.restore(reader).map(|()| Self::Lossy(lossy, first)).ok_or(Stop::Checkpoint);
        }
        let capacity = search.tuning.first_table_cells.max(Table::capacity_for(states as usize));
        admitted(Table::bytes(capacity))?;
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
            Self::Lossy(lossy, _) => lossy.room(),
        }
    }

    fn table(&self) -> Option<&Table> {
        if let Self::Exact(table) = self { Some(table) } else { None }
    }

    /// The words that it keeps.
    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.table().into_iter().flat_map(Table::words)
    }

    /// Makes room for at `least` so many states, where it holds `states`.
    pub fn grow(
        &mut self,
        search: &Search,
        pool: &Pool,
        (tree, layout): (&Tree, &Layout),
        (states, least): (usize, usize),
    ) -> Result<(), Stop> {
        let old = self.table().ok_or(Stop::Memory)?;
        let (size, admits) = (old.capacity(), |bytes| search.budget.admits(bytes));
        let usual = if size < search.tuning.large_table_cells { 2 * size } else { size / 2 * 3 };
        let capacities = [usual, size / 8 * 9].map(|it| it.max(Table::capacity_for(least)));
        if search.storage != Storage::Exact && !admits(EXACT_SHARE * Table::bytes(capacities[0])) {
            // The rest is for the states that wait, and for the byte that each leaves for its trace.
            let share = if search.storage == Storage::Bitstate { 2 } else { 3 };
            let sizes =
                std::iter::successors(Some(free(search) / 4 * share), |it| (*it > 1 << 16).then_some(it / 2));
            let lossy =
                sizes.into_iter().find_map(|bytes| Lossy::new(search.storage, usize::try_from(bytes).ok()?));
            let (lossy, mut packer) =
                (lossy.filter(|it| it.room() >= least).ok_or(Stop::Memory)?, Packer::new(tree));
            old.words().for_each(|word| _ = lossy.insert(lossy.locate(digest(packer.unpack(layout, word)))));
            *self = Self::Lossy(lossy, states as u64);
            return Ok(());
        }
        let new = capacities.into_iter().filter(|it| admits(Table::bytes(it - size))).find_map(Table::new);
        self.replace(search, pool, new.ok_or(Stop::Memory)?, |word| word);
        Ok(())
    }

    /// Gives every state a new word.
    pub fn convert(
        &mut self,
        search: &Search,
        pool: &Pool,
        convert: impl Fn(u64) -> u64 + Sync,
    ) -> Result<(), Stop> {
        if let Some(capacity) = self.table().map(Table::capacity) {
            let new = search.budget.admits(Table::bytes(capacity)).then(|| Table::new(capacity)).flatten();
            self.replace(search, pool, new.ok_or(Stop::Memory)?, convert);
        }
        Ok(())
    }

    fn replace(&mut self, search: &Search, pool: &Pool, new: Table, convert: impl Fn(u64) -> u64 + Sync) {
        if let Self::Exact(old) = std::mem::take(self) {
            old.drain_into(&new, pool, search.tuning.moved_cells, convert);
        }
        *self = Self::Exact(new);
    }

    /// `None` where exact storage was asked for.
    pub fn coverage(&self, storage: Storage, states: u64) -> Option<Coverage> {
        match self {
            _ if storage == Storage::Exact => None,
            Self::Lossy(lossy, first) => Some(lossy.coverage(*first, states)),
            _ => {
                let bits = 8 * Table::bytes(self.table().map_or(0, Table::capacity));
                Some(Coverage { hash_factor: bits as f64 / states.max(1) as f64, missed: 0.0 })
            }
        }
    }
}

/// The most bytes that the budget admits, to within a 64th.
fn free(search: &Search) -> u64 {
    let top = (0..48).rfind(|bit| search.budget.admits(1 << bit)).unwrap_or(0_u32);
    let more =
        |bytes: u64, bit: u32| Some(bytes | 1 << bit).filter(|it| search.budget.admits(*it)).unwrap_or(bytes);
    (top.saturating_sub(6)..top).rev().fold(1 << top, more)
}
