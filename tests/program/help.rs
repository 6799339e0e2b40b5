//! `--help`, the pages for `man`, and the completions of shells.

use crate::support::{Folder, ensure, judge_all, repository_text};

const LINK: &str = "SYSTEM link;
  SIGNAL ask, answer;
  CHANNEL c FROM ENV TO b WITH ask; FROM b TO ENV WITH answer; ENDCHANNEL;
  BLOCK b; PROCESS p (1, 1);
    START; NEXTSTATE idle;
    STATE idle; INPUT ask; OUTPUT answer; NEXTSTATE -;
  ENDPROCESS; ENDBLOCK;
ENDSYSTEM;";

/// These words, and those of every command below them.
fn commands(words: &str) -> Vec<String> {
    let help = Folder::empty().run(&format!("{words} --help")).stdout;
    let listed = help.lines().skip_while(|it| *it != "Commands:").skip(1).take_while(|it| !it.is_empty());
    let names = listed.filter_map(|it| it.split_whitespace().next()).filter(|it| *it != "help");
    let below = names.flat_map(|name| commands(format!("{words} {name}").trim()));
    [words.to_owned()].into_iter().chain(below).collect()
}

#[test]
fn each_help_starts_with_examples_that_work() {
    let chart = repository_text("corpus/charts/patent-office.msc");
    let judge = |words: &String| {
        let help = Folder::empty().run(&format!("{words} --help")).stdout;
        let examples = help.strip_prefix("Examples:\n").ok_or(format!("`{words}` has no examples"))?;
        for line in examples.lines().step_by(2).map_while(|it| it.strip_prefix("  sdlv ")) {
            let folder = Folder::with(&[("link.pr", LINK), ("new.pr", LINK), ("order.msc", &chart)]);
            if line.contains("suite.json") {
                folder.run("testgen link.pr -o suite.json");
            }
            let run = folder.run(line);
            let status = i32::from(line.starts_with("msc check"));
            ensure(run.status == Some(status), || format!("{line}: {run:?}"))?;
        }
        Ok(())
    };
    judge_all(&commands(""), judge);
}

#[test]
fn each_command_has_a_page_with_its_options_and_examples() {
    let folder = Folder::empty();
    assert_eq!(folder.run("man man/man1").status, Some(0));
    let page = |words: &str| {
        folder.read(&format!("man/man1/{}.1", format!("sdlv {words}").trim().replace(' ', "-")))
    };
    assert!(commands("").iter().all(|it| page(it).contains(".SH EXAMPLES")));
    assert!(page("msc check").contains(r"\-\-architecture") && !page("batch").contains("member"));
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = Folder::empty().run(&format!("completions {shell}"));
        assert!(run.status == Some(0) && run.stdout.contains("max-states"), "{shell}: {run:?}");
    }
}
