//! Damaged input always gives a tree, and one typo gives one error.

use common::Sources;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{MISTAKES, TREES, diagnostics, with_diagnostics};

pub fn seeded(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|more| more.parse().ok()).unwrap_or(cases);
    let rng_seed = RngSeed::Fixed(100);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn survives(text: &str) {
    let sources = Sources::single("case.pr", text);
    for found in diagnostics(&sources).iter().take(8) {
        assert!(sources.file(found.span.file).text().get(found.span.range()).is_some(), "{found:?}");
        assert!(found.render(&sources, false).contains("case.pr"));
    }
}

fn pieces(text: &str) -> Vec<&str> {
    text.split_inclusive(|c: char| !c.is_alphanumeric()).filter(|piece| *piece != " ").collect()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn truncated_files(text in select([TREES, MISTAKES].concat()), end: Index) {
        survives(&text[..text.floor_char_boundary(end.index(text.len()))]);
    }

    #[test]
    fn mutated_files(text in select([TREES, MISTAKES].concat()), edits in prop::collection::vec(any::<(Index, Index, bool)>(), 1..30)) {
        let mut pieces = pieces(text);
        for (from, to, copy) in edits {
            let from = from.index(pieces.len());
            let piece = if copy { pieces[from] } else { pieces.remove(from) };
            pieces.insert(to.index(pieces.len()), piece);
        }
        survives(&pieces.concat());
    }

    #[test]
    fn any_characters(text in "([ -~]|[ä‘’“_'.(){}\\[\\]\r\n\t\u{fffd}]|\\PC){0,60}") {
        survives(&text);
    }
}

#[test]
fn a_lost_semicolon_is_one_error_on_its_line() {
    let mut misses = String::new();
    for text in &TREES[..3] {
        for (at, _) in text.match_indices(";\n") {
            let damaged = [&text[..at], &text[at + 1..]].concat();
            let sources = Sources::single("case.pr", &*damaged);
            let line = text[..at].lines().count();
            let errors = diagnostics(&sources).into_iter().filter(|found| found.is_error());
            let lines: Vec<_> = errors.map(|found| sources.position(found.span).line as usize).collect();
            if !lines.is_empty() && lines != [line] {
                let shown = with_diagnostics(&damaged);
                misses.extend(shown.lines().skip(line - 1).take(6).flat_map(|line| [line, "\n"]));
            }
        }
    }
    assert!(misses.is_empty(), "{misses}");
}
