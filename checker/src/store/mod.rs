//! Where states are kept.
//!
//! Each instance, port and channel is interned, so that a state is a short vector of ids ([`Components`]).
//! The ids are packed into one word ([`Layout`]), and the words fill one hash table ([`Table`]).

mod ancestry;
mod archive;
mod components;
mod interner;
mod layout;
mod lossy;
mod pages;
mod renamer;
mod table;
mod tree;
mod version_1;

pub(crate) use ancestry::{Ancestry, Links};
pub(crate) use archive::{Reader, Writer};
pub(crate) use components::{Components, EMPTY, MessageId};
pub(crate) use layout::{Field, Layout, Packer};
pub(crate) use lossy::{Lossy, digest};
pub(crate) use renamer::Renamer;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub(crate) use table::Table;
pub(crate) use tree::Tree;

/// The compact bytes of a part of a state. Equal parts have equal bytes.
pub(crate) fn encode(part: &impl Serialize) -> Vec<u8> {
    append(part, Vec::with_capacity(64))
}

/// `bytes`, and then those of `part`.
#[inline]
pub(crate) fn append(part: &impl Serialize, bytes: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(part, bytes).expect("nothing that is encoded has an unknown length")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("only what `encode` wrote is decoded")
}
