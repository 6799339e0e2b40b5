//! `sdlv lts` and `check --mcl`.

use serde_json::json;

use crate::reports::snapshot;
use crate::support::{Folder, LAMP, each, errors, items, kinds, system};

const MACHINE: &str = "des (0, 7, 6)
(0, \"COIN !1\", 1)
(0, \"COIN !1\", 2)
(1, tau, 3)
(3, TEA, 0)
(2, TEA, 0)
(2, KICK, 4)
(4, i, 5)
";

#[test]
fn a_graph_is_relabelled_and_then_minimised() {
    let folder = Folder::with(&[("m.aut", MACHINE)]);
    let header =
        |options| folder.run(&format!("lts m.aut {options}")).stdout.lines().next().unwrap().to_owned();
    let headers = ["", "--minimize strong", "--minimize branching", "--minimize trace"].map(header);
    assert_eq!(headers, ["des (0, 7, 6)", "des (0, 7, 6)", "des (0, 5, 4)", "des (0, 3, 3)"]);
    let small = folder.run("lts m.aut --rename COIN=PAY --keep PAY,TEA --minimize trace").stdout;
    assert_eq!(small, "des (0, 2, 2)\n(0, \"PAY !1\", 1)\n(1, \"TEA\", 0)\n");
    assert_eq!(folder.run("lts m.aut -o m.dot").status, Some(0));
    assert!(folder.read("m.dot").contains("2 -> 4 [label=\"KICK\"];"));
}

#[test]
fn an_incomplete_graph_proves_nothing_when_it_is_read_again() {
    let directive = LAMP.replace("TIMER off;", "TIMER off; /*#CODE f(); */");
    let folder =
        Folder::with(&[("a.pr", LAMP), ("b.pr", &directive), ("f.mcl", "[true* . {glow !7}] false")]);
    let commands = ["check g.aut --mcl f.mcl", "conform g.aut a.pr --relation included", "lts g.aut --query"];
    for source in ["a.pr --max-states 3", "b.pr"] {
        assert_eq!(folder.run(&format!("lts {source} -o g.aut")).status, Some(3));
        for command in commands {
            assert_eq!(folder.verdict(command), "inconclusive", "{source}: {command}");
        }
    }
}

#[test]
fn queries_are_answered() {
    snapshot("lts-query", &[("m.aut", MACHINE)], "lts m.aut --query");
    let answers = Folder::with(&[("lamp.pr", LAMP)])
        .json("lts lamp.pr --query deadlocks,labels --time hidden --hide dim");
    assert_eq!(answers["answers"]["deadlocks"], json!({ "count": 0 }));
    let labels: Vec<_> = answers["answers"]["labels"].as_object().unwrap().keys().collect();
    assert_eq!(labels, ["!glow(0)", "!glow(1)", "!glow(2)", "!glow(3)", "?switch_on", "i"]);
}

#[test]
fn a_slip_in_a_file_or_a_pattern_is_refused() {
    let folder =
        Folder::with(&[("m.aut", MACHINE), ("bad.aut", &MACHINE.replace("(2, KICK, 4)", "(2, KICK, 6)"))]);
    assert_eq!(errors(&folder.json("lts bad.aut")), ["aut bad.aut:7"]);
    let slip = folder.run("lts m.aut --keep TAE");
    assert!(slip.status == Some(2) && slip.stderr.contains("names no label"), "{slip:?}");
}

#[test]
fn a_formula_is_refuted_in_the_terms_of_sdl() {
    let formula = "(* The lamp never glows at more than 2. *)\n[ true* . { dim ?n:nat } . true* . { glow !n where n > 2 } ] false";
    snapshot("mcl", &[("lamp.pr", LAMP), ("dim.mcl", formula)], "check lamp.pr --mcl dim.mcl");
}

#[test]
fn a_formula_on_a_graph_has_a_witness() {
    let again = "< { COIN ?n:nat } . tau* . TEA > @";
    let files = [("m.aut", MACHINE), ("again.mcl", again), ("tea.mcl", "INEVITABLE (TEA)")];
    snapshot("mcl-aut", &files, "check m.aut --mcl again.mcl --mcl tea.mcl");
    let folder = Folder::with(&files);
    assert_eq!(folder.verdict("check m.aut --mcl tea.mcl --witness w.aut"), "fail");
    assert_eq!(folder.read("w.aut"), "des (0, 3, 4)\n(0, \"COIN !1\", 1)\n(1, \"KICK\", 2)\n(2, \"i\", 3)\n");
}

#[test]
fn formulas_come_from_the_settings_and_from_libraries() {
    let folder = Folder::with(&[
        ("lamp/lamp.pr", LAMP),
        ("lamp/sdlv.toml", "mcl = ['formulas/on.mcl']"),
        ("lamp/formulas/on.mcl", "library own.mcl end_library AG (EF (CAN (switch_on)))"),
        ("lamp/formulas/own.mcl", "macro CAN (A) =\n< A > true end_macro"),
    ]);
    let report = folder.json("check lamp");
    assert_eq!((&report["verdict"], each(&report["properties"], "kind")), (&json!("pass"), vec!["mcl"]));
    folder.write("lamp/formulas/own.mcl", "macro CAN (A) =\n< A > ture end_macro");
    assert_eq!(errors(&folder.json("check lamp")), ["mcl-formula lamp/formulas/own.mcl:2"]);
}

#[test]
fn a_formula_never_passes_behind_a_bound() {
    let signals =
        "SIGNAL put(Integer), bad; CHANNEL c FROM ENV TO b WITH put; FROM b TO ENV WITH bad; ENDCHANNEL;";
    let body = "DCL n Integer; START; NEXTSTATE on;
        STATE on; INPUT put(n); DECISION n * n = 1369; (True): OUTPUT bad; (False): ENDDECISION; NEXTSTATE -;";
    let folder = Folder::with_spec(&system(signals, body));
    for formula in ["NEVER (bad)", "POSSIBLE (bad)", "NEVER ({ put !37 })"] {
        folder.write("f.mcl", formula);
        let report = folder.json("check s.pr --mcl f.mcl");
        assert_eq!(report["verdict"], "inconclusive", "{formula}");
        assert_eq!(items(&report["properties"])[0]["verdict"], "inconclusive", "{formula}");
    }
    folder.write("sdlv.toml", "[values]\nput = [37]");
    assert_eq!(kinds(&folder.json("check s.pr --mcl f.mcl")), ["mcl"]);
}

#[test]
fn a_counterexample_replays() {
    let folder = Folder::with(&[("lamp.pr", LAMP), ("f.mcl", "[ true* ] [ true* . { glow !2 } ] -|")]);
    assert_eq!(folder.run("check lamp.pr --mcl f.mcl --save-trace t.json").status, Some(1));
    let replay = folder.run("simulate lamp.pr --replay t.json");
    assert!(replay.status != Some(2) && replay.stdout.contains("glow(2)"), "{replay:?}");
}
