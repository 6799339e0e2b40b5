//! `sdlv msc`.

use std::path::PathBuf;

use api::Target;
use api::charts::report::Report;
use api::charts::{Charts, Medium};
use api::options::one_of;
use clap::ValueEnum;
use common::{Severity, Verdict};
use msc::draw::{self, Graph, Notes};
use msc::{Architecture, Body, Chart, FindingKind};
use report::Diagnostics;

use crate::HOST;
use crate::output::{self, Form, Format, Print};

/// What to do with charts.
#[derive(clap::Subcommand)]
pub enum Msc {
    /// Find races, cycles, overtaking, conflicts of time bounds, non-local choices and dead ends.
    Check(Check),
    /// Draw charts with their findings marked.
    Draw(Draw),
    /// Derive an SDL system with one process for each instance.
    Synthesize(Synthesize),
}

/// The charts, and which part of them is meant.
#[derive(clap::Args)]
struct View {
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
struct Queues {
    /// How messages wait: in one FIFO for each receiver (process), in one for each sender and receiver (pair),
    /// or in no order (none).
    #[arg(long, value_name = "process|pair|none", default_value = "pair", value_parser = architecture)]
    architecture: Architecture,
}

/// The arguments of `sdlv msc check`.
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    view: View,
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
}

/// The arguments of `sdlv msc draw`.
#[derive(clap::Args)]
pub struct Draw {
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    queues: Queues,
    /// What to write [default: by the ending of the output file, and else text].
    #[arg(long, visible_alias = "format", value_enum)]
    to: Option<To>,
    /// The file to write [default: standard output].
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Mark no findings.
    #[arg(long)]
    plain: bool,
}

/// What a chart can be written as.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum To {
    /// A drawing for a terminal.
    #[value(alias = "txt")]
    Text,
    /// A picture.
    Svg,
    /// The graphs of high-level charts, for Graphviz.
    #[value(alias = "gv")]
    Dot,
    /// Z.120 text.
    #[value(alias = "mpr", alias = "z120")]
    Msc,
}

impl From<To> for Medium {
    fn from(to: To) -> Self {
        match to {
            To::Text => Self::Text,
            To::Svg => Self::Svg,
            To::Dot => Self::Dot,
            To::Msc => Self::Msc,
        }
    }
}

/// The arguments of `sdlv msc synthesize`.
#[derive(clap::Args)]
pub struct Synthesize {
    #[command(flatten)]
    view: View,
    /// The file to write [default: standard output].
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn architecture(text: &str) -> Result<Architecture, String> {
    one_of(
        text,
        &[
            ("process", Architecture::Process),
            ("pair", Architecture::Pair),
            ("none", Architecture::Unordered),
        ],
    )
}

/// A bound is neither allowed nor denied.
fn kind(text: &str) -> Result<FindingKind, String> {
    one_of(text, &Vec::from_iter(FindingKind::ALL.into_iter().filter(|it| it.1 != FindingKind::Limit)))
}

impl Msc {
    /// Does it.
    pub fn run(self) -> anyhow::Result<Verdict> {
        match self {
            Self::Check(command) => command.run(),
            Self::Draw(command) => Ok(command.draw().unwrap_or_else(|refusal| refusal).complain()),
            Self::Synthesize(command) => Ok(command.write().unwrap_or_else(|refusal| refusal).complain()),
        }
    }
}

impl View {
    fn read(&self) -> Result<Charts, Diagnostics> {
        let mut charts = Charts::read(HOST, &self.files)?;
        if let Some(name) = &self.chart {
            charts.document = msc::view::part(&charts.document, charts.main(Some(name))?);
        }
        charts.document = msc::view::hide(&charts.document, &self.hide).map_err(|why| charts.misuse(why))?;
        if !self.path.is_empty() {
            let is_high = |it: &&Chart| matches!(it.body, Body::High(_));
            let graphs: Vec<_> = charts.document.roots().into_iter().filter(is_high).collect();
            let chart = if let [only] = graphs[..] { only } else { charts.main(None)? };
            let Body::High(nodes) = &chart.body else {
                return Err(
                    charts.misuse(format!("`--path` needs a high-level chart, and `{}` is none", chart.name))
                );
            };
            let path = msc::view::path(nodes, &self.path).map_err(|why| charts.misuse(why))?;
            charts.document = msc::view::join(&charts.document, chart, nodes, &path);
        }
        Ok(charts)
    }
}

impl Check {
    fn run(self) -> anyhow::Result<Verdict> {
        let read =
            self.view.read().and_then(|charts| match self.allow.iter().find(|it| self.deny.contains(it)) {
                Some(kind) => Err(charts.misuse(format!("`{}` is both allowed and denied", kind.name()))),
                None => Ok(charts),
            });
        let charts = match (read, self.format) {
            (Ok(charts), _) => charts,
            (Err(refusal), Form::Text) => return refusal.print(Format::Text),
            (Err(refusal), Form::Json) => return refusal.print(Format::Json),
        };
        let architecture = self.queues.architecture;
        let mut analysis = msc::analyse(&charts.document, architecture);
        for finding in &mut analysis.findings {
            let wishes = [(&self.allow, Severity::Warning), (&self.deny, Severity::Error)];
            finding.severity =
                wishes.iter().find(|it| it.0.contains(&finding.kind)).map_or(finding.severity, |it| it.1);
        }
        analysis.findings.sort_by_key(|it| it.severity);
        let report = Report { charts: &charts, analysis: &analysis, architecture, hidden: &self.view.hide };
        match self.format {
            Form::Text => output::show(&report.text())?,
            Form::Json => output::print(&::report::json(&report.json()))?,
        }
        Ok(report.verdict())
    }
}

impl Draw {
    fn draw(&self) -> Result<Diagnostics, Diagnostics> {
        let charts = self.view.read()?;
        let target = Target::new(HOST, self.output.as_deref(), &self.view.files)?;
        let medium = match (self.to, target.path()) {
            (Some(to), _) => to.into(),
            (None, None) => Medium::Text,
            (None, Some(path)) => Medium::of(path).ok_or_else(|| {
                charts.misuse("the output's name does not end in .svg, .txt, .dot or .msc; say with `--to` what to write")
            })?,
        };
        // A path may have a chart twice, and each time needs places of its own for its marks.
        let (joined, errors) = if self.view.path.is_empty() {
            Default::default()
        } else {
            msc::read(&charts.document.to_string())
        };
        let document = if joined.charts.is_empty() || errors.iter().any(common::Diagnostic::is_error) {
            &charts.document
        } else {
            &joined
        };
        let analysis = if self.plain || medium == Medium::Msc {
            msc::Analysis::default()
        } else {
            msc::analyse(document, self.queues.architecture)
        };
        let noted = || document.charts.iter().map(|chart| (chart, Notes::of(&analysis, chart)));
        let text = match medium {
            Medium::Msc => document.to_string(),
            Medium::Svg => draw::svg(noted().map(|(chart, notes)| draw::picture(chart, &notes))),
            Medium::Text => Vec::from_iter(
                noted().map(|(chart, notes)| format!("msc {}\n{}", chart.name, draw::text(chart, &notes))),
            )
            .join("\n"),
            Medium::Dot => {
                let graph = |(chart, notes): (&Chart, Notes)| match &chart.body {
                    Body::High(nodes) => Some(Graph::of(&chart.name, nodes, &notes)),
                    Body::Basic(_) => None,
                };
                let graphs: Vec<_> = noted().filter_map(graph).collect();
                if graphs.is_empty() {
                    return Err(charts.misuse(
                        "DOT is for the graph of a high-level chart, and there is none; use `--to svg`",
                    ));
                }
                Graph::dot(document.name.as_deref().unwrap_or("charts"), &graphs)
            }
        };
        target.write(HOST, &text)?;
        Ok(charts.reading)
    }
}

impl Synthesize {
    fn write(&self) -> Result<Diagnostics, Diagnostics> {
        let charts = self.view.read()?;
        let target = Target::new(HOST, self.output.as_deref(), &self.view.files)?;
        let text = msc::synthesize(&charts.document, charts.main(None)?, &sdl_front::is_keyword);
        target.write(HOST, &text.map_err(|error| charts.refuse(&error))?)?;
        Ok(charts.reading)
    }
}
