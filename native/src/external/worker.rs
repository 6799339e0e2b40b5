//! The compiled functions, and the processes that run them.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use if_ir::{External, ExternalCode, ExternalId, FindingKind, Model, Sorts, Value};

use super::compiler::Compiler;
use super::words::{self, Failure};

/// The processor time after which a call counts as hanging.
const PROCESSOR_SECONDS: u32 = 2;

/// Likewise the time on the clock, for a call that waits.
const CLOCK_SECONDS: u32 = 30;

/// The most words in the arguments, or in a result: `SDLV_WORDS` of `runtime.c`.
const WORDS: usize = 1 << 17;

/// A request begins with the function, the output that is wanted, and the number of words that follow.
const HEADER_WORDS: usize = 3;

/// The counts that stand for no result. The first two are those of `runtime.c`.
const TOO_LONG: i64 = -1;
const NO_FRACTION: i64 = -2;
const IMPURE: i64 = -3;

/// The user's functions, compiled.
#[derive(Debug)]
pub struct Program {
    text: String,
    executable: PathBuf,
    sorts: Sorts,
    externals: Vec<External>,
    /// There come to be as many as threads call at once.
    idle: Mutex<Vec<Worker>>,
    /// A call that has failed fails alike when its trace is told, and a hang is waited for only once.
    failures: Mutex<HashMap<Vec<i64>, Failure>>,
    _compiler: Compiler,
}

impl Program {
    /// Compiles the glue and the user's functions in `text`.
    pub fn build(compiler: Compiler, text: String, model: &Model) -> Result<Self, String> {
        let functions = format!(
            "{text}long long *const sdlv_arguments = sdlv_in, *const sdlv_results = sdlv_out;\n\
             int sdlv_entry(int sdlv_id, int sdlv_output) {{ return sdlv_call(sdlv_id, sdlv_output); }}\n"
        );
        let main = format!(
            "enum {{ WORDS = {WORDS}, IMPURE = {IMPURE}, PROCESSOR_SECONDS = {PROCESSOR_SECONDS}, \
             CLOCK_SECONDS = {CLOCK_SECONDS} }};\n{}",
            include_str!("worker.c")
        );
        Ok(Self {
            executable: compiler.build(&[("functions.c", &functions), ("worker.c", &main)])?,
            text,
            sorts: model.sorts.clone(),
            externals: model.externals.clone(),
            idle: Mutex::default(),
            failures: Mutex::default(),
            _compiler: compiler,
        })
    }

    fn ask(&self, request: &[i64]) -> Result<Vec<i64>, Failure> {
        let idle = locked(&self.idle).pop();
        let mut worker = idle.map_or_else(|| Worker::start(self), Ok).map_err(|error| {
            (FindingKind::Approximate, format!("could not be made: {}", api::load::files::cause(&error)))
        })?;
        let (count, result) =
            worker.ask(request).map_err(|_| (FindingKind::ExternalCode, worker.explain_end()))?;
        locked(&self.idle).push(worker);
        let (kind, why) = match count {
            TOO_LONG => (FindingKind::ValueBound, "gives too large a value"),
            NO_FRACTION => (FindingKind::ValueBound, "gives a number that is no fraction of 64-bit integers"),
            IMPURE => (FindingKind::ExternalCode, "is not pure: made twice, it gives two results"),
            _ => return Ok(result),
        };
        Err((kind, why.to_owned()))
    }
}

impl ExternalCode for Program {
    fn call(&self, id: ExternalId, output: Option<u32>, arguments: &[Value]) -> Result<Value, Failure> {
        let External { parameters, result, .. } = &self.externals[id];
        let mut request = vec![id.index() as i64, output.map_or(-1, i64::from), 0];
        for (&(sort, _), value) in parameters.iter().zip(arguments) {
            words::write(&self.sorts, sort, value, &mut request);
        }
        if request.len() - HEADER_WORDS > WORDS {
            return Err((FindingKind::ValueBound, "has too large arguments".to_owned()));
        }
        request[2] = (request.len() - HEADER_WORDS) as i64;
        if let Some(known) = locked(&self.failures).get(&request) {
            return Err(known.clone());
        }
        let answer =
            self.ask(&request).inspect_err(|it| _ = locked(&self.failures).insert(request, it.clone()))?;
        let sort = output.map(|at| parameters[at as usize].0).or(*result);
        sort.map_or(Ok(Value::Undefined), |sort| words::read(&self.sorts, sort, &mut answer.into_iter()))
    }

    fn c_text(&self) -> &str {
        &self.text
    }
}

#[derive(Debug)]
struct Worker {
    child: Child,
    answers: BufReader<ChildStdout>,
    /// Its standard error, which has the words of a failed `assert`.
    stderr: File,
}

impl Worker {
    fn start(program: &Program) -> io::Result<Self> {
        let stderr = tempfile::tempfile()?;
        let mut command = Command::new(&program.executable);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone()?).spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers, stderr })
    }

    /// The count that it answers with, and that many words.
    fn ask(&mut self, request: &[i64]) -> io::Result<(i64, Vec<i64>)> {
        let bytes: Vec<_> = request.iter().flat_map(|word| word.to_ne_bytes()).collect();
        self.child.stdin.as_ref().ok_or(io::ErrorKind::BrokenPipe)?.write_all(&bytes)?;
        let mut word = || {
            let mut bytes = [0; 8];
            self.answers.read_exact(&mut bytes).map(|()| i64::from_ne_bytes(bytes))
        };
        let count = word()?;
        Ok((count, (0..count).map(|_| word()).collect::<Result<_, _>>()?))
    }

    /// Why it gave no answer.
    fn explain_end(&mut self) -> String {
        const LAST_BYTES: u64 = 300;
        let end = self.child.wait().map_or("gives no answer".to_owned(), describe);
        let mut bytes = Vec::new();
        let length = self.stderr.metadata().map_or(0, |it| it.len());
        _ = self.stderr.seek(io::SeekFrom::Start(length.saturating_sub(LAST_BYTES)));
        _ = self.stderr.read_to_end(&mut bytes);
        match String::from_utf8_lossy(&bytes).lines().last().map(|it| it.trim_start_matches("external: ")) {
            Some(words) => format!("{end}, saying: {words}"),
            None => end,
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn describe(status: ExitStatus) -> String {
    let text = status.to_string();
    let signal = text.split(['(', ')']).nth(1).unwrap_or(&text);
    match (status.code(), signal) {
        (Some(code), _) => format!("ends the program with `exit({code})`"),
        (_, "SIGPROF") => format!("hangs: it has computed for {PROCESSOR_SECONDS} s"),
        (_, "SIGALRM") => format!("hangs: it has waited for {CLOCK_SECONDS} s"),
        _ => format!("crashes with {signal}"),
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
