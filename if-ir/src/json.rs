//! The model as JSON, for other tools.

use serde::{Deserialize, Serialize};

use crate::{Defines, Model, Options, Properties};

/// Rises whenever a reader of the last version could misread a file.
pub const VERSION: u32 = 2;

/// A model before it is closed, with all that [`System::close`](crate::System::close) takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelFile {
    /// Always `sdlv-model`.
    pub format: String,
    /// The [`VERSION`] that it was written in.
    pub version: u32,
    /// The values of the EXTERNAL synonyms, which the model holds as constants.
    #[serde(default, skip_serializing_if = "Defines::is_empty")]
    pub defines: Defines,
    /// The model.
    pub model: Model,
    /// The assumptions.
    pub options: Options,
    /// The requirements.
    pub properties: Properties,
}

/// The text of a [`ModelFile`].
pub fn write(model: Model, options: Options, properties: Properties) -> serde_json::Result<String> {
    let (format, defines) = ("sdlv-model".to_owned(), model.defines.clone());
    let file = ModelFile { format, version: VERSION, defines, model, options, properties };
    Ok(serde_json::to_string(&file)? + "\n")
}
