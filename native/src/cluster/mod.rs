//! `check --hosts`: the connections among the nodes that share a search.

mod dataflow;
mod handshake;
mod hosts;
mod link;
mod rendezvous;

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use api::load::files;
use checker::Peers;
use common::Stop;
use report::{Diagnostics, codes, counted};
use timely::communication::allocator::zero_copy::stream::Stream;

use self::dataflow::Dataflow;
use self::handshake::Key;
use self::hosts::Host;
use self::link::{Health, Link};
use self::rendezvous::{Failure, Rendezvous};
use crate::fingerprint::Fingerprint;

/// The variable of the environment that holds the key.
const KEY: &str = "SDLV_CLUSTER_KEY";

/// Long enough to start the nodes by hand, one after another.
const DEFAULT_WAIT: Duration = Duration::from_secs(30);

/// The options of a search on several machines. No settings file can ask for one.
#[derive(Clone, Debug, Default)]
pub struct ClusterOptions {
    /// The file that lists the nodes.
    pub hosts: Option<PathBuf>,
    /// Which of those nodes this is, counted from 0.
    pub node: Option<usize>,
    /// How long to wait for the other nodes to come, if not 30 seconds.
    pub wait: Option<Duration>,
}

/// What a node knows of its cluster before it connects.
pub struct NodeConfig {
    hosts: Vec<Host>,
    node: usize,
    key: Key,
    wait: Duration,
}

impl ClusterOptions {
    /// `None` where no cluster is asked for.
    pub fn node_config(&self) -> Result<Option<NodeConfig>, Diagnostics> {
        let Some((path, node)) = self.hosts.as_ref().zip(self.node) else { return Ok(None) };
        let refusal = |message: String| Diagnostics::refusal(codes::CLUSTER, "", message);
        let Some(key) = std::env::var_os(KEY).filter(|it| !it.is_empty()) else {
            return Err(refusal(format!("a cluster needs a key in {KEY}")).with_help(
                "give every node the same long, random text, such as one from `openssl rand -hex 32`",
            ));
        };
        let hosts = hosts::read(path)?;
        if node >= hosts.len() {
            let (file, nodes) = (files::name(path), counted(hosts.len(), "node"));
            return Err(refusal(format!("there is no node {node}: `{file}` lists {nodes}, counted from 0")));
        }
        let wait = self.wait.unwrap_or(DEFAULT_WAIT);
        Ok(Some(NodeConfig { hosts, node, key: Key::new(key.as_encoded_bytes()), wait }))
    }
}

impl NodeConfig {
    /// How many nodes there are.
    pub fn nodes(&self) -> usize {
        self.hosts.len()
    }

    /// Waits for the other nodes, but not for longer than `limit`. Where some never come, the cluster has failed.
    pub fn join(self, fingerprint: Fingerprint, limit: Option<Duration>) -> Result<Cluster, Diagnostics> {
        let Self { hosts, node, key, wait } = self;
        let rendezvous = Rendezvous { hosts: hosts.clone(), node, key, fingerprint };
        let (health, refusal) = (Arc::default(), |message| Diagnostics::refusal(codes::CLUSTER, "", message));
        let (links, dataflow) = match rendezvous.connect(limit.map_or(wait, |it| it.min(wait))) {
            Ok(frames) => connect(frames, node, &health)
                .map(|(links, dataflow)| (links, Ok(Mutex::new(dataflow))))
                .map_err(|error| refusal(format!("cannot use the connections: {error}")))?,
            Err(Failure::Absent(message)) => (Vec::new(), Err(message)),
            Err(Failure::Refused(message)) => return Err(refusal(message)),
        };
        Ok(Cluster { hosts, node, health, links, dataflow })
    }
}

/// Starts the dataflow of `node`, and keeps a handle on each of its links.
fn connect(
    frames: Vec<Option<link::Frames<std::net::TcpStream>>>,
    node: usize,
    health: &Arc<Health>,
) -> std::io::Result<(Vec<Link>, Dataflow)> {
    let link = |(other, it): (_, Option<_>)| it.map(|it| Link::new(it, other, health.clone())).transpose();
    let links: Vec<_> = frames.into_iter().enumerate().map(link).collect::<Result<_, _>>()?;
    let handles = links.iter().flatten().map(Link::try_clone).collect::<Result<_, _>>()?;
    Ok((handles, Dataflow::start(links, node, health.clone())?))
}

/// This node's end of a cluster.
pub struct Cluster {
    hosts: Vec<Host>,
    node: usize,
    health: Arc<Health>,
    links: Vec<Link>,
    /// Or else who has not come.
    dataflow: Result<Mutex<Dataflow>, String>,
}

impl Cluster {
    /// What has gone wrong, if anything.
    pub fn failure(&self) -> Option<String> {
        let lost = self.health.failure.get().map(|(node, how)| format!("{} {how}", name(&self.hosts, *node)));
        self.dataflow.as_ref().err().cloned().or(lost)
    }

    /// Lets the others know at once that the cluster has failed.
    fn fail(&self, node: usize, how: &str) -> Stop {
        self.health.fail(node, how);
        self.links.iter().for_each(Link::cut);
        Stop::Node
    }
}

impl Peers for Cluster {
    fn node(&self) -> usize {
        self.node
    }

    fn nodes(&self) -> usize {
        self.hosts.len()
    }

    fn exchange(&self, messages: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Stop> {
        let dataflow = self.dataflow.as_ref().or(Err(Stop::Node))?;
        let replies = dataflow.lock().unwrap_or_else(PoisonError::into_inner).exchange(messages);
        replies.ok_or_else(|| self.fail(self.node, "could not read what it was sent"))
    }

    fn reject(&self, node: usize) -> Stop {
        self.fail(node, "has sent what makes no sense")
    }

    fn bytes_sent(&self) -> u64 {
        self.health.sent.load(Relaxed)
    }
}

/// A node as messages name it.
fn name(hosts: &[Host], node: usize) -> String {
    let host = hosts.get(node).map(|it| format!(" ({})", it.name));
    format!("node {node}{}", host.unwrap_or_default())
}
