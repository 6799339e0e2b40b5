//! One node's side of the exchanges within a level.

use std::collections::BTreeSet;

use common::{Progress, Stop};
use serde::{Deserialize, Serialize};

use super::Peers;
use super::dictionary::Dictionary;
use super::packet::{Codec, Outbox, Packet};
use crate::store::Components;

/// What a node holds between two exchanges.
#[derive(Serialize, Deserialize)]
pub(crate) struct Exchange {
    dictionary: Dictionary,
    /// The states that were late at the last exchange.
    outbox: Outbox,
    /// The parcels whose states are yet to be stored, each with its sender.
    inbox: Vec<(usize, Packet)>,
    /// The counts of the other nodes, at the last exchange.
    pub remote: Progress,
}

/// What one node sends to another.
#[derive(Serialize, Deserialize)]
struct Envelope {
    packets: Vec<Packet>,
    /// The parts that need a name, each with its position.
    news: Vec<(usize, Vec<u8>)>,
    progress: Progress,
    /// Whether the sender has more to send in this level.
    has_more: bool,
    is_stopping: bool,
}

impl Exchange {
    pub fn new(initial: &[u32]) -> Self {
        Self {
            dictionary: Dictionary::new(initial),
            outbox: Outbox::default(),
            inbox: Vec::new(),
            remote: Progress::default(),
        }
    }

    /// How many states have come and are not yet stored.
    pub fn arrivals(&self) -> usize {
        self.inbox.iter().map(|(_, packet)| packet.len()).sum()
    }

    /// Notes that all of them are.
    pub fn clear_inbox(&mut self) {
        self.inbox.clear();
    }

    /// Whether no state is on its way.
    pub fn is_idle(&self) -> bool {
        self.inbox.is_empty() && self.outbox.is_empty()
    }

    /// Sends the threads' `outboxes`, and fills the inbox. Returns whether the level needs another exchange.
    pub fn exchange(
        &mut self,
        (peers, components): (&dyn Peers, &Components),
        outboxes: impl Iterator<Item = Outbox>,
        (progress, has_more, is_stopping): (Progress, bool, bool),
    ) -> Result<bool, Stop> {
        let (mut packets, mut late) = (Vec::new(), Vec::new());
        packets.resize_with(peers.nodes(), Vec::new);
        for outbox in outboxes.chain([std::mem::take(&mut self.outbox)]) {
            let filled = packets.iter_mut().zip(outbox.packets).filter(|(_, packet)| packet.len() > 0);
            filled.for_each(|(all, packet)| all.push(packet));
            late.extend(outbox.late);
        }
        let most = components.tuning.named_parts;
        let parts = late.iter().flat_map(|(vector, _)| vector.iter().copied().enumerate());
        let nameless: BTreeSet<_> =
            parts.filter(|&(at, id)| self.dictionary.name(at, id, most).is_none()).collect();
        let news: Vec<_> = nameless.into_iter().map(|(at, id)| (at, components.spell(at, id))).collect();
        let has_more = has_more || !late.is_empty();
        let envelope = |packets| Envelope { packets, news: news.clone(), progress, has_more, is_stopping };
        let envelopes = peers.all_to_all(packets.into_iter().map(envelope))?;

        let goes_on = envelopes.iter().any(|it| it.has_more) && !envelopes.iter().any(|it| it.is_stopping);
        self.remote = Progress::default();
        for (node, envelope) in envelopes.into_iter().enumerate() {
            for (at, part) in envelope.news {
                self.dictionary.add(at, components.learn(at, &part).ok_or_else(|| peers.reject(node))?, most);
            }
            self.inbox.extend(envelope.packets.into_iter().map(|packet| (node, packet)));
            if node != peers.node() {
                self.remote.states += envelope.progress.states;
                self.remote.transitions += envelope.progress.transitions;
            }
        }
        let codec = Codec { dictionary: &self.dictionary, components, nodes: peers.nodes() };
        late.into_iter().for_each(|(vector, link)| self.outbox.add(codec, &vector, link));
        Ok(goes_on)
    }

    pub fn router<'a>(&'a self, peers: &'a dyn Peers, components: &'a Components) -> Router<'a> {
        let codec = Codec { dictionary: &self.dictionary, components, nodes: peers.nodes() };
        Router { peers, codec, inbox: &self.inbox }
    }
}

/// A thread's means to post states, and to open those that have come.
#[derive(Clone, Copy)]
pub(crate) struct Router<'a> {
    peers: &'a dyn Peers,
    codec: Codec<'a>,
    inbox: &'a [(usize, Packet)],
}

impl Router<'_> {
    #[inline]
    pub fn post(&self, outbox: &mut Outbox, vector: &[u32], link: (u64, u64)) {
        outbox.add(self.codec, vector, link);
    }

    /// How many parcels have come.
    pub fn packets(&self) -> usize {
        self.inbox.len()
    }

    /// Hands on the vector and link of each state in a parcel, until `take` fails.
    #[inline]
    pub fn open<E>(
        &self,
        packet: usize,
        take: impl FnMut(&[u32], (u64, u64)) -> Result<(), E>,
    ) -> Result<Result<(), E>, Stop> {
        let (sender, packet) = &self.inbox[packet];
        packet.open((self.codec, self.peers.node()), take).ok_or_else(|| self.peers.reject(*sender))
    }
}
