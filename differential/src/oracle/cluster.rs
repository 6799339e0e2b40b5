//! A search on three nodes, and one that is cut short and resumed, against the same search in one piece.

use std::io::{self, Cursor, Read, Write};
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use checker::{Checkpoints, Order, Peers, Report, Search};
use common::{Budget, Progress, Stop};
use if_ir::Observe;

use super::searches::{findings, verdicts};
use super::{Disagreement, Trial, same};
use crate::case::Case;

const NODES: usize = 3;

/// A node that waits longer than this for another has met a fault.
const DEADLINE: Duration = Duration::from_secs(600);

/// In how many runs a resumed search is made.
const RUNS: u64 = 4;

pub(super) fn compare(trial: &Trial, case: &Case) -> Result<(), Disagreement> {
    let search = Search { reduce: true, max_states: Some(4 * trial.max_states), ..trial.search(case) };
    let Some(whole) = trial.check(case, Observe::Findings, search)?.map(|it| it.report) else {
        return Ok(());
    };
    for (name, nodes, runs) in
        [("three nodes", NODES, 1), ("resuming", 1, RUNS), ("resuming on three nodes", NODES, RUNS)]
    {
        let (stored, mut report): (Vec<MemoryCheckpoint>, _) =
            ((0..nodes).map(|_| MemoryCheckpoint::default()).collect(), None);
        for run in 1..=runs {
            let limit = StateLimit(if run == runs { u64::MAX } else { whole.states * run / runs });
            let own = |node: usize| Search {
                budget: if node == nodes - 1 { &limit } else { &common::Unlimited },
                checkpoints: (runs > 1).then_some(&stored[node]),
                ..search
            };
            report = on_nodes(trial, case, (0..nodes).map(own).collect())?;
        }
        let topic = |what| format!("one search against {name}: {what}");
        let other = report.ok_or_else(|| Disagreement::new(topic("the end"), "only the former ends"))?;
        same(&topic("counts"), (whole.states, whole.transitions), (other.states, other.transitions))?;
        same(&topic("findings"), findings(&whole), findings(&other))?;
        same(&topic("verdicts"), verdicts(&whole), verdicts(&other))?;
    }
    let swarm = on_nodes(trial, case, vec![Search { order: Order::Swarm, max_states: None, ..search }; 2])?;
    same("one search against a swarm on two nodes", Some(verdicts(&whole)), swarm.as_ref().map(verdicts))
}

/// The report of node 0, where each node makes one of these searches, unless it is cut short.
fn on_nodes(trial: &Trial, case: &Case, searches: Vec<Search>) -> Result<Option<Report>, Disagreement> {
    let (mut nodes, system) = (Node::cluster(searches.len()), case.close(Observe::Findings)?);
    std::thread::scope(|scope| {
        for (node, search) in nodes.drain(1..).zip(&searches[1..]) {
            let system = &system;
            scope.spawn(move || checker::follow(system, None, &node, search));
        }
        let leader = nodes.remove(0);
        let peers = (searches.len() > 1).then_some(&leader as &dyn Peers);
        let checked = trial.check(case, Observe::Findings, Search { peers, ..searches[0] });
        checker::dismiss(&leader, 0);
        Ok(checked?.map(|it| it.report))
    })
}

/// A node whose peers are threads, with a channel to and from each.
struct Node {
    number: usize,
    to: Vec<mpsc::Sender<Vec<u8>>>,
    from: Mutex<Vec<mpsc::Receiver<Vec<u8>>>>,
}

impl Node {
    fn cluster(count: usize) -> Vec<Self> {
        let node = |number| Self { number, to: Vec::new(), from: Mutex::default() };
        let mut nodes: Vec<Self> = (0..count).map(node).collect();
        for (sender, receiver) in (0..count * count).map(|pair| (pair / count, pair % count)) {
            let (to, from) = mpsc::channel();
            nodes[sender].to.push(to);
            nodes[receiver].from.get_mut().expect("no thread has it yet").push(from);
        }
        nodes
    }
}

impl Peers for Node {
    fn node(&self) -> usize {
        self.number
    }

    fn nodes(&self) -> usize {
        self.to.len()
    }

    fn exchange(&self, messages: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>, Stop> {
        self.to.iter().zip(messages).try_for_each(|(to, message)| to.send(message)).or(Err(Stop::Node))?;
        self.from
            .lock()
            .or(Err(Stop::Node))?
            .iter()
            .map(|from| from.recv_timeout(DEADLINE).or(Err(Stop::Node)))
            .collect()
    }

    fn reject(&self, node: usize) -> Stop {
        panic!("node {} cannot read what node {node} has sent", self.number)
    }

    fn bytes_sent(&self) -> u64 {
        0
    }
}

/// Keeps a checkpoint in memory.
#[derive(Default)]
struct MemoryCheckpoint(Mutex<Option<Vec<u8>>>);

impl Checkpoints for MemoryCheckpoint {
    fn is_due(&self) -> bool {
        false
    }

    fn save(&self, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) {
        let mut bytes = Vec::new();
        write(&mut bytes).expect("a vector takes all");
        *self.0.lock().expect("no panic holds it") = Some(bytes);
    }

    fn open(&self) -> Option<(u32, Box<dyn Read + '_>)> {
        Some((checker::CHECKPOINT_VERSION, Box::new(Cursor::new(self.0.lock().ok()?.clone()?))))
    }
}

/// Ends a search wherever it has so many states, which is mostly within a level.
struct StateLimit(u64);

impl Budget for StateLimit {
    fn poll(&self, progress: &Progress) -> Option<Stop> {
        (progress.states >= self.0).then_some(Stop::Time)
    }

    fn admits(&self, _: u64) -> bool {
        true
    }
}
