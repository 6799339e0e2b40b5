//! The file that lists the nodes.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;

use api::load::files;
use common::{Diagnostic, FileId, Sources, Span};
use report::{Diagnostics, codes};

use crate::Machine;

/// The most nodes. Each keeps a connection and two threads for every other.
pub const MAX_NODES: usize = 512;

/// One line of the file.
#[derive(Clone, Debug)]
pub struct Host {
    /// As it is written.
    pub name: String,
    /// What that resolves to.
    pub addresses: Vec<SocketAddr>,
}

/// The nodes in order. Blank lines, and comments that begin with `#`, do not count.
pub fn read(path: &Path) -> Result<Vec<Host>, Diagnostics> {
    let text = files::read(&Machine::QUIET, path).map_err(|error| files::unreadable(path, &error))?;
    let sources = Sources::single(files::name(path), &text[..]);
    let mut hosts: Vec<Host> = Vec::new();
    let lines = text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default().trim());
    for line in lines.filter(|line| !line.is_empty()) {
        match host(line, &hosts) {
            Ok(host) => hosts.push(host),
            Err(message) => {
                let start = (line.as_ptr().addr() - text.as_ptr().addr()) as u32;
                let span = Span { file: FileId(0), start, end: start + line.len() as u32 };
                return Err(Diagnostics::new(sources, vec![Diagnostic::new(codes::HOSTS, span, message)]));
            }
        }
    }
    Ok(hosts)
}

fn host(line: &str, earlier: &[Host]) -> Result<Host, String> {
    if earlier.len() == MAX_NODES {
        return Err(format!("a cluster may have up to {MAX_NODES} nodes"));
    }
    let port = line.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    if port.is_none_or(|port| port == 0) || line.contains(char::is_whitespace) {
        return Err("expected `host:port`, with a port from 1 to 65535".to_owned());
    }
    let addresses: Vec<_> =
        line.to_socket_addrs().map_err(|error| format!("cannot find this host: {error}"))?.collect();
    if addresses.iter().any(|it| it.ip().is_unspecified()) {
        return Err(
            "this stands for every address of a machine; name the one that the others reach".to_owned()
        );
    }
    match earlier.iter().position(|it| it.addresses.iter().any(|it| addresses.contains(it))) {
        Some(node) => Err(format!("this is the address of node {node} too")),
        None => Ok(Host { name: line.to_owned(), addresses }),
    }
}
