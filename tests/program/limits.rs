//! A search that cannot finish still ends in a report.

use serde_json::Value;

use crate::support::{Finish, Folder, PROGRAM, each, endless, kinds, wait_for};

#[track_caller]
fn assert_stopped(report: &Value, why: &str) {
    assert_eq!([&report["verdict"], &report["stopped"]], ["inconclusive", why], "{report}");
    assert!(kinds(report).contains(&"limit"));
}

#[test]
fn each_limit_ends_the_search_and_names_its_option() {
    for (why, limit) in [("states", "5000"), ("time", "0.3"), ("memory", "60M")] {
        let report = Folder::with_spec(&endless()).json(&format!("check s.pr --max-{why} {limit}"));
        assert_stopped(&report, why);
        assert!(each(&report["findings"], "help").iter().any(|help| help.contains(&format!("--max-{why}"))));
    }
}

#[test]
fn the_report_names_what_keeps_growing() {
    let text = Folder::with_spec(&endless()).run("check s.pr --max-states 5000").stdout;
    let note = text.lines().find(|line| line.contains("keeps growing")).unwrap_or_else(|| panic!("{text}"));
    assert!(note.contains("`count`") && note.contains("s.pr:5"), "{note}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_the_address_space_is_kept() {
    for (limit, command) in [("-v 500000", "check"), ("-d 300000", "check"), ("-v 500000", "lts -o s.aut")] {
        let folder = Folder::with_spec(&endless());
        let script = format!("ulimit {limit}; exec \"$0\" {command} s.pr");
        let run = folder.command("sh").args(["-c", &script, PROGRAM]).finish();
        assert!(run.status == Some(3) && run.stdout.contains("--max-memory"), "{limit} {command}: {run:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_gives_a_report() {
    let folder = Folder::with_spec(&endless());
    let child = folder.sdlv("check s.pr --format json --max-time 60").spawn().unwrap();
    let catches_interrupts = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(mask.trim(), 16).unwrap() & 0b10 != 0
    };
    wait_for("the handler", || catches_interrupts().then_some(()));
    folder.shell(&format!("kill -INT {}", child.id()));
    assert_stopped(&child.finish().json(), "interrupted");
}
