//! Partition refinement by signatures.
//!
//! A round looks only at the states that have a step into a block made in the round before, and the largest
//! piece of a block keeps its number. So a state changes its block at most log n times, and a long chain costs
//! no more than a shallow graph. A signature names those of its inert successors instead of copying them, as Martens
//! and Laveaux do, which keeps it as short as the state's list of edges.

use std::ops::Range;

use common::Stop;

use crate::stored::targets;
use crate::{Equivalence, Label, Limits, Lts, Numbered, State};

/// A label and a block, or `INERT` and the number of a signature.
type Move = (u32, u32);

const INERT: u32 = u32::MAX;

/// The class of each state, and their number. For branching, hidden steps must lead to lower numbers.
pub(super) fn classes(lts: &Lts, kind: Equivalence, limits: Limits) -> Result<(Vec<u32>, usize), Stop> {
    let all: Vec<State> = (0..lts.states() as State).collect();
    let mut partition = Partition {
        lts,
        backward: lts.reversed(),
        is_branching: kind.is_weak(),
        block: vec![0; all.len()],
        ranges: Vec::from([0..all.len() as u32; 1]),
        is_dirty: vec![true; all.len()],
        signature: vec![0; all.len()],
        order: all.clone(),
        position: all.clone(),
    };
    let mut dirty = all;
    while !dirty.is_empty() {
        limits.poll(partition.ranges.len())?;
        dirty = partition.round(dirty);
    }
    Ok((partition.block, partition.ranges.len()))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    block: u32,
    signature: u32,
    state: State,
}

struct Partition<'a> {
    lts: &'a Lts,
    backward: Lts,
    is_branching: bool,
    block: Vec<u32>,
    /// The states, with those of each block together, and where each state and each block is among them.
    order: Vec<State>,
    position: Vec<u32>,
    ranges: Vec<Range<u32>>,
    /// Whether a state's signature has changed. The clean states of a block share one, unlike any dirty state's.
    is_dirty: Vec<bool>,
    signature: Vec<u32>,
}

impl Partition<'_> {
    fn block(&self, state: State) -> u32 {
        self.block[state as usize]
    }

    /// Splits the blocks of the `dirty` states, and returns those that are dirty then.
    fn round(&mut self, mut dirty: Vec<State>) -> Vec<State> {
        dirty.sort_unstable();
        self.number_signatures(&dirty);
        let key = |state: State| Member {
            block: self.block(state),
            signature: self.signature[state as usize],
            state,
        };
        let mut keyed: Vec<_> = dirty.iter().map(|state| key(*state)).collect();
        keyed.sort_unstable();
        dirty.iter().for_each(|state| self.is_dirty[*state as usize] = false);
        let mut moved = Vec::new();
        keyed.chunk_by(|a, b| a.block == b.block).for_each(|members| self.split(members, &mut moved));
        self.affected(&moved)
    }

    /// Numbers the signatures of `dirty`, which is ascending.
    fn number_signatures(&mut self, dirty: &[State]) {
        let mut known = Numbered::<Box<[Move]>>::default();
        let mut moves = Vec::new();
        for &state in dirty {
            moves.clear();
            moves.extend(self.lts.edges(state).iter().map(|edge| {
                let (target, block) = (edge.target as usize, self.block(edge.target));
                let is_inert = self.is_branching && edge.label == Label::HIDDEN && block == self.block(state);
                if is_inert && self.is_dirty[target] {
                    (INERT, self.signature[target])
                } else {
                    (edge.label.0, block)
                }
            }));
            moves.sort_unstable();
            moves.dedup();
            // Only the latest signature can name the others.
            let inherited = moves.split_last().filter(|((kind, latest), others)| {
                *kind == INERT && others.iter().all(|it| known[*latest as usize].binary_search(it).is_ok())
            });
            let number =
                inherited.map(|(&(_, latest), _)| latest as usize).or_else(|| known.get_index_of(&*moves));
            let number = number.unwrap_or_else(|| known.insert_full(moves[..].into()).0);
            self.signature[state as usize] = number as u32;
        }
    }

    /// Splits one block, given its dirty states by signature. Notes each state that leaves it, and the block.
    fn split(&mut self, members: &[Member], moved: &mut Vec<(State, u32)>) {
        let old = members[0].block;
        let (whole, mut pieces) = (self.ranges[old as usize].clone(), Vec::new());
        let mut next = whole.start;
        for alike in members.chunk_by(|a, b| a.signature == b.signature) {
            pieces.push(next..next + alike.len() as u32);
            for &Member { state, .. } in alike {
                let (other, from) = (self.order[next as usize], self.position[state as usize]);
                self.order.swap(next as usize, from as usize);
                (self.position[state as usize], self.position[other as usize]) = (next, from);
                next += 1;
            }
        }
        if next < whole.end {
            pieces.push(next..whole.end);
        }
        let largest = (0..pieces.len()).max_by_key(|at| pieces[*at].len()).unwrap_or_default();
        self.ranges[old as usize] = pieces.swap_remove(largest);
        for piece in pieces {
            for &state in &self.order[piece.start as usize..piece.end as usize] {
                self.block[state as usize] = self.ranges.len() as u32;
                moved.push((state, old));
            }
            self.ranges.push(piece);
        }
    }

    /// The states whose signatures change because these have moved.
    fn affected(&mut self, moved: &[(State, u32)]) -> Vec<State> {
        let (block, mut dirty) = (|state: State| self.block[state as usize], Vec::new());
        let mut mark = |state: State, dirty: &mut Vec<State>| {
            let can_split = self.ranges[block(state) as usize].len() > 1;
            if can_split && !std::mem::replace(&mut self.is_dirty[state as usize], true) {
                dirty.push(state);
            }
        };
        for &(state, old) in moved {
            for edge in self.backward.edges(state) {
                if !(self.is_branching && edge.label == Label::HIDDEN && block(edge.target) == block(state)) {
                    mark(edge.target, &mut dirty);
                }
            }
            if self.is_branching && targets(self.lts.edges(state), Label::HIDDEN).any(|it| block(it) == old) {
                mark(state, &mut dirty);
            }
        }
        let mut next = 0;
        while let Some(&state) = dirty.get(next).filter(|_| self.is_branching) {
            let inert =
                targets(self.backward.edges(state), Label::HIDDEN).filter(|it| block(*it) == block(state));
            inert.for_each(|source| mark(source, &mut dirty));
            next += 1;
        }
        dirty
    }
}
