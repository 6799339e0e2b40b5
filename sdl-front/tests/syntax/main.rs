//! The lexer, the macro expander and the parser, from text to tree and diagnostics.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests may do I/O")]

mod limits;
mod outline;
mod robustness;
mod text;

use common::{Diagnostic, Sources};
use sdl_front::parse;

/// Files that are read without an error, and files that are not.
macro_rules! cases {
    ($list:ident in $folder:literal, shown by $show:ident: $($name:ident)*) => {
        const $list: &[&str] = &[$(include_str!(concat!($folder, "/", stringify!($name), ".pr"))),*];
        $(#[test]
        fn $name() {
            insta::assert_snapshot!($show(include_str!(concat!($folder, "/", stringify!($name), ".pr"))));
        })*
    };
}

cases!(TREES in "trees", shown by with_tree: structure types behaviour data expressions statements macros old_habits);
cases!(MISTAKES in "mistakes", shown by with_diagnostics: sentences ends words dialects bad_macros);

/// The text, with each diagnostic under its place.
fn with_diagnostics(text: &str) -> String {
    let sources = Sources::single("case.pr", text);
    let (_, diagnostics) = parse(&sources);
    let mut shown = String::new();
    for (line, number) in text.lines().zip(1..) {
        shown += &format!("{line}\n");
        for found in diagnostics.iter().filter(|found| sources.position(found.span).line == number) {
            let margin = " ".repeat(sources.position(found.span).column as usize - 1);
            shown += &format!("{margin}^ {}[{}]: {}\n", found.severity, found.code, found.message);
            for label in &found.labels {
                shown += &format!("{margin}  line {}: {}\n", sources.position(label.span).line, label.text);
            }
            shown.extend(found.help.iter().map(|help| format!("{margin}  help: {help}\n")));
        }
    }
    shown
}

fn with_tree(text: &str) -> String {
    format!("{}\n{}", with_diagnostics(text), tree(text))
}

/// The tree of a text that has no error.
fn tree(text: &str) -> String {
    let (tree, diagnostics) = parse(&Sources::single("case.pr", text));
    assert!(!diagnostics.iter().any(|found| found.is_error()), "{}", with_diagnostics(text));
    outline::outline(&tree.scope)
}

fn codes(text: &str) -> Vec<&'static str> {
    diagnostics(&Sources::single("case.pr", text)).iter().map(|found| found.code.name).collect()
}

fn diagnostics(sources: &Sources) -> Vec<Diagnostic> {
    let (_, diagnostics) = parse(sources);
    diagnostics
}
