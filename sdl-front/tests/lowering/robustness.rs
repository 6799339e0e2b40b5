//! Whatever is done to a specification, it gets a valid model or an error that is its own fault.

use std::path::Path;

use common::Sources;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use sdl_front::diagnostic::semantics;
use sdl_front::{Analysis, Settings};

use crate::{analysed, annotated};

/// The words and signs of each system among the project's cases.
fn cases(folders: &[&str]) -> Vec<Vec<String>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases");
    let folders = folders.iter().map(|folder| std::fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> = folders.flatten().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "pr"));
    paths.sort();
    let words = |text: String| {
        let system = text.split_once("*/").map_or(&text[..], |it| it.1);
        let is_sign = |it: char| !it.is_alphanumeric() && it != '_';
        let pieces = system
            .split_inclusive(is_sign)
            .flat_map(|it| <[&str; 2]>::from(it.split_at(it.trim_end_matches(is_sign).len())));
        pieces.filter(|it| !it.is_empty()).map(str::to_owned).collect()
    };
    paths.iter().map(|path| words(std::fs::read_to_string(path).unwrap())).collect()
}

/// Replaces a name by another of the text, or drops or repeats a statement. The syntax mostly survives.
fn mutate(words: &mut Vec<String>, (kind, first, second): (u8, Index, Index)) {
    let is_name = |word: &String| word.chars().any(|it| it.is_lowercase() || it.is_ascii_digit());
    let positions =
        |keep: &dyn Fn(&String) -> bool| (0..words.len()).filter(|&at| keep(&words[at])).collect::<Vec<_>>();
    let (names, ends) = (positions(&is_name), positions(&|word| word == ";"));
    let statement = first.index(ends.len() - 1);
    let statement = ends[statement] + 1..=ends[statement + 1];
    match kind {
        0 => drop(words.drain(statement)),
        1 => {
            let (copy, after) = (words[statement].to_vec(), second.get(&ends) + 1);
            words.splice(after..after, copy);
        }
        _ => words[*first.get(&names)] = words[*second.get(&names)].clone(),
    }
}

#[test]
fn mutants_are_lowered_or_refused() {
    try_mutants(&cases(&["core", "structure"]), analysed);
}

#[test]
fn mutants_with_asn1_are_lowered_or_refused() {
    try_mutants(&cases(&["opengeode"]), |text| {
        let sources = Sources::from_iter([
            ("case.pr", text),
            ("data.asn", include_str!("../../../tests/cases/opengeode/data.asn")),
        ]);
        let analysis = sdl_front::analyse(&sources, &Settings::default());
        (sources, analysis)
    });
}

fn try_mutants(cases: &[Vec<String>], analysed: fn(&str) -> (Sources, Analysis)) {
    let config =
        Config { cases: Config::default().cases.max(1000), failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mutations = prop::collection::vec((0..5_u8, any::<Index>(), any::<Index>()), 1..3);
    let outcome = runner.run(&(any::<Index>(), mutations), |(case, mutations)| {
        let mut words = case.get(cases).clone();
        mutations.into_iter().for_each(|mutation| mutate(&mut words, mutation));
        let text = words.concat();
        let (sources, analysis) = analysed(&text);
        let is_sound = analysis.model.is_some() != analysis.diagnostics.iter().any(|it| it.is_error())
            && analysis.diagnostics.iter().all(|it| it.code != semantics::INTERNAL);
        prop_assert!(is_sound, "{}", annotated(&text, &sources, &analysis.diagnostics));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
