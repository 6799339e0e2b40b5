//! The host with real files and programs.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use api::options::SearchOptions;
use api::target::{STANDARD_OUTPUT, folder};
use api::{FileKind, Host};
use checker::{Engine, EngineError};
use common::Budget;
use if_ir::Model;
use report::Diagnostics;

use crate::budget::{MeasuredBudget, catch_interrupts};
use crate::spin::Spin;
use crate::{external, memory};

/// This machine as the [`Host`] of the library.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// Whether a search shows its progress on a terminal, and catches Ctrl-C.
    pub owns_terminal: bool,
}

impl Machine {
    /// The host for a program that keeps its terminal and its signals to itself.
    pub const QUIET: Self = Self { owns_terminal: false };
}

impl Host for Machine {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(match path.metadata()? {
            metadata if metadata.is_dir() => FileKind::Folder,
            metadata if !metadata.is_file() => FileKind::Stream,
            metadata if metadata.permissions().readonly() => FileKind::ReadOnlyFile,
            _ => FileKind::File,
        })
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        // A pipe has no length beforehand.
        let is_too_large = file.metadata()?.len() > limit
            || file.take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit;
        Ok((!is_too_large).then_some(bytes))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
    }

    fn write(&self, path: &Path, data: &dyn Display) -> io::Result<()> {
        if path == STANDARD_OUTPUT {
            print(io::stdout().lock(), data)
        } else if path.exists() && !path.is_file() {
            send(File::create(path)?, data)
        } else {
            replace(&self.identity(path), data)
        }
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn budget(&self, options: &SearchOptions, started: Instant) -> Box<dyn Budget> {
        if self.owns_terminal {
            catch_interrupts();
        }
        Box::new(MeasuredBudget::start(options, started, *self))
    }

    fn max_threads(&self) -> usize {
        memory::affordable_threads()
    }

    fn spin(&self, options: &SearchOptions) -> Result<Box<dyn Engine>, EngineError> {
        Ok(Box::new(Spin(*options)))
    }

    fn link_c(
        &self,
        paths: &[PathBuf],
        model: &mut Model,
        diagnostics: &mut Diagnostics,
    ) -> Result<(), String> {
        external::link(model, paths, diagnostics)
    }
}

/// Writes `data` to a standard stream. A reader that has seen enough, such as `head`, is no error.
pub fn print(to: impl Write, data: &dyn Display) -> io::Result<()> {
    match send(to, data) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn send(to: impl Write, data: &dyn Display) -> io::Result<()> {
    let mut to = BufWriter::new(to);
    write!(to, "{data}")?;
    to.flush()
}

fn replace(path: &Path, data: &dyn Display) -> io::Result<()> {
    // The file is made the ordinary way, since a temporary one would be private to its owner.
    let draft = tempfile::Builder::new().prefix(".sdlv").make_in(folder(path), |it| File::create_new(it))?;
    send(draft.as_file(), data)?;
    if let Ok(old) = path.metadata() {
        fs::set_permissions(draft.path(), old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}
