//! The directives of other tools. sdlv carries out none, so one that may change behaviour makes a search approximate.
//!
//! Telelogic's tools read a note that begins with `/*#` and a name. ObjectGEODE's read the text of a COMMENT.

use common::{Diagnostic, Span};

use crate::diagnostic::dialects;

/// The directives that change no behaviour. They name files or things in generated code, tell where a symbol was
/// drawn, or (`c_predef`) say that an external procedure is in C.
const HARMLESS: [&str; 5] = ["NAME", "SEPARATE", "SDTREF", "WITH", "C_PREDEF"];

/// Those that change behaviour, each with its effect.
const EFFECTS: [(&str, &str); 15] = [
    ("CODE", RUNS_C),
    ("MAIN", RUNS_C),
    ("TYPE", RUNS_C),
    ("HEADING", RUNS_C),
    ("BODY", RUNS_C),
    ("ADT", "implements a sort or its operators in C"),
    ("OP", "implements an operator in C"),
    ("REF", "passes an operand by reference"),
    ("UNION", SHARES_FIELDS),
    ("UNIONC", SHARES_FIELDS),
    ("PRIO", "changes the order of processes or signals"),
    ("EXTSIG", REPLACES_OUTPUT),
    ("ALT", REPLACES_OUTPUT),
    ("TRANSFER", "sends the values of the last input"),
    ("INCLUDE", "includes a file"),
];

const RUNS_C: &str = "adds C code";
const SHARES_FIELDS: &str = "lets the fields of a struct share their storage";
const REPLACES_OUTPUT: &str = "replaces an output by C code";

/// What becomes of a name that is in neither list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unknown {
    /// The tool that the text was written for may know it.
    Warn,
    /// It is prose.
    Ignore,
}

/// The warning for the note, COMMENT or informal text at `span`, which has `text` between its marks.
pub(crate) fn warning(text: &str, span: Span, unknown: Unknown) -> Option<Diagnostic> {
    let (name, effect) = first_effect(text, unknown)?;
    let message = format!("the directive `#{name}` {effect}, and is not carried out");
    Some(Diagnostic::new(dialects::SKIPPED_DIRECTIVE, span, message).with_help(dialects::DIRECTIVE_HELP))
}

fn first_effect(text: &str, unknown: Unknown) -> Option<(&str, &'static str)> {
    let first = name_at(text.trim_start().strip_prefix('#')?)?;
    let known = |name| {
        let (_, effect) = EFFECTS.iter().find(|(directive, _)| directive.eq_ignore_ascii_case(name))?;
        Some((name, *effect))
    };
    if HARMLESS.iter().any(|it| it.eq_ignore_ascii_case(first)) {
        let unquoted = text.split('\'').step_by(2);
        return unquoted.flat_map(|it| it.split('#').skip(1)).filter_map(name_at).find_map(known);
    }
    // Behind a space it is no directive to Telelogic's tools, but one of their names in capitals was meant as one.
    if !text.starts_with('#') {
        return known(first).filter(|_| !first.contains(char::is_lowercase));
    }
    known(first).or((unknown == Unknown::Warn).then_some((first, "is unknown to sdlv")))
}

fn name_at(text: &str) -> Option<&str> {
    let end = text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(text.len());
    text.starts_with(|it: char| it.is_ascii_alphabetic()).then(|| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_told_from_prose() {
        let directives = [
            ("#CODE #(n) = 7; ", "CODE"),
            ("#adt(B)", "adt"),
            ("\n  #PRIO 5", "PRIO"),
            ("#NAME 'p' #PRIO 5", "PRIO"),
            ("#SYNT", "SYNT"),
        ];
        for (text, name) in directives {
            assert_eq!(first_effect(text, Unknown::Warn).map(|(name, _)| name), Some(name), "{text}");
        }
        let silent = [
            " #3 ",
            "#3",
            "####",
            " #todo ",
            " #type of x ",
            " no #CODE here ",
            "#NAME '#CODE'",
            "#SDTREF(SDL,a.spr(1),2)",
            "",
        ];
        for text in silent {
            assert_eq!(first_effect(text, Unknown::Warn), None, "{text}");
        }
        assert_eq!(first_effect("#hello", Unknown::Ignore), None);
    }
}
