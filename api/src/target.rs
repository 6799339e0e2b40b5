//! Output files, which never replace the user's work.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use report::{Diagnostics, codes};

use crate::load::files::{self, cause, name};
use crate::{FileKind, Host};

/// The path that stands for standard output.
pub const STANDARD_OUTPUT: &str = "-";

/// Where a command's product goes: into a file, or to standard output.
pub struct Target(Option<PathBuf>);

impl Target {
    /// Refuses what it can before the work is done. No path, or `-`, is standard output.
    pub fn new(host: &dyn Host, path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self, Diagnostics> {
        let Some(path) = path.filter(|path| *path != STANDARD_OUTPUT) else { return Ok(Self(None)) };
        let identity = host.identity(path);
        if inputs.iter().any(|input| host.identity(input) == identity) {
            return Err(unwritable(path, "it is an input"));
        }
        match host.kind(path) {
            Ok(FileKind::Folder) => Err(unwritable(path, "it is a folder")),
            Ok(_) if files::is_source(path) || files::is_source(&identity) => {
                Err(unwritable(path, "it is a source file, which sdlv never replaces"))
            }
            Ok(FileKind::ReadOnlyFile) => Err(unwritable(path, "it is read-only")),
            _ => match host.kind(folder(path)) {
                Ok(_) => Ok(Self(Some(path.to_owned()))),
                Err(error) => Err(unwritable(path, &cause(&error))),
            },
        }
    }

    /// The same for an output that the user need not ask for.
    pub fn optional(
        host: &dyn Host,
        path: Option<&Path>,
        inputs: &[PathBuf],
    ) -> Result<Option<Self>, Diagnostics> {
        path.map(|path| Self::new(host, Some(path), inputs)).transpose()
    }

    /// The file, if it is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.as_deref()
    }

    /// Replaces the file whole, or not at all.
    pub fn write(&self, host: &dyn Host, data: &dyn Display) -> Result<(), Diagnostics> {
        let path = self.path().unwrap_or(Path::new(STANDARD_OUTPUT));
        host.write(path, data).map_err(|error| unwritable(path, &cause(&error)))
    }
}

/// Makes a folder for output, unless it is there.
pub fn make_folder(host: &dyn Host, folder: &Path) -> Result<(), Diagnostics> {
    host.make_folder(folder).map_err(|error| {
        let message = format!("cannot make the folder `{}`: {}", name(folder), cause(&error));
        Diagnostics::refusal(codes::FILE, name(folder), message)
    })
}

/// The folder that holds a file.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."))
}

fn unwritable(path: &Path, why: &str) -> Diagnostics {
    Diagnostics::refusal(codes::FILE, name(path), format!("cannot write `{}`: {why}", name(path)))
}
