//! How each state was first reached, in about a byte.
//!
//! States are numbered in the order in which they are found. Those along a trace are computed again from their links.

use serde::{Deserialize, Serialize};

use super::{Reader, Writer};

/// A link's first byte has three bits for the distance from the previous parent, and five for the code.
/// Their greatest values say that the number follows in full.
const DISTANCE_ESCAPE: u64 = 7;
const CODE_ESCAPE: u64 = 31;

/// The number of the state from which another was first reached, and the code of the edge from there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub parent: u64,
    pub code: u64,
}

/// The links of consecutive states. They are short where the parents rise slowly.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Links {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    parent: u64,
    count: u64,
}

impl Links {
    #[inline]
    pub fn push(&mut self, Link { parent, code }: Link) {
        let distance = parent.wrapping_sub(self.parent);
        self.bytes.push((distance.min(DISTANCE_ESCAPE) << 5 | code.min(CODE_ESCAPE)) as u8);
        if distance >= DISTANCE_ESCAPE {
            self.push_long(distance);
        }
        if code >= CODE_ESCAPE {
            self.push_long(code);
        }
        self.parent = parent;
        self.count += 1;
    }

    pub fn len(&self) -> usize {
        self.count as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = Link> {
        read(&self.bytes)
    }

    fn push_long(&mut self, number: u64) {
        let mut buffer = [0; 10];
        self.bytes.extend_from_slice(postcard::to_slice(&number, &mut buffer).expect("64 bits fit"));
    }
}

/// The links that begin with `bytes`.
fn read(mut bytes: &[u8]) -> impl Iterator<Item = Link> {
    let mut parent = 0_u64;
    std::iter::from_fn(move || {
        let head = u64::from(*bytes.split_off_first()?);
        let mut part = |short: u64, escape: u64| {
            if short < escape {
                return Some(short);
            }
            let (long, rest) = postcard::take_from_bytes(bytes).ok()?;
            bytes = rest;
            Some(long)
        };
        parent = parent.wrapping_add(part(head >> 5, DISTANCE_ESCAPE)?);
        Some(Link { parent, code: part(head & 31, CODE_ESCAPE)? })
    })
}

/// The links of all states but the first, which has the number 0.
#[derive(Default)]
pub(crate) struct Ancestry {
    /// Chunks that never move, so that growing needs no second copy.
    chunks: Vec<Vec<u8>>,
    /// For each run of links: the number of its first state, its chunk, and where it begins there.
    runs: Vec<(u64, u32, u32)>,
    count: u64,
}

impl Ancestry {
    /// Numbers the states of `links`, and returns the first of those numbers.
    pub fn append(&mut self, links: &Links, chunk_bytes: usize) -> u64 {
        if self.chunks.last().is_none_or(|chunk| chunk.len() + links.bytes.len() > chunk_bytes) {
            self.chunks.push(Vec::with_capacity(chunk_bytes));
        }
        let (first, chunk) = (self.count + 1, self.chunks.len() - 1);
        self.runs.push((first, chunk as u32, self.chunks[chunk].len() as u32));
        self.chunks[chunk].extend_from_slice(&links.bytes);
        self.count += links.count;
        first
    }

    pub fn link(&self, state: u64) -> Option<Link> {
        let earlier = self.runs.partition_point(|&(first, ..)| first <= state);
        let &(first, chunk, offset) = self.runs[..earlier].last()?;
        read(self.chunks.get(chunk as usize)?.get(offset as usize..)?).nth((state - first) as usize)
    }

    pub fn save(&self, writer: &mut Writer) {
        writer.put_all(self.chunks.len(), &self.chunks);
        writer.put_all(self.runs.len(), &self.runs);
        writer.put(&self.count);
    }

    pub fn restore(reader: &mut Reader) -> Option<Self> {
        Some(Self { chunks: reader.get_all()?, runs: reader.get_all()?, count: reader.get()? })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn links_read_back(runs in prop::collection::vec(prop::collection::vec((0..20_u64, 0..70_u64), 1..40), 1..8)) {
            let (mut ancestry, mut expected) = (Ancestry::default(), vec![None]);
            for run in runs {
                let (mut links, mut parent, first) = (Links::default(), 0, expected.len() as u64);
                for (distance, code) in run {
                    parent = (parent + distance) % first;
                    links.push(Link { parent, code });
                    expected.push(Some(Link { parent, code }));
                }
                prop_assert_eq!(ancestry.append(&links, 64), first);
            }
            let found: Vec<_> = (0..expected.len() as u64).map(|state| ancestry.link(state)).collect();
            prop_assert_eq!(found, expected);
        }
    }
}
