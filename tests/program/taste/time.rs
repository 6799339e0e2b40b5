//! Periods and durations, and what the first release stored without them.

use super::*;
use crate::support::assert_contains;

fn ticking(interfaces: &[&str], body: &str) -> Folder {
    project(&[function("a", "SDL", interfaces)], &[("a", body)])
}

#[test]
fn a_timer_that_is_always_restarted_never_expires() {
    let body = "timer later; dcl n Small := 0; start; nextstate on;
        state on; input sample; call set_timer(500, later); nextstate -; input later; task n := 1; nextstate -; endstate;";
    let flushing = |period: u32| ticking(&[&format!("cyclic sample period={period}")], body);
    expect_with(&flushing(100), "eventually a.n = 1;", "", "fail ltl");
    expect_with(&flushing(100), "never a.n = 1;", "--timers any", "fail invariant");
    expect_with(&flushing(600), "eventually a.n = 1;", "", "pass");
}

#[test]
fn an_offset_keeps_two_cycles_apart() {
    let body = "dcl n Small := 1; start; nextstate on;
        state on; input read; task n := n + 1; nextstate -; input send; task n := n - 1; nextstate -; endstate;";
    let alternating = |offset: u32| {
        let send = format!("cyclic send period=100 dispatch_offset={offset}");
        ticking(&["cyclic read period=100", &send], body)
    };
    expect_with(&alternating(50), "never a.n = 0;", "", "pass");
    expect_with(&alternating(0), "never a.n = 0;", "", "fail invariant");
}

#[test]
fn the_first_cycle_comes_at_the_offset() {
    let body = "timer warm; dcl n Small := 0; start; call set_timer(50, warm); nextstate cold;
        state cold; input sample; task n := 1; nextstate -; input warm; nextstate on; endstate;
        state on; input sample; nextstate -; endstate;";
    let warming =
        |offset: u32| ticking(&[&format!("cyclic sample period=100 dispatch_offset={offset}")], body);
    expect_with(&warming(0), "never a.n = 1;", "", "fail invariant");
    expect_with(&warming(40), "never a.n = 1;", "", "fail invariant");
    expect_with(&warming(60), "never a.n = 1;", "", "pass");
}

fn stored() -> Folder {
    let names = ["interfaceview.xml", "pump.pr", "suite.json", "trace.json"];
    Folder::copy_of("tests/stored/taste-version-1", &names)
}

#[test]
fn a_trace_of_the_first_release_replays_without_time() {
    let run = stored().run("simulate . --replay trace.json");
    assert_contains(&run.stdout, &["the whole run replays", "deadlock as saved"]);
}

#[test]
fn a_suite_runs_under_the_timers_that_it_was_made_with() {
    let folder = stored();
    let time = |arguments: &str| {
        let report = folder.json(arguments);
        (report["verdict"].clone(), report["assumptions"]["time"].as_str().unwrap().starts_with("discrete"))
    };
    assert_eq!(time("test suite.json ."), ("pass".into(), false));
    assert_eq!(time("test suite.json . --timers discrete"), ("inconclusive".into(), true));
    for (flags, is_counted) in [("", true), ("--time hidden", true), ("--timers any", false)] {
        folder.run(&format!("testgen . -o new.json {flags}"));
        assert_eq!(time("test new.json ."), ("pass".into(), is_counted), "{flags}");
    }
}
