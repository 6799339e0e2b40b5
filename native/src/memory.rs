//! How much memory the process has, and how much it may have.

use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// The address space that a thread of the search takes before it stores anything: its stack and its heap.
const THREAD_SPACE: u64 = 128 << 20;

/// With less than this free on the machine, the next allocation may get some process killed.
const RESERVE: u64 = 64 << 20;

/// The memos and interners may all double between two measurements, which takes up to this much address space.
const DOUBLING_SPACE: u64 = 256 << 20;

/// The share of a limit that is kept for growth between two measurements, and for the report.
const WISH_MARGIN: u64 = 16;

/// What a search may take of `free` memory. The margin is twice that of a wish, since other programs grow too.
pub fn with_margin(free: u64) -> u64 {
    free - free / (WISH_MARGIN / 2)
}

/// Measures the process against its limits.
pub struct Gauge {
    system: System,
    process: Option<Pid>,
    /// The most resident bytes.
    resident: u64,
    /// The most bytes of address space, under `ulimit -v` or `ulimit -d`.
    space: Option<u64>,
}

/// One measurement.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The resident bytes.
    pub resident: u64,
    /// How many more bytes the process may take.
    pub room: u64,
}

impl Gauge {
    /// The limit is what the user `wishes`, or what is really there less a margin, whichever is less.
    pub fn new(wish: Option<u64>) -> Self {
        let process = sysinfo::get_current_pid().ok();
        let mut gauge = Self { system: System::new(), process, resident: u64::MAX, space: None };
        let (resident, space) = gauge.own();
        let free = available().map_or(u64::MAX, |free| resident + with_margin(free));
        gauge.resident = wish.map_or(free, |wish| free.min(wish - wish / WISH_MARGIN));
        gauge.space = space_limit().map(|limit| {
            let room = limit.saturating_sub(space);
            space + room - (room / 4).max((room / 2).min(DOUBLING_SPACE))
        });
        gauge
    }

    /// The present usage. Other programs may have taken what was free at first.
    pub fn measure(&mut self) -> Usage {
        let (resident, space) = self.own();
        let in_space = self.space.map_or(u64::MAX, |limit| limit.saturating_sub(space));
        let on_machine = free(&mut self.system).map_or(u64::MAX, |free| free.saturating_sub(RESERVE));
        Usage { resident, room: self.resident.saturating_sub(resident).min(in_space).min(on_machine) }
    }

    /// The resident bytes and the address space.
    fn own(&mut self) -> (u64, u64) {
        self.process.map_or((0, 0), |id| of_process(&mut self.system, id))
    }
}

/// How many threads leave most of a limited address space to the states.
pub fn affordable_threads() -> usize {
    let space = space_limit().and_then(|_| Gauge::new(None).space);
    space.map_or(usize::MAX, |space| (space / 4 / THREAD_SPACE) as usize)
}

/// The resident bytes of another process.
pub fn resident(process: u32) -> u64 {
    let (resident, _) = of_process(&mut System::new(), Pid::from_u32(process));
    resident
}

fn of_process(system: &mut System, id: Pid) -> (u64, u64) {
    let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, memory);
    system.process(id).map_or((0, 0), |it| (it.memory(), it.virtual_memory()))
}

/// The bytes that are free on the machine and in the process's control group, where that can be told.
pub fn available() -> Option<u64> {
    let mut system = System::new();
    let on_machine = free(&mut system)?;
    let id = sysinfo::get_current_pid().ok()?;
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, nothing);
    let groups = [system.cgroup_limits(), system.process(id).and_then(|it| it.cgroup_limits())];
    // A group's own figure of free memory counts cached files as taken.
    Some(
        groups
            .into_iter()
            .flatten()
            .map(|it| it.total_memory.saturating_sub(it.rss))
            .fold(on_machine, u64::min),
    )
}

fn free(system: &mut System) -> Option<u64> {
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    (system.total_memory() > 0).then(|| system.available_memory())
}

#[cfg(unix)]
fn space_limit() -> Option<u64> {
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].into_iter();
    limits.filter_map(|it| it.get_soft().ok()).filter(|limit| *limit != rlimit::INFINITY).min()
}

#[cfg(not(unix))]
fn space_limit() -> Option<u64> {
    None
}
