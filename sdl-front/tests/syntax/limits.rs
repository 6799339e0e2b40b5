//! Past a limit there is one error, and never a stack overflow.

use sdl_front::ast::MAX_NESTING;

use crate::codes;

/// The text before, what opens each level, the innermost text, what closes each level, and the text after.
const NESTS: &[[&str; 5]] = &[
    ["PROCESS p; START; TASK x := ", "(", "1", ")", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK x := ", "", "1", " + 1", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK x := ", "not ", "a", "", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK x := ", "f(", "1", ")", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK x := ", "(. ", "1", " .)", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK x := ", "call f(", "1", ")", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK x := ", "active(t(", "1", "))", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK x := ", "if a then 1 else ", "1", " fi", "; ENDPROCESS;"],
    ["PROCESS p; START; TASK ", "", "x", "!f", " := 1; ENDPROCESS;"],
    ["PROCESS p; START; ", "DECISION a; (1): ", "STOP;", " ENDDECISION;", " ENDPROCESS;"],
    ["", "PROCEDURE p; ", "", "ENDPROCEDURE; ", ""],
    ["", "PROCEDURE p; NEWTYPE t OPERATOR o; ", "", "ENDOPERATOR; ENDNEWTYPE; ENDPROCEDURE; ", ""],
    ["SYSTEM s; ", "SELECT IF (a); ", "", "ENDSELECT; ", "ENDSYSTEM;"],
    [
        "SYSTEM s; ",
        "CHANNEL c FROM a TO b; SUBSTRUCTURE; ",
        "",
        "ENDSUBSTRUCTURE; ENDCHANNEL; ",
        "ENDSYSTEM;",
    ],
    ["SYSTEM s; SIGNAL a", " REFINEMENT SIGNAL a", "", "; ENDREFINEMENT", "; ENDSYSTEM;"],
    ["SYSTEM s; NEWTYPE t AXIOMS ", "FOR ALL a IN t (", "a == a", ")", " ENDNEWTYPE; ENDSYSTEM;"],
    ["PROCEDURE p ", "{", "", "}", ""],
    ["PROCEDURE p { ", "if (a) x := 1; else ", "return;", "", " }"],
    ["PROCEDURE p { ", "for (,,) ", "return;", "", " }"],
    ["PROCEDURE p { ", "decision (a) { (1): ", "return;", "}", " }"],
];

fn nest([before, open, inside, close, after]: &[&str; 5], depth: usize) -> String {
    [*before, &open.repeat(depth), inside, &close.repeat(depth), after].concat()
}

#[test]
fn deep_nesting_is_refused() {
    for parts in NESTS {
        assert!(codes(&nest(parts, MAX_NESTING / 4)).is_empty(), "{parts:?}");
        assert_eq!(codes(&nest(parts, MAX_NESTING * 10)), ["too-large"], "{parts:?}");
    }
}

#[test]
fn chains_within_chains_add_up() {
    let chain = " + 1".repeat(MAX_NESTING / 2);
    assert_eq!(codes(&format!("PROCESS p; DCL x T := (1{chain}){chain}; ENDPROCESS;")), ["too-large"]);
    assert!(codes(&format!("PROCESS p; DCL x T := f(1{chain}, 1{chain}); ENDPROCESS;")).is_empty());
}

#[test]
fn runaway_macros_are_refused() {
    let tower = |height: usize, calls: usize| {
        let level =
            |n| format!("MACRODEFINITION m{n}; {} ENDMACRO;", format!("MACRO m{};", n + 1).repeat(calls));
        let levels: String = (0..height).map(level).collect();
        let body = ";".repeat(5000);
        format!("{levels} MACRODEFINITION m{height}; {body} ENDMACRO; SYSTEM s; MACRO m0; ENDSYSTEM;")
    };
    assert!(codes(&tower(60, 1)).is_empty());
    assert_eq!(codes(&tower(70, 1)), ["too-large"]);
    assert_eq!(codes(&tower(60, 2)), ["too-large"]);
}
