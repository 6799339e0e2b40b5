//! Why a text is no chart.

use crate::Span;

/// What is wrong with a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorKind {
    /// It is not Z.120.
    Syntax,
    /// A name is unknown, or defined twice.
    Name,
    /// The parts do not fit together, or there are too many.
    Structure,
    /// A message has only one end.
    Unmatched,
    /// A message names an instance that no chart has. This alone does not refuse the text.
    Outside,
}

/// A fault in a text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    /// Where.
    pub span: Span,
    /// Its kind.
    pub kind: ErrorKind,
    /// One line, in lower case.
    pub message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, span: Span, message: impl Into<String>) -> Self {
        Self { span, kind, message: message.into() }
    }

    /// Whether the text is refused for it.
    pub fn refuses(&self) -> bool {
        self.kind != ErrorKind::Outside
    }
}
