//! Which files make up a specification, and their text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sdl_front::source::FileId;
use sdl_front::{Diagnostic, Sources};

use super::text;
use crate::codes;
use crate::options::{Spec, Written};
use crate::report::Reading;
use crate::settings::{self, Settings};

/// The endings of SDL files, in any letter case.
const EXTENSIONS: [&str; 3] = ["pr", "sdl", "cif"];

/// The endings of the other files that people write or draw, and that sdlv only reads.
const SOURCE_EXTENSIONS: [&str; 9] = ["asn", "asn1", "rdp", "rdd", "scl", "mcl", "toml", "c", "h"];

const MAX_FILE_SIZE: u64 = 256 << 20;

/// The settings of a specification, which are empty where it has no such file.
#[derive(Default)]
pub struct SettingsFile {
    /// The file.
    pub path: Option<PathBuf>,
    /// Its text.
    pub text: String,
    /// What it says.
    pub settings: Settings,
}

impl SettingsFile {
    /// The file that the user named, or else the one beside the first file of the specification.
    pub fn of(spec: &Spec) -> Result<Self, Reading> {
        let beside = spec.paths.first().filter(|_| !spec.no_settings).and_then(|first| {
            let folder = if first.is_dir() { first } else { first.parent()? };
            Some(folder.join(settings::FILE_NAME)).filter(|path| path.symlink_metadata().is_ok())
        });
        spec.settings.clone().or(beside).map_or_else(|| Ok(Self::default()), Self::read)
    }

    /// The settings in this file.
    pub fn read(path: PathBuf) -> Result<Self, Reading> {
        let sources = read_all(std::slice::from_ref(&path))?;
        let text = sources.file(FileId(0)).text().to_owned();
        let (settings, diagnostics) = settings::parse(&text);
        if !diagnostics.is_empty() {
            let diagnostics = diagnostics.into_iter().map(|it| text::explained(it, &sources)).collect();
            return Err(Reading::new(sources, diagnostics));
        }
        Ok(Self { path: Some(path), text, settings })
    }

    /// The name under which the file is reported.
    pub fn name(&self) -> String {
        self.path.as_deref().map(name).unwrap_or_default()
    }

    /// The files that it lists.
    pub fn files(&self) -> Result<Vec<PathBuf>, Reading> {
        self.paths(&self.settings.files)
    }

    /// The files that some of its entries name.
    pub fn paths(&self, names: &[Written]) -> Result<Vec<PathBuf>, Reading> {
        let folder = self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let paths: Vec<_> = names.iter().map(|file| joined(folder, &file.text)).collect();
        let faults = names.iter().zip(&paths).filter_map(|(file, path)| {
            let message = format!("cannot read `{}`: {}", name(path), cause(&path.metadata().err()?));
            let span = super::span(FileId(0), file.offset?, file.text.len());
            Some(Diagnostic::new(codes::SETTINGS, span, message))
        });
        let diagnostics: Vec<_> = faults.collect();
        if !diagnostics.is_empty() {
            return Err(Reading::new(Sources::single(self.name(), &self.text), diagnostics));
        }
        Ok(paths)
    }
}

/// The file of some settings, and all that they name, whether a command reads them or not.
pub fn of_settings(path: Option<&PathBuf>, settings: &Settings) -> Vec<PathBuf> {
    let named = |path: &PathBuf| {
        Vec::from_iter(settings.named_files().map(|it| crate::output::folder(path).join(&it.text)))
    };
    path.map(named).into_iter().flatten().chain(path.cloned()).collect()
}

/// The files of a specification, each once. A list in the settings stands for their folder, and for any
/// one file on the list.
pub fn of(spec: &Spec, settings: &SettingsFile) -> Result<Vec<PathBuf>, Reading> {
    let listed = settings.files()?;
    let is_listed = |path: &Path| path.is_dir() || listed.iter().any(|it| identity(it) == identity(path));
    let paths = match &spec.paths[..] {
        [only] if !listed.is_empty() && is_listed(only) => &listed,
        _ => &spec.paths,
    };
    let mut files = Vec::new();
    for path in paths {
        files.extend(if path.is_dir() { in_folder(path)? } else { vec![path.clone()] });
    }
    let mut seen = std::collections::BTreeSet::new();
    files.retain(|file| seen.insert(identity(file)));
    Ok(files)
}

/// `folder` and `path`, with `a/../b` as `b` where that is the same file.
fn joined(folder: &Path, path: &str) -> PathBuf {
    let plain = folder.join(path);
    let short = folder.parent().zip(Path::new(path).strip_prefix("..").ok()).map(|(up, rest)| up.join(rest));
    short.filter(|it| identity(it) == identity(&plain)).unwrap_or(plain)
}

/// The SDL files directly in a folder, or the project there, of which they would be an export.
pub fn in_folder(folder: &Path) -> Result<Vec<PathBuf>, Reading> {
    let mut files = entries(folder).map_err(|error| unreadable(folder, &error))?;
    let has_project = files.iter().any(|it| is_project(it));
    files.retain(|path| if has_project { is_project(path) } else { is_sdl(path) });
    if files.is_empty() {
        let message =
            format!("`{}` holds no .pr, .sdl, .cif or .rdp file, and no interfaceview.xml", name(folder));
        let help = "name the files themselves, or use `sdlv batch` for the systems in subfolders";
        return Err(Reading::refusal(codes::FILE, name(folder), message).with_help(help));
    }
    Ok(files)
}

/// What is in a folder, sorted, without hidden files such as those that editors leave.
pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}

/// Whether this is a file with the name of an SDL file.
pub fn is_sdl(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS) && !path.is_dir()
}

/// Whether this has the name of a file that is somebody's work, and that no output could stand in for.
pub fn is_source(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS) || has_extension(path, &SOURCE_EXTENSIONS) || is_view(path)
}

/// Whether `path` ends in one of these extensions, in any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Whether this is a file with the name of a PragmaDev project, or of TASTE's interface view.
pub fn is_project(path: &Path) -> bool {
    (has_extension(path, &[sdl_front::pragmadev::PROJECT]) || is_view(path)) && !path.is_dir()
}

/// Whether this has the name of TASTE's interface view.
pub fn is_view(path: &Path) -> bool {
    super::companions::is_named(path, sdl_front::taste::VIEW)
}

/// The same path for every name of a file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// The name under which a file is reported.
pub fn name(path: &Path) -> String {
    path.strip_prefix(".").ok().filter(|it| *it != Path::new("")).unwrap_or(path).display().to_string()
}

/// The text of these files.
pub fn read_all(paths: &[PathBuf]) -> Result<Sources, Reading> {
    paths.iter().map(|path| Ok((name(path), read(path).map_err(|it| unreadable(path, &it))?))).collect()
}

/// The text of one file.
pub fn read(path: &Path) -> io::Result<String> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length beforehand.
    if file.metadata()?.len() > MAX_FILE_SIZE
        || file.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_SIZE
    {
        return Err(io::Error::other(format!("it is larger than {} MB", MAX_FILE_SIZE >> 20)));
    }
    text::decode(&bytes).map_err(io::Error::other)
}

/// The refusal of a file or folder that cannot be read.
pub fn unreadable(path: &Path, error: &io::Error) -> Reading {
    Reading::refusal(codes::FILE, name(path), format!("cannot read `{}`: {}", name(path), cause(error)))
}

/// The system's words for an error, without its number.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error").map_or(text.clone(), |it| it.0.to_lowercase())
}
