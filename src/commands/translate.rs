//! `sdlv translate`.

use std::path::PathBuf;

use if_ir::Observe;
use msc::draw::Graph;

use crate::codes;
use crate::load::{Loaded, Open, load};
use crate::options::{ModelOptions, PropertyOptions, Spec};
use crate::output::Target;
use crate::report::{Reading, Verdict, diagram};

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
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

impl Language {
    /// The ending of its files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Promela => "pml",
            Self::If => "if",
            Self::Json => "json",
            Self::Dot => "dot",
        }
    }
}

impl Translate {
    /// The translation of one system of a batch.
    pub fn of_member(spec: Spec, model: ModelOptions, to: Language, output: PathBuf) -> Self {
        Self { spec, to, output: Some(output), properties: PropertyOptions::default(), model }
    }

    /// Writes the model. Diagnostics go to standard error.
    pub fn run(self) -> anyhow::Result<Verdict> {
        Ok(self.translate().unwrap_or_else(|refusal| refusal).complain())
    }

    /// Writes the model, and gives the warnings.
    pub fn translate(&self) -> Result<Reading, Reading> {
        let loaded = load(&self.spec, &self.model, &self.properties)?;
        let target = Target::new(self.output.as_deref(), &loaded.inputs)?;
        let (text, reading) = match self.to {
            Language::Promela => crate::spin::to_promela(loaded)?,
            Language::If => to_if(loaded)?,
            Language::Json => to_json(loaded)?,
            Language::Dot => {
                let model = &loaded.system.model;
                let heading = model.defines.between("// Defined: ", "\n").unwrap_or_default();
                (heading + &Graph::dot(&model.name, &diagram::all(model)), loaded.reading)
            }
        };
        target.write(&text)?;
        Ok(reading)
    }
}

fn to_if(loaded: Loaded<Open>) -> Result<(String, Reading), Reading> {
    let Loaded { system, reading, .. } = loaded.close(Observe::Everything)?;
    match if_ir::if_text::write(&system) {
        Ok(text) => Ok((text, reading)),
        Err(refusals) => Err(refusals.into_iter().fold(reading, |reading, refusal| {
            reading.with_error(codes::UNTRANSLATABLE, refusal.place, refusal.to_string())
        })),
    }
}

fn to_json(Loaded { system, reading, .. }: Loaded<Open>) -> Result<(String, Reading), Reading> {
    match if_ir::json::write(system.model, system.options, system.properties) {
        Ok(text) => Ok((text, reading)),
        Err(error) => Err(Reading::refusal(codes::FILE, "", format!("cannot write JSON: {error}"))),
    }
}
