//! The commands, each in a file of its own.

mod batch;
mod check;
mod conform;
mod explain;
mod init;
mod lint;
mod lts;
mod msc;
mod shell;
mod simulate;
mod test;
mod testgen;
mod translate;

use common::Verdict;

/// What the user asks for.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Search every behaviour of a system, and give a verdict.
    Check(Box<check::Check>),
    /// Read and analyse a specification, without a search.
    Lint(lint::Lint),
    /// Write an sdlv.toml that lists the inputs and the EXTERNAL synonyms of a specification.
    Init(init::Init),
    /// Follow one run of a system: at random, step by step, or as it was saved.
    Simulate(simulate::Simulate),
    /// Write the model of a system in another language.
    Translate(translate::Translate),
    /// Write, minimise or query the labelled transition system of SDL or of an .aut file.
    Lts(lts::Lts),
    /// Tell whether an implementation conforms to a specification.
    Conform(conform::Conform),
    /// Generate tests that cover every transition, or that show a chart.
    Testgen(testgen::Testgen),
    /// Run a test suite against a system, in every way that the system allows.
    Test(test::Test),
    /// Find every system below a folder, and check each.
    Batch(batch::Batch),
    /// Check, draw or derive a system from message sequence charts (Z.120).
    #[command(subcommand)]
    Msc(msc::Msc),
    /// Tell what a diagnostic or finding means, and how to cure it.
    Explain(explain::Explain),
    /// Print the script with which a shell completes sdlv's commands and options.
    Completions(shell::Completions),
    /// Write the manual pages into a folder.
    Man(shell::Man),
}

impl Command {
    /// Does it. The verdict becomes the exit status. An error, which may be a refusal, goes to standard error.
    pub fn run(self) -> anyhow::Result<Verdict> {
        match self {
            Self::Check(command) => command.run(),
            Self::Lint(command) => command.run(),
            Self::Init(command) => command.run(),
            Self::Simulate(command) => command.run(),
            Self::Translate(command) => command.run(),
            Self::Lts(command) => command.run(),
            Self::Conform(command) => command.run(),
            Self::Testgen(command) => command.run(),
            Self::Test(command) => command.run(),
            Self::Batch(command) => command.run(),
            Self::Msc(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}
