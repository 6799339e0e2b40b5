//! Where statements begin and end, also when a `;` is missing or a keyword is misspelt.

use common::did_you_mean;

use super::error::{SEMICOLON, SyntaxError};
use super::input::{Input, Parsed};
use crate::diagnostic::syntax;
use crate::lexer::Kind;

/// The keywords that begin an action or terminator.
#[rustfmt::skip]
pub(super) const ACTIONS: &[Kind] = &[
    Kind::Task, Kind::Output, Kind::Create, Kind::Call, Kind::Set, Kind::Reset, Kind::Export,
    Kind::Decision, Kind::Alternative, Kind::NextState, Kind::Join, Kind::Stop, Kind::Return,
];

/// The keywords that begin another part of a state machine.
#[rustfmt::skip]
pub(super) const BODY_PARTS: &[Kind] = &[
    Kind::Start, Kind::State, Kind::Input, Kind::Save, Kind::Provided, Kind::Priority, Kind::Connection,
];

/// The keywords that begin a definition or go on with a heading.
#[rustfmt::skip]
pub(super) const DEFINITIONS: &[Kind] = &[
    Kind::Package, Kind::System, Kind::Block, Kind::Substructure, Kind::Process, Kind::Service,
    Kind::Procedure, Kind::Operator, Kind::Virtual, Kind::Redefined, Kind::Finalized, Kind::Exported,
    Kind::Use, Kind::Channel, Kind::SignalRoute, Kind::Connect, Kind::Gate, Kind::Signal, Kind::SignalList,
    Kind::SignalSet, Kind::Timer, Kind::Dcl, Kind::Viewed, Kind::Imported, Kind::Remote, Kind::Newtype,
    Kind::Syntype, Kind::Synonym, Kind::Generator, Kind::Select, Kind::Fpar, Kind::Returns,
];

/// The keywords that close something.
#[rustfmt::skip]
pub(super) const CLOSERS: &[Kind] = &[
    Kind::EndPackage, Kind::EndSystem, Kind::EndBlock, Kind::EndSubstructure, Kind::EndProcess,
    Kind::EndService, Kind::EndProcedure, Kind::EndOperator, Kind::EndSelect, Kind::EndChannel,
    Kind::EndNewtype, Kind::EndSyntype, Kind::EndGenerator, Kind::EndState, Kind::EndConnection,
    Kind::EndDecision, Kind::EndAlternative,
];

/// Whether a keyword begins something that no transition holds.
pub(super) fn is_outside_transitions(keyword: Kind) -> bool {
    [BODY_PARTS, DEFINITIONS, CLOSERS].iter().any(|keywords| keywords.contains(&keyword))
}

/// The keywords that may begin a statement.
fn openers() -> impl Iterator<Item = Kind> {
    [ACTIONS, BODY_PARTS, DEFINITIONS, CLOSERS].into_iter().flatten().copied()
}

impl Input<'_> {
    pub(super) fn is_label(self) -> bool {
        self.kind().is_name() && self.next().is(Kind::Colon)
    }

    /// Whether the next token shows this word to be a label or variable.
    pub(super) fn is_label_or_target(self) -> bool {
        matches!(self.next().kind(), Kind::Colon | Kind::Assign | Kind::Bang)
    }

    /// Whether a keyword stands here that begins a statement.
    pub(super) fn has_opener(self) -> bool {
        let kind = self.kind();
        let is_name =
            || self.is_label_or_target() || matches!(self.next().kind(), Kind::Comma | Kind::RightParen);
        kind != Kind::Word && openers().any(|opener| opener == kind) && !is_name()
    }

    /// Whether `(...):` stands here. Without the `;` before it, it looks like arguments.
    pub(super) fn begins_line_with_answer(self) -> bool {
        // In tokens. It keeps the look-ahead from taking quadratic time.
        const LONGEST_ANSWER: usize = 100;
        if !self.is(Kind::LeftParen) || !self.token().starts_line() {
            return false;
        }
        let mut depth = 0;
        let close = self.onward().take(LONGEST_ANSWER).find(|at| {
            depth += i32::from(at.is(Kind::LeftParen)) - i32::from(at.is(Kind::RightParen));
            depth == 0
        });
        close.is_some_and(|close| close.next().is(Kind::Colon))
    }

    /// Whether a new statement plainly begins here, even if no `;` came before.
    pub(super) fn begins_statement(self) -> bool {
        let on_new_line = || {
            self.has_opener()
                || self.is_label()
                || self.is(Kind::From)
                || self.begins_line_with_answer()
                || self.context.in_compound.get()
                    && (self.kind().is_name() || matches!(self.kind(), Kind::If | Kind::For | Kind::Else))
        };
        self.is(Kind::End)
            || self.is(Kind::Else) && self.next().is(Kind::Colon)
            || self.kind().is_reserved() && CLOSERS.contains(&self.kind())
            || self.token().starts_line() && on_new_line()
    }

    /// Puts right a word that begins a statement and is nearly a keyword, or one split in two.
    pub(super) fn correct_opener(self) -> Self {
        // A shorter word is near too many keywords, so its first letter must be right.
        const DISTINCTIVE_LENGTH: usize = 7;
        let (next, key) = (self.next(), self.key());
        if !self.is(Kind::Word) || self.is_label_or_target() {
            return self;
        }
        if let Some(joined) = Kind::keyword(&[key, next.key()].concat()).filter(|_| next.kind().is_word()) {
            next.correct(&[self.text(), next.text()].join(" "), joined);
            return next;
        }
        let starts_alike =
            |it: Kind| it.text().starts_with(|c: char| key.starts_with(c.to_ascii_lowercase()));
        let fits = |&opener: &Kind| match opener {
            _ if key.len() < DISTINCTIVE_LENGTH && !starts_alike(opener) => false,
            Kind::Start | Kind::Stop => next.is(Kind::Semicolon),
            Kind::Return => true,
            _ => !next.is(Kind::Semicolon) || CLOSERS.contains(&opener),
        };
        let meant = did_you_mean(self.text(), openers().filter(fits).map(Kind::text));
        if let Some(meant) = meant.and_then(Kind::keyword) {
            self.correct(self.text(), meant);
        }
        self
    }

    /// The position behind the statement that goes on here.
    pub(super) fn past_statement(self) -> Self {
        let mut braces = 0;
        let stop = self.find(|at| match at.kind() {
            Kind::LeftBrace => {
                braces += 1;
                false
            }
            Kind::RightBrace if braces > 0 => {
                braces -= 1;
                false
            }
            Kind::RightBrace => at.context.in_compound.get(),
            kind if braces > 0 => CLOSERS.contains(&kind),
            _ if at.at > self.at && at.previous().is(Kind::RightBrace) && at.token().starts_line() => true,
            kind => kind == Kind::Semicolon || !at.is_label() && at.begins_statement(),
        });
        stop.skip(Kind::Semicolon)
    }

    /// The `;` or `{` that ends a faulty heading, or else where the next statement begins.
    pub(super) fn heading_end(self) -> Self {
        self.find(|at| matches!(at.kind(), Kind::Semicolon | Kind::LeftBrace) || at.begins_statement())
    }
}

/// `[COMMENT string]`.
pub(super) fn comment(input: Input<'_>) -> Parsed<'_, ()> {
    if !input.is(Kind::Comment) {
        return Ok((input, ()));
    }
    let text = input.next();
    if text.is(Kind::String) { Ok((text.next(), ())) } else { text.expected("a string") }
}

/// The position behind `[COMMENT string] [;]`, where a statement may or may not end.
pub(super) fn optional_end(input: Input<'_>) -> Result<Input<'_>, nom::Err<SyntaxError>> {
    comment(input).map(|(rest, ())| rest.skip(Kind::Semicolon))
}

/// `[COMMENT string] ;`. Where only the `;` is missing, that is reported and reading goes on.
pub(super) fn end(input: Input<'_>) -> Parsed<'_, ()> {
    let (input, ()) = comment(input)?;
    if input.is(Kind::Semicolon) {
        return Ok((input.find(|at| !at.is(Kind::Semicolon)), ()));
    }
    if input.is(Kind::RightBrace) && input.context.in_compound.get() {
        return Ok((input, ()));
    }
    if input.begins_statement() || input.kind().is_reserved() && input.has_opener() {
        input.previous().report(syntax::missing_semicolon(input.previous().span()));
        return Ok((input, ()));
    }
    input.fail(SEMICOLON)
}

/// The [`end`] of a statement, unless one of `followers` makes it needless.
pub(super) fn end_unless<'a>(input: Input<'a>, followers: &[Kind]) -> Parsed<'a, ()> {
    if followers.contains(&input.kind()) { Ok((input, ())) } else { end(input) }
}
