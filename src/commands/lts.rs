//! `sdlv lts`.

use std::path::PathBuf;

use api::graphs::export::{Export, Language};
use api::graphs::labels::LabelOptions;
use api::target::STANDARD_OUTPUT;
use common::Verdict;
use lts::Equivalence;
use report::Diagnostics;
use report::details::Question;
use report::details::Question::{Cycles, Deadlocks, Labels, Livelocks, Nondeterminism, Radius};

use crate::HOST;
use crate::flags::{Choices, Flags, SearchingFlags, SpecFlags, Time, choice};
use crate::output::{self, Form};

/// The arguments of `sdlv lts`.
#[derive(clap::Args)]
pub struct Lts {
    #[command(flatten)]
    spec: SpecFlags,
    /// The file to write [default: standard output, unless there is a query or JSON].
    #[arg(short, long, value_name = "FILE.aut")]
    output: Option<PathBuf>,
    /// The language of the graph [default: dot for a file named .dot or .gv, else aut].
    #[arg(long, value_parser = choice(LANGUAGES))]
    to: Option<Language>,
    /// Write the smallest equivalent system.
    #[arg(long, value_parser = choice(EQUIVALENCES), value_name = "EQUIVALENCE", alias = "minimise")]
    minimize: Option<Equivalence>,
    /// Answer questions about the graph, after hiding and minimising [default: all].
    #[arg(long, value_parser = choice(QUESTIONS), value_name = "QUESTIONS", value_delimiter = ',')]
    #[arg(num_args = 0..=1, default_missing_value = "all")]
    query: Vec<&'static [Question]>,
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

const SHARED_OUTPUT: &str = "the graph and a JSON report cannot share standard output";

const LANGUAGES: Choices<Language> =
    &[(&["aut"], Language::Aut, "Aldebaran"), (&["dot"], Language::Dot, "Graphviz")];

const EQUIVALENCES: Choices<Equivalence> = &[
    (&["strong"], Equivalence::Strong, "Strong bisimilarity"),
    (&["branching"], Equivalence::Branching, "Branching bisimilarity"),
    (&["trace"], Equivalence::Trace, "The same sequences of visible labels"),
];

const QUESTIONS: Choices<&[Question]> = &[
    (&["all"], &[Radius, Deadlocks, Cycles, Livelocks, Nondeterminism, Labels], ""),
    (&["radius"], &[Radius], ""),
    (&["deadlocks"], &[Deadlocks], ""),
    (&["cycles"], &[Cycles], ""),
    (&["livelocks"], &[Livelocks], ""),
    (&["nondeterminism"], &[Nondeterminism], ""),
    (&["labels"], &[Labels], ""),
];

impl Lts {
    /// Writes the graph, and says what is missing from it.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let Self { mut output, to, minimize, query, format, .. } = self;
        if query.is_empty() && format == Form::Text {
            output.get_or_insert(STANDARD_OUTPUT.into());
        }
        let takes_stdout = output.as_ref().is_some_and(|it| it == STANDARD_OUTPUT);
        let config = self.options.config(self.spec.get());
        let labels = LabelOptions { hides_time: self.time == Time::Hidden, ..self.labels.0 };
        let export = Export { output, to, minimize, questions: query.concat(), labels };
        match (format, takes_stdout) {
            (Form::Json, true) => format.print(Err(Diagnostics::usage(SHARED_OUTPUT))),
            (Form::Json, false) => format.print(export.run(HOST, &config)),
            (Form::Text, true) => Ok(output::print_aside(&export.run(HOST, &config)?)),
            // Without JSON, a refusal always goes to standard error.
            (Form::Text, false) => format.print(Ok(export.run(HOST, &config)?)),
        }
    }
}
