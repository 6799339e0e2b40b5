//! `sdlv check --msc`.

use crate::reports::snapshot;
use crate::support::{Folder, LAMP, each, ensure, errors, judge_all, repository_text};

/// A client asks over a delaying channel. The server answers `n + 1`, but also `busy` for 3, and tells a logger.
const SERVICE: &str = "SYSTEM service;
  SYNTYPE Digit = Integer CONSTANTS 0 : 3 ENDSYNTYPE;
  SIGNAL start_job(Digit), ask(Digit), answer(Integer), busy, note, done(Integer);
  CHANNEL keys FROM ENV TO near WITH start_job; FROM near TO ENV WITH done; ENDCHANNEL;
  CHANNEL wire FROM near TO far WITH ask; FROM far TO near WITH answer, busy; ENDCHANNEL;
  BLOCK near;
    PROCESS client (1, 1);
      DCL n Digit, got Integer;
      START; NEXTSTATE idle;
      STATE idle; INPUT start_job(n); OUTPUT ask(n); NEXTSTATE waiting;
      STATE waiting; INPUT answer(got); OUTPUT done(got); NEXTSTATE idle; INPUT busy; NEXTSTATE -;
    ENDPROCESS;
  ENDBLOCK;
  BLOCK far;
    PROCESS server (1, 1);
      DCL n Digit; TIMER work;
      START; NEXTSTATE ready;
      STATE ready; INPUT ask(n); OUTPUT note; SET (NOW + 2, work);
        DECISION n; (3): OUTPUT busy; ELSE: ENDDECISION; NEXTSTATE working;
      STATE working; INPUT work; OUTPUT answer(n + 1); NEXTSTATE ready;
    ENDPROCESS;
    PROCESS logger (1, 1);
      START; NEXTSTATE on;
      STATE on; INPUT note; NEXTSTATE -;
    ENDPROCESS;
  ENDBLOCK;
ENDSYSTEM;";

/// The verdict on the chart's own property, or `invalid`.
fn verdict(spec: &str, chart: &str, options: &str) -> String {
    let folder = Folder::with(&[("a.pr", spec), ("a.msc", &format!("msc m; {chart} endmsc;"))]);
    folder.verdict(&format!("check a.pr --msc a.msc --threads 1 {options}"))
}

fn judge(spec: &str, cases: &[(String, &str)]) {
    judge_all(cases, |(chart, expected)| {
        let got = verdict(spec, chart, "");
        ensure(got == *expected, || format!("{got}, not {expected}: {chart}"))
    });
}

#[test]
fn a_scenario_must_fit_in_signals_values_order_and_time() {
    let whole = |events: &str| format!("service: instance; {events}");
    let both = |n: u8, middle: &str| {
        format!(
            "client: instance; server: instance; client: in start_job({n}) from env; client: out ask({n}) to server;
             server: in ask({n}) from client; {middle} server: out answer(_) to client; client: in answer(_) from server;"
        )
    };
    let timed = |time| whole(&format!("in start_job from env; time e {time}; label e; out done to env;"));
    let two_jobs =
        "in start_job(1) from env; out done(2) to env; in start_job(0) from env; out done(1) to env;";
    let choice = "in start_job(1) from env; alt begin; out done(2) to env; alt; out done(5) to env; alt end;";
    let cases = [
        (whole(two_jobs), "pass"),
        (whole("in start_job(1) from env; out done(3) to env;"), "fail"),
        (whole("out done to env;"), "fail"),
        (whole("in start_job from env; in start_job from env;"), "fail"),
        (whole(choice), "fail"),
        (whole("loop <0,3> begin; in start_job from env; out done to env; loop end;"), "pass"),
        (whole("loop begin; in start_job from env; out done to env; loop end;"), "inconclusive"),
        (whole("loop begin; in start_job from env; loop end;"), "fail"),
        ("far: instance; in ask(2) from env; out answer(3) to env;".to_owned(), "pass"),
        (both(1, ""), "pass"),
        (both(3, ""), "fail"),
        (both(3, "server: out busy to client; client: in busy from server;"), "pass"),
        (both(1, "server: starttimer work [2]; server: condition working; server: timeout work;"), "pass"),
        (both(1, "server: starttimer work [3];"), "fail"),
        (both(1, "server: condition ready; server: timeout work;"), "fail"),
        (both(1, "server: stoptimer work;"), "fail"),
        (timed("[2]"), "pass"),
        (timed("[0,2)"), "fail"),
        (timed("(2,inf)"), "fail"),
        (whole("in start_job from env; time @(7,8); out done to env;"), "pass"),
    ];
    judge(SERVICE, &cases);
    assert_eq!(verdict(SERVICE, &timed("[1]"), "--timers any"), "inconclusive");
    assert_eq!(verdict(SERVICE, &both(3, ""), "--max-states 3"), "inconclusive");
}

#[test]
fn what_does_not_fit_the_system_is_refused() {
    let charts = [
        "klient: instance; in start_job from env;",
        "client: instance; in begin_job from env;",
        "client: instance; in start_job(1, 2) from env;",
        "client: instance; in start_job(red) from env;",
        "client: instance; near: instance; client: in start_job from env;",
        "client: instance; action 'nothing';",
        "client: instance; condition Never shared all; starttimer t;",
        "client: instance; condition When shared all; in busy from env;",
    ];
    judge(SERVICE, &charts.map(|it| (it.to_owned(), "invalid")));
    let chart = "msc m; client: instance;\nin start_job from env; endmsc;";
    let folder = Folder::with(&[("a.pr", SERVICE), ("a.msc", chart)]);
    assert_eq!(folder.run("translate a.pr --to promela --msc a.msc").status, Some(2));
    assert_eq!(errors(&folder.json("lint a.pr --msc a.msc")), [""; 0]);
    folder.write("sdlv.toml", "msc = ['a.msc']");
    assert_eq!(each(&folder.json("check a.pr")["properties"], "formula"), ["msc m"]);
}

#[test]
fn the_furthest_run_is_shown() {
    let chart = "msc dimming;\n  instance Bulb;\n    in switch_on from env;\n    in dim(2) from env;\n    out glow(3) to env;\n  endinstance;\nendmsc;";
    snapshot("scenario", &[("lamp.pr", LAMP), ("dim.msc", chart)], "check lamp.pr --msc dim.msc");
}

#[test]
fn the_environment_sends_a_value_that_is_no_sample() {
    let spec = LAMP.replace("0 : 3", "0 : 99999");
    let chart =
        "msc m; Bulb: instance; in switch_on from env; in dim(4711) from env; out glow(4711) to env; endmsc;";
    let folder = Folder::with(&[("a.pr", &spec), ("a.msc", chart)]);
    assert_eq!(each(&folder.json("check a.pr --msc a.msc")["properties"], "verdict"), ["pass"]);
    let wildcard = "Bulb: instance; in switch_on from env; in dim(_) from env; out glow(4711) to env;";
    assert_eq!(verdict(&spec, wildcard, ""), "inconclusive");
}

#[test]
fn a_system_can_run_the_chart_of_its_own_run() {
    let cases = [
        "core/create",
        "core/discard",
        "core/channel-delay",
        "core/timer-parameters",
        "core/struct-and-array",
        "core/reply-to-sender",
        "core/save-order",
        "core/procedure-with-states",
        "structure/remote-procedure",
    ];
    let mut specs = cases.map(|it| repository_text(&format!("tests/cases/{it}.pr"))).to_vec();
    specs.extend([LAMP.to_owned(), SERVICE.to_owned()]);
    judge_all(&specs, |spec| {
        let folder = Folder::with(&[("a.pr", spec)]);
        folder.run("simulate a.pr --seed 3 --steps 40 --chart a.msc");
        let report = folder.json("check a.pr --msc a.msc --threads 1");
        let own = each(&report["properties"], "verdict").pop();
        ensure(own == Some("pass"), || format!("{}{report}", folder.read("a.msc")))
    });
}

#[test]
fn a_derived_system_can_run_its_chart() {
    let chart = repository_text("corpus/charts/patent-office.msc")
        .replace("fee from Gray", "toll from Gray")
        .replace("fee to Office;\n    in refusal", "toll to Office;\n    in refusal");
    let folder = Folder::with(&[("a.msc", &chart)]);
    folder.run("msc synthesize a.msc -o a.pr");
    assert_eq!(folder.verdict("check a.pr --msc a.msc --report a.html"), "pass");
    assert!(!folder.read("a.html").contains("\"panels\":null"));
}

/// A source that sends `a(1) a(1) a(2) b c` to a sink.
const SEQUENCE: &str = "SYSTEM s; SIGNAL a(Integer), b, c;
  BLOCK k;
    PROCESS source (1, 1); START; OUTPUT a(1), a(1), a(2), b, c; STOP; ENDPROCESS;
    PROCESS sink (1, 1); START; NEXTSTATE on; STATE on; INPUT a, b; NEXTSTATE -; INPUT c; STOP; ENDPROCESS;
  ENDBLOCK;
ENDSYSTEM;";

#[test]
fn property_charts_mean_what_they_mean_to_taste() {
    let chart = |words: &str| {
        let word = |word: &str| {
            if word.starts_with(char::is_uppercase) {
                format!("all: condition {};", word.replace('_', " "))
            } else {
                format!("source: out {word} to sink; sink: in {word} from source;")
            }
        };
        format!("source: instance; sink: instance; {}", words.split(' ').map(word).collect::<String>())
    };
    let cases = [
        ("Never a(1) a(2)", "fail"),
        ("Never a(2) a(1)", "pass"),
        ("Never a(*) a(1) a(2) b", "fail"),
        ("Never a(1) a(*) b", "fail"),
        ("Never a(1) b", "pass"),
        ("Never a(2) c", "fail"),
        ("When a(2) Then b c", "pass"),
        ("When a(1) Then a(2)", "fail"),
        ("When c Then b", "fail"),
        ("When a(3) Then b", "fail"),
        ("When a(2) Then_Not b", "fail"),
        ("When a(1) a(1) Then_Not b", "pass"),
    ];
    judge(SEQUENCE, &cases.map(|(words, expected)| (chart(words), expected)));
}

#[test]
fn a_wildcard_may_stand_for_a_part_of_a_value() {
    let data = "Data DEFINITIONS ::= BEGIN
        Digit ::= INTEGER (0..9)
        Load ::= CHOICE { small-one Digit, list SEQUENCE (SIZE (0..2)) OF Digit }
        Packet ::= SEQUENCE { is-last BOOLEAN, load Load }
        END";
    let spec = "system s; use data comment 'data.asn'; signal put(Packet);
        channel c from s to env with put; endchannel;
        block s; signalroute r from s to env with put; connect c and r;
        process s; dcl p Packet := { is_last true, load list : { 4, 5 } }; start; output put(p); nextstate on; state on; endstate; endprocess;
        endblock; endsystem;";
    let cases = [
        ("{ is-last TRUE, load list : { 4, 5 } }", "fail"),
        ("{ is-last *, load list : { *, 5 } }", "fail"),
        ("{ is-last TRUE, load list : { * } }", "pass"),
        ("{ is-last FALSE, load * }", "pass"),
        ("{ is-last *, load small-one : * }", "pass"),
    ];
    judge_all(&cases, |(value, expected)| {
        let chart = format!(
            "msc m; instance s; condition Never shared all; out put({value}) to env; endinstance; endmsc;"
        );
        let report = Folder::with(&[("s.pr", spec), ("data.asn", data), ("a.msc", &chart)])
            .json("check s.pr --msc a.msc --allow deadlock");
        ensure(report["verdict"] == *expected, || format!("{value}: {report}"))
    });
}
