//! Runs the program on files in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use process_control::{ChildExt, Control};
use serde_json::Value;

/// The program under test.
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_sdlv");

/// No test waits longer than this, which is many times what the slowest needs on a loaded machine.
pub const DEADLINE: Duration = Duration::from_secs(600);

/// A lamp that the environment switches on and dims, and that a timer switches off.
pub const LAMP: &str = "SYSTEM Lamp;
  SYNTYPE Level = Integer CONSTANTS 0 : 3 ENDSYNTYPE;
  SIGNAL switch_on, dim(Level), glow(Level);
  CHANNEL wall FROM ENV TO Room WITH switch_on, dim; FROM Room TO ENV WITH glow; ENDCHANNEL;
  BLOCK Room;
    PROCESS Bulb (1, 1);
      DCL brightness Level := 0;
      TIMER off;
      START; NEXTSTATE Dark;
      STATE Dark;
        INPUT switch_on; SET (NOW + 3, off); NEXTSTATE Lit;
      STATE Lit;
        INPUT dim(brightness); OUTPUT glow(brightness); NEXTSTATE -;
        INPUT off; NEXTSTATE Dark;
    ENDPROCESS;
  ENDBLOCK;
ENDSYSTEM;
";

/// A system of one process `p` with this body, after these definitions.
pub fn system(definitions: &str, body: &str) -> String {
    format!(
        "SYSTEM s;\n  {definitions}\n  BLOCK b;\n    PROCESS p (1, 1);\n{body}\n    ENDPROCESS;\n  ENDBLOCK;\nENDSYSTEM;\n"
    )
}

/// A system that deadlocks in the state `waiting`.
pub fn deadlocking() -> String {
    system("SIGNAL go;", "START; NEXTSTATE waiting;\nSTATE waiting; INPUT go; STOP;")
}

/// A system without end, since `count` grows and matters.
pub fn endless() -> String {
    system(
        "",
        "DCL count Integer := 0;\nSTART; NEXTSTATE on;\nSTATE on; PROVIDED count >= 0; TASK count := count + 1; NEXTSTATE -;",
    )
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The text of a file in the repository.
pub fn repository_text(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

/// A scratch folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn empty() -> Self {
        // `fuzz/seed` takes what the tests write.
        let folder = match std::env::var_os("KEEP_FOLDERS") {
            Some(place) => tempfile::Builder::new().disable_cleanup(true).tempdir_in(place),
            None => tempfile::tempdir(),
        };
        Self(folder.unwrap())
    }

    /// A folder with these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self::empty();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// A folder with the one file `s.pr`.
    pub fn with_spec(spec: &str) -> Self {
        Self::with(&[("s.pr", spec)])
    }

    /// A folder with copies of these files of a folder in the repository.
    pub fn copy_of(source: &str, names: &[&str]) -> Self {
        let folder = Self::empty();
        for name in names {
            folder.write(name, std::fs::read(repository(source).join(name)).unwrap());
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn make_read_only(&self, name: &str) {
        let mut permissions = self.path(name).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(self.path(name), permissions).unwrap();
    }

    /// `program`, to be run in this folder with its output captured and no wish for colours.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `sdlv` with arguments as a shell would split them.
    pub fn sdlv(&self, arguments: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.sdlv(arguments).finish()
    }

    /// Runs a line of the shell, which must succeed, and gives what it printed.
    pub fn shell(&self, line: &str) -> String {
        self.command("sh").args(["-c", line]).finish().success()
    }

    /// The labels of one simulation of `model.pml` by Spin.
    pub fn simulated(&self, seed: usize) -> Vec<String> {
        let printed = self.shell(&format!("exec spin -T -n{seed} -u200000 model.pml"));
        printed.lines().filter_map(|it| it.strip_prefix("MSC: ")).map(str::to_owned).collect()
    }

    /// The report of a command with `--format json`.
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json")).json()
    }

    /// The verdict of that report.
    pub fn verdict(&self, arguments: &str) -> String {
        verdict(&self.json(arguments)).to_owned()
    }
}

/// What a run gave.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// What a test can wait for.
pub trait Finish {
    /// Waits for its end, and fails at the [`DEADLINE`].
    fn finish(self) -> Run;
}

impl Finish for Child {
    fn finish(self) -> Run {
        let output = self.controlled_with_output().time_limit(DEADLINE).terminate_for_timeout().wait();
        let output = output.unwrap().expect("the program did not end in time");
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let status = output.status.code().map(|code| code as i32);
        Run { status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Finish for &mut Command {
    fn finish(self) -> Run {
        self.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap().finish()
    }
}

/// Asks again and again until there is an answer, and fails at the [`DEADLINE`].
pub fn wait_for<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    while started.elapsed() < DEADLINE {
        if let Some(answer) = ask() {
            return answer;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("{what} did not come in time");
}

impl Run {
    /// Standard output, and then standard error.
    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{self:?}");
        self.stdout
    }

    /// The one object that it printed, whose verdict fits the exit status.
    pub fn json(&self) -> Value {
        let report: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {self:?}"));
        let status =
            ["pass", "fail", "invalid", "inconclusive"].iter().position(|it| report["verdict"] == *it);
        assert_eq!((self.status, self.stderr.as_str()), (status.map(|it| it as i32), ""), "{report}");
        report
    }
}

/// The items of a JSON array.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("no array: {list}"))
}

/// The text under `key` in each item of a JSON array.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    items(list).iter().map(|item| item[key].as_str().unwrap_or_default()).collect()
}

pub fn verdict(report: &Value) -> &str {
    report["verdict"].as_str().unwrap()
}

/// The kinds of a report's findings.
pub fn kinds(report: &Value) -> Vec<&str> {
    each(&report["findings"], "kind")
}

/// The codes of a report's diagnostics.
pub fn codes(report: &Value) -> Vec<&str> {
    each(&report["diagnostics"], "code")
}

/// The errors of a report, as `code file:line`.
pub fn errors(report: &Value) -> Vec<String> {
    let errors = items(&report["diagnostics"]).iter().filter(|it| it["severity"] == "error");
    errors.map(|it| format!("{} {}:{}", it["code"], it["file"], it["line"]).replace('"', "")).collect()
}

/// Asserts the verdict of a report, and the kinds of all its findings.
#[track_caller]
pub fn assert_outcome(report: &Value, wanted: &str, findings: &[&str]) {
    assert_eq!((verdict(report), &kinds(report)[..]), (wanted, findings), "{report}");
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// An assertion for [`judge_all`], which goes on after a complaint.
pub fn ensure(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint()) }
}

/// Judges all `items` on all cores, and fails with every complaint.
pub fn judge_all<T: Sync>(items: &[T], judge: impl Fn(&T) -> Result<(), String> + Sync) {
    assert!(!items.is_empty());
    let next = AtomicUsize::new(0);
    let work =
        || std::iter::from_fn(|| items.get(next.fetch_add(1, Relaxed))).filter_map(|it| judge(it).err());
    let mut complaints: Vec<String> = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(|| work().collect::<Vec<_>>())).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    complaints.sort();
    let (failed, all) = (complaints.len(), items.len());
    assert!(complaints.is_empty(), "{failed} of {all} failed:\n{}", complaints.join("\n"));
}
