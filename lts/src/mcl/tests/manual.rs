//! What CADP's manual page `mcl4` says of the language's corners.

use super::*;

const SYSTEM: &str = "0 PUT !8 1, 1 a^b$c 2, 2 *x 3, 3 GET !0 4, 4 WAIT !0.5 5";

/// Why a formula is refused, while it is read or solved.
fn refusal(text: &str) -> String {
    match parsed(text).map(|_| checked(text, &sketch(SYSTEM, &Labels::exact())).holds) {
        Err(error) | Ok(Err(Abort::Undefined(error))) => error.message,
        other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn an_expression_that_depends_on_precedence_is_refused() {
    for text in [
        "[{PUT ?n:nat where n = (2 + 2 * 2)}] false",
        "[{PUT !10 - 4 / 2}] false",
        "2 * 2 ^ 2 = 8",
        "-2 ^ 2 = 4",
        "[{PUT ?n:nat where (n = 8) or (n = 1) and (n = 2)}] false",
        "let b:bool := true or false implies false equ true and false in b end let",
        "(true or true and false) = true",
        "false and false = false",
        "not false < false",
    ] {
        assert!(refusal(text).contains("parentheses"), "{text}: {}", refusal(text));
    }
    assert_values(
        SYSTEM,
        "true: <{PUT !(2 + 2) * 2}> true and <{PUT !2 * 3 + 2}> true and 2 ^ 3 ^ 2 = 64
         true: <{PUT ?n:nat where n = 7 + 1 and n > 0}> true
         true: true or true and false",
    );
}

#[test]
fn a_count_is_what_it_stands_for_when_written_out() {
    let lts = sketch("0 a 1, 1 a 2, 2 a 3, 0 at !0 0, 1 at !1 1, 2 at !2 2, 3 at !3 3", &Labels::exact());
    for (least, most, end) in (0..125).map(|it| (it % 5, it / 5 % 5, it / 25)) {
        let expected = if least > most { end == 0 } else { (least..=most).contains(&end) && end < 4 };
        let text = format!("<a {{{least} ... {most}}} . {{at !{end}}}> true");
        assert_eq!(holds(&text, &lts), expected, "{text}");
    }
}

#[test]
fn each_construct_exports_what_the_manual_says() {
    let within = |it: &str| format!("true: let n:nat := 1 in {it} end let");
    for text in [
        "<let k:nat := 0 in {PUT ?n:nat} end let> n = 8",
        "<let n:nat := 2 in nil end let> n = 1",
        "<if false then {GET ?n:nat} elsif true then {PUT ?n:nat} else {GET ?n:nat} end if> n = 8",
        "<if true then {PUT ?n:nat} end if> n = 1",
        "<{PUT ?n:nat} and true> n = 1",
        "<{PUT ?n:nat} and {PUT !n + 7}> true",
        "forall n:nat among {5 ... 5}, k:nat among {n ... n} . (k = 1)",
    ] {
        assert_values(SYSTEM, &within(text));
    }
    assert_values("0 a !2 !1 1", &within("<{a ?n:nat !n where n = 2}> true"));
}

#[test]
fn numbers_have_the_type_of_their_context() {
    assert_values(
        SYSTEM,
        "true: <true* . {WAIT ?d:real}> (d = 1 / 2 and 1 / 2 = 0)
         true: let d:real := 3 / 2 in d > 1 end let and 0 - 1 < 0
         true: forall i:nat among {1 ... 0} . (false) and not exists i:nat among {1 ... 0} . (true)
         true: if false then false end if",
    );
    assert!(refusal("[true* . {GET ?n:nat}] n - 1 < n").contains("no nat"));
    assert!(refusal("let k:int := -1 in k % 2 = 1 end let").contains("negative"));
}

#[test]
fn text_that_could_be_read_otherwise_is_refused() {
    for (text, why) in [
        ("<put> true or <{put !8}> true", "letter case"),
        ("<{PUT !010}> true", "begins with 0"),
        ("<{PUT !\"a\\n\"}> true", "backslash"),
        ("<'\\<PUT.*'> true", "not supported"),
        ("<'[[.a.]]'> true", "not supported"),
    ] {
        assert!(refusal(text).contains(why), "{text}: {}", refusal(text));
    }
    assert_values(SYSTEM, "true: <'^PUT.*$' . 'a^b$c' . '*x'> true\n false: 2 = 2 --1");
}
