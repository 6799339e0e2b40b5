//! `translate --to promela` and `check --engine spin`. `CC` names the C compiler; gcc if it is not set.

mod engine;
mod file;
mod limits;
mod text;

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Finish, Folder, each, items};

/// What both engines must agree on: the verdict, the kinds of error and bound, and each property's verdict.
fn outcome(report: &Value) -> (String, BTreeSet<String>, Vec<String>) {
    let findings = items(&report["findings"]).iter().filter(|it| it["severity"] != "warning");
    let properties = report.get("properties").map(|it| each(it, "verdict")).unwrap_or_default();
    (
        report["verdict"].as_str().unwrap().to_owned(),
        findings.map(|it| it["kind"].as_str().unwrap().to_owned()).collect(),
        properties.into_iter().map(str::to_owned).collect(),
    )
}

/// Spin's report on `s.pr`, once the checker has agreed with it.
fn agreed(folder: &Folder, flags: &str) -> Value {
    let [own, spin] = ["sdlv", "spin"]
        .map(|engine| folder.json(&format!("check s.pr --engine {engine} --max-time 100 {flags}")));
    assert_eq!(outcome(&own), outcome(&spin), "{flags}\n{spin}");
    spin
}

fn with_spec(spec: &str) -> Folder {
    Folder::with(&[("s.pr", spec)])
}

/// Runs a line of the shell in `folder`.
fn shell(folder: &Folder, line: &str) -> String {
    let run = folder.command("sh").args(["-c", line]).finish();
    assert_eq!(run.status, Some(0), "{line}: {run:?}");
    run.stdout
}

/// What pan says when it is run as the header of `model.pml` tells, with `defines` for Spin.
fn verified(folder: &Folder, defines: &str) -> String {
    let model = folder.read("model.pml");
    let line = model.lines().find_map(|it| it.strip_prefix(" *   verify    spin ")).unwrap();
    shell(folder, &format!("spin {defines} {}", line.replace("gcc -O1", "${CC:-gcc}")))
}
