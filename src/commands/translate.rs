//! `sdlv translate`.

use std::path::PathBuf;

use api::Config;
use api::options::{ModelOptions, PropertyOptions};
use api::translate::{Language, translate};
use common::Verdict;

use crate::HOST;
use crate::flags::{Flags, SpecFlags};
use crate::output::Print;

/// The arguments of `sdlv translate`.
#[derive(clap::Args)]
pub struct Translate {
    #[command(flatten)]
    spec: SpecFlags,
    /// The language to write.
    #[arg(long, value_enum)]
    to: To,
    /// The file to write [default: standard output].
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    properties: Flags<PropertyOptions>,
    #[command(flatten)]
    model: Flags<ModelOptions>,
}

/// What a model can be written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum To {
    /// Discrete-time Promela, for Spin.
    #[default]
    Promela,
    /// IF 2.0.
    If,
    /// sdlv's own model, with a format version.
    Json,
    /// The architecture and each state machine, for Graphviz.
    Dot,
}

impl From<To> for Language {
    fn from(to: To) -> Self {
        match to {
            To::Promela => Self::Promela,
            To::If => Self::If,
            To::Json => Self::Json,
            To::Dot => Self::Dot,
        }
    }
}

impl Translate {
    /// Writes the model. Diagnostics go to standard error.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let config = Config {
            spec: self.spec.get(),
            model: self.model.0,
            properties: self.properties.0,
            ..Config::default()
        };
        Ok(translate(HOST, &config, self.to.into(), self.output.as_deref())
            .unwrap_or_else(|refusal| refusal)
            .complain())
    }
}
