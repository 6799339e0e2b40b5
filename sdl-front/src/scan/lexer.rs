//! From characters to tokens.

use common::{Code, Diagnostic, FileId, Span};
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{char, digit0, digit1, one_of, satisfy};
use nom::combinator::{not, opt, recognize};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use crate::diagnostic::syntax;
use crate::directive::{self, Unknown};
use crate::lexer::is_space;

/// The languages differ in their names, strings and comments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Asn1,
    /// As TASTE's compiler reads it: only the end of its line ends a comment.
    Asn1Scc,
    OpenGeode,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// Its digits without an exponent. A real has a point.
    Number(String),
    Text(String),
    /// A bit or hexadecimal string, as binary digits.
    Bits(String),
    Symbol,
    /// The CIF comment that names an ASN.1 file.
    FileName(String),
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    pub(crate) kind: Kind,
    pub(crate) text: &'a str,
    pub(crate) span: Span,
    pub(crate) starts_line: bool,
}

/// Longer symbols come before those that they begin with.
const SYMBOLS: [&str; 33] = [
    "::=", "...", "..", ":=", "=>", "->", "//", "/=", "<=", ">=", "(", ")", "{", "}", "[", "]", ",", ";",
    ":", ".", "!", "+", "-", "*", "/", "=", "<", ">", "|", "^", "&", "@", "#",
];

/// No number that can be held has an exponent beyond this, and no double either.
const MAX_EXPONENT: i32 = 400;

struct Lexer<'a> {
    language: Language,
    text: &'a str,
    origin: Span,
    at: usize,
    starts_line: bool,
    tokens: Vec<Token<'a>>,
    diagnostics: Vec<Diagnostic>,
}

/// The tokens of `text`, which begins at `start` in `file`. The last is [`Kind::End`].
pub(crate) fn lex(
    text: &str,
    file: FileId,
    start: u32,
    language: Language,
) -> (Vec<Token<'_>>, Vec<Diagnostic>) {
    let origin = Span { file, start, end: start };
    let (tokens, diagnostics) = Default::default();
    let mut lexer = Lexer { language, text, origin, at: 0, starts_line: true, tokens, diagnostics };
    while let Some(first) = lexer.rest().chars().next() {
        lexer.step(first);
    }
    let span = lexer.tokens.last().map_or(origin, |last| last.span.after());
    lexer.tokens.push(Token { kind: Kind::End, text: "", span, starts_line: true });
    (lexer.tokens, lexer.diagnostics)
}

fn word(text: &str, language: Language) -> IResult<&str, &str> {
    let letters = || take_while(|c: char| c.is_alphanumeric() || c == '_');
    let hyphen = satisfy(move |c| c == '-' && language != Language::OpenGeode);
    let further = (hyphen, satisfy(char::is_alphanumeric), letters());
    recognize((satisfy(char::is_alphabetic), letters(), many0_count(further))).parse(text)
}

fn number(text: &str) -> IResult<&str, (&str, Option<&str>, Option<&str>)> {
    let fraction = (char('.'), not(tag(".")), digit0).map(|it| it.2);
    let exponent = (one_of("eE"), recognize((opt(one_of("+-")), digit1))).map(|it| it.1);
    (digit1, opt(fraction), opt(exponent)).parse(text)
}

/// `1.5` with the exponent -3 is `0.0015`.
fn shifted(whole: &str, fraction: &str, exponent: i32) -> String {
    let point = whole.len() as i64 + i64::from(exponent);
    let before = "0".repeat((1 - point).max(0) as usize);
    let after = "0".repeat((point + 1 - (whole.len() + fraction.len()) as i64).max(0) as usize);
    let mut digits = format!("{before}{whole}{fraction}{after}");
    digits.insert(point.max(1) as usize, '.');
    digits
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn span(&self, length: usize) -> Span {
        let start = self.origin.start + self.at as u32;
        Span { start, end: start + length as u32, ..self.origin }
    }

    fn push(&mut self, kind: Kind, length: usize) {
        let (text, span) = (&self.rest()[..length], self.span(length));
        self.tokens.push(Token { kind, text, span, starts_line: std::mem::take(&mut self.starts_line) });
        self.at += length;
    }

    /// Reports what begins here, and gives up the file, since all that follows could be misread.
    fn give_up(&mut self, code: &'static Code, length: usize, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::new(code, self.span(length), message));
        self.at = self.text.len();
    }

    fn step(&mut self, first: char) {
        let rest = self.rest();
        if is_space(first) {
            self.starts_line |= matches!(first, '\n' | '\r');
            self.at += first.len_utf8();
        } else if let Some(comment) = rest.strip_prefix("--") {
            self.line_comment(comment);
        } else if rest.starts_with("/*") {
            self.note();
        } else if matches!(first, '\'' | '"') {
            self.string(first);
        } else if let Ok((_, word)) = word(rest, self.language) {
            self.push(Kind::Word, word.len());
        } else if let Ok((after, parts)) = number(rest) {
            self.number(parts, rest.len() - after.len());
        } else if let Some(symbol) = SYMBOLS.iter().find(|it| rest.starts_with(**it)) {
            self.push(Kind::Symbol, symbol.len());
        } else if matches!(first, '\0' | char::REPLACEMENT_CHARACTER) {
            self.give_up(
                syntax::ENCODING,
                first.len_utf8(),
                "this cannot be read, because the file is not UTF-8",
            );
        } else if matches!(first, '‘'..='‟' | '´') {
            let message = format!("`{first}` is a typographic quote; write a straight one");
            self.give_up(syntax::WRONG_QUOTES, first.len_utf8(), message);
        } else {
            let message = format!("the character {first:?} may stand only in a string or a comment");
            self.give_up(syntax::ILLEGAL_CHARACTER, first.len_utf8(), message);
        }
    }

    /// It ends with its line, or at the next `--`. A rule of dashes may be of any length.
    fn line_comment(&mut self, comment: &str) {
        if self.language == Language::Asn1Scc {
            self.at += 2 + comment.find(['\n', '\r']).unwrap_or(comment.len());
            return;
        }
        let is_end = |at: &usize| matches!(comment.as_bytes()[*at..], [b'\n' | b'\r', ..] | [b'-', b'-', ..]);
        let after = &comment[(0..comment.len()).find(is_end).unwrap_or(comment.len())..];
        let after = after.strip_prefix("--").unwrap_or(after);
        let after = after.strip_prefix('-').filter(|it| it.starts_with(char::is_whitespace)).unwrap_or(after);
        self.at = self.text.len() - after.len();
    }

    fn note(&mut self) {
        let (rest, mut end, mut depth) = (self.rest(), 2, 1);
        while depth > 0 {
            match rest.as_bytes()[end..] {
                [] => return self.give_up(syntax::UNTERMINATED, 2, "this comment never ends"),
                [b'*', b'/', ..] => (end, depth) = (end + 2, depth - 1),
                [b'/', b'*', ..] if self.language == Language::Asn1 => (end, depth) = (end + 2, depth + 1),
                _ => end += 1,
            }
        }
        if self.language == Language::OpenGeode
            && let Some(fault) = crate::note::fault(&rest[2..end - 2], self.span(end))
        {
            self.diagnostics.push(fault);
            self.at = self.text.len();
            return;
        }
        if self.language == Language::OpenGeode {
            self.diagnostics.extend(directive::warning(&rest[2..end - 2], self.span(end), Unknown::Counts));
        }
        let words = rest[2..end - 2].split(|c: char| c.is_whitespace() || matches!(c, '\'' | '"'));
        let heading: Vec<_> = words.filter(|it| !it.is_empty()).take(5).collect();
        let names_file = heading.join(" ").eq_ignore_ascii_case("CIF Keep Specific Geode ASNFilename");
        match rest[..end].split(['\'', '"']).nth(1).filter(|_| names_file) {
            Some(name) => self.push(Kind::FileName(name.to_owned()), end),
            None => self.at += end,
        }
    }

    fn number(&mut self, (whole, fraction, exponent): (&str, Option<&str>, Option<&str>), length: usize) {
        let digits = match exponent.map_or(Ok(0), str::parse::<i32>) {
            Ok(_) if fraction.is_none() && exponent.is_none() => whole.to_owned(),
            Ok(exponent @ ..=MAX_EXPONENT) if exponent >= -MAX_EXPONENT => {
                shifted(whole, fraction.unwrap_or(""), exponent)
            }
            _ => return self.give_up(syntax::TOO_LARGE, length, "this exponent is too large"),
        };
        self.push(Kind::Number(digits), length);
    }

    fn string(&mut self, quote: char) {
        let (rest, mut value) = (self.rest(), String::new());
        let mut characters = rest.char_indices().skip(1).peekable();
        let end = loop {
            match (characters.next(), characters.peek().map(|it| it.1)) {
                (None, _) => return self.give_up(syntax::UNTERMINATED, 1, "this string never ends"),
                (Some((_, '\\')), Some(next @ ('\'' | '"' | '\\' | 'n')))
                    if self.language == Language::OpenGeode =>
                {
                    value.push(if next == 'n' { '\n' } else { next });
                    characters.next();
                }
                (Some((_, c)), next) if c == quote && next == Some(quote) => {
                    value.extend(characters.next().map(|it| it.1))
                }
                (Some((at, c)), _) if c == quote => break at + 1,
                (Some((_, '\r')), Some('\n')) => {}
                (Some((_, c)), _) => value.push(c),
            }
        };
        let is_comment = self.tokens.last().is_some_and(|last| last.text.eq_ignore_ascii_case("comment"));
        if !is_comment && value.contains(char::REPLACEMENT_CHARACTER) {
            let message = "this string has a character that cannot be read, because the file is not UTF-8";
            return self.give_up(syntax::ENCODING, end, message);
        }
        let is_task = self.tokens.last().is_some_and(|last| last.text.eq_ignore_ascii_case("task"));
        if self.language == Language::OpenGeode && (is_comment || is_task) {
            self.diagnostics.extend(directive::warning(&value, self.span(end), Unknown::IsIgnored));
        }
        match word(&rest[end..], Language::OpenGeode).map(|it| it.1) {
            Ok("B" | "b") => self.bits(&value, 1, end + 1),
            Ok("H" | "h") => self.bits(&value, 4, end + 1),
            _ => self.push(Kind::Text(value), end),
        }
    }

    fn bits(&mut self, digits: &str, width: usize, length: usize) {
        let binary = |digit: char| Some(format!("{:0width$b}", digit.to_digit(1 << width)?));
        match digits.chars().filter(|it| !it.is_whitespace()).map(binary).collect() {
            Some(bits) => self.push(Kind::Bits(bits), length),
            None if width == 1 => self.give_up(syntax::SYNTAX, length, "a bit string holds only `0` and `1`"),
            None => {
                self.give_up(syntax::SYNTAX, length, "a hexadecimal string holds only digits and `A` to `F`")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(text: &str) -> Vec<Kind> {
        lex(text, FileId(0), 0, Language::OpenGeode).0.into_iter().map(|it| it.kind).collect()
    }

    #[test]
    fn exponents_move_the_point() {
        for (written, digits) in
            [("1.5e-3", "0.0015"), ("1.", "1.0"), ("12E2", "1200.0"), ("1.25e1", "12.5"), ("7", "7")]
        {
            assert_eq!(kinds(written), [Kind::Number(digits.to_owned()), Kind::End], "{written}");
        }
    }

    #[test]
    fn comments_end_at_the_next_two_dashes() {
        assert_eq!(
            kinds("-- a -- 'b\\'' ----- \n'A'H"),
            [Kind::Text("b'".into()), Kind::Bits("1010".into()), Kind::End]
        );
    }
}
