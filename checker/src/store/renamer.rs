//! Memoised renaming of the PIds within instances and queues.

use if_ir::{Pid, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Components, EMPTY};
use crate::state::Scalars;

/// Positions are those of a state's vector.
pub(crate) struct Renamer<'a> {
    components: &'a Components,
    /// By position and id.
    mentions: FxHashMap<[u32; 2], SmallVec<[Pid; 2]>>,
    /// By position, id and new position, and the new name of each mention.
    renamed: FxHashMap<([u32; 3], SmallVec<[Pid; 4]>), u32>,
}

impl<'a> Renamer<'a> {
    pub fn new(components: &'a Components) -> Self {
        Self { components, mentions: FxHashMap::default(), renamed: FxHashMap::default() }
    }

    /// The PIds of instances, live or stopped, within the instance or queue that has this id, as they occur.
    #[inline]
    pub fn mentions(&mut self, at: usize, id: u32) -> &[Pid] {
        if id == EMPTY {
            return &[];
        }
        if self.mentions.len() + self.renamed.len() > self.components.tuning.memo_entries {
            *self = Self::new(self.components);
        }
        self.mentions.entry([at as u32, id]).or_insert_with(|| {
            let mut pids = SmallVec::new();
            replaced(self.components, at, id, at, |pid| {
                if matches!(pid, Pid::Instance(..) | Pid::Stale(_)) && !pids.contains(&pid) {
                    pids.push(pid);
                }
                pid
            });
            pids
        })
    }

    /// The id of that instance or queue once it stands at `to`, with each PId renamed.
    #[inline]
    pub fn rename(&mut self, at: usize, id: u32, to: usize, rename: impl Fn(Pid) -> Pid) -> u32 {
        let mentions = self.mentions(at, id);
        if id == EMPTY || to == at && mentions.iter().all(|pid| rename(*pid) == *pid) {
            return id;
        }
        let key = ([at as u32, id, to as u32], mentions.iter().map(|pid| rename(*pid)).collect());
        *self.renamed.entry(key).or_insert_with(|| replaced(self.components, at, id, to, rename))
    }
}

#[cold]
fn replaced(components: &Components, at: usize, id: u32, to: usize, mut new: impl FnMut(Pid) -> Pid) -> u32 {
    let mut replace =
        |value: &Value| if let Value::Pid(pid) = value { Some(Value::Pid(new(*pid))) } else { None };
    if components.is_instance(at) {
        let mut instance = components.instance(components.unit_at(at), id);
        instance.iter_mut().for_each(|it| it.replace_scalars(&mut replace));
        return components.instance_id(components.unit_at(to), instance.as_ref());
    }
    let mut messages = components.messages(components.unit_at(at), id);
    messages.replace_scalars(&mut replace);
    components.messages_id(components.unit_at(to), &messages)
}
