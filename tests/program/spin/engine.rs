//! Spin's reports against the checker's.

use super::{agreed, outcome};
use crate::support::{
    Finish, Folder, LAMP, assert_outcome, deadlocking, endless, ensure, errors, items, judge_all, kinds,
    repository, system,
};

const GROW: &str =
    "DCL n Integer := 0; START; NEXTSTATE on; STATE on; PROVIDED n >= 0; TASK n := n + 1; NEXTSTATE -;";
const FAIL: &str = "START; NEXTSTATE on; STATE on; INPUT NONE; CALL assert(False); STOP;";

#[test]
#[ignore = "needs Spin"]
fn both_engines_agree_on_the_small_examples() {
    judge_all(&["alternating-bit", "daemon-game", "inres", "mutual-exclusion"], |name| {
        let command = format!("check '{}' --engine", repository("corpus").join(name).display());
        let reports = ["sdlv", "spin"].map(|engine| Folder::empty().json(&format!("{command} {engine}")));
        let [own, spin] = reports.each_ref().map(outcome);
        ensure(own == spin, || format!("{name}: Spin has {spin:?}, not {own:?}"))
    });
}

#[test]
#[ignore = "needs Spin"]
fn each_property_has_its_own_verdict_and_trace() {
    let report = agreed(
        &Folder::with_spec(LAMP),
        "--all --invariant 'Bulb.brightness < 3' --invariant 'Bulb.brightness < 4' --reachable 'sent glow(2)' \
         --reachable 'Bulb@Dark and sent glow' --ltl '[] (Bulb@Lit -> <> Bulb@Dark)' --ltl '<> sent glow' \
         --progress 'received dim'",
    );
    let passed = items(&report["properties"]).iter().filter(|it| it["verdict"] == "pass");
    assert_eq!(passed.count(), 3, "{report}");
    for finding in items(&report["findings"]) {
        let kind = finding["kind"].as_str().unwrap();
        assert_eq!(items(&finding["trace"]).is_empty(), kind == "unreachable", "{finding}");
        // The formula is false of a run on which the environment never sends.
        assert_eq!(finding["loop_start"].is_u64(), kind == "non-progress", "{finding}");
    }
}

#[test]
#[ignore = "needs Spin"]
fn an_error_behind_a_bound_is_found_and_told_in_sdl() {
    let spec = system(
        "SIGNAL flood; SYNTYPE Bit = Integer CONSTANTS 0 : 1 ENDSYNTYPE;",
        "DCL n Bit := 0;\nSTART; NEXTSTATE on;\nSTATE on; SAVE flood;\nINPUT NONE; OUTPUT flood TO SELF; NEXTSTATE -;\n\
         INPUT NONE; TASK n := n + 1; NEXTSTATE -;",
    );
    let report = agreed(&Folder::with_spec(&spec), "--queue 1 --all");
    assert_eq!(kinds(&report), ["range", "queue-bound"]);
    assert_eq!(report["findings"][0]["line"], 9);
    assert!(items(&report["findings"][0]["trace"]).len() >= 3);
}

#[test]
#[ignore = "needs Spin"]
fn a_search_that_is_cut_short_is_inconclusive() {
    for limit in ["--max-states 1000", "--max-memory 40M", "--max-time 1"] {
        let report = Folder::with_spec(&endless()).json(&format!("check s.pr --engine spin {limit}"));
        assert_outcome(&report, "inconclusive", &["limit"]);
    }
}

#[test]
#[ignore = "needs Spin"]
fn an_error_near_the_start_is_found_beside_an_endless_path() {
    for [p, q] in [[GROW, FAIL], [FAIL, GROW]] {
        let spec = format!(
            "SYSTEM s; BLOCK b; PROCESS p; {p} ENDPROCESS; PROCESS q; {q} ENDPROCESS; ENDBLOCK; ENDSYSTEM;"
        );
        assert_eq!(agreed(&Folder::with_spec(&spec), "")["verdict"], "fail");
    }
}

/// A step that a full port holds back is none, so `X` and `sent` must not see an attempt at it.
#[test]
#[ignore = "needs Spin"]
fn a_step_that_is_held_back_is_no_step() {
    let body = "START; OUTPUT note TO SELF; NEXTSTATE full;\nSTATE full; SAVE note;\nINPUT NONE; OUTPUT note TO SELF; NEXTSTATE full;\n\
         INPUT NONE; NEXTSTATE done;\nSTATE done; SAVE note;";
    let spec = system("SIGNAL note;", body);
    let flags = "--queue 1 --on-full block --end-state p@done --invariant 'p@full -> sent note' --ltl '(<> spontaneous p) -> X X p@done'";
    assert_eq!(agreed(&Folder::with_spec(&spec), flags)["verdict"], "pass");
}

#[test]
#[ignore = "needs Spin"]
fn a_loop_within_a_step_is_no_run() {
    let body = "DCL b Boolean := False;\nSTART; again: TASK b := NOT b;\nDECISION ANY; (): JOIN again; (): NEXTSTATE done; ENDDECISION;\nSTATE done;";
    let folder = Folder::with_spec(&system("", body));
    for (formula, verdict) in [("X p@done", "pass"), ("<> p.b", "fail")] {
        assert_eq!(agreed(&folder, &format!("--end-state p@done --ltl '{formula}'"))["verdict"], verdict);
    }
}

#[test]
#[ignore = "needs Spin"]
fn each_timer_of_one_name_expires_in_the_end() {
    let body = "DCL n Integer;\nTIMER t(Integer);\nSTART; SET (NOW + 1, t(1)), (NOW + 1, t(2)); NEXTSTATE on;\n\
         STATE on; INPUT t(n); DECISION n; (1): SET (NOW + 1, t(1)); NEXTSTATE -; ELSE: NEXTSTATE done; ENDDECISION;\nSTATE done;";
    let folder = Folder::with_spec(&system("", body));
    for (flags, verdict) in [("", "pass"), ("--unfair", "fail")] {
        let report = agreed(&folder, &format!("--timers any --end-state p@done --ltl '<> p@done' {flags}"));
        assert_eq!(report["verdict"], verdict);
    }
}

/// So many instances start in more than a million orders, which Spin need not try.
#[test]
#[ignore = "needs Spin"]
fn frozen_time_is_found_in_a_large_graph_and_without_its_search() {
    let spec = "SYSTEM s; BLOCK b;
        PROCESS crowd (21, 21); START; NEXTSTATE idle; STATE idle; ENDPROCESS;
        PROCESS p (1, 1); TIMER t; START; SET (NOW + 1, t); NEXTSTATE on;
        STATE on; PROVIDED True; NEXTSTATE -; INPUT t; STOP; ENDPROCESS; ENDBLOCK; ENDSYSTEM;";
    for find_stuck in [true, false] {
        let report =
            Folder::with_spec(spec).json(&format!("check s.pr --engine spin --find-stuck={find_stuck}"));
        assert_eq!(kinds(&report), ["frozen-time"]);
        assert_eq!(report["stuck_left_out"], !find_stuck);
    }
}

#[test]
fn a_missing_spin_is_told_with_its_cure() {
    let folder = Folder::with_spec(&deadlocking());
    let run = folder.sdlv("check s.pr --engine spin").env("PATH", folder.path("")).finish();
    assert_eq!(run.status, Some(2));
    assert!(run.stdout.contains("apt"), "{run:?}");
}

#[test]
fn dead_code_cannot_be_denied() {
    let report = Folder::with_spec(LAMP).json("check s.pr --engine spin --deny dead-code");
    assert!(errors(&report)[0].starts_with("spin"), "{report}");
}
