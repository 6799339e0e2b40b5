//! Two nodes prove to each other that they know the key, without sending it.

use std::io::{self, Read, Write};

use blake3::Hash;

/// Begins every connection. It stays the same in all releases, so that they can tell each other their versions.
const MAGIC: &[u8; 8] = b"sdlv\0hi\n";

/// The secret that all nodes share.
#[derive(Clone, Copy)]
pub struct Key([u8; 32]);

/// The keys of one connection, which no other has.
#[derive(Clone, Copy)]
pub struct SessionKeys {
    /// For what this node sends.
    pub outgoing: [u8; 32],
    /// For what it receives.
    pub incoming: [u8; 32],
}

/// What both ends know once the nonces are exchanged.
struct Session {
    transcript: Vec<u8>,
    key: Key,
}

impl Session {
    fn new(key: Key, nonces: [[u8; 32]; 2], caller: u32, callee: u32) -> Self {
        Self {
            transcript: [nonces.as_flattened(), &caller.to_le_bytes(), &callee.to_le_bytes()].concat(),
            key,
        }
    }

    /// Comparing two of these takes the same time wherever they differ.
    fn secret(&self, purpose: &str) -> Hash {
        blake3::keyed_hash(&self.key.0, &[&self.transcript, purpose.as_bytes()].concat())
    }

    fn keys(&self, outgoing: &str, incoming: &str) -> SessionKeys {
        SessionKeys { outgoing: self.secret(outgoing).into(), incoming: self.secret(incoming).into() }
    }
}

impl Key {
    /// The key that this text stands for.
    pub fn new(text: &[u8]) -> Self {
        Self(blake3::derive_key("sdlv cluster key", text))
    }

    /// The side of the node that has connected. `PermissionDenied` means that the other has another key.
    pub fn call(self, stream: &mut (impl Read + Write), caller: u32, callee: u32) -> io::Result<SessionKeys> {
        let own = nonce()?;
        stream.write_all(&[&MAGIC[..], &own, &caller.to_le_bytes()].concat())?;
        confirm_magic(stream)?;
        let session = Session::new(self, [own, take(stream)?], caller, callee);
        stream.write_all(session.secret("proof of the caller").as_bytes())?;
        confirm(session.secret("proof of the callee") == take::<32>(stream)?)?;
        Ok(session.keys("call", "answer"))
    }

    /// The side of the node that listens, which gives an unknown caller nothing that depends on the key.
    /// Returns the number of the caller too.
    pub fn answer(self, stream: &mut (impl Read + Write), callee: u32) -> io::Result<(u32, SessionKeys)> {
        confirm_magic(stream)?;
        let (theirs, caller, own) = (take(stream)?, u32::from_le_bytes(take(stream)?), nonce()?);
        stream.write_all(&[&MAGIC[..], &own].concat())?;
        let session = Session::new(self, [theirs, own], caller, callee);
        let is_proved = session.secret("proof of the caller") == take::<32>(stream)?;
        stream.write_all(&if is_proved { session.secret("proof of the callee").into() } else { [0; 32] })?;
        confirm(is_proved).map(|()| (caller, session.keys("answer", "call")))
    }
}

fn nonce() -> io::Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes)
}

fn take<const N: usize>(stream: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn confirm_magic(stream: &mut impl Read) -> io::Result<()> {
    let is_ours = take(stream)? == *MAGIC;
    if is_ours { Ok(()) } else { Err(io::Error::other("another program answers there")) }
}

fn confirm(is_proved: bool) -> io::Result<()> {
    if is_proved { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}
