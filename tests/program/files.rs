//! Finding, reading and writing files.

use crate::support::{Folder, LAMP, ensure, errors, judge_all};

const MAIN: &str = "SYSTEM s; BLOCK b REFERENCED; ENDSYSTEM;";
const BLOCK: &str = "BLOCK b; PROCESS p REFERENCED; ENDBLOCK;";
const PROCESS: &str = "PROCESS p (1, 1); START; STOP; ENDPROCESS;";

#[test]
fn a_folder_stands_for_its_sdl_files() {
    let files = [("é x/a.PR", MAIN), ("é x/b.sdl", BLOCK), ("é x/c.Cif", PROCESS)];
    let others = [("é x/notes.txt", "?"), ("é x/._a.pr", "?"), ("é x/below/d.pr", "?")];
    let folder = Folder::with(&[files, others].concat());
    assert_eq!(folder.verdict("check 'é x'"), "pass");
    assert_eq!(folder.verdict("check 'é x' 'é x/a.PR' './é x/b.sdl'"), "pass");
    assert_eq!(folder.verdict("check 'é x/a.PR'"), "invalid");
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::with(&[("empty/notes.txt", ""), ("blank.pr", "")]);
    assert_eq!(errors(&folder.json("check missing.pr")), ["file missing.pr:null"]);
    assert_eq!(errors(&folder.json("lint empty")), ["file empty:null"]);
    assert!(errors(&folder.json("check blank.pr"))[0].ends_with("blank.pr:1"));
}

#[test]
fn an_output_never_replaces_an_input() {
    let files = [
        ("lamp.txt", LAMP),
        ("other.pr", MAIN),
        ("types.ASN", "-- somebody's work"),
        ("sdlv.toml", "mcl = 'formula.txt'"),
        ("formula.txt", "true"),
    ];
    let folder = Folder::with(&files);
    let commands = [
        "lts lamp.txt -o",
        "translate lamp.txt --to json -o",
        "testgen lamp.txt -o",
        "conform lamp.txt lamp.txt --chart",
        "simulate lamp.txt --save-trace",
        "check lamp.txt --save-trace",
        "check lamp.txt --report",
        "check lamp.txt --witness",
    ];
    let targets = files.map(|(name, _)| name).into_iter().chain(["./lamp.txt", ".", "nowhere/out"]);
    let all = targets.flat_map(|target| commands.map(|command| format!("{command} {target}")));
    judge_all(&Vec::from_iter(all), |command| refuses_to_write(&folder, command));
    assert_eq!(files.map(|(name, _)| folder.read(name)), files.map(|(_, text)| text));
}

#[test]
fn an_output_replaces_no_graph_chart_or_trace_that_is_read() {
    let folder = Folder::with(&[("s/lamp.pr", LAMP), ("s/sdlv.toml", "msc = 'run.msc'"), ("lamp.pr", LAMP)]);
    folder.run("simulate lamp.pr --seed 1 --steps 4 --chart s/run.msc --save-trace run.txt");
    folder.run("lts lamp.pr -o lamp.aut");
    let contents = || ["s/run.msc", "run.txt", "lamp.aut"].map(|it| folder.read(it));
    let before = contents();
    let commands = [
        "lts lamp.aut --minimize strong -o lamp.aut",
        "msc draw s/run.msc -o s/run.msc",
        "msc synthesize s/run.msc -o s/run.msc",
        "testgen lamp.pr --purpose s/run.msc -o s/run.msc",
        "check s --chart s/run.msc",
        "batch s --junit s/run.msc",
        "simulate lamp.pr --replay run.txt --chart run.txt",
        "simulate lamp.pr --replay run.txt --interactive --save-trace run.txt",
    ];
    judge_all(&commands, |command| refuses_to_write(&folder, command));
    assert_eq!(contents(), before);
}

#[test]
fn a_read_only_file_stays() {
    let folder = Folder::with(&[("lamp.pr", LAMP), ("kept.aut", "old")]);
    folder.make_read_only("kept.aut");
    assert_eq!(refuses_to_write(&folder, "lts lamp.pr -o kept.aut"), Ok(()));
    assert_eq!(folder.read("kept.aut"), "old");
}

fn refuses_to_write(folder: &Folder, command: &str) -> Result<(), String> {
    let run = folder.run(command);
    ensure(run.status == Some(2) && run.output().contains("cannot write"), || format!("{command}: {run:?}"))
}

#[test]
fn an_output_is_replaced_whole_or_not_at_all() {
    let old = "old\n".repeat(100_000);
    let folder = Folder::with(&[("lamp.pr", LAMP), ("bad.pr", "SYSTEM"), ("out.aut", &old)]);
    assert_eq!(folder.run("lts bad.pr -o out.aut").status, Some(2));
    assert_eq!(folder.read("out.aut"), old);
    assert_eq!(folder.run("lts lamp.pr -o out.aut").status, Some(0));
    assert_eq!(folder.read("out.aut"), folder.run("lts lamp.pr").stdout);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 3);
}

#[test]
fn the_model_as_json_can_be_checked_again() {
    let folder =
        Folder::with(&[("lamp.pr", LAMP), ("sdlv.toml", "values.dim = [1, 2]\nreachable = 'sent glow(2)'")]);
    let file: if_ir::json::ModelFile =
        serde_json::from_str(&folder.run("translate . --to json").stdout).unwrap();
    assert_eq!((file.format.as_str(), file.version), ("sdlv-model", 2));
    let mut system = if_ir::System::close(file.model, file.options, file.properties).unwrap();
    let report = checker::check(&mut system, &checker::Search::default());
    assert_eq!(folder.json("check .")["states"], report.states);
    assert_eq!(report.properties[0].verdict, common::Verdict::Pass);
}
