//! Where sentences begin and end, and what to say of a mistake in one.

use common::{Diagnostic, did_you_mean};

use super::input::{Expected, Input, Mistake, Parsed};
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

fn openers() -> impl Iterator<Item = Kind> {
    [ACTIONS, BODY_PARTS, DEFINITIONS, CLOSERS].into_iter().flatten().copied()
}

impl Input<'_> {
    pub(super) fn is_label(self) -> bool {
        self.kind().is_name() && self.next().is(Kind::Colon)
    }

    /// Whether a keyword stands here that begins a sentence.
    pub(super) fn has_opener(self) -> bool {
        let kind = self.kind();
        let used_as_name = || {
            matches!(
                self.next().kind(),
                Kind::Colon | Kind::Assign | Kind::Bang | Kind::Comma | Kind::RightParen
            )
        };
        kind != Kind::Word && openers().any(|opener| opener == kind) && !used_as_name()
    }

    /// Whether `(...):` stands here. Without the `;` before it, it looks like arguments.
    pub(super) fn begins_line_with_answer(self) -> bool {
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

    /// Whether a new sentence plainly begins here, even if no `;` came before.
    pub(super) fn begins_sentence(self) -> bool {
        let on_new_line = || {
            self.has_opener()
                || self.is_label()
                || self.is(Kind::From)
                || self.begins_line_with_answer()
                || self.context.in_statements.get()
                    && (self.kind().is_name() || matches!(self.kind(), Kind::If | Kind::For | Kind::Else))
        };
        self.is(Kind::End)
            || self.is(Kind::Else) && self.next().is(Kind::Colon)
            || self.kind().is_reserved() && CLOSERS.contains(&self.kind())
            || self.token().starts_line() && on_new_line()
    }

    /// Puts right a word that begins a sentence and is nearly a keyword, or one split in two.
    pub(super) fn correct_opener(self) -> Self {
        let next = self.next();
        if !self.is(Kind::Word) || matches!(next.kind(), Kind::Colon | Kind::Assign | Kind::Bang) {
            return self;
        }
        if let Some(joined) =
            Kind::keyword(&[self.key(), next.key()].concat()).filter(|_| next.kind().is_word())
        {
            next.correct(&[self.text(), next.text()].join(" "), joined);
            return next;
        }
        let fits = |&opener: &Kind| match opener {
            // A short word is too like too many others.
            _ if self.key().len() < 7
                && !opener.text().starts_with(|c: char| self.key().starts_with(c.to_ascii_lowercase())) =>
            {
                false
            }
            Kind::Start | Kind::Stop => next.is(Kind::Semicolon),
            Kind::Return => true,
            _ => !next.is(Kind::Semicolon) || CLOSERS.contains(&opener),
        };
        if let Some(meant) =
            did_you_mean(self.text(), openers().filter(fits).map(Kind::text)).and_then(Kind::keyword)
        {
            self.correct(self.text(), meant);
        }
        self
    }

    /// The position behind the sentence that goes on here.
    pub(super) fn past_sentence(self) -> Self {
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
            Kind::RightBrace => at.context.in_statements.get(),
            kind if braces > 0 => CLOSERS.contains(&kind),
            _ if at.at > self.at && at.previous().is(Kind::RightBrace) && at.token().starts_line() => true,
            kind => kind == Kind::Semicolon || !at.is_label() && at.begins_sentence(),
        });
        stop.skip(Kind::Semicolon)
    }

    /// How a message names this token.
    pub(super) fn described(self) -> String {
        match self.kind() {
            Kind::End if self.context.is_fragment => "the end of the text".into(),
            Kind::End => "the end of the file".into(),
            Kind::String => "a string".into(),
            kind if kind.is_word() || kind == Kind::Quoted => {
                format!("`{}`", self.text().chars().take(60).collect::<String>())
            }
            kind => format!("`{}`", kind.text()),
        }
    }
}

/// `[COMMENT string]`.
pub(super) fn comment(input: Input<'_>) -> Parsed<'_, ()> {
    match input.eat(Kind::Comment) {
        (input, true) if input.is(Kind::String) => Ok((input.next(), ())),
        (input, true) => input.expected("a string"),
        (input, false) => Ok((input, ())),
    }
}

/// `[COMMENT string] ;`. Where only the `;` is missing, that is reported and reading goes on.
pub(super) fn end(input: Input<'_>) -> Parsed<'_, ()> {
    let (input, ()) = comment(input)?;
    if input.is(Kind::Semicolon) {
        return Ok((input.find(|at| !at.is(Kind::Semicolon)), ()));
    }
    if input.is(Kind::RightBrace) && input.context.in_statements.get() {
        return Ok((input, ()));
    }
    if input.begins_sentence() || input.kind().is_reserved() && input.has_opener() {
        input.previous().report(syntax::missing_semicolon(input.previous().span()));
        return Ok((input, ()));
    }
    input.expected("`;`")
}

/// The [`end`] of a sentence, unless one of `followers` makes it needless.
pub(super) fn end_unless<'a>(input: Input<'a>, followers: &[Kind]) -> Parsed<'a, ()> {
    if followers.contains(&input.kind()) { Ok((input, ())) } else { end(input) }
}

impl Mistake {
    /// Reports this mistake, which is at `found`, unless it follows from one that has been reported.
    pub(super) fn report(self, found: Input<'_>) {
        let expected = match self.expected {
            Expected::Reported => return,
            _ if found.is(Kind::Invalid) || found.at > 0 && found.previous().is(Kind::Invalid) => return,
            Expected::Token(Kind::End) => "the end of the text".into(),
            Expected::Token(kind) => format!("`{}`", kind.shown()),
            Expected::Phrase(phrase) => phrase.into(),
        };
        let last = found.previous();
        let unfinished = found.at > 0
            && !matches!(
                last.kind(),
                Kind::Semicolon | Kind::End | Kind::LeftBrace | Kind::RightBrace | Kind::Colon
            );
        let line_breaks_off = found.token().starts_line()
            && (found.begins_sentence() || expected == "`;`" && found.kind().is_word());
        let span = if unfinished && line_breaks_off { last.span().after() } else { found.span() };
        let mut diagnostic = Diagnostic::new(
            syntax::SYNTAX,
            span,
            format!("expected {expected}, found {}", found.described()),
        );
        diagnostic.help = if expected == "a name" && found.kind().is_reserved() {
            Some(format!("{} is a keyword, and cannot be a name", found.described()))
        } else {
            advice(found, &expected).filter(|_| unfinished)
        };
        found.report(diagnostic);
    }
}

/// The likely cause of finding this token, from habits that other languages teach.
fn advice(found: Input<'_>, expected: &str) -> Option<String> {
    const CLAUSES: [Kind; 10] = [
        Kind::Via,
        Kind::With,
        Kind::From,
        Kind::Then,
        Kind::Else,
        Kind::Comment,
        Kind::Constants,
        Kind::Default,
        Kind::Referenced,
        Kind::Inherits,
    ];
    let last = found.previous();
    let after_name = last.kind().is_name() && found.kind().is_name();
    Some(match (last.kind(), found.kind()) {
        (_, Kind::Equal) if expected == "`:=`" || expected == "`;`" => "a value is assigned with `:=`".into(),
        (_, Kind::Assign) if expected == "`=`" => "this definition takes `=`".into(),
        (_, Kind::Equivalent) => "values are compared with `=`; `==` is for axioms".into(),
        (Kind::Bang, Kind::Equal) | (Kind::Less, Kind::Greater) => "\"not equal\" is written `/=`".into(),
        (_, Kind::Percent) => "the remainder is `MOD` or `REM`; `%` joins names in a macro".into(),
        (Kind::Star, Kind::Slash) => "this `*/` ends no note; notes do not nest".into(),
        (_, Kind::RightParen) if expected == "`;`" => "this `)` closes nothing".into(),
        (Kind::Word, _) if last.span().range().len() > last.text().len() && last.token().call == 0 => {
            format!("an underscore before a space joins two words, here to `{}`", last.text())
        }
        (_, Kind::Word) if let Some(meant) = did_you_mean(found.text(), CLAUSES.map(Kind::text)) => {
            format!("did you mean `{}`?", meant.to_ascii_uppercase())
        }
        _ if after_name && found.token().starts_line() => "a `,` or `;` may be missing".into(),
        _ if after_name => format!(
            "spaces in names are not supported: write `{}_{}` if this is one name, or else add the missing `,` or operator",
            last.text(),
            found.text()
        ),
        _ => return None,
    })
}
