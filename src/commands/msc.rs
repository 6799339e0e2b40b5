//! `sdlv msc`.

use std::path::PathBuf;

use api::charts::Medium;
use api::msc::Selection;
use api::options::one_of;
use common::Verdict;
use msc::{Architecture, FindingKind};

use crate::HOST;
use crate::flags::{Choices, choice};
use crate::output::{self, Form};

/// What to do with charts.
#[derive(clap::Subcommand)]
pub enum Msc {
    /// Find races, cycles, overtaking, conflicts of time bounds, non-local choices and dead ends.
    Check {
        #[command(flatten)]
        charts: SelectionFlags,
        #[command(flatten)]
        queues: Queues,
        /// Make this kind of finding a warning.
        #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind)]
        allow: Vec<FindingKind>,
        /// Make this kind of finding an error.
        #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind)]
        deny: Vec<FindingKind>,
        /// The form of the report.
        #[arg(long, value_enum, default_value = "text")]
        format: Form,
    },
    /// Draw charts with their findings marked.
    Draw {
        #[command(flatten)]
        charts: SelectionFlags,
        #[command(flatten)]
        queues: Queues,
        /// What to write [default: by the ending of the output file, and else text].
        #[arg(long, visible_alias = "format", value_parser = choice(MEDIA))]
        to: Option<Medium>,
        /// The file to write [default: standard output].
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Mark no findings.
        #[arg(long)]
        plain: bool,
    },
    /// Derive an SDL system with one process for each instance.
    Synthesize {
        #[command(flatten)]
        charts: SelectionFlags,
        /// The file to write [default: standard output].
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

/// The charts, and which part of them is meant.
#[derive(clap::Args)]
pub struct SelectionFlags {
    /// Z.120 text. Several files are one document.
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only this chart, with those that it refers to.
    #[arg(long, value_name = "NAME")]
    chart: Option<String>,
    /// Leave out the edges into nodes with this label, chart, condition or comment. `*` stands for any text,
    /// and `timeout` also for the charts that begin with one.
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    hide: Vec<String>,
    /// Join the charts on the shortest path through these nodes into one. Name each by its label or its chart.
    #[arg(long, value_name = "NODE", value_delimiter = ',')]
    path: Vec<String>,
}

#[derive(clap::Args)]
pub struct Queues {
    /// How messages wait: in one FIFO for each receiver (process), in one for each sender and receiver (pair),
    /// or in no order (none).
    #[arg(long, value_name = "process|pair|none", default_value = "pair", value_parser = architecture)]
    architecture: Architecture,
}

const MEDIA: Choices<Medium> = &[
    (&["text", "txt"], Medium::Text, "A drawing for a terminal"),
    (&["svg"], Medium::Svg, "A picture"),
    (&["dot", "gv"], Medium::Dot, "The graphs of high-level charts, for Graphviz"),
    (&["msc", "mpr", "z120"], Medium::Msc, "Z.120 text"),
];

fn architecture(text: &str) -> Result<Architecture, String> {
    use Architecture::{Pair, Process, Unordered};
    one_of(text, &[("process", Process), ("pair", Pair), ("none", Unordered)])
}

/// A bound is neither allowed nor denied.
fn kind(text: &str) -> Result<FindingKind, String> {
    one_of(text, &Vec::from_iter(FindingKind::ALL.into_iter().filter(|(_, it)| *it != FindingKind::Limit)))
}

impl Msc {
    /// Prints the report of a check, or else writes the product and prints the warnings.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let warnings = match self {
            Self::Check { charts, queues, allow, deny, format } => {
                return format.print(charts.get().check(HOST, queues.architecture, &allow, &deny));
            }
            Self::Draw { charts, queues, to, output, plain } => {
                charts.get().draw(HOST, (!plain).then_some(queues.architecture), to, output.as_deref())
            }
            Self::Synthesize { charts, output } => charts.get().synthesize(HOST, output.as_deref()),
        };
        Ok(output::complain_of(&warnings?))
    }
}

impl SelectionFlags {
    fn get(self) -> Selection {
        Selection { files: self.files, chart: self.chart, hide: self.hide, path: self.path }
    }
}
