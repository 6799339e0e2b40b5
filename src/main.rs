//! The `sdlv` program: arguments, settings, files and reports.

mod batch;
mod catalogue;
mod charts;
mod checkpoint;
mod cluster;
mod codes;
mod commands;
mod external;
mod fingerprint;
mod graphs;
mod help;
mod load;
mod memory;
mod options;
mod output;
mod quantity;
mod report;
mod settings;
mod simulation;
mod spin;
mod venue;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::report::{Format, Reading, Verdict};

/// Room for the deepest nesting that the front end accepts.
const STACK_SIZE: usize = 64 << 20;

/// A verifier for SDL (ITU-T Z.100).
#[derive(Parser)]
#[command(version)]
#[command(after_help = "Exit status: 0 pass, 1 fail, 2 invalid input or wrong usage, 3 inconclusive.")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let matches = help::with_examples(Arguments::command(), &[]).try_get_matches();
    let outcome = match matches.and_then(|it| Arguments::from_arg_matches(&it)) {
        Ok(arguments) => on_deep_stack(arguments.command),
        Err(error) => refuse_usage(&error),
    };
    let verdict = outcome.unwrap_or_else(|error| {
        output::complain(&format!("error: {error:#}\n"));
        Verdict::Invalid
    });
    ExitCode::from(verdict.exit_status())
}

fn on_deep_stack(command: Command) -> anyhow::Result<Verdict> {
    let worker = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(|| command.run())?;
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A script that asked for JSON gets it for a wrong command line too.
fn refuse_usage(error: &clap::Error) -> anyhow::Result<Verdict> {
    let words: Vec<_> = std::env::args_os().collect();
    let wants_json = words.windows(2).any(|it| it[1] == "--format=json" || it == ["--format", "json"]);
    if !wants_json || !error.use_stderr() {
        error.exit();
    }
    let text = error.to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Reading::refusal(codes::USAGE, "", message).print(Format::Json)
}
