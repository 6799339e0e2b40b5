//! Runs one system in a process of its own, so that nothing it does can stop the others.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use native::memory;
use report::document::Document;

/// How long a child may take, past its limit or after Ctrl-C, to write its report.
const GRACE: Duration = Duration::from_secs(3);

/// How much a child may have beyond its limit: what the program takes before it searches.
const SPARE_MEMORY: u64 = 256 << 20;

const POLL: Duration = Duration::from_millis(5);

/// Measuring memory costs more than asking whether the child has ended.
const POLLS_PER_MEASUREMENT: u64 = 10;

/// So much of standard error holds the message of a crash, without its backtrace.
const SHOWN_BYTES: u64 = 300;

/// What a child may use. It keeps to that by itself while it searches, and is ended if it does not.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The time.
    pub time: Duration,
    /// The resident bytes.
    pub memory: u64,
}

/// The report that `command` prints, or why there is none.
pub fn run(command: &mut Command, limits: Limits) -> Result<Document, String> {
    if native::is_interrupted() {
        return Err("was not started before the interrupt".to_owned());
    }
    attempt(command, limits).unwrap_or_else(|error| Err(format!("could not be run: {error}")))
}

fn attempt(command: &mut Command, limits: Limits) -> io::Result<Result<Document, String>> {
    // Files, unlike pipes, never make the child wait.
    let (mut report, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child =
        command.stdin(Stdio::null()).stdout(report.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    let status = match supervise(&mut child, limits)? {
        Ok(status) => status,
        Err(why) => {
            child.kill()?;
            child.wait()?;
            return Ok(Err(why.to_owned()));
        }
    };
    report.rewind()?;
    Ok(match serde_json::from_reader::<_, Document>(BufReader::new(report)) {
        Ok(document) if status.code() == Some(document.verdict.exit_status().into()) => Ok(document),
        _ if native::is_interrupted() => Err("was interrupted".to_owned()),
        _ => Err(format!("ended without a report ({status}){}", first_words(&mut stderr)?)),
    })
}

/// Waits for the child's end, or says why it must be ended.
fn supervise(child: &mut Child, limits: Limits) -> io::Result<Result<ExitStatus, &'static str>> {
    let (started, mut interrupted) = (Instant::now(), None);
    // Telling a long trace, or freeing a large store, takes a share of the search's time.
    let allowed = limits.time.saturating_add(limits.time / 4).saturating_add(GRACE);
    for round in 1_u64.. {
        if let Some(status) = child.try_wait()? {
            return Ok(Ok(status));
        }
        if started.elapsed() > allowed {
            break;
        }
        if native::is_interrupted() && interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE {
            return Ok(Err("was interrupted"));
        }
        if round % POLLS_PER_MEASUREMENT == 0
            && memory::resident(child.id()) > limits.memory.saturating_add(SPARE_MEMORY)
        {
            return Ok(Err("was ended for passing its limit of memory"));
        }
        std::thread::sleep(POLL);
    }
    Ok(Err("was ended for passing its limit of time"))
}

/// The words with which a file begins, each after a space.
fn first_words(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(SHOWN_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).split_whitespace().flat_map(|word| [" ", word]).collect())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits { time: Duration::from_millis(1), memory: u64::MAX };

    #[test]
    fn a_crash_is_told_with_its_last_words() {
        let why = run(Command::new("sh").args(["-c", "echo it broke >&2; exit 101"]), LIMITS).unwrap_err();
        assert_eq!(why, "ended without a report (exit status: 101) it broke");
    }

    #[test]
    fn a_hang_is_ended() {
        let why = run(Command::new("sleep").arg("600"), LIMITS).unwrap_err();
        assert_eq!(why, "was ended for passing its limit of time");
    }
}
