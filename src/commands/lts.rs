//! `sdlv lts`.

use std::path::PathBuf;
use std::time::Instant;

use api::Target;
use api::graphs::labels::LabelOptions;
use api::graphs::{self, Subject, View};
use api::load::files::has_extension;
use api::options::{ModelOptions, SearchOptions};
use checker::Timing;
use clap::ValueEnum;
use common::{Stop, Verdict};
use lts::dot::Dot;
use lts::query::{self, Found, Summary};
use lts::{Equivalence, Labels, Limits};
use report::outcome::{Outcome, Remark, Run};
use report::style::printable;
use report::{Diagnostics, counted};
use serde_json::{Value, json};

use crate::HOST;
use crate::flags::{Flags, SpecFlags, Time};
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
    #[arg(long, value_enum)]
    to: Option<Language>,
    /// Write the smallest equivalent system.
    #[arg(long, value_enum, value_name = "EQUIVALENCE", alias = "minimise")]
    minimize: Option<Modulo>,
    /// Answer questions about the graph, after hiding and minimising [default: all].
    #[arg(long, value_enum, value_name = "QUESTIONS", num_args = 0..=1, value_delimiter = ',', default_missing_value = "all")]
    query: Vec<Question>,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Form,
    #[command(flatten)]
    labels: Flags<LabelOptions>,
    /// Whether the passing of time can be seen.
    #[arg(long, value_enum, default_value_t)]
    time: Time,
    #[command(flatten)]
    model: Flags<ModelOptions>,
    #[command(flatten)]
    search: Flags<SearchOptions>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Language {
    /// Aldebaran.
    Aut,
    /// Graphviz.
    Dot,
}

#[derive(Clone, Copy, ValueEnum)]
enum Modulo {
    /// Strong bisimilarity.
    Strong,
    /// Branching bisimilarity.
    Branching,
    /// The same sequences of visible labels.
    Trace,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Question {
    All,
    Radius,
    Deadlocks,
    Cycles,
    Livelocks,
    Nondeterminism,
    Labels,
}

impl Lts {
    /// Writes the graph, and says what is missing from it.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let takes_stdout =
            self.output.as_ref().map_or(self.query.is_empty() && self.format == Form::Text, |it| it == "-");
        let result = self.export(takes_stdout);
        let is_refused = result.is_err();
        output::print_outcome(result, self.format, takes_stdout || is_refused)
    }

    fn export(&self, takes_stdout: bool) -> Result<Outcome, Diagnostics> {
        if self.format == Form::Json && takes_stdout {
            return Err(Diagnostics::refusal(
                report::codes::USAGE,
                "",
                "the graph and a JSON report cannot share standard output",
            ));
        }
        let (started, labels) = (Instant::now(), Labels::exact());
        let mut subject = Subject::open(HOST, &self.spec.get(), &self.model, &labels)?;
        let (rules, target) = (
            self.labels.rules(&[&subject], &[], self.time == Time::Hidden)?,
            Target::new(HOST, self.output.as_deref(), &subject.inputs)?,
        );
        let (graph, stop) = graphs::search(
            HOST,
            &mut [&mut subject],
            (&labels, Timing::Own),
            (&self.search, started),
            |views, limits| {
                let (graph, stop) = match &mut views[0] {
                    View::Stored(lts) => (rules.of(lts), None),
                    view => {
                        let (whole, stop) =
                            lts::Lts::explore(view.steps(), Limits { max_states: u64::MAX, ..limits });
                        (rules.of(&whole), stop)
                    }
                };
                match self.minimized(
                    &graph,
                    if stop.is_some() {
                        Limits { max_states: limits.max_states, ..Limits::NONE }
                    } else {
                        limits
                    },
                ) {
                    Ok(smaller) => (Some(smaller.unwrap_or(graph)), stop),
                    Err(stop) => (None, Some(stop)),
                }
            },
        );
        let mut outcome = graphs::outcome(&[&subject], started);
        outcome.is_brief = true;
        outcome.findings.extend(subject.omissions().chain(stop.map(Remark::limit)));
        let Some(graph) = graph else {
            outcome.summary = "the graph was not minimised, so nothing is written".to_owned();
            return Ok(outcome);
        };
        if !self.query.is_empty() {
            self.answer(&query::summary(&graph), &labels, &mut outcome);
        }
        let graph = if outcome.findings.is_empty() || graph.has_gaps() { graph } else { graph.with_gap() };
        outcome.resize(graph.states(), graph.size());
        if takes_stdout || target.path().is_some() {
            let is_dot =
                self.to.map_or(target.path().is_some_and(|it| has_extension(it, &["dot", "gv"])), |it| {
                    it == Language::Dot
                });
            if is_dot { target.write(HOST, &Dot(&graph)) } else { target.write(HOST, &graph) }?;
        }
        let size = format!("{}, {}", counted(graph.states(), "state"), counted(graph.size(), "transition"));
        outcome.body.extend(target.path().map(|it| format!("wrote {}: {size}\n", printable(it.display()))));
        if !outcome.findings.is_empty() {
            outcome.summary = "the graph is incomplete: some runs are cut short or missing".to_owned();
        }
        Ok(outcome)
    }

    fn minimized(&self, graph: &lts::Lts, limits: Limits) -> Result<Option<lts::Lts>, Stop> {
        let equivalence = self
            .minimize
            .map(|it| [Equivalence::Strong, Equivalence::Branching, Equivalence::Trace][it as usize]);
        equivalence.map(|it| lts::minimize(graph, it, limits)).transpose()
    }

    fn answer(&self, summary: &Summary, labels: &Labels, outcome: &mut Outcome) {
        let is_asked = |question| self.query.contains(&question) || self.query.contains(&Question::All);
        let mut answers = vec![
            ("states", summary.states.to_string(), json!(summary.states)),
            ("transitions", summary.transitions.to_string(), json!(summary.transitions)),
        ];
        answers.extend(
            is_asked(Question::Radius).then(|| ("radius", summary.radius.to_string(), json!(summary.radius))),
        );
        let kinds = [
            (Question::Deadlocks, "deadlocks", &summary.deadlocks, ""),
            (Question::Cycles, "cycles", &summary.cycles, "cycle"),
            (Question::Livelocks, "livelocks", &summary.livelocks, "cycle"),
            (Question::Nondeterminism, "nondeterminism", &summary.nondeterminism, "label"),
        ];
        for (_, name, found, evidence) in kinds.into_iter().filter(|it| is_asked(it.0)) {
            let (text, data) = told(found, evidence, labels);
            answers.push((name, text, data));
        }
        if is_asked(Question::Labels) {
            let mut counts: Vec<_> =
                summary.labels.iter().map(|(label, count)| (labels.text(*label), *count)).collect();
            counts.sort_unstable();
            let lines: String =
                counts.iter().map(|(label, count)| format!("\n{count:14}  {}", printable(label))).collect();
            let data = counts.iter().map(|(label, count)| (label.to_string(), *count)).collect();
            answers.push(("labels", format!("{}{lines}", counts.len()), data));
        }
        outcome.body = answers.iter().map(|(name, text, _)| format!("{name:14}  {text}\n")).collect();
        outcome
            .details
            .insert("answers".to_owned(), answers.into_iter().map(|(name, _, data)| (name, data)).collect());
    }
}

/// The most labels that a line shows of a path.
const MAX_PATH: usize = 40;

fn told(found: &Found, evidence: &str, labels: &Labels) -> (String, Value) {
    let Some(nearest) = &found.nearest else { return ("none".to_owned(), json!({ "count": 0 })) };
    let [path, shown] = [&nearest.path, &nearest.evidence].map(|it| Run::of(labels, it).labels);
    let line = |all: &[String]| {
        let more =
            if all.len() > MAX_PATH { format!(", and {} more", all.len() - MAX_PATH) } else { String::new() };
        printable(all[..all.len().min(MAX_PATH)].join(", ") + &more)
    };
    let way = if path.is_empty() { "the first".to_owned() } else { format!("after {}", line(&path)) };
    let mut text = format!("{}; the nearest is {}, {way}", counted(found.count, "state"), nearest.state);
    let mut data = json!({ "count": found.count, "state": nearest.state, "path": path });
    if !evidence.is_empty() {
        text += &format!("\n{:16}its {evidence}: {}", "", line(&shown));
        data[evidence] = if evidence == "label" { json!(shown[0]) } else { json!(shown) };
    }
    (text, data)
}
