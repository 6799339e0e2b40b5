//! `sdlv conform`.

use std::path::PathBuf;

use api::graphs::conform::Comparison;
use api::graphs::labels::LabelOptions;
use api::options::{MAX_BURST, Spec};
use api::quantity::count;
use common::Verdict;
use lts::conform::Relation;

use crate::HOST;
use crate::flags::{Choices, Flags, SearchingFlags, Time, choice};
use crate::output::Form;

/// The arguments of `sdlv conform`.
#[derive(clap::Args)]
pub struct Conform {
    /// The implementation: an SDL file, a folder that holds one system, or an .aut file.
    #[arg(value_name = "IMPL")]
    implementation: PathBuf,
    /// The specification, likewise.
    #[arg(value_name = "SPEC")]
    specification: PathBuf,
    /// What it means to conform.
    #[arg(long, value_parser = choice(RELATIONS), default_value = "ioco")]
    relation: Relation,
    /// Put a FIFO for inputs and one for outputs, of this size, between the tester and the implementation.
    #[arg(long, value_name = "N", value_parser = count::<MAX_BURST>)]
    context: Option<u32>,
    /// Put the same FIFOs around the specification, to compare just what a tester behind them can tell.
    #[arg(long, requires = "context")]
    context_on_both: bool,
    /// Like --rename, but only in the implementation, and first.
    #[arg(long, value_name = "OLD=NEW")]
    rename_impl: Vec<String>,
    /// Write the distinguishing trace as a chart: Z.120 (.msc), a picture (.svg) or a drawing in text (.txt).
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Read no sdlv.toml.
    #[arg(long)]
    no_settings: bool,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Form,
    #[command(flatten)]
    labels: Flags<LabelOptions>,
    /// Whether the passing of time can be seen.
    #[arg(long, value_enum, default_value_t)]
    time: Time,
    #[command(flatten)]
    options: SearchingFlags,
}

const RELATIONS: Choices<Relation> = &[
    (&["included"], Relation::Included, "Every trace of IMPL is one of SPEC"),
    (&["includes"], Relation::Includes, "Every trace of SPEC is one of IMPL"),
    (&["ioco"], Relation::Ioco, "After every trace of SPEC, it allows each output and each silence of IMPL"),
    (&["strong"], Relation::Strong, "They are strongly bisimilar"),
    (&["branching"], Relation::Branching, "They are branching bisimilar"),
];

impl Conform {
    /// Compares the systems and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let Self { relation, context, context_on_both, rename_impl, chart, no_settings, .. } = self;
        let spec = |path| Spec { paths: vec![path], settings: None, no_settings };
        let implementation = spec(self.implementation);
        let labels = LabelOptions { hides_time: self.time == Time::Hidden, ..self.labels.0 };
        let task =
            Comparison { implementation, relation, context, context_on_both, rename_impl, chart, labels };
        self.format.print(task.run(HOST, &self.options.config(spec(self.specification))))
    }
}
