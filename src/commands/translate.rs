//! `sdlv translate`.

use std::path::PathBuf;

use if_ir::Observe;

use crate::load::load;
use crate::options::{ModelOptions, PropertyOptions, Spec};
use crate::output::Target;
use crate::report::{Reading, Verdict};

/// The arguments of `sdlv translate`.
#[derive(clap::Args)]
pub struct Translate {
    #[command(flatten)]
    spec: Spec,
    /// The language to write.
    #[arg(long, value_enum)]
    to: Language,
    /// The file to write [default: standard output].
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    model: ModelOptions,
}

/// What a model can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    /// sdlv's own model, with a format version.
    Json,
}

impl Translate {
    /// Writes the model. Diagnostics go to standard error.
    pub fn run(self) -> anyhow::Result<Verdict> {
        Ok(self.translate().unwrap_or_else(|refusal| refusal).complain())
    }

    fn translate(&self) -> Result<Reading, Reading> {
        let loaded = load(&self.spec, &self.model, &self.properties)?.close(Observe::Labels)?;
        let target = Target::new(self.output.as_deref(), &loaded.inputs)?;
        let text = match self.to {
            Language::Json => {
                serde_json::json!({ "version": 1, "model": loaded.system.unsliced }).to_string()
            }
        };
        target.write(&text)?;
        Ok(loaded.reading)
    }
}
