//! Reads SDL and lowers it to sdlv's model.

pub mod ast;
pub mod diagnostic;
mod parser;
pub mod source;

pub use diagnostic::{Diagnostic, Severity};
pub use parser::parse;
pub use source::{Sources, Span};
