//! Keeps an eye on a search: time, memory, Ctrl-C, and the progress line.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError, mpsc};
use std::time::{Duration, Instant};

use checker::{Monitor, Progress, Search, Stop};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::memory::Gauge;
use crate::options::SearchOptions;
use crate::quantity::counted;

/// How often time and memory are looked at.
const TICK: Duration = Duration::from_millis(10);

/// A search that ends sooner than this shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

/// Some programs pass on one Ctrl-C twice, so only a later one means "at once".
const SECOND_THOUGHT: Duration = Duration::from_secs(1);

static INTERRUPTED: OnceLock<Instant> = OnceLock::new();

/// From now on Ctrl-C asks for an orderly end, and a second one ends the program.
pub fn catch_interrupts() {
    static CATCH: Once = Once::new();
    // Without the handler, Ctrl-C still ends the program.
    CATCH.call_once(|| {
        _ = ctrlc::set_handler(|| {
            if INTERRUPTED.get_or_init(Instant::now).elapsed() > SECOND_THOUGHT {
                std::process::exit(130);
            }
        });
    });
}

/// Whether the user has pressed Ctrl-C.
pub fn is_interrupted() -> bool {
    INTERRUPTED.get().is_some()
}

/// Runs `work` within the limits of `options`. Time counts from `started`.
pub fn watched<T>(options: &SearchOptions, started: Instant, work: impl FnOnce(&Search) -> T) -> T {
    catch_interrupts();
    let gauge = Gauge::new(options.max_memory);
    let affordable = NonZero::new(gauge.affordable_threads()).unwrap_or(NonZero::<usize>::MIN);
    let watch = Watch {
        started,
        max_time: options.max_time,
        gauge: Mutex::new(gauge),
        stop: OnceLock::new(),
        is_curious: AtomicBool::new(false),
        progress: Mutex::default(),
    };
    let default = Search::default();
    let search = Search {
        threads: options.threads.unwrap_or(default.threads).min(affordable),
        all: options.all.unwrap_or(default.all),
        find_stuck: options.find_stuck.unwrap_or(default.find_stuck),
        reduce: options.no_reduce.map_or(default.reduce, |no_reduce| !no_reduce),
        order: options.order.unwrap_or(default.order),
        storage: options.storage.unwrap_or(default.storage),
        max_states: options.max_states,
        monitor: &watch,
        ..default
    };
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(|| watch.tick_until(ended));
        work(&search)
    })
}

struct Watch {
    started: Instant,
    max_time: Option<Duration>,
    gauge: Mutex<Gauge>,
    stop: OnceLock<Stop>,
    /// Whether the next poll should leave its figures in `progress`.
    is_curious: AtomicBool,
    progress: Mutex<Progress>,
}

impl Watch {
    fn tick_until(&self, ended: mpsc::Receiver<()>) {
        let style = ProgressStyle::with_template("{elapsed_precise} {wide_msg}");
        let line = ProgressBar::new_spinner().with_style(style.unwrap_or(ProgressStyle::default_spinner()));
        while ended.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
            let usage = locked(&self.gauge).measure();
            let is_late = self.max_time.is_some_and(|limit| self.started.elapsed() >= limit);
            let reasons = [
                (is_interrupted(), Stop::Interrupted),
                (usage.room == 0, Stop::Memory),
                (is_late, Stop::Time),
            ];
            if let Some((_, stop)) = reasons.into_iter().find(|(holds, _)| *holds) {
                _ = self.stop.set(stop);
            }
            if !line.is_hidden() && !self.is_curious.swap(true, Relaxed) && line.elapsed() > PATIENCE {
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

impl Monitor for Watch {
    fn poll(&self, progress: &Progress) -> Option<Stop> {
        if self.is_curious.load(Relaxed) {
            *locked(&self.progress) = *progress;
            self.is_curious.store(false, Relaxed);
        }
        self.stop.get().copied()
    }

    fn admits(&self, bytes: u64) -> bool {
        bytes <= locked(&self.gauge).measure().room
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
