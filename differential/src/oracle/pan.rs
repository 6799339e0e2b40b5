//! Runs Spin's verifier so that one search tells every finding and every output.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use promela_back::pan::{Outcome, Shortage, Violation};

use super::Disagreement;

const COMPILE: &[&str] = &["-w", "-O0", "-DVECTORSZ=8192", "-DMEMLIM=400", "-o", "pan", "pan.c"];

/// `-n` leaves out the list of unreached code.
const SEARCH: &[&str] = &["-n", "-w16", "-m100000"];

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Task {
    /// Every failed assertion and invalid end state.
    States,
    /// Those, and every label.
    Outputs,
    /// Every failed assertion, and acceptance cycles.
    Runs,
}

impl Task {
    /// The further options of Spin, the compiler and pan. `-c0` goes on after an error.
    /// With `PRINTF` pan prints what a simulation would, and `-o2` keeps the variables that are only printed.
    fn options(self) -> [&'static [&'static str]; 3] {
        match self {
            Self::States => [&[], &["-DSAFETY"], &["-c0"]],
            Self::Outputs => [&["-o2"], &["-DSAFETY", "-DPRINTF"], &["-c0"]],
            Self::Runs => [&[], &["-DNOFAIR"], &["-a", "-c0"]],
        }
    }
}

/// All that the verifier met.
pub(super) struct Survey {
    pub violations: Vec<Violation>,
    pub outputs: BTreeSet<String>,
    pub shortage: Option<Shortage>,
}

pub(super) fn survey(compiler: &str, promela: &str, task: Task) -> Result<Survey, Disagreement> {
    let fault = |error: std::io::Error| Disagreement::new("no scratch folder", error.to_string());
    let folder = tempfile::tempdir().map_err(fault)?;
    let folder = folder.path();
    std::fs::write(folder.join("model.pml"), promela).map_err(fault)?;
    let [generate, compile, search] = task.options();
    run(folder, "spin", &[generate, &["-a", "model.pml"]].concat())?;
    run(folder, compiler, &[compile, COMPILE].concat())?;
    let output = run(folder, folder.join("pan"), &[search, SEARCH].concat())?;
    let complaints: BTreeSet<&str> = output.lines().filter_map(complaint).collect();
    let violation = |words: &&str| Outcome::read(&format!("pan:1: {words}")).violation;
    Ok(Survey {
        violations: complaints.iter().filter_map(violation).collect(),
        outputs: outputs(&output),
        shortage: Outcome::read(&output).shortage,
    })
}

/// The words of a line such as `pan:7: invalid end state (at depth 12)`.
fn complaint(line: &str) -> Option<&str> {
    let (number, words) = line.split_once("pan:")?.1.split_once(": ")?;
    number.parse::<u64>().ok().and(words.split(" (at depth").next())
}

fn outputs(text: &str) -> BTreeSet<String> {
    let labels = text.lines().filter_map(|line| line.trim_start().strip_prefix("MSC: "));
    labels.filter(|label| label.starts_with('!')).map(str::to_owned).collect()
}

/// What a program prints, unless it fails.
fn run(folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> Result<String, Disagreement> {
    let program = program.as_ref();
    let name = program.file_name().unwrap_or_default().display();
    let output = Command::new(program).args(arguments).current_dir(folder).output();
    let output =
        output.map_err(|error| Disagreement::new(format!("{name} does not start"), error.to_string()))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() && !text.contains(", Error: ") {
        return Ok(text);
    }
    let last: Vec<&str> = text.lines().rev().take(8).collect();
    Err(Disagreement::new(format!("Spin: {name} fails"), last.join("\n")))
}
