//! A directive of another tool that may change behaviour never ends in `pass`.

use crate::support::{Folder, ensure, judge_all, system};

fn folder(definitions: &str, action: &str) -> Folder {
    Folder::with(&[("a.pr", &system(definitions, &format!("DCL n Integer;\nSTART; {action} STOP;")))])
}

#[test]
fn each_form_is_named() {
    let table = [
        ("", "TASK '' /*#CODE f(); */;", "#CODE"),
        ("", "TASK 'first', '#CODE f();';", "#CODE"),
        ("", "TASK n := #CODE('f()');", "#CODE"),
        ("", "TASK n := 1 COMMENT '#CODE f();';", "#CODE"),
        ("", "TASK n := 1 COMMENT '#hook';", "#hook"),
        ("SIGNAL s /*#PRIO 5 */;", "", "#PRIO"),
        ("NEWTYPE U /*#UNION*/ STRUCT a, b Integer; ENDNEWTYPE;", "", "#UNION"),
        ("NEWTYPE T LITERALS x, y; /*#ADT (B) #BODY int f; */ ENDNEWTYPE;", "", "#ADT"),
        ("/*#SEPARATE #MAIN init(); */", "", "#MAIN"),
        ("/*#NOVEL*/", "", "#NOVEL"),
    ];
    judge_all(&table, |(definitions, action, name)| {
        let run = folder(definitions, action).run("check a.pr");
        let is_told = matches!(run.status, Some(2 | 3)) && run.stdout.contains(&format!("`{name}`"));
        ensure(is_told, || format!("{run:?}"))
    });
}

#[test]
fn harmless_ones_and_prose_are_silent() {
    let definitions =
        "/*#SEPARATE 'a' */ /*#NAME 'x' */ /*#SDTREF(SDL,a.ssy(1),2) */ /* #3 */ /* see #CODE */
        SYNONYM text Charstring = '#CODE';";
    let report = folder(definitions, "TASK n := Length(text) COMMENT '#1 of 2';").json("check a.pr");
    assert_eq!((&report["verdict"], &report["diagnostics"]), (&"pass".into(), &serde_json::json!([])));
}

#[test]
fn each_command_says_so() {
    let folder = folder("", "TASK n := 1 /*#CODE f(); */;");
    let commands = [
        ("check a.pr --dialect opengeode", 3),
        ("lint a.pr", 0),
        ("simulate a.pr", 0),
        ("translate a.pr --to promela", 0),
        ("translate a.pr --to if", 0),
        ("lts a.pr", 3),
        ("conform a.pr a.pr", 3),
    ];
    for (command, status) in commands {
        let run = folder.run(command);
        assert_eq!(run.status, Some(status), "{command}: {run:?}");
        assert!(run.output().contains("`#CODE`"), "{command}");
    }
}
