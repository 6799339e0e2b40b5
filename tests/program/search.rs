//! Reductions, orders of search and lossy storage.

use serde_json::Value;

use crate::support::{Folder, assert_contains, each, items, kinds, repository};

/// So many like clients take turns at a server, which sends a `grant` to the one that asked.
pub fn lock(clients: u32, check: &str) -> String {
    format!(
        "SYSTEM s; SIGNAL ask, grant, release; BLOCK b;
  PROCESS server (1, 1); DCL last, before PId := Null;
    START; NEXTSTATE free;
    STATE free; INPUT ask; {check} OUTPUT grant TO SENDER; NEXTSTATE held;
    STATE held; SAVE ask; INPUT release; NEXTSTATE free;
  ENDPROCESS;
  PROCESS client ({clients}, {clients});
    START; NEXTSTATE idle;
    STATE idle; INPUT NONE; OUTPUT ask; NEXTSTATE waiting;
    STATE waiting; INPUT grant; OUTPUT release; NEXTSTATE idle;
  ENDPROCESS;
ENDBLOCK; ENDSYSTEM;"
    )
}

/// Independent counters modulo `modulus`. The last one runs `check` on each step.
pub fn counters(count: u32, modulus: u32, check: &str) -> String {
    let process = |nth| {
        let check = if nth + 1 == count { check } else { "" };
        format!(
            "PROCESS p{nth} (1, 1); DCL n Integer := 0; START; NEXTSTATE s;
             STATE s; INPUT NONE; PROVIDED n >= 0; TASK n := (n + 1) MOD {modulus}; {check} NEXTSTATE -; ENDPROCESS;\n"
        )
    };
    format!("SYSTEM s; BLOCK b;\n{}ENDBLOCK; ENDSYSTEM;", (0..count).map(process).collect::<String>())
}

fn states(report: &Value) -> u64 {
    report["states"].as_u64().unwrap()
}

#[test]
fn partial_order_saves_most_states_of_a_chain_of_blocks() {
    let check =
        |more| Folder::empty().json(&format!("check {:?} {more}", repository("corpus/alternating-bit")));
    let (whole, reduced) = (check("--no-reduce"), check(""));
    assert_eq!([&whole["verdict"], &reduced["verdict"]], ["pass", "pass"]);
    assert_eq!([&whole, &reduced].map(|it| &it["reductions"]["partial_order"]), [false, true]);
    assert!(10 * states(&reduced) < 4 * states(&whole), "{} of {}", states(&reduced), states(&whole));
}

#[test]
fn like_instances_count_once() {
    let folder = Folder::with_spec(&lock(5, ""));
    let (whole, reduced) = (folder.json("check s.pr --no-reduce"), folder.json("check s.pr"));
    assert_eq!([&whole["verdict"], &reduced["verdict"]], ["pass", "pass"]);
    assert!(reduced["reductions"]["symmetry"] == true && 20 * states(&reduced) < states(&whole));
}

#[test]
fn a_trace_found_under_symmetry_names_real_instances() {
    let check =
        "CALL assert(last = Null or before /= SENDER or last = SENDER); TASK before := last, last := SENDER;";
    let folder = Folder::with_spec(&lock(12, check));
    let report = folder.json("check s.pr --save-trace t.json");
    assert_eq!(report["reductions"]["symmetry"], true);
    let steps = items(&report["findings"][0]["trace"]).iter().filter(|it| it["from"] == "free");
    let askers: Vec<_> = steps.map(|step| &step["events"][0]["sender"]).collect();
    assert!(askers.len() == 3 && askers[0] == askers[2] && askers[0] != askers[1], "{askers:?}");
    assert!(items(&report["findings"][0]["trace"]).len() <= 16, "the nine other clients need not start");
    assert_eq!(folder.run("simulate s.pr --replay t.json").status, Some(1));
}

#[test]
fn a_deep_error_is_found_where_breadth_first_gives_up() {
    let folder = Folder::with_spec(&counters(6, 200, "CALL assert(n < 150);"));
    let check = |order| folder.json(&format!("check s.pr --max-states 400000 --threads 1 --order {order}"));
    assert_eq!(check("breadth-first")["verdict"], "inconclusive");
    for order in ["depth-first", "swarm"] {
        let report = check(order);
        assert_eq!(kinds(&report), ["invariant"], "{order}");
        assert!((151..300).contains(&items(&report["findings"][0]["trace"]).len()), "{order}");
    }
}

#[test]
fn every_order_covers_a_small_system() {
    let folder = Folder::with_spec(&counters(3, 30, ""));
    for order in ["breadth-first", "depth-first", "swarm"] {
        let report = folder.json(&format!("check s.pr --no-reduce --order {order}"));
        assert_eq!((&report["verdict"], states(&report)), (&"pass".into(), 31 * 31 * 31), "{order}");
    }
}

#[test]
fn lossy_storage_finds_errors_but_never_passes() {
    let [ok, bad] = ["", "CALL assert(n < 19);"].map(|check| counters(4, 20, check));
    let folder = Folder::with(&[("ok.pr", &ok), ("bad.pr", &bad)]);
    for storage in ["compact", "bitstate"] {
        for (memory, is_lossy) in [("--max-memory 60M", true), ("--max-memory 2G", false)] {
            let report = folder.json(&format!("check ok.pr --no-reduce --storage {storage} {memory}"));
            assert_eq!([&report["verdict"], &report["findings"][0]["kind"]], ["inconclusive", "approximate"]);
            assert!((21_u64.pow(4) - 100..=21_u64.pow(4)).contains(&states(&report)), "{report}");
            assert_eq!(report["coverage"]["missed"].as_f64().unwrap() > 0.0, is_lossy, "{report}");
            assert!(report["coverage"]["hash_factor"].as_f64().unwrap() > 64.0);
        }
        assert_eq!(folder.verdict(&format!("check bad.pr --storage {storage} --max-memory 60M")), "fail");
    }
}

#[test]
fn a_search_that_runs_out_of_memory_names_the_other_storages() {
    let report = Folder::with_spec(&counters(8, 100, "")).json("check s.pr --max-memory 50M");
    let help = each(&report["findings"], "help").concat();
    assert_eq!(report["stopped"], "memory");
    assert_contains(&help, &["--storage compact", "--storage bitstate"]);
}
