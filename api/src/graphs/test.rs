//! `sdlv test`: runs a test suite against a system, in every way that the system allows.

use std::path::Path;
use std::time::Instant;

use checker::Timing;
use common::{FileId, Severity, Sources, Verdict};
use if_ir::{FindingKind, Rational, Timers, parse_decimal};
use lts::testing::{self, Execution, Runner, Suite};
use lts::{Kind, Label, Labels, Parts, Pattern, Relabelling};
use report::assumptions::{ENVIRONMENT, VALUES};
use report::catalogue::graphs as codes;
use report::characters::undecoded_line;
use report::details::{Details, TestResult};
use report::document::{Document, Finding, Trace};
use report::{Diagnostics, counted, labels};

use super::{Job, StateSpace, is_aut, unit};
use crate::load::files;
use crate::options::{self, SuiteTime};
use crate::{Config, Host};

/// Runs the suite in a file against the process or block `unit`, or else against the suite's own unit.
pub fn run(
    host: &dyn Host,
    config: &Config,
    suite: &Path,
    unit: Option<&str>,
) -> Result<Document, Diagnostics> {
    let started = Instant::now();
    let sources = files::read_one(host, suite)?;
    let refusal = |message| Diagnostics::malformed(&sources, 1, codes::SUITE, message);
    let suite = read(&sources)?;
    let tick = suite.tick.as_deref().map(tick_length).transpose().map_err(refusal)?;
    let timers = match &suite.timers {
        Some(name) => options::timers(name).map_err(|why| refusal(format!("`timers` is `{name}`; {why}")))?,
        // The first release counted no time in a TASTE project, unless it was asked to.
        None if tick.is_none() => Timers::Any,
        None => Timers::Discrete,
    };
    let mut config = config.clone();
    config.model.suite = Some(SuiteTime { timers, is_of_first_release: suite.timers.is_none() });
    let job = Job { started, ..Job::new(host, &config) };
    let unit = if is_aut(host, &config.spec) { unit } else { unit.or(suite.unit.as_deref()) };
    let inputs = suite.inputs.iter().cloned().map(Pattern).collect();
    let rules = Relabelling { inputs, hides_time: tick.is_none(), ..Relabelling::default() };
    let (mut system, _) = unit::load(&job, unit, &rules)?;
    if system.sdl().is_none() && system.alphabet().iter().any(|it| Parts::of(it).kind() == Kind::Time) {
        let message = format!("the suite observes time, and {} has ticks of its own", system.name);
        return Err(refusal(message).with_help("generate the suite with `--time hidden`"));
    }

    let timing = if tick.is_some() { Timing::Clock(tick) } else { Timing::Hidden };
    let executions = job.search(&mut [&mut system], timing, |spaces, limits| {
        let own_tick = if let StateSpace::Sdl(system) = &spaces[0] { system.tick() } else { None };
        let clock = tick.map(|length| match own_tick {
            Some((label, own_length)) => (label, (length / own_length).to_integer() as u64),
            None => (job.labels.intern(&labels::tick(length)), 1),
        });
        let mut runner = Runner::new(spaces[0].successors(), clock, limits);
        Vec::from_iter(suite.tests.iter().map(|test| runner.run(test)))
    });

    let title = unit.map_or_else(|| system.title(), str::to_owned);
    let (mut tests, mut findings) = (Vec::new(), Vec::new());
    for (test, execution) in suite.tests.iter().zip(&executions) {
        let execution = execution.as_ref().ok();
        let verdict = match execution.map(|it| it.verdict) {
            Some(testing::Verdict::Pass) => Verdict::Pass,
            Some(testing::Verdict::Fail) => Verdict::Fail,
            _ => Verdict::Inconclusive,
        };
        let may_be_inconclusive = execution.is_some_and(|it| it.may_be_inconclusive);
        tests.push(TestResult { name: test.name.clone(), verdict, may_be_inconclusive });
        if let Some(execution) = execution.filter(|_| verdict != Verdict::Pass) {
            findings.push(finding(&test.name, execution, &title, &job.labels));
        }
    }
    // The tester takes the place of the environment, so it does not matter what that would have sent.
    system.explored.omissions.retain(|note| note.kind != FindingKind::SampledInput);
    if system.is_approximate() || executions.iter().flatten().any(|it| it.has_gap) {
        findings.extend(system.omissions());
    }
    findings.extend(executions.into_iter().find_map(Result::err).map(Finding::limit));
    let [passed, failed, open] = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive]
        .map(|verdict| tests.iter().filter(|it| it.verdict == verdict).count());
    let all = counted(tests.len(), "test");
    let mut document = job.report(&[&system], Details::Tests { tests });
    document.assumptions.retain(|it| it.name != ENVIRONMENT && it.name != VALUES);
    document.add_findings(findings);
    document.summary = format!("{all} against {title}: {passed} pass, {failed} fail, {open} inconclusive");
    Ok(document)
}

/// The suite in the one file of `sources`.
fn read(sources: &Sources) -> Result<Suite, Diagnostics> {
    /// What every version of a suite has.
    #[derive(serde::Deserialize)]
    struct Heading {
        version: u32,
    }
    let text = sources.file(FileId(0)).text();
    let refusal = |line, message| Diagnostics::malformed(sources, line, codes::SUITE, message);
    if let Some(line) = undecoded_line(text) {
        return Err(refusal(line, "this line of the suite cannot be read".to_owned()));
    }
    let malformed =
        |error: serde_json::Error| refusal(error.line(), format!("this is no test suite: {error}"));
    let (Heading { version }, known) = (serde_json::from_str(text).map_err(malformed)?, testing::VERSION);
    if version != known {
        let message = format!("the suite has version {version}, but this sdlv reads version {known}");
        return Err(refusal(1, message));
    }
    let suite: Suite = serde_json::from_str(text).map_err(malformed)?;
    match suite.fault() {
        Some(fault) => Err(refusal(1, format!("the suite cannot be run: {fault}"))),
        None => Ok(suite),
    }
}

/// A positive decimal or fraction whose terms fit 32 bits, so that arithmetic on times cannot overflow.
fn tick_length(text: &str) -> Result<Rational, String> {
    let fits = |it: &Rational| (1..=i32::MAX.into()).contains(it.numer()) && *it.denom() <= i32::MAX.into();
    let length = parse_decimal(text).or_else(|| text.parse().ok());
    length.filter(fits).ok_or_else(|| format!("`{text}` is no length of a tick"))
}

/// Why a test has not passed.
fn finding(test: &str, execution: &Execution, system: &str, table: &Labels) -> Finding {
    let Some(&last) = execution.failure.last() else {
        let strays = "the system always takes another way that is allowed";
        let why = if execution.has_gap { "a run of it is cut" } else { strays };
        let message = format!("{test} is inconclusive: {why}");
        return Finding::new(codes::TEST_INCONCLUSIVE.name, Severity::Bound, message);
    };
    let what = match table.kind(last) {
        _ if last == Label::QUIESCENCE => "stays silent where it must send an output".to_owned(),
        Kind::Output => format!("sends {}, which is not allowed there", table.text(last)),
        _ => format!("allows {}", table.text(last)),
    };
    Finding::new(codes::TEST_FAILED.name, Severity::Error, format!("{test} fails: {system} {what}"))
        .with_trace(Trace::of_failure(test, system, labels::texts(table, &execution.failure)))
}
