//! `sdlv check`.

use std::path::PathBuf;

use api::graphs::formula::Formulas;
use api::options::{ModelOptions, PropertyOptions, SearchOptions};
use api::pictures::Pictures;
use api::replay::saved::Recorder;
use api::{CheckReport, Config, Project, SeparateProperties, Target, graphs};
use common::Verdict;
use native::{Conclusion, DistributionOptions};
use report::document::Document;
use report::{Diagnostics, text};

use crate::HOST;
use crate::flags::{self, CheckpointFlags, ClusterFlags, Flags, SpecFlags};
use crate::output::{self, Form, Format};

/// The arguments of `sdlv check`.
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    spec: SpecFlags,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    properties: Flags<PropertyOptions>,
    #[command(flatten)]
    separate: Flags<SeparateProperties>,
    #[command(flatten)]
    model: Flags<ModelOptions>,
    #[command(flatten)]
    search: Flags<SearchOptions>,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    checkpoints: CheckpointFlags,
}

/// What a check prints and writes.
#[derive(clap::Args, Default)]
#[group(skip)]
pub struct Outputs {
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Show every trace in full: those of warnings, further bounds and reachable states too.
    #[arg(long)]
    pub traces: bool,
    /// Save the trace of the first error, or else of the first bound, for `sdlv simulate --replay`.
    #[arg(long, value_name = "FILE")]
    pub save_trace: Option<PathBuf>,
    /// Also write the report as one HTML page, with charts, coverage and the architecture.
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write the gravest trace as a sequence chart: Z.120 (.msc), a picture (.svg) or a drawing in text (.txt).
    #[arg(long, value_name = "FILE")]
    pub chart: Vec<PathBuf>,
    /// Write every trace into this folder, as Z.120 and as SVG.
    #[arg(long, value_name = "FOLDER")]
    pub charts: Option<PathBuf>,
}

/// What saves the first trace, and where.
type TraceFile = (Recorder, Target);

impl Check {
    /// Searches the system and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let Self { model: Flags(model), properties: Flags(properties), separate: Flags(separate), .. } = self;
        let distribution = flags::distribution(self.cluster, self.checkpoints);
        let (spec, search, other_inputs) = (self.spec.get(), self.search.0, distribution.files().collect());
        check(
            Config { spec, model, properties, separate, search, other_inputs },
            &self.outputs,
            &distribution,
        )
    }
}

/// Checks a system, prints the report, and writes the other `outputs`.
pub fn check(
    mut config: Config,
    outputs: &Outputs,
    distribution: &DistributionOptions,
) -> anyhow::Result<Verdict> {
    native::catch_interrupts();
    if graphs::is_aut(HOST, &config.spec) {
        return check_graph(&config, outputs, distribution);
    }
    config.model.is_of_version_1 = distribution.resumes_version_1();
    let project = match Project::load(HOST, &config) {
        Ok(project) => project,
        Err(refusal) => return outputs.refuse(&refusal, &config.named_files(HOST)),
    };
    let inputs = project.inputs().to_vec();
    if let Err(refusal) = outputs.pictures().admit(HOST, &inputs) {
        return outputs.refuse(&refusal, &inputs);
    }
    let prepared = outputs.trace_file(&config, &inputs).and_then(|trace_file| {
        Ok((trace_file, distribution.open(&project, unshared_option(&config, &project))?))
    });
    let (trace_file, distribution) = match prepared {
        Ok(prepared) => prepared,
        Err(refusal) => return outputs.format.print_diagnostics(&refusal),
    };
    match distribution.check(HOST, project) {
        Ok(Conclusion::Report(report)) => outputs.write(&report, trace_file, &inputs),
        Ok(Conclusion::Verdict(verdict)) => {
            let document = || Document { verdict, ..Document::of_diagnostics(&Diagnostics::default(), &[]) };
            outputs.format.print(|| text::verdict_line(verdict, "node 0 has the report"), document)?;
            Ok(verdict)
        }
        Err(refusal) => outputs.refuse(&refusal, &inputs),
    }
}

impl Outputs {
    fn pictures(&self) -> Pictures {
        Pictures { report: self.report.clone(), chart: self.chart.clone(), charts: self.charts.clone() }
    }

    fn trace_file(&self, config: &Config, inputs: &[PathBuf]) -> Result<Option<TraceFile>, Diagnostics> {
        let target = Target::optional(HOST, self.save_trace.as_deref(), inputs)?;
        target.map(|target| Ok((Recorder::new(HOST, config, None)?, target))).transpose()
    }

    fn write(
        &self,
        report: &CheckReport,
        trace_file: Option<TraceFile>,
        inputs: &[PathBuf],
    ) -> anyhow::Result<Verdict> {
        self.format.print(|| report.text(self.traces), || report.document())?;
        let gravest = report.gravest();
        let has_saved =
            trace_file.map_or(Ok(true), |(recorder, file)| recorder.save_first(HOST, gravest, &file));
        if matches!(has_saved, Ok(false)) {
            output::complain("note: no trace was saved, since no run leads to an error or a bound\n");
        }
        let lacks_chart = self.pictures().write(HOST, report, inputs);
        if matches!(lacks_chart, Ok(true)) {
            output::complain("note: no chart was written, since the report has no trace\n");
        }
        has_saved.and(lacks_chart)?;
        Ok(report.verdict())
    }

    fn refuse(&self, refusal: &Diagnostics, inputs: &[PathBuf]) -> anyhow::Result<Verdict> {
        if let Err(unwritten) = self.pictures().write_refusal(HOST, refusal, inputs) {
            output::complain_of(&unwritten);
        }
        self.format.print_diagnostics(refusal)
    }
}

/// An option on the command line that needs the whole graph on one machine.
fn unshared_option(config: &Config, project: &Project) -> Option<&'static str> {
    let options = [
        ("--ltl", !config.properties.ltl.is_empty()),
        ("--progress", !config.properties.progress.is_empty()),
        ("--mcl", !config.separate.mcl.is_empty()),
        ("--msc", project.has_scenarios() && !config.properties.msc.is_empty()),
    ];
    options.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
}

/// An `.aut` file has only labels, so only MCL applies.
fn check_graph(
    config: &Config,
    outputs: &Outputs,
    distribution: &DistributionOptions,
) -> anyhow::Result<Verdict> {
    let paths = [&outputs.save_trace, &config.properties.subtypes, &outputs.report, &outputs.charts];
    let needs_sdl =
        config.properties.names_any() || !outputs.chart.is_empty() || paths.iter().any(|it| it.is_some());
    if needs_sdl || distribution.is_used() || outputs.format == Format::Sarif {
        let message =
            "other properties than `--mcl`, saved traces, pictures, SARIF, clusters and checkpoints need SDL";
        return outputs.format.print_diagnostics(&Diagnostics::usage(message));
    }
    let form = if outputs.format == Format::Json { Form::Json } else { Form::Text };
    form.print(Formulas::check_aut(HOST, config))
}
