//! The tokens of ASN.1 and of OpenGEODE's PR, which took its lexical rules from ASN.1, and a cursor over them.

mod lexer;

pub(crate) use lexer::{Kind, Language, Token};

use common::{Code, Diagnostic, FileId, Sources, Span};

use crate::ast::{MAX_NESTING, Name};
use crate::diagnostic::syntax;

/// The mistake has been reported.
pub(crate) struct Reported;

pub(crate) type Parsed<T = ()> = Result<T, Reported>;

pub(crate) struct Cursor<'a> {
    tokens: Vec<Token<'a>>,
    pub(crate) language: Language,
    pub(crate) at: usize,
    /// How many constructs lie around the one at hand.
    pub(crate) depth: usize,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The positions of constructs that the caller reads again once the whole file is read.
    pub(crate) marks: Vec<usize>,
    /// The lexer gave up, so the end of the tokens is not that of the text.
    is_cut_short: bool,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(sources: &'a Sources, file: FileId, language: Language) -> Self {
        Self::over(sources.file(file).text(), file, 0, language)
    }

    /// A cursor over `text`, which begins at `start` in `file`.
    pub(crate) fn over(text: &'a str, file: FileId, start: u32, language: Language) -> Self {
        let (tokens, diagnostics) = lexer::lex(text, file, start, language);
        Cursor {
            tokens,
            language,
            at: 0,
            depth: 0,
            marks: Vec::new(),
            is_cut_short: diagnostics.iter().any(Diagnostic::is_error),
            diagnostics,
        }
    }

    pub(crate) fn tokens(&self) -> &[Token<'a>] {
        &self.tokens
    }

    /// The token this far ahead.
    pub(crate) fn peek(&self, ahead: usize) -> &Token<'a> {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub(crate) fn kind(&self) -> &Kind {
        &self.peek(0).kind
    }

    pub(crate) fn span(&self) -> Span {
        self.peek(0).span
    }

    /// From `start` to the last token that was taken.
    pub(crate) fn since(&self, start: Span) -> Span {
        start.to(self.previous())
    }

    pub(crate) fn previous(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    pub(crate) fn is_at_end(&self) -> bool {
        *self.kind() == Kind::End
    }

    pub(crate) fn advance(&mut self) {
        self.at += usize::from(!self.is_at_end());
    }

    /// Whether the token this far ahead is this keyword or symbol.
    pub(crate) fn sees(&self, ahead: usize, text: &str) -> bool {
        let found = self.peek(ahead).text;
        if self.language != Language::OpenGeode { found == text } else { found.eq_ignore_ascii_case(text) }
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.sees(0, text)
    }

    /// The one of `texts` that stands here.
    pub(crate) fn among(&self, texts: &[&'static str]) -> Option<&'static str> {
        texts.iter().copied().find(|text| self.is(text))
    }

    pub(crate) fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        self.at += usize::from(found);
        found
    }

    pub(crate) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{}`", text.to_uppercase())) }
    }

    /// Any word, as SDL spells it.
    pub(crate) fn word(&mut self) -> Parsed<Name> {
        if *self.kind() != Kind::Word {
            return self.expected("a name");
        }
        let name = Name::new(&self.peek(0).text.replace('-', "_"), self.span());
        self.advance();
        Ok(name)
    }

    pub(crate) fn fail<T>(
        &mut self,
        code: &'static Code,
        span: Span,
        message: impl Into<String>,
    ) -> Parsed<T> {
        self.diagnostics.push(Diagnostic::new(code, span, message));
        Err(Reported)
    }

    pub(crate) fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let found = match self.kind() {
            Kind::End if self.is_cut_short => return Err(Reported),
            Kind::End => "the end of the file".to_owned(),
            Kind::Text(_) | Kind::Bits(_) => "a string".to_owned(),
            Kind::FileName(_) => "the name of an ASN.1 file".to_owned(),
            _ => format!("`{}`", self.peek(0).text.chars().take(60).collect::<String>()),
        };
        self.fail(syntax::SYNTAX, self.span(), format!("expected {what}, found {found}"))
    }

    /// Refuses the construct that begins here by its name.
    pub(crate) fn refuse<T>(&mut self, construct: &str) -> Parsed<T> {
        self.fail(syntax::UNSUPPORTED, self.span(), format!("{construct} is not supported"))
    }

    /// Goes one level deeper. Past the limit, gives up the file.
    pub(crate) fn descend(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth <= MAX_NESTING {
            return Ok(());
        }
        let span = self.span();
        (self.at, self.is_cut_short) = (self.tokens.len() - 1, true);
        self.fail(
            syntax::TOO_LARGE,
            span,
            format!("this lies within more than {MAX_NESTING} other constructs"),
        )
    }

    /// Reads something that may contain itself.
    pub(crate) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.depth;
        let result = self.descend().and_then(|()| read(self));
        self.depth = outer;
        result
    }

    /// One or more items with commas between them.
    pub(crate) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items with commas between them, in brackets.
    pub(crate) fn bracketed<T>(
        &mut self,
        [open, close]: [&str; 2],
        item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let items = if self.is(close) { Vec::new() } else { self.list(item)? };
        if self.eat(close) { Ok(items) } else { self.expected(&format!("`,` or `{close}`")) }
    }
}
