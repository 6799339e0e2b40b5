//! `sdlv lint`.

use api::Config;
use common::Verdict;
use report::document::Document;

use crate::HOST;
use crate::flags::{ReadingFlags, SpecFlags};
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
    options: ReadingFlags,
}

impl Lint {
    /// Prints the diagnostics of the specification and its settings.
    pub fn run(self) -> anyhow::Result<Verdict> {
        lint(&self.options.config(self.spec.get()), self.format)
    }
}

/// Prints the diagnostics of a project, and where its model is not exact.
pub fn lint(config: &Config, format: Format) -> anyhow::Result<Verdict> {
    let (diagnostics, inexact) = api::lint(HOST, config).unwrap_or_else(|refusal| (refusal, Vec::new()));
    format.print_document(Document::of_diagnostics(&diagnostics, &inexact))
}
