//! Stop conditions, on a system in classic SDL.

use super::*;
use crate::support::LAMP;

#[track_caller]
fn expect_of_lamp(conditions: &str, wanted: &str) {
    expect_of(
        &Folder::with(&[("s.pr", LAMP), ("stop.scl", conditions)]),
        "s.pr --stop-conditions stop.scl",
        wanted,
    );
}

#[test]
fn always_and_never_are_invariants() {
    expect_of_lamp("always Bulb.brightness <= 3; never Bulb.brightness > 3;", "pass");
    expect_of_lamp("never Bulb.brightness = 2 and get_state(Bulb) = Dark;", "fail invariant");
}

#[test]
fn eventually_holds_on_every_run() {
    expect_of_lamp("eventually get_state(Bulb) = Dark;", "pass");
    expect_of_lamp("eventually Bulb.brightness = 2;", "fail ltl");
}

#[test]
fn a_filter_ends_the_runs_through_its_states() {
    let dark = "never Bulb.brightness = 2 and get_state(Bulb) = Dark;";
    expect_of_lamp(&format!("filter_out Bulb.brightness = 2; {dark}"), "pass");
    expect_of_lamp(&format!("filter_out Bulb.brightness = 1; {dark}"), "fail invariant");
}

#[test]
fn queues_can_be_asked() {
    expect_of_lamp("always queue_length(Bulb.dim) <= 1;", "pass");
    expect_of_lamp("always empty(Bulb.dim);", "fail invariant");
    expect_of_lamp("never queue_last(Bulb.dim) = 3;", "fail invariant");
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
