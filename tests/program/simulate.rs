//! `sdlv simulate`: random runs, steered ones, and saved ones.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Finish, Folder, LAMP, Run, deadlocking, repository_text, system};

const DIM_ONLY: &str = r#"--invariant "Bulb.brightness < 3""#;

fn lamp() -> Folder {
    Folder::with(&[("lamp.pr", LAMP)])
}

fn steered(folder: &Folder, arguments: &str, commands: &str) -> Run {
    let mut child = folder.sdlv(arguments).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(commands.as_bytes()).unwrap();
    child.finish()
}

fn last_line(run: &Run) -> &str {
    run.stdout.lines().last().unwrap_or_default()
}

fn end(run: &Run) -> (Option<i32>, &str) {
    (run.status, last_line(run))
}

/// The numbered steps, without the lines around them.
fn steps(run: &Run) -> Vec<&str> {
    run.stdout.lines().filter(|it| it.starts_with("  ")).collect()
}

#[test]
fn a_seed_gives_the_same_run_in_every_release() {
    insta::assert_snapshot!(lamp().run("simulate lamp.pr --seed 7 --steps 12").stdout);
}

#[test]
fn the_printed_seed_repeats_the_run() {
    let folder = lamp();
    let first = folder.run("simulate lamp.pr --steps 60");
    let seed = first.stdout.lines().next().unwrap().rsplit(' ').next().unwrap();
    assert_eq!(folder.run(&format!("simulate lamp.pr --steps 60 --seed {seed}")).stdout, first.stdout);
    let [one, other] = [1, 2].map(|seed| folder.run(&format!("simulate lamp.pr --steps 60 --seed {seed}")));
    assert_ne!(steps(&one), steps(&other));
}

#[test]
fn a_random_run_ends_at_its_first_error() {
    let folder = Folder::with(&[("lamp.pr", LAMP), ("wait.pr", &deadlocking())]);
    let run = folder.run("simulate wait.pr --seed 1");
    assert_eq!(end(&run), (Some(1), "FAIL: deadlock in 1 step with --seed 1, at NOW = 0"));
    let run = folder.run(&format!("simulate lamp.pr --seed 1 {DIM_ONLY}"));
    assert!(run.status == Some(1) && last_line(&run).starts_with("FAIL: invariant"), "{run:?}");
}

#[test]
fn a_random_run_refuses_what_only_a_search_can_decide() {
    for flag in ["--ltl", "--progress"] {
        let run = lamp().run(&format!("simulate lamp.pr {flag} Bulb@Lit"));
        assert!(run.status == Some(2) && run.stderr.contains("sdlv check"), "{run:?}");
    }
}

#[test]
fn a_transition_with_too_many_ways_for_a_search_is_simulated_and_replayed() {
    let body = "DCL a, b, c Wide; START; TASK a := ANY(Wide), b := ANY(Wide), c := ANY(Wide); STOP;";
    let folder = Folder::with_spec(&system("SYNTYPE Wide = Integer CONSTANTS 0 : 999 ENDSYNTYPE;", body));
    let first = folder.run("simulate s.pr --seed 3 --save-trace run.json");
    let again = folder.run("simulate s.pr --replay run.json");
    assert_eq!((first.status, again.status, steps(&first)), (Some(0), Some(0), steps(&again)));
}

#[test]
fn a_quiet_run_prints_what_the_model_writes_and_says_when_it_is_cut_off() {
    let body = "DCL n Integer := 0; START; NEXTSTATE s;
        STATE s; PROVIDED n >= 0; TASK n := n + 1; CALL writeln(n); NEXTSTATE -; ENDSTATE;";
    let run = Folder::with_spec(&system("", body)).run("simulate s.pr --quiet --steps 4 --dialect opengeode");
    assert_eq!((run.status, run.stdout.replace(' ', "").as_str()), (Some(0), "1\n2\n3\n"), "{run:?}");
    assert!(run.stderr.contains("`--steps N` goes further"));
}

#[test]
fn a_session() {
    let commands = "1\n1\n1\nshow\n4\n1\nshow bulb\nback 2\nrandom 2\n99\nshow lamp\nfly\ntrace\nquit\n";
    insta::assert_snapshot!(steered(&lamp(), "simulate lamp.pr --interactive --seed 1", commands).stdout);
}

#[test]
fn a_session_is_saved_and_taken_up_again() {
    let folder = lamp();
    steered(&folder, "simulate lamp.pr -i", "1\r\n1\r\n1\r\nsave first.json\r\n");
    let run =
        steered(&folder, "simulate lamp.pr -i --replay first.json --save-trace second.json", "show\n1\n");
    assert!(run.stdout.contains("timer off expires in 3"), "{run:?}");
    let run = folder.run("simulate lamp.pr --replay second.json");
    assert_eq!(end(&run), (Some(0), "DONE: the whole run replays (4 steps), with no error"));
}

#[test]
fn a_trace_never_replaces_an_input() {
    let folder = lamp();
    for command in ["check", "simulate"] {
        assert_eq!(folder.run(&format!("{command} lamp.pr --save-trace lamp.pr")).status, Some(2));
    }
    assert!(steered(&folder, "simulate lamp.pr -i", "save lamp.pr\n").stderr.contains("it is an input"));
    assert_eq!(folder.read("lamp.pr"), LAMP);
}

/// The lamp, with a saved run of a first release in which it gets too bright.
fn first_release(lamp: &str) -> Folder {
    Folder::with(&[("lamp.pr", lamp), ("run.json", &repository_text("tests/stored/trace-version-1.json"))])
}

#[test]
fn a_trace_of_version_1_replays() {
    let run = first_release(LAMP).run("simulate lamp.pr --replay run.json");
    assert_eq!(end(&run), (Some(1), "FAIL: the whole run replays (5 steps), with invariant as saved"));
}

#[test]
fn a_change_that_leaves_the_run_alone_is_no_departure() {
    let changed = LAMP
        .replace("brightness Level := 0;", "brightness Level := 0, uses Integer := 0;\n\n")
        .replace("INPUT switch_on;", "INPUT dim; NEXTSTATE -; INPUT switch_on; TASK uses := uses + 1;")
        .replace("Lit", "LIT");
    let run = first_release(&changed).run("simulate lamp.pr --replay run.json");
    assert_eq!(end(&run), (Some(1), "FAIL: the whole run replays (5 steps), with invariant as saved"));
}

#[test]
fn a_replay_says_where_the_specification_departs() {
    let changes = [
        ("OUTPUT glow(brightness)", "TASK brightness := brightness / 2; OUTPUT glow(brightness)"),
        ("NOW + 3", "NOW + 4"),
        ("INPUT dim(brightness); OUTPUT glow(brightness); NEXTSTATE -;", ""),
    ];
    let told = changes.map(|(old, new)| {
        let run = first_release(&LAMP.replace(old, new)).run("simulate lamp.pr --replay run.json");
        assert_eq!(run.status, Some(3));
        format!("{old} => {new}\n{}", run.stdout.split_once("\n\n").unwrap().1)
    });
    insta::assert_snapshot!(told.join("\n"));
}

#[test]
fn a_loop_is_judged_again() {
    let folder = lamp();
    folder.write("sdlv.toml", "[property.calm]\nltl = '<> [] Bulb@Dark'");
    assert_eq!(folder.run("check lamp.pr --save-trace run.json").status, Some(1));
    assert!(last_line(&folder.run("simulate lamp.pr --replay run.json")).ends_with("with ltl as saved"));
    folder.write("sdlv.toml", "[property.calm]\nltl = '[] <> Bulb@Dark'");
    let run = folder.run("simulate lamp.pr --replay run.json");
    assert!(run.status == Some(0) && last_line(&run).ends_with("the saved ltl is gone"), "{run:?}");
}

#[test]
fn the_premise_in_the_help_excludes_a_saved_silence() {
    let folder = lamp();
    folder.write("sdlv.toml", "[property.lights]\nltl = '<> Bulb@Lit'");
    let report = folder.json("check lamp.pr --save-trace run.json");
    assert!(last_line(&folder.run("simulate lamp.pr --replay run.json")).ends_with("with ltl as saved"));
    let advice = report["findings"][0]["help"].as_str().unwrap().split('`').nth(1).unwrap();
    folder.write("sdlv.toml", format!("[property.lights]\nltl = '{}'", advice.replace("...", "<> Bulb@Lit")));
    assert!(last_line(&folder.run("simulate lamp.pr --replay run.json")).ends_with("the saved ltl is gone"));
    assert_eq!(folder.verdict("check lamp.pr"), "pass");
}

#[test]
fn a_file_that_is_no_trace_is_refused_with_the_cause() {
    let folder = first_release(LAMP);
    let saved = folder.read("run.json");
    let damages = [
        (saved.replace("\"version\": 1", "\"version\": 3"), "use a newer sdlv"),
        (saved[..saved.len() / 2].to_owned(), "cut off"),
        (saved.replace("\"queue\": 8", "\"queue\": 0"), "`queue` is out of range"),
        (folder.run("check lamp.pr --format json").stdout, "`--save-trace FILE` writes one"),
        (LAMP.to_owned(), "no saved trace"),
    ];
    for (text, cause) in damages {
        folder.write("run.json", text);
        let run = folder.run("simulate lamp.pr --replay run.json");
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{cause}: {run:?}");
    }
}
