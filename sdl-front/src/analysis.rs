//! The way in: from the text of a specification to its model.

use if_ir::{Model, Properties, PropertyKind, SortId, Value};

use crate::diagnostic::{self, Diagnostic, syntax};
use crate::source::{FileId, Sources, Span};

/// What the user has chosen that bears on the meaning of the text.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The values of EXTERNAL synonyms: a name, and an SDL expression. The last one for a name wins.
    pub defines: Vec<(String, String)>,
    /// The most instances of a process without a maximum, which a warning names.
    pub instance_bound: u32,
    /// The operators and procedures without a body that the user supplies in C.
    pub linked: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { defines: Vec::new(), instance_bound: 4, linked: Vec::new() }
    }
}

/// What became of a specification.
pub struct Analysis {
    /// Errors and warnings in the order of the text, each once.
    pub diagnostics: Vec<Diagnostic>,
    /// The validated model, unless there is an error. It may be taken or cloned: the methods of
    /// `Analysis` do not need it, and add no sort or operator to it.
    pub model: Option<Model>,
}

/// Reads all files as one specification, checks it, and lowers it.
pub fn analyse(sources: &Sources, _settings: &Settings) -> Analysis {
    let (_, mut diagnostics) = crate::parse(sources);
    diagnostics.extend(sources.files().take(1).flat_map(|(file, _)| not_yet(file)));
    diagnostic::sort(&mut diagnostics);
    Analysis { diagnostics, model: None }
}

impl Analysis {
    /// Appends the formula in `file` to `properties`, which stay as they were if it has errors.
    ///
    /// `file` was added to the specification's `sources` after [`analyse`], so the property's
    /// place lies past the end of [`Model::files`] until the caller appends the file's name there.
    pub fn add_property(
        &self,
        _sources: &Sources,
        file: FileId,
        _kind: PropertyKind,
        _name: Option<String>,
        _properties: &mut Properties,
    ) -> Result<(), Vec<Diagnostic>> {
        Err(not_yet(file))
    }

    /// The value of the constant expression in `file`, which must lie in `sort`.
    pub fn value(&self, _sources: &Sources, file: FileId, _sort: SortId) -> Result<Value, Vec<Diagnostic>> {
        Err(not_yet(file))
    }
}

fn not_yet(file: FileId) -> Vec<Diagnostic> {
    vec![Diagnostic::new(syntax::UNSUPPORTED, Span { file, start: 0, end: 0 }, "no lowering yet")]
}
