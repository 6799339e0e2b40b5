//! One node's side of the exchanges within a level.

use std::collections::BTreeSet;

use common::{Progress, Stop};
use serde::{Deserialize, Serialize};

use super::Peers;
use super::dictionary::Dictionary;
use super::parcel::{Codec, Outbox, Parcel};
use crate::store::Components;

/// What a node holds between two exchanges.
#[derive(Serialize, Deserialize)]
pub(crate) struct Spread {
    dictionary: Dictionary,
    /// The states that were late at the last exchange.
    outbox: Outbox,
    /// The parcels whose states are yet to be stored, each with its sender.
    inbox: Vec<(usize, Parcel)>,
    /// The counts of the other nodes, at the last exchange.
    pub elsewhere: Progress,
}

/// What one node sends to another.
#[derive(Serialize, Deserialize)]
struct Shipment {
    parcels: Vec<Parcel>,
    /// The parts that need a name, each with its position.
    news: Vec<(usize, Vec<u8>)>,
    progress: Progress,
    /// Whether the sender has more to send in this level.
    has_more: bool,
    is_stopping: bool,
}

impl Spread {
    pub fn new(initial: &[u32]) -> Self {
        Self {
            dictionary: Dictionary::new(initial),
            outbox: Outbox::default(),
            inbox: Vec::new(),
            elsewhere: Progress::default(),
        }
    }

    /// How many states have come and are not yet stored.
    pub fn arrivals(&self) -> usize {
        self.inbox.iter().map(|(_, parcel)| parcel.len()).sum()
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
        let (mut parcels, mut late) = (Vec::new(), Vec::new());
        parcels.resize_with(peers.nodes(), Vec::new);
        for outbox in outboxes.chain([std::mem::take(&mut self.outbox)]) {
            let filled = parcels.iter_mut().zip(outbox.parcels).filter(|(_, parcel)| parcel.len() > 0);
            filled.for_each(|(all, parcel)| all.push(parcel));
            late.extend(outbox.late);
        }
        let parts = late.iter().flat_map(|(vector, _)| vector.iter().copied().enumerate());
        let nameless: BTreeSet<_> =
            parts.filter(|&(at, id)| self.dictionary.name(at, id).is_none()).collect();
        let news: Vec<_> = nameless.into_iter().map(|(at, id)| (at, components.spell(at, id))).collect();
        let has_more = has_more || !late.is_empty();
        let shipment = |parcels| Shipment { parcels, news: news.clone(), progress, has_more, is_stopping };
        let shipments = peers.trade(parcels.into_iter().map(shipment))?;

        let goes_on = shipments.iter().any(|it| it.has_more) && !shipments.iter().any(|it| it.is_stopping);
        self.elsewhere = Progress::default();
        for (node, shipment) in shipments.into_iter().enumerate() {
            for (at, part) in shipment.news {
                self.dictionary.add(at, components.learn(at, &part).ok_or_else(|| peers.reject(node))?);
            }
            self.inbox.extend(shipment.parcels.into_iter().map(|parcel| (node, parcel)));
            if node != peers.node() {
                self.elsewhere.states += shipment.progress.states;
                self.elsewhere.transitions += shipment.progress.transitions;
            }
        }
        let codec = Codec { dictionary: &self.dictionary, components, nodes: peers.nodes() };
        late.into_iter().for_each(|(vector, link)| self.outbox.add(codec, &vector, link));
        Ok(goes_on)
    }

    pub fn mail<'a>(&'a self, peers: &'a dyn Peers, components: &'a Components) -> Mail<'a> {
        let codec = Codec { dictionary: &self.dictionary, components, nodes: peers.nodes() };
        Mail { peers, codec, inbox: &self.inbox }
    }
}

/// A thread's means to post states, and to open those that have come.
#[derive(Clone, Copy)]
pub(crate) struct Mail<'a> {
    peers: &'a dyn Peers,
    codec: Codec<'a>,
    inbox: &'a [(usize, Parcel)],
}

impl Mail<'_> {
    #[inline]
    pub fn post(&self, outbox: &mut Outbox, vector: &[u32], link: (u64, u64)) {
        outbox.add(self.codec, vector, link);
    }

    /// How many parcels have come.
    pub fn parcels(&self) -> usize {
        self.inbox.len()
    }

    /// Hands on the vector and link of each state in a parcel, until `take` fails.
    #[inline]
    pub fn open<E>(
        &self,
        parcel: usize,
        take: impl FnMut(&[u32], (u64, u64)) -> Result<(), E>,
    ) -> Result<Result<(), E>, Stop> {
        let (sender, parcel) = &self.inbox[parcel];
        parcel.open((self.codec, self.peers.node()), take).ok_or_else(|| self.peers.reject(*sender))
    }
}
