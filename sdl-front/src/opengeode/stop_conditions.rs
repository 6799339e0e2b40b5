//! The files of stop conditions that TASTE's model checker reads.

use common::{Diagnostic, FileId, Sources, Span};

use super::parser;
use crate::ast::Expr;
use crate::diagnostic::taste;
use crate::scan::{Cursor, Language, Parsed};

/// One statement.
#[derive(Clone)]
pub(crate) struct StopCondition {
    pub(crate) kind: Kind,
    pub(crate) condition: Expr,
    /// All of it but the semicolon.
    pub(crate) span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Always,
    Never,
    Eventually,
    FilterOut,
}

const KINDS: [(&str, Kind); 4] = [
    ("always", Kind::Always),
    ("never", Kind::Never),
    ("eventually", Kind::Eventually),
    ("filter_out", Kind::FilterOut),
];

/// The statements of a file that have no mistake.
pub(crate) fn read(sources: &Sources, file: FileId, diagnostics: &mut Vec<Diagnostic>) -> Vec<StopCondition> {
    let (mut input, mut all) = (Cursor::new(sources, file, Language::OpenGeode), Vec::new());
    while !input.is_at_end() {
        if input.eat(";") {
            continue;
        }
        match statement(&mut input) {
            Ok(statement) => all.push(statement),
            Err(_) => {
                while !input.is_at_end() && !input.eat(";") {
                    input.advance();
                }
            }
        }
    }
    if all.is_empty() && input.diagnostics.is_empty() {
        let span = Span { file, start: 0, end: 0 };
        diagnostics.push(Diagnostic::new(
            taste::BAD_STOP_CONDITION,
            span,
            "this file holds no stop condition",
        ));
    }
    diagnostics.append(&mut input.diagnostics);
    all
}

fn statement(input: &mut Cursor) -> Parsed<StopCondition> {
    let start = input.span();
    let Some((_, kind)) = KINDS.into_iter().find(|it| input.eat(it.0)) else {
        return input.expected("`always`, `never`, `eventually` or `filter_out`");
    };
    let condition = parser::expression(input)?;
    let span = input.since(start);
    if !input.is_at_end() {
        input.expect(";")?;
    }
    Ok(StopCondition { kind, condition, span })
}
