//! Options and `sdlv.toml`.

use crate::reports::snapshot;
use crate::support::{Folder, LAMP, deadlocking, each, errors, repository, system};

fn lamp(settings: &str) -> Folder {
    Folder::with(&[("spec/lamp.pr", LAMP), ("spec/sdlv.toml", settings)])
}

#[test]
fn every_key_means_what_its_option_means() {
    let pairs = [
        ("queue = 1", "--queue 1"),
        ("instances = 9", "--instances 9"),
        ("on-full = 'lose'", "--on-full lose"),
        ("nodelay = true", "--nodelay"),
        ("interleave = true", "--interleave"),
        ("timers = 'any'", "--timers any"),
        ("env = 'none'", "--env none"),
        ("env-burst = 1", "--env-burst 1"),
        ("end-state = ['bulb@dark']", "--end-state bulb@dark"),
        ("allow = ['range', 'index']", "--allow range,index"),
        ("deny = 'discard'", "--deny discard"),
        ("max-states = 3", "--max-states 3"),
        ("reachable = 'Bulb@Lit'", "--reachable Bulb@Lit"),
        ("invariant = ['true']", "--invariant true"),
    ];
    let report = |settings, options| {
        let mut report = lamp(settings).json(&format!("check spec/lamp.pr --threads 1 {options}"));
        report["seconds"].take();
        report
    };
    let plain = report("", "");
    for (key, option) in pairs {
        assert_eq!(report(key, ""), report("", option), "{key}");
        assert_ne!(report(key, ""), plain, "{key}");
    }
    let harmless = "all = true\nthreads = 2\nno-reduce = true\nmax-time = '5m'\nmax-memory = '1G'";
    assert_eq!(report(harmless, ""), plain);
}

#[test]
fn options_win() {
    let folder = lamp("queue = 2\nnodelay = true\nmax-states = 1\nallow = 'range'\ndeny = 'discard'");
    let report =
        folder.json("check spec --queue 5 --nodelay=false --max-states 1M --deny range --allow discard");
    let assumed = |topic: &str| report["assumptions"][topic].as_str().unwrap();
    assert!(assumed("bounds").starts_with("5 signals") && !assumed("channels").contains("NODELAY"));
    assert_eq!([assumed("allowed"), assumed("denied")], ["discard", "range"]);
    assert_eq!(report["verdict"], "pass");
}

#[test]
fn other_settings_can_be_named_or_none() {
    let folder = lamp("invariant = 'false'");
    folder.write("other.toml", "max-states = 1");
    let verdicts = ["", "--no-settings", "--settings other.toml", "--settings missing.toml"]
        .map(|option| folder.verdict(&format!("check spec {option}")));
    assert_eq!(verdicts, ["fail", "pass", "inconclusive", "invalid"]);
}

#[test]
fn an_end_state_is_no_deadlock() {
    let folder = Folder::with_spec(&deadlocking());
    assert_eq!(folder.verdict("check s.pr"), "fail");
    assert_eq!(folder.verdict("check s.pr --end-state P@Waiting"), "pass");
}

#[test]
fn a_definition_on_the_command_line_wins() {
    let spec = system("SYNONYM n Integer = EXTERNAL;", "DCL q Integer;\nSTART; TASK q := 6 / n; STOP;");
    let folder = Folder::with(&[("s.pr", &spec), ("sdlv.toml", "[define]\nn = 0")]);
    assert_ne!(folder.verdict("check s.pr"), "pass");
    assert_eq!(folder.verdict("check s.pr --define N=1+1"), "pass");
}

#[test]
fn listed_values_are_all_that_the_environment_sends() {
    let verdict = |values| lamp(values).verdict("check spec --invariant 'Bulb.brightness /= 2'");
    let lists =
        ["", "values.dim = [1, 3]", "values.DIM = ['1 + 1']", "values.dim = [[2]]", "values.dim = []"];
    assert_eq!(lists.map(verdict), ["fail", "pass", "fail", "fail", "pass"]);
}

#[test]
fn each_property_has_its_own_verdict() {
    let folder =
        lamp("[property.lights]\nreachable = 'Bulb@Lit'\n[property.dark]\ninvariant = 'not Bulb@Lit'");
    let report = folder.json("check spec --all");
    assert_eq!(each(&report["properties"], "name"), ["lights", "dark"]);
    assert_eq!(each(&report["properties"], "verdict"), ["pass", "fail"]);
    let finding = &report["findings"][0];
    assert_eq!((&finding["file"], &finding["line"]), (&"spec/sdlv.toml".into(), &4.into()));
}

#[test]
fn listed_files_make_up_the_system() {
    let folder = Folder::with(&[
        ("a/main.pr", "SYSTEM s; BLOCK b REFERENCED; ENDSYSTEM;"),
        ("a/old.pr", "not SDL at all"),
        ("a/sdlv.toml", "files = ['main.pr', '../lib/b.txt']"),
        ("lib/b.txt", "BLOCK b; PROCESS p (1, 1); START; STOP; ENDPROCESS; ENDBLOCK;"),
    ]);
    let verdicts = ["a", "a/main.pr", "a/old.pr"].map(|it| folder.verdict(&format!("check {it}")));
    assert_eq!(verdicts, ["pass", "pass", "invalid"]);
    folder.write("a/sdlv.toml", "\nfiles = ['gone.pr']");
    assert_eq!(errors(&folder.json("check a")), ["settings a/sdlv.toml:2"]);
}

#[test]
fn all_faults_of_the_settings_are_told_at_once() {
    let settings = "qeue = 4\nqueue = 0\non_full = 'lose'\ntimers = 'anny'\nallow = ['queue-bound']\nthreads = [1]\n\
        [property.p]\ninvariant = 'true'\nreachable = 'true'\n[expect]\nverdict = 'pas'\nenv = 'none'";
    snapshot("settings-faults", &[("s.pr", &deadlocking()), ("sdlv.toml", settings)], "check .");
}

#[test]
fn wrong_names_point_into_the_settings() {
    let settings = "# größer\nend-state = ['Blub@Dark', 'Bulb@Drak', 'Bulb']\n[values]\ndimm = [1]\ndim = [0, 7, [1, 2]]\n\
        [property.'größe']\ninvariant = '''\n  Bulb@Dark or\n  Bulb.brihtness < 3'''";
    let arguments = "check . --invariant 'Bulb@Lid' --end-state Bulb@sleeping";
    snapshot("settings-names", &[("lamp.pr", LAMP), ("sdlv.toml", settings)], arguments);
}

#[test]
fn malformed_settings_are_refused_at_their_line() {
    for settings in ["\nenv = “none”", "\nqueue 4", "queue = 1\nqueue = 2", "allow = 'range'\ndeny = 'range'"]
    {
        assert_eq!(errors(&lamp(settings).json("lint spec")), ["settings spec/sdlv.toml:2"], "{settings}");
    }
}

#[test]
fn wrong_usage_is_refused_in_either_format() {
    let wrong = [
        "--queue 0",
        "--threads 0",
        "--instances -1",
        "--env-burst 0",
        "--max-time soon",
        "--max-memory 500",
        "--allow queue-bound",
        "--allow dedlock",
        "--allow range --deny range",
        "--define n",
        "--no-such-option",
    ];
    for option in wrong {
        assert_eq!(lamp("").run(&format!("check spec {option}")).status, Some(2), "{option}");
        assert_eq!(errors(&lamp("").json(&format!("check spec {option}"))), ["usage null:null"], "{option}");
    }
}

#[test]
fn settings_of_version_1_keep_their_meaning() {
    let folder = Folder::empty();
    let report = folder.json(&format!("check '{}'", repository("tests/stored/settings-version-1").display()));
    assert_eq!(report["verdict"], "pass", "{report}");
    assert_eq!(each(&report["properties"], "verdict"), ["pass"; 10]);
    insta::assert_snapshot!(format!("{:#}", report["assumptions"]));
}

#[test]
fn keys_are_read_in_any_letter_case_and_between_any_spaces_but_only_once() {
    let typed = "\u{c}Queue\u{a0}=\u{a0}3\n[PROPERTY.lit]\nReachable = 'Bulb@Lit'\n";
    let folder = Folder::with(&[("s.pr", LAMP), ("sdlv.toml", typed)]);
    let report = folder.json("check s.pr");
    assert!(report["assumptions"]["bounds"].as_str().unwrap().starts_with("3 signals"), "{report}");
    assert_eq!(report["properties"][0]["verdict"], "pass");
    folder.write("sdlv.toml", "queue = 3\nQUEUE = 4\n");
    assert_eq!(errors(&folder.json("check s.pr")), ["settings sdlv.toml:2"]);
}
