//! Each of Spin's limits is worked around, or met at its SDL line.

use super::agreed;
use crate::support::{Folder, errors, kinds, system};

fn many(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn crowd(count: usize) -> String {
    format!(
        "SYSTEM s;\nBLOCK b;\nPROCESS p ({count}, {count});\nSTART; NEXTSTATE idle; STATE idle;\nENDPROCESS;\nENDBLOCK;\nENDSYSTEM;"
    )
}

#[test]
fn too_many_instances_are_refused() {
    assert_eq!(
        errors(&Folder::with_spec(&crowd(251)).json("check s.pr --engine spin")),
        ["untranslatable s.pr:3"]
    );
}

#[test]
fn too_many_channels_are_refused() {
    let channels = many(256, "\n", |at| format!("CHANNEL c{at} FROM a TO b WITH go; ENDCHANNEL;"));
    let spec = format!(
        "SYSTEM s; SIGNAL go;\n{channels}\nBLOCK a; PROCESS p; START; OUTPUT go; STOP; ENDPROCESS; ENDBLOCK;\n\
         BLOCK b; PROCESS q; START; NEXTSTATE on; STATE on; INPUT go; STOP; ENDPROCESS; ENDBLOCK; ENDSYSTEM;"
    );
    assert_eq!(
        errors(&Folder::with_spec(&spec).json("check s.pr --engine spin")),
        ["untranslatable s.pr:256"]
    );
}

#[test]
#[ignore = "needs Spin"]
fn the_most_instances_run() {
    let report =
        Folder::with_spec(&crowd(250)).json("check s.pr --engine spin --end-state p@idle --max-states 100");
    assert_eq!(report["verdict"], "pass", "{report}");
}

#[test]
#[ignore = "needs Spin"]
fn signals_and_states_may_be_more_than_a_byte_counts() {
    let states = many(300, "\n", |at| {
        format!("STATE in{at}; INPUT s{at}; OUTPUT s{} TO SELF; NEXTSTATE in{};", at + 1, at + 1)
    });
    let body = format!(
        "START; OUTPUT s0 TO SELF; NEXTSTATE in0;\n{states}\nSTATE in300; INPUT s300; CALL assert(False); STOP;"
    );
    let signals = format!("SIGNAL {};", many(301, ", ", |at| format!("s{at}")));
    let report = agreed(&Folder::with_spec(&system(&signals, &body)), "");
    assert_eq!(kinds(&report), ["invariant"]);
}

#[test]
#[ignore = "needs Spin"]
fn a_transition_may_be_longer_than_a_d_step() {
    let tasks = many(2500, "\n", |at| format!("TASK n := (n + {at}) MOD 7;"));
    let body =
        format!("DCL n Integer := 0;\nSTART; {tasks} CALL assert(n = {}); STOP;", (0..2500).sum::<i64>() % 7);
    assert_eq!(agreed(&Folder::with_spec(&system("", &body)), "")["verdict"], "pass");
}

/// So many transitions, and then one that takes a signal with so many values.
fn long_chain(length: usize, values: usize) -> String {
    let states = many(length, "\n", |at| {
        format!("STATE in{at}; INPUT NONE; TASK n := 1 - n; NEXTSTATE in{};", at + 1)
    });
    let variables = many(values, ", ", |at| format!("v{at}"));
    let body = format!(
        "DCL n Integer := 0, {variables} Integer;\nSTART; NEXTSTATE in0;\n{states}\n\
         STATE in{length}; INPUT NONE; OUTPUT wide({}) TO SELF; NEXTSTATE last;\n\
         STATE last; INPUT wide({variables}); {} STOP;",
        many(values, ", ", |_| "n".to_owned()),
        many(values, " ", |at| format!("CALL assert(v{at} = 1);")),
    );
    system(&format!("SIGNAL wide({});", many(values, ", ", |_| "Integer".to_owned())), &body)
}

#[test]
#[ignore = "needs Spin"]
fn transitions_may_be_more_than_the_d_steps_of_a_file() {
    assert_eq!(agreed(&Folder::with_spec(&long_chain(2100, 2)), "")["findings"][0]["kind"], "invariant");
}

#[test]
fn a_wide_signal_among_so_many_transitions_is_refused() {
    let report = Folder::with_spec(&long_chain(700, 300)).json("check s.pr --engine spin");
    assert_eq!(errors(&report), ["untranslatable s.pr:4"]);
}

#[test]
#[ignore = "needs Spin"]
fn a_state_may_be_larger_than_the_first_vector() {
    let sorts = "SYNTYPE Place = Integer CONSTANTS 1 : 250 ENDSYNTYPE;
      NEWTYPE Row Array(Place, Integer) ENDNEWTYPE; NEWTYPE Grid Array(Place, Row) ENDNEWTYPE;";
    let body = "DCL g Grid := (. (. 70000 .) .);\nSTART; TASK g(250)(250) := 1; NEXTSTATE on;\n\
                STATE on; INPUT NONE; CALL assert(g(250)(250) + g(1)(1) = 70001); STOP;";
    assert_eq!(agreed(&Folder::with_spec(&system(sorts, body)), "")["verdict"], "pass");
}

#[test]
#[ignore = "needs Spin"]
fn a_port_may_be_longer_than_a_byte_counts() {
    let body = "DCL n Integer := 0;\nSTART; NEXTSTATE on;\nSTATE on; SAVE note;\n\
                PROVIDED n < 300; TASK n := n + 1; OUTPUT note TO SELF; NEXTSTATE -;";
    let folder = Folder::with_spec(&system("SIGNAL note;", body));
    for (queue, verdict) in [(300, "pass"), (299, "inconclusive")] {
        assert_eq!(agreed(&folder, &format!("--queue {queue} --end-state p@on"))["verdict"], verdict);
    }
}

#[test]
#[ignore = "needs Spin"]
fn a_string_that_outgrows_its_size_is_an_error_and_no_bound() {
    let process = "process p; dcl l Short := {1, 2}; START; task l := l // {3}; NEXTSTATE on; state on; endstate; endprocess p;";
    let spec = format!("use Types comment 'types.asn';\nsystem s; block s; {process} endblock; endsystem;");
    let types = "Types DEFINITIONS ::= BEGIN Short ::= SEQUENCE (SIZE (0..2)) OF INTEGER (0..9) END";
    let folder = Folder::with(&[("s.pr", &spec), ("types.asn", types)]);
    assert_eq!(kinds(&agreed(&folder, "--dialect opengeode")), ["range"]);
}

#[test]
#[ignore = "needs Spin"]
fn what_promela_cannot_hold_is_a_bound_at_its_line() {
    let definitions = "NEWTYPE List String(Integer, nothing) ENDNEWTYPE; \
        PROCEDURE down; FPAR k Integer; START; DECISION k; (0): RETURN; ELSE: CALL down(k - 1); RETURN; ENDDECISION; ENDPROCEDURE;";
    let growing =
        "more: TASK l := l // MkString(1); DECISION Length(l); (40): STOP; ELSE: JOIN more; ENDDECISION;";
    for (actions, line) in [
        ("TASK n := n + n; CALL assert(n > 0);", 6),
        ("TASK n := -n * 3; CALL assert(n < 0);", 6),
        ("CALL assert(1.0 / Float(n) > 0.0);", 6),
        (growing, 6),
        ("CALL down(40);", 2),
    ] {
        let stop = if actions.contains("STOP") { "" } else { "STOP;" };
        let body = format!("DCL n Integer := 2000000000, l List := nothing;\nSTART; {actions} {stop}");
        let folder = Folder::with_spec(&system(definitions, &body));
        assert_eq!(folder.verdict("check s.pr"), "pass", "{actions}");
        let report = folder.json("check s.pr --engine spin");
        assert_eq!(kinds(&report), ["value-bound"], "{actions}");
        assert_eq!(report["findings"][0]["line"], line, "{actions}");
    }
}
