//! `sdlv msc`.

use crate::reports::snapshot;
use crate::support::{
    Folder, assert_contains, each, errors, items, kinds, repository, repository_text, verdict,
};

fn example(name: &str) -> String {
    repository_text(&format!("corpus/charts/{name}.msc"))
}

#[test]
fn each_example_has_the_findings_that_it_names() {
    for entry in std::fs::read_dir(repository("corpus/charts")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let expected = text.lines().find_map(|it| it.trim().strip_prefix("finds:")).unwrap();
        let report = Folder::with(&[("a.msc", &text)]).json("msc check a.msc");
        let mut kinds = kinds(&report);
        kinds.sort_unstable();
        assert_eq!(kinds.join(" "), expected.trim(), "{text}");
    }
}

#[test]
fn a_conflict_of_bounds_is_told_and_drawn() {
    let text = example("new-orleans");
    let chart = &text[text.find("msc new").unwrap()..];
    snapshot("chart-timing", &[("war.msc", chart)], "msc check war.msc --allow race");
    snapshot("chart-drawing", &[("war.msc", chart)], "msc draw war.msc");
}

#[test]
fn error_handling_can_be_hidden() {
    let folder = Folder::with(&[("a.msc", &example("file-transfer"))]);
    for kind in ["error", "timeout", "give_*", "failure"] {
        assert_eq!(folder.verdict(&format!("msc check a.msc --hide '{kind}'")), "pass", "{kind}");
    }
    assert!(folder.run("msc draw a.msc --to dot").stdout.contains("give_up"));
    assert!(!folder.run("msc draw a.msc --to svg --hide error").stdout.contains("give_up"));
    assert_eq!(folder.verdict("msc check a.msc --hide eror"), "invalid");
}

#[test]
fn a_path_becomes_one_chart_that_is_read_back() {
    let folder = Folder::with(&[("a.msc", &example("file-transfer"))]);
    assert_eq!(folder.run("msc draw a.msc --path send_block,data,done -o way.msc").status, Some(0));
    let way = folder.read("way.msc");
    assert_eq!((way.matches("out block").count(), way.matches("endmsc").count()), (2, 1), "{way}");
    assert_eq!(folder.verdict("msc check way.msc"), "pass");
    let backwards = folder.run("msc draw a.msc --path done,data");
    assert_contains(&backwards.stderr, &["no path leads from `done` to `data`"]);
}

#[test]
fn several_files_are_one_document() {
    let graph = "msc top; initial connect a; a: reference part connect b; b: final; endmsc;";
    let part = "msc part;\n a: instance;\n a: stoptimer t;\n a: timeout t;\nendmsc;";
    let folder = Folder::with(&[("top.msc", graph), ("part.msc", part)]);
    assert_eq!(errors(&folder.json("msc check top.msc")), ["chart-name top.msc:1"]);
    let report = folder.json("msc check top.msc part.msc");
    let finding = &items(&report["findings"])[0];
    assert_eq!((finding["file"].as_str(), finding["line"].as_u64()), (Some("part.msc"), Some(4)));
}

/// The verdict on the system that is derived from a chart, and the kinds of its findings.
fn derived(chart: &str, options: &str) -> String {
    let folder = Folder::with(&[("a.msc", chart)]);
    assert_eq!(folder.run(&format!("msc synthesize a.msc -o a.pr {options}")).stderr, "");
    let report = folder.json("check a.pr --threads 1 --deny discard --deny dead-code");
    assert_eq!(each(&report["diagnostics"], "message"), [""; 0], "{}", folder.read("a.pr"));
    [vec![verdict(&report)], kinds(&report)].concat().join(" ")
}

#[test]
fn a_derived_system_passes_unless_a_choice_is_not_local() {
    assert_eq!(derived(&example("patent-office"), ""), "pass");
    assert_eq!(derived(&example("file-transfer"), "--hide error"), "pass");
    let collision = "msc m; a: instance; b: instance; all: alt begin;
        a: out x to b; b: in x from a; b: out ok to a; a: in ok from b; alt;
        b: out y to a; a: in y from b; a: out ok to b; b: in ok from a; alt end; endmsc;";
    assert_eq!(derived(collision, ""), "fail deadlock");
}

#[test]
fn a_derived_system_has_values_timers_and_creation() {
    let chart = "msc state; input: instance; Time: instance; new-one.x: instance;
        input: in begin(3) from env;
        input: create new-one.x;
        input: starttimer start [2.5]; input: timeout start;
        input: concurrent; input: out task(1, TRUE) to Time; input: out task(-2, FALSE) to new-one.x; input: endconcurrent;
        Time: in task(1, TRUE) from input;
        new-one.x: in task(-2, FALSE) from input; new-one.x: action 'it''s */ over'; new-one.x: stop;
        input, Time: alt begin;
          Time: out answer({ a 1 }) to input; input: in answer({ a 1 }) from Time; input: out good to env;
        alt;
          Time: out answer('no') to input; input: in answer('no') from Time; input: out bad to lost;
        alt end;
        input, Time: loop <0,2> begin; input: out again to Time; Time: in again from input; loop end;
        endmsc;";
    assert_eq!(derived(chart, ""), "pass");
}

#[test]
fn a_small_system_is_derived() {
    let chart = "msc ping;\n  a: instance; b: instance;\n  all: loop begin;\n    a: out ping to b; b: in ping from a;\n    \
        b: out pong(1) to a; a: in pong(1) from b;\n  loop end;\nendmsc;";
    snapshot("chart-synthesis", &[("ping.msc", chart)], "msc synthesize ping.msc");
}
