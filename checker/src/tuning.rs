//! The sizes at which a search changes its methods.

/// Declares each threshold once, as `name: type = small => default`.
macro_rules! thresholds {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $small:expr => $default:expr;)*) => {
        /// The thresholds of a search. Tests lower them, so that small systems take the paths of large ones.
        /// The nodes of a cluster must have the same, and so must a search and the one that resumes it.
        #[derive(Clone, Copy, Debug)]
        pub struct Tuning {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Tuning {
            /// What users get.
            pub const DEFAULT: Self = Self { $($name: $default,)* };

            /// Thresholds that a system of a few thousand states passes.
            pub const SMALL: Self = Self { $($name: $small,)* };

            /// A mixture: `pick(small, default)` chooses each threshold from that inclusive range.
            pub fn between(mut pick: impl FnMut(u64, u64) -> u64) -> Self {
                Self { $($name: pick($small, $default) as $type,)* }
            }
        }
    };
}

thresholds! {
    /// Unless all errors are wanted, a search goes no further than this once the verdict is `fail`.
    states_after_error: u64 = 1000 => 200_000;
    /// How many states may be spent on shortest traces.
    shortening_states: u64 = 1 << 8 => 1 << 18;
    /// Up to this many states, a system is searched both with atomic transitions and interleaved.
    small_system_states: u64 = 100 => 100_000;

    /// With this many states, and each time that they have doubled, a reduction must show that it pays.
    first_review_states: u64 = 1 << 8 => 1 << 14;
    /// With this many states it is plain which units stay small, and each of those is folded into one field.
    folding_states: u64 = 1 << 9 => 1 << 16;
    /// A level gets one thread for every so many states, since fewer are not worth waking one.
    states_per_thread: usize = 8 => 1024;
    /// How many states a thread takes at a time: enough to make the shared counter cheap.
    chunk_states: usize = 4 => 256;
    /// How many successors are looked up together, so that they wait for memory only once.
    batch_states: usize = 8 => 512;
    /// A block of the frontier is closed at this many states, since finding a parent reads all links of a block.
    block_states: usize = 32 => 7 << 10;
    /// How many states the first searches of a swarm may find. They are short, so that many orders are tried soon.
    swarm_states: u64 = 64 => 1 << 14;
    /// How many states a thread queues for other nodes between two exchanges, which bounds the memory for them.
    outbox_states: usize = 16 => 1 << 15;
    /// How many parts at one position of the vector get a name in a cluster. Every node keeps all named parts.
    named_parts: usize = 7 => (1 << 18) - 1;

    /// The cells of the first table of visited states, which a small system never outgrows.
    first_table_cells: usize = 64 => 1 << 13;
    /// A table with fewer cells than this doubles. A larger one grows by half, so that it stays well filled.
    large_table_cells: usize = 1 << 9 => 1 << 23;
    /// How many cells a thread moves to a new table at a time: a huge page, which can then be given back.
    moved_cells: usize = 64 => 1 << 18;
    /// The links to parents are kept in chunks of this many bytes, so that growing copies nothing.
    ancestry_bytes: usize = 256 => 1 << 20;
    /// How many bits of a word the ids may fill before they are interned in pairs. The table needs the top one.
    word_bits: u32 = 24 => 63;
    /// A pair of ids with no more bits than this is folded, since a table of its steps stays in the cache.
    small_pair_bits: u32 = 5 => 13;

    /// A thread's memo is emptied at about this many entries, or it could take more room than the states do.
    memo_entries: usize = 64 => 1 << 20;
    /// A thread gives up its shortcuts at this many steps, since few of those are used twice.
    shortcut_steps: usize = 128 => 1 << 21;
    /// The most cells in one table of the shortcuts. What does not fit is computed each time.
    shortcut_cells: usize = 64 => 1 << 24;
    /// Up to this many rules, times units, times subsets of units, each subset gets its own bounds on the signals.
    subset_bounds_effort: usize = 1 << 10 => 1 << 24;

    /// How many nodes of a product count as near the first state, and are searched before safety is.
    near_nodes: usize = 8 => 1 << 14;
    /// How many nodes may be spent on a shorter lasso, unless finding the first one took more.
    lasso_shortening_nodes: usize = 1 << 8 => 1 << 20;
    /// How many states of the whole graph may be spent on shorter traces to `stuck` than a reduced graph gave.
    stuck_shortening_states: usize = 1 << 12 => 1_000_000;
    /// Past this many edges that a depth-first search has yet to follow, it forgets them and computes them again.
    pending_edges: usize = 8 => 1 << 18;
}
