//! Each kind of finding, and the charts that only just lack it.

use msc::Architecture::{Pair, Process, Unordered};

use crate::{chart, kinds, read};

#[track_caller]
fn finds(body: &str, expected: &str) {
    assert_eq!(kinds(&chart("m", body), Pair), expected, "{body}");
}

#[track_caller]
fn graph_finds(graph: &str, parts: &[(&str, &str)], expected: &str) {
    let parts: String = parts.iter().map(|(name, body)| chart(name, body)).collect();
    assert_eq!(kinds(&format!("msc top; {graph} endmsc;\n{parts}"), Pair), expected, "{graph}");
}

#[test]
fn races_depend_on_the_architecture() {
    let all = |body| [Process, Pair, Unordered].map(|it| kinds(&chart("m", body), it));
    assert_eq!(all("a>c:x b>c:y"), ["race", "race", "race"]);
    assert_eq!(all("a>c:x a>b:go b>c:y"), ["", "race", "race"]);
    assert_eq!(all("a>c:x a>c:y"), ["", "", "race"]);
    assert_eq!(all("a>c:x c>b:go b>c:y"), ["", "", ""]);
    assert_eq!(all("a: out x to c; a>b:go b>c:y c: in x from a;"), ["overtaking", "race", "race"]);
    assert_eq!(all("a: out x to b; a>b:y b: in x from a;"), ["overtaking", "overtaking", "race"]);
}

#[test]
fn coregions_and_par_lift_an_order() {
    finds("c: concurrent; a>c:x b>c:y c: endconcurrent;", "");
    finds("all: par begin; a>c:x par; b>c:y par end;", "");
    finds("all: par begin; a>c:x par; b>c:y par end; a>c:z", "race");
    finds(
        "a: out x to c; b: out y to c; c: concurrent; c: in x from a before e; c: label e in y from b; c: endconcurrent;",
        "race",
    );
}

#[test]
fn the_environment_waits_for_what_it_sees() {
    finds("a: out ask to env; a: in answer from env; a: in more from env;", "");
    finds("b>a:x a: in answer from env;", "race");
    finds("a>b:x a: starttimer t; a: action 'wait'; b>a:y", "");
}

#[test]
fn equal_names_are_told_apart_by_values_and_numbers() {
    finds("a: out x(1) to b; a: out x(2) to b; b: in x(2) from a; b: in x(1) from a;", "overtaking");
    finds("a: out x,1 to b; a: out x,2 to b; b: in x,2 from a; b: in x,1 from a;", "overtaking");
    finds("a: out x(1) to b; a: out x(2) to b; b: in x(v) from a; b: in X(w) from A;", "");
}

#[test]
fn a_cycle_may_go_through_anything_that_orders() {
    finds("a: in x from a; a: out x to a;", "cycle");
    finds("b: out x to a; a: in x from b; a: create b;", "cycle");
    finds("a: label e action 'x'; a>b:x b: action 'y' before e;", "cycle");
    finds("a: label e action 'x' before e;", "cycle");
    let outer =
        chart("m", "a: in y from reference r via h; a: out x to reference r via g; b: reference r: inner;");
    let inner = chart("inner", "b: in x from env via g; b: out y to env via h;");
    assert_eq!(kinds(&(outer + &inner), Pair), "cycle");
}

#[test]
fn races_reach_across_charts_and_rounds() {
    finds("all: loop begin; a>b:x b>c:y loop end;", "race");
    finds("all: loop <1> begin; a>b:x b>c:y loop end;", "");
    finds("all: loop begin; a>b:x b>a:y loop end;", "");
    finds("a>c:x all: opt begin; a>c:ask c>a:ok opt end; a>b:go b>c:y", "race");
    let parts = [("p", "a>c:x"), ("q", "a>b:go"), ("r", "b>c:y")];
    let graph =
        "initial connect p; p: reference p connect q; q: reference q connect r; r: reference r connect e;";
    graph_finds(&format!("{graph} e: final;"), &parts, "race");
}

#[test]
fn many_choices_in_a_row_are_no_limit() {
    finds(&"all: alt begin; a>b:x b>a:ok alt; a>b:y b>a:no alt end; ".repeat(40), "");
}

#[test]
fn messages_may_cross_into_an_operand() {
    finds("a: out x to b; b: alt begin; b: in x from a; alt; b: in x from a; b: action 'more'; alt end;", "");
    finds("a: opt begin; a: out x to b; opt end; b: in x from a;", "deadlock");
    finds(
        "a: out x to b; all: loop begin; b: in x from a; b>a:y a: out x to b; loop end;",
        "limit non-local-choice",
    );
}

#[test]
fn bounds_are_exact_at_their_ends() {
    let two = |first: &str, whole: &str| {
        format!("a: action 'x'; time {first}, e {whole}; a: action 'y'; time [1,2]; a: label e action 'z';")
    };
    for (first, whole, expected) in [
        ("[1,2]", "[4]", ""),
        ("[1,2)", "[4]", "timing"),
        ("(1,2]", "[0,2]", "timing"),
        ("[0]+[10]", "[3,10]", "timing"),
        ("[0]+[10]", "[3,11]", ""),
        ("[500ms]", "[2.6s,inf)", "timing"),
        ("[delay]", "[4]", "limit"),
    ] {
        finds(&two(first, whole), expected);
    }
    finds("a: action 'x'; time @[5]; a: action 'y'; time [@1,@4];", "timing");
    finds("a: label e action 'x'; a: action 'y'; time e [2,3];", "");
    finds("a: label e action 'x'; time @[5]; b: action 'y'; time e [2], @[3];", "");
    finds("a: label e action 'x'; time @[5]; b: action 'y'; time e origin [2], @[3];", "timing");
}

#[test]
fn timers_bound_what_they_enclose() {
    finds("a: starttimer t [5]; a>b:x@[6] b>a:y a: timeout t;", "timing");
    finds("a: set t(5); a>b:x@[5] b>a:y a: reset t;", "");
    finds("a: set t(5); all: opt begin; a>b:x@[6] b>a:y opt end; a: reset t;", "timing");
    finds("a: starttimer t; a: stoptimer t; a: opt begin; a: timeout t; opt end;", "timing");
    finds("a: starttimer t; a: timeout t; a: opt begin; a: timeout t; opt end;", "timing");
}

#[test]
fn a_deadline_cannot_span_endless_rounds() {
    let with = |rounds: &str| {
        format!(
            "a: action 'x'; time e [0,10]; all: loop {rounds} begin; a>b:x@[3] b>a:y loop end; a: label e action 'y';"
        )
    };
    finds(&with("<0,3>"), "");
    finds(&with("<0,4>"), "timing");
    finds(&with("<0,inf>"), "limit timing");
    let period = "initial connect p; p: reference p top top p [10]; connect p;";
    graph_finds(period, &[("p", "a>b:x")], "limit");
}

#[test]
fn a_frame_lasts_from_its_first_event_to_its_last() {
    let graph = |time: &str| format!("initial connect p; p: reference p time {time}; connect e; e: final;");
    let parts = [("p", "a>b:x@[1,2]")];
    graph_finds(&graph("[2]"), &parts, "");
    graph_finds(&graph("[3]"), &parts, "timing");
    graph_finds(&graph("[0,1)"), &parts, "timing");
}

#[test]
fn each_event_has_implied_bounds() {
    let text = chart("m", "a: starttimer t [9]; time [0]; a>b:x@[1,2)+[4] a: timeout t;");
    let implied = msc::analyse(&read(&text), Pair).implied;
    let shown: Vec<_> = implied.iter().map(|it| format!("{} {}", it.event, it.interval)).collect();
    assert_eq!(
        shown,
        ["a: starttimer t [9] [0]", "a: out x to b [0]", "b: in x from a [1,4]", "a: timeout t [9]"]
    );
}

#[test]
fn a_choice_needs_one_initiator() {
    let graph = "initial connect p, q; p: reference p connect e; q: reference q connect e; e: final;";
    graph_finds(graph, &[("p", "a>b:x"), ("q", "a>c:y")], "");
    graph_finds(graph, &[("p", "a>b:x"), ("q", "b>a:y")], "non-local-choice");
    graph_finds(graph, &[("p", "a>b:x"), ("q", "c: timeout t;")], "non-local-choice");
    graph_finds(graph, &[("p", "a>b:x"), ("q", "a: create c; c>b:y")], "");
    graph_finds(graph, &[("p", "a>b:x"), ("q", "")], "non-local-choice");
    finds("a, b: opt begin; a>b:x opt end; c: action 'unconcerned';", "");
    finds("all: opt begin; a>b:x opt end; b>a:y", "non-local-choice");
}

#[test]
fn paths_must_reach_an_end_or_go_on() {
    let parts = [("p", "a>b:x b>a:y")];
    graph_finds("initial connect p; p: reference p connect p;", &parts, "");
    graph_finds("initial connect p; p: reference p;", &parts, "deadlock");
    let idle_loop = "initial connect p; p: reference p connect e, q; q: connect q; e: final;";
    graph_finds(idle_loop, &parts, "deadlock");
    let bypass = "initial connect e; p: reference p connect e; e: final;";
    graph_finds(bypass, &[("p", "a>c:x b>c:y")], "race unreachable-node");
}

#[test]
fn guards_bar_paths() {
    let graph = |state: &str| {
        format!(
            "initial connect s; s: condition {state} connect g, h; g: condition when up connect p; h: condition when down connect q;
             p: reference p connect e; q: reference q connect e; e: final;"
        )
    };
    let parts = [("p", "a>b:x"), ("q", "b>a:y")];
    graph_finds(&graph("up"), &parts, "");
    graph_finds(&graph("up, down"), &parts, "non-local-choice");
    graph_finds(&graph("sideways"), &parts, "deadlock");
}

#[test]
fn what_is_too_large_is_a_limit() {
    finds("all: loop <4000000000> begin; loop end;", "limit");
    finds("all: loop <9000> begin; a>b:x loop end;", "limit");
    finds("all: par begin; all: loop begin; a>b:x loop end; par; c: action 'x'; par end;", "limit");
}
