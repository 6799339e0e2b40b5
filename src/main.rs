//! The `sdlv` program: its arguments and its terminal. The library `sdlv-api` does the work.
#![expect(clippy::disallowed_methods, clippy::disallowed_types, reason = "the program may do I/O")]

mod child;
mod commands;
mod flags;
mod help;
mod output;
mod simulation;
mod site;

use std::process::ExitCode;

use api::Host;
use clap::{CommandFactory, FromArgMatches, Parser};
use common::Verdict;
use native::Machine;
use report::Diagnostics;

use crate::commands::Command;
use crate::output::Format;

/// Where every command finds its files.
const HOST: &dyn Host = &Machine { owns_terminal: true };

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
        Ok(arguments) => common::on_deep_stack(|| arguments.command.run()),
        Err(error) => refuse_usage(&error),
    };
    let verdict = outcome.unwrap_or_else(|error| {
        if let Some(refusal) = error.downcast_ref::<Diagnostics>() {
            return output::complain_of(refusal);
        }
        output::complain(&format!("error: {error:#}\n"));
        Verdict::Invalid
    });
    ExitCode::from(verdict.exit_status())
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
    Format::Json.print_diagnostics(&Diagnostics::usage(message))
}
