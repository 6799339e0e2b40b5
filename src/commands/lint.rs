//! `sdlv lint`.

use api::Config;
use api::options::{ModelOptions, PropertyOptions};
use common::Verdict;
use report::document::Document;

use crate::HOST;
use crate::flags::{Flags, SpecFlags};
use crate::output::Format;

/// The arguments of `sdlv lint`.
#[derive(clap::Args)]
pub struct Lint {
    #[command(flatten)]
    spec: SpecFlags,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    properties: Flags<PropertyOptions>,
    #[command(flatten)]
    model: Flags<ModelOptions>,
}

impl Lint {
    /// Prints the diagnostics of the specification and its settings.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let config = Config {
            spec: self.spec.get(),
            model: self.model.0,
            properties: self.properties.0,
            ..Config::default()
        };
        lint(&config, self.format)
    }
}

/// Prints the diagnostics of a project, and where its model is not exact.
pub fn lint(config: &Config, format: Format) -> anyhow::Result<Verdict> {
    let (diagnostics, inexact) = api::lint(HOST, config).unwrap_or_else(|refusal| (refusal, Vec::new()));
    format.print_document(Document::of_diagnostics(&diagnostics, &inexact))
}
