//! Runs the commands of `docs/tutorial.md`, and compares what they print with what it shows.
//!
//! With `UPDATE_TUTORIAL=1` in the environment, the page is rewritten instead.

use std::path::Path;
use std::sync::Mutex;

use crate::support::{Finish, Folder, PROGRAM, repository};

/// The tests share the page when they rewrite it.
static PAGE: Mutex<()> = Mutex::new(());

/// Plays the sessions in the code blocks whose opening line is `fence`.
fn play(fence: &str) {
    let (path, folder) = (repository("docs/tutorial.md"), Folder::empty());
    std::os::unix::fs::symlink(repository("corpus"), folder.path("corpus")).unwrap();
    let page = std::fs::read_to_string(&path).unwrap();
    let opening = format!("```{fence}\n");
    let sessions: Vec<_> = page.split(&opening).skip(1).map(|it| it.split("```").next().unwrap()).collect();
    assert!(!sessions.is_empty());
    for shown in sessions {
        let commands = shown.lines().filter_map(|line| line.strip_prefix("$ "));
        let played: String = commands.map(|it| format!("$ {it}\n{}", output(&folder, it))).collect();
        if std::env::var_os("UPDATE_TUTORIAL").is_none() {
            assert!(untimed(&played) == untimed(shown), "the page shows\n{shown}\nbut now it is\n{played}");
        } else if untimed(&played) != untimed(shown) {
            let _alone = PAGE.lock().unwrap();
            std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace(shown, &played)).unwrap();
        }
    }
}

fn output(folder: &Folder, command: &str) -> String {
    let path =
        format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    folder.command("sh").args(["-c", command]).env("PATH", path).finish().output()
}

/// The lines without the seconds that a search took.
fn untimed(text: &str) -> Vec<&str> {
    let lines = text.lines().map(|line| match line.rsplit_once(", ") {
        Some((figures, time)) if time.ends_with(" s") => figures,
        _ => line,
    });
    lines.collect()
}

#[test]
fn the_sessions_are_as_shown() {
    play("console");
}

#[test]
#[ignore = "searches millions of states"]
fn the_long_sessions_are_as_shown() {
    play("console long");
}

#[test]
#[ignore = "needs Spin and a C compiler"]
fn the_sessions_with_spin_are_as_shown() {
    play("console spin");
}
