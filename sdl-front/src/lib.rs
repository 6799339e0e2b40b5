//! Reads SDL and lowers it to sdlv's model.

mod analysis;
pub mod ast;
pub mod diagnostic;
mod lexer;
mod lower;
mod macros;
mod parser;
pub mod source;

pub use analysis::{Analysis, Settings, analyse};
pub use diagnostic::{Diagnostic, Severity};
pub use parser::{parse, parse_expression};
pub use source::{Sources, Span};
