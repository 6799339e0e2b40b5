//! A connection between two nodes, on which nobody without the key can change, add or repeat a byte.

use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use timely::communication::allocator::zero_copy::stream::Stream;

use super::handshake::SessionKeys;

/// A node that sends nothing for this long has failed.
pub const SILENCE_TIMEOUT: Duration = Duration::from_secs(10);

/// The most bytes in a frame. An empty one ends the stream.
const MAX_FRAME: usize = 1 << 16;

/// What all links of a node have in common.
#[derive(Default)]
pub struct Health {
    /// The first node that has failed, and how.
    pub failure: OnceLock<(usize, String)>,
    /// The bytes that were sent.
    pub sent: AtomicU64,
}

impl Health {
    /// Notes a failure, unless there has been one.
    pub fn fail(&self, node: usize, how: &str) {
        self.failure.get_or_init(|| (node, how.to_owned()));
    }
}

/// Frames of a length, some bytes, and a keyed hash of both and of the frame's number.
pub struct Frames<S> {
    stream: S,
    keys: SessionKeys,
    /// How many frames were written and read.
    written: u64,
    read: u64,
}

fn mac(key: &[u8; 32], number: &mut u64, bytes: &[u8]) -> blake3::Hash {
    *number += 1;
    blake3::Hasher::new_keyed(key).update(bytes).update(&number.to_le_bytes()).finalize()
}

impl<S: Read + Write> Frames<S> {
    /// Frames on a stream whose handshake has given these `keys`.
    pub fn new(stream: S, keys: SessionKeys) -> Self {
        Self { stream, keys, written: 0, read: 0 }
    }

    /// Returns how many bytes the frame took.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mac = mac(&self.keys.outgoing, &mut self.written, bytes);
        let frame = [&(bytes.len() as u32).to_le_bytes(), bytes, mac.as_bytes()].concat();
        self.stream.write_all(&frame).map(|()| frame.len())
    }

    /// The bytes of the next frame. `InvalidData` means that it is not the one that was sent.
    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        self.stream.read_exact(&mut length)?;
        let length = Some(u32::from_le_bytes(length) as usize).filter(|it| *it <= MAX_FRAME);
        let length = length.ok_or(ErrorKind::InvalidData)?;
        let mut frame = vec![0; length + blake3::OUT_LEN];
        self.stream.read_exact(&mut frame)?;
        let is_genuine = mac(&self.keys.incoming, &mut self.read, &frame[..length]) == frame[length..];
        frame.truncate(length);
        if is_genuine { Ok(frame) } else { Err(ErrorKind::InvalidData.into()) }
    }
}

/// What timely reads from and writes to. One clone does the one, and another the other.
///
/// Timely panics at an error, so a link gives none. It notes the failure, and is silent from then on.
pub struct Link {
    frames: Frames<TcpStream>,
    unread: Cursor<Vec<u8>>,
    node: usize,
    health: Arc<Health>,
}

impl Link {
    /// The link to `node`.
    pub fn new(frames: Frames<TcpStream>, node: usize, health: Arc<Health>) -> io::Result<Self> {
        frames.stream.set_read_timeout(Some(SILENCE_TIMEOUT))?;
        Ok(Self { frames, unread: Cursor::default(), node, health })
    }

    /// Breaks the connection, which the other end takes for a failure.
    pub fn cut(&self) {
        _ = self.frames.stream.shutdown(Shutdown::Both);
    }

    fn fail(&self, error: &io::Error) {
        let how = match error.kind() {
            ErrorKind::InvalidData => "has sent bytes that were changed on the way".to_owned(),
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                format!("has been silent for {} s", SILENCE_TIMEOUT.as_secs())
            }
            _ => "has ended or lost its connection".to_owned(),
        };
        self.health.fail(self.node, &how);
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = Cursor::new(self.frames.receive().unwrap_or_else(|error| {
                self.fail(&error);
                loop {
                    std::thread::park();
                }
            }));
        }
        self.unread.read(buffer)
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(MAX_FRAME)];
        match self.frames.send(bytes) {
            Ok(size) => _ = self.health.sent.fetch_add(size as u64, Relaxed),
            Err(error) => self.fail(&error),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        let frames = Frames { stream: self.frames.stream.try_clone()?, ..self.frames };
        Ok(Self { frames, unread: Cursor::default(), node: self.node, health: self.health.clone() })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.frames.stream.set_nonblocking(nonblocking)
    }

    /// Timely calls this when it has written all.
    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        let Frames { stream, keys, written, .. } = &self.frames;
        _ = Frames { stream, keys: *keys, written: *written, read: 0 }.send(&[]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a node reads of `bytes`, frame by frame, and why it stops.
    fn received(bytes: Vec<u8>, key: [u8; 32]) -> (Vec<Vec<u8>>, ErrorKind) {
        let (mut frames, mut all) =
            (Frames::new(Cursor::new(bytes), SessionKeys { outgoing: [0; 32], incoming: key }), Vec::new());
        loop {
            match frames.receive() {
                Ok(frame) => all.push(frame),
                Err(error) => return (all, error.kind()),
            }
        }
    }

    #[test]
    fn a_frame_that_is_changed_repeated_or_left_out_is_refused() {
        let mut frames =
            Frames::new(Cursor::new(Vec::new()), SessionKeys { outgoing: [1; 32], incoming: [2; 32] });
        let size = frames.send(b"one").unwrap();
        frames.send(b"two").unwrap();
        let (bytes, [one, two]) = (frames.stream.into_inner(), [b"one", b"two"].map(Vec::from));
        assert_eq!(received(bytes.clone(), [1; 32]), (vec![one.clone(), two], ErrorKind::UnexpectedEof));
        assert_eq!(received(bytes.clone(), [2; 32]), (vec![], ErrorKind::InvalidData));
        assert_eq!(received(bytes[size..].to_vec(), [1; 32]), (vec![], ErrorKind::InvalidData));
        assert_eq!(received(bytes[..size].repeat(2), [1; 32]), (vec![one], ErrorKind::InvalidData));
        for at in 0..size {
            let mut changed = bytes.clone();
            changed[at] ^= 0x10;
            assert_eq!(received(changed, [1; 32]).0, Vec::<Vec<u8>>::new(), "byte {at}");
        }
    }
}
