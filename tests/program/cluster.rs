//! Searches that several processes share, on this machine's loopback addresses.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::Value;

use crate::search::{counters, lock};
use crate::support::{
    DEADLINE, Finish, Folder, LAMP, Run, assert_outcome, codes, deadlocking, each, errors, items, kinds,
    repository, system, wait_for,
};

const KEY: &str = "SDLV_CLUSTER_KEY";

/// A scratch folder with `s.pr`, and a list of `hosts`.
pub struct Cluster {
    pub folder: Folder,
    hosts: Vec<String>,
}

/// A node that is running. It is ended when its test is.
pub struct Node(Option<Child>);

impl Node {
    pub fn end(mut self) -> Run {
        self.0.take().unwrap().finish()
    }

    fn signal(&self, name: &str) {
        Folder::empty().shell(&format!("kill -{name} {}", self.0.as_ref().unwrap().id()));
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// A free port that no other test gets, below those that the system hands out by itself.
fn free_address() -> String {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 100) as u16 * 100;
    let mut addresses =
        std::iter::repeat_with(|| format!("127.0.0.1:{}", first + NEXT.fetch_add(1, Relaxed)));
    addresses.find(|it| TcpListener::bind(it).is_ok()).unwrap()
}

impl Cluster {
    pub fn new(nodes: usize, spec: &str) -> Self {
        let hosts: Vec<_> = (0..nodes).map(|_| free_address()).collect();
        Self { folder: Folder::with(&[("s.pr", spec), ("hosts", &hosts.join("\n"))]), hosts }
    }

    fn command(&self, node: usize, arguments: &str) -> Command {
        let mut command =
            self.folder.sdlv(&format!("check --hosts hosts --node {node} --format json {arguments}"));
        command.env(KEY, "a key for tests");
        command
    }

    pub fn start(&self, node: usize, arguments: &str) -> Node {
        Node(Some(self.command(node, arguments).spawn().unwrap()))
    }

    fn start_all(&self, arguments: &str) -> Vec<Node> {
        (0..self.hosts.len()).map(|node| self.start(node, arguments)).collect()
    }

    /// The report of node 0. The others must end with its verdict.
    pub fn check(&self, arguments: &str) -> Value {
        let mut reports: Vec<_> = self.start_all(arguments).into_iter().map(|it| it.end().json()).collect();
        let said = |it: &Value| format!("{} {:?}", it["verdict"], each(&it["findings"], "message"));
        let all: Vec<_> = reports.iter().map(said).collect();
        assert!(reports.iter().all(|it| it["verdict"] == reports[0]["verdict"]), "{all:?}");
        reports.remove(0)
    }

    /// The report of the cluster, which must say what one process says.
    fn compare(&self, arguments: &str) -> Value {
        let (alone, shared) = (self.folder.json(&format!("check {arguments}")), self.check(arguments));
        assert_eq!(results(&shared), results(&alone), "{arguments}");
        shared
    }

    /// Waits until every node has written a checkpoint `kept`, and so is in mid-search.
    pub fn wait_for_checkpoints(&self) {
        for node in 0..self.hosts.len() {
            wait_for("a checkpoint", || self.folder.path(&format!("kept.{node}")).metadata().ok());
        }
    }

    fn connect(&self, node: usize) -> TcpStream {
        let stream = wait_for("a listener", || TcpStream::connect(&self.hosts[node]).ok());
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        stream
    }
}

/// What must not depend on where a search has run, or in how many pieces.
pub fn results(report: &Value) -> String {
    let finding = |it: &Value| format!("{} {} {}", it["kind"], it["line"], items(&it["trace"]).len());
    let findings: Vec<_> = items(&report["findings"]).iter().map(finding).collect();
    let figures =
        ["verdict", "states", "transitions", "depth", "reductions"].map(|key| report[key].to_string());
    format!("{figures:?} {findings:?} {:?}", each(&report["properties"], "verdict"))
}

/// The message of the limit that has ended a search.
fn limit(report: &Value) -> &str {
    assert_outcome(report, "inconclusive", &["limit"]);
    each(&report["findings"], "message")[0]
}

fn refusal(run: Run) -> String {
    let report = run.json();
    assert_eq!(errors(&report), ["cluster null:null"]);
    each(&report["diagnostics"], "message")[0].to_owned()
}

#[test]
fn the_corpus_gets_the_counts_and_verdicts_of_one_process() {
    let examples = ["alternating-bit", "daemon-game", "downlink", "inres", "mutual-exclusion"];
    for (example, nodes) in examples.into_iter().zip([2, 3, 4].into_iter().cycle()) {
        Cluster::new(nodes, "").compare(&format!("{:?}", repository(&format!("corpus/{example}"))));
    }
}

#[test]
fn the_nodes_share_the_states_evenly_and_send_a_few_bytes_for_each() {
    let report = Cluster::new(4, &counters(4, 13, "")).compare("s.pr --no-reduce --threads 2");
    let count = |of: &Value, key: &str| of[key].as_u64().unwrap();
    let shares: Vec<_> = items(&report["nodes"]).iter().map(|it| count(it, "states")).collect();
    assert_eq!(shares.iter().sum::<u64>(), count(&report, "states"));
    assert!(shares.iter().all(|it| it.abs_diff(count(&report, "states") / 4) < 400), "{shares:?}");
    let bytes: u64 = items(&report["nodes"]).iter().map(|it| count(it, "bytes_sent")).sum();
    assert!((1..8).contains(&(bytes / count(&report, "transitions"))), "{bytes}");
}

#[test]
fn a_trace_is_put_together_across_nodes_and_replays() {
    let cluster = Cluster::new(3, &counters(3, 30, "CALL assert(n < 29);"));
    let report =
        cluster.compare("s.pr --no-reduce --save-trace t.json --reachable 'p0.n = 10 and p1.n = 10'");
    assert_eq!((&report["verdict"], items(&report["properties"][0]["witness"]).len()), (&"fail".into(), 22));
    let replay = cluster.folder.run("simulate s.pr --replay t.json");
    assert!(replay.status == Some(1) && replay.stdout.contains("error[invariant]"), "{replay:?}");
}

#[test]
fn symmetry_stays_on() {
    assert_eq!(Cluster::new(3, &lock(6, "")).compare("s.pr")["reductions"]["symmetry"], true);
}

#[test]
fn an_instance_may_have_more_states_than_the_nodes_have_names_for() {
    let body = "DCL n Integer := 1; START; NEXTSTATE on;
        STATE on; PROVIDED n < 140000; DECISION ANY; (): TASK n := 2 * n; (): TASK n := 2 * n + 1; ENDDECISION; NEXTSTATE -;
        PROVIDED n >= 140000; STOP;";
    let report = Cluster::new(2, &system("", body)).check("s.pr --no-reduce");
    assert_eq!((&report["verdict"], &report["states"]), (&"pass".into(), &280_001.into()));
}

#[test]
fn all_nodes_begin_again_when_one_needs_more_instances() {
    let spec = "SYSTEM s; BLOCK b; PROCESS maker (1, 1); DCL n Integer := 0; START; NEXTSTATE on;
        STATE on; PROVIDED n < 10; CREATE made; TASK n := n + 1; NEXTSTATE -; PROVIDED n = 10; NEXTSTATE -; ENDPROCESS;
        PROCESS made (0, 10); START; NEXTSTATE on; STATE on; INPUT NONE; NEXTSTATE -; ENDPROCESS; ENDBLOCK; ENDSYSTEM;";
    assert_eq!(Cluster::new(2, spec).compare("s.pr")["verdict"], "pass");
}

#[test]
fn a_swarm_spreads_over_the_nodes() {
    let report = Cluster::new(2, &counters(6, 100, "CALL assert(n < 99);"))
        .check("s.pr --order swarm --no-reduce --max-states 150000");
    assert_eq!((kinds(&report)[0], items(&report["nodes"]).len()), ("invariant", 2));
    let report = Cluster::new(2, &counters(6, 100, "")).check("s.pr --order swarm --max-states 50000");
    assert!(limit(&report).contains("limit of states"));
    assert!(items(&report["nodes"]).iter().all(|it| it["states"] != 0), "{report}");
}

#[test]
fn lossy_storage_never_passes() {
    let report = Cluster::new(2, LAMP).check("s.pr --storage compact");
    assert_outcome(&report, "inconclusive", &["approximate", "discard"]);
}

#[test]
fn a_limit_on_one_node_ends_all() {
    let cluster = Cluster::new(2, &counters(6, 300, ""));
    let [first, second] =
        [cluster.start(0, "s.pr"), cluster.start(1, "s.pr --max-memory 60M")].map(|it| it.end().json());
    let message = limit(&first);
    assert!(message.starts_with("the search ran out of memory") && message.ends_with("on node 1"));
    assert_eq!(second["verdict"], "inconclusive");
}

#[test]
fn what_cannot_be_shared_is_refused_by_name() {
    let cluster = Cluster::new(2, LAMP);
    cluster.folder.write("f.mcl", "true");
    let options =
        ["--ltl '<> Bulb@Lit'", "--progress Bulb@Lit", "--mcl f.mcl", "--engine spin", "--order depth-first"];
    for option in options {
        let message = refusal(cluster.start(0, &format!("s.pr {option}")).end());
        assert!(message.starts_with(&format!("`{}", option.split(' ').next().unwrap())), "{message}");
    }
}

#[test]
fn node_0_decides_the_temporal_properties_of_the_settings() {
    let cluster = Cluster::new(2, LAMP);
    cluster.folder.write("sdlv.toml", "[property.lights]\nltl = '<> [] Bulb@Lit'\n");
    let report = cluster.compare("s.pr");
    assert_eq!((kinds(&report), codes(&report)), (vec!["ltl", "discard"], vec!["unshared"]));
}

#[test]
fn all_nodes_refuse_when_one_has_another_model_or_other_options() {
    let cluster = Cluster::new(3, LAMP);
    cluster.folder.write("other.pr", LAMP.replace("NOW + 3", "NOW + 4"));
    let cases = [
        ("other.pr", "another specification"),
        ("s.pr --queue 2", "other model options"),
        ("s.pr --invariant Bulb@Dark", "other properties"),
        ("s.pr --no-reduce", "--no-reduce = "),
    ];
    for (odd, what) in cases {
        for node in [cluster.start(0, "s.pr"), cluster.start(1, odd), cluster.start(2, "s.pr")] {
            let message = refusal(node.end());
            assert!(message.contains(what), "{message}");
        }
    }
}

#[test]
fn files_may_lie_elsewhere_and_threads_may_differ() {
    let cluster = Cluster::new(2, &deadlocking());
    cluster.folder.write("else where/t.pr", deadlocking().replace('\n', "\r\n"));
    let nodes = [cluster.start(0, "s.pr --threads 1"), cluster.start(1, "'else where' --threads 2")];
    assert_eq!(nodes.map(|it| it.end().status), [Some(1); 2]);
}

#[test]
fn a_node_that_never_comes_ends_the_others() {
    let cluster = Cluster::new(3, LAMP);
    for node in [0, 2].map(|node| cluster.start(node, "s.pr --wait 2s")) {
        let report = node.end().json();
        assert!(limit(&report).contains(&format!("node 1 ({})", cluster.hosts[1])), "{report}");
        assert!(limit(&report).contains("did not come within") && report["stopped"] == "node");
    }
}

#[cfg(unix)]
#[test]
fn a_node_that_dies_or_falls_silent_ends_the_others() {
    let losses = [("KILL", 0, "has ended"), ("KILL", 2, "has ended"), ("STOP", 1, "has been silent")];
    for (signal, victim, how) in losses {
        let cluster = Cluster::new(3, &counters(6, 300, ""));
        let mut nodes = cluster.start_all("s.pr --threads 1 --checkpoint kept --checkpoint-every 0.2s");
        cluster.wait_for_checkpoints();
        let lost = nodes.remove(victim);
        lost.signal(signal);
        let reports: Vec<_> = nodes.into_iter().map(|it| it.end().json()).collect();
        assert!(reports.iter().all(|it| limit(it).starts_with("the search lost a node")), "{reports:?}");
        let cause = format!("node {victim} ({}) {how}", cluster.hosts[victim]);
        assert!(reports.iter().any(|it| limit(it).contains(&cause)), "{reports:?}");
    }
}

#[test]
fn only_a_caller_that_knows_the_key_is_admitted() {
    let cluster = Cluster::new(2, LAMP);
    let first = cluster.start(0, "s.pr");
    let (_silent, mut rude, mut answer) = (cluster.connect(0), cluster.connect(0), Vec::new());
    rude.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
    _ = rude.read_to_end(&mut answer);
    assert_eq!(answer, b"");
    let impostor = cluster.command(1, "s.pr").env(KEY, "another key").finish();
    assert!(refusal(impostor).contains("has another key"));
    assert_eq!([cluster.start(1, "s.pr"), first].map(|it| it.end().status), [Some(0); 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_node_listens_only_on_its_own_address() {
    let cluster = Cluster::new(2, LAMP);
    let _first = cluster.start(0, "s.pr");
    cluster.connect(0);
    assert!(TcpListener::bind(cluster.hosts[0].replace("127.0.0.1", "127.0.0.2")).is_ok());
}

#[test]
fn a_cluster_needs_a_key_and_a_sound_list_of_hosts() {
    let cluster = Cluster::new(2, LAMP);
    assert!(refusal(cluster.command(0, "s.pr").env_remove(KEY).finish()).contains(KEY));
    assert!(refusal(cluster.start(2, "s.pr").end()).contains("there is no node 2"));
    let [first, second] = &cluster.hosts[..] else { unreachable!() };
    for line in ["127.0.0.1", "127.0.0.1:0", "127.0.0.1:99999", "0.0.0.0:2101", first] {
        cluster.folder.write("hosts", format!("{first}\n\n{line}\n"));
        assert_eq!(errors(&cluster.start(0, "s.pr").end().json()), ["hosts hosts:3"], "{line}");
    }
    cluster.folder.write("hosts", format!("\u{feff}# the lab\r\n {first} # left\r\n\r\n{second}"));
    assert_eq!(cluster.check("s.pr")["verdict"], "pass");
}
