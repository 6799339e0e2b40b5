//! Protected and unprotected interfaces, and functions that are not written in SDL.

use super::*;

const ADD: &str = "procedure add; fpar in p1 Small, in/out p2 Small;
    start; task total := total + p1; task p2 := total; return; endprocedure;";

/// `a` calls `add` of `b` twice in one transition.
fn adding(language: &str, callee: &str) -> Folder {
    let caller =
        "dcl r Small := 0; start; call add(1, r); call add(2, r); nextstate done; state done; endstate;";
    let view = [
        function("a", "SDL", &["needs protected add in:Small out:Small"]),
        function("b", language, &["protected add in:Small out:Small"]),
        connections("a.add>b.add"),
    ];
    project(&view, &[("a", caller), ("b", callee)])
}

#[test]
fn a_call_runs_within_the_step_of_its_caller() {
    let folder = adding("SDL", &format!("dcl total Small := 0; {ADD} {IDLE}"));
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
    let conditions = "never get_state(b) = second; eventually get_state(b) = last;";
    expect_with(&adding("SDL", &callee), conditions, "", "pass");
}

#[test]
fn a_function_in_c_may_return_anything() {
    let folder = adding("C", "");
    let report = expect_with(&folder, "never a.r = 2;", "", "fail invariant");
    assert!(report.to_string().contains("add"), "{report}");
}

fn circle(kind: &str) -> Folder {
    let [there, back] = ["there", "back"].map(|it| format!("{kind} {it}"));
    let a = "dcl n Small := 0; procedure back; start; task n := 1; return; endprocedure;
        start; nextstate on; state on; input tick; call there; nextstate -; endstate;";
    let b = format!("procedure there; start; call back; return; endprocedure; {IDLE}");
    let view = [
        function("a", "SDL", &["cyclic tick", &back, &format!("needs {there}")]),
        function("b", "SDL", &[&there, &format!("needs {back}")]),
        connections("a.there>b.there b.back>a.back"),
    ];
    project(&view, &[("a", a), ("b", &b)])
}

#[test]
fn a_circle_of_protected_calls_is_a_deadlock() {
    expect_of(&circle("protected"), "interfaceview.xml", "fail deadlock");
    expect_with(&circle("unprotected"), "eventually a.n = 1;", "", "pass");
}

#[test]
fn an_allowed_deadlock_on_locks_is_a_bound_in_promela() {
    let folder = circle("protected");
    expect(&folder, "", "inconclusive");
    let text = folder.run("translate interfaceview.xml --to promela --allow deadlock").stdout;
    let checks: Vec<_> = text.lines().filter(|it| it.starts_with("hidden byte deadlock__at")).collect();
    assert!(!checks.is_empty() && checks.iter().all(|it| it.contains("= BOUND;")), "{checks:?}");
}

#[test]
fn the_environment_may_call_too() {
    let view = [
        function("ui", "C", &["needs protected add in:Small out:Small"]),
        function("b", "SDL", &["protected add in:Small out:Small"]),
        connections("ui.add>b.add"),
    ];
    let folder = project(&view, &[("b", &format!("dcl total Small := 0; {ADD} {IDLE}"))]);
    expect(&folder, "", "fail range");
}

#[test]
fn what_does_not_fit_a_call_is_refused() {
    expect(&adding("SDL", IDLE), "", "invalid bad-function work/b/SDL/src/b.pr:1");
    let stopping = "procedure add; fpar in p1 Small, in/out p2 Small;\nstart; stop; endprocedure;
        start; nextstate on; state on; endstate;";
    expect(&adding("SDL", stopping), "", "invalid unsupported work/b/SDL/src/b.pr:3");
}

/// Asserts whether some run makes `atom` true.
#[track_caller]
fn expect_seen(folder: &Folder, atom: &str, is_seen: bool) {
    folder.write("sdlv.toml", format!("invariant = [\"not {atom}\"]"));
    expect(folder, "", if is_seen { "fail invariant" } else { "pass" });
}

/// `a` requires as `plus` what `b` provides as `add`.
fn renamed_call(kind: &str, [caller, callee]: [&str; 2]) -> Folder {
    let callee_body =
        "procedure add; fpar in/out p1 Small, in p2 Small; start; task p1 := p2; return; endprocedure;
        start; nextstate on; state on; endstate;";
    let caller_body = "dcl r Small := 0; start; call plus(r, 2); nextstate done; state done; endstate;";
    let view = [
        function("a", caller, &[&format!("needs {kind} plus out:Small in:Small")]),
        function("b", callee, &[&format!("{kind} add out:Small in:Small")]),
        connections("a.plus>b.add"),
    ];
    project(&view, &[("a", caller_body), ("b", callee_body)])
}

#[test]
fn sent_and_received_see_a_call_by_either_name_with_its_in_values() {
    for (kind, callee) in [("protected", "SDL"), ("unprotected", "SDL"), ("protected", "C")] {
        let folder = renamed_call(kind, ["SDL", callee]);
        for atom in ["sent plus", "sent add(2)", "received plus(2)", "received ADD"] {
            expect_seen(&folder, atom, true);
        }
        expect_seen(&folder, "received add(1)", false);
    }
}

#[test]
fn sent_and_received_see_a_call_from_the_environment() {
    let folder = renamed_call("protected", ["C", "SDL"]);
    for atom in ["sent plus(3)", "sent add", "received plus", "received add(1)"] {
        expect_seen(&folder, atom, true);
    }
}

#[test]
fn a_call_is_received_in_the_step_that_sends_it() {
    let folder = circle("unprotected");
    folder.write("sdlv.toml", "ltl = [\"[] (sent there -> <> received back)\", \"[] <> received there\"]");
    expect(&folder, "", "pass");
}

#[test]
fn an_event_that_no_step_can_show_is_refused() {
    let view = [
        function("a", "SDL", &["needs sporadic show", "protected idle", "sporadic unused"]),
        function("ui", "GUI", &["sporadic show"]),
        connections("a.show>ui.show"),
    ];
    let body =
        "procedure idle; start; return; endprocedure; start; output show; nextstate on; state on; endstate;";
    let folder = project(&view, &[("a", body)]);
    expect_seen(&folder, "sent show", true);
    for atom in ["received show", "sent idle", "received idle", "sent unused"] {
        folder.write("sdlv.toml", format!("invariant = [\"not {atom}\"]"));
        expect(&folder, "", "invalid bad-property sdlv.toml:1");
    }
}
