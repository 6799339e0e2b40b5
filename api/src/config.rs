//! All that a check can be asked.

use std::path::PathBuf;

use crate::options::{ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::table::{Table, options};

/// What to check, and how. The options go on top of the project's `sdlv.toml`.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Where the specification and its settings are.
    pub spec: Spec,
    /// What it means.
    pub model: ModelOptions,
    /// The properties that become part of its system.
    pub properties: PropertyOptions,
    /// The properties that have searches of their own.
    pub separate: SeparateProperties,
    /// How far and how fast to search.
    pub search: SearchOptions,
}

options! {
    /// The properties that only a check knows, since each needs a search of its own.
    #[derive(Clone, Debug, Default)]
    pub struct SeparateProperties under "Properties" {
        /// A file with a formula of MCL that must hold in the first state. SPEC may then be an .aut file.
        mcl: Vec<PathBuf> = File("FILE"),
        /// Write the part of the system that proves or refutes the one MCL formula.
        witness: Option<PathBuf> = File("FILE.aut"),
        /// Check each property under work/modelchecking of a TASTE project, in a search of its own
        /// [default: if no other is named].
        project_properties: Option<bool> = Switch("BOOL", crate::options::switch),
    }
}

impl Config {
    /// The check without options of the system in these files, or in this folder.
    pub fn of(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let paths = paths.into_iter().map(Into::into).collect();
        Self { spec: Spec { paths, ..Spec::default() }, ..Self::default() }
    }

    /// Gives one value to the option that `sdlv check` knows as `--NAME`, or says what is wrong with it.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        fn set_in<T: Table>(group: &mut T, name: &str, value: &str) -> Option<Result<(), String>> {
            T::row(name).map(|row| (row.set)(group, value.as_ref()))
        }
        let result = set_in(&mut self.model, name, value)
            .or_else(|| set_in(&mut self.properties, name, value))
            .or_else(|| set_in(&mut self.separate, name, value))
            .or_else(|| set_in(&mut self.search, name, value));
        let result = result.ok_or_else(|| format!("there is no option `{name}`"))?;
        result.map_err(|help| format!("invalid value `{value}` for `{name}`: {help}"))
    }
}
