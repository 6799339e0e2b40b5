//! Standard output, standard error, and output files.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::codes;
use crate::load::files::{self, cause, identity, name};
use crate::report::Reading;

/// Prints text with colours, which are dropped where they are not wanted.
pub fn show(text: &str) -> anyhow::Result<()> {
    Ok(unless_closed(send(anstream::stdout().lock(), &text))?)
}

/// Prints data exactly as it is.
pub fn print(data: &dyn Display) -> anyhow::Result<()> {
    Ok(unless_closed(send(io::stdout().lock(), data))?)
}

/// Prints text with colours to standard error.
pub fn complain(text: &str) {
    _ = send(anstream::stderr().lock(), &text);
}

/// Data as indented JSON, with a final line break.
pub fn json(data: &impl serde::Serialize) -> anyhow::Result<String> {
    Ok(serde_json::to_string_pretty(data)? + "\n")
}

/// A reader that has seen enough, such as `head`, is no error.
fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn send(to: impl Write, data: &dyn Display) -> io::Result<()> {
    let mut to = BufWriter::new(to);
    write!(to, "{data}")?;
    to.flush()
}

/// Where a command's product goes: into a file, or to standard output.
pub struct Target(Option<PathBuf>);

impl Target {
    /// Refuses what it can before the work is done. No path, or `-`, is standard output.
    pub fn new(path: Option<&Path>, inputs: &[PathBuf]) -> Result<Self, Reading> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else { return Ok(Self(None)) };
        if inputs.iter().any(|input| identity(input) == identity(path)) {
            return Err(unwritable(path, "it is an input"));
        }
        if path.is_dir() {
            return Err(unwritable(path, "it is a folder"));
        }
        if path.exists() && (files::is_source(path) || files::is_source(&identity(path))) {
            return Err(unwritable(path, "it is a source file, which sdlv never replaces"));
        }
        if path.metadata().is_ok_and(|it| it.permissions().readonly()) {
            return Err(unwritable(path, "it is read-only"));
        }
        folder(path).metadata().map_err(|error| unwritable(path, &cause(&error)))?;
        Ok(Self(Some(path.to_owned())))
    }

    /// The file, if it is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.as_deref()
    }

    /// Replaces the file whole, or not at all.
    pub fn write(&self, data: &dyn Display) -> Result<(), Reading> {
        let result = match &self.0 {
            None => unless_closed(send(io::stdout().lock(), data)),
            Some(path) if path.exists() && !path.is_file() => {
                File::create(path).and_then(|it| send(it, data))
            }
            Some(path) => replace(&identity(path), data),
        };
        result.map_err(|error| unwritable(self.path().unwrap_or(Path::new("-")), &cause(&error)))
    }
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

/// Makes a folder for output, unless it is there.
pub fn make_folder(folder: &Path) -> Result<(), Reading> {
    fs::create_dir_all(folder).map_err(|error| {
        let message = format!("cannot make the folder `{}`: {}", name(folder), cause(&error));
        Reading::refusal(codes::FILE, name(folder), message)
    })
}

/// The folder that holds a file.
pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."))
}

fn unwritable(path: &Path, why: &str) -> Reading {
    Reading::refusal(codes::FILE, name(path), format!("cannot write `{}`: {why}", name(path)))
}
