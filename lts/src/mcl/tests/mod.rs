//! The formulas of the slides, the language's corners, and the solver against a naive one.

mod manual;
mod naive;
mod slides;

use super::*;
use crate::Labels;
use crate::random::{Random, sketch};

fn parsed(text: &str) -> Result<Formula, Diagnostic> {
    let mut library = |name: &str| match name {
        "own.mcl" => Ok((FileId(1), "macro TWICE (A) = (A) . (A) end_macro".to_owned())),
        _ => Err(format!("no file {name}")),
    };
    Formula::parse(FileId(0), text, Context { library: &mut library, is_literal: &|name| name == "red" })
}

fn checked(text: &str, lts: &Lts) -> Outcome {
    let formula = parsed(text).unwrap_or_else(|error| panic!("{text}: {error:?}"));
    formula.check(&mut lts.clone(), true, Limits::NONE)
}

fn holds(text: &str, lts: &Lts) -> bool {
    checked(text, lts).holds.unwrap().unwrap()
}

/// Each line of `cases` is `true:` or `false:`, and a formula that has this value in `system`.
fn assert_values(system: &str, cases: &str) {
    let lts = sketch(system, &Labels::exact());
    for case in cases.trim().lines() {
        let (expected, formula) = case.trim().split_once(':').unwrap();
        assert_eq!(holds(formula, &lts), expected.parse().unwrap(), "{formula}");
    }
}

/// The labels of the run, with `|` where its loop starts.
fn run(text: &str, lts: &Lts) -> String {
    let run = checked(text, lts).run;
    let mut words: Vec<_> =
        run.steps.iter().map(|(_, edge)| lts.labels().text(edge.label).to_string()).collect();
    if let Some(at) = run.loop_start {
        words.insert(at, "|".to_owned());
    }
    words.join(" ")
}

#[test]
fn patterns_match_our_labels_and_those_of_cadp() {
    assert_values(
        "0 ?Put(3,Red) 1, 0 !done 1, 0 tick(2.5) 1, 0 GET !-1 !TRUE !\"a b\" 1, 0 i 1, 0 !say('x',(.1,2.)) 1",
        r#"true: <{ PUT ?n:nat !"red" where n > 0 }> n = 3
         true: <{ put !3 !red }> true and <{ ?put ... }> true and <"?put(3, red)"> true
         false: <{ !put ... } or { put ?any } or { put ?b:bool ?any } or put> true
         true: <done> true and <{ "!done" }> true and <'!d.*'> true and <"!" # '[a-e]one'> true
         true: <'?Put([0-9]*,[[:alpha:]]*)'> true and not <'one'> true
         true: <{ tick ?d:real }> d * 2 = 5
         true: <{ GET ?k:int ?b:bool !"a b" }> (b and k = -1) and not <{ GET ?k:nat ... }> true
         true: <{ ?g:string ... ?"x"|"a b" }> g = "GET"
         true: <{ say ?c:char !"(.1,2.)" }> c = 'x' and <tau> true and <"i"> true"#,
    );
}

#[test]
fn regular_formulas_count_and_branch() {
    assert_values("0 a !1 1, 1 a !2 2, 2 a !3 3, 3 b !3 4", "true: <{a ...}{3} . {b ...}> true and not <{a ...}{2} . {b ...}> true
         true: <{a ...}{1 ... 3} . {b ...}> true and <{a ...}{2 ...} . {b ...}> true
         false: <{a ...}{... 2} . {b ...}> true or <{a ...}{4,} > true
         true: <for i:nat from 1 to 3 do {a !i} end for . {b !3}> true
         true: <for i:nat from 1 to 0 do false end for . {a !1}> true
         true: <{a ?n:nat}+ . {b !n}> true and <nil . {b ...}? . {a !1}> true
         true: <true* . ({b ?n:nat} | {a ?n:nat where n > 5})> n = 3
         true: <while <{a ...}> true do true end while . {b ?n:nat}> if n = 2 then false else true end if
         true: <{a ?n:nat} . if n = 0 then false elsif n = 1 then {a !2} end if . let m:nat := n + 2 in {a !m} end let> true
         true: forall i:nat among { 1 ... 3 } . <true* . {a !i}> true and exists j:nat among {i...3}, b:bool . (b and j = 3)
         false: exists i:nat among { 4 ... 9 } . <true* . {a !i}> true
         true: [{a ?n:nat}] case n is 0 -> false | k:nat where k > 1 -> false | any -> max (n, abs (-2)) = 2 end case
         true: library own.mcl, standard.mcl end_library macro ANY () = true end_macro <TWICE (ANY ()) . {a !3}> true");
}

#[test]
fn the_library_has_ctl_actl_and_the_patterns() {
    assert_values("0 open 1, 1 ask 2, 2 i 3, 3 answer 1, 1 close 4, 4 end_ 5", "false: DEADLOCK_FREE () or INEVITABLE (close) or AF ([true] false) or AX (<close> true) and EG (<open> true)
         true: LIVELOCK_FREE () and FAIRLY (close) and AG (EF ([true] false)) and EG (<true> true)
         true: AU (<open> true, <ask> true)
         true: EU_A_B (true, open or ask, answer, true) and not AU_A_B (true, open or ask, answer, true)
         true: AU_A_B (true, open, ask or close, true) and AG_A (open or ask, [end_] false) and AF_A (open, <ask> true)
         true: RESPONSE_GLOBALLY (ask, answer) and RESPONSE_BETWEEN (ask, answer, open, close)
         true: RESPONSE_AFTER_UNTIL (ask, answer, open, close) and PRECEDENCE_AFTER (ask, answer, open)
         true: ABSENCE_AFTER (ask, close) and ABSENCE_BEFORE (ask, open) and EXISTENCE_BEFORE (open, close)
         true: UNIVERSALITY_BETWEEN (ask or answer or tau, open, close) and PRECEDENCE_BEFORE (open, ask, close)
         false: EXISTENCE_BETWEEN (ask, open, close) or ABSENCE_AFTER_UNTIL (ask, open, close)
         false: EXISTENCE_AFTER (close, open) or PRECEDENCE_GLOBALLY (answer, ask) or RESPONSE_BEFORE (open, ask, close)");
    // The macro's own X must not capture this one.
    assert_values("0 a 1, 1 b 2", "true: mu X . (<b> true or <a> EU (false, X))");
}

#[test]
fn errors_have_a_place_and_a_message() {
    for (text, place, message) in [
        ("", "", "expected a formula, not the end of the text"),
        ("[a] false )", ")", "expected an operator, or the end of the formula, not `)`"),
        ("<{a ?n:nat}*> n = 1", "n", "there is no variable `n` here; a string needs quotes"),
        ("<not {a ?n:nat} . {b !n}> true", "n", "there is no variable `n` here; a string needs quotes"),
        ("<{a ?n:nat}> n", "n", "expected a formula, not a value of type nat"),
        ("1 = \"1\"", "=", "`=` does not apply to nat and string"),
        (
            "<not (a . b)> true",
            "not (a . b)",
            "`not`, `and` and `or` apply to single actions, not to sequences",
        ),
        ("mu X . not X", "X", "this variable stands under a negation or in a condition"),
        ("nu X . (X equ <a> true)", "X", "this variable stands under a negation or in a condition"),
        ("nu X . mu Y . (<a> X and [b] Y)", "mu Y", "the formula is not alternation-free"),
        ("mu X . nu Y . (<a> X or <b> Y)", "nu Y", "the formula is not alternation-free"),
        ("macro M () = M () end_macro M ()", "M", "the formula passes 200000 words or 64 nested macros"),
        ("EU (true)", "EU", "the macro `EU` takes 2 arguments, not 1"),
        ("library gone.mcl end_library true", "gone.mcl", "no file gone.mcl"),
        ("<“a”> true", "“", "`“` (U+201C) is no part of MCL"),
        ("(* true", "(*", "this comment has no `*)`"),
        (&"(".repeat(5000), "(", "the formula is nested more than 200 deep"),
    ] {
        let error = parsed(text).err().unwrap_or_else(|| panic!("{text}"));
        assert_eq!(&text[error.span.range()], place, "{text}");
        assert!(error.message.starts_with(message), "{text}: {error:?}");
    }
}

#[test]
fn no_damage_to_a_formula_causes_a_panic() {
    let words: Vec<_> = slides::ALL.iter().flat_map(|it| it.split_whitespace()).collect();
    let lts = sketch("0 PUT !1 1, 1 CS !ENTER !0 0", &Labels::exact());
    for seed in 0..3000 {
        let mut random = Random::new(seed);
        let mut own: Vec<_> = random.pick(&slides::ALL).split_whitespace().collect();
        let at = random.below(own.len());
        match random.below(3) {
            0 => own.truncate(at),
            1 => _ = own.remove(at),
            _ => own[at] = random.pick(&words),
        }
        let text = own.join(" ");
        match parsed(&text) {
            Ok(formula) => {
                _ = formula.check(&mut lts.clone(), true, Limits { max_states: 2000, ..Limits::NONE })
            }
            Err(error) => assert!(text.get(error.span.range()).is_some(), "{text}"),
        }
    }
}

#[test]
fn a_doubtful_formula_gets_a_warning() {
    assert_eq!(parsed("mu X . <a> X or <b> true").unwrap().warnings.len(), 1);
    assert!(parsed("mu X . <b> true or <a> X").unwrap().warnings.is_empty());
    let text = "[put | {put ?n:nat} | {put ?b:bool} | {get !7} | \"!get(7)\" | {gte ...}] false";
    let unmatched = parsed(text).unwrap().unmatched(&["?put(1)"], &["!get(0)".to_owned()]);
    assert_eq!(
        unmatched.iter().map(|it| &text[it.range()]).collect::<Vec<_>>(),
        ["put", "{put ?b:bool}", "{gte ...}"]
    );
}

#[test]
fn runs_are_short_and_end_where_the_reason_branches() {
    let lts = sketch("0 a 1, 1 a 2, 2 a 3, 3 bad 4, 0 b 3, 2 c 1, 4 d 5, 5 e 5, 5 f 5", &Labels::exact());
    assert_eq!(run("[true* . bad] false", &lts), "b bad");
    assert_eq!(run("<true*> <a . c> @", &lts), "a | a c");
    assert_eq!(run("INEVITABLE (bad)", &lts), "a | a c");
    assert_eq!(run("[true* . bad] <true* . a> true", &lts), "b bad");
    assert_eq!(run("EU (<a> true, <bad> true)", &lts), "b bad");
    assert_eq!(run("DEADLOCK_FREE ()", &lts), "");
}

#[test]
fn only_general_blocks_store_dependencies() {
    let lts = sketch("0 a 1, 0 b 1, 1 a 2, 1 a 0, 2 b 0", &Labels::exact());
    for formula in
        ["AG (EF (<b> true))", "AU (true, false)", "[true*] <true* . a . true* . b> @", "EG (true)"]
    {
        assert_eq!(checked(formula, &lts).dependencies, 0, "{formula}");
    }
    assert!(checked("nu X . (<a> X and <true> X)", &lts).dependencies > 0);
}

#[test]
fn a_value_that_was_not_tried_decides_nothing() {
    let lts = sketch("0 ?a(1) 1, 0 ?... 0, 1 !x 0", &Labels::exact());
    let cases = [
        ("[{a !2}] false", None),
        ("<{a !2}> true", None),
        ("[{a !1}] false", Some(false)),
        ("<x> true", Some(false)),
    ];
    for (formula, expected) in cases {
        assert_eq!(checked(formula, &lts).holds, Ok(expected), "{formula}");
    }
}
