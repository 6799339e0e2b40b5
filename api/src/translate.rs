//! A model in another language.

use std::path::Path;
use std::time::Instant;

use if_ir::{Observe, System};
use msc::draw::Graph;
use promela_back::Limits;
use report::{Diagnostics, codes, diagram};

use crate::load::{Loaded, Open, load};
use crate::{Config, Host, Target, with_search};

/// What a model can be written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

/// Writes the model into the file `output`, or else to standard output, and gives the warnings.
pub fn translate(
    host: &dyn Host,
    config: &Config,
    to: Language,
    output: Option<&Path>,
) -> Result<Diagnostics, Diagnostics> {
    let loaded = load(host, config)?;
    let target = Target::new(host, output, &loaded.inputs)?;
    let (text, diagnostics) = common::on_deep_stack(|| match to {
        Language::Promela => to_promela(host, loaded),
        Language::If => to_if(loaded),
        Language::Json => {
            let Open { model, options, properties, .. } = loaded.system;
            let refusal =
                |error| Diagnostics::refusal(codes::FILE, "", format!("cannot write JSON: {error}"));
            Ok((if_ir::json::write(model, options, properties).map_err(refusal)?, loaded.diagnostics))
        }
        Language::Dot => {
            let model = &loaded.system.model;
            let heading = model.defines.between("// Defined: ", "\n").unwrap_or_default();
            Ok((heading + &Graph::dot(&model.name, &diagram::all(model)), loaded.diagnostics))
        }
    })?;
    target.write(host, &text)?;
    Ok(diagnostics)
}

fn to_promela(host: &dyn Host, loaded: Loaded<Open>) -> Result<(String, Diagnostics), Diagnostics> {
    let Open { model, options, properties, .. } = &loaded.system;
    let options = if_ir::Options { observe: Observe::Labels, ..options.clone() };
    let labelled = System::close(model.clone(), options, properties.clone());
    let Loaded { mut system, diagnostics, search, .. } = loaded.close(Observe::Findings)?;
    with_search(host, &search, Instant::now(), |search| checker::calibrate(&mut system, search));
    match promela_back::translate(&system, labelled.as_ref().ok(), Limits::default()) {
        Ok(translation) => Ok((translation.text, diagnostics)),
        Err(refusal) => Err(diagnostics.with_error(codes::UNTRANSLATABLE, refusal.place, refusal.message)),
    }
}

fn to_if(loaded: Loaded<Open>) -> Result<(String, Diagnostics), Diagnostics> {
    let Loaded { system, diagnostics, .. } = loaded.close(Observe::Everything)?;
    match if_back::write(&system) {
        Ok(text) => Ok((text, diagnostics)),
        Err(refusals) => Err(refusals.into_iter().fold(diagnostics, |diagnostics, refusal| {
            diagnostics.with_error(codes::UNTRANSLATABLE, refusal.place, refusal.to_string())
        })),
    }
}
