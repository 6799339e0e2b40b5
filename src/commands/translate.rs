//! `sdlv translate`.

use std::path::PathBuf;

use api::translate::{Language, translate};
use common::Verdict;

use crate::HOST;
use crate::flags::{Choices, ReadingFlags, SpecFlags, choice};
use crate::output::complain_of;

/// The arguments of `sdlv translate`.
#[derive(clap::Args)]
pub struct Translate {
    #[command(flatten)]
    spec: SpecFlags,
    /// The language to write.
    #[arg(long, value_parser = choice(LANGUAGES))]
    to: Language,
    /// The file to write [default: standard output].
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: ReadingFlags,
}

/// What a model can be written as.
pub const LANGUAGES: Choices<Language> = &[
    (&["promela"], Language::Promela, "Discrete-time Promela, for Spin"),
    (&["if"], Language::If, "IF 2.0"),
    (&["json"], Language::Json, "sdlv's own model, with a format version"),
    (&["dot"], Language::Dot, "The architecture and each state machine, for Graphviz"),
];

impl Translate {
    /// Writes the model. Diagnostics go to standard error.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let config = self.options.config(self.spec.get());
        Ok(complain_of(&translate(HOST, &config, self.to, self.output.as_deref())?))
    }
}
