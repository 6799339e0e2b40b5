//! Stop conditions, on a system in classic SDL.

use super::*;
use crate::support::LAMP;

#[track_caller]
fn expect_of_spec(spec: &str, conditions: &str, wanted: &str) {
    let folder = Folder::with(&[("s.pr", spec), ("stop.scl", conditions)]);
    expect_of(&folder, "s.pr --stop-conditions stop.scl", wanted);
}

#[test]
fn always_and_never_are_invariants() {
    expect_of_spec(LAMP, "always Bulb.brightness <= 3; never Bulb.brightness > 3;", "pass");
    expect_of_spec(LAMP, "never Bulb.brightness = 2 and get_state(Bulb) = Dark;", "fail invariant");
}

#[test]
fn eventually_holds_on_every_run() {
    expect_of_spec(LAMP, "eventually get_state(Bulb) = Dark;", "pass");
    expect_of_spec(LAMP, "eventually Bulb.brightness = 2;", "fail ltl");
}

#[test]
fn eventually_expects_the_environment_to_send_and_a_formula_does_not() {
    let folder = Folder::with(&[("s.pr", LAMP), ("stop.scl", "eventually get_state(Bulb) = Lit;")]);
    expect_of(&folder, "s.pr --stop-conditions stop.scl", "pass");
    expect_of(&folder, "s.pr --stop-conditions stop.scl --ltl '<> Bulb@Lit'", "fail ltl");
    let report = folder.run("check s.pr --stop-conditions stop.scl").stdout;
    assert!(report.contains("the environment sends if nothing else moves"), "{report}");
}

#[test]
fn a_filter_ends_the_runs_through_its_states() {
    let dark = "never Bulb.brightness = 2 and get_state(Bulb) = Dark;";
    expect_of_spec(LAMP, &format!("filter_out Bulb.brightness = 2; {dark}"), "pass");
    expect_of_spec(LAMP, &format!("filter_out Bulb.brightness = 1; {dark}"), "fail invariant");
}

#[test]
fn queues_can_be_asked() {
    expect_of_spec(LAMP, "always queue_length(Bulb.dim) <= 2;", "pass");
    expect_of_spec(LAMP, "always queue_length(Bulb.dim) <= 1;", "fail invariant");
    expect_of_spec(LAMP, "always empty(Bulb.dim);", "fail invariant");
    expect_of_spec(LAMP, "never queue_last(Bulb.dim) = 3;", "fail invariant");
}

#[test]
fn what_cannot_be_evaluated_is_refused() {
    for conditions in [
        "",
        "never get_state(Bulb) = Bright;",
        "never empty(Bulb.glow);",
        "never Bulb.x = 1;",
        "never 1;",
        "often true;",
    ] {
        let folder = Folder::with(&[("s.pr", LAMP), ("stop.scl", conditions)]);
        let summary = summary(&folder.json("check s.pr --stop-conditions stop.scl"));
        assert!(summary.starts_with("invalid") && summary.ends_with("stop.scl:1"), "{conditions}: {summary}");
    }
}

/// `boot` stops at once. Then `main` sets `n` to 1, and creates a `worker` with 0, and after that has stopped one with 1.
const PASSING: &str = "SYSTEM s; BLOCK b; SIGNAL go, bye;
    PROCESS boot (1, 1); DCL n Integer := 0; START; NEXTSTATE up;
      STATE up; PROVIDED True; OUTPUT go; STOP; ENDPROCESS;
    PROCESS main (1, 1); DCL n Integer := 0; START; NEXTSTATE idle;
      STATE idle; INPUT go; TASK n := 1; NEXTSTATE ready;
      STATE ready; PROVIDED True; TASK n := 2; CREATE worker(0); NEXTSTATE first;
      STATE first; INPUT bye; CREATE worker(1); NEXTSTATE second;
      STATE second; INPUT bye; STOP; ENDPROCESS;
    PROCESS worker (0, 1); FPAR n Integer; START; NEXTSTATE busy;
      STATE busy; PROVIDED True; OUTPUT bye; STOP; ENDPROCESS;
  ENDBLOCK; ENDSYSTEM;";

#[test]
fn a_name_means_whichever_instance_lives() {
    expect_of_spec(PASSING, "never worker.n = 1;", "fail invariant");
    expect_of_spec(PASSING, "never get_state(worker) = busy and get_state(main) = second;", "fail invariant");
    expect_of_spec(PASSING, "eventually worker.n = 1; always worker.n < 2; always boot.n = 0;", "pass");
}

#[test]
fn operands_that_have_a_value_decide_beside_void_ones() {
    for conditions in [
        "never boot.n > 0 or main.n = 1;",
        "never main.n = 1 or worker.n > 1;",
        "always boot.n = 0 and main.n /= 1;",
        "never not (worker.n < 2 and main.n /= 1);",
        "never boot.n = 0 => main.n = 1;",
        "never (boot.n > 0 or main.n = 1) xor main.n > 2;",
    ] {
        expect_of_spec(PASSING, conditions, "fail invariant");
    }
    expect_of_spec(PASSING, "eventually boot.n > 0 or main.n = 1;", "pass");
    expect_of_spec(PASSING, "filter_out boot.n > 0 or main.n = 1; never main.n = 2;", "pass");
    let filtered =
        "filter_out get_state(Bulb) = Lit; never queue_last(Bulb.dim) > 3 or get_state(Bulb) = Lit;";
    expect_of_spec(LAMP, filtered, "fail invariant");
}

#[test]
fn a_void_condition_violates_and_fulfils_nothing() {
    let void = "never boot.n = 0 and main.n = 1; never not (boot.n = 1) and main.n = 1;
         always main.n = 1 => boot.n = 5; never boot.n = 1 xor main.n = 1;";
    expect_of_spec(PASSING, void, "pass");
    expect_of_spec(PASSING, "eventually not (boot.n = 0) and main.n = 1;", "fail ltl");
    expect_of_spec(PASSING, "filter_out not (boot.n = 0); never main.n = 2;", "fail invariant");
}

#[test]
fn an_invariant_has_an_atom_for_each_operand() {
    let folder = Folder::with_spec(PASSING);
    expect_of(&folder, "s.pr --invariant 'not (boot.n > 0 or main.n = 1)'", "fail invariant");
    expect_of(&folder, "s.pr --invariant 'not worker.n = 1'", "fail invariant");
}
