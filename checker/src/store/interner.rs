//! Small, stable numbers for values, shared by all threads.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{GOLDEN, Reader, Writer};

/// Each has a lock of its own, so that threads seldom wait for each other.
const SHARDS: usize = 16;

/// Ids count up from 0 in the order of first appearance.
pub(crate) struct Interner<T> {
    items: boxcar::Vec<T>,
    /// Made on first use, since most nodes of a state's tree never need them.
    shards: OnceLock<Box<[Shard; SHARDS]>>,
}

/// Pairs of part of a hash and an id, so that growing the table reads no item.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<(u32, u32)>>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: boxcar::Vec::new(), shards: OnceLock::new() }
    }
}

impl<T> Interner<T> {
    /// The id of the item that equals `key`, which `make` supplies if it is new.
    pub fn intern<K: Hash + Eq + ?Sized>(&self, key: &K, make: impl FnOnce() -> T) -> u32
    where
        T: Borrow<K>,
    {
        let hash = FxBuildHasher.hash_one(key);
        let short = hash as u32;
        let spread = |short: u32| u64::from(short).wrapping_mul(GOLDEN);
        let shard = &self.shards.get_or_init(Box::default)[(hash >> 32) as usize % SHARDS];
        let mut table = shard.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_equal = |&(other, id): &(u32, u32)| other == short && self.get(id).borrow() == key;
        let entry = table.entry(spread(short), is_equal, |&(short, _)| spread(short));
        let push = || u32::try_from(self.items.push(make())).expect("memory runs out long before the ids do");
        let (_, id) = *entry.or_insert_with(|| (short, push())).get();
        id
    }

    pub fn get(&self, id: u32) -> &T {
        &self.items[id as usize]
    }

    pub fn len(&self) -> usize {
        self.items.count()
    }
}

impl<T: Serialize + DeserializeOwned + Hash + Eq + Clone> Interner<T> {
    pub fn save(&self, writer: &mut Writer) {
        writer.put_all(self.len(), (0..self.len()).map(|id| self.get(id as u32)));
    }

    /// `None` unless each item gets its id again.
    pub fn restore(&self, reader: &mut Reader) -> Option<()> {
        self.migrate(reader, Some)
    }

    /// The same for items that were saved in an older form.
    pub fn migrate<U: DeserializeOwned>(
        &self,
        from: &mut Reader,
        new: impl Fn(U) -> Option<T>,
    ) -> Option<()> {
        from.each(|id, old| new(old).is_some_and(|it| self.intern(&it, || it.clone()) as usize == id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_every_id() {
        let interner = Interner::<u64>::default();
        let ids = |keys: &mut dyn Iterator<Item = u64>| {
            let mut ids: Vec<_> = keys.map(|key| (key, interner.intern(&key, || key))).collect();
            ids.sort_unstable();
            ids
        };
        let (up, down) = std::thread::scope(|scope| {
            let other = scope.spawn(|| ids(&mut (0..20_000).rev()));
            (ids(&mut (0..20_000)), other.join().unwrap())
        });
        assert_eq!(up, down);
        assert_eq!(interner.len(), 20_000);
        assert!(up.iter().all(|(key, id)| interner.get(*id) == key));
    }
}
