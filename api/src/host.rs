//! All that the library needs from the world around it.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use checker::{Engine, EngineError};
use common::{Budget, Progress, Stop};
use if_ir::Model;
use report::Diagnostics;

use crate::options::SearchOptions;

/// What a path leads to, through any links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A file that can be replaced.
    File,
    /// A file that cannot.
    ReadOnlyFile,
    /// A folder.
    Folder,
    /// A pipe or a device.
    Stream,
}

/// Gives the library files, and optionally a budget of memory, Spin and a C compiler.
pub trait Host: Sync {
    /// What is at `path`.
    fn kind(&self, path: &Path) -> io::Result<FileKind>;

    /// The bytes of a file, or `None` if it has more than `limit`.
    fn read(&self, path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>>;

    /// The paths in a folder, each beginning with `folder`.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// The same path for every name of a file, whether it exists or not.
    fn identity(&self, path: &Path) -> PathBuf;

    /// Replaces a file whole, or not at all. The path `-` stands for standard output.
    fn write(&self, path: &Path, data: &dyn Display) -> io::Result<()>;

    /// Makes a folder and those around it, unless they are there.
    fn make_folder(&self, folder: &Path) -> io::Result<()>;

    /// Whether `path` is a symbolic link, which may lead nowhere.
    fn is_link(&self, _path: &Path) -> bool {
        false
    }

    /// Whether `path` leads to anything.
    fn exists(&self, path: &Path) -> bool {
        self.kind(path).is_ok()
    }

    /// Whether `path` leads to a regular file.
    fn is_file(&self, path: &Path) -> bool {
        matches!(self.kind(path), Ok(FileKind::File | FileKind::ReadOnlyFile))
    }

    /// Whether `path` leads to a folder.
    fn is_folder(&self, path: &Path) -> bool {
        matches!(self.kind(path), Ok(FileKind::Folder))
    }

    /// The budget of one search, whose time counts from `started`. Unless the host measures memory, `max_memory`
    /// limits only each table of the search by itself.
    fn budget(&self, options: &SearchOptions, started: Instant) -> Box<dyn Budget> {
        let deadline = options.max_time.and_then(|time| started.checked_add(time));
        Box::new(Deadline { deadline, max_bytes: options.max_memory.unwrap_or(u64::MAX) })
    }

    /// The most threads that a search can afford.
    fn max_threads(&self) -> usize {
        usize::MAX
    }

    /// Spin as an engine, within the limits of `options`.
    fn spin(&self, _options: &SearchOptions) -> Result<Box<dyn Engine>, EngineError> {
        Err(EngineError::Tool("this host cannot run Spin".to_owned()))
    }

    /// Compiles the C files, of which there is at least one, and gives their functions to the externals of `model`
    /// that have the same names. An error is a message, with its help on a second line.
    fn link_c(
        &self,
        _paths: &[PathBuf],
        _model: &mut Model,
        _diagnostics: &mut Diagnostics,
    ) -> Result<(), String> {
        Err("this host cannot run C code".to_owned())
    }
}

/// The budget of a host that cannot measure memory.
struct Deadline {
    deadline: Option<Instant>,
    max_bytes: u64,
}

impl Budget for Deadline {
    fn poll(&self, _: &Progress) -> Option<Stop> {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline).then_some(Stop::Time)
    }

    fn admits(&self, bytes: u64) -> bool {
        bytes <= self.max_bytes
    }
}
