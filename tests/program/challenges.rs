//! The assumptions that `check` challenges before a pass.

use serde_json::Value;

use crate::cluster::{Cluster, results};
use crate::support::{Folder, LAMP, each, items, kinds, repository_text, verdict};

/// A case that fails only under a challenge, its finding, that challenge, and the option that rules its run out.
const FAULTS: [(&str, &str, &str, &str); 12] = [
    ("overtaken-output", "division-by-zero", "interleave", "--interleave=false"),
    ("child-speaks-first", "invariant", "interleave", "--interleave=false"),
    ("two-views", "invariant", "interleave", "--interleave=false"),
    ("timer-due-at-once", "division-by-zero", "interleave", "--interleave=false"),
    ("input-is-viewed", "division-by-zero", "interleave", "--interleave=false"),
    ("result-is-viewed", "division-by-zero", "interleave", "--interleave=false"),
    ("halt-after-continuous-signal", "invariant", "interleave", "--interleave=false"),
    ("halt-after-plain-input", "invariant", "interleave", "--interleave=false"),
    ("late-answer", "invariant", "late", "--late 0"),
    ("third-of-a-burst", "range", "environment", "--env-burst 2"),
    ("early-request", "division-by-zero", "environment", "--env bursts"),
    ("like-still-waits", "invariant", "environment", "--env bursts"),
];

fn text_of(case: &str) -> String {
    repository_text(&format!("tests/cases/assumptions/{case}.pr"))
}

fn folder_with(case: &str) -> Folder {
    Folder::with_spec(&text_of(case))
}

fn outcomes(report: &Value) -> String {
    each(&report["challenges"], "outcome").join(" ")
}

fn expect_faults(engine: &str) {
    for (case, kind, challenge, option) in FAULTS {
        let folder = folder_with(case);
        let report = folder.json(&format!("check s.pr --engine {engine} --save-trace run.json"));
        let finding = &report["findings"][0];
        assert_eq!(verdict(&report), "fail", "{case}");
        assert_eq!([&finding["kind"], &finding["challenge"]], [kind, challenge], "{case}");
        let advises = |option| finding["help"].as_str().unwrap().contains(&format!("say so with `{option}`"));
        // Spin's run is not the shortest, and may have an impolite signal that it does not need.
        let is_detour = engine == "spin" && challenge == "environment" && advises("--env bursts");
        assert!(advises(option) || is_detour, "{case}: {finding}");
        let replayed = folder.run("simulate s.pr --replay run.json");
        assert!(replayed.stdout.contains(&format!("with {kind} as saved")), "{case}: {replayed:?}");
        assert_eq!(folder.verdict(&format!("check s.pr --engine {engine} {option}")), "pass", "{case}");
    }
}

#[test]
fn an_error_under_a_challenge_names_its_assumption_and_replays() {
    expect_faults("sdlv");
}

#[test]
#[ignore = "needs Spin and gcc"]
fn spin_makes_the_challenges_too() {
    expect_faults("spin");
}

#[test]
fn the_report_tells_the_run_and_the_assumption() {
    let folder = folder_with("late-answer");
    let report = folder.run("check s.pr --report page.html").stdout;
    let figures = report.rfind(", depth").unwrap();
    insta::assert_snapshot!(format!("{}\n{}", text_of("late-answer"), &report[..figures]));
    assert!(folder.read("page.html").contains("a signal is late (--late 1): an error within"));
}

#[test]
fn what_the_user_has_set_is_not_challenged() {
    let folder = folder_with("late-answer");
    for (settings, wanted) in [
        ("late = 0", "needless stated complete"),
        ("nodelay = true\nenv = 'bursts'", "needless stated stated"),
        ("late = 0\ninterleave = false\nenv-burst = 2\nenv-impolite = 0", "stated stated stated"),
        ("nodelay = false", "needless failed skipped"),
    ] {
        folder.write("sdlv.toml", settings);
        assert_eq!(outcomes(&folder.json("check s.pr")), wanted, "{settings}");
    }
}

#[test]
fn a_stated_burst_leaves_the_other_manners_to_be_challenged() {
    let report = folder_with("early-request").json("check s.pr --env-burst 2");
    assert_eq!([&report["verdict"], &report["challenges"][2]["options"]], ["fail", "--env-impolite 1"]);
}

#[test]
fn the_counts_are_those_of_the_main_search() {
    let folder = folder_with("invariant-waits-for-a-pause");
    let [challenged, stated] =
        ["", "--interleave=false --env bursts"].map(|it| folder.json(&format!("check s.pr {it}")));
    assert_eq!(outcomes(&challenged), "complete needless complete");
    assert_eq!(challenged["states"], stated["states"]);
    assert!(challenged["challenges"][0]["states"].as_u64() > stated["states"].as_u64());
}

#[test]
fn only_the_bounds_of_the_exhaustive_challenge_count() {
    let impolite = Folder::with_spec(LAMP).json("check s.pr --queue 2 --deny queue-bound");
    assert_eq!([verdict(&impolite), &outcomes(&impolite)], ["pass", "needless needless partial"]);
    // The second job fits only if the first has not been sent on yet.
    let spec = "SYSTEM s; SIGNAL go, job; BLOCK b;
        SIGNALROUTE r FROM boss TO helper WITH go; SIGNALROUTE w FROM boss TO worker WITH job;
        SIGNALROUTE v FROM helper TO worker WITH job;
        PROCESS boss (1, 1); START; OUTPUT go; CREATE worker; STOP; ENDPROCESS;
        PROCESS helper (1, 1); DCL n Integer := 0; START; NEXTSTATE on; STATE on; INPUT go; CREATE worker;
          DECISION OFFSPRING = Null; (True): STOP; (False): OUTPUT job TO OFFSPRING; OUTPUT job TO OFFSPRING; STOP; ENDDECISION;
        ENDPROCESS;
        PROCESS worker (0, 1); START; NEXTSTATE on; STATE on; INPUT job; NEXTSTATE -; ENDPROCESS;
        ENDBLOCK; ENDSYSTEM;";
    let folder = Folder::with_spec(spec);
    let check = |more| folder.json(&format!("check s.pr --queue 1 --allow deadlock {more}"));
    let report = check("");
    assert_eq!([verdict(&report), kinds(&report)[0]], ["inconclusive", "queue-bound"], "{report}");
    assert_eq!(check("--interleave=false")["verdict"], "pass");
}

#[test]
fn an_invariant_is_challenged_beside_another_error_and_as_a_formula() {
    let folder = folder_with("two-signals-are-late");
    for (property, kind) in [
        ("--invariant 'not asker@overdue'", "invariant"),
        ("--ltl '[] not asker@overdue'", "ltl"),
        ("--ltl '(not asker@overdue) W false'", "ltl"),
        ("--ltl '([] not asker@overdue) && <> true'", "ltl"),
    ] {
        let report = folder.json(&format!("check s.pr {property} --reachable 'asker.missed > 5'"));
        assert_eq!(each(&report["properties"], "verdict"), ["fail", "fail"], "{report}");
        assert!(items(&report["findings"]).iter().any(|it| it["kind"] == kind && it["challenge"] == "late"));
        folder.json(&format!("check s.pr {property} --save-trace run.json"));
        let replayed = folder.run("simulate s.pr --replay run.json");
        assert!(replayed.stdout.contains(&format!("with {kind} as saved")), "{replayed:?}");
    }
}

#[test]
fn the_report_says_that_other_formulas_are_not_challenged() {
    let says = |formula| {
        let run = folder_with("late-answer").run(&format!("check s.pr --ltl '{formula}'"));
        run.stdout.contains("formulas that are no invariants")
    };
    assert_eq!((says("<> true"), says("[] true")), (true, false));
}

#[test]
fn other_commands_keep_the_default_model() {
    let folder = folder_with("two-signals-are-late");
    let graph = |options| folder.run(&format!("lts s.pr {options}")).stdout;
    assert_eq!(graph(""), graph("--late 0 --interleave=false --env bursts"));
    assert_ne!(graph(""), graph("--late 1"));
}

#[test]
fn in_a_large_system_the_interleaved_search_replaces_the_atomic_one() {
    // These counters take the system past 100,000 states.
    let counter = "PROCESS Counter (1, 1); DCL n Integer := 0; START; NEXTSTATE on;
           STATE on; INPUT NONE; TASK n := (n + 1) MOD 2500; CALL assert(n < 2500); NEXTSTATE -;
         ENDPROCESS; ENDBLOCK;";
    let faulty = text_of("overtaken-output").replace("  ENDBLOCK;", counter);
    let cured = faulty.replace("OUTPUT order; OUTPUT config(4);", "OUTPUT config(4); OUTPUT order;");
    let command = "check s.pr --env bursts --no-reduce --find-stuck=false";
    let check = |spec: &str, more: &str| Folder::with_spec(spec).json(&format!("{command} {more}"));
    let report = check(&cured, "");
    assert_eq!([verdict(&report), &outcomes(&report)], ["pass", "complete needless stated"]);
    assert_eq!(report["states"], report["challenges"][0]["states"]);
    assert!(report["states"].as_u64() > check(&cured, "--interleave=false")["states"].as_u64());
    assert_eq!(check(&faulty, "")["findings"][0]["challenge"], "interleave");
}

#[test]
fn the_exhaustive_challenge_is_shared_and_kept() {
    let spec = text_of("overtaken-output");
    let whole = Folder::with_spec(&spec).json("check s.pr");
    assert_eq!(results(&Cluster::new(2, &spec).check("s.pr")), results(&whole));

    let folder = folder_with("invariant-waits-for-a-pause");
    let whole = folder.json("check s.pr");
    let cut = folder.json(&format!("check s.pr --checkpoint kept --max-states {}", whole["states"]));
    assert_eq!([verdict(&cut), &outcomes(&cut)], ["inconclusive", "undecided needless skipped"]);
    let resumed = folder.json("check s.pr --resume kept");
    assert_eq!((results(&resumed), &resumed["challenges"]), (results(&whole), &whole["challenges"]));
}
