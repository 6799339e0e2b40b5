//! States on their way to the node that owns them.

use serde::{Deserialize, Serialize};

use super::dictionary::{Dictionary, NAME_BITS, Name, UNNAMED};
use crate::Tuning;
use crate::store::{Components, GOLDEN, Link, Links, append};

/// With more nodes than this an outbox grows in proportion, so that its packets do not get too small.
const NODES_PER_OUTBOX: usize = 128;

/// Some states for one node, each with the edge that leads to it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Packet {
    /// The bits of the name at each position.
    widths: Vec<u8>,
    /// The names of one state after another, each state in whole bytes.
    #[serde(with = "serde_bytes")]
    names: Vec<u8>,
    /// The parts that have no name, in order.
    #[serde(with = "serde_bytes")]
    unnamed: Vec<u8>,
    links: Links,
}

/// A hash of a state that is the same on every node, and 0 for the first state.
#[derive(Default)]
struct OwnerHash(u64);

impl OwnerHash {
    #[inline]
    fn add(&mut self, part: u64) {
        self.0 = (self.0.rotate_left(23) ^ part).wrapping_mul(GOLDEN);
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.add(u64::from(*byte)));
    }

    fn owner(self, nodes: usize) -> usize {
        let hash = (self.0 ^ self.0 >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((u128::from(hash) * nodes as u128) >> 64) as usize
    }
}

/// What a node needs to write and read packets.
#[derive(Clone, Copy)]
pub(crate) struct Codec<'a> {
    pub(super) dictionary: &'a Dictionary,
    pub components: &'a Components,
    pub nodes: usize,
}

impl Packet {
    pub fn len(&self) -> usize {
        self.links.len()
    }

    #[inline]
    fn push(&mut self, names: &[Name], link: Link) {
        let (mut bits, mut filled) = (0_u64, 0);
        for (name, width) in names.iter().zip(&self.widths) {
            bits |= u64::from(*name) << filled;
            filled += usize::from(*width);
            if filled >= 32 {
                self.names.extend_from_slice(&(bits as u32).to_le_bytes());
                (bits, filled) = (bits >> 32, filled - 32);
            }
        }
        // A copy of a fixed length needs no call.
        self.names.extend_from_slice(&bits.to_le_bytes());
        self.names.truncate(self.names.len() - size_of::<u64>() + filled.div_ceil(8));
        self.links.push(link);
    }

    /// Hands on the vector and link of each state, until `take` fails.
    /// `None` unless all is well-formed, and belongs to `node`.
    pub fn open<E>(
        &self,
        codec: Codec,
        node: usize,
        mut take: impl FnMut(&[u32], Link) -> Result<(), E>,
    ) -> Option<Result<(), E>> {
        let mut vector = vec![0; codec.components.width()];
        let size = self.widths.iter().map(|it| usize::from(*it)).sum::<usize>().div_ceil(8);
        let has_widths = self.widths.len() == vector.len() && self.widths.iter().all(|it| *it <= NAME_BITS);
        if !has_widths || size.checked_mul(self.len())? != self.names.len() {
            return None;
        }
        // With some more bytes behind it, every name can be read in one load.
        let names = [&self.names[..], &[0; 4]].concat();
        let (mut unnamed, mut links) = (&self.unnamed[..], self.links.iter());
        for nth in 0..self.len() {
            let (mut hash, mut bit) = (OwnerHash::default(), 8 * nth * size);
            for (at, (id, width)) in vector.iter_mut().zip(&self.widths).enumerate() {
                let bits = u32::from_le_bytes(*names[bit / 8..].first_chunk()?) >> (bit % 8);
                let name = bits & ((1 << width) - 1);
                bit += usize::from(*width);
                hash.add(name.into());
                *id = if name == UNNAMED {
                    let part: &[u8];
                    (part, unnamed) = postcard::take_from_bytes(unnamed).ok()?;
                    hash.add_bytes(part);
                    codec.components.decode_part(at, part)?
                } else {
                    codec.dictionary.id(at, name)?
                };
            }
            if hash.owner(codec.nodes) != node {
                return None;
            }
            if let Err(error) = take(&vector, links.next()?) {
                return Some(Err(error));
            }
        }
        unnamed.is_empty().then_some(Ok(()))
    }
}

/// What a thread has to send at the next exchange.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outbox {
    /// By node.
    pub(super) packets: Vec<Packet>,
    /// The states that wait for the names of their parts, with their links.
    pub(super) deferred: Vec<(Vec<u32>, Link)>,
    count: usize,
    names: Vec<Name>,
}

impl Outbox {
    pub fn is_full(&self, tuning: &Tuning) -> bool {
        self.count >= tuning.outbox_states * self.packets.len().max(NODES_PER_OUTBOX) / NODES_PER_OUTBOX
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub fn add(&mut self, codec: Codec, vector: &[u32], link: Link) {
        let (mut hash, mut unnamed) = (OwnerHash::default(), Vec::new());
        let most = codec.components.tuning.named_parts;
        self.count += 1;
        self.names.resize(vector.len(), 0);
        for (at, (id, name)) in vector.iter().zip(&mut self.names).enumerate() {
            let Some(known) = codec.dictionary.name(at, *id, most) else {
                return self.deferred.push((vector.to_vec(), link));
            };
            *name = known;
            hash.add(known.into());
            if known == UNNAMED {
                let part = codec.components.encode_part(at, *id);
                hash.add_bytes(&part);
                unnamed = append(&part, unnamed);
            }
        }
        if self.packets.is_empty() {
            let widths = codec.dictionary.widths(most);
            self.packets.resize_with(codec.nodes, || Packet { widths: widths.clone(), ..Packet::default() });
        }
        let packet = &mut self.packets[hash.owner(codec.nodes)];
        packet.push(&self.names, link);
        if !unnamed.is_empty() {
            packet.unnamed.append(&mut unnamed);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::store::encode;
    use crate::{Interpreter, State};

    const COUNTERS: &str = "SYSTEM s; SIGNAL told(Integer); BLOCK b;
        PROCESS p (2, 2); DCL n Integer := 0; START; NEXTSTATE on;
          STATE on; PROVIDED n < 20; TASK n := n + 1; OUTPUT told(n) TO SELF; NEXTSTATE -;
            INPUT told(n); NEXTSTATE -;
        ENDPROCESS; ENDBLOCK; ENDSYSTEM;";

    /// The states of a run, which takes the first or the last step as `choices` say.
    fn run(interpreter: &Interpreter, choices: &[bool]) -> Vec<State> {
        let next = |state: &mut State, is_first: &bool| {
            let mut steps = interpreter.moves(state).steps.into_iter();
            *state = if *is_first { steps.next() } else { steps.next_back() }?.target?;
            Some(state.clone())
        };
        choices.iter().scan(interpreter.initial(), next).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(40))]

        #[test]
        fn states_reach_their_owners_whatever_ids_those_have(
            choices in prop::collection::vec(any::<bool>(), 1..70),
            (at, flip) in (any::<prop::sample::Index>(), 1..=255_u8),
        ) {
            let model = sdl_front::analyse(&common::Sources::single("s.pr", COUNTERS), &Default::default()).model;
            let system = if_ir::System::close(model.unwrap(), Default::default(), Default::default()).unwrap();
            let interpreter = Interpreter::new(&system, None);
            let states = run(&interpreter, &choices);
            let [near, far] = [(); 2].map(|()| Components::new(&interpreter, Tuning::SMALL));
            states.iter().rev().for_each(|state| _ = far.ids(state));
            let [mut ours, mut theirs] = [&near, &far].map(|it| Dictionary::new(&it.ids(&interpreter.initial())));
            for (at, id) in states.iter().flat_map(|state| near.ids(state).into_iter().enumerate()) {
                ours.add(at, id, Tuning::SMALL.named_parts);
                theirs.add(at, far.decode_part(at, &near.encode_part(at, id)).unwrap(), Tuning::SMALL.named_parts);
            }
            let sender = Codec { dictionary: &ours, components: &near, nodes: 3 };
            let receiver = Codec { dictionary: &theirs, components: &far, nodes: 3 };
            let (mut outbox, mut arrived) = (Outbox::default(), vec![None; states.len()]);
            (0..).zip(&states).for_each(|(nth, state)| outbox.add(sender, &near.ids(state), Link { parent: nth, code: 0 }));
            for (node, packet) in outbox.packets.iter().enumerate().filter(|(_, it)| it.len() > 0) {
                let mut take = |vector: &[u32], link: Link| {
                    arrived[link.parent as usize] = Some(far.state(vector));
                    Ok::<_, ()>(())
                };
                prop_assert_eq!(packet.open(receiver, node, &mut take), Some(Ok(())));
                prop_assert_eq!(packet.open(receiver, (node + 1) % 3, &mut take), None);

                // What is let through of a damaged one still stands for states.
                let mut bytes = encode(packet);
                *at.get_mut(&mut bytes) ^= flip;
                if let Ok(damaged) = postcard::from_bytes::<Packet>(&bytes) {
                    damaged.open(receiver, node, |vector, _| (far.ids(&far.state(vector)) == vector).then_some(()).ok_or(()))
                        .transpose().unwrap();
                }
            }
            prop_assert_eq!(arrived, states.into_iter().map(Some).collect::<Vec<_>>());
        }
    }
}
