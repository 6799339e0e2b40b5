//! The budget of a search on this machine: time, memory, Ctrl-C, and the progress line.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use api::options::SearchOptions;
use common::{Budget, Progress, Stop};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use report::counted;

use crate::Machine;
use crate::memory::Gauge;

/// How often time and memory are looked at.
const TICK: Duration = Duration::from_millis(10);

/// A search that ends sooner than this shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

/// Some programs pass on one Ctrl-C twice, so only a later one means "at once".
const SECOND_INTERRUPT_DELAY: Duration = Duration::from_secs(1);

static INTERRUPTED: OnceLock<Instant> = OnceLock::new();

/// From now on Ctrl-C asks for an orderly end, and a second one ends the program.
pub fn catch_interrupts() {
    static CATCH: Once = Once::new();
    // Without the handler, Ctrl-C still ends the program.
    CATCH.call_once(|| {
        _ = ctrlc::set_handler(|| {
            if INTERRUPTED.get_or_init(Instant::now).elapsed() > SECOND_INTERRUPT_DELAY {
                std::process::exit(130);
            }
        });
    });
}

/// Whether the user has pressed Ctrl-C.
pub fn is_interrupted() -> bool {
    INTERRUPTED.get().is_some()
}

/// The budget of one search, which a thread measures as long as it lives.
pub struct MeasuredBudget {
    shared: Arc<Measurements>,
    /// Dropping it ends the thread.
    running: Option<mpsc::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

impl MeasuredBudget {
    /// Time counts from `started`.
    pub fn start(options: &SearchOptions, started: Instant, machine: Machine) -> Self {
        let shared = Arc::new(Measurements {
            started,
            max_time: options.max_time,
            gauge: Mutex::new(Gauge::new(options.max_memory)),
            stop: OnceLock::new(),
            wants_progress: AtomicBool::new(false),
            progress: Mutex::default(),
        });
        let line = if machine.owns_terminal { ProgressBar::new_spinner() } else { ProgressBar::hidden() };
        let (running, ended) = mpsc::channel();
        let measurements = shared.clone();
        let thread = std::thread::spawn(move || measurements.tick_until(ended, line));
        Self { shared, running: Some(running), thread: Some(thread) }
    }
}

/// The progress line must be gone before a report is printed.
impl Drop for MeasuredBudget {
    fn drop(&mut self) {
        self.running = None;
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}

struct Measurements {
    started: Instant,
    max_time: Option<Duration>,
    gauge: Mutex<Gauge>,
    stop: OnceLock<Stop>,
    /// Whether the next poll should leave its figures in `progress`.
    wants_progress: AtomicBool,
    progress: Mutex<Progress>,
}

impl Measurements {
    fn tick_until(&self, ended: mpsc::Receiver<()>, line: ProgressBar) {
        let style = ProgressStyle::with_template("{elapsed_precise} {wide_msg}");
        line.set_style(style.unwrap_or(ProgressStyle::default_spinner()));
        while ended.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
            let usage = locked(&self.gauge).measure();
            let is_late = self.max_time.is_some_and(|limit| self.started.elapsed() >= limit);
            if is_interrupted() {
                _ = self.stop.set(Stop::Interrupted);
            } else if usage.room == 0 {
                _ = self.stop.set(Stop::Memory);
            } else if is_late {
                _ = self.stop.set(Stop::Time);
            }
            if !line.is_hidden()
                && !self.wants_progress.swap(true, Relaxed)
                && line.elapsed() > PROGRESS_DELAY
            {
                let Progress { states, transitions, depth } = *locked(&self.progress);
                let (states, transitions) = (counted(states, "state"), counted(transitions, "transition"));
                line.set_message(format!(
                    "{states}, {transitions}, depth {depth}, {}",
                    HumanBytes(usage.resident)
                ));
            }
        }
        line.finish_and_clear();
    }
}

impl Budget for MeasuredBudget {
    fn poll(&self, progress: &Progress) -> Option<Stop> {
        if self.shared.wants_progress.load(Relaxed) {
            *locked(&self.shared.progress) = *progress;
            self.shared.wants_progress.store(false, Relaxed);
        }
        self.shared.stop.get().copied()
    }

    fn admits(&self, bytes: u64) -> bool {
        bytes <= locked(&self.shared.gauge).measure().room
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
