//! `sdlv test`.

use std::path::PathBuf;

use api::Config;
use api::graphs::test;
use api::options::{ModelOptions, SearchOptions};
use common::Verdict;

use crate::HOST;
use crate::flags::{Flags, SpecFlags};
use crate::output::{self, Form};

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
    model: Flags<ModelOptions>,
    #[command(flatten)]
    search: Flags<SearchOptions>,
}

impl Test {
    /// Runs the suite and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let config =
            Config { spec: self.spec.get(), model: self.model.0, search: self.search.0, ..Config::default() };
        output::print_report(test::run(HOST, &config, &self.suite, self.unit.as_deref()), self.format, false)
    }
}
