//! Text into tokens, and a cursor over them.

use common::{Diagnostic, FileId, Span};

use crate::{Name, codes};

/// The deepest nesting of documents, expressions and references.
pub const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    String,
    Sign,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    /// The last note before it that starts with `MSC`, in which some tools say how documents compose.
    pub note: &'a str,
}

pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.')
}

/// The tokens of all files, followed by one of [`Kind::End`].
pub fn tokens<'a>(files: &[(FileId, &'a str)]) -> Result<Vec<Token<'a>>, Diagnostic> {
    let mut tokens = Vec::new();
    for &(file, text) in files {
        add_tokens(file, text, &mut tokens)?;
    }
    let file = files.first().map_or(FileId(0), |&(file, _)| file);
    let span = tokens.last().map_or(Span { file, start: 0, end: 0 }, |last| last.span.after());
    tokens.push(Token { kind: Kind::End, text: "", span, note: "" });
    Ok(tokens)
}

fn add_tokens<'a>(file: FileId, text: &'a str, tokens: &mut Vec<Token<'a>>) -> Result<(), Diagnostic> {
    let (mut start, mut note) = (0, "");
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let span = |length| Span { file, start: start as u32, end: (start + length) as u32 };
        let unclosed = |what| Diagnostic::new(codes::SYNTAX, span(1), format!("this {what} never ends"));
        let (kind, length) = if first.is_whitespace() || matches!(first, '\u{feff}' | '\u{1a}' | '\u{200b}') {
            (None, first.len_utf8())
        } else if let Some(inside) = rest.strip_prefix("/*") {
            let length = inside.find("*/").ok_or_else(|| unclosed("note"))?;
            note = inside[..length].trim().strip_prefix("MSC ").map_or(note, str::trim);
            (None, length + 4)
        } else if first == '\'' || first == '"' {
            (Some(Kind::String), string_length(rest, first).ok_or_else(|| unclosed("string"))?)
        } else if is_word_character(first) {
            (Some(Kind::Word), word_length(rest))
        } else {
            (Some(Kind::Sign), first.len_utf8())
        };
        if let Some(kind) = kind {
            let span = span(length);
            // Values are compared as text, so one that an editor has changed would differ unseen.
            let is_comment = tokens.last().is_some_and(|it: &Token| it.text.eq_ignore_ascii_case("comment"));
            if matches!(first, '‘'..='‟')
                || !is_comment && rest[..length].contains(char::REPLACEMENT_CHARACTER)
            {
                return Err(Diagnostic::new(codes::SYNTAX, span, "this cannot be read for certain"));
            }
            tokens.push(Token { kind, text: &rest[..length], span, note: std::mem::take(&mut note) });
        }
        start += length;
    }
    Ok(())
}

/// A doubled quote stands for one.
fn string_length(text: &str, quote: char) -> Option<usize> {
    let mut length = 0;
    while text[length..].starts_with(quote) {
        length += text[length + 1..].find(quote)? + 2;
    }
    Some(length)
}

/// Names from ASN.1 have hyphens within them.
fn word_length(text: &str) -> usize {
    let goes_on = |at: usize, c: char| {
        is_word_character(c) || c == '-' && text[at + 1..].starts_with(is_word_character)
    };
    text.char_indices().find(|&(at, c)| !goes_on(at, c)).map_or(text.len(), |(at, _)| at)
}

/// A position among tokens. No word is reserved: a keyword is one only where the grammar expects it.
pub struct Cursor<'a> {
    tokens: Vec<Token<'a>>,
    pub at: usize,
    pub errors: Vec<Diagnostic>,
    pub depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: Vec<Token<'a>>) -> Self {
        Self { tokens, at: 0, errors: Vec::new(), depth: 0 }
    }

    pub fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn bump(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    pub fn is_ahead(&self, count: usize, text: &str) -> bool {
        self.ahead(count).text.eq_ignore_ascii_case(text)
    }

    pub fn is(&self, text: &str) -> bool {
        self.is_ahead(0, text)
    }

    /// Whether one of these words comes next, and not as the name of an instance or node.
    pub fn is_keyword(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word)) && !self.is_ahead(1, ":") && !self.is_ahead(1, ",")
    }

    pub fn is_done(&self) -> bool {
        self.peek().kind == Kind::End
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is(text);
        self.at += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the text".to_owned(),
            _ => {
                format!("`{}`", token.text.chars().take(40).flat_map(char::escape_debug).collect::<String>())
            }
        };
        Diagnostic::new(codes::SYNTAX, token.span, format!("expected {what}, found {found}"))
    }

    pub fn name(&mut self, what: &str) -> Result<Name, Diagnostic> {
        if self.peek().kind != Kind::Word {
            return Err(self.expected(what));
        }
        let token = self.bump();
        Ok(Name { text: token.text.to_owned(), span: token.span })
    }

    /// Names with commas between them.
    pub fn names(&mut self, what: &str) -> Result<Vec<Name>, Diagnostic> {
        let mut names = vec![self.name(what)?];
        while self.eat(",") {
            names.push(self.name(what)?);
        }
        Ok(names)
    }

    /// The content of a string, if one comes next.
    pub fn string(&mut self) -> Option<String> {
        let text = (self.peek().kind == Kind::String).then(|| self.bump().text)?;
        Some(text[1..text.len() - 1].replace(&text[..1].repeat(2), &text[..1]))
    }

    /// From the token at `start` to the last one taken.
    pub fn span_from(&self, start: usize) -> Span {
        let last = self.at.saturating_sub(1).max(start);
        self.tokens[start].span.to(self.tokens[last].span)
    }

    /// The tokens taken since `start`, with one blank for every gap.
    pub fn text_from(&self, start: usize) -> String {
        let mut text = String::new();
        for at in start..self.at {
            let span = self.tokens[at].span;
            if at > start && self.tokens[at - 1].span.after() != (Span { end: span.start, ..span }) {
                text.push(' ');
            }
            text += self.tokens[at].text;
        }
        text
    }

    /// Takes all up to a `;`, a bracket that it did not open, or one of `stops` outside brackets.
    pub fn text_until(&mut self, stops: &[&str]) -> String {
        let (start, mut depth) = (self.at, 0_usize);
        while !self.is_done() && !self.is(";") && (depth > 0 || !stops.iter().any(|stop| self.is(stop))) {
            match self.peek().text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" if depth == 0 => break,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            self.bump();
        }
        self.text_from(start)
    }

    /// The values in parentheses, if there are any.
    pub fn arguments(&mut self) -> Result<Vec<String>, Diagnostic> {
        let mut arguments = Vec::new();
        if self.eat("(") && !self.eat(")") {
            arguments.push(self.text_until(&[","]));
            while self.eat(",") {
                arguments.push(self.text_until(&[","]));
            }
            self.expect(")")?;
        }
        Ok(arguments)
    }

    /// The comment, if one comes next.
    pub fn comment(&mut self) -> Result<Option<String>, Diagnostic> {
        if !self.eat("comment") {
            return Ok(None);
        }
        self.string().map(Some).ok_or_else(|| self.expected("the text of the comment in quotes"))
    }

    /// The end of a statement, and its comment.
    pub fn end(&mut self) -> Result<Option<String>, Diagnostic> {
        let comment = self.comment()?;
        self.expect(";").map(|()| comment)
    }

    /// Passes over a declaration. Where its `;` is missing, it does not swallow what follows.
    pub fn skip_declaration(&mut self) -> Result<(), Diagnostic> {
        self.bump();
        self.text_until(&["msc", "mscdocument", "instance", "endmsc"]);
        self.expect(";")
    }

    /// Notes an error, and goes on after the statement.
    pub fn recover(&mut self, result: Result<(), Diagnostic>) {
        if let Err(error) = result {
            self.errors.push(error);
            while !self.is_done() && self.bump().text != ";" {}
        }
    }

    /// Runs `parse` one level deeper. Past the limit, the rest of the text is given up.
    pub fn nested<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        if self.depth >= MAX_DEPTH {
            let message = format!("this is nested more than {MAX_DEPTH} deep");
            let error = Diagnostic::new(codes::STRUCTURE, self.peek().span, message);
            self.at = self.tokens.len() - 1;
            return Err(error);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }
}
