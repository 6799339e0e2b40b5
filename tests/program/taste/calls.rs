//! Protected and unprotected interfaces, and functions that are not written in SDL.

use super::*;

const ADD: &str = "procedure add; fpar in p1 Small, in/out p2 Small;
    start; task total := total + p1; task p2 := total; return; endprocedure;";

/// `a` calls `add` of `b` twice in one transition.
fn adding(language: &str, callee: &str) -> Folder {
    project(
        &[
            function("a", "SDL", &["needs protected add in:Small out:Small"]),
            function("b", language, &["protected add in:Small out:Small"]),
            connections("a.add>b.add"),
        ],
        &[
            (
                "a",
                "dcl r Small := 0; start; call add(1, r); call add(2, r); nextstate done; state done; endstate;",
            ),
            ("b", callee),
        ],
    )
}

#[test]
fn a_call_runs_within_the_step_of_its_caller() {
    let folder =
        adding("SDL", &format!("dcl total Small := 0; {ADD} start; nextstate on; state on; endstate;"));
    expect_with(&folder, "never b.total = 1; eventually a.r = 3;", "", "pass");
}

#[test]
fn the_callee_starts_first_and_its_errors_are_found() {
    let callee =
        format!("dcl total Small := 0; {ADD} start; task total := 1; nextstate on; state on; endstate;");
    let report = expect(&adding("SDL", &callee), "", "fail range");
    assert_eq!(report["findings"][0]["file"], "work/b/SDL/src/b.pr");
}

#[test]
fn an_input_of_the_call_follows_the_procedure() {
    let callee = format!(
        "dcl total Small := 0; timer t; {ADD} start; nextstate first;
         state first; input add; nextstate second; endstate;
         state second; input add; call set_timer(5, t); nextstate third; endstate;
         state third; input t; nextstate last; endstate; state last; endstate;"
    );
    expect_with(
        &adding("SDL", &callee),
        "never get_state(b) = second; eventually get_state(b) = last;",
        "",
        "pass",
    );
}

#[test]
fn a_function_in_c_may_return_anything() {
    let folder = adding("C", "");
    let report = expect_with(&folder, "never a.r = 2;", "", "fail invariant");
    assert!(report.to_string().contains("add"), "{report}");
}

fn circle(kind: &str) -> Folder {
    let [there, back] = ["there", "back"].map(|it| format!("{kind} {it}"));
    project(
        &[
            function("a", "SDL", &["cyclic tick", &back, &format!("needs {there}")]),
            function("b", "SDL", &[&there, &format!("needs {back}")]),
            connections("a.there>b.there b.back>a.back"),
        ],
        &[
            (
                "a",
                "dcl n Small := 0; procedure back; start; task n := 1; return; endprocedure;
                 start; nextstate on; state on; input tick; call there; nextstate -; endstate;",
            ),
            (
                "b",
                "procedure there; start; call back; return; endprocedure; start; nextstate on; state on; endstate;",
            ),
        ],
    )
}

#[test]
fn a_circle_of_protected_calls_is_a_deadlock() {
    expect_of(&circle("protected"), "interfaceview.xml", "fail deadlock");
    expect_with(&circle("unprotected"), "eventually a.n = 1;", "", "pass");
}

#[test]
fn the_environment_may_call_too() {
    let folder = project(
        &[
            function("ui", "C", &["needs protected add in:Small out:Small"]),
            function("b", "SDL", &["protected add in:Small out:Small"]),
            connections("ui.add>b.add"),
        ],
        &[("b", &format!("dcl total Small := 0; {ADD} start; nextstate on; state on; endstate;"))],
    );
    expect(&folder, "", "fail range");
}

#[test]
fn what_does_not_fit_a_call_is_refused() {
    expect(
        &adding("SDL", "start; nextstate on; state on; endstate;"),
        "",
        "invalid bad-function work/b/SDL/src/b.pr:1",
    );
    let stopping = "procedure add; fpar in p1 Small, in/out p2 Small;\nstart; stop; endprocedure;
        start; nextstate on; state on; endstate;";
    expect(&adding("SDL", stopping), "", "invalid unsupported work/b/SDL/src/b.pr:3");
    let folder =
        adding("SDL", &format!("dcl total Small := 0; {ADD} start; nextstate on; state on; endstate;"));
    assert_eq!(folder.json("check interfaceview.xml --interleave")["verdict"], "invalid");
}
