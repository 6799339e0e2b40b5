//! Taking macro definitions out of the text.

use std::collections::hash_map::Entry;

use common::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::diagnostic::syntax;
use crate::lexer::{Kind, Token, Words};

pub(super) struct Macro {
    pub(super) name: Token,
    /// The position of each, by its name in lower case.
    pub(super) parameters: FxHashMap<Box<str>, usize>,
    pub(super) body: Vec<Token>,
    /// The definition has been reported, so its calls need not be.
    pub(super) faulty: bool,
}

/// The tokens outside macro definitions, and the macros by their names in lower case.
pub(super) fn extract(
    mut tokens: &[Token],
    words: &Words,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Vec<Token>, FxHashMap<Box<str>, Macro>) {
    let (mut outside, mut macros) = (Vec::with_capacity(tokens.len()), FxHashMap::default());
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        if first.kind != Kind::MacroDefinition {
            outside.push(*first);
            continue;
        }
        let mut defined = heading(*first, &mut tokens, words, diagnostics);
        if !body(&mut defined, &mut tokens, words, diagnostics) {
            outside.push(Token { kind: Kind::Invalid, ..*first });
        }
        match macros.entry(words.key(defined.name).into()) {
            Entry::Vacant(entry) => drop(entry.insert(defined)),
            Entry::Occupied(_) if defined.faulty => {}
            Entry::Occupied(entry) => {
                let message = format!("macro `{}` is defined twice", words.text(defined.name));
                let twice = Diagnostic::new(syntax::BAD_MACRO, defined.name.span, message);
                diagnostics.push(twice.with_label(entry.get().name.span, "it is first defined here"));
            }
        }
    }
    (outside, macros)
}

fn heading(keyword: Token, tokens: &mut &[Token], words: &Words, diagnostics: &mut Vec<Diagnostic>) -> Macro {
    let name = take_if(tokens, Kind::is_word);
    let (parameters, body) = Default::default();
    let mut defined = Macro { name: name.unwrap_or(keyword), parameters, body, faulty: name.is_none() };
    let mut last = defined.name;
    // A `;` may stand before the FPAR.
    if let [semicolon, fpar, _, after, ..] = tokens
        && (semicolon.kind, fpar.kind) == (Kind::Semicolon, Kind::Fpar)
        && matches!(after.kind, Kind::Comma | Kind::Semicolon)
        && !has_sorts(&tokens[2..])
    {
        *tokens = &tokens[1..];
    }
    let mut separator = take_if(tokens, |kind| kind == Kind::Fpar);
    while let Some(before) = separator {
        let (parameter, count) = (take_if(tokens, Kind::is_word), defined.parameters.len());
        last = parameter.unwrap_or(before);
        defined.faulty |=
            parameter.is_none() || defined.parameters.insert(words.key(last).into(), count).is_some();
        separator = take_if(tokens, |kind| kind == Kind::Comma);
    }
    if defined.faulty {
        let message = "expected the macro's name, and after `FPAR` a different name for each parameter";
        diagnostics.push(Diagnostic::new(syntax::SYNTAX, last.span, message));
        skip_statement(tokens);
    } else {
        defined.faulty = !end(tokens, last.span, diagnostics);
    }
    defined
}

/// Whether an FPAR is that of a process or procedure, and so belongs to the macro's body.
fn has_sorts(tokens: &[Token]) -> bool {
    let mut pairs =
        tokens.windows(2).take_while(|pair| pair[0].kind == Kind::Comma || pair[0].kind.is_name());
    pairs.any(|pair| pair[0].kind.is_name() && pair[1].kind.is_name())
}

/// Takes the body and `ENDMACRO`, and says whether that was there.
fn body(defined: &mut Macro, tokens: &mut &[Token], words: &Words, errors: &mut Vec<Diagnostic>) -> bool {
    let is_inside = |kind| !matches!(kind, Kind::EndMacro | Kind::MacroDefinition | Kind::End);
    defined.body.extend(std::iter::from_fn(|| take_if(tokens, is_inside)));
    let name = words.name(defined.name);
    let Some(keyword) = take_if(tokens, |kind| kind == Kind::EndMacro) else {
        let message = format!("macro `{name}` has no `ENDMACRO`");
        errors.push(Diagnostic::new(syntax::MISSING_END, name.span, message));
        defined.faulty = true;
        return false;
    };
    let closing = take_if(tokens, Kind::is_name);
    if let Some(other) = closing.map(|it| words.name(it)).filter(|it| !defined.faulty && *it != name) {
        errors.push(syntax::closing_name(&name, &other));
    }
    end(tokens, closing.unwrap_or(keyword).span, errors);
    true
}

pub(super) fn take_if(tokens: &mut &[Token], wanted: impl Fn(Kind) -> bool) -> Option<Token> {
    let (first, rest) = tokens.split_first().filter(|(first, _)| wanted(first.kind))?;
    *tokens = rest;
    Some(*first)
}

pub(super) fn skip_statement(tokens: &mut &[Token]) {
    while take_if(tokens, |kind| kind != Kind::End).is_some_and(|token| token.kind != Kind::Semicolon) {}
}

/// Takes `[COMMENT string] ;`, which should follow `last`. Says whether the statement ends here.
pub(super) fn end(tokens: &mut &[Token], last: Span, diagnostics: &mut Vec<Diagnostic>) -> bool {
    let comment = take_if(tokens, |kind| kind == Kind::Comment)
        .and_then(|_| take_if(tokens, |kind| kind == Kind::String));
    if take_if(tokens, |kind| kind == Kind::Semicolon).is_some() {
        return true;
    }
    match tokens.first().filter(|next| !next.starts_line() && !next.kind.is_reserved()) {
        Some(next) => {
            diagnostics.push(Diagnostic::new(syntax::SYNTAX, next.span, "expected `;`"));
            skip_statement(tokens);
            false
        }
        None => {
            diagnostics.push(syntax::missing_semicolon(comment.map_or(last, |comment| comment.span)));
            true
        }
    }
}
