//! Each node calls those before it in the list, and is called by those after it.

use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::handshake::Key;
use super::hosts::Host;
use super::link::Frames;
use crate::fingerprint::Fingerprint;
use crate::is_interrupted;

/// How long a connection may take to come about, and each message of its handshake.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);

/// How often a node looks for callers.
const TICK: Duration = Duration::from_millis(20);

/// How long it waits before it calls a node again that was not there.
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// How many handshakes with callers may be under way.
const MAX_CALLERS: usize = 64;

/// Why the nodes have not come together.
pub enum Failure {
    /// They are set up wrongly, as this tells.
    Refused(String),
    /// Some have not come, as this tells.
    Absent(String),
}

/// One node's part in setting up a cluster.
pub struct Rendezvous {
    /// All nodes.
    pub hosts: Vec<Host>,
    /// This one.
    pub node: usize,
    /// What all must know.
    pub key: Key,
    /// What all must have in common.
    pub fingerprint: Fingerprint,
}

/// A node that has proved the key, with its fingerprint.
type Arrival = (usize, Frames<TcpStream>, Fingerprint);

/// What comes of a connection, with the number of the node if this one has called.
type Event = (Option<usize>, io::Result<Arrival>);

impl Rendezvous {
    /// A connection to each other node. Nothing listens any more when this returns.
    pub fn connect(self, wait: Duration) -> Result<Vec<Option<Frames<TcpStream>>>, Failure> {
        let (this, started, is_over) = (Arc::new(self), Instant::now(), Arc::new(AtomicBool::new(false)));
        let own = &this.hosts[this.node];
        let listener =
            TcpListener::bind(&own.addresses[..]).and_then(|it| it.set_nonblocking(true).map(|()| it));
        let listener =
            listener.map_err(|error| Failure::Refused(format!("cannot listen on {}: {error}", own.name)))?;
        let (report, events) = mpsc::channel();
        for callee in 0..this.node {
            let (this, report, is_over) = (this.clone(), report.clone(), is_over.clone());
            std::thread::spawn(move || this.keep_calling(callee, &report, &is_over));
        }
        let mut progress = Progress::new(&this);
        let mut callers = 0;
        while progress.missing().next().is_some() && progress.fatal.is_none() {
            if started.elapsed() >= wait || is_interrupted() {
                break;
            }
            while callers < MAX_CALLERS
                && let Ok((stream, _)) = listener.accept()
            {
                let (this, report) = (this.clone(), report.clone());
                std::thread::spawn(move || _ = report.send((None, this.answer(stream))));
                callers += 1;
            }
            if let Ok((callee, arrival)) = events.recv_timeout(TICK) {
                callers -= usize::from(callee.is_none());
                progress.note(callee, arrival);
            }
        }
        is_over.store(true, Relaxed);
        progress.finish(started.elapsed())
    }

    fn keep_calling(&self, callee: usize, report: &mpsc::Sender<Event>, is_over: &AtomicBool) {
        for address in self.hosts[callee].addresses.iter().cycle().take_while(|_| !is_over.load(Relaxed)) {
            let arrival = TcpStream::connect_timeout(address, HANDSHAKE_TIMEOUT).and_then(prepared).and_then(
                |mut it| {
                    let keys = self.key.call(&mut it, self.node as u32, callee as u32)?;
                    self.exchange_fingerprints(callee, Frames::new(it, keys))
                },
            );
            let has_arrived = arrival.is_ok();
            if report.send((Some(callee), arrival)).is_err() || has_arrived {
                return;
            }
            std::thread::sleep(RETRY_DELAY);
        }
    }

    fn answer(&self, stream: TcpStream) -> io::Result<Arrival> {
        let mut stream = prepared(stream)?;
        let (caller, keys) = self.key.answer(&mut stream, self.node as u32)?;
        self.exchange_fingerprints(caller as usize, Frames::new(stream, keys))
    }

    fn exchange_fingerprints(&self, node: usize, mut frames: Frames<TcpStream>) -> io::Result<Arrival> {
        frames.send(&serde_json::to_vec(&self.fingerprint)?)?;
        let theirs = serde_json::from_slice(&frames.receive()?)?;
        Ok((node, frames, theirs))
    }
}

fn prepared(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT)).map(|()| stream)
}

/// Who has come so far.
struct Progress<'a> {
    rendezvous: &'a Rendezvous,
    links: Vec<Option<Frames<TcpStream>>>,
    /// By node: why it could not be called.
    errors: Vec<Option<io::Error>>,
    /// How many callers were turned away.
    rejected: usize,
    /// The first node that differs, and in what. The others are still awaited, so that all of them learn of it.
    difference: Option<String>,
    /// What makes waiting pointless.
    fatal: Option<String>,
}

impl<'a> Progress<'a> {
    fn new(rendezvous: &'a Rendezvous) -> Self {
        let (links, errors) = rendezvous.hosts.iter().map(|_| (None, None)).unzip();
        Self { rendezvous, links, errors, rejected: 0, difference: None, fatal: None }
    }

    fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.links.len()).filter(|node| self.links[*node].is_none() && *node != self.rendezvous.node)
    }

    fn name(&self, node: usize) -> String {
        super::name(&self.rendezvous.hosts, node)
    }

    fn note(&mut self, callee: Option<usize>, arrival: io::Result<Arrival>) {
        match (callee, arrival) {
            (_, Ok((node, frames, theirs))) => {
                if let Some(what) = self.rendezvous.fingerprint.difference(&theirs) {
                    let message = format!("{} has {what}", self.name(node));
                    self.difference.get_or_insert(message);
                }
                if self.missing().any(|it| it == node) {
                    self.links[node] = Some(frames);
                } else {
                    self.fatal = Some(format!("two nodes take themselves for {}", self.name(node)));
                }
            }
            (Some(node), Err(error)) if error.kind() == ErrorKind::PermissionDenied => {
                self.fatal = Some(format!("{} has another key, or another list of hosts", self.name(node)));
            }
            (Some(node), Err(error)) => self.errors[node] = Some(error),
            (None, Err(_)) => self.rejected += 1,
        }
    }

    fn finish(self, waited: Duration) -> Result<Vec<Option<Frames<TcpStream>>>, Failure> {
        if let Some(message) = self.difference.clone().or(self.fatal.clone()) {
            return Err(Failure::Refused(message));
        }
        let why = |node: usize| self.errors[node].as_ref().map(|it| format!(" [{it}]")).unwrap_or_default();
        let missing: Vec<_> = self.missing().map(|node| self.name(node) + &why(node)).collect();
        if missing.is_empty() {
            return Ok(self.links);
        }
        let mut message = format!("{} did not come within {} s", missing.join(", "), waited.as_secs());
        if self.rejected > 0 {
            let callers = report::counted(self.rejected, "caller");
            message += &format!("; {callers} did not prove the key");
        }
        Err(Failure::Absent(message))
    }
}
