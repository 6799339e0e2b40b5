//! One node's side of the exchanges within a level.

use std::collections::BTreeSet;

use common::{Progress, Stop};
use serde::{Deserialize, Serialize};

use super::Peers;
use super::dictionary::Dictionary;
use super::packet::{Codec, Outbox, Packet};
use crate::store::{Components, encode};

/// What a node holds between two exchanges.
#[derive(Serialize, Deserialize)]
pub(crate) struct Exchange {
    dictionary: Dictionary,
    /// The states whose parts got their names at the last exchange.
    outbox: Outbox,
    /// The packets whose states are yet to be stored, each with its sender.
    pub inbox: Vec<(usize, Packet)>,
    /// The counts of the other nodes, at the last exchange.
    pub remote: Progress,
}

/// What one node sends to another.
#[derive(Serialize, Deserialize)]
struct Envelope {
    packets: Vec<Packet>,
    /// The parts that need a name, each with its position.
    new_parts: Vec<(usize, Vec<u8>)>,
    header: Header,
}

/// How the sender stands.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Header {
    pub progress: Progress,
    /// Whether it has more to send in this level.
    pub has_more: bool,
    pub is_stopping: bool,
}

impl Exchange {
    pub fn new(initial: &[u32]) -> Self {
        let (outbox, inbox, remote) = Default::default();
        Self { dictionary: Dictionary::new(initial), outbox, inbox, remote }
    }

    /// How many states have come and are not yet stored.
    pub fn arrivals(&self) -> usize {
        self.inbox.iter().map(|(_, packet)| packet.len()).sum()
    }

    /// Whether no state is on its way.
    pub fn is_idle(&self) -> bool {
        self.inbox.is_empty() && self.outbox.is_empty()
    }

    /// Sends the threads' `outboxes`, and fills the inbox. Returns whether the level needs another exchange.
    pub fn exchange(
        &mut self,
        peers: &dyn Peers,
        components: &Components,
        outboxes: impl Iterator<Item = Outbox>,
        mut header: Header,
    ) -> Result<bool, Stop> {
        let (mut packets, mut deferred) = (Vec::new(), Vec::new());
        packets.resize_with(peers.nodes(), Vec::new);
        for outbox in outboxes.chain([std::mem::take(&mut self.outbox)]) {
            let filled = packets.iter_mut().zip(outbox.packets).filter(|(_, packet)| packet.len() > 0);
            filled.for_each(|(all, packet)| all.push(packet));
            deferred.extend(outbox.deferred);
        }
        let most = components.tuning.named_parts;
        let parts = deferred.iter().flat_map(|(vector, _)| vector.iter().copied().enumerate());
        let nameless = parts.filter(|&(at, id)| self.dictionary.name(at, id, most).is_none());
        let in_full = |(at, id)| (at, components.encode_part(at, id));
        let new_parts: Vec<_> = BTreeSet::from_iter(nameless).into_iter().map(in_full).collect();
        header.has_more |= !deferred.is_empty();
        let envelope = |packets| encode(&Envelope { packets, new_parts: new_parts.clone(), header });
        let envelopes: Vec<Envelope> = peers.all_to_all(packets.into_iter().map(envelope).collect())?;

        let headers = || envelopes.iter().map(|it| it.header);
        let goes_on = headers().any(|it| it.has_more) && !headers().any(|it| it.is_stopping);
        self.remote = Progress::default();
        for (node, envelope) in envelopes.into_iter().enumerate() {
            for (at, part) in envelope.new_parts {
                let id = components.decode_part(at, &part).ok_or_else(|| peers.reject(node))?;
                self.dictionary.add(at, id, most);
            }
            self.inbox.extend(envelope.packets.into_iter().map(|packet| (node, packet)));
            if node != peers.node() {
                self.remote.states += envelope.header.progress.states;
                self.remote.transitions += envelope.header.progress.transitions;
            }
        }
        let codec = Codec { dictionary: &self.dictionary, components, nodes: peers.nodes() };
        deferred.into_iter().for_each(|(vector, link)| self.outbox.add(codec, &vector, link));
        Ok(goes_on)
    }

    pub fn router<'a>(&'a self, peers: &'a dyn Peers, components: &'a Components) -> Router<'a> {
        let codec = Codec { dictionary: &self.dictionary, components, nodes: peers.nodes() };
        Router { peers, codec, inbox: &self.inbox }
    }
}

/// A thread's means to send states, and to open those that have come.
#[derive(Clone, Copy)]
pub(crate) struct Router<'a> {
    pub peers: &'a dyn Peers,
    pub codec: Codec<'a>,
    pub inbox: &'a [(usize, Packet)],
}
