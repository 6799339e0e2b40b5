//! `sdlv testgen`.

use std::path::PathBuf;

use api::graphs::testgen::{self, Language};
use api::target::STANDARD_OUTPUT;
use common::Verdict;
use report::Diagnostics;

use crate::HOST;
use crate::flags::{Choices, SearchingFlags, SpecFlags, Time, choice};
use crate::output::{self, Form};

/// The arguments of `sdlv testgen`.
#[derive(clap::Args)]
pub struct Testgen {
    #[command(flatten)]
    spec: SpecFlags,
    /// Write the suite: as TTCN-3 to .ttcn, as charts to .msc, .mpr or .svg, and else as JSON. May be repeated.
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The language of the suite, whatever the file is named. Without a file it goes to standard output.
    #[arg(long, value_parser = choice(LANGUAGES))]
    to: Option<Language>,
    /// Test only this process or block. The tester stands for all others.
    #[arg(long, value_name = "NAME")]
    unit: Option<String>,
    /// Make a test for this chart, instead of a suite that covers every transition.
    #[arg(long, value_name = "FILE.msc")]
    purpose: Option<PathBuf>,
    /// Whether the tester has a clock. Time in an .aut file is always hidden.
    #[arg(long, value_enum, default_value_t)]
    time: Time,
    /// In an .aut file without ? and !: these labels are inputs, and the others outputs.
    #[arg(long, value_name = "PATTERNS")]
    input: Vec<String>,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Form,
    #[command(flatten)]
    options: SearchingFlags,
}

const LANGUAGES: Choices<Language> = &[
    (&["json"], Language::Json, "What `sdlv test` runs"),
    (&["msc"], Language::Msc, "The way to `pass` of each test, in Z.120"),
    (&["ttcn3", "ttcn"], Language::Ttcn3, "One module"),
];

impl Testgen {
    /// Writes the tests and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let Self { output: mut outputs, to, unit, purpose, time, input: inputs, format, .. } = self;
        if outputs.is_empty() && to.is_some() {
            outputs.push(STANDARD_OUTPUT.into());
        }
        let takes_stdout = outputs.iter().any(|it| it == STANDARD_OUTPUT);
        let config = self.options.config(self.spec.get());
        let task = testgen::Testgen { outputs, to, unit, purpose, hides_time: time == Time::Hidden, inputs };
        if !takes_stdout {
            format.print(task.run(HOST, &config))
        } else if format == Form::Json {
            format.print(Err(Diagnostics::usage("the suite and a JSON report cannot share standard output")))
        } else {
            Ok(output::print_aside(&task.run(HOST, &config)?))
        }
    }
}
