//! A search that several nodes share. Each state is owned by one node, which stores and expands it
//! (Stern and Dill 1997). Node 0 tells the others what to search, and makes the report.

mod dictionary;
mod exchange;
mod packet;
mod paths;

use common::{Stop, on_deep_stack};
use if_ir::{Refinement, System};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Search, bfs_or_swarm};
use crate::store::encode;
use crate::{Challenges, Interpreter};

pub(super) use self::exchange::{Exchange, Header, Router};
pub(super) use self::packet::Outbox;
pub(super) use self::paths::{first_number, trace_back};

/// The nodes of a cluster, as one of them sees them. All must make their exchanges in the same order.
pub trait Peers: Sync {
    /// The number of this node.
    fn node(&self) -> usize;

    /// How many nodes there are.
    fn nodes(&self) -> usize;

    /// Sends a message to each node, this one too, and waits for one from each. Once it has failed, it always does.
    fn exchange(&self, messages: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Stop>;

    /// Gives up the cluster, since `node` has sent what makes no sense.
    fn reject(&self, node: usize) -> Stop;

    /// How many bytes this node has sent to others.
    fn bytes_sent(&self) -> u64;
}

impl dyn Peers + '_ {
    /// Sends `own` to all, and returns what each has sent (an all-gather).
    pub fn share<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>, Stop> {
        self.all_to_all(vec![encode(own); self.nodes()])
    }

    /// Sends each node its own message, and reads those that come.
    fn all_to_all<T: DeserializeOwned>(&self, messages: Vec<Vec<u8>>) -> Result<Vec<T>, Stop> {
        let answers = self.exchange(messages)?.into_iter().enumerate();
        answers.map(|(node, bytes)| postcard::from_bytes(&bytes).map_err(|_| self.reject(node))).collect()
    }
}

/// What node 0 asks of the others.
#[derive(Serialize, Deserialize)]
enum Command {
    Search {
        refinements: Vec<Refinement>,
        is_interleaved: bool,
        max_states: Option<u64>,
        all: bool,
        has_checkpoints: bool,
    },
    End(u8),
}

/// Calls the other nodes to a search of `system`.
pub(super) fn announce_search(peers: &dyn Peers, system: &System, search: &Search) {
    let command = Command::Search {
        refinements: system.refinements.clone(),
        is_interleaved: system.options.interleave,
        max_states: search.max_states,
        all: search.all,
        has_checkpoints: search.checkpoints.is_some(),
    };
    // If this fails, so does the search.
    _ = peers.share(&Some(command));
}

/// Lets the other nodes return from [`follow`] with `word`. Node 0 calls it when it has no more to search.
pub fn dismiss(peers: &dyn Peers, word: u8) {
    _ = peers.share(&Some(Command::End(word)));
}

/// Does the share of a node other than 0 in each search of `system` that node 0 begins, and in the first of its
/// `challenges`, until dismissed.
pub fn follow(
    system: &System,
    challenges: Option<&Challenges>,
    peers: &dyn Peers,
    search: &Search,
) -> Result<u8, Stop> {
    on_deep_stack(|| {
        loop {
            match peers.share(&None)?.swap_remove(0) {
                Some(Command::End(word)) => return Ok(word),
                Some(Command::Search { refinements, is_interleaved, max_states, all, has_checkpoints }) => {
                    let is_main = is_interleaved == system.options.interleave;
                    let asked =
                        if is_main { Some(system) } else { challenges.and_then(Challenges::interleaved) };
                    let mut asked = asked.ok_or_else(|| peers.reject(0))?.clone();
                    if !asked.refine_as(&refinements) {
                        return Err(peers.reject(0));
                    }
                    let checkpoints = search.checkpoints.filter(|_| has_checkpoints);
                    let search = Search { max_states, all, checkpoints, peers: Some(peers), ..*search };
                    bfs_or_swarm(&Interpreter::new(&asked, search.external), &search);
                }
                None => return Err(peers.reject(0)),
            }
        }
    })
}
