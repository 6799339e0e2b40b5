//! Dense tables of functions of an id.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A column for each key, with a note beside it. A cell has the default value until it is known.
pub(super) struct Columns<K, N, T> {
    columns: Vec<(Vec<T>, N)>,
    keys: Vec<K>,
    positions: FxHashMap<K, u32>,
    /// How many more cells all columns together may get.
    room: usize,
}

impl<K: Copy + Eq + Hash, N: Copy, T: Copy + Default + PartialEq> Columns<K, N, T> {
    pub fn new(room: usize) -> Self {
        Self { columns: Vec::new(), keys: Vec::new(), positions: FxHashMap::default(), room }
    }

    /// The column of `key`. New ones are numbered in order.
    pub fn column(&mut self, key: K, note: N) -> u32 {
        *self.positions.entry(key).or_insert_with(|| {
            self.columns.push((Vec::new(), note));
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }

    pub fn key(&self, column: u32) -> K {
        self.keys[column as usize]
    }

    #[inline]
    pub fn note(&self, column: u32) -> N {
        self.columns[column as usize].1
    }

    #[inline]
    pub fn get(&self, column: u32, id: u32) -> Option<T> {
        self.columns[column as usize].0.get(id as usize).copied().filter(|cell| *cell != T::default())
    }

    /// Keeps `value` if there is room, and returns it.
    pub fn set(&mut self, column: u32, id: u32, value: T) -> T {
        let cells = &mut self.columns[column as usize].0;
        let missing = (id as usize + 1).saturating_sub(cells.len());
        if missing <= self.room {
            self.room -= missing;
            cells.resize(cells.len() + missing, T::default());
            cells[id as usize] = value;
        }
        value
    }
}
