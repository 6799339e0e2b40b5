//! A host whose files are held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{FileKind, Host};

/// Files in memory, collected from pairs of a path and its contents.
#[derive(Default)]
pub struct MemoryHost {
    files: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
    /// The folders that were made, and may have no file below them yet.
    folders: Mutex<Vec<PathBuf>>,
}

impl MemoryHost {
    /// The text of a file, such as one that a command has written. What goes to standard output is in `-`.
    pub fn text(&self, path: impl AsRef<Path>) -> Option<String> {
        Some(String::from_utf8_lossy(locked(&self.files).get(&normal(path.as_ref()))?).into_owned())
    }
}

impl<P: AsRef<Path>, C: Into<Vec<u8>>> FromIterator<(P, C)> for MemoryHost {
    fn from_iter<I: IntoIterator<Item = (P, C)>>(files: I) -> Self {
        let files = files.into_iter().map(|(path, contents)| (normal(path.as_ref()), contents.into()));
        Self { files: Mutex::new(files.collect()), ..Self::default() }
    }
}

impl Host for MemoryHost {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        let path = normal(path);
        // The paths below a folder come right after its own.
        match locked(&self.files).range(path.clone()..).next() {
            Some((next, _)) if *next == path => Ok(FileKind::File),
            Some((next, _)) if next.starts_with(&path) => Ok(FileKind::Folder),
            _ if locked(&self.folders).iter().any(|made| made.starts_with(&path)) => Ok(FileKind::Folder),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let bytes = locked(&self.files).get(&normal(path)).cloned().ok_or(io::ErrorKind::NotFound)?;
        Ok((bytes.len() as u64 <= limit).then_some(bytes))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        if self.kind(folder)? != FileKind::Folder {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        let (files, folders, prefix) = (locked(&self.files), locked(&self.folders), normal(folder));
        let names: BTreeSet<_> = files
            .keys()
            .chain(&*folders)
            .filter_map(|path| path.strip_prefix(&prefix).ok()?.iter().next())
            .collect();
        Ok(names.into_iter().map(|name| folder.join(name)).collect())
    }

    fn identity(&self, path: &Path) -> PathBuf {
        normal(path)
    }

    fn write(&self, path: &Path, data: &dyn Display) -> io::Result<()> {
        locked(&self.files).insert(normal(path), data.to_string().into_bytes());
        Ok(())
    }

    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        locked(&self.folders).push(normal(folder));
        Ok(())
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `path` without `.`, and without each `..` that can be resolved.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}
