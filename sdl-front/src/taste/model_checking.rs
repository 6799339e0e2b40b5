//! What must be known of the files under a project's `work/modelchecking` to tell which belong together.

use std::collections::BTreeSet;

use common::{Diagnostic, FileId, Sources};

use crate::xml;

/// The file of subtypes that a configuration of TASTE's model checker selects.
pub fn selected_subtypes(sources: &Sources, configuration: FileId) -> Result<Option<String>, Diagnostic> {
    let root = xml::parse(sources, configuration)?;
    let settings = root.each("ModelCheckingWindow").flat_map(|it| it.each("Configuration"));
    let mut names = settings.flat_map(|it| it.each("Subtyping")).map(|it| it.get("name"));
    Ok(names.find(|it| !it.is_empty()).map(str::to_owned))
}

/// The words that may name a process in a file of stop conditions, in lower case: those before a dot, and those
/// that `get_state` is given.
pub fn watched_names(sources: &Sources, conditions: FileId) -> BTreeSet<String> {
    let lines = sources.file(conditions).text().lines().map(|it| it.split("--").next().unwrap_or(it));
    let text = Vec::from_iter(lines).join(" ").to_lowercase();
    let is_border = |it: char| !it.is_alphanumeric() && !"_.!".contains(it);
    let paths = Vec::from_iter(text.split(is_border).filter(|it| !it.is_empty()));
    let owners = paths.iter().filter_map(|it| it.split_once(['.', '!'])).map(|(owner, _)| owner);
    let asked = paths.windows(2).filter(|it| it[0] == "get_state").map(|it| it[1]);
    owners.chain(asked).map(str::to_owned).collect()
}
