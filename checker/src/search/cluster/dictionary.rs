//! The names that all nodes have for instances, ports and channels, whose ids differ from node to node.
//!
//! A node tells all others of each part that has no name yet, and all name the parts in the order of the nodes.
//! Every node keeps every named part, so their number is bounded. The others are sent in full where they occur.

use serde::{Deserialize, Serialize};

/// The name of a part, among those at one position of the vector.
pub(super) type Name = u32;

/// The most bits of a name.
pub(super) const NAME_BITS: u8 = 18;

/// Stands for a part that is sent in full. All names are less.
pub(super) const UNNAMED: Name = (1 << NAME_BITS) - 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Dictionary {
    /// By position and id.
    names: Vec<Vec<Name>>,
    /// By position and name.
    ids: Vec<Vec<u32>>,
}

impl Dictionary {
    /// Each part of the first state has the name 0.
    pub fn new(initial: &[u32]) -> Self {
        let mut dictionary =
            Self { names: vec![Vec::new(); initial.len()], ids: vec![Vec::new(); initial.len()] };
        initial.iter().enumerate().for_each(|(at, id)| dictionary.add(at, *id, 1));
        dictionary
    }

    /// Gives a part the next name, unless it has one or its position has the `most` that it may.
    pub fn add(&mut self, at: usize, id: u32, most: usize) {
        if self.name(at, id, most).is_none() {
            let names = &mut self.names[at];
            names.resize(names.len().max(id as usize + 1), UNNAMED);
            names[id as usize] = self.ids[at].len() as Name;
            self.ids[at].push(id);
        }
    }

    /// `None` while the part is yet to be named. The answer never changes after that.
    #[inline]
    pub fn name(&self, at: usize, id: u32, most: usize) -> Option<Name> {
        let name = self.names[at].get(id as usize).copied().unwrap_or(UNNAMED);
        (name != UNNAMED || self.ids[at].len() >= most).then_some(name)
    }

    #[inline]
    pub fn id(&self, at: usize, name: Name) -> Option<u32> {
        self.ids[at].get(name as usize).copied()
    }

    /// The bits that a name takes at each position.
    pub fn widths(&self, most: usize) -> Vec<u8> {
        let width =
            |count: usize| if count < most { count.next_power_of_two().ilog2() as u8 } else { NAME_BITS };
        self.ids.iter().map(|ids| width(ids.len())).collect()
    }
}
