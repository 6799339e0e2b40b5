//! Charts as text in, findings and text out.

mod findings;
mod text;
mod twins;

use msc::{Architecture, Document};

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
    let word = |word: &str| match word
        .split_once('>')
        .and_then(|(from, rest)| Some((from, rest.split_once(':')?)))
    {
        Some((from, (to, name))) if let Some((name, delay)) = name.split_once('@') => {
            format!("{from}: out {name} to {to}; time {delay}; {to}: in {name} from {from};")
        }
        Some((from, (to, name))) => format!("{from}: out {name} to {to}; {to}: in {name} from {from};"),
        None => word.to_owned(),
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

/// A generator that gives the same numbers on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % count
    }
}
