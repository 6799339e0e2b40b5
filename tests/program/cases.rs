//! Every `.pr` file under `tests/cases`, whose first comment says what must happen. Its keys:
//!
//! - `trace:` one complete observable run; together they are all the runs there are.
//! - `verdict:` what `sdlv check` concludes; `pass` if it is not given.
//! - `finding:` a kind that must be among the findings.
//! - `flags:` further options.
//!
//! A line marked `/* here */` is the line of that finding, or of an error. The results are model-labelled.
//! With `CASE=text` in the environment, only the files whose path has that text are run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Folder, PROGRAM, Run, items, judge_all, repository};
use crate::traces::{self, Trace};

/// A specification and its expected results.
pub struct Case {
    pub path: PathBuf,
    pub traces: BTreeSet<Trace>,
    pub verdict: String,
    pub findings: Vec<String>,
    pub flags: Vec<String>,
    pub marked: BTreeSet<u64>,
}

impl Case {
    /// All cases.
    pub fn all() -> Vec<Self> {
        let filter = std::env::var("CASE").unwrap_or_default();
        let paths = files_below(&repository("tests/cases")).into_iter();
        paths.filter(|path| path.to_string_lossy().contains(&filter)).map(Self::read).collect()
    }

    fn read(path: PathBuf) -> Self {
        let text = std::fs::read_to_string(&path).unwrap();
        let header = text.split("*/").next().unwrap();
        let values =
            |key| header.lines().filter_map(move |it| it.trim_start().strip_prefix(key)).map(str::trim);
        Self {
            path,
            traces: values("trace:")
                .map(|it| it.split_whitespace().fold(Trace::new(), traces::extended))
                .collect(),
            verdict: values("verdict:").next().unwrap_or("pass").to_owned(),
            findings: values("finding:").map(str::to_owned).collect(),
            flags: values("flags:").flat_map(|it| shlex::split(it).unwrap()).collect(),
            marked: text
                .lines()
                .zip(1..)
                .filter(|(line, _)| line.contains("/* here */"))
                .map(|it| it.1)
                .collect(),
        }
    }

    /// Runs a command on it, with its flags.
    pub fn run(&self, command: &str, more: &[&str]) -> Run {
        let folder = Folder::with(&[]);
        folder
            .command(PROGRAM)
            .arg(command)
            .arg(&self.path)
            .args(more)
            .args(&self.flags)
            .output()
            .unwrap()
            .into()
    }

    /// Says which case a complaint is about.
    pub fn blame(&self, why: String) -> String {
        format!("{}: {why}", self.path.strip_prefix(repository("")).unwrap().display())
    }

    fn judge(&self) -> Result<(), String> {
        let allow: &[&str] = if self.traces.is_empty() { &[] } else { &["--allow", "deadlock"] };
        let report = self.run("check", &[&["--format", "json", "--max-time", "60"], allow].concat()).json();
        if report["verdict"] != self.verdict {
            let first = [&report["findings"][0]["message"], &report["diagnostics"][0]["message"]];
            return Err(format!("{}, not {}: {first:?}", report["verdict"], self.verdict));
        }
        for kind in &self.findings {
            let lines = lines(&report["findings"], "kind", kind);
            if lines.is_empty() || !self.marked.is_subset(&lines) {
                return Err(format!("{kind} is found on the lines {lines:?}, not {:?}", self.marked));
            }
        }
        let refused = lines(&report["diagnostics"], "severity", "error");
        if self.verdict == "invalid" && refused != self.marked {
            return Err(format!("errors on the lines {refused:?}, not {:?}", self.marked));
        }
        if self.traces.is_empty() {
            return Ok(());
        }
        match self.run("lts", &[]) {
            Run { status: Some(0), stdout, .. } => traces::compare(&self.traces, &traces::of_aut(&stdout)?),
            Run { status, stderr, .. } => Err(format!("lts ended with {status:?}: {stderr}")),
        }
    }
}

fn lines(list: &Value, key: &str, value: &str) -> BTreeSet<u64> {
    items(list)
        .iter()
        .filter(|it| it[key] == value)
        .map(|it| it["line"].as_u64().unwrap_or_default())
        .collect()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|it| it == "pr")).collect()
}

#[test]
fn every_case_does_what_it_says() {
    judge_all(&Case::all(), |case| case.judge().map_err(|why| case.blame(why)));
}
