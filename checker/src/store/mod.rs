//! Where states are kept.
//!
//! Each instance, port and channel is interned, so that a state is a short vector of ids ([`Components`]).
//! The ids are packed into one word ([`Layout`]), and the words fill one hash table: a [`Table`] that threads
//! share, or [`NumberedWords`] for a search that needs a number for each state.

mod ancestry;
mod archive;
mod components;
mod interner;
mod layout;
mod lossy;
mod numbered;
mod pages;
mod renamer;
mod table;
mod tree;
mod version_1;

pub(crate) use ancestry::{Ancestry, Link, Links};
pub(crate) use archive::{Reader, Writer};
pub(crate) use components::{Components, EMPTY, MessageId, Update};
pub(crate) use layout::{Field, Layout, Packer, Words};
pub(crate) use lossy::{Lossy, digest};
pub(crate) use numbered::{Numbered, NumberedWords};
pub(crate) use renamer::Renamer;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub(crate) use table::Table;
pub(crate) use tree::Tree;

/// 2^64 divided by the golden ratio. A product with it has well-mixed top bits (Fibonacci hashing).
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The hash by which a table places a word.
#[inline]
fn hash(word: u64) -> u64 {
    let mixed = word.wrapping_mul(GOLDEN);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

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
