//! Every report states the values of the EXTERNAL synonyms.

use serde_json::json;

use crate::support::{Folder, system};

const STATED: &str = "Wrap = 2 + 3, size = 77";

/// `size` comes from the settings, and the command line replaces their `wrap`.
fn folder() -> Folder {
    let synonyms = "SYNONYM size Integer = EXTERNAL; SYNONYM wrap Integer = EXTERNAL;";
    let text = system(synonyms, "DCL n Integer; START; TASK n := size / wrap; STOP;");
    Folder::with(&[("s.pr", &text), ("sdlv.toml", "[define]\nsize = 77\nwrap = 1\n")])
}

fn run(folder: &Folder, arguments: &str) -> String {
    folder.run(&format!("{arguments} --define 'Wrap=2 + 3'")).output()
}

#[test]
fn each_command_states_them() {
    let folder = folder();
    let commands = [
        "check s.pr",
        "check s.pr --max-states 1",
        "lint s.pr",
        "lts s.pr",
        "lts s.pr --query",
        "conform s.pr s.pr",
        "testgen s.pr -o suite.json",
        "test suite.json s.pr",
        "simulate s.pr",
        "simulate s.pr --quiet",
        "translate s.pr --to promela",
        "translate s.pr --to if",
        "translate s.pr --to dot",
        "batch .",
        "batch . --lint-only",
    ];
    for command in commands {
        let said = run(&folder, command);
        assert!(said.contains(STATED), "{command}: {said}");
    }
}

#[test]
fn each_format_states_them() {
    let (folder, wanted) = (folder(), json!({ "size": "77", "Wrap": "2 + 3" }));
    let places = [
        ("check s.pr --format json --report one.html", "/defines"),
        ("lint s.pr --format json", "/defines"),
        ("conform s.pr s.pr --format json", "/defines"),
        ("translate s.pr --to json", "/defines"),
        ("check s.pr --format sarif", "/runs/0/properties/systems/0/defines"),
        ("batch . --format json --junit all.xml --report all.html", "/systems/0/report/defines"),
    ];
    for (command, place) in places {
        let report: serde_json::Value = serde_json::from_str(&run(&folder, command)).unwrap();
        assert_eq!(report.pointer(place), Some(&wanted), "{command}");
    }
    assert!(folder.read("one.html").contains(STATED) && folder.read("all.html").contains(STATED));
    assert!(folder.read("all.xml").contains(r#"<property name="define.size" value="77"/>"#));
}

#[test]
fn a_failure_and_a_refusal_state_them() {
    let folder = folder();
    for (wrap, verdict) in [("0", "FAIL"), ("True", "INVALID")] {
        let said = folder.run(&format!("check s.pr --define wrap={wrap}")).stdout;
        assert!(said.contains(verdict) && said.contains(&format!("size = 77, wrap = {wrap}")), "{said}");
    }
}
