//! Functions that move within each other's transitions, their locks, and late signals.

use super::*;

/// A function that does `actions` in each period, beside these procedures.
fn periodic(procedures: &str, actions: &str) -> String {
    format!("{procedures} start; nextstate on; state on; input tick; {actions} nextstate -; endstate;")
}

/// Two functions that each do `actions` with the interfaces `read` and `work`, of this `kind`, of a third.
fn sharing(kind: &str, actions: &str, store: &str) -> Folder {
    let (read, work) = (format!("{kind} read out:Small"), format!("{kind} work in:Small"));
    let needs = ["cyclic tick period=10", &format!("needs {read}"), &format!("needs {work}")];
    let user = periodic("dcl n Small := 0;", actions);
    let store = format!(
        "dcl total Small := 0; procedure read; fpar in/out p1 Small; start; task p1 := total; return; endprocedure;
         procedure work; fpar in p1 Small; start; {store} return; endprocedure; {IDLE}"
    );
    let view = [
        function("a", "SDL", &needs),
        function("b", "SDL", &needs),
        function("store", "SDL", &[&read, &work, "needs sporadic note"]),
        function("ui", "GUI", &["sporadic note"]),
        connections(
            "a.read>store.read a.work>store.work b.read>store.read b.work>store.work store.note>ui.note",
        ),
    ];
    project(&view, &[("a", &user), ("b", &user), ("store", &store)])
}

#[test]
fn two_protected_calls_are_not_atomic_together() {
    let actions = "call work(1); call read(n); call work(0); task n := 1 / n;";
    let folder = sharing("protected", actions, "task total := p1;");
    expect(&folder, "", "fail division-by-zero");
    expect(&folder, "--interleave=false", "pass");
}

#[test]
fn only_a_protected_call_keeps_others_out() {
    let work = "task total := total + 2; output note; task total := total - 2;";
    expect(&sharing("protected", "call work(0);", work), "", "pass");
    expect(&sharing("unprotected", "call work(0);", work), "", "fail range");
}

#[test]
fn unprotected_calls_race_on_the_variables_of_their_function() {
    let claim = "decision total = 0; (true): task total := total + 2; (false): enddecision;";
    expect(&sharing("protected", "call work(0);", claim), "", "pass");
    expect(&sharing("unprotected", "call work(0);", claim), "", "fail range");
    expect(&sharing("unprotected", "call work(0);", claim), "--interleave=false", "pass");
}

#[test]
fn an_unprotected_update_can_be_lost() {
    // Each caller counts itself in and out within one call. Only a lost update can leave the count too low.
    let count = "task total := total + 1; task total := total - 1;";
    expect(&sharing("protected", "call work(0);", count), "", "pass");
    expect(&sharing("unprotected", "call work(0);", count), "", "fail range");
}

#[test]
fn a_function_is_not_judged_while_a_call_is_paused_in_it() {
    let folder = sharing("protected", "call work(0);", "task total := 1; output note; task total := 0;");
    expect_with(&folder, "always store.total = 0;", "", "pass");
    folder.write(
        "watch.pr",
        "system watch; process watch; monitor st System_State; errorstates seen; start; nextstate on;
         state on; provided st.store.total = 1; nextstate seen; endstate; state seen; endstate; endprocess; endsystem;",
    );
    expect(&folder, "--observer watch.pr", "pass");
}

#[test]
fn a_paused_call_keeps_its_own_variables() {
    let work = "output note; task total := 3 / p1;";
    expect(&sharing("unprotected", "call work(1); call work(3);", work), "", "pass");
}

/// Two functions that call each other in each period. The call of `b` is of this `kind`.
fn crossing(kind: &str) -> Folder {
    let serve = "procedure serve; start; return; endprocedure;";
    let body = periodic(serve, "call ask;");
    let view = [
        function("a", "SDL", &["cyclic tick period=10", &format!("{kind} serve"), "needs protected ask"]),
        function("b", "SDL", &["cyclic tick period=10", "protected serve", &format!("needs {kind} ask")]),
        connections("a.ask>b.serve b.ask>a.serve"),
    ];
    project(&view, &[("a", &body), ("b", &body)])
}

#[test]
fn locks_that_are_taken_in_opposite_orders_deadlock() {
    let folder = crossing("protected");
    let report = expect_of(&folder, "interfaceview.xml", "fail deadlock");
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("waits for a lock"), "{report}");
    expect_of(&folder, "interfaceview.xml --interleave=false", "pass");
    expect_of(&crossing("unprotected"), "interfaceview.xml", "pass");
}

#[test]
fn a_signal_may_be_late_in_its_queue_but_a_period_may_not() {
    let watching = |source: &str| {
        let dog =
            "dcl missed Small := 0; start; nextstate on; state on; input beat; task missed := 0; nextstate -;
                   input tick; task missed := missed + 1; nextstate -; endstate;";
        let view = [
            function("heart", "SDL", &["cyclic tick period=10", "needs sporadic beat"]),
            function("dog", "SDL", &["cyclic tick period=10", source]),
            connections(if source.starts_with("sporadic") { "heart.beat>dog.beat" } else { "" }),
        ];
        project(&view, &[("heart", &periodic("", "output beat;")), ("dog", dog)])
    };
    expect(&watching("sporadic beat"), "", "fail range");
    expect(&watching("sporadic beat"), "--late 0", "pass");
    expect(&watching("cyclic beat period=10"), "--late 1", "pass");
}
