//! The model as JSON, for other tools.

use serde::{Deserialize, Serialize};

use crate::{Model, Options, Properties};

/// Rises whenever a reader of the last version could misread a file.
pub const VERSION: u32 = 2;

/// A model before it is closed, with all that [`System::close`](crate::System::close) takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelFile {
    /// Always `sdlv-model`.
    pub format: String,
    /// The [`VERSION`] that it was written in.
    pub version: u32,
    /// The model.
    pub model: Model,
    /// The assumptions.
    pub options: Options,
    /// The requirements.
    pub properties: Properties,
}

/// The text of a [`ModelFile`].
pub fn write(model: Model, options: Options, properties: Properties) -> serde_json::Result<String> {
    let file = ModelFile { format: "sdlv-model".to_owned(), version: VERSION, model, options, properties };
    Ok(serde_json::to_string(&file)? + "\n")
}
