//! From text to the syntax tree.

use crate::ast::Specification;
use crate::diagnostic::{Diagnostic, syntax};
use crate::source::{Sources, Span};

/// Reads all files. There is always a tree, however many errors come with it.
pub fn parse(sources: &Sources) -> (Specification, Vec<Diagnostic>) {
    let refuse =
        |(file, _)| Diagnostic::new(syntax::UNSUPPORTED, Span { file, start: 0, end: 0 }, "no parser yet");
    (Specification::default(), sources.files().map(refuse).collect())
}
