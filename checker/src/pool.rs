//! The threads of one search.

use std::sync::OnceLock;

use common::STACK_SIZE;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Helpers for the calling thread. They are started when they are first needed, so a small search starts none.
pub(crate) struct Pool {
    helpers: usize,
    threads: OnceLock<ThreadPool>,
}

impl Pool {
    pub fn new(helpers: usize) -> Self {
        Self { helpers, threads: OnceLock::new() }
    }

    /// How many tasks can run at once, with that of the calling thread.
    pub fn threads(&self) -> usize {
        self.helpers + 1
    }

    /// Runs `task` on all `items` at once, and on the first of them in the calling thread.
    #[inline]
    pub fn for_each<T: Send>(&self, mut items: impl ExactSizeIterator<Item = T>, task: impl Fn(T) + Sync) {
        let Some(first) = items.next() else { return };
        if items.len() == 0 {
            return task(first);
        }
        let start = || ThreadPoolBuilder::new().num_threads(self.helpers).stack_size(STACK_SIZE).build();
        let threads = self.threads.get_or_init(|| start().expect("the system refused a thread"));
        let task = &task;
        threads.in_place_scope(|scope| {
            items.for_each(|item| scope.spawn(move |_| task(item)));
            task(first);
        });
    }
}
