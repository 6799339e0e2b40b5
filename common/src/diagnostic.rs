//! Errors and warnings about a text, and their codes.

mod render;

use std::fmt;

use crate::{Severity, Span};

/// A kind of diagnostic, with all that the manual says about it.
#[derive(PartialEq, Eq)]
pub struct Code {
    /// The stable name, such as `unknown-name`.
    pub name: &'static str,
    /// The severity of every diagnostic with this code.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub summary: &'static str,
    /// Why it is wrong, and what sdlv does about it.
    pub explanation: &'static str,
    /// SDL text that provokes it.
    pub example: &'static str,
    /// How to put it right.
    pub cure: &'static str,
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Declares a constant for each code of a phase, and `CODES`, which lists them.
#[macro_export]
macro_rules! codes {
    ($($constant:ident = $severity:ident $name:literal {
        summary: $summary:literal,
        explanation: $explanation:literal,
        example: $example:expr,
        cure: $cure:literal $(,)?
    })*) => {
        $(#[doc = $summary]
        pub const $constant: &$crate::Code = &$crate::Code {
            name: $name,
            severity: $crate::Severity::$severity,
            summary: $summary,
            explanation: $explanation,
            example: $example,
            cure: $cure,
        };)*

        /// The codes of this phase.
        pub const CODES: &[&$crate::Code] = &[$($constant),*];
    };
}

/// A further place that explains a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The place, which may be in another file.
    pub span: Span,
    /// What is there.
    pub text: String,
}

/// One error or warning. [`Diagnostic::render`] shows it with its source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Its kind.
    pub code: &'static Code,
    /// That of the code, unless the user has asked for another.
    pub severity: Severity,
    /// What is wrong: one line, in lower case, without a full stop.
    pub message: String,
    /// Where it is wrong.
    pub span: Span,
    /// Other places that bear on it.
    pub labels: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A diagnostic with the severity of its code.
    pub fn new(code: &'static Code, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Diagnostic { code, severity: code.severity, message, span, labels: Vec::new(), help: None }
    }

    /// Adds a further place.
    pub fn with_label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    /// Sets the help.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Sets the help to "did you mean ...?", if a candidate is close to what was written.
    pub fn with_suggestion<'a>(self, written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(written, candidates) {
            Some(meant) => self.with_help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// Whether it refuses the specification.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Puts diagnostics in the order of the text, and drops repetitions, such as those from a macro or
/// a type that is used twice.
pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| (a.span, a.code.name, &a.message).cmp(&(b.span, b.code.name, &b.message)));
    diagnostics.dedup_by(|a, b| (a.span, a.code.name, &a.message) == (b.span, b.code.name, &b.message));
}

/// The candidate of which `written` is most likely a misspelling: at most one edit in three
/// characters, whatever the case. Ties go by the alphabet, so the order of candidates does not matter.
pub fn did_you_mean<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The edit distance takes quadratic time.
    const LONGEST_NAME: usize = 200;
    let written = written.to_lowercase();
    let length = written.chars().count();
    let max_edits = (length / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| length <= LONGEST_NAME && candidate.chars().count().abs_diff(length) <= max_edits)
        .map(|candidate| (strsim::osa_distance(&written, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= max_edits && distance < length)
        .min()
        .map(|(_, candidate)| candidate)
}
