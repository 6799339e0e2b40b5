//! `sdlv lint`.

use crate::load::load_with_scripts;
use crate::options::{ModelOptions, PropertyOptions, Spec};
use crate::report::{Format, Verdict};

/// The arguments of `sdlv lint`.
#[derive(clap::Args)]
pub struct Lint {
    #[command(flatten)]
    spec: Spec,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    model: ModelOptions,
}

impl Lint {
    /// The analysis of one system of a batch.
    pub fn of_member(spec: Spec, model: ModelOptions) -> Self {
        Self { spec, format: Format::Json, properties: PropertyOptions::default(), model }
    }

    /// Prints the diagnostics of the specification and its settings.
    pub fn run(self) -> anyhow::Result<Verdict> {
        match load_with_scripts(&self.spec, &self.model, &self.properties, |settings| settings.lints = true) {
            Ok((loaded, _)) => loaded.reading.print_with(&loaded.system.model.approximations, self.format),
            Err(refusal) => refusal.print(self.format),
        }
    }
}
