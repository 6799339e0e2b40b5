//! `sdlv test`.

use std::path::PathBuf;
use std::time::Instant;

use api::graphs::{self, View, chart, unit};
use api::load::files;
use api::options::{self, ModelOptions, SearchOptions};
use checker::Timing;
use common::{FileId, Severity, Verdict};
use if_ir::{Rational, Timers, parse_decimal};
use lts::testing::{self, Execution, Runner, Suite};
use lts::{Kind, Label, Labels, Parts, Pattern};
use report::catalogue::graphs as codes;
use report::characters::undecoded_line;
use report::outcome::{Outcome, Remark, Run, row};
use report::{Diagnostics, counted};
use serde_json::json;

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

/// What every version of a suite begins with.
#[derive(serde::Deserialize)]
struct Heading {
    version: u32,
}

impl Test {
    /// Runs the suite and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        output::print_outcome(self.execute(), self.format, false)
    }

    fn read(&self) -> Result<(Suite, Option<Rational>, impl Fn(String) -> Diagnostics), Diagnostics> {
        let sources = files::read_all(HOST, std::slice::from_ref(&self.suite))?;
        let text = sources.file(FileId(0)).text().to_owned();
        let refusal = move |line, message| Diagnostics::malformed(&sources, line, codes::SUITE, message);
        if let Some(line) = undecoded_line(&text) {
            return Err(refusal(line, "this line of the suite cannot be read".to_owned()));
        }
        let malformed =
            |error: serde_json::Error| refusal(error.line(), format!("this is no test suite: {error}"));
        let Heading { version } = serde_json::from_str(&text).map_err(malformed)?;
        if version != testing::VERSION {
            return Err(refusal(
                1,
                format!("the suite has version {version}, but this sdlv reads version {}", testing::VERSION),
            ));
        }
        let suite: Suite = serde_json::from_str(&text).map_err(malformed)?;
        if let Some(fault) = suite.fault() {
            return Err(refusal(1, format!("the suite cannot be run: {fault}")));
        }
        let is_sane =
            |it: &Rational| (1..=i32::MAX.into()).contains(it.numer()) && *it.denom() <= i32::MAX.into();
        let length = |text: &String| parse_decimal(text).or_else(|| text.parse().ok()).filter(is_sane);
        let tick = suite
            .tick
            .as_ref()
            .map(|it| length(it).ok_or_else(|| refusal(1, format!("`{it}` is no length of a tick"))));
        Ok((suite.clone(), tick.transpose()?, move |message| refusal(1, message)))
    }

    fn execute(&self) -> Result<Outcome, Diagnostics> {
        let (started, table) = (Instant::now(), graphs::labels_for(HOST, &[&self.spec.get()]));
        let (suite, tick, refusal) = self.read()?;
        let unit = self
            .unit
            .as_deref()
            .or(suite.unit.as_deref().filter(|_| !graphs::is_stored(HOST, &self.spec.get())));
        let inputs: Vec<_> = suite.inputs.iter().cloned().map(Pattern).collect();
        let timers = match &suite.timers {
            Some(name) => {
                options::timers(name).map_err(|why| refusal(format!("`timers` is `{name}`; {why}")))?
            }
            // The first release counted no time in a TASTE project, unless it was asked to.
            None if tick.is_none() => Timers::Any,
            None => Timers::Discrete,
        };
        let time = options::SuiteTime { timers, is_of_first_release: suite.timers.is_none() };
        let model = ModelOptions { suite: Some(time), ..self.model.clone() };
        let (mut subject, _) =
            unit::open(HOST, &self.spec.get(), &model, unit, (&table, &inputs), tick.is_none())?;
        if subject.system().is_none()
            && subject.alphabet().iter().any(|it| Parts::of(it).kind() == Kind::Time)
        {
            let refusal =
                refusal(format!("the suite observes time, and {} has ticks of its own", subject.name));
            return Err(refusal.with_help("generate the suite with `--time hidden`"));
        }
        let timing = tick.map_or(Timing::Hidden, |length| Timing::Clock(Some(length)));
        let results = graphs::search(
            HOST,
            &mut [&mut subject],
            (&table, timing),
            (&self.search, started),
            |views, limits| {
                let own = if let View::Sdl(system) = &views[0] { system.tick() } else { None };
                let clock = tick.map(|length| match own {
                    Some((label, unit)) => (label, (length / unit).to_integer() as u64),
                    None => (table.intern(&format!("tick({})", if_ir::Decimal(length))), 1),
                });
                let mut runner = Runner::new(views[0].steps(), clock, limits);
                suite.tests.iter().map(|test| runner.run(test)).collect::<Vec<_>>()
            },
        );
        let (mut outcome, mut rows) = (graphs::outcome(&[&subject], started), Vec::new());
        // The tester takes the place of the environment.
        outcome.assumptions.retain(|it| !["environment", "values"].contains(&it.0));
        let title = unit.map_or_else(|| subject.title(), str::to_owned);
        for (test, result) in suite.tests.iter().zip(&results) {
            let remark = result.as_ref().ok().and_then(|it| remark(test, it, &title, &table));
            let verdict = match result.as_ref().map(|it| it.verdict) {
                Ok(testing::Verdict::Pass) => Verdict::Pass,
                Ok(testing::Verdict::Fail) => Verdict::Fail,
                _ => Verdict::Inconclusive,
            };
            let may_stray = result.as_ref().is_ok_and(|it| it.may_stray);
            let note =
                if may_stray && verdict == Verdict::Pass { " (other runs are inconclusive)" } else { "" };
            outcome.body += &row(verdict, &format!("{}{note}", test.name));
            rows.push(json!({ "name": test.name, "verdict": verdict, "may_be_inconclusive": may_stray }));
            outcome.findings.extend(remark);
        }
        let is_exact = subject.system().is_none_or(|it| it.gaps.is_empty());
        if !is_exact || results.iter().flatten().any(|it| it.has_gap) {
            outcome.findings.extend(subject.omissions().filter(|it| it.kind != "sampled-input"));
        }
        outcome.findings.extend(results.iter().find_map(|it| it.as_ref().err()).map(|it| Remark::limit(*it)));
        let count = |verdict: Verdict| rows.iter().filter(|it| it["verdict"] == json!(verdict)).count();
        let [passed, failed, open] = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive].map(count);
        outcome.summary = format!(
            "{} against {title}: {passed} pass, {failed} fail, {open} inconclusive",
            counted(rows.len(), "test")
        );
        outcome.details.insert("tests".to_owned(), rows.into());
        Ok(outcome)
    }
}

fn remark(test: &testing::Test, execution: &Execution, system: &str, table: &Labels) -> Option<Remark> {
    let name = &test.name;
    let Some(&last) = execution.failure.last() else {
        let why = if execution.has_gap {
            "a run of it is cut"
        } else {
            "the system always takes another way that is allowed"
        };
        let remark = Remark::new(
            codes::TEST_INCONCLUSIVE.name,
            Severity::Bound,
            format!("{name} is inconclusive: {why}"),
        );
        return (execution.verdict != testing::Verdict::Pass).then_some(remark);
    };
    let what = match table.kind(last) {
        _ if last == Label::QUIESCENCE => "stays silent where it must send an output".to_owned(),
        Kind::Output => format!("sends {}, which is not allowed there", table.text(last)),
        _ => format!("allows {}", table.text(last)),
    };
    let run = Run::of(table, &execution.failure).with_ticks_joined();
    let remark =
        Remark::new(codes::TEST_FAILED.name, Severity::Error, format!("{name} fails: {system} {what}"));
    Some(Remark { chart: Some(chart::of_run(name, system, &run)), run, ..remark })
}
