//! Runs Spin, gcc and the verifier that they make, in a temporary folder and without a shell.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use common::{Budget, Progress, Stop};
use promela_back::Goal;
use promela_back::pan::{self, Outcome, Shortage};

const MODEL: &str = "model.pml";

/// How often the budget is asked while a program prints nothing.
const POLL_PERIOD: Duration = Duration::from_millis(20);

/// A search of more states than this is worth the time that gcc takes to optimise.
const FEW_STATES: u64 = 500_000;

/// The depths, in Promela's steps, and the most states of the searches near the first state.
const NEAR_DEPTHS: [u64; 4] = [40, 120, 500, 5000];
const NEAR_STATES: u64 = 100_000;

/// How many states pan stores between two lines of progress.
const PROGRESS_STATES: u64 = 10_000;

/// What pan takes for each step of its depth limit, about.
const FRAME_BYTES: u64 = 64;

/// pan clears a stack for its whole depth limit, so that starts small.
const FIRST_DEPTH: u64 = 100_000;

/// The most bytes of a state in pan.
const MAX_VECTOR: u64 = 1 << 24;

/// The C compiler for the verifier: that of `CC`, which may carry options, or else gcc.
fn compiler() -> Command {
    let named = std::env::var("CC").unwrap_or_default();
    let mut words = named.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("gcc"));
    command.args(words);
    command
}

/// Why there is no outcome.
#[derive(Debug)]
pub enum Failure {
    /// A limit or the user ended the work, after this much of the search.
    Stopped(Stop, Progress),
    /// A program is missing or failed. The words are for the user.
    Tool(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Tool(format!("cannot work in a temporary folder: {error}"))
    }
}

/// When pan runs the model's `printf`s.
#[derive(Clone, Copy, PartialEq)]
pub enum Printing {
    /// When it replays a trail.
    InTrails,
    /// In every step of its search too.
    Always,
}

/// What pan does with a run that is deeper than its limit.
#[derive(PartialEq)]
enum AtDepth {
    /// It ends the search.
    Stop,
    /// It goes on with the other runs.
    Prune,
}

/// How a program has ended, and all that it printed.
struct Exit {
    is_success: bool,
    output: String,
}

/// A folder with one Promela model.
pub struct Verifier<'a> {
    folder: tempfile::TempDir,
    budget: &'a dyn Budget,
    /// A search ends once it has more states than this.
    pub max_states: u64,
    /// The assertions that are switched off.
    pub disabled: BTreeSet<String>,
    /// Whether an invalid end state is a violation.
    pub seeks_deadlock: bool,
    has_claim: bool,
    /// pan's limits: its memory and the size of a state, in bytes, and the depth of its search.
    memory: u64,
    vector: u64,
    depth: u64,
    is_optimised: bool,
    printing: Printing,
}

impl<'a> Verifier<'a> {
    /// Builds the verifier of the model `text`. `memory` is in bytes.
    pub fn new(
        text: &str,
        goal: Goal,
        budget: &'a dyn Budget,
        memory: u64,
        printing: Printing,
    ) -> Result<Self, Failure> {
        let folder = tempfile::Builder::new().prefix("sdlv-spin-").tempdir()?;
        std::fs::write(folder.path().join(MODEL), text)?;
        let verifier = Self {
            folder,
            budget,
            max_states: u64::MAX,
            disabled: BTreeSet::new(),
            seeks_deadlock: true,
            has_claim: goal != Goal::States,
            memory,
            vector: 1 << 16,
            depth: (memory / 8 / FRAME_BYTES).min(FIRST_DEPTH),
            is_optimised: false,
            printing,
        };
        // `-o2` keeps the variables that are only printed.
        let keeping = (printing == Printing::Always).then_some("-o2");
        verifier.build(Command::new("spin").args(keeping).args(["-a", MODEL]))?;
        verifier.compile().map(|()| verifier)
    }

    /// Searches until the first violation. What pan finds too small is enlarged, as far as memory allows.
    pub fn search(&mut self) -> Result<Outcome, Failure> {
        let mut has_looked_near = false;
        loop {
            let most = if self.is_optimised { self.max_states } else { self.max_states.min(FEW_STATES) };
            let can_deepen = self.depth * 8 * FRAME_BYTES < self.memory / 2;
            let result = self.pan(self.depth, most, if can_deepen { AtDepth::Stop } else { AtDepth::Prune });
            let is_unfinished = match &result {
                Ok(outcome) => outcome.violation.is_none() && outcome.shortage == Some(Shortage::Depth),
                Err(failure) => matches!(failure, Failure::Stopped(Stop::States, _)),
            };
            if is_unfinished
                && !std::mem::replace(&mut has_looked_near, true)
                && let Some(near) = self.near()?
            {
                return Ok(near);
            }
            let outcome = match result {
                Err(Failure::Stopped(Stop::States, _)) if most < self.max_states => {
                    self.is_optimised = true;
                    self.compile()?;
                    continue;
                }
                other => other?,
            };
            match outcome.shortage.filter(|_| outcome.violation.is_none()) {
                Some(Shortage::Depth) if can_deepen => self.depth *= 8,
                Some(Shortage::Vector) if self.vector < MAX_VECTOR => {
                    self.vector *= 16;
                    self.compile()?;
                }
                _ => return Ok(outcome),
            }
        }
    }

    /// All that pan prints in a search of a small model that goes on after each violation.
    pub fn search_all(&self) -> Result<String, Failure> {
        let mut pan = self.verifier();
        // `-w16` is a hash table for few states, `-n` leaves out unreached code, and `-c0` goes on after an error.
        pan.args([&format!("-m{}", self.depth), "-w16", "-n", "-c0"]).args(self.has_claim.then_some("-a"));
        match self.run(&mut pan, u64::MAX)? {
            Exit { is_success: true, output } => Ok(output),
            Exit { output, .. } => Err(Failure::Tool(format!("pan failed: {output}"))),
        }
    }

    /// A violation near the first state, which a depth-first search of a large system may pass by for ever.
    fn near(&self) -> Result<Option<Outcome>, Failure> {
        for depth in NEAR_DEPTHS {
            match self.shallow(depth) {
                Ok(outcome) if outcome.violation.is_some() => return Ok(Some(outcome)),
                Ok(_) => {}
                Err(Failure::Stopped(Stop::States, _)) => break,
                Err(other) => return Err(other),
            }
        }
        Ok(None)
    }

    /// What the model prints along a trail to the violation of `outcome`. A depth-first search finds long
    /// trails, so shallow searches are tried first.
    pub fn trail(&self, outcome: &Outcome) -> Result<String, Failure> {
        let replay = || Ok(self.run(self.verifier().args(["-r", "-S"]), u64::MAX)?.output);
        let long = replay();
        let depths = std::iter::successors(Some(32), |depth| Some(depth + depth / 2));
        for depth in depths.take_while(|depth| *depth < outcome.depth) {
            match self.shallow(depth) {
                Ok(shallow) if shallow.violation == outcome.violation => return replay().or(long),
                Ok(shallow) if shallow.violation.is_none() => {}
                _ => break,
            }
        }
        long
    }

    /// A short search of the runs up to `depth`.
    fn shallow(&self, depth: u64) -> Result<Outcome, Failure> {
        self.pan(depth, NEAR_STATES.min(self.max_states), AtDepth::Prune)
    }

    fn compile(&self) -> Result<(), Failure> {
        let limits = [
            format!("-DVECTORSZ={}", self.vector),
            format!("-DMEMLIM={}", (self.memory >> 20).max(1)),
            format!("-DFREQ={PROGRESS_STATES}"),
        ];
        let level = if self.is_optimised { "-O2" } else { "-O0" };
        let purpose = if self.has_claim { "-DNOFAIR" } else { "-DSAFETY" };
        let printing = (self.printing == Printing::Always).then_some("-DPRINTF");
        self.build(
            compiler()
                .args([level, "-w", purpose])
                .args(printing)
                .args(limits)
                .args(["-o", "pan", "pan.c", "-lm"]),
        )
    }

    fn verifier(&self) -> Command {
        let mut pan = Command::new(self.folder.path().join("pan"));
        pan.envs(self.disabled.iter().map(|name| (name, "off")));
        pan
    }

    /// One search of at `most` so many states.
    fn pan(&self, depth: u64, most: u64, at_depth: AtDepth) -> Result<Outcome, Failure> {
        // The hash table has 2 ** `slots` entries. pan clears it, so it is no larger than the search needs.
        let slots = (self.memory / 64).min(most).max(1 << 10).ilog2().min(24);
        let mut pan = self.verifier();
        pan.args([format!("-m{depth}"), format!("-w{slots}"), "-n".to_owned()]);
        let switches =
            [(self.has_claim, "-a"), (!self.seeks_deadlock, "-E"), (at_depth == AtDepth::Stop, "-b")];
        pan.args(switches.into_iter().filter_map(|(is_on, switch)| is_on.then_some(switch)));
        let outcome = Outcome::read(&self.run(&mut pan, most)?.output);
        if outcome.violation.is_none() && outcome.states > most {
            let Outcome { transitions, depth, .. } = outcome;
            return Err(Failure::Stopped(Stop::States, Progress { states: most, transitions, depth }));
        }
        Ok(outcome)
    }

    fn build(&self, command: &mut Command) -> Result<(), Failure> {
        let name = command.get_program().display().to_string();
        // Spin calls gcc as its preprocessor, and says little if that is missing.
        if name == "spin" {
            self.run(Command::new("gcc").arg("--version"), u64::MAX)?;
        }
        let Exit { is_success, output } = self.run(command, u64::MAX)?;
        let start = Vec::from_iter(output.lines().take(5)).join(" ");
        if is_success {
            Ok(())
        } else {
            Err(Failure::Tool(format!("{name} failed on the Promela model: {start}")))
        }
    }

    /// Runs `command`, and ends it once it reports more than `most` states.
    fn run(&self, command: &mut Command, most: u64) -> Result<Exit, Failure> {
        let (folder, name) = (self.folder.path(), command.get_program().display().to_string());
        // Should sdlv be killed, its end of the pipe closes, and that ends pan at its next line of progress.
        let (reader, writer) = io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        command.current_dir(folder).env("TMPDIR", folder);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Failure::Tool(format!(
                "`--engine spin` needs the program `{name}`, which is not on the PATH; install Spin and gcc with \
                 `apt install spin gcc` on Debian and Ubuntu, or `brew install spin` on macOS"
            )),
            _ => Failure::Tool(format!("cannot run {name}: {error}")),
        })?;
        // The command holds its ends of the pipe, which would otherwise never close.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(reader).split(b'\n').map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        let (mut output, mut counts) = (String::new(), (0, 0, 0));
        loop {
            let mut status = None;
            match lines.recv_timeout(POLL_PERIOD) {
                Ok(line) => {
                    let line = String::from_utf8_lossy(&line) + "\n";
                    counts = pan::progress(&line).unwrap_or(counts);
                    output += &line;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => status = Some(child.wait()?),
            }
            let (states, transitions, depth) = counts;
            let progress = Progress { states: states.min(most), transitions, depth };
            let stop = self.budget.poll(&progress).or((states > most).then_some(Stop::States));
            match (status, stop) {
                // Ctrl-C reaches the child too.
                (Some(status), _) if !status.success() && crate::is_interrupted() => {
                    return Err(Failure::Stopped(Stop::Interrupted, progress));
                }
                (Some(status), _) => return Ok(Exit { is_success: status.success(), output }),
                (None, Some(stop)) => {
                    child.kill().and_then(|()| child.wait())?;
                    return Err(Failure::Stopped(stop, progress));
                }
                (None, None) => {}
            }
        }
    }
}
