//! `sdlv testgen`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use api::Target;
use api::graphs::chart::{self, Purpose};
use api::graphs::{self, Behaviour, Subject, View, labels, unit};
use api::load::files::has_extension;
use api::options::{ModelOptions, SearchOptions};
use checker::Timing;
use clap::ValueEnum;
use common::{Severity, Stop, Verdict};
use if_ir::{Decimal, FindingKind, Place, Rational};
use lts::testing::{self, Coverage, Suite, Test, ttcn};
use lts::{Label, Labels, Limits, Successors};
use report::catalogue::graphs as codes;
use report::outcome::{Outcome, Remark};
use report::style::{FAINT, STRONG, paint, printable};
use report::{Diagnostics, counted};
use sdl_front::Dialect;
use serde_json::json;

use crate::HOST;
use crate::flags::{Flags, SpecFlags, Time};
use crate::output::{self, Form};

/// How many transitions without a test are named.
const MAX_LISTED: usize = 50;

/// The arguments of `sdlv testgen`.
#[derive(clap::Args)]
pub struct Testgen {
    #[command(flatten)]
    spec: SpecFlags,
    /// Write the suite: as TTCN-3 to .ttcn, as charts to .msc, .mpr or .svg, and else as JSON. May be repeated.
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The language of the suite, whatever the file is named. Without a file it goes to standard output.
    #[arg(long, value_enum)]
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
    model: Flags<ModelOptions>,
    #[command(flatten)]
    search: Flags<SearchOptions>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Language {
    /// What `sdlv test` runs.
    Json,
    /// The way to `pass` of each test, in Z.120.
    Msc,
    /// One module.
    #[value(alias = "ttcn")]
    Ttcn3,
}

/// A purpose's test, or else whether unknown steps may be the reason.
type Pursued = Result<(Option<Vec<testing::Step>>, bool), Stop>;

/// What a search gives.
enum Generated {
    Covering(Coverage),
    Purposes(Vec<Pursued>),
}

impl Testgen {
    /// Writes the tests and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let mut paths = self.output.clone();
        paths.extend((paths.is_empty() && self.to.is_some()).then(|| "-".into()));
        output::print_outcome(self.generate(&paths), self.format, paths.iter().any(|it| it == "-"))
    }

    fn generate(&self, paths: &[PathBuf]) -> Result<Outcome, Diagnostics> {
        if self.format == Form::Json && paths.iter().any(|it| it == "-") {
            return Err(Diagnostics::refusal(
                report::codes::USAGE,
                "",
                "the suite and a JSON report cannot share standard output",
            ));
        }
        let (started, table) = (Instant::now(), graphs::labels_for(HOST, &[&self.spec.get()]));
        let inputs = labels::patterns(&self.input);
        let (mut subject, parts) =
            unit::open(HOST, &self.spec.get(), &self.model, self.unit.as_deref(), (&table, &inputs), true)?;
        let purposes = self.purpose.as_deref().map(|path| chart::purposes(HOST, path, &parts)).transpose()?;
        subject.inputs.extend(self.purpose.clone());
        let targets = paths
            .iter()
            .map(|it| Target::new(HOST, Some(it), &subject.inputs))
            .collect::<Result<Vec<_>, _>>()?;
        let goals = goals(&subject, &table);
        let timing = if self.time == Time::Hidden { Timing::Hidden } else { Timing::Clock(None) };
        let (generated, tick) = graphs::search(
            HOST,
            &mut [&mut subject],
            (&table, timing),
            (&self.search, started),
            |views, limits| {
                let (label, length) = match &mut views[0] {
                    View::Sdl(system) => {
                        system.track_goals();
                        system.tick().unzip()
                    }
                    View::Stored(_) => (None, None),
                };
                let wanted = (0..).zip(&goals).filter(|it| it.1.is_some()).map(|it| it.0).collect();
                (tests(views[0].steps(), purposes.as_deref(), wanted, label, limits), length)
            },
        );
        let (mut outcome, title) =
            (graphs::outcome(&[&subject], started), self.unit.clone().unwrap_or_else(|| subject.title()));
        let tests = match generated {
            Generated::Covering(coverage) => covering(coverage, &goals, &subject, &mut outcome),
            Generated::Purposes(results) => {
                purposed(results, &purposes.unwrap_or_default(), &subject, &mut outcome)
            }
        };
        let suite = Suite {
            version: testing::VERSION,
            system: subject.title(),
            unit: self.unit.clone(),
            tick: tick.map(|it| Decimal(it).to_string()),
            timers: taste_timers(&subject),
            inputs: inputs.into_iter().map(|it| it.0).collect(),
            tests,
        };
        outcome.summary = format!("{} of {title}{}", counted(suite.tests.len(), "test"), outcome.summary);
        for target in targets.iter().filter(|_| !suite.tests.is_empty()) {
            target.write(HOST, &self.written(&suite, tick, target.path()))?;
            outcome.body.extend(target.path().map(|it| format!("wrote {}\n", printable(it.display()))));
        }
        if targets.is_empty() {
            outcome.body = suite.tests.iter().map(|test| listing(test, tick)).collect();
        }
        outcome.details.insert("suite".to_owned(), json!(suite));
        Ok(outcome)
    }

    fn written(&self, suite: &Suite, tick: Option<Rational>, path: Option<&Path>) -> String {
        let named = [(&["ttcn", "ttcn3"][..], Language::Ttcn3), (&["msc", "mpr", "svg"], Language::Msc)];
        let by_name =
            named.into_iter().find(|it| path.is_some_and(|path| has_extension(path, it.0))).map(|it| it.1);
        match self.to.or(by_name).unwrap_or(Language::Json) {
            Language::Json => report::json(suite),
            Language::Ttcn3 => ttcn::Module::of(suite).to_string(),
            Language::Msc => {
                let system = suite.unit.as_ref().unwrap_or(&suite.system);
                chart::written(
                    suite.tests.iter().map(|test| chart::of_test(test, system, tick)).collect(),
                    path,
                )
            }
        }
    }
}

/// The name of `--timers` for a TASTE project. A suite without it is of the first release, whose default was `any`.
fn taste_timers(subject: &Subject) -> Option<String> {
    let system = subject.system().filter(|_| subject.reading.dialect == Some(Dialect::Taste))?;
    json!(system.options.timers).as_str().map(str::to_owned)
}

/// What each goal is called, and its place. There is none outside the unit.
type Goals = Vec<Option<(String, Place)>>;

fn goals(subject: &Subject, table: &Labels) -> Goals {
    match &subject.behaviour {
        Behaviour::Sdl(system) => {
            let all = checker::goals(&system.model).into_iter();
            all.map(|it| {
                it.map(|(process, part)| (format!("{}: {}", process.name, part.description), part.place))
            })
            .collect()
        }
        Behaviour::Stored(lts) => {
            let all = lts.transitions().map(|(source, it)| {
                (!it.label.is_gap())
                    .then(|| format!("({source}, \"{}\", {})", table.text(it.label), it.target))
            });
            all.map(|name| Some((name?, Place::default()))).collect()
        }
    }
}

fn tests(
    system: &mut dyn Successors,
    purposes: Option<&[Purpose]>,
    goals: BTreeSet<u32>,
    tick: Option<Label>,
    limits: Limits,
) -> Generated {
    match purposes {
        None => Generated::Covering(testing::cover(system, goals, tick, limits)),
        Some(all) => Generated::Purposes(
            all.iter().map(|it| testing::for_purpose(system, &it.events, tick, limits)).collect(),
        ),
    }
}

fn covering(coverage: Coverage, goals: &Goals, subject: &Subject, outcome: &mut Outcome) -> Vec<Test> {
    let Coverage { tests, left, is_complete, stop } = coverage;
    let (goal, total) = (|at: &u32| goals[*at as usize].as_ref(), goals.iter().flatten().count());
    let told = |(name, place): &(String, Place)| match subject.reading.file(*place) {
        Some(file) => format!(
            "{name} ({}:{})",
            Path::new(file.name()).file_name().unwrap_or_default().display(),
            place.line
        ),
        None => name.clone(),
    };
    for (name, place) in left.iter().filter_map(goal).take(MAX_LISTED) {
        let message = format!("{} {name}", if is_complete { "no run reaches" } else { "no test covers" });
        outcome.findings.push(
            Remark::new(FindingKind::DeadCode.name(), Severity::Warning, message)
                .at(&subject.reading, *place),
        );
    }
    let is_exact = subject.system().is_none_or(|it| it.gaps.is_empty());
    if !is_complete || !is_exact {
        let known = outcome.findings.len();
        outcome.findings.extend(subject.omissions().chain(stop.map(Remark::limit)));
        outcome.findings.extend((outcome.findings.len() == known).then(Remark::open));
    }
    let rest = match left.len() {
        0 => "",
        _ if is_complete => "; no run reaches the others",
        _ => "; the others may be reachable",
    };
    outcome.summary = format!(
        ", covering {} of {total} transitions{}{rest}",
        total - left.len(),
        if subject.system().is_some() { " and branches" } else { "" }
    );
    let uncovered: Vec<_> = left.iter().filter_map(goal).map(told).collect();
    let figures = json!({ "total": total, "covered": total - left.len(), "complete": is_complete, "uncovered": uncovered });
    outcome.details.insert("coverage".to_owned(), figures);
    let test = |(number, (steps, own)): (usize, (_, BTreeSet<u32>))| Test {
        name: format!("test_{number}"),
        covers: own.iter().filter_map(goal).map(told).collect(),
        steps,
    };
    (1..).zip(tests).map(test).collect()
}

fn purposed(
    results: Vec<Pursued>,
    purposes: &[Purpose],
    subject: &Subject,
    outcome: &mut Outcome,
) -> Vec<Test> {
    let (mut tests, mut is_open) = (Vec::new(), false);
    for (result, Purpose { name, unseen, .. }) in results.into_iter().zip(purposes) {
        match result {
            Ok((Some(steps), _)) => {
                tests.push(Test { name: name.clone(), covers: vec![format!("the chart {name}")], steps })
            }
            Ok((None, has_gap)) => {
                let (severity, found) =
                    if has_gap { (Severity::Bound, " that was found") } else { (Severity::Error, "") };
                outcome.findings.push(Remark::new(
                    codes::UNTESTABLE.name,
                    severity,
                    format!("no run{found} shows the chart {name}"),
                ));
                is_open |= has_gap;
            }
            Err(stop) => outcome.findings.push(Remark::limit(stop)),
        }
        let text = format!(
            "{} of {name} inside the unit; they only order its messages",
            counted(*unseen, "event or time bound")
        );
        outcome.assumptions.extend((*unseen > 0).then_some(("not observed", text)));
    }
    outcome.findings.extend(subject.omissions().filter(|_| is_open));
    outcome.summary = format!(", for {}", counted(purposes.len(), "purpose"));
    tests
}

/// The way to `pass`, with what else may happen on it.
fn listing(test: &Test, tick: Option<Rational>) -> String {
    let lines = chart::main_path(test, tick).into_iter().map(|(label, others)| match others {
        Some(others) => format!("  {:30} {}\n", printable(label), paint(FAINT, others)),
        None => format!("  {}\n", printable(label)),
    });
    format!("{}\n{}  pass\n\n", paint(STRONG, &test.name), lines.collect::<String>())
}
