//! The files of observers, stop conditions and subtypes.

use std::path::{Path, PathBuf};

use sdl_front::{Attachments, asn1, dialect};

use super::companions::{STRUCTURE, find};
use super::files::{self, SettingsFile};
use crate::options::PropertyOptions;
use crate::report::Reading;

/// TASTE generates the file that defines this from the system, whose own types an observer sees here.
const GENERATED_TYPE: &str = "Observable-Event";

/// Reads those of the settings and then those of the options, and adds their paths to `inputs`.
pub fn read(
    file: &SettingsFile,
    options: &PropertyOptions,
    inputs: &mut Vec<PathBuf>,
) -> Result<Attachments, Reading> {
    let settings = &file.settings;
    let mut read = |path: &PathBuf| {
        inputs.push(path.clone());
        files::read(path)
            .map(|text| (files::name(path), text))
            .map_err(|error| files::unreadable(path, &error))
    };
    let stop_conditions = distinct(file.paths(&settings.stop_conditions)?, &options.stop_conditions);
    let observers = distinct(file.paths(&settings.observers)?, &options.observer);
    let subtypes = options.subtypes.clone().or(file.paths(settings.subtypes.as_slice())?.pop());
    let requirements = settings.requirements.iter().cloned().chain(options.requirements());
    Ok(Attachments {
        stop_conditions: stop_conditions.iter().map(&mut read).collect::<Result<_, _>>()?,
        observers: observers
            .iter()
            .map(|it| observer_files(it)?.iter().map(&mut read).collect())
            .collect::<Result<_, _>>()?,
        subtypes: subtypes.as_ref().map(read).transpose()?,
        formulas: requirements.map(|it| it.formula.text).collect(),
        delays_first_cycle: false,
    })
}

/// These paths and then `more`, each file once.
pub fn distinct(mut paths: Vec<PathBuf>, more: &[PathBuf]) -> Vec<PathBuf> {
    let mut seen = std::collections::BTreeSet::new();
    paths.extend_from_slice(more);
    paths.retain(|it| seen.insert(files::identity(it)));
    paths
}

/// The text of an observer, or its folder, with the system around its process and the ASN.1 that is its own.
pub fn observer_files(path: &Path) -> Result<Vec<PathBuf>, Reading> {
    let is_folder = path.is_dir();
    let (mut paths, folder) = if is_folder {
        (files::in_folder(path)?, path)
    } else {
        (vec![path.to_owned()], path.parent().unwrap_or(path))
    };
    let needs = dialect::needs(&files::read_all(&paths)?);
    paths.extend(find(folder, STRUCTURE).filter(|_| needs.system));
    paths.extend(needs.processes.iter().filter_map(|(name, _)| find(folder, &format!("{name}.pr"))));
    let needs = dialect::needs(&files::read_all(&paths)?);
    let named = needs
        .files
        .iter()
        .filter(|it| asn1::has_extension(&it.0) && !it.0.ends_with(sdl_front::taste::DATA_VIEW));
    let own = named.filter_map(|it| find(folder, &it.0));
    paths.extend(own.filter(|it| !files::read(it).is_ok_and(|text| text.contains(GENERATED_TYPE))));
    Ok(distinct(paths, &[]))
}
