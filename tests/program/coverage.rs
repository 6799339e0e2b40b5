//! Nothing counts as reached that lies behind an error, a bound, or a call that does not return.

use crate::support::{Folder, items, judge_all, system};

const PROCEDURES: &str = "DCL n Integer := 0, zero Integer := 0;
PROCEDURE waits; START; NEXTSTATE w; STATE w; INPUT NONE; NEXTSTATE w; ENDPROCEDURE;
PROCEDURE stops; START; STOP; ENDPROCEDURE;
PROCEDURE divides; FPAR d Integer; START; TASK n := 1 / d; RETURN; ENDPROCEDURE;";

/// A line that says `/* green */` or `/* red */` has that colour.
fn colours(text: &str, options: &str) -> Result<(), String> {
    let folder = Folder::with(&[("a.pr", text)]);
    let run = folder.run(&format!("check a.pr --all --report a.html {options}"));
    let page = folder.read("a.html");
    for (number, line) in (1..).zip(text.lines()) {
        for (mark, class) in [("/* green */", "reached"), ("/* red */", "unreached")] {
            if line.contains(mark) && !page.contains(&format!("id=\"f0l{number}\" class=\"{class}\"")) {
                return Err(format!("{line}\n{text}\n{run:?}"));
            }
        }
    }
    Ok(())
}

#[test]
fn a_line_is_green_only_if_a_run_gets_there() {
    let bodies = [
        "CALL waits; /* green */\nTASK n := 1; /* red */\nSTOP;",
        "CALL stops; /* green */\nTASK n := 1; /* red */\nSTOP;",
        "TASK n := 1 / zero; /* green */\nTASK n := 1; /* red */\nSTOP;",
        "CALL divides(1);\nTASK n := 1; /* green */\nCALL divides(0);\nTASK n := 2; /* red */\nSTOP;",
        "CALL divides(ANY(Bit));\nTASK n := 1; /* green */\nSTOP;",
        "DECISION ANY;\n(): TASK n := 1 / zero;\nTASK n := 1; /* red */\n(): TASK n := 2;\nENDDECISION;\nSTOP; /* green */",
        "OUTPUT s TO SELF;\nOUTPUT s TO SELF; /* green */\nTASK n := 1; /* red */\nDECISION n;\n(1): TASK n := 2; /* red */\n\
         ELSE: ENDDECISION; NEXTSTATE w; STATE w; INPUT s; STOP;",
    ];
    let definitions = "SIGNAL s; SYNTYPE Bit = Integer CONSTANTS 0 : 1 ENDSYNTYPE;";
    judge_all(&bodies, |body| {
        colours(&system(definitions, &format!("{PROCEDURES}\nSTART;\n{body}")), "--queue 1")
    });
}

#[test]
fn a_pause_loses_no_line() {
    let body = "SIGNALSET s; DCL n Integer; START; OUTPUT s TO SELF;\nTASK n := 1; /* green */\nOUTPUT s TO SELF;\nSTOP; /* green */";
    colours(&system("SIGNAL s;", body), "--interleave").unwrap();
}

#[test]
fn a_remote_call_that_is_never_answered_does_not_return() {
    let text = "SYSTEM s; REMOTE PROCEDURE ask; BLOCK b;
        PROCESS client (1, 1); IMPORTED PROCEDURE ask; DCL n Integer; START;
          CALL ask;
          TASK n := 1; /* red */
          STOP;
        ENDPROCESS;
        PROCESS server (1, 1); EXPORTED PROCEDURE ask; START; RETURN; ENDPROCEDURE;
          START; NEXTSTATE deaf; STATE deaf; SAVE PROCEDURE ask;
        ENDPROCESS; ENDBLOCK; ENDSYSTEM;";
    colours(text, "").unwrap();
}

#[test]
fn actions_behind_a_call_that_never_returns_are_dead_code() {
    let dead = |body: &str| {
        let start =
            format!("START; CALL divides(1); DECISION ANY; (): CALL waits; (): {body} ENDDECISION; STOP;");
        let text = system("", &format!("{PROCEDURES}\n{start}"));
        let report = Folder::with(&[("a.pr", &text)]).json("check a.pr --find-stuck=false");
        let dead = items(&report["findings"]).iter().filter(|it| it["kind"] == "dead-code");
        dead.map(|it| format!("{}: {}", it["line"], it["message"].as_str().unwrap())).collect::<Vec<_>>()
    };
    assert_eq!(
        dead("CALL stops;\nTASK n := 1; DECISION n; (1): TASK n := 2; ELSE: ENDDECISION;"),
        ["10: no run of p reaches what follows the call of stops, which never returns"]
    );
    assert_eq!(dead("CALL stops;\nTASK n := 99;").len(), 1, "an assignment that nothing reads");
    assert_eq!(dead("CALL stops;"), [""; 0]);
}
