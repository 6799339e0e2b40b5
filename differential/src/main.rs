//! Compares sdlv's engines on a range of seeds, and prints a small case for each disagreement.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use differential::{Agreement, SIZES, Spin, Trial, generate};

/// Compare sdlv's searches, and Spin, on random SDL systems.
#[derive(Parser)]
struct Arguments {
    /// The seeds, as FIRST..END, without END
    #[arg(long, value_parser = range, default_value = "0..100")]
    seeds: Range<u64>,
    /// Compare on these files instead, each with a `flags:` comment
    files: Vec<PathBuf>,
    /// Also compare Spin
    #[arg(long)]
    spin: bool,
    /// The C compiler for Spin's verifier
    #[arg(long, default_value = "gcc")]
    cc: String,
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
    let trial = Trial { max_states: arguments.max_states, compiler: arguments.spin.then_some(arguments.cc) };
    let mut tally = Tally::default();
    for file in &arguments.files {
        match trial.run(&std::fs::read_to_string(file)?) {
            Ok(agreement) => tally.add(agreement),
            Err(disagreement) => tally.fail(format!("{}: {disagreement}", file.display())),
        }
    }
    for seed in arguments.seeds.filter(|_| arguments.files.is_empty()) {
        let sketch = generate(seed);
        match trial.run(&sketch.text()) {
            Ok(agreement) => tally.add(agreement),
            Err(disagreement) if arguments.no_shrink => tally.fail(format!("seed {seed}: {disagreement}")),
            Err(disagreement) => {
                let text = trial.shrink(sketch, &disagreement).text();
                tally
                    .fail(format!("seed {seed}: {}\n{text}", trial.run(&text).err().unwrap_or(disagreement)));
            }
        }
    }
    tally.counts.iter().for_each(|(what, count)| println!("{count:6} {what}"));
    println!("{:6} disagreements", tally.disagreements);
    Ok(ExitCode::from(u8::from(tally.disagreements > 0)))
}

/// How many systems there were of each description.
#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, u32>,
    disagreements: u32,
}

impl Tally {
    fn fail(&mut self, report: String) {
        println!("{report}\n");
        self.disagreements += 1;
    }

    fn add(&mut self, agreement: Option<Agreement>) {
        let mut count = |what: &str| *self.counts.entry(what.to_owned()).or_default() += 1;
        let Some(Agreement { verdict, states, kinds, has_twin, spin }) = agreement else {
            return count("too large to compare");
        };
        count("agreed");
        count(&format!("verdict: {verdict:?}").to_lowercase());
        count(&match SIZES.into_inner() {
            (least, _) if states < least => format!("states: under {least}"),
            (_, most) if states > most => format!("states: over {most}"),
            (least, most) => format!("states: {least} to {most}"),
        });
        kinds.iter().for_each(|kind| count(&format!("finding: {kind}")));
        if has_twin {
            count("agreed with the search that forgets nothing");
        }
        match spin {
            Spin::Absent => {}
            Spin::Agrees => count("agreed with Spin"),
            Spin::Unable(why) => count(&format!("beyond Spin: {why}")),
        }
    }
}
