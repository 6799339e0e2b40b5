//! Where states are kept.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The compact bytes of a part of a state. Equal parts have equal bytes.
pub(crate) fn encode(part: &impl Serialize) -> Vec<u8> {
    postcard::to_extend(part, Vec::with_capacity(64)).expect("a state has no part of unknown length")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("only what `encode` wrote is decoded")
}
