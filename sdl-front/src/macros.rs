//! Macro expansion, on tokens. A macro is visible in all files, wherever it is defined.

mod definition;

use common::{Diagnostic, Span};
use definition::Macro;
use rustc_hash::FxHashMap;

use crate::diagnostic::syntax;
use crate::lexer::{self, Kind, Token, Words};

// Expansions can grow exponentially, so each dimension has a limit.

/// The most macro calls within one another.
const MAX_DEPTH: usize = 64;
/// The most tokens that all expansions together may give.
const MAX_TOKENS: usize = 4_000_000;
/// The most tokens in the arguments of one call.
const MAX_ARGUMENTS: usize = 10_000;
/// The longest name that `%` may make, in bytes.
const MAX_NAME: usize = 1000;

/// Replaces the macro definitions and calls in the tokens of all files. Also gives the place of each
/// outermost call, for [`Token::call`]. A faulty call leaves [`Kind::Invalid`].
pub(crate) fn expand(
    tokens: Vec<Token>,
    words: &mut Words,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<Token>, Vec<Span>) {
    if !tokens.iter().any(|token| matches!(token.kind, Kind::Macro | Kind::MacroDefinition)) {
        return (tokens, Vec::new());
    }
    let (tokens, macros) = definition::extract(&tokens, words, diagnostics);
    let mut expander = Expander {
        macros: &macros,
        fresh_prefix: unused_prefix(words),
        words,
        diagnostics,
        active: Vec::new(),
        calls: Vec::new(),
        expansions: 0,
        spent: 0,
        output: Vec::with_capacity(tokens.len()),
    };
    expander.expand(&tokens);
    (expander.output, expander.calls)
}

/// A prefix for MACROID that is part of no name, so that no name made with it is in use.
fn unused_prefix(words: &Words) -> String {
    let longest = words.keys().flat_map(|key| key.split("id").skip(1)).filter_map(|after| {
        let rest = after.trim_start_matches('_');
        rest.starts_with(|c: char| c.is_ascii_digit()).then_some(after.len() - rest.len() + 1)
    });
    format!("id{}", "_".repeat(longest.max().unwrap_or(0)))
}

struct Expander<'a> {
    macros: &'a FxHashMap<Box<str>, Macro>,
    words: &'a mut Words,
    diagnostics: &'a mut Vec<Diagnostic>,
    fresh_prefix: String,
    /// The macros that are being expanded.
    active: Vec<&'a Macro>,
    calls: Vec<Span>,
    expansions: usize,
    spent: usize,
    output: Vec<Token>,
}

impl<'a> Expander<'a> {
    fn expand(&mut self, mut tokens: &[Token]) {
        while let [first, rest @ ..] = tokens {
            tokens = rest;
            if first.kind != Kind::Macro {
                self.output.push(*first);
            } else if self.call(*first, &mut tokens).is_none() {
                self.output.push(Token { kind: Kind::Invalid, ..*first });
                self.output.push(Token::new(Kind::Semicolon, first.span.after()));
            }
        }
    }

    fn fail<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.diagnostics.push(diagnostic);
        None
    }

    /// Expands the call that `keyword` begins, and takes the rest of it from `tokens`.
    fn call(&mut self, keyword: Token, tokens: &mut &[Token]) -> Option<()> {
        let Some(name) = definition::take_if(tokens, Kind::is_word) else {
            definition::skip_statement(tokens);
            return self.fail(Diagnostic::new(syntax::SYNTAX, keyword.span, "expected a name after `MACRO`"));
        };
        let (arguments, last) = match definition::take_if(tokens, |kind| kind == Kind::LeftParen) {
            Some(open) => self.arguments(open, tokens)?,
            None => (Vec::new(), name),
        };
        if !definition::end(tokens, last.span, self.diagnostics) {
            return None;
        }
        let called = self.resolve(name, arguments.len())?;
        if self.active.is_empty() {
            self.calls.push(keyword.span.to(name.span));
        }
        let body = self.instantiate(called, &arguments)?;
        self.active.push(called);
        self.expand(&body);
        self.active.pop();
        Some(())
    }

    /// The arguments of a call, and the parenthesis that closes them.
    fn arguments(&mut self, open: Token, tokens: &mut &[Token]) -> Option<(Vec<Vec<Token>>, Token)> {
        let (mut arguments, mut start, mut depth) = (Vec::new(), 0, 0);
        for (at, token) in tokens.iter().enumerate() {
            match token.kind {
                Kind::Comma | Kind::RightParen if depth == 0 => {
                    arguments.push(self.argument(&tokens[start..at]));
                    start = at + 1;
                    if token.kind == Kind::RightParen {
                        *tokens = &tokens[start..];
                        return Some((arguments, *token));
                    }
                }
                Kind::LeftParen | Kind::LeftStruct => depth += 1,
                Kind::RightParen | Kind::RightStruct if depth > 0 => depth -= 1,
                Kind::Macro if token.starts_line() => break,
                Kind::End => break,
                _ => {}
            }
            if at > MAX_ARGUMENTS {
                break;
            }
        }
        definition::skip_statement(tokens);
        let message = "the arguments of this macro call lack their `)`";
        self.fail(Diagnostic::new(syntax::SYNTAX, open.span, message))
    }

    /// A string passes the text inside it, which is how SDL passes a `,` or `)`. One that holds
    /// plain words or a single sign is meant as data, and stays a string.
    fn argument(&mut self, tokens: &[Token]) -> Vec<Token> {
        let [token @ Token { kind: Kind::String, .. }] = tokens else { return tokens.to_vec() };
        let text = self.words.string(*token).to_owned();
        let is_code = text.len() > 1 && text.contains(['(', ';', '=', '<', '>', '+', '*', '\'']);
        if !is_code && !text.contains([',', ')']) {
            return tokens.to_vec();
        }
        let mut found = Vec::new();
        let mut inside = lexer::lex(&text, token.span, self.words, &mut found);
        inside.pop();
        self.diagnostics.extend(found.into_iter().map(|found| Diagnostic { span: token.span, ..found }));
        inside.into_iter().map(|inner| Token { span: token.span, indent: 0, ..inner }).collect()
    }

    fn resolve(&mut self, name: Token, arguments: usize) -> Option<&'a Macro> {
        let text = self.words.text(name);
        let Some(called) = self.macros.get(self.words.key(name)) else {
            let known = self.macros.values().map(|known| self.words.text(known.name));
            let unknown =
                Diagnostic::new(syntax::UNKNOWN_MACRO, name.span, format!("there is no macro `{text}`"));
            return self.fail(unknown.with_suggestion(text, known));
        };
        let wanted = called.parameters.len();
        let (code, message) = if called.faulty {
            return None;
        } else if wanted != arguments {
            let plural = if wanted == 1 { "" } else { "s" };
            (syntax::BAD_MACRO, format!("macro `{text}` takes {wanted} argument{plural}, not {arguments}"))
        } else if self.active.iter().any(|&active| std::ptr::eq(active, called)) {
            (syntax::BAD_MACRO, format!("macro `{text}` calls itself"))
        } else if self.active.len() == MAX_DEPTH {
            (syntax::TOO_LARGE, format!("more than {MAX_DEPTH} macro calls lie within one another"))
        } else {
            return Some(called);
        };
        let error = Diagnostic::new(code, name.span, message);
        self.fail(error.with_label(called.name.span, "the macro is defined here"))
    }

    /// Counts towards [`MAX_TOKENS`], and reports the first time that is passed.
    fn spend(&mut self, tokens: usize) -> Option<()> {
        let was_within = self.spent <= MAX_TOKENS;
        self.spent += tokens;
        if self.spent <= MAX_TOKENS {
            return Some(());
        }
        if was_within {
            let message = format!("the macros expand to more than {MAX_TOKENS} tokens");
            self.diagnostics.push(Diagnostic::new(syntax::TOO_LARGE, *self.calls.last()?, message));
        }
        None
    }

    /// The body of a macro, with its parameters and MACROID replaced and its names joined.
    fn instantiate(&mut self, called: &Macro, arguments: &[Vec<Token>]) -> Option<Vec<Token>> {
        self.spend(called.body.len() + 1)?;
        self.expansions += 1;
        let mut body = Vec::with_capacity(called.body.len());
        for &token in &called.body {
            if let Some(&index) = called.parameters.get(self.words.key(token)) {
                self.spend(arguments[index].len())?;
                for (at, &actual) in arguments[index].iter().enumerate() {
                    let indent = if at == 0 { token.indent } else { 0 };
                    self.append(&mut body, Token { indent, ..actual })?;
                }
            } else if token.kind == Kind::MacroId {
                let fresh = self.words.intern(&format!("{}{}x", self.fresh_prefix, self.expansions));
                self.append(&mut body, token.respelt(fresh))?;
            } else {
                self.append(&mut body, token)?;
            }
        }
        Some(body)
    }

    fn append(&mut self, body: &mut Vec<Token>, token: Token) -> Option<()> {
        match &mut body[..] {
            [.., left, Token { kind: Kind::Percent, .. }] if left.kind.is_word() && token.kind.is_word() => {
                let joined = [self.words.text(*left), self.words.text(token)].concat();
                if joined.len() > MAX_NAME {
                    let message = format!("`%` makes a name of more than {MAX_NAME} characters");
                    return self.fail(Diagnostic::new(syntax::TOO_LARGE, left.span, message));
                }
                // Each new spelling is kept, so a long one counts as several tokens.
                self.spend(joined.len() / 8)?;
                *left = left.respelt(self.words.intern(&joined));
                body.pop();
            }
            _ => body.push(Token { call: self.calls.len() as u32, ..token }),
        }
        Some(())
    }
}
