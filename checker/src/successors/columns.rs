//! Dense tables of functions of an id.

use std::hash::Hash;

use crate::store::Numbered;

/// A column for each key, with a header. A cell has the default value until it is known.
pub(super) struct Columns<K, H, T> {
    columns: Vec<(Vec<T>, H)>,
    keys: Numbered<K>,
    /// How many more cells all columns together may get.
    room: usize,
}

impl<K: Copy + Eq + Hash, H: Copy, T: Copy + Default + PartialEq> Columns<K, H, T> {
    pub fn new(room: usize) -> Self {
        Self { columns: Vec::new(), keys: Numbered::default(), room }
    }

    /// The column of `key`. New ones are numbered in order.
    pub fn column(&mut self, key: K, header: H) -> u32 {
        let (column, _) = self.keys.insert_full(key);
        self.columns.resize_with(self.keys.len(), || (Vec::new(), header));
        column as u32
    }

    pub fn key(&self, column: u32) -> K {
        self.keys[column as usize]
    }

    #[inline]
    pub fn header(&self, column: u32) -> H {
        let (_, header) = self.columns[column as usize];
        header
    }

    #[inline]
    pub fn get(&self, column: u32, id: u32) -> Option<T> {
        let (cells, _) = &self.columns[column as usize];
        cells.get(id as usize).copied().filter(|cell| *cell != T::default())
    }

    /// Keeps `value` if there is room, and returns it.
    pub fn set(&mut self, column: u32, id: u32, value: T) -> T {
        let (cells, _) = &mut self.columns[column as usize];
        let missing = (id as usize + 1).saturating_sub(cells.len());
        if missing <= self.room {
            self.room -= missing;
            cells.resize(cells.len() + missing, T::default());
            cells[id as usize] = value;
        }
        value
    }
}
