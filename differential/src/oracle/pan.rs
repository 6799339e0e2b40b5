//! Runs Spin's verifier so that one search tells every finding and every output.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use promela_back::pan::{Outcome, Shortage, Violation};

use super::Disagreement;
use super::spin::TOPIC;

/// With `PRINTF` the verifier prints the labels that a simulation would, for every step that it takes.
const COMPILE: &[&str] = &["-w", "-O0", "-DPRINTF", "-DVECTORSZ=8192", "-DMEMLIM=400", "-o", "pan", "pan.c"];

/// `-c0` goes on after an error, and `-n` leaves out the list of unreached code.
const SEARCH: &[&str] = &["-c0", "-n", "-w18", "-m200000"];

/// All that the verifier met.
pub(super) struct Survey {
    pub violations: Vec<Violation>,
    pub outputs: BTreeSet<String>,
    pub shortage: Option<Shortage>,
}

pub(super) fn survey(compiler: &str, promela: &str) -> Result<Survey, Disagreement> {
    let fault = |error: std::io::Error| Disagreement::new("no scratch folder", error.to_string());
    let folder = tempfile::tempdir().map_err(fault)?;
    let folder = folder.path();
    std::fs::write(folder.join("model.pml"), promela).map_err(fault)?;
    run(folder, "spin", &["-a", "model.pml"])?;
    run(folder, compiler, &[&["-DSAFETY"], COMPILE].concat())?;
    let output = run(folder, folder.join("pan"), SEARCH)?;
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
    Err(Disagreement::new(format!("{TOPIC}: {name} fails"), last.join("\n")))
}
