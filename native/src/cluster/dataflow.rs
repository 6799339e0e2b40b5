//! The timely dataflow that carries the exchanges. Each is one timestamp, and is over when the frontier has passed it.
//!
//! The worker has a thread of its own, so that the node is heard from however long the search keeps it busy.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::thread::Thread;
use std::time::{Duration, Instant};

use serde_bytes::ByteBuf;
use timely::WorkerConfig;
use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact;
use timely::dataflow::operators::{Exchange, Input, Operator, Probe};
use timely::dataflow::{InputHandle, ProbeHandle, StreamVec};
use timely::worker::Worker;

use super::link::{Health, Link};

/// How often a node lets the others hear from it.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// How often a waiting worker looks whether a link has failed.
const TICK: Duration = Duration::from_millis(50);

/// The messages of one exchange, by node.
type Messages = Vec<Vec<u8>>;

/// A message on its way.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Envelope {
    to: u64,
    /// The number of its exchange.
    round: u64,
    from: usize,
    bytes: ByteBuf,
}

/// The search's end of the worker. When it is dropped, the dataflow is closed.
pub struct Dataflow {
    requests: Option<mpsc::Sender<Messages>>,
    replies: mpsc::Receiver<Messages>,
    worker: Thread,
    health: Arc<Health>,
}

impl Dataflow {
    /// Starts the worker of `node`, on a link to each other node.
    pub fn start(links: Vec<Option<Link>>, node: usize, health: Arc<Health>) -> io::Result<Self> {
        let hooks = Hooks::default();
        let threads = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, guard) = initialize_networking_from_sockets(threads, links, node, 1, hooks)?;
        let ((requests, inbox), (outbox, replies)) = (mpsc::channel(), mpsc::channel());
        let watched = health.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            // Dropping these waits for the threads of the links, which after a failure never end.
            let guard = std::mem::ManuallyDrop::new(guard);
            // Without a clock the worker would never sleep.
            let (allocator, clock) = (Allocator::Tcp(builders.remove(0).build()), Some(Instant::now()));
            let mut worker = Worker::new(WorkerConfig::default(), allocator, clock);
            if serve(&mut worker, &inbox, &outbox, &watched).is_some() {
                drop((worker, std::mem::ManuallyDrop::into_inner(guard)));
            } else {
                std::mem::forget(worker);
            }
        })?;
        Ok(Self { requests: Some(requests), replies, worker: thread.thread().clone(), health })
    }

    /// Sends a message to each node, and waits for one from each. `None` once the cluster has failed.
    pub fn exchange(&self, messages: Messages) -> Option<Messages> {
        if self.health.failure.get().is_some() {
            return None;
        }
        self.requests.as_ref()?.send(messages).ok()?;
        self.worker.unpark();
        self.replies.recv().ok()
    }
}

impl Drop for Dataflow {
    fn drop(&mut self) {
        self.requests = None;
        self.worker.unpark();
        while self.health.failure.get().is_none()
            && self.replies.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout)
        {}
    }
}

/// Makes the exchanges that are asked for, and then waits until all nodes have closed the dataflow.
/// `None` as soon as one has failed.
fn serve(
    worker: &mut Worker,
    requests: &mpsc::Receiver<Messages>,
    replies: &mpsc::Sender<Messages>,
    health: &Health,
) -> Option<()> {
    let (node, nodes) = (worker.index(), worker.peers());
    let (mut input, mut heartbeats, probe) = (InputHandle::new(), InputHandle::new(), ProbeHandle::new());
    let arrived = Rc::new(RefCell::new(BTreeMap::new()));
    worker.dataflow::<u64, _, _>(|scope| {
        let (arrived, envelopes): (_, StreamVec<_, Envelope>) =
            (arrived.clone(), scope.input_from(&mut input));
        let to_receiver = pact::Exchange::new(|envelope: &Envelope| envelope.to);
        let delivered =
            envelopes.unary::<CapacityContainerBuilder<Vec<()>>, _, _, _>(to_receiver, "Deliver", |_, _| {
                move |input, _| {
                    input.for_each(|_, all| {
                        arrived.borrow_mut().extend(all.drain(..).map(|it| ((it.round, it.from), it.bytes)))
                    });
                }
            });
        delivered.probe_with(&probe);
        // Timely holds data back until its timestamp is over, so the heartbeats have their own.
        let beats: StreamVec<_, u64> = scope.input_from(&mut heartbeats);
        beats.exchange(|receiver| *receiver).probe();
    });
    let (mut awaited, mut last_heartbeat) = (None, Instant::now());
    let step =
        |worker: &mut Worker| health.failure.get().is_none().then(|| _ = worker.step_or_park(Some(TICK)));
    loop {
        if let Some(round) = awaited.take_if(|round| !probe.less_equal(round)) {
            let mut message = |from| {
                let message = arrived.borrow_mut().remove(&(round, from)).map(ByteBuf::into_vec);
                message.ok_or_else(|| health.fail(from, "has left the search")).ok()
            };
            replies.send((0..nodes).map(&mut message).collect::<Option<_>>()?).ok()?;
        }
        match requests.try_recv() {
            Ok(messages) => {
                let round = *awaited.insert(*input.time());
                for (to, bytes) in (0..).zip(messages) {
                    input.send(Envelope { to, round, from: node, bytes: bytes.into() });
                }
                input.advance_to(round + 1);
            }
            Err(mpsc::TryRecvError::Empty) => {}
            Err(mpsc::TryRecvError::Disconnected) => break,
        }
        if last_heartbeat.elapsed() >= HEARTBEAT {
            (0..nodes as u64).for_each(|to| heartbeats.send(to));
            heartbeats.advance_to(heartbeats.time() + 1);
            last_heartbeat = Instant::now();
        }
        step(worker)?;
    }
    drop((input, heartbeats));
    while worker.has_dataflows() {
        step(worker)?;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;
    use crate::cluster::handshake::SessionKeys;
    use crate::cluster::link::{Frames, SILENCE_TIMEOUT};

    #[test]
    fn a_node_that_is_busy_for_long_is_not_taken_for_dead() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let streams =
            [TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0];
        let run = |(node, stream): (usize, TcpStream)| {
            std::thread::spawn(move || {
                let (health, keys) =
                    (Arc::<Health>::default(), SessionKeys { outgoing: [0; 32], incoming: [0; 32] });
                let mut links = vec![None, None];
                links[1 - node] = Link::new(Frames::new(stream, keys), 1 - node, health.clone()).ok();
                let dataflow = Dataflow::start(links, node, health).unwrap();
                std::thread::sleep((SILENCE_TIMEOUT + HEARTBEAT) * node as u32);
                dataflow.exchange(vec![vec![node as u8, 0], vec![node as u8, 1]])
            })
        };
        let nodes: Vec<_> = streams.into_iter().enumerate().map(run).collect();
        let messages: Vec<_> = nodes.into_iter().map(|it| it.join().unwrap().unwrap()).collect();
        assert_eq!(messages, [[[0, 0], [1, 0]], [[0, 1], [1, 1]]]);
    }
}
