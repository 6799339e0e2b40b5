//! The library as another program uses it.

use std::time::Duration;

use common::Stop;
use sdlv_api::translate::{Language, translate};
use sdlv_api::{Config, MemoryHost, Project, Verdict};

const SYSTEM: &str =
    "SYSTEM s; SYNONYM last Integer = EXTERNAL; BLOCK b; PROCESS p REFERENCED; ENDBLOCK; ENDSYSTEM;";

/// Counts up to `last`, or for ever if that is negative.
const PROCESS: &str = "PROCESS p; DCL n Integer := 0; START; NEXTSTATE on;
    STATE on; PROVIDED n /= last; TASK n := n + 1; NEXTSTATE -; PROVIDED n = last; STOP; ENDPROCESS;";

fn host() -> MemoryHost {
    let settings = "files = ['s.pr', '../parts/p.pr']\ninvariant = 'not (p.n > 5)'\n[define]\nlast = 3";
    MemoryHost::from_iter([("top/s.pr", SYSTEM), ("top/sdlv.toml", settings), ("parts/p.pr", PROCESS)])
}

fn config(flags: &str) -> Config {
    let mut config = Config::of(["top"]);
    config.set_flags(flags.split_whitespace()).unwrap();
    config
}

fn refusal(config: &Config) -> String {
    Project::load(&host(), config).and_then(|it| it.check(&host())).err().unwrap().to_string()
}

#[test]
fn options_go_on_top_of_the_settings() {
    let verdict = |flags| Project::load(&host(), &config(flags)).unwrap().check(&host()).unwrap().verdict();
    assert_eq!(verdict(""), Verdict::Pass);
    assert_eq!(verdict("--define last=7"), Verdict::Fail);
    assert_eq!(
        verdict("--define=last=7 --all --allow range,invariant --max-states 2"),
        Verdict::Inconclusive
    );
}

#[test]
fn a_wrong_option_is_named() {
    let error = |flags: &str| Config::default().set_flags(flags.split(' ')).unwrap_err();
    assert_eq!(error("--cue 2"), "there is no option `cue`");
    assert_eq!(error("--queue"), "`queue` needs a value");
    assert_eq!(error("--queue 0"), "invalid value `0` for `queue`: expected a whole number from 1 to 65535");
}

#[test]
fn a_host_that_measures_nothing_still_keeps_the_time() {
    let mut config = config("--define last=-1");
    config.spec.paths = vec!["top/s.pr".into(), "parts".into()];
    (config.spec.no_settings, config.search.max_time) = (true, Some(Duration::from_millis(50)));
    let report = Project::load(&host(), &config).unwrap().check(&host()).unwrap();
    assert_eq!((report.verdict(), report.own.report.stop), (Verdict::Inconclusive, Some(Stop::Time)));
}

#[test]
fn what_the_host_lacks_is_refused() {
    assert!(refusal(&config("--engine spin")).contains("cannot run Spin"));
    assert!(refusal(&config("--external-c code.c")).contains("cannot run C"));
    assert!(refusal(&Config::of(["elsewhere"])).contains("cannot read `elsewhere`"));
    assert!(refusal(&Config::default()).contains("no file or folder is named"));
}

#[test]
fn outputs_go_to_the_host_and_never_replace_an_input() {
    let host = host();
    let write = |path: &str| translate(&host, &config(""), Language::Promela, Some(path.as_ref()));
    write("top/s.pml").unwrap();
    assert!(host.text("top/s.pml").unwrap().contains("proctype"));
    assert!(write("top/../parts/p.pr").unwrap_err().to_string().contains("it is an input"));
}
