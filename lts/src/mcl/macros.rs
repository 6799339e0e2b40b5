//! Libraries and macros, which work on tokens.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use common::{Diagnostic, FileId, Span};

use super::lexer::{Token, Word, tokens};
use super::{Loader, error};

/// The macros that every formula can use.
const BUILT_IN: &str = include_str!("library.mcl");

/// The libraries for which the built-in macros stand in where there is no such file.
const BUILT_IN_NAMES: [&str; 6] =
    ["standard.mcl", "ctl.mcl", "actl.mcl", "patterns.mcl", "actl_pattern.mcl", "mcl_pattern.mcl"];

// Macros can recurse or grow exponentially, and these limits end that.
const MAX_TOKENS: usize = 200_000;
const MAX_DEPTH: usize = 64;

#[derive(Clone)]
struct Macro {
    parameters: Vec<Token>,
    body: Vec<Token>,
    is_built_in: bool,
}

struct Expander<'a> {
    library: &'a mut Loader<'a>,
    /// By name and number of parameters.
    macros: BTreeMap<(String, usize), Rc<Macro>>,
    included: BTreeSet<String>,
    calls: usize,
    produced: usize,
}

/// The tokens of the formula in `text`, with [`Word::End`].
pub(super) fn expand<'a>(
    file: FileId,
    text: &str,
    library: &'a mut Loader<'a>,
) -> Result<Vec<Token>, Diagnostic> {
    let (macros, included) = Default::default();
    let mut expander = Expander { library, macros, included, calls: 0, produced: 0 };
    expander.definitions(&tokens(BUILT_IN, file)?, 0)?;
    expander.macros.values_mut().for_each(|it| Rc::make_mut(it).is_built_in = true);
    let own = tokens(text, file)?;
    let formula = expander.definitions(&own, 0)?;
    let mut expanded = expander.replace(&formula, 0)?;
    let end = own.last().map_or(0, |last| last.span.end);
    expanded.push(Token { word: Word::End, span: Span { file, start: end, end } });
    Ok(expanded)
}

impl Expander<'_> {
    /// Defines the macros and libraries among `rest`, and returns all else.
    fn definitions(&mut self, mut rest: &[Token], depth: usize) -> Result<Vec<Token>, Diagnostic> {
        let mut others = Vec::new();
        while let Some((first, after)) = rest.split_first() {
            rest = after;
            let Some(kind) = ["macro", "library"].into_iter().find(|it| first.is(it)) else {
                others.push(first.clone());
                continue;
            };
            let closer = format!("end_{kind}");
            let end =
                rest.iter().position(|it| it.is(&closer) || it.is(kind)).filter(|at| rest[*at].is(&closer));
            let Some(end) = end else { return error(first.span, format!("this {kind} has no `{closer}`")) };
            match kind {
                "macro" => self.define(first.span, &rest[..end])?,
                _ => {
                    for name in rest[..end].split(|it| it.is(",")) {
                        others.extend(self.include(first.span, name, depth)?);
                    }
                }
            }
            rest = &rest[end + 1..];
        }
        Ok(others)
    }

    fn define(&mut self, at: Span, text: &[Token]) -> Result<(), Diagnostic> {
        let heading = text.split_first().and_then(|(name, rest)| Some((name.name()?, arguments(rest)?)));
        let heading = heading.filter(|(_, (parameters, rest))| {
            parameters.iter().all(|it| matches!(it, [one] if one.name().is_some()))
                && rest.first().is_some_and(|it| it.is("="))
        });
        let Some((name, (parameters, rest))) = heading else {
            return error(at, "expected `macro NAME (PARAMETER, ...) = TEXT end_macro`");
        };
        let key = (name.to_owned(), parameters.len());
        let new = Macro { parameters: parameters.concat(), body: rest[1..].to_vec(), is_built_in: false };
        if self.macros.insert(key, Rc::new(new)).is_some_and(|old| !old.is_built_in) {
            return error(text[0].span, format!("the macro `{name}` is defined twice"));
        }
        Ok(())
    }

    fn include(&mut self, at: Span, words: &[Token], depth: usize) -> Result<Vec<Token>, Diagnostic> {
        let name: String = words.iter().map(|it| it.word.to_string().replace(['`', '"'], "")).collect();
        let span = words.first().zip(words.last()).map_or(at, |(a, b)| a.span.to(b.span));
        if depth > MAX_DEPTH {
            return error(span, format!("libraries are nested more than {MAX_DEPTH} deep"));
        }
        if !self.included.insert(name.clone()) {
            return Ok(Vec::new());
        }
        match (self.library)(&name) {
            Ok((file, text)) => self.definitions(&tokens(&text, file)?, depth + 1),
            Err(_) if BUILT_IN_NAMES.contains(&&name[..]) => Ok(Vec::new()),
            Err(why) => error(span, why),
        }
    }

    /// `rest` with every call of a macro replaced.
    fn replace(&mut self, mut rest: &[Token], depth: usize) -> Result<Vec<Token>, Diagnostic> {
        let mut out = Vec::new();
        while let Some((first, after)) = rest.split_first() {
            self.produced += 1;
            if depth > MAX_DEPTH || self.produced > MAX_TOKENS {
                let why = format!("the formula passes {MAX_TOKENS} words or {MAX_DEPTH} nested macros");
                return error(first.span, why + "; a macro cannot call itself");
            }
            let name = first.name().unwrap_or_default().to_owned();
            let overloads = self.macros.range((name.clone(), 0)..(name.clone(), usize::MAX));
            let counts: Vec<_> = overloads.map(|((_, count), _)| count.to_string()).collect();
            let Some((given, after)) = Some(after).filter(|_| !counts.is_empty()).and_then(arguments) else {
                out.push(first.clone());
                rest = after;
                continue;
            };
            let Some(called) = self.macros.get(&(name.clone(), given.len())).cloned() else {
                let (counts, given) = (counts.join(" or "), given.len());
                let message = format!("the macro `{name}` takes {counts} arguments, not {given}");
                return error(first.span, message);
            };
            let instance = self.instance(&called, &given, first.span);
            out.extend(self.replace(&instance, depth + 1)?);
            rest = after;
        }
        Ok(out)
    }

    /// The body with its arguments. Its fixed points get names of their own, so that they capture none.
    fn instance(&mut self, called: &Macro, given: &[&[Token]], call: Span) -> Vec<Token> {
        self.calls += 1;
        let binders = called.body.windows(2).filter(|pair| pair[0].is_any(&["mu", "nu"]));
        let bound: Vec<_> = binders.map(|pair| &pair[1].word).collect();
        let mut out = Vec::new();
        for token in &called.body {
            let span = if called.is_built_in { call } else { token.span };
            match (called.parameters.iter().position(|it| it.word == token.word), &token.word) {
                _ if out.len() > MAX_TOKENS => break,
                (Some(at), _) => out.extend_from_slice(given[at]),
                (None, Word::Name(name)) if bound.contains(&&token.word) => {
                    out.push(Token { word: Word::Name(format!("{name}#{}", self.calls).into()), span });
                }
                (None, word) => out.push(Token { word: word.clone(), span }),
            }
        }
        out
    }
}

/// The parts of the list in parentheses with which `text` starts, and what follows it.
fn arguments(text: &[Token]) -> Option<(Vec<&[Token]>, &[Token])> {
    if !text.first()?.is("(") {
        return None;
    }
    let (mut parts, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, token) in text.iter().enumerate() {
        depth += token.nesting();
        if depth == 0 || depth == 1 && token.is(",") {
            if at > 1 {
                parts.push(&text[start..at]);
            }
            start = at + 1;
        }
        if depth == 0 {
            return Some((parts, &text[start..]));
        }
    }
    None
}
