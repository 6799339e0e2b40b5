//! `sdlv conform`.

use crate::reports::snapshot;
use crate::support::{Folder, LAMP, each, errors, items, kinds, repository, system, verdict};

const RELATIONS: [&str; 5] = ["included", "includes", "ioco", "strong", "branching"];

/// A process that takes `a`, `b` and `n`, and sends `x`, `y` and `m`.
fn machine(body: &str) -> String {
    let signals = "SYNTYPE Two = Integer CONSTANTS 0 : 1 ENDSYNTYPE; SIGNAL a, b, n(Two), x, y, m(Integer);
  CHANNEL c FROM ENV TO blk WITH a, b, n; FROM blk TO ENV WITH x, y, m; ENDCHANNEL;";
    system(signals, &format!("DCL k Integer := 0; TIMER t;\nSTART; NEXTSTATE s;\n{body}"))
        .replace("BLOCK b;", "BLOCK blk;")
}

/// The verdict, and the trace of the first finding.
fn outcome(folder: &Folder, arguments: &str) -> String {
    let report = folder.json(&format!("conform {arguments}"));
    let trace = items(&report["findings"]).first().map(|it| each(&it["trace"], "text")).unwrap_or_default();
    [vec![verdict(&report)], trace].concat().join(" ")
}

fn compared(implementation: &str, specification: &str, options: &str) -> String {
    outcome(
        &Folder::with(&[("i.pr", implementation), ("s.pr", specification)]),
        &format!("i.pr s.pr {options}"),
    )
}

#[test]
fn table_1_of_the_framework_is_reproduced() {
    let path = |name: &str| format!("'{}'", repository(&format!("corpus/fmct/{name}")).display());
    let of = |name, relation| {
        outcome(&Folder::empty(), &format!("{} {} --relation {relation}", path(name), path("specification")))
    };
    let table = ["i1", "i2", "i3"].map(|name| [of(name, "included"), of(name, "includes")]);
    let expected = [
        ["pass", "pass"],
        ["fail ?ConReq !DT", "fail ?ConReq !CR"],
        ["fail ?ConReq ?CC !ConConf ?ConReq", "pass"],
    ];
    assert_eq!(table, expected);
}

#[test]
fn a_system_conforms_to_itself_and_to_its_graph() {
    let folder = Folder::with(&[("lamp.pr", LAMP), ("loud.pr", &LAMP.replace("glow", "GLOW"))]);
    folder.run("lts lamp.pr -o lamp.aut");
    for relation in RELATIONS {
        // The graph lacks the inputs that are discarded, so as a specification for ioco it is stricter.
        let graph = (relation != "ioco").then_some("lamp.pr lamp.aut");
        for pair in ["loud.pr lamp.pr", "loud.pr lamp.pr --time hidden"].into_iter().chain(graph) {
            assert_eq!(
                outcome(&folder, &format!("{pair} --relation {relation}")),
                "pass",
                "{pair} {relation}"
            );
        }
    }
}

#[test]
fn a_failure_is_a_trace_and_a_chart() {
    let wrapping = LAMP.replace("glow(brightness)", "glow(brightness MOD 3)");
    let files = [("impl.pr", wrapping.as_str()), ("spec.pr", LAMP)];
    snapshot("conform", &files, "conform impl.pr spec.pr --relation ioco");
    let folder = Folder::with(&files);
    assert_eq!(folder.run("conform impl.pr spec.pr --chart d.msc").status, Some(1));
    assert!(folder.read("d.msc").contains("out glow(0) to env"));
    assert_eq!(folder.verdict("msc check d.msc"), "pass");
}

#[test]
fn an_input_that_is_left_out_never_passes_ioco() {
    let specification = machine(
        "STATE s; INPUT a; NEXTSTATE u; STATE u; INPUT a; NEXTSTATE v; STATE v; INPUT b; OUTPUT x; NEXTSTATE s;",
    );
    let without = |old, new| compared(&specification.replace(old, new), &specification, "--relation ioco");
    for (old, new) in [
        ("INPUT b; OUTPUT x; NEXTSTATE s;", "INPUT a; NEXTSTATE -;"),
        ("INPUT b; OUTPUT x; NEXTSTATE s;", "SAVE b;"),
        ("STATE u; INPUT a; NEXTSTATE v;", "STATE u; SAVE a;"),
        ("INPUT a; NEXTSTATE v;", "INPUT a; STOP;"),
    ] {
        assert_eq!(without(old, new), "fail ?a ?a ?b quiescence", "{new}");
    }
    let deaf = specification.replace("WITH a, b, n", "WITH a, n").replace("INPUT b;", "INPUT n;");
    assert_eq!(compared(&deaf, &specification, "--relation ioco"), "fail ?a ?a ?b quiescence");
    // What the specification does not take is not asked for.
    assert_eq!(without("\nSTATE s;", "\nSTATE s; INPUT n; OUTPUT y; NEXTSTATE -;"), "pass");
}

#[test]
fn values_are_sent_as_the_specification_has_them() {
    let specification = machine("STATE s; INPUT n(k); OUTPUT m(k); NEXTSTATE -;");
    let with = |sort| {
        compared(&specification.replace("Integer CONSTANTS 0 : 1", sort), &specification, "--relation ioco")
    };
    assert_eq!([with("Integer"), with("Integer CONSTANTS 0 : 0")], ["pass", "fail ?n(1) quiescence"]);
}

#[test]
fn time_is_observed_in_a_common_unit_or_hidden() {
    let after = |delay| {
        machine(&format!(
            "STATE s; INPUT a; SET (NOW + {delay}, t); NEXTSTATE u; STATE u; INPUT t; OUTPUT x; NEXTSTATE s;"
        ))
    };
    assert_eq!(compared(&after(4), &after(6), "--relation ioco"), "fail ?a tick(4) !x");
    assert_eq!(compared(&after(4), &after(6), "--relation ioco --time hidden"), "pass");
    let twice = after(3)
        .replace("INPUT t; OUTPUT x;", "INPUT t; SET (NOW + 3, t); NEXTSTATE v; STATE v; INPUT t; OUTPUT x;");
    assert_eq!(compared(&twice, &after(6), "--relation branching"), "pass");
    // A timer that changes nothing cannot be seen.
    let plain = machine("STATE s; INPUT a; OUTPUT x; NEXTSTATE -;").replace("TIMER t;", "");
    let timed = machine("STATE s; INPUT a; SET (NOW + 2, t); OUTPUT x; NEXTSTATE -;");
    assert_eq!(compared(&timed, &plain, "--relation ioco"), "pass");
}

#[test]
fn a_bound_on_either_side_is_inconclusive() {
    let sound = machine("STATE s; INPUT a; OUTPUT x; NEXTSTATE -;");
    let cut =
        sound.replace("OUTPUT x;", "DECISION ANY; (): OUTPUT x; (): TASK k := 1 / k; OUTPUT y; ENDDECISION;");
    let sampled = machine("STATE s; INPUT n(k); OUTPUT x; NEXTSTATE -;").replace(" CONSTANTS 0 : 1", "");
    let frozen = machine("STATE s; INPUT a; NEXTSTATE -; PROVIDED True; NEXTSTATE -;");
    let pairs = [(&cut, &cut), (&sampled, &sampled), (&frozen, &frozen), (&cut, &sound), (&sound, &cut)];
    for relation in RELATIONS.map(|it| format!("--relation {it}")) {
        for (ours, theirs) in pairs {
            assert_eq!(compared(ours, theirs, &relation), "inconclusive", "{relation}\n{ours}{theirs}");
        }
        assert_eq!(compared(LAMP, LAMP, &format!("{relation} --max-states 5")), "inconclusive");
    }
}

#[test]
fn signals_are_renamed_and_hidden() {
    let specification = machine("STATE s; INPUT a; OUTPUT x; NEXTSTATE -;");
    let other = machine("STATE s; INPUT b; OUTPUT m(1), y; NEXTSTATE -;");
    for relation in ["included", "ioco", "branching"] {
        let options = format!("--relation {relation} --rename-impl a=b,b=a --rename y=x");
        assert_eq!(compared(&other, &specification, &options), "fail ?a !m(1)");
        assert_eq!(compared(&other, &specification, &format!("{options} --hide m")), "pass");
    }
}

#[test]
fn a_context_blurs_the_order_of_inputs_and_outputs() {
    let specification = machine("STATE s; INPUT a; OUTPUT x; NEXTSTATE u; STATE u; INPUT b; NEXTSTATE s;");
    let queued = |options| compared(&specification, &specification, &format!("--context 1 {options}"));
    assert_eq!([queued("--relation ioco"), queued("--relation includes")], ["pass"; 2]);
    assert_eq!(queued("--relation included"), "fail ?a ?b");
    assert_eq!(queued("--relation included --context-on-both"), "pass");
}

#[test]
fn options_are_checked_first_and_go_to_whoever_has_them() {
    let plain = machine("STATE s; INPUT a; OUTPUT m(2); NEXTSTATE -;");
    let open = plain.replace("m(2)", "m(size)").replace("SIGNAL", "SYNONYM size Integer = EXTERNAL; SIGNAL");
    let folder =
        Folder::with(&[("i.pr", &plain), ("s.pr", &open), ("sdlv.toml", "constraint = ['size <= 3']")]);
    let with_size = |size| outcome(&folder, &format!("i.pr s.pr --define size={size}"));
    assert_eq!([2, 3].map(with_size), ["pass", "fail ?a !m(2)"]);
    assert_eq!(kinds(&folder.json("conform i.pr s.pr --define size=4")), ["static-conformance"]);
    assert_eq!(errors(&folder.json("check s.pr --define size=4")), ["constraint sdlv.toml:1"]);
    assert_eq!(outcome(&folder, "i.pr s.pr --define size=2 --define sise=2"), "invalid");
}

#[test]
fn labels_without_a_direction_need_one_for_ioco() {
    let specification = "des (0, 2, 2)\n(0, coin, 1)\n(1, tea, 0)";
    let folder = Folder::with(&[("i.aut", "des (0, 1, 2)\n(0, coin, 1)"), ("s.aut", specification)]);
    assert_eq!(outcome(&folder, "i.aut s.aut --relation included"), "pass");
    assert_eq!(outcome(&folder, "i.aut s.aut --relation ioco"), "invalid");
    assert_eq!(outcome(&folder, "i.aut s.aut --relation ioco --input coin"), "fail ?coin quiescence");
}
