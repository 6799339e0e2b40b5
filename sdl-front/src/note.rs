//! Notes that would take part of a specification out of what is verified.

use common::{Diagnostic, Span};

use crate::diagnostic::syntax;

/// Checks the note at `span`, which has `text` between its marks.
pub(crate) fn check(text: &str, span: Span) -> Result<(), Diagnostic> {
    if hides_statements(text) {
        let opening = Span { end: span.start + 2, ..span };
        let error = Diagnostic::new(syntax::NESTED_NOTE, opening, "this note runs on into another");
        Err(error.with_help("notes do not nest: add the missing `*/`, or else remove the inner `/*`"))
    } else if includes_sdl(text) {
        let message = "the file that this directive includes is not read";
        Err(Diagnostic::new(syntax::SKIPPED_INCLUDE, span, message).with_help("put its text here"))
    } else {
        Ok(())
    }
}

/// Whether a line ends in `;` before another note begins. A path such as `src/*.c` begins none.
fn hides_statements(text: &str) -> bool {
    let is_note = |at: &usize| text[..*at].ends_with(|it: char| it.is_whitespace() || it == ';');
    let inner = text.rmatch_indices("/*").map(|(at, _)| at).find(is_note);
    inner.is_some_and(|at| text[..at].split(['\n', '\r']).any(|line| line.trim_end().ends_with(';')))
}

/// Whether a note is Telelogic's `#INCLUDE 'file'`. C's `#include` names a header, or follows another directive.
fn includes_sdl(text: &str) -> bool {
    if !text.trim_start().starts_with('#') {
        return false;
    }
    let text = text.trim_start().to_ascii_lowercase();
    text.starts_with("#include") && !text.contains(".h")
        || text.split("#include").skip(1).any(|it| it.trim_start().starts_with('\''))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(text: &str) -> Option<&'static str> {
        check(text, Span::default()).err().map(|it| it.code.name)
    }

    #[test]
    fn lost_statements_are_told_from_prose() {
        for lost in
            [" open\r  TASK n := 1;\r /* next ", " open\nSIGNAL a;/* next ", " in a/*.c\nSTOP; /* next "]
        {
            assert_eq!(code(lost), Some("nested-note"), "{lost}");
        }
        for prose in [" TASK n := 1; ", " first;\n then src/*.c ", " one; and /* two ", "* a /* b "] {
            assert_eq!(code(prose), None, "{prose}");
        }
    }

    #[test]
    fn included_sdl_is_told_from_c() {
        for sdl in ["#INCLUDE 'a.pr'", " #include \"a.pr\" ", "#SEPARATE #INCLUDE 'a.h.pr'"] {
            assert_eq!(code(sdl), Some("skipped-include"), "{sdl}");
        }
        for other in ["#include <stdio.h>", "#CODE #BODY #include \"a.c\"", " was #INCLUDE 'a.pr' "] {
            assert_eq!(code(other), None, "{other}");
        }
    }
}
