//! Compares sdlv's engines on a range of seeds, and prints a small case for each disagreement.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests may do I/O")]

mod tally;

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use differential::{Oracle, Sketch, Trial, generate};
use tally::Tally;

/// Compare sdlv's searches, and Spin, on random SDL systems. `CC` names the C compiler for Spin.
#[derive(Parser)]
struct Arguments {
    /// The seeds, as FIRST..END, without END
    #[arg(long, value_parser = range, default_value = "0..100")]
    seeds: Range<u64>,
    /// Compare on these files instead, each with a `flags:` comment
    files: Vec<PathBuf>,
    /// The comparisons to make, with commas between them
    #[arg(long, value_enum, value_delimiter = ',', default_values_t = Oracle::OWN)]
    oracles: Vec<Oracle>,
    /// Pass over a system with more states
    #[arg(long, default_value_t = 30_000)]
    max_states: u64,
    /// Name each disagreement, but make no small case of it
    #[arg(long)]
    no_shrink: bool,
    /// Only print the systems
    #[arg(long)]
    print: bool,
}

fn range(text: &str) -> Result<Range<u64>, String> {
    let ends = text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    ends.ok_or_else(|| "expected two numbers, as in 0..100".to_owned())
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    if arguments.print {
        arguments.seeds.for_each(|seed| println!("{}", generate(seed).text()));
        return Ok(ExitCode::SUCCESS);
    }
    let trial = Trial { max_states: arguments.max_states, oracles: arguments.oracles };
    let mut tally = Tally::default();
    for file in &arguments.files {
        let sketch = Sketch(std::fs::read_to_string(file)?);
        match trial.run(&sketch) {
            Ok(agreement) => tally.add(&sketch, agreement),
            Err(disagreement) => tally.fail(format!("{}: {disagreement}", file.display())),
        }
    }
    for seed in arguments.seeds.filter(|_| arguments.files.is_empty()) {
        let sketch = generate(seed);
        match trial.run(&sketch) {
            Ok(agreement) => tally.add(&sketch, agreement),
            Err(disagreement) if arguments.no_shrink => tally.fail(format!("seed {seed}: {disagreement}")),
            Err(disagreement) => {
                let small = trial.shrink(sketch, &disagreement);
                let disagreement = trial.run(&small).err().unwrap_or(disagreement);
                let plain = Some(small.plain_text()).filter(|it| *it != small.text()).unwrap_or_default();
                tally.fail(format!("seed {seed}: {disagreement}\n{}{plain}", small.text()));
            }
        }
    }
    print!("{tally}");
    Ok(ExitCode::from(u8::from(tally.disagreements > 0)))
}
