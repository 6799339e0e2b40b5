//! The properties that a project keeps under `work/modelchecking`.

use super::*;
use crate::support::{codes, each, kinds};

const KEPT: &str = "work/modelchecking/properties";

/// The GUI sends `level(v)` to `a`, which passes it on to `b`. `b` adds `extra` to it.
fn relay(extra: u32, properties: &[(&str, &str)]) -> Folder {
    let last = format!(
        "dcl v Small := 0; start; nextstate on; state on; input level(v); task v := v + {extra}; nextstate -; endstate;"
    );
    let first = "dcl v Small := 0; start; nextstate on; state on; input order(v); output level(v); nextstate -; endstate;";
    let view = [
        function("ui", "GUI", &["needs sporadic order in:Small"]),
        function("a", "SDL", &["sporadic order in:Small", "needs sporadic level in:Small"]),
        function("b", "SDL", &["sporadic level in:Small"]),
        connections("ui.order>a.order a.level>b.level"),
    ];
    let folder = project(&view, &[("a", first), ("b", &last)]);
    properties.iter().for_each(|(name, text)| folder.write(&format!("{KEPT}/{name}"), text));
    folder
}

/// An observer of `level` with these declarations, which does this when it sees one.
fn observer(name: &str, declarations: &str, transition: &str) -> String {
    format!(
        "system {name}; signal seen(Small) renames output level from a to b;
         process {name}; dcl x Small; {declarations} start; nextstate idle;
         state idle; input seen(x); {transition} endstate; state over; endstate; endprocess; endsystem;"
    )
}

fn no_three(name: &str, declarations: &str) -> String {
    observer(name, declarations, "decision x; (3): nextstate over; else: nextstate -; enddecision;")
}

fn zeroing() -> String {
    observer("zero", "", "output seen(0); nextstate -;")
}

const NEVER_THREE: &str =
    "msc never_three; instance a; condition Never shared all; out level(3) to b; endinstance;
    instance b; condition Never shared all; in level(3) from a; endinstance; endmsc;";

fn verdicts(report: &Value) -> Vec<&str> {
    each(&report["searches"], "verdict")
}

#[test]
fn each_kind_of_property_is_found_and_has_its_verdict() {
    let files = [
        ("a.scl", "never b.v > 3;"),
        ("b/deep/b.SCL", "never b.v = 2;"),
        ("c/c.pr", &no_three("c", "errorstates over;")),
        ("d/d.msc", NEVER_THREE),
        ("d/d.pr", "what TASTE has generated from the chart"),
        ("d/Makefile", "all:"),
    ];
    let folder = relay(0, &files);
    let report = expect(&folder, "", "fail invariant observer");
    assert_eq!(verdicts(&report), ["pass", "pass", "fail", "fail", "fail"]);
    let names = ["b/deep/b.SCL", "c/c.pr", "d/d.msc"].map(|it| format!("{KEPT}/{it}"));
    assert_eq!(each(&report["findings"], "property")[..3], names);
    let text = folder.run("check .").stdout;
    assert!(text.contains(&format!("fail          {KEPT}/c/c.pr (observer)")), "{text}");
    assert!(text.ends_with("FAIL: invariant, observer in project\n"), "{text}");
    assert_eq!(text.matches("Assumptions").count(), 1, "{text}");
}

#[test]
fn they_are_left_out_where_another_is_named_or_none_is_wanted() {
    let folder = relay(0, &[("p.scl", "never b.v = 2;")]);
    expect(&folder, "--project-properties=false", "pass");
    expect(&folder, "--invariant 'b.v < 4'", "pass");
    expect(&folder, "--invariant 'b.v < 4' --project-properties", "fail invariant");
    for (settings, wanted) in [
        ("project-properties = false", "pass"),
        ("invariant = 'b.v < 4'", "pass"),
        ("queue = 1", "fail invariant"),
    ] {
        folder.write("sdlv.toml", settings);
        expect(&folder, "", wanted);
    }
}

#[test]
fn no_property_hides_the_errors_of_another_or_of_the_system() {
    let hiding = [("filter.scl", "filter_out a.v = 3;"), ("zero/zero.pr", &zeroing())];
    assert_eq!(verdicts(&expect(&relay(1, &hiding), "", "fail range")), ["fail", "pass", "pass"]);
    let folder = relay(0, &[hiding[0], hiding[1], ("three.scl", "never b.v = 3;")]);
    assert_eq!(verdicts(&expect(&folder, "", "fail invariant")), ["pass", "pass", "fail", "pass"]);
}

#[test]
fn what_several_searches_find_is_listed_once() {
    let report = expect(&relay(1, &[("p.scl", "never b.v > 3;")]), "", "fail range");
    assert_eq!(verdicts(&report), ["fail", "fail"]);
    assert_eq!(kinds(&report).iter().filter(|it| **it == "range").count(), 1);
}

#[test]
fn stop_conditions_bring_the_observers_that_they_name() {
    let files = [
        ("p.scl", "never get_state(Watch) = over; -- not zero.x"),
        ("watch/watch.pr", &no_three("watch", "")),
        ("zero/zero.pr", &zeroing()),
    ];
    assert_eq!(verdicts(&expect(&relay(0, &files), "", "fail invariant")), ["pass", "fail", "pass", "pass"]);
}

#[test]
fn a_property_that_is_refused_prevents_a_pass() {
    let folder = relay(0, &[("typo.scl", "never b.w = 2;")]);
    let report = expect(&folder, "", &format!("inconclusive unknown-name {KEPT}/typo.scl:1"));
    assert_eq!(verdicts(&report), ["pass", "inconclusive"]);
    let text = folder.run("check . --report page.html").stdout;
    assert!(text.contains("has no variable `w`") && text.contains("so it is not checked"), "{text}");
    assert!(folder.read("page.html").contains("so it is not checked"));
    folder.write(&format!("{KEPT}/wrong.scl"), "never b.v = 2;");
    expect(&folder, "", &format!("fail invariant unknown-name {KEPT}/typo.scl:1"));
}

#[test]
fn a_property_has_the_subtypes_that_taste_is_set_to() {
    let subtypes = "Low DEFINITIONS ::= BEGIN Ui-order-p1 ::= INTEGER (0 .. 1) END";
    let narrow = |extra| {
        let folder = relay(extra, &[("p.scl", "never a.v = 3;")]);
        folder.write("work/modelchecking/subtypes/low.asn", subtypes);
        folder
    };
    let select = |folder: &Folder, name: &str| {
        let configuration = format!("<Configuration><Subtyping name=\"{name}\"/></Configuration>");
        let text = format!("<xmel><ModelCheckingWindow>{configuration}</ModelCheckingWindow></xmel>");
        folder.write("work/modelchecking/configurations/.mcconfig.xml", text);
    };
    let folder = narrow(0);
    expect(&folder, "", "fail invariant");
    select(&folder, "low.asn");
    expect(&folder, "", "pass");
    select(&folder, "lost.asn");
    assert_eq!(folder.verdict("check ."), "inconclusive");
    let faulty = narrow(1);
    select(&faulty, "low.asn");
    assert_eq!(verdicts(&expect(&faulty, "", "fail range")), ["fail", "pass"]);
}

#[test]
fn a_saved_trace_brings_its_property() {
    let watching = no_three("c", "errorstates over;");
    for (name, text, kind) in [
        ("p.scl", "never b.v = 2;", "invariant"),
        ("c/c.pr", &watching, "observer"),
        ("d.msc", NEVER_THREE, "observer"),
    ] {
        let folder = relay(0, &[(name, text), ("zero/zero.pr", &zeroing())]);
        folder.run("check . --save-trace run.json");
        let run = folder.run("simulate . --replay run.json");
        assert!(run.stdout.contains(&format!("{kind} as saved")), "{run:?}");
    }
}

#[test]
fn every_form_of_report_has_the_failing_property() {
    let folder = relay(0, &[("p.scl", "never b.v = 2;")]);
    let sarif = folder.run("check . --format sarif --report page.html --charts charts --chart run.txt");
    assert!(sarif.status == Some(1) && sarif.stdout.contains("properties/p.scl"), "{sarif:?}");
    assert!(folder.read("page.html").contains("<title>fail: "));
    assert!(folder.read("charts/search-2/1-invariant.msc").contains("level"));
    assert!(folder.read("run.txt").contains("level"));
    let batch = folder.json("batch .");
    assert_eq!(each(&batch["systems"], "verdict"), ["fail"]);
}

#[test]
fn the_report_says_that_a_chart_judges_only_the_first_occurrence() {
    let chart = "msc m; instance b; condition When shared all; in level(3) from env;
        condition Then_Not shared all; in level(2) from env; endinstance; endmsc;";
    let report = expect(&relay(0, &[("m.msc", chart)]), "", "fail observer");
    assert_eq!(codes(&report), ["chart-unchecked"]);
}

#[test]
fn no_output_replaces_one_of_them() {
    let folder = relay(0, &[("d.msc", NEVER_THREE)]);
    assert_eq!(folder.verdict(&format!("check . --chart {KEPT}/d.msc")), "invalid");
    assert_eq!(folder.read(&format!("{KEPT}/d.msc")), NEVER_THREE);
}

#[test]
fn no_output_replaces_what_only_a_later_step_reads() {
    let folder = relay(0, &[("d.msc", NEVER_THREE)]);
    folder.write("f.html", "true");
    folder.run("check . --checkpoint kept --max-states 2");
    let chart = format!("{KEPT}/d.msc");
    for (flags, input) in [
        (format!("--project-properties --witness {chart}"), &chart[..]),
        ("--resume kept --witness kept".to_owned(), "kept"),
        ("--mcl missing.mcl --report f.html".to_owned(), "f.html"),
    ] {
        let bytes = || std::fs::read(folder.path(input)).unwrap();
        let before = bytes();
        let report = folder.json(&format!("check . {flags} --mcl f.html"));
        assert_eq!(codes(&report).last(), Some(&"file"), "{flags}");
        assert_eq!(bytes(), before, "{flags}");
    }
}
