//! The pieces that every page is made of. The templates escape all text.

use common::{Severity, Verdict};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A page may load nothing, whatever is in it.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// A whole page, with the verdict on `name` and its summary above the `body`.
pub fn page(verdict: Verdict, name: &str, summary: &str, figures: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (verdict) ": " (name) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { h1 { (verdict_tag(verdict)) " " (name) } p { (summary) " " span.faint { "(" (figures) ")" } } }
                (body)
                footer { "sdlv " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string().chars().map(allowed).chain(['\n']).collect()
}

/// The character, or a stand-in for one that HTML forbids.
pub fn allowed(character: char) -> char {
    match character {
        '\n' | '\t' => character,
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => ' ',
        _ => character,
    }
}

pub fn verdict_tag(verdict: Verdict) -> Markup {
    html! { span class={ "tag " (verdict) } { (verdict) } }
}

pub fn code_tag(severity: Severity, code: &str) -> Markup {
    html! { span class={ "tag " (severity) } { (code) } }
}

/// A message, with what it has between backticks as code.
pub fn sentence(text: &str) -> Markup {
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    let parts = if is_balanced { text.split('`').collect() } else { vec![text] };
    html! { @for (at, part) in parts.iter().enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// Content under a title, or nothing.
pub fn section(title: &str, content: Markup) -> Markup {
    html! { @if !is_empty(&content) { section id=(title.to_lowercase()) { h2 { (title) } (content) } } }
}

/// A line that the reader can unfold, if there is `content` below it.
pub struct Entry {
    pub heading: Markup,
    pub content: Markup,
    pub is_open: bool,
}

impl maud::Render for Entry {
    fn render(&self) -> Markup {
        html! {
            @if is_empty(&self.content) {
                div.entry { (self.heading) }
            } @else {
                details open[self.is_open] { summary { (self.heading) } (self.content) }
            }
        }
    }
}

fn is_empty(PreEscaped(text): &Markup) -> bool {
    text.is_empty()
}
