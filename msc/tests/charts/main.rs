//! Charts as text in, findings and text out.

mod findings;
mod text;
mod twins;

use msc::{Architecture, Document};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

/// The charts of a text that has no error.
#[track_caller]
fn read(text: &str) -> Document {
    let (document, errors) = msc::read(text);
    assert!(!errors.iter().any(common::Diagnostic::is_error), "{errors:?} in\n{text}");
    document
}

/// A chart of the instances `a`, `b` and `c`. In `body`, `a>b:m` is a message with both its ends,
/// and `a>b:m@[1]` is one with a delay.
fn chart(name: &str, body: &str) -> String {
    let word = |word: &str| {
        let Some((from, rest)) = word.split_once('>') else { return word.to_owned() };
        let Some((to, name)) = rest.split_once(':') else { return word.to_owned() };
        let (name, delay) =
            name.split_once('@').map_or((name, String::new()), |(name, it)| (name, format!(" time {it};")));
        format!("{from}: out {name} to {to};{delay} {to}: in {name} from {from};")
    };
    let body: Vec<_> = body.split_whitespace().map(word).collect();
    format!("msc {name}; a: instance; b: instance; c: instance; {} endmsc;\n", body.join(" "))
}

/// The kinds of finding in a text, each once.
#[track_caller]
fn kinds(text: &str, architecture: Architecture) -> String {
    let mut kinds: Vec<_> =
        msc::analyse(&read(text), architecture).findings.iter().map(|it| it.kind.name()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    kinds.join(" ")
}

/// A seeded generator, so that every run tests the same.
struct Random(Pcg32);

impl Random {
    fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }
}
