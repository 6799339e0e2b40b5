//! `sdlv init`.

use crate::support::{Folder, LAMP, errors};

const METER: &str = "SYSTEM meter;
  SYNONYM size Integer = EXTERNAL, label Charstring = EXTERNAL, spare Integer = EXTERNAL;
  SYNONYM logs Boolean = EXTERNAL;
  SYNTYPE Slot = Integer CONSTANTS 1 : size ENDSYNTYPE;
  NEWTYPE Colour LITERALS red, blue; ENDNEWTYPE;
  NEWTYPE Pair STRUCT slot Slot; colour Colour; ENDNEWTYPE;
  SIGNAL clear, add(Integer), paint(Pair, Boolean), said(Charstring);
  CHANNEL c FROM ENV TO b WITH clear, add, paint; FROM b TO ENV WITH said; ENDCHANNEL;
  BLOCK b; PROCESS p (1, 1);
    DCL n Integer, pair Pair;
    START; ALTERNATIVE logs; (True): OUTPUT said(label); ELSE: ENDALTERNATIVE; OUTPUT said(label); NEXTSTATE idle;
    STATE idle;
      INPUT clear; NEXTSTATE -;
      INPUT add(n); DECISION n > 7; (True): NEXTSTATE -; ELSE: NEXTSTATE -; ENDDECISION;
      INPUT paint(pair); DECISION pair!colour; (red): NEXTSTATE -; ELSE: NEXTSTATE -; ENDDECISION;
  ENDPROCESS; ENDBLOCK;
ENDSYSTEM;";

#[test]
fn the_settings_list_synonyms_and_inputs_and_guess_nothing() {
    let folder = Folder::with(&[("meter.pr", METER)]);
    let run = folder.run("init --define \"label='a\\\"b'\"");
    insta::assert_snapshot!(format!("{METER}\n\n{}\n{}", run.stderr, folder.read("sdlv.toml")));
    assert_eq!(errors(&folder.json("check .")), ["missing-value meter.pr:2", "missing-value meter.pr:3"]);
    folder.write("sdlv.toml", folder.read("sdlv.toml").replace("\n# ", "\n"));
    assert_eq!(folder.verdict("check ."), "pass");
}

#[test]
fn the_settings_name_the_files_unless_the_folder_does() {
    let files = [
        ("a b/main.pr", "SYSTEM s; BLOCK b REFERENCED; ENDSYSTEM;"),
        ("a b/old.pr", "not SDL"),
        ("lib/b.pr", "BLOCK b; PROCESS p (1, 1); START; STOP; ENDPROCESS; ENDBLOCK;"),
    ];
    let folder = Folder::with(&files);
    assert_eq!(folder.run("init 'a b/main.pr' lib").status, Some(0));
    assert!(folder.read("a b/sdlv.toml").contains("\nfiles = [\"main.pr\", \"../lib/b.pr\"]\n"));
    assert_eq!(folder.verdict("check 'a b'"), "pass");
}

#[test]
fn nothing_is_written_over_settings_or_for_a_faulty_text() {
    let folder = Folder::with(&[("a/lamp.pr", LAMP), ("a/sdlv.toml", "mine"), ("b/bad.pr", "SYSTEM")]);
    assert_eq!(["init a", "init b", "init a -o -"].map(|it| folder.run(it).status), [2, 2, 0].map(Some));
    assert!(folder.read("a/sdlv.toml") == "mine" && !folder.path("b/sdlv.toml").exists());
}

#[test]
fn an_example_is_given_only_where_settings_can_spell_it() {
    let types = "T DEFINITIONS ::= BEGIN Pair ::= SEQUENCE { a BOOLEAN } Level ::= INTEGER (0 .. 3) END";
    let model = "system s; use t comment 't.asn'; signal both(Pair); signal dim(Level);
        channel c from env to b with both, dim; endchannel;
        block b; signalroute r from env to p with both, dim; connect c and r;
        process p; start; nextstate idle; state idle; input both, dim; nextstate -; endstate;
        endprocess p; endblock; endsystem;";
    let folder = Folder::with(&[("s.pr", model), ("t.asn", types)]);
    folder.run("init");
    let settings = folder.read("sdlv.toml");
    assert!(settings.contains("## both(Pair)") && settings.contains("# dim = [0]"), "{settings}");
    folder.write("sdlv.toml", settings.replace("\n# ", "\n"));
    assert_eq!(folder.verdict("check ."), "pass");
}
