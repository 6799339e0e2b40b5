//! Finding, reading and writing files.

use crate::support::{Folder, LAMP, errors};

const MAIN: &str = "SYSTEM s; BLOCK b REFERENCED; ENDSYSTEM;";
const BLOCK: &str = "BLOCK b; PROCESS p REFERENCED; ENDBLOCK;";
const PROCESS: &str = "PROCESS p (1, 1); START; STOP; ENDPROCESS;";

#[test]
fn a_folder_stands_for_its_sdl_files() {
    let files = [("é x/a.PR", MAIN), ("é x/b.sdl", BLOCK), ("é x/c.Cif", PROCESS)];
    let others = [("é x/notes.txt", "?"), ("é x/._a.pr", "?"), ("é x/below/d.pr", "?")];
    let folder = Folder::with(&[files, others].concat());
    assert_eq!(folder.json("check 'é x'")["verdict"], "pass");
    assert_eq!(folder.json("check 'é x' 'é x/a.PR' './é x/b.sdl'")["verdict"], "pass");
    assert_eq!(folder.json("check 'é x/a.PR'")["verdict"], "invalid");
}

#[test]
fn what_cannot_be_read_is_named() {
    let folder = Folder::with(&[("empty/notes.txt", ""), ("blank.pr", "")]);
    assert_eq!(errors(&folder.json("check missing.pr")), ["file missing.pr:null"]);
    assert_eq!(errors(&folder.json("lint empty")), ["file empty:null"]);
    assert!(errors(&folder.json("check blank.pr"))[0].ends_with("blank.pr:1"));
}

#[test]
fn files_as_editors_save_them_give_the_same_report() {
    let savings: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().map(|latin1| latin1 as u8).collect(),
    ];
    let reports = savings.map(|save| {
        let folder = Folder::with(&[]);
        folder.write("lamp.pr", save(&format!("/* Lämpchen */\n{LAMP}")));
        folder.write("sdlv.toml", save("# Lämpchen\ninvariant = 'Bulb.brightness < 3'\n"));
        folder.json("check . --threads 1")["findings"].take()
    });
    assert_eq!((&reports[0][0]["kind"], &reports[0][0]["line"]), (&"invariant".into(), &2.into()));
    assert!(reports.iter().all(|report| *report == reports[0]));
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = Folder::with(&[("lamp.txt", LAMP), ("other.pr", MAIN), ("sdlv.toml", "queue = 3")]);
    for command in ["lts lamp.txt -o", "translate lamp.txt --to json -o"] {
        for target in ["lamp.txt", "./lamp.txt", "sdlv.toml", "other.pr", ".", "nowhere/out"] {
            let run = folder.run(&format!("{command} {target}"));
            assert!(run.status == Some(2) && run.stderr.contains("cannot write"), "{target}: {run:?}");
        }
    }
    assert_eq!(["lamp.txt", "other.pr", "sdlv.toml"].map(|it| folder.read(it)), [LAMP, MAIN, "queue = 3"]);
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
    assert_eq!(report.properties[0].verdict, checker::Verdict::Pass);
}
