//! `sdlv test`.

use std::path::PathBuf;

use api::graphs::test;
use common::Verdict;

use crate::HOST;
use crate::flags::{SearchingFlags, SpecFlags};
use crate::output::Form;

/// The arguments of `sdlv test`.
#[derive(clap::Args)]
pub struct Test {
    /// The JSON file that `sdlv testgen` wrote.
    #[arg(value_name = "SUITE")]
    suite: PathBuf,
    #[command(flatten)]
    spec: SpecFlags,
    /// The process or block to test [default: the suite's].
    #[arg(long, value_name = "NAME")]
    unit: Option<String>,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Form,
    #[command(flatten)]
    options: SearchingFlags,
}

impl Test {
    /// Runs the suite and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let config = self.options.config(self.spec.get());
        self.format.print(test::run(HOST, &config, &self.suite, self.unit.as_deref()))
    }
}
