//! What reports look like.

use crate::support::{Finish, Folder, LAMP, Run, deadlocking, each, endless, items, system};

/// Holds the files, the command and its output together against a snapshot.
#[track_caller]
pub fn snapshot(name: &str, files: &[(&str, &str)], arguments: &str) {
    let Run { status, stdout, stderr } = Folder::with(files).run(arguments);
    let timeless = |line: &str| match line.rsplit_once(", ") {
        Some((figures, _)) if line.contains(", depth ") => format!("{figures}, [time]\n"),
        Some((figures, time)) if figures.contains(" transition") && time.ends_with(" s") => {
            format!("{figures}, [time]\n")
        }
        _ if line.contains("\"seconds\"") => "  \"seconds\": [time],\n".to_owned(),
        _ => format!("{line}\n"),
    };
    let mut text: String =
        files.iter().map(|(name, text)| format!("----- {name}\n{}\n", text.trim_end())).collect();
    text += &format!("----- sdlv {arguments}\n{}", stdout.lines().map(timeless).collect::<String>());
    if !stderr.is_empty() {
        text += &format!("----- standard error\n{}", stderr.lines().map(timeless).collect::<String>());
    }
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text + &format!("----- exit status {}", status.unwrap()));
    });
}

#[test]
fn a_pass_states_its_assumptions_and_properties() {
    let settings =
        "env-burst = 1\n[values]\ndim = [0, 2]\n[property.never-full]\ninvariant = 'Bulb.brightness < 3'";
    snapshot("pass", &[("lamp.pr", LAMP), ("sdlv.toml", settings)], "check . --reachable 'sent glow(2)'");
}

#[test]
fn an_error_has_its_line_and_trace() {
    let spec = "SYSTEM Relay;
  SYNTYPE Digit = Integer CONSTANTS 0 : 9 ENDSYNTYPE;
  SIGNAL start_with(Boolean), number(Integer);
  CHANNEL keys FROM ENV TO Near WITH start_with; ENDCHANNEL;
  CHANNEL wire FROM Near TO Far WITH number; ENDCHANNEL;
  BLOCK Near;
    PROCESS Source (1, 1);
      DCL high Boolean;
      TIMER pause;
      START; NEXTSTATE Idle;
      STATE Idle;
        INPUT start_with(high); SET (NOW + 3, pause); NEXTSTATE Pausing;
      STATE Pausing;
        INPUT NONE; SET (NOW + 4, pause); NEXTSTATE -;
        INPUT pause; OUTPUT number(IF high THEN 9 ELSE 0 FI); NEXTSTATE Idle;
    ENDPROCESS;
  ENDBLOCK;
  BLOCK Far;
    PROCESS Sink (1, 1);
      DCL n Integer, next Digit;
      START; NEXTSTATE Open;
      STATE Open;
        INPUT number(n);
          TASK next := n + 1;
          NEXTSTATE -;
    ENDPROCESS;
  ENDBLOCK;
ENDSYSTEM;";
    snapshot("error", &[("relay.pr", spec)], "check relay.pr --threads 1");
}

#[test]
fn a_bound_names_the_option_that_lifts_it() {
    let body = "START; NEXTSTATE s;\nSTATE s; SAVE job;\nINPUT NONE; OUTPUT job TO SELF; NEXTSTATE -;";
    snapshot("bound", &[("s.pr", &system("SIGNAL job;", body))], "check s.pr --queue 1");
}

#[test]
fn warnings_show_their_traces_on_request() {
    let body = "TIMER a, b;\nSTART; SET (NOW + 1, a), (NOW + 2, b); NEXTSTATE s;\nSTATE s; INPUT b; STOP;";
    snapshot("warning", &[("s.pr", &system("", body))], "check s.pr");
    snapshot("warning-traced", &[("s.pr", &system("", body))], "check s.pr --traces");
}

#[test]
fn a_finding_says_what_it_guessed() {
    let body = "START;\nDECISION 'Is the line free?';\n('yes'): STOP;\n('no'): NEXTSTATE s;\nENDDECISION;\nSTATE s; INPUT go; STOP;";
    snapshot("guess", &[("s.pr", &system("SIGNAL go;", body))], "check s.pr");
}

#[test]
fn refused_input_is_invalid() {
    snapshot("refused", &[("lamp.pr", &LAMP.replace("NEXTSTATE Lit", "NEXTSTATE Lid"))], "lint lamp.pr");
}

#[test]
fn json_has_every_field() {
    snapshot("json", &[("s.pr", &deadlocking())], "check s.pr --format json");
}

#[test]
fn a_long_trace_is_shown_whole_on_request() {
    let folder = Folder::with_spec(&endless());
    let steps = |more| {
        folder.run(&format!("check s.pr --invariant 'p.count < 500' {more}")).stdout.matches("p: ").count()
    };
    assert_eq!((steps(""), steps("--traces")), (120, 501));
}

#[test]
fn sarif_has_rules_places_and_flows() {
    let folder = Folder::with(&[("my spec.pr", &deadlocking())]);
    let run = folder.run("check 'my spec.pr' --format sarif");
    let log: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.status, log["version"].as_str()), (Some(1), Some("2.1.0")));
    let result = items(&log["runs"][0]["results"]).iter().find(|it| it["ruleId"] == "deadlock").unwrap();
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20spec.pr");
    assert_eq!((&place["region"]["startLine"], &result["level"]), (&6.into(), &"error".into()));
    let step = &result["codeFlows"][0]["threadFlows"][0]["locations"][0]["location"];
    assert_eq!(step["message"]["text"], "p: START -> waiting");
    assert!(each(&log["runs"][0]["tool"]["driver"]["rules"], "id").contains(&"deadlock"));
}

#[test]
fn colours_are_there_only_where_wanted() {
    let folder = Folder::with(&[("s.pr", &deadlocking()), ("bad.pr", "SYSTEM s; what")]);
    for file in ["s.pr", "bad.pr"] {
        let is_coloured = |variables: &[&str]| {
            let settings = variables.iter().map(|name| (name, "1"));
            folder.sdlv("check").arg(file).envs(settings).finish().stdout.contains('\u{1b}')
        };
        assert!(is_coloured(&["CLICOLOR_FORCE"]));
        assert!(!is_coloured(&[]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
    }
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let folder = Folder::with_spec(&deadlocking());
    for (arguments, status) in [
        ("check s.pr", 1),
        ("check s.pr --format json", 1),
        ("lts s.pr", 0),
        ("explain", 0),
        ("--help", 0),
        ("completions zsh", 0),
        ("init s.pr -o -", 0),
        ("simulate s.pr", 1),
        ("translate s.pr --to promela", 0),
        ("batch .", 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = folder.sdlv(arguments).stdout(writer).spawn().unwrap().finish();
        assert!(run.status == Some(status) && !run.stderr.contains("pipe"), "{arguments}: {run:?}");
    }
}

#[test]
fn an_incomplete_graph_is_inconclusive() {
    let folder = Folder::with(&[("dead.pr", &deadlocking()), ("endless.pr", &endless())]);
    assert_eq!(folder.run("lts dead.pr -o dead.aut").status, Some(0));
    assert_eq!(folder.read("dead.aut"), "des (0, 1, 2)\n(0, \"i\", 1)\n");
    let stopped = folder.run("lts endless.pr -o endless.aut --max-states 10");
    assert!(stopped.status == Some(3) && stopped.stdout.contains("--max-states"), "{stopped:?}");
    let spec = system("", "DCL n Integer := 0;\nSTART; TASK n := 1 / n; STOP;");
    snapshot("lts-cut", &[("s.pr", &spec)], "lts s.pr -o s.aut");
}

#[test]
fn a_property_that_the_first_error_leaves_open_is_decided_with_all() {
    let folder = Folder::with(&[("lamp.pr", LAMP)]);
    let command = "check lamp.pr --invariant 'not Bulb@Lit' --invariant 'Bulb.brightness < 4'";
    let advice = "the search ended at the first error; `--all` goes on";
    assert!(folder.run(command).stdout.contains(advice));
    let all = folder.run(&format!("{command} --all")).stdout;
    assert!(all.contains("pass          invariant Bulb.brightness < 4") && !all.contains(advice), "{all}");
}
