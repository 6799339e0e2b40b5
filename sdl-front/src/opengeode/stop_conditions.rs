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

/// The statements of a file that have no error.
pub(crate) fn read(sources: &Sources, file: FileId, diagnostics: &mut Vec<Diagnostic>) -> Vec<StopCondition> {
    let (mut input, mut all) = (Cursor::new(sources, file, Language::OpenGeode), Vec::new());
    while !input.is_at_end() {
        if input.eat(";") {
            continue;
        }
        match statement(&mut input) {
            Ok(statement) => all.push(statement),
            Err(_) => _ = input.skip_past(";"),
        }
    }
    if all.is_empty() && input.diagnostics.is_empty() {
        let message = "this file holds no stop condition";
        diagnostics.push(Diagnostic::new(taste::BAD_STOP_CONDITION, Span::new(file, 0..0), message));
    }
    diagnostics.append(&mut input.diagnostics);
    all
}

fn statement(input: &mut Cursor) -> Parsed<StopCondition> {
    let start = input.span();
    let kind = match input.eat_any(&["always", "never", "eventually", "filter_out"]) {
        Some("always") => Kind::Always,
        Some("never") => Kind::Never,
        Some("eventually") => Kind::Eventually,
        Some(_) => Kind::FilterOut,
        None => return input.expected("`always`, `never`, `eventually` or `filter_out`"),
    };
    let condition = parser::expression(input)?;
    let span = input.since(start);
    if !input.is_at_end() {
        input.expect(";")?;
    }
    Ok(StopCondition { kind, condition, span })
}
