//! `sdlv batch`, and with it the example corpus.

use serde_json::Value;

use crate::support::{
    Finish, Folder, LAMP, PROGRAM, assert_contains, deadlocking, each, endless, items, repository, system,
};

const BLOCK: &str = "BLOCK b; PROCESS p (1, 1); START; STOP; ENDPROCESS; ENDBLOCK;";
const MAIN: &str = "SYSTEM s; BLOCK b REFERENCED; ENDSYSTEM;";

/// Each system as `name verdict: files`.
fn rows(summary: &Value) -> Vec<String> {
    let row = |it: &Value| {
        let files: Vec<_> = items(&it["files"]).iter().map(Value::to_string).collect();
        format!("{} {}: {}", it["name"], it["verdict"], files.join(" ")).replace('"', "")
    };
    items(&summary["systems"]).iter().map(row).collect()
}

#[test]
fn the_corpus_is_as_expected() {
    let mut command = std::process::Command::new(PROGRAM);
    command.arg("batch").arg(repository("corpus")).args(["--format", "json", "--max-time", "5m"]);
    let summary = command.finish().json();
    assert_eq!(each(&summary["systems"], "expected"), each(&summary["systems"], "verdict"));
    assert_eq!(summary["verdict"], "pass");
    for name in ["alternating-bit", "daemon-game", "inres", "mutual-exclusion"] {
        let row = items(&summary["systems"]).iter().find(|it| it["name"] == name).unwrap();
        assert_eq!(row["report"]["diagnostics"], Value::Array(Vec::new()), "{name}");
    }
}

#[test]
fn every_file_ends_up_in_a_system() {
    let with_macro = "SYSTEM s; BLOCK b; PROCESS p (1, 1); MACRO idle; ENDPROCESS; ENDBLOCK; ENDSYSTEM;";
    let folder = Folder::with(&[
        ("lib/common.pr", "PACKAGE common; SIGNAL go; ENDPACKAGE;"),
        ("lib/unused.pr", "PACKAGE unused; SIGNAL go; ENDPACKAGE;"),
        ("macros/main.pr", with_macro),
        ("macros/text.pr", "MACRODEFINITION idle; START; STOP; ENDMACRO;"),
        ("many/block.sdl", BLOCK),
        ("many/dead.pr", &deadlocking()),
        ("many/junk.pr", "what is this"),
        ("many/lamp.pr", LAMP),
        ("many/main.pr", &format!("USE common; {MAIN}")),
        ("nested/blocks/b.pr", BLOCK),
        ("nested/main.pr", MAIN),
        ("orphan/main.pr", MAIN),
        ("qualified/one.pr", "SYSTEM one; BLOCK b REFERENCED; ENDSYSTEM;"),
        ("qualified/one_b.pr", &BLOCK.replace("BLOCK b", "BLOCK <<SYSTEM one>> b")),
        ("qualified/two.pr", "SYSTEM two; BLOCK b REFERENCED; ENDSYSTEM;"),
        ("qualified/two_b.pr", &BLOCK.replace("BLOCK b", "BLOCK <<SYSTEM two>> b")),
        ("set/b.pr", BLOCK),
        ("set/main.pr", MAIN),
        ("set/sdlv.toml", ""),
        ("some/dead.pr", &deadlocking()),
        ("some/lamp.pr", LAMP),
        ("some/sdlv.toml", "files = 'lamp.pr'"),
        ("wrong/lamp.pr", LAMP),
        ("wrong/sdlv.toml", "qeue = 1"),
    ]);
    let expected = [
        "lib/unused.pr invalid: lib/unused.pr",
        "macros/main.pr pass: macros/main.pr macros/text.pr",
        "many/dead.pr fail: many/dead.pr",
        "many/junk.pr invalid: many/junk.pr",
        "many/lamp.pr pass: many/lamp.pr",
        "many/main.pr pass: lib/common.pr many/block.sdl many/main.pr",
        "nested/main.pr pass: nested/blocks/b.pr nested/main.pr",
        "orphan/main.pr invalid: orphan/main.pr",
        "qualified/one.pr pass: qualified/one.pr qualified/one_b.pr",
        "qualified/two.pr pass: qualified/two.pr qualified/two_b.pr",
        "set pass: set/b.pr set/main.pr",
        "some pass: some/lamp.pr",
        "some/dead.pr fail: some/dead.pr",
        "wrong invalid: wrong/lamp.pr",
    ];
    assert_eq!(rows(&folder.json("batch .")), expected);
}

#[test]
fn the_expected_verdict_is_a_gate() {
    let verdict = |expect: &str| {
        let settings = format!("[expect]\n{expect}");
        Folder::with(&[("a/s.pr", &deadlocking()), ("a/sdlv.toml", &settings)]).verdict("batch .")
    };
    let expectations = ["", "verdict = 'pass'", "verdict = 'fail'", "verdict = 'fail'\nfindings = 'range'"];
    assert_eq!(expectations.map(verdict), ["fail", "fail", "pass", "fail"]);
    let mended = Folder::with(&[("s.pr", LAMP), ("sdlv.toml", "expect.verdict = 'fail'")]).run("batch .");
    assert!(mended.status == Some(1) && mended.stdout.contains("(expected fail)"), "{mended:?}");
}

#[test]
fn options_and_limits_reach_each_system() {
    let folder = Folder::with(&[
        ("a/s.pr", &endless()),
        ("b/s.pr", &endless()),
        ("b/sdlv.toml", "max-states = 10"),
        ("c/s.pr", &deadlocking()),
    ]);
    let summary = folder.json("batch . --max-time 1 --allow deadlock -j 3");
    let stopped: Vec<_> =
        items(&summary["systems"]).iter().map(|it| it["report"]["stopped"].as_str()).collect();
    assert_eq!(stopped, [Some("time"), Some("states"), None]);
    assert_eq!([&summary["verdict"], &summary["systems"][2]["verdict"]], ["inconclusive", "pass"]);
}

#[test]
fn reports_are_written_beside_the_table() {
    let folder = Folder::with(&[("in/a<&>.pr", &deadlocking()), ("in/bad.pr", "?"), ("in/lamp.pr", LAMP)]);
    let run = folder.run("batch in --json out.json --junit out.xml --sarif out.sarif");
    let row = run.stdout.lines().nth(1).unwrap();
    assert!(row.starts_with("a<&>.pr  fail") && row.contains("deadlock at a<&>.pr:6"), "{row}");
    assert!(run.status == Some(1) && run.stdout.ends_with("1 pass, 1 fail, 1 invalid\n"), "{run:?}");
    assert_eq!(rows(&serde_json::from_str(&folder.read("out.json")).unwrap()).len(), 3);
    let parts = [r#"tests="3" failures="1" errors="1""#, "a&lt;&amp;&gt;.pr", "1  p: START -&gt; waiting"];
    assert_contains(&folder.read("out.xml"), &parts);
    let log: Value = serde_json::from_str(&folder.read("out.sarif")).unwrap();
    assert!(each(&log["runs"][0]["results"], "ruleId").contains(&"deadlock"));
}

#[test]
fn a_corpus_is_linted_or_translated_without_a_search() {
    let folder = Folder::with(&[
        ("in/a.pr", &endless()),
        ("in/a.sdl", LAMP),
        ("in/deep/b/s.pr", &deadlocking()),
        ("in/deep/b/sdlv.toml", "expect.verdict = 'fail'"),
    ]);
    assert_eq!(folder.verdict("batch in --lint-only"), "pass");
    assert_eq!(folder.verdict("batch in --translate-to out --to if"), "pass");
    let translations =
        [("out/a.if", "in/a.pr"), ("out/a.sdl.if", "in/a.sdl"), ("out/deep/b.if", "in/deep/b")];
    for (output, spec) in translations {
        assert_eq!(folder.read(output), folder.run(&format!("translate {spec} --to if")).stdout);
    }
}

#[test]
fn a_folder_without_systems_is_refused() {
    let folder = Folder::with(&[("empty/notes.txt", "")]);
    for place in ["empty", "missing"] {
        assert_eq!(folder.verdict(&format!("batch {place}")), "invalid");
    }
}

#[test]
fn a_body_in_a_side_file_belongs_to_its_system() {
    let definitions = "NEWTYPE Sums OPERATORS twice: Integer -> Integer; ENDNEWTYPE;
        PROCEDURE clear FPAR IN/OUT Integer EXTERNAL;";
    let body = "DCL n Integer := 1;\nSTART; CALL clear(n); CALL assert(twice(n + 1) = 2); STOP;";
    let spec = system(definitions, body);
    let twice = "OPERATOR twice; FPAR n Integer; RETURNS Integer; START; RETURN 2 * n; ENDOPERATOR;";
    let clear = "PROCEDURE clear; FPAR IN/OUT n Integer; START; TASK n := 0; RETURN; ENDPROCEDURE;";
    let folder = Folder::with(&[("s.pr", &spec), ("stubs/twice.pr", twice), ("stubs/clear.pr", clear)]);
    assert_eq!(each(&folder.json("batch .")["systems"], "verdict"), ["pass"]);
}
