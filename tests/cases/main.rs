//! Each `.pr` file below this folder is a test, named by its path. With `--ignored`, Spin runs it too.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "tests may do I/O")]

mod header;
#[path = "../program/support.rs"]
#[expect(dead_code, reason = "it also serves the tests of the program")]
mod support;
#[path = "../program/traces.rs"]
mod traces;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use api::options::Engine;
use api::{Config, Project};
use common::{Severity, Verdict};
use if_ir::FindingKind;
use libtest_mimic::{Arguments, Failed, Trial};
use native::Machine;
use report::document::Document;

use crate::header::Header;
use crate::support::{DEADLINE, Finish, Folder, PROGRAM, Run, repository};
use crate::traces::Trace;

/// Enough for the rarest run of any case to come up.
const MOST_SIMULATIONS: usize = 400;

fn main() -> ExitCode {
    let root = repository("tests/cases");
    let mut trials = vec![Trial::test("an_unknown_key_is_an_error", an_unknown_key_is_an_error)];
    for path in files_below(&root) {
        let name = path.strip_prefix(&root).unwrap().with_extension("").display().to_string();
        let case = Header::read(&std::fs::read_to_string(&path).unwrap()).map(|header| Case { path, header });
        let same = case.clone();
        trials.push(Trial::test(&name, move || case?.test()));
        trials.push(Trial::test(format!("spin::{name}"), move || same?.test_spin()).with_ignored_flag(true));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn an_unknown_key_is_an_error() -> Result<(), Failed> {
    let error = |keys: &str| Header::read(&format!("/* Some prose: none.\n{keys}\n*/")).err();
    assert_eq!(error("verdict: fail"), None);
    assert_eq!(error("verdikt: fail").unwrap(), "unknown key `verdikt`");
    assert_eq!(error("verdict: fail\nfinding range").unwrap(), "`finding range` has no key");
    Ok(())
}

fn files_below(folder: &Path) -> BTreeSet<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { [path].into() });
    paths.filter(|path| path.extension().is_some_and(|it| it == "pr")).collect()
}

/// A specification and its expected results.
#[derive(Clone)]
struct Case {
    path: PathBuf,
    header: Header,
}

impl Case {
    fn test(&self) -> Result<(), Failed> {
        let Header { verdict, findings, marked, traces, .. } = &self.header;
        let report = self.check(Engine::Own)?;
        if report.verdict != verdict.unwrap_or(Verdict::Pass) {
            return Err(format!("the verdict is not {verdict:?}: {}", report::json(&report)).into());
        }
        for kind in findings {
            let found = report.findings.iter().filter(|it| it.kind == *kind);
            let lines = BTreeSet::from_iter(found.map(|it| it.at.line.unwrap_or_default()));
            if lines.is_empty() || !marked.is_subset(&lines) {
                return Err(format!("{kind} is found on the lines {lines:?}, not {marked:?}").into());
            }
        }
        let errors = report.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        let refused = BTreeSet::from_iter(errors.map(|it| it.at.line.unwrap_or_default()));
        if report.verdict == Verdict::Invalid && refused != *marked {
            return Err(format!("errors on the lines {refused:?}, not {marked:?}").into());
        }
        if report.verdict == Verdict::Fail {
            self.replay()?;
        }
        if traces.is_empty() {
            return Ok(());
        }
        compare(traces, &traces::of_aut(&self.run(&Folder::empty(), &["lts"]).success())?)
    }

    /// The saved trace of its first error must lead to that error again.
    fn replay(&self) -> Result<(), Failed> {
        let folder = Folder::empty();
        let checked = self.run(&folder, &["check", "--format", "json", "--save-trace", "run.json"]);
        let kind = serde_json::from_str::<Document>(&checked.stdout)?.findings[0].kind;
        let about_all_runs = [FindingKind::Unreachable, FindingKind::Vacuous, FindingKind::DeadCode];
        if about_all_runs.iter().any(|it| kind == *it) {
            return Ok(());
        }
        let run = folder.command(PROGRAM).args(["simulate", "--replay", "run.json"]).arg(&self.path).finish();
        assert!(run.status == Some(1) && run.stdout.ends_with(&format!("with {kind} as saved\n")), "{run:?}");
        Ok(())
    }

    /// Spin must give the checker's verdicts, and its simulations the case's traces.
    fn test_spin(&self) -> Result<(), Failed> {
        let outcome = |report: Document| {
            let findings = report.findings.iter().filter(|it| it.severity != Severity::Warning);
            let properties = Vec::from_iter(report.properties.iter().map(|it| it.verdict));
            (report.verdict, BTreeSet::from_iter(findings.map(|it| it.kind)), properties)
        };
        assert_eq!(outcome(self.check(Engine::Spin)?), outcome(self.check(Engine::Own)?));
        let expected = &self.header.traces;
        if expected.is_empty() {
            return Ok(());
        }
        let (folder, mut found) = (Folder::empty(), BTreeSet::new());
        self.run(&folder, &["translate", "--to", "promela", "-o", "model.pml"]);
        for seed in 1..=MOST_SIMULATIONS {
            let labels = folder.simulated(seed);
            found.insert(labels.iter().map(String::as_str).fold(Trace::new(), traces::extended));
            if seed > 1 && found.len() >= expected.len() {
                break;
            }
        }
        compare(expected, &found)
    }

    fn check(&self, engine: Engine) -> Result<Document, Failed> {
        let mut config = Config::of([&self.path]);
        config.set_flags(&self.header.flags)?;
        (config.search.engine, config.search.max_time) = (Some(engine), Some(DEADLINE));
        // A trace is a run that ends.
        if !self.header.traces.is_empty() {
            config.model.allow.push(FindingKind::Deadlock);
        }
        let report = Project::load(&Machine::QUIET, &config).and_then(|it| it.check(&Machine::QUIET));
        Ok(report.map_or_else(|refusal| Document::of_diagnostics(&refusal, &[]), |report| report.document()))
    }

    /// Runs a command of the program on it, with its flags.
    fn run(&self, folder: &Folder, arguments: &[&str]) -> Run {
        folder.command(PROGRAM).args(arguments).arg(&self.path).args(&self.header.flags).finish()
    }
}

/// Fails with a trace that only one of the two sets has.
fn compare(expected: &BTreeSet<Trace>, found: &BTreeSet<Trace>) -> Result<(), Failed> {
    match (found.difference(expected).next(), expected.difference(found).next()) {
        (Some(trace), _) => Err(format!("forbidden trace: {}", trace.join(" ")).into()),
        (_, Some(trace)) => Err(format!("missing trace: {}", trace.join(" ")).into()),
        _ => Ok(()),
    }
}
