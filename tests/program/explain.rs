//! `sdlv explain`, and the manual's page of codes.

use serde_json::Value;

use crate::support::{Finish, Folder, LAMP, PROGRAM, each, items, judge_all, repository};

fn codes() -> Value {
    serde_json::from_str::<Value>(&Folder::with(&[]).run("explain --format json").stdout).unwrap()["codes"]
        .take()
}

/// An example is a command, settings, or SDL, which may start with its command in a note.
fn provoke(example: &str) -> String {
    let folder = Folder::with(&[("spec.pr", LAMP)]);
    let mut example = example;
    for name in ["code.c", "watch.pr", "stop.scl", "run.msc", "a.aut", "a.mcl", "a.msc", "a.json"] {
        let (own, other) = example.split_once(&format!("/* {name} */")).unwrap_or((example, ""));
        folder.write(name, other);
        example = own;
    }
    let noted = example.strip_prefix("/* sdlv ").and_then(|rest| rest.split_once(" */")).map(|it| it.0);
    let command = match example.strip_prefix("sdlv ") {
        Some(command) => command.to_owned(),
        None => {
            folder.write(if example.starts_with("# sdlv.toml") { "sdlv.toml" } else { "spec.pr" }, example);
            format!("{} spec.pr", noted.unwrap_or("check"))
        }
    };
    let has_json =
        (command.starts_with("check") || command.starts_with("lint") || command.starts_with("msc"))
            && !command.contains("--format");
    let mut program = folder.command(PROGRAM);
    program.args(shlex::split(&command).unwrap()).args(["--format=json"].iter().filter(|_| has_json));
    if command.contains("--engine spin") {
        program.env("PATH", "");
    }
    let run = program.finish();
    run.stdout + &run.stderr
}

#[test]
fn each_example_provokes_its_code() {
    let codes = codes();
    let examples: Vec<_> = items(&codes).iter().filter(|it| it["example"] != "").collect();
    judge_all(&examples, |entry| {
        let (code, said) = (entry["code"].as_str().unwrap(), provoke(entry["example"].as_str().unwrap()));
        let is_provoked = match serde_json::from_str::<Value>(&said) {
            Ok(log) if log["runs"].is_array() => each(&log["runs"][0]["results"], "ruleId").contains(&code),
            Ok(report) if entry["is_finding"] == true => each(&report["findings"], "kind").contains(&code),
            Ok(report) => each(&report["diagnostics"], "code").contains(&code),
            Err(_) => said.lines().any(|line| line.trim() == code),
        };
        let messages: Vec<_> = said.lines().filter(|line| line.contains("\"message\"")).collect();
        if is_provoked { Ok(()) } else { Err(format!("{code}: {}", messages.join(""))) }
    });
}

#[test]
fn no_two_codes_share_a_name() {
    let codes = codes();
    let mut names = each(&codes, "code");
    names.sort_unstable();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn the_page_of_codes_is_current() {
    let page = std::fs::read_to_string(repository("docs/codes.md")).unwrap();
    let is_current = page == Folder::with(&[]).run("explain --format markdown").stdout;
    assert!(is_current, "run: cargo run -- explain --format markdown > docs/codes.md");
}

#[test]
fn a_code_is_explained_and_a_slip_corrected() {
    crate::reports::snapshot("explain", &[], "explain Range");
    crate::reports::snapshot("explain-slip", &[], "explain dead-lock");
}
