//! Typed indices into the tables of a model.

use serde::{Deserialize, Serialize};

use crate::{Atom, Body, Channel, External, Node, Part, Process, Route, Signal, Sort, State, Variable};

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident => $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            /// The id of the entry at `index`.
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The position in the table.
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// Appends `item` to `table` and returns its id.
            pub fn push(table: &mut Vec<$item>, item: $item) -> Self {
                table.push(item);
                Self::new(table.len() - 1)
            }

            /// The entries of `table` with their ids.
            pub fn each(table: &[$item]) -> impl DoubleEndedIterator<Item = (Self, &$item)> {
                table.iter().enumerate().map(|(index, item)| (Self::new(index), item))
            }
        }

        impl std::ops::Index<$id> for Vec<$item> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Vec<$item> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self[id.index()]
            }
        }
    )*};
}

ids! {
    /// A sort in [`Sorts`](crate::Sorts).
    SortId => Sort;
    /// A signal or timer of the model.
    SignalId => Signal;
    /// One direction of a delaying channel.
    ChannelId => Channel;
    /// An entry of the routing table.
    RouteId => Route;
    /// An instance set.
    ProcessId => Process;
    /// A body of a process, or an operator of the model.
    BodyId => Body;
    /// A state of a body.
    StateId => State;
    /// A node of a body's control-flow graph.
    NodeId => Node;
    /// A variable of a body.
    VarId => Variable;
    /// A transition or branch of a process, as written.
    PartId => Part;
    /// An operator or procedure without a body.
    ExternalId => External;
    /// An atom of the properties.
    AtomId => Atom;
}

impl BodyId {
    /// The process's own body; the others are its procedures.
    pub const MAIN: Self = Self(0);
}

impl VarId {
    /// SENDER, the first variable of every process.
    pub const SENDER: Self = Self(0);
    /// PARENT, the second variable of every process.
    pub const PARENT: Self = Self(1);
    /// OFFSPRING, the third variable of every process.
    pub const OFFSPRING: Self = Self(2);
}
