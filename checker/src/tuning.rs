//! The sizes at which a search changes its methods.

/// The thresholds of a search. Tests lower them, so that small systems take the paths of large ones.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Unless all errors are wanted, a search goes no further than this once the verdict is `fail`.
    pub states_after_error: u64,
    /// How many states may be spent on shortest traces.
    pub shortening_states: u64,
    /// Up to this many states, a system is searched both with atomic transitions and interleaved.
    pub small_system_states: u64,
}

impl Tuning {
    /// What users get.
    pub const DEFAULT: Self =
        Self { states_after_error: 200_000, shortening_states: 1 << 18, small_system_states: 100_000 };

    /// Thresholds that a system of a few thousand states passes.
    pub const SMALL: Self =
        Self { states_after_error: 1000, shortening_states: 1 << 8, small_system_states: 100 };
}
