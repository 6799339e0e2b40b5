//! The states that wait to be expanded.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How many states a depth-first search expands side by side, so that their look-ups overlap.
const BEAM: usize = 4;

/// States of one depth with consecutive numbers.
#[derive(Serialize, Deserialize)]
pub(super) struct Block {
    pub first: u64,
    pub depth: u64,
    pub words: Vec<u64>,
}

/// The part of a block that a thread takes at a time.
#[derive(Clone, Default)]
pub(super) struct Chunk {
    pub block: usize,
    pub range: Range<usize>,
}

#[derive(Default)]
pub(super) struct Frontier {
    /// From the oldest to the newest.
    pub blocks: Vec<Block>,
    /// The states that the present round takes.
    pub chunks: Vec<Chunk>,
}

impl Frontier {
    /// Gives the next round all states at the least `depth`, in chunks of one `size`.
    pub fn choose_level(&mut self, depth: u64, size: usize) {
        self.chunks.clear();
        let level = self.blocks.iter().take_while(|it| it.depth == depth);
        for (block, Block { words, .. }) in level.enumerate() {
            let chunk = |start| Chunk { block, range: start..words.len().min(start + size) };
            self.chunks.extend((0..words.len()).step_by(size).map(chunk));
        }
    }

    /// Gives the next round the newest few states.
    pub fn choose_newest(&mut self) {
        self.chunks.clear();
        if let Some((block, Block { words, .. })) = self.blocks.iter().enumerate().next_back() {
            self.chunks.push(Chunk { block, range: words.len().saturating_sub(BEAM)..words.len() });
        }
    }

    /// Drops the states of the chunks that were `taken`, except for the `rests` that a stop has left unexpanded.
    pub fn drop_expanded(&mut self, taken: usize, rests: impl Iterator<Item = Chunk>) {
        let taken = &self.chunks[..self.chunks.len().min(taken)];
        let Some((first, last)) = taken.first().zip(taken.last()) else { return };
        let rests = rests.filter(|chunk| !chunk.range.is_empty()).map(|Chunk { block, range }| {
            let Block { first, depth, words } = &self.blocks[block];
            Block { first: first + range.start as u64, depth: *depth, words: words[range].to_vec() }
        });
        let (rests, block) = (rests.collect::<Vec<_>>(), &mut self.blocks[last.block]);
        if last.range.end < block.words.len() {
            block.words.drain(..last.range.end);
            block.first += last.range.end as u64;
        } else {
            block.words.truncate(first.range.start);
        }
        let end = last.block + usize::from(block.words.is_empty());
        self.blocks.splice(first.block..end, rests);
    }
}
